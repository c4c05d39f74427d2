//! The sending end of a lane: which messages are due, in flight or acknowledged.

use bytemuck::{Pod, Zeroable};

use super::codec::{Frame, MAX_MESSAGES, Piece, WINDOW};
use crate::connection::Room;
use crate::storage::stored;
use crate::time::{Micros, TickNumber};
use crate::wire::{Meter, Writer};
use crate::world::MessageQueue;

/// A message of at most this many bits is repeated unasked, in the first packets of the next few
/// ticks.
const REPEATED_BITS: usize = 8 * 80;
const REPEATS: u8 = 3;
/// The most that follows a lane's last piece: its end, and the next lane's acknowledgement and end.
pub(crate) const END_BITS: usize = 80;

#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
struct State(u8);

impl State {
    /// Some of it is unsent or lost.
    const DUE: Self = Self(0);
    const IN_FLIGHT: Self = Self(1);
    const ACKNOWLEDGED: Self = Self(2);
}

/// How far one message has got.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Progress {
    /// The low bits of when it was last due and sent.
    sent_at: u32,
    /// The cells that have been sent, and those that the peer is known to have.
    sent: u32,
    acknowledged: u32,
    /// Its size, if it is small enough to be repeated.
    bits: u16,
    repeats: u8,
    state: State,
}

stored! {
    pub(crate) struct Sender(cells: usize, capacity: usize) {
        slices {
            progress: [Progress; capacity],
        }
        parts {
            pub queue: MessageQueue(cells, capacity),
        }
        values {
            /// The number of the first message in the queue.
            oldest: u16 = 0,
            /// How many from there on have been in a packet, and so can be acknowledged.
            begun: usize = 0,
            /// None before this position is due.
            first_due: usize = 0,
        }
    }
    sound if |it| it.begun <= it.queue.len() && it.first_due <= it.begun;
}

