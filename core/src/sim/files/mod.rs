//! Reads traces and recordings as people have them: CSV from any spreadsheet, or the output of `ping`.

mod motion;
mod numbers;
mod ping;
mod table;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::prelude::rust_2024::*;
use std::{fmt, format};

use super::Trace;
use crate::time::{Micros, SECOND};
pub use motion::Motion;
use table::{Column, Measure};

/// A larger file is refused before it is read: 64 MiB, or about four million samples.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// Why a file could not be read.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct FileError {
    /// The line at fault, counted from 1, unless it is the whole file.
    pub line: Option<u64>,
    /// What is wrong there.
    pub cause: String,
}

impl FileError {
    fn at(line: u64, cause: impl Into<String>) -> Self {
        Self { line: Some(line), cause: cause.into() }
    }

    fn whole(cause: impl ToString) -> Self {
        Self { line: None, cause: cause.to_string() }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for FileError {}

const TIME: Column = Column::new("time_ms", Measure::Duration, &["time", "timestamp", "t"]);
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

type Samples = Vec<(Micros, Option<Micros>)>;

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

fn checked_rtt(line: u64, rtt: Micros) -> Result<Micros, FileError> {
    let cause =
        || format!("a round trip of {} ms is impossible; leave it empty for a loss", rtt as f64 / 1e3);
    if (0..=3600 * SECOND).contains(&rtt) { Ok(rtt) } else { Err(FileError::at(line, cause())) }
}

fn load(path: &Path) -> Result<Vec<u8>, FileError> {
    let file = File::open(path).map_err(FileError::whole)?;
    check_size(file.metadata().map_err(FileError::whole)?.len())?;
    // A pipe or a device has no size to check beforehand.
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(FileError::whole)?;
    Ok(bytes)
}

fn check_size(bytes: u64) -> Result<(), FileError> {
    if bytes > MAX_FILE_BYTES {
        Err(FileError::whole("the file is larger than the limit of 64 MiB"))
    } else {
        Ok(())
    }
}

/// The text, with `\n` between lines. Only ASCII matters, so other bytes need not be UTF-8.
fn decode(bytes: &[u8]) -> Result<String, FileError> {
    let wide = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => wide(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => wide(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    // Old DOS tools end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\u{1a}', '\0']);
    if text.contains('\0') {
        return Err(FileError::whole("this is not a text file; save it as CSV"));
    }
    Ok(text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"))
}
