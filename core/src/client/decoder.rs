//! Reads a packet's blocks into a spare snapshot, and keeps them only once all of it has proved sound.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::mirror::{Known, Mirror};
use crate::schema::{Class, Strip};
use crate::wire::{
    BLOCK, Baseline, Birth, Dropped, Lens, Op, Outline, Reader, read_column, read_whole, unzigzag,
};
use crate::world::{Rows, World};

/// Slots of one kind that a packet speaks of in the same way.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Run {
    birth: Birth,
    start: u32,
    len: u16,
    baseline: Baseline,
    kind: u8,
    op: u8,
    lens: Lens,
    padding: u8,
}

impl Run {
    const MOVED: u8 = 0;
    const STILL: u8 = 1;
    const WHOLE: u8 = 2;
    const GONE: u8 = 3;

    fn indices(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.len)
    }

    /// The ages of the baseline's snapshots, for a packet of that age (below zero if it is the newest yet).
    fn ages(&self, packet_age: i64) -> [i64; 2] {
        let newer = packet_age + i64::from(self.baseline.age);
        [newer, newer + i64::from(if self.op == Self::MOVED { self.baseline.gap } else { 0 })]
    }

    /// Those ages as bits, or none if the history cannot have them.
    fn needs(&self, packet_age: i64) -> Option<u64> {
        let bit = |age: i64| 1_u64.checked_shl(age.try_into().ok()?);
        let [newer, older] = self.ages(packet_age);
        Some(bit(newer)? | bit(older)?)
    }
}

/// Decodes the blocks of a packet of `snapshot`. Returns how many runs it staged.
pub(super) fn stage(
    from: &mut Reader,
    world: &mut World,
    mirror: &mut Mirror,
    snapshot: i64,
) -> Result<usize, Dropped> {
    let packet_age = world.history.newest - snapshot;
    let count = read_blocks(from, world, &mut mirror.staged, packet_age).ok_or(Dropped::Malformed)?;
    for run in mirror.staged[..count].iter().filter(|run| run.op <= Run::STILL) {
        let slots = world.layout.kinds()[usize::from(run.kind)].past.slots_of(&run.indices());
        let (have, needs) = (&world.history.have[slots.clone()], run.needs(packet_age));
        if needs.is_some_and(|needs| has_all(have, needs)) {
            continue;
        }
        // A slot that has a newer occupant can be passed over. Otherwise the packet must not be acknowledged.
        let is_usable = |(&have, known): (&u64, &Known)| {
            known.stated > snapshot || needs.is_some_and(|needs| has_all(&[have], needs))
        };
        if !have.iter().zip(&mirror.known[slots]).all(is_usable) {
            return Err(Dropped::Stale);
        }
    }
    Ok(count)
}

fn has_all(have: &[u64], needs: u64) -> bool {
    have.iter().fold(needs, |all, have| all & have) == needs
}

