//! Steps every tick twice, to catch a step that gives two answers or that rounding defeats.

use core::fmt;

use heapless::Deque;

use super::{Role, Slot, Table, World};
use crate::schema::{Cell, Kind, Layout, Sizes, float};
use crate::storage::stored;
use crate::time::Tick;
use crate::{Entity, Name};

/// A write is reported once rounding has undone it in this many ticks running.
const SWALLOWED_TICKS: u8 = 30;

/// One value at one tick.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Place {
    /// The tick whose result is meant.
    pub tick: Tick,
    /// The entity or singleton.
    pub entity: Entity,
    /// Its kind.
    pub kind: Name,
    /// The field. `(exists)` stands for the entity itself, with 1 for alive and 0 for not.
    pub field: Name,
    /// Which of the field's numbers: the axis of a vector, counted on through an array.
    pub part: u16,
}

impl Place {
    /// With no `cell`, the entity's existence.
    pub(crate) fn new(layout: &Layout, tick: Tick, entity: Entity, kind: &Kind, cell: Option<&Cell>) -> Self {
        let field = cell.map_or(Name::new("(exists)"), |cell| layout.field_name(kind, cell));
        Self { tick, entity, kind: layout.name(kind), field, part: cell.map_or(0, |cell| cell.offset) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "tick {}, {}, {}.{}[{}]", self.tick, self.entity, self.kind, self.field, self.part)
    }
}

/// What the determinism checker found.
#[derive(Clone, Copy, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text describes its fields")]
pub enum Finding {
    /// The step gave two answers from the same state and inputs.
    #[non_exhaustive]
    Diverged { place: Place, first: f64, second: f64 },
    /// For 30 ticks running, the step changed a value by less than half its precision.
    #[non_exhaustive]
    Swallowed { place: Place, change: f32, precision: f32 },
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Diverged { place, first, second } => {
                write!(f, "{place}: the step gave {first}, then {second}")
            }
            Self::Swallowed { place, change, precision } => {
                write!(f, "{place}: rounding to {precision} keeps swallowing a change of {change}")
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trial {
    Off,
    Due,
    Kept,
    Failed,
}

/// A release build for bare metal saves the flash.
pub(crate) const HAS_CHECKER: bool = cfg!(any(debug_assertions, not(target_os = "none")));

stored! {
    pub(super) struct Checker(sizes: &Sizes, is_on: bool) {
        slices {
            slots: [Slot; if is_on { sizes.table.slots } else { 0 }],
            words: [i32; if is_on { sizes.table.words } else { 0 }],
            swallowed: [u8; if is_on { sizes.table.words } else { 0 }],
        }
        values {
            trial: Trial = if is_on { Trial::Due } else { Trial::Off },
            /// The first findings matter most, so a full queue drops later ones.
            findings: Deque<Finding, 4> = Deque::new(),
            found: u64 = 0,
        }
    }
}

impl Checker<'_> {
    pub fn wants_trial(&self) -> bool {
        HAS_CHECKER && self.trial == Trial::Due
    }

    pub fn has_trial(&self) -> bool {
        HAS_CHECKER && matches!(self.trial, Trial::Kept | Trial::Failed)
    }

    pub fn keep_trial(&mut self, table: &Table, succeeded: bool) {
        self.slots.copy_from_slice(&table.slots);
        self.words.copy_from_slice(&table.words);
        self.trial = if succeeded { Trial::Kept } else { Trial::Failed };
    }

    /// Compares the real step, not yet rounded, with its trial.
    pub fn compare(&mut self, layout: &Layout, table: &Table, tick: Tick, succeeded: bool) {
        if !self.has_trial() || core::mem::replace(&mut self.trial, Trial::Due) == Trial::Failed || !succeeded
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
        diverged.into_iter().for_each(|finding| self.report(finding));
    }

    fn divergence(
        &self,
        layout: &Layout,
        table: &Table,
        tick: Tick,
        kind: &Kind,
        index: usize,
    ) -> Option<Finding> {
        // A trial leaves local entities alone.
        let shared = |slot: Slot| (slot.is_alive() && slot.role() != Role::Local).then_some(slot.id);
        let (first, second) =
            (shared(self.slots[kind.table.slot(index)]), shared(table.slots[kind.table.slot(index)]));
        let place = |cell| first.or(second).map(|entity| Place::new(layout, tick, entity, kind, cell));
        if first != second {
            let (first, second) = (first.is_some().into(), second.is_some().into());
            return Some(Finding::Diverged { place: place(None)?, first, second });
        }
        layout.cells(kind).iter().enumerate().find_map(|(at, cell)| {
            let [first, second] =
                [&self.words, &table.words].map(|words| cell.round(words[kind.table.word(at, index)]).0);
            (first != second).then_some(())?;
            Some(Finding::Diverged {
                place: place(Some(cell))?,
                first: cell.shown(first),
                second: cell.shown(second),
            })
        })
    }

    fn count_swallowed(&mut self, layout: &Layout, table: &Table, tick: Tick, kind: &Kind, index: usize) {
        let slot = table.slots[kind.table.slot(index)];
        for (at, cell) in layout.cells(kind).iter().enumerate() {
            let place = kind.table.word(at, index);
            let (written, count) = (table.words[place], table.counts[place]);
            let change = float(written) - cell.number(count);
            let is_swallowed = slot.is_alive()
                && written != cell.word(count)
                && change != 0.0
                && cell.round(written) == (count, false);
            self.swallowed[place] = if is_swallowed { self.swallowed[place].saturating_add(1) } else { 0 };
            if self.swallowed[place] == SWALLOWED_TICKS {
                let place = Place::new(layout, tick, slot.id, kind, Some(cell));
                self.report(Finding::Swallowed { place, change, precision: cell.precision });
            }
        }
    }

    fn report(&mut self, finding: Finding) {
        self.found += 1;
        self.findings.push_back(finding).ok();
    }
}

impl World<'_> {
    /// The oldest finding not yet taken, if `check_determinism` is set. Up to four wait;
    /// the statistics count them all.
    pub fn take_finding(&mut self) -> Option<Finding> {
        self.checker.findings.pop_front()
    }

    pub(crate) fn findings(&self) -> u64 {
        self.checker.found
    }
}
