use core::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use super::coding::{Coding, LAST_STEP, is_far};
use super::description::{Audience, Blend, Field, Type};
use super::field;
use super::rounding::{drop_bits, exponent, float, magnitude, nearest, to_count, word};
use crate::bits::FAVOURS_SPEED;
use crate::storage::{larger, smaller};

/// Fine enough that a walk of 0.1 m/s at 60 Hz is off by only 1%.
const DEFAULT_PRECISION: f32 = 1.0 / 16_384.0;
/// With a power of two as precision, every count that came from an `f32` goes back to one exactly.
const MAX_EXACT_COUNT: f32 = LAST_STEP as f32;
/// With any other precision, the round trip through `f32` is only sure up to here.
const MAX_COUNT: f32 = (1 << 21) as f32;

/// No angle has more than so many bits.
pub(super) const FINEST_ANGLE_BITS: u8 = 20;

pub(super) const fn angle_step(bits: u8) -> f32 {
    TAU / (1 << bits) as f32
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Class(u8);

impl Class {
    pub const WHOLE: Self = Self(0);
    pub const REAL: Self = Self(1);
    pub const ANGLE: Self = Self(2);
    pub const QUAT: Self = Self(3);
}

/// One 32-bit value of a record, with all that is needed to round, code and draw it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Cell {
    pub min: i32,
    pub max: i32,
    pub tolerance: i32,
    pub precision: f32,
    inverse: f32,
    /// The field's name, as an index into the layout's names.
    pub name: u16,
    /// In a list or an optional: how many cells before this one the innermost one's guard is.
    /// Otherwise zero.
    pub guard: u16,
    /// For a guard: the cells of one item. Otherwise zero.
    pub item_cells: u16,
    flags: u16,
    pub class: Class,
    /// The cells of the vector or quaternion that begins here, or zero in the middle of one.
    pub width: u8,
    /// The low bits that watchers are not sent.
    pub(super) shift: u8,
    /// The high bits that an angle does not use.
    wrap: u8,
    blend: u8,
    /// If the precision is a power of two: the exponent of the floats whose last bit is worth one
    /// step. Otherwise zero.
    last_bit: u8,
    /// Which axis of a vector or a quaternion this is.
    pub axis: u8,
    marks: u8,
}

impl Cell {
    const BUTTON: u16 = 1;
    const LATCHED: u16 = 2;
    const WATCHED: u16 = 4;
    const POSITION: u16 = 8;
    const SENT_TO_OWNER: u16 = 16;
    const SENT_TO_ALL: u16 = 32;
    const SUMMED: u16 = 64;
    const HELD: u16 = 128;
    const REFERENCE: u16 = 256;
    const ROTATION: u16 = 512;
    const RELAYED: u16 = 1024;
    const PLAYER: u16 = 2048;
    const UNSIGNED: u16 = 4096;
    const LONG: u16 = 8192;
    const BEGINS_WATCHED: u16 = 16_384;
    const ANCHOR: u16 = 32_768;

    const AMOUNT: u8 = 1;
    const SENT_TO_TEAM: u8 = 2;

    /// Compiles that `part` of the field's element. The field must have passed the schema's check.
    pub const fn new(field: &Field, part: usize) -> Self {
        let mut cell = Self::of_type(field, part);
        let is_rounded = field.of.is_rounded();
        if let Some(coarse) = field.watch_precision {
            let steps = larger((coarse * cell.inverse * 1.000_001) as usize, 1);
            cell.shift = smaller(steps.ilog2() as usize, 30 - cell.wrap as usize) as u8;
        }
        cell.tolerance = match field.tolerance {
            Some(difference) => (difference * cell.inverse * 1.000_001) as i32,
            None => (cell.class.0 != Class::WHOLE.0) as i32,
        };
        cell.blend = match (field.blend, field.of) {
            (Some(blend), _) => blend,
            (None, Type::Real | Type::Vec2 | Type::Vec3) => Blend::Linear,
            (None, Type::Angle) => Blend::Angle,
            (None, Type::Quat) => Blend::Slerp,
            (None, _) => Blend::Step,
        } as u8;
        cell.width = match (is_rounded, part) {
            (false, _) => 1,
            (true, 0) => field.width() as u8,
            (true, _) => 0,
        };
        cell.axis = if is_rounded { part as u8 } else { 0 };
        cell.marks = (matches!(field.of, Type::Integer(..) | Type::Uint32) as u8 * Self::AMOUNT)
            | (matches!(field.audience, Audience::Team) as u8 * Self::SENT_TO_TEAM);
        cell.flags = Self::flags_for(field, part);
        cell
    }

