//! The big messages on their way in one direction, each with its place in the stream.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::storage::stored;
use crate::world::MessageHeader;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Placed {
    pub header: MessageHeader,
    start: i64,
    end: i64,
}

impl Placed {
    pub fn span(&self) -> Range<i64> {
        self.start..self.end
    }
}

stored! {
    pub(crate) struct Queue(capacity: usize) {
        slices {
            entries: [Placed; capacity],
        }
        values {
            len: usize = 0,
            /// Where the next message will begin.
            pub end: i64 = 0,
        }
    }
    sound if |it| it.len <= it.entries.len()
        && (0..1 << 40).contains(&it.end)
        && it.all().iter().all(|placed| placed.header.tick.is_reachable() && (0..placed.end).contains(&placed.start))
        && it.all().iter().flat_map(|placed| [placed.start, placed.end]).chain([it.end]).is_sorted();
}

impl Queue<'_> {
    pub fn all(&self) -> &[Placed] {
        &self.entries[..self.len]
    }

    /// Whether its messages have all of the stream from that place to its end.
    pub fn is_gapless_from(&self, place: i64) -> bool {
        self.all()
            .iter()
            .try_fold(place, |end, next| (next.start <= end).then_some(next.end))
            .is_some_and(|end| end >= self.end)
    }

    pub fn room(&self) -> usize {
        self.entries.len() - self.len
    }

    /// Their serial numbers among the [`BigMessages`](super::memory::BigMessages).
    pub fn serials(&self) -> impl Iterator<Item = u32> {
        self.all().iter().map(|it| it.header.alias)
    }

    /// How many end at or before that place.
    pub fn count_before(&self, place: i64) -> usize {
        self.all().partition_point(|it| it.end <= place)
    }

    /// Returns whether there was room.
    pub fn push(&mut self, header: MessageHeader, len: i64) -> bool {
        self.insert(header, self.end..self.end + len)
    }

    /// Whether no message has any of that part of the stream.
    pub fn lacks(&self, span: &Range<i64>) -> bool {
        self.all()
            .get(self.count_before(span.start))
            .is_none_or(|next| span.end <= next.start)
    }

    /// Adds a message where it [`lacks`](Self::lacks) any. Returns whether there was room.
    pub fn insert(&mut self, header: MessageHeader, Range { start, end }: Range<i64>) -> bool {
        if self.room() == 0 {
            return false;
        }
        let place = self.count_before(start);
        self.entries.copy_within(place..self.len, place + 1);
        self.entries[place] = Placed { header, start, end };
        self.end = self.end.max(end);
        self.len += 1;
        true
    }

    pub fn pop(&mut self, count: usize) {
        self.entries.copy_within(count..self.len, 0);
        self.len -= count;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Begins the stream anew, with the messages that `keep` gives back.
    pub fn restart(&mut self, mut keep: impl FnMut(MessageHeader) -> Option<MessageHeader>) {
        self.end = 0;
        for at in 0..core::mem::take(&mut self.len) {
            let Placed { header, start, end } = self.entries[at];
            if let Some(header) = keep(header) {
                self.push(header, end - start);
            }
        }
    }
}
