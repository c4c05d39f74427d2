//! The receiving end of the stream. Messages get their room in order, so that one which has room
//! can always be finished. Only the final ones of a peer that has closed get theirs as they come.

use super::codec::{Ack, Segment};
use super::memory::BigMessages;
use super::queue::Queue;
use super::ranges::{MAX_RANGES, Ranges};
use crate::Name;
use crate::bits::Writer;
use crate::connection::ACK_COPIES;
use crate::schema::Layout;
use crate::storage::stored;
use crate::world::MessageHeader;

/// How many messages of one peer can be coming in, or waiting for the game, at the least.
pub(crate) const INCOMING: usize = 32;

/// What a receiver can keep track of.
#[derive(Clone, Copy)]
pub(crate) struct Incoming {
    pub messages: usize,
    /// Stretches of the stream that have come out of order.
    pub ranges: usize,
    /// A server's peers share its memory. A client's one peer may have all.
    pub shares_memory: bool,
}

impl Incoming {
    /// For a peer that waits for acknowledgements.
    pub const LEAST: Self = Self {
        messages: INCOMING,
        ranges: MAX_RANGES,
        shares_memory: true,
    };
}

/// How much of a big message has arrived.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Progress {
    /// Its name in the schema.
    pub name: Name,
    /// The bytes so far.
    pub received: usize,
    /// All of its bytes as they travel, which are a few more than its long text and bytes.
    pub total: usize,
}

stored! {
    pub(crate) struct Receiver(incoming: Incoming) {
        parts {
            pub queue: Queue( incoming.messages),
            pub(crate) held: Ranges( incoming.ranges),
        }
        fixed {
            shares_memory: bool = incoming.shares_memory,
        }
        values {
            /// There was no room for the message at the queue's end.
            has_refused: bool = false,
            acks_owed: u8 = 0,

        }
    }
}

impl Receiver<'_> {
    pub fn clear(&mut self) {
        self.queue.restart(|_| None);
        self.held.clear();
        self.has_refused = false;
        self.acks_owed = 0;
    }

    /// The messages that are whole, oldest first.
    pub fn whole(&self) -> impl ExactSizeIterator<Item = MessageHeader> {
        self.queue.all()[..self.whole_count()]
            .iter()
            .map(|it| it.header)
    }

    fn whole_count(&self) -> usize {
        self.queue.count_before(self.held.prefix)
    }

    /// Drops the oldest of those.
    pub fn pop(&mut self, count: usize) {
        self.queue.pop(count.min(self.whole_count()));
    }

    /// For a session that is over.
    pub fn drop_unfinished(&mut self) {
        self.queue.truncate(self.whole_count());
    }

    /// Whether all has come up to the place that ends in those bits.
    pub fn has_all_before(&self, end: u32) -> bool {
        self.held.prefix as u32 == end
    }

    pub fn has_unfinished(&self) -> bool {
        self.whole_count() < self.queue.all().len()
    }

    /// The messages in the inbox that it still needs.
    pub fn serials(&self) -> impl Iterator<Item = u32> {
        self.queue.serials()
    }

    /// That of the oldest message which is not yet whole.
    pub fn progress(&self, layout: &Layout) -> Option<Progress> {
        let message = self.queue.all().get(self.whole_count())?;
        let span = message.span();
        let held = core::iter::once(0..self.held.prefix).chain(self.held.later());
        let within =
            held.map(|range| (range.end.min(span.end) - range.start.max(span.start)).max(0));
        Some(Progress {
            name: layout.name(&layout.records()[usize::from(message.header.record)]),
            received: within.sum::<i64>() as usize,
            total: (span.end - span.start) as usize,
        })
    }

    pub(crate) fn write_ack(&mut self, out: &mut Writer, is_first: bool, end: usize) {
        if out.flag(is_first && (self.acks_owed > 0 || self.has_unfinished())) {
            self.acks_owed = self.acks_owed.saturating_sub(1);
            Ack::write(
                out,
                &self.held,
                self.has_refused.then_some(self.queue.end),
                end,
            );
        }
    }

    /// Takes a message that has not come by the stream. Returns whether it found room.
    pub fn take_whole(
        &mut self,
        header: MessageHeader,
        bytes: &[u8],
        layout: &Layout,
        inbox: &mut BigMessages,
    ) -> bool {
        let start = self.held.prefix;
        let segment = Segment {
            header,
            message: start..start + bytes.len() as i64,
            offset: 0,
            bytes,
            is_final: true,
        };
        self.take(&segment, layout, inbox)
    }

    /// Returns whether any of it was new and found room.
    pub(crate) fn take(
        &mut self,
        segment: &Segment,
        layout: &Layout,
        inbox: &mut BigMessages,
    ) -> bool {
        let kind_of = |header: MessageHeader| &layout.records()[usize::from(header.record)];
        self.acks_owed = ACK_COPIES;
        let span = &segment.message;
        let is_new = span.start >= self.held.prefix && self.queue.lacks(span);
        if is_new && (span.start == self.queue.end || segment.is_final) {
            let cells = layout.cells(kind_of(segment.header)).len();
            let len = span.end - span.start;
            let others = self.serials().filter(|_| self.shares_memory);
            let serial =
                (self.queue.room() > 0).then(|| inbox.allocate(cells, len as usize, others));
            let header = serial.flatten().map(|alias| MessageHeader {
                alias,
                ..segment.header
            });
            self.has_refused =
                !header.is_some_and(|header| self.queue.insert(header, span.clone()));
        }
        let message = self
            .queue
            .all()
            .iter()
            .find(|it| it.span() == segment.message);
        let Some(message) = message.filter(|_| self.held.first_gap(segment.span()).is_some())
        else {
            return false;
        };
        let serial = message.header.alias;
        let were_whole = self.whole_count();
        if !self.held.add(segment.span()) {
            return false;
        }
        inbox.bytes_mut(serial)[segment.offset..][..segment.bytes.len()]
            .copy_from_slice(segment.bytes);
        self.whole()
            .skip(were_whole)
            .for_each(|header| inbox.open(layout, kind_of(header), header.alias));
        true
    }
}
