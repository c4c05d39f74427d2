//! How a field becomes cells.

use core::f32::consts::TAU;

use super::{Cell, Class};
use crate::schema::description::{Audience, Blend, Field, Type};
use crate::schema::field;
use crate::schema::rounding::{exponent, nearest, word};
use crate::storage::{larger, smaller};

/// Fine enough that a walk of 0.1 m/s at 60 Hz is off by only 1%.
const DEFAULT_PRECISION: f32 = 1.0 / 16_384.0;

/// No angle has more than so many bits.
pub(crate) const FINEST_ANGLE_BITS: u8 = 20;

pub(crate) const fn angle_step(bits: u8) -> f32 {
    TAU / (1 << bits) as f32
}

impl Cell {
    /// Compiles that `part` of the field's element. The field must have passed the schema's check.
    pub const fn new(field: &Field, part: usize) -> Self {
        let mut cell = Self::of_type(field, part);
        let is_rounded = field.of.is_rounded();
        if let Some(coarse) = field.watch_precision {
            let steps = larger((coarse * cell.inverse * 1.000_001) as usize, 1);
            cell.shift = smaller(steps.ilog2() as usize, 30 - cell.wrap as usize) as u8;
        }
        cell.tolerance = match field.tolerance {
            Some(difference) => (difference * cell.inverse * 1.000_001) as i32,
            None => (cell.class.0 != Class::WHOLE.0) as i32,
        };
        cell.blend = match (field.blend, field.of) {
            (Some(blend), _) => blend,
            (None, Type::Real | Type::Vec2 | Type::Vec3) => Blend::Linear,
            (None, Type::Angle) => Blend::Angle,
            (None, Type::Quat) => Blend::Slerp,
            (None, _) => Blend::Step,
        } as u8;
        cell.width = match (is_rounded, part) {
            (false, _) => 1,
            (true, 0) => field.width() as u8,
            (true, _) => 0,
        };
        cell.axis = if is_rounded { part as u8 } else { 0 };
        cell.marks = (matches!(field.of, Type::Integer(..) | Type::Uint32) as u8 * Self::AMOUNT)
            | (matches!(field.audience, Audience::Team) as u8 * Self::SENT_TO_TEAM);
        cell.flags = Self::flags_for(field, part);
        cell
    }

    /// A cell that has only its class, range and precision.
    const fn of_type(field: &Field, part: usize) -> Self {
        match (field.of, part) {
            (Type::Bool | Type::Button | Type::Trigger, _) => Self::whole(0, 1),
            (Type::Integer(min, max), _) => Self::whole(min, max),
            (Type::Choice(names), _) => Self::whole(0, smaller(names.len(), 1 << 30) as i32 - 1),
            (Type::Text(bytes) | Type::Bytes(bytes), 0) => {
                Self::whole(0, smaller(bytes, 1 << 30) as i32)
            }
            (
                Type::Entity
                | Type::Text(_)
                | Type::Bytes(_)
                | Type::Uint32
                | Type::Int64
                | Type::Uint64,
                _,
            ) => Self::whole(i32::MIN, i32::MAX),
            (Type::Player, _) | (Type::RootMotion, 1) => Self::whole(0, u16::MAX as i32),
            // Its members have the cells.
            (Type::Record(_), _) => Self::whole(0, 0),
            (Type::RootMotion, 0) => Self::whole(0, 256),
            (Type::Angle, _) | (Type::RootMotion, 2) => Self::angle(field.precision),
            (Type::Real | Type::Vec2 | Type::Vec3 | Type::RootMotion, _) => {
                Self::real(field.precision, field.range)
            }
            (Type::Quat, _) => Self {
                class: Class::QUAT,
                ..Self::real(field.precision, Some((-1.0, 1.0)))
            },
        }
    }

    const fn flags_for(field: &Field, part: usize) -> u16 {
        let of_type = match field.of {
            Type::Trigger if part == 0 => Self::HELD,
            Type::Button | Type::Trigger => Self::BUTTON,
            Type::Entity => Self::REFERENCE,
            Type::Player => Self::PLAYER,
            Type::Uint32 => Self::UNSIGNED,
            _ if field.is_long() => Self::LONG,
            _ => 0,
        };
        let of_audience = match field.audience {
            Audience::All => Self::SENT_TO_ALL | Self::SENT_TO_OWNER,
            Audience::Owner | Audience::Team => Self::SENT_TO_OWNER,
            Audience::Server => 0,
        };
        of_type
            | of_audience
            | (field.latched as u16 * Self::LATCHED)
            | (field.summed as u16 * Self::SUMMED)
            | (field.rotation as u16 * Self::ROTATION)
            | (field.relayed as u16 * Self::RELAYED)
            | (field.notify as u16 * Self::WATCHED)
            | (field.position as u16 * Self::POSITION)
    }

    /// The length of a list of that field's, whose items take so many cells each.
    pub(crate) const fn guard(field: &Field, capacity: usize, item_cells: usize) -> Self {
        let Field {
            audience,
            latched,
            notify,
            relayed,
            ..
        } = *field;
        let length = Field {
            audience,
            latched,
            notify,
            relayed,
            ..field::integer(0, capacity as i32)
        };
        Self {
            item_cells: item_cells as u16,
            ..Self::new(&length, 0)
        }
    }

    pub(crate) const fn begin_watched(&mut self) {
        self.flags |= Self::BEGINS_WATCHED;
    }

    pub(crate) const fn mark_as_anchor(&mut self) {
        self.flags |= Self::ANCHOR;
    }

    pub(crate) const fn whole(min: i32, max: i32) -> Self {
        Self {
            min,
            max,
            precision: 1.0,
            inverse: 1.0,
            tolerance: 0,
            name: 0,
            guard: 0,
            item_cells: 0,
            flags: 0,
            class: Class::WHOLE,
            width: 0,
            shift: 0,
            wrap: 0,
            blend: 0,
            last_bit: 0,
            axis: 0,
            marks: 0,
        }
    }

    const fn real(precision: Option<f32>, range: Option<(f32, f32)>) -> Self {
        let precision = if let Some(precision) = precision {
            precision
        } else {
            DEFAULT_PRECISION
        };
        let inverse = 1.0 / precision;
        let is_binary = precision.to_bits() << 9 == 0;
        let last_bit = if is_binary {
            exponent(precision) + 23
        } else {
            0
        };
        let cell = Self {
            precision,
            inverse,
            class: Class::REAL,
            last_bit,
            ..Self::whole(0, 0)
        };
        match range {
            Some((min, max)) => Self {
                min: nearest(min * inverse) as i32,
                max: nearest(max * inverse) as i32,
                ..cell
            },
            None => {
                let furthest = cell.far_count(word(f32::MAX));
                Self {
                    min: -furthest,
                    max: furthest,
                    ..cell
                }
            }
        }
    }

    const fn angle(wanted: Option<f32>) -> Self {
        let mut bits = 16;
        if let Some(wanted) = wanted {
            bits = 2;
            while bits < FINEST_ANGLE_BITS && angle_step(bits) > wanted {
                bits += 1;
            }
        }
        let half = 1 << (bits - 1);
        let precision = angle_step(bits);
        Self {
            precision,
            inverse: 1.0 / precision,
            class: Class::ANGLE,
            wrap: 32 - bits,
            ..Self::whole(-half, half - 1)
        }
    }
}
