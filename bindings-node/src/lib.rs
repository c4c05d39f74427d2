//! foretick for JavaScript. It only translates.
//!
//! A [`Unit`] is a block of memory that both languages see, with one function to call. Arguments and
//! results that do not fit that function go through [`io`]. Each server and client has a unit of its
//! own, whose tables JavaScript reads in place; the parts share one.

#![cfg_attr(target_arch = "wasm32", no_std)]

extern crate alloc;

mod calls;
mod client;
mod io;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(feature = "full")]
mod parts;
#[cfg(feature = "full")]
mod server;
mod setup;
#[cfg(feature = "full")]
mod value;
#[cfg(target_arch = "wasm32")]
mod wasm;
mod world;

use alloc::boxed::Box;

use foretick::{Client, Error, Server, World};

use io::Io;

enum Engine {
    None,
    #[cfg(feature = "full")]
    Server(Box<Server<'static>>),
    Client(Box<Client<'static>>),
}

const WRONG_SIDE: Error = Error::NotAllowed { call: "this call", why: "on this side" };

impl Engine {
    fn server(&mut self) -> Result<&mut Server<'static>, Error> {
        match self {
            #[cfg(feature = "full")]
            Self::Server(server) => Ok(server),
            _ => Err(WRONG_SIDE),
        }
    }

    fn client(&mut self) -> Result<&mut Client<'static>, Error> {
        match self {
            Self::Client(client) => Ok(client),
            _ => Err(WRONG_SIDE),
        }
    }

    fn world(&mut self) -> Result<&mut World<'static>, Error> {
        match self {
            #[cfg(feature = "full")]
            Self::Server(server) => Ok(server.world_mut()),
            other => other.client().map(Client::world_mut),
        }
    }
}

pub struct Unit {
    engine: Engine,
    /// The server's seats, which must outlive it, and so come after it.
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
        let (io, seats) = (Io::new(io, origin), setup::Seats::default());
        Some(Self {
            engine: Engine::None,
            seats,
            #[cfg(feature = "full")]
            parts: parts::Parts::default(),
            io,
            block,
            wanted_work: 0,
        })
    }

    /// The result, or NaN with an error in `io`.
    fn call(&mut self, call: u32, arguments: [f64; 3]) -> f64 {
        let result = calls::TABLE.get(call as usize).map_or(Err(WRONG_SIDE), |call| call(self, arguments));
        result.unwrap_or_else(|error| self.io.fail(&error))
    }
}
