//! Finds named columns of durations in delimited text.

use std::format;
use std::prelude::rust_2024::*;

use super::FileError;
use super::numbers::Notation;
use crate::time::Micros;

/// How far down a header may be.
const TITLE_LINES: usize = 100;
const DELIMITERS: [u8; 5] = *b",\t;| ";
const UNITS: [(&[&str], f64); 3] = [
    (&["ms", "msec", "millis", "milliseconds"], 1e3),
    (&["s", "sec", "seconds"], 1e6),
    (&["us", "µs", "microseconds"], 1.0),
];

#[derive(Clone, Copy)]
pub(super) struct Column {
    /// In lower case, without punctuation or unit.
    pub names: &'static [&'static str],
    pub example: &'static str,
}

pub(super) struct Row<const N: usize> {
    pub line: u64,
    pub micros: [Option<Micros>; N],
}

impl Column {
    /// If the heading names this column: its microseconds per unit, if it gives a unit.
    fn unit_in(&self, heading: &str) -> Option<Option<f64>> {
        let plain: String =
            heading.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect();
        self.names.iter().filter_map(|name| plain.strip_prefix(name)).find_map(|unit| match unit {
            "" => Some(None),
            _ => UNITS.iter().find(|(names, _)| names.contains(&unit)).map(|(_, micros)| Some(*micros)),
        })
    }

    /// Its position among the headings, and its microseconds per unit.
    fn locate(&self, headings: &csv::StringRecord, line: u64) -> Result<(usize, f64), FileError> {
        let found: Vec<_> = headings
            .iter()
            .enumerate()
            .filter_map(|(at, heading)| Some((at, self.unit_in(heading)??)))
            .collect();
        match found[..] {
            [one] => Ok(one),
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
            if columns.iter().all(|column| headings.iter().any(|heading| column.unit_in(heading).is_some())) {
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
        places.iter().filter_map(|(at, _)| record.get(*at)).for_each(|cell| notation.learn(cell))
    });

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
        let mut micros = [None; N];
        for ((micros, column), &(at, unit)) in micros.iter_mut().zip(&columns).zip(&places) {
            let cell = record.get(at).ok_or_else(|| {
                FileError::at(line, format!("the row ends before its {} cell", column.example))
            })?;
            let number = notation
                .parse(cell)
                .map_err(|cause| FileError::at(line, format!("{}: {cause}", &headings[at])))?;
            *micros = number.map(|number| (number * unit).round() as Micros);
        }
        Ok(Row { line, micros })
    };
    rows().map(parse).collect()
}
