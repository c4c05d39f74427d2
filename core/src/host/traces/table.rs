//! Finds named columns in delimited text.

use std::collections::HashMap;
use std::format;
use std::prelude::rust_2024::*;

use super::FileError;
use super::columns::{Column, Measure};
use super::numbers::Notation;
use super::stamps::Calendar;

/// How far down a header may be.
const TITLE_LINES: usize = 100;
const DELIMITERS: [u8; 5] = *b",\t;| ";

pub(super) struct Row<const N: usize> {
    pub line: u64,
    pub numbers: [Option<f64>; N],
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
    let is_wanted = |column: &&Column| column.is_needed || column.chosen.0.is_some();
    let is_number = |column: &Column| {
        column
            .chosen
            .0
            .is_some_and(|name| name.parse::<usize>().is_ok())
    };
    let has_no_header = columns.iter().filter(is_wanted).all(is_number);
    let mut rest = text;
    for (title, line) in text.split_inclusive('\n').take(TITLE_LINES).zip(1..) {
        let body = if has_no_header {
            (rest, line - 1)
        } else {
            (&rest[title.len()..], line)
        };
        rest = &rest[title.len()..];
        for delimiter in DELIMITERS {
            // Columns that are lined up have several spaces between them.
            let is_aligned =
                delimiter == b' ' && (title.starts_with(' ') || title.trim().contains("  "));
            let squeezed = |text: &str| {
                text.lines()
                    .map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
                    .collect::<String>()
            };
            let title = if is_aligned { &squeezed(title) } else { title };
            let Some(Ok(mut headings)) = records(title, delimiter).next() else {
                continue;
            };
            if has_no_header {
                headings = (1..=headings.len())
                    .map(|number| number.to_string())
                    .collect();
            }
            let is_there = |column: &Column| {
                headings
                    .iter()
                    .any(|heading| column.rank(heading).is_some())
            };
            if columns.iter().filter(is_wanted).all(is_there) {
                let text = if is_aligned {
                    &squeezed(body.0)
                } else {
                    body.0
                };
                return read_body(text, body.1, (delimiter, is_aligned), &headings, columns)
                    .map(Some);
            }
        }
    }
    Ok(None)
}

/// A spreadsheet's errors, such as `#DIV/0!` and `#N/A`, begin as a comment does. Their rows are data.
fn is_comment(first_cell: &str) -> bool {
    let is_error = |rest: &str| {
        let is_one_word = !rest.contains(|it: char| it.is_lowercase() || it.is_whitespace());
        is_one_word && (rest.ends_with(['!', '?']) || rest.starts_with("N/"))
    };
    first_cell
        .strip_prefix('#')
        .is_some_and(|rest| !is_error(rest))
}

fn read_body<const N: usize>(
    text: &str,
    header_line: u64,
    (delimiter, is_aligned): (u8, bool),
    headings: &csv::StringRecord,
    columns: [Column; N],
) -> Result<Vec<Row<N>>, FileError> {
    let mut places = columns
        .iter()
        .map(|column| column.locate(headings, header_line))
        .collect::<Result<Vec<_>, _>>()?;
    let rows = || {
        let is_data = |record: &csv::StringRecord| {
            record.iter().any(|cell| !cell.is_empty())
                && !is_comment(&record[0])
                && record != headings
        };
        records(text, delimiter)
            .filter_map(Result::ok)
            .filter(is_data)
    };
    let mut notation = Notation::new(delimiter);
    let mut labels = HashMap::new();
    let mut calendar = Calendar::default();
    for record in rows() {
        for (place, column) in places.iter_mut().zip(&columns) {
            let Some((found, cell)) = place
                .as_ref()
                .and_then(|found| Some((found, record.get(found.at)?)))
            else {
                continue;
            };
            match column.measure {
                // Under such a heading there may also be a running share of losses.
                Measure::Loss
                    if column.chosen.0.is_none()
                        && column.read(found, cell, &notation, &mut calendar).is_err() =>
                {
                    *place = None
                }
                Measure::Label | Measure::Loss => {}
                _ if cell.contains(':') => calendar.learn(cell),
                _ => notation.learn(column.split_unit(cell).0),
            }
        }
    }

    let parse = |record: csv::StringRecord| {
        // The reader's position is from before the blank lines that it skipped.
        let (line, byte) = record
            .position()
            .map_or((0, 0), |at| (at.line(), at.byte() as usize));
        let line = header_line
            + line
            + text.as_bytes()[byte..]
                .iter()
                .take_while(|&&byte| byte == b'\n')
                .count() as u64;
        if record
            .iter()
            .skip(headings.len())
            .any(|cell| !cell.is_empty())
        {
            return Err(FileError::at(
                line,
                "the row has more cells than the header; is a decimal comma splitting a number?",
            ));
        }
        if record.iter().any(|cell| cell.contains('\n'))
            && text[byte..].matches('"').count() % 2 == 1
        {
            return Err(FileError::at(line, "a quotation mark is not closed"));
        }
        if is_aligned && record.len() < headings.len() {
            return Err(FileError::at(
                line,
                "the row has fewer cells than the header; write NaN for one that is empty",
            ));
        }
        let mut numbers = [None; N];
        for ((number, column), place) in numbers.iter_mut().zip(&columns).zip(&places) {
            let Some(found) = place else { continue };
            let cell = record
                .get(found.at)
                .or((column.measure == Measure::Loss).then_some(""))
                .ok_or_else(|| {
                    FileError::at(
                        line,
                        format!("the row ends before its {} cell", column.example),
                    )
                })?;
            *number = if column.measure == Measure::Label {
                let next = labels.len() as f64;
                (!cell.is_empty()).then(|| *labels.entry(cell.to_owned()).or_insert(next))
            } else {
                let blame =
                    |cause| FileError::at(line, format!("{}: {cause}", &headings[found.at]));
                column
                    .read(found, cell, &notation, &mut calendar)
                    .map_err(blame)?
            };
        }
        Ok(Row { line, numbers })
    };
    rows().map(parse).collect()
}
