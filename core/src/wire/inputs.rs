//! A client's unconfirmed inputs, newest first, so that a full packet loses only the oldest.

use super::{Reader, Writer};
use crate::bits::{unzigzag, zigzag};
use crate::schema::{Cell, Layout, OWN_PICTURE_CELLS};
use crate::schema::{Row, read_whole, write_whole};

/// The most inputs in one packet.
const MAX_INPUTS: usize = 256;
/// A changed value with a range wider than this is sent as a difference.
const WHOLE_BITS: u32 = 8;
const END_BITS: usize = 2;

/// The most bits that a player's own picture takes.
const PICTURE_BITS: usize = 66 * OWN_PICTURE_CELLS;

/// The input's cells up to the player's own picture. That follows only the newest input.
pub(super) fn cells_before_picture<'l>(layout: &'l Layout) -> &'l [Cell] {
    let cells = layout.input_cells();
    layout.added_input().map_or(cells, |at| &cells[..=at])
}

pub(super) fn write_picture(out: &mut Writer, picture: &[i32]) {
    out.about(picture[0] as u32, 7);
    if out.flag(picture[1] != 0) {
        picture[1..].iter().for_each(|&count| out.signed(count));
    }
}

pub(super) fn read_picture(from: &mut Reader, picture: &mut [i32]) -> Option<()> {
    picture.fill(0);
    picture[0] = i32::try_from(from.about(7)?).ok()?;
    if from.flag() {
        picture[1..]
            .iter_mut()
            .try_for_each(|count| from.signed().map(|read| *count = read))?;
    }
    Some(())
}

/// Writes the first of `rows`, and as many more as fit.
#[inline(never)]
pub(crate) fn write_inputs<'r>(
    out: &mut Writer,
    layout: &Layout,
    mut rows: impl Iterator<Item = &'r [i32]>,
) {
    let cells = cells_before_picture(layout);
    let Some(mut newer) = rows.next() else { return };
    Row::write_all(out, cells, newer);
    if cells.len() < newer.len() && out.flag(out.bits() + PICTURE_BITS + END_BITS < out.capacity())
    {
        write_picture(out, &newer[cells.len()..]);
    }
    for row in rows.take(MAX_INPUTS - 1) {
        let mark = out.mark();
        if out.flag(row[..cells.len()] != newer[..cells.len()]) {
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

/// Reads each input into `row` and shows it to `visit`, with how many ticks before the newest it
/// is.
pub(crate) fn read_inputs(
    from: &mut Reader,
    layout: &Layout,
    row: &mut [i32],
    mut visit: impl FnMut(usize, &[i32]),
) -> Option<()> {
    let cells = cells_before_picture(layout);
    Row::read_all(from, cells, row);
    row[cells.len()..].fill(0);
    if cells.len() < row.len() && from.flag() {
        read_picture(from, &mut row[cells.len()..])?;
    }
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
