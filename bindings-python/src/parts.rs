//! The parts that deal in time and ticks. Python gives seconds.

use foretick::parts;
use foretick::raw::{self, Confirmed};
use pyo3::prelude::*;

use crate::convert::{micros, seconds, time};
use crate::errors::Result;

/// When each of the last 1,024 packets was sent, by a sequence number that wraps at 65,536.
#[pyclass(module = "foretick")]
pub struct SendTimes(Box<parts::SendTimes<1024>>);

#[pymethods]
impl SendTimes {
    #[new]
    fn new() -> Self {
        Self(Box::default())
    }

    /// Notes that a packet left.
    #[pyo3(signature = (sequence, now=None))]
    fn sent(&mut self, sequence: u64, now: Option<f64>) -> PyResult<()> {
        time(now).map(|now| self.0.sent(sequence as u16, now))
    }

    /// The packet's round trip, once. A repeated, unknown or overwritten one gives None.
    #[pyo3(signature = (sequence, now=None))]
    fn acknowledge(&mut self, sequence: u64, now: Option<f64>) -> PyResult<Option<f64>> {
        Ok(self.0.acknowledge(sequence as u16, time(now)?).map(seconds))
    }
}

/// A round-trip estimate as in RFC 6298, with the minimum of the last 5 to 10 seconds.
#[pyclass(module = "foretick")]
pub struct Rtt(parts::Rtt);

#[pymethods]
impl Rtt {
    #[new]
    #[pyo3(signature = (*, gain=None, start_at_zero=false))]
    fn new(gain: Option<f32>, start_at_zero: bool) -> Result<Self> {
        let rtt = gain.map_or(Ok(parts::Rtt::new()), |gain| parts::Rtt::new().gain(gain))?;
        Ok(Self(if start_at_zero {
            rtt.start_at_zero()
        } else {
            rtt
        }))
    }

    /// Takes a round trip, of which the peer `held` the packet for some time.
    #[pyo3(signature = (round_trip, held=0.0, now=None))]
    fn sample(&mut self, round_trip: f64, held: f64, now: Option<f64>) -> PyResult<()> {
        self.0.sample(
            time(now)?,
            micros("the round trip", round_trip)?,
            micros("held", held)?,
        );
        Ok(())
    }

    /// The estimate, once there is a sample.
    #[getter]
    fn smoothed(&self) -> Option<f64> {
        self.0.smoothed().map(seconds)
    }

    /// How far samples lie from it, on average.
    #[getter]
    fn deviation(&self) -> f64 {
        seconds(self.0.deviation())
    }

    /// The least of the recent samples.
    #[getter]
    fn minimum(&self) -> Option<f64> {
        self.0.minimum().map(seconds)
    }

    fn __repr__(&self) -> String {
        let show = |rtt: f64| format!("<Rtt {:.1} ± {:.1} ms>", rtt * 1e3, self.deviation() * 1e3);
        self.smoothed().map_or("<Rtt with no sample>".into(), show)
    }
}

/// Turns uneven frames into ticks, without drift. By default it catches up at most a quarter of a
/// second.
#[pyclass(module = "foretick")]
pub struct FixedStep(parts::FixedStep, raw::Remainder);

#[pymethods]
impl FixedStep {
    #[new]
    #[pyo3(signature = (rate, *, max_ticks=None))]
    fn new(rate: u32, max_ticks: Option<u32>) -> Result<Self> {
        Ok(Self(
            max_ticks
                .into_iter()
                .fold(parts::FixedStep::new(rate)?, parts::FixedStep::max_ticks),
            raw::Remainder::default(),
        ))
    }

    /// Adds a frame's time, and returns how many ticks to run.
    fn advance(&mut self, dt: f64) -> PyResult<u32> {
        micros("dt", dt)?;
        Ok(self.0.advance(self.1.whole(dt * 1e6)))
    }

    /// How much of the next tick has passed, from 0 to 1.
    #[getter]
    fn fraction(&self) -> f32 {
        self.0.fraction()
    }

    /// The time until the next tick.
    #[getter]
    fn until_next(&self) -> f64 {
        seconds(self.0.until_next())
    }

    /// How many ticks were dropped to stay within the cap.
    #[getter]
    fn dropped(&self) -> u64 {
        self.0.dropped()
    }
}

/// Chooses which moment of a sender's stream to draw: as late a one as the link allows.
#[pyclass(module = "foretick")]
pub struct Playout(parts::Playout);

#[pymethods]
impl Playout {
    #[new]
    #[pyo3(signature = (interval, *, max_extrapolation=None))]
    fn new(interval: f64, max_extrapolation: Option<f64>) -> PyResult<Self> {
        let most = max_extrapolation
            .map(|it| micros("max_extrapolation", it))
            .transpose()?;
        let playout = parts::Playout::new(micros("the interval", interval)?);
        Ok(Self(
            most.into_iter()
                .fold(playout, parts::Playout::max_extrapolation),
        ))
    }

    /// Notes when a packet with the sender's time `stamp` arrived.
    #[pyo3(signature = (stamp, arrival=None))]
    fn observe(&mut self, stamp: f64, arrival: Option<f64>) -> PyResult<()> {
        self.0.observe(time(arrival)?, micros("the stamp", stamp)?);
        Ok(())
    }

    /// The sender's time to draw in the frame at `now`.
    #[pyo3(signature = (now=None))]
    fn advance(&mut self, now: Option<f64>) -> PyResult<Option<f64>> {
        Ok(self.0.advance(time(now)?).map(seconds))
    }
}

/// Random numbers that are the same in every language.
#[pyclass(module = "foretick")]
pub struct Random(pub foretick::Random);

#[pymethods]
impl Random {
    #[new]
    fn new(seed: u64) -> Self {
        Self(foretick::Random::new(seed))
    }

    /// From 0 up to 1.
    fn fraction(&mut self) -> f32 {
        self.0.fraction()
    }

    /// From `low` up to `high`.
    fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0.between(low, high)
    }

    /// A whole number from 0 up to, but not including, `bound`.
    fn below(&mut self, bound: u32) -> u32 {
        self.0.below(bound)
    }
}

#[pyclass]
pub struct TickWindow(raw::TickWindow);

#[pymethods]
impl TickWindow {
    #[new]
    fn new(capacity: u32) -> Self {
        Self(raw::TickWindow::new(capacity as usize))
    }

    fn push(&mut self, tick: i64) -> usize {
        self.0.push(tick)
    }

    /// Whether the tick is news, and its position if it was held.
    fn confirm(&mut self, tick: i64) -> (bool, Option<usize>) {
        match self.0.confirm(tick) {
            Confirmed::Held(position) => (true, Some(position)),
            Confirmed::Missing => (true, None),
            Confirmed::Stale => (false, None),
        }
    }

    fn held(&self) -> Vec<(i64, usize)> {
        self.0
            .ticks()
            .map(|tick| (tick, self.0.position(tick)))
            .collect()
    }

    fn overwritten(&self) -> u64 {
        self.0.overwritten()
    }
}
