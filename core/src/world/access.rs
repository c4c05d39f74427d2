//! Reading and writing entities as the game's own structs.

use super::loops::Words;
use super::{Role, Rows, Slot, World};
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
        self.require_finite(&kind, value)?;
        self.note_write(at, &|mut put| value.write_fields(&mut put));
        self.store(&kind, index, value);
        Ok(())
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
        Ok(self.table.slots()[self.layout.find::<T>(Group::Singleton)?.table.slot(0)].id)
    }

    /// Every entity of a kind, whatever its role. The oldest comes first, on every side.
    pub fn all<T: AnyRecord>(&self) -> Result<impl Iterator<Item = (Entity, T)>, Error> {
        let kind = self.layout.find::<T>(Group::Entity)?;
        Ok(self
            .living(kind)
            .map(move |(index, slot)| (slot.id, self.load(kind, index))))
    }

    /// Whether the running step moves this entity.
    pub(crate) fn steps(&self, slot: &Slot) -> bool {
        slot.is_alive()
            && slot.role() != Role::Remote
            && !(self.work.is_replay && slot.role() == Role::Local)
    }

    /// The kind's entities with their indices, in the order in which a step visits them.
    pub(crate) fn living<'k>(
        &self,
        kind: &'k Kind,
    ) -> impl Iterator<Item = (usize, &Slot)> + use<'_, 'k> {
        let indices = (0..self.table.turns(kind)).filter_map(|turn| self.table.at_turn(kind, turn));
        indices.map(|index| (index, &self.table.slots()[kind.table.slot(index)]))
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
        let kind = self.kind_at(slot);
        self.require_kind::<T>(entity, kind)?;
        Ok((kind, kind.table.index(slot)))
    }

    /// Checks that an entity of the kind `actual` is a `T`.
    pub(crate) fn require_kind<T: AnyRecord>(
        &self,
        entity: Entity,
        actual: &Kind,
    ) -> Result<(), Error> {
        let expected = self.layout.find::<T>(Group::Entity)?;
        if expected.number() != actual.number() {
            return Err(Error::WrongKind {
                entity,
                expected: self.layout.name(expected),
                actual: self.layout.name(actual),
            });
        }
        Ok(())
    }

    pub(crate) fn require_writable(&self, slot: TableSlot) -> Result<(), Error> {
        match self.table.slots()[slot].role() {
            Role::Remote => Err(Error::ReadOnly {
                entity: self.table.slots()[slot].id,
                kind: self.layout.name(self.kind_at(slot)),
            }),
            Role::Predicted if self.work.is_idle() => Err(Error::NotAllowed {
                call: "changing a predicted entity",
                why: "outside a step",
            }),
            _ => Ok(()),
        }
    }

    pub(crate) fn load<T: AnyRecord>(&self, kind: &Kind, index: usize) -> T {
        Rows::new(self.table.words(), &kind.table).read(index)
    }

    pub(crate) fn require_finite<T: AnyRecord>(&self, kind: &Kind, value: &T) -> Result<(), Error> {
        // Only a word with all of a float's exponent bits set needs a look at its cell.
        let mut is_suspect = false;
        value.write_fields(&mut |word| is_suspect |= (word as u32) << 1 >= 0xff << 24);
        if !is_suspect {
            return Ok(());
        }
        self.require_finite_words(kind, &|mut put| value.write_fields(&mut put))
    }

    pub(super) fn require_finite_words(&self, kind: &Kind, words: Words) -> Result<(), Error> {
        let mut cells = self.layout.cells(kind)[TELEPORTS + 1..].iter();
        let mut bad = None;
        words(&mut |word| bad = cells.next().filter(|cell| !cell.is_finite(word)).or(bad));
        bad.map_or(Ok(()), |cell| Err(self.layout.not_finite(kind, cell)))
    }

    pub(crate) fn store<T: AnyRecord>(&mut self, kind: &Kind, index: usize, value: &T) {
        let words = self.table.words_mut();
        let mut cell = TELEPORTS;
        value.write_fields(&mut |word| {
            cell += 1;
            words[kind.table.word(cell, index)] = word;
        });
    }
}
