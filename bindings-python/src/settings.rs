//! The core's settings from those of `_settings.py`.

use foretick::Draw;
use foretick::parts::{Decay, Smoothing, TargetMode};
use foretick::raw::{Item, Settings, Value};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{micros, typed, variant};
use crate::errors::invalid;

/// The defaults, with what was `given` in their place.
pub fn read<T: Settings>(given: &Bound<PyDict>) -> PyResult<T> {
    let mut settings = T::default();
    let mut result = Ok(());
    T::default().list(&mut |item| {
        if result.is_ok() {
            result = read_one(&mut settings, item, given);
        }
    });
    result.map(|()| settings)
}

fn read_one(
    settings: &mut impl Settings,
    Item {
        name,
        value: default,
        ..
    }: Item,
    all: &Bound<PyDict>,
) -> PyResult<()> {
    const WHOLE: &str = "a whole number within its range";
    let name = name[0];
    let Some(given) = all.get_item(name)? else {
        return Ok(());
    };
    let value = match default {
        Value::Flag(_) => Value::Flag(typed(name, "True or False", &given)?),
        Value::Count(_) => Value::Count(
            typed::<u64>(name, WHOLE, &given)?
                .try_into()
                .unwrap_or(i64::MAX),
        ),
        Value::Duration(_) => {
            Value::Duration(micros(name, typed(name, "a number of seconds", &given)?)?)
        }
        Value::Smoothing(_) => Value::Smoothing(smoothing(name, &given)?),
        _ => Value::Number(typed(name, "a number", &given)?),
    };
    settings.set(name, value);
    let mut was_cut = false;
    settings.list(&mut |kept| {
        was_cut |= kept.name == [name] && matches!(value, Value::Count(_)) && kept.value != value
    });
    if was_cut {
        Err(invalid(name, WHOLE, given))
    } else {
        Ok(())
    }
}

#[derive(FromPyObject)]
struct GivenSmoothing {
    decay: String,
    time: f32,
    clamp_distance: f32,
    snap_distance: f32,
}

pub fn smoothing(name: &str, value: &Bound<PyAny>) -> PyResult<Smoothing> {
    let it: GivenSmoothing = typed(
        name,
        "a Smoothing of numbers, such as Smoothing(time=0.05)",
        value,
    )?;
    let decay = variant(
        "decay",
        &it.decay,
        &[
            Decay::Exponential(it.time),
            Decay::Linear(it.time),
            Decay::Off,
        ],
    )?;
    Ok(Smoothing::new(decay).limits(it.clamp_distance, it.snap_distance))
}

#[derive(FromPyObject)]
struct GivenDraw {
    mode: String,
    window: f32,
    extrapolate: bool,
    speed: f32,
}

pub fn draw(value: &Bound<PyAny>) -> PyResult<Draw> {
    let GivenDraw {
        mode: name,
        window,
        extrapolate,
        speed,
    } = typed("a way to draw", "a Draw", value)?;
    let mode = if extrapolate {
        TargetMode::Extrapolate
    } else {
        TargetMode::Linear
    };
    variant(
        "a way to draw",
        &name,
        &[
            Draw::Interpolate,
            Draw::Snap,
            Draw::Target { mode, window },
            Draw::Lead { speed },
        ],
    )
}
