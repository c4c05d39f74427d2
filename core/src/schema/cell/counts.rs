//! A cell's arithmetic: between words and counts, and between one count and another.

use super::{Cell, Class};
use crate::bits::FAVOURS_SPEED;
use crate::schema::coding::{Coding, LAST_STEP, is_far};
use crate::schema::rounding::{drop_bits, float, magnitude, nearest, to_count, word};

/// With a power of two as precision, every count that came from an `f32` goes back to one exactly.
const MAX_EXACT_COUNT: f32 = LAST_STEP as f32;
/// With any other precision, the round trip through `f32` is only sure up to here.
const MAX_COUNT: f32 = (1 << 21) as f32;

impl Cell {
    /// Whether it is a real that was given no range.
    #[inline]
    pub const fn is_unbounded(&self) -> bool {
        self.class.0 == Class::REAL.0 && is_far(self.max)
    }

    /// The same cell, but that a real with no range stops at its last step: at 32,768 by default.
    pub const fn bounded(self) -> Self {
        if self.is_unbounded() {
            Self {
                min: -self.steps(),
                max: self.steps(),
                ..self
            }
        } else {
            self
        }
    }

    /// How many steps of its precision a real can take from zero.
    #[inline]
    pub(crate) const fn steps(&self) -> i32 {
        if self.last_bit != 0 {
            MAX_EXACT_COUNT as i32
        } else {
            MAX_COUNT as i32
        }
    }

    /// The word of a real's last step.
    #[inline]
    const fn edge(&self) -> i32 {
        word(self.precision) + ((self.steps().ilog2() as i32) << (f32::MANTISSA_DIGITS - 1))
    }

    /// The count for a word that is beyond the last step.
    pub(super) const fn far_count(&self, word: i32) -> i32 {
        word.signum() * (magnitude(word) - self.edge() + LAST_STEP)
    }

    /// Whether all of these counts are steps of the precision, and so can be blended as they are.
    #[inline]
    pub fn are_steps(&self, counts: &[i32]) -> bool {
        // With no comparison in it, the loop vectorises. The last step itself is taken for far.
        let from_lowest = counts
            .iter()
            .map(|count| count.wrapping_add(LAST_STEP) as u32);
        !self.is_unbounded() || from_lowest.fold(0, |all, it| all | it) < 2 * LAST_STEP as u32
    }

    /// The count for a finite word, and whether that had to be clamped.
    #[inline]
    pub fn round(&self, word: i32) -> (i32, bool) {
        let count = match self.class {
            Class::WHOLE => word,
            Class::REAL if magnitude(word) > self.edge() => self.far_count(word),
            _ => (nearest(float(word) * self.inverse) as i32) << self.wrap >> self.wrap,
        };
        let clamped = count.max(self.min).min(self.max);
        (clamped, clamped != count)
    }

    /// The count for a finite word of any size. `fraction` keeps what rounding leaves over, from
    /// call to call.
    pub fn round_carrying(&self, word: i32, fraction: &mut f32) -> i32 {
        if self.class == Class::WHOLE {
            return word;
        }
        let exact = Limit(-MAX_EXACT_COUNT, MAX_EXACT_COUNT).apply(float(word) * self.inverse);
        *fraction += exact - nearest(exact);
        let carry = nearest(*fraction);
        *fraction -= carry;
        nearest(exact) as i32 + carry as i32
    }

    /// As [`round_all`](Self::round_all), for one word. It has no arithmetic on floats in the
    /// common case, which keeps a replay within a microcontroller's frame; `round_all` vectorises,
    /// for a server's tables.
    pub fn round_one(&self, word: &mut i32, count: &mut i32) -> u32 {
        match drop_bits(*word, self.last_bit) {
            Some(both) if self.min <= both.0 && both.0 <= self.max => {
                (*count, *word) = both;
                0
            }
            _ => {
                let (rounded, was_clamped) = self.round(*word);
                *word = self.word(rounded);
                *count = rounded;
                was_clamped.into()
            }
        }
    }

    /// Rounds a column of finite words in place, gives their counts, and returns how many were
    /// clamped.
    pub fn round_all(&self, words: &mut [i32], counts: &mut [i32]) -> u32 {
        let mut clamped = 0;
        // With a local copy the compiler knows that the stores do not change the cell, and
        // vectorises.
        let cell = *self;
        let edge = cell.edge();
        let has_far = cell.is_unbounded()
            && words
                .iter()
                .fold(false, |any, &it| any | (magnitude(it) > edge));
        let pairs = words.iter_mut().zip(counts);
        if cell.class == Class::REAL && !has_far {
            let min = cell.min as f32;
            let max = cell.max as f32;
            for (value, count) in pairs {
                let free = nearest(float(*value) * cell.inverse);
                let rounded = if free > min { free } else { min };
                let rounded = if rounded < max { rounded } else { max };
                let whole = to_count(rounded);
                *value = word(cell.scaled(whole as f32));
                *count = whole;
                clamped += u32::from(rounded != free);
            }
            return clamped;
        }
        for (word, count) in pairs {
            let (rounded, was_clamped) = cell.round(*word);
            *word = cell.word(rounded);
            *count = rounded;
            clamped += u32::from(was_clamped);
        }
        clamped
    }