impl Sender<'_> {
    /// Makes all that is queued unsent, and dates it at `tick`.
    pub(crate) fn restart(&mut self, tick: TickNumber) {
        (0..self.begun).for_each(|position| *self.at(position) = Progress::default());
        (0..self.queue.len()).for_each(|position| self.queue.header_mut(position).tick = tick);
        self.oldest = 0;
        self.begun = 0;
        self.first_due = 0;
    }

    /// How many messages have never been in a packet.
    pub fn unsent(&self) -> usize {
        self.queue.len().saturating_sub(self.begun)
    }

    /// The number that the next message queued will have.
    pub fn end(&self) -> u16 {
        self.oldest.wrapping_add(self.queue.len() as u16)
    }

    pub(crate) fn has_due(&self) -> bool {
        self.first_due < self.queue.len().min(WINDOW)
    }

    /// Makes due again each message in flight that was sent by that time, or with none every one.
    pub(crate) fn lose(&mut self, sent_by: Option<Micros>) {
        let is_lost = |sent_at: u32| {
            sent_by.is_none_or(|time| (time as u32).wrapping_sub(sent_at) as i32 >= 0)
        };
        for position in 0..self.begun {
            let progress = self.at(position);
            if progress.state == State::IN_FLIGHT && is_lost(progress.sent_at) {
                *progress = Progress {
                    sent: progress.acknowledged,
                    state: State::DUE,
                    repeats: 0,
                    ..*progress
                };
                self.first_due = self.first_due.min(position);
            }
        }
    }

    /// Takes word that the peer has some messages, and `cells` of the next. Word of what was never
    /// sent counts for nothing.
    pub(crate) fn acknowledge(&mut self, (start, end): (Option<u16>, u16), cells: u32) {
        let position = |number: u16| usize::from(number.wrapping_sub(self.oldest));
        let [first, last] = [start.unwrap_or(self.oldest), end].map(position);
        if last > self.begun || first > last {
            return;
        }
        (first..last).for_each(|position| self.at(position).state = State::ACKNOWLEDGED);
        if last < self.begun {
            let next = self.at(last);
            next.acknowledged = next.acknowledged.max(cells);
        }
        if start.is_none() {
            (0..last).for_each(|position| *self.at(position) = Progress::default());
            self.queue.pop(last);
            self.oldest = end;
            self.begun -= last;
            self.first_due = self.first_due.saturating_sub(last);
        }
        self.skip_to_due();
    }

    /// Writes the messages that are due, oldest first, while they fit.
    pub(crate) fn write(&mut self, out: &mut Writer, frame: &Frame, room: Room, meter: &mut Meter) {
        let end = room.end.min(out.capacity().saturating_sub(END_BITS));
        let repeated = self.first_to_repeat(room, end.saturating_sub(out.bits()) / 2);
        let mut next = None;
        let mut pieces = 0;
        for position in repeated.min(self.first_due)..self.queue.len().min(WINDOW) {
            let number = self.oldest.wrapping_add(position as u16);
            let state = self.at(position).state;
            if state != State::DUE && (state == State::ACKNOWLEDGED || position < repeated) {
                continue;
            }
            if pieces == MAX_MESSAGES {
                break;
            }
            let before = out.bits();
            if !self.write_message(out, frame, (position, next), Room { end, ..room }) {
                break;
            }
            meter.message(self.queue.header_mut(position).record, out.bits() - before);
            next = Some(number.wrapping_add(1));
            pieces += 1;
            if self.at(position).state == State::DUE {
                break;
            }
        }
        self.skip_to_due();
        frame.write_end(out, next, (self.queue.len() > 0).then(|| self.end()));
    }

    /// The position from which messages in flight are sent again unasked, within so many bits.
    fn first_to_repeat(&mut self, room: Room, mut bits: usize) -> usize {
        let mut first = self.begun;
        while room.is_first && first > 0 {
            let progress = self.at(first - 1);
            let may_repeat = progress.bits > 0 && progress.repeats < REPEATS;
            match bits
                .checked_sub(progress.bits.into())
                .filter(|_| may_repeat)
            {
                Some(left) => bits = left,
                None => break,
            }
            first -= 1;
        }
        first
    }

    /// Writes what is left of the message at `position`, after the one before number `next`. The
    /// first in a packet that is only for messages may be split. Returns whether it wrote any.
    fn write_message(
        &mut self,
        out: &mut Writer,
        frame: &Frame,
        (position, next): (usize, Option<u16>),
        room: Room,
    ) -> bool {
        let may_split = !room.is_first && next.is_none();
        let progress = &mut self.progress[self.queue.place(position)];
        let Some((header, counts)) = self.queue.get(position) else {
            return false;
        };
        let cells = frame
            .layout
            .cells(&frame.layout.records()[usize::from(header.record)]);
        let is_due = progress.state == State::DUE;
        // A peer may claim to have more cells than there are.
        let start = if is_due {
            (progress.sent as usize).min(cells.len().saturating_sub(1))
        } else {
            0
        };
        let number = self.oldest.wrapping_add(position as u16);
        let mut piece = Piece {
            number,
            header,
            cells,
            span: start..cells.len(),
        };
        let mark = out.mark();
        let before = out.bits();
        let bits = loop {
            frame.write_piece(out, next, &piece, counts);
            let bits = out.bits() - before;
            if out.bits() <= room.end {
                break bits;
            }
            out.rewind(mark);
            if !may_split || piece.span.len() < 2 {
                return false;
            }
            let fitting = piece.span.len() * room.end.saturating_sub(before) / bits;
            piece.span.end = start + fitting.clamp(1, piece.span.len() - 1);
        };
        self.begun = self.begun.max(position + 1);
        if is_due {
            progress.sent_at = room.now as u32;
            progress.sent = piece.span.end as u32;
            progress.state = if piece.span.end == cells.len() {
                State::IN_FLIGHT
            } else {
                State::DUE
            };
            progress.bits = if piece.span.len() == cells.len() && bits <= REPEATED_BITS {
                bits as u16
            } else {
                0
            };
        } else {
            progress.repeats = progress.repeats.saturating_add(1);
        }
        true
    }

    fn skip_to_due(&mut self) {
        while self.first_due < self.begun && self.at(self.first_due).state != State::DUE {
            self.first_due += 1;
        }
    }

    fn at(&mut self, position: usize) -> &mut Progress {
        &mut self.progress[self.queue.place(position)]
    }
}
