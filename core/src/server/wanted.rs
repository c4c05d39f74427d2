//! What one player should see, and how urgently. One scratch space serves each player in turn.

use crate::ids::{Owner, SlotNumber, TableSlot};
use crate::schema::{Group, Kind, Sizes};
use crate::storage::stored;
use crate::world::World;
use crate::{Entity, Player, Vec3};

/// An entity at the centre of a view is this many times as urgent as one at its edge.
pub(crate) const NEAREST_WEIGHT: f32 = 4.0;
/// The most that the game can make of a weight.
pub(crate) const MAX_WEIGHT: f32 = 1e6;
/// The weight of what the player owns, which the game is not asked about.
const OWNED: f32 = 1e9;
/// What is within some radius counts as that until it is this much further, so that it does not
/// flicker.
pub(crate) const LINGER: f32 = 1.1;

/// Where a player looks from, and how far.
#[derive(Clone, Copy)]
pub(crate) struct Sphere {
    pub(crate) centre: Vec3,
    pub(crate) radius: f32,
}

impl Sphere {
    const EVERYWHERE: Self = Self {
        centre: Vec3::ZERO,
        radius: f32::INFINITY,
    };

    /// Whether the entity in that slot, living or not, is within it. One with no position is.
    pub fn holds(self, world: &World, slot: TableSlot) -> bool {
        world
            .position(slot)
            .is_none_or(|at| self.centre.distance(at.into()) <= self.radius)
    }
}

stored! {
    /// Links the slots that each player owns into a list. A link is a slot plus one, or zero for
    /// the end.
    pub(crate) struct Owners(sizes: &Sizes, players: usize) {
        per_slot {
            next: [TableSlot => u16; sizes.table.slots],
        }
        slices {
            first: [u16; players],
        }
    }
}

impl Owners<'_> {
    pub fn link(&mut self, world: &World) {
        self.first.fill(0);
        for kind in world.layout.kinds().iter().rev() {
            for at in world
                .table
                .used(kind)
                .rev()
                .map(|index| kind.table.slot(index))
            {
                let slot = &world.table.slots()[at];
                if let Some(owner) = slot.owner.player().filter(|_| slot.is_alive()) {
                    self.next[at] =
                        core::mem::replace(&mut self.first[owner.index()], at.get() as u16 + 1);
                }
            }
        }
    }

    pub fn slots_of(&self, player: Player) -> impl Iterator<Item = TableSlot> + Clone {
        core::iter::successors(follow(self.first[player.index()]), |&slot| {
            follow(self.next[slot])
        })
    }
}

fn follow(link: u16) -> Option<TableSlot> {
    link.checked_sub(1).map(|slot| TableSlot::new(slot.into()))
}

stored! {
    /// The entities that one player should see. Their scope uses it up.
    pub(crate) struct Wanted(sizes: &Sizes, players: usize) {
        per_slot {
            /// Zero is irrelevant. Below zero is relevant only if it is in scope already.
            pub weights: [TableSlot => f32; sizes.table.slots],
        }
        slices {
            /// The slots whose weights may not be zero. There is a spare place, so that a loop can
            /// write first and decide afterwards whether to count it.
            pub listed: [TableSlot; sizes.table.slots + 1],
        }
        parts {
            pub owners: Owners(sizes, players),
        }
        values {
            pub len: usize = 0,
            pub view: Sphere = Sphere::EVERYWHERE,
        }
    }
}

impl Wanted<'_> {
    pub fn clear(&mut self) {
        self.listed[..self.len]
            .iter()
            .for_each(|&slot| self.weights[slot] = 0.0);
        self.len = 0;
    }

    /// Hides all but the singletons, even what the player owns.
    pub fn withhold(&mut self, world: &World) {
        for &slot in &self.listed[..self.len] {
            if !world.kind_at(slot).is(Group::Singleton) {
                self.weights[slot] = 0.0;
            }
        }
    }

    /// Lists every entity of a kind that the newest snapshot has. None of them may be listed yet.
    pub fn list_all(&mut self, world: &World, kind: &Kind) {
        let used = world.table.used(kind);
        let ids = &world.history.ids[kind.history.slots_of(&used)];
        let weights = &mut self.weights[kind.table.slots_of(&used)];
        let mut empty = 0_u32;
        for (weight, id) in weights.iter_mut().zip(ids) {
            *weight = if id.is_none() { 0.0 } else { 1.0 };
            empty += u32::from(id.is_none());
        }
        let listed = &mut self.listed[self.len..][..ids.len()];
        let pool = kind.table;
        let slots = (0..ids.len()).map(|index| pool.slot(index));
        if empty == 0 {
            // This loop vectorises.
            listed
                .iter_mut()
                .zip(slots)
                .for_each(|(place, slot)| *place = slot);
        } else {
            let occupied = slots.zip(ids).filter(|(_, id)| !id.is_none());
            listed
                .iter_mut()
                .zip(occupied)
                .for_each(|(place, (slot, _))| *place = slot);
        }
        self.len += ids.len() - empty as usize;
    }

    pub fn list_owned(&mut self, player: Player) {
        let mut link = self.owners.first[player.index()];
        while let Some(slot) = follow(link) {
            self.raise(slot, OWNED);
            link = self.owners.next[slot];
        }
    }

    /// Gives an entity at least that weight, and lists it if it had none.
    pub(crate) fn raise(&mut self, slot: TableSlot, weight: f32) {
        self.listed[self.len] = slot;
        self.len += usize::from(self.weights[slot] == 0.0);
        self.weights[slot] = if self.weights[slot] == 0.0 {
            weight
        } else {
            self.weights[slot].max(weight)
        };
    }

    /// Lists one more entity, living or not, unless it is listed.
    pub fn add(&mut self, world: &World, slot: TableSlot, viewer: Owner) {
        if self.weights[slot] == 0.0 {
            self.raise(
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
        } = self;
        let slots = world.table.slots();
        for &slot in &listed[..*len] {
            // With nothing that can panic, the compiler drops the loop for a game that has no rule.
            let (Some(weight), Some(occupant)) =
                (weights.get_mut(slot.get()), slots.get(slot.get()))
            else {
                continue;
            };
            let factor = if *weight == OWNED {
                1.0
            } else {
                rule(occupant.id)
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
