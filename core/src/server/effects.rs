//! Hands each effect to the players who see its entity, or could have since the last snapshot.
//!
//! The game's relevance has the last word on every such entity, also on one that has died or left the radius.

use super::interest::{Interest, Wanted};
use super::seat::Seat;
use crate::ids::{Owner, TableSlot};
use crate::schema::Sizes;
use crate::storage::stored;
use crate::world::{MessageHeader, Slot};
use crate::{Entity, Player, World};

/// The places in a slot's `seen`.
const BEFORE: usize = 0;
const SINCE: usize = 1;

stored! {
    /// Scratch space that serves each player in turn.
    pub(super) struct Witnesses(sizes: &Sizes) {
        per_slot {
            /// The entity that the player had there before this snapshot, and the one that they could see since.
            seen: [TableSlot => [Entity; 2]; sizes.with_effects(sizes.table.slots)],
        }
        values {
            /// How many of the entities in the player's interest are there for more than their effects.
            lasting: usize = 0,
        }
    }
}

impl Witnesses<'_> {
    /// Call it once the player's interest is gathered. It adds the entities whose effects the player could have seen,
    /// for the game to weigh. A dead one comes back to life for that long.
    pub fn before(
        &mut self,
        world: &mut World,
        seat: &Seat,
        interest: &mut Interest,
        player: Player,
    ) {
        self.lasting = interest.wanted.len;
        if world.effects.len() == 0 {
            return;
        }
        let viewer = Owner::of(player);
        let named = world
            .effects
            .iter()
            .filter(|(effect, _)| !effect.entity.is_none());
        named.for_each(|(effect, _)| self.seen[effect.entity.slot()] = [Entity::NONE; 2]);
        seat.scope
            .entities()
            .for_each(|entity| self.seen[entity.slot()][BEFORE] = entity);
        for position in 0..world.effects.len() {
            let Some((effect, _)) = world.effects.get(position) else {
                break;
            };
            let Some(at) = world.table.find(effect.entity) else {
                continue;
            };
            let slot = world.table.slots()[at];
            let came_and_went = slot.has(Slot::FRESH) && !slot.is_alive();
            let could_see = effect.player == viewer
                || self.seen[at][BEFORE] == slot.id
                || came_and_went && interest.wanted.view.holds(world, at);
            if !could_see {
                continue;
            }
            self.seen[at][SINCE] = slot.id;
            let mut next = Some(at);
            while let Some(at) = next {
                interest.add(world, at, viewer);
                world.table.set_flag(at, Slot::ALIVE, true);
                next = world.chain(at).nth(1);
            }
        }
    }

    /// Call it once the game has weighed the interest. It notes what that hid, and takes out what was added.
    pub fn take_verdicts(&mut self, world: &World, seat: &mut Seat, interest: &mut Interest) {
        let Wanted {
            weights,
            listed,
            len,
            ..
        } = &mut interest.wanted;
        for (effect, _) in world.effects.iter() {
            let Some(at) = world.table.find(effect.entity) else {
                continue;
            };
            let seen = &mut self.seen[at];
            if !seen.contains(&effect.entity) || world.chain(at).all(|at| weights[at] != 0.0) {
                continue;
            }
            if seen[BEFORE] == effect.entity && !world.table.slots()[at].is_alive() {
                seat.scope.withhold_last_state(effect.entity);
            }
            *seen = seen.map(|entity| {
                if entity == effect.entity {
                    Entity::NONE
                } else {
                    entity
                }
            });
        }
        listed[self.lasting..*len]
            .iter()
            .for_each(|&at| weights[at] = 0.0);
        *len = self.lasting;
    }

    /// Call it once the scope is brought up to the snapshot. It queues the snapshot's effects for the seat, and returns
    /// how many found no room.
    pub fn after(&mut self, world: &World, seat: &mut Seat, viewer: Owner) -> u64 {
        if world.effects.len() == 0 {
            return 0;
        }
        seat.scope
            .entities()
            .for_each(|entity| self.seen[entity.slot()][SINCE] = entity);
        let mut dropped = 0;
        for (mut effect, counts) in world
            .effects
            .iter()
            .filter(|(effect, _)| self.is_for(viewer, effect, world))
        {
            if effect.spawner == viewer {
                effect.entity = Entity::from_bits(effect.alias);
            }
            let is_queued = seat.channel.effects.sender.queue.push_copy(effect, counts);
            dropped += u64::from(!is_queued);
        }
        dropped
    }

    fn is_for(&self, viewer: Owner, effect: &MessageHeader, world: &World) -> bool {
        // Once another entity has its slot, the game cannot be asked about it.
        let is_replaced = || world.table.find(effect.entity).is_none();
        effect.entity.is_none()
            || self.seen[effect.entity.slot()].contains(&effect.entity)
            || effect.player == viewer && is_replaced()
    }
}
