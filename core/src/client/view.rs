//! What to draw, and the switches for how.

use super::style::Style;
use super::{Client, Draw};
use crate::ids::Owner;
use crate::parts::Smoothing;
use crate::schema::{Group, Kind};
use crate::world::{Rows, read_entity};
use crate::{Entity, Error, Player, Record};

impl Client<'_> {
    /// Every entity of a kind as it should be drawn in this frame. For a singleton, the one.
    /// A struct that the schema lacks has no entities.
    pub fn view<T: Record>(&self) -> impl Iterator<Item = (Entity, T)> {
        self.shown::<T>().map(|(slot, value)| (self.picture.ids[slot], value))
    }

    /// Those of [`view`](Self::view) that this player owns.
    pub fn mine<T: Record>(&self) -> impl Iterator<Item = (Entity, T)> {
        let mine = self.shown::<T>().filter(|&(slot, _)| self.picture.shown[slot].owner == self.world.me);
        mine.filter(|_| self.world.me != Owner::NOBODY).map(|(slot, value)| (self.picture.ids[slot], value))
    }

    /// One entity as it should be drawn, if it is in the view and a `T`.
    pub fn drawn<T: Record>(&self, entity: Entity) -> Option<T> {
        let (kind, slot) = (self.world.layout.find(&T::SHAPE, Group::Entity).ok()?, self.shown_slot(entity)?);
        kind.table
            .slots()
            .contains(&slot)
            .then(|| Rows::new(&self.picture.words, &kind.table).read(kind.table.index(slot)))
    }

    /// The owner of an entity in the view.
    pub fn owner(&self, entity: Entity) -> Option<Player> {
        self.picture.shown[self.shown_slot(entity)?].owner.player()
    }

    /// The newest state that the server sent of an entity: where to draw its ghost.
    pub fn confirmed<T: Record>(&self, entity: Entity) -> Option<T> {
        let (kind, word_of) = self.confirmed_words(entity)?;
        (kind.fingerprint == T::SHAPE.fingerprint).then(|| read_entity(word_of))
    }

    /// Chooses how remote entities of a kind are drawn.
    pub fn set_draw<T: Record>(&mut self, draw: Draw) -> Result<(), Error> {
        let kind = self.world.layout.find(&T::SHAPE, Group::Entity)?.number();
        self.set_kind_draw(kind, draw)
    }

    /// Chooses how one remote entity is drawn, or with `None` leaves that to its kind again.
    pub fn set_entity_draw(&mut self, entity: Entity, draw: Option<Draw>) -> Result<(), Error> {
        let slot = self.shown_slot(entity).map_or_else(|| self.world.slot_of(entity), Ok)?;
        let id = if self.picture.ids[slot] == entity { entity } else { self.world.table.slots[slot].id };
        let shown = &mut self.picture.shown[slot];
        shown.style = Style::new(draw.unwrap_or_default())?;
        shown.styled = if draw.is_some() { id } else { Entity::NONE };
        self.picture.is_outdated = true;
        self.picture.allow_chasing();
        Ok(())
    }

    /// While off, predicted entities and their effects are shown like remote ones: a round trip late.
    pub fn set_prediction(&mut self, on: bool) {
        (self.picture.is_predicting, self.picture.is_outdated) = (on, true);
    }

    /// Changes how corrections to predicted entities are hidden.
    pub fn set_smoothing(&mut self, smoothing: Smoothing) {
        self.config.smoothing = smoothing;
    }

    #[cfg(feature = "unstable-bindings")]
    pub(crate) fn picture_tables(&self) -> (&[i32], &[Entity]) {
        (&self.picture.words, &self.picture.ids)
    }

    pub(crate) fn set_kind_draw(&mut self, kind: usize, draw: Draw) -> Result<(), Error> {
        (self.picture.styles[kind], self.picture.is_outdated) = (Style::new(draw)?, true);
        self.picture.allow_chasing();
        Ok(())
    }

    pub(crate) fn confirmed_words(&self, entity: Entity) -> Option<(&Kind, impl Fn(usize) -> i32)> {
        let slot = self.world.table.find_any(entity, self.world.me)?;
        let kind = self.world.kind_at(slot);
        let index = Some(kind.table.index(slot)).filter(|&index| index < kind.view.len())?;
        let (history, past) = (&self.world.history, kind.past.slot(index));
        let is_there =
            history.ids[past] == self.world.table.slots[slot].id && self.mirror.known[past].is_live();
        let have = Some(history.have[past]).filter(|&have| have != 0 && is_there)?;
        let (rows, cells) = (history.rows(kind, have.trailing_zeros()), self.world.layout.cells(kind));
        Some((kind, move |cell: usize| cells[cell].word(rows.get(cell, index))))
    }

    fn shown<T: Record>(&self) -> impl Iterator<Item = (usize, T)> {
        let kind = self.world.layout.find(&T::SHAPE, Group::Entity).ok();
        kind.into_iter().flat_map(|kind| {
            let rows = Rows::new(&self.picture.words, &kind.table);
            let shown = self
                .world
                .table
                .used(kind)
                .filter(|&index| !self.picture.ids[kind.table.slot(index)].is_none());
            shown.map(move |index| (kind.table.slot(index), rows.read(index)))
        })
    }

    pub(crate) fn shown_slot(&self, entity: Entity) -> Option<usize> {
        let Self { world, picture, .. } = self;
        let found = world
            .table
            .find_any(entity, world.me)
            .filter(|&slot| picture.ids[slot] == world.table.slots[slot].id);
        found.or_else(|| picture.ids.iter().position(|&id| id == entity && !id.is_none()))
    }
}
