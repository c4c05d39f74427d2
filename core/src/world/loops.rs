//! Loops over entities.
//!
//! A loop gives the game a copy of each entity. The game may also reach that entity by its handle
//! meanwhile, as a blast does that hurts everyone. Both writes are kept.

use super::visits::Visit;
use super::{Rows, Slot, World};
use crate::ids::TableSlot;
use crate::schema::{AnyRecord, Cell, Group, TELEPORTS};
use crate::{Entity, Error};

/// Shows a function each word of a struct.
pub(super) type Words<'w> = &'w dyn Fn(&mut dyn FnMut(i32));

/// What a visit must remember until it ends.
struct Begun {
    at: TableSlot,
    entity: Entity,
    anchor: Entity,
    writes: u32,
    outer: Visit,
}

impl World<'_> {
    /// Visits each entity of a kind that this side steps, the oldest first, and writes back what `visit`
    /// changed.
    ///
    /// Entities spawned meanwhile are skipped. A [`set`](Self::set) or a [`modify`](Self::modify)
    /// of the visited entity is kept too, though the reference does not show it; to change one
    /// field in both ways is an error. If the entity gets another parent, its position is converted
    /// afterwards.
    pub fn each<T: AnyRecord>(
        &mut self,
        visit: impl FnMut(&mut Self, Entity, &mut T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.try_each(visit)
    }

    /// As [`each`](Self::each), for a game with an error type of its own.
    pub fn try_each<T: AnyRecord, E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(&mut Self, Entity, &mut T) -> Result<(), E>,
    ) -> Result<(), E> {
        let kind = *self.layout.find::<T>(Group::Entity)?;
        self.visits.depth += 1;
        let result = (0..self.table.turns(&kind)).try_for_each(|turn| {
            let Some(index) = self.table.at_turn(&kind, turn) else {
                return Ok(());
            };
            let Some(begun) = self.begin_visit(kind.table.slot(index)) else {
                return Ok(());
            };
            let original: T = self.load(&kind, index);
            let mut value = original.clone();
            let visited = visit(self, begun.entity, &mut value);
            let was_moved = core::mem::replace(&mut self.visits.innermost, begun.outer).was_moved;
            visited?;
            if self.is_undisturbed(&begun) {
                self.require_finite(&kind, &value)?;
                self.store(&kind, index, &value);
                return Ok(());
            }
            let original: Words = &|mut put| original.write_fields(&mut put);
            let changed: Words = &|mut put| value.write_fields(&mut put);
            Ok(self.end_disturbed_visit(&begun, [original, changed], was_moved)?)
        });
        self.end_loop();
        result
    }

    /// Like [`each`](Self::each), for the entities whose owner's input is known here.
    pub fn controlled<T: AnyRecord, I: AnyRecord>(
        &mut self,
        visit: impl FnMut(&mut Self, Entity, &mut T, &I) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.try_controlled(visit)
    }

    /// As [`controlled`](Self::controlled), for a game with an error type of its own.
    pub fn try_controlled<T: AnyRecord, I: AnyRecord, E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(&mut Self, Entity, &mut T, &I) -> Result<(), E>,
    ) -> Result<(), E> {
        self.layout.find::<I>(Group::Input)?;
        self.controlled_kinds |= 1 << self.layout.find::<T>(Group::Entity)?.number();
        self.try_each(|world, entity, value| {
            match world
                .owner(entity)
                .and_then(|owner| world.input(owner).ok())
            {
                Some(input) => visit(world, entity, value, &input),
                None => Ok(()),
            }
        })
    }

    /// Like [`each`](Self::each), for every two entities of those kinds, as a collision needs.
    ///
    /// If both kinds are the same, each pair comes once, with the older entity first. An entity that
    /// is despawned meanwhile is in no later pair.
    pub fn pairs<A: AnyRecord, B: AnyRecord>(
        &mut self,
        visit: impl FnMut(&mut Self, (Entity, &mut A), (Entity, &mut B)) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.try_pairs(visit)
    }

    /// As [`pairs`](Self::pairs), for a game with an error type of its own.
    pub fn try_pairs<A: AnyRecord, B: AnyRecord, E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(&mut Self, (Entity, &mut A), (Entity, &mut B)) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_one_kind = self.layout.find::<A>(Group::Entity)?.number()
            == self.layout.find::<B>(Group::Entity)?.number();
        self.try_each(|world, first_id, first| {
            let mut is_past_first = !is_one_kind;
            world.try_each(|world, second_id, second| {
                let is_pair = is_past_first && world.contains(first_id);
                is_past_first |= second_id == first_id;
                if is_pair {
                    visit(world, (first_id, first), (second_id, second))?;
                }
                Ok(())
            })
        })
    }

    /// None if the loop skips that slot.
    #[inline]
    fn begin_visit(&mut self, at: TableSlot) -> Option<Begun> {
        let slot = self.table.slots()[at];
        if !self.steps(&slot) || slot.has(Slot::NEWBORN) {
            return None;
        }
        let visit = Visit {
            entity: slot.id,
            was_moved: false,
        };
        Some(Begun {
            at,
            entity: slot.id,
            anchor: self.anchor(at),
            writes: self.visits.writes,
            outer: core::mem::replace(&mut self.visits.innermost, visit),
        })
    }

    /// Whether the copy can simply be written back, as it usually can. It counts that write.
    #[inline]
    fn is_undisturbed(&mut self, begun: &Begun) -> bool {
        let slot = &self.table.slots()[begun.at];
        let is_undisturbed = self.visits.writes == begun.writes
            && slot.id == begun.entity
            && slot.is_alive()
            && self.anchor(begun.at) == begun.anchor;
        self.visits.writes = self.visits.writes.wrapping_add(1);
        is_undisturbed
    }

    #[inline(never)]
    fn end_disturbed_visit(
        &mut self,
        begun: &Begun,
        [original, changed]: [Words; 2],
        was_moved: bool,
    ) -> Result<(), Error> {
        let slot = self.table.slots()[begun.at];
        if slot.id != begun.entity {
            return Ok(());
        }
        // The copy is still measured from the anchor that the entity had.
        let converts = !was_moved && self.anchor(begun.at) != begun.anchor;
        let is_finite = self.require_finite_words(self.kind_at(begun.at), changed);
        let written = is_finite.and_then(|()| self.merge(begun.at, [original, changed], converts));
        if converts && let Some(anchors) = self.anchors_for(begun.at) {
            anchors.convert(self, begun.at, begun.anchor);
        }
        // One that has just died is drawn to its last state, if that is sound.
        if slot.is_alive() { written } else { Ok(()) }
    }

    fn end_loop(&mut self) {
        self.visits.depth -= 1;
        if self.visits.depth == 0 && self.table.slots_version().is_none() {
            self.table.clear_flag(Slot::NEWBORN);
        }
    }

    /// Notes that these `words` are about to be written over an entity, by its handle.
    pub(super) fn note_write(&mut self, at: TableSlot, words: Words) {
        self.visits.writes = self.visits.writes.wrapping_add(1);
        let kind = self.kind_at(at);
        if !kind.is_relative() || self.table.slots()[at].id != self.visits.innermost.entity {
            return;
        }
        let old = Rows::new(self.table.words(), &kind.table).only(kind.table.index(at));
        let mut cells = self
            .layout
            .cells(kind)
            .iter()
            .enumerate()
            .skip(TELEPORTS + 1);
        let mut moves = false;
        words(&mut |word| {
            moves |= cells
                .next()
                .is_some_and(|(at, cell)| is_of_pose(cell) && old.get(at, 0) != word);
        });
        self.visits.innermost.was_moved |= moves;
    }

    /// Writes the fields in which a visit's copy has `changed` from the `original`, and leaves the
    /// others as they are. With `restores_pose`, the table's pose is taken to be the original's.
    #[inline(never)]
    fn merge(
        &mut self,
        at: TableSlot,
        [original, changed]: [Words; 2],
        restores_pose: bool,
    ) -> Result<(), Error> {
        let kind = *self.kind_at(at);
        let cells = &self.layout.cells(&kind)[TELEPORTS + 1..];
        let place = |cell: usize| kind.table.word(TELEPORTS + 1 + cell, kind.table.index(at));
        let words = self.table.words_mut();

        let mut cell = 0;
        original(&mut |word| {
            self.visits.scratch[cell] = word;
            if restores_pose && is_of_pose(&cells[cell]) {
                words[place(cell)] = word;
            }
            cell += 1;
        });

        // The last fields that were changed through the copy, and by the handle.
        let mut by_copy = None;
        let mut by_handle = None;
        let mut clash: Option<&Cell> = None;
        let mut cell = 0;
        changed(&mut |word| {
            let field = Some(cells[cell].name);
            if words[place(cell)] != self.visits.scratch[cell] {
                by_handle = field;
            }
            if word != self.visits.scratch[cell] {
                by_copy = field;
                words[place(cell)] = word;
            }
            if by_copy == field && by_handle == field {
                clash = Some(&cells[cell]);
            }
            cell += 1;
        });
        let Some(cell) = clash else { return Ok(()) };
        Err(Error::WrittenTwice {
            kind: self.layout.name(&kind),
            field: self.layout.field_name(&kind, cell),
        })
    }
}

fn is_of_pose(cell: &Cell) -> bool {
    cell.is_position() || cell.is_rotation()
}
