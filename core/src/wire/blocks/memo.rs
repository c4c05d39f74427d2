//! The columns that were coded for the newest snapshot, so that other clients can be sent the same
//! bits. A block's columns depend only on its entities, their baseline and the client's relation.

use bytemuck::{Pod, Zeroable};

use crate::bits::Writer;
use crate::schema::Sizes;
use crate::storage::{smaller, stored};
use crate::wire::{BLOCK, Baseline, Relation};

/// Only a server on the heap has a memo. A firmware has few players and little room, and is spared
/// the code too.
pub(crate) const HAS_MEMO: bool = cfg!(feature = "alloc");
/// There is room for a whole view against so many baselines, which is about one for each tick of
/// round trip.
const BASELINES: usize = 16;
const MOST_BYTES: usize = 1 << 20;

/// All that decides a block's columns.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Key {
    pub baseline: Baseline,
    pub kind: u8,
    pub relation: Relation,
    pub len: u16,
    /// Zero after the first `len`.
    pub indices: [u16; BLOCK],
}

const KEY_BYTES: usize = size_of::<Key>();

const fn room(sizes: &Sizes, players: usize) -> usize {
    let view = sizes.kinds * KEY_BYTES + 2 * (sizes.scope.slots + sizes.scope.words);
    let views = players.saturating_sub(1);
    smaller(view.saturating_mul(smaller(views, BASELINES)), MOST_BYTES)
}

stored! {
    pub(crate) struct Memo(sizes: &Sizes, players: usize) {
        slices {
            /// One block after another: its key, and then each column's length and bits.
            bytes: [u8; room(sizes, players)],
            /// A hash table of where each block's key ends, which is never more than half full.
            places: [u32; 2 * room(sizes, players) / KEY_BYTES],
        }
        values {
            used: usize = 0,
        }
    }
}

impl Memo<'_> {
    pub fn clear(&mut self) {
        if core::mem::take(&mut self.used) > 0 {
            self.places.fill(0);
        }
    }

    /// The block's columns. If they are not here, `code` makes them, unless there is no room left.
    pub(super) fn columns(
        &mut self,
        key: &Key,
        code: impl FnOnce(&mut Writer),
    ) -> Option<Columns<'_>> {
        let mut place = key.hash().checked_rem(self.places.len())?;
        let key = bytemuck::bytes_of(key);
        while self.places[place] != 0 {
            let start = self.places[place] as usize;
            if self.bytes[..start].ends_with(key) {
                return Some(Columns(&self.bytes[start..]));
            }
            place = (place + 1) % self.places.len();
        }
        let (room_for_key, rest) = self.bytes[self.used..].split_at_mut_checked(KEY_BYTES)?;
        room_for_key.copy_from_slice(key);
        let mut out = Writer::new(rest);
        code(&mut out);
        if out.bits() > out.capacity() {
            self.used = self.bytes.len();
            return None;
        }
        let start = self.used + KEY_BYTES;
        self.used = start + out.finish();
        self.places[place] = start as u32;
        Some(Columns(&self.bytes[start..]))
    }
}

impl Key {
    fn hash(&self) -> usize {
        let Baseline { age, gap } = self.baseline;
        let last = self.indices[usize::from(self.len) - 1];
        [self.kind.into(), age, gap, self.indices[0], last]
            .into_iter()
            .fold(0_u32, |hash, part| {
                (hash.rotate_left(11) ^ u32::from(part)).wrapping_mul(0x9e37_79b9)
            })
            .swap_bytes() as usize
    }
}

/// A block's coded columns, each in whole bytes after two that count its bits.
pub(super) struct Columns<'c>(&'c [u8]);

impl Columns<'_> {
    /// Adds the column that `write` makes.
    pub fn add(out: &mut Writer, write: impl FnOnce(&mut Writer)) {
        let place = out.bits() / 8;
        out.put(0, 16);
        write(out);
        let bits = (out.bits() - 8 * place - 16) as u16;
        out.bytes(&[]);
        out.overwrite(place, bits.to_le_bytes());
    }

    /// Writes the next column.
    pub fn copy_next(&mut self, out: &mut Writer) {
        let bits = usize::from(u16::from_le_bytes([self.0[0], self.0[1]]));
        let (column, rest) = self.0[2..].split_at(bits.div_ceil(8));
        self.0 = rest;
        out.append(column, bits);
    }
}
