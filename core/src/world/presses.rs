//! A player's presses, in the order made.
//!
//! A *press* is what one frame did to the buttons and triggers. It is kept as a row of the input,
//! with that frame's latched values. A step takes at most one, so each acts with its own aim.

use crate::schema::{Cell, Sizes};
use crate::storage::stored;
use crate::time::TickNumber;

/// The most that one side keeps.
pub(crate) const MAX_PRESSES: usize = 128;

stored! {
    pub(crate) struct Presses(sizes: &Sizes, capacity: usize) {
        slices {
            /// The tick at which each is due.
            ticks: [TickNumber; if sizes.buttons > 0 { capacity } else { 0 }],
            rows: [i32; if sizes.buttons > 0 { capacity * sizes.input_cells } else { 0 }],
        }
        fixed {
            cells: usize = sizes.input_cells,
        }
        values {
            /// The number of the oldest. Numbers run from the start of the session, and wrap.
            pub first: u16 = 0,
            len: usize = 0,
        }
    }
    sound if |it| it.len <= it.ticks.len() && it.ticks.iter().all(|tick| tick.is_reachable());
}

/// Whether a step that takes a press gets that cell from it, and not from the tick's input.
pub(crate) fn is_of_press(cell: &Cell) -> bool {
    cell.is_latched() || cell.is_button() || cell.begins_trigger()
}

/// Whether the cell `at` counts a trigger's releases.
pub(crate) fn is_release(cells: &[Cell], at: usize) -> bool {
    at >= 2 && cells[at - 2].begins_trigger()
}

/// A frame's input beside that of the frame before.
#[derive(Clone, Copy)]
pub(crate) struct Keys<'k> {
    pub cells: &'k [Cell],
    pub before: &'k [i32],
    pub now: &'k [i32],
}

impl Keys<'_> {
    /// Whether the frame presses the button in that cell. Each edge of a trigger is a button.
    fn presses(&self, at: usize) -> bool {
        if !self.cells[at].is_button() {
            false
        } else if is_release(self.cells, at) {
            self.now[at - 2] < self.before[at - 2]
        } else if at >= 1 && self.cells[at - 1].begins_trigger() {
            self.now[at - 1] > self.before[at - 1]
        } else {
            self.now[at] > self.before[at]
        }
    }

    /// The cells of the buttons that the frame presses.
    pub fn pressed(&self) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(|&at| self.presses(at))
    }
}

impl Presses<'_> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_full(&self) -> bool {
        self.len == self.ticks.len()
    }

    /// Whether the input has any button.
    pub fn are_possible(&self) -> bool {
        !self.ticks.is_empty()
    }

    pub fn ticks(&self) -> &[TickNumber] {
        &self.ticks[..self.len]
    }

    pub fn ticks_mut(&mut self) -> &mut [TickNumber] {
        &mut self.ticks[..self.len]
    }

    pub fn row(&self, nth: usize) -> &[i32] {
        &self.rows[nth * self.cells..][..self.cells]
    }

    pub fn row_mut(&mut self, nth: usize) -> &mut [i32] {
        &mut self.rows[nth * self.cells..][..self.cells]
    }

    pub fn clear(&mut self) {
        self.first = 0;
        self.len = 0;
    }

    /// Adds one, for which there must be room.
    pub fn push(&mut self, tick: TickNumber, row: &[i32]) {
        self.ticks[self.len] = tick;
        self.row_mut(self.len).copy_from_slice(row);
        self.len += 1;
    }

    /// Drops so many of the oldest.
    pub fn pop(&mut self, count: usize) {
        for nth in count..self.len {
            self.ticks[nth - count] = self.ticks[nth];
        }
        for place in count * self.cells..self.len * self.cells {
            self.rows[place - count * self.cells] = self.rows[place];
        }
        self.first = self.first.wrapping_add(count as u16);
        self.len -= count;
    }

    /// Notes a frame that presses something, for `tick` at the earliest. So many of the newest
    /// presses are `waiting` for a tick. Returns whether the frame became a press of its own.
    ///
    /// It joins the newest that waits if it only ends that one's tap. It also does once a quarter
    /// of a second's worth wait, since more would make the game sluggish.
    pub fn note(&mut self, keys: Keys, tick: TickNumber, waiting: usize, tick_rate: u32) -> bool {
        let is_crowded = waiting >= (tick_rate as usize / 4).max(2);
        let joins = waiting > 0 && {
            let newest = self.row(self.len - 1);
            let ends_tap = |at| is_release(keys.cells, at) && newest[at - 1] != 0;
            keys.pressed()
                .all(|at| newest[at] == 0 && (is_crowded || ends_tap(at)))
        };
        if !joins {
            self.make_room(keys.cells);
            self.push(tick, keys.now);
        }
        let row = self.row_mut(self.len - 1);
        for (at, cell) in keys.cells.iter().enumerate() {
            if cell.is_button() {
                row[at] = (keys.presses(at) || joins && row[at] != 0).into();
            } else if cell.begins_trigger() {
                row[at] = keys.now[at];
            }
        }
        !joins
    }

    /// If the queue is full, drops the oldest. Its releases go on with the next.
    fn make_room(&mut self, cells: &[Cell]) {
        if self.is_full() {
            for at in (0..cells.len()).filter(|&at| is_release(cells, at)) {
                self.rows[self.cells + at] |= self.rows[at];
            }
            self.pop(1);
        }
    }

    /// Puts a press into the input that a step is about to see.
    pub fn act(&self, nth: usize, cells: &[Cell], input: &mut [i32]) {
        for ((cell, count), &pressed) in cells.iter().zip(input).zip(self.row(nth)) {
            if is_of_press(cell) {
                *count = pressed;
            }
        }
    }
}
