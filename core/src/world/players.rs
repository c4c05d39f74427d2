//! What the step knows of the players. The server has a row for each seat, and a client one for
//! itself.

use bytemuck::{Pod, Zeroable};

use crate::schema::{Cell, Sizes};
use crate::storage::stored;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PlayerRow {
    /// By how many ticks the press that acts in this tick is late.
    pub press_late: u8,
    pub is_present: u8,
    /// Their input for this tick has not come.
    pub is_guess: u8,
}

impl PlayerRow {
    /// As [`press_late`](Self::press_late), for a press that is later than that can count.
    pub const LATE_UNKNOWN: u8 = u8::MAX;
}

stored! {
    pub(crate) struct Players(sizes: &Sizes, players: usize) {
        slices {
            pub rows: [PlayerRow; players],
            /// Each player's input for this tick, as counts.
            inputs: [i32; players * sizes.input_cells],
        }
        fixed {
            input_cells: usize = sizes.input_cells,
        }
    }
}

impl Players<'_> {
    pub fn leave(&mut self, row: usize) {
        self.rows[row].is_present = 0;
    }

    pub fn is_present(&self, row: usize) -> bool {
        self.rows.get(row).is_some_and(|row| row.is_present != 0)
    }

    /// On the server, the word of a field that names a player, or none if they are not in the
    /// match.
    pub fn if_present(&self, word: i32) -> i32 {
        if self.is_present((word as usize).wrapping_sub(1)) {
            word
        } else {
            0
        }
    }

    /// Applies [`if_present`](Self::if_present) to a row that a client has sent.
    pub fn forget_absent(&self, cells: &[Cell], row: &mut [i32]) {
        let named = row
            .iter_mut()
            .zip(cells)
            .filter(|(_, cell)| cell.is_player());
        named.for_each(|(word, _)| *word = self.if_present(*word));
    }

    pub fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|&row| self.is_present(row))
    }

    pub fn input(&self, row: usize) -> &[i32] {
        &self.inputs[row * self.input_cells..][..self.input_cells]
    }

    pub fn input_mut(&mut self, row: usize) -> &mut [i32] {
        &mut self.inputs[row * self.input_cells..][..self.input_cells]
    }
}
