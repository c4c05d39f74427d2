//! Reading stored counts, and a moment among them.

use core::ops::Range;

use super::Blended;
use crate::AnyRecord;
use crate::bits::FAVOURS_SPEED;
use crate::math::Weights;
use crate::schema::{Cell, Columns, TELEPORTS};

/// An entity of more cells than this probably has a list.
const WIDE: usize = 64;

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
        assert!(indices.end <= self.len);
        let first = cell * self.len;
        &self.words[first + indices.start..first + indices.end]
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
            let column = pool.column(cell, indices);
            // Most of a long list's room is never used. Unless it is written, a host never maps it.
            if FAVOURS_SPEED
                && pool.cells() > WIDE
                && table[column.clone()] == *self.part(cell, indices)
            {
                continue;
            }
            // On a microcontroller, a call to copy one word costs ten times the copy.
            if indices.len() == 1 {
                table[column.start] = self.get(cell, indices.start);
            } else {
                table[column].copy_from_slice(self.part(cell, indices));
            }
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

/// A moment among stored states: `share` of the way from `from` to `to`. A curve also uses their
/// neighbours.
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
    /// How far a curve may leave the span between `from` and `to`, as a share of the change before
    /// it.
    pub slack: f32,
    pub spin: Option<Spin<'r>>,
}

/// Two earlier states that are closer together than a sample's. Across a gap a rotation may have
/// gone the long way round, or several times round, and they tell how fast it was turning.
#[derive(Clone, Copy)]
pub(crate) struct Spin<'r> {
    pub older: Rows<'r>,
    pub newer: Rows<'r>,
    /// How many times as far apart the sample's states are.
    pub times: f32,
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
}
