//! An entity that is larger than a packet goes in fragments, each of which fills a packet of the
//! same snapshot.
//!
//! This is part of the engine and not a feature, since no schema can do without it: either side may
//! ask for packets of 32 bytes.

mod assembly;
mod codec;
mod sender;

pub(crate) use assembly::Assembly;
pub(crate) use codec::{Fragment, MAX_FRAGMENTS, fragmented_bytes};
pub(crate) use sender::{Allowance, Fragments};
