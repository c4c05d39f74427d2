//! Finds a player's body among what they own: the ship, and not its bullets.

use bytemuck::{Pod, Zeroable};

use super::grid::position;
use crate::Entity;
use crate::ids::TableSlot;
use crate::world::{Slot, World};

/// Where a player looks from.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Focus {
    /// One who has no body for a while goes on looking from where the last one was.
    pub at: [f32; 3],
    body: Entity,
    /// A bit for each kind that has been their body.
    bodies: u64,
    /// A bit for each other kind that was spawned for them while they had a body.
    projectiles: u64,
}

impl Focus {
    /// Moves to the player's body. That is of the first kind in the schema which the game steps with inputs, or
    /// failing that of the first kind, and never a projectile.
    pub fn follow(&mut self, world: &World, owned: impl Iterator<Item = TableSlot> + Clone) {
        let kinds = world.layout.kinds().iter().filter(|kind| world.layout.position(kind).is_some());
        let placed = kinds.fold(0, |all, kind| all | 1_u64 << kind.number());
        let steered = Some(world.controlled_kinds & placed).filter(|&kinds| kinds != 0).unwrap_or(placed);
        let is_in = |kinds: u64, slot: &Slot| kinds >> slot.kind & 1 != 0;
        let owned = owned.map(|at| (at, &world.table.slots()[at])).filter(|(_, slot)| is_in(placed, slot));

        if owned.clone().any(|(_, slot)| slot.id == self.body && is_in(steered, slot)) {
            let spawned = owned.clone().filter(|(_, slot)| slot.spawner == slot.owner);
            self.projectiles |= spawned.fold(0, |all, (_, slot)| all | 1 << slot.kind) & !self.bodies;
        }
        let may_be_body = if self.bodies == 0 { placed } else { self.bodies | steered & !self.projectiles };
        let was_handed_over = |slot: &Slot| slot.spawner != slot.owner;
        let candidates = owned.filter(|(_, slot)| is_in(may_be_body, slot) || was_handed_over(slot));
        let best =
            candidates.min_by_key(|(_, slot)| (!is_in(steered, slot), slot.kind, slot.id != self.body));
        let Some((at, slot)) = best else { return };
        self.at = position(world, at).unwrap_or(self.at);
        self.body = slot.id;
        self.bodies |= 1 << slot.kind;
    }
}
