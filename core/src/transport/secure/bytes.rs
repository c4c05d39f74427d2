//! Fields in a row, little-endian.

/// Writes `fields` at the start of `out`, and moves `out` past them.
pub(super) fn put(out: &mut &mut [u8], fields: &[&[u8]]) {
    for field in fields {
        out.split_off_mut(..field.len())
            .expect("each format fits its buffer")
            .copy_from_slice(field);
    }
}

/// The next field, unless `from` ends first.
pub(super) fn take<'b, const N: usize>(from: &mut &'b [u8]) -> Option<&'b [u8; N]> {
    from.split_off(..N)?.try_into().ok()
}

pub(super) fn take_u64(from: &mut &[u8]) -> Option<u64> {
    take(from).copied().map(u64::from_le_bytes)
}
