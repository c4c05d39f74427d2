//! Attached entities come into a player's view with their parents, and leave it with them.

use core::iter::successors;

use crate::Entity;
use crate::ids::{SlotNumber, TableSlot};
use crate::schema::Sizes;
use crate::server::wanted::{MAX_WEIGHT, NEAREST_WEIGHT, Wanted};
use crate::storage::stored;
use crate::world::World;

stored! {
    /// Links each entity's children into a list. A link is a slot plus one, or zero for the end.
    pub(crate) struct Families(sizes: &Sizes) {
        per_slot {
            first_child: [TableSlot => u16; sizes.table.slots],
            next_child: [TableSlot => u16; sizes.table.slots],
        }
        values {
            has_any: bool = false,
        }
    }
}

impl Families<'_> {
    pub fn link(&mut self, world: &World) {
        self.first_child.fill(0);
        self.has_any = false;
        for child in world.attachables() {
            if let Some(parent) = world.ancestry(child).nth(1) {
                self.next_child[child] =
                    core::mem::replace(&mut self.first_child[parent], child.get() as u16 + 1);
                self.has_any = true;
            }
        }
    }

    /// Lists the parents of all that is listed, since a child cannot be drawn without them. The
    /// game may hide a parent even if the child is the player's.
    pub fn add_parents(&self, world: &World, wanted: &mut Wanted) {
        for nth in (0..wanted.len).filter(|_| self.has_any) {
            let child = wanted.listed[nth];
            let weight = wanted.weights[child].min(MAX_WEIGHT);
            world
                .ancestry(child)
                .skip(1)
                .for_each(|parent| wanted.raise(parent, weight));
        }
    }

    /// Lists the children of all that is listed, and theirs, with their parents' weights.
    pub fn add_children(&self, wanted: &mut Wanted) {
        let follow = |link: u16| link.checked_sub(1).map(|slot| TableSlot::new(slot.into()));
        let mut done = 0;
        while self.has_any && done < wanted.len {
            let parent = wanted.listed[done];
            for child in successors(follow(self.first_child[parent]), |&child| {
                follow(self.next_child[child])
            }) {
                wanted.raise(child, wanted.weights[parent].min(NEAREST_WEIGHT));
            }
            done += 1;
        }
    }

    /// Hides the children of parents that the player will not have, even the player's own: those
    /// would tell where the parent is.
    pub fn hide_children(
        &self,
        world: &World,
        wanted: &mut Wanted,
        in_scope: impl Iterator<Item = Entity>,
    ) {
        if !self.has_any {
            return;
        }
        // What lingers stays if the player has it, so any that still lingers after this is new.
        for entity in in_scope.filter(|&it| world.table.slots()[it.slot()].id == it) {
            wanted.weights[entity.slot()] = wanted.weights[entity.slot()].abs();
        }
        for &slot in &wanted.listed[..wanted.len] {
            if wanted.weights[slot] < 0.0 && self.first_child[slot] != 0 {
                wanted.weights[slot] = 0.0;
            }
        }
        for &slot in &wanted.listed[..wanted.len] {
            if world
                .ancestry(slot)
                .skip(1)
                .any(|parent| wanted.weights[parent] == 0.0)
            {
                wanted.weights[slot] = 0.0;
            }
        }
    }
}
