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
mod record;
mod rounding;
mod shape;
mod sizes;
mod text;

pub(crate) use cell::{Cell, Class, HAS_VECTORS, IS_BARE_METAL, Limit, float, settle_quat, word};
pub(crate) use coding::Coding;
pub use field::{Audience, Blend, Field};
pub(crate) use layout::{Kind, Layout, Pool, Strip, is_worth_columns};
pub(crate) use record::write_row;
pub use record::{Holds, Record, Value};
pub(crate) use shape::Group;
pub use shape::{Predict, Schema, Shape};
pub(crate) use sizes::Sizes;
pub use text::{Bytes, Text};

/// Every entity's first cell counts its teleports.
pub(crate) const TELEPORTS: usize = 0;

/// The drawn time in an input is in this many steps a tick.
pub(crate) const VIEW_STEPS: i64 = 64;
