//! Blending stored counts, for drawing and for rewinding alike.

use core::f32::consts::FRAC_PI_2;
use core::ops::Range;

use super::items::is_another_item;
use crate::math::{Angle, Blendable, Vector, Weights};
use crate::schema::{Blend, Cell, Class, Columns, Limit, TELEPORTS, word};
use crate::{AnyRecord, Quat, Vec3};

/// One kind's columns in some table.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'r> {
    words: &'r [i32],
    len: usize,
}

impl<'r> Rows<'r> {
    #[inline]
    pub fn new(table: &'r [i32], pool: &Columns) -> Self {
        Self {
            words: &table[pool.words()],
            len: pool.len(),
        }
    }

    /// One entity's counts, as the entity at index 0.
    pub fn of_one(counts: &'r [i32]) -> Self {
        Self {
            words: counts,
            len: 1,
        }
    }

    /// The entity at `index`, to [`get`](Self::get) as that at index 0.
    pub fn only(self, index: usize) -> Self {
        Self {
            words: &self.words[index..],
            ..self
        }
    }

    /// Without the cells before `first`.
    pub fn after(self, first: usize) -> Self {
        Self {
            words: self.words.get(first * self.len..).unwrap_or_default(),
            ..self
        }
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
        self.part(TELEPORTS, indices)
            .iter()
            .zip(counts)
            .fold(0, |any, (own, other)| any | own ^ other)
            != 0
    }

    /// Copies some entities to the same indices of a pool in another table.
    pub fn copy_into(&self, indices: &Range<usize>, table: &mut [i32], pool: &Columns) {
        for cell in 0..pool.cells() {
            table[pool.column(cell, indices)].copy_from_slice(self.part(cell, indices));
        }
    }

    /// An entity's struct, from a table of words.
    #[inline]
    pub fn read<T: AnyRecord>(self, index: usize) -> T {
        read_entity(|cell| self.get(cell, index))
    }

    /// For a table of counts: the value that begins at `at`.
    pub fn blended<L: Blended>(self, cells: &[Cell], at: usize, index: usize) -> L {
        L::read(&cells[at], |part| {
            cells[at].number(self.get(at + part, index))
        })
    }
}

/// An entity's struct, from a word for each cell.
#[inline]
pub(crate) fn read_entity<T: AnyRecord>(mut word_of: impl FnMut(usize) -> i32) -> T {
    let mut cell = TELEPORTS;
    let mut next = || {
        cell += 1;
        word_of(cell)
    };
    T::read_fields(&mut next, &[])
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
    /// How far a curve may leave the span between `from` and `to`, as a share of the change before it.
    pub slack: f32,
    pub spin: Option<Spin<'r>>,
}

/// Two earlier states that are closer together than a sample's. Across a gap a rotation may have gone the long
/// way round, or several times round, and they tell how fast it was turning.
#[derive(Clone, Copy)]
pub(crate) struct Spin<'r> {
    pub older: Rows<'r>,
    pub newer: Rows<'r>,
    /// How many times as far apart the sample's states are.
    pub times: f32,
}

