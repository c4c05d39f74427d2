//! Blending stored counts, for drawing and for rewinding alike.

use core::ops::Range;

use crate::math::{Angle, Blendable, Weights};
use crate::schema::{Blend, Cell, Class, Columns, TELEPORTS, word};
use crate::{Quat, Record, Vec3};

/// One kind's columns in some table.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'r> {
    words: &'r [i32],
    len: usize,
}

impl<'r> Rows<'r> {
    #[inline]
    pub fn new(table: &'r [i32], pool: &Columns) -> Self {
        Self { words: &table[pool.words()], len: pool.len() }
    }

    #[inline(always)]
    pub fn get(&self, cell: usize, index: usize) -> i32 {
        self.words[cell * self.len + index]
    }

    #[inline]
    pub fn column(&self, cell: usize) -> &'r [i32] {
        &self.words[cell * self.len..][..self.len]
    }

    #[inline]
    pub fn part(&self, cell: usize, indices: &Range<usize>) -> &'r [i32] {
        &self.column(cell)[indices.clone()]
    }

    /// Whether any of these entities' counts of teleports is not the one given.
    pub fn has_other_teleports(&self, indices: &Range<usize>, counts: &[i32]) -> bool {
        self.part(TELEPORTS, indices).iter().zip(counts).fold(0, |any, (own, other)| any | own ^ other) != 0
    }

    /// Copies some entities to the same indices of a pool in another table.
    pub fn copy_into(&self, indices: &Range<usize>, table: &mut [i32], pool: &Columns) {
        for cell in 0..pool.cells() {
            table[pool.column(cell, indices)].copy_from_slice(self.part(cell, indices));
        }
    }

    /// An entity's struct, from a table of words.
    #[inline]
    pub fn read<T: Record>(self, index: usize) -> T {
        read_entity(|cell| self.get(cell, index))
    }

    /// For a table of counts: the value that begins at `at`.
    pub fn blended<L: Blended>(self, cells: &[Cell], at: usize, index: usize) -> L {
        L::read(&cells[at], |part| cells[at].number(self.get(at + part, index)))
    }
}

/// An entity's struct, from a word for each cell.
#[inline]
pub(crate) fn read_entity<T: Record>(mut word_of: impl FnMut(usize) -> i32) -> T {
    let mut cell = TELEPORTS;
    T::read(&mut || {
        cell += 1;
        word_of(cell)
    })
}

/// A moment among stored states: `share` of the way from `from` to `to`. A curve also uses their neighbours.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'r> {
    pub before: Rows<'r>,
    pub from: Rows<'r>,
    pub to: Rows<'r>,
    pub after: Rows<'r>,
    /// Where fields that do not blend come from.
    pub stepped: Rows<'r>,
    pub share: f32,
    pub curve: Weights,
}

impl<'r> Sample<'r> {
    pub fn at_rest(rows: Rows<'r>) -> Self {
        Self::between(rows, rows, 0.0)
    }

    pub fn between(from: Rows<'r>, to: Rows<'r>, share: f32) -> Self {
        Self {
            before: from,
            from,
            to,
            after: to,
            stepped: to,
            share,
            curve: Weights { to: share, ..Weights::default() },
        }
    }

    /// Whether any of these entities teleported between the states used.
    pub fn crosses_teleport(&self, indices: &Range<usize>) -> bool {
        let counts = self.from.part(TELEPORTS, indices);
        let differs = |rows: &Rows, known: &Rows| {
            !core::ptr::eq(rows.words, known.words) && rows.has_other_teleports(indices, counts)
        };
        differs(&self.to, &self.from) || differs(&self.before, &self.from) || differs(&self.after, &self.to)
    }

    pub fn value<L: Blended>(&self, cells: &[Cell], at: usize, index: usize) -> L {
        let value_in = |rows: Rows| rows.blended::<L>(cells, at, index);
        if cells[at].blends(Blend::Hermite) {
            self.curve.apply([self.before, self.from, self.to, self.after].map(value_in))
        } else {
            value_in(self.from).lerp(value_in(self.to), self.share)
        }
    }

    pub fn word(&self, cells: &[Cell], at: usize, index: usize) -> i32 {
        let cell = &cells[at];
        if cell.blends(Blend::Step) {
            return cell.word(self.stepped.get(at, index));
        }
        let part = if cell.class == Class::QUAT { usize::from(cell.offset % 4) } else { 0 };
        for_blended!(cell, L => word(self.value::<L>(cells, at - part, index).within(cell).part(part)))
    }
}

/// A value that blends as one: a [`Scalar`], or a quaternion's four cells.
pub(crate) trait Blended: Blendable + PartialEq {
    const CELLS: usize = 1;
    const DELTA_CELLS: usize = 1;
    fn read(cell: &Cell, part: impl Fn(usize) -> f32) -> Self;
    fn part(self, part: usize) -> f32;
    fn read_delta(part: impl Fn(usize) -> f32) -> Self::Delta;
    fn delta_part(delta: Self::Delta, part: usize) -> f32;
    /// Kept to the field's range, which extrapolation could leave.
    fn within(self, _cell: &Cell) -> Self {
        self
    }
}

/// Runs `$body` with `$type` as the [`Blended`] type of a cell that blends.
macro_rules! for_blended {
    ($cell:expr, $type:ident => $body:expr) => {
        if $cell.class == $crate::schema::Class::QUAT {
            type $type = $crate::Quat;
            $body
        } else {
            type $type = $crate::world::Scalar;
            $body
        }
    };
}
pub(crate) use for_blended;

/// A real, one axis or an angle. One type serves them all, so that the drawing code is compiled once.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Scalar {
    value: f32,
    is_angle: bool,
}

impl Blendable for Scalar {
    type Delta = f32;

    fn minus(self, other: Self) -> f32 {
        if self.is_angle { Angle(self.value).minus(Angle(other.value)) } else { self.value - other.value }
    }

    fn plus(self, delta: f32) -> Self {
        Self {
            value: if self.is_angle { Angle(self.value).plus(delta).0 } else { self.value + delta },
            ..self
        }
    }
}

impl Blended for Scalar {
    fn read(cell: &Cell, part: impl Fn(usize) -> f32) -> Self {
        Self { value: part(0), is_angle: cell.class == Class::ANGLE }
    }

    fn part(self, _: usize) -> f32 {
        self.value
    }

    fn read_delta(part: impl Fn(usize) -> f32) -> f32 {
        part(0)
    }

    fn delta_part(delta: f32, _: usize) -> f32 {
        delta
    }

    fn within(self, cell: &Cell) -> Self {
        if self.is_angle { self } else { Self { value: cell.limit().apply(self.value), ..self } }
    }
}

impl Blended for Quat {
    const CELLS: usize = 4;
    const DELTA_CELLS: usize = 3;

    fn read(_: &Cell, part: impl Fn(usize) -> f32) -> Self {
        core::array::from_fn(part).into()
    }

    fn part(self, part: usize) -> f32 {
        <[f32; 4]>::from(self)[part]
    }

    fn read_delta(part: impl Fn(usize) -> f32) -> Vec3 {
        core::array::from_fn(part).into()
    }

    fn delta_part(delta: Vec3, part: usize) -> f32 {
        <[f32; 3]>::from(delta)[part]
    }
}
