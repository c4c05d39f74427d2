//! The present state of all entities.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Rows;
use super::lookup::Lookup;
use crate::Entity;
use crate::ids::{Owner, SlotNumber, TableSlot};
use crate::schema::{EntityCells, Kind, Layout, Sizes};
use crate::storage::{PerSlot, stored};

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
    /// A client's own spawn that lived when the last frame ended. Its place is not reused before the next
    /// frame has reported its end.
    pub const RESERVED: u32 = 8;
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
    ///
    /// All changes go through its methods, so that it knows what there is to round, save or restore.
    pub(crate) struct Table(sizes: &Sizes) {
        per_slot {
            slots: [TableSlot => Slot; sizes.table.slots],
            saved_slots: [TableSlot => Slot; sizes.table.slots],
        }
        slices {
            /// What the game reads and writes.
            words: [i32; sizes.table.words],
            /// The words as they were last rounded.
            counts: [i32; sizes.table.words],
            /// For each kind, the index past the last one ever used.
            used: [u32; sizes.kinds],
            /// For each kind, an index below which no place is free.
            free_from: [u32; sizes.kinds],
            /// A client's living predicted and local entities: few among many.
            stepped: [TableSlot; sizes.on_client(sizes.table.slots)],
        }
        parts {
            lookup: Lookup(sizes.on_client(sizes.table.slots)),
        }
        values {
            pub is_server: bool = sizes.is_server,
            stepped_len: usize = 0,
            /// Some slot may differ from its saved copy.
            are_slots_dirty: bool = false,
            /// Some word may differ from its count.
            are_words_dirty: bool = false,
            slots_version: u32 = 0,
            /// How many values were clamped to their range.
            pub clamped: u64 = 0,
        }
    }
}

