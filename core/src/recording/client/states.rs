//! Takes a recording's states in place of packets.

use super::side::Standpoint;
use crate::Entity;
use crate::client::replication::{Confirmation, Replica};
use crate::ids::Owner;
use crate::recording::{Occupancy, State};
use crate::schema::Layout;
use crate::time::SnapshotNumber;
use crate::wire::{Op, Presence, Relation, Run};
use crate::world::{History, Slot};

impl Replica<'_> {
    pub(super) fn take_recorded(
        &mut self,
        (state, side, viewer): (&State, Standpoint, Owner),
        snapshot: SnapshotNumber,
        layout: &Layout,
        history: &mut History,
    ) {
        if snapshot <= history.newest {
            return;
        }
        history.advance(snapshot);
        self.news.oldest_age = Some(u32::MAX);
        self.complete_through = snapshot;
        self.confirmed = Some(Confirmation {
            snapshot,
            had_input: true,
            backlog: None,
        });
        for kind in layout.kinds() {
            let occupants = state.occupants(kind);
            let used = 0..occupants.len();
            let spare = history.staging().0;
            for (at, cell) in layout.cells(kind).iter().enumerate() {
                let counts = spare[kind.history.column(at, &used)]
                    .iter_mut()
                    .zip(state.counts(kind).part(at, &used));
                counts.for_each(|(count, &recorded)| *count = cell.within_range(recorded));
            }
            // Those that only move on are taken in runs.
            let mut run_start = 0;
            for index in 0..kind.history.len() {
                let now = occupants.get(index).copied().unwrap_or_default();
                let id = history.ids[kind.history.slot(index)];
                let old = self.occupants[kind.history.slot(index)];
                let is_there = now.is_alive() && !now.id.is_none() && !now.id.is_client_made();
                let is_same = is_there && old.is_live() && (id, old.owner) == (now.id, now.owner);
                if is_same && !now.has(Occupancy::STALE) {
                    continue;
                }
                if run_start < index {
                    self.keep_values(history, kind, run_start..index, 0, true);
                }
                run_start = index + 1;
                let op = match is_there {
                    true if is_same => continue,
                    true => Op::Whole(
                        Presence {
                            id: now.id,
                            owner: now.owner,
                            relation: Relation::new(false, side.is_ahead(kind, now.owner, viewer)),
                            ..Presence::default()
                        },
                        0,
                    ),
                    false if old.is_live() => Op::Gone(departure(&now, id)),
                    false if id.is_none() && index >= used.end => break,
                    false => continue,
                };
                Run::new(kind.number(), index..index + 1, op)
                    .iter()
                    .for_each(|run| self.keep(run, layout, history, snapshot));
            }
            if run_start < used.end {
                self.keep_values(history, kind, run_start..used.end, 0, true);
            }
        }
    }
}

/// What to say of the entity `id`, whose slot is `now` empty.
fn departure(now: &Occupancy, id: Entity) -> Presence {
    let has_last_state = now.id == id && now.has(Slot::DYING);
    Presence {
        left_view: now.has(Occupancy::LEFT_VIEW).into(),
        has_last_state: has_last_state.into(),
        ..Presence::default()
    }
}
