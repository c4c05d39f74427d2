//! Interest: which entities matter to a player, and how much. One scratch space serves each player in turn.

mod family;
mod focus;
mod grid;
mod wanted;

use core::iter::successors;

use family::Families;
use focus::Focus;
use grid::{Grid, position};
use wanted::{NEAREST_WEIGHT, OWNED};
pub(super) use wanted::{Sphere, Wanted};

use crate::ids::{Owner, SlotNumber, TableSlot};
use crate::schema::Sizes;
use crate::storage::stored;
use crate::world::{Slot, World};
use crate::{Entity, Player};

/// An entity in scope stays there until it is this much further than the radius, so that it does not flicker.
const LINGER: f32 = 1.1;
const MAX_WEIGHT: f32 = 1e6;

stored! {
    pub(super) struct Interest(sizes: &Sizes, players: usize) {
        per_slot {
            /// Links the slots that one player owns into a list. A link is a slot plus one, or zero for the end.
            next_owned: [TableSlot => u16; sizes.table.slots],
        }
        slices {
            first_owned: [u16; players],
            focuses: [Focus; players],
        }
        parts {
            pub wanted: Wanted(sizes),
            grid: Grid(sizes),
            families: Families(sizes),
        }
    }
}

impl Interest<'_> {
    pub fn join(&mut self, player: Player) {
        self.focuses[player.index()] = Focus::default();
    }

    /// Gets ready to gather from the snapshot that was just recorded.
    pub fn prepare(&mut self, world: &World, have_slots_changed: bool) {
        if have_slots_changed {
            self.first_owned.fill(0);
            for kind in world.layout.kinds().iter().rev() {
                for at in world
                    .table
                    .used(kind)
                    .rev()
                    .map(|index| kind.table.slot(index))
                {
                    let slot = &world.table.slots()[at];
                    if let Some(owner) = slot.owner.player().filter(|_| slot.is_alive()) {
                        self.next_owned[at] = core::mem::replace(
                            &mut self.first_owned[owner.index()],
                            at.get() as u16 + 1,
                        );
                    }
                }
            }
        }
        self.families.link(world);
        let radii = world
            .players
            .present()
            .map(|row| world.players.viewpoint(row).radius);
        if let Some(radius) = radii.filter(|radius| radius.is_finite()).reduce(f32::min) {
            self.grid.rebuild(world, radius);
        }
    }

    /// Lists what `player` owns and what is near them.
    pub fn gather(&mut self, world: &World, player: Player) {
        let Wanted {
            weights,
            listed,
            len,
            view,
        } = &mut self.wanted;
        let listed = &mut **listed;
        listed[..*len].iter().for_each(|&slot| weights[slot] = 0.0);
        let follow = |link: u16| link.checked_sub(1).map(|slot| TableSlot::new(slot.into()));
        let owned = successors(follow(self.first_owned[player.index()]), |&slot| {
            follow(self.next_owned[slot])
        });

        let viewpoint = world.players.viewpoint(player.index());
        let focus = &mut self.focuses[player.index()];
        if viewpoint.has_focus != 0 {
            focus.at = viewpoint.focus;
        } else if !viewpoint.follows.is_none() {
            let followed = world.slot_of(viewpoint.follows).ok();
            focus.at = followed
                .and_then(|slot| position(world, slot))
                .unwrap_or(focus.at);
        } else if viewpoint.radius.is_finite() || !world.predicting.is_empty() {
            focus.follow(world, owned.clone());
        }
        let (focus, radius) = (focus.at, viewpoint.radius);
        *view = Sphere {
            centre: focus.into(),
            radius,
        };

        let mut count = 0;
        for kind in world
            .layout
            .kinds()
            .iter()
            .filter(|kind| radius.is_infinite() || world.layout.position(kind).is_none())
        {
            let used = world.table.used(kind);
            let ids = &world.history.ids[kind.history.slots_of(&used)];
            for ((weight, id), index) in weights[kind.table.slots_of(&used)]
                .iter_mut()
                .zip(ids)
                .zip(used)
            {
                *weight = if id.is_none() { 0.0 } else { 1.0 };
                listed[count] = kind.table.slot(index);
                count += usize::from(!id.is_none());
            }
        }
        if radius.is_finite() {
            let per_square_unit = 1.0 / (radius * radius);
            self.grid.search(focus, radius * LINGER, |points| {
                // About half of these are too far, unpredictably, so the loop has no branch on that.
                for point in points {
                    let [x, y, z] = [0, 1, 2].map(|axis| point.at[axis] - focus[axis]);
                    let far = (x * x + y * y + z * z) * per_square_unit;
                    let is_near = far <= LINGER * LINGER;
                    let weight =
                        (NEAREST_WEIGHT - (NEAREST_WEIGHT - 1.0) * far).copysign(1.0 - far);
                    weights[point.slot] = f32::from_bits(weight.to_bits() * u32::from(is_near));
                    listed[count] = point.slot;
                    count += usize::from(is_near);
                }
            });
        }
        *len = count;
        let revealed = world
            .players
            .revealed(player.index())
            .iter()
            .filter(|entity| !entity.is_none());
        let revealed = revealed.filter_map(|&entity| world.slot_of(entity).ok());
        for (slot, weight) in owned
            .map(|slot| (slot, OWNED))
            .chain(revealed.map(|slot| (slot, 1.0)))
        {
            self.wanted.raise(slot, weight);
            // A child cannot be drawn without its parents. Those are not the player's, so the game may hide them.
            world
                .chain(slot)
                .skip(1)
                .for_each(|parent| self.wanted.raise(parent, weight.min(MAX_WEIGHT)));
        }
        self.families.add_children(&mut self.wanted);
    }

    /// Once the game has weighed the interest: hides the children of what it hid, and decides what the player predicts.
    pub fn settle(
        &mut self,
        world: &mut World,
        player: Player,
        is_in_scope: impl Fn(&World, TableSlot) -> bool,
    ) {
        self.families
            .hide_children(world, &mut self.wanted, |slot| is_in_scope(world, slot));
        let row = player.index();
        let own_radius = world.players.viewpoint(row).predict_within;
        let listed = if world.predicting.is_empty() {
            &[]
        } else {
            &self.wanted.listed[..self.wanted.len]
        };
        for &at in listed {
            let (slot, kind) = (&world.table.slots()[at], world.kind_at(at));
            if !kind.is_switchable() {
                continue;
            }
            let within = if own_radius.is_nan() {
                world.layout.predict_within[kind.number()]
            } else {
                own_radius
            };
            let radius = if world.predicting.get(row, at.get()) {
                within * LINGER
            } else {
                within
            };
            let is_near = || {
                radius > 0.0
                    && Sphere {
                        radius,
                        ..self.wanted.view
                    }
                    .holds(world, at)
            };
            if slot.owner == Owner::of(player)
                || slot.has(Slot::ALWAYS_PREDICTED)
                || !slot.has(Slot::NEVER_PREDICTED) && is_near()
            {
                world.predicting.set(row, at.get()..at.get() + 1);
            } else {
                world.predicting.clear(row, at.get());
            }
        }
    }

    /// Lists one more entity, living or not, unless it is listed.
    pub fn add(&mut self, world: &World, slot: TableSlot, viewer: Owner) {
        if self.wanted.weights[slot] == 0.0 {
            self.wanted.raise(
                slot,
                if world.table.slots()[slot].owner == viewer {
                    OWNED
                } else {
                    1.0
                },
            );
        }
    }

    /// Multiplies the weight of each listed entity that the player does not own by the game's.
    #[inline]
    pub fn weigh(&mut self, world: &World, mut rule: impl FnMut(Entity) -> f32) {
        let Wanted {
            weights,
            listed,
            len,
            ..
        } = &mut self.wanted;
        for &slot in &listed[..*len] {
            let weight = &mut weights[slot];
            let factor = if *weight == OWNED {
                1.0
            } else {
                rule(world.table.slots()[slot].id)
            };
            if factor != 1.0 {
                *weight = if factor > 0.0 {
                    (*weight * factor).clamp(-MAX_WEIGHT, MAX_WEIGHT)
                } else {
                    0.0
                };
            }
        }
    }
}
