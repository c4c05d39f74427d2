//! Simulated links, traces and recorded movement.

use std::path::{Path, PathBuf};

use foretick::raw::{self, Turn};
use foretick::sim::{self, FileError, Motion};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::convert::{listed, micros, seconds, time};
use crate::errors::{Result, invalid, raise};

fn blame(path: &Path) -> impl FnOnce(FileError) -> PyErr {
    move |error| {
        raise(
            "FileError",
            format_args!("cannot read {}: {error}", path.display()),
        )
    }
}

/// For a simulated match: the new time, and the client whose turn it is, -1 for the server's, or
/// none.
#[pyfunction]
pub fn next_turn(
    mut now: f64,
    end: f64,
    tick: Option<f64>,
    frames: Vec<Option<f64>>,
) -> (f64, Option<i64>) {
    let turn = raw::next_turn(&mut now, end, tick, [], frames);
    (
        now,
        turn.map(|turn| {
            if let Turn::Frame(client) = turn {
                client as i64
            } else {
                -1
            }
        }),
    )
}

/// For each entity, rows of seconds, x, y and z.
#[pyfunction]
pub fn read_motion(path: PathBuf) -> PyResult<Vec<Vec<[f64; 4]>>> {
    let tracks = Motion::read(&path)
        .map_err(blame(&path))?
        .tracks
        .into_iter();
    Ok(tracks
        .map(|it| {
            it.iter()
                .map(|(time, at)| [seconds(*time), at.x.into(), at.y.into(), at.z.into()])
                .collect()
        })
        .collect())
}

/// A recording of a link: times and round trips in seconds, with None for a loss.
#[pyclass(frozen, module = "foretick")]
pub struct Trace(sim::Trace);

#[pymethods]
impl Trace {
    #[new]
    fn new(samples: Vec<(f64, Option<f64>)>) -> Result<Self> {
        let sample = |(time, rtt): (f64, Option<f64>)| {
            Ok((
                micros("a trace's time", time)?,
                rtt.map(|rtt| micros("a trace's rtt", rtt)).transpose()?,
            ))
        };
        Ok(Self(sim::Trace::new(
            samples
                .into_iter()
                .map(sample)
                .collect::<PyResult<Vec<_>>>()?,
        )?))
    }

    /// Reads a table with the columns `time_ms` and `rtt_ms`, or the output of `ping` or `fping`.
    ///
    /// Where the file is ambiguous, name its columns, by heading or with no header by number, and
    /// their units: "s", "ms", "us" or "ns". `interval` is the seconds between the probes of
    /// `ping`.
    #[staticmethod]
    #[pyo3(signature = (path, *, time=None, time_unit=None, rtt=None, rtt_unit=None, lost=None, interval=None))]
    fn read(
        path: PathBuf,
        time: Option<&str>,
        time_unit: Option<&str>,
        rtt: Option<&str>,
        rtt_unit: Option<&str>,
        lost: Option<&str>,
        interval: Option<f64>,
    ) -> PyResult<Self> {
        let mut format = sim::TraceFormat::default();
        format.time = time;
        format.time_unit = time_unit;
        format.rtt = rtt;
        format.rtt_unit = rtt_unit;
        format.lost = lost;
        format.interval = interval
            .map(|seconds| micros("interval", seconds))
            .transpose()?;
        let trace = sim::Trace::read_as(&path, &format).map_err(blame(&path))?;
        if trace.assumed_interval().is_some() {
            let text = c"the trace has no times, so its probes are taken to be a second apart; `interval` says otherwise";
            Python::attach(|py| {
                PyErr::warn(
                    py,
                    &py.get_type::<pyo3::exceptions::PyUserWarning>(),
                    text,
                    1,
                )
            })?;
        }
        Ok(Self(trace))
    }

    /// Its times and round trips.
    #[getter]
    fn samples(&self) -> Vec<(f64, Option<f64>)> {
        self.0
            .samples()
            .iter()
            .map(|&(time, rtt)| (seconds(time), rtt.map(seconds)))
            .collect()
    }

