//! The server's picture of one client's slots: who is in each, and which snapshots of them it has.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::relevance::Relevance;
use crate::Entity;
use crate::ids::Owner;
use crate::schema::{Kind, Sizes};
use crate::storage::stored;
use crate::wire::{Birth, Lens};
use crate::world::{Slot, World};

/// A freed slot rests this many snapshots if it can, because the client still draws its last occupant.
const COOLING: u8 = 16;
/// In a full view, a newcomer must outweigh an entity by this much to take its place.
const INCUMBENCY: f32 = 1.25;

#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Use(u8);

impl Use {
    pub const FREE: Self = Self(0);
    pub const LIVE: Self = Self(1);
    /// Its entity is gone, and the client has not acknowledged that.
    pub const GONE: Self = Self(2);
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sight {
    /// A bit for each age of snapshot that carried it, and for each that the client acknowledged.
    pub sent: u64,
    pub acked: u64,
    pub birth: Birth,
    /// Grows by the entity's weight with each snapshot that leaves it out.
    pub priority: f32,
    pub state: Use,
    pub lens: Lens,
    /// Travels in the first packet: the client owns or predicts it, or may think so still.
    pub is_core: u8,
    pub is_deferred: u8,
    padding: u32,
}

impl Sight {
    /// Whether the two are coded alike, unless only one is still.
    #[inline]
    pub fn stands_like(&self, other: &Self) -> bool {
        let standing = |sight: &Self| {
            u32::from_le_bytes([sight.state.0, bytemuck::cast(sight.lens), sight.is_core, sight.is_deferred])
        };
        self.acked == other.acked && standing(self) == standing(other)
    }

    /// Makes the next packets say afresh what is in the slot.
    fn restate(&mut self, state: Use) {
        (self.state, self.sent, self.acked, self.is_deferred) = (state, 0, 0, 0);
    }

    fn show(&mut self, slot: &Slot, kind: &Kind, viewer: Owner) {
        self.restate(Use::LIVE);
        self.birth = Birth { id: slot.id, key: slot.key, owner: slot.owner, ..self.birth };
        self.lens = Lens::new(slot.owner == viewer, kind.is_predicted_by(viewer, slot.owner));
        self.is_core |= u8::from(self.lens != Lens::WATCHER);
    }
}

stored! {
    pub(super) struct View(sizes: &Sizes) {
        slices {
            pub sights: [Sight; sizes.view.slots],
            /// For each kind, the index past the last one ever used.
            used: [u16; sizes.kinds],
            /// For each kind while a snapshot is prepared: how many are wanted, or where to look for a slot.
            tally: [u16; sizes.kinds],
        }
        values {
            /// The most entities of one kind that the client can hold.
            limit: usize = 0,
            /// A bit for each kind that has a core entity.
            pub core_kinds: u64 = 0,
            pub visible: usize = 0,
            pub overflows: u64 = 0,
        }
    }
}

impl View<'_> {
    pub fn reset(&mut self, limit: usize) {
        self.sights.fill(Sight { birth: Birth { age: u8::MAX, ..Birth::default() }, ..Sight::default() });
        self.used.fill(0);
        (self.limit, self.core_kinds, self.visible, self.overflows) = (limit, 0, 0, 0);
    }

    #[inline]
    pub fn used(&self, kind: &Kind) -> Range<usize> {
        0..self.used[kind.number()].into()
    }

