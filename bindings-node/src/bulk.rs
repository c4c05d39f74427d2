//! Copies one field of many entities between columns and `io`'s numbers, several times as fast as
//! JavaScript would.
//!
//! The entities' indices are in `io`'s bytes. Its row holds the field's first word, the distance
//! between its columns, their number, and whether they hold floats.

use core::array::from_fn;
use core::ops::Range;

use foretick::raw;

use crate::context::{Arguments, Context, Outcome};

/// The client's own build favours a small download.
const IS_FULL: bool = cfg!(feature = "full");

struct Field {
    first: usize,
    stride: usize,
    cells: usize,
    is_float: bool,
}

impl Field {
    fn from_row(row: &[i32]) -> Self {
        Self {
            first: row[0] as usize,
            stride: row[1] as usize,
            cells: row[2] as usize,
            is_float: row[3] != 0,
        }
    }

    /// Where one of its cells is among the words.
    fn column(&self, cell: usize) -> Range<usize> {
        let start = self.first + cell * self.stride;
        start..start + self.stride
    }

    /// Copies `AXES` cells in each pass, so that an index is loaded and checked once for them all.
    fn read<const AXES: usize>(
        &self,
        words: &[i32],
        indices: &[u32],
        numbers: &mut [f64],
        number_in: impl Fn(i32) -> f64,
    ) {
        for cell in (0..self.cells).step_by(AXES) {
            let columns: [_; AXES] = from_fn(|axis| &words[self.column(cell + axis)]);
            for (place, &index) in numbers.chunks_exact_mut(self.cells).zip(indices) {
                let value = columns.map(|column| number_in(column[index as usize]));
                place[cell..][..AXES].copy_from_slice(&value);
            }
        }
    }
}

pub fn read_column(cx: &mut Context, [count, is_drawn, _]: Arguments) -> Outcome {
    let field = Field::from_row(cx.io.row);
    let words = if is_drawn != 0.0 {
        raw::drawn(cx.engine.client()).0
    } else {
        raw::words(cx.engine.world())
    };
    let indices = &bytemuck::cast_slice::<u8, u32>(cx.io.bytes)[..count as usize];
    let float_in = |word: i32| f32::from_bits(word as u32).into();
    match field.cells {
        _ if !field.is_float => field.read::<1>(words, indices, cx.io.numbers, f64::from),
        2 | 4 if IS_FULL => field.read::<2>(words, indices, cx.io.numbers, float_in),
        3 if IS_FULL => field.read::<3>(words, indices, cx.io.numbers, float_in),
        _ => field.read::<1>(words, indices, cx.io.numbers, float_in),
    }
    Ok(0.0)
}

/// Returns whether every number suited the field. If one did not, nothing is written.
pub fn write_column(cx: &mut Context, [count, ..]: Arguments) -> Outcome {
    let field = Field::from_row(cx.io.row);
    let Field {
        cells, is_float, ..
    } = field;
    let numbers = &cx.io.numbers[..count as usize * cells];
    let suits = |number: f64| {
        if is_float {
            number.abs() <= 3.4e38
        } else {
            number as i64 as f64 == number
        }
    };
    if !numbers
        .iter()
        .fold(true, |all, &number| all & suits(number))
    {
        return Ok(0.0);
    }
    let words = raw::words_mut(cx.engine.world());
    let indices = &bytemuck::cast_slice::<u8, u32>(cx.io.bytes)[..count as usize];
    for cell in 0..cells {
        let column = &mut words[field.column(cell)];
        let given = numbers.chunks_exact(cells).zip(indices);
        if is_float {
            given.for_each(|(value, &index)| {
                column[index as usize] = (value[cell] as f32).to_bits() as i32
            });
        } else {
            given.for_each(|(value, &index)| column[index as usize] = value[cell] as i32);
        }
    }
    Ok(1.0)
}
