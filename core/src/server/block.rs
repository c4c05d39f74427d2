//! Codes a run of one client's slots against the snapshots that this client has acknowledged.

use core::ops::Range;

use heapless::Vec;

use super::view::{Sight, Use};
use crate::schema::{Class, Kind};
use crate::wire::{
    BLOCK, Baseline, HEADER_BYTES, Lens, Op, Outline, Writer, write_column, write_whole, zigzag,
};
use crate::world::World;

/// The line is drawn through snapshots at least this far apart, or rounding would make it wobble.
const BASELINE_GAP: u32 = 2;
/// A short pause is cheaper to code as movement than to break a run for.
const STILL_AFTER: i64 = 8;

/// What decides how each slot is coded in one snapshot, for one client.
#[derive(Clone, Copy)]
pub(super) struct Source<'s> {
    pub world: &'s World<'s>,
    /// By the world's slot, the last snapshot that changed what watchers see.
    pub changed: &'s [i64],
    /// A bit for each age that both sides still hold.
    pub usable: u64,
}

/// The slots of one kind that a run of blocks covers: those of one lens in the core, or all outside it.
#[derive(Clone, Copy)]
pub(super) struct Section<'s> {
    pub kind: &'s Kind,
    pub lens: Lens,
    pub is_core: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    /// The next slot within the kind.
    pub index: usize,
    /// The entities whose values have been written.
    pub coded: usize,
}

impl Section<'_> {
    /// Writes blocks while they end before bit `allowed`. Returns whether it got to the end.
    pub fn fill(
        &self,
        out: &mut Writer,
        outline: &mut Outline,
        source: &Source,
        sights: &mut [Sight],
        progress: &mut Progress,
        allowed: usize,
    ) -> bool {
        let mut most = BLOCK;
        while let Some(block) = Block::plan(source, self, sights, progress.index, most) {
            let (mark, before, outline_before) = (out.mark(), out.bits(), *outline);
            block.write(out, outline, source, self, sights);
            // However small the budget, one entity gets through, and so does word of those that are gone.
            let is_owed = block.coded == 0 || (progress.coded == 0 && block.size() == 1);
            let (limit, bits) = (if is_owed { out.capacity() } else { allowed }, out.bits() - before);
            if out.bits() < limit {
                *progress = Progress { index: block.mark_sent(sights), coded: progress.coded + block.coded };
                continue;
            }
            out.rewind(mark);
            *outline = outline_before;
            match &block.runs[..] {
                _ if block.size() > 1 => {
                    most = (block.size() * limit.saturating_sub(before) / bits * 7 / 8)
                        .clamp(1, block.size() - 1)
                }
                // Only an entity's whole values are sure to fit a packet.
                [(Op::Moved(_), run)] if bits + 8 * HEADER_BYTES > out.capacity() => {
                    sights[run.start].acked = 0
                }
                _ => return false,
            }
        }
        true
    }

    #[inline]
    fn covers(&self, sight: &Sight) -> bool {
        sight.state != Use::FREE && sight.lens == self.lens && (sight.is_core != 0) == self.is_core
    }
}

impl Source<'_> {
    #[inline]
    pub fn op(&self, sight: &Sight) -> Op {
        let acked = sight.acked & self.usable;
        if sight.state == Use::GONE {
            return Op::Gone(sight.birth);
        }
        if acked == 0 {
            return if sight.is_deferred != 0 { Op::Skip } else { Op::Whole(sight.birth) };
        }
        let age = acked.trailing_zeros();
        let older = acked >> age;
        let gap = match older >> BASELINE_GAP {
            0 => older.ilog2(),
            far => far.trailing_zeros() + BASELINE_GAP,
        };
        let baseline = Baseline { age: age as u8, gap: gap as u8 };
        let rested = self.world.history.newest - self.changed[sight.birth.id.slot()];
        if rested >= STILL_AFTER.max(age.into()) && !sight.lens.owns() {
            Op::Still(baseline)
        } else if sight.is_deferred != 0 {
            Op::Skip
        } else {
            Op::Moved(baseline)
        }
    }
}

/// A block that is planned, and not yet known to fit.
struct Block {
    runs: Vec<(Op, Range<usize>), BLOCK>,
    /// The entities whose values it carries.
    coded: usize,
}

