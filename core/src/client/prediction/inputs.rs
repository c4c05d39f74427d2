//! The player's input, from frames to ticks, and from there to packets and to the step.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Error;
use crate::parts::{Confirmed, TickWindow};
use crate::schema::{Cell, Layout, Sizes};
use crate::storage::stored;
use crate::time::TickNumber;
use crate::wire::{Backlog, EPOCHS, PRESS_BITS, Writer, write_inputs};
use crate::world::World;

/// A button's presses, or a summed cell's counts. The totals run from the start of the session, and
/// wrap.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Counter {
    /// What frames have given and no tick has taken. Each tick takes what the cell's range holds.
    pub waiting: i32,
    /// What rounding has left over of that.
    fraction: f32,
    /// The total that ticks have taken.
    pub taken: i32,
    /// The total that steps have seen. It trails where the server says that an input came late.
    pub seen: i32,
}

/// Where the input of a step comes from.
#[derive(Clone, Copy)]
pub(crate) enum GivenInput {
    /// From the stored ticks. Its press, or else all of it, was given for this one.
    Stored(TickNumber),
    /// From the newest frame, for a provisional step.
    Unstored,
}

impl GivenInput {
    pub fn tick(self, world: &World) -> TickNumber {
        if let Self::Stored(tick) = self {
            tick
        } else {
            world.tick
        }
    }
}

/// The input's cells that have a [`Counter`].
pub(crate) fn counted<'l>(layout: &'l Layout) -> impl Iterator<Item = (usize, &'l Cell)> {
    layout
        .input_cells()
        .iter()
        .enumerate()
        .filter(|(_, cell)| cell.is_counted())
}

stored! {
    pub(crate) struct Inputs(sizes: &Sizes, ticks: usize) {
        slices {
            /// The last frame's input.
                pub current: [i32; sizes.input_cells],
            /// What the last call of `set` was given, as counts but for its summed cells.
            pub scratch: [i32; sizes.input_cells],
            pub counters: [Counter; sizes.buttons + sizes.summed_cells],
            /// A ring with an input for each tick, as it is sent: a summed cell has its total.
            pub rows: [i32; ticks * sizes.input_cells],
            /// For each of those, what each counter had taken.
            totals: [i32; ticks * (sizes.buttons + sizes.summed_cells)],
        }
        fixed {
            /// Whether the last call of `set` added to a summed cell.
            pub has_moved: bool = false,
            ring: usize = ticks,
        }
        values {
            /// The ticks that the server's state has not confirmed.
            window: TickWindow = TickWindow::new(ticks),
            /// The first of the ticks that followed each other up to the newest.
            first: TickNumber = TickNumber(0),
            /// Goes up when the tick jumps back, so that the server can tell the new inputs from
            /// the old.
            pub epoch: u8 = 0,

            last_press: TickNumber = TickNumber::MIN,


            pub presses: u64 = 0,
            overwritten_before: u64 = 0,
        }
    }
    sound if |it| it.window.capacity() == it.ring && it.epoch < EPOCHS && it.first.is_reachable();
}

