//! A Shell sort, since the standard library's own takes 2 KB of a firmware for each type.

/// Sorts `len` things, of which at most `unsorted` are out of place. `order` is given two places,
/// swaps what is in them if they are the wrong way round, and returns whether it did.
#[inline(never)]
pub(crate) fn shell_sort(len: usize, unsorted: usize, order: &mut dyn FnMut(usize, usize) -> bool) {
    let mut gap = unsorted + 1;
    while gap > 1 {
        gap = gap / 3 + 1;
        for mut at in gap..len {
            while at >= gap && order(at - gap, at) {
                at -= gap;
            }
        }
    }
}
