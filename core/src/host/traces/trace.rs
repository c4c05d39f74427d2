use std::format;
use std::path::Path;
use std::prelude::rust_2024::*;

use super::columns::{Column, Measure, TIME};
use super::samples::{Samples, checked_rtt};
use super::table;
use super::text::{check_size, decode, load};
use super::{FileError, ping};
use crate::sim::Trace;
use crate::time::{MILLISECOND, Micros};

const RTT: Column = Column::new(
    "rtt_ms",
    Measure::Duration,
    &["rtt", "roundtrip", "ping", "latency"],
)
.or(&[
    "roundtriptime",
    "pingtime",
    "responsetime",
    "delay",
    "lag",
    "avgping",
    "averageping",
    "avgrtt",
    "averagertt",
    "avglatency",
    "averagelatency",
]);
const LOST: Column = Column {
    is_needed: false,
    ..Column::new(
        "lost",
        Measure::Loss,
        &[
            "lost", "islost", "loss", "dropped", "timeout", "timedout", "status",
        ],
    )
    .or(&super::columns::ARRIVED)
};

/// What to tell the reader of a trace where it cannot be sure by itself.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct TraceFormat<'f> {
    /// The heading of the column of times. In a table with no header, its number from 1.
    pub time: Option<&'f str>,
    /// Their unit: `s`, `ms`, `us` or `ns`.
    pub time_unit: Option<&'f str>,
    /// The same for the round trips.
    pub rtt: Option<&'f str>,
    /// Their unit.
    pub rtt_unit: Option<&'f str>,
    /// The column that marks losses.
    pub lost: Option<&'f str>,
    /// For the output of `ping`, the time between probes.
    pub interval: Option<Micros>,
}

impl<'f> TraceFormat<'f> {
    fn columns(&self) -> Result<[Column<'f>; 3], FileError> {
        let chosen = |column: Column<'f>, heading, unit: Option<&str>| {
            let size = |unit| {
                column.measure.unit(unit).ok_or_else(|| {
                    FileError::whole(format!("\"{unit}\" is none of the units s, ms, us and ns"))
                })
            };
            Ok(Column {
                chosen: (heading, unit.map(size).transpose()?),
                ..column
            })
        };
        Ok([
            chosen(TIME, self.time, self.time_unit)?,
            chosen(RTT, self.rtt, self.rtt_unit)?,
            chosen(LOST, self.lost, None)?,
        ])
    }
}

impl Trace {
    /// Reads a file, as [`parse`](Self::parse) does.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::read_as(path, &TraceFormat::default())
    }

    /// The same, for a file whose columns or units need naming.
    pub fn read_as(path: impl AsRef<Path>, format: &TraceFormat) -> Result<Self, FileError> {
        Self::parse_as(&load(path.as_ref())?, format)
    }

    /// Parses a table with the columns `time_ms` and `rtt_ms`, where an empty round trip is a loss,
    /// or the output of `ping` or `fping`.
    ///
    /// ```
    /// use foretick::sim::Trace;
    ///
    /// let trace = Trace::parse(b"Time (ms);RTT (ms)\r\n0;31,5\r\n100;\r\n")?;
    /// assert_eq!(trace.samples(), [(0, Some(31_500)), (100_000, None)]);
    /// # Ok::<(), foretick::sim::FileError>(())
    /// ```
    pub fn parse(bytes: &[u8]) -> Result<Self, FileError> {
        Self::parse_as(bytes, &TraceFormat::default())
    }

    /// The same, for text whose columns or units need naming.
    pub fn parse_as(bytes: &[u8], format: &TraceFormat) -> Result<Self, FileError> {
        check_size(bytes.len() as u64)?;
        if format.interval.is_some_and(|interval| interval <= 0) {
            return Err(FileError::whole("the interval must be above zero"));
        }
        let text = decode(bytes)?;
        let named = [format.time, format.rtt, format.lost];
        let (samples, assumed_interval) = match table::read(&text, format.columns()?)? {
            Some(rows) => (from_rows(rows)?, None),
            None if named != [None; 3] => {
                let named: Vec<_> = named.into_iter().flatten().collect();
                return Err(FileError::whole(format!(
                    "no header has {} beside a time and a round trip",
                    named.join(" and ")
                )));
            }
            None => ping::read(&text, format.interval)?,
        };
        if samples.is_empty() {
            return Err(FileError::whole(
                "no samples: expected rows under a header with time_ms and rtt_ms, or the output of ping; name the columns if they have other headings",
            ));
        }
        let mut trace = Self::new(samples).map_err(FileError::whole)?;
        trace.assumed_interval = assumed_interval;
        Ok(trace)
    }
}

fn from_rows(rows: Vec<table::Row<3>>) -> Result<Samples, FileError> {
    let mut samples = Samples::new();
    let mut first_zero = None;
    let mut least = Micros::MAX;
    for table::Row { line, numbers } in rows {
        let [time, rtt, lost] = numbers.map(|micros| micros.map(|micros| micros.round() as Micros));
        let rtt = rtt.filter(|_| lost != Some(1));
        first_zero = first_zero.or((rtt == Some(0) && lost.is_none()).then_some(line));
        least = rtt
            .filter(|&rtt| rtt > 0)
            .map_or(least, |rtt| least.min(rtt));
        let time = time.ok_or_else(|| FileError::at(line, "the time is missing"))?;
        if samples.last().is_some_and(|(before, _)| *before > time) {
            return Err(FileError::at(
                line,
                "the time goes backwards; sort the rows by time",
            ));
        }
        samples.push((time, rtt.map(|rtt| checked_rtt(line, rtt)).transpose()?));
    }
    match first_zero.filter(|_| (5 * MILLISECOND..Micros::MAX).contains(&least)) {
        Some(line) => Err(FileError::at(
            line,
            "a round trip of zero among long ones may mark a loss; leave it empty for one, or name the column that says",
        )),
        None => Ok(samples),
    }
}
