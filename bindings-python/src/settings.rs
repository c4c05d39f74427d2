//! The core's settings from those of `_settings.py`.

use foretick::parts::{Decay, Smoothing, TargetMode};
use foretick::{ClientConfig, Draw, ServerConfig};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{micros, typed, variant};

macro_rules! read {
    ($config:ident, $given:ident, $how:expr => $($name:ident)*) => {
        $(if let Some(value) = $given.get_item(stringify!($name))? {
            $config.$name = $how(stringify!($name), &value)?;
        })*
    };
}

fn count<'py, T: FromPyObjectOwned<'py>>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<T> {
    typed(name, "a whole number within its range", value)
}

fn number(name: &str, value: &Bound<PyAny>) -> PyResult<f32> {
    typed(name, "a number", value)
}

fn duration(name: &str, value: &Bound<PyAny>) -> PyResult<i64> {
    micros(name, typed(name, "a number of seconds", value)?)
}

fn flag(name: &str, value: &Bound<PyAny>) -> PyResult<bool> {
    typed(name, "True or False", value)
}

pub fn server_config(given: &Bound<PyDict>) -> PyResult<ServerConfig> {
    let mut config = ServerConfig::new();
    read!(config, given, count => players send_interval history view packet_limit budget message_queue);
    read!(config, given, count => messages_per_tick effect_queue seed start_tick);
    read!(config, given, number => radius);
    read!(config, given, duration => max_rewind timeout);
    read!(config, given, flag => check_determinism);
    Ok(config)
}

pub fn client_config(given: &Bound<PyDict>) -> PyResult<ClientConfig> {
    let mut config = ClientConfig::new();
    read!(config, given, count => history view prediction predicted_values spawns packet_limit);
    read!(config, given, count => message_queue effect_queue);
    read!(config, given, smoothing => smoothing remote_smoothing);
    read!(config, given, duration => max_extrapolation timeout);
    read!(config, given, flag => check_determinism);
    Ok(config)
}

#[derive(FromPyObject)]
struct GivenSmoothing {
    decay: String,
    time: f32,
    clamp_distance: f32,
    snap_distance: f32,
}

pub fn smoothing(name: &str, value: &Bound<PyAny>) -> PyResult<Smoothing> {
    let it: GivenSmoothing = typed(name, "a Smoothing of numbers", value)?;
    let decay =
        variant("decay", &it.decay, &[Decay::Exponential(it.time), Decay::Linear(it.time), Decay::Off])?;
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
    let GivenDraw { mode: name, window, extrapolate, speed } = typed("a way to draw", "a Draw", value)?;
    let mode = if extrapolate { TargetMode::Extrapolate } else { TargetMode::Linear };
    variant(
        "a way to draw",
        &name,
        &[Draw::Interpolate, Draw::Snap, Draw::Target { mode, window }, Draw::Lead { speed }],
    )
}
