//! Big messages. They follow each other in a reliable stream of bytes, beside the channel's lanes, so they hold up
//! no other message. A schema without any has none of this in its packets.

mod codec;
mod queue;
mod ranges;
mod receiver;
mod sender;

use codec::{Ack, Segment};
pub use receiver::Progress;
use receiver::Receiver;
pub(crate) use receiver::{INCOMING, Incoming};
use sender::Sender;

use super::channel::REORDERING;
use super::{Meter, Room};
use crate::bits::{Reader, Writer};
use crate::schema::{Layout, Sizes};
use crate::storage::stored;
use crate::time::{Micros, TickNumber};
use crate::world::BigMessages;

stored! {
    pub(crate) struct Transfers(sizes: &Sizes, outgoing: usize, incoming: Incoming) {
        parts {
            pub sender: Sender(sizes, outgoing),
            pub receiver: Receiver(sizes, incoming),
        }
        values {
            exist: bool = sizes.big_cells > 0,
            /// For the sender and the receiver: how far the stream had got, and since when.
            stands: [(i64, TickNumber); 2] = [(0, TickNumber(0)); 2],
            /// A place up to which the peer is to acknowledge the stream, and when that was set.
            goal: (i64, TickNumber) = (0, TickNumber(0)),
        }
    }
}

impl Transfers<'_> {
    pub fn clear(&mut self) {
        self.sender.clear();
        self.receiver.clear();
        self.goal.0 = 0;
    }

    /// As [`Channel::answered`](super::Channel::answered).
    pub fn answered(&mut self, sent_at: Micros, jitter: Micros) {
        if self.sender.backlog() > 0 {
            self.sender.answered(sent_at - REORDERING - jitter);
        }
    }

    /// For how many ticks a message has held memory and got no further. Ask regularly.
    pub fn stuck_for(&mut self, tick: TickNumber) -> i64 {
        let sending = (self.sender.backlog() > 0).then_some(self.sender.acknowledged.prefix);
        let receiving = self
            .receiver
            .has_unfinished()
            .then_some(self.receiver.held.prefix);
        for (stand, place) in self.stands.iter_mut().zip([sending, receiving]) {
            if place != Some(stand.0) {
                *stand = (place.unwrap_or(-1), tick);
            }
        }
        tick - self.stands[0].1.min(self.stands[1].1)
    }

    /// Once the peer has reached its goal, sets it another, up to so many `bytes` further. Call it regularly.
    pub fn set_goal(&mut self, tick: TickNumber, bytes: usize) {
        let reached = self.sender.acknowledged.prefix;
        if reached >= self.goal.0 {
            self.goal = (reached + self.sender.backlog().min(bytes) as i64, tick);
        }
    }

    /// For how many ticks the peer has not reached that.
    pub fn short_of_goal_for(&self, tick: TickNumber) -> i64 {
        tick - self.goal.1
    }

    /// Writes what follows the channel's lanes. A tick's first packet acknowledges, and the others have segments.
    pub fn write(&mut self, out: &mut Writer, outbox: &BigMessages, room: Room, meter: &mut Meter) {
        if self.exist {
            self.receiver
                .write_ack(out, room.is_first, room.end.min(out.capacity() / 2));
            if !room.is_first {
                self.sender.write(out, outbox, room, meter);
            }
            out.flag(false);
        }
    }

    /// Reads past that, to see whether it is well formed.
    pub fn check(&self, from: &mut Reader, layout: &Layout) -> Option<()> {
        if self.exist && from.flag() {
            Ack::read(from, 0)?;
        }
        while self.exist && from.flag() {
            Segment::read(from, layout, TickNumber(0), 0)?;
        }
        Some(())
    }

    /// Takes it from a packet of that `tick` which was checked. No message may be dated after `latest`.
    /// Returns whether any segment was new.
    pub fn take(
        &mut self,
        from: &mut Reader,
        layout: &Layout,
        [tick, latest]: [TickNumber; 2],
        inbox: &mut BigMessages,
        meter: &mut Meter,
    ) -> bool {
        if self.exist && from.flag() {
            Ack::read(from, self.sender.acknowledged.prefix)
                .iter()
                .for_each(|ack| self.sender.acknowledge(ack));
        }
        let mut has_news = false;
        while self.exist
            && from.flag()
            && let Some(mut segment) = Segment::read(from, layout, tick, self.receiver.held.prefix)
        {
            segment.header.tick = segment.header.tick.min(latest);
            has_news |= self.receiver.take(&segment, layout, inbox);
            meter.message(segment.header.record, 8 * segment.bytes.len());
        }
        has_news
    }

    /// Takes a whole message from a recording, if there is room.
    #[cfg(feature = "record")]
    pub fn take_whole(
        &mut self,
        header: crate::world::MessageHeader,
        bytes: &[u8],
        layout: &Layout,
        inbox: &mut BigMessages,
    ) {
        let start = self.receiver.held.prefix;
        self.receiver.take(
            &Segment {
                header,
                message: start..start + bytes.len() as i64,
                offset: 0,
                bytes,
                is_final: true,
            },
            layout,
            inbox,
        );
    }
}
