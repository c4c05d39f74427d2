//! Steps every tick twice, to catch a step that gives two answers or that rounding defeats. The
//! setting `check_determinism` turns this on.

use core::fmt;

use bytemuck::{Pod, Zeroable};

use crate::checkpoint::kept;
use crate::client::hooks::ClientHooks;
use crate::client::{Client, ClientConfig};
use crate::ids::TableSlot;
use crate::schema::{Kind, Layout, Sizes, float};
use crate::server::hooks::ServerHooks;
use crate::server::{Server, ServerConfig};
use crate::storage::{Storage, stored};
use crate::time::TickNumber;
use crate::world::{Phase, Place, Role, Slot, Spot, Table, World, WorldHooks};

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
        let place = self.spot.place(layout);
        let [first, second] = self.numbers;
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

/// A step that has run, and is not yet rounded.
struct Stepping<'s> {
    layout: &'s Layout<'s>,
    table: &'s Table<'s>,
    tick: TickNumber,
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
    pub(crate) struct Checker(sizes: &Sizes) {
        per_slot {
            /// With `words`, the table as the trial left it.
            slots: [TableSlot => Slot; sizes.table.slots],
        }
        slices {
            words: [i32; sizes.table.words],
            /// For each word, for how many ticks running rounding has undone a write to it.
            swallowed: [u8; sizes.table.words],
            /// The first findings matter most, so a full queue drops later ones.
            findings: [Found; 4],
        }
        fixed {
            waiting: usize = 0,
        }
        values {
            trial: Trial = Trial::Due,
            pub found: u64 = 0,
        }
    }
}

impl Checker<'_> {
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
    fn compare(&mut self, step: &Stepping, succeeded: bool) {
        let trial = self.trial;
        if trial != Trial::Off {
            self.trial = Trial::Due;
        }
        if trial != Trial::Kept || !succeeded {
            return;
        }
        let Stepping { layout, table, .. } = *step;
        let mut diverged = None;
        for kind in layout.kinds() {
            for index in table.used(kind) {
                diverged = diverged.or_else(|| self.divergence(step, kind, index));
                self.count_swallowed(step, kind, index);
            }
        }
        diverged
            .into_iter()
            .for_each(|finding| self.report(finding));
    }

    fn divergence(&self, step: &Stepping, kind: &Kind, index: usize) -> Option<Found> {
        let Stepping {
            layout,
            table,
            tick,
        } = *step;
        // A trial leaves local entities alone.
        let shared =
            |slot: Slot| (slot.is_alive() && slot.role() != Role::Local).then_some(slot.id);
        let first = shared(self.slots[kind.table.slot(index)]);
        let second = shared(table.slots()[kind.table.slot(index)]);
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

    fn count_swallowed(&mut self, step: &Stepping, kind: &Kind, index: usize) {
        let Stepping {
            layout,
            table,
            tick,
        } = *step;
        let slot = table.slots()[kind.table.slot(index)];
        for (at, cell) in layout.cells(kind).iter().enumerate() {
            let place = kind.table.word(at, index);
            let written = table.words()[place];
            let count = table.counts()[place];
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

    /// Turns it on or off, between two steps. Returns whether it was on.
    pub fn switch(&mut self, on: bool) -> bool {
        let was_on = self.trial != Trial::Off;
        self.trial = if on { Trial::Due } else { Trial::Off };
        if on && !was_on {
            self.swallowed.fill(0);
        }
        was_on
    }

    /// Those that wait and are newer than the count `seen`, which it brings up to date.
    pub fn findings_since(&self, layout: &Layout, seen: &mut u64) -> impl Iterator<Item = Finding> {
        let new = self
            .found
            .saturating_sub(core::mem::replace(seen, self.found));
        let waiting = &self.findings[..self.waiting];
        waiting
            .iter()
            .skip(waiting.len().saturating_sub(new as usize))
            .map(|found| found.named(layout))
    }

    pub fn forget_findings(&mut self) {
        self.waiting = 0;
        self.found = 0;
    }

    pub fn take_finding(&mut self, layout: &Layout) -> Option<Finding> {
        self.waiting = self.waiting.checked_sub(1)?;
        let oldest = self.findings[0];
        self.findings.copy_within(1.., 0);
        Some(oldest.named(layout))
    }
}

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, _: &ClientConfig) -> u64 {
        Checker::size(sizes)
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        turn_on(&mut client.world, sizes, storage);
    }
}

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, _: &ServerConfig) -> u64 {
        Checker::size(sizes)
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        turn_on(&mut server.world, sizes, storage);
    }
}

fn turn_on<'a>(world: &mut World<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
    world.features.checker = Some(Checker::new(sizes, storage));
    world.add_hooks(const { &(&InWorld as _) });
}

struct InWorld;

impl WorldHooks for InWorld {
    fn wants_trial(&self, world: &World) -> bool {
        world
            .features
            .checker
            .as_ref()
            .is_some_and(|checker| checker.trial == Trial::Due)
    }

    fn end_work(&self, world: &mut World, succeeded: bool) {
        let World {
            features,
            layout,
            table,
            tick,
            work,
            tallies,
            ..
        } = world;
        let Some(checker) = &mut features.checker else {
            return;
        };
        match work.phase {
            Phase::Trial => checker.keep_trial(table, succeeded),
            Phase::Step if !work.is_replay => checker.compare(
                &Stepping {
                    layout,
                    table,
                    tick: *tick,
                },
                succeeded,
            ),
            _ => {}
        }
        tallies.findings = checker.found;
    }
}

impl World<'_> {
    /// The oldest finding not yet taken, if `check_determinism` is set. Up to four wait;
    /// the statistics count them all.
    pub fn take_finding(&mut self) -> Option<Finding> {
        self.features.checker.as_mut()?.take_finding(&self.layout)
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

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_step_with_two_answers_is_found_and_only_the_second_counts() {
        let mut server = server(
            &BARE.entities(&[Body::SHAPE]),
            ServerConfig::new().check_determinism(true),
        );
        let entity = server.world_mut().spawn(&body(0.0)).unwrap();
        let mut runs = 0.0;
        let mut step = |world: &mut World| {
            runs += 1.0;
            world.set(entity, &body(runs))
        };
        server.update(0, &mut step).unwrap();
        assert!(matches!(
            server.world_mut().take_finding(),
            Some(Finding::Diverged {
                first: 1.0,
                second: 2.0,
                ..
            })
        ));
        assert_eq!(server.world().get(entity), Ok(body(2.0)));
    }
}
