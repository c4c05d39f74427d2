//! Reliable, ordered messages, which ride in the packets of snapshots and inputs.
//!
//! There are two lanes, each in its own order, so that a long transfer holds up no effect.

mod codec;
mod receiver;
mod sender;
#[cfg(test)]
mod tests;

use codec::{Entry, Frame};
pub(super) use receiver::ACK_COPIES;
use receiver::Receiver;
pub(super) use sender::REORDERING;
pub(crate) use sender::Room;
use sender::Sender;

use super::{Meter, Reader, Writer};
use crate::schema::{Group, Kind, Layout, Sizes};
use crate::storage::stored;
use crate::time::{Micros, TickNumber};
use crate::world::MessageHeader;

stored! {
    pub(crate) struct Lane(sizes: &Sizes, outgoing: usize, incoming: usize) {
        parts {
            pub sender: Sender(sizes, outgoing),
            pub receiver: Receiver(sizes, incoming),
        }
    }
}

stored! {
    pub(crate) struct Channel(sizes: &Sizes, outgoing: usize, incoming: usize) {
        parts {
            pub messages: Lane(sizes, outgoing, incoming),
            pub effects: Lane(sizes, sizes.on_server(sizes.with_effects(outgoing)), sizes.on_client(sizes.with_effects(incoming))),
        }
        values {
            /// Counts the pieces that were new when they came.
            pub pieces: u32 = 0,
            is_server: bool = sizes.is_server,
            /// How many lanes the packets have.
lanes: usize = usize::from(sizes.has_messages) + usize::from(sizes.has_effects),
        }
    }
}

impl<'a> Channel<'a> {
    /// The most bits that it writes past a [`Room`]'s end.
    pub const END_BITS: usize = sender::END_BITS;
    /// The same if the last lane's pieces went up to there.
    pub const LAST_END_BITS: usize = 40;
    /// The most that a lane with no piece takes, with an acknowledgement and without.
    pub const BARE_LANE_BITS: usize = 37;
    pub const UNACKNOWLEDGING_LANE_BITS: usize = 20;

    /// The most bits before a lane's first piece's cells, if that is one cell of such a record.
    pub fn piece_bits(layout: &Layout, kind: &Kind) -> usize {
        let small = |most: usize| 2 * (most + 1).ilog2() as usize + 1;
        let entity = if kind.is(Group::Effect) { 32 } else { 0 };
        let (record, tick) = (small(kind.number() - layout.kinds().len()), small(1 << 16));
        3 + 16 + record + tick + entity + 1 + small(layout.cells(kind).len()) + 1
    }

    /// Begins a session at `tick`. The messages that wait to be sent are kept.
    pub fn restart(&mut self, tick: TickNumber) {
        for lane in [&mut self.messages, &mut self.effects] {
            lane.sender.restart(tick);
            lane.receiver.restart();
        }
    }

    /// Drops every message, in both directions.
    pub fn clear(&mut self) {
        self.forget_outgoing();
        self.restart(TickNumber(0));
    }

    /// Drops every message that is unsent or unacknowledged.
    pub fn forget_outgoing(&mut self) {
        for lane in [&mut self.messages, &mut self.effects] {
            lane.sender.queue.truncate(0);
            lane.sender.restart(TickNumber(0));
        }
    }

    /// How many messages and effects are unsent or unacknowledged.
    pub fn queued(&self) -> usize {
        self.messages.sender.queue.len() + self.effects.sender.queue.len()
    }

    /// Takes all that is unacknowledged for lost.
    pub fn resend_all(&mut self) {
        self.messages.sender.lose(|_| true);
        self.effects.sender.lose(|_| true);
    }

    /// Whether any message is unsent or lost.
    pub fn has_due(&self) -> bool {
        self.messages.sender.has_due() || self.effects.sender.has_due()
    }

    /// Notes that the peer has answered a packet that was sent at `sent_at`. What was sent well before that, and
    /// is still unacknowledged, is lost.
    pub fn answered(&mut self, sent_at: Micros, jitter: Micros) {
        self.messages.sender.find_lost(sent_at, jitter);
        self.effects.sender.find_lost(sent_at, jitter);
    }

    /// Writes acknowledgements and messages. Effects come first, since they are short and go stale, but
    /// leave half of the room if a message waits.
    pub fn write(&mut self, out: &mut Writer, layout: &Layout, room: Room, meter: &mut Meter) {
        let frame = Frame {
            layout,
            tick: room.tick,
        };
        let middle = out
            .bits()
            .midpoint(room.end.min(out.capacity()))
            .min(room.end);
        let for_effects = if self.messages.sender.has_due() {
            Room {
                end: middle,
                ..room
            }
        } else {
            room
        };
        for (lane, room) in [(&mut self.messages, room), (&mut self.effects, for_effects)]
            .into_iter()
            .take(self.lanes)
            .rev()
        {
            let owes_ack = lane.receiver.owes_ack(room.is_first);
            if !out.flag(owes_ack || lane.sender.queue.len() > 0) {
                continue;
            }
            if out.flag(owes_ack) {
                frame.write_ack(
                    out,
                    lane.receiver.expected(),
                    lane.receiver.holes(),
                    room.end,
                );
            }
            lane.sender.write(out, &frame, room, meter);
        }
    }

    /// Reads past a packet's messages, to see whether they are well formed.
    pub fn check(&self, from: &mut Reader, layout: &Layout, tick: TickNumber) -> Option<()> {
        let frame = Frame { layout, tick };
        let skip = |from: &mut Reader, entry: Entry| entry.skip(from);
        if self.lanes > 1 {
            frame.read(from, |kind| kind.is(Group::Effect) && !self.is_server, skip)?;
        }
        if self.lanes > 0 {
            frame.read(from, |kind| kind.is(Group::Message) && !kind.is_big(), skip)?;
        }
        Some(())
    }

    /// Takes the messages of a packet that was checked. `arrived` sees each that is now whole and next in its
    /// lane. Returns whether every effect that the peer had queued is now here.
    pub fn take(
        &mut self,
        from: &mut Reader,
        layout: &Layout,
        tick: TickNumber,
        meter: &mut Meter,
        mut arrived: impl FnMut(&mut MessageHeader),
    ) -> bool {
        let frame = Frame { layout, tick };
        let mut has_all = None;
        for lane in [&mut self.messages, &mut self.effects]
            .into_iter()
            .take(self.lanes)
            .rev()
        {
            let mut end = None;
            let mut began = from.bits();
            frame.read(
                from,
                |_| true,
                |from, entry| {
                    match entry {
                        Entry::Acknowledged { numbers, cells } => {
                            lane.sender.acknowledge(numbers, cells)
                        }
                        Entry::Piece(piece) => {
                            self.pieces = self
                                .pieces
                                .wrapping_add(lane.receiver.take(from, &piece).into());
                            meter.message(piece.header.record, from.bits() - began);
                        }
                        Entry::End(number) => end = Some(number),
                    }
                    began = from.bits();
                },
            );
            lane.receiver.release(layout, &mut arrived);
            has_all.get_or_insert(end.is_none_or(|end| lane.receiver.has_all_before(end)));
        }
        has_all.unwrap_or(true)
    }
}
