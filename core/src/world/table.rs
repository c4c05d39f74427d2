//! The present state of all entities.

use core::ops::Range;

use super::lookup::Lookup;
use super::order::{Order, is_newcomer};
use super::{Role, Rows, Slot};
use crate::Entity;
use crate::ids::{SlotNumber, TableSlot};
use crate::schema::{Cell, EntityCells, Kind, Layout, Sizes};
use crate::storage::{PerSlot, stored};

stored! {
    /// The present state of all entities, with the last committed one to go back to.
    ///
    /// All changes go through its methods, so that it knows what there is to round, save or
    /// restore.
    pub(crate) struct Table(sizes: &Sizes) {
        per_slot {
            slots: [TableSlot => Slot; sizes.table.slots],
            saved_slots: [TableSlot => Slot; sizes.table.slots],
            /// For an entity of the server's that took over from a predicted spawn, that one's
            /// handle.
            first_handles: [TableSlot => Entity; sizes.on_client(sizes.table.slots)],
        }
        slices {
            /// What the game reads and writes.
            words: [i32; sizes.table.words],
            /// The words as they were last rounded.
            counts: [i32; sizes.table.words],
            /// For each kind, the slots that have ever held an entity: the first, and how many.
            used: [[u32; 2]; sizes.kinds],
            /// For each kind, an index below which no place is free and rested, and one below which
            /// none is free.
            free_from: [[u32; 2]; sizes.on_server(sizes.kinds)],
            /// A client's living or dying predicted and local entities: few among many.
            stepped: [TableSlot; sizes.on_client(sizes.table.slots)],
        }
        compiled {
            lookup: Lookup(sizes.on_client(sizes.table.slots)),
            pub order: Order(sizes),
        }
        fixed {
            is_server: bool = sizes.is_server,
        }
        values {
            stepped_len: usize = 0,
            /// Some slot may differ from its saved copy.
            pub are_slots_dirty: bool = false,
            /// Some word may differ from its count.
            pub are_words_dirty: bool = false,
            /// Some entity may be dying or fresh.
            has_news: bool = false,
            slots_version: u32 = 0,
            /// How many values were clamped to their range.
            pub clamped: u64 = 0,
        }
    }
}

