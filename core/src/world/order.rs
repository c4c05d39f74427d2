//! The order in which a step visits entities: the oldest first, and those of one tick by the
//! server's slots. Both sides know that much, also of a spawn that a client has only predicted.

use super::Slot;
use crate::ids::SlotNumber;
use crate::schema::{Kind, Sizes};
use crate::sort::shell_sort;
use crate::storage::stored;

stored! {
    /// The order as of the last commit.
    pub(crate) struct Order(sizes: &Sizes) {
        slices {
            /// Each kind's part begins with the indices of its living entities.
            indices: [u32; sizes.table.slots],
            lens: [u32; sizes.kinds],
        }
        fixed {
            /// A recording of version 1 was stepped in the order of the slots.
            pub is_by_slot: bool = false,
        }
    }
}

/// Whether the slot has an entity that did not live there when it was `saved`.
pub(super) fn is_newcomer(slot: &Slot, saved: &Slot) -> bool {
    slot.is_alive() && (!saved.is_alive() || slot.id != saved.id || slot.born != saved.born)
}

impl Order<'_> {
    #[inline]
    pub fn of(&self, kind: &Kind) -> &[u32] {
        &self.indices[kind.table.slot(0).get()..][..self.lens[kind.number()] as usize]
    }

    /// Follows the slots of one kind from those that were `saved` to the present ones. The kind's
    /// part of the table begins at `first`.
    pub fn update(&mut self, number: usize, first: usize, slots: &[Slot], saved: &[Slot]) {
        let indices = &mut self.indices[first..];
        let mut len = 0;
        for nth in 0..self.lens[number] as usize {
            let index = indices[nth] as usize;
            indices[len] = index as u32;
            len +=
                usize::from(slots[index].is_alive() && !is_newcomer(&slots[index], &saved[index]));
        }
        let kept = len;
        for (index, (slot, saved)) in slots.iter().zip(saved).enumerate() {
            if is_newcomer(slot, saved) {
                indices[len] = index as u32;
                len += 1;
            }
        }
        self.lens[number] = len as u32;

        let precedes = |a: u32, b: u32| {
            let rank = |index: u32| match slots[index as usize].id {
                id if id.is_client_made() => index + (1 << 16),
                id => id.slot().get() as u32,
            };
            let younger_by = slots[b as usize].born.wrapping_sub(slots[a as usize].born) as i32;
            younger_by > 0 || younger_by == 0 && rank(a) < rank(b)
        };
        // On the server, newcomers nearly always belong where they are.
        let mut ends = indices[kept.saturating_sub(1)..len].windows(2);
        if ends.any(|pair| precedes(pair[1], pair[0])) {
            shell_sort(len, len - kept, &mut |earlier, later| {
                let swaps = precedes(indices[later], indices[earlier]);
                if swaps {
                    indices.swap(earlier, later);
                }
                swaps
            });
        }
    }
}
