//! Times, rows, names and options, between Python's forms and the core's.

use std::fmt::Debug;

use foretick::{Micros, raw};
use pyo3::prelude::*;

use crate::errors::invalid;

pub fn micros(name: &str, seconds: f64) -> PyResult<Micros> {
    if !seconds.is_finite() {
        return Err(invalid(name, "a finite number of seconds", seconds));
    }
    Ok((seconds * 1e6).round().clamp(-1e18, 1e18) as Micros)
}

pub fn seconds(micros: Micros) -> f64 {
    micros as f64 / 1e6
}

pub fn time(now: Option<f64>) -> PyResult<Micros> {
    now.map_or_else(|| Ok(raw::clock(0)), |now| micros("the time", now))
}

/// The sockets' clock, which was set by `time.monotonic()`.
#[pyfunction]
pub fn now() -> f64 {
    seconds(raw::clock(0))
}

pub fn finite<const N: usize>(name: &str, numbers: [f32; N]) -> PyResult<[f32; N]> {
    numbers.iter().find(|it| !it.is_finite()).map_or(Ok(numbers), |bad| Err(invalid(name, "finite", bad)))
}

pub fn words(row: &[u8]) -> Vec<i32> {
    bytemuck::pod_collect_to_vec(row)
}

pub fn row(words: &[i32]) -> Vec<u8> {
    bytemuck::cast_slice(words).to_vec()
}

/// A variant's name as Python spells it: `TimedOut` is `timed_out`.
pub fn snake_name(variant: impl Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphabetic) {
        name.extend((letter.is_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// The variant whose [`snake_name`] is `given`.
pub fn variant<T: Copy + Debug>(name: &str, given: &str, all: &[T]) -> PyResult<T> {
    let expected = || format!("one of {}", all.iter().map(snake_name).collect::<Vec<_>>().join(", "));
    let found = all.iter().find(|it| snake_name(it) == given);
    found.copied().ok_or_else(|| invalid(name, expected(), format_args!("'{given}'")))
}

/// What Python gave for an option, with an error that names it.
pub fn typed<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    expected: &str,
    value: &Bound<'py, PyAny>,
) -> PyResult<T> {
    // An entity cannot show its fields while its engine is in this call.
    let shown =
        || value.repr().or_else(|_| value.get_type().name()).map(|text| text.to_string()).unwrap_or_default();
    value.extract().map_err(|_| invalid(name, expected, shown()))
}

/// A dict of figures by name.
macro_rules! figures {
    ($py:expr, $from:ident: $($field:ident)*; $($name:ident = $value:expr),* $(,)?) => {{
        let dict = pyo3::types::PyDict::new($py);
        $(dict.set_item(stringify!($field), $from.$field)?;)*
        $(dict.set_item(stringify!($name), $value)?;)*
        dict
    }};
}
pub(crate) use figures;
