//! Drawing one number that moves in a straight line: a real, an axis or an angle. Most of a frame is this.

use core::f32::consts::PI;

use crate::math::Angle;
use crate::schema::{Cell, IS_BARE_METAL, Limit, float, word};

/// An offset below the field's precision, halved so many times, is dropped, so that rest is exact.
const NEGLIGIBLE_HALVINGS: i32 = 4;

/// What to do with the value that a moment has.
#[derive(Clone, Copy)]
pub(super) enum Pass {
    /// Add to its offset whatever makes it look like what was last drawn.
    /// If nothing changed that is exactly zero, since the same sums are done again.
    Hide,
    /// Keep this share of its offset, and draw the two together.
    Paint(f32),
}

/// What keeps a drawn value in bounds.
#[derive(Clone, Copy)]
pub(super) enum Bound {
    /// It is an angle, and goes round.
    Turn,
    /// The field's range, which is only worked out for a value that may be near its end.
    Range,
    /// That range, worked out once for a column.
    Known(Limit),
}

/// What the picture holds of one cell of one entity.
pub(super) struct Dot<'d> {
    pub drawn: &'d mut i32,
    pub offset: &'d mut f32,
}

pub(super) fn negligible(cell: &Cell) -> f32 {
    float(word(cell.precision) - (NEGLIGIBLE_HALVINGS << 23))
}

/// For the moment `share` of the way between two counts.
///
/// In a loop over a column it has no branch, and vectorises. Where each sum on floats is a call, it leaves
/// out those that would change nothing.
#[inline(always)]
pub(super) fn stroke(cell: &Cell, bound: Bound, [from, to]: [i32; 2], share: f32, pass: Pass, dot: Dot) {
    let (is_angle, mut change) = (matches!(bound, Bound::Turn), to.wrapping_sub(from));
    // Radians pick the way round, as they do for a rewind. At half a turn, counts may pick the other.
    if is_angle && change.abs() > cell.max >> 1 && (cell.number(to) - cell.number(from)).abs() > PI {
        change += 2 * if change > 0 { cell.min } else { -cell.min };
    }
    let value = cell.scaled(if IS_BARE_METAL && let Some(counts) = along_in_integers(from, change, share) {
        counts
    } else {
        from as f32 + change as f32 * share
    });
    if let Pass::Paint(keep) = pass {
        *dot.offset = if word(dot.offset.abs()) > word(negligible(cell)) { *dot.offset * keep } else { 0.0 };
    }
    let shown = if IS_BARE_METAL && word(*dot.offset) == 0 { value } else { value + *dot.offset };
    let shown = match bound {
        Bound::Turn => Angle(shown).wrapped().0,
        Bound::Range => cell.limited(shown),
        Bound::Known(limit) => limit.apply(shown),
    };
    match pass {
        Pass::Paint(_) => *dot.drawn = word(shown),
        Pass::Hide if IS_BARE_METAL && *dot.drawn == word(shown) => {}
        Pass::Hide => {
            let offset = *dot.offset + (float(*dot.drawn) - shown);
            *dot.offset = if is_angle { Angle(offset).wrapped().0 } else { offset };
        }
    }
}

/// `from + change * share` with one call on floats in place of four, unless a number is too large.
/// The share is cut to 12 bits, and the result to a 256th of a count.
#[inline(always)]
fn along_in_integers(from: i32, change: i32, share: f32) -> Option<f32> {
    let dropped = (127 + 31 - 12_u32).wrapping_sub(share.to_bits() >> 23);
    if from.unsigned_abs() >> 22 | change.unsigned_abs() >> 15 != 0 || !(16..=127 + 31).contains(&dropped) {
        return None;
    }
    let share = (share.to_bits() << 8 | 1 << 31).checked_shr(dropped).unwrap_or(0) as i32;
    let fine = (from << 8) + ((change * share) >> 4);
    Some(if fine == 0 { 0.0 } else { float(word(fine as f32) - (8 << 23)) })
}

#[cfg(test)]
#[test]
fn integers_blend_as_floats_do() {
    let (mut random, mut answered) = (crate::Random::new(1), 0);
    for _ in 0..200_000 {
        let [from, change] = [0; 2].map(|_| random.next_u64() as i32 >> random.below(32));
        let share = [0.0, 1.0, random.fraction(), 40.0 * random.fraction() - 10.0][random.below(4) as usize];
        let Some(counts) = along_in_integers(from, change, share) else { continue };
        let exact = f64::from(from) + f64::from(change) * f64::from(share);
        let slack = f64::from(change.abs()) / 4096.0 + 1.0 / 256.0 + exact.abs() * f64::from(f32::EPSILON);
        // At rest, and at either end, it must be exact.
        let is_whole = change == 0 || share == 0.0 || share == 1.0;
        assert!(
            (f64::from(counts) - exact).abs() <= if is_whole { 0.0 } else { slack },
            "{from} {change} {share}"
        );
        answered += 1;
    }
    assert!(answered > 50_000);
}
