//! The player's input, from frames to ticks, and from there to packets and to the step.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Error;
use crate::checkpoint::kept;
use crate::parts::{Confirmed, TickWindow};
use crate::schema::{Cell, Layout, Sizes};
use crate::storage::stored;
use crate::time::TickNumber;
use crate::wire::{Backlog, EPOCHS, PRESS_BITS, Writer, write_inputs};
use crate::world::Picture;

/// A button's presses, or a summed cell's counts. The totals run from the start of the session, and wrap.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Counter {
    /// What frames have given and no tick has taken. Each tick takes what the cell's range holds.
    waiting: i32,
    /// What rounding has left over of that.
    fraction: f32,
    /// The total that ticks have taken.
    taken: i32,
    /// The total that steps have seen. It trails where the server says that an input came late.
    seen: i32,
}

/// How a frame's input differs from the one before.
#[derive(Clone, Copy, Default)]
pub(in crate::client) struct Change {
    /// In what follows the hand from frame to frame: an angle, a latched aim or a summed value.
    pub points: bool,
    /// In anything else.
    pub steers: bool,
}

/// The input's cells that have a [`Counter`].
fn counted<'l>(layout: &'l Layout) -> impl Iterator<Item = (usize, &'l Cell)> {
    layout
        .input_cells()
        .iter()
        .enumerate()
        .filter(|(_, cell)| cell.is_counted())
}

stored! {
    pub(in crate::client) struct Inputs(sizes: &Sizes, ticks: usize) {
        slices {
            /// The last frame's input.
            current: [i32; sizes.input_cells],
            /// The input on the frame of the oldest press that no tick has taken.
            latched: [i32; sizes.input_cells],
            scratch: [i32; sizes.input_cells],
            counters: [Counter; sizes.buttons + sizes.summed_cells],
            /// A ring with an input for each tick, as it is sent: a summed cell has its total.
            rows: [i32; ticks * sizes.input_cells],
            /// For each of those, what each counter had taken.
            totals: [i32; ticks * (sizes.buttons + sizes.summed_cells)],
        }
        values {
            /// The ticks that the server's state has not confirmed.
            window: TickWindow = TickWindow::new(ticks),
            /// The first of the ticks that followed each other up to the newest.
            first: TickNumber = TickNumber(0),
            /// Goes up when the tick jumps back, so that the server can tell the new inputs from the old.
            pub epoch: u8 = 0,
            /// The newest tick whose input the server is known to have.
            pub heard: TickNumber = TickNumber::MIN,
            last_press: TickNumber = TickNumber::MIN,
            /// What was on the screen when `latched` was given.
            latched_picture: Option<Picture> = None,
            /// Since it was last taken.
            pub change: Change = Change::default(),
            pub presses: u64 = 0,
            overwritten_before: u64 = 0,
        }
    }
}

