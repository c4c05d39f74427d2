//! Cuts one client's snapshot into packets that each stand alone: first all that the client owns or
//! predicts, then the rest by priority, within a budget.

mod entry;
mod scope;
mod sections;

use entry::{Entry, State};
pub(crate) use scope::Scope;
use sections::{Progress, Section, Stop};
pub(crate) use sections::{Sheet, Source};

use crate::connection::{Delivery, Position};
use crate::ids::SlotNumber;
use crate::schema::{Layout, Sizes};
use crate::storage::stored;
use crate::wire::{Cursor, Fragments, Op, Pen, Relation, Writer};

/// A snapshot goes through the scope in passes: one for each relation within the predicted set, and
/// this one for all outside it.
const REST: u32 = Relation::ALL.len() as u32;

impl Position {
    fn new(pass: u32, slot: usize) -> Self {
        Self(pass << 17 | slot as u32)
    }

    fn of(entry: &Entry, slot: usize) -> Self {
        Self::new(
            if entry.in_predicted_set == 0 {
                REST
            } else {
                entry.relation.rank()
            },
            slot,
        )
    }

    /// The first slot of the last pass that is not before this.
    fn slot_in_rest(self) -> usize {
        self.0.saturating_sub(Self::new(REST, 0).0) as usize
    }
}

/// What one snapshot may take, in bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    /// By the server's settings.
    pub allowed: usize,
    /// By what the path carries.
    pub carried: usize,
}

stored! {
    pub(crate) struct Encoder(sizes: &Sizes) {
        slices {
            priorities: [u32; sizes.scope.slots],
        }
        parts {
            fragments: Fragments(sizes),
        }
        values {
            /// The pass and the kind at hand, and how far it has got.
            pass: u32 = REST + 1,
            kind: usize = 0,
            progress: Progress = Progress::default(),
            budget: Budget = Budget::default(),
            /// The bytes of this snapshot so far, and those of them up to the end of the predicted
            /// set.
            bytes: usize = 0,
            predicted_bytes: usize = 0,
            /// What an entity outside the predicted set takes, in sixteenths of a byte.
            cost: usize = 1,
            /// Something in this snapshot had to wait.
            is_rationed: bool = false,
            /// It has had its one entity in fragments outside the predicted set.
            has_fragmented: bool = false,
            pub deferred: u64 = 0,
        }
    }
}