    pub fn words_from(&self, counts: &[i32], words: &mut [i32]) {
        let pairs = words.iter_mut().zip(counts);
        if FAVOURS_SPEED && self.class == Class::REAL && self.are_steps(counts) {
            // With nothing to decide in it, the loop vectorises.
            let cell = *self;
            return pairs.for_each(|(place, &count)| *place = word(cell.scaled(count as f32)));
        }
        pairs.for_each(|(word, &count)| *word = self.word(count));
    }

    #[inline(always)]
    pub fn word(&self, count: i32) -> i32 {
        if self.class == Class::WHOLE {
            count
        } else {
            word(self.number(count))
        }
    }

    #[inline]
    pub fn number(&self, count: i32) -> f32 {
        if is_far(count) {
            return float(
                count & i32::MIN
                    | count
                        .wrapping_abs()
                        .wrapping_sub(LAST_STEP)
                        .wrapping_add(self.edge()),
            );
        }
        self.scaled(count as f32)
    }

    /// A number of counts, which need not be whole, in the field's unit.
    #[inline(always)]
    pub fn scaled(&self, counts: f32) -> f32 {
        counts * self.precision
    }

    /// The field's range, to which a drawn value is kept, since extrapolation could leave it.
    pub fn limit(&self) -> Limit {
        Limit(self.number(self.min), self.number(self.max))
    }

    /// Whether a prediction is near enough to the truth to need no replay.
    pub fn tolerates(&self, predicted: i32, actual: i32) -> bool {
        if !self.are_steps(&[predicted, actual]) {
            return (self.number(actual) - self.number(predicted)).abs()
                <= self.scaled(self.tolerance as f32);
        }
        self.coding(false)
            .wrapped(actual.wrapping_sub(predicted))
            .unsigned_abs()
            <= self.tolerance as u32
    }

    /// `count`, moved as far as it is `from` one count `to` another.
    pub fn moved(&self, count: i32, from: i32, to: i32) -> i32 {
        let moved = self
            .coding(false)
            .wrapped(count.wrapping_add(to.wrapping_sub(from)));
        if self.class == Class::REAL && [count, from, to, moved].into_iter().any(is_far) {
            return self
                .round(word(
                    self.number(count) + (self.number(to) - self.number(from)),
                ))
                .0;
        }
        moved
    }

    /// A count as people should read it. Whole numbers stay exact.
    pub fn shown(&self, count: i32) -> f64 {
        match self.class {
            Class::WHOLE if self.flags & Self::UNSIGNED != 0 => (count as u32).into(),
            Class::WHOLE => (count - i32::from(self.is_player())).into(),
            _ => self.number(count).into(),
        }
    }

    #[inline(always)]
    pub fn is_finite(&self, word: i32) -> bool {
        (word as u32) << 1 < 0xff << 24 || self.class == Class::WHOLE
    }

    /// The count before anything is written: zero where the range allows, and no rotation.
    pub fn initial(&self) -> i32 {
        if self.class == Class::QUAT && self.axis == 3 {
            self.max
        } else {
            self.min.max(0).min(self.max)
        }
    }

    #[inline]
    pub const fn coding(&self, coarse: bool) -> Coding {
        let shift = if coarse { self.shift as u32 } else { 0 };
        if self.is_summed() {
            // What travels is a running total, which wraps.
            return Coding::PLAIN;
        }
        if matches!(self.class, Class::ANGLE) {
            return Coding {
                min: self.min >> shift,
                max: self.max >> shift,
                shift,
                wrap: self.wrap as u32 + shift,
            };
        }
        let unlimited = Coding {
            min: 0,
            max: 0,
            shift,
            wrap: 0,
        };
        Coding {
            min: unlimited.coarsen(self.min),
            max: unlimited.coarsen(self.max),
            ..unlimited
        }
    }
}

/// A field's range, applied in a way that compiles to two vector instructions.
#[derive(Clone, Copy)]
pub(crate) struct Limit(f32, f32);

impl Limit {
    /// From one value to another, and `slack` beyond each.
    pub fn around(a: f32, b: f32, slack: f32) -> Self {
        if a < b {
            Self(a - slack, b + slack)
        } else {
            Self(b - slack, a + slack)
        }
    }

    #[inline]
    pub fn apply(self, value: f32) -> f32 {
        let value = if value > self.0 { value } else { self.0 };
        if value < self.1 { value } else { self.1 }
    }
}

#[cfg(test)]
#[test]
fn rounding_one_word_agrees_with_rounding_a_column() {
    use crate::schema::field;

    let mut random = crate::Random::new(1);
    let fields = [
        field::real(),
        field::real().precision(0.01),
        field::real().precision(0.25).range(-3.0, 64.0),
        field::angle(),
        field::integer(-5, 900),
    ];
    for cell in fields.map(|field| Cell::new(&field, 0)) {
        for _ in 0..200_000 {
            // Few mantissa bits make ties.
            let mantissa = random.next_u64() as u32 & 0x807f_ffff & u32::MAX << random.below(24);
            let given = (mantissa | (100 + random.below(60)) << 23) as i32;
            let mut word = given;
            let mut count = 0;
            let clamped = cell.round_one(&mut word, &mut count);
            let mut words = [given];
            let mut counts = [0];
            assert_eq!(
                (cell.round_all(&mut words, &mut counts), words[0], counts[0]),
                (clamped, word, count)
            );
        }
    }
}
