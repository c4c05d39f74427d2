//! Floats to whole numbers and back, with the same bits on every target.

use super::word;

/// The nearest whole number, ties to even. Plain additions give the same bits on every target.
#[inline]
pub(super) fn nearest(value: f32) -> f32 {
    const WHOLE_FROM: f32 = (1 << 23) as f32;
    let push = WHOLE_FROM.copysign(value);
    if value.abs() < WHOLE_FROM { (value + push) - push } else { value }
}

/// The same as `nearest(value) as i32`, with no arithmetic on floats.
#[inline]
pub(super) fn nearest_count(value: f32) -> i32 {
    let bits = value.to_bits();
    let (mantissa, exponent) = (bits << 8 | 1 << 31, bits << 1 >> 24);
    let size = match exponent {
        ..126 => return 0,
        126 => u32::from(mantissa > 1 << 31),
        127..158 => {
            let (whole, rest) = (mantissa >> (158 - exponent), mantissa << (exponent - 126));
            whole + u32::from(rest | whole & 1 > 1 << 31)
        }
        _ => return if bits >> 31 == 0 { i32::MAX } else { i32::MIN },
    };
    if bits >> 31 == 0 { size as i32 } else { -(size as i32) }
}

/// Rounds to a precision that is a power of two by dropping bits, if the value has some to drop and some
/// to keep. Gives the count and the word.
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
    Some((if word < 0 { -size } else { size }, ((bits + push) >> dropped << dropped) as i32))
}

#[inline(always)]
pub(super) fn is_power_of_two(precision: f32) -> bool {
    precision.to_bits() << 9 == 0
}

/// `counts * precision`, if the precision is a power of two and the counts are not too near zero.
/// Then only the exponent moves.
#[inline(always)]
pub(super) fn times_power_of_two(counts: f32, precision: f32) -> Option<f32> {
    let (bits, step) = (counts.to_bits(), precision.to_bits());
    (is_power_of_two(precision) && bits << 1 >> 30 != 0)
        .then(|| f32::from_bits(bits.wrapping_add(step).wrapping_sub(1.0_f32.to_bits())))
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

#[cfg(test)]
#[test]
fn both_ways_of_rounding_agree() {
    for bits in (0..=u32::MAX).step_by(1 << 10).flat_map(|bits| [bits, bits + 1, bits.wrapping_sub(1)]) {
        let value = f32::from_bits(bits);
        assert!(value.is_nan() || nearest_count(value) == nearest(value) as i32, "{value:e}");
        let rounded = nearest(value * 64.0);
        assert!(
            drop_bits(word(value), 127 - 6 + 23)
                .is_none_or(|it| it == (rounded as i32, word(rounded / 64.0)))
        );
    }
}

#[cfg(test)]
#[test]
fn moving_the_exponent_is_multiplying() {
    let sizes = (0..1e12_f32.to_bits()).step_by(1 << 14);
    for counts in sizes.map(f32::from_bits).flat_map(|size| [size, -size]) {
        for precision in [1.0 / (1_u64 << 39) as f32, 1.0 / 16_384.0, 1.0, (1_u64 << 39) as f32] {
            let product = times_power_of_two(counts, precision);
            assert!(product.map_or(counts.abs() < 1e-18, |it| word(it) == word(counts * precision)));
        }
        assert_eq!(times_power_of_two(counts, 0.01), None);
    }
}
