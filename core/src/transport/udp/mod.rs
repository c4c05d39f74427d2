//! The engine on UDP sockets and the system's clock, through the [`secure`](crate::secure) layer.
//!
//! On loopback that needs no set-up. Anywhere else the server needs a key and each client a token,
//! unless both ask to be insecure.
//!
//! ```no_run
//! # use foretick::{Client, Error, Game, Server, udp};
//! fn serve(mut server: Server, mut game: impl Game) -> Result<(), udp::UdpError> {
//!     let mut socket = udp::ServerSocket::bind("127.0.0.1:7777")?;
//!     loop {
//!         socket.tick(&mut server, &mut game)?;
//!     }
//! }
//!
//! fn play(mut client: Client, mut game: impl Game) -> Result<(), udp::UdpError> {
//!     let mut socket = udp::ClientSocket::connect("127.0.0.1:7777")?;
//!     loop {
//!         socket.wait(&mut client, socket.now() + 16_667)?;
//!         socket.update(&mut client, &mut game)?;
//!     }
//! }
//! ```

mod client;
mod door;
mod endpoint;
mod server;

use std::{fmt, io};

pub use client::ClientSocket;
#[cfg(feature = "unstable-bindings")]
pub(crate) use endpoint::clock;
pub use server::ServerSocket;

use crate::Error;

/// Once a deadline has passed, at most this many waiting packets are read, so a flood cannot stop the ticks.
const MAX_BACKLOG: usize = 4096;

/// A failure of the socket, or of the engine or the game.
#[derive(Debug)]
#[non_exhaustive]
pub enum UdpError {
    /// From the operating system.
    Io(io::Error),
    /// From the engine or the game's step.
    Engine(Error),
}

impl fmt::Display for UdpError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::Engine(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for UdpError {}

impl From<io::Error> for UdpError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for UdpError {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}
