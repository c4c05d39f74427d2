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
#[derive(Clone, Copy)]
struct Set {
    /// Its snapshot, the part that its last fragment is in, its count of fragments, and its bytes.
    key: (SnapshotNumber, [usize; 3]),
    /// A bit for each that has yet to come.
    missing: u16,
    began: Micros,
}

stored! {
    pub(crate) struct Assembly(sizes: &Sizes) {
        slices {
            bytes: [u8; 2 * fragmented_bytes(sizes)],
        }
        values {
            sets: [Option<Set>; 2] = [None; 2],
        }
    }
}

impl Assembly<'_> {
    pub fn reset(&mut self) {
        self.sets = [None; 2];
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
        let key = (
            header.snapshot,
            [
                fragment.last_part(header.part),
                fragment.count,
                fragment.total,
            ],
        );
        let known = self
            .sets
            .iter()
            .position(|set| set.is_some_and(|set| set.key == key));
        let place = known.unwrap_or(
            self.sets[0]
                .is_some_and(|set| now - set.began < PATIENCE)
                .into(),
        );
        let blank = Set {
            key,
            missing: (1 << fragment.count) - 1,
            began: now,
        };
        let mut set = self.sets[place]
            .filter(|set| set.key == key)
            .unwrap_or(blank);
        set.missing &= !(1 << fragment.index);
        self.sets[place] = (set.missing != 0).then_some(set);
        let start = place * self.room();
        let block = &mut self.bytes[start..][..fragment.total];
        block[fragment.span()].copy_from_slice(bytes);
        (set.missing == 0).then_some(block)
    }
}

kept! {
    struct Set { key, missing, began in TIME }
}