    /// A cell that has only its class, range and precision.
    const fn of_type(field: &Field, part: usize) -> Self {
        match (field.of, part) {
            (Type::Bool | Type::Button | Type::Trigger, _) => Self::whole(0, 1),
            (Type::Integer(min, max), _) => Self::whole(min, max),
            (Type::Choice(names), _) => Self::whole(0, smaller(names.len(), 1 << 30) as i32 - 1),
            (Type::Text(bytes) | Type::Bytes(bytes), 0) => {
                Self::whole(0, smaller(bytes, 1 << 30) as i32)
            }
            (
                Type::Entity
                | Type::Text(_)
                | Type::Bytes(_)
                | Type::Uint32
                | Type::Int64
                | Type::Uint64,
                _,
            ) => Self::whole(i32::MIN, i32::MAX),
            (Type::Player, _) | (Type::RootMotion, 1) => Self::whole(0, u16::MAX as i32),
            // Its members have the cells.
            (Type::Record(_), _) => Self::whole(0, 0),
            (Type::RootMotion, 0) => Self::whole(0, 256),
            (Type::Angle, _) | (Type::RootMotion, 2) => Self::angle(field.precision),
            (Type::Real | Type::Vec2 | Type::Vec3 | Type::RootMotion, _) => {
                Self::real(field.precision, field.range)
            }
            (Type::Quat, _) => Self {
                class: Class::QUAT,
                ..Self::real(field.precision, Some((-1.0, 1.0)))
            },
        }
    }

    const fn flags_for(field: &Field, part: usize) -> u16 {
        let of_type = match field.of {
            Type::Trigger if part == 0 => Self::HELD,
            Type::Button | Type::Trigger => Self::BUTTON,
            Type::Entity => Self::REFERENCE,
            Type::Player => Self::PLAYER,
            Type::Uint32 => Self::UNSIGNED,
            _ if field.is_long() => Self::LONG,
            _ => 0,
        };
        let of_audience = match field.audience {
            Audience::All => Self::SENT_TO_ALL | Self::SENT_TO_OWNER,
            Audience::Owner | Audience::Team => Self::SENT_TO_OWNER,
            Audience::Server => 0,
        };
        of_type
            | of_audience
            | (field.latched as u16 * Self::LATCHED)
            | (field.summed as u16 * Self::SUMMED)
            | (field.rotation as u16 * Self::ROTATION)
            | (field.relayed as u16 * Self::RELAYED)
            | (field.notify as u16 * Self::WATCHED)
            | (field.position as u16 * Self::POSITION)
    }

    /// The length of a list of that field's, whose items take so many cells each.
    pub(super) const fn guard(field: &Field, capacity: usize, item_cells: usize) -> Self {
        let Field {
            audience,
            latched,
            notify,
            relayed,
            ..
        } = *field;
        let length = Field {
            audience,
            latched,
            notify,
            relayed,
            ..field::integer(0, capacity as i32)
        };
        Self {
            item_cells: item_cells as u16,
            ..Self::new(&length, 0)
        }
    }

    pub(super) const fn begin_watched(&mut self) {
        self.flags |= Self::BEGINS_WATCHED;
    }

    pub(super) const fn mark_as_anchor(&mut self) {
        self.flags |= Self::ANCHOR;
    }

    pub(super) const fn whole(min: i32, max: i32) -> Self {
        Self {
            min,
            max,
            precision: 1.0,
            inverse: 1.0,
            tolerance: 0,
            name: 0,
            guard: 0,
            item_cells: 0,
            flags: 0,
            class: Class::WHOLE,
            width: 0,
            shift: 0,
            wrap: 0,
            blend: 0,
            last_bit: 0,
            axis: 0,
            marks: 0,
        }
    }

    const fn real(precision: Option<f32>, range: Option<(f32, f32)>) -> Self {
        let precision = if let Some(precision) = precision {
            precision
        } else {
            DEFAULT_PRECISION
        };
        let inverse = 1.0 / precision;
        let is_binary = precision.to_bits() << 9 == 0;
        let last_bit = if is_binary {
            exponent(precision) + 23
        } else {
            0
        };
        let cell = Self {
            precision,
            inverse,
            class: Class::REAL,
            last_bit,
            ..Self::whole(0, 0)
        };
        match range {
            Some((min, max)) => Self {
                min: nearest(min * inverse) as i32,
                max: nearest(max * inverse) as i32,
                ..cell
            },
            None => {
                let furthest = cell.far_count(word(f32::MAX));
                Self {
                    min: -furthest,
                    max: furthest,
                    ..cell
                }
            }
        }
    }

