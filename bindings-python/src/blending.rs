//! The calls behind `_blending.py`.

use foretick::parts::{self, TargetInterpolator, TargetMode};
use foretick::raw::AnyValue;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::convert::{finite, micros, seconds, time, variant};
use crate::errors::invalid;
use crate::settings;

/// Its sort and its numbers.
type Packed = (u8, [f32; 4]);

fn value((sort, parts): Packed) -> PyResult<AnyValue> {
    Ok(AnyValue::new(sort, finite("the value", parts)?))
}

#[pyfunction]
pub fn blend(
    how: &str,
    current: Packed,
    target: Packed,
    dt: f32,
    speed: f32,
    lead: Option<([f32; 3], Option<f64>)>,
) -> PyResult<[f32; 4]> {
    let (current, target, [dt, speed]) = (
        value(current)?,
        value(target)?,
        finite("dt and speed", [dt, speed])?,
    );
    let moved = match lead {
        Some((velocity, rtt)) => {
            let rtt = rtt.map(|rtt| micros("rtt", rtt)).transpose()?;
            parts::lead(
                current,
                target,
                finite("the velocity", velocity)?.into(),
                rtt,
                dt,
                speed,
            )
        }
        None if how == "chase" => parts::chase(current, target, dt, speed),
        None => parts::interp_to(current, target, dt, speed),
    };
    Ok(moved.parts())
}

#[pyclass]
pub struct CorrectionOffset(parts::CorrectionOffset<AnyValue>);

#[pymethods]
impl CorrectionOffset {
    #[new]
    fn new(smoothing: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self(parts::CorrectionOffset::new(settings::smoothing(
            "smoothing",
            smoothing,
        )?)))
    }

    fn correct(&mut self, before: Packed, after: Packed) -> PyResult<()> {
        self.0.correct(value(before)?, value(after)?);
        Ok(())
    }

    fn advance(&mut self, dt: f32) -> PyResult<()> {
        finite("dt", [dt]).map(|[dt]| self.0.advance(dt))
    }

    fn apply(&self, simulated: Packed) -> PyResult<[f32; 4]> {
        Ok(self.0.apply(value(simulated)?).parts())
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

#[pyclass]
pub struct Targets(Vec<TargetInterpolator<AnyValue>>);

#[pymethods]
impl Targets {
    #[new]
    fn new(count: usize, start: Packed, mode: &str, window: Option<f32>) -> PyResult<Self> {
        if count > 1 << 20 {
            return Err(invalid("the count", "at most 2^20", count));
        }
        let mode = variant(
            "mode",
            mode,
            &[
                TargetMode::Snap,
                TargetMode::Linear,
                TargetMode::Extrapolate,
            ],
        )?;
        let one = window.into_iter().fold(
            TargetInterpolator::new(value(start)?, mode),
            TargetInterpolator::window,
        );
        Ok(Self(vec![one; count]))
    }

    fn set_target(&mut self, index: usize, target: Packed, velocity: [f32; 3]) -> PyResult<()> {
        let one = self
            .0
            .get_mut(index)
            .ok_or_else(|| PyIndexError::new_err(format!("the batch has no value {index}")))?;
        one.set_target(value(target)?, finite("the velocity", velocity)?.into());
        Ok(())
    }

    fn set_enabled(&mut self, enabled: bool) {
        self.0.iter_mut().for_each(|one| one.set_enabled(enabled));
    }

    fn advance<'py>(&mut self, py: Python<'py>, dt: f32) -> PyResult<Bound<'py, PyByteArray>> {
        let [dt] = finite("dt", [dt])?;
        let drawn: Vec<_> = self
            .0
            .iter_mut()
            .map(|one| one.advance(dt).parts())
            .collect();
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&drawn)))
    }
}

#[pyclass]
pub struct SnapshotBuffer(Box<parts::SnapshotBuffer<AnyValue, 64>>);

#[pymethods]
impl SnapshotBuffer {
    #[new]
    fn new(interval: f64, hermite: bool, max_extrapolation: Option<f64>) -> PyResult<Self> {
        let most = max_extrapolation
            .map(|it| micros("max_extrapolation", it))
            .transpose()?;
        let buffer = parts::SnapshotBuffer::new(micros("the interval", interval)?);
        let buffer = most
            .into_iter()
            .fold(buffer, parts::SnapshotBuffer::max_extrapolation);
        Ok(Self(Box::new(if hermite {
            buffer.hermite()
        } else {
            buffer
        })))
    }

    fn push(&mut self, stamp: f64, given: Packed, arrival: Option<f64>) -> PyResult<()> {
        self.0
            .push(time(arrival)?, micros("the stamp", stamp)?, value(given)?);
        Ok(())
    }

    fn sample(&self, at: f64) -> PyResult<Option<[f32; 4]>> {
        Ok(self.0.sample(micros("the time", at)?).map(AnyValue::parts))
    }

    fn draw(&mut self, now: Option<f64>) -> PyResult<Option<[f32; 4]>> {
        Ok(self.0.draw(time(now)?).map(AnyValue::parts))
    }

    fn drawn_time(&self) -> Option<f64> {
        self.0.drawn_time().map(seconds)
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}
