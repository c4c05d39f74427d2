//! An engine, and the memory that it shares with JavaScript.
//!
//! JavaScript reads and writes that memory between calls, so Rust may hold no reference to it then.
//! An instance keeps only pointers, and makes references of them for the length of one call.

use alloc::vec::Vec;
use core::ptr::NonNull;

use foretick::raw;

use crate::calls::TABLE;
use crate::context::{Arguments, Context, Engine};
use crate::io::Io;

/// The engine's tables: its words and slots, and for a client the drawn words and handles, in that
/// order.
struct Tables {
    memory: NonNull<[i32]>,
    words: usize,
    slots: usize,
}

pub struct Instance {
    engine: Engine,
    #[cfg(feature = "full")]
    parts: crate::parts::Parts,
    #[cfg(feature = "full")]
    driver: Option<crate::context::Driver>,
    #[cfg(feature = "full")]
    earlier: Option<raw::OwnedSchema>,
    wanted_work: u32,
    long: Vec<u8>,
    io: NonNull<[u64; Io::WORDS]>,
    tables: Option<Tables>,
}

impl Instance {
    pub fn new(io: NonNull<[u64; Io::WORDS]>) -> Self {
        Self {
            engine: Engine::None,
            #[cfg(feature = "full")]
            parts: Default::default(),
            #[cfg(feature = "full")]
            driver: None,
            #[cfg(feature = "full")]
            earlier: None,
            wanted_work: 0,
            long: Vec::new(),
            io,
            tables: None,
        }
    }

    /// Has the engine, which was just built, keep its tables in `memory` from the next call on.
    pub fn share(&mut self, memory: NonNull<[i32]>) {
        let world = self.engine.world();
        self.tables = Some(Tables {
            memory,
            words: raw::words(world).len(),
            slots: raw::slots(world).len() / raw::SLOT_WORDS,
        });
    }

    /// Returns the result, or NaN with an error in the shared memory.
    ///
    /// # Safety
    ///
    /// The memory that was given to `new` and `share` must be valid, apart, and used by nothing
    /// else until this returns. If it panics instead, the instance may only be dropped.
    pub unsafe fn call(&mut self, call: u32, arguments: Arguments) -> f64 {
        if let Some(Tables {
            mut memory,
            words,
            slots,
        }) = self.tables
        {
            // SAFETY: the caller's promise holds during this call, and the engine gives it back
            // before the end.
            let mut rest: &'static mut [i32] = unsafe { memory.as_mut() };
            let mut take = |len: usize| rest.split_off_mut(..len).expect("the tables have room");
            raw::lend_tables(
                self.engine.world(),
                take(words),
                take(raw::SLOT_WORDS * slots),
            );
            if let Engine::Client(client) = &mut self.engine {
                raw::lend_drawn(client, take(words), take(slots));
            }
        }
        let cx = &mut Context {
            engine: &mut self.engine,
            #[cfg(feature = "full")]
            parts: &mut self.parts,
            #[cfg(feature = "full")]
            driver: &mut self.driver,
            #[cfg(feature = "full")]
            earlier: &mut self.earlier,
            wanted_work: &mut self.wanted_work,
            long: &mut self.long,
            // SAFETY: the caller's promise, and this reference ends with the call.
            io: Io::new(unsafe { self.io.as_mut() }),
        };
        let result = TABLE[call as usize](cx, arguments).unwrap_or_else(|error| cx.io.fail(&error));
        if self.tables.is_some() {
            raw::take_back(self.engine.world());
            if let Engine::Client(client) = &mut self.engine {
                raw::take_back_drawn(client);
            }
        }
        result
    }
}
