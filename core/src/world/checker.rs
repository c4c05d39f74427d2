//! Steps every tick twice, to catch a step that gives two answers or that rounding defeats.

use core::fmt;

use bytemuck::{Pod, Zeroable};

use super::{Place, Role, Slot, Spot, Table};
use crate::checkpoint::kept;
use crate::ids::TableSlot;
use crate::schema::{Kind, Layout, Sizes, float};
use crate::storage::stored;
use crate::time::TickNumber;

/// A write is reported once rounding has undone it in this many ticks running.
const SWALLOWED_TICKS: u8 = 30;

/// What the determinism checker found.
#[derive(Clone, Copy, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text describes its fields")]
pub enum Finding {
    /// The step gave two answers from the same state and inputs.
    #[non_exhaustive]
    Diverged {
        place: Place,
        first: f64,
        second: f64,
    },
    /// For 30 ticks running, the step changed a value by less than half its precision.
    #[non_exhaustive]
    Swallowed {
        place: Place,
        change: f32,
        precision: f32,
    },
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Diverged {
                place,
                first,
                second,
            } => {
                write!(f, "{place}: the step gave {first}, then {second}")
            }
            Self::Swallowed {
                place,
                change,
                precision,
            } => {
                write!(
                    f,
                    "{place}: rounding to {precision} keeps swallowing a change of {change}"
                )
            }
        }
    }
}

/// A [`Finding`] without its names, which are most of its size.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Found {
    spot: Spot,
    is_diverged: u64,
    numbers: [f64; 2],
}

impl Found {
    fn named(&self, layout: &Layout) -> Finding {
        let (place, [first, second]) = (self.spot.place(layout), self.numbers);
        match self.is_diverged {
            0 => Finding::Swallowed {
                place,
                change: first as f32,
                precision: second as f32,
            },
            _ => Finding::Diverged {
                place,
                first,
                second,
            },
        }
    }
}

/// Where the extra run of this tick's step stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trial {
    Off,
    Due,
    Kept,
    Failed,
}

stored! {
    pub(super) struct Checker(sizes: &Sizes, is_on: bool) {
        per_slot {
            /// With `words`, the table as the trial left it.
            slots: [TableSlot => Slot; if is_on { sizes.table.slots } else { 0 }],
        }
        slices {
            words: [i32; if is_on { sizes.table.words } else { 0 }],
            /// For each word, for how many ticks running rounding has undone a write to it.
            swallowed: [u8; if is_on { sizes.table.words } else { 0 }],
            /// The first findings matter most, so a full queue drops later ones.
            findings: [Found; if is_on { 4 } else { 0 }],
        }
        values {
            trial: Trial = if is_on { Trial::Due } else { Trial::Off },
            waiting: usize = 0,
            pub found: u64 = 0,
        }
    }
}

