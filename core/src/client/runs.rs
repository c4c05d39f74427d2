use crate::schema::HAS_VECTORS;

/// How many values equal the first, before one does not. Many is the rule, so it compares a chunk at a time.
pub(super) fn run_length<T: Copy + PartialEq>(values: &[T]) -> usize {
    const CHUNK: usize = 16;
    let Some((&first, rest)) = values.split_first() else { return 0 };
    let is_same = |chunk: &&[T]| chunk.iter().fold(true, |all, &value| all & (value == first));
    let whole = if HAS_VECTORS && rest.first() == Some(&first) {
        rest.chunks_exact(CHUNK).take_while(is_same).count() * CHUNK
    } else {
        0
    };
    1 + whole + rest[whole..].iter().take_while(|&&value| value == first).count()
}
