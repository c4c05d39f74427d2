//! Which entities matter to a player, and how much. One scratch space serves each player in turn.

use core::iter::successors;

use super::grid::{Grid, position};
use crate::schema::Sizes;
use crate::storage::stored;
use crate::world::World;
use crate::{Entity, Player};

/// An entity in view stays there until it is this much further than the radius, so that it does not flicker.
const LINGER: f32 = 1.1;
/// An entity at the focus is this many times as urgent as one at the radius.
const NEAREST_WEIGHT: f32 = 4.0;
const MAX_WEIGHT: f32 = 1e6;
/// Above any weight that the game can give.
const OWNED: f32 = 1e9;

stored! {
    pub(super) struct Relevance(sizes: &Sizes, players: usize) {
        slices {
            /// By slot. Zero is irrelevant, and below zero is relevant only if already in view.
            pub weights: [f32; sizes.table.slots],
            /// The slots whose weights may not be zero, and a spare place.
            pub listed: [u16; sizes.table.slots + 1],
            /// By slot: the entity that the view at hand had there before this snapshot, and has after.
            pub in_view: [[Entity; 2]; if sizes.has_effects { sizes.table.slots } else { 0 }],
            /// By slot: for how many snapshots nothing that watchers are sent has changed.
            pub rested: [u8; sizes.table.slots],
            /// By cell: the last snapshot in which it changed for any entity.
            pub cells_changed: [i64; sizes.cells],
            /// What each player owns, as lists of slots plus one.
            first_owned: [u16; players],
            next_owned: [u16; sizes.table.slots],
        }
        parts {
            grid: Grid(sizes),
        }
        values {
            pub len: usize = 0,
            /// Whether anything has spawned, despawned or changed hands since the snapshot before.
            pub is_reshaped: bool = true,
            reshapings: u32 = 0,
        }
    }
}

impl Relevance<'_> {
    /// Puts the committed world into history as `snapshot`, and gets ready to gather from it.
    pub fn record(&mut self, world: &mut World, snapshot: i64) {
        let World { layout, table, history, .. } = world;
        history.advance(snapshot);
        self.is_reshaped = core::mem::replace(&mut self.reshapings, table.reshapings) != table.reshapings;
        if self.is_reshaped {
            self.first_owned.fill(0);
        }
        for kind in layout.kinds().iter().rev() {
            let used = table.used(kind);
            let rested = &mut self.rested[kind.table.slots_of(&used)];
            rested.iter_mut().for_each(|rested| *rested = rested.saturating_add(1));
            for (at, cell) in layout.cells(kind).iter().enumerate() {
                let (column, counts) = (kind.past.column(at, &used), table.count_rows(kind).part(at, &used));
                history.snapshot_mut(0)[column].copy_from_slice(counts);
                let before = history.rows(kind, 1).part(at, &used);
                if before == counts {
                    continue;
                }
                self.cells_changed[kind.cell_number(at)] = snapshot;
                if cell.is_sent(false) {
                    for (rested, (old, new)) in rested.iter_mut().zip(before.iter().zip(counts)) {
                        *rested *= u8::from(old == new);
                    }
                }
            }
            history.have[kind.past.slots_of(&used)].iter_mut().for_each(|have| *have |= 1);
            for at in kind.table.slots_of(&if self.is_reshaped { used } else { 0..0 }).rev() {
                let slot = &table.slots[at];
                let id = if slot.is_alive() { slot.id } else { Entity::NONE };
                history.have[at] = if history.ids[at] == id { history.have[at] } else { 1 };
                history.ids[at] = id;
                if let Some(owner) = slot.owner.player().filter(|_| slot.is_alive()) {
                    self.next_owned[at] =
                        core::mem::replace(&mut self.first_owned[owner.index()], at as u16 + 1);
                }
            }
        }
        let radii = world.players.iter().filter(|row| row.is_present != 0 && row.radius.is_finite());
        if let Some(radius) = radii.map(|row| row.radius).reduce(f32::min) {
            self.grid.rebuild(world, radius);
        }
    }

    /// Lists what `player` owns and what is near them.
    pub fn gather(&mut self, world: &mut World, player: Player) {
        let (weights, listed, next_owned) = (&mut *self.weights, &mut *self.listed, &*self.next_owned);
        listed[..self.len].iter().for_each(|&slot| weights[usize::from(slot)] = 0.0);
        let first = self.first_owned[player.index()].checked_sub(1);
        let owned = successors(first, |&slot| next_owned[usize::from(slot)].checked_sub(1));

        // A player who owns nothing for a while goes on looking at where they were.
        let own_position = owned.clone().find_map(|slot| position(world, slot.into()));
        let row = &mut world.players[player.index()];
        row.focus = own_position.filter(|_| row.has_focus == 0).unwrap_or(row.focus);
        let (focus, radius, mut len) = (row.focus, row.radius, 0);

        for kind in world
            .layout
            .kinds()
            .iter()
            .filter(|kind| radius.is_infinite() || world.layout.position(kind).is_none())
        {
            let slots = kind.table.slots_of(&world.table.used(kind));
            for ((weight, id), slot) in
                weights[slots.clone()].iter_mut().zip(&world.history.ids[slots.clone()]).zip(slots)
            {
                (*weight, listed[len]) = (if id.is_none() { 0.0 } else { 1.0 }, slot as u16);
                len += usize::from(!id.is_none());
            }
        }
        if radius.is_finite() {
            let per_square_unit = 1.0 / (radius * radius);
            self.grid.search(focus, radius * LINGER, |points| {
                // Half of these are too far, at random, so nothing here branches on that.
                for point in points {
                    let [x, y, z] = [0, 1, 2].map(|axis| point.at[axis] - focus[axis]);
                    let far = (x * x + y * y + z * z) * per_square_unit;
                    let (weight, is_near) =
                        (NEAREST_WEIGHT - (NEAREST_WEIGHT - 1.0) * far, far <= LINGER * LINGER);
                    let bits = weight.copysign(1.0 - far).to_bits() * u32::from(is_near);
                    (weights[point.slot as usize], listed[len]) = (f32::from_bits(bits), point.slot as u16);
                    len += usize::from(is_near);
                }
            });
        }
        for slot in owned {
            listed[len] = slot;
            len += usize::from(core::mem::replace(&mut weights[usize::from(slot)], OWNED) == 0.0);
        }
        self.len = len;
    }

    /// Multiplies the weight of each listed entity that the player does not own by the game's.
    #[inline]
    pub fn weigh(&mut self, world: &World, mut rule: impl FnMut(Entity) -> f32) {
        for &slot in &self.listed[..self.len] {
            let weight = &mut self.weights[usize::from(slot)];
            let factor = if *weight == OWNED { 1.0 } else { rule(world.history.ids[usize::from(slot)]) };
            if factor != 1.0 {
                *weight = if factor > 0.0 { (*weight * factor).clamp(-MAX_WEIGHT, MAX_WEIGHT) } else { 0.0 };
            }
        }
    }
}
