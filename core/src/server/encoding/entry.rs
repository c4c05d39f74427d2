//! One slot of a client's scope: who is in it, and which snapshots of them the client has.

use bytemuck::{Pod, Zeroable};

use crate::Entity;
use crate::bit_rows::BitRows;
use crate::ids::{Owner, SlotNumber};
use crate::schema::{Kind, TELEPORTS};
use crate::server::wanted::Sphere;
use crate::time::SnapshotNumber;
use crate::wire::{Presence, Relation, roster_share};
use crate::world::{Slot, World};

/// A dead entity's last state is sent in this many snapshots. After those the client has drawn past
/// it.
const LAST_STATE_COPIES: u8 = 3;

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
    pub(super) stated: u32,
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
    pub(super) fn restate(&mut self, state: State, snapshot: SnapshotNumber) {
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
        if ahead > 0 || self.acked == 0 {
            self.acked = self.acked.checked_shl(ahead as u32).unwrap_or(0) | 1;
            self.newest_acked = snapshot;
        } else {
            self.acked |= 1_u64.checked_shl(ahead.unsigned_abs()).unwrap_or(0);
        }
    }

    /// States the entity anew, if it has come back or the client stands otherwise to it.
    fn follow(&mut self, slot: &Slot, kind: &Kind, viewer: Viewer<'_>, snapshot: SnapshotNumber) {
        if self.state == State::GONE
            || slot.owner != self.presence.owner
            || viewer.predicts(slot, kind) != self.relation.predicts()
            || viewer.is_allied(slot, kind) != self.relation.is_allied()
            || viewer.key_of(slot, kind) != self.presence.key
        {
            self.show(slot, kind, viewer, snapshot);
        } else if self.in_predicted_set != 0
            && self.relation == Relation::WATCHER
            && self.acked != 0
        {
            // It moves to another part of the snapshot, so later acknowledgements of earlier ones
            // would mislead.
            self.in_predicted_set = 0;
            self.stated = snapshot.0 as u32;
        }
    }

    pub(super) fn show(
        &mut self,
        slot: &Slot,
        kind: &Kind,
        viewer: Viewer<'_>,
        snapshot: SnapshotNumber,
    ) {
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

/// Brings one kind's entries up to the world, and tallies what that changes in the scope.
pub(super) struct Review<'r> {
    pub kind: &'r Kind,
    pub viewer: Viewer<'r>,
    pub view: Sphere,
    pub roster: u16,
    pub died: usize,
    pub has_newcomers: bool,
    pub has_predicted: u8,
}

impl Review<'_> {
    /// Whether the entry's entity, which has that weight, is in the next snapshot.
    #[inline(never)]
    pub(super) fn keeps(&mut self, entry: &mut Entry, weight: f32) -> bool {
        let world = self.viewer.world;
        let id = entry.presence.id;
        let slot = &world.table.slots()[id.slot()];
        let exists = slot.id == id && slot.is_alive();
        let is_kept = exists && (weight > 0.0 || (weight < 0.0 && entry.state == State::LIVE));
        if is_kept {
            if entry.state == State::GONE {
                entry.presence.age = 0;
                self.roster = self.roster.wrapping_add(roster_share(id));
            }
            entry.follow(slot, self.kind, self.viewer, world.history.newest);
            self.has_newcomers |= entry.acked == 0;
        } else if entry.state == State::LIVE {
            self.dismiss(entry, slot, exists);
        } else if entry.acked != 0 {
            entry.state = State::FREE;
            entry.in_predicted_set = 0;
            entry.relation = Relation::WATCHER;
        } else if entry.presence.age >= LAST_STATE_COPIES {
            entry.presence.has_last_state = 0;
        }
        self.has_predicted |= entry.in_predicted_set;
        is_kept
    }

    /// The entity has died or, if it still `exists`, has left the view.
    fn dismiss(&mut self, entry: &mut Entry, slot: &Slot, exists: bool) {
        let Self { kind, viewer, .. } = *self;
        let world = viewer.world;
        let id = entry.presence.id;
        entry.restate(State::GONE, world.history.newest);
        entry.presence.age = 0;
        entry.presence.left_view = exists.into();
        self.died += usize::from(!exists);
        let is_drawn = !entry.relation.predicts();
        let index = kind.table.index(id.slot());
        let teleports = |age| world.history.rows(kind, age).get(TELEPORTS, index);
        let died_in_sight = slot.id == id
            && !exists
            && teleports(0) == teleports(1)
            && self.view.holds(world, id.slot())
            && viewer.is_allied(slot, kind) == entry.relation.is_allied();
        entry.presence.has_last_state &= u8::from(is_drawn && died_in_sight);
        self.roster = self.roster.wrapping_sub(roster_share(id));
    }
}

#[derive(Clone, Copy)]
pub(super) struct Viewer<'v> {
    pub player: Owner,
    pub predicting: Option<&'v BitRows<'v>>,
    pub world: &'v World<'v>,
}

impl Viewer<'_> {
    fn is_allied(self, slot: &Slot, kind: &Kind) -> bool {
        kind.has_team_cells() && slot.owner != self.player && {
            let [ours, theirs] = [self.player, slot.owner].map(|it| self.world.team_of(it));
            ours.is_some() && ours == theirs
        }
    }

    pub(super) fn predicts(self, slot: &Slot, kind: &Kind) -> bool {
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
