//! A cell: one 32-bit value of a record.

mod counts;
mod making;
mod properties;

pub(crate) use counts::Limit;
pub(super) use making::{FINEST_ANGLE_BITS, angle_step};
pub(crate) use properties::{Cell, Class};
