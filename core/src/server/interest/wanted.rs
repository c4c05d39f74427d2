//! What one player should see, and how urgently.

use super::grid::position;
use crate::Vec3;
use crate::ids::TableSlot;
use crate::schema::Sizes;
use crate::storage::stored;
use crate::world::World;

/// An entity at the focus is this many times as urgent as one at the radius.
pub(super) const NEAREST_WEIGHT: f32 = 4.0;
/// The weight of what the player owns: above any that the game can give.
pub(super) const OWNED: f32 = 1e9;

/// Where a player looks from, and how far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sphere {
    pub(super) centre: Vec3,
    pub(super) radius: f32,
}

impl Sphere {
    /// Whether the entity in that slot, living or not, is within it. One with no position is.
    pub fn holds(self, world: &World, slot: TableSlot) -> bool {
        position(world, slot).is_none_or(|at| self.centre.distance(at.into()) <= self.radius)
    }
}

stored! {
    /// The entities that one player should see. Their scope uses it up.
    pub(crate) struct Wanted(sizes: &Sizes) {
        per_slot {
            /// Zero is irrelevant. Below zero is relevant only if it is in scope already.
            pub weights: [TableSlot => f32; sizes.table.slots],
        }
        slices {
            /// The slots whose weights may not be zero. There is a spare place, so that a loop can write
            /// first and decide afterwards whether to count it.
            pub listed: [TableSlot; sizes.table.slots + 1],
        }
        values {
            pub len: usize = 0,
            pub view: Sphere = Sphere::default(),
        }
    }
}

impl Wanted<'_> {
    /// Notes that someone sees these entities, so that their effects have first call on the world's queue.
    pub fn mark_seen(&self, world: &mut World) {
        if !world.is_seen.is_empty() {
            for &slot in &self.listed[..self.len] {
                world.is_seen[slot] |= u8::from(self.weights[slot] != 0.0);
            }
        }
    }

    /// Gives an entity at least that weight, and lists it if it had none.
    pub(super) fn raise(&mut self, slot: TableSlot, weight: f32) {
        self.listed[self.len] = slot;
        self.len += usize::from(self.weights[slot] == 0.0);
        self.weights[slot] = if self.weights[slot] == 0.0 {
            weight
        } else {
            self.weights[slot].max(weight)
        };
    }
}