    /// Whether it is a real that was given no range.
    #[inline]
    pub const fn is_unbounded(&self) -> bool {
        self.class.0 == Class::REAL.0 && is_far(self.max)
    }

    /// The same cell, but that a real with no range stops at its last step: at 32,768 by default.
    pub const fn bounded(self) -> Self {
        if self.is_unbounded() {
            Self {
                min: -self.steps(),
                max: self.steps(),
                ..self
            }
        } else {
            self
        }
    }

    /// How many steps of its precision a real can take from zero.
    #[inline]
    pub(super) const fn steps(&self) -> i32 {
        if self.last_bit != 0 {
            MAX_EXACT_COUNT as i32
        } else {
            MAX_COUNT as i32
        }
    }

    /// The word of a real's last step.
    #[inline]
    const fn edge(&self) -> i32 {
        word(self.precision) + ((self.steps().ilog2() as i32) << (f32::MANTISSA_DIGITS - 1))
    }

    /// The count for a word that is beyond the last step.
    const fn far_count(&self, word: i32) -> i32 {
        word.signum() * (magnitude(word) - self.edge() + LAST_STEP)
    }

    /// Whether all of these counts are steps of the precision, and so can be blended as they are.
    #[inline]
    pub fn are_steps(&self, counts: &[i32]) -> bool {
        // With no comparison in it, the loop vectorises. The last step itself is taken for far.
        let from_lowest = counts
            .iter()
            .map(|count| count.wrapping_add(LAST_STEP) as u32);
        !self.is_unbounded() || from_lowest.fold(0, |all, it| all | it) < 2 * LAST_STEP as u32
    }

    const fn angle(wanted: Option<f32>) -> Self {
        let mut bits = 16;
        if let Some(wanted) = wanted {
            bits = 2;
            while bits < FINEST_ANGLE_BITS && angle_step(bits) > wanted {
                bits += 1;
            }
        }
        let half = 1 << (bits - 1);
        let precision = angle_step(bits);
        Self {
            precision,
            inverse: 1.0 / precision,
            class: Class::ANGLE,
            wrap: 32 - bits,
            ..Self::whole(-half, half - 1)
        }
    }

    /// The count for a finite word, and whether that had to be clamped.
    #[inline]
    pub fn round(&self, word: i32) -> (i32, bool) {
        let count = match self.class {
            Class::WHOLE => word,
            Class::REAL if magnitude(word) > self.edge() => self.far_count(word),
            _ => (nearest(float(word) * self.inverse) as i32) << self.wrap >> self.wrap,
        };
        let clamped = count.max(self.min).min(self.max);
        (clamped, clamped != count)
    }

    /// The count for a finite word of any size. `fraction` keeps what rounding leaves over, from
    /// call to call.
    pub fn round_carrying(&self, word: i32, fraction: &mut f32) -> i32 {
        if self.class == Class::WHOLE {
            return word;
        }
        let exact = Limit(-MAX_EXACT_COUNT, MAX_EXACT_COUNT).apply(float(word) * self.inverse);
        *fraction += exact - nearest(exact);
        let carry = nearest(*fraction);
        *fraction -= carry;
        nearest(exact) as i32 + carry as i32
    }

    /// As [`round_all`](Self::round_all), for one word. It has no arithmetic on floats in the
    /// common case, which keeps a replay within a microcontroller's frame; `round_all` vectorises,
    /// for a server's tables.
    pub fn round_one(&self, word: &mut i32, count: &mut i32) -> u32 {
        match drop_bits(*word, self.last_bit) {
            Some(both) if self.min <= both.0 && both.0 <= self.max => {
                (*count, *word) = both;
                0
            }
            _ => {
                let (rounded, was_clamped) = self.round(*word);
                *word = self.word(rounded);
                *count = rounded;
                was_clamped.into()
            }
        }
    }

    /// Rounds a column of finite words in place, gives their counts, and returns how many were
    /// clamped.
    pub fn round_all(&self, words: &mut [i32], counts: &mut [i32]) -> u32 {
        let mut clamped = 0;
        // With a local copy the compiler knows that the stores do not change the cell, and
        // vectorises.
        let cell = *self;
        let edge = cell.edge();
        let has_far = cell.is_unbounded()
            && words
                .iter()
                .fold(false, |any, &it| any | (magnitude(it) > edge));
        let pairs = words.iter_mut().zip(counts);
        if cell.class == Class::REAL && !has_far {
            let min = cell.min as f32;
            let max = cell.max as f32;
            for (value, count) in pairs {
                let free = nearest(float(*value) * cell.inverse);
                let rounded = if free > min { free } else { min };
                let rounded = if rounded < max { rounded } else { max };
                let whole = to_count(rounded);
                *value = word(cell.scaled(whole as f32));
                *count = whole;
                clamped += u32::from(rounded != free);
            }
            return clamped;
        }
        for (word, count) in pairs {
            let (rounded, was_clamped) = cell.round(*word);
            *word = cell.word(rounded);
            *count = rounded;
            clamped += u32::from(was_clamped);
        }
        clamped
    }