    /// The share of samples that were lost.
    #[getter]
    fn loss(&self) -> f64 {
        self.0.loss()
    }

    /// The round trip that this share of samples stays under.
    fn quantile(&self, share: f64) -> f64 {
        seconds(self.0.quantile(share))
    }

    fn __getnewargs__(&self) -> (Vec<(f64, Option<f64>)>,) {
        (self.samples(),)
    }

    fn __repr__(&self) -> String {
        let samples = self.0.samples().len();
        let median = self.quantile(0.5) * 1e3;
        let lost = self.loss() * 100.0;
        format!("<Trace of {samples} samples: median {median:.1} ms, {lost:.1}% lost>")
    }
}

/// A recording of what one direction of a link could carry: the times, in seconds, at each of which
/// 1,500 bytes can pass. It repeats after the last.
#[pyclass(frozen, module = "foretick")]
pub struct Capacity(sim::Capacity);

#[pymethods]
impl Capacity {
    #[new]
    fn new(chances: Vec<f64>) -> Result<Self> {
        let chances = chances
            .iter()
            .map(|&time| micros("a capacity's time", time));
        let chances = chances.collect::<PyResult<Vec<_>>>()?;
        Ok(Self(sim::Capacity::new(chances)?))
    }

    /// Reads a file of Mahimahi's, which has a whole number of milliseconds on each line.
    #[staticmethod]
    fn read(path: PathBuf) -> PyResult<Self> {
        sim::Capacity::read(&path).map(Self).map_err(blame(&path))
    }

    /// The times.
    #[getter]
    fn chances(&self) -> Vec<f64> {
        self.0.chances().iter().copied().map(seconds).collect()
    }

    /// The mean, in bits a second.
    #[getter]
    fn bandwidth(&self) -> u64 {
        self.0.bandwidth()
    }

    fn __getnewargs__(&self) -> (Vec<f64>,) {
        (self.chances(),)
    }

    fn __repr__(&self) -> String {
        format!("<Capacity of {} bit/s on average>", self.bandwidth())
    }
}

/// How bad a link is. Times are seconds for the round trip, and shares run from 0 to 1.
///
/// `burst` is how many packets are lost in a row, on average. A trace's faults come on top of the
/// rest. A bandwidth that is `fading` wanders and stalls as a radio's does, and a `capacity` takes
/// its place.
#[pyclass(frozen, module = "foretick")]
pub struct LinkProfile(pub sim::LinkProfile);

