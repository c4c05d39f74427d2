//! The last few snapshots, and how to blend them.

use core::ops::Range;

use super::{Rows, Sample, Table};
use crate::Entity;
use crate::bit_rows::BitRows;
use crate::ids::{HistorySlot, SlotNumber};

use crate::schema::{Cell, Kind, Sizes, TELEPORTS};
use crate::storage::stored;
use crate::time::{SendInterval, SnapshotNumber};

/// The most snapshots that are kept.
pub(crate) const MAX_DEPTH: usize = 16_384;
/// How many of the newest snapshots are drawn from, so that a `u64` has a bit for each. Older ones
/// serve as baselines and for rewinding.
pub(crate) const RECENT: usize = 64;

/// A bit for each age that is greater than `age`.
pub(crate) fn ages_past(age: u32) -> u64 {
    u64::MAX << age.min(RECENT as u32 - 1) << 1
}

/// Where the snapshot of that age is, in a ring that has its newest at `head`.
#[inline(always)]
fn ring_place(head: usize, depth: usize, age: usize) -> usize {
    head.checked_sub(age).unwrap_or_else(|| head + depth - age)
}

stored! {
    /// The last few snapshots: what the server sent, or what a client received.
    ///
    /// A snapshot's *age* is how many lie between it and the newest.
    pub(crate) struct History(sizes: &Sizes, depth: usize) {
        per_slot {
            pub ids: [HistorySlot => Entity; sizes.history.slots],
            /// A bit for each [`RECENT`] age at which the slot holds the entity in `ids`.
            pub have: [HistorySlot => u64; sizes.history.slots],
        }
        slices {
            /// A ring of snapshots. A client has a spare one after it, where it decodes a packet
            /// before it trusts it.
                pub counts: [i32; (depth + sizes.on_client(1)).saturating_mul(sizes.history.words)],
        }
        parts {
            /// The same as `have` for the whole ring, if that is longer.
            held: BitRows(if depth > RECENT { depth } else { 0 }, sizes.history.slots),
        }
        fixed {
            pub depth: usize = depth,
            stride: usize = sizes.history.words,
            /// For a kind that curves or turns, a feature adds to each sample what it needs of
            /// further snapshots.
            pub refine: Option<for<'h> fn(&Neighbours<'h, '_>, &mut Sample<'h>)> = None,
        }
        values {
            pub newest: SnapshotNumber = SnapshotNumber(0),
            /// How many snapshots past the newest a sample may lie.
            pub max_ahead: f32 = 0.0,
            /// A curve may swing past a snapshot by this share of the change from the one before.
            pub slack: f32 = 0.0,
            head: usize = 0,
        }
    }
    sound if |it| it.head < it.depth.max(1)
        && it.newest.is_reachable()
        && it.have.iter().all(|have| have.checked_shr(it.depth as u32).unwrap_or(0) == 0);
}

/// The snapshots of one entity around the two, of ages `from` and `to`, that a sample lies between.
pub(crate) struct Neighbours<'h, 'n> {
    pub history: &'h History<'h>,
    pub kind: &'n Kind,
    pub from: u32,
    pub to: u32,
    /// The newest of at least some age, and the oldest that is younger than some age.
    pub newest_from: &'n dyn Fn(u32) -> Option<u32>,
    pub newer_than: &'n dyn Fn(u32) -> Option<u32>,
}

/// The stored snapshots, while the spare one is written.
#[derive(Clone, Copy)]
pub(crate) struct Ring<'r> {
    counts: &'r [i32],
    head: usize,
    depth: usize,
    stride: usize,
}

impl<'r> Ring<'r> {
    /// The snapshot of that age, or some other if there is none.
    #[inline]
    pub fn at(&self, age: u32) -> &'r [i32] {
        let place = ring_place(self.head, self.depth, (age as usize).min(self.depth - 1));
        &self.counts[place * self.stride..][..self.stride]
    }
}

