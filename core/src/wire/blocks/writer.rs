use core::ops::Range;

use heapless::Vec;

use super::memo::{Columns, HAS_MEMO, Key, Memo};
use super::values::{is_in_last_state, slope};
use crate::bits::{FAVOURS_SPEED, Writer, zigzag};
use crate::schema::{Cell, Coding, Kind, Layout, Row, write_whole};
use crate::time::SnapshotNumber;
use crate::wire::{BLOCK, Baseline, Cursor, Meter, Op, Presence, Relation, write_column};
use crate::world::History;

/// Where the blocks of one packet go.
pub(crate) struct Pen<'p, 'b, 'a> {
    pub out: &'p mut Writer<'b>,
    pub cursor: Cursor,
    pub meter: &'p mut Meter,
    pub memo: Option<&'p mut Memo<'a>>,
}

/// Writes the columns of a [sparse](Kind::is_sparse) kind.
pub(crate) type WriteColumns = fn(&BlockWriter, &mut Pen, &Moved);

/// Entities of one kind to which a client has the same relation, as the server's newest snapshot
/// has them.
pub(crate) struct BlockWriter<'b> {
    pub layout: &'b Layout<'b>,
    pub history: &'b History<'b>,
    /// For each cell of the schema, the last snapshot that changed it in any entity.
    pub cells_changed: &'b [SnapshotNumber],
    /// The low bits of the same for each entity's cell.
    pub words_changed: &'b [u32],
    pub write_sparse: Option<WriteColumns>,
    pub kind: &'b Kind,
    pub relation: Relation,
}

/// The entities of a block that have errors in its columns.
pub(crate) struct Moved {
    /// Neighbours that share a baseline, and how many they are.
    runs: Vec<(Baseline, u8), BLOCK>,
    /// Where the history has each.
    pub indices: [u16; BLOCK],
    pub len: usize,
    oldest_age: i64,
    /// Each index is one more than the last.
    are_adjacent: bool,
}

impl Moved {
    /// One for each entity.
    pub fn baselines(&self) -> impl Iterator<Item = Baseline> {
        self.runs
            .iter()
            .flat_map(|&(baseline, len)| core::iter::repeat_n(baseline, len.into()))
    }

    #[inline]
    fn add(&mut self, baseline: Baseline, indices: impl ExactSizeIterator<Item = usize>) {
        let len = indices.len();
        match self.runs.last_mut() {
            Some((last, so_far)) if *last == baseline => *so_far += len as u8,
            _ => self.runs.extend([(baseline, len as u8)]),
        }
        for (place, index) in self.indices[self.len..].iter_mut().zip(indices) {
            *place = index as u16;
        }
        self.len += len;
        self.oldest_age = self.oldest_age.max((baseline.age + baseline.gap).into());
    }
}

