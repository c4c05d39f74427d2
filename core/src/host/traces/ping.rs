//! The output of `ping` and `fping`, in any language: it is read by its numbers and signs, and not
//! by its words. Time-outs and gaps in the sequence are losses.

use std::collections::BTreeMap;
use std::prelude::rust_2024::*;
use std::{format, vec};

use super::FileError;
use super::samples::{Samples, checked_rtt};
use super::stamps::{self, Calendar, Stamp};
use crate::time::{Micros, SECOND};

/// Every `ping` sends once a second by default.
const DEFAULT_INTERVAL: Micros = SECOND;
const MAX_PROBES: i64 = 1 << 22;
/// A run whose first reply has a higher number than this is taken for an excerpt, unless its
/// summary says otherwise.
const MOST_LOST_FIRST: i64 = 100;
/// What Windows says in English in place of a reply.
const FAILURES: [&str; 5] = [
    "timed out",
    "unreachable",
    "general failure",
    "transmit failed",
    "expired in transit",
];

#[derive(Clone, Copy, Default)]
struct Probe {
    rtt: Option<Micros>,
    sent: Option<Micros>,
}

#[derive(Clone, Copy)]
struct Summary {
    sent: i64,
    received: i64,
    /// From the first probe to the last. Only Linux says.
    time: Option<Micros>,
}

#[derive(Default)]
struct Run {
    probes: BTreeMap<i64, Probe>,
    last: Option<i64>,
    /// The first probe's number, if the opening line is there.
    first: Option<i64>,
    is_numbered: bool,
    /// Windows numbers nothing, so between its opening line and its summary each line is one probe.
    is_probing: bool,
    has_coarse_stamps: bool,
    /// The one that `fping` speaks of, or all that an opening line says before an address.
    host: Option<String>,
    /// A stamp on a line of its own, before the first probe.
    begins_at: Option<Micros>,
    /// How far the last reply was indented. A line that is further in says more of that reply.
    indent: usize,
    summary: Option<Summary>,
}

/// `interval` is the time between probes, if the user has said. Also returns any that was assumed.
pub(super) fn read(
    text: &str,
    interval: Option<Micros>,
) -> Result<(Samples, Option<Micros>), FileError> {
    let mut calendar = Calendar::default();
    text.lines().for_each(|text| calendar.learn(text));
    let mut runs = vec![Run::default()];
    let mut lone_stamp = None;
    for (text, line) in text.lines().zip(1..) {
        let indent = text.len() - text.trim_start().len();
        let (stamp, rest) =
            stamps::split(text.trim()).map_or((None, text), |(stamp, rest)| (Some(stamp), rest));
        let rest = rest
            .trim_start_matches([' ', '\t', '-', ':'])
            .trim()
            .to_lowercase();
        let last = runs.len() - 1;
        if runs[last].is_probing
            && runs[last].last.is_some()
            && indent > runs[last].indent
            && !rest.contains('=')
        {
            continue;
        }
        let place = |stamp: Stamp| calendar.place(stamp).map(|time| Stamp { time, ..stamp });
        let stamp = stamp
            .map(place)
            .transpose()
            .map_err(|cause| FileError::at(line, cause))?;
        if is_opening(&rest) {
            let host = rest.split(['(', '[']).next().map(String::from);
            if runs[last].last.is_some() {
                if runs[last]
                    .host
                    .as_ref()
                    .is_some_and(|it| Some(it) != host.as_ref())
                {
                    return Err(FileError::at(
                        line,
                        "a second host begins here; keep one host to a file",
                    ));
                }
                runs.push(Run::default());
            }
            let run = runs.last_mut().expect("there is always one");
            run.host = host;
            run.begins_at = stamp.or(lone_stamp.take()).map(|stamp: Stamp| stamp.time);
        } else if rest.is_empty() {
            lone_stamp = stamp.or(lone_stamp);
        }
        runs.last_mut()
            .expect("there is always one")
            .take((stamp, &rest), indent, line)?;
        if runs.len() as i64 > MAX_PROBES / 64 {
            return Err(FileError::at(
                line,
                "the file has more than 65,536 runs of ping",
            ));
        }
    }
    join(runs, interval)
}

/// A run that does not say when it began follows the one before.
fn join(runs: Vec<Run>, interval: Option<Micros>) -> Result<(Samples, Option<Micros>), FileError> {
    let (mut all, mut assumed) = (Samples::new(), None);
    for run in runs {
        let begins_at = run.begins_at;
        let (samples, spacing) = run.samples(interval);
        let Some(&(first, _)) = samples.first() else {
            continue;
        };
        let start = if spacing == Spacing::Stamped {
            Some(first)
        } else {
            begins_at
        };
        let after = all.last().map(|&(last, _)| last);
        let start = start.filter(|&start| Some(start) >= after);
        let start = start.unwrap_or(after.map_or(0, |last| {
            last.saturating_add(interval.unwrap_or(DEFAULT_INTERVAL))
        }));
        all.extend(
            samples
                .into_iter()
                .map(|(time, rtt)| (start.saturating_add(time - first), rtt)),
        );
        if all.len() as i64 > 2 * MAX_PROBES {
            return Err(FileError::whole(
                "the runs span more than eight million probes",
            ));
        }
        assumed = assumed.or((spacing == Spacing::Assumed).then_some(DEFAULT_INTERVAL));
    }
    Ok((all, assumed))
}

