//! The lane: a reliable stream of bytes, in which big messages follow each other.

use bytemuck::{Pod, Zeroable};

use super::codec::{Ack, Segment};
use super::receiver::{Incoming, Receiver};
use super::sender::Sender;
use crate::bits::{Reader, Writer};
use crate::connection::{Inbound, Lane, LaneKind, Mailbox, Outbound};
use crate::features::state::Inboxes;
use crate::schema::{Group, Layout};
use crate::storage::stored;
use crate::time::{Micros, SECOND, TickNumber};
use crate::world::{MessageHeader, Payload};

pub(super) static LANE: LaneKind = LaneKind {
    get: |states| Some(states.big_messages.as_ref()?),
    get_mut: |states| Some(states.big_messages.as_mut()?),
};

stored! {
    pub(crate) struct Transfers(outgoing: usize, incoming: Incoming) {
        compiled {
            watch: Watch(),
        }
        parts {
            pub sender: Sender(outgoing),
            pub receiver: Receiver(incoming),
        }
    }
}

/// A place in the stream, and since when it has been that one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Mark {
    place: i64,
    /// On the [`Stopwatch`].
    since: Micros,
}

/// Counts only the time in which the peer could have got further.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Stopwatch {
    elapsed: Micros,
    read_at: Micros,
}

stored! {
    /// By which a server tells a slow peer from one that has stopped.
    struct Watch() {
        slices {
            /// How far the sender and the receiver had got, and then the `GOAL`.
            marks: [Mark; 3],
            stopwatch: [Stopwatch; 1],
        }
    }
}

/// The mark up to which the peer is to acknowledge the stream.
const GOAL: usize = 2;

impl Transfers<'_> {
    /// Call it regularly. The time since the last call counts if the peer `is_due` to answer. A long
    /// gap is the server's own stall or pause, and counts for little.
    pub fn pass_time(&mut self, now: Micros, is_due: bool) {
        let stopwatch = &mut self.watch.stopwatch[0];
        let gap = now - core::mem::replace(&mut stopwatch.read_at, now);
        if is_due {
            stopwatch.elapsed += gap.clamp(0, SECOND);
        }
    }

    fn elapsed(&self) -> Micros {
        self.watch.stopwatch[0].elapsed
    }

    /// For how long a message has held memory and got no further. Ask regularly.
    pub fn stuck_for(&mut self) -> Micros {
        let elapsed = self.elapsed();
        let sending = (self.sender.backlog() > 0).then_some(self.sender.acknowledged.prefix);
        let receiving = self
            .receiver
            .has_unfinished()
            .then_some(self.receiver.held.prefix);
        let marks = &mut self.watch.marks;
        for (mark, place) in marks.iter_mut().zip([sending, receiving]) {
            if place != Some(mark.place) {
                mark.place = place.unwrap_or(-1);
                mark.since = elapsed;
            }
        }
        elapsed - marks[0].since.min(marks[1].since)
    }

    /// Once the peer has reached its goal, sets it another, up to so many `bytes` further. Call it
    /// regularly.
    pub fn set_goal(&mut self, bytes: usize) {
        let elapsed = self.elapsed();
        let reached = self.sender.acknowledged.prefix;
        let goal = &mut self.watch.marks[GOAL];
        if reached >= goal.place {
            goal.place = reached + self.sender.backlog().min(bytes) as i64;
            goal.since = elapsed;
        }
    }

    /// For how long the peer has not reached that.
    pub fn short_of_goal_for(&self) -> Micros {
        self.elapsed() - self.watch.marks[GOAL].since
    }
}

impl Lane for Transfers<'_> {
    fn has_due(&self) -> bool {
        self.sender.has_due()
    }

    /// It takes only what other messages leave, so that it holds none of them up.
    fn wants_share(&self) -> bool {
        false
    }

    /// A tick's first packet acknowledges, and the others have segments.
    fn write(&mut self, out: &mut Writer, packet: &mut Outbound) {
        let room = packet.room;
        self.receiver
            .write_ack(out, room.is_first, room.end.min(out.capacity() / 2));
        if !room.is_first
            && let Some(outbox) = &packet.world.features.big_messages
        {
            self.sender.write(out, &outbox.memory, room, packet.meter);
        }
        out.flag(false);
    }

    fn check(&self, from: &mut Reader, layout: &Layout) -> Option<()> {
        if from.flag() {
            Ack::read(from, 0)?;
        }
        while from.flag() {
            Segment::read(from, layout, TickNumber(0), 0)?;
        }
        Some(())
    }

    fn take(&mut self, from: &mut Reader, packet: &mut Inbound) -> bool {
        if from.flag()
            && let Some(ack) = Ack::read(from, self.sender.acknowledged.prefix)
        {
            self.sender.acknowledge(&ack);
        }
        let mut has_news = false;
        while from.flag()
            && let Some(mut segment) =
                Segment::read(from, packet.layout, packet.tick, self.receiver.held.prefix)
            && let Some(inbox) = &mut packet.inboxes.big_messages
        {
            segment.header.tick = segment.header.tick.min(packet.latest);
            has_news |= self.receiver.take(&segment, packet.layout, inbox);
            packet
                .meter
                .message(segment.header.record, 8 * segment.bytes.len());
        }
        has_news
    }

    fn answered(&mut self, sent_by: Micros) {
        if self.sender.backlog() > 0 {
            self.sender.answered(sent_by);
        }
    }

    fn lose_all(&mut self) {
        self.sender.lose_all();
    }

    fn resend_all(&mut self) {
        self.sender.resend_all();
    }

    fn queued(&self) -> usize {
        self.sender.queue.all().len()
    }

    fn backlog(&self) -> usize {
        self.sender.backlog()
    }

    fn end(&self) -> Option<u32> {
        (self.sender.backlog() > 0).then(|| self.sender.end())
    }

    fn has_all_before(&self, end: u32) -> bool {
        self.receiver.has_all_before(end)
    }

    fn restart(&mut self, tick: TickNumber) {
        self.sender
            .restart(|header| Some(MessageHeader { tick, ..header }));
        self.receiver.clear();
        self.watch.marks[GOAL].place = 0;
    }

    fn forget_outgoing(&mut self) {
        self.sender.restart(|_| None);
    }
}

impl Mailbox for Transfers<'_> {
    fn group(&self) -> Group {
        Group::Message
    }

    fn header(&self, nth: usize) -> Option<MessageHeader> {
        self.receiver.whole().nth(nth)
    }

    fn payload<'m>(
        &'m self,
        nth: usize,
        layout: &Layout,
        inboxes: &'m Inboxes,
    ) -> Option<Payload<'m>> {
        Some(
            inboxes
                .big_messages
                .as_ref()?
                .payload(layout, self.header(nth)?),
        )
    }

    fn words_mut<'m>(&'m mut self, inboxes: &'m mut Inboxes) -> &'m mut [i32] {
        match (self.header(0), &mut inboxes.big_messages) {
            (Some(header), Some(inbox)) => inbox.words_mut(header.alias),
            _ => &mut [],
        }
    }

    fn pop(&mut self, count: usize) {
        self.receiver.pop(count);
    }
}
