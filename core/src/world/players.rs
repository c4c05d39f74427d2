//! What the step knows of the players. The server has a row for each seat, and a client one for itself.

use bytemuck::{Pod, Zeroable};

use crate::Entity;
use crate::schema::{Cell, Kind, Layout, Sizes};
use crate::storage::stored;

/// In place of a [`PlayerRow::own_time`].
pub(super) const UNTOLD: i64 = i64::MAX;

/// From where a player's interest is measured, and how far it reaches.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Viewpoint {
    pub focus: [f32; 3],
    /// Whether the game chose `focus`. If not, it follows what the player owns.
    pub has_focus: u32,
    /// The entity that it follows instead, if any.
    pub follows: Entity,
    pub radius: f32,
    /// In place of each kind's, unless it is NaN.
    pub predict_within: f32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PlayerRow {
    /// The moment they were drawing at this tick's input, in [`SUBTICKS`](crate::schema::SUBTICKS).
    pub drawn_time: i64,
    /// The moment at which they were drawing what they predict. A bot does not say, nor an input in a tiny packet.
    pub own_time: i64,
    /// How many more messages their queue takes.
    pub room: u32,
    /// The same for big ones, and the most long bytes that they take in one.
    pub big_room: u32,
    pub message_limit: u32,
    /// By how many ticks the press that acts in this tick is late.
    pub press_late: u8,
    is_present: u8,
    /// Their input for this tick has not come.
    pub is_guess: u8,
    padding: u8,
}

impl PlayerRow {
    pub(super) fn room_for(&mut self, message: &Kind) -> &mut u32 {
        if message.is_big() {
            &mut self.big_room
        } else {
            &mut self.room
        }
    }
}

#[cfg(feature = "record")]
impl PlayerRow {
    /// All that a step reads of it, for a recording. Moments are counted back from `tick`, and plus one.
    pub fn recorded(&self, tick: crate::time::TickNumber) -> [i32; 3] {
        let back =
            |time: i64| (tick.0 * crate::schema::SUBTICKS - time).clamp(0, 1 << 24) as i32 + 1;
        [
            i32::from_le_bytes([self.is_present, self.is_guess, self.press_late, 0]),
            if self.drawn_time == 0 {
                0
            } else {
                back(self.drawn_time)
            },
            if self.own_time == UNTOLD {
                0
            } else {
                back(self.own_time)
            },
        ]
    }

    pub fn from_recorded([standing, drawn, own]: [i32; 3], tick: crate::time::TickNumber) -> Self {
        let [is_present, is_guess, press_late, _] = standing.to_le_bytes();
        let moment = |back: i32| {
            (back > 0).then(|| tick.0 * crate::schema::SUBTICKS - i64::from(back - 1).min(1 << 24))
        };
        let (drawn_time, own_time) = (moment(drawn).unwrap_or(0), moment(own).unwrap_or(UNTOLD));
        Self {
            drawn_time,
            own_time,
            is_present,
            is_guess,
            press_late,
            ..Self::default()
        }
    }
}

stored! {
    pub(crate) struct Players(sizes: &Sizes, players: usize, reveals: usize) {
        slices {
            pub rows: [PlayerRow; players],
            /// Each player's input for this tick, as counts.
            inputs: [i32; players * sizes.input_cells],
            viewpoints: [Viewpoint; sizes.on_server(players)],
            /// As of the last commit, to go back to if the game's work fails.
            saved_viewpoints: [Viewpoint; sizes.on_server(players)],
            /// What each is shown at any distance, among entities that are gone. Then a saved copy of all that.
            revealed: [Entity; 2 * players * reveals],
        }
        values {
            input_cells: usize = sizes.input_cells,
            /// Some viewpoint may differ from its saved copy.
            is_dirty: bool = false,
            reveals: usize = reveals,
            are_revealed_dirty: bool = false,
        }
    }
}

impl Players<'_> {
    pub fn join(&mut self, layout: &Layout, row: usize, radius: f32) {
        self.rows[row] = PlayerRow {
            is_present: 1,
            own_time: UNTOLD,
            ..PlayerRow::default()
        };
        layout.clear_row(layout.input(), self.input_mut(row));
        if !self.viewpoints.is_empty() {
            self.viewpoints[row] = Viewpoint {
                radius,
                predict_within: f32::NAN,
                ..Viewpoint::default()
            };
            self.revealed_mut(row).fill(Entity::NONE);
            self.saved_viewpoints[row] = self.viewpoints[row];
            self.commit();
        }
    }

    pub fn leave(&mut self, row: usize) {
        self.rows[row].is_present = 0;
    }

    pub fn is_present(&self, row: usize) -> bool {
        self.rows.get(row).is_some_and(|row| row.is_present != 0)
    }

    /// On the server, the word of a field that names a player, or none if they are not in the match.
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

    pub fn viewpoint(&self, row: usize) -> &Viewpoint {
        &self.viewpoints[row]
    }

    pub(super) fn viewpoint_mut(&mut self, row: usize) -> &mut Viewpoint {
        self.is_dirty = true;
        &mut self.viewpoints[row]
    }

    pub fn revealed(&self, row: usize) -> &[Entity] {
        &self.revealed[row * self.reveals..][..self.reveals]
    }

    pub(super) fn revealed_mut(&mut self, row: usize) -> &mut [Entity] {
        self.are_revealed_dirty = true;
        &mut self.revealed[row * self.reveals..][..self.reveals]
    }

    pub fn commit(&mut self) {
        if core::mem::take(&mut self.are_revealed_dirty) {
            let half = self.revealed.len() / 2;
            self.revealed.copy_within(..half, half);
        }
        if core::mem::take(&mut self.is_dirty) {
            self.saved_viewpoints.copy_from_slice(&self.viewpoints);
        }
    }

    pub(super) fn abort(&mut self) {
        if core::mem::take(&mut self.are_revealed_dirty) {
            let half = self.revealed.len() / 2;
            self.revealed.copy_within(half.., 0);
        }
        if core::mem::take(&mut self.is_dirty) {
            self.viewpoints.copy_from_slice(&self.saved_viewpoints);
        }
    }
}
