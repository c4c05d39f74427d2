//! Reading and writing entities as the game's own structs.

use super::state::Phase;
use super::visit::{Visit, Words};
use super::{Pose, Role, Rows, Slot, World};
use crate::ids::TableSlot;
use crate::schema::{Group, Kind, TELEPORTS};
use crate::{AnyRecord, Entity, Error, Player};

impl World<'_> {
    /// Whether the entity exists here.
    pub fn contains(&self, entity: Entity) -> bool {
        self.slot_of(entity).is_ok()
    }

    /// The entity's owner, if it exists and has one.
    pub fn owner(&self, entity: Entity) -> Option<Player> {
        self.table.slots()[self.slot_of(entity).ok()?]
            .owner
            .player()
    }

    /// What this side does with the entity, if it exists.
    pub fn role(&self, entity: Entity) -> Option<Role> {
        Some(self.table.slots()[self.slot_of(entity).ok()?].role())
    }

    /// A copy of the entity's fields.
    pub fn get<T: AnyRecord>(&self, entity: Entity) -> Result<T, Error> {
        let (kind, index) = self.locate::<T>(entity)?;
        Ok(self.load(kind, index))
    }

    /// Writes the entity's fields. They are rounded when the step ends.
    pub fn set<T: AnyRecord>(&mut self, entity: Entity, value: &T) -> Result<(), Error> {
        let (&kind, index) = self.locate::<T>(entity)?;
        let at = kind.table.slot(index);
        self.require_writable(at)?;
        let pose = self.visited_pose(at);
        self.store(&kind, index, value)?;
        self.visit.was_moved |= pose != self.visited_pose(at);
        self.writes = self.writes.wrapping_add(1);
        Ok(())
    }

    /// The pose of the entity in that slot, if a loop is visiting it and it can have a parent.
    fn visited_pose(&self, at: TableSlot) -> Option<Pose> {
        let is_visited = self.table.slots()[at].id == self.visit.entity;
        (is_visited && self.kind_at(at).is_attachable()).then(|| self.own_pose(at))
    }

    /// Reads the entity's fields, lets `change` alter them, and writes them back.
    pub fn modify<T: AnyRecord>(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut T),
    ) -> Result<(), Error> {
        let mut value = self.get(entity)?;
        change(&mut value);
        self.set(entity, &value)
    }

    /// The handle of a singleton, to use like any entity's.
    pub fn singleton<T: AnyRecord>(&self) -> Result<Entity, Error> {
        Ok(self.table.slots()[self
            .layout
            .find(&T::DECLARED, Group::Singleton)?
            .table
            .slot(0)]
        .id)
    }

    /// Every entity of a kind, whatever its role. The order can differ between server and client.
    pub fn all<T: AnyRecord>(&self) -> Result<impl Iterator<Item = (Entity, T)>, Error> {
        let kind = self.layout.find(&T::DECLARED, Group::Entity)?;
        Ok(self
            .living(kind)
            .map(move |(index, slot)| (slot.id, self.load(kind, index))))
    }

    /// Visits each entity of a kind that this side steps, and writes back what `visit` changed.
    ///
    /// Entities spawned meanwhile are skipped. A [`set`](Self::set) or a [`modify`](Self::modify) of the visited
    /// entity is kept too, though the reference does not show it; to change one field in both ways is an error.
    /// If the entity gets another parent, its position is converted afterwards.
    pub fn each<T: AnyRecord>(
        &mut self,
        mut visit: impl FnMut(&mut Self, Entity, &mut T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let kind = *self.layout.find(&T::DECLARED, Group::Entity)?;
        self.loops += 1;
        let result = self.table.used(&kind).try_for_each(|index| {
            let at = kind.table.slot(index);
            let slot = self.table.slots()[at];
            if !self.steps(&slot) || slot.has(Slot::NEWBORN) {
                return Ok(());
            }
            let original: T = self.load(&kind, index);
            let mut value = original.clone();
            let parent = self.parent_at(at);
            let writes = self.writes;
            let outer = core::mem::replace(
                &mut self.visit,
                Visit {
                    entity: slot.id,
                    was_moved: false,
                },
            );
            let visited = visit(self, slot.id, &mut value);
            let Visit { was_moved, .. } = core::mem::replace(&mut self.visit, outer);
            visited?;
            let now = self.table.slots()[at];
            if now.id != slot.id {
                return Ok(());
            }
            // The value is still measured from the parent that it had.
            let new_parent = self.parent_at(at);
            let converts = new_parent != parent && !was_moved;
            let written = if self.writes == writes {
                self.store(&kind, index, &value)
            } else {
                self.require_finite(&kind, &value).and_then(|()| {
                    let original: Words = &|mut put| original.write_fields(&mut put);
                    self.merge(
                        at,
                        [original, &|mut put| value.write_fields(&mut put)],
                        converts,
                    )
                })
            };
            self.writes = self.writes.wrapping_add(1);
            // One that has just died is drawn to its last state, if that is sound.
            if now.is_alive() {
                written?;
            }
            if converts {
                self.convert_pose(at, parent, new_parent);
            }
            Ok(())
        });
        self.loops -= 1;
        if self.loops == 0 && self.table.slots_version().is_none() {
            self.table.clear_flag(Slot::NEWBORN);
        }
        result
    }

    /// Like [`each`](Self::each), for the entities whose owner's input is known here.
    pub fn controlled<T: AnyRecord, I: AnyRecord>(
        &mut self,
        mut visit: impl FnMut(&mut Self, Entity, &mut T, &I) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.layout.find(&I::DECLARED, Group::Input)?;
        self.controlled_kinds |= 1 << self.layout.find(&T::DECLARED, Group::Entity)?.number();
        self.each(|world, entity, value| {
            match world
                .owner(entity)
                .and_then(|owner| world.input(owner).ok())
            {
                Some(input) => visit(world, entity, value, &input),
                None => Ok(()),
            }
        })
    }

    /// Whether the running step moves this entity.
    pub(crate) fn steps(&self, slot: &Slot) -> bool {
        slot.is_alive()
            && slot.role() != Role::Remote
            && !(self.is_replay && slot.role() == Role::Local)
    }

    pub(crate) fn living(&self, kind: &Kind) -> impl Iterator<Item = (usize, &Slot)> + use<'_> {
        let slots = &self.table.slots()[kind.table.slots_of(&self.table.used(kind))];
        slots.iter().enumerate().filter(|(_, slot)| slot.is_alive())
    }

    pub(crate) fn slot_of(&self, entity: Entity) -> Result<TableSlot, Error> {
        let found = self.find(entity);
        found
            .filter(|&slot| self.table.slots()[slot].is_alive())
            .ok_or(Error::StaleEntity(entity))
    }

    pub(crate) fn kind_at(&self, slot: TableSlot) -> &Kind {
        &self.layout.records()[usize::from(self.table.slots()[slot].kind)]
    }

    pub(crate) fn locate<T: AnyRecord>(&self, entity: Entity) -> Result<(&Kind, usize), Error> {
        let slot = self.slot_of(entity)?;
        let (expected, actual) = (
            self.layout.find(&T::DECLARED, Group::Entity)?,
            self.kind_at(slot),
        );
        if expected.number() != actual.number() {
            return Err(Error::WrongKind {
                entity,
                expected: self.layout.name(expected),
                actual: self.layout.name(actual),
            });
        }
        Ok((actual, actual.table.index(slot)))
    }

    pub(crate) fn require_writable(&self, slot: TableSlot) -> Result<(), Error> {
        match self.table.slots()[slot].role() {
            Role::Remote => Err(Error::ReadOnly {
                entity: self.table.slots()[slot].id,
                kind: self.layout.name(self.kind_at(slot)),
            }),
            Role::Predicted if self.phase == Phase::Idle => Err(Error::NotAllowed {
                call: "changing a predicted entity",
                why: "outside a step",
            }),
            _ => Ok(()),
        }
    }

    pub(super) fn load<T: AnyRecord>(&self, kind: &Kind, index: usize) -> T {
        Rows::new(self.table.words(), &kind.table).read(index)
    }

    pub(super) fn require_finite<T: AnyRecord>(&self, kind: &Kind, value: &T) -> Result<(), Error> {
        let mut cells = self.layout.cells(kind)[TELEPORTS + 1..].iter();
        let mut bad = None;
        value.write_fields(&mut |word| {
            bad = cells.next().filter(|cell| !cell.is_finite(word)).or(bad)
        });
        bad.map_or(Ok(()), |cell| Err(self.layout.not_finite(kind, cell)))
    }

    pub(super) fn store<T: AnyRecord>(
        &mut self,
        kind: &Kind,
        index: usize,
        value: &T,
    ) -> Result<(), Error> {
        self.require_finite(kind, value)?;
        let words = self.table.words_mut();
        let mut cell = TELEPORTS;
        value.write_fields(&mut |word| {
            cell += 1;
            words[kind.table.word(cell, index)] = word;
        });
        Ok(())
    }
}
