//! Big messages: those with long text or bytes, or with more values than a queue has room for. Such
//! a message in the schema turns this on.
//!
//! They have a lane of their own, so they hold up no other message. Their fields wait in a `memory`
//! that all of a side's peers share.

mod client;
pub(crate) mod codec;
mod lane;
mod memory;
mod outbox;
mod queue;
mod ranges;
mod receiver;
mod sender;
mod server;
#[cfg(test)]
mod tests;

pub(super) use client::{OnClient, TooLarge};
pub(crate) use lane::Transfers;
pub(crate) use memory::BigMessages;
pub(super) use outbox::BigOutbox;
#[cfg(feature = "record")]
pub(crate) use queue::Queue;
pub use receiver::Progress;
pub(super) use server::OnServer;
