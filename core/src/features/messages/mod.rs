//! What either side sends reliably and in order. A message in the schema turns this on.
//!
//! Short messages go by this feature's lane. It also has the game hear those that come by any other
//! lane of messages.

mod client;
mod lane;
mod sending;
mod server;
#[cfg(test)]
mod tests;

pub(super) use client::{Deliveries, OnClient};
pub(crate) use sending::Outbox;
pub use sending::To;
pub(super) use sending::{Credit, OutboxRoom, Posting};
pub(super) use server::OnServer;
