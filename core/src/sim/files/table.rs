//! Finds named columns in delimited text.

use std::collections::HashMap;
use std::format;
use std::prelude::rust_2024::*;

use super::FileError;
use super::numbers::Notation;

/// How far down a header may be.
const TITLE_LINES: usize = 100;
const DELIMITERS: [u8; 5] = *b",\t;| ";

type Units = &'static [(&'static [&'static str], f64)];

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    /// Read as microseconds. The heading must give the unit.
    Duration,
    /// Read as metres, which is also the unit if the heading gives none.
    Length,
    /// Any text. Each different one is read as the next whole number.
    Label,
}

impl Measure {
    fn units(self) -> Units {
        match self {
            Self::Duration => &[
                (&["ms", "msec", "millis", "milliseconds"], 1e3),
                (&["s", "sec", "seconds"], 1e6),
                (&["us", "µs", "microseconds"], 1.0),
            ],
            Self::Length => &[
                (&["", "m", "metres", "meters"], 1.0),
                (&["cm"], 0.01),
                (&["mm"], 0.001),
                (&["ft"], 0.3048),
                (&["yd"], 0.9144),
            ],
            Self::Label => &[(&["", "id"], 1.0)],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Column {
    /// In lower case, without punctuation or unit.
    pub names: &'static [&'static str],
    pub example: &'static str,
    pub measure: Measure,
    pub is_needed: bool,
}

pub(super) const TIME: Column = Column::new("time_ms", Measure::Duration, &["time", "timestamp", "t"]);

pub(super) struct Row<const N: usize> {
    pub line: u64,
    pub numbers: [Option<f64>; N],
}

impl Column {
    pub const fn new(example: &'static str, measure: Measure, names: &'static [&'static str]) -> Self {
        Self { names, example, measure, is_needed: true }
    }

    /// If the heading names this column: the size of its unit, if it gives one.
    fn unit_in(&self, heading: &str) -> Option<Option<f64>> {
        let plain: String =
            heading.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect();
        self.names.iter().filter_map(|name| plain.strip_prefix(name)).find_map(|unit| {
            let size = self.measure.units().iter().find(|(names, _)| names.contains(&unit));
            (size.is_some() || unit.is_empty()).then(|| size.map(|(_, size)| *size))
        })
    }

    /// Its position among the headings, and the size of its unit.
    fn locate(&self, headings: &csv::StringRecord, line: u64) -> Result<Option<(usize, f64)>, FileError> {
        let found: Vec<_> = headings
            .iter()
            .enumerate()
            .filter_map(|(at, heading)| Some((at, self.unit_in(heading)??)))
            .collect();
        match found[..] {
            [one] => Ok(Some(one)),
            [] if !self.is_needed => Ok(None),
            [] => Err(FileError::at(
                line,
                format!("a column has no unit; call it {}, or give another unit", self.example),
            )),
            [first, second, ..] => {
                let (first, second) = (&headings[first.0], &headings[second.0]);
                Err(FileError::at(
                    line,
                    format!("both \"{first}\" and \"{second}\" could be {}; rename one", self.example),
                ))
            }
        }
    }
}

fn records(text: &str, delimiter: u8) -> csv::StringRecordsIntoIter<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes())
        .into_records()
}

/// The rows under the first line that names all of `columns`, or none if no line does.
pub(super) fn read<const N: usize>(
    text: &str,
    columns: [Column; N],
) -> Result<Option<Vec<Row<N>>>, FileError> {
    let mut rest = text;
    for (title, line) in text.split_inclusive('\n').take(TITLE_LINES).zip(1..) {
        rest = &rest[title.len()..];
        for delimiter in DELIMITERS {
            let Some(Ok(headings)) = records(title, delimiter).next() else { continue };
            let is_there = |column: &Column| headings.iter().any(|heading| column.unit_in(heading).is_some());
            if columns.iter().filter(|column| column.is_needed).all(is_there) {
                return read_body(rest, line, delimiter, &headings, columns).map(Some);
            }
        }
    }
    Ok(None)
}

fn read_body<const N: usize>(
    text: &str,
    header_line: u64,
    delimiter: u8,
    headings: &csv::StringRecord,
    columns: [Column; N],
) -> Result<Vec<Row<N>>, FileError> {
    let places =
        columns.iter().map(|column| column.locate(headings, header_line)).collect::<Result<Vec<_>, _>>()?;
    let rows = || {
        let is_data = |record: &csv::StringRecord| {
            record.iter().any(|cell| !cell.is_empty()) && !record[0].starts_with('#') && record != headings
        };
        records(text, delimiter).filter_map(Result::ok).filter(is_data)
    };
    let mut notation = Notation::new(delimiter);
    rows().for_each(|record| {
        let numeric = places.iter().zip(&columns).filter(|(_, column)| column.measure != Measure::Label);
        numeric.filter_map(|(place, _)| record.get((*place)?.0)).for_each(|cell| notation.learn(cell))
    });
    let mut labels = HashMap::new();

    let parse = |record: csv::StringRecord| {
        // The reader's position is from before the blank lines that it skipped.
        let (line, byte) = record.position().map_or((0, 0), |at| (at.line(), at.byte() as usize));
        let line = header_line
            + line
            + text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count() as u64;
        if record.iter().skip(headings.len()).any(|cell| !cell.is_empty()) {
            return Err(FileError::at(
                line,
                "the row has more cells than the header; is a decimal comma splitting a number?",
            ));
        }
        if record.iter().any(|cell| cell.contains('\n')) && text[byte..].matches('"').count() % 2 == 1 {
            return Err(FileError::at(line, "a quotation mark is not closed"));
        }
        let mut numbers = [None; N];
        for ((number, column), &place) in numbers.iter_mut().zip(&columns).zip(&places) {
            let Some((at, unit)) = place else { continue };
            let cell = record.get(at).ok_or_else(|| {
                FileError::at(line, format!("the row ends before its {} cell", column.example))
            })?;
            *number = if column.measure == Measure::Label {
                let next = labels.len() as f64;
                (!cell.is_empty()).then(|| *labels.entry(cell.to_owned()).or_insert(next))
            } else {
                let blame = |cause| FileError::at(line, format!("{}: {cause}", &headings[at]));
                notation.parse(cell).map_err(blame)?.map(|number| number * unit)
            };
        }
        Ok(Row { line, numbers })
    };
    rows().map(parse).collect()
}
