use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Rows;
use crate::Entity;
use crate::ids::Owner;
use crate::schema::{Kind, Layout, Sizes, Strip};
use crate::storage::stored;

/// What one side does with an entity.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Role {
    /// The server steps it with real inputs.
    Authority,
    /// This client steps it ahead of the server, and replays it on a mismatch.
    Predicted,
    /// This client only draws it.
    Remote,
    /// It exists on this client alone, and is never rolled back.
    Local,
}

/// Who lives in one place of the table. A dead entity's details stay until the place is reused.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slot {
    pub id: Entity,
    /// The handle that its owner predicted for it, if any.
    pub key: Entity,
    pub owner: Owner,
    pub kind: u8,
    role: u8,
    flags: u32,
}

impl Slot {
    pub const ALIVE: u32 = 1;
    /// Spawned since the outermost loop over entities began, which therefore skips it.
    pub const NEWBORN: u32 = 2;
    /// Spawned by the last step, so there is no earlier state to draw from.
    pub const FRESH: u32 = 4;
    /// The client's picture still shows it, so the place is not free yet.
    pub const SHOWN: u32 = 8;
    /// A predicted spawn that a rollback removed and the replay has not made again.
    pub const REFUTED: u32 = 16;

    pub fn new(id: Entity, key: Entity, owner: Owner, kind: &Kind, role: Role) -> Self {
        Self { id, key, owner, kind: kind.number() as u8, role: role as u8, flags: 0 }
    }

    #[inline]
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    pub fn set(&mut self, flags: u32, on: bool) {
        self.flags = if on { self.flags | flags } else { self.flags & !flags };
    }

    #[inline]
    pub fn is_alive(&self) -> bool {
        self.has(Self::ALIVE)
    }

    #[inline]
    pub fn role(&self) -> Role {
        [Role::Authority, Role::Predicted, Role::Remote, Role::Local][usize::from(self.role & 3)]
    }

    /// The name by which the owner's client and the server both know it.
    pub fn identity(&self, viewer: Owner) -> Entity {
        if self.owner == viewer && !self.key.is_none() { self.key } else { self.id }
    }
}

stored! {
    /// The present state of all entities, with the last committed one to go back to.
    pub(crate) struct Table(sizes: &Sizes) {
        slices {
            pub slots: [Slot; sizes.table.slots],
            saved_slots: [Slot; sizes.table.slots],
            /// What the game reads and writes.
            pub words: [i32; sizes.table.words],
            /// The words as they were last rounded.
            pub counts: [i32; sizes.table.words],
            /// For each kind, the index past the last one ever used.
            pub used: [u32; sizes.kinds],
            /// For each kind, an index below which no place is free.
            pub free_from: [u32; sizes.kinds],
            /// A client's living predicted and local entities: few among many.
            pub(super) stepped: [u32; sizes.on_client(sizes.table.slots)],
            /// Where a client last put the server's slots, folded onto its own number of them.
            hints: [u32; sizes.on_client(sizes.table.slots)],
        }
        values {
            pub is_server: bool = sizes.is_server,
            pub(super) stepped_len: usize = 0,
            /// Some slot differs from its saved copy.
            pub is_reshaped: bool = false,
            /// Some word may differ from its count.
            pub is_touched: bool = false,
            /// Counts the commits that changed a slot.
            pub reshapings: u32 = 0,
            pub clamped: u64 = 0,
        }
    }
}

impl Table<'_> {
    /// The slot of an entity, living or not, by its handle or by the one that `me` predicted for it.
    pub fn find_any(&self, entity: Entity, me: Owner) -> Option<usize> {
        if entity.is_none() {
            return None;
        }
        if self.is_server {
            return self.slots.get(entity.slot()).filter(|slot| slot.id == entity).map(|_| entity.slot());
        }
        let hint = *self.hints.get(entity.slot() % self.hints.len().max(1))? as usize;
        let is_it = |slot: &Slot| slot.id == entity || slot.identity(me) == entity;
        if is_it(&self.slots[hint]) && self.slots[hint].is_alive() {
            return Some(hint);
        }
        let stepped = self.stepped().find(|&at| self.slots[at].id == entity && self.slots[at].is_alive());
        stepped
            .or_else(|| self.slots.iter().position(|slot| is_it(slot) && slot.is_alive()))
            .or_else(|| self.slots.iter().position(is_it))
    }

    /// An entity's slot as of the last commit, even if another has taken its place since.
    pub fn saved(&self, entity: Entity) -> Option<Slot> {
        self.saved_slots.iter().copied().find(|slot| slot.id == entity)
    }

    /// Puts an entity in a slot.
    pub fn place(&mut self, kind: &Kind, index: usize, slot: Slot) {
        let at = kind.table.slot(index);
        self.slots[at] = slot;
        self.used[kind.number()] = self.used[kind.number()].max(index as u32 + 1);
        if !self.is_server && !slot.id.is_client_made() {
            let hint = slot.id.slot() % self.hints.len();
            self.hints[hint] = at as u32;
        }
        self.is_reshaped = true;
    }

    #[inline]
    pub fn used(&self, kind: &Kind) -> Range<usize> {
        0..self.used[kind.number()] as usize
    }

    /// A client's living predicted and local entities, as of the last commit.
    pub fn stepped(&self) -> impl Iterator<Item = usize> {
        self.stepped[..self.stepped_len].iter().map(|&slot| slot as usize)
    }

    pub fn count_rows(&self, kind: &Kind) -> Rows<'_> {
        Rows::new(&self.counts, &kind.table)
    }

    /// Where the words of the entity in a slot are.
    pub fn strip<'l>(&self, layout: &'l Layout, slot: usize) -> Strip<'l> {
        let kind = &layout.records()[usize::from(self.slots[slot].kind)];
        kind.table.strip(layout.cells(kind), kind.table.index(slot))
    }

    /// Brings [`stepped`](Self::stepped) up to date with the slots.
    pub fn list_stepped(&mut self) {
        if self.is_reshaped && !self.is_server {
            self.stepped_len = 0;
            for (slot, at) in self.slots.iter().zip(0..) {
                if slot.is_alive() && slot.role() != Role::Remote {
                    self.stepped[self.stepped_len] = at;
                    self.stepped_len += 1;
                }
            }
        }
    }

    /// Makes the slots as they are now the ones to go back to.
    pub fn save_slots(&mut self) {
        self.list_stepped();
        self.save_listed_slots();
    }

    pub(super) fn save_listed_slots(&mut self) {
        if core::mem::take(&mut self.is_reshaped) {
            self.saved_slots.copy_from_slice(&self.slots);
            self.reshapings = self.reshapings.wrapping_add(1);
        }
    }

    /// Goes back to the slots that were last saved.
    pub(super) fn restore_slots(&mut self) {
        if self.is_reshaped {
            self.slots.copy_from_slice(&self.saved_slots);
            self.free_from.fill(0);
            self.list_stepped();
            self.is_reshaped = false;
        }
    }
}
