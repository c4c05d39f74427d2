//! The bytes between server and client. `docs/wire-format.md` specifies them.
//!
//! Readers return `None` for anything malformed, and yield only values that are valid to use.

mod channel;
mod column;
mod control;
mod fit;
mod flush;
mod fragment;
mod header;
mod inputs;
mod limits;
mod meter;
mod ops;
mod snapshot;
mod splice;
mod stats;
#[cfg(test)]
mod tests;
mod transfer;

pub(crate) use crate::bits::{Reader, Writer};
pub(crate) use channel::{Channel, Room};
pub(crate) use column::BLOCK;
pub(crate) use control::{Control, Hello, Limits, MessageLimit, Welcome};
pub(crate) use fit::{
    HEADER_BYTES, PRESS_BITS, check_fit, header_bytes, lane_bits, least_packet, most_bytes,
};
pub(crate) use flush::{Ends, Farewell, Flush};
pub(crate) use fragment::{Fragment, MAX_FRAGMENTS, fragmented_bytes};
pub(crate) use header::{
    ACKED_SNAPSHOTS, Acked, Acks, Backlog, DownHeader, EPOCHS, Echo, MAX_LEAD, MAX_PARTS, Status,
    Tag, Timing, UpHeader, roster_share,
};
pub(crate) use inputs::{read_inputs, write_inputs};
pub use limits::{DEFAULT_PACKET_LIMIT, PROTOCOL_VERSION};
pub(crate) use limits::{GOODBYES, LAST_MESSAGES_WITHIN, PACKET_LIMITS, TINY_BELOW, packet_room};
pub(crate) use meter::Meter;
#[cfg(feature = "record")]
pub(crate) use meter::Readings;
pub(crate) use ops::{Baseline, Cursor, Op, Presence, Relation};
pub(crate) use snapshot::{Block, Run, read_blocks};
pub(crate) use stats::Dropped;
pub use stats::{Drops, Traffic};
pub use transfer::Progress;
pub(crate) use transfer::{INCOMING, Incoming, Transfers};
