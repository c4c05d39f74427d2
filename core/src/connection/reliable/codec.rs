//! One lane's part of a packet: acknowledgements, then messages or pieces of them.

use core::ops::Range;

use crate::Entity;
use crate::schema::{Cell, Group, Layout, Row};
use crate::time::TickNumber;
use crate::wire::{Reader, Writer};
use crate::world::MessageHeader;

/// The most messages of one lane in one packet, and the most holes that an acknowledgement names.
pub(crate) const MAX_MESSAGES: usize = 512;
const MAX_HOLES: usize = 32;
/// How far past the oldest unacknowledged message a sender may go. Numbers wrap at four times this.
pub(crate) const WINDOW: usize = 1 << 14;

/// Messages that a receiver lacks, and those after them that it has.
#[derive(Clone, Copy)]
pub(crate) struct Hole {
    /// How many of the first one's cells it has.
    pub cells: u32,
    pub missing: usize,
    pub held: usize,
}

/// Some or all of a message's cells, which follow in the packet.
pub(crate) struct Piece<'l> {
    pub number: u16,
    pub header: MessageHeader,
    pub cells: &'l [Cell],
    pub span: Range<usize>,
}

pub(crate) enum Entry<'l> {
    /// The peer has the messages with these numbers, and so many cells of the next. With no first
    /// number, it has all before the second.
    Acknowledged {
        numbers: (Option<u16>, u16),
        cells: u32,
    },
    Piece(Piece<'l>),
    /// The number after the last message in the peer's queue. A lane without this has none queued.
    End(u16),
}

impl Piece<'_> {
    pub fn skip(&self, from: &mut Reader) {
        Row::skip_all(from, &self.cells[self.span.clone()]);
    }
}

type Visit<'v, 'l> = &'v mut dyn FnMut(&mut Reader, Entry<'l>);

/// What both sides know of a packet before its lanes.
pub(crate) struct Frame<'l> {
    pub layout: &'l Layout<'l>,
    pub tick: TickNumber,
}

impl<'l> Frame<'l> {
    /// Writes as many of the holes as fit half of the room before bit `end`.
    pub fn write_ack(
        &self,
        out: &mut Writer,
        expected: u16,
        holes: impl Iterator<Item = Hole>,
        end: usize,
    ) {
        out.put(expected.into(), 16);
        let end = out.bits() + end.saturating_sub(out.bits()) / 2;
        for hole in holes.take(MAX_HOLES) {
            let mark = out.mark();
            out.flag(true);
            out.small(hole.cells);
            out.small(hole.missing as u32 - 1);
            out.small(hole.held as u32);
            if out.bits() > end {
                out.rewind(mark);
                break;
            }
        }
        out.flag(false);
    }

    /// `next` is the number after that of the piece before it in the packet.
    pub fn write_piece(&self, out: &mut Writer, next: Option<u16>, piece: &Piece, counts: &[i32]) {
        let Piece {
            number,
            header,
            cells,
            span,
        } = piece;
        out.flag(true);
        match next {
            None => out.put((*number).into(), 16),
            Some(next) => out.small(number.wrapping_sub(next).into()),
        }
        out.small((usize::from(header.record) - self.layout.kinds().len()) as u32);
        out.signed((self.tick - header.tick).clamp(-(1 << 15), 1 << 15) as i32);
        if self.layout.records()[usize::from(header.record)].is(Group::Effect) {
            out.put(header.entity.to_bits(), 32);
        }
        if out.flag(span.len() < cells.len()) {
            out.small(span.start as u32);
            out.small(span.len() as u32 - 1);
        }
        Row::write_all(out, &cells[span.clone()], &counts[span.clone()]);
    }

    /// Ends the pieces. `end` is the number after the last message queued, if any is.
    pub fn write_end(&self, out: &mut Writer, next: Option<u16>, end: Option<u16>) {
        out.flag(false);
        out.flag(end.is_some());
        match (end, next) {
            (Some(end), Some(next)) => out.small(end.wrapping_sub(next).into()),
            (Some(end), None) => out.put(end.into(), 16),
            (None, _) => {}
        }
    }

    /// Shows `visit` each entry  of a lane. It must read or skip a piece's cells.
    pub fn read(&self, from: &mut Reader, visit: Visit<'_, 'l>) -> Option<()> {
        if !from.flag() {
            return Some(());
        }
        if from.flag() {
            self.read_ack(from, visit)?;
        }
        let mut next = None;
        for _ in 0..=MAX_MESSAGES {
            if !from.flag() {
                return self.read_end(from, next, visit);
            }
            let piece = self.read_piece(from, next)?;

            next = Some(piece.number.wrapping_add(1));
            visit(from, Entry::Piece(piece));
        }
        None
    }

    fn read_ack(&self, from: &mut Reader, visit: Visit<'_, 'l>) -> Option<()> {
        let mut numbers = (None, from.take(16) as u16);
        let mut reach = 0;
        for _ in 0..=MAX_HOLES {
            if !from.flag() {
                visit(from, Entry::Acknowledged { numbers, cells: 0 });
                return Some(());
            }
            let cells = from.small()?;
            let missing = from.below(WINDOW)? + 1;
            let held = from.below(WINDOW)?;
            reach += missing + held;
            (reach <= WINDOW).then_some(())?;
            visit(from, Entry::Acknowledged { numbers, cells });
            let start = numbers.1.wrapping_add(missing as u16);
            numbers = (Some(start), start.wrapping_add(held as u16));
        }
        None
    }

    fn read_piece(&self, from: &mut Reader, next: Option<u16>) -> Option<Piece<'l>> {
        let layout = self.layout;
        let number = match next {
            None => from.take(16) as u16,
            Some(next) => next.wrapping_add(from.below(WINDOW)? as u16),
        };
        let kind = layout
            .records()
            .get(layout.kinds().len() + from.below(layout.records().len())?)?;
        let tick = self.tick - i64::from(from.signed()?);
        let entity = if kind.is(Group::Effect) {
            Entity::from_bits(from.take(32))
        } else {
            Entity::NONE
        };
        let header = MessageHeader {
            tick,
            entity,
            record: kind.number() as u16,
            ..MessageHeader::default()
        };
        let cells = layout.cells(kind);
        let mut span = 0..cells.len();
        if from.flag() {
            span.start = from.below(cells.len())?;
            span.end = span.start + from.below(span.len())? + 1;
        }
        (!from.is_overrun()).then_some(Piece {
            number,
            header,
            cells,
            span,
        })
    }

    fn read_end(&self, from: &mut Reader, next: Option<u16>, visit: Visit<'_, 'l>) -> Option<()> {
        if !from.flag() {
            return Some(());
        }
        let end = match next {
            None => from.take(16) as u16,
            Some(next) => next.wrapping_add(from.below(1 << 16)? as u16),
        };
        visit(from, Entry::End(end));
        Some(())
    }
}
