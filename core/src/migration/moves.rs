//! What goes from the cells of one schema to those of the next.

use alloc::vec::Vec;

pub(super) enum How {
    Copy,
    /// To the nearest value that the new range and precision have.
    Number,
    Reference,
    /// The new number of each old choice that is still there.
    Choice(Vec<Option<usize>>),
    /// Of a list, which must fit.
    Length,
    /// Text or bytes, which must fit too.
    Bytes,
    /// The word of a new field.
    Default(i32),
}

/// What gives one of the new cells, or all those of some text.
pub(super) struct Move {
    pub from: usize,
    pub to: usize,
    /// It applies only if the list whose length is in that old cell has an item at that index.
    pub item: Option<(usize, i32)>,
    pub how: How,
}

pub(super) struct Conversion {
    pub record: usize,
    /// In the order of the new cells.
    pub moves: Vec<Move>,
}
