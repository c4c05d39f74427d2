//! One client's scope: the entities that it is sent. For each slot, who is in it, and which
//! snapshots of them the client has.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Entity;
use crate::bit_rows::BitRows;
use crate::ids::{Owner, ScopeSlot, SlotNumber, TableSlot};
use crate::schema::{Kind, Sizes, TELEPORTS};
use crate::server::wanted::Wanted;
use crate::storage::stored;
use crate::time::SnapshotNumber;
use crate::wire::{Cut, Presence, Relation, roster_share};
use crate::world::{Slot, World};

/// A freed slot rests as many snapshots as it can, because the client still draws its last
/// occupant. A newcomer takes the first that has rested for the first of these, and failing that
/// for the next.
const COOLING: [u8; 4] = [16, 6, 2, 0];
/// A dead entity's last state is sent in this many snapshots. After those the client has drawn past
/// it.
const LAST_STATE_COPIES: u8 = 3;
/// A snapshot is a *cut* if entities come in it, and either so many die, or more than a few and more
/// than survive. The client then shows what went and what came in one frame.
const MANY: usize = 64;
const FEW: usize = 3;
/// In a full scope, a newcomer must outweigh an entity by this much to take its place.
const INCUMBENCY: f32 = 1.25;

#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct State(u8);

impl State {
    pub const FREE: Self = Self(0);
    pub const LIVE: Self = Self(1);
    /// Its entity is gone, and the client has not acknowledged that.
    pub const GONE: Self = Self(2);
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Entry {
    /// A bit for each acknowledged snapshot that carried it, counting back from `newest_acked`.
    pub acked: u64,
    /// The low bits of a snapshot's number, as is `stated`.
    pub newest_acked: u32,
    /// Since this snapshot, packets have said the same of who is in the slot.
    stated: u32,
    pub presence: Presence,
    /// Grows by the entity's weight with each snapshot that leaves it out.
    pub priority: f32,
    pub state: State,
    pub relation: Relation,
    /// Travels first, whatever the budget: the client owns or predicts it, or may think so still.
    pub in_predicted_set: u8,
    pub is_deferred: u8,
}

impl Entry {
    /// Whether both entries would be coded by the same operation, provided that both moved or both
    /// are still. Only the `deciding` bits of `acked` count.
    #[inline]
    pub fn is_coded_like(&self, other: &Self, deciding: u64) -> bool {
        let standing = |entry: &Self| {
            u32::from_le_bytes([
                entry.state.0,
                bytemuck::cast(entry.relation),
                entry.in_predicted_set,
                entry.is_deferred,
            ])
        };
        (self.acked ^ other.acked) & deciding == 0
            && self.newest_acked == other.newest_acked
            && standing(self) == standing(other)
    }

    /// Makes the next packets say afresh what is in the slot.
    fn restate(&mut self, state: State, snapshot: SnapshotNumber) {
        *self = Self {
            state,
            stated: snapshot.0 as u32,
            acked: 0,
            is_deferred: 0,
            ..*self
        };
    }

    /// Notes that the client has a packet of that snapshot which carried the slot.
    #[inline]
    pub fn acknowledge(&mut self, snapshot: SnapshotNumber) {
        let snapshot = snapshot.0 as u32;
        let since_stated = snapshot.wrapping_sub(self.stated);
        if since_stated >= 1 << 20 {
            if (since_stated as i32) < 0 {
                return;
            }
            // It trails along, so that this difference never wraps.
            self.stated = snapshot.wrapping_sub(u64::BITS);
        }
        let ahead = snapshot.wrapping_sub(self.newest_acked) as i32;
        if ahead == 1 {
            self.acked = self.acked << 1 | 1;
            self.newest_acked = snapshot;
        } else if ahead > 0 || self.acked == 0 {
            self.acked = self.acked.checked_shl(ahead as u32).unwrap_or(0) | 1;
            self.newest_acked = snapshot;
        } else {
            self.acked |= 1_u64.checked_shl(ahead.unsigned_abs()).unwrap_or(0);
        }
    }

    fn show(&mut self, slot: &Slot, kind: &Kind, viewer: Viewer<'_>, snapshot: SnapshotNumber) {
        self.restate(State::LIVE, snapshot);
        self.presence = Presence {
            id: slot.id,
            key: viewer.key_of(slot, kind),
            owner: slot.owner,
            is_own_spawn: (slot.spawner == viewer.player).into(),
            late: slot.late,
            ..self.presence
        };
        self.relation = Relation::new(slot.owner == viewer.player, viewer.predicts(slot, kind))
            .allied_if(viewer.is_allied(slot, kind));
        self.in_predicted_set |= u8::from(self.relation != Relation::WATCHER);
    }
}

/// Keeps the leading entries that the client only watches and already has, and returns how many
/// they are. This needs no look at the world's slots, which would be cache misses.
#[inline]
fn keep_usual(entries: &mut [Entry], weights: &mut [f32]) -> usize {
    let unusual = entries.iter_mut().position(|entry| {
        if entry.state != State::LIVE || entry.in_predicted_set != 0 || entry.acked == 0 {
            return true;
        }
        let weight = &mut weights[entry.presence.id.slot().get()];
        if *weight == 0.0 {
            return true;
        }
        entry.priority += core::mem::take(weight).abs();
        entry.presence.age = entry.presence.age.saturating_add(1);
        false
    });
    unusual.unwrap_or(entries.len())
}

#[derive(Clone, Copy)]
struct Viewer<'v> {
    player: Owner,
    predicting: Option<&'v BitRows<'v>>,
    world: &'v World<'v>,
}

