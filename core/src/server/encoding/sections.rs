//! Codes a run of one client's slots against the snapshots that this client has acknowledged.

use core::ops::Range;

use heapless::Vec;

use super::scope::{Entry, State};
use crate::schema::Kind;
use crate::server::recorder::Recorder;
use crate::wire::{self, BLOCK, Baseline, Cursor, HEADER_BYTES, Op, Relation, Writer};
use crate::world::World;

/// The line is drawn through snapshots at least this far apart, or rounding would make it wobble.
const BASELINE_GAP: u32 = 2;
/// A short pause is cheaper to code as movement than to break a run for.
const STILL_AFTER: u8 = 8;

/// What decides how each slot is coded in one snapshot, for one client.
#[derive(Clone, Copy)]
pub(in crate::server) struct Source<'s> {
    pub world: &'s World<'s>,
    pub recorder: &'s Recorder<'s>,
    /// A bit for each age that both sides still hold.
    pub usable: u64,
}

/// The slots of one kind that a run of blocks covers: those of one relation in the predicted set, or all outside it.
#[derive(Clone, Copy)]
pub(super) struct Section<'s> {
    pub kind: &'s Kind,
    pub relation: Relation,
    pub in_predicted_set: bool,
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
        cursor: &mut Cursor,
        source: &Source,
        entries: &mut [Entry],
        progress: &mut Progress,
        allowed: usize,
    ) -> bool {
        let mut most = BLOCK;
        while let Some(block) = Block::plan(source, self, entries, progress.index, most) {
            let (mark, before, cursor_before) = (out.mark(), out.bits(), *cursor);
            block.write(out, cursor, source, self, entries);
            // However small the budget, one entity gets through, and so does word of those that are gone.
            let is_owed = block.coded == 0 || (progress.coded == 0 && block.size() == 1);
            let (limit, bits) = (if is_owed { out.capacity() } else { allowed }, out.bits() - before);
            if out.bits() < limit {
                *progress = Progress { index: block.mark_sent(entries), coded: progress.coded + block.coded };
                continue;
            }
            out.rewind(mark);
            *cursor = cursor_before;
            match &block.runs[..] {
                _ if block.size() > 1 => {
                    most = (block.size() * limit.saturating_sub(before) / bits * 7 / 8)
                        .clamp(1, block.size() - 1)
                }
                // Only an entity's whole values are sure to fit a packet.
                [run @ Run { baseline: Some(_), .. }] if bits + 8 * HEADER_BYTES > out.capacity() => {
                    entries[run.slots().start].acked = 0
                }
                _ => return false,
            }
        }
        true
    }

    #[inline]
    fn covers(&self, entry: &Entry) -> bool {
        entry.state != State::FREE
            && entry.relation == self.relation
            && (entry.in_predicted_set != 0) == self.in_predicted_set
    }
}

impl Source<'_> {
    #[inline]
    fn is_still(&self, entry: &Entry, age: u8) -> bool {
        self.recorder.rested[entry.presence.id.slot()] >= STILL_AFTER.max(age) && !entry.relation.owns()
    }

    #[inline]
    pub(super) fn op(&self, entry: &Entry) -> Op {
        let acked = entry.acked & self.usable;
        if entry.state == State::GONE {
            return Op::Gone(entry.presence);
        }
        if acked == 0 {
            return if entry.is_deferred != 0 { Op::Skip } else { Op::Whole(entry.presence) };
        }
        let age = acked.trailing_zeros();
        let older = acked >> age;
        let gap = match older >> BASELINE_GAP {
            0 => older.ilog2(),
            far => far.trailing_zeros() + BASELINE_GAP,
        };
        let baseline = Baseline { age: age as u8, gap: gap as u8 };
        if self.is_still(entry, baseline.age) {
            Op::Still(baseline)
        } else if entry.is_deferred != 0 {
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
        entries: &[Entry],
        mut index: usize,
        most: usize,
    ) -> Option<Self> {
        let mut block = Self { runs: Vec::new(), coded: 0 };
        while let Some((first, rest)) = entries[index..].split_first().filter(|_| block.runs.len() < most) {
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
            let is_alike = |next: &&Entry| {
                next.is_coded_like(first) && source.is_still(next, age) == baseline.is_none()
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
        cursor: &mut Cursor,
        source: &Source,
        section: &Section,
        entries: &[Entry],
    ) {
        let Section { kind, relation, .. } = *section;
        let World { layout, history, .. } = source.world;
        let op_of =
            |run: &Run| run.baseline.map_or_else(|| source.op(&entries[run.slots().start]), Op::Moved);
        wire::Block { layout, history, cells_changed: &source.recorder.cells_changed, kind, relation }.write(
            out,
            cursor,
            self.runs.iter().map(|run| (run.slots(), op_of(run))),
            |index| kind.table.index(entries[index].presence.id.slot()),
        );
    }

    /// Notes that the block went out, and returns the index after it.
    fn mark_sent(&self, entries: &mut [Entry]) -> usize {
        for run in &self.runs {
            entries[run.slots()]
                .iter_mut()
                .for_each(|entry| (entry.sent, entry.priority) = (entry.sent | 1, 0.0));
        }
        self.runs.last().map_or(0, |run| run.slots().end)
    }
}
