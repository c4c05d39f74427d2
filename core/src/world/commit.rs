//! Rounding what a step wrote, or going back to the counts from before it.
//!
//! A server steps everything, so it goes by columns, which vectorise. A client steps a few entities
//! among many, so it goes by entities.

use super::Table;
use crate::Error;
use crate::schema::{Class, EntityCells, Kind, Layout};

/// Where a NaN or an infinity is. Every step returns one or none, so it is kept smaller than an
/// [`Error`].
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

/// The entities that one side's step can write. It is a type so that a client does not link a
/// server's loops.
pub(crate) trait Writable {
    fn check(table: &Table, layout: &Layout) -> Result<(), NotFinite>;
    /// Rounds the words, and makes them the counts. Returns how many were clamped.
    fn round(table: &mut Table, layout: &Layout) -> u64;
    /// Sets the words from the counts.
    fn restore(table: &mut Table, layout: &Layout);
}

impl Table<'_> {
    /// Rounds what was written and keeps it. If a binding wrote a word that is not finite, nothing
    /// is kept.
    pub fn commit<W: Writable>(&mut self, layout: &Layout) -> Result<(), NotFinite> {
        if self.are_words_dirty() {
            self.list_stepped();
            // Only the bindings write words directly. A struct is checked as it is stored.
            if cfg!(feature = "unstable-bindings") {
                W::check(self, layout).inspect_err(|_| self.abort::<W>(layout))?;
            }
            self.clamped += W::round(self, layout);
            self.settle();
        }
        self.save_slots();
        Ok(())
    }

    /// Goes back to the last commit.
    pub fn abort<W: Writable>(&mut self, layout: &Layout) {
        self.restore_slots();
        if self.are_words_dirty() {
            W::restore(self, layout);
            self.settle();
        }
    }
}

/// A server's: all of them.
pub(crate) struct Everything;

impl Writable for Everything {
    fn check(table: &Table, layout: &Layout) -> Result<(), NotFinite> {
        for kind in layout.kinds() {
            for (at, cell) in layout.cells(kind).iter().enumerate() {
                let words = &table.words()[kind.table.column(at, &table.used(kind))];
                // No early exit, so that the loop vectorises.
                let largest = || words.iter().fold(0, |most, word| most.max(word & i32::MAX));
                if cell.class != Class::WHOLE && !cell.is_finite(largest()) {
                    return Err(NotFinite {
                        kind: kind.number(),
                        cell: at,
                    });
                }
            }
        }
        Ok(())
    }

    fn round(table: &mut Table, layout: &Layout) -> u64 {
        let mut clamped = 0;
        for kind in layout.kinds() {
            let used = table.used(kind);
            let (words, counts) = table.settle();
            layout.tidy(
                kind,
                &mut words[kind.table.words()],
                kind.table.len(),
                used.end,
            );
            for (at, cell) in layout.cells(kind).iter().enumerate() {
                let column = kind.table.column(at, &used);

                clamped +=
                    u64::from(cell.round_all(&mut words[column.clone()], &mut counts[column]));
            }
        }
        clamped
    }

    fn restore(table: &mut Table, layout: &Layout) {
        for kind in layout.kinds() {
            let used = table.used(kind);
            let (words, counts) = table.settle();
            for (at, cell) in layout.cells(kind).iter().enumerate() {
                let column = kind.table.column(at, &used);
                cell.words_from(&counts[column.clone()], &mut words[column]);
            }
        }
    }
}

/// A client's: those that it predicts, and its local ones.
pub(crate) struct Stepped;

impl Writable for Stepped {
    fn check(table: &Table, layout: &Layout) -> Result<(), NotFinite> {
        for slot in table.stepped() {
            let EntityCells {
                cells,
                first,
                stride,
            } = table.entity_cells(layout, slot);
            let is_finite = |at: usize| cells[at].is_finite(table.words()[first + at * stride]);
            if let Some(cell) = (0..cells.len()).find(|&at| !is_finite(at)) {
                return Err(NotFinite {
                    kind: table.slots()[slot].kind.into(),
                    cell,
                });
            }
        }
        Ok(())
    }

    fn round(table: &mut Table, layout: &Layout) -> u64 {
        let mut clamped = 0;
        for_each_stepped(table, layout, |kind, entity, words, counts| {
            layout.tidy(kind, &mut words[entity.first..], entity.stride, 1);
            entity.each(|cell, place| {
                clamped += cell.round_one(&mut words[place], &mut counts[place]);
            });
        });
        clamped.into()
    }

    fn restore(table: &mut Table, layout: &Layout) {
        for_each_stepped(table, layout, |_, entity, words, counts| {
            entity.each(|cell, place| words[place] = cell.word(counts[place]));
        });
    }
}

fn for_each_stepped(
    table: &mut Table,
    layout: &Layout,
    mut visit: impl FnMut(&Kind, EntityCells, &mut [i32], &mut [i32]),
) {
    for nth in 0.. {
        let Some(slot) = table.nth_stepped(nth) else {
            break;
        };
        let entity = table.entity_cells(layout, slot);
        let kind = &layout.records()[usize::from(table.slots()[slot].kind)];
        let (words, counts) = table.settle();
        visit(kind, entity, words, counts);
    }
}
