//! Lag compensation: the world as one player saw it. A [`latched`](crate::Field::latched) field of
//! the input turns this on.
//!
//! A frame shows two moments: remote entities in the past, and predicted ones near the present.
//! Each input says which they were, and the step reads the past at those.

mod client;
mod past;
mod picture;
mod roll;
mod server;
mod sights;
#[cfg(test)]
mod tests;

pub(super) use client::OnClient;
pub use past::Past;
pub(super) use picture::Picture;
pub(super) use server::OnServer;
pub(super) use sights::Sights;
#[cfg(feature = "record")]
pub(crate) use sights::{Sight, UNTOLD};
