//! Which bytes of a stream have arrived.

use core::ops::Range;

use crate::storage::stored;

/// The most that an acknowledgement names.
pub(crate) const MAX_RANGES: usize = 32;

stored! {
    pub(crate) struct Ranges(capacity: usize) {
        slices {
            /// Those past the prefix, in order and apart.
            later: [[i64; 2]; capacity],
        }
        values {
            /// All before this have.
            pub prefix: i64 = 0,
            len: usize = 0,
        }
    }
    sound if |it| it.len <= it.later.len()
        && it.later.as_flattened().is_within(&SPAN)
        && (0..1 << 40).contains(&it.prefix)
        && core::iter::once(&it.prefix).chain(it.later[..it.len].as_flattened()).is_sorted_by(|a, b| a < b);
}

impl Ranges<'_> {
    pub fn clear(&mut self) {
        self.prefix = 0;
        self.len = 0;
    }

    pub fn later(&self) -> impl Iterator<Item = Range<i64>> {
        self.later[..self.len]
            .iter()
            .map(|&[start, end]| start..end)
    }

    /// Returns whether there was room to note it.
    pub fn add(&mut self, Range { mut start, mut end }: Range<i64>) -> bool {
        let later = &self.later[..self.len];
        let touched =
            later.partition_point(|it| it[1] < start)..later.partition_point(|it| it[0] <= end);
        for &[other_start, other_end] in &later[touched.clone()] {
            start = start.min(other_start);
            end = end.max(other_end);
        }
        let is_later = start > self.prefix;
        let len = self.len - touched.len() + usize::from(is_later);
        if len > self.later.len() {
            return false;
        }
        self.later
            .copy_within(touched.end..self.len, touched.start + usize::from(is_later));
        self.len = len;
        if is_later {
            self.later[touched.start] = [start, end];
        } else {
            self.prefix = self.prefix.max(end);
        }
        true
    }

    /// The first bytes of `within` that have not arrived.
    pub fn first_gap(&self, within: Range<i64>) -> Option<Range<i64>> {
        let mut start = within.start.max(self.prefix);
        let mut end = within.end;
        for range in self.later() {
            if range.start > start {
                end = end.min(range.start);
                break;
            }
            start = start.max(range.end);
        }
        (start < end).then_some(start..end)
    }
}
