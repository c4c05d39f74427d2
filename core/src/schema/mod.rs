//! What a game's state looks like, and the flat form that the engine compiles that to.
//!
//! A *record* is the input, a kind of entity, a singleton, a message or an effect. Its fields
//! become *cells* of 32 bits. The game sees a cell as a *word*: an integer, or an `f32`'s bits.
//! History and the wire hold it as a *count* of the field's precision.

mod cell;
mod check;
mod coding;
pub mod field;
mod layout;
mod pool;
mod record;
mod rounding;
mod shape;
mod sizes;
mod text;
mod trigger;

pub(crate) use cell::{Cell, Class, Limit, settle_quat};
pub(crate) use coding::Coding;
#[cfg(feature = "unstable-bindings")]
pub(crate) use field::Type;
pub use field::{Audience, Blend, Field, Holds};
pub(crate) use layout::{Kind, Layout};
pub(crate) use pool::{Columns, EntityCells};
pub(crate) use record::write_row;
pub use record::{Record, Value};
pub(crate) use rounding::{float, word};
pub(crate) use shape::{Group, OWN_PICTURE_CELLS, SUBTICKS, TELEPORTS};
pub use shape::{Predict, Schema, Shape};
pub(crate) use sizes::Sizes;
pub use text::{Bytes, Text};
#[cfg(feature = "unstable-bindings")]
pub(crate) use text::{read_bytes, write_bytes};
pub use trigger::Trigger;
