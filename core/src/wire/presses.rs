//! The presses that a client has not yet seen act, oldest first.

use super::inputs::{cells_before_picture, read_picture, write_picture};
use super::{Reader, Writer};
use crate::schema::{Cell, Layout, read_whole, write_whole};
use crate::time::TickNumber;
use crate::world::{Presses, is_of_press};

/// A press's number travels in this many bits.
pub(crate) const PRESS_NUMBER_BITS: u32 = 12;
/// An older press is said to be this many ticks old, which is past any timeout.
const OLDEST: i64 = 8191;
const END_BITS: usize = 2;

/// How much of a press is sent. A tiny packet may have room for only some.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    All,
    NoPicture,
    ButtonsOnly,
}

impl Detail {
    const EACH: [Self; 3] = [Self::All, Self::NoPicture, Self::ButtonsOnly];

    fn has(self, cell: &Cell) -> bool {
        cell.is_button() || cell.begins_trigger() || self != Self::ButtonsOnly && is_of_press(cell)
    }
}

/// One press of a packet.
pub(crate) struct Press<'r> {
    /// Its low bits.
    pub number: u16,
    /// How many ticks before the packet's newest input it is due.
    pub age: i64,
    pub row: &'r [i32],
}

/// How many presses after the one numbered `from` is that numbered `to`.
pub(crate) fn presses_between(from: u16, to: u16) -> usize {
    usize::from(to.wrapping_sub(from)) % (1 << PRESS_NUMBER_BITS)
}

/// Writes the first `count` presses, as far as they end before the bit `end`. `tick` is the packet's.
#[inline(never)]
pub(crate) fn write_presses(
    out: &mut Writer,
    layout: &Layout,
    (presses, count): (&Presses, usize),
    tick: TickNumber,
    end: usize,
) {
    if !out.flag(count > 0) {
        return;
    }
    let mut written = 0;
    let mut detail = 0;
    while written < count && detail < Detail::EACH.len() {
        let mark = out.mark();
        out.flag(true);
        if written == 0 {
            out.low(presses.first.into(), PRESS_NUMBER_BITS);
        }
        out.about((tick - presses.ticks()[written]).clamp(0, OLDEST) as u32, 2);
        write_row(out, layout, presses.row(written), Detail::EACH[detail]);
        if out.bits() + END_BITS <= end {
            written += 1;
            continue;
        }
        out.rewind(mark);
        if written > 0 {
            // It will be the first of a later packet.
            break;
        }
        detail += 1;
    }
    out.flag(false);
    out.flag(written == count);
}

fn write_row(out: &mut Writer, layout: &Layout, row: &[i32], detail: Detail) {
    let cells = cells_before_picture(layout);
    let has_picture = cells.len() < row.len();
    if has_picture {
        out.small(detail as u32);
    }
    for (cell, &count) in cells.iter().zip(row).filter(|(cell, _)| detail.has(cell)) {
        write_whole(out, cell.coding(false), count);
    }
    if has_picture && detail == Detail::All {
        write_picture(out, &row[cells.len()..]);
    }
}

/// What a packet's list of presses says as a whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listed {
    /// The client waits for none to act.
    Nothing,
    All,
    /// The newest did not fit.
    Some,
}

crate::checkpoint::kept!(
    enum Listed {
        Nothing,
        All,
        Some,
    }
);

/// Reads each press into `row`, and shows it to `visit`. Latched values that were left out stay as
/// `row` had them.
pub(crate) fn read_presses(
    from: &mut Reader,
    layout: &Layout,
    row: &mut [i32],
    visit: &mut dyn FnMut(Press),
) -> Option<Listed> {
    if !from.flag() {
        return Some(Listed::Nothing);
    }
    let cells = cells_before_picture(layout);
    let has_picture = cells.len() < row.len();
    let mut last: Option<u16> = None;
    while from.flag() {
        let number = match last {
            Some(last) => last.wrapping_add(1),
            None => from.take(PRESS_NUMBER_BITS) as u16,
        };
        last = Some(number);
        let age = from.about(2)?.into();
        let detail = if has_picture {
            Detail::EACH[from.below(Detail::EACH.len())?]
        } else {
            Detail::All
        };
        for (cell, count) in cells.iter().zip(&mut *row) {
            if detail.has(cell) {
                *count = read_whole(from, cell.coding(false));
            }
        }
        row[cells.len()..].fill(0);
        if has_picture && detail == Detail::All {
            read_picture(from, &mut row[cells.len()..])?;
        }
        visit(Press { number, age, row });
    }
    Some(if from.flag() {
        Listed::All
    } else {
        Listed::Some
    })
}
