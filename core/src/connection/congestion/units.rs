//! Lengths of time and rates in 32 bits, which take a microcontroller half the code of 64.

use crate::time::Micros;

/// A length of time in microseconds, which is at most [`MOST`].
pub(super) type Brief = i32;
pub(super) const BRIEF_MS: Brief = 1000;
pub(super) const BRIEF_SECOND: Brief = 1_000_000;

/// The most of any quantity here: a minute, or 67 MB a second. A sum of thirty such still fits.
pub(super) const MOST: i32 = 1 << 26;
#[cfg(feature = "record")]
pub(super) const RANGE: core::ops::RangeInclusive<i64> = 0..=MOST as i64;

/// The nearest length of time that fits.
#[inline(never)]
pub(super) fn brief(time: Micros) -> Brief {
    time.clamp(0, MOST.into()) as Brief
}

/// `value` × `times` ÷ `over`, kept between zero and [`MOST`].
#[inline(never)]
pub(super) fn scale(value: i32, times: i32, over: i32) -> i32 {
    brief(i64::from(value) * i64::from(times) / i64::from(over.max(1)))
}
