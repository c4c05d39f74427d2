//! The player's input, from frames to ticks, and from there to packets and to the step.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Error;
use crate::connection::Bulk;
use crate::parts::{Confirmed, TickWindow};
use crate::schema::{Cell, Layout, Sizes};
use crate::storage::{larger, smaller, stored};
use crate::time::TickNumber;
use crate::wire::{Backlog, EPOCHS, Writer, presses_between, write_inputs, write_presses};
use crate::world::{Keys, MAX_PRESSES, Presses, World};

/// A summed cell's counts. The totals run from the start of the session, and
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

/// The input's summed cells, each of which has a [`Counter`].
pub(crate) fn summed<'l>(layout: &'l Layout) -> impl Iterator<Item = (usize, &'l Cell)> {
    layout
        .input_cells()
        .iter()
        .enumerate()
        .filter(|(_, cell)| cell.is_summed())
}

stored! {
    pub(crate) struct Inputs(sizes: &Sizes, ticks: usize) {
        slices {
            /// The last frame's input.
                pub current: [i32; sizes.input_cells],
            /// What the last call of `set` was given, as counts but for its summed cells.
            pub scratch: [i32; sizes.input_cells],
            pub counters: [Counter; sizes.summed_cells],
            /// A ring with an input for each tick, as it is sent: a summed cell has its total.
            pub rows: [i32; ticks * sizes.input_cells],
            }
        parts {
            /// Those that the server's state does not yet show to have acted.
            pub queue: Presses(sizes, smaller(larger(ticks, 8), MAX_PRESSES)),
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

            /// How many of the newest presses no tick has taken.
            waiting: usize = 0,
            /// How many of the oldest the steps have seen.
            seen: usize = 0,
            /// By how many ticks a press may be late before the server drops it.
            timeout: i64 = 0,


            pub presses: u64 = 0,
            overwritten_before: u64 = 0,
        }
    }
    sound if |it| it.window.capacity() == it.ring && it.epoch < EPOCHS && it.first.is_reachable()
        && it.waiting <= it.queue.len() && it.seen <= it.queue.len() - it.waiting && it.timeout.is_within(&SPAN);
}

