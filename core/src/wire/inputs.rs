//! A client's unconfirmed inputs, newest first, so that a full packet loses only the oldest.

use super::bits::{unzigzag, zigzag};
use super::values::{read_row, read_whole, write_row, write_whole};
use super::{Reader, Writer};
use crate::schema::Cell;

/// The most inputs in one packet.
const MAX_INPUTS: usize = 256;
/// A changed value with a range wider than this is sent as a difference.
const WHOLE_BITS: u32 = 8;
const END_BITS: usize = 2;

/// Writes the first of `rows`, and as many more as fit.
pub(crate) fn write_inputs<'r>(out: &mut Writer, cells: &[Cell], mut rows: impl Iterator<Item = &'r [i32]>) {
    let Some(mut newer) = rows.next() else { return };
    write_row(out, cells, newer);
    for row in rows.take(MAX_INPUTS - 1) {
        let mark = out.mark();
        if out.flag(row != newer) {
            out.flag(false);
            for ((cell, &count), &known) in cells.iter().zip(row).zip(newer) {
                if out.flag(count != known) {
                    let coding = cell.coding(false);
                    match coding.bits() {
                        1 => {}
                        ..=WHOLE_BITS => write_whole(out, coding, count),
                        _ => out.sized(zigzag(coding.wrapped(count.wrapping_sub(known)))),
                    }
                }
            }
        }
        if out.bits() + END_BITS > out.capacity() {
            out.rewind(mark);
            break;
        }
        newer = row;
    }
    out.put(0b11, END_BITS as u32);
}

/// Reads each input into `row` and shows it to `visit`, with how many ticks before the newest it is.
pub(crate) fn read_inputs(
    from: &mut Reader,
    cells: &[Cell],
    row: &mut [i32],
    mut visit: impl FnMut(usize, &[i32]),
) -> Option<()> {
    read_row(from, cells, row);
    for back in 0..MAX_INPUTS {
        visit(back, row);
        if from.is_overrun() {
            break;
        }
        if !from.flag() {
            continue;
        }
        if from.flag() {
            return Some(());
        }
        for (cell, count) in cells.iter().zip(&mut *row) {
            let coding = cell.coding(false);
            *count = match (from.flag(), coding.bits()) {
                (false, _) => *count,
                (_, 1) => coding.min ^ coding.max ^ *count,
                (_, ..=WHOLE_BITS) => read_whole(from, coding),
                _ => coding.restore(count.wrapping_add(unzigzag(from.sized()))),
            };
        }
    }
    None
}