impl History<'_> {
    /// Lets a curve swing past a snapshot by an eighth of a tick's motion, which is as far as a
    /// throw does.
    pub fn space_by(&mut self, interval: SendInterval) {
        self.slack = 0.125 / f32::from(interval.0);
    }

    /// Makes `snapshot` the newest, as yet without any entity.
    pub fn advance(&mut self, snapshot: SnapshotNumber) {
        let by = (snapshot - self.newest).clamp(0, self.depth as i64) as usize;
        let recent = self.depth.min(RECENT);
        let kept = if by < recent {
            u64::MAX >> (RECENT - recent)
        } else {
            0
        };
        self.have
            .iter_mut()
            .for_each(|have| *have = (*have << (by % RECENT)) & kept);
        if !self.held.is_empty() {
            (1..=by).for_each(|ahead| self.held.clear_row((self.head + ahead) % self.depth));
        }
        self.head = (self.head + by) % self.depth;
        self.newest = snapshot;
    }

    /// The age of `snapshot`, if it is [`RECENT`].
    pub fn age_of(&self, snapshot: SnapshotNumber) -> Option<u32> {
        u32::try_from(self.newest - snapshot)
            .ok()
            .filter(|&age| (age as usize) < self.depth.min(RECENT))
    }

    /// Whether the snapshot of any age has the slot's entity.
    #[inline]
    pub fn holds(&self, slot: HistorySlot, age: i64) -> bool {
        match usize::try_from(age) {
            Ok(age) if age < RECENT => self.have[slot] >> age & 1 != 0,
            Ok(age) if age < self.depth => self
                .held
                .get(ring_place(self.head, self.depth, age), slot.get()),
            _ => false,
        }
    }

    /// Notes that the snapshot of a [`RECENT`] age has the entities in these slots.
    pub fn hold(&mut self, slots: Range<HistorySlot>, age: u32) {
        if !self.held.is_empty() {
            self.held.set(
                ring_place(self.head, self.depth, age as usize),
                slots.start.get()..slots.end.get(),
            );
        }
        let bit = 1 << age;
        self.have[slots].iter_mut().for_each(|have| *have |= bit);
    }

    /// Gives the slot to another entity, which no snapshot has yet.
    pub fn replace(&mut self, slot: HistorySlot, entity: Entity) {
        self.ids[slot] = entity;
        self.have[slot] = 0;
        self.held.clear_column(slot.get());
    }

    /// Gives each of the kind's slots to the entity that lives in the server's table.
    pub fn follow_occupants(&mut self, table: &Table, kind: &Kind) {
        for index in table.used(kind) {
            let slot = &table.slots()[kind.table.slot(index)];
            let id = if slot.is_alive() {
                slot.id
            } else {
                Entity::NONE
            };
            if self.ids[kind.history.slot(index)] != id {
                self.replace(kind.history.slot(index), id);
            }
        }
    }

    #[inline]
    fn span(&self, age: u32) -> Range<usize> {
        let place = ring_place(self.head, self.depth, age as usize);
        place * self.stride..(place + 1) * self.stride
    }

    #[inline]
    pub fn rows(&self, kind: &Kind, age: u32) -> Rows<'_> {
        Rows::new(&self.counts[self.span(age)], &kind.history)
    }

    pub fn snapshot_mut(&mut self, age: u32) -> &mut [i32] {
        let span = self.span(age);
        &mut self.counts[span]
    }

    /// A client's spare snapshot, and a way to read the others meanwhile.
    pub fn staging(&mut self) -> (&mut [i32], Ring<'_>) {
        let (counts, spare) = self.counts.split_at_mut(self.depth * self.stride);
        (
            spare,
            Ring {
                counts,
                head: self.head,
                depth: self.depth,
                stride: self.stride,
            },
        )
    }

    /// Copies entities from the spare snapshot into the one of that age.
    pub fn keep_staged(&mut self, kind: &Kind, indices: &Range<usize>, age: u32) {
        let span = self.span(age);
        let (ring, spare) = self.counts.split_at_mut(self.depth * self.stride);
        Rows::new(spare, &kind.history).copy_into(indices, &mut ring[span], &kind.history);
        self.hold(kind.history.slots_of(indices), age);
    }

    /// Copies an entity's owner-only cells from the spare snapshot into all recent ones. When it
    /// changes hands they are then right at once, and do not seem to change as the drawn time
    /// catches up.
    pub fn backdate_staged(&mut self, cells: &[Cell], kind: &Kind, index: usize) {
        for (at, _) in cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.is_owner_only())
        {
            let place = kind.history.word(at, index);
            let count = self.counts[self.depth * self.stride + place];
            (0..self.depth.min(RECENT))
                .for_each(|age| self.snapshot_mut(age as u32)[place] = count);
        }
    }

    /// The ages at which the entity had teleported that many times: those that may be blended.
    pub fn between_teleports(&self, kind: &Kind, index: usize, teleports: i32) -> u64 {
        let mut left = self.have[kind.history.slot(index)];
        let mut same = 0;
        while left != 0 {
            let age = left.trailing_zeros();
            left &= left - 1;
            same |= u64::from(self.rows(kind, age).get(TELEPORTS, index) == teleports) << age;
        }
        same
    }

    /// How to blend an entity for a moment of any age, from the snapshots younger than `end` that it
    /// `is_in` and in which it had teleported that many times. It searches, so it is slower than
    /// [`sample`](Self::sample).
    pub fn search(
        &self,
        (kind, index): (&Kind, usize),
        teleports: i32,
        age: f32,
        end: usize,
        is_in: &dyn Fn(u32) -> bool,
    ) -> Option<Sample<'_>> {
        let end = end.min(self.depth) as u32;
        let has =
            |age: &u32| is_in(*age) && self.rows(kind, *age).get(TELEPORTS, index) == teleports;
        self.blend(
            kind,
            age,
            |from| (from..end).find(has),
            |before| (0..before.min(end)).rfind(has),
        )
    }

    /// The ages in `have`, less those too old to affect a sample at `age` or any newer one.
    /// Entities whose results are equal can be drawn from one sample.
    pub fn deciding(kind: &Kind, have: u64, age: f32) -> u64 {
        if kind.turns() {
            return have;
        }
        let without_newest = |ages: u64| ages & ages.wrapping_sub(1);
        let needless = without_newest(without_newest(have & ages_past(age as u32)));
        have ^ if kind.has_hermite() {
            without_newest(needless)
        } else {
            needless
        }
    }

    /// Whether a sample at `age` lies on a straight line between two of the ages in `have`. If so,
    /// a newer snapshot cannot change it.
    pub fn encloses(kind: &Kind, have: u64, age: f32) -> bool {
        let older = have & ages_past(age as u32);
        older != 0 && older != have && !kind.has_hermite()
    }

    /// How to blend the snapshots in `have` for the moment of that fractional age.
    pub fn sample(&self, kind: &Kind, have: u64, age: f32) -> Option<Sample<'_>> {
        let newest_from = |from: u32| {
            u64::MAX
                .checked_shl(from)
                .map(|ages| have & ages)
                .filter(|&ages| ages != 0)
                .map(u64::trailing_zeros)
        };
        let newer_than =
            |age: u32| (have & !u64::MAX.checked_shl(age).unwrap_or(0)).checked_ilog2();
        self.blend(kind, age, newest_from, newer_than)
    }

    /// The two functions find a snapshot: the newest of at least some age, and the oldest younger
    /// than some age.
    #[inline]
    fn blend(
        &self,
        kind: &Kind,
        age: f32,
        newest_from: impl Fn(u32) -> Option<u32>,
        newer_than: impl Fn(u32) -> Option<u32>,
    ) -> Option<Sample<'_>> {
        let rows = |age: u32| self.rows(kind, age);
        let whole = age as u32;
        let reached = whole.saturating_add(((whole as f32) < age).into());
        let Some(last) = newest_from(reached) else {
            return Some(Sample::at_rest(rows(newer_than(reached)?)));
        };
        let (from, to) = match newer_than(last)
            .map(|next| (last, next))
            .or_else(|| Some((newest_from(last + 1)?, last)))
        {
            Some(pair) => pair,
            None => return Some(Sample::at_rest(rows(last))),
        };
        let reach = if to == last {
            age.max(to as f32 - self.max_ahead)
        } else {
            age
        };
        let passed = from as f32 - reach;
        let length = (from - to) as f32;
        let share = if from - to == 1 {
            passed
        } else {
            passed / length
        };
        let mut sample = Sample::between(rows(from), rows(to), share);
        sample.stepped = rows(last);
        if let Some(refine) = self.refine.filter(|_| kind.has_hermite() || kind.turns()) {
            let neighbours = Neighbours {
                history: self,
                kind,
                from,
                to,
                newest_from: &newest_from,
                newer_than: &newer_than,
            };
            refine(&neighbours, &mut sample);
        }
        Some(sample)
    }

    pub fn forget(&mut self) {
        self.have.fill(0);
        if !self.held.is_empty() {
            (0..self.depth).for_each(|row| self.held.clear_row(row));
        }
        self.ids.fill(Entity::NONE);
    }
}
