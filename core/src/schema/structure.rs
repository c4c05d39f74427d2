//! Where the items of a list lie among its cells.

use core::ops::Range;

use super::Cell;

/// One item of a list or an optional, within a record's cells.
#[derive(Clone, Copy)]
pub(crate) struct Item {
    /// The cell with the list's length.
    pub guard: usize,
    pub index: usize,
    pub cells: usize,
}

impl Item {
    /// The innermost one that has cell `at`.
    #[inline]
    pub fn around(cells: &[Cell], at: usize) -> Option<Self> {
        let distance = usize::from(cells[at].guard);
        let guard = at - distance;
        let item_cells = usize::from(cells[at - distance].item_cells);
        Some(Self {
            guard,
            index: distance.checked_sub(1)? / item_cells,
            cells: item_cells,
        })
    }

    /// The cells of the list's item at `index`.
    pub fn span(&self, index: usize) -> Range<usize> {
        let start = self.guard + 1 + index * self.cells;
        start..start + self.cells
    }
}