/// From frames to ticks.
impl Inputs<'_> {
    pub fn release(&mut self, layout: &Layout) {
        layout.clear_row(layout.input(), &mut self.current);
    }

    /// Forgets the ticks so far, as when the tick jumps back. Presses stay counted, to be told
    /// again.
    pub fn new_epoch(&mut self, first: TickNumber) {
        self.overwritten_before += self.window.overwritten();
        self.window = TickWindow::new(self.window.capacity());
        self.first = self.ticks().end;
        self.epoch = (self.epoch + 1) % EPOCHS;

        if self.last_press != TickNumber::MIN {
            self.last_press = first;
        }
    }

    pub fn new_session(&mut self) {
        self.counters.fill(Counter::default());
        self.last_press = TickNumber::MIN;

        self.new_epoch(TickNumber(0));
    }

    pub fn overwritten(&self) -> u64 {
        self.overwritten_before + self.window.overwritten()
    }

    /// Takes a frame's input, whose words `fill` writes over the last one's. Returns whether it has
    /// a press. It is not the current one until [`hold`](Self::hold).
    #[inline(never)]
    pub fn set(
        &mut self,
        layout: &Layout,
        is_playing: bool,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<bool, Error> {
        let cells = layout.input_cells();
        for ((word, cell), &count) in self.scratch.iter_mut().zip(cells).zip(&*self.current) {
            *word = cell.word(count);
        }
        fill(&mut self.scratch);
        layout.round_row(layout.input(), &mut self.scratch)?;
        let presses = self.presses;
        self.has_moved = false;
        if is_playing {
            self.count(layout);
        }
        Ok(self.presses != presses)
    }

    /// Makes the input that was just set the current one.
    pub fn hold(&mut self, layout: &Layout) {
        for ((cell, held), &count) in layout
            .input_cells()
            .iter()
            .zip(&mut *self.current)
            .zip(&*self.scratch)
        {
            *held = if cell.is_summed() { 0 } else { count };
        }
    }

    /// Adds what the input in `scratch` gives to the counters.
    #[inline(never)]
    fn count(&mut self, layout: &Layout) {
        let cells = layout.input_cells();
        let follows_trigger = |at: usize, by| {
            at.checked_sub(by)
                .is_some_and(|first| cells[first].begins_trigger())
        };
        let given = |counter: &Counter| counter.taken.wrapping_add(counter.waiting);
        for (nth, (at, cell)) in counted(layout).enumerate() {
            let more = if cell.is_summed() {
                cell.round_carrying(self.scratch[at], &mut self.counters[nth].fraction)
            } else if follows_trigger(at, 1) {
                (self.scratch[at - 1] != 0
                    && given(&self.counters[nth]) == given(&self.counters[nth + 1]))
                .into()
            } else if follows_trigger(at, 2) {
                (self.scratch[at - 2] == 0
                    && given(&self.counters[nth - 1]) != given(&self.counters[nth]))
                .into()
            } else {
                (self.scratch[at] > self.current[at]).into()
            };
            self.counters[nth].waiting = self.counters[nth].waiting.saturating_add(more);

            self.has_moved |= more != 0 && cell.is_summed();
            self.presses += u64::from(more != 0 && cell.is_button());
        }
    }

    /// Makes the input for `tick`. A tick that is skipped, not stepped, takes nothing from the
    /// counters.
    pub fn take(&mut self, layout: &Layout, tick: TickNumber, is_stepped: bool) {
        if tick != self.ticks().end {
            self.first = tick;
        }
        let cells = layout.input_cells();
        let position = self.window.push(tick.0);
        let row = &mut self.rows[position * cells.len()..][..cells.len()];
        row.copy_from_slice(&self.current);
        let totals = &mut self.totals[position * self.counters.len()..];
        for (((at, cell), counter), total) in counted(layout).zip(&mut *self.counters).zip(totals) {
            let amount = if is_stepped {
                counter.waiting.clamp(cell.min, cell.max)
            } else {
                0
            };
            counter.waiting -= amount;
            counter.taken = counter.taken.wrapping_add(amount);
            *total = counter.taken;
            row[at] = if cell.is_summed() {
                counter.taken
            } else {
                amount
            };
            if cell.is_button() && amount != 0 {
                self.last_press = tick;
            }
        }
    }

    /// The ticks that the server's state has not confirmed.
    pub fn ticks(&self) -> Range<TickNumber> {
        let Range { start, end } = self.window.ticks();
        TickNumber(start)..TickNumber(end)
    }

    pub fn is_full(&self) -> bool {
        self.ticks().end - self.ticks().start == self.capacity() as i64
    }

    pub fn capacity(&self) -> usize {
        self.window.capacity()
    }

    pub fn confirm(&mut self, tick: TickNumber) -> Confirmed {
        self.window.confirm(tick.0)
    }

    pub fn row_mut(&mut self, tick: TickNumber) -> &mut [i32] {
        let cells = self.current.len();
        &mut self.rows[self.window.position(tick.0) * cells..][..cells]
    }

    pub fn row(&self, tick: TickNumber) -> &[i32] {
        &self.rows[self.window.position(tick.0) * self.current.len()..][..self.current.len()]
    }

    /// Writes the newest input, and before it those after the last that the server has `heard`, up
    /// to `most` in all.
    #[inline(never)]
    pub fn write(&self, out: &mut Writer, layout: &Layout, heard: TickNumber, most: usize) {
        let buttons = || {
            counted(layout)
                .zip(&*self.counters)
                .filter(|((_, cell), _)| cell.is_button())
        };
        if buttons().next().is_some() && out.flag(self.last_press > heard) {
            buttons().for_each(|(_, counter)| out.low(counter.taken as u32, PRESS_BITS));
        }
        let ticks = self.window.ticks();
        let unheard = (heard.0 + 1).clamp(ticks.start, ticks.end - 1)..ticks.end;
        write_inputs(
            out,
            layout,
            unheard
                .rev()
                .take(most)
                .map(|tick| self.row(TickNumber(tick))),
        );
    }
}

