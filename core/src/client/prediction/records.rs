//! How what was predicted for a tick compares with the server's word.

use core::fmt;

use crate::client::replication::Replica;
use crate::ids::{SlotNumber, TableSlot};
use crate::schema::{Kind, Layout, TELEPORTS};
use crate::time::TickNumber;
use crate::wire::Relation;
use crate::world::{Entries, Entry, Recorded, Role, Rows, Slot, Spot, Trail, World};
use crate::{Entity, Place};

/// A difference between a prediction and the server's state.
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
    /// If false, an input since the last snapshot was late or lost, and the server held the one
    /// before.
    pub server_had_input: bool,
}

impl fmt::Display for Misprediction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let had = if self.server_had_input {
            "had"
        } else {
            "lacked"
        };
        write!(
            f,
            "{}: predicted {}, was {}; the server {had} that input",
            self.place, self.predicted, self.actual
        )
    }
}

/// A [`Misprediction`] without its names. Only a game that reads them links what finds those.
#[derive(Clone, Copy)]
pub(crate) struct Miss {
    pub spot: Spot,
    /// Counts, or for an entity's existence 1 and 0.
    predicted: i32,
    actual: i32,
    server_had_input: bool,
}

impl Miss {
    pub fn named(&self, layout: &Layout) -> Misprediction {
        let shown = |count: i32| {
            self.spot
                .cell(layout)
                .map_or(count.into(), |cell| cell.shown(count))
        };
        Misprediction {
            place: self.spot.place(layout),
            predicted: shown(self.predicted),
            actual: shown(self.actual),
            server_had_input: self.server_had_input,
        }
    }
}

pub(crate) enum Verdict {
    Agrees,
    /// The server's state is taken although nothing was found wrong: there is no record to compare
    /// with, or a value has come to rest within its tolerance of the truth, where it would stay for
    /// ever.
    Take,
    Wrong(Miss),
}

/// Records the result of the step in the world's trail. Returns false if only a checksum of it fits
/// there.
pub(crate) fn record(world: &mut World) -> bool {
    let fits = world.trail.record(&world.layout, &world.table, world.tick);
    if !fits {
        let table = &world.table;
        let is_predicted = |&at: &TableSlot| {
            table.slots()[at].role() == Role::Predicted && table.slots()[at].is_alive()
        };
        let sum = checksum(world, table.stepped().filter(is_predicted), |kind| {
            table.count_rows(kind)
        });
        world.trail.record_checksum(world.tick, sum);
    }
    fits
}

/// Compares the record of `tick` with the snapshot of that age, in which the client predicts
/// `expected` entities.
#[inline(never)]
pub(crate) fn compare(
    world: &World,
    replica: &Replica,
    expected: usize,
    tick: TickNumber,
    age: u32,
) -> Verdict {
    let comparison = Comparison {
        world,
        replica,
        tick,
        age,
    };
    let entries = match world.trail.get(&world.layout, tick) {
        Recorded::Entities(entries) => entries,
        Recorded::Checksum(sum)
            if sum
                == checksum(world, comparison.confirmed(), |kind| {
                    world.history.rows(kind, age)
                }) =>
        {
            return Verdict::Agrees;
        }
        Recorded::Checksum(_) | Recorded::Nothing => return Verdict::Take,
    };
    let mut verdict = Verdict::Agrees;
    let mut matched = 0;
    for entry in entries.clone() {
        // It has died and its slot was taken again since the last comparison.
        let Some(slot) = world.table.find(entry.entity) else {
            return Verdict::Take;
        };
        matched += 1;
        let mut from = 0;
        while let Some((at, difference)) = comparison.next_difference(&entry, slot, from) {
            if let Verdict::Wrong(_) = difference {
                return difference;
            }
            verdict = difference;
            from = at + 1;
        }
    }
    let unrecorded = (matched != expected)
        .then(|| comparison.unrecorded(entries).next())
        .flatten();
    unrecorded.map_or(verdict, Verdict::Wrong)
}

