//! Values that are sent whole, with nothing to code them against.

use super::bits::{unzigzag, zigzag};
use super::{Reader, Revision, Writer};
use crate::Error;
use crate::schema::{Cell, Coding, Group, Kind, Layout};

/// A range of up to this many bits is sent in just so many. A wider one is sent with its length.
const FIXED_BITS: u32 = 16;
/// A button's running count of presses travels in this many bits.
pub(crate) const PRESS_BITS: u32 = 10;
/// What a packet may need for headers around one entity, or around one input and one message.
pub(crate) const HEADER_BYTES: usize = 48;

#[inline(always)]
fn fixed_bits(coding: Coding) -> Option<u32> {
    (coding.span() >> FIXED_BITS == 0).then(|| coding.bits())
}

pub(crate) fn write_whole(out: &mut Writer, coding: Coding, count: i32) {
    let count = coding.coarsen(count);
    match fixed_bits(coding) {
        Some(bits) => out.low(count.wrapping_sub(coding.min) as u32, bits),
        None => out.sized(zigzag(count)),
    }
}

/// A count within the cell's range, whatever the peer sent.
pub(crate) fn read_whole(from: &mut Reader, coding: Coding) -> i32 {
    coding.restore(match fixed_bits(coding) {
        Some(bits) => coding.min.saturating_add(from.take(bits) as i32),
        None => unzigzag(from.sized()),
    })
}

pub(super) fn write_row(out: &mut Writer, cells: &[Cell], counts: &[i32]) {
    cells.iter().zip(counts).for_each(|(cell, &count)| write_whole(out, cell.coding(false), count));
}

pub(super) fn read_row(from: &mut Reader, cells: &[Cell], counts: &mut [i32]) {
    cells.iter().zip(counts).for_each(|(cell, count)| *count = read_whole(from, cell.coding(false)));
}

/// The most bytes that a record's values take.
pub(crate) fn most_bytes(layout: &Layout, kind: &Kind) -> usize {
    let bits = layout.cells(kind).iter().filter(|cell| cell.is_sent(true)).map(|cell| {
        let coding = cell.coding(false);
        let longest = 6 + (zigzag(coding.min) | zigzag(coding.max) | 1).ilog2();
        fixed_bits(coding).unwrap_or(longest) + u32::from(cell.is_button()) * PRESS_BITS
    });
    bits.sum::<u32>().div_ceil(8) as usize
}

/// The most bytes that a packet needs beside a record's values.
fn beside(layout: &Layout, kind: &Kind) -> usize {
    HEADER_BYTES + if kind.is(Group::Message) { most_bytes(layout, layout.input()) } else { 0 }
}

/// Checks that every record fits a packet, whatever its values.
pub(crate) fn check_fit(layout: &Layout, packet_limit: usize) -> Result<(), Error> {
    for kind in layout.records().iter().rev() {
        let (bytes, room) = (most_bytes(layout, kind), packet_limit.saturating_sub(beside(layout, kind)));
        if bytes > room {
            return Err(Error::TooLargeForPacket { record: layout.name(kind), bytes, room });
        }
    }
    Ok(())
}

/// The smallest packet that holds each record which cannot be sent in fragments.
pub(crate) fn least_packet(layout: &Layout, revision: Revision) -> usize {
    let has_fragments =
        |kind: &Kind| !revision.is_first() && (kind.is(Group::Message) || kind.is(Group::Effect));
    let whole = layout.records().iter().filter(|kind| !has_fragments(kind));
    whole.map(|kind| most_bytes(layout, kind) + beside(layout, kind)).max().unwrap_or(0)
}
