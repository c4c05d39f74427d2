//! What was predicted for each unconfirmed tick, and how that compares with the server's word.

use core::fmt;

use crate::client::replication::Replica;
use crate::ids::TableSlot;
use crate::schema::{Cell, Kind};
use crate::storage::stored;
use crate::time::TickNumber;
use crate::world::{Role, Rows, World};
use crate::{Entity, Place};

/// In place of a record's length, for a tick that was skipped.
const UNKNOWN: i32 = -1;

/// The first difference between a prediction and the server's state.
#[derive(Clone, Copy, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Misprediction {
    /// The tick, entity and field.
    pub place: Place,
    /// What this client had.
    pub predicted: f64,
    /// What the server had.
    pub actual: f64,
    /// If false, an input since the last snapshot was late or lost, and the server held the one before.
    pub server_had_input: bool,
}

impl fmt::Display for Misprediction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let had = if self.server_had_input { "had" } else { "lacked" };
        write!(
            f,
            "{}: predicted {}, was {}; the server {had} that input",
            self.place, self.predicted, self.actual
        )
    }
}

pub(super) enum Verdict {
    Agrees,
    /// The server's state is taken although nothing was found wrong: there is no record to compare with,
    /// or a value has come to rest within its tolerance of the truth, where it would stay for ever.
    Take,
    Wrong(Misprediction),
}

stored! {
    pub(super) struct Records(ticks: usize, values: usize) {
        slices {
            /// For each tick: a length, and then for each entity its handle and its counts. A tick that does not
            /// fit has a checksum in place of the length, below `UNKNOWN`.
            records: [i32; ticks * (values + 1)],
        }
        values {
            stride: usize = values + 1,
            /// How many entities the server's newest state has that this client predicts.
            pub expected: usize = 0,
            /// How many ticks did not fit their record.
            pub overflows: u64 = 0,
        }
    }
}

impl Records<'_> {
    /// Records the step's result at that position of the window.
    pub fn record(&mut self, world: &World, position: usize) {
        let record = &mut self.records[position * self.stride..][..self.stride];
        let table = &world.table;
        let mut len = 0;
        for slot in table.stepped().filter(|&slot| table.slots()[slot].role() == Role::Predicted) {
            let (kind, start) = (world.kind_at(slot), len + 1);
            len = start + kind.table.cells();
            if let Some([id, counts @ ..]) = record.get_mut(start..len + 1) {
                *id = table.slots()[slot].id.to_bits() as i32;
                for (count, place) in counts.iter_mut().zip(kind.table.entity(kind.table.index(slot))) {
                    *count = table.counts()[place];
                }
            }
        }
        record[0] = len as i32;
        if len >= self.stride {
            let predicted = table.stepped().filter(|&slot| table.slots()[slot].role() == Role::Predicted);
            record[0] = checksum(world, predicted, |kind| table.count_rows(kind));
            self.overflows += 1;
        }
    }

    pub fn skip(&mut self, position: usize) {
        self.records[position * self.stride] = UNKNOWN;
    }

    /// Compares the record at `position` with the snapshot of that age.
    pub fn compare(
        &self,
        world: &World,
        replica: &Replica,
        position: usize,
        tick: TickNumber,
        age: u32,
    ) -> Verdict {
        let record = &self.records[position * self.stride..][..self.stride];
        let confirmed = || {
            let slots = world
                .layout
                .kinds()
                .iter()
                .flat_map(|kind| world.table.used(kind).map(move |index| (kind, index)));
            slots
                .filter(|&(kind, index)| is_confirmed(world, replica, kind, index, age))
                .map(|(kind, index)| kind.table.slot(index))
        };
        let Ok(len) = usize::try_from(record[0]) else {
            let agrees = record[0] != UNKNOWN
                && record[0] == checksum(world, confirmed(), |kind| world.history.rows(kind, age));
            return if agrees { Verdict::Agrees } else { Verdict::Take };
        };
        let server_had_input = replica.confirmed.is_some_and(|state| state.had_input);
        let wrong = |entity, kind, cell: Option<&Cell>, predicted, actual| {
            let place = Place::new(&world.layout, tick, entity, kind, cell);
            Verdict::Wrong(Misprediction { place, predicted, actual, server_had_input })
        };

        let mut verdict = Verdict::Agrees;
        let mut matched = 0;
        for (entity, found) in entries(world, &record[1..=len]) {
            // The entity died and its slot was taken again since the last comparison. Its kind, and so the
            // length of its entry, is no longer known.
            let Some((slot, counts)) = found else { return Verdict::Take };
            let (kind, owns) = (world.kind_at(slot), world.table.slots()[slot].owner == world.me);
            let index = kind.table.index(slot);
            if !is_confirmed(world, replica, kind, index, age) {
                return wrong(entity, kind, None, 1.0, 0.0);
            }
            matched += 1;
            let (actual, earlier) = (world.history.rows(kind, age), earlier_rows(world, kind, index, age));
            for (at, cell) in
                world.layout.cells(kind).iter().enumerate().filter(|(_, cell)| cell.is_sent(owns))
            {
                let actual = actual.get(at, index);
                let off = cell.coding(false).wrapped(actual.wrapping_sub(counts[at])).unsigned_abs();
                if off > cell.tolerance as u32 {
                    return wrong(
                        world.table.slots()[slot].id,
                        kind,
                        Some(cell),
                        cell.shown(counts[at]),
                        cell.shown(actual),
                    );
                }
                if off > 0 && earlier.is_some_and(|earlier| earlier.get(at, index) == actual) {
                    verdict = Verdict::Take;
                }
            }
        }
        if matched == self.expected {
            return verdict;
        }
        // The record lists its entities in the order of their slots, but for spawns that have moved since. So
        // each search goes on from the last, and starts over only if that fails.
        let recorded = || entries(world, &record[1..=len]).filter_map(|(_, found)| Some(found?.0));
        let mut rest = recorded();
        let is_unrecorded = |slot: &TableSlot| {
            if rest.any(|at| at == *slot) {
                return false;
            }
            rest = recorded();
            !rest.any(|at| at == *slot)
        };
        match confirmed().find(is_unrecorded) {
            Some(slot) => wrong(world.table.slots()[slot].id, world.kind_at(slot), None, 0.0, 1.0),
            None => verdict,
        }
    }
}

