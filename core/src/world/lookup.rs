//! Where a client keeps each of the server's entities: a hash table with a chain through the slots.

use crate::Entity;
use crate::ids::{SlotNumber, TableSlot};
use crate::storage::stored;

stored! {
    /// A link is a slot plus one, or zero for the end.
    pub(crate) struct Lookup(slots: usize) {
        slices {
            /// By the server's slot for the entity, modulo the length.
            first: [u32; slots],
            next: [u32; slots],
        }
    }
}

impl Lookup<'_> {
    /// The slots that may hold `entity`, the last one filled first.
    pub fn candidates(&self, entity: Entity) -> impl Iterator<Item = TableSlot> + Clone {
        let follow = |link: u32| {
            link.checked_sub(1)
                .map(|slot| TableSlot::new(slot as usize))
        };
        let first = self
            .bucket(entity)
            .and_then(|bucket| follow(self.first[bucket]));
        core::iter::successors(first, move |slot| follow(self.next[slot.get()]))
    }

    /// Notes that the slot's entity was `old`, and is `new`.
    pub fn replace(&mut self, slot: TableSlot, old: Entity, new: Entity) {
        let link = slot.get() as u32 + 1;
        if let Some(bucket) = self.bucket(old) {
            let before = self
                .candidates(old)
                .find(|other| self.next[other.get()] == link);
            let after = self.next[slot.get()];
            *before.map_or(&mut self.first[bucket], |before| {
                &mut self.next[before.get()]
            }) = after;
        }
        if let Some(bucket) = self.bucket(new) {
            self.next[slot.get()] = core::mem::replace(&mut self.first[bucket], link);
        }
    }

    /// Only handles that the server made are listed.
    fn bucket(&self, entity: Entity) -> Option<usize> {
        entity
            .slot()
            .get()
            .checked_rem(self.first.len())
            .filter(|_| !entity.is_none() && !entity.is_client_made())
    }
}
