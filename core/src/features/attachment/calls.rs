//! Attaching and detaching.

use super::Pose;
use crate::ids::TableSlot;
use crate::schema::{Kind, Layout, TELEPORTS};
use crate::world::{Slot, States, World};
use crate::{Entity, Error};

/// The most parents above one entity.
pub(crate) const MAX_CHAIN: usize = 16;

/// In a server's slot: something has been attached to it.
const HAS_CHILDREN: u8 = Slot::SPARE[2];

/// In an attachable kind, the cell of its parent. The next counts how often that has changed.
pub(super) fn parent_cell(layout: &Layout, kind: &Kind) -> Option<usize> {
    // Only a relayed input comes after those two.
    let relayed = if kind.relays_input() {
        layout.declared_input().len() + 1
    } else {
        0
    };
    kind.is_relative().then(|| kind.table.cells() - relayed - 2)
}

impl World<'_> {
    /// Puts `child`, whose kind must be [`attachable`](crate::Shape::attachable), on `parent`. It
    /// stays where it is, but in the step its position and its [`rotation`](crate::Field::rotation)
    /// are measured from the parent's from now on. The view and a rewind give them in the world's
    /// terms, as [`pose`](Self::pose) does.
    pub fn attach(&mut self, child: Entity, parent: Entity) -> Result<(), Error> {
        let at = self.attachable_slot(child)?;
        let onto = self.slot_of(parent)?;
        let axes = |at| self.layout.position(self.kind_at(at)).map(|(_, axes)| axes);
        let why = match self.ancestry(onto).take(MAX_CHAIN + 1).count() {
            _ if axes(at) != axes(onto) => {
                "unless the parent has a position with as many axes as the child's"
            }
            _ if self
                .ancestry(onto)
                .take(MAX_CHAIN + 1)
                .any(|above| above == at) =>
            {
                "where it would make a circle"
            }
            length if length + self.height(at) > MAX_CHAIN => {
                "where it would make a chain of more than 16"
            }
            _ => {
                if self.is_server() {
                    self.table.set_flag(onto, HAS_CHILDREN, true);
                }
                self.reparent(at, self.table.slots()[onto].id);
                return Ok(());
            }
        };
        Err(Error::NotAllowed {
            call: "attach",
            why,
        })
    }

    /// Takes `child` off its parent, if it has one, and leaves it where it is.
    pub fn detach(&mut self, child: Entity) -> Result<(), Error> {
        self.reparent(self.attachable_slot(child)?, Entity::NONE);
        Ok(())
    }

    /// What the entity is attached to, if it exists and is.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        Some(self.parent_at(self.slot_of(entity).ok()?)).filter(|parent| !parent.is_none())
    }

    /// Where the entity is in the world, through all of its parents. Its kind needs a position.
    pub fn pose(&self, entity: Entity) -> Result<Pose, Error> {
        let at = self.slot_of(entity)?;
        self.layout
            .position(self.kind_at(at))
            .ok_or(Error::NotAllowed {
                call: "pose",
                why: "on an entity with no position",
            })?;
        Ok(self.pose_at(at))
    }

    pub(crate) fn pose_at(&self, at: TableSlot) -> Pose {
        self.ancestry(at)
            .take(MAX_CHAIN + 1)
            .fold(Pose::default(), |below, at| self.own_pose(at).carry(below))
    }

    /// The slot, and then its parent's, and so on. A client may have a circle for a moment, so this
    /// need not end.
    pub(crate) fn ancestry(&self, at: TableSlot) -> impl Iterator<Item = TableSlot> + Clone {
        core::iter::successors(Some(at), |&at| self.table.find(self.parent_at(at)))
    }

    pub(crate) fn parent_at(&self, at: TableSlot) -> Entity {
        let kind = self.kind_at(at);
        let place =
            parent_cell(&self.layout, kind).map(|cell| kind.table.word(cell, kind.table.index(at)));
        place.map_or(Entity::NONE, |place| {
            Entity::from_word(self.table.words()[place])
        })
    }

    /// Measures an entity's pose from the `new` parent, which was measured from the `old` one.
    pub(crate) fn convert_pose(&mut self, at: TableSlot, old: Entity, new: Entity) {
        let pose_of = |parent| {
            self.table
                .find(parent)
                .map_or(Pose::default(), |at| self.pose_at(at))
        };
        let pose = pose_of(new)
            .inverse()
            .carry(pose_of(old).carry(self.own_pose(at)));
        let kind = *self.kind_at(at);
        let words = self.table.words_mut();
        pose.write(&self.layout, &kind, &mut |cell, word| {
            words[kind.table.word(cell, kind.table.index(at))] = word
        });
    }

    fn attachable_slot(&self, child: Entity) -> Result<TableSlot, Error> {
        let at = self.slot_of(child)?;
        if !self.kind_at(at).is_relative() {
            return Err(Error::NotAllowed {
                call: "attaching or detaching",
                why: "unless the kind is attachable",
            });
        }
        self.require_writable(at).map(|()| at)
    }

    pub(crate) fn own_pose(&self, at: TableSlot) -> Pose {
        let kind = self.kind_at(at);
        Pose::read(&self.layout, kind, &|cell| {
            self.table.words()[kind.table.word(cell, kind.table.index(at))]
        })
    }

    /// Every living entity of an attachable kind.
    pub(crate) fn attachables(&self) -> impl Iterator<Item = TableSlot> {
        let kinds = self.layout.kinds().iter().filter(|kind| kind.is_relative());
        kinds.flat_map(|kind| self.living(kind).map(|(index, _)| kind.table.slot(index)))
    }

    /// The longest chain below an entity.
    fn height(&self, at: TableSlot) -> usize {
        let may_have_children = !self.is_server() || self.table.slots()[at].has(HAS_CHILDREN);
        let depth = |below| {
            self.ancestry(below)
                .take(MAX_CHAIN + 1)
                .position(|above| above == at)
        };
        may_have_children
            .then(|| self.attachables().filter_map(depth).max())
            .flatten()
            .unwrap_or(0)
    }

    fn reparent(&mut self, at: TableSlot, parent: Entity) {
        let old = self.parent_at(at);
        let kind = *self.kind_at(at);
        let Some(cell) = parent_cell(&self.layout, &kind).filter(|_| old != parent) else {
            return;
        };
        self.convert_pose(at, old, parent);
        let words = self.table.words_mut();
        let index = kind.table.index(at);
        words[kind.table.word(cell, index)] = parent.to_word();
        // Its states before and after cannot be blended, as if it had teleported. The second count
        // tells the two apart.
        for place in [TELEPORTS, cell + 1].map(|cell| kind.table.word(cell, index)) {
            words[place] = words[place].wrapping_add(1) & 0xff;
        }
    }

    /// Leaves the children of an entity that is about to go where they are.
    pub(crate) fn release_children(&mut self, parent: TableSlot) {
        let id = self.table.slots()[parent].id;
        if self.is_server() && !self.table.slots()[parent].has(HAS_CHILDREN) {
            return;
        }
        for number in 0..self.layout.kinds().len() {
            let kind = self.layout.kinds()[number];
            let used = if kind.is_relative() {
                self.table.used(&kind)
            } else {
                0..0
            };
            for at in used.map(|index| kind.table.slot(index)) {
                if self.table.slots()[at].is_alive()
                    && self.parent_at(at) == id
                    && self.require_writable(at).is_ok()
                {
                    self.reparent(at, Entity::NONE);
                }
            }
        }
    }
}

/// Where an entity is in those `states`, on up to so many `parents`.
pub(super) fn pose_in(world: &World, at: TableSlot, states: States, parents: usize) -> Pose {
    let kind = world.kind_at(at);
    let mut local = Pose::default();
    let mut parent = None;
    states(at, &mut |word_of| {
        local = Pose::read(&world.layout, kind, word_of);
        parent = parent_cell(&world.layout, kind)
            .and_then(|cell| world.table.find(Entity::from_word(word_of(cell))));
    });
    match parent {
        Some(parent) if parents > 0 => pose_in(world, parent, states, parents - 1).carry(local),
        _ => local,
    }
}
