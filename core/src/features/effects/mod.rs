//! What a step raises for players to see or hear. An effect in the schema turns this on.
//!
//! The server sends each to its `witnesses` by a lane of its own, which comes first in a packet,
//! since effects are short and go stale. A client matches those with the ones that it `predicted`.

mod client;
mod lane;
mod likeness;
mod predicted;
mod raising;
#[cfg(test)]
mod tests;
mod witnesses;

pub(super) use client::OnClient;
pub(super) use predicted::Predicted;
pub(super) use raising::Raised;
pub(super) use witnesses::{OnServer, Witnesses};
