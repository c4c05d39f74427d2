//! The netcode 1.02 protocol: connect tokens, a challenge, and encrypted and authenticated packets.
//!
//! A backend that shares a [`Key`] with the server makes a [`Token`] for each player who logs in.
//! A [`SecureClient`] joins a [`SecureServer`] with it, and the engine's packets travel as their
//! payloads. Nothing here does I/O or needs a heap; the time and the entropy are the caller's.
//! `udp` puts all of it on sockets.
//!
//! Every `entropy` argument is 32 fresh bytes from a source fit for secrets. Never pass the same
//! twice.

mod address;
mod bytes;
mod client;
mod config;
mod constants;
mod drops;
mod handshake;
mod key;
mod moving;
mod packet;
mod replay;
mod server;

mod token;

#[cfg(feature = "std")]
pub use crate::host::keys::{entropy, unix_time};
pub use client::{SecureClient, SecureStatus};
pub use config::SecureConfig;
pub use constants::{DEFAULT_PROTOCOL_ID, MAX_PAYLOAD, OVERHEAD};
use constants::{DISCONNECTS, REPEAT_EVERY};
use drops::Dropped;
pub use drops::SecureDrops;
pub use key::Key;
pub use server::{Identity, Received, SecureServer};
pub use token::{Token, TokenConfig};
