//! Whether a place in a list holds the same item in two states, and so may be blended.
//!
//! A game edits a list with its language's own methods, which tell the engine nothing. So this goes
//! by the values: an item has been moved if it is much more like a neighbour in the other state
//! than like its counterpart.

use crate::schema::{Blend, Cell, Counts, Item};

/// How many places either way an item is looked for, beside where a change of length would put it.
const REACH: usize = 4;

/// Whether cell `at` belongs to another item in one state than in the other, or in one of them to
/// none.
pub(crate) fn is_another_item(cells: &[Cell], at: usize, old: Counts, new: Counts) -> bool {
    let mut around = core::iter::successors(Item::around(cells, at), |item| {
        Item::around(cells, item.guard)
    });
    around.any(|item| has_moved(cells, item, old, new) || has_moved(cells, item, new, old))
}

/// Whether `state` has no such item, or one that `other` has at another index.
fn has_moved(cells: &[Cell], item: Item, state: Counts, other: Counts) -> bool {
    let [len, other_len] = [state, other].map(|state| state(item.guard) as usize);
    if item.index >= len.min(other_len) {
        return true;
    }
    // Values that do not blend, such as an id, say more than any distance between those that do.
    let distance = |index: usize| {
        item.span(item.index)
            .zip(item.span(index))
            .fold((0, 0), |(unlike, far), (ours, theirs)| {
                let difference = cells[ours]
                    .coding(false)
                    .wrapped(state(ours).wrapping_sub(other(theirs)));
                match cells[ours].blends(Blend::Step) {
                    true => (unlike + u32::from(difference != 0), far),
                    false => (unlike, far + u64::from(difference.unsigned_abs())),
                }
            })
    };
    let (unlike, far) = distance(item.index);
    let near = item.index.saturating_sub(REACH)..=item.index + REACH;
    let shifted = (item.index + other_len).wrapping_sub(len);
    let mut places = near
        .chain([shifted, other_len - 1])
        .filter(|&index| index < other_len);
    places.any(|index| distance(index) < (unlike, far / 2))
}
