use std::path::Path;
use std::prelude::rust_2024::*;

use super::samples::{Samples, checked_rtt};
use super::table::{self, Column, Measure, TIME};
use super::text::{check_size, decode, load};
use super::{FileError, ping};
use crate::sim::Trace;
use crate::time::Micros;

const RTT: Column = Column::new("rtt_ms", Measure::Duration, &["rtt", "roundtrip", "ping", "latency"]);

impl Trace {
    /// Reads a file, as [`parse`](Self::parse) does.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::parse(&load(path.as_ref())?)
    }

    /// Parses a table with the columns `time_ms` and `rtt_ms`, where an empty round trip is a loss,
    /// or the output of `ping` on Linux, macOS or Windows.
    ///
    /// ```
    /// use foretick::sim::Trace;
    ///
    /// let trace = Trace::parse(b"Time (ms);RTT (ms)\r\n0;31,5\r\n100;\r\n")?;
    /// assert_eq!(trace.samples(), [(0, Some(31_500)), (100_000, None)]);
    /// # Ok::<(), foretick::sim::FileError>(())
    /// ```
    pub fn parse(bytes: &[u8]) -> Result<Self, FileError> {
        check_size(bytes.len() as u64)?;
        let text = decode(bytes)?;
        let samples = match table::read(&text, [TIME, RTT])? {
            Some(rows) => from_rows(rows)?,
            None => ping::read(&text)?,
        };
        if samples.is_empty() {
            return Err(FileError::whole(
                "no samples: expected rows under a header with time_ms and rtt_ms, or the output of ping",
            ));
        }
        Self::new(samples).map_err(FileError::whole)
    }
}

fn from_rows(rows: Vec<table::Row<2>>) -> Result<Samples, FileError> {
    let mut samples = Samples::new();
    for table::Row { line, numbers } in rows {
        let [time, rtt] = numbers.map(|micros| micros.map(|micros| micros.round() as Micros));
        let time = time.ok_or_else(|| FileError::at(line, "the time is missing"))?;
        if samples.last().is_some_and(|(before, _)| *before > time) {
            return Err(FileError::at(line, "the time goes backwards; sort the rows by time"));
        }
        samples.push((time, rtt.map(|rtt| checked_rtt(line, rtt)).transpose()?));
    }
    Ok(samples)
}
