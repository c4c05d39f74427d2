//! What a game's state looks like, and the flat form that the engine compiles that to.
//!
//! A *record* is the input, a kind of entity, a singleton, a message or an effect. Its fields
//! become *cells* of 32 bits. The game sees a cell as a *word*: an integer, or an `f32`'s bits.
//! History and the wire hold it as a *count* of the field's precision.

mod cell;
mod check;
mod check_field;
mod coding;
mod compile;
pub(crate) mod defaults;
mod description;
#[cfg(any(feature = "std", feature = "unstable-bindings"))]
pub(crate) mod document;
pub mod field;
#[cfg(any(feature = "glam", feature = "mint"))]
mod foreign;
mod hash;
mod holds;
mod hooks;
mod kind;
pub(crate) mod layers;
mod layout;
mod path;
mod pool;
mod record;
mod rounding;
pub(crate) mod shape;
mod sizes;
mod structure;
mod text;
mod trigger;
mod turns_on;
mod uses;
mod value;
mod whole;

pub(crate) use cell::{Cell, Class, Limit};
pub(crate) use coding::Coding;
pub(crate) use compile::Compiled;
pub use compile::Tables;
pub(crate) use description::Type;
pub use description::{Audience, Blend, Field};
pub use holds::Holds;
pub(crate) use hooks::{Counts, Unrounded};
pub(crate) use kind::Kind;
pub(crate) use layout::Layout;
pub use path::Path;
pub(crate) use pool::{Columns, EntityCells};
pub(crate) use record::write_row;
pub use record::{AnyRecord, Record};
pub(crate) use rounding::{float, word};
pub(crate) use shape::{Group, OWN_PICTURE_CELLS, SUBTICKS, TELEPORTS, drawn_time_shift};
pub use shape::{Predict, Schema, Shape};
pub(crate) use sizes::Sizes;
pub(crate) use structure::Item;
pub use text::{Bytes, Text};
#[cfg(any(feature = "record", feature = "unstable-bindings"))]
pub(crate) use text::{read_bytes, write_bytes};
pub use trigger::Trigger;
pub(crate) use uses::Uses;
pub use value::{AsField, Value};
pub(crate) use whole::{CELL_BYTES, Row, most_bits, read_whole, write_whole};
