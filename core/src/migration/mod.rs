//! Brings what was stored under one schema into a later one. Records and fields are matched by name.

mod change;
mod fields;
mod moves;
mod recordings;
mod records;
mod rows;

pub use change::Change;
pub(crate) use records::Migration;
pub(crate) use rows::Values;
