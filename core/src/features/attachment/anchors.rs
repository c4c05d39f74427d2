//! Tells the engine where a child is: its parent is its anchor.

use super::calls::{MAX_CHAIN, parent_cell, pose_in};
use super::stepping_over::{count_jumps, pass_on_teleports};
use crate::ids::TableSlot;
use crate::world::{Anchors, Replacements, Rows, States, World, WorldHooks};
use crate::{Entity, Vec3};

pub(super) struct InWorld;

impl WorldHooks for InWorld {
    fn end_work(&self, world: &mut World, succeeded: bool) {
        if succeeded {
            pass_on_teleports(world);
        }
    }

    fn commit(&self, world: &mut World) {
        if world.work.is_idle() {
            pass_on_teleports(world);
        }
    }

    fn despawn(&self, world: &mut World, at: TableSlot) {
        world.release_children(at);
    }

    fn anchors(&self) -> Option<&'static dyn Anchors> {
        Some(&Self)
    }
}

impl Anchors for InWorld {
    fn anchor(&self, world: &World, at: TableSlot) -> Entity {
        world.parent_at(at)
    }

    fn position(&self, world: &World, at: TableSlot) -> Vec3 {
        world.pose_at(at).position
    }

    fn convert(&self, world: &mut World, at: TableSlot, old: Entity) {
        world.convert_pose(at, old, world.parent_at(at));
    }

    fn resolve(&self, world: &World, at: TableSlot, states: States) -> Replacements {
        let mut words = Replacements::new();
        let pose = pose_in(world, at, states, MAX_CHAIN);
        pose.write(&world.layout, world.kind_at(at), &mut |cell, word| {
            words.extend([(cell as u16, word)])
        });
        words
    }

    fn jumps(&self, world: &World, at: TableSlot, rows: Rows) -> i32 {
        let kind = world.kind_at(at);
        let count = |cell| rows.get(cell, kind.table.index(at));
        count_jumps(parent_cell(&world.layout, kind), count)
    }
}