/// A number below [`UNKNOWN`] that depends on who the entities are and on all that is sent of them, in any order.
fn checksum<'w>(
    world: &'w World,
    slots: impl Iterator<Item = TableSlot>,
    rows: impl Fn(&Kind) -> Rows<'w>,
) -> i32 {
    let sum = slots.fold(0_u32, |sum, at| {
        let (slot, kind) = (&world.table.slots()[at], world.kind_at(at));
        let rows = rows(kind);
        let sent = world
            .layout
            .cells(kind)
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.is_sent(slot.owner == world.me));
        let mix = |hash: u32, count: u32| (hash ^ count).wrapping_mul(0x9e37_79b1).rotate_left(15);
        let counts = sent.map(|(cell, _)| rows.get(cell, kind.table.index(at)) as u32);
        sum.wrapping_add(mix(counts.fold(mix(0, slot.identity(world.me).to_bits()), mix), 0))
    });
    (sum as i32 | i32::MIN).min(UNKNOWN - 1)
}

/// A record's entities, each with its slot and counts. It ends after one that has no slot.
fn entries<'r>(
    world: &'r World,
    mut record: &'r [i32],
) -> impl Iterator<Item = (Entity, Option<(TableSlot, &'r [i32])>)> {
    core::iter::from_fn(move || {
        let (&id, rest) = core::mem::take(&mut record).split_first()?;
        let entity = Entity::from_bits(id as u32);
        let found = world.table.find_any(entity, world.me).and_then(|slot| {
            let counts;
            (counts, record) = rest.split_at_checked(world.layout.cells(world.kind_at(slot)).len())?;
            Some((slot, counts))
        });
        Some((entity, found))
    })
}

/// Whether the snapshot of that age holds an entity here that this client predicts.
pub(super) fn is_confirmed(world: &World, replica: &Replica, kind: &Kind, index: usize, age: u32) -> bool {
    let slot = kind.history.slot(index);
    index < kind.scope.len()
        && world.table.slots()[kind.table.slot(index)].role() == Role::Predicted
        && replica.occupants[slot].is_live()
        && world.history.have[slot] >> age & 1 != 0
}

fn earlier_rows<'w>(world: &'w World, kind: &Kind, index: usize, age: u32) -> Option<Rows<'w>> {
    let earlier = world.history.have[kind.history.slot(index)] >> age >> 1;
    (earlier != 0).then(|| world.history.rows(kind, age + 1 + earlier.trailing_zeros()))
}