    /// The entities in view.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.sights.iter().filter(|sight| sight.state == Use::LIVE).map(|sight| sight.birth.id)
    }

    /// Moves on by one snapshot, to hold what `wanted` lists. It uses up the weights.
    pub fn update(&mut self, world: &World, wanted: &mut Relevance, viewer: Owner) {
        if world.layout.kinds().iter().any(|kind| self.room(kind) < wanted.len.min(kind.table.len())) {
            self.trim(world, wanted);
        }
        (self.core_kinds, self.visible) = (0, 0);
        for kind in world.layout.kinds() {
            self.keep(world, kind, wanted, viewer);
        }
        if self.visible < wanted.len {
            self.tally.fill(0);
            for slot in wanted.listed[..wanted.len].iter().map(|&slot| usize::from(slot)) {
                let weight = core::mem::take(&mut wanted.weights[slot]);
                if weight > 0.0 {
                    self.admit(world.kind_at(slot), &world.table.slots[slot], weight, viewer);
                }
            }
        }
        wanted.len = 0;
    }

    fn room(&self, kind: &Kind) -> usize {
        kind.view.len().min(self.limit)
    }

    /// Ages the kind's slots, keeps those that are still wanted, and zeroes their weights.
    fn keep(&mut self, world: &World, kind: &Kind, wanted: &mut Relevance, viewer: Owner) {
        let (slots, weights, mut has_core, mut visible) = (&*world.table.slots, &mut *wanted.weights, 0, 0);
        let used = kind.view.slots_of(&self.used(kind));
        for sight in &mut self.sights[used] {
            (sight.sent, sight.acked) = (sight.sent << 1, sight.acked << 1);
            sight.birth.age = sight.birth.age.saturating_add(1);
            if sight.state == Use::FREE {
                continue;
            }
            let at = sight.birth.id.slot();
            let weight = weights[at];
            // The usual case needs no look at the world's slot, which would be a cache miss.
            if !wanted.is_reshaped && sight.state == Use::LIVE && sight.is_core == 0 && weight != 0.0 {
                (sight.priority, weights[at], visible) = (sight.priority + weight.abs(), 0.0, visible + 1);
                continue;
            }
            let slot = &slots[at];
            let exists = slot.id == sight.birth.id && slot.is_alive();
            if exists && (weight > 0.0 || (weight < 0.0 && sight.state == Use::LIVE)) {
                if sight.state == Use::GONE {
                    sight.birth.age = 0;
                }
                if sight.state == Use::GONE || slot.owner != sight.birth.owner || slot.key != sight.birth.key
                {
                    sight.show(slot, kind, viewer);
                } else if sight.is_core != 0 && sight.lens == Lens::WATCHER && sight.acked != 0 {
                    (sight.is_core, sight.sent) = (0, 0);
                }
                sight.priority += weight.abs();
                weights[at] = 0.0;
                visible += 1;
            } else if sight.state == Use::LIVE {
                sight.restate(Use::GONE);
                (sight.birth.age, sight.birth.left_view) = (0, exists.into());
            } else if sight.acked != 0 {
                (sight.state, sight.is_core, sight.lens) = (Use::FREE, 0, Lens::WATCHER);
            }
            has_core |= sight.is_core;
        }
        self.core_kinds |= u64::from(has_core) << kind.number();
        self.visible += visible;
    }

    fn admit(&mut self, kind: &Kind, slot: &Slot, weight: f32, viewer: Owner) {
        let (room, number) = (self.room(kind), kind.number());
        let sights = &mut self.sights[kind.view.slots_of(&(0..room))];
        let is_cool =
            |index: &usize| sights[*index].state == Use::FREE && sights[*index].birth.age >= COOLING;
        let cool = (self.tally[number].into()..room).find(is_cool);
        self.tally[number] = cool.unwrap_or(room) as u16;
        // An entity that only left the view could come back elsewhere before the client hears that it left.
        let has_died = |sight: &Sight| sight.state == Use::GONE && sight.birth.left_view == 0;
        let not_live =
            (0..room).filter(|&index| sights[index].state == Use::FREE || has_died(&sights[index]));
        let Some(index) = cool.or_else(|| not_live.max_by_key(|&index| sights[index].birth.age)) else {
            self.overflows += 1;
            return;
        };
        let sight = &mut sights[index];
        sight.show(slot, kind, viewer);
        (sight.birth.age, sight.priority) = (0, weight);
        self.core_kinds |= u64::from(sight.is_core) << number;
        self.used[number] = self.used[number].max(index as u16 + 1);
        self.visible += 1;
    }

    /// Where more of a kind are wanted than the client can hold, drops the lightest.
    fn trim(&mut self, world: &World, wanted: &mut Relevance) {
        let (weights, listed) = (&mut *wanted.weights, &mut wanted.listed[..wanted.len]);
        let kind_of = |slot: u16| usize::from(world.table.slots[usize::from(slot)].kind);
        self.tally.fill(0);
        listed.iter().for_each(|&slot| self.tally[kind_of(slot)] += 1);
        if world.layout.kinds().iter().all(|kind| usize::from(self.tally[kind.number()]) <= self.room(kind)) {
            return;
        }
        for entity in self.entities().filter(|entity| world.history.ids[entity.slot()] == *entity) {
            weights[entity.slot()] = weights[entity.slot()].abs() * INCUMBENCY;
        }
        listed.sort_unstable_by(|&a, &b| {
            weights[usize::from(b)].total_cmp(&weights[usize::from(a)]).then(a.cmp(&b))
        });
        self.tally.fill(0);
        for &slot in &*listed {
            let (kind, weight) = (kind_of(slot), &mut weights[usize::from(slot)]);
            self.tally[kind] += 1;
            if *weight > 0.0 && usize::from(self.tally[kind]) > self.room(&world.layout.kinds()[kind]) {
                *weight = 0.0;
                self.overflows += 1;
            }
        }
    }
}
