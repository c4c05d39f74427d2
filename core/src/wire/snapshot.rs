//! A snapshot's entities, in blocks. Each value travels as its error against a guess from the baseline:
//! two earlier snapshots that both sides hold.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use heapless::Vec;

use super::column::{read_column, write_column};
use super::splice::{Splice, Splices};
use super::{BLOCK, Baseline, Cursor, Meter, Op, Presence, Reader, Relation, Writer};
use crate::bits::{unzigzag, zigzag};
use crate::schema::{Blend, Cell, Class, Coding, Kind, Layout, Row, read_whole, write_whole};
use crate::time::SnapshotNumber;
use crate::world::{History, Rows};

fn coding(cell: &Cell, relation: Relation) -> Coding {
    cell.coding(relation == Relation::WATCHER)
}

/// Whole numbers, such as a count of hit points, do not move along lines. Nor does a place in a list, which may
/// hold another item in each snapshot.
fn slope(cell: &Cell, baseline: Baseline) -> i32 {
    if cell.class == Class::WHOLE || cell.is_guarded() {
        0
    } else {
        baseline.slope()
    }
}

/// Whether a cell is part of the state in which an entity died.
fn is_in_last_state(cell: &Cell) -> bool {
    !cell.blends(Blend::Step) && !cell.is_guarded()
}

/// Entities of one kind to which a client has the same relation, as the server's newest snapshot has them.
pub(crate) struct Block<'b> {
    pub layout: &'b Layout<'b>,
    pub history: &'b History<'b>,
    /// For each cell of the schema, the last snapshot that changed it in any entity.
    pub cells_changed: &'b [SnapshotNumber],
    pub kind: &'b Kind,
    pub relation: Relation,
}

