//! Codes a run of one client's slots against the snapshots that this client has acknowledged.

use core::ops::Range;

use heapless::Vec;

use super::view::{Sight, Use};
use crate::schema::{Class, Coding, Kind};
use crate::wire::{
    BLOCK, Baseline, HEADER_BYTES, Lens, Op, Outline, Writer, write_column, write_whole, zigzag,
};
use crate::world::World;

/// The line is drawn through snapshots at least this far apart, or rounding would make it wobble.
const BASELINE_GAP: u32 = 2;
/// A short pause is cheaper to code as movement than to break a run for.
const STILL_AFTER: u8 = 8;

/// What decides how each slot is coded in one snapshot, for one client.
#[derive(Clone, Copy)]
pub(super) struct Source<'s> {
    pub world: &'s World<'s>,
    /// By the world's slot, for how many snapshots nothing that watchers see has changed.
    pub rested: &'s [u8],
    /// By cell, the last snapshot that changed it in any entity.
    pub cells_changed: &'s [i64],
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
                [run @ Run { baseline: Some(_), .. }] if bits + 8 * HEADER_BYTES > out.capacity() => {
                    sights[run.slots().start].acked = 0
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
    fn is_still(&self, sight: &Sight, age: u8) -> bool {
        self.rested[sight.birth.id.slot()] >= STILL_AFTER.max(age) && !sight.lens.owns()
    }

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
        if self.is_still(sight, baseline.age) {
            Op::Still(baseline)
        } else if sight.is_deferred != 0 {
            Op::Skip
        } else {
            Op::Moved(baseline)
        }
    }
}

/// Slots that are said with one operation. It is small, since a block has many.
#[derive(Clone, Copy)]
struct Run {
    start: u16,
    len: u8,
    /// For slots that moved.
    baseline: Option<Baseline>,
}

impl Run {
    fn slots(self) -> Range<usize> {
        self.start.into()..usize::from(self.start) + usize::from(self.len)
    }
}

/// A block that is planned, and not yet known to fit.
struct Block {
    runs: Vec<Run, BLOCK>,
    /// The entities whose values it carries.
    coded: usize,
}

impl Block {
    /// Plans the next block from `index` on, of at most `most` runs and `most` coded entities.
    fn plan(
        source: &Source,
        section: &Section,
        sights: &[Sight],
        mut index: usize,
        most: usize,
    ) -> Option<Self> {
        let mut block = Self { runs: Vec::new(), coded: 0 };
        while let Some((first, rest)) = sights[index..].split_first().filter(|_| block.runs.len() < most) {
            let op = if section.covers(first) { source.op(first) } else { Op::Skip };
            let room = match op {
                Op::Skip => {
                    index += 1;
                    continue;
                }
                Op::Moved(_) | Op::Whole(_) if block.coded == most => break,
                Op::Moved(_) => most - block.coded,
                Op::Still(_) => u8::MAX.into(),
                _ => 1,
            };
            let (baseline, age) = match op {
                Op::Moved(baseline) => (Some(baseline), baseline.age),
                Op::Still(baseline) => (None, baseline.age),
                _ => (None, 0),
            };
            // Neighbours nearly always stand as the first does, which is quicker to see than their own operation.
            let is_alike = |next: &&Sight| {
                next.stands_like(first) && source.is_still(next, age) == baseline.is_none()
                    || section.covers(next) && source.op(next) == op
            };
            let len = 1 + rest[..rest.len().min(room - 1)].iter().take_while(is_alike).count();
            block.runs.push(Run { start: index as u16, len: len as u8, baseline }).ok()?;
            block.coded += if matches!(op, Op::Moved(_) | Op::Whole(_)) { len } else { 0 };
            index += len;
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

        let (mut indices, mut moved, mut oldest) = ([0; BLOCK], 0, 0);
        outline.write_block(out, kind.number(), lens, self.runs[0].slots().start);
        for run in &self.runs {
            let (slots, op) =
                (run.slots(), run.baseline.map_or_else(|| source.op(&sights[run.slots().start]), Op::Moved));
            if slots.start > outline.index {
                outline.write_op(out, lens, Op::Skip, slots.start - outline.index);
            }
            outline.write_op(out, lens, op, slots.len());
            match op {
                Op::Whole(_) => cells.clone().for_each(|(at, cell)| {
                    let count = history.rows(kind, 0).get(at, index_of(&sights[slots.start]));
                    write_whole(out, cell.coding(lens == Lens::WATCHER), count);
                }),
                Op::Moved(baseline) => {
                    let places = indices[moved..].iter_mut().zip(&sights[slots.clone()]);
                    places.for_each(|(index, sight)| *index = index_of(sight) as u16);
                    (moved, oldest) = (moved + slots.len(), oldest.max(baseline.age + baseline.gap));
                }
                _ => {}
            }
        }
        outline.write_op(out, lens, Op::End, 0);

        let mut errors = [0; BLOCK];
        for (at, cell) in cells.filter(|_| moved > 0) {
            // Most cells seldom change for any entity, and then there is no error to look for.
            let has_changed = history.newest - source.cells_changed[kind.cell_number(at)] < oldest.into();
            let mut done = 0;
            for (baseline, len) in self
                .runs
                .iter()
                .filter_map(|run| Some((run.baseline.filter(|_| has_changed)?, usize::from(run.len))))
            {
                let columns = [0, baseline.age, baseline.age + baseline.gap]
                    .map(|age| history.rows(kind, age.into()).column(at));
                let slope = if cell.class == Class::WHOLE { 0 } else { baseline.slope() };
                let (indices, errors) = (&indices[done..done + len], &mut errors[done..done + len]);
                match cell.coding(lens == Lens::WATCHER) {
                    coding if coding.is_plain() => {
                        find_errors(errors, indices, columns, slope, Coding::PLAIN)
                    }
                    coding => find_errors(errors, indices, columns, slope, coding),
                }
                done += len;
            }
            write_column(out, &errors[..done]);
        }
    }

    /// Notes that the block went out, and returns the index after it.
    fn mark_sent(&self, sights: &mut [Sight]) -> usize {
        for run in &self.runs {
            sights[run.slots()]
                .iter_mut()
                .for_each(|sight| (sight.sent, sight.priority) = (sight.sent | 1, 0.0));
        }
        self.runs.last().map_or(0, |run| run.slots().end)
    }
}

/// Always inlined, so that the usual coding gets a loop of its own.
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
        let guess =
            Baseline::guess(count(newer), coding.wrapped(count(newer).wrapping_sub(count(older))), slope);
        *error = zigzag(coding.wrapped(count(now).wrapping_sub(guess)));
    }
}
