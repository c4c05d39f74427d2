//! Rounding what a step wrote, or going back to the counts from before it.
//!
//! A server steps everything, so it goes by columns, which vectorise. A client steps a few entities among
//! many, so it goes by entities.

use super::Table;
use crate::Error;
use crate::schema::{Class, Layout, Strip, settle_quat};

/// Where a NaN or an infinity is. Every step returns one or none, so it is kept smaller than an [`Error`].
#[derive(Clone, Copy)]
pub(crate) struct NotFinite {
    kind: usize,
    cell: usize,
}

impl NotFinite {
    pub fn error(self, layout: &Layout) -> Error {
        let kind = &layout.kinds()[self.kind];
        layout.not_finite(kind, &layout.cells(kind)[self.cell])
    }
}

/// The entities that one side's step can write. It is a type so that a client does not link a server's loops.
pub(crate) trait Writable {
    fn check(table: &Table, layout: &Layout) -> Result<(), NotFinite>;
    /// Rounds the words, and makes them the counts.
    fn round(table: &mut Table, layout: &Layout);
    /// Sets the words from the counts.
    fn restore(table: &mut Table, layout: &Layout);
}

impl Table<'_> {
    /// Rounds what was written and keeps it. If a binding wrote a word that is not finite, nothing is kept.
    pub fn commit<W: Writable>(&mut self, layout: &Layout) -> Result<(), NotFinite> {
        self.list_stepped();
        if self.is_touched {
            // Only the bindings write words directly. A struct is checked as it is stored.
            if cfg!(feature = "unstable-bindings") {
                W::check(self, layout).inspect_err(|_| self.abort::<W>(layout))?;
            }
            W::round(self, layout);
        }
        self.is_touched = false;
        self.save_listed_slots();
        Ok(())
    }

    /// Goes back to the last commit.
    pub fn abort<W: Writable>(&mut self, layout: &Layout) {
        self.restore_slots();
        if core::mem::take(&mut self.is_touched) {
            W::restore(self, layout);
        }
    }

    /// Sets one entity's words from its counts.
    pub fn restore_entity(&mut self, layout: &Layout, slot: usize) {
        let strip = self.strip(layout, slot);
        let (words, counts) = (&mut *self.words, &*self.counts);
        strip.each(|cell, place| words[place] = cell.word(counts[place]));
    }
}

/// A server's.
pub(crate) struct Everything;

impl Writable for Everything {
    fn check(table: &Table, layout: &Layout) -> Result<(), NotFinite> {
        for kind in layout.kinds() {
            for (at, cell) in layout.cells(kind).iter().enumerate() {
                let words = &table.words[kind.table.column(at, &table.used(kind))];
                // No early exit, so that the loop vectorises.
                let largest = || words.iter().fold(0, |most, word| most.max(word & i32::MAX));
                if cell.class != Class::WHOLE && !cell.is_finite(largest()) {
                    return Err(NotFinite { kind: kind.number(), cell: at });
                }
            }
        }
        Ok(())
    }

    fn round(table: &mut Table, layout: &Layout) {
        for kind in layout.kinds() {
            for (at, cell) in layout.cells(kind).iter().enumerate() {
                let column = kind.table.column(at, &table.used(kind));
                for first in column.clone().take_while(|_| cell.begins_quat()) {
                    settle_quat(cell, &mut table.words[first..], kind.table.len());
                }
                let clamped = cell.round_all(&mut table.words[column.clone()], &mut table.counts[column]);
                table.clamped += u64::from(clamped);
            }
        }
    }

    fn restore(table: &mut Table, layout: &Layout) {
        for kind in layout.kinds() {
            for (at, cell) in layout.cells(kind).iter().enumerate() {
                let column = kind.table.column(at, &table.used(kind));
                cell.words_from(&table.counts[column.clone()], &mut table.words[column]);
            }
        }
    }
}

/// A client's: those that it predicts, and its local ones.
pub(crate) struct Stepped;

impl Writable for Stepped {
    fn check(table: &Table, layout: &Layout) -> Result<(), NotFinite> {
        for slot in table.stepped() {
            if let Some(cell) = first_not_finite(table.strip(layout, slot), &table.words) {
                return Err(NotFinite { kind: table.slots[slot].kind.into(), cell });
            }
        }
        Ok(())
    }

    fn round(table: &mut Table, layout: &Layout) {
        for at in 0..table.stepped_len {
            let strip = table.strip(layout, table.stepped[at] as usize);
            table.clamped += u64::from(round_entity(strip, &mut table.words, &mut table.counts));
        }
    }

    fn restore(table: &mut Table, layout: &Layout) {
        (0..table.stepped_len).for_each(|at| table.restore_entity(layout, table.stepped[at] as usize));
    }
}

// These loops run for every replayed tick. On their own, they fit a microcontroller's few registers.

#[inline(never)]
fn first_not_finite(Strip { cells, mut first, stride }: Strip, words: &[i32]) -> Option<usize> {
    for (at, cell) in cells.iter().enumerate() {
        if !cell.is_finite(words[first]) {
            return Some(at);
        }
        first += stride;
    }
    None
}

/// Returns how many words were clamped.
#[inline(never)]
fn round_entity(strip: Strip, words: &mut [i32], counts: &mut [i32]) -> u32 {
    let mut clamped = 0;
    strip.each(|cell, place| {
        if cell.class == Class::WHOLE && cell.min <= words[place] && words[place] <= cell.max {
            return counts[place] = words[place];
        }
        if cell.begins_quat() {
            settle_quat(cell, &mut words[place..], strip.stride);
        }
        clamped += cell.round_one(&mut words[place], &mut counts[place]);
    });
    clamped
}
