//! The netcode 1.02 protocol: connect tokens, a challenge, and encrypted and authenticated packets.
//!
//! A backend that shares a [`Key`] with the server makes a [`Token`] for each player who logs in.
//! A [`SecureClient`] joins a [`SecureServer`] with it, and the engine's packets travel as their
//! payloads. Nothing here does I/O or needs a heap; the time and the entropy are the caller's.
//! `udp` puts all of it on sockets.
//!
//! Every `entropy` argument is 32 fresh bytes from a source fit for secrets. Never pass the same twice.

mod address;
mod bytes;
mod client;
mod config;
mod handshake;
mod key;
mod packet;
mod replay;
mod server;
#[cfg(feature = "std")]
mod system;
mod token;

pub use client::{SecureClient, SecureStatus};
pub use config::SecureConfig;
pub use key::Key;
pub use server::{Identity, Received, SecureServer};
#[cfg(feature = "std")]
pub use system::{entropy, unix_time};
pub use token::{Token, TokenConfig};

use crate::time::{MILLISECOND, Micros};

/// The most bytes in a payload.
pub const MAX_PAYLOAD: usize = 1200;

/// The most bytes that a packet has beyond its payload.
pub const OVERHEAD: usize = 25;

/// Names the game. A server ignores tokens made with another.
pub const DEFAULT_PROTOCOL_ID: u64 = u64::from_le_bytes(*b"foretick");

/// How often a handshake is repeated, and a quiet session shows that it lives.
const REPEAT_EVERY: Micros = 100 * MILLISECOND;
/// A disconnect has no acknowledgement, so it is sent this often.
const DISCONNECTS: usize = 10;

/// Packets that the secure layer dropped, by cause.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct SecureDrops {
    /// Not a netcode 1.02 packet of this game.
    pub malformed: u64,
    /// From an address that has no session, or not what its state calls for.
    pub foreign: u64,
    /// Altered, or made with another key.
    pub forged: u64,
    /// Seen before, or too old to tell.
    pub replayed: u64,
    /// A token past its time.
    pub expired_tokens: u64,
    /// A token that does not name this server's address.
    pub misaddressed_tokens: u64,
    /// A token that was used before, or whose client is here already.
    pub reused_tokens: u64,
    /// A request that found no room.
    pub denied: u64,
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Dropped {
    Malformed,
    Foreign,
    Forged,
    Replayed,
    ExpiredToken,
    MisaddressedToken,
    ReusedToken,
    Denied,
}

impl SecureDrops {
    fn count(&mut self, cause: Dropped) {
        *match cause {
            Dropped::Malformed => &mut self.malformed,
            Dropped::Foreign => &mut self.foreign,
            Dropped::Forged => &mut self.forged,
            Dropped::Replayed => &mut self.replayed,
            Dropped::ExpiredToken => &mut self.expired_tokens,
            Dropped::MisaddressedToken => &mut self.misaddressed_tokens,
            Dropped::ReusedToken => &mut self.reused_tokens,
            Dropped::Denied => &mut self.denied,
        } += 1;
    }
}