impl Encoder<'_> {
    pub fn reset(&mut self) {
        self.skip();
        self.fragments.reset();
        self.progress = Progress::default();
        self.bytes = 0;
        self.predicted_bytes = 0;
        self.is_rationed = false;
        self.deferred = 0;
    }

    /// Begins the newest snapshot: if not everything is likely to fit, defers the least urgent.
    pub fn begin(&mut self, source: &Source, scope: &mut Scope, budget: Budget) {
        self.budget = budget;
        // The last snapshots show what an entity costs.
        let spent = self.bytes - self.predicted_bytes;
        if let Some(cost) = (16 * spent).checked_div(self.progress.coded) {
            self.cost = if self.is_rationed {
                (3 * self.cost + cost) / 4
            } else {
                cost
            }
            .max(1);
        }
        // What overruns the settings' budget is cut by slot, not by priority, so some of that is
        // kept spare.
        let carried = budget
            .carried
            .saturating_sub(self.predicted_bytes)
            .max(self.predicted_bytes / 4);
        let room = carried.min(budget.allowed.saturating_sub(self.predicted_bytes) / 16 * 13);
        let is_short = self.is_rationed || spent > carried || self.bytes > budget.allowed;
        let quota = (16 * room / self.cost).max(if room > spent + spent / 4 {
            self.progress.coded + 1
        } else {
            1
        });
        self.pass = 0;
        self.has_fragmented = false;
        self.kind = 0;
        self.progress = Progress::default();
        self.bytes = 0;
        self.predicted_bytes = 0;
        self.is_rationed = is_short && self.defer(source, scope, quota);
    }

    /// Leaves this snapshot without entities.
    pub fn skip(&mut self) {
        self.pass = REST + 1;
        self.fragments.stop();
    }

    /// Defers all but the `quota` most urgent entities outside the predicted set. Returns whether
    /// any must wait.
    fn defer(&mut self, source: &Source, scope: &mut Scope, quota: usize) -> bool {
        let mut wanting = 0;
        for entry in scope
            .entries
            .iter_mut()
            .filter(|entry| entry.state == State::LIVE)
        {
            entry.is_deferred = 0;
            if entry.in_predicted_set == 0
                && matches!(source.op(entry), Op::Moved(_) | Op::Whole(..))
            {
                entry.is_deferred = 1;
                // The bits of positive floats sort as the floats do.
                self.priorities[wanting] = entry.priority.to_bits();
                wanting += 1;
            }
        }
        let too_many = wanting.saturating_sub(quota);
        // The least priority that goes, and how many with just that priority do.
        let (bar, mut ties) = if too_many > 0 {
            let (_, &mut bar, above) = self.priorities[..wanting].select_nth_unstable(too_many);
            (
                bar,
                1 + above.iter().filter(|&&priority| priority == bar).count(),
            )
        } else {
            (0, usize::MAX)
        };
        for entry in scope
            .entries
            .iter_mut()
            .filter(|entry| entry.is_deferred != 0)
        {
            let is_tie = entry.priority.to_bits() == bar && ties > 0;
            ties -= usize::from(is_tie);
            entry.is_deferred = (entry.priority.to_bits() <= bar && !is_tie).into();
        }
        self.deferred += too_many as u64;
        too_many > 0
    }

    /// The bytes for the whole snapshot. The path's credit may be overdrawn a little, and however
    /// narrow the path, the predicted set leaves a share for the rest.
    fn limit(&self) -> usize {
        self.budget
            .allowed
            .min(self.budget.carried.max(self.predicted_bytes) / 2 * 3)
    }

    /// Writes what fits of the snapshot.
    pub fn write(&mut self, sheet: &mut Sheet, scope: &mut Scope) {
        let layout = &sheet.source.world.layout;
        let kinds = layout.kinds();
        let began = sheet.pen.out.bits();
        let capacity = sheet.pen.out.capacity();
        let bytes_with = |bytes: usize, out: &Writer| bytes + (out.bits() - began).div_ceil(8);
        let is_fragment = self.fragments.is_running();
        if is_fragment && self.fragments.write(sheet.pen.out, layout) {
            // The client acknowledges the last fragment only once it has them all.
            let slot = kinds[self.kind].scope.slot(self.progress.index);
            scope.entries[slot].priority = 0.0;
            sheet.downlink.carry(slot.get()..slot.get() + 1);
            self.progress.index += 1;
            self.progress.coded += 1;
        }
        while self.pass <= REST && !is_fragment {
            let in_predicted_set = self.pass < REST;
            let Some(kind) = kinds.get(self.kind) else {
                self.pass += 1;
                self.kind = 0;
                if self.pass == REST {
                    self.predicted_bytes = bytes_with(self.bytes, sheet.pen.out);
                    self.progress.coded = 0;
                }
                continue;
            };
            let relation = Relation::ALL
                .get(self.pass as usize)
                .copied()
                .unwrap_or(Relation::WATCHER);
            let may_have_any = scope.predicted_kinds >> kind.number() & 1 != 0
                && (!relation.is_allied() || kind.has_team_cells());
            if !in_predicted_set || may_have_any {
                let room = self.limit().saturating_sub(self.bytes).saturating_mul(8);
                let allowed = if in_predicted_set {
                    capacity
                } else {
                    capacity.min(began.saturating_add(room))
                };
                let used = kind.scope.slots_of(&scope.used(kind));

                let section = Section {
                    kind,
                    relation,
                    in_predicted_set,
                };
                let entries = &mut scope.entries[used];
                match section.fill(sheet, entries, &mut self.progress, allowed) {
                    Stop::Done => {}
                    Stop::TooLarge
                        if !self.cut_up(sheet, &section, entries) && !in_predicted_set =>
                    {
                        self.progress.index += 1;
                        continue;
                    }
                    Stop::Full | Stop::TooLarge => break,
                }
            }
            self.kind += 1;
            self.progress.index = 0;
        }
        self.bytes = bytes_with(self.bytes, sheet.pen.out);
    }

    /// Readies the entity at hand to go in fragments, if it may now. One outside the predicted set
    /// may overdraw the budget, or it would never get through.
    fn cut_up(&mut self, sheet: &mut Sheet, section: &Section, entries: &[Entry]) -> bool {
        let Sheet {
            source, allowance, ..
        } = *sheet;
        let meter = &mut *sheet.pen.meter;
        let index = self.progress.index;
        let snapshot = source.world.history.newest;
        let slot = section.kind.scope.slot(index).get();
        let has_turn = !self.has_fragmented && self.fragments.may_repeat(slot, snapshot);
        let has_begun = (section.in_predicted_set || has_turn)
            && self.fragments.begin(allowance, |out| {
                section.write_alone(
                    &mut Pen {
                        out,
                        cursor: Cursor::default(),
                        meter,
                        memo: None,
                    },
                    &source,
                    entries,
                    index,
                )
            });
        meter.settle(has_begun);
        if has_begun && !section.in_predicted_set {
            self.has_fragmented = true;
            self.fragments
                .hold_off(slot, snapshot + allowance.ack_delay);
        }
        has_begun
    }

    /// Whether the next packet is a fragment.
    pub fn is_fragmenting(&self) -> bool {
        self.fragments.is_running()
    }

    pub fn has_written_predicted_set(&self) -> bool {
        self.pass >= REST
    }

    /// Whether another packet should go on with the entities.
    pub fn has_more(&self) -> bool {
        let is_owed = self.progress.coded == 0 && self.bytes < self.budget.carried;
        self.pass < REST
            || (self.pass == REST
                && (is_owed || self.is_fragmenting() || self.bytes + 16 < self.limit()))
    }

    /// Ends the snapshot. Returns whether anything had to wait for want of room on the path.
    pub fn end(&mut self) -> bool {
        self.is_rationed |= self.pass <= REST;
        if self.pass < REST {
            self.predicted_bytes = self.bytes;
        }
        self.skip();
        self.is_rationed && self.budget.carried < self.budget.allowed
    }

    /// How far the snapshot has got.
    pub fn position(&self, layout: &Layout) -> Position {
        let slot = layout
            .kinds()
            .get(self.kind)
            .map_or(0, |kind| kind.scope.slot(self.progress.index).get());
        Position::new(self.pass, slot)
    }
}

impl Scope<'_> {
    /// Notes that the client has each entity that a packet carried.
    pub fn acknowledge(&mut self, layout: &Layout, delivery: &Delivery) {
        let Delivery {
            snapshot,
            ref span,
            carried,
            row,
        } = *delivery;
        for kind in layout.kinds() {
            let used = kind.scope.slots_of(&self.used(kind));
            let mut slots = used.start.get()..used.end.get();
            let is_all_in_rest = self.predicted_kinds >> kind.number() & 1 == 0;
            if is_all_in_rest || span.start >= Position::new(REST, 0) {
                slots = slots.start.max(span.start.slot_in_rest())
                    ..slots.end.min(span.end.slot_in_rest());
            }
            for run in carried.runs(row, slots) {
                let entries = self.entries.get_mut(run.clone()).unwrap_or_default();
                if is_all_in_rest {
                    entries.iter_mut().for_each(|it| it.acknowledge(snapshot));
                    continue;
                }
                for (entry, slot) in entries.iter_mut().zip(run) {
                    if span.contains(&Position::of(entry, slot)) {
                        entry.acknowledge(snapshot);
                    }
                }
            }
        }
    }
}
