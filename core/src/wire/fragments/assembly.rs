//! Puts together the fragments of an entity that is larger than a packet.

use crate::checkpoint::kept;
use crate::schema::Sizes;
use crate::storage::stored;
use crate::time::{MILLISECOND, Micros, SnapshotNumber};
use crate::wire::{DownHeader, Fragment, fragmented_bytes};

/// The first of the two places is not given up sooner than this. Where packets overtake each other
/// across snapshots, newer fragments would otherwise always push out a set before it is whole.
const PATIENCE: Micros = 250 * MILLISECOND;

/// The fragments of one block.
#[derive(Clone, Copy, Default)]
struct Set {
    snapshot: SnapshotNumber,
    began: Micros,
    /// The block's bytes, its count of fragments, and the part that the last of those is in.
    total: u32,
    count: u8,
    last_part: u8,
    /// A bit for each that has yet to come. With none, the place is free.
    missing: u16,
}

impl Set {
    fn is_awaiting(&self, other: &Self) -> bool {
        let key = |set: &Self| (set.snapshot, set.total, set.count, set.last_part);
        self.missing != 0 && key(self) == key(other)
    }
}

stored! {
    pub(crate) struct Assembly(sizes: &Sizes) {
        slices {
            bytes: [u8; 2 * fragmented_bytes(sizes)],
        }
        values {
            sets: [Set; 2] = Default::default(),
        }
    }
}

impl Assembly<'_> {
    pub fn reset(&mut self) {
        self.sets = Default::default();
    }

    /// The most bytes in a block.
    pub fn room(&self) -> usize {
        self.bytes.len() / 2
    }

    /// Keeps a fragment. Once the block is whole, returns that.
    #[inline(never)]
    pub fn add(
        &mut self,
        now: Micros,
        header: &DownHeader,
        fragment: Fragment,
        bytes: &[u8],
    ) -> Option<&[u8]> {
        let blank = Set {
            snapshot: header.snapshot,
            began: now,
            total: fragment.total as u32,
            count: fragment.count as u8,
            last_part: fragment.last_part(header.part) as u8,
            missing: (1 << fragment.count) - 1,
        };
        let known = self.sets.iter().position(|set| set.is_awaiting(&blank));
        let is_first_busy = self.sets[0].missing != 0 && now - self.sets[0].began < PATIENCE;
        let place = known.unwrap_or(is_first_busy.into());
        let mut set = known.map_or(blank, |place| self.sets[place]);
        set.missing &= !(1 << fragment.index);
        self.sets[place] = set;
        let start = place * self.room();
        let block = &mut self.bytes[start..][..fragment.total];
        block[fragment.span()].copy_from_slice(bytes);
        (set.missing == 0).then_some(block)
    }
}

kept! {
    struct Set { snapshot, began in TIME, total, count, last_part, missing }
}