#[pymethods]
impl LinkProfile {
    #[new]
    #[pyo3(signature = (*, rtt=0.0, jitter=0.0, loss=0.0, burst=1.0, duplicates=0.0, reordering=0.0, trace=None,
        bandwidth=None, queue=sim::LinkProfile::PERFECT.queue, mtu=None, tcp=false, fading=false, capacity=None))]
    #[allow(clippy::too_many_arguments, reason = "they are keywords")]
    fn new(
        rtt: f64,
        jitter: f64,
        loss: f32,
        burst: f32,
        duplicates: f32,
        reordering: f32,
        trace: Option<&Trace>,
        bandwidth: Option<f64>,
        queue: usize,
        mtu: Option<usize>,
        tcp: bool,
        fading: bool,
        capacity: Option<&Capacity>,
    ) -> Result<Self> {
        let timed = sim::LinkProfile::new(micros("rtt", rtt)?).jitter(micros("jitter", jitter)?);
        let mut profile = timed
            .loss(loss)
            .burst(burst)
            .duplicates(duplicates)
            .reordering(reordering)
            .queue(queue)
            .tcp(tcp)
            .fading(fading);
        profile.capacity = capacity.map(|capacity| capacity.0.clone());
        profile.bandwidth = bandwidth.map(|bits| bits as u64);
        profile.mtu = mtu;
        profile.trace = trace.map(|trace| trace.0.clone());
        sim::Link::new(profile.clone(), 0)?;
        Ok(Self(profile))
    }

    /// The names of the built-in profiles.
    #[staticmethod]
    fn names() -> &'static [&'static str] {
        sim::LinkProfile::NAMES
    }

    /// A built-in profile.
    #[staticmethod]
    fn named(name: &str) -> PyResult<Self> {
        let expected = || format!("one of {}", Self::names().join(", "));
        sim::LinkProfile::named(name)
            .map(Self)
            .ok_or_else(|| invalid("a link's name", expected(), name))
    }

    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyDict>)> {
        let it = &self.0;
        let keywords = PyDict::new(py);
        keywords.set_item("rtt", seconds(it.rtt))?;
        keywords.set_item("jitter", seconds(it.jitter))?;
        keywords.set_item("loss", it.loss)?;
        keywords.set_item("burst", it.burst)?;
        keywords.set_item("duplicates", it.duplicates)?;
        keywords.set_item("reordering", it.reordering)?;
        keywords.set_item("trace", it.trace.clone().map(Trace))?;
        keywords.set_item("bandwidth", it.bandwidth)?;
        keywords.set_item("queue", it.queue)?;
        keywords.set_item("mtu", it.mtu)?;
        keywords.set_item("tcp", it.tcp)?;
        keywords.set_item("fading", it.fading)?;
        keywords.set_item("capacity", it.capacity.clone().map(Capacity))?;
        Ok((PyTuple::empty(py), keywords))
    }

    fn __repr__(&self) -> String {
        let it = &self.0;
        let times = [("rtt", it.rtt), ("jitter", it.jitter)]
            .map(|(name, time)| (name, seconds(time) as f32, 0.0));
        let shares = [
            ("loss", it.loss, 0.0),
            ("burst", it.burst, 1.0),
            ("duplicates", it.duplicates, 0.0),
            ("reordering", it.reordering, 0.0),
        ];
        let set = times
            .into_iter()
            .chain(shares)
            .filter(|(_, value, default)| value != default);
        let trace = it
            .trace
            .clone()
            .map(|trace| format!("trace={}", Trace(trace).__repr__()));
        let path = [
            it.bandwidth
                .map(|bits| format!("bandwidth={bits}, queue={}", it.queue)),
            it.fading.then(|| "fading=True".into()),
            it.capacity
                .clone()
                .map(|capacity| format!("capacity={}", Capacity(capacity).__repr__())),
            it.mtu.map(|bytes| format!("mtu={bytes}")),
            it.tcp.then(|| "tcp=True".into()),
        ];
        let all: Vec<_> = set
            .map(|(name, value, _)| format!("{name}={value}"))
            .chain(trace)
            .chain(path.into_iter().flatten())
            .collect();
        format!("LinkProfile({})", all.join(", "))
    }
}

#[pyclass]
pub struct Link(sim::Link);

#[pymethods]
impl Link {
    #[new]
    fn new(profile: &LinkProfile, seed: u64) -> Result<Self> {
        Ok(Self(sim::Link::new(profile.0.clone(), seed)?))
    }

    fn set_profile(&mut self, profile: &LinkProfile) -> Result<()> {
        Ok(self.0.set_profile(profile.0.clone())?)
    }

    fn send(&mut self, packet: &[u8], now: Option<f64>) -> PyResult<()> {
        time(now).map(|now| self.0.send(now, packet))
    }

    fn receive(&mut self, now: Option<f64>) -> PyResult<Option<(Vec<u8>, f64)>> {
        Ok(self
            .0
            .receive(time(now)?)
            .map(|(arrival, packet)| (packet.to_vec(), seconds(arrival))))
    }

    fn next_arrival(&self) -> Option<f64> {
        self.0.next_arrival().map(seconds)
    }

    fn queue_delay(&self) -> f64 {
        seconds(self.0.queue_delay())
    }

    fn lose_next(&mut self, packets: u32) {
        self.0.lose_next(packets);
    }

    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        listed(py, &self.0.stats())
    }
}
