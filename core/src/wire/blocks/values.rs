//! What writer and reader agree on about each cell.

use crate::schema::{Blend, Cell, Class};
use crate::wire::Baseline;

/// Whole numbers, such as a count of hit points, do not move along lines. Nor does a place in a
/// list, which may hold another item in each snapshot.
pub(super) fn slope(cell: &Cell, baseline: Baseline) -> i32 {
    if cell.class == Class::WHOLE || cell.is_guarded() {
        0
    } else {
        baseline.slope()
    }
}

/// Whether a cell is part of the state in which an entity died.
pub(super) fn is_in_last_state(cell: &Cell) -> bool {
    !cell.blends(Blend::Step) && !cell.is_guarded()
}
