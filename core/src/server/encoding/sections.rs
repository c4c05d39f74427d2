//! Codes a run of one client's slots against the snapshots that this client has acknowledged.

use core::ops::Range;

use heapless::Vec;

use super::entry::{Entry, State};
use crate::connection::{Bulk, Downlink, header_bytes};
use crate::ids::SlotNumber;
use crate::schema::Kind;
use crate::server::snapshots::Snapshots;
use crate::wire::{Allowance, BLOCK, Baseline, BlockWriter, Op, Pen, Relation, TINY_BELOW};
use crate::world::{World, ages_past};

/// A value is guessed by continuing the line through two acknowledged snapshots. Those are at least
/// this far apart, and at least a quarter of the newer one's age, or rounding would make the guess
/// wobble.
const BASELINE_GAP: u32 = 2;
const MAX_BASELINE_GAP: u32 = 48;
/// A short pause is cheaper to code as movement than to break a run for.
const STILL_AFTER: u32 = 8;

/// What decides how each slot is coded in one snapshot, for one client.
#[derive(Clone, Copy)]
pub(crate) struct Source<'s> {
    pub world: &'s World<'s>,
    pub snapshots: &'s Snapshots<'s>,
    /// The greatest age that both sides still hold.
    pub oldest: u32,
}

/// The packet at hand.
pub(crate) struct Sheet<'s, 'b, 'a> {
    pub pen: Pen<'s, 'b, 'a>,
    pub source: Source<'s>,
    pub allowance: Allowance,
    /// Is told which slots of the scope the packet carries.
    pub downlink: &'s mut Downlink<'a>,
}

/// The slots of one kind that a run of blocks covers: those of one relation in the predicted set,
/// or all outside it.
#[derive(Clone, Copy)]
pub(crate) struct Section<'s> {
    pub kind: &'s Kind,
    pub relation: Relation,
    pub in_predicted_set: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    /// The next slot within the kind.
    pub index: usize,
    /// The entities whose values have been written.
    pub coded: usize,
}

/// Why a section stopped.
#[derive(PartialEq, Eq)]
pub(crate) enum Stop {
    Done,
    /// The packet is full, or the budget is spent.
    Full,
    /// The entity at the next index needs fragments.
    TooLarge,
}

impl Section<'_> {
    /// Writes blocks while they end before bit `allowed`.
    pub fn fill(
        &self,
        sheet: &mut Sheet,
        entries: &mut [Entry],
        progress: &mut Progress,
        allowed: usize,
    ) -> Stop {
        let Sheet {
            pen,
            source,
            downlink,
            ..
        } = sheet;
        let capacity = pen.out.capacity();
        let mut most = BLOCK;
        while let Some(block) = Block::plan(source, self, entries, progress.index, most) {
            let mark = pen.out.mark();
            let before = pen.out.bits();
            let cursor_before = pen.cursor;
            block.write(pen, source, self, entries);
            // However small the budget, one entity gets through, and so does word of those that are
            // gone.
            let is_owed = block.coded == 0 || (progress.coded == 0 && block.size() == 1);
            let limit = if is_owed { capacity } else { allowed };
            let bits = pen.out.bits() - before;
            let fits = pen.out.bits() < limit;
            pen.meter.settle(fits);
            if fits {
                for run in &block.runs {
                    entries[run.slots()]
                        .iter_mut()
                        .for_each(|entry| entry.priority = 0.0);
                    let slots = self.kind.scope.slots_of(&run.slots());
                    downlink.carry(slots.start.get()..slots.end.get());
                    progress.index = run.slots().end;
                }
                progress.coded += block.coded;
                continue;
            }
            pen.out.rewind(mark);
            pen.cursor = cursor_before;
            let is_too_large = bits + 8 * header_bytes(capacity / 8) > capacity;
            let has_fragments = self.kind.is_sparse() || capacity < 8 * TINY_BELOW;
            let most_whole = || {
                if has_fragments {
                    8 * Bulk::of(source.world.layout.cells(self.kind)).bytes
                } else {
                    0
                }
            };
            match &block.runs[..] {
                _ if block.size() > 1 => {
                    most = (block.size() * limit.saturating_sub(before) / bits * 7 / 8)
                        .clamp(1, block.size() - 1)
                }
                // Only an entity's whole values are sure to fit.
                [
                    run @ Run {
                        baseline: Some(_), ..
                    },
                ] if is_too_large && bits > most_whole() => entries[run.slots().start].acked = 0,
                [run] if is_too_large && has_fragments => {
                    progress.index = run.slots().start;
                    return Stop::TooLarge;
                }
                _ => return Stop::Full,
            }
        }
        Stop::Done
    }

    /// Writes a block of the one entity at `index`, as the first of a packet.
    pub fn write_alone(&self, pen: &mut Pen, source: &Source, entries: &[Entry], index: usize) {
        if let Some(block) = Block::plan(source, self, entries, index, 1) {
            block.write(pen, source, self, entries);
        }
    }

    #[inline]
    fn covers(&self, entry: &Entry) -> bool {
        entry.state != State::FREE
            && entry.relation == self.relation
            && (entry.in_predicted_set != 0) == self.in_predicted_set
    }
}