    pub fn words_from(&self, counts: &[i32], words: &mut [i32]) {
        let pairs = words.iter_mut().zip(counts);
        if FAVOURS_SPEED && self.class == Class::REAL && self.are_steps(counts) {
            // With nothing to decide in it, the loop vectorises.
            let cell = *self;
            return pairs.for_each(|(place, &count)| *place = word(cell.scaled(count as f32)));
        }
        pairs.for_each(|(word, &count)| *word = self.word(count));
    }

    #[inline(always)]
    pub fn word(&self, count: i32) -> i32 {
        if self.class == Class::WHOLE {
            count
        } else {
            word(self.number(count))
        }
    }

    #[inline]
    pub fn number(&self, count: i32) -> f32 {
        if is_far(count) {
            return float(
                count & i32::MIN
                    | count
                        .wrapping_abs()
                        .wrapping_sub(LAST_STEP)
                        .wrapping_add(self.edge()),
            );
        }
        self.scaled(count as f32)
    }

    /// A number of counts, which need not be whole, in the field's unit.
    #[inline(always)]
    pub fn scaled(&self, counts: f32) -> f32 {
        counts * self.precision
    }

    /// The field's range, to which a drawn value is kept, since extrapolation could leave it.
    pub fn limit(&self) -> Limit {
        Limit(self.number(self.min), self.number(self.max))
    }

    /// Whether a prediction is near enough to the truth to need no replay.
    pub fn tolerates(&self, predicted: i32, actual: i32) -> bool {
        if !self.are_steps(&[predicted, actual]) {
            return (self.number(actual) - self.number(predicted)).abs()
                <= self.scaled(self.tolerance as f32);
        }
        self.coding(false)
            .wrapped(actual.wrapping_sub(predicted))
            .unsigned_abs()
            <= self.tolerance as u32
    }

    /// `count`, moved as far as it is `from` one count `to` another.
    pub fn moved(&self, count: i32, from: i32, to: i32) -> i32 {
        let moved = self
            .coding(false)
            .wrapped(count.wrapping_add(to.wrapping_sub(from)));
        if self.class == Class::REAL && [count, from, to, moved].into_iter().any(is_far) {
            return self
                .round(word(
                    self.number(count) + (self.number(to) - self.number(from)),
                ))
                .0;
        }
        moved
    }

    /// A count as people should read it. Whole numbers stay exact.
    pub fn shown(&self, count: i32) -> f64 {
        match self.class {
            Class::WHOLE if self.flags & Self::UNSIGNED != 0 => (count as u32).into(),
            Class::WHOLE => (count - i32::from(self.is_player())).into(),
            _ => self.number(count).into(),
        }
    }

    #[inline(always)]
    pub fn is_finite(&self, word: i32) -> bool {
        (word as u32) << 1 < 0xff << 24 || self.class == Class::WHOLE
    }

    /// The count before anything is written: zero where the range allows, and no rotation.
    pub fn initial(&self) -> i32 {
        if self.class == Class::QUAT && self.axis == 3 {
            self.max
        } else {
            self.min.max(0).min(self.max)
        }
    }

    #[inline]
    pub const fn coding(&self, coarse: bool) -> Coding {
        let shift = if coarse { self.shift as u32 } else { 0 };
        if self.is_summed() {
            // What travels is a running total, which wraps.
            return Coding::PLAIN;
        }
        if matches!(self.class, Class::ANGLE) {
            return Coding {
                min: self.min >> shift,
                max: self.max >> shift,
                shift,
                wrap: self.wrap as u32 + shift,
            };
        }
        let unlimited = Coding {
            min: 0,
            max: 0,
            shift,
            wrap: 0,
        };
        Coding {
            min: unlimited.coarsen(self.min),
            max: unlimited.coarsen(self.max),
            ..unlimited
        }
    }

    pub const fn blends(&self, blend: Blend) -> bool {
        self.blend == blend as u8
    }

    pub const fn is_sent(&self, to_owner: bool) -> bool {
        self.flags
            & if to_owner {
                Self::SENT_TO_OWNER
            } else {
                Self::SENT_TO_ALL
            }
            != 0
    }

