//! Numbers as spreadsheets write them. Which mark is the decimal one is settled for a whole file.

use std::format;
use std::prelude::rust_2024::*;

const MISSING: [&str; 12] = [
    "", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "lost", "loss", "timeout",
];
/// Marks that only ever group digits.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

pub(super) struct Notation {
    /// The decimal mark, once some number has shown it beyond doubt.
    decimal: Option<char>,
    /// With semicolons between cells, even `1.234` may mean a thousand and more.
    trusts_point: bool,
}

impl Notation {
    pub fn new(delimiter: u8) -> Self {
        Self {
            decimal: None,
            trusts_point: delimiter != b';',
        }
    }

    pub fn learn(&mut self, cell: &str) {
        let Some((whole, tail)) = cell
            .rsplit_once(['.', ','])
            .filter(|_| self.decimal.is_none())
        else {
            return;
        };
        let mark = char::from(cell.as_bytes()[whole.len()]);
        if whole.contains(mark) {
            self.decimal = Some(other(mark));
        } else if !is_grouped(&[whole.trim_start_matches(['-', '+']), tail]) {
            self.decimal = Some(mark);
        }
    }

    /// The number, or none for an empty cell or a word such as `NaN`.
    pub fn parse(&self, cell: &str) -> Result<Option<f64>, String> {
        if MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            return Ok(None);
        }
        let is_unsure = cell.contains(',') || (cell.contains('.') && !self.trusts_point);
        if self.decimal.is_none() && is_unsure {
            return Err(format!(
                "\"{cell}\" could have a decimal mark or a thousands separator; save it without thousands separators, and with a decimal point"
            ));
        }
        let decimal = self.decimal.unwrap_or('.');
        let (sign, digits) = cell
            .strip_prefix(['-', '−'])
            .map_or((1.0, cell), |digits| (-1.0, digits));
        let (whole, fraction) = digits
            .split_once(decimal)
            .map_or((digits, None), |(whole, fraction)| (whole, Some(fraction)));
        let groups: Vec<_> = whole
            .split(|mark| mark == other(decimal) || SPACERS.contains(&mark))
            .collect();
        let plain = groups.concat()
            + &fraction
                .map(|fraction| format!(".{fraction}"))
                .unwrap_or_default();
        match plain.parse::<f64>() {
            Ok(number) if number.abs() < 1e19 && (groups.len() == 1 || is_grouped(&groups)) => {
                Ok(Some(sign * number))
            }
            _ => Err(format!(
                "\"{}\" is not a number",
                cell.chars().take(40).collect::<String>()
            )),
        }
    }
}

fn other(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// Whether these could be the thousands of one whole number.
fn is_grouped(groups: &[&str]) -> bool {
    groups
        .iter()
        .all(|group| group.bytes().all(|digit| digit.is_ascii_digit()))
        && (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3)
}