impl Source<'_> {
    /// The age of the newest snapshot of it that the client has acknowledged.
    #[inline]
    fn age(&self, entry: &Entry) -> u32 {
        (self.world.history.newest.0 as u32).wrapping_sub(entry.newest_acked)
    }

    /// How many ticks before the snapshot it was spawned.
    fn lived(&self, entry: &Entry) -> u32 {
        let tick = self.world.send_interval.tick_of(self.world.history.newest);
        (tick.0 as u32).wrapping_sub(self.world.table.slots()[entry.presence.id.slot()].born)
    }

    /// For how many snapshots it must have rested to be coded as still. Only what watchers are sent
    /// is known to have rested.
    #[inline]
    fn still_after(&self, entry: &Entry, age: u32) -> u32 {
        if entry.relation.owns() || entry.relation.is_allied() {
            u32::MAX
        } else {
            STILL_AFTER.max(age)
        }
    }

    /// How many leading `entries` stand just as `first` does, and so share its `op`. Neighbours nearly
    /// always do, which is quicker to see than their own operation.
    #[inline(never)]
    fn count_alike(&self, first: &Entry, op: Op, entries: &[Entry]) -> usize {
        let deciding = deciding_acks(op);
        let still_after = self.still_after(first, self.age(first));
        let are_still = matches!(op, Op::Still(_));
        let rested = &*self.snapshots.rested;
        let is_still = |it: &Entry| u32::from(rested[it.presence.id.slot().get()]) >= still_after;
        let is_alike = |it: &&Entry| it.is_coded_like(first, deciding) && is_still(it) == are_still;
        entries.iter().take_while(is_alike).count()
    }

    #[inline]
    pub(crate) fn op(&self, entry: &Entry) -> Op {
        if entry.state == State::GONE {
            return Op::Gone(entry.presence);
        }
        let age = self.age(entry);
        if entry.acked == 0 {
            return if entry.is_deferred != 0 {
                Op::Skip
            } else {
                Op::Whole(entry.presence, self.lived(entry))
            };
        }
        let baseline = self
            .oldest
            .checked_sub(age)
            .map_or(Baseline::NONE, |reach| {
                let older = entry.acked & !ages_past(reach);
                let wanted = wanted_gap(age);
                let gap = match older >> wanted {
                    0 => older.ilog2(),
                    far => far.trailing_zeros() + wanted,
                };
                Baseline {
                    age: age as u16,
                    gap: gap as u16,
                }
            });
        let rested = self.snapshots.rested[entry.presence.id.slot()];
        if u32::from(rested) >= self.still_after(entry, age) {
            Op::Still(baseline)
        } else if entry.is_deferred != 0 {
            Op::Skip
        } else {
            Op::Moved(baseline)
        }
    }
}

fn wanted_gap(age: u32) -> u32 {
    (age / 4).clamp(BASELINE_GAP, MAX_BASELINE_GAP)
}

/// The bits of [`Entry::acked`] that led to an operation. Once the baseline has the gap that was
/// wanted, older ones make no difference.
fn deciding_acks(op: Op) -> u64 {
    match op {
        Op::Moved(Baseline { age, gap }) | Op::Still(Baseline { age, gap })
            if u32::from(gap) >= wanted_gap(age.into()) =>
        {
            !ages_past(gap.into())
        }
        _ => u64::MAX,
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
        let mut block = Self {
            runs: Vec::new(),
            coded: 0,
        };
        while let Some((first, rest)) = entries[index..]
            .split_first()
            .filter(|_| block.runs.len() < most)
        {
            let op = if section.covers(first) {
                source.op(first)
            } else {
                Op::Skip
            };
            let room = match op {
                Op::Skip => {
                    index += 1;
                    continue;
                }
                Op::Moved(_) | Op::Whole(..) if block.coded == most => break,
                Op::Moved(_) => most - block.coded,
                Op::Still(_) => u8::MAX.into(),
                _ => 1,
            };
            let baseline = if let Op::Moved(baseline) = op {
                Some(baseline)
            } else {
                None
            };
            let followers = &rest[..rest.len().min(room - 1)];
            let mut len = 1;
            loop {
                len += source.count_alike(first, op, &followers[len - 1..]);
                match followers.get(len - 1) {
                    Some(next) if section.covers(next) && source.op(next) == op => len += 1,
                    _ => break,
                }
            }
            block
                .runs
                .push(Run {
                    start: index as u16,
                    len: len as u8,
                    baseline,
                })
                .ok()?;
            block.coded += op.coded(len);
            index += len;
        }
        (!block.runs.is_empty()).then_some(block)
    }

    /// How large it is in the terms of `most`.
    fn size(&self) -> usize {
        self.coded.max(self.runs.len())
    }

    fn write(&self, pen: &mut Pen, source: &Source, section: &Section, entries: &[Entry]) {
        let Section { kind, relation, .. } = *section;
        let World {
            layout, history, ..
        } = source.world;
        let op_of = |run: &Run| {
            run.baseline
                .map_or_else(|| source.op(&entries[run.slots().start]), Op::Moved)
        };
        let Snapshots {
            cells_changed,
            words_changed,
            write_sparse,
            ..
        } = source.snapshots;
        BlockWriter {
            layout,
            history,
            cells_changed,
            words_changed,
            write_sparse: *write_sparse,
            kind,
            relation,
        }
        .write(
            pen,
            self.runs.iter().map(|run| (run.slots(), op_of(run))),
            |index| kind.table.index(entries[index].presence.id.slot()),
            |index| entries[index].newest_acked,
        );
    }
}