fn read_blocks(from: &mut Reader, world: &mut World, staged: &mut [Run], packet_age: i64) -> Option<usize> {
    let layout = &world.layout;
    let (spare, snapshot_at) = world.history.staging();
    // A baseline that the history lacks reads as some other snapshot. The result is then not kept.
    let baselines = |run: &Run| run.ages(packet_age).map(|age| age as u32);
    let mut errors = [0; BLOCK];
    let (mut outline, mut count, mut slots_left) = (Outline::default(), 0, staged.len());
    while from.flag() {
        let (number, lens) = outline.read_block(from, layout.kinds().len())?;
        let (kind, first, mut moved) = (&layout.kinds()[number], count, 0);
        let cells = layout.cells(kind);
        loop {
            let start = outline.index as u32;
            let (op, len) = outline.read_op(from, lens, kind.view.len())?;
            let run = Run { start, len: len as u16, kind: number as u8, lens, ..Run::default() };
            let run = match op {
                Op::End => break,
                Op::Skip => continue,
                Op::Moved(baseline) => Run { op: Run::MOVED, baseline, ..run },
                Op::Still(baseline) => Run { op: Run::STILL, baseline, ..run },
                Op::Whole(birth) => Run { op: Run::WHOLE, birth, ..run },
                Op::Gone(birth) => Run { op: Run::GONE, birth, ..run },
            };
            // No slot is named twice, which bounds the work that one packet can ask for.
            slots_left = slots_left.checked_sub(len)?;
            staged[count] = run;
            count += 1;
            moved += if run.op == Run::MOVED { len } else { 0 };
            if run.op == Run::STILL {
                Rows::new(snapshot_at(baselines(&run)[0]), &kind.past).copy_into(
                    &run.indices(),
                    spare,
                    &kind.past,
                );
            } else if run.op == Run::WHOLE {
                read_entity(from, kind.past.strip(cells, run.indices().start), lens, spare);
            }
        }

        let errors = errors.get_mut(..moved)?;
        for (at, cell) in cells.iter().enumerate().filter(|_| moved > 0) {
            let (coding, is_sent, mut done) =
                (cell.coding(lens == Lens::WATCHER), cell.is_sent(lens.owns()), 0);
            if is_sent {
                read_column(from, errors)?;
            }
            for run in staged[first..count].iter().filter(|run| run.op == Run::MOVED) {
                let places = kind.past.column(at, &run.indices());
                let column = &mut spare[places.clone()];
                if !is_sent {
                    column.fill(cell.initial());
                    continue;
                }
                let slope = if cell.class == Class::WHOLE { 0 } else { run.baseline.slope() };
                let [newer, older] = baselines(run);
                let (newer, older) = (&snapshot_at(newer)[places.clone()], &snapshot_at(older)[places]);
                for ((count, &error), (&newer, &older)) in
                    column.iter_mut().zip(&errors[done..]).zip(newer.iter().zip(older))
                {
                    let (newer, older) = (newer >> coding.shift, older >> coding.shift);
                    let guess = Baseline::guess(newer, coding.wrapped(newer.wrapping_sub(older)), slope);
                    *count = coding.restore(guess.wrapping_add(unzigzag(error)));
                }
                done += column.len();
            }
        }
    }
    from.finish().map(|()| count)
}

fn read_entity(from: &mut Reader, strip: Strip, lens: Lens, counts: &mut [i32]) {
    strip.each(|cell, place| {
        counts[place] = if cell.is_sent(lens.owns()) {
            read_whole(from, cell.coding(lens == Lens::WATCHER))
        } else {
            cell.initial()
        };
    });
}

/// Makes the staged runs part of the history.
pub(super) fn keep(world: &mut World, mirror: &mut Mirror, count: usize, snapshot: i64, part: usize) {
    let packet_age = world.history.newest - snapshot;
    let age = mirror.note(world, snapshot, part);
    for at in 0..count {
        let run = mirror.staged[at];
        let (past, indices) = (world.layout.records()[usize::from(run.kind)].past, run.indices());
        if run.op > Run::STILL {
            mirror.restate(
                &mut world.history,
                past.slot(indices.start),
                run.birth,
                run.op == Run::WHOLE,
                snapshot,
                age,
            );
        }
        if run.op <= Run::STILL && age == 0 {
            keep_values(world, &run, &indices, age, true);
            continue;
        }
        // An overtaken packet may name slots that have a newer state, or a newer occupant.
        for index in indices {
            let (id, have) = (world.history.ids[past.slot(index)], world.history.have[past.slot(index)]);
            let applies = match run.op {
                Run::GONE => false,
                Run::WHOLE => id == run.birth.id,
                _ => run.needs(packet_age).is_some_and(|needs| has_all(&[have], needs)),
            };
            if applies {
                let is_latest =
                    have.trailing_zeros() >= age && mirror.known[past.slot(index)].stated <= snapshot;
                keep_values(world, &run, &(index..index + 1), age, is_latest);
            }
        }
    }
}

/// A remote entity's latest values also go to the table, where they outlast the history.
fn keep_values(world: &mut World, run: &Run, indices: &Range<usize>, age: u32, is_latest: bool) {
    let kind = &world.layout.records()[usize::from(run.kind)];
    world.history.keep_staged(kind, indices, age);
    if is_latest && !run.lens.predicts() {
        world.history.rows(kind, age).copy_into(indices, &mut world.table.counts, &kind.table);
    }
}
