//! The memory through which arguments and results are passed. `ts/core/instance.ts` has the same layout.

use core::fmt::{self, Write};

use foretick::parts::{Decay, Smoothing};
use foretick::raw::{self, Detail, ErrorClass, Listed, Named, Value};
use foretick::{Entity, Error, Micros, Player};

const NUMBERS: usize = 16_384;
/// Room for the largest record, with the engine's own cells.
const ROW: usize = 20_480;
/// Room for an index of every entity.
const BYTES: usize = 524_288;

pub struct Io<'m> {
    pub numbers: &'m mut [f64],
    /// One record's words.
    pub row: &'m mut [i32],
    /// Packets, text, or a list of indices.
    pub bytes: &'m mut [u8],
    /// How much of `bytes` this call has written as text.
    written: usize,
    /// How many details this call has given.
    details: usize,
}

impl Write for Io<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.bytes
            .get_mut(self.written..self.written + text.len())
            .ok_or(fmt::Error)?
            .copy_from_slice(text.as_bytes());
        self.written += text.len();
        Ok(())
    }
}

impl<'m> Io<'m> {
    pub const WORDS: usize = NUMBERS + ROW / 2 + BYTES / 8;

    pub fn new(memory: &'m mut [u64; Io::WORDS]) -> Self {
        let (numbers, rest) = memory.split_at_mut(NUMBERS);
        let (row, bytes) = rest.split_at_mut(ROW / 2);
        let numbers = bytemuck::cast_slice_mut(numbers);
        let row = bytemuck::cast_slice_mut(row);
        Self {
            numbers,
            row,
            bytes: bytemuck::cast_slice_mut(bytes),
            written: 0,
            details: 0,
        }
    }

    pub fn give(&mut self, numbers: &[f64]) {
        self.numbers[..numbers.len()].copy_from_slice(numbers);
    }

    /// Adds text to what the call gives, and returns the length so far.
    pub fn text(&mut self, text: &str) -> f64 {
        _ = self.write_str(text);
        self.written as f64
    }

    /// Adds a property to the object that the call gives: a letter for its sort, its name, `=`, any
    /// text and a zero, with one number beside.
    fn property(&mut self, sort: &str, name: &[&str], text: &str, number: f64) {
        self.text(sort);
        name.iter()
            .enumerate()
            .for_each(|(at, piece)| _ = write!(self, "{}{piece}", if at > 0 { "_" } else { "" }));
        ["=", text, "\0"]
            .iter()
            .for_each(|piece| _ = self.text(piece));
        self.numbers[self.details] = number;
        self.details += 1;
    }

    pub fn value(&mut self, name: &[&str], value: Value) {
        match value {
            Value::Flag(on) => self.property("f", name, "", on.into()),
            Value::Count(count) => self.property("n", name, "", count as f64),
            Value::MaybeCount(count) => {
                self.property("m", name, "", count.map_or(NONE, |count| count as f64))
            }
            Value::Number(number) => self.property("n", name, "", number),
            Value::Duration(time) => self.property("n", name, "", millis(time)),
            Value::MaybeDuration(time) => self.property("d", name, "", millis(time)),
            Value::Text(text) => self.property("t", name, text, 0.0),
            Value::Word(word) => self.property("w", name, word, 0.0),
            Value::Smoothing(_) => unreachable!("settings only come in"),
        }
    }

    pub fn detail(&mut self, detail: Detail) {
        match detail {
            Detail::Plain(name, value) => self.value(&[name], value),
            Detail::Subject { kind, entity } => {
                self.value(&["kind"], Value::Text(kind));
                self.value(&["subject"], Value::Count(entity.to_bits().into()));
            }
            Detail::Payload(payload) => {
                let record = raw::payload(&payload, self.row);
                self.value(&["record"], Value::Count(record as i64));
            }
            Detail::Explanation(_) => {}
        }
    }

    /// Gives it as an object, and returns the length of its text.
    pub fn finding(&mut self, finding: Option<foretick::Finding>) -> f64 {
        let Some(finding) = finding else { return NONE };
        self.value(&["type"], Value::Word(finding.name()));
        raw::describe_finding(&finding, &mut |detail| self.detail(detail));
        self.text("")
    }

    /// Gives statistics as an object, and returns the length of its text.
    pub fn listed(&mut self, figures: &impl Listed) -> f64 {
        figures.list(&mut |item| self.value(item.name, item.value));
        self.text("")
    }

    /// Gives the error's class and text, and returns NaN.
    pub fn fail(&mut self, error: &Error) -> f64 {
        self.written = 0;
        _ = write!(self, "{} {error}", ErrorClass::from(error).name());
        self.numbers[0] = self.written as f64;
        f64::NAN
    }
}

/// The numbers in turn. NaN stands for an option that was left out.
pub struct Numbers<'n>(pub core::slice::Iter<'n, f64>);

impl Numbers<'_> {
    pub fn next(&mut self) -> f64 {
        self.0.next().copied().unwrap_or(f64::NAN)
    }

    pub fn given(&mut self) -> Option<f64> {
        Some(self.next()).filter(|number| !number.is_nan())
    }

    /// The decay's index among its names, its time, and the two limits.
    pub fn smoothing(&mut self) -> Option<Smoothing> {
        let index = self.given();
        let [time, clamp, snap] = [0; 3].map(|_| self.next() as f32);
        let decays = [
            Decay::Off,
            Decay::Exponential(time / 1e3),
            Decay::Linear(time / 1e3),
        ];
        Some(
            Smoothing::new(Decay::pick(Decay::NAMES[index? as usize], decays)?).limits(clamp, snap),
        )
    }
}

/// JavaScript counts in milliseconds.
pub fn micros(millis: f64) -> Micros {
    (millis * 1e3 + 0.5_f64.copysign(millis)) as Micros
}

pub fn millis(time: impl Into<Option<Micros>>) -> f64 {
    time.into().map_or(NONE, |time| time as f64 / 1e3)
}

/// In place of a result that is missing.
pub const NONE: f64 = f64::NEG_INFINITY;

pub fn entity(number: f64) -> Entity {
    Entity::from_bits(number as u32)
}

pub fn player(number: f64) -> Player {
    Player(number as u16)
}

pub fn optional_player(number: f64) -> Option<Player> {
    (number >= 0.0).then(|| player(number))
}

pub fn player_number(player: Option<Player>) -> f64 {
    player.map_or(NONE, |player| player.0.into())
}

/// For a call with nothing to return.
pub fn done(result: Result<(), Error>) -> Result<f64, Error> {
    result.map(|()| 0.0)
}
