//! How large a packet must be for a schema's records.

use super::Reliable;
use crate::Error;
use crate::schema::{Group, Kind, Layout, most_bits};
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
pub(crate) fn lane_bits(layout: &Layout) -> usize {
    let has_lane = |&group: &Group| layout.records().iter().any(|kind| kind.is(group));
    Reliable::BARE_LANE_BITS
        * [Group::Message, Group::Effect]
            .into_iter()
            .filter(has_lane)
            .count()
}

/// The most bits that a record's values take.
pub(crate) fn value_bits(layout: &Layout, kind: &Kind) -> usize {
    let sent = layout.cells(kind).iter().filter(|cell| cell.is_sent(true));
    sent.map(most_bits).sum::<u32>() as usize
}

/// The same in bytes. An input also has room for its presses.
pub(crate) fn most_bytes(layout: &Layout, kind: &Kind) -> usize {
    const BITS_PER_BUTTON: usize = 10;
    let buttons = layout.cells(kind).iter().filter(|cell| cell.is_button());
    (value_bits(layout, kind) + BITS_PER_BUTTON * buttons.count()).div_ceil(8)
}

/// The bytes of a record that cannot be cut further, over how many packets they may be spread, and
/// what each of those needs beside them.
fn needs(layout: &Layout, kind: &Kind) -> (usize, usize, usize) {
    let beside = HEADER_BYTES
        + if kind.is(Group::Message) {
            most_bytes(layout, layout.input())
        } else {
            0
        };
    if kind.is_unreliable() {
        // The other lanes end before it.
        return (most_bytes(layout, kind), 1, beside + 16);
    }
    if kind.is(Group::Message) || kind.is(Group::Effect) {
        return (1, 1, beside);
    }
    (
        most_bytes(layout, kind),
        if kind.is_sparse() { MAX_FRAGMENTS } else { 1 },
        beside,
    )
}

/// The same for tiny packets, in which any entity may go in fragments, and a message one cell at a
/// time.
fn needs_of_tiny(layout: &Layout, kind: &Kind) -> (usize, usize, usize) {
    let bytes = most_bytes(layout, kind);
    let beside_piece = |bits: usize| {
        let widest = layout.cells(kind).iter().map(most_bits).max().unwrap_or(0) as usize;
        (
            (Reliable::piece_bits(layout, kind) + widest).div_ceil(8),
            1,
            bits.div_ceil(8),
        )
    };
    if kind.is_big() || kind.is_unreliable() {
        (1, 1, TINY_BELOW - 1)
    } else if kind.is(Group::Input) {
        (
            bytes,
            1,
            (UpHeader::LEAN_BITS + lane_bits(layout)).div_ceil(8) + 1,
        )
    } else if kind.is(Group::Message) {
        let input = 8 * (most_bytes(layout, layout.input()) + 1);
        let up = UpHeader::BARE_BITS + 1 + Reliable::LAST_END_BITS + input;
        let down =
            DownHeader::LATER_BITS + Reliable::UNACKNOWLEDGING_LANE_BITS + Reliable::END_BITS;
        beside_piece(up.max(down))
    } else if kind.is(Group::Effect) {
        beside_piece(DownHeader::LATER_BITS + Reliable::END_BITS)
    } else {
        // Three bytes of each fragment are for who the entity is.
        (bytes, MAX_FRAGMENTS, Fragment::HEADER_BYTES + 3)
    }
}

/// Checks that every record can be sent in packets of that size, whatever its values.
#[inline(never)]
pub(crate) fn check_fit(layout: &Layout, packet_limit: usize) -> Result<(), Error> {
    for kind in layout.records().iter().rev() {
        let (bytes, packets, beside) = match packet_limit {
            TINY_BELOW.. => needs(layout, kind),
            _ => needs_of_tiny(layout, kind),
        };
        let room = packets * packet_limit.saturating_sub(beside);
        if bytes > room {
            return Err(Error::TooLargeForPacket {
                record: layout.name(kind),
                bytes,
                room,
            });
        }
    }
    Ok(())
}

/// The smallest packet that passes [`check_fit`].
pub(crate) fn least_packet(layout: &Layout) -> usize {
    let all = layout.records().iter().map(|kind| needs(layout, kind));
    all.map(|(bytes, packets, beside)| bytes.div_ceil(packets) + beside)
        .max()
        .unwrap_or(0)
}
