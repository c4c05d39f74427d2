//! Gives a player's spawn its key, and on their client a place.

use crate::ids::{Owner, TableSlot};
use crate::schema::{Kind, Sizes};
use crate::storage::stored;
use crate::world::{Role, Slot, World, WorldHooks};
use crate::{Entity, Error, Player};

stored! {
    pub(crate) struct SpawnCounts(sizes: &Sizes, players: usize) {
        slices {
            /// How many entities of each kind this step has spawned for each player.
            counts: [u8; players * sizes.kinds],
        }
    }
}

pub(super) struct InWorld;

impl WorldHooks for InWorld {
    fn begin_work(&self, world: &mut World) {
        if let Some(spawned) = world
            .features
            .predicted_spawns
            .as_mut()
            .filter(|_| world.work.is_stepping())
        {
            spawned.counts.fill(0);
        }
    }

    fn spawn(
        &self,
        world: &mut World,
        kind: &Kind,
        owner: Player,
    ) -> Option<Result<(usize, Slot), Error>> {
        if world.is_server() {
            return Some(world.keyed_slot(kind, owner));
        }
        let is_predicted = Owner::of(owner) == world.me && kind.is_predicted_by(world.me, world.me);
        is_predicted.then(|| world.predicted_slot(kind, owner))
    }

    fn find(&self, world: &World, entity: Entity) -> Option<TableSlot> {
        world.find_by_handle(entity)
    }
}

impl World<'_> {
    fn keyed_slot(&mut self, kind: &Kind, owner: Player) -> Result<(usize, Slot), Error> {
        let (index, mut slot) = self.authoritative_slot(kind, Some(owner))?;
        slot.key = self.spawn_key(kind, owner).unwrap_or_default();
        slot.late = self.players.rows[owner.index()].press_late;
        Ok((index, slot))
    }

    fn predicted_slot(&mut self, kind: &Kind, player: Player) -> Result<(usize, Slot), Error> {
        let key = self.spawn_key(kind, player).ok_or(Error::NotAllowed {
            call: "a predicted spawn",
            why: if !self.work.is_stepping() {
                "outside a step"
            } else {
                "more than 128 times for one kind in a tick"
            },
        })?;
        let (index, id) = match self.earlier_spawn(kind, key) {
            Some(index) => (index, self.table.slots()[kind.table.slot(index)].id),
            None => (self.own_index(kind)?, self.unused_handle(kind, key)),
        };
        Ok((index, Slot::new(id, key, self.me, kind, Role::Predicted)))
    }

    /// The index of the spawn that a replay is making again: that of a late press, that with the
    /// same key, or one that a rollback has removed from an earlier tick.
    fn earlier_spawn(&self, kind: &Kind, key: Entity) -> Option<usize> {
        let late = i32::from(self.players.rows[0].press_late);
        let own = (kind.scope.len()..self.table.used(kind).end).filter_map(|index| {
            let slot = self.table.slots()[kind.table.slot(index)];
            let rank = match slot.key.ticks_until(self.tick.0) {
                _ if slot.is_alive() || slot.role() != Role::Predicted => return None,
                1.. if late > 0 && slot.id.ticks_until(self.tick.0) == late => 0,
                _ if slot.key == key => 1,
                1.. if self.is_replay() && slot.has(Slot::REFUTED) && slot.has(Slot::RESERVED) => 2,
                _ => return None,
            };
            Some((rank, -slot.id.ticks_until(self.tick.0), slot.id, index))
        });
        own.min().map(|(.., index)| index)
    }

    /// The key, unless a living spawn that has moved to another tick has that as its handle.
    fn unused_handle(&self, kind: &Kind, key: Entity) -> Entity {
        let is_free = |handle: &Entity| {
            let is_it = |at: TableSlot| {
                self.table.slots()[at].id == *handle || self.table.first_handle(at) == *handle
            };
            !self
                .living(kind)
                .any(|(index, _)| is_it(kind.table.slot(index)))
        };
        let others = (0..Entity::SPAWNS_PER_TICK)
            .rev()
            .map(|count| Entity::predicted(kind.number(), self.tick.0, count));
        core::iter::once(key)
            .chain(others)
            .find(is_free)
            .unwrap_or(key)
    }

    /// The name that both sides give this spawn, if `player`'s client could have predicted it.
    fn spawn_key(&mut self, kind: &Kind, player: Player) -> Option<Entity> {
        let owner = Owner::of(player);
        if !self.work.is_stepping() || !kind.is_predicted_by(owner, owner) {
            return None;
        }
        let at = self.player_row(player).ok()? * self.layout.kinds().len() + kind.number();
        let key = |count| Entity::predicted(kind.number(), self.tick.0, count);
        // A key holds only the low bits of its tick, so in a long match an old entity may still
        // have it.
        let is_taken = |count| {
            self.tick.0 >> Entity::TICK_BITS > 0
                && self
                    .living(kind)
                    .any(|(_, slot)| slot.key == key(count) && slot.spawner == owner)
        };
        let first = self.features.predicted_spawns.as_ref()?.counts[at];
        let count = (first..Entity::SPAWNS_PER_TICK).find(|&count| !is_taken(count))?;
        let key = key(count);
        self.features.predicted_spawns.as_mut()?.counts[at] = count + 1;
        Some(key)
    }
}
