//! The sending end of the stream. Losses are found in rounds: once the peer has answered a packet
//! that left after some moment, all that was sent before that moment and is still unacknowledged is
//! sent again.

use core::ops::Range;

use super::codec::{Ack, SEGMENT_HEADER_BYTES, Segment};
use super::memory::BigMessages;
use super::queue::Queue;
use super::ranges::{MAX_RANGES, Ranges};
use super::receiver::INCOMING;
use crate::bits::Writer;
use crate::connection::Room;
use crate::storage::stored;
use crate::time::Micros;
use crate::wire::Meter;
use crate::world::MessageHeader;

stored! {
    pub(crate) struct Sender(capacity: usize) {
        parts {
            pub(crate) queue: Queue( capacity),
            pub(crate) acknowledged: Ranges( MAX_RANGES),
        }
        values {
            /// Nothing from here on has been sent.
            fresh: i64 = 0,
            last_sent: Micros = 0,
            /// The part of the stream whose unacknowledged bytes are to be sent again.
            lost: Range<i64> = 0..0,
            /// The moment of the running round, and how much had been sent by then.
            round: Option<(Micros, i64)> = None,
            /// While the peer has no room for a message, only its first byte is sent, to ask again.
            refused: Option<i64> = None,
            /// No acknowledgement will come any more, so nothing waits for one.
            is_flushing: bool = false,
        }
    }
    sound if |it| (it.acknowledged.prefix..=it.queue.end).contains(&it.fresh)
        && it.lost.end <= it.fresh
        && it.round.is_none_or(|(_, sent)| (0..=it.fresh).contains(&sent))
        && it.refused.is_within(&SPAN)
        && it.queue.is_gapless_from(it.acknowledged.prefix);
}

impl Sender<'_> {
    /// Begins the stream anew, with the messages that `keep` gives back.
    pub fn restart(&mut self, keep: impl FnMut(MessageHeader) -> Option<MessageHeader>) {
        self.queue.restart(keep);
        self.acknowledged.clear();
        self.fresh = 0;
        self.lost = 0..0;
        self.round = None;
        self.refused = None;
        self.is_flushing = false;
    }

    pub fn lose_all(&mut self) {
        self.lost = 0..self.fresh;
        self.round = None;
    }

    /// Takes all that is unacknowledged for lost, and sends the rest without waiting for the peer's
    /// room.
    pub fn resend_all(&mut self) {
        self.lost = 0..self.fresh;
        self.is_flushing = true;
    }

    /// The low bits of the place at which the next message will begin.
    pub fn end(&self) -> u32 {
        self.queue.end as u32
    }

    pub fn room(&self) -> usize {
        self.queue.room()
    }

    /// Queues a message that was packed. Returns whether there was room.
    pub fn push(&mut self, header: MessageHeader, outbox: &BigMessages) -> bool {
        self.queue
            .push(header, outbox.bytes(header.alias).len() as i64)
    }

    /// The messages in the outbox that it still needs.
    pub fn serials(&self) -> impl Iterator<Item = u32> {
        self.queue.serials()
    }

    /// The bytes from the first that is unacknowledged on.
    pub fn backlog(&self) -> usize {
        (self.queue.end - self.acknowledged.prefix)
            .try_into()
            .unwrap_or(usize::MAX / 2)
    }

    pub fn has_due(&self) -> bool {
        self.backlog() > 0 && self.next_due().is_some()
    }

    fn next_lost(&self) -> Option<Range<i64>> {
        self.acknowledged
            .first_gap(self.lost.start..self.lost.end.min(self.window()))
    }

    fn next_due(&self) -> Option<Range<i64>> {
        self.next_lost()
            .or_else(|| self.acknowledged.first_gap(self.fresh..self.window()))
    }

    /// Up to where the peer can be expected to have room.
    fn window(&self) -> i64 {
        if self.is_flushing {
            return self.queue.end;
        }
        let refused = self
            .refused
            .filter(|&start| start >= self.acknowledged.prefix);
        let end = self
            .queue
            .all()
            .get(INCOMING)
            .map_or(self.queue.end, |beyond| beyond.span().start);
        refused.map_or(end, |start| end.min(start + 1))
    }

    /// Word of what was never sent counts for nothing.
    pub(crate) fn acknowledge(&mut self, ack: &Ack) {
        if ack.ranges[0].end >= self.acknowledged.prefix {
            self.refused = ack.refused;
        }
        for range in ack
            .ranges
            .iter()
            .filter(|range| range.start < range.end && range.end <= self.fresh)
        {
            self.acknowledged.add(range.clone());
        }
        self.queue
            .pop(self.queue.count_before(self.acknowledged.prefix));
    }

    /// Notes that the peer has said what it has of all that was sent up to that time.
    pub(crate) fn answered(&mut self, sent_by: Micros) {
        if self.next_lost().is_none() {
            let (moment, sent) = *self.round.get_or_insert((self.last_sent, self.fresh));
            if sent_by >= moment {
                self.lost = 0..sent;
                self.round = None;
            }
        }
    }

    /// Writes what is due, oldest first, while it fits.
    pub(crate) fn write(
        &mut self,
        out: &mut Writer,
        outbox: &BigMessages,
        room: Room,
        meter: &mut Meter,
    ) {
        while let Some(due) = self.next_due() {
            let free = room.end.min(out.capacity()).saturating_sub(out.bits()) / 8;
            let Some(most @ 1..) = free.checked_sub(SEGMENT_HEADER_BYTES) else {
                break;
            };
            let message = self.queue.all()[self.queue.count_before(due.start)];
            let offset = (due.start - message.span().start) as usize;
            let len = (due.end.min(message.span().end) - due.start) as usize;
            let bytes = &outbox.bytes(message.header.alias)[offset..][..len.min(most)];
            let segment = Segment {
                header: message.header,
                message: message.span(),
                offset,
                bytes,
                is_final: self.is_flushing,
            };
            out.flag(true);
            segment.write(out, room.tick);
            meter.message(message.header.record, 8 * bytes.len());
            self.last_sent = room.now;
            if due.start < self.fresh {
                self.lost.start = segment.span().end;
            } else {
                self.fresh = segment.span().end;
            }
        }
    }
}
