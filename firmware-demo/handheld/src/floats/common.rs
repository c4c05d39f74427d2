//! `f32` arithmetic on bits, for the common case. Each gives exactly what IEEE 754 does, or else none.

const SIGN: u32 = 1 << 31;
const HIDDEN: u32 = 1 << 23;

/// Leaves room, so that no sum or difference of two such numbers is subnormal or infinite.
#[inline(always)]
fn is_moderate(exponent: u32) -> bool {
    exponent.wrapping_sub(32) < 192
}

#[inline(always)]
fn exponent(bits: u32) -> u32 {
    bits << 1 >> 24
}

/// With the leading one in bit 31.
#[inline(always)]
fn mantissa(bits: u32) -> u32 {
    bits << 8 | SIGN
}

/// Rounds a mantissa whose leading one is in bit 31 to the nearest, ties to even.
#[inline(always)]
fn pack(sign: u32, exponent: u32, mantissa: u32) -> u32 {
    let (kept, rest) = (mantissa >> 8, mantissa << 24);
    (sign >> 31 << 31) + (exponent - 1) * HIDDEN + kept + u32::from(rest | kept & 1 > SIGN)
}

/// Shifts the leading one to bit 31, and says by how much. The chip has no instruction for that.
#[inline(always)]
fn normalize(value: u32) -> (u32, u32) {
    static LEADING_ZEROS: [u8; 256] = {
        let (mut table, mut byte) = ([0; 256], 0);
        while byte < 256 {
            table[byte] = (byte as u8).leading_zeros() as u8;
            byte += 1;
        }
        table
    };
    let zeros = |byte: u32| u32::from(LEADING_ZEROS[byte as u8 as usize]);
    let shift = match value {
        0x100_0000.. => zeros(value >> 24),
        0x1_0000.. => zeros(value >> 16) + 8,
        0x100.. => zeros(value >> 8) + 16,
        _ => zeros(value) + 24,
    };
    (value << shift, shift)
}

#[inline(always)]
pub fn multiply(a: u32, b: u32) -> Option<u32> {
    let (a_exponent, b_exponent) = (exponent(a), exponent(b));
    let sum = (a_exponent + b_exponent).wrapping_sub(127);
    if !(is_moderate(a_exponent) && is_moderate(b_exponent) && is_moderate(sum)) {
        let is_zero = a << 1 == 0 && b_exponent < 255 || b << 1 == 0 && a_exponent < 255;
        return is_zero.then_some((a ^ b) & SIGN);
    }
    // Most fields' precision is a power of two.
    if b << 9 == 0 {
        return Some(a.wrapping_add(b).wrapping_sub(127 * HIDDEN));
    }
    // The top 32 of the product's 48 bits, from products that each fit 32.
    let (x, y) = (mantissa(a) >> 8, mantissa(b) >> 8);
    let low = (x >> 8) * (y & 0xffff) + (((x & 0xff) * (y & 0xffff)) >> 8);
    let top = (x * (y >> 16) + (low >> 8)) | u32::from(x.wrapping_mul(y) << 16 != 0);
    Some(if top >= SIGN {
        pack(a ^ b, sum + 1, top)
    } else {
        pack(a ^ b, sum, top << 1)
    })
}

#[inline(always)]
pub fn add(a: u32, b: u32) -> Option<u32> {
    let (large, small) = if a << 1 < b << 1 { (b, a) } else { (a, b) };
    let (large_exponent, gap) = (exponent(large), exponent(large) - exponent(small));
    if !is_moderate(large_exponent) {
        return (large << 1 == 0).then_some(a & b);
    }
    if gap > 25 {
        return Some(large);
    }
    // Bit 31 is free for a carry, and the lowest bit remembers any that were shifted out.
    let (x, y) = (mantissa(large) >> 1, mantissa(small) >> 1);
    let y = y >> gap | u32::from(y >> gap << gap != y);
    let sum = if (a ^ b) & SIGN == 0 { x + y } else { x - y };
    let (sum, shift) = match sum >> 30 {
        0 if sum == 0 => return Some(0),
        0 => normalize(sum),
        1 => (sum << 1, 1),
        _ => (sum, 0),
    };
    Some(pack(large, large_exponent + 1 - shift, sum))
}

#[inline(always)]
pub fn from_integer(value: i32) -> u32 {
    if value == 0 {
        return 0;
    }
    let (mantissa, shift) = normalize(value.unsigned_abs());
    pack(value as u32, 127 + 31 - shift, mantissa)
}

/// Integers that are in the same order as the two numbers, unless one is NaN.
#[inline(always)]
pub fn ranks(a: u32, b: u32) -> Option<(i32, i32)> {
    let rank = |bits: u32| {
        if bits >= SIGN {
            SIGN.wrapping_sub(bits) as i32
        } else {
            bits as i32
        }
    };
    (a << 1 <= 0xff << 24 && b << 1 <= 0xff << 24).then(|| (rank(a), rank(b)))
}
