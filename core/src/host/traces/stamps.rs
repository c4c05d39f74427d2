//! Time stamps, as `ping`, `ts`, `date`, pandas and spreadsheets write them.

use std::prelude::rust_2024::*;

use crate::schema::shape::Digest;
use crate::time::{Micros, SECOND};

const HOUR: Micros = 3600 * SECOND;
const DAY: Micros = 24 * HOUR;
/// A stamp ends within so many words of a line's start, as in `Fri Dec 25 09:00:00 PM UTC 2026`.
const WORDS: usize = 7;

#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub time: Micros,
    /// It counts whole seconds.
    pub is_coarse: bool,
    pub date: Date,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Date {
    /// It is in the stamp's time. With any other, that is the time of its day.
    Read,
    /// The day and the month in some order, and the year.
    YearLast([i64; 3]),
    /// A digest of the words before the time, if there are any.
    Unread(u64),
}

/// Places the stamps of one file in time.
#[derive(Default)]
pub(super) struct Calendar {
    is_day_first: Option<bool>,
    last: Option<(Micros, Date)>,
}

impl Calendar {
    /// Show it every line or cell first, since one date can tell how all are written.
    pub fn learn(&mut self, text: &str) {
        if let Some(Date::YearLast([first, second, _])) = split(text).map(|(stamp, _)| stamp.date)
            && first.max(second) > 12
        {
            self.is_day_first.get_or_insert(first > 12);
        }
    }

    pub fn place(&mut self, stamp: Stamp) -> Result<Micros, &'static str> {
        let time = match (stamp.date, self.is_day_first, self.last) {
            (Date::YearLast([first, second, year]), Some(is_day_first), _) => {
                let [day, month] = if is_day_first {
                    [first, second]
                } else {
                    [second, first]
                };
                stamp.time
                    + DAY
                        * day_number(year, month, day)
                            .ok_or("the dates are not all written in one way")?
            }
            (Date::Read, ..) | (.., None) => stamp.time,
            (date, _, Some((last, last_date))) => {
                let step = (stamp.time - last + DAY / 2).rem_euclid(DAY) - DAY / 2;
                let passes_midnight =
                    (0..HOUR).contains(&step) && step >= stamp.time.rem_euclid(DAY);
                if date != last_date && !passes_midnight {
                    return Err(
                        "the date could be read in more than one way; write it as 2026-12-25",
                    );
                }
                last + step
            }
        };
        self.last = Some((time, stamp.date));
        Ok(time)
    }
}

/// The stamp that `text` begins with, and what follows that.
pub(super) fn split(text: &str) -> Option<(Stamp, &str)> {
    let mut words = text
        .split_inclusive(char::is_whitespace)
        .scan(0, |end, word| {
            *end += word.len();
            Some((
                word.trim()
                    .trim_matches(['[', ']', '(', ')', ',', ':', '|']),
                *end,
            ))
        });
    let words: Vec<_> = words
        .by_ref()
        .filter(|(word, _)| !word.is_empty())
        .take(WORDS)
        .collect();
    let &(first, end) = words.first()?;
    let is_bracketed = text.trim_start().starts_with('[');
    if let Some(time) = seconds(first).filter(|&time| is_bracketed || time >= 100_000_000 * SECOND)
    {
        return Some((
            Stamp {
                time,
                is_coarse: !first.contains(['.', ',']),
                date: Date::Read,
            },
            &text[end..],
        ));
    }
    let mut date = None;
    for (at, &(word, mut end)) in words.iter().enumerate().take(WORDS - 2) {
        let (day, clock) = word
            .split_once(['T', 't', '_'])
            .filter(|(day, _)| days(day).is_some())
            .unwrap_or((word, word));
        date = date.or(days(day));
        let Some(mut stamp) = time_of_day(clock) else {
            continue;
        };
        for &(word, after) in &words[at + 1..] {
            let is_zone = (2..=5).contains(&word.len())
                && word.bytes().all(|letter| letter.is_ascii_uppercase());
            match word.to_ascii_lowercase().as_str() {
                half @ ("am" | "pm") => {
                    stamp.time = stamp.time % (12 * HOUR) + Micros::from(half == "pm") * 12 * HOUR
                }
                _ if word.starts_with(['+', '-']) => stamp.time -= offset(word).unwrap_or(0),
                _ if is_zone && word != "PING"
                    || word.len() == 4 && word.starts_with("20") && number(word).is_some() => {}
                _ => break,
            }
            end = after;
        }
        let time = stamp.time + date.unwrap_or(0) * DAY;
        return Some((
            Stamp {
                time,
                date: date.map_or_else(|| other_date(&words[..at]), |_| Date::Read),
                ..stamp
            },
            &text[end..],
        ));
    }
    None
}

fn other_date(words: &[(&str, usize)]) -> Date {
    let year_last = words
        .iter()
        .find_map(|(word, _)| three_numbers(word).filter(|&[.., year]| year >= 1000));
    let digest = || {
        words
            .iter()
            .fold(Digest::new(), |digest, (word, _)| digest.name(word))
            .0
    };
    year_last.map_or_else(|| Date::Unread(digest()), Date::YearLast)
}

fn three_numbers(word: &str) -> Option<[i64; 3]> {
    let numbers = word
        .split(['-', '/', '.'])
        .map(number)
        .collect::<Option<Vec<_>>>()?;
    numbers.try_into().ok()
}

fn number(digits: &str) -> Option<i64> {
    digits
        .parse()
        .ok()
        .filter(|_| digits.len() <= 11 && digits.bytes().all(|digit| digit.is_ascii_digit()))
}

fn seconds(text: &str) -> Option<Micros> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let micros = std::format!("{fraction:0<6}");
    let is_number = micros.bytes().all(|digit| digit.is_ascii_digit());
    Some(number(whole).filter(|_| is_number)? * SECOND + number(&micros[..6])?)
}

/// `21:00:00.2`, and maybe a zone's offset.
fn time_of_day(word: &str) -> Option<Stamp> {
    let (clock, zone) = word.split_at(word.find(['+', '-', 'Z', 'z']).unwrap_or(word.len()));
    let [hours, minutes, rest] = clock.split(':').collect::<Vec<_>>()[..] else {
        return None;
    };
    let hours = number(hours).filter(|&it| it < 24)?;
    let minutes = number(minutes).filter(|&it| it < 60)?;
    let time =
        hours * HOUR + minutes * 60 * SECOND + seconds(rest).filter(|&it| it < 61 * SECOND)?;
    let zone = if zone.len() > 1 { offset(zone)? } else { 0 };
    Some(Stamp {
        time: time - zone,
        is_coarse: !rest.contains(['.', ',']),
        date: Date::Unread(0),
    })
}

/// `+01:00`, `-0500` or `+01`.
fn offset(zone: &str) -> Option<Micros> {
    let digits = zone.get(1..)?.replace(':', "");
    let both =
        number(&digits).filter(|_| digits.len() <= 4)? * if digits.len() <= 2 { 100 } else { 1 };
    Some(
        (both / 100 * HOUR + both % 100 * 60 * SECOND) * if zone.starts_with('-') { -1 } else { 1 },
    )
}

/// The number of a date that begins with its year.
fn days(word: &str) -> Option<i64> {
    let [year, month, day] = three_numbers(word)?;
    day_number(year, month, day)
}

fn day_number(year: i64, month: i64, day: i64) -> Option<i64> {
    ((1000..10_000).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day)).then(
        || {
            // Counted from March, a year ends with its leap day.
            let (year, month) = if month < 3 {
                (year - 1, month + 9)
            } else {
                (year, month - 3)
            };
            year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469
        },
    )
}
