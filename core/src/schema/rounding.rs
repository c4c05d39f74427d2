//! Floats to whole numbers and back, with the same bits on every target.

/// The real that a word holds.
pub(crate) const fn float(word: i32) -> f32 {
    f32::from_bits(word as u32)
}

/// The word that holds a real.
pub(crate) const fn word(value: f32) -> i32 {
    value.to_bits() as i32
}

/// A real's word without its sign. Larger reals have larger ones.
#[inline(always)]
pub(super) const fn magnitude(word: i32) -> i32 {
    word & i32::MAX
}

pub(super) const fn exponent(value: f32) -> u8 {
    (value.to_bits() >> 23) as u8
}

/// The nearest whole number, ties to even. Plain additions give the same bits on every target.
#[inline]
pub(super) const fn nearest(value: f32) -> f32 {
    const WHOLE_FROM: f32 = (1 << 23) as f32;
    let push = WHOLE_FROM.copysign(value);
    if value.abs() < WHOLE_FROM {
        (value + push) - push
    } else {
        value
    }
}

/// Rounds a real to a precision that is a power of two, by dropping the mantissa's low bits.
/// `last_bit` is the exponent at which none need be dropped. Gives the count and the word, or none
/// for a real that is smaller than one step or has no bits to drop.
#[inline(always)]
pub(super) fn drop_bits(word: i32, last_bit: u8) -> Option<(i32, i32)> {
    let bits = word as u32;
    let dropped = u32::from(last_bit).wrapping_sub(bits << 1 >> 24);
    if dropped.wrapping_sub(1) >= 23 {
        return None;
    }
    let mantissa = (bits << 8 | 1 << 31) >> 8;
    let push = (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
    let size = ((mantissa + push) >> dropped) as i32;
    Some((
        if word < 0 { -size } else { size },
        ((bits + push) >> dropped << dropped) as i32,
    ))
}

/// A whole number within ±2^29 as an integer. Unlike `as`, which saturates, this vectorises.
#[inline]
pub(super) fn to_count(whole: f32) -> i32 {
    // Adding this leaves a small number's nearest integer in the low bits.
    const PUSH: f32 = (3 << 22) as f32;
    let high = whole * (1.0 / 4096.0) + PUSH;
    let low = (whole - (high - PUSH) * 4096.0) + PUSH;
    (word(high).wrapping_sub(word(PUSH)) << 12).wrapping_add(word(low).wrapping_sub(word(PUSH)))
}