impl BlockWriter<'_> {
    /// Writes `runs`: rising indices in the client's scope, each with what is said of them. At most
    /// [`BLOCK`] may have moved. `history_index` says where the server's history has the entity at
    /// such an index, and `acknowledged` the low bits of the last snapshot of it that the client has.
    pub fn write(
        &self,
        pen: &mut Pen,
        runs: impl Iterator<Item = (Range<usize>, Op)>,
        history_index: impl Fn(usize) -> usize,
        acknowledged: impl Fn(usize) -> u32,
    ) {
        let kind = self.kind;
        let mut moved = Moved {
            runs: Vec::new(),
            indices: [0; BLOCK],
            len: 0,
            oldest_age: 0,
            are_adjacent: false,
        };
        pen.meter.begin_block(kind, pen.out.bits());
        for (number, (indices, op)) in runs.enumerate() {
            if number == 0 {
                pen.cursor
                    .write_block(pen.out, kind.number(), self.relation, indices.start);
            } else if indices.start > pen.cursor.index {
                pen.cursor
                    .write_op(pen.out, Op::Skip, indices.start - pen.cursor.index);
            }
            pen.cursor.write_op(pen.out, op, indices.len());
            pen.meter
                .operation(kind, op.coded(indices.len()), pen.out.bits());
            match op {
                Op::Whole(..) => self.write_whole(pen, history_index(indices.start)),
                Op::Gone(Presence {
                    has_last_state: 1..,
                    age,
                    ..
                }) => {
                    self.write_last_state(pen, history_index(indices.start), age);
                }
                Op::Moved(Baseline::NONE) => {
                    for index in indices {
                        self.write_changes(pen, history_index(index), acknowledged(index));
                    }
                }
                Op::Moved(baseline) => moved.add(baseline, indices.map(&history_index)),
                _ => {}
            }
        }
        pen.cursor.write_op(pen.out, Op::End, 0);
        pen.meter.operation(kind, 0, pen.out.bits());
        let indices = &moved.indices[..moved.len];
        let pairs = indices.iter().zip(indices.get(1..).unwrap_or_default());
        moved.are_adjacent = FAVOURS_SPEED
            && pairs.fold(true, |all, (one, next)| {
                all & (one.wrapping_add(1) == *next)
            });
        match self.write_sparse.filter(|_| kind.is_sparse()) {
            _ if moved.len == 0 => {}
            Some(write_sparse) => write_sparse(self, pen, &moved),
            None => self.write_every_column(pen, &moved),
        }
    }

    /// The cells that the client is sent, with their numbers.
    pub fn sent_cells(&self) -> impl Iterator<Item = (usize, &Cell)> {
        self.layout
            .cells(self.kind)
            .iter()
            .enumerate()
            .filter(|(_, cell)| self.relation.gets(cell))
    }

    fn write_whole(&self, pen: &mut Pen, index: usize) {
        let rows = self.history.rows(self.kind, 0);
        let mut row = Row::default();
        for (at, cell) in self.sent_cells() {
            row.write(
                pen.out,
                cell,
                self.relation.coding(cell),
                rows.get(at, index),
            );
            pen.meter.cell(self.kind, at, pen.out.bits());
        }
        row.end(pen.out);
    }

    /// Writes the cells that have changed after the snapshot `since`. The client has all others,
    /// whichever snapshot it had last.
    fn write_changes(&self, pen: &mut Pen, index: usize, since: u32) {
        let rows = self.history.rows(self.kind, 0);
        let age = |snapshot: u32| (self.history.newest.0 as u32).wrapping_sub(snapshot);
        let mut unnamed = 0;
        for (at, cell) in self.sent_cells() {
            if age(self.words_changed[self.kind.table.word(at, index)]) < age(since) {
                pen.out.flag(true);
                pen.out.small((at - unnamed) as u32);
                unnamed = at + 1;
                write_whole(pen.out, self.relation.coding(cell), rows.get(at, index));
                pen.meter.cell(self.kind, at, pen.out.bits());
            }
        }
        pen.out.flag(false);
    }

    fn write_last_state(&self, pen: &mut Pen, index: usize, age: u8) {
        let rows = self.history.rows(self.kind, age.into());
        for (at, cell) in self.sent_cells().filter(|(_, cell)| is_in_last_state(cell)) {
            write_whole(pen.out, self.relation.coding(cell), rows.get(at, index));
            pen.meter.cell(self.kind, at, pen.out.bits());
        }
    }

    fn write_every_column(&self, pen: &mut Pen, moved: &Moved) {
        let mut errors = [0; BLOCK];
        let mut code = |out: &mut Writer, at: usize, cell: &Cell| {
            let len = self.find_column(moved, at, cell, &mut errors);
            write_column(out, &errors[..len]);
        };
        let mut known = match (&mut pen.memo, &moved.runs[..]) {
            (Some(memo), &[(baseline, len)]) if HAS_MEMO => {
                let key = Key {
                    baseline,
                    kind: self.kind.number() as u8,
                    relation: self.relation,
                    len: len.into(),
                    indices: moved.indices,
                };
                memo.columns(&key, |out| {
                    for (at, cell) in self.sent_cells() {
                        Columns::add(out, |out| code(out, at, cell));
                    }
                })
            }
            _ => None,
        };
        for (at, cell) in self.sent_cells() {
            match &mut known {
                Some(columns) => columns.copy_next(pen.out),
                None => code(pen.out, at, cell),
            }
            pen.meter.cell(self.kind, at, pen.out.bits());
        }
    }

    /// Works out one cell's `errors`, and returns how many there are: none if all would be zero.
    #[inline]
    pub fn find_column(
        &self,
        moved: &Moved,
        at: usize,
        cell: &Cell,
        errors: &mut [u32; BLOCK],
    ) -> usize {
        let unchanged_for = self.history.newest - self.cells_changed[self.kind.cell_number(at)];
        if unchanged_for >= moved.oldest_age {
            return 0;
        }
        let coding = self.relation.coding(cell);
        let mut done = 0;
        for &(baseline, len) in &moved.runs {
            let ages = [0, baseline.age, baseline.age + baseline.gap];
            let columns = ages.map(|age| self.history.rows(self.kind, age.into()).column(at));
            let run = done..done + usize::from(len);
            let indices = (&moved.indices[run.clone()], moved.are_adjacent);
            let errors = &mut errors[run.clone()];
            if FAVOURS_SPEED && coding.is_plain() {
                // With a constant, the compiler gives the usual coding a loop without shifts.
                find_errors(
                    errors,
                    indices,
                    columns,
                    slope(cell, baseline),
                    Coding::PLAIN,
                );
            } else {
                find_errors(errors, indices, columns, slope(cell, baseline), coding);
            }
            done = run.end;
        }
        done
    }
}

#[inline(always)]
fn find_errors(
    errors: &mut [u32],
    (indices, are_adjacent): (&[u16], bool),
    [now, newer, older]: [&[i32]; 3],
    slope: i32,
    coding: Coding,
) {
    let error_of = |now: i32, newer: i32, older: i32| {
        let newer = coding.coarsen(newer);
        let change = coding.wrapped(newer.wrapping_sub(coding.coarsen(older)));
        let guess = Baseline::guess(newer, change, slope);
        zigzag(coding.wrapped(coding.coarsen(now).wrapping_sub(guess)))
    };
    let first = usize::from(indices[0]);
    if FAVOURS_SPEED && are_adjacent {
        // With no index to look up, the loop vectorises.
        let counts = now[first..]
            .iter()
            .zip(&newer[first..])
            .zip(&older[first..]);
        for (error, ((&now, &newer), &older)) in errors.iter_mut().zip(counts) {
            *error = error_of(now, newer, older);
        }
    } else {
        let newer = &newer[..now.len()];
        let older = &older[..now.len()];
        for (error, &index) in errors.iter_mut().zip(indices) {
            let index = usize::from(index);
            *error = error_of(now[index], newer[index], older[index]);
        }
    }
}
