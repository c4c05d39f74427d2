//! The player's input, from frames to ticks to packets.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Error;
use crate::parts::{Confirmed, TickWindow};
use crate::schema::{Layout, SUBTICKS, Sizes};
use crate::storage::stored;
use crate::time::TickNumber;
use crate::wire::{EPOCHS, PRESS_BITS, Writer, write_inputs};

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Presses {
    /// Those that no tick has taken yet. Each tick takes one.
    waiting: u32,
    taken: u32,
}

stored! {
    pub(in crate::client) struct Inputs(sizes: &Sizes, ticks: usize) {
        slices {
            /// The last frame's input.
            current: [i32; sizes.input_cells],
            /// The input on the frame of the oldest press that no tick has taken.
            latched: [i32; sizes.input_cells],
            scratch: [i32; sizes.input_cells],
            buttons: [Presses; sizes.buttons],
            /// An input for each tick of the window.
            rows: [i32; ticks * sizes.input_cells],
        }
        values {
            /// The ticks that the server's state has not confirmed.
            window: TickWindow = TickWindow::new(ticks),
            /// Goes up when the tick jumps back, so that the server can tell the new inputs from the old.
            pub epoch: u8 = 0,
            /// The newest tick whose input the server is known to have.
            pub heard: TickNumber = TickNumber::MIN,
            last_press: TickNumber = TickNumber::MIN,
            /// The moment that was on the screen when `latched` was given, in subticks.
            latched_drawn: Option<i64> = None,
            /// The size of the steps in which an input says how far behind it was drawn, as a shift of subticks.
            drawn_time_shift: u32 = 0,
            pub presses: u64 = 0,
            overwritten_before: u64 = 0,
        }
    }
}

impl Inputs<'_> {
    pub fn release(&mut self, layout: &Layout) {
        layout.clear_row(layout.input(), &mut self.current);
    }

    /// Forgets the ticks so far, as when the tick jumps back. Presses stay counted, to be told again.
    pub fn new_epoch(&mut self, first: TickNumber) {
        self.overwritten_before += self.window.overwritten();
        self.window = TickWindow::new(self.window.capacity());
        self.epoch = (self.epoch + 1) % EPOCHS;
        self.heard = TickNumber::MIN;
        if self.last_press != TickNumber::MIN {
            self.last_press = first;
        }
    }

    pub fn new_session(&mut self, drawn_time_shift: u32) {
        self.drawn_time_shift = drawn_time_shift;
        self.buttons.fill(Presses::default());
        self.last_press = TickNumber::MIN;
        self.latched_drawn = None;
        self.new_epoch(TickNumber(0));
    }

    pub fn overwritten(&self) -> u64 {
        self.overwritten_before + self.window.overwritten()
    }

    /// Takes a frame's input, whose words `fill` writes over the last one's. `drawn` is the moment on the screen.
    pub fn set(
        &mut self,
        layout: &Layout,
        drawn: i64,
        takes_presses: bool,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<(), Error> {
        let cells = layout.input_cells();
        for ((word, cell), &count) in self.scratch.iter_mut().zip(cells).zip(&*self.current) {
            *word = cell.word(count);
        }
        fill(&mut self.scratch);
        layout.round_row(layout.input(), &mut self.scratch)?;
        let button_cells = (0..cells.len()).filter(|&at| cells[at].is_button() && takes_presses);
        for (button, at) in self.buttons.iter_mut().zip(button_cells) {
            if self.scratch[at] > self.current[at] {
                button.waiting = button.waiting.saturating_add(1);
                self.presses += 1;
                if self.latched_drawn.is_none() {
                    self.latched.copy_from_slice(&self.scratch);
                    self.latched_drawn = Some(drawn);
                }
            }
        }
        self.current.copy_from_slice(&self.scratch);
        Ok(())
    }

    /// Makes the input for `tick`. A tick that is skipped, not stepped, takes no press.
    pub fn take(&mut self, layout: &Layout, tick: TickNumber, drawn: i64, is_stepped: bool) {
        let cells = layout.input_cells();
        let row = &mut self.rows[self.window.push(tick.0) * cells.len()..][..cells.len()];
        let latched_drawn = self.latched_drawn.take_if(|_| is_stepped);
        let mut buttons = self.buttons.iter_mut();
        for (at, cell) in cells.iter().enumerate() {
            row[at] = if cell.is_latched() && latched_drawn.is_some() {
                self.latched[at]
            } else {
                self.current[at]
            };
            if let Some(button) = cell.is_button().then(|| buttons.next()).flatten() {
                row[at] = (is_stepped && button.waiting > 0).into();
                if row[at] != 0 {
                    *button = Presses { waiting: button.waiting - 1, taken: button.taken.wrapping_add(1) };
                    self.last_press = tick;
                }
            }
        }
        if let Some(at) = layout.drawn_time_cell() {
            let behind =
                tick.0 * SUBTICKS - latched_drawn.unwrap_or(drawn) + (1 << self.drawn_time_shift >> 1);
            row[at] = (behind >> self.drawn_time_shift).clamp(0, cells[at].max.into()) as i32;
        }
    }

    /// The moment that the input for `tick` claims to have drawn, in subticks.
    pub fn drawn_time(&self, layout: &Layout, tick: TickNumber) -> i64 {
        let behind = layout.drawn_time_cell().map_or(0, |at| i64::from(self.row(tick)[at]));
        tick.0 * SUBTICKS - (behind << self.drawn_time_shift)
    }

    pub fn is_newest(&self, tick: TickNumber) -> bool {
        tick + 1 == self.ticks().end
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

    /// The tick's place in any ring that is as long as the window.
    pub fn position(&self, tick: TickNumber) -> usize {
        self.window.position(tick.0)
    }

    pub fn confirm(&mut self, tick: TickNumber) -> Confirmed {
        self.window.confirm(tick.0)
    }

    pub fn row(&self, tick: TickNumber) -> &[i32] {
        &self.rows[self.position(tick) * self.current.len()..][..self.current.len()]
    }

    /// Writes the newest input, and before it those that the server may lack, up to `most` in all.
    pub fn write(&self, out: &mut Writer, layout: &Layout, most: usize) {
        if !self.buttons.is_empty() && out.flag(self.last_press > self.heard) {
            self.buttons.iter().for_each(|button| out.low(button.taken, PRESS_BITS));
        }
        let ticks = self.window.ticks();
        let unheard = (self.heard.0 + 1).clamp(ticks.start, ticks.end - 1)..ticks.end;
        write_inputs(
            out,
            layout.input_cells(),
            unheard.rev().take(most).map(|tick| self.row(TickNumber(tick))),
        );
    }
}