/// Where a run's times come from.
#[derive(PartialEq)]
enum Spacing {
    Stamped,
    Told,
    Assumed,
}

fn is_unix_opening(text: &str) -> bool {
    text.starts_with("ping") && text.contains('(') && !text.contains("---")
}

fn is_heading(text: &str) -> bool {
    text.ends_with([':', '：']) && !text.contains('=')
}

/// Windows opens with the size of its probes, and heads its summary with a line that has no such number.
fn is_opening(text: &str) -> bool {
    is_unix_opening(text)
        || is_heading(text) && text.split(' ').any(|word| word.parse::<u16>().is_ok())
}

impl Run {
    /// The text is in lower case, and follows any stamp.
    fn take(
        &mut self,
        (stamp, text): (Option<Stamp>, &str),
        indent: usize,
        line: u64,
    ) -> Result<(), FileError> {
        let (sequence, rtt) = match text.split_once(" : [") {
            Some((host, rest))
                if self.host.get_or_insert_with(|| host.trim().into()) == host.trim() =>
            {
                let time = rest
                    .split(", ")
                    .skip(1)
                    .find_map(|part| part.split_once(" ms")?.0.parse().ok());
                (leading_number(rest).0, time)
            }
            Some(_) => {
                return Err(FileError::at(
                    line,
                    "a second host begins here; keep one host to a file",
                ));
            }
            None if self.take_prose(text) => return Ok(()),
            None => {
                let after = |label| {
                    text.split_once(label)
                        .and_then(|(_, rest)| leading_number(rest).0)
                };
                (
                    after("seq=")
                        .or_else(|| after("icmp_seq "))
                        .or_else(|| after("icmp_req=")),
                    reply_time(text, line)?,
                )
            }
        };
        let is_failure =
            self.is_probing && !self.is_numbered && !text.contains('>') && !is_interrupt(text);
        if rtt.is_none()
            && sequence.is_none()
            && !is_failure
            && !FAILURES.iter().any(|it| text.contains(it))
        {
            return Ok(());
        }
        let number = match (sequence.map(|it| it as u32 as u16), self.last) {
            (Some(sequence), Some(last)) => {
                last + i64::from(sequence.wrapping_sub(last as u16) as i16)
            }
            (Some(sequence), None) => sequence.into(),
            // Linux reports an error in sending beside the probes, which have their own numbers.
            (None, _) if self.is_numbered && rtt.is_none() => return Ok(()),
            (None, last) => last.map_or(0, |last| last + 1),
        };
        if number.abs() > MAX_PROBES {
            return Err(FileError::at(
                line,
                "the sequence numbers span more than four million probes",
            ));
        }
        self.last = Some(number);
        self.indent = indent;
        self.is_numbered |= sequence.is_some();
        self.is_probing = true;
        self.has_coarse_stamps |= stamp.is_some_and(|stamp| stamp.is_coarse);
        let rtt = rtt
            .map(|millis: f64| checked_rtt(line, (millis * 1e3).round() as Micros))
            .transpose()?;
        let answered = stamp.map(|stamp| stamp.time);
        let probe = self.probes.entry(number).or_default();
        // A duplicate does not count, but a reply after a time-out does.
        if probe.rtt.is_none() {
            let sent = answered
                .zip(rtt)
                .map(|(answered, rtt)| answered - if self.has_coarse_stamps { 0 } else { rtt });
            *probe = Probe { rtt, sent };
        }
        Ok(())
    }

    /// Takes a line that is not about one probe. Returns false for any other.
    fn take_prose(&mut self, text: &str) -> bool {
        let has_equals = text.contains('=');
        if is_unix_opening(text) || is_heading(text) {
            self.is_probing = is_opening(text) && !is_unix_opening(text);
            self.first = self
                .first
                .or(is_unix_opening(text).then(|| i64::from(!text.contains("): "))));
            return true;
        }
        let has_share = text.contains('%') && !text.contains(['=', '<']);
        let is_counts = has_share
            || text.matches(" = ").count() == 3
            || ["%loss", "packets transmitted"]
                .iter()
                .any(|it| text.contains(it));
        if is_counts {
            let counts = text.split_once("%loss").map_or(text, |(_, counts)| counts);
            let mut numbers = counts
                .split(|it: char| !it.is_ascii_digit())
                .filter_map(|it| it.parse::<i64>().ok());
            // Windows follows its counts with times, in the same form.
            if let (Some(sent), Some(received), true) = (
                numbers.next(),
                numbers.next(),
                !has_equals || text.contains("%loss"),
            ) {
                let time = numbers
                    .next_back()
                    .filter(|_| text.ends_with("ms") && !has_equals);
                let time = time.map(|millis| millis.saturating_mul(1000));
                self.summary = Some(Summary {
                    sent,
                    received,
                    time,
                })
                .filter(|it| (1..=MAX_PROBES).contains(&it.sent));
            }
            self.is_probing = false;
        }
        is_counts || text.is_empty() || text.contains(" = ") && text.contains('/')
    }

