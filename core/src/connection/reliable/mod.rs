//! A lane of numbered messages, which ride in the packets of snapshots and inputs.
//!
//! The receiver says which numbers it lacks. The `sender` makes a message due again once the peer
//! has answered a later packet without acknowledging it.

mod codec;
mod receiver;
mod sender;
#[cfg(test)]
mod tests;

use codec::{Entry, Frame};
use receiver::Receiver;
use sender::Sender;

use super::{Inbound, Lane, Mailbox, Outbound};
use crate::bits::{Reader, Writer};
use crate::features::state::Inboxes;
use crate::schema::{Group, Kind, Layout};
use crate::storage::stored;
use crate::time::{Micros, TickNumber};
use crate::world::{MessageHeader, Payload};

/// What one such lane carries, and how many messages it holds in each direction.
#[derive(Clone, Copy)]
pub(crate) struct Carriage {
    pub group: Group,
    /// The cells of the largest.
    pub cells: usize,
    pub outgoing: usize,
    pub incoming: usize,
}

stored! {
    pub(crate) struct Reliable(carriage: Carriage) {
        parts {
            pub sender: Sender(carriage.cells, carriage.outgoing),
            pub receiver: Receiver(carriage.cells, carriage.incoming),
        }
        fixed {
            group: Group = carriage.group,
        }
        values {
            /// All that the peer has queued up to this tick has come.
            pub heard_through: TickNumber = TickNumber::MIN,
        }
    }
}

impl Reliable<'_> {
    /// The most bits that it writes past a [`Room`]'s end.
    pub const END_BITS: usize = sender::END_BITS;

    /// The same if the last lane's pieces went up to there.
    pub const LAST_END_BITS: usize = 40;

    /// The most that a lane with no piece takes, with an acknowledgement and without.
    pub const BARE_LANE_BITS: usize = 37;

    pub const UNACKNOWLEDGING_LANE_BITS: usize = 20;

    /// The most bits before a lane's first piece's cells, if that is one cell of such a record.
    /// The record has so many `cells`, and comes after so many `kinds`.
    pub const fn piece_bits(kind: &Kind, kinds: usize, cells: usize) -> usize {
        const fn small(most: usize) -> usize {
            2 * (most + 1).ilog2() as usize + 1
        }
        let entity = if kind.is(Group::Effect) { 32 } else { 0 };
        let record = small(kind.number() - kinds);
        let tick = small(1 << 16);
        3 + 16 + record + tick + entity + 1 + small(cells) + 1
    }
}

impl Lane for Reliable<'_> {
    fn has_due(&self) -> bool {
        self.sender.has_due()
    }

    fn write(&mut self, out: &mut Writer, packet: &mut Outbound) {
        let room = packet.room;
        let frame = Frame {
            layout: &packet.world.layout,
            tick: room.tick,
        };
        let owes_ack = self.receiver.owes_ack(room.is_first);
        if !out.flag(owes_ack || self.queued() > 0) {
            return;
        }
        if out.flag(owes_ack) {
            frame.write_ack(
                out,
                self.receiver.expected(),
                self.receiver.holes(),
                room.end,
            );
        }
        self.sender.write(out, &frame, room, packet.meter);
    }

    fn check(&self, from: &mut Reader, layout: &Layout) -> Option<()> {
        let frame = Frame {
            layout,
            tick: TickNumber(0),
        };
        let receives = self.receiver.queue.capacity() > 0;
        let mut is_wanted = true;
        frame.read(from, &mut |from, entry| {
            if let Entry::Piece(piece) = entry {
                let kind = piece.header.kind(layout);
                is_wanted &= receives && kind.is(self.group) && !kind.is_big();
                piece.skip(from);
            }
        })?;
        is_wanted.then_some(())
    }

    fn take(&mut self, from: &mut Reader, packet: &mut Inbound) -> bool {
        let frame = Frame {
            layout: packet.layout,
            tick: packet.tick,
        };
        let mut has_news = false;
        let mut end = None;
        let mut began = from.bits();
        frame.read(from, &mut |from, entry| {
            match entry {
                Entry::Acknowledged { numbers, cells } => self.sender.acknowledge(numbers, cells),
                Entry::Piece(piece) => {
                    has_news |= self.receiver.take(from, &piece);
                    packet
                        .meter
                        .message(piece.header.record, from.bits() - began);
                }
                Entry::End(number) => end = Some(number),
            }
            began = from.bits();
        });
        while let Some(message) = self.receiver.release(packet.layout) {
            message.tick = message.tick.min(packet.latest);
            self.heard_through = self.heard_through.max(message.tick - 1);
        }
        if end.is_none_or(|end| self.receiver.has_all_before(end)) {
            self.heard_through = self.heard_through.max(packet.tick);
        }
        has_news
    }

    fn answered(&mut self, sent_by: Micros) {
        self.sender.lose(Some(sent_by));
    }

    fn lose_all(&mut self) {
        self.sender.lose(None);
    }

    fn queued(&self) -> usize {
        self.sender.queue.len()
    }

    fn end(&self) -> Option<u32> {
        // Nobody waits for the effects of a match that is over.
        (self.group == Group::Message && self.queued() > 0).then(|| self.sender.end().into())
    }

    fn has_all_before(&self, end: u32) -> bool {
        self.receiver.has_all_before(end as u16)
    }

    fn restart(&mut self, tick: TickNumber) {
        self.sender.restart(tick);
        self.receiver.restart();
        self.heard_through = TickNumber::MIN;
    }

    fn forget_outgoing(&mut self) {
        self.sender.queue.truncate(0);
        self.sender.restart(TickNumber(0));
    }
}

impl Mailbox for Reliable<'_> {
    fn group(&self) -> Group {
        self.group
    }

    fn header(&self, nth: usize) -> Option<MessageHeader> {
        self.receiver.queue.get(nth).map(|(header, _)| header)
    }

    fn payload<'m>(&'m self, nth: usize, layout: &Layout, _: &'m Inboxes) -> Option<Payload<'m>> {
        self.receiver.queue.payload(layout, nth)
    }

    fn words_mut<'m>(&'m mut self, _: &'m mut Inboxes) -> &'m mut [i32] {
        self.receiver.queue.counts_mut(0)
    }

    fn pop(&mut self, count: usize) {
        self.receiver.queue.pop(count);
    }
}
