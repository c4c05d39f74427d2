//! The bytes between server and client. `docs/wire-format.md` specifies them.
//!
//! Readers return `None` for anything malformed, and yield only values that are valid to use.

mod bits;
mod channel;
mod column;
mod control;
mod header;
mod inputs;
mod state;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use bits::{Reader, Writer};
pub(crate) use channel::Channel;
pub(crate) use column::{BLOCK, read_column, write_column};
pub(crate) use control::{Control, Hello, Terms, Welcome};
pub(crate) use header::{
    ACKED_SNAPSHOTS, Acks, DownHeader, EPOCHS, Echo, MAX_LEAD, MAX_PARTS, Status, Tag, UpHeader,
};
pub(crate) use inputs::{MAX_INPUTS, PRESS_BITS, read_inputs, write_inputs};
pub(crate) use state::{Baseline, Birth, Lens, Op, Outline};
pub(crate) use values::{HEADER_BYTES, check_fit, read_whole, unzigzag, write_whole, zigzag};

/// The version of the wire format. Two sides that differ in it refuse each other by name.
pub const PROTOCOL_VERSION: u16 = 1;

/// The default packet limit in bytes, which passes nearly every path unfragmented.
pub const DEFAULT_PACKET_LIMIT: usize = 1200;

pub(crate) const PACKET_LIMITS: core::ops::RangeInclusive<usize> = 128..=16_384;

/// A goodbye has no acknowledgement, so it is sent this often.
pub(crate) const GOODBYES: u8 = 3;

/// Packets that were dropped, by cause.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Drops {
    /// Not a valid packet.
    pub malformed: u64,
    /// From another connection, such as an earlier one.
    pub foreign: u64,
    /// A repeat, or too late to be of use.
    pub stale: u64,
    /// A request to join that was turned away.
    pub refused: u64,
}

#[derive(Clone, Copy)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) enum Dropped {
    Malformed,
    Foreign,
    Stale,
    Refused,
}

impl Drops {
    pub(crate) fn count(&mut self, cause: Dropped) {
        crate::log::log!(debug, "dropped a packet: {}", cause);
        *match cause {
            Dropped::Malformed => &mut self.malformed,
            Dropped::Foreign => &mut self.foreign,
            Dropped::Stale => &mut self.stale,
            Dropped::Refused => &mut self.refused,
        } += 1;
    }
}

/// Packets and their bytes, in one direction.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Traffic {
    /// How many packets.
    pub packets: u64,
    /// Their bytes, without UDP or encryption headers.
    pub bytes: u64,
}

impl Traffic {
    pub(crate) fn count(&mut self, bytes: usize) {
        self.packets += 1;
        self.bytes += bytes as u64;
    }
}

/// The part of a caller's buffer that a packet may use.
pub(crate) fn packet_room(buffer: &mut [u8], limit: usize) -> Result<&mut [u8], crate::Error> {
    let given = buffer.len();
    buffer.get_mut(..limit).ok_or(crate::Error::BufferTooSmall { needed: limit, given })
}
