//! Lag compensation: the world as one player saw it.

use super::{Role, Sample, World, read_entity};
use crate::ids::Owner;
use crate::schema::{Group, Kind, SUBTICKS, TELEPORTS};
use crate::{Entity, Error, Player, Record};

/// The world as a player saw it at this tick's input. It is worked out on demand and changes nothing.
///
/// What the player predicts is at its present state. An entity that has teleported or spawned
/// since is where that put it, and one that has despawned since is left out.
#[derive(Clone, Copy)]
pub struct Past<'w> {
    world: &'w World<'w>,
    viewer: Owner,
    age: f32,
}

impl World<'_> {
    /// The world as `player` saw it when they gave this tick's input, or on the frame of its press.
    ///
    /// The input needs a [`latched`](crate::Field::latched) field. The server goes back no further
    /// than [`max_rewind`](field@crate::ServerConfig::max_rewind). A client can ask for its own player.
    pub fn rewind(&self, player: Player) -> Result<Past<'_>, Error> {
        if self.layout.drawn_time_cell().is_none() {
            return Err(Error::NotAllowed {
                call: "rewind",
                why: "unless the input's aim or button is marked latched",
            });
        }
        let per_snapshot = SUBTICKS * self.send_interval.ticks();
        let behind =
            self.history.newest.0 * per_snapshot - self.players.rows[self.player_row(player)?].drawn_time;
        Ok(Past { world: self, viewer: Owner::of(player), age: behind as f32 / per_snapshot as f32 })
    }
}

impl<'w> Past<'w> {
    /// The entity's fields as the player saw them.
    pub fn get<T: Record>(&self, entity: Entity) -> Result<T, Error> {
        let (kind, index) = self.world.locate::<T>(entity)?;
        Ok(read_entity(self.words(kind, index)))
    }

    /// Every entity of a kind as the player saw it.
    pub fn all<T: Record>(&self) -> Result<impl Iterator<Item = (Entity, T)> + use<'w, T>, Error> {
        let (past, kind) = (*self, self.world.layout.find(&T::SHAPE, Group::Entity)?);
        Ok(self.world.living(kind).map(move |(index, slot)| (slot.id, read_entity(past.words(kind, index)))))
    }

    /// Gives the word for each of an entity's cells.
    pub(crate) fn words(&self, kind: &'w Kind, index: usize) -> impl Fn(usize) -> i32 + use<'w> {
        let (world, sample) = (self.world, self.sample(kind, index));
        move |cell| match &sample {
            Some(sample) => sample.word(world.layout.cells(kind), cell, index),
            None => world.table.words()[kind.table.word(cell, index)],
        }
    }

    fn sample(&self, kind: &Kind, index: usize) -> Option<Sample<'w>> {
        let World { table, history, .. } = self.world;
        let slot = table.slots()[kind.table.slot(index)];
        if slot.role() == Role::Local || kind.is_predicted_by(self.viewer, slot.owner) {
            return None;
        }
        (history.ids[kind.history.slot(index)] == slot.id).then_some(())?;
        let teleports = table.words()[kind.table.word(TELEPORTS, index)];
        history.search(kind, index, teleports, self.age, usize::MAX)
    }
}
