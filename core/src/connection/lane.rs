//! What a lane must be able to do. A lane carries one sort of message, in its own order.

use crate::bits::{Reader, Writer};
use crate::features::state::Inboxes;
use crate::schema::{Group, Layout};
use crate::time::{Micros, TickNumber};
use crate::wire::Meter;
use crate::world::{MessageHeader, Payload, World};

/// An acknowledgement goes in the first packets of so many ticks, in case some are lost.
pub(crate) const ACK_COPIES: u8 = 3;

/// What the sender of a packet allows its messages.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub now: Micros,
    /// The packet's own tick.
    pub tick: TickNumber,
    /// Messages must end before this bit. A bare acknowledgement may pass it.
    pub end: usize,
    /// This is the tick's first packet. It repeats short messages, and leaves long ones to packets
    /// of their own.
    pub is_first: bool,
}

/// A packet that is being written.
pub(crate) struct Outbound<'o> {
    pub world: &'o World<'o>,
    pub room: Room,
    pub meter: &'o mut Meter,
}

/// A packet that was checked, and is being taken.
pub(crate) struct Inbound<'i, 'a> {
    pub layout: &'i Layout<'i>,
    /// The packet's own tick.
    pub tick: TickNumber,
    /// No message may be dated after this, or it would hold up those behind it.
    pub latest: TickNumber,
    pub inboxes: &'i mut Inboxes<'a>,
    pub meter: &'i mut Meter,
}

pub(crate) trait Lane: Mailbox {
    /// Whether anything is unsent or lost.
    fn has_due(&self) -> bool;

    /// The bytes for its next message that is sent only if there is room to spare.
    fn spare(&self) -> Option<usize> {
        None
    }

    /// Whether the lanes before it should leave it half of a packet's room.
    fn wants_share(&self) -> bool {
        self.has_due()
    }

    /// Writes its acknowledgement, and what is due while that fits.
    fn write(&mut self, out: &mut Writer, packet: &mut Outbound);

    /// Reads past its part of a packet, to see whether that is well formed.
    fn check(&self, from: &mut Reader, layout: &Layout) -> Option<()>;

    /// Takes that part. Returns whether it had anything new.
    fn take(&mut self, from: &mut Reader, packet: &mut Inbound) -> bool;

    /// The peer has said what it has of all that was sent up to that time. The rest of that is
    /// lost.
    fn answered(&mut self, sent_by: Micros);

    /// Takes all that is unacknowledged for lost.
    fn lose_all(&mut self);

    /// The same, when no acknowledgement will come any more.
    fn resend_all(&mut self) {
        self.lose_all();
    }

    /// How many messages are unsent or unacknowledged.
    fn queued(&self) -> usize;

    /// A measure of those that falls whenever the peer gets any further.
    fn backlog(&self) -> usize {
        self.queued()
    }

    /// Where those messages end, if a peer should wait for them after a goodbye.
    fn end(&self) -> Option<u32>;

    /// Whether all has come that the peer's lane had up to that [`end`](Self::end).
    fn has_all_before(&self, end: u32) -> bool;

    /// Begins a session at `tick`. What has come is dropped, and what waits to be sent is kept.
    fn restart(&mut self, tick: TickNumber);

    /// Drops every message that is unsent or unacknowledged.
    fn forget_outgoing(&mut self);
}

/// The messages that have come whole by a lane, and wait for the game. The oldest is number zero.
pub(crate) trait Mailbox {
    /// The records that it carries.
    fn group(&self) -> Group;

    fn header(&self, nth: usize) -> Option<MessageHeader>;

    fn payload<'m>(
        &'m self,
        nth: usize,
        layout: &Layout,
        inboxes: &'m Inboxes,
    ) -> Option<Payload<'m>>;

    /// The words of the oldest.
    fn words_mut<'m>(&'m mut self, inboxes: &'m mut Inboxes) -> &'m mut [i32];

    /// Drops so many of the oldest.
    fn pop(&mut self, count: usize);
}
