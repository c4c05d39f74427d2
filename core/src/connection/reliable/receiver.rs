//! The receiving end of a lane. A message that comes early waits in its own place behind the end of
//! the queue.

use bytemuck::{Pod, Zeroable};

use super::codec::{Hole, Piece, WINDOW};
use crate::connection::ACK_COPIES;
use crate::schema::{Layout, Row};
use crate::storage::stored;
use crate::wire::Reader;
use crate::world::{MessageHeader, MessageQueue};

/// Which cells of one message have come: those before `prefix`, and one later span.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Held {
    prefix: u32,
    later: [u32; 2],
    /// The message's record plus one, once any piece has come.
    record: u16,
    is_whole: u16,
}

stored! {
    pub(crate) struct Receiver(cells: usize, capacity: usize) {
        slices {
            held: [Held; capacity],
        }
        parts {
            pub queue: MessageQueue(cells, capacity),
        }
        values {
            /// The number of the next message in order.
            expected: u16 = 0,
            /// How many places behind the queue's end the furthest piece is, plus one.
            reach: usize = 0,
            acks_owed: u8 = 0,
        }
    }
    sound if |it| it.reach <= it.queue.room()
        && it.held.iter().all(|held| held.is_whole <= 1 && held.prefix < 1 << 16)
        && (it.reach == 0 || it.held[it.place(0)].is_whole == 0);
}

impl Receiver<'_> {
    pub(crate) fn restart(&mut self) {
        for behind in 0..self.reach {
            let place = self.place(behind);
            self.held[place] = Held::default();
        }
        self.queue.truncate(0);
        self.expected = 0;
        self.reach = 0;
        self.acks_owed = 0;
    }

    pub(crate) fn expected(&self) -> u16 {
        self.expected
    }

    /// Whether every message numbered before `end` has come.
    pub fn has_all_before(&self, end: u16) -> bool {
        self.expected.wrapping_sub(end) as i16 >= 0
    }

    /// Whether the next packet should carry an acknowledgement. A tick's first packet uses up a
    /// copy.
    pub(crate) fn owes_ack(&mut self, is_first: bool) -> bool {
        let is_owed = is_first && (self.acks_owed > 0 || self.reach > 0);
        self.acks_owed = self.acks_owed.saturating_sub(is_first.into());
        is_owed
    }

    pub(crate) fn holes(&self) -> impl Iterator<Item = Hole> {
        let run = |from: usize, is_whole: u16| {
            (from..self.reach)
                .take_while(|&behind| self.held[self.place(behind)].is_whole == is_whole)
                .count()
        };
        let mut behind = 0;
        core::iter::from_fn(move || {
            let cells = (behind < self.reach).then(|| self.held[self.place(behind)].prefix)?;
            let missing = run(behind, 0);
            let held = run(behind + missing, 1);
            behind += missing + held;
            Some(Hole {
                cells,
                missing,
                held,
            })
        })
    }

    /// Reads a piece's cells. One that is a repeat or finds no room is passed over, and then it
    /// returns false.
    pub(crate) fn take(&mut self, from: &mut Reader, piece: &Piece) -> bool {
        self.acks_owed = ACK_COPIES;
        let behind = usize::from(piece.number.wrapping_sub(self.expected));
        if behind >= self.queue.room().min(WINDOW) {
            piece.skip(from);
            return false;
        }
        let place = self.place(behind);
        let held = &mut self.held[place];
        let record = piece.header.record + 1;
        let is_wanted = held.is_whole == 0 && (held.record == 0 || held.record == record);
        let Some(counts) = is_wanted
            .then(|| self.queue.stage(behind, piece.header))
            .flatten()
        else {
            piece.skip(from);
            return false;
        };
        Row::read_all(
            from,
            &piece.cells[piece.span.clone()],
            &mut counts[piece.span.clone()],
        );

        let [start, end] = [piece.span.start as u32, piece.span.end as u32];
        let [later_start, later_end] = held.later;
        if start <= held.prefix {
            held.prefix = held.prefix.max(end);
        } else if start <= later_end && end >= later_start {
            held.later = [later_start.min(start), later_end.max(end)];
        } else if later_end <= held.prefix {
            held.later = [start, end];
        }
        if held.later[0] <= held.prefix {
            held.prefix = held.prefix.max(held.later[1]);
        }
        held.record = record;
        held.is_whole = (held.prefix as usize == piece.cells.len()).into();
        self.reach = self.reach.max(behind + 1);
        true
    }

    /// Adds the next message to the queue, if it is whole, and returns its header.
    pub(crate) fn release(&mut self, layout: &Layout) -> Option<&mut MessageHeader> {
        if self.reach == 0 || self.held[self.place(0)].is_whole == 0 {
            return None;
        }
        let place = self.place(0);
        self.held[place] = Held::default();
        self.reach -= 1;
        self.expected = self.expected.wrapping_add(1);
        let position = self.queue.add_staged();
        self.queue.open(layout, position);
        Some(self.queue.header_mut(position))
    }

    /// Whether each message that is partly here has its header in its place.
    pub fn has_headers(&self) -> bool {
        self.held
            .iter()
            .zip(&*self.queue.headers)
            .all(|(held, header)| {
                if held.record == 0 {
                    held.is_whole == 0
                } else {
                    held.record - 1 == header.record
                }
            })
    }

    fn place(&self, behind: usize) -> usize {
        self.queue.place(self.queue.len() + behind)
    }
}