impl Block {
    /// Plans the next block from `start` on, of at most `most` runs and `most` coded entities.
    fn plan(source: &Source, section: &Section, sights: &[Sight], start: usize, most: usize) -> Option<Self> {
        let mut block = Self { runs: Vec::new(), coded: 0 };
        for (index, sight) in sights.iter().enumerate().skip(start).filter(|(_, sight)| section.covers(sight))
        {
            let op = source.op(sight);
            let is_coded = matches!(op, Op::Moved(_) | Op::Whole(_));
            if op == Op::Skip {
                continue;
            } else if is_coded && block.coded == most {
                break;
            }
            let is_full = block.runs.len() == most;
            match block.runs.last_mut() {
                Some((last, run))
                    if run.end == index && matches!(op, Op::Moved(_) | Op::Still(_)) && *last == op =>
                {
                    run.end += 1
                }
                _ if is_full => break,
                _ => block.runs.push((op, index..index + 1)).ok()?,
            }
            block.coded += usize::from(is_coded);
        }
        (!block.runs.is_empty()).then_some(block)
    }

    /// How large it is in the terms of `most`.
    fn size(&self) -> usize {
        self.coded.max(self.runs.len())
    }

    fn write(
        &self,
        out: &mut Writer,
        outline: &mut Outline,
        source: &Source,
        section: &Section,
        sights: &[Sight],
    ) {
        let (Section { kind, lens, .. }, history) = (*section, &source.world.history);
        let cells =
            source.world.layout.cells(kind).iter().enumerate().filter(|(_, cell)| cell.is_sent(lens.owns()));
        let index_of = |sight: &Sight| kind.table.index(sight.birth.id.slot());
        let now = history.rows(kind, 0);

        let (mut indices, mut moved) = ([0; BLOCK], 0);
        outline.write_block(out, kind.number(), lens, self.runs[0].1.start);
        for (op, run) in &self.runs {
            if run.start > outline.index {
                outline.write_op(out, lens, Op::Skip, run.start - outline.index);
            }
            outline.write_op(out, lens, *op, run.len());
            match op {
                Op::Whole(_) => cells.clone().for_each(|(at, cell)| {
                    write_whole(
                        out,
                        cell.coding(lens == Lens::WATCHER),
                        now.get(at, index_of(&sights[run.start])),
                    );
                }),
                Op::Moved(_) => {
                    indices[moved..]
                        .iter_mut()
                        .zip(&sights[run.clone()])
                        .for_each(|(index, sight)| *index = index_of(sight) as u16);
                    moved += run.len();
                }
                _ => {}
            }
        }
        outline.write_op(out, lens, Op::End, 0);

        let mut errors = [0; BLOCK];
        for (at, cell) in cells.filter(|_| moved > 0) {
            let (coding, mut done) = (cell.coding(lens == Lens::WATCHER), 0);
            for (op, run) in &self.runs {
                let Op::Moved(baseline) = op else { continue };
                let slope = if cell.class == Class::WHOLE { 0 } else { baseline.slope() };
                let [now, newer, older] = [0, baseline.age, baseline.age + baseline.gap]
                    .map(|age| history.rows(kind, age.into()).column(at));
                for (error, &index) in errors[done..].iter_mut().zip(&indices[done..done + run.len()]) {
                    let [now, newer, older] =
                        [now, newer, older].map(|column| coding.coarsen(column[usize::from(index)]));
                    let guess = Baseline::guess(newer, coding.wrapped(newer.wrapping_sub(older)), slope);
                    *error = zigzag(coding.wrapped(now.wrapping_sub(guess)));
                }
                done += run.len();
            }
            write_column(out, &errors[..moved]);
        }
    }

    /// Notes that the block went out, and returns the index after it.
    fn mark_sent(&self, sights: &mut [Sight]) -> usize {
        for (_, run) in &self.runs {
            sights[run.clone()]
                .iter_mut()
                .for_each(|sight| (sight.sent, sight.priority) = (sight.sent | 1, 0.0));
        }
        self.runs.last().map_or(0, |(_, run)| run.end)
    }
}
