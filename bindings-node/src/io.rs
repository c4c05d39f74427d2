//! The start of a unit's memory, where arguments and results are passed. `ts/unit.ts` mirrors it.

use foretick::{Entity, Error, Micros, Name, Player, raw};

const NUMBERS: usize = 16_384;
const ROW: usize = 1024;
/// Room for an index of every entity.
const BYTES: usize = 131_072;

pub struct Io {
    pub numbers: &'static mut [f64],
    /// One record's words.
    pub row: &'static mut [i32],
    /// Packets, text, or a list of indices.
    pub bytes: &'static mut [u8],
    origin: usize,
}

impl Io {
    pub const WORDS: usize = NUMBERS + ROW / 2 + BYTES / 8;

    pub fn new(memory: &'static mut [u64], origin: usize) -> Self {
        let (numbers, rest) = memory.split_at_mut(NUMBERS);
        let (row, bytes) = rest.split_at_mut(ROW / 2);
        let (numbers, row) = (bytemuck::cast_slice_mut(numbers), bytemuck::cast_slice_mut(row));
        Self { numbers, row, bytes: bytemuck::cast_slice_mut(bytes), origin }
    }

    /// Where JavaScript finds a slice of the unit's memory.
    pub fn offset<T>(&self, slice: &[T]) -> f64 {
        (slice.as_ptr() as usize - self.origin) as f64
    }

    pub fn give(&mut self, numbers: &[f64]) {
        self.numbers[..numbers.len()].copy_from_slice(numbers);
    }

    /// Writes text from byte `at` on, and returns where it ends.
    fn write(&mut self, at: usize, text: &[u8]) -> usize {
        self.bytes[at..][..text.len()].copy_from_slice(text);
        at + text.len()
    }

    /// Gives text, and returns its length.
    pub fn text(&mut self, text: &str) -> f64 {
        self.write(0, text.as_bytes()) as f64
    }

    /// Gives two names with a zero between, and returns their length.
    pub fn names(&mut self, first: &Name, second: &Name) -> f64 {
        [raw::name_text(first), b"\0", raw::name_text(second)].iter().fold(0, |at, text| self.write(at, text))
            as f64
    }

    /// Gives the error's code and text, and returns NaN.
    pub fn fail(&mut self, error: &Error) -> f64 {
        let code = match error {
            Error::Schema { .. } | Error::TooLargeForPacket { .. } | Error::NotInSchema { .. } => "schema",
            Error::Setting { .. } => "setting",
            Error::NotFinite { .. }
            | Error::TooLong { .. }
            | Error::WrongKind { .. }
            | Error::UnknownPlayer(_) => "value",
            Error::TableFull { .. } => "tableFull",
            Error::QueueFull { .. } => "queueFull",
            Error::PredictedTooLarge { .. } => "predictedTooLarge",
            Error::StaleEntity(_) => "staleEntity",
            Error::ReadOnly { .. } => "readOnly",
            Error::Refused(_) => "refused",
            #[cfg(feature = "full")]
            Error::Session(_) => "refused",
            _ => "notAllowed",
        };
        let mut end = [code, " "].iter().fold(0, |at, text| self.write(at, text.as_bytes()));
        raw::error_text(error, &mut |text| end = self.write(end, text));
        self.numbers[0] = end as f64;
        f64::NAN
    }
}

/// Gives named numbers for JavaScript to make an object of, and returns the length of the names.
macro_rules! figures {
    ($io:expr, $($name:ident: $value:expr),+ $(,)?) => {{
        $io.give(&[$($value as f64),+]);
        $io.text(stringify!($($name)+))
    }};
}
pub(crate) use figures;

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
