//! How large a packet must be for a schema's records.

use super::Reliable;
use crate::Error;
use crate::schema::{Cell, Compiled, Group, Kind, Layout, most_bits};
use crate::storage::larger;
use crate::wire::{DownHeader, Fragment, MAX_FRAGMENTS, TINY_BELOW, UpHeader};

/// What a packet may need for headers around one entity, or around one input and one message.
pub(crate) const HEADER_BYTES: usize = 48;

/// The same in a later packet of a snapshot, which is all that a tiny one can be sure to have room
/// in.
const TINY_HEADER_BYTES: usize = 10;

/// A block that is within so many bytes of a `packet`'s size may fit none.
pub(crate) fn header_bytes(packet: usize) -> usize {
    if packet < TINY_BELOW {
        TINY_HEADER_BYTES
    } else {
        HEADER_BYTES
    }
}

/// The most bits that the lanes take if they have no room for a message: an acknowledgement and an
/// end each.
pub(crate) const fn lane_bits(mut records: &[Kind]) -> usize {
    let mut has_messages = false;
    let mut has_effects = false;
    while let [kind, rest @ ..] = records {
        has_messages |= kind.is(Group::Message);
        has_effects |= kind.is(Group::Effect);
        records = rest;
    }
    Reliable::BARE_LANE_BITS * (has_messages as usize + has_effects as usize)
}

/// What a record's values take at most.
#[derive(Clone, Copy)]
pub(crate) struct Bulk {
    pub bits: usize,
    /// An input also has room for its presses in these.
    pub bytes: usize,
    widest_bits: usize,
}

impl Bulk {
    pub const fn of(mut cells: &[Cell]) -> Self {
        const BITS_PER_BUTTON: usize = 10;
        let mut bits = 0;
        let mut buttons = 0;
        let mut widest_bits = 0;
        while let [cell, rest @ ..] = cells {
            let own = most_bits(cell) as usize;
            bits += if cell.is_sent(true) { own } else { 0 };
            buttons += cell.is_button() as usize;
            widest_bits = larger(widest_bits, own);
            cells = rest;
        }
        Self {
            bits,
            bytes: (bits + BITS_PER_BUTTON * buttons).div_ceil(8),
            widest_bits,
        }
    }
}

/// What a record needs of packets.
struct Needs {
    /// Those that cannot be cut further.
    bytes: usize,
    /// Over how many packets they may be spread.
    packets: usize,
    /// The bytes that each of those needs beside them.
    beside: usize,
}

impl Needs {
    const fn new(bytes: usize, packets: usize, beside: usize) -> Self {
        Self {
            bytes,
            packets,
            beside,
        }
    }

    const fn of(compiled: &Compiled, kind: &Kind) -> Self {
        let bytes = Bulk::of(compiled.cells(kind)).bytes;
        let mut beside = HEADER_BYTES;
        if kind.is(Group::Message) {
            beside += Bulk::of(compiled.input_cells()).bytes;
        }
        if kind.is_unreliable() {
            // The other lanes end before it.
            Self::new(bytes, 1, beside + 16)
        } else if kind.is(Group::Message) || kind.is(Group::Effect) {
            Self::new(1, 1, beside)
        } else if kind.is_sparse() {
            Self::new(bytes, MAX_FRAGMENTS, beside)
        } else {
            Self::new(bytes, 1, beside)
        }
    }

    /// The same for tiny packets, in which any entity may go in fragments, and a message one cell at
    /// a time.
    const fn of_tiny(compiled: &Compiled, kind: &Kind) -> Self {
        let cells = compiled.cells(kind);
        let bulk = Bulk::of(cells);
        if kind.is_big() || kind.is_unreliable() {
            return Self::new(1, 1, TINY_BELOW - 1);
        }
        if kind.is(Group::Input) {
            let beside = UpHeader::LEAN_BITS + lane_bits(compiled.records);
            return Self::new(bulk.bytes, 1, beside.div_ceil(8) + 1);
        }
        let beside = if kind.is(Group::Message) {
            let input = 8 * (Bulk::of(compiled.input_cells()).bytes + 1);
            let up = UpHeader::BARE_BITS + 1 + Reliable::LAST_END_BITS + input;
            let down = DownHeader::LATER_BITS + Reliable::UNACKNOWLEDGING_LANE_BITS;
            larger(up, down + Reliable::END_BITS)
        } else if kind.is(Group::Effect) {
            DownHeader::LATER_BITS + Reliable::END_BITS
        } else {
            // Three bytes of each fragment are for who the entity is.
            return Self::new(bulk.bytes, MAX_FRAGMENTS, Fragment::HEADER_BYTES + 3);
        };
        let piece = Reliable::piece_bits(kind, compiled.kinds, cells.len()) + bulk.widest_bits;
        Self::new(piece.div_ceil(8), 1, beside.div_ceil(8))
    }
}

/// Checks that every record can be sent in packets of that size, whatever its values.
#[inline(never)]
pub(crate) const fn check_fit(compiled: &Compiled, packet_limit: usize) -> Result<(), Error> {
    let mut records = compiled.records;
    while let [before @ .., kind] = records {
        let needs = match packet_limit {
            TINY_BELOW.. => Needs::of(compiled, kind),
            _ => Needs::of_tiny(compiled, kind),
        };
        let room = needs.packets * packet_limit.saturating_sub(needs.beside);
        if needs.bytes > room {
            return Err(Error::TooLargeForPacket {
                record: compiled.name(kind),
                bytes: needs.bytes,
                room,
            });
        }
        records = before;
    }
    Ok(())
}

/// The smallest packet that passes [`check_fit`].
pub(crate) fn least_packet(layout: &Layout) -> usize {
    let compiled = &layout.compiled();
    let all = layout
        .records()
        .iter()
        .map(|kind| Needs::of(compiled, kind));
    all.map(|needs| needs.bytes.div_ceil(needs.packets) + needs.beside)
        .max()
        .unwrap_or(0)
}