impl Checker<'_> {
    pub fn wants_trial(&self) -> bool {
        self.trial == Trial::Due
    }

    pub fn has_trial(&self) -> bool {
        matches!(self.trial, Trial::Kept | Trial::Failed)
    }

    pub fn keep_trial(&mut self, table: &Table, succeeded: bool) {
        self.slots.copy_from_slice(table.slots());
        self.words.copy_from_slice(table.words());
        self.trial = if succeeded {
            Trial::Kept
        } else {
            Trial::Failed
        };
    }

    /// Compares the real step, not yet rounded, with its trial.
    pub fn compare(&mut self, layout: &Layout, table: &Table, tick: TickNumber, succeeded: bool) {
        if !self.has_trial()
            || core::mem::replace(&mut self.trial, Trial::Due) == Trial::Failed
            || !succeeded
        {
            return;
        }
        let mut diverged = None;
        for kind in layout.kinds() {
            for index in table.used(kind) {
                diverged = diverged.or_else(|| self.divergence(layout, table, tick, kind, index));
                self.count_swallowed(layout, table, tick, kind, index);
            }
        }
        diverged
            .into_iter()
            .for_each(|finding| self.report(finding));
    }

    fn divergence(
        &self,
        layout: &Layout,
        table: &Table,
        tick: TickNumber,
        kind: &Kind,
        index: usize,
    ) -> Option<Found> {
        // A trial leaves local entities alone.
        let shared =
            |slot: Slot| (slot.is_alive() && slot.role() != Role::Local).then_some(slot.id);
        let (first, second) = (
            shared(self.slots[kind.table.slot(index)]),
            shared(table.slots()[kind.table.slot(index)]),
        );
        let found = |cell, numbers| {
            Some(Found {
                spot: Spot::new(tick, first.or(second)?, kind, cell),
                is_diverged: 1,
                numbers,
            })
        };
        if first != second {
            return found(None, [first, second].map(|id| id.is_some().into()));
        }
        layout
            .cells(kind)
            .iter()
            .enumerate()
            .find_map(|(at, cell)| {
                let [first, second] = [&*self.words, table.words()]
                    .map(|words| cell.round(words[kind.table.word(at, index)]).0);
                (first != second).then_some(())?;
                found(Some(at), [cell.shown(first), cell.shown(second)])
            })
    }

    fn count_swallowed(
        &mut self,
        layout: &Layout,
        table: &Table,
        tick: TickNumber,
        kind: &Kind,
        index: usize,
    ) {
        let slot = table.slots()[kind.table.slot(index)];
        for (at, cell) in layout.cells(kind).iter().enumerate() {
            let place = kind.table.word(at, index);
            let (written, count) = (table.words()[place], table.counts()[place]);
            let change = float(written) - cell.number(count);
            let is_swallowed = slot.is_alive()
                && written != cell.word(count)
                && change != 0.0
                && cell.round(written) == (count, false);
            self.swallowed[place] = if is_swallowed {
                self.swallowed[place].saturating_add(1)
            } else {
                0
            };
            if self.swallowed[place] == SWALLOWED_TICKS {
                let spot = Spot::new(tick, slot.id, kind, Some(at));
                self.report(Found {
                    spot,
                    is_diverged: 0,
                    numbers: [change.into(), cell.precision.into()],
                });
            }
        }
    }

    fn report(&mut self, finding: Found) {
        self.found += 1;
        if let Some(place) = self.findings.get_mut(self.waiting) {
            *place = finding;
            self.waiting += 1;
        }
    }

    pub fn take_finding(&mut self, layout: &Layout) -> Option<Finding> {
        self.waiting = self.waiting.checked_sub(1)?;
        let oldest = self.findings[0];
        self.findings.copy_within(1.., 0);
        Some(oldest.named(layout))
    }
}

kept!(
    enum Trial {
        Off,
        Due,
        Kept,
        Failed,
    }
);

#[cfg(feature = "record")]
impl super::World<'_> {
    /// Turns a checker that has its room on or off, between two steps. Returns whether it was on.
    pub(crate) fn check_steps(&mut self, on: bool) -> bool {
        let was_on = core::mem::replace(
            &mut self.checker.trial,
            if on { Trial::Due } else { Trial::Off },
        ) != Trial::Off;
        if on && !was_on {
            self.checker.swallowed.fill(0);
        }
        was_on
    }

    /// Those that wait and are newer than the count `seen`, which it brings up to date.
    pub(crate) fn findings_since(&self, seen: &mut u64) -> impl Iterator<Item = Finding> + use<'_> {
        let new = self.checker.found - core::mem::replace(seen, self.checker.found);
        let waiting = &self.checker.findings[..self.checker.waiting];
        waiting
            .iter()
            .skip(waiting.len().saturating_sub(new as usize))
            .map(|it| it.named(&self.layout))
    }

    pub(crate) fn forget_findings(&mut self) {
        self.checker.waiting = 0;
        self.checker.found = 0;
    }
}
