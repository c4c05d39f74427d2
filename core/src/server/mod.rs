//! The authority: it steps the world with real inputs, and tells each client what it may see.
//!
//! A tick flows one way: from each seat's `inputs` through the step to the `snapshots`, what is
//! `wanted` by each player, and its `encoding`. Each stage owns its state and reads those before
//! it. `update.rs` calls them in order.

mod bots;
mod build;
mod config;
mod encoding;
pub(crate) mod hooks;
pub(crate) mod inputs;
pub(crate) mod observer;
mod outgoing;
mod packets;
mod peers;
mod replies;
mod seat;
mod seats;
mod seeds;
mod snapshots;
mod state;
mod stats;
mod tempo;
mod update;
pub(crate) mod wanted;

pub use config::{AUTO_SEED, ServerConfig};
pub use outgoing::Outgoing;
pub use seat::Seat;
pub use state::Server;
pub(crate) use state::Stage;
pub use stats::{PlayerStats, ServerStats};