impl Block<'_> {
    /// Writes `runs`: rising indices in the client's scope, each with what is said of them. At most [`BLOCK`]
    /// may have moved. `history_index` says where the server's history has the entity at such an index.
    pub fn write(
        &self,
        out: &mut Writer,
        cursor: &mut Cursor,
        meter: &mut Meter,
        runs: impl Iterator<Item = (Range<usize>, Op)>,
        history_index: impl Fn(usize) -> usize,
    ) {
        let Self {
            history,
            kind,
            relation,
            ..
        } = *self;
        let cells = self
            .layout
            .cells(kind)
            .iter()
            .enumerate()
            .filter(|(_, cell)| relation.gets(cell));
        let mut moved_runs = Vec::<(Baseline, u8), BLOCK>::new();
        let mut moved_indices = [0; BLOCK];
        let mut moved = 0;
        let mut oldest_age = 0;
        meter.begin_block(kind, out.bits());
        for (number, (indices, op)) in runs.enumerate() {
            if number == 0 {
                cursor.write_block(out, kind.number(), relation, indices.start);
            } else if indices.start > cursor.index {
                cursor.write_op(out, Op::Skip, indices.start - cursor.index);
            }
            cursor.write_op(out, op, indices.len());
            meter.operation(kind, op.coded(indices.len()), out.bits());
            match op {
                Op::Whole(_) => {
                    let mut row = Row::default();
                    for (at, cell) in cells.clone() {
                        let count = history.rows(kind, 0).get(at, history_index(indices.start));
                        row.write(out, cell, coding(cell, relation), count);
                        meter.cell(kind, at, out.bits());
                    }
                    row.end(out);
                }
                Op::Gone(Presence {
                    has_last_state: 1..,
                    age,
                    ..
                }) => {
                    for (at, cell) in cells.clone().filter(|(_, cell)| is_in_last_state(cell)) {
                        let count = history
                            .rows(kind, age.into())
                            .get(at, history_index(indices.start));
                        write_whole(out, coding(cell, relation), count);
                        meter.cell(kind, at, out.bits());
                    }
                }
                Op::Moved(baseline) => {
                    moved_runs.extend([(baseline, indices.len() as u8)]);
                    for (place, index) in moved_indices[moved..].iter_mut().zip(indices.clone()) {
                        *place = history_index(index) as u16;
                    }
                    moved += indices.len();
                    let age = if baseline == Baseline::NONE {
                        i64::MAX
                    } else {
                        (baseline.age + baseline.gap).into()
                    };
                    oldest_age = age.max(oldest_age);
                }
                _ => {}
            }
        }
        cursor.write_op(out, Op::End, 0);
        meter.operation(kind, 0, out.bits());

        if moved == 0 {
            return;
        }

        let baselines = moved_runs
            .iter()
            .flat_map(|&(baseline, len)| core::iter::repeat_n(baseline, len.into()));
        let count_of = |entity: u8, age: u16, at| {
            history
                .rows(kind, age.into())
                .get(at, moved_indices[usize::from(entity)].into())
        };
        let all_cells = self.layout.cells(kind);
        let mut splices = Splices::new();
        if kind.has_guards() {
            for (baseline, entity) in baselines
                .clone()
                .zip(0..)
                .filter(|(it, _)| *it != Baseline::NONE)
            {
                let [now, base] = [0, baseline.age].map(|age| move |at| count_of(entity, age, at));
                Splice::find(&mut splices, all_cells, relation, entity, &now, &base);
            }
            Splice::write_all(out, &splices);
        }

        let is_sparse = kind.is_sparse();
        let mut unnamed = 0;
        let mut errors = [0; BLOCK];
        for (at, cell) in cells {
            // A cell that no entity has changed since the oldest baseline has no error to look for.
            let has_changed =
                history.newest - self.cells_changed[kind.cell_number(at)] < oldest_age;
            let mut done = 0;
            for &(baseline, len) in moved_runs.iter().filter(|_| has_changed) {
                let ages = [0, baseline.age, baseline.age + baseline.gap];
                let columns = ages.map(|age| history.rows(kind, age.into()).column(at));
                let run = done..done + usize::from(len);
                let (indices, errors) = (&moved_indices[run.clone()], &mut errors[run.clone()]);
                let slope = slope(cell, baseline);
                match coding(cell, relation) {
                    coding if baseline == Baseline::NONE => {
                        for (error, &index) in errors.iter_mut().zip(indices) {
                            *error = zigzag(
                                coding.wrapped(coding.coarsen(columns[0][usize::from(index)])),
                            );
                        }
                    }
                    // With a constant, the compiler gives the usual coding a loop without shifts.
                    coding if coding.is_plain() => {
                        find_errors(errors, indices, columns, slope, Coding::PLAIN)
                    }
                    coding => find_errors(errors, indices, columns, slope, coding),
                }
                done = run.end;
            }
            for splice in splices
                .iter()
                .filter(|splice| splice.span(all_cells).contains(&at))
            {
                errors[done..moved].fill(0);
                done = moved;
                let age = baselines
                    .clone()
                    .nth(splice.entity.into())
                    .unwrap_or_default()
                    .age;
                let guess = splice.guess(all_cells, at, &|at| count_of(splice.entity, age, at));
                let coding = coding(cell, relation);
                let error = coding
                    .coarsen(count_of(splice.entity, 0, at))
                    .wrapping_sub(coding.coarsen(guess));
                errors[usize::from(splice.entity)] = zigzag(coding.wrapped(error));
            }
            if is_sparse {
                if errors[..done].iter().all(|&error| error == 0) {
                    continue;
                }
                out.flag(true);
                out.small((at - unnamed) as u32);
                unnamed = at + 1;
            }
            write_column(out, &errors[..done]);
            meter.cell(kind, at, out.bits());
        }
        if is_sparse {
            out.flag(false);
        }
    }
}

#[inline(always)]
fn find_errors(
    errors: &mut [u32],
    indices: &[u16],
    [now, newer, older]: [&[i32]; 3],
    slope: i32,
    coding: Coding,
) {
    let (newer, older) = (&newer[..now.len()], &older[..now.len()]);
    for (error, &index) in errors.iter_mut().zip(indices) {
        let count = |column: &[i32]| coding.coarsen(column[usize::from(index)]);
        let guess = Baseline::guess(
            count(newer),
            coding.wrapped(count(newer).wrapping_sub(count(older))),
            slope,
        );
        *error = zigzag(coding.wrapped(count(now).wrapping_sub(guess)));
    }
}

