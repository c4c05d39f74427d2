//! How what was predicted for a tick compares with the server's word.

use core::fmt;

use crate::client::replication::Replica;
use crate::ids::TableSlot;
use crate::schema::{Cell, Kind, TELEPORTS};
use crate::time::TickNumber;
use crate::world::{Recorded, Role, Rows, Trail, World};
use crate::{Entity, Place};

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

/// Records the result of the step in the world's trail. Returns false if only a checksum of it fits there.
pub(super) fn record(world: &mut World) -> bool {
    let fits = world.trail.record(&world.layout, &world.table, world.tick);
    if !fits {
        let table = &world.table;
        let is_predicted =
            |&at: &TableSlot| table.slots()[at].role() == Role::Predicted && table.slots()[at].is_alive();
        let sum = checksum(world, table.stepped().filter(is_predicted), |kind| table.count_rows(kind));
        world.trail.record_checksum(world.tick, sum);
    }
    fits
}

/// Compares the record of `tick` with the snapshot of that age, in which the client predicts `expected` entities.
pub(super) fn compare(
    world: &World,
    replica: &Replica,
    expected: usize,
    tick: TickNumber,
    age: u32,
) -> Verdict {
    let confirmed = || {
        let kinds = world.layout.kinds().iter();
        let slots = kinds.flat_map(|kind| world.table.used(kind).map(move |index| (kind, index)));
        slots
            .filter(|&(kind, index)| is_confirmed(world, replica, kind, index, age))
            .map(|(kind, index)| kind.table.slot(index))
    };
    let entries = match world.trail.get(&world.layout, tick) {
        Recorded::Entities(entries) => entries,
        Recorded::Checksum(sum)
            if sum == checksum(world, confirmed(), |kind| world.history.rows(kind, age)) =>
        {
            return Verdict::Agrees;
        }
        Recorded::Checksum(_) | Recorded::Nothing => return Verdict::Take,
    };
    let server_had_input = replica.confirmed.is_some_and(|state| state.had_input);
    let wrong = |entity, kind, cell: Option<&Cell>, predicted, actual| {
        let place = Place::new(&world.layout, tick, entity, kind, cell);
        Verdict::Wrong(Misprediction { place, predicted, actual, server_had_input })
    };

    let mut verdict = Verdict::Agrees;
    let mut matched = 0;
    for entry in entries.clone() {
        // If it is not found, it has died and its slot was taken again since the last comparison.
        let Some(slot) = world.table.find(entry.entity) else { return Verdict::Take };
        let (kind, owns) = (world.kind_at(slot), world.table.slots()[slot].owner == world.me);
        let index = kind.table.index(slot);
        if kind.number() != entry.kind.number() || !is_confirmed(world, replica, kind, index, age) {
            return wrong(entry.entity, entry.kind, None, 1.0, 0.0);
        }
        matched += 1;
        let (actual, earlier) = (world.history.rows(kind, age), earlier_rows(world, kind, index, age));
        for (at, cell) in world.layout.cells(kind).iter().enumerate().filter(|(_, cell)| cell.is_sent(owns)) {
            let predicted = if at == TELEPORTS { entry.teleports } else { entry.counts[at] };
            let actual = actual.get(at, index);
            if predicted == actual
                || cell.is_reference()
                    && world.is_same_reference(Entity::from_word(predicted), Entity::from_word(actual))
            {
                continue;
            }
            if cell.coding(false).wrapped(actual.wrapping_sub(predicted)).unsigned_abs()
                > cell.tolerance as u32
            {
                let id = world.table.slots()[slot].id;
                return wrong(id, kind, Some(cell), cell.shown(predicted), cell.shown(actual));
            }
            if earlier.is_some_and(|earlier| earlier.get(at, index) == actual) {
                verdict = Verdict::Take;
            }
        }
    }
    if matched == expected {
        return verdict;
    }
    // The record lists its entities in the order of their slots, but for spawns that have moved since. So
    // each search goes on from the last, and starts over only if that fails.
    let recorded = || entries.clone().filter_map(|entry| world.table.find(entry.entity));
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

/// A number that depends on who the entities are and on all that is sent of them, in any order.
fn checksum<'w>(
    world: &'w World,
    slots: impl Iterator<Item = TableSlot>,
    rows: impl Fn(&Kind) -> Rows<'w>,
) -> u32 {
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
    sum % (1 << Trail::CHECKSUM_BITS)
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