/// From frames to ticks.
impl Inputs<'_> {
    pub fn release(&mut self, layout: &Layout) {
        layout.clear_row(layout.input(), &mut self.current);
    }

    /// Forgets the ticks so far, as when the tick jumps back by so many. Presses keep their age.
    pub fn new_epoch(&mut self, back: i64) {
        self.overwritten_before += self.window.overwritten();
        self.window = TickWindow::new(self.window.capacity());
        self.first = self.ticks().end;
        self.epoch = (self.epoch + 1) % EPOCHS;
        self.queue
            .ticks_mut()
            .iter_mut()
            .for_each(|tick| *tick += -back);
    }

    pub fn new_session(&mut self, press_timeout: i64) {
        self.counters.fill(Counter::default());
        self.queue.clear();
        self.waiting = 0;
        self.seen = 0;
        self.timeout = press_timeout;
        self.new_epoch(0);
    }

    pub fn overwritten(&self) -> u64 {
        self.overwritten_before + self.window.overwritten()
    }

    /// Takes a frame's input, whose words `fill` writes over the last one's. While the client plays,
    /// `coming` is the next tick. Returns whether the frame presses anything. It is not the current
    /// input until [`hold`](Self::hold).
    #[inline(never)]
    pub fn set(
        &mut self,
        layout: &Layout,
        coming: Option<TickNumber>,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<bool, Error> {
        let cells = layout.input_cells();
        for ((word, cell), &count) in self.scratch.iter_mut().zip(cells).zip(&*self.current) {
            *word = cell.word(count);
        }
        fill(&mut self.scratch);
        layout.round_row(layout.input(), &mut self.scratch)?;
        self.has_moved = false;
        Ok(coming.is_some_and(|tick| self.count(layout, tick)))
    }

    /// Makes the input that was just set the current one. A trigger that is down before the client
    /// `is_playing` is pressed once it is.
    pub fn hold(&mut self, layout: &Layout, is_playing: bool) {
        let cells = layout.input_cells();
        for ((cell, held), &count) in cells.iter().zip(&mut *self.current).zip(&*self.scratch) {
            let is_held = !cell.is_summed() && (is_playing || !cell.begins_trigger());
            *held = if is_held { count } else { 0 };
        }
    }

    /// Takes the motion and the press of the input in `scratch`. Returns whether it has a press.
    #[inline(never)]
    fn count(&mut self, layout: &Layout, coming: TickNumber) -> bool {
        for ((at, cell), counter) in summed(layout).zip(&mut *self.counters) {
            let more = cell.round_carrying(self.scratch[at], &mut counter.fraction);
            counter.waiting = counter.waiting.saturating_add(more);
            self.has_moved |= more != 0;
        }
        let keys = Keys {
            cells: layout.input_cells(),
            before: &self.current,
            now: &self.scratch,
        };
        let pressed = keys.pressed().count();
        if pressed == 0 {
            return false;
        }
        self.presses += pressed as u64;
        let drops_oldest = self.queue.is_full();
        if self
            .queue
            .note(keys, coming, self.waiting, layout.tick_rate)
        {
            self.waiting = self.queue.len().min(self.waiting + 1);
            self.seen = self.seen.saturating_sub(drops_oldest.into());
        }
        true
    }

    /// How many of the oldest presses ticks have taken.
    pub fn taken(&self) -> usize {
        self.queue.len() - self.waiting
    }

    /// Makes the input for `tick`. If that takes a press, returns for how many ticks this has waited.
    /// A tick that is skipped, not stepped, takes no press and no motion.
    pub fn take(&mut self, layout: &Layout, tick: TickNumber, is_stepped: bool) -> Option<i64> {
        if tick != self.ticks().end {
            self.first = tick;
        }
        let cells = layout.input_cells();
        let oldest_waiting = (self.waiting > 0).then(|| self.taken());
        let position = self.window.push(tick.0);
        let row = &mut self.rows[position * cells.len()..][..cells.len()];
        for (at, cell) in cells.iter().enumerate() {
            row[at] = match oldest_waiting.map(|nth| self.queue.row(nth)) {
                _ if cell.is_button() => 0,
                // A trigger changes only with the tick that takes its edge.
                Some(press) if cell.begins_trigger() && is_stepped => press[at],
                Some(press) if cell.begins_trigger() => press[at] ^ press[at + 1] ^ press[at + 2],
                _ => self.current[at],
            };
        }
        for ((at, cell), counter) in summed(layout).zip(&mut *self.counters) {
            let amount = if is_stepped {
                counter.waiting.clamp(cell.min, cell.max)
            } else {
                0
            };
            counter.waiting -= amount;
            counter.taken = counter.taken.wrapping_add(amount);
            row[at] = counter.taken;
        }
        let nth = oldest_waiting.filter(|_| is_stepped)?;
        self.waiting -= 1;
        let due = &mut self.queue.ticks_mut()[nth];
        // One that has waited out a stall of the client's keeps its age, and so expires.
        let waited = Some(tick - *due).filter(|&waited| waited <= self.timeout)?;
        *due = tick;
        Some(waited)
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

    /// Writes the presses that have yet to act, and then the newest input. Before that come those
    /// after the last that the server has `heard`, up to `most` in all.
    #[inline(never)]
    pub fn write(&self, out: &mut Writer, layout: &Layout, heard: TickNumber, most: usize) {
        /// However many presses wait, they take no more than this.
        const MOST_PRESS_BITS: usize = 8 * 256;
        /// Those that follow the newest input.
        const END_BITS: usize = 3;
        let ticks = self.window.ticks();
        if self.queue.are_possible() {
            let before_input = out.capacity() - Bulk::of(layout.input_cells()).bits - END_BITS;
            let end = before_input.min(out.bits() + MOST_PRESS_BITS);
            write_presses(
                out,
                layout,
                (&self.queue, self.taken()),
                TickNumber(ticks.end - 1),
                end,
            );
        }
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

/// From ticks to the step. What the server got late acts in the first steps that a replay has, as it
/// will there.
impl Inputs<'_> {
    /// Drops the presses that the server's steps through `tick` are done with. Returns whether
    /// any that was due by then is left.
    pub fn confirm_presses(&mut self, tick: TickNumber, backlog: Backlog) -> bool {
        let done = presses_between(self.queue.first, backlog.next_press);
        if done <= self.taken() {
            self.queue.pop(done);
            self.seen = self.seen.saturating_sub(done);
        }
        self.due_by(tick) > 0
    }

    /// How many of the oldest presses were taken by that tick.
    fn due_by(&self, tick: TickNumber) -> usize {
        let taken = &self.queue.ticks()[..self.taken()];
        taken.iter().take_while(|&&due| due <= tick).count()
    }

    /// Gets ready for a replay from the server's state after `tick`.
    pub fn roll_back(&mut self, layout: &Layout, tick: TickNumber, backlog: Option<Backlog>) {
        let before_replay = self.ticks().start - 1;
        let backlog = backlog.filter(|_| tick == before_replay);
        let behind = backlog.map_or(0, |backlog| backlog.behind.into());
        for (nth, (at, _)) in summed(layout).enumerate() {
            self.counters[nth].seen = self.total(nth, at, before_replay - behind);
        }
        let patience = backlog.map_or(0, |_| self.timeout);
        self.seen = self.due_by(before_replay - patience);
    }

    /// What the `nth` counter, that of the cell `at`, had taken after `tick`, or as near to that as
    /// is known.
    fn total(&self, nth: usize, at: usize, tick: TickNumber) -> i32 {
        let end = self.ticks().end;
        let oldest = self.first.max(end - self.capacity() as i64);
        if oldest >= end {
            return self.counters[nth].taken;
        }
        self.row(tick.clamp(oldest, end - 1))[at]
    }

    /// Writes what the step of `tick` sees, and returns the tick for which its aim was given.
    pub fn give(&self, layout: &Layout, tick: TickNumber, row: &mut [i32]) -> TickNumber {
        row.copy_from_slice(self.row(tick));
        for ((at, cell), counter) in summed(layout).zip(&*self.counters) {
            row[at] = row[at].wrapping_sub(counter.seen).clamp(cell.min, cell.max);
        }
        if self.seen >= self.due_by(tick) {
            return tick;
        }
        self.queue.act(self.seen, layout.input_cells(), row);
        self.queue.ticks()[self.seen]
    }

    /// The press that the next step will see, whether or not a tick has taken it.
    pub fn next_press(&self) -> Option<usize> {
        (self.seen < self.queue.len()).then_some(self.seen)
    }

    /// Notes that the step of `tick` has seen that input.
    pub fn note_seen(&mut self, layout: &Layout, tick: TickNumber, row: &[i32]) {
        for ((at, _), counter) in summed(layout).zip(&mut *self.counters) {
            counter.seen = counter.seen.wrapping_add(row[at]);
        }
        self.seen += usize::from(self.seen < self.due_by(tick));
    }
}
