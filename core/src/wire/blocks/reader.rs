use super::Run;
use super::values::{is_in_last_state, slope};
use crate::bits::{FAVOURS_SPEED, Reader, unzigzag};
use crate::schema::{Cell, Coding, Kind, Layout, Row, read_whole};
use crate::wire::{BLOCK, Baseline, Cursor, Meter, Op, Presence, Relation, read_column};
use crate::world::{Ring, Rows};

/// Reads the columns of a [sparse](Kind::is_sparse) kind. It is given room for one column's errors.
pub(crate) type ReadColumns = fn(&mut ColumnReader, &mut Reader, &mut [u32]) -> Option<()>;

/// Reads a packet's values into the history's spare snapshot.
///
/// A baseline that the history lacks reads as some other snapshot. The caller checks that before it
/// keeps anything.
pub(crate) struct BlockReader<'r> {
    pub layout: &'r Layout<'r>,
    pub spare: &'r mut [i32],
    pub ring: Ring<'r>,
    /// Each entity's newest counts.
    pub latest: &'r [i32],
    /// The age of the packet's snapshot, below zero if it is the newest yet.
    pub packet_age: i64,
    pub read_sparse: Option<ReadColumns>,
    pub meter: &'r mut Meter,
}

/// One block's columns, while they are read.
pub(crate) struct ColumnReader<'c, 'r> {
    pub packet: &'c mut BlockReader<'r>,
    pub kind: &'c Kind,
    pub relation: Relation,
    pub runs: &'c [Run],
}

impl<'r> BlockReader<'r> {
    /// Reads the rest of the packet. Its operations go into `runs`, and it returns how many there
    /// are.
    #[inline(never)]
    pub fn read(&mut self, from: &mut Reader, runs: &mut [Run]) -> Option<usize> {
        let kinds = self.layout.kinds();
        let mut errors = [0; BLOCK];
        let mut cursor = Cursor::default();
        let mut count = 0;
        // A packet may name no more slots than there are, which bounds the work that it can ask
        // for.
        let mut slots_left = runs.len();
        while from.flag() {
            let began = from.bits() - 1;
            let (number, relation) = cursor.read_block(from, kinds.len())?;
            let kind = &kinds[number];
            self.meter.begin_block(kind, began);
            let first_run = count;
            let mut moved = 0;
            loop {
                let start = cursor.index;
                let (op, len) = cursor.read_op(from, relation, kind.scope.len())?;
                self.meter.operation(kind, op.coded(len), from.bits());
                match op {
                    Op::End => break,
                    Op::Moved(Baseline::NONE) => (start..start + len)
                        .try_for_each(|index| self.read_changes(from, kind, relation, index))?,
                    Op::Moved(_) => moved += len,
                    Op::Still(baseline) => {
                        let newer = if baseline == Baseline::NONE {
                            self.latest
                        } else {
                            self.snapshots(baseline)[0]
                        };
                        Rows::new(newer, &kind.history).copy_into(
                            &(start..start + len),
                            self.spare,
                            &kind.history,
                        );
                    }
                    Op::Whole(..) => self.read_whole(from, kind, relation, start),
                    Op::Gone(Presence {
                        has_last_state: 1..,
                        ..
                    }) => self.read_last_state(from, kind, relation, start),
                    Op::Gone(_) | Op::Skip => {}
                }
                if let Some(run) = Run::new(number, start..start + len, op) {
                    slots_left = slots_left.checked_sub(len)?;
                    runs[count] = run;
                    count += 1;
                }
            }
            let errors = errors.get_mut(..moved)?;
            let read_sparse = self.read_sparse.filter(|_| kind.is_sparse());
            let mut columns = ColumnReader {
                packet: self,
                kind,
                relation,
                runs: &runs[first_run..count],
            };
            match read_sparse {
                _ if moved == 0 => {}
                Some(read_sparse) => read_sparse(&mut columns, from, errors)?,
                None => columns.read_every_column(from, errors)?,
            }
        }
        from.finish().map(|()| count)
    }

    /// The newer and the older snapshot of a baseline.
    pub fn snapshots(&self, baseline: Baseline) -> [&'r [i32]; 2] {
        baseline
            .ages(self.packet_age)
            .map(|age| self.ring.at(age as u32))
    }