/// All that [`compare`] could have found wrong, for as long as the record and the snapshot are
/// kept.
pub(crate) fn mispredictions<'w>(
    world: &'w World,
    replica: &'w Replica,
    tick: TickNumber,
) -> impl Iterator<Item = Misprediction> {
    let age = world
        .history
        .age_of(world.send_interval.last_snapshot(tick));
    let entries = if let Recorded::Entities(entries) = world.trail.get(&world.layout, tick) {
        Some(entries)
    } else {
        None
    };
    age.zip(entries)
        .into_iter()
        .flat_map(move |(age, entries)| {
            let comparison = Comparison {
                world,
                replica,
                tick,
                age,
            };
            let found = entries
                .clone()
                .filter_map(|entry| Some((entry, world.table.find(entry.entity)?)));
            let differences = found.flat_map(move |(entry, slot)| {
                let next = move |from| comparison.next_difference(&entry, slot, from);
                core::iter::successors(next(0), move |(at, _)| next(at + 1))
            });
            let wrong = differences.filter_map(|(_, verdict)| {
                if let Verdict::Wrong(wrong) = verdict {
                    Some(wrong)
                } else {
                    None
                }
            });
            wrong
                .chain(comparison.unrecorded(entries))
                .map(|miss| miss.named(&world.layout))
        })
}

/// Whether the entity was stepped in that tick with another input than its player gave.
#[cfg(feature = "record")]
pub(crate) fn was_misguessed(world: &World, entity: Entity, tick: TickNumber) -> Option<bool> {
    let age = world
        .history
        .age_of(world.send_interval.last_snapshot(tick))?;
    let Recorded::Entities(mut entries) = world.trail.get(&world.layout, tick) else {
        return None;
    };
    let entry = entries.find(|entry| entry.entity == entity)?;
    let slot = world.table.find(entity)?;
    let kind = world.kind_at(slot);
    let index = Some(kind.table.index(slot)).filter(|&index| index < kind.scope.len())?;
    let cells = world.layout.cells(kind);
    let mut guessed = (0..cells.len())
        .filter(|&at| cells[at].is_relayed() && is_compared(world, kind, at, false));
    let is_another_s = world.table.slots()[slot].owner != world.me;
    Some(
        is_another_s
            && guessed.any(|at| entry.counts[at] != world.history.rows(kind, age).get(at, index)),
    )
}

/// A tick's record beside the snapshot of that age.
#[derive(Clone, Copy)]
struct Comparison<'w> {
    world: &'w World<'w>,
    replica: &'w Replica<'w>,
    tick: TickNumber,
    age: u32,
}

impl<'w> Comparison<'w> {
    fn wrong(
        self,
        entity: Entity,
        kind: &Kind,
        cell: Option<usize>,
        [predicted, actual]: [i32; 2],
    ) -> Miss {
        let server_had_input = self.replica.confirmed.is_some_and(|state| state.had_input);
        Miss {
            spot: Spot::new(self.tick, entity, kind, cell),
            predicted,
            actual,
            server_had_input,
        }
    }

