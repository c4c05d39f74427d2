//! The file format of recordings, which `docs/reference/recording-format.md` specifies. Server and client
//! each write and play their own sort.

#![cfg_attr(
    not(all(feature = "std", feature = "unstable-bindings")),
    allow(dead_code, reason = "not every build writes or surveys one")
)]

mod access;
pub(crate) mod client;
mod codes;
mod entries;
mod file;
pub(crate) mod framing;
mod gauge;
mod metering;
mod paces;
pub(crate) mod server;
mod settings;
mod state;
mod tape;

pub(crate) use codes::{BLOCK, read_block, read_row, write_block, write_row};
pub(crate) use entries::{
    Clock, Correction, Drawn, ENGINE, Message, Tag, write_finding, write_lag,
};
pub use file::Recording;
pub(crate) use file::{Cursor, Entry};
pub use framing::MAX_RECORDING_BYTES;
pub(crate) use framing::Side;
pub(crate) use gauge::{Gauge, Sample};
pub(crate) use metering::Readings;
pub(crate) use settings::{read_settings, read_smoothing, write_smoothing};
pub(crate) use state::{Occupancy, PLAYER_COLUMNS, Source, Stamp, State};
pub(crate) use tape::Tape;
#[cfg(all(feature = "std", feature = "unstable-bindings"))]
pub(crate) use {
    entries::{Spot, read_finding},
    gauge::{read_costs, read_sample},
};