    /// Whether the owner's team-mates are sent it, although other players are not.
    pub const fn is_for_team(&self) -> bool {
        self.marks & Self::SENT_TO_TEAM != 0
    }

    /// Whether it is an integer that counts something, and not a name such as a choice or a player.
    pub fn is_amount(&self) -> bool {
        self.marks & Self::AMOUNT != 0
    }

    pub const fn is_button(&self) -> bool {
        self.flags & Self::BUTTON != 0
    }

    pub const fn is_summed(&self) -> bool {
        self.flags & Self::SUMMED != 0
    }

    /// Whether what it gives is added up, and taken by the steps once: a button or a summed value.
    pub fn is_counted(&self) -> bool {
        self.flags & (Self::BUTTON | Self::SUMMED) != 0
    }

    /// Whether a trigger begins here: this cell says that it is held, and the next two are buttons
    /// for its edges.
    pub fn begins_trigger(&self) -> bool {
        self.flags & Self::HELD != 0
    }

    pub const fn is_reference(&self) -> bool {
        self.flags & Self::REFERENCE != 0
    }

    pub const fn is_rotation(&self) -> bool {
        self.flags & Self::ROTATION != 0
    }

    /// Whether it holds some of the owner's input, for the other clients that step the entity.
    pub fn is_relayed(&self) -> bool {
        self.flags & Self::RELAYED != 0
    }

    pub fn is_owner_only(&self) -> bool {
        self.is_sent(true) && !self.is_sent(false)
    }

    pub const fn turns(&self) -> bool {
        matches!(self.class, Class::ANGLE | Class::QUAT)
    }

    pub fn is_latched(&self) -> bool {
        self.flags & Self::LATCHED != 0
    }

    pub fn is_watched(&self) -> bool {
        self.flags & Self::WATCHED != 0
    }

    /// Whether a field that was marked as watched begins here. It ends before the next such, or an
    /// unwatched cell.
    pub fn begins_watched(&self) -> bool {
        self.flags & Self::BEGINS_WATCHED != 0
    }

    pub const fn is_player(&self) -> bool {
        self.flags & Self::PLAYER != 0
    }

    /// Whether it is the length of long text or bytes.
    pub fn is_long(&self) -> bool {
        self.flags & Self::LONG != 0
    }

    /// Whether it is in a list or an optional.
    #[inline]
    pub const fn is_guarded(&self) -> bool {
        self.guard != 0
    }

    /// Whether it says what the position is measured from, so that the two must be drawn from the
    /// same state.
    pub fn is_anchor(&self) -> bool {
        self.flags & Self::ANCHOR != 0
    }

    pub const fn is_position(&self) -> bool {
        self.flags & Self::POSITION != 0
    }

    /// Whether a value that blends as one begins here: an axis, an angle or a quaternion.
    pub fn begins_blended(&self) -> bool {
        !self.blends(Blend::Step) && (self.class != Class::QUAT || self.width != 0)
    }

    pub const fn begins_quat(&self) -> bool {
        matches!(self.class, Class::QUAT) && self.width != 0
    }
}

/// A field's range, applied in a way that compiles to two vector instructions.
#[derive(Clone, Copy)]
pub(crate) struct Limit(f32, f32);

impl Limit {
    /// From one value to another, and `slack` beyond each.
    pub fn around(a: f32, b: f32, slack: f32) -> Self {
        if a < b {
            Self(a - slack, b + slack)
        } else {
            Self(b - slack, a + slack)
        }
    }

    #[inline]
    pub fn apply(self, value: f32) -> f32 {
        let value = if value > self.0 { value } else { self.0 };
        if value < self.1 { value } else { self.1 }
    }
}

#[cfg(test)]
#[test]
fn rounding_one_word_agrees_with_rounding_a_column() {
    let mut random = crate::Random::new(1);
    let fields = [
        field::real(),
        field::real().precision(0.01),
        field::real().precision(0.25).range(-3.0, 64.0),
        field::angle(),
        field::integer(-5, 900),
    ];
    for cell in fields.map(|field| Cell::new(&field, 0)) {
        for _ in 0..200_000 {
            // Few mantissa bits make ties.
            let mantissa = random.next_u64() as u32 & 0x807f_ffff & u32::MAX << random.below(24);
            let given = (mantissa | (100 + random.below(60)) << 23) as i32;
            let mut word = given;
            let mut count = 0;
            let clamped = cell.round_one(&mut word, &mut count);
            let mut words = [given];
            let mut counts = [0];
            assert_eq!(
                (cell.round_all(&mut words, &mut counts), words[0], counts[0]),
                (clamped, word, count)
            );
        }
    }
}