    /// The predicted entities that the snapshot has.
    fn confirmed(self) -> impl Iterator<Item = TableSlot> + use<'w> {
        let Self {
            world,
            replica,
            age,
            ..
        } = self;
        (0..world.table.slots().len())
            .map(TableSlot::new)
            .filter(move |&at| {
                let kind = world.kind_at(at);
                !world.table.slots()[at].id.is_none()
                    && is_confirmed(world, replica, kind, kind.table.index(at), age)
            })
    }

    /// The first of an entity's cells, `from` some one on, that calls for a replay.
    fn next_difference(
        self,
        entry: &Entry,
        slot: TableSlot,
        from: usize,
    ) -> Option<(usize, Verdict)> {
        let Self {
            world,
            replica,
            age,
            ..
        } = self;
        let kind = world.kind_at(slot);
        let Slot { id, owner, .. } = world.table.slots()[slot];
        let index = kind.table.index(slot);
        let cells = world.layout.cells(kind);
        if kind.number() != entry.kind.number() || !is_confirmed(world, replica, kind, index, age) {
            let wrong = || Verdict::Wrong(self.wrong(entry.entity, entry.kind, None, [1, 0]));
            return (from == 0).then(|| (cells.len(), wrong()));
        }
        let rows = world.history.rows(kind, age);
        for (at, cell) in cells.iter().enumerate().skip(from) {
            let predicted = if at == TELEPORTS {
                entry.teleports
            } else {
                entry.counts[at]
            };
            let actual = rows.get(at, index);
            // Whether this client is sent a team's cell can change, and either way the server's holds.
            if predicted != actual && cell.is_for_team() && owner != world.me {
                return Some((at, Verdict::Take));
            }
            if predicted == actual
                || !is_compared(world, kind, at, owner == world.me)
                || cell.is_reference()
                    && world
                        .is_same_reference(Entity::from_word(predicted), Entity::from_word(actual))
            {
                continue;
            }
            // Another player's input was not guessed, which has yet to put anything wrong.
            if cell.is_relayed() {
                return Some((at, Verdict::Take));
            }
            if !cell.tolerates(predicted, actual) {
                let wrong = self.wrong(id, kind, Some(at), [predicted, actual]);
                return Some((at, Verdict::Wrong(wrong)));
            }
            if earlier_rows(world, kind, index, age)
                .is_some_and(|earlier| earlier.get(at, index) == actual)
            {
                return Some((at, Verdict::Take));
            }
        }
        None
    }

    /// The entities that the snapshot has and the record lacks.
    fn unrecorded(self, entries: Entries<'w>) -> impl Iterator<Item = Miss> + use<'w> {
        let world = self.world;
        // The record lists its entities in the order of their slots, but for spawns that have moved
        // since. So each search goes on from the last, and starts over only if that fails.
        let mut rest = entries.clone();
        let missing = self.confirmed().filter(move |&slot| {
            let is_it = |entry: Entry| world.table.find(entry.entity) == Some(slot);
            !rest.any(is_it) && {
                rest = entries.clone();
                !rest.any(is_it)
            }
        });
        missing.map(move |slot| {
            self.wrong(
                world.table.slots()[slot].id,
                world.kind_at(slot),
                None,
                [0, 1],
            )
        })
    }
}

/// Whether the client is sent that cell of an entity that it predicts, and should have the same.
fn is_compared(world: &World, kind: &Kind, at: usize, owns: bool) -> bool {
    let cells = world.layout.cells(kind);
    // The first of the cells that hold another player's input only says whether that is a guess.
    let is_guess_flag = cells[at].is_relayed() && !cells[at - 1].is_relayed();
    Relation::new(owns, true).gets(&cells[at]) && !is_guess_flag
}

/// A number that depends on who the entities are and on all that is sent of them, in any order.
fn checksum<'w>(
    world: &'w World,
    slots: impl Iterator<Item = TableSlot>,
    rows: impl Fn(&Kind) -> Rows<'w>,
) -> u32 {
    let sum = slots.fold(0_u32, |sum, at| {
        let slot = &world.table.slots()[at];
        let kind = world.kind_at(at);
        let rows = rows(kind);
        let sent = (0..kind.table.cells())
            .filter(|&cell| is_compared(world, kind, cell, slot.owner == world.me));
        let mix = |hash: u32, count: u32| (hash ^ count).wrapping_mul(0x9e37_79b1).rotate_left(15);
        let counts = sent.map(|cell| rows.get(cell, kind.table.index(at)) as u32);
        sum.wrapping_add(mix(
            counts.fold(mix(0, slot.identity(world.me).to_bits()), mix),
            0,
        ))
    });
    sum % (1 << Trail::CHECKSUM_BITS)
}

/// Whether the snapshot of that age holds an entity here that this client predicts.
pub(crate) fn is_confirmed(
    world: &World,
    replica: &Replica,
    kind: &Kind,
    index: usize,
    age: u32,
) -> bool {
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
