//! How large a packet must be for a schema's records.

use super::Revision;
use super::fragment::MAX_FRAGMENTS;
use crate::Error;
use crate::schema::{Group, Kind, Layout, most_bits};

/// A button's running count of presses travels in this many bits.
pub(crate) const PRESS_BITS: u32 = 10;
/// What a packet may need for headers around one entity, or around one input and one message.
pub(crate) const HEADER_BYTES: usize = 48;

/// The most bytes that a record's values take.
pub(crate) fn most_bytes(layout: &Layout, kind: &Kind) -> usize {
    let sent = layout.cells(kind).iter().filter(|cell| cell.is_sent(true));
    let bits = sent.map(|cell| most_bits(cell) + u32::from(cell.is_button()) * PRESS_BITS);
    bits.sum::<u32>().div_ceil(8) as usize
}

/// The bytes of a record that cannot be cut further, over how many packets they may be spread, and what each of
/// those needs beside them.
fn needs(layout: &Layout, kind: &Kind, revision: Revision) -> (usize, usize, usize) {
    let beside = HEADER_BYTES + if kind.is(Group::Message) { most_bytes(layout, layout.input()) } else { 0 };
    match most_bytes(layout, kind) {
        _ if revision.is_first() && (kind.is_big() || kind.has_guards()) => (usize::MAX / 2, 1, beside),
        bytes if revision.is_first() => (bytes, 1, beside),
        _ if kind.is(Group::Message) || kind.is(Group::Effect) => (1, 1, beside),
        bytes => (bytes, if kind.is_sparse() { MAX_FRAGMENTS } else { 1 }, beside),
    }
}

/// Checks that every record can be sent in packets of that size, whatever its values.
pub(crate) fn check_fit(layout: &Layout, packet_limit: usize, revision: Revision) -> Result<(), Error> {
    for kind in layout.records().iter().rev() {
        let (bytes, packets, beside) = needs(layout, kind, revision);
        let room = packets * packet_limit.saturating_sub(beside);
        if bytes > room {
            return Err(Error::TooLargeForPacket { record: layout.name(kind), bytes, room });
        }
    }
    Ok(())
}

/// The smallest packet that passes [`check_fit`].
pub(crate) fn least_packet(layout: &Layout, revision: Revision) -> usize {
    let all = layout.records().iter().map(|kind| needs(layout, kind, revision));
    all.map(|(bytes, packets, beside)| bytes.div_ceil(packets) + beside).max().unwrap_or(0)
}
