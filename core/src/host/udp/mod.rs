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
mod endpoint;
mod error;
mod server;

pub use client::ClientSocket;
#[cfg(feature = "unstable-bindings")]
#[doc(hidden)]
pub use endpoint::clock;
pub use error::UdpError;
pub use server::ServerSocket;
