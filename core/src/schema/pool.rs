//! Where one kind's entities lie in a table.

use core::marker::PhantomData;
use core::ops::{Deref, Range};

use bytemuck::{Pod, Zeroable};

use super::Cell;
use crate::ids::SlotNumber;

/// One kind's words in a table. They are stored by column: all entities' first cell, then all
/// entities' second. So rounding, coding and drawing are each one plain loop over like values.
///
/// An entity's *index* counts within its kind, and its *slot* through the whole table.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Columns {
    first_slot: u32,
    len: u32,
    first_word: u32,
    cells: u32,
}

impl Columns {
    /// How many entities there is room for.
    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline]
    pub const fn cells(&self) -> usize {
        self.cells as usize
    }

    #[inline]
    pub fn word(&self, cell: usize, index: usize) -> usize {
        self.first_word as usize + cell * self.len() + index
    }

    #[inline]
    pub fn column(&self, cell: usize, indices: &Range<usize>) -> Range<usize> {
        self.word(cell, indices.start)..self.word(cell, indices.end)
    }

    pub fn words(&self) -> Range<usize> {
        self.word(0, 0)..self.word(self.cells(), 0)
    }

    /// The places of one entity's words.
    pub fn entity(&self, index: usize) -> impl Iterator<Item = usize> {
        (0..self.cells()).map(move |cell| self.word(cell, index))
    }

    #[inline]
    pub fn entity_cells<'l>(&self, cells: &'l [Cell], index: usize) -> EntityCells<'l> {
        EntityCells {
            cells,
            first: self.word(0, index),
            stride: self.len(),
        }
    }

    pub fn copy_entity<T: Copy>(&self, table: &mut [T], from: usize, to: usize) {
        self.entity(from)
            .zip(self.entity(to))
            .for_each(|(from, to)| table[to] = table[from]);
    }
}

/// A kind's columns, in a table whose slots are of the sort `S`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Pool<S>(Columns, PhantomData<S>);

impl<S> Deref for Pool<S> {
    type Target = Columns;

    #[inline]
    fn deref(&self) -> &Columns {
        &self.0
    }
}

impl<S: SlotNumber> Pool<S> {
    pub(super) const EMPTY: Self = Self(
        Columns {
            first_slot: 0,
            len: 0,
            first_word: 0,
            cells: 0,
        },
        PhantomData,
    );

    /// The pool that follows this one in the table.
    pub(super) const fn next(&self, len: usize, cells: usize) -> Self {
        let columns = Columns {
            first_slot: self.0.first_slot + self.0.len,
            len: len as u32,
            first_word: self.0.first_word + self.0.cells * self.0.len,
            cells: cells as u32,
        };
        Self(columns, PhantomData)
    }

    /// For a `const fn`, which cannot use `Deref`.
    pub(super) const fn columns(&self) -> &Columns {
        &self.0
    }

    #[inline]
    pub fn slot(&self, index: usize) -> S {
        S::new(self.first_slot as usize + index)
    }

    #[inline]
    pub fn index(&self, slot: S) -> usize {
        slot.get() - self.first_slot as usize
    }

    #[inline]
    pub fn slots(&self) -> Range<S> {
        self.slots_of(&(0..self.len()))
    }

    #[inline]
    pub fn slots_of(&self, indices: &Range<usize>) -> Range<S> {
        self.slot(indices.start)..self.slot(indices.end)
    }
}

/// One entity's words in a table, which lie a column apart.
#[derive(Clone, Copy)]
pub(crate) struct EntityCells<'l> {
    pub cells: &'l [Cell],
    pub first: usize,
    pub stride: usize,
}

impl<'l> EntityCells<'l> {
    /// Visits each cell, with the place of its word.
    #[inline(always)]
    pub fn each(self, mut visit: impl FnMut(&'l Cell, usize)) {
        let mut place = self.first;
        for cell in self.cells {
            visit(cell, place);
            place += self.stride;
        }
    }
}