    fn read_whole(&mut self, from: &mut Reader, kind: &Kind, relation: Relation, index: usize) {
        let mut row = Row::default();
        for (at, cell) in self.layout.cells(kind).iter().enumerate() {
            self.spare[kind.history.word(at, index)] = if relation.gets(cell) {
                row.read(from, cell, relation.coding(cell))
            } else {
                cell.initial()
            };
            self.meter.cell(kind, at, from.bits());
        }
    }

    /// The entity is as it last was, but for the cells that are named.
    fn read_changes(
        &mut self,
        from: &mut Reader,
        kind: &Kind,
        relation: Relation,
        index: usize,
    ) -> Option<()> {
        let cells = self.layout.cells(kind);
        Rows::new(self.latest, &kind.history).copy_into(
            &(index..index + 1),
            self.spare,
            &kind.history,
        );
        let mut unnamed = 0;
        while from.flag() {
            let at = unnamed + from.below(cells.len() - unnamed)?;
            unnamed = at + 1;
            relation.gets(&cells[at]).then_some(())?;
            self.spare[kind.history.word(at, index)] =
                read_whole(from, relation.coding(&cells[at]));
            self.meter.cell(kind, at, from.bits());
        }
        Some(())
    }

    fn read_last_state(
        &mut self,
        from: &mut Reader,
        kind: &Kind,
        relation: Relation,
        index: usize,
    ) {
        for (at, cell) in self.layout.cells(kind).iter().enumerate() {
            let place = kind.history.word(at, index);
            let is_sent = relation.gets(cell) && is_in_last_state(cell);
            self.spare[place] = if is_sent {
                read_whole(from, relation.coding(cell))
            } else {
                self.latest[place]
            };
            self.meter.cell(kind, at, from.bits());
        }
    }
}

impl ColumnReader<'_, '_> {
    fn read_every_column(&mut self, from: &mut Reader, errors: &mut [u32]) -> Option<()> {
        for (at, cell) in self.packet.layout.cells(self.kind).iter().enumerate() {
            self.read_errors(from, at, cell, errors)?;
            self.add_column(at, cell, errors);
        }
        Some(())
    }

    /// Reads one cell's column, if the client is sent that cell.
    #[inline]
    pub fn read_errors(
        &mut self,
        from: &mut Reader,
        at: usize,
        cell: &Cell,
        errors: &mut [u32],
    ) -> Option<()> {
        if self.relation.gets(cell) {
            read_column(from, errors)?;
            self.packet.meter.cell(self.kind, at, from.bits());
        }
        Some(())
    }

    /// Gives one cell of each moved entity its guess plus its error.
    #[inline]
    pub fn add_column(&mut self, at: usize, cell: &Cell, mut errors: &[u32]) {
        let coding = self.relation.coding(cell);
        for run in self.runs {
            let Some(baseline) = run.moved() else {
                continue;
            };
            let places = self.kind.history.column(at, &run.indices());
            let snapshots = self.packet.snapshots(baseline);
            let counts = &mut self.packet.spare[places.clone()];
            if !self.relation.gets(cell) {
                counts.fill(cell.initial());
            } else {
                let columns = snapshots.map(|snapshot| &snapshot[places.clone()]);
                let slope = slope(cell, baseline);
                if FAVOURS_SPEED && coding.is_plain() {
                    // With these as constants, the compiler drops the shifts from the loop.
                    let plain = Coding {
                        shift: 0,
                        wrap: 0,
                        ..coding
                    };
                    add_errors(counts, errors, columns, slope, plain);
                } else {
                    add_errors(counts, errors, columns, slope, coding);
                }
            }
            errors = &errors[counts.len()..];
        }
    }
}

/// The reverse of the writer's `find_errors`.
#[inline(always)]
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
        let newer = coding.coarsen(newer);
        let older = coding.coarsen(older);
        let guess = Baseline::guess(newer, coding.wrapped(newer.wrapping_sub(older)), slope);
        *count = coding.restore(guess.wrapping_add(unzigzag(error)));
    }
}
