//! Finds a player's body among what they own: the ship, and not its bullets.

use bytemuck::{Pod, Zeroable};

use crate::Entity;
use crate::ids::TableSlot;
use crate::time::TickNumber;
use crate::world::{Slot, World};

/// After so many seconds with no body, what seemed a projectile may be the next one, such as a car.
const MOURNING: i64 = 3;

/// Where a player looks from.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Focus {
    /// One who has no body for a while goes on looking from where the last one was.
    pub at: [f32; 3],
    body: Entity,
    /// A bit for each kind that has been their body.
    bodies: u64,
    /// A bit for each other kind that was spawned for them while they had a body.
    projectiles: u64,
    /// The last snapshot's tick at which they had a body of the usual sort.
    last_had: TickNumber,
}

impl Focus {
    /// Moves to the player's body. That is of the first kind in the schema which the game steps
    /// with inputs, or failing that of the first kind. A projectile is none.
    pub fn follow(&mut self, world: &World, owned: impl Iterator<Item = TableSlot> + Clone) {
        let kinds = world
            .layout
            .kinds()
            .iter()
            .filter(|kind| world.layout.position(kind).is_some());
        let placed = kinds.fold(0, |all, kind| all | 1_u64 << kind.number());
        let steered = Some(world.controlled_kinds & placed)
            .filter(|&kinds| kinds != 0)
            .unwrap_or(placed);
        let is_in = |kinds: u64, slot: &Slot| kinds >> slot.kind & 1 != 0;
        let owned = owned
            .map(|at| (at, &world.table.slots()[at]))
            .filter(|(_, slot)| is_in(placed, slot));

        if owned
            .clone()
            .any(|(_, slot)| slot.id == self.body && is_in(steered, slot))
        {
            let spawned = owned.clone().filter(|(_, slot)| slot.spawner == slot.owner);
            self.projectiles |=
                spawned.fold(0, |all, (_, slot)| all | 1 << slot.kind) & !self.bodies;
        }
        let likely = if self.bodies == 0 {
            placed
        } else {
            self.bodies | steered & !self.projectiles
        };
        let is_likely = |slot: &Slot| is_in(likely, slot) || slot.spawner != slot.owner;
        let has_mourned = world.tick - self.last_had > MOURNING * i64::from(world.layout.tick_rate);
        let possible = if has_mourned {
            steered | !self.projectiles
        } else {
            0
        };
        let candidates = owned.filter(|(_, slot)| is_likely(slot) || is_in(possible, slot));
        let best = candidates.min_by_key(|(_, slot)| {
            (
                !is_likely(slot),
                !is_in(steered, slot),
                slot.kind,
                slot.id != self.body,
            )
        });
        let Some((at, slot)) = best else { return };
        self.at = world.position(at).unwrap_or(self.at);
        if is_likely(slot) {
            self.body = slot.id;
            self.bodies |= 1 << slot.kind;
            self.last_had = world.tick;
        }
    }
}
