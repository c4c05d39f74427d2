//! The transfers' two parts of a packet: an acknowledgement, and segments. Places in the stream
//! travel as their low 32 bits.

use core::ops::Range;

use heapless::Vec;

use super::ranges::{MAX_RANGES, Ranges};
use crate::bits::{Reader, Writer};
use crate::schema::Layout;
use crate::time::TickNumber;
use crate::world::MessageHeader;

/// The most that a segment takes beside its bytes, with what must still follow it in the packet.
pub(crate) const SEGMENT_HEADER_BYTES: usize = 25;
/// Gaps and ranges are usually some packets long.
const LENGTH_BITS: u32 = 10;

pub(crate) struct Ack {
    /// What has arrived.
    pub ranges: Vec<Range<i64>, { MAX_RANGES + 1 }>,
    /// Where the first message begins that the receiver had no room for.
    pub refused: Option<i64>,
}

impl Ack {
    /// Writes as many of the ranges as end before bit `end`.
    pub fn write(out: &mut Writer, held: &Ranges, refused: Option<i64>, end: usize) {
        out.put(held.prefix as u32, 32);
        if let (true, Some(refused)) = (out.flag(refused.is_some()), refused) {
            out.sized((refused - held.prefix) as u32);
        }
        let mut reached = held.prefix;
        for range in held.later().take(MAX_RANGES) {
            let mark = out.mark();
            out.flag(true);
            out.about((range.start - reached) as u32, LENGTH_BITS);
            out.about((range.end - range.start) as u32, LENGTH_BITS);
            reached = range.end;
            if out.bits() > end {
                out.rewind(mark);
                break;
            }
        }
        out.flag(false);
    }

    pub fn read(from: &mut Reader, near: i64) -> Option<Self> {
        let mut reached = from.near(near, 32);
        let refused = from.flag().then(|| reached + i64::from(from.sized()));
        let mut ranges = Vec::from_iter(core::iter::once(0..reached));
        while from.flag() {
            let start = reached + i64::from(from.about(LENGTH_BITS)?);
            reached = start + i64::from(from.about(LENGTH_BITS)?);
            ranges.push(start..reached).ok()?;
        }
        Some(Self { ranges, refused })
    }
}

/// Some bytes of one message. Any segment says enough for the receiver to make room for all of it.
pub(crate) struct Segment<'b> {
    pub header: MessageHeader,
    /// Where the message is in the stream.
    pub message: Range<i64>,
    /// Where these bytes are in the message.
    pub offset: usize,
    pub bytes: &'b [u8],
    /// Its sender has closed, and will not hear what is missing.
    pub is_final: bool,
}

impl<'b> Segment<'b> {
    /// Where its bytes are in the stream.
    pub fn span(&self) -> Range<i64> {
        let start = self.message.start + self.offset as i64;
        start..start + self.bytes.len() as i64
    }

    /// `tick` is the packet's.
    pub fn write(&self, out: &mut Writer, tick: TickNumber) {
        out.put(self.header.record.into(), 8);
        out.signed((tick - self.header.tick).clamp(-(1 << 15), 1 << 15) as i32);
        out.put(self.message.start as u32, 32);
        let len = (self.message.end - self.message.start) as usize;
        [len, self.offset, self.bytes.len()]
            .into_iter()
            .for_each(|number| out.sized(number as u32));
        out.flag(self.is_final);
        out.bytes(self.bytes);
    }

    pub fn read(
        from: &mut Reader<'b>,
        layout: &Layout,
        tick: TickNumber,
        near: i64,
    ) -> Option<Self> {
        let record = layout
            .records()
            .get(from.take(8) as usize)
            .filter(|kind| kind.is_big())?
            .number() as u16;
        let header = MessageHeader {
            record,
            tick: tick - i64::from(from.signed()?),
            ..MessageHeader::default()
        };
        let start = from.near(near, 32);
        let [len, offset, count] = core::array::from_fn(|_| i64::from(from.sized()));
        (count > 0 && offset + count <= len && len < 1 << 30).then_some(())?;
        let is_final = from.flag();
        let bytes = from.bytes(count as usize)?;
        Some(Self {
            header,
            message: start..start + len,
            offset: offset as usize,
            bytes,
            is_final,
        })
    }
}
