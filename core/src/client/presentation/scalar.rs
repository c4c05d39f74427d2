//! Drawing one number that moves in a straight line: a real, an axis or an angle. Most of a frame
//! is this.

use core::f32::consts::PI;

use crate::math::Angle;
use crate::schema::{Cell, Limit, float, word};

/// What to do with the value that an entity has at some moment.
#[derive(Clone, Copy)]
pub(crate) enum Pass {
    /// Add to its offset whatever makes it look like what was last drawn.
    /// If nothing has changed that is exactly zero, since the same arithmetic is done again.
    Hide,
    /// Keep this share of its offset, and draw the value with the offset added.
    Draw(f32),
}

/// An offset this small is dropped, so that what is at rest is drawn exactly.
pub(crate) fn negligible(cell: &Cell) -> f32 {
    cell.precision / 16.0
}

/// One cell of many entities, at the moment `share` of the way between two states.
#[derive(Clone, Copy)]
pub(crate) struct Scalars {
    cell: Cell,
    limit: Limit,
    negligible: f32,
    share: f32,
}

impl Scalars {
    pub fn new(cell: &Cell, share: f32) -> Self {
        Self {
            cell: *cell,
            limit: cell.limit(),
            negligible: negligible(cell),
            share,
        }
    }

    /// Does the pass for each entity. With `is_angle` false and a constant `pass`, the loop
    /// vectorises.
    #[inline(always)]
    pub fn sweep(
        self,
        pass: Pass,
        is_angle: bool,
        [from, to]: [&[i32]; 2],
        drawn: &mut [i32],
        offsets: &mut [f32],
    ) {
        let Self {
            cell,
            limit,
            negligible,
            share,
        } = self;
        for ((drawn, offset), (&from, &to)) in
            drawn.iter_mut().zip(offsets).zip(from.iter().zip(to))
        {
            let mut change = to.wrapping_sub(from);
            // At exactly half a turn either way round would do. Radians decide, as they do for a
            // rewind.
            if is_angle
                && change.abs() > cell.max >> 1
                && (cell.number(to) - cell.number(from)).abs() > PI
            {
                change += 2 * if change > 0 { cell.min } else { -cell.min };
            }
            let value = cell.scaled(from as f32 + change as f32 * share);
            if let Pass::Draw(keep) = pass {
                *offset = if word(offset.abs()) > word(negligible) {
                    *offset * keep
                } else {
                    0.0
                };
            }
            let shown = if is_angle {
                Angle(value + *offset).wrapped().0
            } else {
                limit.apply(value + *offset)
            };
            match pass {
                Pass::Draw(_) => *drawn = word(shown),
                Pass::Hide => {
                    let change = float(*drawn) - shown;
                    *offset += if is_angle {
                        Angle(change).wrapped().0
                    } else {
                        change
                    };
                }
            }
        }
    }
}
