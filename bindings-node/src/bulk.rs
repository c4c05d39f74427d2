//! Copies one field of many entities between columns and `io`'s numbers, several times as fast as
//! JavaScript would.
//!
//! The entities' indices are in `io`'s bytes. Its row holds the field's first word, the distance
//! between its columns, their number, and whether they hold floats.

use foretick::raw;

use crate::context::{Arguments, Context, Outcome};

fn field(row: &[i32]) -> [usize; 4] {
    [0, 1, 2, 3].map(|at| row[at] as usize)
}

pub fn read_column(cx: &mut Context, [count, is_drawn, _]: Arguments) -> Outcome {
    let [first, stride, cells, is_float] = field(cx.io.row);
    let words = if is_drawn != 0.0 {
        raw::drawn(cx.engine.client()).0
    } else {
        raw::words(cx.engine.world())
    };
    let indices = &bytemuck::cast_slice::<u8, u32>(cx.io.bytes)[..count as usize];
    for cell in 0..cells {
        let column = &words[first + cell * stride..];
        let places = cx.io.numbers.chunks_exact_mut(cells).zip(indices);
        // Each loop has nothing left to decide.
        if is_float != 0 {
            places.for_each(|(place, &index)| {
                place[cell] = f32::from_bits(column[index as usize] as u32).into()
            });
        } else {
            places.for_each(|(place, &index)| place[cell] = column[index as usize].into());
        }
    }
    Ok(0.0)
}

/// Returns whether every number suited the field. If one did not, nothing is written.
pub fn write_column(cx: &mut Context, [count, ..]: Arguments) -> Outcome {
    let [first, stride, cells, is_float] = field(cx.io.row);
    let numbers = &cx.io.numbers[..count as usize * cells];
    let suits = |number: f64| {
        if is_float != 0 {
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
        let column = &mut words[first + cell * stride..];
        let given = numbers.chunks_exact(cells).zip(indices);
        if is_float != 0 {
            given.for_each(|(value, &index)| {
                column[index as usize] = (value[cell] as f32).to_bits() as i32
            });
        } else {
            given.for_each(|(value, &index)| column[index as usize] = value[cell] as i32);
        }
    }
    Ok(1.0)
}
