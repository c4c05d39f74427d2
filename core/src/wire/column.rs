//! One cell's errors over a block of entities, in whichever code suits them.

use super::{Reader, Writer};
use crate::bits::{FAVOURS_SPEED, WINDOW};

/// The most entities whose errors share a choice of code.
pub(crate) const BLOCK: usize = 64;

/// A Rice code with this many leading zeros is an escape to a sized value.
const ESCAPE: u32 = 16;
const MAX_ORDER: u32 = 31;

pub(crate) fn write_column(out: &mut Writer, errors: &[u32]) {
    let wrong = errors
        .iter()
        .map(|&error| u32::from(error != 0))
        .sum::<u32>() as usize;
    if !out.flag(wrong > 0) {
        return;
    }
    if out.flag(wrong * 4 <= errors.len()) {
        out.small(wrong as u32 - 1);
        out.in_bulk(|out| {
            let mut next = 0;
            for (&error, at) in errors.iter().zip(0..).filter(|(error, _)| **error != 0) {
                out.about(at - next, 2);
                out.about(error - 1, 1);
                next = at + 1;
            }
        });
        return;
    }
    let sum: u64 = errors.iter().map(|&error| u64::from(error)).sum();
    let order = ((sum + sum / 8) / errors.len() as u64)
        .max(1)
        .ilog2()
        .min(MAX_ORDER);
    out.small(order);
    match order {
        // Steady motion has order 0 or 1, and with a constant the compiler needs fewer shifts.
        0 if FAVOURS_SPEED => write_rice(out, errors, 0),
        1 if FAVOURS_SPEED => write_rice(out, errors, 1),
        _ => write_rice(out, errors, order),
    }
}

#[inline(always)]
fn write_rice(out: &mut Writer, errors: &[u32], order: u32) {
    let split = |error: u32| (error >> order, error & ((1 << order) - 1));
    let write_one = |out: &mut Writer, error: u32| {
        let (zeros, low) = split(error);
        if zeros >= ESCAPE {
            out.put(0, ESCAPE);
            out.sized(error);
        } else {
            out.put(1 << zeros, zeros + 1);
            out.put(low, order);
        }
    };
    out.in_bulk(
        #[inline(always)]
        |out| {
            let groups = errors.chunks_exact(4);
            let rest = groups.remainder();
            for group in groups {
                // Nearly always, four codes fit in a word and are written at once.
                let zeros = || group.iter().map(|&error| error >> order);
                if zeros().fold(0, |all, it| all | it) < ESCAPE
                    && zeros().sum::<u32>() + 4 * (order + 1) <= u32::BITS
                {
                    let (word, bits) = group.iter().fold((0, 0), |(word, bits), &error| {
                        let (zeros, low) = split(error);
                        let at = bits + zeros;
                        (word | (low << 1 | 1) << at, at + 1 + order)
                    });
                    out.put(word, bits);
                } else {
                    group.iter().for_each(|&error| write_one(out, error));
                }
            }
            rest.iter().for_each(|&error| write_one(out, error));
        },
    );
}

pub(crate) fn read_column(from: &mut Reader, errors: &mut [u32]) -> Option<()> {
    if !from.flag() {
        errors.fill(0);
    } else if from.flag() {
        errors.fill(0);
        let mut next = 0_usize;
        for _ in 0..=from.below(errors.len())? {
            next = next.checked_add(from.about(2)? as usize)?;
            *errors.get_mut(next)? = from.about(1)?.checked_add(1)?;
            next += 1;
        }
    } else {
        let order = from.below(MAX_ORDER as usize + 1)? as u32;
        read_rice(from, errors, order);
    }
    Some(())
}

fn read_rice(from: &mut Reader, errors: &mut [u32], order: u32) {
    // One peek serves for many codes, so that each need not wait for a load.
    let mut ahead = 0_usize;
    let mut valid = 0;
    for error in errors {
        if ahead.trailing_zeros() + 1 + order > valid {
            ahead = from.peek();
            valid = WINDOW;
        }
        let zeros = ahead.trailing_zeros();
        if zeros >= ESCAPE {
            from.skip(ESCAPE);
            *error = from.sized();
            valid = 0;
        } else {
            *error = zeros << order | from.take_behind(ahead, zeros + 1, order);
            let bits = zeros + 1 + order;
            ahead = ahead.wrapping_shr(bits);
            valid = valid.saturating_sub(bits);
        }
    }
}
