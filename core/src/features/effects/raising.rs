//! The effects that the game has raised, until a side's part of this feature takes them.

use crate::ids::TableSlot;
use crate::schema::{AnyRecord, Group, Kind, Sizes, write_row};
use crate::storage::stored;
use crate::world::{MessageHeader, MessageQueue, Slot, World, WorldHooks};
use crate::{Entity, Error};

stored! {
    pub(crate) struct Raised(sizes: &Sizes, capacity: usize) {
        per_slot {
            /// On the server, whether any player saw the entity there in the last snapshot.
            pub is_seen: [TableSlot => u8; sizes.on_server(sizes.table.slots)],
        }
        parts {
            pub queue: MessageQueue(sizes.message_cells, capacity),
        }
        fixed {
            /// Those from before the running work, which its failure must not take back.
            kept: usize = 0,
        }
    }
}

pub(super) struct InWorld;

impl WorldHooks for InWorld {
    fn begin_work(&self, world: &mut World) {
        if let Some(raised) = &mut world.features.effects {
            raised.kept = raised.queue.len();
        }
    }

    fn abort(&self, world: &mut World) {
        if let Some(raised) = &mut world.features.effects {
            raised.queue.truncate(raised.kept);
        }
    }
}

impl World<'_> {
    /// Raises an effect of `entity`, or of nothing in particular with [`Entity::NONE`].
    ///
    /// A client that predicts it reports it at once and only once, however often the tick is
    /// replayed, and reports it as cancelled if the corrected past lacks it. Other clients that see
    /// the entity report it when they draw this tick. An effect that finds no room is dropped and
    /// counted.
    pub fn effect<E: AnyRecord>(&mut self, entity: Entity, effect: &E) -> Result<(), Error> {
        let kind = *self.layout.find::<E>(Group::Effect)?;
        self.effect_words(&kind, (entity, None), |row| write_row(effect, row))
    }

    /// As [`effect`](Self::effect), for the players of one [team](Self::set_team) alone. It is not
    /// predicted: on a client this does nothing.
    pub fn team_effect<E: AnyRecord>(
        &mut self,
        team: u8,
        entity: Entity,
        effect: &E,
    ) -> Result<(), Error> {
        let kind = *self.layout.find::<E>(Group::Effect)?;
        self.effect_words(&kind, (entity, Some(team)), |row| write_row(effect, row))
    }

    pub(crate) fn effect_words(
        &mut self,
        kind: &Kind,
        (entity, team): (Entity, Option<u8>),
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<(), Error> {
        let is_server = self.is_server();
        match team {
            Some(team) if is_server => self.require_team(team)?,
            Some(_) => return Ok(()),
            None => {}
        }
        if !is_server && !self.work.is_stepping() {
            return Err(Error::NotAllowed {
                call: "effect",
                why: "on a client outside a step",
            });
        }
        let slot = if entity.is_none() {
            Slot::default()
        } else {
            self.slot_for_effect(entity)?
        };
        let header = MessageHeader {
            entity: slot.id,
            player: slot.owner,
            alias: slot.identity(slot.spawner).to_bits(),
            spawner: slot.spawner,
            flags: team.map_or(0, |team| u16::from(team) + 1),
            ..MessageHeader::new(kind, self.tick_of_news())
        };
        let Some(raised) = self
            .features
            .effects
            .as_mut()
            .filter(|_| !slot.has(Slot::FLEETING))
        else {
            return Ok(());
        };
        // However many effects nobody sees, they leave room for those that someone does.
        let is_unseen = is_server
            && !entity.is_none()
            && !slot.has(Slot::FRESH)
            && raised.is_seen[slot.id.slot()] == 0;
        let is_crowding = is_unseen && 2 * raised.queue.len() >= raised.queue.capacity();
        if is_crowding || !raised.queue.push_words(&self.layout, header, fill)? {
            self.tallies.dropped_effects += 1;
        }
        Ok(())
    }

    /// An entity that was just despawned may still explode.
    fn slot_for_effect(&self, entity: Entity) -> Result<Slot, Error> {
        let found = self.find(entity).map(|at| self.table.slots()[at]);
        found
            .or_else(|| self.table.saved(entity))
            .ok_or(Error::StaleEntity(entity))
    }

    /// Those that were raised and not yet taken, each with its counts.
    pub(crate) fn raised_effects(&self) -> impl Iterator<Item = (MessageHeader, &[i32])> {
        self.features
            .effects
            .iter()
            .flat_map(|raised| raised.queue.iter())
    }
}
