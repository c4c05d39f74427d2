//! Values that are sent whole, with nothing to code them against.

use super::{Cell, Coding};
use crate::bits::{Reader, Writer, unzigzag, zigzag};

/// A range of up to this many bits is sent in just so many. A wider one is sent with its length.
const FIXED_BITS: u32 = 16;

#[inline(always)]
const fn fixed_bits(coding: Coding) -> Option<u32> {
    if coding.span() >> FIXED_BITS == 0 {
        Some(coding.bits())
    } else {
        None
    }
}

pub(crate) fn write_whole(out: &mut Writer, coding: Coding, count: i32) {
    let count = coding.coarsen(count);
    match fixed_bits(coding) {
        Some(bits) => out.low(count.wrapping_sub(coding.min) as u32, bits),
        None => out.sized(zigzag(count)),
    }
}

/// A count within the cell's range, whatever the peer sent.
pub(crate) fn read_whole(from: &mut Reader, coding: Coding) -> i32 {
    coding.restore(match fixed_bits(coding) {
        Some(bits) => coding.min.saturating_add(from.take(bits) as i32),
        None => unzigzag(from.sized()),
    })
}

/// The most bits that a cell takes in a [`Row`].
pub(crate) const fn most_bits(cell: &Cell) -> u32 {
    let coding = cell.coding(false);
    let longest = 6 + (zigzag(coding.min) | zigzag(coding.max) | 1).ilog2();
    let bits = match fixed_bits(coding) {
        Some(bits) => bits,
        None => longest,
    };
    bits + 2 * cell.is_guarded() as u32
}

/// The most bytes that any cell takes in a [`Row`].
pub(crate) const CELL_BYTES: usize = 5;

/// Codes one cell after another. Within lists and optionals, a run of cells at their initial counts
/// is sent as its length, so unused room costs next to nothing.
#[derive(Default)]
pub(crate) struct Row {
    /// The cells of such a run that are yet to be written, or read.
    blanks: u32,
}

impl Row {
    pub fn write(&mut self, out: &mut Writer, cell: &Cell, coding: Coding, count: i32) {
        if cell.is_guarded() && count == cell.initial() {
            self.blanks += 1;
            return;
        }
        self.end(out);
        if cell.is_guarded() {
            out.flag(true);
        }
        write_whole(out, coding, count);
    }

    /// Must follow the last [`write`](Self::write).
    pub fn end(&mut self, out: &mut Writer) {
        if self.blanks > 0 {
            out.flag(false);
            out.small(core::mem::take(&mut self.blanks) - 1);
        }
    }

    pub fn read(&mut self, from: &mut Reader, cell: &Cell, coding: Coding) -> i32 {
        if !cell.is_guarded() || self.blanks == 0 && from.flag() {
            return read_whole(from, coding);
        }
        self.blanks = self
            .blanks
            .checked_sub(1)
            .or_else(|| from.small())
            .unwrap_or(0);
        coding.restore(coding.coarsen(cell.initial()))
    }

    pub fn write_all(out: &mut Writer, cells: &[Cell], counts: &[i32]) {
        let mut row = Self::default();
        cells
            .iter()
            .zip(counts)
            .for_each(|(cell, &count)| row.write(out, cell, cell.coding(false), count));
        row.end(out);
    }

    pub fn read_all(from: &mut Reader, cells: &[Cell], counts: &mut [i32]) {
        let mut row = Self::default();
        cells
            .iter()
            .zip(counts)
            .for_each(|(cell, count)| *count = row.read(from, cell, cell.coding(false)));
    }

    pub fn skip_all(from: &mut Reader, cells: &[Cell]) {
        let mut row = Self::default();
        cells
            .iter()
            .for_each(|cell| _ = row.read(from, cell, cell.coding(false)));
    }
}
