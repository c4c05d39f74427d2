//! What features add to the handling of single cells.

use super::Cell;

/// An entity's count for each of its cells.
pub(crate) type Counts<'c> = &'c dyn Fn(usize) -> i32;

/// The words of some records of one kind: a column for each cell.
pub(crate) struct Unrounded<'u> {
    pub cells: &'u [Cell],
    pub words: &'u mut [i32],
    /// How far apart the columns begin.
    pub stride: usize,
    /// How many records there are, at the start of each column.
    pub len: usize,
}

/// Says something of one of the cells, given two states.
type Comparison = fn(&[Cell], usize, Counts, Counts) -> bool;

#[derive(Default)]
pub(crate) struct CellHooks {
    /// Each brings values that mean the same into one form, before they are rounded.
    pub tidy: heapless::Vec<fn(&mut Unrounded), 2>,
    /// Whether a guarded cell holds unrelated values in two states, which must then not be blended.
    pub are_unrelated: Option<Comparison>,
}