impl<'a> Table<'a> {
    #[inline]
    pub fn slots(&self) -> &PerSlot<'a, TableSlot, Slot> {
        &self.slots
    }

    #[inline]
    pub fn words(&self) -> &[i32] {
        &self.words
    }

    #[inline]
    pub fn words_mut(&mut self) -> &mut [i32] {
        self.are_words_dirty = true;
        &mut self.words
    }

    #[inline]
    pub fn counts(&self) -> &[i32] {
        &self.counts
    }

    pub fn count_rows(&self, kind: &Kind) -> Rows<'_> {
        Rows::new(&self.counts, &kind.table)
    }

    /// The indices of the kind that have ever held an entity.
    #[inline]
    pub fn used(&self, kind: &Kind) -> Range<usize> {
        0..self.used[kind.number()] as usize
    }

    /// A client's living predicted and local entities, as of the last commit.
    pub fn stepped(&self) -> impl Iterator<Item = TableSlot> {
        self.stepped[..self.stepped_len].iter().copied()
    }

    /// Where the words of the entity in a slot are.
    pub fn entity_cells<'l>(&self, layout: &'l Layout, slot: TableSlot) -> EntityCells<'l> {
        let kind = &layout.records()[usize::from(self.slots[slot].kind)];
        kind.table.entity_cells(layout.cells(kind), kind.table.index(slot))
    }

    /// A number that changes whenever an entity comes, goes or changes hands. None while that is uncommitted.
    pub fn slots_version(&self) -> Option<u32> {
        (!self.are_slots_dirty).then_some(self.slots_version)
    }

    /// The slot of an entity, living or not, by its handle or by the one that `me` predicted for it.
    pub fn find_any(&self, entity: Entity, me: Owner) -> Option<TableSlot> {
        if entity.is_none() {
            return None;
        }
        if self.is_server {
            return self
                .slots
                .get(entity.slot().get())
                .filter(|slot| slot.id == entity)
                .map(|_| entity.slot());
        }
        if !entity.is_client_made() {
            let mut found = self.lookup.candidates(entity).filter(|&at| self.slots[at].id == entity);
            return found.clone().find(|&at| self.slots[at].is_alive()).or_else(|| found.next());
        }
        let is_it = |slot: &Slot| slot.id == entity || slot.identity(me) == entity;
        let stepped = self.stepped().find(|&at| is_it(&self.slots[at]) && self.slots[at].is_alive());
        stepped.or_else(|| {
            let living = self.slots.iter().position(|slot| is_it(slot) && slot.is_alive());
            living.or_else(|| self.slots.iter().position(is_it)).map(TableSlot::new)
        })
    }

    /// An entity's slot as of the last commit, even if another has taken its place since.
    pub fn saved(&self, entity: Entity) -> Option<Slot> {
        let places = if self.is_server {
            self.saved_slots.get(entity.slot().get()..=entity.slot().get())?
        } else {
            &self.saved_slots
        };
        places.iter().copied().find(|slot| slot.id == entity)
    }

    /// The first index of the kind at which nothing lives.
    pub fn take_free_index(&mut self, kind: &Kind) -> Option<usize> {
        let from = self.free_from[kind.number()] as usize;
        let index = (from..kind.table.len()).find(|&index| !self.slots[kind.table.slot(index)].is_alive())?;
        self.free_from[kind.number()] = index as u32 + 1;
        Some(index)
    }

    /// Puts an entity in a slot.
    pub fn place(&mut self, kind: &Kind, index: usize, slot: Slot) {
        let at = kind.table.slot(index);
        self.lookup.replace(at, self.slots[at].id, slot.id);
        self.edit_slot(at, |old| *old = slot);
        self.used[kind.number()] = self.used[kind.number()].max(index as u32 + 1);
    }

    pub fn remove(&mut self, kind: &Kind, index: usize) {
        self.set_flag(kind.table.slot(index), Slot::ALIVE, false);
        let free_from = &mut self.free_from[kind.number()];
        *free_from = (*free_from).min(index as u32);
    }

    pub fn edit_slot(&mut self, at: TableSlot, change: impl FnOnce(&mut Slot)) {
        let before = self.slots[at];
        change(&mut self.slots[at]);
        self.are_slots_dirty |= self.slots[at] != before;
    }

    pub fn set_flag(&mut self, at: TableSlot, flag: u32, on: bool) {
        self.edit_slot(at, |slot| slot.set(flag, on));
    }

    /// Clears a flag in every slot.
    pub fn clear_flag(&mut self, flag: u32) {
        self.slots.iter_mut().for_each(|slot| slot.set(flag, false));
        self.are_slots_dirty = true;
    }

    /// Gives some entities the counts that `rows` has for them, as their committed state.
    pub fn load(&mut self, layout: &Layout, kind: &Kind, indices: &Range<usize>, rows: &Rows) {
        for (at, cell) in layout.cells(kind).iter().enumerate() {
            let column = kind.table.column(at, indices);
            self.counts[column.clone()].copy_from_slice(rows.part(at, indices));
            cell.words_from(rows.part(at, indices), &mut self.words[column]);
        }
    }

    /// Copies an entity's committed state to another index.
    pub fn copy_entity(&mut self, kind: &Kind, from: usize, to: usize) {
        kind.table.copy_entity(&mut self.words, from, to);
        kind.table.copy_entity(&mut self.counts, from, to);
    }

    /// Makes the slots as they are now the ones to go back to.
    pub fn save_slots(&mut self) {
        self.list_stepped();
        if core::mem::take(&mut self.are_slots_dirty) {
            self.saved_slots.copy_from_slice(&self.slots);
            self.slots_version = self.slots_version.wrapping_add(1);
        }
    }

    /// Goes back to the slots that were last saved.
    pub(super) fn restore_slots(&mut self) {
        if self.are_slots_dirty {
            self.slots.copy_from_slice(&self.saved_slots);
            self.free_from.fill(0);
            self.list_stepped();
            self.are_slots_dirty = false;
        }
    }

    /// Brings [`stepped`](Self::stepped) up to date with the slots.
    pub(super) fn list_stepped(&mut self) {
        if self.are_slots_dirty && !self.is_server {
            self.stepped_len = 0;
            for (at, slot) in self.slots.iter().enumerate() {
                if slot.is_alive() && slot.role() != Role::Remote {
                    self.stepped[self.stepped_len] = TableSlot::new(at);
                    self.stepped_len += 1;
                }
            }
        }
    }

    pub(super) fn are_words_dirty(&self) -> bool {
        self.are_words_dirty
    }

    /// The `nth` of [`stepped`](Self::stepped).
    pub(super) fn nth_stepped(&self, nth: usize) -> Option<TableSlot> {
        self.stepped[..self.stepped_len].get(nth).copied()
    }

    /// The words and the counts, for a caller that makes the two agree.
    pub(super) fn settle(&mut self) -> (&mut [i32], &mut [i32]) {
        self.are_words_dirty = false;
        (&mut self.words, &mut self.counts)
    }

    /// What a binding shares with its language.
    #[cfg(feature = "unstable-bindings")]
    pub fn shared(&mut self) -> (&mut crate::storage::Buf<'a, i32>, &mut crate::storage::Buf<'a, Slot>) {
        (&mut self.words, &mut self.slots.0)
    }
}