    fn samples(mut self, interval: Option<Micros>) -> (Samples, Spacing) {
        let Some(&lowest) = self.probes.keys().next() else {
            return (Samples::new(), Spacing::Told);
        };
        let replies = self
            .probes
            .values()
            .filter(|probe| probe.rtt.is_some())
            .count() as i64;
        // Nothing may be said of probes that were lost at either end.
        match self.summary.filter(|_| self.is_numbered) {
            Some(summary) if summary.received == replies || lowest <= 1 => {
                let is_from_one = summary.time.is_some()
                    || self.first == Some(1)
                    || self.probes.contains_key(&summary.sent);
                let first = i64::from(is_from_one).min(lowest);
                [first, first + summary.sent - 1]
                    .into_iter()
                    .for_each(|number| _ = self.probes.entry(number).or_default());
            }
            None if lowest <= MOST_LOST_FIRST => {
                _ = self
                    .first
                    .map(|first| self.probes.entry(first.min(lowest)).or_default())
            }
            _ => {}
        }
        let told = self
            .summary
            .and_then(|summary| summary.time?.checked_div(summary.sent - 1));
        // The default interval comes out a little long.
        let told = told.map(|it| {
            if it.abs_diff(DEFAULT_INTERVAL) < 10_000 {
                DEFAULT_INTERVAL
            } else {
                it
            }
        });
        let mut stamped: Vec<_> = self
            .probes
            .iter()
            .filter_map(|(&number, probe)| Some((number, probe.sent?)))
            .collect();
        if interval.is_some() || self.has_coarse_stamps && told.is_some() {
            stamped.clear();
        } else if self.has_coarse_stamps && stamped.len() > 2 {
            stamped.drain(1..stamped.len() - 1);
        }
        let spacing = match interval.or(told) {
            _ if stamped.len() > 1 => Spacing::Stamped,
            None if self.probes.len() > 1 => Spacing::Assumed,
            _ => Spacing::Told,
        };
        let interval = interval.or(told).unwrap_or(DEFAULT_INTERVAL);
        (fill_in(&self.probes, &stamped, interval), spacing)
    }
}

/// `^C`, `Control-C` or the like in another language.
fn is_interrupt(text: &str) -> bool {
    text.len() < 16 && ["^", "-", "+"].iter().any(|sign| text.contains(sign))
}

/// The number that `text` begins with, and what follows it.
fn leading_number(text: &str) -> (Option<f64>, &str) {
    let text = text.trim_start();
    let digits = text
        .split(|it: char| !it.is_ascii_digit() && !".,".contains(it))
        .next()
        .unwrap_or_default();
    (
        digits
            .trim_end_matches(['.', ','])
            .replace(',', ".")
            .parse()
            .ok(),
        &text[digits.len()..],
    )
}

/// In milliseconds: the last number after `=` or `<` that has a unit. In a legacy encoding that may
/// be unreadable.
fn reply_time(text: &str, line: u64) -> Result<Option<f64>, FileError> {
    let time = text.rmatch_indices(['=', '<']).find_map(|(at, sign)| {
        let (number, unit) = leading_number(&text[at + 1..]);
        let unit = unit.split_whitespace().next()?;
        let is_unit =
            unit.starts_with("ms") || unit == "m" || !unit.is_ascii() && !unit.contains(['=', '<']);
        // Windows says "time<1ms".
        number
            .filter(|_| is_unit)
            .map(|millis| if sign == "<" { millis / 2.0 } else { millis })
    });
    if time.is_none() && (text.contains("ttl=") || text.contains("time=")) {
        return Err(FileError::at(
            line,
            format!(
                "cannot read the time in \"{}\"",
                text.chars().take(120).collect::<String>()
            ),
        ));
    }
    Ok(time)
}

/// One sample for every sequence number. Times that were not stamped are spaced evenly.
fn fill_in(probes: &BTreeMap<i64, Probe>, stamped: &[(i64, Micros)], interval: Micros) -> Samples {
    let time_of = |number: i64| {
        let next = stamped
            .partition_point(|&(other, _)| other < number)
            .min(stamped.len().saturating_sub(1))
            .max(1);
        match stamped.get(next - 1..=next) {
            Some(&[(from, start), (to, end)]) => {
                start
                    + ((end - start) as f64 * (number - from) as f64 / (to - from) as f64)
                        .clamp(-1e17, 1e17) as Micros
            }
            _ => number.saturating_mul(interval),
        }
    };
    let numbers = probes
        .keys()
        .next()
        .zip(probes.keys().last())
        .into_iter()
        .flat_map(|(&first, &last)| first..=last);
    // A slow reply's rounded time can put its sending a little before the last one's.
    let mut latest = Micros::MIN;
    numbers
        .map(|number| {
            latest = latest.max(time_of(number));
            (latest, probes.get(&number).and_then(|probe| probe.rtt))
        })
        .collect()
}
