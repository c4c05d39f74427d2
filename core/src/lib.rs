//! Netcode for real-time games: give it your state and one step function, and get an authoritative
//! server, a client that answers input at once, and smooth remote players.
//!
//! The crate does no I/O, reads no clock and allocates nothing while it runs. You pass the time
//! in, feed it the packets that arrive, and take out the packets to send.
//!
//! # The layers
//!
//! 1. [`parts`] work alone, for a game with its own networking: round-trip estimation, an input
//!    ring, a reconciler, correction smoothing, interpolation and a fixed step.
//! 2. A [`Schema`] describes the game, in plain structs declared with [`record!`].
//! 3. The game's step ([`Game`]) works on a [`World`], the same on both sides.
//! 4. [`Server`] and [`Client`] are the engine, built from the parts.
//! 5. `sim` plays a match over a simulated link on simulated time, and `udp` over real sockets.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | none | everything above, on storage that you supply ([`Client::new_in`], [`Server::new_in`]) |
//! | `alloc` | `Client::new` and `Server::new`, which allocate once, and `sim` |
//! | `secure` | `secure`: connect tokens and encryption, still with no heap |
//! | `log` | joins, leaves, refusals and dropped packets, through the `log` crate |
//! | `record` | `Playback`, `Replay` and `rerun`, which play recordings |
//! | `std` | those four, `udp`, schemas as JSON, making recordings and saves, and reading link traces from files |
//! | `defmt` | logs, and `defmt::Format` for the public data types |
//! | `serial` | packets framed for a serial line |
//! | `glam`, `mint` | their vectors and quaternions as fields |
//! | `micromath` | cheaper trigonometry for what is drawn |

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]
// The build with every feature still reports what nothing uses.
#![cfg_attr(
    not(feature = "std"),
    allow(dead_code, reason = "some calls are only for a host or a recording")
)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// Each module imports only from those above it. Client and server never import each other.
mod log;
mod observer;

mod bits;

mod checkpoint;

mod ids;

mod error;

mod sort;
mod storage;

mod bit_rows;

mod math;

mod time;

pub mod parts;

mod reflect;

#[cfg(any(feature = "std", feature = "unstable-bindings"))]
mod named;

mod schema;

mod world;

mod connection;
mod wire;

mod windows;

mod plan;

#[cfg(feature = "record")]
mod recording;

mod server;

mod client;
mod features;

#[cfg(feature = "record")]
mod migration;

#[cfg(feature = "record")]
mod saves;

#[cfg(feature = "alloc")]
pub mod sim;

mod transport;

#[cfg(test)]
mod testing;

#[cfg(feature = "std")]
mod host;

#[cfg(feature = "unstable-bindings")]
#[doc(hidden)]
pub mod raw;

pub use client::{Client, ClientConfig, ClientStats, Despawn, Draw, Event, Misprediction};
pub use connection::{Drops, Status, Traffic};
#[cfg(feature = "secure")]
pub use error::SessionEnd;
pub use error::{Disconnect, Error};
pub use features::attachment::Pose;
pub use features::big_messages::Progress;
pub use features::checker::Finding;
pub use features::messages::To;
pub use features::rewind::Past;
/// For a list's `heapless::Vec`.
pub use heapless;
pub use ids::{Entity, Name, Peer, Player};
pub use math::{Quat, Random, Vec2, Vec3};
pub use parts::{Curve, RootMotion};
pub use plan::Plan;
pub use schema::{
    AnyRecord, AsField, Audience, Blend, Bytes, Field, Path, Predict, Record, Schema, Shape, Text,
    Trigger, Value, field,
};
#[doc(hidden)]
pub use schema::{Holds, Tables};
pub use server::{AUTO_SEED, Outgoing, PlayerStats, Seat, Server, ServerConfig, ServerStats};
pub use time::{MILLISECOND, Micros, SECOND, Tick};
#[cfg(feature = "secure")]
pub use transport::secure;
#[cfg(feature = "serial")]
pub use transport::serial;
#[cfg(feature = "std")]
pub use {host::documents::DocumentError, host::udp, schema::document::OwnedSchema};

pub use windows::AUTO;
pub use wire::{DEFAULT_PACKET_LIMIT, PROTOCOL_VERSION};
pub use world::{Game, Payload, Place, Role, SecretRandom, Work, World};
#[cfg(feature = "record")]
pub use {
    error::{RecordingError, SaveError},
    migration::Change,
    recording::client::{playback::Playback, replay::Replay},
    recording::server::rerun::rerun,
    recording::{MAX_RECORDING_BYTES, Recording},
    saves::saved_schema,
};
