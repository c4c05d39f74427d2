//! The output of `ping`. Time-outs and gaps in the sequence are losses.

use std::collections::BTreeMap;
use std::format;
use std::prelude::rust_2024::*;

use super::FileError;
use super::samples::{Samples, checked_rtt};
use crate::time::{Micros, SECOND};

/// Without `-D` the output has no times, and every `ping` sends once a second by default.
const DEFAULT_INTERVAL: Micros = SECOND;
const MAX_PROBES: i64 = 1 << 22;
/// What Windows says in place of a reply. It numbers nothing, so each such line is one probe.
const FAILURES: [&str; 5] =
    ["timed out", "unreachable", "general failure", "transmit failed", "expired in transit"];

#[derive(Clone, Copy, Default)]
struct Probe {
    rtt: Option<Micros>,
    sent: Option<Micros>,
}

pub(super) fn read(text: &str) -> Result<Samples, FileError> {
    let (mut probes, mut last) = (BTreeMap::<i64, Probe>::new(), None);
    for (text, line) in text.lines().zip(1..) {
        let text = text.trim().to_lowercase();
        if (text.starts_with("ping ") || text.starts_with("pinging "))
            && !text.contains("statistics")
            && last.is_some()
        {
            return Err(FileError::at(line, "a second run of ping begins here; keep one run to a file"));
        }
        if let Some((count, _)) = text.split_once(" packets transmitted") {
            // Linux says nothing of the last probes if they were lost. It counts from 1, and macOS from 0.
            let first = i64::from(!probes.contains_key(&0));
            if let (Ok(count @ 1..=MAX_PROBES), Some(_)) = (count.parse::<i64>(), last) {
                let is_whole_run = probes.first_key_value().is_some_and(|(&number, _)| number <= 1);
                probes.entry(if is_whole_run { first + count - 1 } else { last.unwrap_or(0) }).or_default();
            }
            continue;
        }
        let rtt = reply_time(&text, line)?;
        let sequence = number_after(&text, "seq=")
            .or_else(|| number_after(&text, "icmp_seq "))
            .and_then(|it| it.parse::<u16>().ok());
        if rtt.is_none() && sequence.is_none() && !FAILURES.iter().any(|failure| text.contains(failure)) {
            continue;
        }
        let number = match (sequence, last) {
            (Some(sequence), Some(last)) => last + i64::from(sequence.wrapping_sub(last as u16) as i16),
            (Some(sequence), None) => sequence.into(),
            (None, last) => last.map_or(0, |last| last + 1),
        };
        if number.abs() > MAX_PROBES {
            return Err(FileError::at(line, "the sequence numbers span more than four million probes"));
        }
        last = Some(number);
        let stamp = number_after(&text, "[")
            .filter(|_| text.starts_with('['))
            .and_then(|stamp| stamp.parse::<f64>().ok());
        let probe = probes.entry(number).or_default();
        // A duplicate does not count, but a reply after a time-out does.
        if probe.rtt.is_none() {
            *probe = Probe {
                rtt,
                sent: stamp.zip(rtt).map(|(stamp, rtt)| (stamp.min(1e11) * 1e6).round() as Micros - rtt),
            };
        }
    }
    Ok(fill_in(&probes))
}

fn reply_time(text: &str, line: u64) -> Result<Option<Micros>, FileError> {
    let (is_below, exact) = (text.contains("time<"), number_after(text, "time="));
    if !is_below && !text.contains("time=") {
        let cause = "a reply without \"time=\"; if ping speaks another language, record it in English";
        return if text.contains("ttl=") { Err(FileError::at(line, cause)) } else { Ok(None) };
    }
    let number =
        exact.or_else(|| number_after(text, "time<")).and_then(|it| it.replace(',', ".").parse::<f64>().ok());
    let millis = number
        .filter(|_| text.contains("ms"))
        .ok_or_else(|| FileError::at(line, format!("cannot read the time in \"{text}\"")))?;
    // Windows says "time<1ms".
    checked_rtt(line, (millis * if is_below { 500.0 } else { 1000.0 }).round() as Micros).map(Some)
}

fn number_after<'t>(text: &'t str, label: &str) -> Option<&'t str> {
    let (_, rest) = text.split_once(label)?;
    rest.split(|letter: char| !letter.is_ascii_digit() && !".,".contains(letter)).next()
}

/// One sample for every sequence number. Times that were not stamped are spaced evenly.
fn fill_in(probes: &BTreeMap<i64, Probe>) -> Samples {
    let stamped: Vec<(i64, Micros)> =
        probes.iter().filter_map(|(&number, probe)| Some((number, probe.sent?))).collect();
    let time_of = |number: i64| {
        let next =
            stamped.partition_point(|&(other, _)| other < number).min(stamped.len().saturating_sub(1)).max(1);
        match stamped.get(next - 1..=next) {
            Some(&[(from, start), (to, end)]) => {
                start
                    + ((end - start) as f64 * (number - from) as f64 / (to - from) as f64).clamp(-1e17, 1e17)
                        as Micros
            }
            _ => number * DEFAULT_INTERVAL,
        }
    };
    let numbers =
        probes.keys().next().zip(probes.keys().last()).into_iter().flat_map(|(&first, &last)| first..=last);
    // A slow reply's rounded time can put its sending a little before the last one's.
    let mut latest = Micros::MIN;
    numbers
        .map(|number| {
            latest = latest.max(time_of(number));
            (latest, probes.get(&number).and_then(|probe| probe.rtt))
        })
        .collect()
}
