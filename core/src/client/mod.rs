//! The player's side: it predicts what is theirs, and draws the rest a little in the past.
//!
//! A snapshot flows one way, from the wire through the `clock`, `replication` and `prediction` to
//! `presentation`. Each stage owns its state and reads those before it. `update.rs` calls them in
//! order.

mod build;
mod clock;
mod config;
pub(crate) mod hooks;
mod incoming;
pub(crate) mod observer;
mod outgoing;
pub(crate) mod prediction;
pub(crate) mod presentation;
pub(crate) mod replication;
mod state;
mod stats;
mod update;
mod view;

pub use config::ClientConfig;
pub use prediction::Misprediction;
pub use presentation::{Despawn, Draw, Event};
pub use state::Client;
pub use stats::ClientStats;
