//! One client's scope: the entities that it is sent, and which of them get a slot.

use core::ops::Range;

use super::entry::{Entry, Review, State, Viewer};
use crate::Entity;
use crate::ids::{Owner, ScopeSlot, SlotNumber, TableSlot};
use crate::schema::{Kind, Sizes};
use crate::server::wanted::Wanted;
use crate::storage::stored;
use crate::time::SnapshotNumber;
use crate::wire::{Cut, Presence, roster_share};
use crate::world::{Slot, World};

/// A freed slot rests as many snapshots as it can, because the client still draws its last
/// occupant. A newcomer takes the first that has rested for the first of these, and failing that
/// for the next.
const COOLING: [u8; 4] = [16, 6, 2, 0];
/// A snapshot is a *cut* if entities come in it, and either so many die, or more than a few and more
/// than survive. The client then shows what went and what came in one frame.
const MANY: usize = 64;
const FEW: usize = 3;
/// In a full scope, a newcomer must outweigh an entity by this much to take its place.
const INCUMBENCY: f32 = 1.25;

stored! {
    pub(crate) struct Scope(sizes: &Sizes) {
        per_slot {
            pub(crate) entries: [ScopeSlot => Entry; sizes.scope.slots],
        }
        slices {
            /// For each kind, the index past the last one ever used.
            used: [u16; sizes.kinds],
            /// For each kind while a snapshot is prepared: how many are wanted, or where to look
            /// for a slot.
            tally: [u32; sizes.kinds],
        }
        values {
            /// The most entities of one kind that the client can hold.
            limit: usize = 0,
            /// The [`roster_share`]s of the entities in scope, added up.
            roster: u16 = 0,
            /// The client has yet to acknowledge one of them.
            has_newcomers: bool = false,
            /// A bit for each kind that has an entity in the predicted set.
            pub predicted_kinds: u64 = 0,
            /// The last snapshot that replaced much of the view, until the client has all of that.
            cut: Option<(SnapshotNumber, u16)> = None,
            /// How many entities in scope have died since the last snapshot.
            died: usize = 0,
            pub visible: usize = 0,
            pub overflows: u64 = 0,
        }
    }
}

