//! Hands each effect to the players who see its entity, or could have since the last snapshot.
//!
//! The game's relevance has the last word on every such entity, also on one that has died or left
//! the radius.

use super::lane::{LANE, carriage};
use super::raising::{InWorld, Raised};
use crate::connection::Reliable;
use crate::ids::{Owner, TableSlot};
use crate::schema::Sizes;
use crate::server::hooks::ServerHooks;
use crate::server::wanted::Wanted;
use crate::server::{Seat, Server, ServerConfig};
use crate::storage::{Storage, stored};
use crate::world::{MessageHeader, Slot, World};
use crate::{Entity, Player};

/// The places in a slot's `seen`.
const BEFORE: usize = 0;
const SINCE: usize = 1;

stored! {
    /// Scratch space that serves each player in turn.
    pub(crate) struct Witnesses(sizes: &Sizes) {
        per_slot {
            /// The entity that the player had there before this snapshot, and the one that they
            /// could see since.
            seen: [TableSlot => [Entity; 2]; sizes.table.slots],
        }
        values {
            /// How many of the entities in the player's interest are there for more than their
            /// effects.
            lasting: usize = 0,
        }
    }
}

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        Witnesses::size(sizes)
            + Raised::size(sizes, config.effect_queue)
            + config.players as u64 * Reliable::size(carriage(sizes, config.backlog))
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        server.features.effects = Some(Witnesses::new(sizes, storage));
        server.world.features.effects =
            Some(Raised::new(sizes, server.config.effect_queue, storage));
        server.world.add_hooks(const { &(&InWorld as _) });
        for seat in server.seats.all.iter_mut() {
            seat.lanes.states.effects = Some(Reliable::new(
                carriage(sizes, server.config.backlog),
                storage,
            ));
            seat.lanes.add(&LANE);
        }
    }

    fn after_snapshot(&self, server: &mut Server) {
        if let Some(raised) = &mut server.world.features.effects {
            raised.is_seen.fill(0);
        }
    }

    fn gather(
        &self,
        Server {
            world,
            seats,
            wanted,
            features,
            ..
        }: &mut Server,
        player: Player,
    ) {
        if let Some(witnesses) = &mut features.effects {
            witnesses.before(world, &seats.all[player.index()], wanted, player);
        }
    }

    fn weighed(
        &self,
        Server {
            world,
            seats,
            wanted,
            features,
            hooks,
            ..
        }: &mut Server,
        player: Player,
    ) {
        // It is taken out, so that the other features can be asked meanwhile.
        if let Some(mut witnesses) = features.effects.take() {
            let is_shown = |at| hooks.iter().any(|it| it.shows(features, world, player, at));
            witnesses.take_verdicts(world, &mut seats.all[player.index()], wanted, is_shown);
            features.effects = Some(witnesses);
        }
    }

    fn scoped(
        &self,
        Server {
            world,
            seats,
            features,
            ..
        }: &mut Server,
        player: Player,
    ) {
        let (Some(witnesses), Some(raised)) = (&mut features.effects, &mut world.features.effects)
        else {
            return;
        };
        let seat = &mut seats.all[player.index()];
        seat.scope
            .entities()
            .for_each(|entity| raised.is_seen[entity.slot()] = 1);
        world.tallies.dropped_effects += witnesses.after(world, seat, Owner::of(player));
    }

    fn end_snapshot(&self, server: &mut Server) {
        if let Some(raised) = &mut server.world.features.effects {
            raised.queue.truncate(0);
        }
    }
}

impl Witnesses<'_> {
    /// Call it once the player's interest is gathered. It adds the entities whose effects the
    /// player could have seen, for the game to weigh. The game can read a dead one for that long.
    pub fn before(&mut self, world: &mut World, seat: &Seat, wanted: &mut Wanted, player: Player) {
        self.lasting = wanted.len;
        if world.raised_effects().next().is_none() {
            return;
        }
        let viewer = Owner::of(player);
        let named = world
            .raised_effects()
            .filter(|(effect, _)| !effect.entity.is_none());
        named.for_each(|(effect, _)| self.seen[effect.entity.slot()] = [Entity::NONE; 2]);
        seat.scope
            .entities()
            .for_each(|entity| self.seen[entity.slot()][BEFORE] = entity);
        for position in 0.. {
            let Some((effect, _)) = world
                .features
                .effects
                .as_ref()
                .and_then(|it| it.queue.get(position))
            else {
                break;
            };
            let Some(at) = world.table.find(effect.entity) else {
                continue;
            };
            let slot = world.table.slots()[at];
            let came_and_went = slot.has(Slot::FRESH) && !slot.is_alive();
            let could_see = effect.player == viewer
                || self.seen[at][BEFORE] == slot.id
                || came_and_went && wanted.view.holds(world, at);
            if !could_see {
                continue;
            }
            self.seen[at][SINCE] = slot.id;
            let mut next = Some(at);
            while let Some(at) = next {
                wanted.add(world, at, viewer);
                world.table.exhume(at);
                next = world.chain(at).nth(1);
            }
        }
    }

    /// Call it once the game has weighed the interest. It notes what that hid, and takes out what
    /// was added. An entity is not hidden if another feature says that it `is_shown`.
    pub fn take_verdicts(
        &mut self,
        world: &World,
        seat: &mut Seat,
        wanted: &mut Wanted,
        is_shown: impl Fn(TableSlot) -> bool,
    ) {
        let Wanted {
            weights,
            listed,
            len,
            ..
        } = wanted;
        for (effect, _) in world.raised_effects() {
            let Some(at) = world.table.find(effect.entity) else {
                continue;
            };
            let seen = &mut self.seen[at];
            let is_visible = |at| weights[at] != 0.0 || is_shown(at);
            if !seen.contains(&effect.entity) || world.chain(at).all(is_visible) {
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

    /// Call it once the scope is brought up to the snapshot. It queues the snapshot's effects for
    /// the seat, and returns how many found no room.
    pub fn after(&mut self, world: &World, seat: &mut Seat, viewer: Owner) -> u64 {
        if seat.is_withheld || world.raised_effects().next().is_none() {
            return 0;
        }
        seat.scope
            .entities()
            .for_each(|entity| self.seen[entity.slot()][SINCE] = entity);
        let mut dropped = 0;
        for (mut effect, counts) in world
            .raised_effects()
            .filter(|(effect, _)| self.is_for(viewer, effect, world))
        {
            if effect.spawner == viewer {
                effect.entity = Entity::from_bits(effect.alias);
            }
            let is_queued = seat
                .lanes
                .states
                .effects
                .as_mut()
                .is_some_and(|lane| lane.sender.queue.push_copy(effect, counts));
            dropped += u64::from(!is_queued);
        }
        dropped
    }

    fn is_for(&self, viewer: Owner, effect: &MessageHeader, world: &World) -> bool {
        if effect.team().is_some() && effect.team() != world.team_of(viewer) {
            return false;
        }
        // Once another entity has its slot, the game cannot be asked about it.
        let is_replaced = || world.table.find(effect.entity).is_none();
        effect.entity.is_none()
            || self.seen[effect.entity.slot()].contains(&effect.entity)
            || effect.player == viewer && is_replaced()
    }
}
