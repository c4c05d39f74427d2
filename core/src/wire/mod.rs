//! The bytes between server and client. `docs/reference/wire-format.md` specifies them.
//!
//! Readers return `None` for anything malformed, and yield only values that are valid to use.

mod blocks;
mod column;
mod control;
mod fragments;
mod header;
mod inputs;
mod limits;
mod meter;
mod ops;
mod presses;
#[cfg(test)]
mod tests;

pub(crate) use crate::bits::{Reader, Writer};
pub(crate) use blocks::{
    BlockReader, BlockWriter, ColumnReader, Memo, Moved, Pen, ReadColumns, Run, WriteColumns,
};
pub(crate) use column::{BLOCK, read_column, write_column};
pub(crate) use control::{
    Addressing, Control, Ends, Hello, Limits, MAX_LANES, MessageLimit, PressTimeout, Welcome,
};
pub(crate) use fragments::{
    Allowance, Assembly, Fragment, Fragments, MAX_FRAGMENTS, fragmented_bytes,
};
pub(crate) use header::{
    ACKED_SNAPSHOTS, Acked, Acks, Backlog, CompletionBit, Cut, DownHeader, ECHO_COUNTS, EPOCHS,
    Echo, FAR_BEHIND, FULL_SPEED, Lag, MAX_LEAD, MAX_PARTS, PlanWords, Status, Tag, Timing,
    UpHeader, roster_share,
};
pub(crate) use inputs::{read_inputs, write_inputs};
pub use limits::{DEFAULT_PACKET_LIMIT, PROTOCOL_VERSION};
pub(crate) use limits::{GOODBYES, LAST_MESSAGES_WITHIN, PACKET_LIMITS, TINY_BELOW, packet_room};
pub(crate) use meter::Meter;
#[cfg(feature = "record")]
pub(crate) use meter::Tally;
pub(crate) use ops::{Baseline, Cursor, Op, Presence, Relation};
pub(crate) use presses::{Listed, Press, presses_between, read_presses, write_presses};
