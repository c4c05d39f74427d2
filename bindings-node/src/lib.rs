//! foretick for JavaScript. It only translates.
//!
//! A [`Unit`] is a block of memory that both languages see, with one function to call. Arguments and
//! results that do not fit that function go through [`io`]. Each server and client has a unit of its
//! own, whose tables JavaScript reads in place; the parts share one.

#![cfg_attr(target_arch = "wasm32", no_std)]

extern crate alloc;

mod bulk;
mod calls;
mod client;
mod io;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(feature = "full")]
mod parts;
#[cfg(feature = "full")]
mod secure;
#[cfg(feature = "full")]
mod server;
mod setup;
#[cfg(target_arch = "wasm32")]
mod wasm;
mod world;

use alloc::boxed::Box;

#[cfg(feature = "full")]
use foretick::Server;
use foretick::{Client, World};

use io::Io;

enum Engine {
    None,
    #[cfg(feature = "full")]
    Server(Box<Server<'static>>),
    Client(Box<Client<'static>>),
}

/// The TypeScript calls only what the engine that it built has.
impl Engine {
    #[cfg(feature = "full")]
    fn server(&mut self) -> &mut Server<'static> {
        if let Self::Server(server) = self { server } else { panic!("a server's call on another unit") }
    }

    fn client(&mut self) -> &mut Client<'static> {
        if let Self::Client(client) = self { client } else { panic!("a client's call on another unit") }
    }

    fn world(&mut self) -> &mut World<'static> {
        match self {
            #[cfg(feature = "full")]
            Self::Server(server) => server.world_mut(),
            other => other.client().world_mut(),
        }
    }
}

pub struct Unit {
    engine: Engine,
    /// The server's seats, which must outlive it, and so come after it.
    #[cfg(feature = "full")]
    seats: setup::Seats,
    #[cfg(feature = "full")]
    parts: parts::Parts,
    io: Io,
    /// The engine's storage, until it is built.
    block: &'static mut [u64],
    /// A bit for each kind of work that the game has code for.
    wanted_work: u32,
}

impl Unit {
    /// `origin` is the address at which JavaScript's view of the memory begins.
    fn new(memory: &'static mut [u64], origin: usize) -> Option<Self> {
        let (io, block) = memory.split_at_mut_checked(Io::WORDS)?;

        Some(Self {
            engine: Engine::None,
            #[cfg(feature = "full")]
            seats: setup::Seats::default(),
            #[cfg(feature = "full")]
            parts: parts::Parts::default(),
            io: Io::new(io, origin),
            block,
            wanted_work: 0,
        })
    }

    /// The result, or NaN with an error in `io`.
    fn call(&mut self, call: u32, arguments: [f64; 3]) -> f64 {
        calls::TABLE[call as usize](self, arguments).unwrap_or_else(|error| self.io.fail(&error))
    }
}
