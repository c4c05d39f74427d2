//! A snapshot's entities, in blocks. Each value travels as its error against a guess from the
//! baseline: two earlier snapshots that both sides hold.
//!
//! A block has its operations first, which say who is in it. Then it has a column of errors for
//! each cell.

mod memo;
mod reader;
mod run;
mod values;
mod writer;

pub(crate) use memo::Memo;
pub(crate) use reader::{BlockReader, ColumnReader, ReadColumns};
pub(crate) use run::Run;
pub(crate) use writer::{BlockWriter, Moved, Pen, WriteColumns};