/// The reverse of [`find_errors`].
fn add_errors(
    counts: &mut [i32],
    errors: &[u32],
    [newer, older]: [&[i32]; 2],
    slope: i32,
    coding: Coding,
) {
    for ((count, &error), (&newer, &older)) in
        counts.iter_mut().zip(errors).zip(newer.iter().zip(older))
    {
        let (newer, older) = (coding.coarsen(newer), coding.coarsen(older));
        let guess = Baseline::guess(newer, coding.wrapped(newer.wrapping_sub(older)), slope);
        *count = coding.restore(guess.wrapping_add(unzigzag(error)));
    }
}

/// Neighbouring slots of one kind, and the operation that a packet has for them. It can live in plain storage.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Run {
    presence: Presence,
    start: u16,
    len: u16,
    baseline: Baseline,
    pub kind: u8,
    code: u8,
    padding: u16,
}

impl Run {
    const MOVED: u8 = 0;
    const STILL: u8 = 1;
    const WHOLE: u8 = 2;
    const GONE: u8 = 3;

    /// None for an operation that says nothing of its slots.
    pub fn new(kind: usize, indices: Range<usize>, op: Op) -> Option<Self> {
        let run = Self {
            start: indices.start as u16,
            len: indices.len() as u16,
            kind: kind as u8,
            ..Self::default()
        };
        match op {
            Op::Moved(baseline) => Some(Self {
                code: Self::MOVED,
                baseline,
                ..run
            }),
            // What is still needs only the newer snapshot.
            Op::Still(baseline) => Some(Self {
                code: Self::STILL,
                baseline: Baseline { gap: 0, ..baseline },
                ..run
            }),
            Op::Whole(presence) => Some(Self {
                code: Self::WHOLE,
                presence,
                ..run
            }),
            Op::Gone(presence) => Some(Self {
                code: Self::GONE,
                presence,
                ..run
            }),
            Op::Skip | Op::End => None,
        }
    }

    pub fn op(&self) -> Op {
        match self.code {
            Self::MOVED => Op::Moved(self.baseline),
            Self::STILL => Op::Still(self.baseline),
            Self::WHOLE => Op::Whole(self.presence),
            _ => Op::Gone(self.presence),
        }
    }

    pub fn indices(&self) -> Range<usize> {
        usize::from(self.start)..usize::from(self.start) + usize::from(self.len)
    }
}