/// A rotation is taken to have kept its pace if that explains where it ended to within this share.
const STEADY_WITHIN: f32 = 1.0 / 16.0;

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
            curve: Weights {
                to: share,
                ..Weights::default()
            },
            slack: 0.0,
            spin: None,
        }
    }

    /// As [`Rows::only`].
    pub fn only(mut self, index: usize) -> Self {
        let spin = self
            .spin
            .iter_mut()
            .flat_map(|spin| [&mut spin.older, &mut spin.newer]);
        let states = [
            &mut self.before,
            &mut self.from,
            &mut self.to,
            &mut self.after,
            &mut self.stepped,
        ];
        states
            .into_iter()
            .chain(spin)
            .for_each(|rows| *rows = rows.only(index));
        self
    }

    /// Whether any of these entities teleported between the states used.
    pub fn crosses_teleport(&self, indices: &Range<usize>) -> bool {
        let counts = self.from.part(TELEPORTS, indices);
        let differs = |rows: &Rows, known: &Rows| {
            !core::ptr::eq(rows.words, known.words) && rows.has_other_teleports(indices, counts)
        };
        differs(&self.to, &self.from)
            || differs(&self.before, &self.from)
            || differs(&self.after, &self.to)
    }

    /// Whether these cells of a list's item belong to another item in some of the states used.
    fn crosses_edit(&self, cells: &[Cell], value: Range<usize>, index: usize) -> bool {
        [
            (self.before, self.from),
            (self.from, self.to),
            (self.to, self.after),
        ]
        .iter()
        .any(|(old, new)| {
            let (old, new) = (|at| old.get(at, index), |at| new.get(at, index));
            value.clone().any(|at| old(at) != new(at))
                && is_another_item(cells, value.start, &old, &new)
        })
    }

    pub fn value<L: Blended>(&self, cells: &[Cell], at: usize, index: usize) -> L {
        let value_in = |rows: Rows| rows.blended::<L>(cells, at, index);
        if cells[at].is_guarded() && self.crosses_edit(cells, at..at + L::CELLS, index) {
            return value_in(self.stepped);
        }
        let (from, to) = (value_in(self.from), value_in(self.to));
        if cells[at].blends(Blend::Hermite) {
            let before = value_in(self.before);
            let value = self.curve.apply([before, from, to, value_in(self.after)]);
            // Unchecked, a curve swings past a sudden stop, and the further the rarer snapshots are.
            let change = |a: L, b: L| (a.part(0) - b.part(0)).abs();
            let slack = (change(before, from) * self.slack).min(change(from, to) / 4.0);
            let limit = Limit::around(from.part(0), to.part(0), slack);
            return if self.share > 1.0 {
                value
            } else {
                L::read(&cells[at], |_| limit.apply(value.part(0)))
            };
        }
        match self.steady_turn::<L>(cells, at, index) {
            Some((expected, miss)) => from.plus(expected * self.share).plus(miss * self.share),
            None => from.lerp(to, self.share),
        }
    }

    /// For a rotation that has kept up a fast pace across a gap: how far that pace takes it, and what is left over.
    pub fn steady_turn<L: Blended>(
        &self,
        cells: &[Cell],
        at: usize,
        index: usize,
    ) -> Option<(L::Delta, L::Delta)> {
        let Spin {
            older,
            newer,
            times,
        } = self.spin.filter(|_| cells[at].turns())?;
        let value_in = |rows: Rows| rows.blended::<L>(cells, at, index);
        let expected = value_in(newer).minus(value_in(older)) * times;
        let miss = value_in(self.to).minus(value_in(self.from).plus(expected));
        let size = expected.length_squared();
        let is_steady = miss.length_squared() < size * (STEADY_WITHIN * STEADY_WITHIN);
        (size > FRAC_PI_2 * FRAC_PI_2 && is_steady).then_some((expected, miss))
    }

    /// As [`word`](Self::word) for a cell that blends in a straight line, from what a watcher is sent of it.
    pub fn coarse_word(&self, cells: &[Cell], at: usize, index: usize) -> i32 {
        let (cell, coding) = (&cells[at], cells[at].coding(true));
        let sent = |rows: Rows| cell.number(coding.restore(coding.coarsen(rows.get(at, index))));
        word(
            cell.limit()
                .apply(sent(self.from).lerp(sent(self.to), self.share)),
        )
    }

    pub fn word(&self, cells: &[Cell], at: usize, index: usize) -> i32 {
        let cell = &cells[at];
        if cell.blends(Blend::Step) {
            return cell.word(self.stepped.get(at, index));
        }
        let part = if cell.class == Class::QUAT {
            usize::from(cell.axis)
        } else {
            0
        };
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
        if self.is_angle {
            Angle(self.value).minus(Angle(other.value))
        } else {
            self.value - other.value
        }
    }

    fn plus(self, delta: f32) -> Self {
        Self {
            value: if self.is_angle {
                Angle(self.value).plus(delta).0
            } else {
                self.value + delta
            },
            ..self
        }
    }
}

impl Blended for Scalar {
    fn read(cell: &Cell, part: impl Fn(usize) -> f32) -> Self {
        Self {
            value: part(0),
            is_angle: cell.class == Class::ANGLE,
        }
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
        if self.is_angle {
            self
        } else {
            Self {
                value: cell.limit().apply(self.value),
                ..self
            }
        }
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
