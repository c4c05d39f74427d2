//! A sparse kind's columns on the wire: its splices, and then only the columns that have errors,
//! each with its number.

use super::splice::{Edit, Splice, Splices};
use crate::bits::{Reader, unzigzag, zigzag};
use crate::wire::{BLOCK, BlockWriter, ColumnReader, Moved, Pen, write_column};
use crate::world::Rows;

pub(super) fn write(block: &BlockWriter, pen: &mut Pen, moved: &Moved) {
    let BlockWriter {
        history,
        kind,
        relation,
        ..
    } = *block;
    let cells = block.layout.cells(kind);
    let count_of = |entity: u8, age: u16, at: usize| {
        history
            .rows(kind, age.into())
            .get(at, moved.indices[usize::from(entity)].into())
    };
    let mut splices = Splices::new();
    if kind.has_guards() {
        for (baseline, entity) in moved.baselines().zip(0..) {
            let [now, base] = [0, baseline.age].map(|age| move |at| count_of(entity, age, at));
            Splice::find(
                &mut splices,
                &Edit {
                    cells,
                    relation,
                    entity,
                    now: &now,
                    base: &base,
                },
            );
        }
        Splice::write_all(pen.out, &splices);
    }
    let mut unnamed = 0;
    let mut errors = [0; BLOCK];
    for (at, cell) in block.sent_cells() {
        let mut len = block.find_column(moved, at, cell, &mut errors);
        for splice in splices
            .iter()
            .filter(|splice| splice.span(cells).contains(&at))
        {
            errors[len..moved.len].fill(0);
            len = moved.len;
            let age = moved
                .baselines()
                .nth(splice.entity.into())
                .unwrap_or_default()
                .age;
            let guess = splice.guess(cells, at, &|at| count_of(splice.entity, age, at));
            let coding = relation.coding(cell);
            let error = coding
                .coarsen(count_of(splice.entity, 0, at))
                .wrapping_sub(coding.coarsen(guess));
            errors[usize::from(splice.entity)] = zigzag(coding.wrapped(error));
        }
        if errors[..len].iter().all(|&error| error == 0) {
            continue;
        }
        pen.out.flag(true);
        pen.out.small((at - unnamed) as u32);
        unnamed = at + 1;
        write_column(pen.out, &errors[..len]);
        pen.meter.cell(kind, at, pen.out.bits());
    }
    pen.out.flag(false);
}

pub(super) fn read(block: &mut ColumnReader, from: &mut Reader, errors: &mut [u32]) -> Option<()> {
    let cells = block.packet.layout.cells(block.kind);
    let splices = if block.kind.has_guards() {
        Splice::read_all(from, cells, errors.len())?
    } else {
        Splices::new()
    };
    // The first cell from `at` on that has a column.
    let next_named = |from: &mut Reader, at: usize| {
        if from.flag() {
            from.below(cells.len() - at).map(|gap| at + gap)
        } else {
            Some(cells.len())
        }
    };
    let mut named = next_named(from, 0)?;
    for (at, cell) in cells.iter().enumerate() {
        if at < named {
            errors.fill(0);
        } else {
            block.read_errors(from, at, cell, errors)?;
            named = next_named(from, at + 1)?;
        }
        block.add_column(at, cell, errors);
        for splice in &splices {
            if splice.span(cells).contains(&at) && block.relation.gets(cell) {
                read_spliced(block, splice, at, errors[usize::from(splice.entity)]);
            }
        }
    }
    Some(())
}

/// Gives cell `at` of a spliced list its count, from the place that its item came from.
fn read_spliced(block: &mut ColumnReader, splice: &Splice, at: usize, error: u32) {
    let kind = block.kind;
    let packet = &mut *block.packet;
    let runs = block
        .runs
        .iter()
        .filter_map(|run| Some((run.moved()?, run.indices())));
    let mut moved =
        runs.flat_map(|(baseline, indices)| indices.map(move |index| (baseline, index)));
    let Some((baseline, index)) = moved.nth(splice.entity.into()) else {
        return;
    };
    let cells = packet.layout.cells(kind);
    let base = Rows::new(packet.snapshots(baseline)[0], &kind.history);
    let guess = splice.guess(cells, at, &|at| base.get(at, index));
    let coding = block.relation.coding(&cells[at]);
    packet.spare[kind.history.word(at, index)] =
        coding.restore(coding.coarsen(guess).wrapping_add(unzigzag(error)));
}
