//! One fragment, as it travels.

use core::ops::Range;

use crate::bits::{Reader, Writer};
use crate::schema::{CELL_BYTES, Layout, Sizes};
use crate::wire::MAX_PARTS;

/// The most that one entity is cut into. A snapshot's other packets are for what comes before and
/// after.
pub(crate) const MAX_FRAGMENTS: usize = 12;

/// The most bytes that are ever cut up: an entity's values, and the block around them.
pub(crate) const fn fragmented_bytes(sizes: &Sizes) -> usize {
    if sizes.entity_cells > 0 {
        sizes.entity_cells * CELL_BYTES + if sizes.has_sparse { 68 } else { 36 }
    } else {
        0
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Fragment {
    pub index: usize,
    pub count: usize,
    /// The bytes of all of them together.
    pub total: usize,
}

impl Fragment {
    /// What a packet needs beside a fragment's bytes.
    pub const HEADER_BYTES: usize = 18;

    /// The first of a block of `total` bytes, for packets of that size.
    pub fn first(total: usize, packet: usize) -> Self {
        Self {
            index: 0,
            count: total.div_ceil(packet - Self::HEADER_BYTES),
            total,
        }
    }

    pub fn is_last(&self) -> bool {
        self.index + 1 == self.count
    }

    /// The part of the snapshot that has the last fragment, if `part` has this one.
    pub fn last_part(&self, part: usize) -> usize {
        part + self.count - 1 - self.index
    }

    /// Where its bytes are in the block.
    pub fn span(&self) -> Range<usize> {
        let start = |index: usize| index * self.total / self.count;
        start(self.index)..start(self.index + 1)
    }

    /// It begins as a block of the kind after the last would.
    pub fn write(&self, out: &mut Writer, layout: &Layout, block: &[u8]) {
        out.flag(true);
        [layout.kinds().len(), self.count - 1, self.index]
            .into_iter()
            .for_each(|it| out.small(it as u32));
        out.sized(self.total as u32);
        out.bytes(&block[self.span()]);
    }

    /// Whether that is what follows.
    pub fn is_next(mut from: Reader, layout: &Layout) -> bool {
        from.flag() && from.small() == Some(layout.kinds().len() as u32)
    }

    /// Reads the rest of that `part` of a snapshot, for a receiver with room for `most` bytes.
    pub fn read<'b>(from: &mut Reader<'b>, part: usize, most: usize) -> Option<(Self, &'b [u8])> {
        from.flag();
        from.small()?;
        let count = from.below(MAX_FRAGMENTS)? + 1;
        let index = from.below(count)?;
        let total = Some(from.sized() as usize).filter(|&total| total <= most)?;
        let fragment = Self {
            index,
            count,
            total,
        };
        (index < part && fragment.last_part(part) < MAX_PARTS).then_some(())?;
        let bytes = from.bytes(fragment.span().len())?;
        (!from.flag())
            .then(|| from.finish())?
            .map(|()| (fragment, bytes))
    }
}
