//! How a recording codes its numbers. Stored files depend on every bit of this, so it shares
//! nothing with the wire, which may change in any release.

use crate::bits::{Reader, Writer, unzigzag, zigzag};
use crate::schema::Cell;

/// The most differences that share a choice of code.
pub(crate) const BLOCK: usize = 64;
/// So many zeros in place of a Rice code are followed by a sized value.
const ESCAPE: u32 = 16;

pub(crate) fn write_block(out: &mut Writer, differences: &[u32]) {
    let non_zero = differences
        .iter()
        .filter(|&&difference| difference != 0)
        .count();
    if !out.flag(non_zero > 0) {
        return;
    }
    if out.flag(4 * non_zero <= differences.len()) {
        out.small(non_zero as u32 - 1);
        for run in differences.split_inclusive(|&difference| difference != 0) {
            if let Some((last @ 1.., zeros)) = run.split_last() {
                out.about(zeros.len() as u32, 2);
                out.about(last - 1, 1);
            }
        }
        return;
    }
    let mean = differences.iter().copied().map(u64::from).sum::<u64>() / differences.len() as u64;
    let order = (mean | 1).ilog2();
    out.small(order);
    out.in_bulk(|out| {
        for &difference in differences {
            match difference >> order {
                zeros @ ..ESCAPE => {
                    out.put(1 << zeros, zeros + 1);
                    out.low(difference, order);
                }
                _ => {
                    out.put(0, ESCAPE);
                    out.sized(difference);
                }
            }
        }
    });
}

pub(crate) fn read_block(from: &mut Reader, differences: &mut [u32]) -> Option<()> {
    differences.fill(0);
    if !from.flag() {
        return Some(());
    }
    if from.flag() {
        let non_zero = from.below(differences.len())? + 1;
        let mut places = differences.iter_mut();
        for _ in 0..non_zero {
            let place = places.nth(from.about(2)? as usize)?;
            *place = from.about(1)?.checked_add(1)?;
        }
        return Some(());
    }
    let order = from.below(32)? as u32;
    for difference in differences {
        let zeros = from.peek().trailing_zeros();
        if zeros < ESCAPE {
            from.skip(zeros + 1);
            *difference = zeros << order | from.take(order);
        } else {
            from.skip(ESCAPE);
            *difference = from.sized();
        }
    }
    Some(())
}

/// The bits of a cell whose range fits 16 of them. Any other is written with its length.
fn fixed_bits(cell: &Cell) -> Option<u32> {
    let span = u16::try_from(cell.max.abs_diff(cell.min))
        .ok()
        .filter(|_| !cell.is_summed())?;
    Some(u16::BITS - span.leading_zeros())
}

/// Writes a record's counts. In lists and optionals, a run of cells at their initial counts is only
/// its length.
pub(crate) fn write_row(out: &mut Writer, cells: &[Cell], counts: impl Iterator<Item = i32>) {
    let is_blank = |&(cell, count): &(&Cell, i32)| cell.is_guarded() && count == cell.initial();
    let mut rest = cells.iter().zip(counts).peekable();
    while let Some((cell, count)) = rest.next() {
        if cell.is_guarded() && !out.flag(count != cell.initial()) {
            out.small(core::iter::from_fn(|| rest.next_if(is_blank)).count() as u32);
            continue;
        }
        match fixed_bits(cell) {
            Some(bits) => out.low(count.wrapping_sub(cell.min) as u32, bits),
            None => out.sized(zigzag(count)),
        }
    }
}

/// Whatever the bits are, each count is within its cell's range.
pub(crate) fn read_row(from: &mut Reader, cells: &[Cell], counts: &mut [i32]) {
    let mut blanks = 0;
    for (cell, count) in cells.iter().zip(counts) {
        if cell.is_guarded() && (blanks > 0 || !from.flag()) {
            blanks = if blanks > 0 {
                blanks - 1
            } else {
                from.small().unwrap_or(0)
            };
            *count = cell.initial();
            continue;
        }
        let read = match fixed_bits(cell) {
            Some(bits) => cell.min.saturating_add(from.take(bits) as i32),
            None => unzigzag(from.sized()),
        };
        *count = if cell.is_summed() {
            read
        } else {
            cell.within_range(read)
        };
    }
}

#[cfg(test)]
#[test]
fn blocks_of_any_density_and_size_read_back() {
    let mut random = crate::Random::new(1);
    for _ in 0..5000 {
        let share = random.fraction();
        let bits = random.below(32);
        let mut given = [0; BLOCK];
        let given = &mut given[..=random.below(BLOCK as u32) as usize];
        for difference in given.iter_mut() {
            let shift = if random.below(20) == 0 { 0 } else { bits };
            *difference =
                u32::from(random.fraction() < share) * (random.next_u64() as u32 >> shift);
        }
        let mut bytes = [0; 8 * BLOCK];
        let mut out = Writer::new(&mut bytes);
        write_block(&mut out, given);
        let len = out.finish();

        let mut from = Reader::new(&bytes[..len]);
        let mut read = [1; BLOCK];
        read_block(&mut from, &mut read[..given.len()]).unwrap();
        assert_eq!((&read[..given.len()], from.finish()), (&*given, Some(())));
    }
}
