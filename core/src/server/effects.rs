//! Hands each effect to the players who see its entity, or could have since the last snapshot.

use super::interest::{Interest, Wanted};
use super::seat::Seat;
use crate::ids::{Owner, TableSlot};
use crate::schema::Sizes;
use crate::storage::stored;
use crate::world::Slot;
use crate::{Entity, Player, World};

stored! {
    /// Scratch space that serves each player in turn.
    pub(super) struct Witnesses(sizes: &Sizes) {
        per_slot {
            /// The entity that the player's scope had there before this snapshot, and the one that it has after.
            seen: [TableSlot => [Entity; 2]; sizes.with_effects(sizes.table.slots)],
        }
        values {
            /// How many of the entities in the player's interest are truly alive.
            lasting: usize = 0,
        }
    }
}

impl Witnesses<'_> {
    /// Call it once the player's interest is gathered. An entity that has come and gone since the last snapshot comes
    /// back to life while the game weighs that, so that the usual rules say who could have seen it.
    pub fn before(&mut self, world: &mut World, seat: &Seat, interest: &mut Interest, player: Player) {
        self.lasting = interest.wanted.len;
        if world.effects.len() == 0 {
            return;
        }
        let named = world.effects.iter().filter(|(effect, _)| !effect.entity.is_none());
        named.for_each(|(effect, _)| self.seen[effect.entity.slot()] = [Entity::NONE; 2]);
        seat.scope.entities().for_each(|entity| self.seen[entity.slot()][0] = entity);
        for (effect, _) in world.effects.iter().filter(|(effect, _)| !effect.entity.is_none()) {
            let at = effect.entity.slot();
            let slot = world.table.slots()[at];
            let is_unseen = slot.has(Slot::FRESH) && effect.player != Owner::of(player);
            if slot.id == effect.entity && !slot.is_alive() && is_unseen && interest.add(world, at) {
                world.table.set_flag(at, Slot::ALIVE, true);
            }
        }
    }

    /// Call it once the game has weighed the interest, to take those entities out of it again.
    pub fn take_passing(&mut self, world: &World, interest: &mut Interest) {
        let Wanted { weights, listed, len, .. } = &mut interest.wanted;
        for &at in &listed[self.lasting..*len] {
            if core::mem::take(&mut weights[at]) > 0.0 {
                self.seen[at][1] = world.table.slots()[at].id;
            }
        }
        *len = self.lasting;
    }

    /// Call it once the scope is brought up to the snapshot. It queues the snapshot's effects for the seat, and returns how many found no room.
    pub fn after(&mut self, world: &World, seat: &mut Seat, viewer: Owner) -> u64 {
        if world.effects.len() == 0 {
            return 0;
        }
        seat.scope.entities().for_each(|entity| self.seen[entity.slot()][1] = entity);
        let mut dropped = 0;
        for (mut effect, counts) in world.effects.iter() {
            let owns = effect.player == viewer;
            if !owns && !effect.entity.is_none() && !self.seen[effect.entity.slot()].contains(&effect.entity)
            {
                continue;
            }
            if effect.spawner == viewer {
                effect.entity = Entity::from_bits(effect.alias);
            }
            let is_queued = seat.channel.effects.sender.queue.push_copy(effect, counts);
            dropped += u64::from(!is_queued);
        }
        dropped
    }
}
