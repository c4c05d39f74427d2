//! What a table's columns are called, and how their cells are read.

use std::format;
use std::prelude::rust_2024::*;

use super::FileError;
use super::numbers::Notation;
use super::stamps::{self, Calendar};

type Units = &'static [(&'static [&'static str], f64)];

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    /// Read as microseconds. The heading or each cell must give the unit.
    Duration,
    /// The same, or a date and a time of day, or a Unix time.
    Instant,
    /// Read as metres, which is also the unit if the heading gives none.
    Length,
    /// Any text. Each different one is read as the next whole number.
    Label,
    /// Read as 1 for a loss, and otherwise 0.
    Loss,
}

impl Measure {
    fn units(self) -> Units {
        match self {
            Self::Duration | Self::Instant => &[
                (&["ms", "msec", "msecs", "millis", "milliseconds"], 1e3),
                (&["s", "sec", "secs", "seconds"], 1e6),
                (&["us", "µs", "μs", "usec", "microseconds"], 1.0),
                (&["ns", "nanoseconds"], 1e-3),
            ],
            Self::Length => &[
                (&["", "m", "metres", "meters"], 1.0),
                (&["cm"], 0.01),
                (&["mm"], 0.001),
                (&["ft"], 0.3048),
                (&["yd"], 0.9144),
            ],
            Self::Label => &[(&["", "id"], 1.0)],
            Self::Loss => &[(&[""], 1.0)],
        }
    }