/// From ticks to the step. What the server got late acts in the first step that a replay has, as it
/// will there.
impl Inputs<'_> {
    /// Gets ready for a replay from the server's state after `tick`.
    pub fn roll_back(&mut self, layout: &Layout, tick: TickNumber, backlog: Option<Backlog>) {
        let before_replay = self.ticks().start - 1;
        let backlog = backlog.filter(|_| tick == before_replay);
        let mut button = 0;
        for (nth, (at, cell)) in counted(layout).enumerate() {
            let total = self.total(nth, at, cell, before_replay);
            self.counters[nth].seen = match backlog {
                None => total,
                Some(backlog) if cell.is_summed() => {
                    self.total(nth, at, cell, tick - i64::from(backlog.behind))
                }
                Some(backlog) => {
                    let known = total.wrapping_sub(self.total(nth, at, cell, TickNumber::MIN));
                    total.wrapping_sub(backlog.waiting(button, total).min(known))
                }
            };
            button += usize::from(cell.is_button());
        }
    }

    /// Whether the server's steps through `tick` have not seen some press that was made by then.
    pub fn has_late_press(&self, layout: &Layout, tick: TickNumber, backlog: Backlog) -> bool {
        let buttons = counted(layout)
            .enumerate()
            .filter(|(_, (_, cell))| cell.is_button());
        buttons.enumerate().any(|(button, (nth, (at, cell)))| {
            backlog.waiting(button, self.total(nth, at, cell, tick)) > 0
        })
    }

    /// The ticks whose inputs are still in the ring, confirmed or not.
    fn kept(&self) -> Range<TickNumber> {
        let end = self.ticks().end;
        self.first.max(end - self.capacity() as i64)..end
    }

    /// What the `nth` counter, that of the cell `at`, had taken after `tick`, or as near to that as
    /// is known.
    fn total(&self, nth: usize, at: usize, cell: &Cell, tick: TickNumber) -> i32 {
        let kept = self.kept();
        if kept.is_empty() {
            return self.counters[nth].taken;
        }
        let nearest = tick.clamp(kept.start, kept.end - 1);
        let total = self.totals[self.window.position(nearest.0) * self.counters.len() + nth];
        if tick < nearest && cell.is_button() {
            total.wrapping_sub(self.row(nearest)[at])
        } else {
            total
        }
    }

    /// Writes what the step of `tick` sees, and returns the tick for which its aim was given.
    pub fn give(&self, layout: &Layout, tick: TickNumber, row: &mut [i32]) -> TickNumber {
        row.copy_from_slice(self.row(tick));
        let totals = &self.totals[self.window.position(tick.0) * self.counters.len()..];
        let mut pressed_at = None;
        for (nth, (at, cell)) in counted(layout).enumerate() {
            let seen = self.counters[nth].seen;
            row[at] = totals[nth].wrapping_sub(seen).clamp(cell.min, cell.max);
            if cell.is_button() && row[at] != 0 && pressed_at.is_none() {
                let was_made_by = |tick: &i64| {
                    self.total(nth, at, cell, TickNumber(*tick))
                        .wrapping_sub(seen)
                        > 0
                };
                pressed_at = (self.kept().start.0..=tick.0)
                    .rev()
                    .take_while(was_made_by)
                    .last()
                    .map(TickNumber);
            }
        }
        self.hold_triggers(layout, row);
        pressed_at.unwrap_or(tick)
    }

    /// Notes that a step has seen that input.
    pub fn note_seen(&mut self, layout: &Layout, row: &[i32]) {
        for ((at, _), counter) in counted(layout).zip(&mut *self.counters) {
            counter.seen = counter.seen.wrapping_add(row[at]);
        }
    }

    /// A trigger is held while the steps have seen more of its presses than of its releases.
    pub fn hold_triggers(&self, layout: &Layout, row: &mut [i32]) {
        for (nth, (at, _)) in counted(layout).enumerate() {
            if at > 0 && layout.input_cells()[at - 1].begins_trigger() {
                let [presses, releases] =
                    [0, 1].map(|edge| self.counters[nth + edge].seen.wrapping_add(row[at + edge]));
                row[at - 1] = (presses.wrapping_sub(releases) > 0).into();
            }
        }
    }
}
