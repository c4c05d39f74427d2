//! Reliable, ordered notes. Each packet repeats them from the oldest unacknowledged one on,
//! so none waits for a resend timer and the receiver needs no buffer to sort them in.

use core::ops::Range;

use super::values::{read_row, write_row};
use super::{Reader, Writer, read_whole};
use crate::Entity;
use crate::schema::{Group, Layout, Sizes};
use crate::storage::stored;
use crate::time::Tick;
use crate::world::{Note, Notes};

/// The most notes in one packet.
const MAX_NOTES: usize = 512;

/// What one packet said on a channel.
pub(crate) struct Heard {
    acknowledged: usize,
    new: usize,
    has_notes: bool,
    /// Every note that the peer had queued is now here.
    pub has_all: bool,
}

stored! {
    pub(crate) struct Channel(sizes: &Sizes, capacity: usize) {
        parts {
            pub outbox: Notes(sizes, capacity),
            pub inbox: Notes(sizes, capacity),
        }
        values {
            /// The number of the first note in the outbox.
            pub oldest: u16 = 0,
            /// How many in the outbox have been in a packet, and so can be acknowledged.
            sent: usize = 0,
            expected: u16 = 0,
            /// Cleared once a packet has gone out. If that is lost, the notes come again and it is owed again.
            pub owes_ack: bool = false,
            takes_effects: bool = !sizes.is_server,
        }
    }
}

impl Channel<'_> {
    pub fn reset(&mut self) {
        self.outbox.truncate(0);
        self.restart(0);
    }

    /// Begins a connection at `tick`, keeping the notes that wait to be sent.
    pub fn restart(&mut self, tick: Tick) {
        self.inbox.truncate(0);
        (0..self.outbox.len()).for_each(|position| self.outbox.note_mut(position).tick = tick);
        (self.oldest, self.sent, self.expected, self.owes_ack) = (0, 0, 0, false);
    }

    /// Writes what is owed, and up to `most` notes: the first, and more while half the packet is free.
    pub fn write(&mut self, out: &mut Writer, layout: &Layout, tick: Tick, most: usize) {
        if self.outbox.capacity() == 0 || !out.flag(self.owes_ack || self.outbox.len() > 0) {
            return;
        }
        if out.flag(self.owes_ack) {
            out.put(self.expected.into(), 16);
        }
        let mut written = 0;
        for (note, counts) in self.outbox.iter().take(most.min(MAX_NOTES)) {
            let (mark, kind) = (out.mark(), &layout.records()[usize::from(note.record)]);
            out.flag(true);
            if written == 0 {
                out.put(self.oldest.into(), 16);
            }
            out.small((kind.number() - layout.kinds().len()) as u32);
            out.signed((tick - note.tick).clamp(-(1 << 15), 1 << 15) as i32);
            if kind.is(Group::Effect) {
                out.put(note.entity.to_bits(), 32);
            }
            write_row(out, layout.cells(kind), counts);
            if written > 0 && out.bits() > out.capacity() / 2 {
                out.rewind(mark);
                break;
            }
            written += 1;
        }
        out.flag(false);
        out.flag(written == self.outbox.len());
        self.sent = self.sent.max(written);
    }

    /// Reads a packet's notes. Nothing changes until they are [kept](Self::keep), so a packet can be checked
    /// whole first: the new ones wait behind the end of the inbox.
    pub fn read(&mut self, from: &mut Reader, layout: &Layout, tick: Tick) -> Option<Heard> {
        let mut heard = Heard { acknowledged: 0, new: 0, has_notes: false, has_all: true };
        if self.outbox.capacity() == 0 || !from.flag() {
            return Some(heard);
        }
        if from.flag() {
            heard.acknowledged = usize::from((from.take(16) as u16).wrapping_sub(self.oldest));
        }
        let mut number = 0;
        for _ in 0..=MAX_NOTES {
            if !from.flag() {
                heard.has_all &= from.flag();
                return Some(heard);
            }
            number = if heard.has_notes { u16::wrapping_add(number, 1) } else { from.take(16) as u16 };
            heard.has_notes = true;
            let kind = layout.records().get(layout.kinds().len() + from.below(layout.records().len())?)?;
            let tick = tick - Tick::from(from.signed()?);
            let mut note = Note { tick, record: kind.number() as u16, ..Note::default() };
            if kind.is(Group::Effect) && self.takes_effects {
                note.entity = Entity::from_bits(from.take(32));
            } else if !kind.is(Group::Message) {
                return None;
            }
            let is_next = number == self.expected.wrapping_add(heard.new as u16);
            if let Some(counts) = if is_next { self.inbox.stage(heard.new, note) } else { None } {
                read_row(from, layout.cells(kind), counts);
                heard.new += 1;
            } else {
                layout.cells(kind).iter().for_each(|cell| _ = read_whole(from, cell.coding(false)));
                heard.has_all &= !is_next;
            }
        }
        None
    }

    /// Takes what was last read. Returns where in the inbox the new notes are.
    pub fn keep(&mut self, heard: &Heard, layout: &Layout) -> Range<usize> {
        if heard.acknowledged <= self.sent {
            self.outbox.pop(heard.acknowledged);
            self.oldest = self.oldest.wrapping_add(heard.acknowledged as u16);
            self.sent -= heard.acknowledged;
        }
        self.owes_ack |= heard.has_notes;
        self.expected = self.expected.wrapping_add(heard.new as u16);
        let new = self.inbox.add_staged(heard.new);
        new.clone().for_each(|position| self.inbox.open(layout, position));
        new
    }
}