/// Reads a packet's values into the history's spare snapshot and its operations into `runs`, and returns how
/// many of those there are. `packet_age` is the age of the packet's snapshot, below zero if it is the newest yet.
///
/// `latest` has each entity's newest counts.
///
/// A baseline that the history lacks reads as some other snapshot. The caller checks that before it keeps anything.
pub(crate) fn read_blocks(
    (from, meter): (&mut Reader, &mut Meter),
    layout: &Layout,
    history: &mut History,
    latest: &[i32],
    runs: &mut [Run],
    packet_age: i64,
) -> Option<usize> {
    let (spare, snapshot_at) = history.staging();
    let baseline_snapshots =
        |baseline: Baseline| baseline.ages(packet_age).map(|age| snapshot_at(age as u32));
    let mut errors = [0; BLOCK];
    let mut cursor = Cursor::default();
    let mut count = 0;
    let mut slots_left = runs.len();
    while from.flag() {
        let began = from.bits() - 1;
        let (number, relation) = cursor.read_block(from, layout.kinds().len())?;
        let kind = &layout.kinds()[number];
        meter.begin_block(kind, began);
        let first_run = count;
        let mut moved = 0;
        loop {
            let start = cursor.index;
            let (op, len) = cursor.read_op(from, relation, kind.scope.len())?;
            meter.operation(kind, op.coded(len), from.bits());
            match op {
                Op::End => break,
                Op::Moved(_) => moved += len,
                Op::Still(baseline) => {
                    let newer = if baseline == Baseline::NONE {
                        latest
                    } else {
                        baseline_snapshots(baseline)[0]
                    };
                    Rows::new(newer, &kind.history).copy_into(
                        &(start..start + len),
                        spare,
                        &kind.history,
                    );
                }
                Op::Whole(_) => {
                    let mut row = Row::default();
                    for (at, cell) in layout.cells(kind).iter().enumerate() {
                        spare[kind.history.word(at, start)] = match relation.gets(cell) {
                            true => row.read(from, cell, coding(cell, relation)),
                            false => cell.initial(),
                        };
                        meter.cell(kind, at, from.bits());
                    }
                }
                Op::Gone(Presence {
                    has_last_state: 1..,
                    ..
                }) => {
                    for (at, cell) in layout.cells(kind).iter().enumerate() {
                        let (place, is_sent) = (
                            kind.history.word(at, start),
                            relation.gets(cell) && is_in_last_state(cell),
                        );
                        spare[place] = if is_sent {
                            read_whole(from, coding(cell, relation))
                        } else {
                            latest[place]
                        };
                        meter.cell(kind, at, from.bits());
                    }
                }
                Op::Gone(_) | Op::Skip => {}
            }
            if let Some(run) = Run::new(number, start..start + len, op) {
                // A packet may name no more slots than there are, which bounds the work that it can ask for.
                slots_left = slots_left.checked_sub(len)?;
                runs[count] = run;
                count += 1;
            }
        }

        let errors = errors.get_mut(..moved)?;
        if moved == 0 {
            continue;
        }
        let cells = layout.cells(kind);
        let splices = if kind.has_guards() {
            Splice::read_all(from, cells, moved)?
        } else {
            Splices::new()
        };
        let is_sparse = kind.is_sparse();
        // The first cell from `at` on that has a column.
        let next_named = |from: &mut Reader, at: usize| match is_sparse {
            false => Some(at),
            true if from.flag() => from.below(cells.len() - at).map(|gap| at + gap),
            true => Some(cells.len()),
        };
        let mut named = next_named(from, 0)?;
        for (at, cell) in cells.iter().enumerate() {
            let is_sent = relation.gets(cell);
            if at < named {
                errors.fill(0);
            } else {
                if is_sent {
                    read_column(from, errors)?;
                    meter.cell(kind, at, from.bits());
                }
                named = next_named(from, at + 1)?;
            }
            let mut done = 0;
            for run in runs[first_run..count]
                .iter()
                .filter(|run| run.code == Run::MOVED)
            {
                let places = kind.history.column(at, &run.indices());
                let counts = &mut spare[places.clone()];
                if is_sent && run.baseline == Baseline::NONE {
                    let coding = coding(cell, relation);
                    counts
                        .iter_mut()
                        .zip(&errors[done..])
                        .for_each(|(count, &error)| *count = coding.restore(unzigzag(error)));
                } else if is_sent {
                    let columns =
                        baseline_snapshots(run.baseline).map(|snapshot| &snapshot[places.clone()]);
                    add_errors(
                        counts,
                        &errors[done..],
                        columns,
                        slope(cell, run.baseline),
                        coding(cell, relation),
                    );
                } else {
                    counts.fill(cell.initial());
                }
                for splice in splices
                    .iter()
                    .filter(|splice| is_sent && splice.span(cells).contains(&at))
                {
                    let within = usize::from(splice.entity).wrapping_sub(done);
                    let Some(count) = counts.get_mut(within) else {
                        continue;
                    };
                    let base = Rows::new(baseline_snapshots(run.baseline)[0], &kind.history);
                    let guess =
                        splice.guess(cells, at, &|at| base.get(at, run.indices().start + within));
                    let coding = coding(cell, relation);
                    *count = coding.restore(
                        coding
                            .coarsen(guess)
                            .wrapping_add(unzigzag(errors[done + within])),
                    );
                }
                done += counts.len();
            }
        }
    }
    from.finish().map(|()| count)
}
