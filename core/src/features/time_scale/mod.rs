//! Pauses, slow motion and fast forward. [`Server::set_time_scale`](crate::Server::set_time_scale)
//! turns this on for a server, and the setting `follows_time_scale` for a client.
//!
//! A change is planned for a tick that no client has predicted yet. The server's ticks and each
//! client's then change their pace as they reach that tick, so nothing is corrected.

mod client;
mod server;

pub(super) use client::OnClient;
pub(super) use server::Wishes;

pub(crate) use plan::Change;
#[cfg(feature = "record")]
pub(crate) use plan::{FASTEST, Schedule};

mod plan;
