//! Where the parts of a field lie among its cells.

use core::ops::Range;

use super::{Cell, Field, Type};

/// Compiles a field into the start of `cells`. It `is_in_watched` if a record around it is watched
/// as a whole.
pub(super) fn compile(field: &Field, is_in_watched: bool, cells: &mut [Cell]) {
    let mut start = field
        .layers
        .iter()
        .map(|layer| layer.guards())
        .sum::<usize>();
    let mut end = start;
    if let Type::Record(members) = field.of {
        for member in members {
            compile(&member.inside(field), field.notify, &mut cells[end..]);
            end += member.cells();
        }
    } else {
        end += field.width();
        for (part, cell) in cells[start..end].iter_mut().enumerate() {
            *cell = Cell::new(field, part);
        }
    }
    for layer in field.layers.iter() {
        let item_cells = end - start;
        for _ in 1..layer.capacity() {
            let (done, rest) = cells.split_at_mut(end);
            rest[..item_cells].copy_from_slice(&done[start..][..item_cells]);
            end += item_cells;
        }
        if layer.guards() > 0 {
            let items = cells[start..end].iter_mut().zip(1..);
            items
                .filter(|(cell, _)| !cell.is_guarded())
                .for_each(|(cell, distance)| cell.guard = distance);
            start -= 1;
            cells[start] = Cell::guard(field, layer.capacity(), item_cells);
        }
    }
    if field.notify && !is_in_watched {
        cells[0].begin_watched();
    }
}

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
