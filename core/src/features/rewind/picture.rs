//! What an input says of the frame on which it was given.

use core::ops::Range;

use crate::Entity;
use crate::checkpoint::kept;
use crate::ids::SlotNumber;
use crate::schema::{Layout, SUBTICKS, drawn_time_shift};
use crate::time::TickNumber;

/// The cells of an input from its drawn time on.
pub(super) const LEAD: usize = 1;

pub(super) const BODY: usize = 2;

pub(super) const BODY_OFFSET: Range<usize> = 3..6;

/// What a client had on its screen, as far as the server needs to know.
#[derive(Clone, Copy, Default)]
pub(crate) struct Picture {
    /// The moment of remote entities, in subticks.
    pub drawn_time: i64,
    /// That of predicted ones.
    pub own_time: i64,
    /// Under `instant` that moment is in a tick which the server has not stepped, so it carries the
    /// last two on. This is the player's entity that was drawn furthest from there, if any, and how
    /// far in counts.
    pub body: Entity,
    pub offset: [i32; 3],
    pub is_instant: bool,
}

impl Picture {
    /// Fills the cells of the input for `tick` from its drawn time on.
    pub fn write(&self, layout: &Layout, tick: TickNumber, row: &mut [i32]) {
        let Some(at) = layout.added_input() else {
            return;
        };
        let cells = &layout.input_cells()[at..];
        let row = &mut row[at..];
        let shift = drawn_time_shift(layout.tick_rate);
        let behind = (tick.0 * SUBTICKS - self.drawn_time + (1 << shift >> 1)) >> shift;
        row[0] = behind.clamp(0, cells[0].max.into()) as i32;
        let told = tick.0 * SUBTICKS - (i64::from(row[0]) << shift);
        row[LEAD] = (self.own_time - told + 1).clamp(1, cells[LEAD].max.into()) as i32;
        let Self { body, offset, .. } = *self;
        row[BODY] = i32::from(self.is_instant)
            + if body.is_none() {
                0
            } else {
                body.slot().get() as i32 + 1
            };
        row[BODY_OFFSET].copy_from_slice(&offset);
    }

    /// Has a row that was written for some tick tell of the same moments so many `ticks` later.
    pub fn put_off(layout: &Layout, row: &mut [i32], ticks: i64) {
        if let Some(at) = layout.added_input() {
            let behind =
                i64::from(row[at]) + ((ticks * SUBTICKS) >> drawn_time_shift(layout.tick_rate));
            row[at] = behind.clamp(0, layout.input_cells()[at].max.into()) as i32;
        }
    }
}

kept! {
    struct Picture { drawn_time in TIME, own_time in TIME, body, offset, is_instant }
}
