//! When to report what the server has sent, so that what happened in one tick is shown together.

use super::events::{Entry, Events, Sort};
use super::visibility::Visible;
use crate::Entity;
use crate::checkpoint::kept;
use crate::client::prediction::WAS_PREDICTED;
use crate::client::replication::Replica;
use crate::ids::{HistorySlot, SlotNumber};
use crate::schema::Group;
use crate::time::{Micros, SECOND, SnapshotNumber};
use crate::world::{MessageHeader, World};

/// How long news waits for the rest of its tick, which may have been lost or put off.
pub(super) const PATIENCE: Micros = SECOND;

/// What the frame shows of the server's state.
#[derive(Clone, Copy)]
pub(super) struct Shown<'s> {
    pub world: &'s World<'s>,
    pub replica: &'s Replica<'s>,
    /// The last snapshot that the drawn time has reached.
    pub reached: SnapshotNumber,
}

/// What waits in one lane.
#[derive(Clone, Copy, Default)]
pub(super) struct Lane {
    /// Since when the first message has waited for its state.
    held_since: Option<Micros>,
}

impl Lane {
    /// Reports the messages or effects whose tick is drawn, and returns how many of the `inbox` it used. With no
    /// time `now`, the connection has ended and none waits.
    pub fn report(
        &mut self,
        shown: Shown,
        number: usize,
        inbox: &mut dyn Iterator<Item = MessageHeader>,
        now: Option<Micros>,
        events: &mut Events,
    ) -> usize {
        let interval = shown.world.send_interval;
        let is_overdue = now
            .zip(self.held_since)
            .is_some_and(|(now, since)| now - since >= PATIENCE);
        let (mut snapshot, mut all_drawn) = (SnapshotNumber::MIN, SnapshotNumber::MIN);
        let mut used = 0;
        for (position, header) in inbox.enumerate() {
            used = position + 1;
            // The order is kept, even if a message is dated before the one ahead of it.
            snapshot = snapshot.max(interval.next_snapshot(header.tick));
            if header.flags & WAS_PREDICTED != 0 {
                continue;
            }
            if now.is_some() && snapshot > shown.reached {
                return position;
            }
            if now.is_some() && !is_overdue && !shown.has_state(&header, snapshot, &mut all_drawn) {
                self.held_since = self.held_since.or(now);
                return position;
            }
            self.held_since = None;
            if !events.push(Entry::received(
                interval.tick_of(snapshot),
                number,
                position,
            )) {
                return position;
            }
        }
        used
    }
}

impl Shown<'_> {
    /// Whether what a message or an effect of that snapshot speaks of is drawn. A message may speak of anything.
    /// `all_drawn` keeps the last snapshot of which everything was found to be.
    fn has_state(
        &self,
        header: &MessageHeader,
        snapshot: SnapshotNumber,
        all_drawn: &mut SnapshotNumber,
    ) -> bool {
        let Self {
            world,
            replica,
            reached,
        } = *self;
        let is_drawn = |slot| replica.is_drawn_since(&world.history, slot, snapshot, reached);
        if world.layout.records()[usize::from(header.record)].is(Group::Effect) {
            let slot = world
                .find(world.handle_for_key(header.entity))
                .and_then(|slot| {
                    let kind = world.kind_at(slot);
                    Some(kind.table.index(slot))
                        .filter(|&index| index < kind.scope.len())
                        .map(|index| kind.history.slot(index))
                });
            return slot.map_or(replica.complete_through >= snapshot, is_drawn);
        }
        if snapshot > *all_drawn
            && replica.complete_through >= snapshot
            && replica
                .confirmed
                .is_some_and(|state| state.snapshot >= snapshot)
            && (0..replica.occupants.len())
                .map(HistorySlot::new)
                .all(is_drawn)
        {
            *all_drawn = snapshot;
        }
        snapshot <= *all_drawn
    }

    /// Reports `SpawnsComplete`, unless an entity on the screen refers to one that is still to appear. Returns
    /// whether it did. Once it `is_overdue`, it waits only for entities that have not come.
    pub fn complete_spawns(
        &self,
        is_overdue: bool,
        visible: &Visible,
        drawn: &[i32],
        events: &mut Events,
    ) -> bool {
        let Self { world, replica, .. } = *self;
        let has_everything = replica.complete_through == world.history.newest;
        let is_to_come = |target: Entity| {
            !target.is_none()
                && visible.slot_of(world, target).is_none()
                && (!has_everything || !is_overdue && world.contains(target))
        };
        let mut kinds = world.layout.kinds().iter();
        let waits = kinds.any(|kind| {
            world.layout.references(kind).any(|at| {
                let mut shown = world
                    .table
                    .used(kind)
                    .filter(|&index| !visible.ids[kind.table.slot(index)].is_none());
                shown.any(|index| is_to_come(Entity::from_word(drawn[kind.table.word(at, index)])))
            })
        });
        !waits && events.push(Entry::of(Sort::SpawnsComplete))
    }
}

kept! {
    struct Lane { held_since }
}
