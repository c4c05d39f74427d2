//! The values that blend as one.

use crate::math::{Angle, Blendable};
use crate::schema::{Cell, Class};
use crate::{Quat, Vec3};

/// A value that blends as one: a [`Scalar`], or a quaternion's four cells.
pub(crate) trait Blended: Blendable + PartialEq {
    const CELLS: usize = 1;
    const DELTA_CELLS: usize = 1;
    fn read(cell: &Cell, part: impl Fn(usize) -> f32) -> Self;
    fn part(self, part: usize) -> f32;
    fn read_delta(part: impl Fn(usize) -> f32) -> Self::Delta;
    fn delta_part(delta: Self::Delta, part: usize) -> f32;
    /// Kept to the field's range, which extrapolation could leave.
    fn within(self, _cell: &Cell) -> Self {
        self
    }
}

/// Runs `$body` with `$type` as the [`Blended`] type of a cell that blends.
macro_rules! for_blended {
    ($cell:expr, $type:ident => $body:expr) => {
        if $cell.class == $crate::schema::Class::QUAT {
            type $type = $crate::Quat;
            $body
        } else {
            type $type = $crate::world::Scalar;
            $body
        }
    };
}
pub(crate) use for_blended;

/// A real, one axis or an angle. One type serves them all, so that the drawing code is compiled
/// once.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Scalar {
    value: f32,
    is_angle: bool,
}

impl Blendable for Scalar {
    type Delta = f32;

    fn minus(self, other: Self) -> f32 {
        if self.is_angle {
            Angle(self.value).minus(Angle(other.value))
        } else {
            self.value - other.value
        }
    }

    fn plus(self, delta: f32) -> Self {
        Self {
            value: if self.is_angle {
                Angle(self.value).plus(delta).0
            } else {
                self.value + delta
            },
            ..self
        }
    }
}

impl Blended for Scalar {
    fn read(cell: &Cell, part: impl Fn(usize) -> f32) -> Self {
        Self {
            value: part(0),
            is_angle: cell.class == Class::ANGLE,
        }
    }

    fn part(self, _: usize) -> f32 {
        self.value
    }

    fn read_delta(part: impl Fn(usize) -> f32) -> f32 {
        part(0)
    }

    fn delta_part(delta: f32, _: usize) -> f32 {
        delta
    }

    fn within(self, cell: &Cell) -> Self {
        if self.is_angle {
            self
        } else {
            Self {
                value: cell.limit().apply(self.value),
                ..self
            }
        }
    }
}

impl Blended for Quat {
    const CELLS: usize = 4;
    const DELTA_CELLS: usize = 3;

    fn read(_: &Cell, part: impl Fn(usize) -> f32) -> Self {
        core::array::from_fn(part).into()
    }

    fn part(self, part: usize) -> f32 {
        <[f32; 4]>::from(self)[part]
    }

    fn read_delta(part: impl Fn(usize) -> f32) -> Vec3 {
        core::array::from_fn(part).into()
    }

    fn delta_part(delta: Vec3, part: usize) -> f32 {
        <[f32; 3]>::from(delta)[part]
    }
}