impl Scope<'_> {
    pub fn reset(&mut self, limit: usize) {
        self.entries.fill(Entry {
            presence: Presence {
                age: u8::MAX,
                ..Presence::default()
            },
            ..Entry::default()
        });
        self.used.fill(0);
        self.limit = limit;
        self.roster = 0;
        self.has_newcomers = false;
        self.predicted_kinds = 0;
        self.cut = None;
        self.visible = 0;
        self.overflows = 0;
    }

    #[inline]
    pub fn used(&self, kind: &Kind) -> Range<usize> {
        0..self.used[kind.number()].into()
    }

    /// The entities in scope.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.entries
            .iter()
            .filter(|entry| entry.state == State::LIVE)
            .map(|entry| entry.presence.id)
    }

    /// What lets the client tell whether it has all of those, while it may not.
    pub fn roster(&self) -> Option<u16> {
        self.has_newcomers.then_some(self.roster)
    }

    /// Moves on by one snapshot, to hold what `wanted` lists. It uses up the weights.
    pub fn update(
        &mut self,
        world: &World,
        wanted: &mut Wanted,
        have_slots_changed: bool,
        player: Owner,
    ) {
        let viewer = Viewer {
            player,
            predicting: world.predicting(),
            world,
        };
        self.has_newcomers = false;
        if world
            .layout
            .kinds()
            .iter()
            .any(|kind| self.room(kind) < wanted.len.min(kind.table.len()))
        {
            self.trim(world, wanted);
        }
        self.predicted_kinds = 0;
        self.visible = 0;
        self.died = 0;
        for kind in world.layout.kinds() {
            self.keep(kind, wanted, have_slots_changed, viewer);
        }
        let survivors = self.visible;
        if self.visible < wanted.len {
            self.tally.fill(0);
            for slot in wanted.listed[..wanted.len].iter().copied() {
                let weight = core::mem::take(&mut wanted.weights[slot]);
                if weight > 0.0 {
                    self.admit(
                        world.kind_at(slot),
                        &world.table.slots()[slot],
                        weight,
                        viewer,
                        world.history.newest,
                    );
                }
            }
        }
        wanted.len = 0;
        let is_much = self.died >= MANY || self.died > survivors.max(FEW);
        let begins = (is_much && self.visible > survivors).then_some(world.history.newest);
        if let Some(cut) = self.cut.map(|(cut, _)| cut).or(begins) {
            self.follow_cut(cut, world.history.newest);
        }
    }

    fn follow_cut(&mut self, cut: SnapshotNumber, newest: SnapshotNumber) {
        let age = newest - cut;
        let mut survivors = 0_u16;
        let mut is_unheard = false;
        for entry in self
            .entries
            .iter()
            .filter(|entry| entry.state != State::FREE)
        {
            let since = i64::from(entry.presence.age);
            is_unheard |= entry.acked == 0 && since == age;
            if entry.state == State::LIVE && since > age {
                survivors = survivors.wrapping_add(roster_share(entry.presence.id));
            }
        }
        // An entry's age counts no further.
        self.cut = (is_unheard && age < u8::MAX.into()).then_some((cut, survivors));
    }

    /// What each packet of the `newest` snapshot says of a cut.
    pub fn cut(&self, newest: SnapshotNumber) -> Option<Cut> {
        self.cut.map(|(cut, survivors)| Cut {
            age: (newest - cut) as u8,
            survivors,
        })
    }

    fn room(&self, kind: &Kind) -> usize {
        kind.scope.len().min(self.limit)
    }

    /// Ages the kind's slots, keeps those that are still wanted, and zeroes their weights.
    fn keep(&mut self, kind: &Kind, wanted: &mut Wanted, have_slots_changed: bool, viewer: Viewer) {
        let may_have_changed = have_slots_changed || kind.is_switchable() || kind.has_team_cells();
        let mut review = Review {
            kind,
            viewer,
            view: wanted.view,
            roster: self.roster,
            died: 0,
            has_newcomers: false,
            has_predicted: 0,
        };
        let weights = &mut *wanted.weights;
        let mut visible = 0;
        let used = kind.scope.slots_of(&self.used(kind));
        for entry in &mut self.entries[used] {
            entry.presence.age = entry.presence.age.saturating_add(1);
            if entry.state == State::FREE {
                continue;
            }
            let weight = &mut weights[entry.presence.id.slot().get()];
            // Most entries need no review, whose look at the world's slots is a cache miss.
            let is_settled = !may_have_changed
                && entry.state == State::LIVE
                && entry.in_predicted_set == 0
                && entry.acked != 0
                && *weight != 0.0;
            if is_settled || review.keeps(entry, *weight) {
                entry.priority += core::mem::take(weight).abs();
                visible += 1;
            }
        }
        self.roster = review.roster;
        self.died += review.died;
        self.predicted_kinds |= u64::from(review.has_predicted) << kind.number();
        self.visible += visible;
        self.has_newcomers |= review.has_newcomers;
    }

    /// For a server that has taken over, and so has no snapshot that the client has acknowledged.
    /// Returns whether all entries suit that server's world.
    #[cfg(feature = "record")]
    pub fn restate_all(&mut self, world: &World) -> bool {
        self.cut = None;
        world.layout.kinds().iter().all(|kind| {
            let entries = &mut self.entries[kind.scope.slots()];
            usize::from(self.used[kind.number()]) <= entries.len()
                && entries.iter_mut().all(|entry| {
                    entry.restate(entry.state, world.history.newest + 1);
                    entry.presence.has_last_state &= u8::from(entry.state == State::LIVE);
                    let id = entry.presence.id;
                    let is_of_kind = id.is_server_made() && kind.table.slots().contains(&id.slot());
                    entry.state == State::FREE
                        || is_of_kind && crate::wire::Relation::ALL.contains(&entry.relation)
                })
        })
    }

    /// Has word of the entity's death go without the state in which it died.
    pub fn withhold_last_state(&mut self, entity: Entity) {
        for entry in self
            .entries
            .iter_mut()
            .filter(|entry| entry.presence.id == entity)
        {
            entry.presence.has_last_state = 0;
        }
    }

    fn admit(
        &mut self,
        kind: &Kind,
        slot: &Slot,
        weight: f32,
        viewer: Viewer,
        snapshot: SnapshotNumber,
    ) {
        let room = self.room(kind);
        let number = kind.number();
        let entries = &mut self.entries[kind.scope.slots_of(&(0..room))];
        // An entity that only left the scope could come back elsewhere before the client hears that
        // it left.
        let has_died = |entry: &Entry| entry.state == State::GONE && entry.presence.left_view == 0;
        let is_open = |turn: &usize| {
            let round = turn / room;
            let entry = &entries[turn % room];
            entry.presence.age >= COOLING[round]
                && (entry.state == State::FREE || round > 0 && has_died(entry))
        };
        // The search goes on from where the last one stopped, so refilling the whole scope stays
        // linear.
        let turns = room * COOLING.len();
        let found = (self.tally[number] as usize..turns).find(is_open);
        self.tally[number] = found.unwrap_or(turns) as u32;
        let Some(index) = found.map(|turn| turn % room) else {
            self.overflows += 1;
            return;
        };
        let entry = &mut entries[index];
        // A client that may still have the slot's last entity would take this one's last state for
        // that one's.
        entry.presence.has_last_state = (entry.state == State::FREE).into();
        entry.show(slot, kind, viewer, snapshot);
        entry.presence.age = 0;
        self.roster = self.roster.wrapping_add(roster_share(slot.id));
        self.has_newcomers = true;
        entry.priority = weight;
        self.predicted_kinds |= u64::from(entry.in_predicted_set) << number;
        self.used[number] = self.used[number].max(index as u16 + 1);
        self.visible += 1;
    }

    /// Where more of a kind are wanted than the client can hold, drops the lightest.
    fn trim(&mut self, world: &World, wanted: &mut Wanted) {
        let weights = &mut wanted.weights;
        let listed = &mut wanted.listed[..wanted.len];
        let kind_of = |slot: TableSlot| usize::from(world.table.slots()[slot].kind);
        self.tally.fill(0);
        // What is hidden must have no bearing on what is sent.
        listed
            .iter()
            .for_each(|&slot| self.tally[kind_of(slot)] += u32::from(weights[slot] != 0.0));
        if world
            .layout
            .kinds()
            .iter()
            .all(|kind| self.tally[kind.number()] as usize <= self.room(kind))
        {
            return;
        }
        for entity in self
            .entities()
            .filter(|entity| world.history.ids[entity.slot().in_server_history()] == *entity)
        {
            weights[entity.slot()] = weights[entity.slot()].abs() * INCUMBENCY;
        }
        listed.sort_unstable_by(|&a, &b| weights[b].total_cmp(&weights[a]).then(a.cmp(&b)));
        self.tally.fill(0);
        for &slot in &*listed {
            let kind = kind_of(slot);
            let weight = &mut weights[slot];
            self.tally[kind] += 1;
            if *weight > 0.0 && self.tally[kind] as usize > self.room(&world.layout.kinds()[kind]) {
                *weight = 0.0;
                self.overflows += 1;
            }
        }
    }
}