impl<'a> Table<'a> {
    /// In a build that is only for clients, the compiler drops what only a server's world does.
    #[inline(always)]
    pub fn is_server(&self) -> bool {
        const IS_POSSIBLE: bool = cfg!(any(feature = "std", not(feature = "unstable-client-only")));
        IS_POSSIBLE && self.is_server
    }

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
        0..self.used[kind.number()][1] as usize
    }

    /// A client's living or dying predicted and local entities, as of the last commit.
    pub fn stepped(&self) -> impl Iterator<Item = TableSlot> {
        self.stepped[..self.stepped_len].iter().copied()
    }

    /// Where the words of the entity in a slot are.
    pub fn entity_cells<'l>(&self, layout: &'l Layout, slot: TableSlot) -> EntityCells<'l> {
        let kind = &layout.records()[usize::from(self.slots[slot].kind)];
        kind.table
            .entity_cells(layout.cells(kind), kind.table.index(slot))
    }

    /// A number that changes whenever an entity comes, goes or changes hands. None while that is
    /// uncommitted.
    pub fn slots_version(&self) -> Option<u32> {
        (!self.are_slots_dirty).then_some(self.slots_version)
    }

    /// The slot of an entity, living or not, by the server's handle or by one that this client
    /// made.
    pub fn find(&self, entity: Entity) -> Option<TableSlot> {
        if entity.is_none() {
            return None;
        }
        if self.is_server() {
            let slot = self.slots.get(entity.slot().get());
            return slot.filter(|slot| slot.id == entity).map(|_| entity.slot());
        }
        if !entity.is_client_made() {
            let mut found = self
                .lookup
                .candidates(entity)
                .filter(|&at| self.slots[at].id == entity);
            return found
                .clone()
                .find(|&at| self.slots[at].is_alive())
                .or_else(|| found.next());
        }
        let is_it =
            |at: &TableSlot| self.slots[*at].id == entity || self.first_handles[*at] == entity;
        let stepped = self
            .stepped()
            .find(|at| is_it(at) && self.slots[*at].is_alive());
        stepped.or_else(|| {
            let mut found = (0..self.slots.len()).map(TableSlot::new).filter(is_it);
            found
                .clone()
                .find(|&at| self.slots[at].is_alive())
                .or_else(|| found.next())
        })
    }

    /// Has a predicted spawn's handle go on working for the server's entity in that slot.
    pub fn keep_handle(&mut self, at: TableSlot, predicted: Entity) {
        self.first_handles[at] = predicted;
    }

    pub fn first_handle(&self, at: TableSlot) -> Entity {
        self.first_handles
            .get(at.get())
            .copied()
            .unwrap_or_default()
    }

    /// An entity's slot as of the last commit, even if another has taken its place since.
    pub fn saved(&self, entity: Entity) -> Option<Slot> {
        let places = if self.is_server() {
            self.saved_slots
                .get(entity.slot().get()..=entity.slot().get())?
        } else {
            &self.saved_slots
        };
        places.iter().copied().find(|slot| slot.id == entity)
    }

    /// Whether the slot has another entity than at the last commit.
    pub fn is_replaced(&self, at: TableSlot) -> bool {
        self.saved_slots[at].id != self.slots[at].id
    }

    /// Lets the game read a dead entity in its next work. That work must be undone, which buries
    /// the entity again.
    pub fn exhume(&mut self, at: TableSlot) {
        self.set_flag(at, Slot::ALIVE, true);
    }

    /// Whether the entity in that slot was there at the last commit.
    pub fn was_committed(&self, at: TableSlot) -> bool {
        self.saved_slots[at].id == self.slots[at].id && self.saved_slots[at].is_alive()
    }

    /// The server's first index of the kind at which nothing lives. That of a dying entity comes
    /// last.
    pub fn take_free_index(&mut self, kind: &Kind) -> Option<usize> {
        let searches = [Slot::ALIVE | Slot::DYING, Slot::ALIVE].into_iter();
        searches
            .zip(&mut self.free_from[kind.number()])
            .find_map(|(taken, from)| {
                let len = kind.table.len();
                let index = (*from as usize..len)
                    .find(|&index| !self.slots[kind.table.slot(index)].has(taken));
                *from = index.map_or(len, |index| index + 1) as u32;
                index
            })
    }

    /// Puts an entity in a slot.
    pub fn place(&mut self, kind: &Kind, index: usize, slot: Slot) {
        let at = kind.table.slot(index);
        self.has_news = true;
        self.lookup.replace(at, self.slots[at].id, slot.id);
        if !self.is_server() && self.slots[at].id != slot.id {
            self.first_handles[at] = Entity::NONE;
        }
        self.edit_slot(at, |old| *old = slot);
        let len = self.used(kind).end.max(index + 1);
        self.used[kind.number()] = [kind.table.slot(0).get() as u32, len as u32];
    }

    /// With `is_dying`, its last state is still to be drawn.
    pub fn remove(&mut self, kind: &Kind, index: usize, is_dying: bool) {
        self.edit_slot(kind.table.slot(index), |slot| {
            slot.set(Slot::ALIVE, false);
            slot.set(Slot::DYING, is_dying);
        });
        self.has_news |= is_dying;
        if let Some([_, free_from]) = self.free_from.get_mut(kind.number()) {
            *free_from = (*free_from).min(index as u32);
        }
    }

    /// Once the server has taken a snapshot: frees the places of dying entities, and makes fresh
    /// ones old.
    pub fn age(&mut self) {
        if core::mem::take(&mut self.has_news) {
            let both = self.slots.iter_mut().chain(self.saved_slots.iter_mut());
            both.for_each(|slot| slot.set(Slot::DYING | Slot::FRESH, false));
            self.free_from
                .iter_mut()
                .for_each(|[rested, free]| *rested = *free);
        }
    }

    pub fn edit_slot(&mut self, at: TableSlot, change: impl FnOnce(&mut Slot)) {
        let before = self.slots[at];
        change(&mut self.slots[at]);
        self.are_slots_dirty |= self.slots[at] != before;
    }

    pub fn set_flag(&mut self, at: TableSlot, flag: u8, on: bool) {
        self.edit_slot(at, |slot| slot.set(flag, on));
    }

    /// Clears a flag in every slot.
    pub fn clear_flag(&mut self, flag: u8) {
        self.slots.iter_mut().for_each(|slot| slot.set(flag, false));
        self.are_slots_dirty = true;
    }

    /// Clears flags of those [`stepped`](Self::stepped) entities that `applies` to, for good.
    pub fn clear_stepped_flags(&mut self, flags: u8, applies: impl Fn(&Slot) -> bool) {
        for nth in 0..self.stepped_len {
            let slot = &mut self.slots[self.stepped[nth]];
            if slot.has(flags) && applies(slot) {
                slot.set(flags, false);
                self.are_slots_dirty = true;
            }
        }
        self.save_slots();
    }

    /// Gives some entities the counts that `rows` has for them, as their committed state.
    pub fn load(&mut self, layout: &Layout, kind: &Kind, indices: &Range<usize>, rows: &Rows) {
        for (at, cell) in layout.cells(kind).iter().enumerate() {
            let column = kind.table.column(at, indices);
            self.counts[column.clone()].copy_from_slice(rows.part(at, indices));
            cell.words_from(rows.part(at, indices), &mut self.words[column]);
        }
    }

    /// Changes one cell of the committed state.
    pub fn set_count(&mut self, cell: &Cell, place: usize, count: i32) {
        self.words[place] = cell.word(count);
        self.counts[place] = count;
    }

    /// Copies an entity's committed state to another index.
    pub fn copy_entity(&mut self, kind: &Kind, from: usize, to: usize) {
        kind.table.copy_entity(&mut self.words, from, to);
        kind.table.copy_entity(&mut self.counts, from, to);
    }

    /// Makes the slots as they are now the ones to go back to.
    #[inline(never)]
    pub fn save_slots(&mut self) {
        self.list_stepped();
        if core::mem::take(&mut self.are_slots_dirty) {
            self.update_order();
            self.saved_slots.copy_from_slice(&self.slots);
            self.slots_version = self.slots_version.wrapping_add(1);
        }
    }

    fn update_order(&mut self) {
        for (number, &[first, len]) in self.used.iter().enumerate() {
            let slots = first as usize..(first + len) as usize;
            self.order.update(
                number,
                slots.start,
                &self.slots.0[slots.clone()],
                &self.saved_slots.0[slots],
            );
        }
    }

    /// Whether what is [`used`](Self::used) of the kind lies within its part of the table.
    #[cfg(feature = "record")]
    pub fn is_sound(&self, kind: &Kind) -> bool {
        let [first, len] = self.used[kind.number()].map(|number| number as usize);
        [first, len] == [0, 0] || first == kind.table.slot(0).get() && len <= kind.table.len()
    }

    /// How many turns a loop over the kind has. Those of the last commit's entities come first, and
    /// then one for each slot that may have a newcomer.
    #[inline]
    pub fn turns(&self, kind: &Kind) -> usize {
        let has_newcomers = self.are_slots_dirty || self.order.is_by_slot;
        self.order.of(kind).len()
            + if has_newcomers {
                self.used(kind).end
            } else {
                0
            }
    }

    /// The index of the living entity, if any, that has that turn.
    #[inline]
    pub fn at_turn(&self, kind: &Kind, turn: usize) -> Option<usize> {
        let order = self.order.of(kind);
        let index = order
            .get(turn)
            .map_or_else(|| turn - order.len(), |&index| index as usize);
        let at = kind.table.slot(index);
        let is_new = self.order.is_by_slot
            || self.are_slots_dirty && is_newcomer(&self.slots[at], &self.saved_slots[at]);
        (self.slots[at].is_alive() && is_new == (turn >= order.len())).then_some(index)
    }

    /// Goes back to the slots that were last saved.
    pub(crate) fn restore_slots(&mut self) {
        if self.are_slots_dirty {
            self.slots.copy_from_slice(&self.saved_slots);
            self.forget_free_places();
            self.list_stepped();
            self.are_slots_dirty = false;
        }
    }

    /// For when places may have come free other than by [`remove`](Self::remove).
    pub fn forget_free_places(&mut self) {
        self.free_from.fill([0; 2]);
    }

    /// Works out all that follows from the slots, for a client's table that was given only those
    /// and its counts.
    pub fn reindex(&mut self) {
        for (at, slot) in self.slots.iter().enumerate() {
            self.lookup
                .replace(TableSlot::new(at), Entity::NONE, slot.id);
        }
        self.saved_slots.fill(Slot::default());
        self.update_order();
        self.saved_slots.copy_from_slice(&self.slots);
        self.are_slots_dirty = true;
        self.list_stepped();
        self.are_slots_dirty = false;
    }

    /// Brings [`stepped`](Self::stepped) up to date with the slots.
    pub(crate) fn list_stepped(&mut self) {
        if self.are_slots_dirty && !self.is_server() {
            self.stepped_len = 0;
            for (at, slot) in self.slots.iter().enumerate() {
                if slot.has(Slot::ALIVE | Slot::DYING) && slot.role() != Role::Remote {
                    self.stepped[self.stepped_len] = TableSlot::new(at);
                    self.stepped_len += 1;
                }
            }
        }
    }

    pub(crate) fn are_words_dirty(&self) -> bool {
        self.are_words_dirty
    }

    /// The `nth` of [`stepped`](Self::stepped).
    pub(crate) fn nth_stepped(&self, nth: usize) -> Option<TableSlot> {
        self.stepped[..self.stepped_len].get(nth).copied()
    }

    /// The words and the counts, for a caller that makes the two agree.
    pub(crate) fn settle(&mut self) -> (&mut [i32], &mut [i32]) {
        self.are_words_dirty = false;
        (&mut self.words, &mut self.counts)
    }

    /// What a binding shares with its language.
    #[cfg(feature = "unstable-bindings")]
    pub fn shared(
        &mut self,
    ) -> (
        &mut crate::storage::Buf<'a, i32>,
        &mut crate::storage::Buf<'a, Slot>,
    ) {
        (&mut self.words, &mut self.slots.0)
    }
}
