//! Times, rows, names and options, between Python's forms and the core's.

use foretick::Micros;
use foretick::raw::{self, Listed, Named, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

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
    numbers
        .iter()
        .find(|it| !it.is_finite())
        .map_or(Ok(numbers), |bad| Err(invalid(name, "finite", bad)))
}

pub fn words(row: &[u8]) -> Vec<i32> {
    bytemuck::pod_collect_to_vec(row)
}

pub fn row(words: &[i32]) -> Vec<u8> {
    bytemuck::cast_slice(words).to_vec()
}

/// The place of `given` among `names`.
pub fn one_of(name: &str, given: &str, names: &[&str]) -> PyResult<usize> {
    let found = names.iter().position(|known| *known == given);
    found.ok_or_else(|| {
        invalid(
            name,
            format_args!("one of {}", names.join(", ")),
            format_args!("'{given}'"),
        )
    })
}

/// The one of `all` whose name is `given`.
pub fn variant<T: Copy + Named>(name: &str, given: &str, all: &[T]) -> PyResult<T> {
    Ok(all[one_of(
        name,
        given,
        &all.iter().map(Named::name).collect::<Vec<_>>(),
    )?])
}

/// What Python gave for an option, with an error that names it.
pub fn typed<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    expected: &str,
    value: &Bound<'py, PyAny>,
) -> PyResult<T> {
    // An entity cannot show its fields while its engine is in this call.
    let shown = || {
        value
            .repr()
            .or_else(|_| value.get_type().name())
            .map(|text| text.to_string())
            .unwrap_or_default()
    };
    value
        .extract()
        .map_err(|_| invalid(name, expected, shown()))
}

pub fn to_python(py: Python, value: Value) -> PyResult<Py<PyAny>> {
    match value {
        Value::Flag(on) => on.into_py_any(py),
        Value::Count(count) => count.into_py_any(py),
        Value::MaybeCount(count) => count.into_py_any(py),
        Value::Number(number) => number.into_py_any(py),
        Value::Duration(time) => seconds(time).into_py_any(py),
        Value::MaybeDuration(time) => time.map(seconds).into_py_any(py),
        Value::Text(text) | Value::Word(text) => text.into_py_any(py),
        Value::Smoothing(_) => unreachable!("settings only come in"),
    }
}

/// Statistics, by name.
pub fn listed<'py>(py: Python<'py>, figures: &impl Listed) -> PyResult<Bound<'py, PyDict>> {
    let mut items = Vec::new();
    figures.list(&mut |item| items.push((item.name.join("_"), to_python(py, item.value))));
    let dict = PyDict::new(py);
    items
        .into_iter()
        .try_for_each(|(name, value)| dict.set_item(name, value?))?;
    Ok(dict)
}
