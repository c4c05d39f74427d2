use crate::Error;
use crate::time::{Micros, SECOND};

/// The version of the wire format. Two sides that differ in it refuse each other by name.
pub const PROTOCOL_VERSION: u16 = 2;

/// The default packet limit in bytes, which passes nearly every path unfragmented.
pub const DEFAULT_PACKET_LIMIT: usize = 1200;

pub(crate) const PACKET_LIMITS: core::ops::RangeInclusive<usize> = 32..=16_384;

/// A packet limit below this is *tiny*.
pub(crate) const TINY_BELOW: usize = 128;

/// A goodbye has no acknowledgement, so it is sent this often.
pub(crate) const GOODBYES: u8 = 3;

/// After a goodbye, the messages that it overtook are awaited until nothing has come for this long.
pub(crate) const LAST_MESSAGES_WITHIN: Micros = SECOND;

/// The part of a caller's buffer that a packet may use.
pub(crate) fn packet_room(buffer: &mut [u8], limit: usize) -> Result<&mut [u8], Error> {
    let given = buffer.len();
    buffer.get_mut(..limit).ok_or(Error::BufferTooSmall {
        needed: limit,
        given,
    })
}