/// From frames to ticks.
impl Inputs<'_> {
    pub fn release(&mut self, layout: &Layout) {
        layout.clear_row(layout.input(), &mut self.current);
    }

    /// Forgets the ticks so far, as when the tick jumps back. Presses stay counted, to be told again.
    pub fn new_epoch(&mut self, first: TickNumber) {
        self.overwritten_before += self.window.overwritten();
        self.window = TickWindow::new(self.window.capacity());
        self.first = self.ticks().end;
        self.epoch = (self.epoch + 1) % EPOCHS;
        self.heard = TickNumber::MIN;
        if self.last_press != TickNumber::MIN {
            self.last_press = first;
        }
    }

    pub fn new_session(&mut self) {
        self.counters.fill(Counter::default());
        self.last_press = TickNumber::MIN;
        self.latched_picture = None;
        self.new_epoch(TickNumber(0));
    }

    pub fn overwritten(&self) -> u64 {
        self.overwritten_before + self.window.overwritten()
    }

    /// Takes a frame's input, whose words `fill` writes over the last one's.
    pub fn set(
        &mut self,
        layout: &Layout,
        picture: &Picture,
        is_playing: bool,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<(), Error> {
        let cells = layout.input_cells();
        for ((word, cell), &count) in self.scratch.iter_mut().zip(cells).zip(&*self.current) {
            *word = cell.word(count);
        }
        fill(&mut self.scratch);
        layout.round_row(layout.input(), &mut self.scratch)?;
        let presses = self.presses;
        if is_playing {
            self.count(layout);
        }
        for ((cell, held), &count) in cells.iter().zip(&mut *self.current).zip(&*self.scratch) {
            let count = if cell.is_summed() { 0 } else { count };
            if core::mem::replace(held, count) != count && !cell.is_button() {
                let points = cell.turns() || cell.is_latched() && !cell.begins_trigger();
                *(if points {
                    &mut self.change.points
                } else {
                    &mut self.change.steers
                }) = true;
            }
        }
        if self.presses != presses && self.latched_picture.is_none() {
            self.latched.copy_from_slice(&self.current);
            self.latched_picture = Some(*picture);
        }
        Ok(())
    }

    /// What the last [`set`](Self::set) was given, as counts but for its summed cells.
    #[cfg(feature = "record")]
    pub fn given(&self) -> &[i32] {
        &self.scratch
    }

    /// Adds what the input in `scratch` gives to the counters.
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
            self.change.points |= more != 0 && cell.is_summed();
            self.change.steers |= more != 0 && cell.is_button();
            self.presses += u64::from(more != 0 && cell.is_button());
        }
    }

    /// Makes the input for `tick`. A tick that is skipped, not stepped, takes nothing from the counters.
    pub fn take(&mut self, layout: &Layout, tick: TickNumber, picture: &Picture, is_stepped: bool) {
        if tick != self.ticks().end {
            self.first = tick;
        }
        let (cells, position) = (layout.input_cells(), self.window.push(tick.0));
        let row = &mut self.rows[position * cells.len()..][..cells.len()];
        let latched_picture = self.latched_picture.take_if(|_| is_stepped);
        for (at, cell) in cells.iter().enumerate() {
            let is_latched = cell.is_latched() && latched_picture.is_some();
            row[at] = if is_latched {
                self.latched[at]
            } else {
                self.current[at]
            };
        }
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
        latched_picture
            .as_ref()
            .unwrap_or(picture)
            .write(layout, tick, row);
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

    fn row(&self, tick: TickNumber) -> &[i32] {
        &self.rows[self.window.position(tick.0) * self.current.len()..][..self.current.len()]
    }

    /// Writes the newest input, and before it those that the server may lack, up to `most` in all.
    pub fn write(&self, out: &mut Writer, layout: &Layout, most: usize) {
        let buttons = || {
            counted(layout)
                .zip(&*self.counters)
                .filter(|((_, cell), _)| cell.is_button())
        };
        if buttons().next().is_some() && out.flag(self.last_press > self.heard) {
            buttons().for_each(|(_, counter)| out.low(counter.taken as u32, PRESS_BITS));
        }
        let ticks = self.window.ticks();
        let unheard = (self.heard.0 + 1).clamp(ticks.start, ticks.end - 1)..ticks.end;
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

/// From ticks to the step. What the server got late acts in the first step that a replay has, as it will there.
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

    /// What the `nth` counter, that of the cell `at`, had taken after `tick`, or as near to that as is known.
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
        let given = pressed_at.unwrap_or(tick);
        for (at, cell) in layout
            .input_cells()
            .iter()
            .enumerate()
            .filter(|_| given != tick)
        {
            if cell.is_latched() && !cell.is_button() {
                row[at] = self.row(given)[at];
            }
        }
        self.hold_triggers(layout, row);
        given
    }

    /// Writes what the step of the coming tick would see if it were due now, `share` of the way through.
    pub fn give_provisional(
        &self,
        layout: &Layout,
        picture: &Picture,
        share: f32,
        row: &mut [i32],
    ) {
        row.copy_from_slice(&self.current);
        for ((at, cell), counter) in counted(layout).zip(&*self.counters) {
            // Only that share of the step is drawn, and all of the motion so far should be.
            let waiting = if cell.is_summed() {
                (counter.waiting as f32 / share) as i32
            } else {
                counter.waiting
            };
            row[at] = counter
                .taken
                .wrapping_sub(counter.seen)
                .saturating_add(waiting)
                .clamp(cell.min, cell.max);
        }
        self.hold_triggers(layout, row);
        picture.write(layout, self.ticks().end, row);
    }

    /// Whether frames have given something that no tick has taken. The provisional step then depends on the time.
    pub fn has_partial_sum(&self) -> bool {
        self.counters.iter().any(|counter| counter.waiting != 0)
    }

    /// Notes that a step has seen that input.
    pub fn note_seen(&mut self, layout: &Layout, row: &[i32]) {
        for ((at, _), counter) in counted(layout).zip(&mut *self.counters) {
            counter.seen = counter.seen.wrapping_add(row[at]);
        }
    }

    /// A trigger is held while the steps have seen more of its presses than of its releases.
    fn hold_triggers(&self, layout: &Layout, row: &mut [i32]) {
        for (nth, (at, _)) in counted(layout).enumerate() {
            if at > 0 && layout.input_cells()[at - 1].begins_trigger() {
                let [presses, releases] =
                    [0, 1].map(|edge| self.counters[nth + edge].seen.wrapping_add(row[at + edge]));
                row[at - 1] = (presses.wrapping_sub(releases) > 0).into();
            }
        }
    }
}

kept! {
    struct Change { points, steers }
}
