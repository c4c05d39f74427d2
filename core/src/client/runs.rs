use core::ops::Range;

/// The stretches of equal values. Long ones are the rule, so it compares a chunk at a time.
pub(super) fn runs<T: Copy + PartialEq>(values: &[T]) -> impl Iterator<Item = Range<usize>> {
    const CHUNK: usize = 16;
    let mut start = 0;
    core::iter::from_fn(move || {
        let (&first, rest) = values[start..].split_first()?;
        let is_same = |chunk: &&[T]| chunk.iter().fold(true, |all, &value| all & (value == first));
        let whole = if rest.first() == Some(&first) {
            rest.chunks_exact(CHUNK).take_while(is_same).count() * CHUNK
        } else {
            0
        };
        let len = 1 + whole + rest[whole..].iter().take_while(|&&value| value == first).count();
        start += len;
        Some(start - len..start)
    })
}
