//! Hands each effect to the players who see its entity, or just saw it.

use super::seat::Seat;
use crate::ids::{Owner, TableSlot};
use crate::schema::Sizes;
use crate::storage::stored;
use crate::{Entity, World};

stored! {
    /// Scratch space that serves each player in turn.
    pub(super) struct Witnesses(sizes: &Sizes) {
        per_slot {
            /// The entity that the player's scope had there before this snapshot, and the one that it has after.
            seen: [TableSlot => [Entity; 2]; sizes.with_effects(sizes.table.slots)],
        }
    }
}

impl Witnesses<'_> {
    /// Call it before the seat's scope is brought up to the snapshot.
    pub fn before(&mut self, world: &World, seat: &Seat) {
        if world.effects.len() > 0 {
            let named = world.effects.iter().filter(|(effect, _)| !effect.entity.is_none());
            named.for_each(|(effect, _)| self.seen[effect.entity.slot()] = [Entity::NONE; 2]);
            seat.scope.entities().for_each(|entity| self.seen[entity.slot()][0] = entity);
        }
    }

    /// Call it after. It queues the snapshot's effects for the seat, and returns how many found no room.
    pub fn after(&mut self, world: &World, seat: &mut Seat, viewer: Owner) -> u64 {
        if world.effects.len() == 0 {
            return 0;
        }
        seat.scope.entities().for_each(|entity| self.seen[entity.slot()][1] = entity);
        let mut dropped = 0;
        for (mut effect, counts) in world.effects.iter() {
            if effect.player == viewer {
                effect.entity = Entity::from_bits(effect.alias);
            } else if !effect.entity.is_none() && !self.seen[effect.entity.slot()].contains(&effect.entity) {
                continue;
            }
            // Where effects share the messages' queue, half of it is kept for those, which may not be dropped.
            let kept =
                if seat.channel.has_effect_lane() { 0 } else { seat.channel.effect_queue().capacity() / 2 };
            let queue = seat.channel.effect_queue();
            let is_queued = queue.room() > kept && queue.push_copy(effect, counts);
            dropped += u64::from(!is_queued);
        }
        dropped
    }
}
