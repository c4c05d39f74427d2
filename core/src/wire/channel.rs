//! Reliable, ordered messages. Each packet repeats them from the oldest unacknowledged one on,
//! so none waits for a resend timer and the receiver needs no buffer to sort them in.

use core::ops::Range;

use super::values::{read_row, read_whole, write_row};
use super::{Reader, Writer};
use crate::Entity;
use crate::schema::{Group, Layout, Sizes};
use crate::storage::stored;
use crate::time::TickNumber;
use crate::world::{MessageHeader, MessageQueue};

/// The most messages in one packet.
const MAX_MESSAGES: usize = 512;

/// What one packet said on a channel.
pub(crate) struct Heard {
    acknowledged: usize,
    new: usize,
    has_messages: bool,
    /// Every message that the peer had queued is now here.
    pub has_all: bool,
}

stored! {
    pub(crate) struct Channel(sizes: &Sizes, capacity: usize) {
        parts {
            pub outbox: MessageQueue(sizes, capacity),
            pub inbox: MessageQueue(sizes, capacity),
        }
        values {
            /// The number of the first message in the outbox.
            pub oldest: u16 = 0,
            /// How many in the outbox have been in a packet, and so can be acknowledged.
            sent: usize = 0,
            expected: u16 = 0,
            /// Cleared once a packet has gone out. If that is lost, the messages come again and it is owed again.
            pub owes_ack: bool = false,
            takes_effects: bool = !sizes.is_server,
        }
    }
}

impl Channel<'_> {
    pub fn reset(&mut self) {
        self.outbox.truncate(0);
        self.restart(TickNumber(0));
    }

    /// Begins a connection at `tick`, keeping the messages that wait to be sent.
    pub fn restart(&mut self, tick: TickNumber) {
        self.inbox.truncate(0);
        (0..self.outbox.len()).for_each(|position| self.outbox.header_mut(position).tick = tick);
        (self.oldest, self.sent, self.expected, self.owes_ack) = (0, 0, 0, false);
    }

    /// Writes what is owed, and up to `most` messages: the first, and more while half the packet is free.
    pub fn write(&mut self, out: &mut Writer, layout: &Layout, tick: TickNumber, most: usize) {
        if self.outbox.capacity() == 0 || !out.flag(self.owes_ack || self.outbox.len() > 0) {
            return;
        }
        if out.flag(self.owes_ack) {
            out.put(self.expected.into(), 16);
        }
        let mut written = 0;
        for (header, counts) in self.outbox.iter().take(most.min(MAX_MESSAGES)) {
            let (mark, kind) = (out.mark(), &layout.records()[usize::from(header.record)]);
            out.flag(true);
            if written == 0 {
                out.put(self.oldest.into(), 16);
            }
            out.small((kind.number() - layout.kinds().len()) as u32);
            out.signed((tick - header.tick).clamp(-(1 << 15), 1 << 15) as i32);
            if kind.is(Group::Effect) {
                out.put(header.entity.to_bits(), 32);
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

    /// Reads a packet's messages. Nothing changes until they are [kept](Self::keep), so a packet can be checked
    /// whole first: the new ones wait behind the end of the inbox.
    pub fn read(&mut self, from: &mut Reader, layout: &Layout, tick: TickNumber) -> Option<Heard> {
        let mut heard = Heard { acknowledged: 0, new: 0, has_messages: false, has_all: true };
        if self.outbox.capacity() == 0 || !from.flag() {
            return Some(heard);
        }
        if from.flag() {
            heard.acknowledged = usize::from((from.take(16) as u16).wrapping_sub(self.oldest));
        }
        let mut number = 0;
        for _ in 0..=MAX_MESSAGES {
            if !from.flag() {
                heard.has_all &= from.flag();
                return Some(heard);
            }
            number = if heard.has_messages { u16::wrapping_add(number, 1) } else { from.take(16) as u16 };
            heard.has_messages = true;
            let kind = layout.records().get(layout.kinds().len() + from.below(layout.records().len())?)?;
            let tick = tick - i64::from(from.signed()?);
            let mut header = MessageHeader { tick, record: kind.number() as u16, ..MessageHeader::default() };
            if kind.is(Group::Effect) && self.takes_effects {
                header.entity = Entity::from_bits(from.take(32));
            } else if !kind.is(Group::Message) {
                return None;
            }
            let is_next = number == self.expected.wrapping_add(heard.new as u16);
            if let Some(counts) = if is_next { self.inbox.stage(heard.new, header) } else { None } {
                read_row(from, layout.cells(kind), counts);
                heard.new += 1;
            } else {
                layout.cells(kind).iter().for_each(|cell| _ = read_whole(from, cell.coding(false)));
                heard.has_all &= !is_next;
            }
        }
        None
    }

    /// Takes what was last read. Returns where in the inbox the new messages are.
    pub fn keep(&mut self, heard: &Heard, layout: &Layout) -> Range<usize> {
        if heard.acknowledged <= self.sent {
            self.outbox.pop(heard.acknowledged);
            self.oldest = self.oldest.wrapping_add(heard.acknowledged as u16);
            self.sent -= heard.acknowledged;
        }
        self.owes_ack |= heard.has_messages;
        self.expected = self.expected.wrapping_add(heard.new as u16);
        let new = self.inbox.add_staged(heard.new);
        new.clone().for_each(|position| self.inbox.open(layout, position));
        new
    }
}