impl Viewer<'_> {
    fn is_allied(self, slot: &Slot, kind: &Kind) -> bool {
        kind.has_team_cells() && slot.owner != self.player && {
            let [ours, theirs] = [self.player, slot.owner].map(|it| self.world.team_of(it));
            ours.is_some() && ours == theirs
        }
    }

    fn predicts(self, slot: &Slot, kind: &Kind) -> bool {
        match self.player.player().filter(|_| kind.is_switchable()) {
            Some(player) => self
                .predicting
                .is_some_and(|bits| bits.get(player.index(), slot.id.slot().get())),
            None => kind.is_predicted_by(self.player, slot.owner),
        }
    }

    /// A key matches the viewer's own spawn, and seeds the random numbers of one that its spawner
    /// still owns.
    fn key_of(self, slot: &Slot, kind: &Kind) -> Entity {
        let seeds = slot.spawner == slot.owner && self.predicts(slot, kind);
        let matches = slot.spawner == self.player;
        if seeds || matches {
            slot.key
        } else {
            Entity::NONE
        }
    }
}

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
            self.keep(world, kind, wanted, have_slots_changed, viewer);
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
    fn keep(
        &mut self,
        world: &World,
        kind: &Kind,
        wanted: &mut Wanted,
        have_slots_changed: bool,
        viewer: Viewer,
    ) {
        let slots = world.table.slots();
        let weights = &mut *wanted.weights;
        let view = wanted.view;
        let snapshot = world.history.newest;
        let may_have_changed = have_slots_changed || kind.is_switchable() || kind.has_team_cells();
        let mut has_predicted = 0;
        let mut visible = 0;
        let mut has_newcomers = false;
        let used = kind.scope.slots_of(&self.used(kind));
        let mut rest = &mut self.entries[used];
        loop {
            if !may_have_changed {
                let usual = keep_usual(rest, weights);
                visible += usual;
                rest = &mut rest[usual..];
            }
            let Some(entry) = rest.split_off_first_mut() else {
                break;
            };
            entry.presence.age = entry.presence.age.saturating_add(1);
            if entry.state == State::FREE {
                continue;
            }
            let at = entry.presence.id.slot();
            let weight = weights[at.get()];
            let slot = &slots[at];
            let exists = slot.id == entry.presence.id && slot.is_alive();
            if exists && (weight > 0.0 || (weight < 0.0 && entry.state == State::LIVE)) {
                if entry.state == State::GONE {
                    entry.presence.age = 0;
                    self.roster = self.roster.wrapping_add(roster_share(slot.id));
                }
                if entry.state == State::GONE
                    || slot.owner != entry.presence.owner
                    || viewer.predicts(slot, kind) != entry.relation.predicts()
                    || viewer.is_allied(slot, kind) != entry.relation.is_allied()
                    || viewer.key_of(slot, kind) != entry.presence.key
                {
                    entry.show(slot, kind, viewer, snapshot);
                } else if entry.in_predicted_set != 0
                    && entry.relation == Relation::WATCHER
                    && entry.acked != 0
                {
                    // It moves to another part of the snapshot, so later acknowledgements of
                    // earlier ones would mislead.
                    entry.in_predicted_set = 0;
                    entry.stated = snapshot.0 as u32;
                }
                entry.priority += weight.abs();
                weights[at.get()] = 0.0;
                visible += 1;
                has_newcomers |= entry.acked == 0;
            } else if entry.state == State::LIVE {
                entry.restate(State::GONE, snapshot);
                entry.presence.age = 0;
                entry.presence.left_view = exists.into();
                self.died += usize::from(!exists);
                let is_drawn = !entry.relation.predicts();
                let teleports = |age| {
                    world
                        .history
                        .rows(kind, age)
                        .get(TELEPORTS, kind.table.index(at))
                };
                let is_kept = slot.id == entry.presence.id
                    && !exists
                    && teleports(0) == teleports(1)
                    && view.holds(world, at)
                    && viewer.is_allied(slot, kind) == entry.relation.is_allied();
                entry.presence.has_last_state &= u8::from(is_drawn && is_kept);
                self.roster = self.roster.wrapping_sub(roster_share(entry.presence.id));
            } else if entry.acked != 0 {
                entry.state = State::FREE;
                entry.in_predicted_set = 0;
                entry.relation = Relation::WATCHER;
            } else if entry.presence.age >= LAST_STATE_COPIES {
                entry.presence.has_last_state = 0;
            }
            has_predicted |= entry.in_predicted_set;
        }
        self.predicted_kinds |= u64::from(has_predicted) << kind.number();
        self.visible += visible;
        self.has_newcomers |= has_newcomers;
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
                        || is_of_kind && Relation::ALL.contains(&entry.relation)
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
