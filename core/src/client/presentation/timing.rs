//! When to report what the server has sent, so that what happened in one tick is shown together.

use bytemuck::{Pod, Zeroable};

use super::events::{Entry, Events, Sort};
use super::visibility::Visible;
use crate::Entity;
use crate::checkpoint::kept;
use crate::client::replication::Replica;
use crate::connection::Mailbox;
use crate::ids::HistorySlot;
use crate::time::{Micros, SECOND, SnapshotNumber};
use crate::world::{MessageHeader, World};

/// How long news waits for the rest of its tick, which may have been lost or put off.
pub(crate) const PATIENCE: Micros = SECOND;

/// What the frame shows of the server's state.
#[derive(Clone, Copy)]
pub(crate) struct Shown<'s> {
    pub world: &'s World<'s>,
    pub replica: &'s Replica<'s>,
    /// The last snapshot that the drawn time has reached.
    pub reached: SnapshotNumber,
    /// The frame's time. Once the connection has ended there is none, since nothing may wait any
    /// more.
    pub now: Option<Micros>,
}

/// Reports one lane's messages, each when its tick is drawn.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Delivery {
    /// Since when the first message has waited for its state, if it `is_held`.
    held_since: Micros,
    is_held: u32,
    /// How many at the front of the lane the last frame was done with.
    reported: u32,
}

impl Delivery {
    pub fn reported(&self) -> usize {
        self.reported as usize
    }

    fn held_since(&self) -> Option<Micros> {
        (self.is_held != 0).then_some(self.held_since)
    }

    #[cfg(feature = "record")]
    pub fn is_sound(&self) -> bool {
        crate::checkpoint::TIME.contains(&self.held_since)
    }

    pub fn forget_reported(&mut self, lane: &mut dyn Mailbox) {
        lane.pop(core::mem::take(&mut self.reported) as usize);
    }

    /// Adds an entry like `pattern` for each message whose turn has come. `is_ready` says whether
    /// what a message of some snapshot speaks of is drawn.
    pub fn report(
        &mut self,
        shown: &Shown,
        (lane, pattern): (&dyn Mailbox, Entry),
        events: &mut Events,
        is_ready: &mut dyn FnMut(&MessageHeader, SnapshotNumber) -> bool,
    ) {
        let interval = shown.world.send_interval;
        let is_overdue = shown
            .now
            .zip(self.held_since())
            .is_some_and(|(now, since)| now - since >= PATIENCE);
        let mut snapshot = SnapshotNumber::MIN;
        self.reported = 0;
        while let Some(header) = lane.header(self.reported()) {
            // The order is kept, even if a message is dated before the one ahead of it.
            snapshot = snapshot.max(interval.next_snapshot(header.tick));
            if header.flags & MessageHeader::KNOWN == 0 {
                if shown.now.is_some() && snapshot > shown.reached {
                    return;
                }
                if shown.now.is_some() && !is_overdue && !is_ready(&header, snapshot) {
                    if let Some(since) = self.held_since().or(shown.now) {
                        self.held_since = since;
                        self.is_held = 1;
                    }
                    return;
                }
                self.is_held = 0;
                if !events.push(pattern.at(interval.tick_of(snapshot), self.reported())) {
                    return;
                }
            }
            self.reported += 1;
        }
    }
}

impl Shown<'_> {
    /// Whether the slot's entity is drawn as it was in that snapshot, or later.
    pub fn is_drawn_since(&self, slot: HistorySlot, snapshot: SnapshotNumber) -> bool {
        self.replica
            .is_drawn_since(&self.world.history, slot, snapshot, self.reached)
    }

    /// Reports `SpawnsComplete`, unless an entity on the screen refers to one that is still to
    /// appear. Returns whether it did. Once it `is_overdue`, it waits only for entities that have
    /// not come.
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
    struct Delivery { held_since in TIME, is_held, reported }
}