    /// The size of the unit of that name.
    pub fn unit(self, name: &str) -> Option<f64> {
        self.units()
            .iter()
            .find(|(names, _)| names.iter().any(|it| it.eq_ignore_ascii_case(name)))
            .map(|(_, size)| *size)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Column<'c> {
    /// In lower case, without punctuation or unit. One of the second list counts only if none of
    /// the first is there.
    pub names: [&'static [&'static str]; 2],
    pub example: &'static str,
    pub measure: Measure,
    pub is_needed: bool,
    /// The heading and the size of the unit, if the user has named them.
    pub chosen: (Option<&'c str>, Option<f64>),
}

pub(super) const TIME: Column =
    Column::new("time_ms", Measure::Instant, &["time", "timestamp", "t"]).or(&[
        "senttime", "sendtime", "sent", "sentat", "ts", "datetime", "date", "elapsed", "unixtime",
        "epoch",
    ]);

/// Headings under which yes means that it arrived.
pub(super) const ARRIVED: [&str; 6] = [
    "received",
    "delivered",
    "success",
    "ok",
    "alive",
    "reachable",
];

/// Where a column is in one table.
pub(super) struct Found {
    pub at: usize,
    unit: Option<f64>,
    means_arrived: bool,
    /// Its heading says "ping", which people give in milliseconds.
    is_ping: bool,
}

fn plain(heading: &str) -> String {
    heading
        .to_lowercase()
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .collect()
}

impl Column<'_> {
    pub const fn new(
        example: &'static str,
        measure: Measure,
        names: &'static [&'static str],
    ) -> Self {
        Self {
            names: [names, &[]],
            example,
            measure,
            is_needed: true,
            chosen: (None, None),
        }
    }

    pub const fn or(self, other_names: &'static [&'static str]) -> Self {
        Self {
            names: [self.names[0], other_names],
            ..self
        }
    }

    /// If the heading names this column: how well, from 0 for the best, and the size of its unit if
    /// it gives one.
    pub fn rank(&self, heading: &str) -> Option<(usize, Option<f64>)> {
        if let Some(chosen) = self.chosen.0 {
            let last_word = heading
                .rsplit(|it: char| !it.is_alphanumeric())
                .find(|word| !word.is_empty());
            return (plain(chosen) == plain(heading))
                .then(|| (0, last_word.and_then(|it| self.measure.unit(it))));
        }
        let heading = plain(heading);
        let names = self
            .names
            .iter()
            .enumerate()
            .flat_map(|(rank, names)| names.iter().map(move |name| (rank, name)));
        names
            .filter_map(|(rank, name)| Some((rank, heading.strip_prefix(name)?)))
            .find_map(|(rank, unit)| {
                let size = self.measure.unit(unit);
                (size.is_some() || unit.is_empty())
                    .then_some((rank + if size.is_some() { 0 } else { 2 }, size))
            })
    }

    pub fn locate(
        &self,
        headings: &csv::StringRecord,
        line: u64,
    ) -> Result<Option<Found>, FileError> {
        let mut found: Vec<_> = headings
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, self.rank(it)?)))
            .collect();
        found.sort_by_key(|(_, (rank, _))| *rank);
        match found[..] {
            [(first, (rank, _)), (second, (other, _)), ..]
                if rank == other && self.measure != Measure::Loss =>
            {
                let first = &headings[first];
                let second = &headings[second];
                let example = self.example;
                Err(FileError::at(
                    line,
                    format!(
                        "both \"{first}\" and \"{second}\" could be {example}; name the column, or rename one"
                    ),
                ))
            }
            [(at, (_, unit)), ..] => {
                let means_arrived = ARRIVED.contains(&plain(&headings[at]).as_str());
                Ok(Some(Found {
                    at,
                    unit: self.chosen.1.or(unit),
                    means_arrived,
                    is_ping: plain(&headings[at]).ends_with("ping"),
                }))
            }
            [] => Ok(None),
        }
    }

    /// A cell's number and any unit after it.
    pub fn split_unit<'t>(&self, cell: &'t str) -> (&'t str, Option<f64>) {
        let number = cell.trim_end_matches(char::is_alphabetic);
        let unit = self
            .measure
            .unit(&cell[number.len()..])
            .filter(|_| !number.is_empty() && number.len() < cell.len());
        unit.map_or((cell, None), |unit| (number.trim_end(), Some(unit)))
    }

    /// Reads a cell that is no label.
    pub fn read(
        &self,
        found: &Found,
        cell: &str,
        notation: &Notation,
        calendar: &mut Calendar,
    ) -> Result<Option<f64>, String> {
        if self.measure == Measure::Loss {
            return self
                .read_loss(found, cell)
                .map(|is_lost| is_lost.map(f64::from));
        }
        if self.measure == Measure::Instant && cell.contains(':') {
            let stamp = stamps::split(cell).filter(|(_, rest)| rest.trim().is_empty());
            let cause = || {
                format!(
                    "\"{}\" is not a time such as 2026-12-25 21:00:00.2",
                    cell.chars().take(40).collect::<String>()
                )
            };
            return Ok(Some(calendar.place(stamp.ok_or_else(cause)?.0)? as f64));
        }
        let (text, unit) = self.split_unit(cell);
        let Some(number) = notation.parse(text)? else {
            return Ok(None);
        };
        // A Unix time of these decades has only one likely unit.
        let is_recent = |unit: &f64| {
            self.measure == Measure::Instant && (1e15..4e15).contains(&(number * unit))
        };
        let unix_unit = [1e6, 1e3, 1.0, 1e-3].into_iter().find(is_recent);
        // "ts" may be t in seconds, or a time stamp in any unit.
        let is_too_late =
            |unit: &f64| self.measure == Measure::Instant && number.abs() * unit > 1e17;
        let unit = match unit.or(found.unit) {
            Some(unit) if is_too_late(&unit) => {
                Some(unix_unit.ok_or("the time is thousands of years off; name its unit")?)
            }
            // Outside that range, it could as well be seconds or microseconds.
            None if found.is_ping && (1.0..10_000.0).contains(&number) => Some(1e3),
            given => given.or(unix_unit),
        };
        let cause = || {
            format!(
                "the column has no unit; name its unit, or call it {}",
                self.example
            )
        };
        Ok(Some(number * unit.ok_or_else(cause)?))
    }

    fn read_loss(&self, found: &Found, cell: &str) -> Result<Option<bool>, String> {
        match cell.to_lowercase().as_str() {
            "" => Ok(None),
            "1" | "1.0" | "true" | "yes" | "y" | "x" | "wahr" => Ok(Some(!found.means_arrived)),
            "0" | "0.0" | "false" | "no" | "n" | "falsch" => Ok(Some(found.means_arrived)),
            "ok" | "success" | "received" | "reply" => Ok(Some(false)),
            "lost" | "loss" | "dropped" | "timeout" | "timedout" | "timed out" | "fail"
            | "failed" => Ok(Some(true)),
            _ => Err(format!(
                "\"{}\" says neither yes nor no",
                cell.chars().take(40).collect::<String>()
            )),
        }
    }
}
