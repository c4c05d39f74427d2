//! One value at a sample's moment, for drawing and for rewinding alike.

use core::f32::consts::FRAC_PI_2;
use core::ops::Range;

use crate::math::{Blendable, Vector};
use crate::schema::{Blend, Cell, Class, Layout, Limit, word};
use crate::world::{Blended, Rows, Sample, Spin, for_blended};

/// A rotation is taken to have kept its pace if that explains where it ended to within this share.
const STEADY_WITHIN: f32 = 1.0 / 16.0;

impl Sample<'_> {
    /// Whether these guarded cells hold unrelated values in some of the states used.
    fn crosses_edit(
        &self,
        layout: &Layout,
        cells: &[Cell],
        value: Range<usize>,
        index: usize,
    ) -> bool {
        let Some(are_unrelated) = layout.hooks.are_unrelated else {
            return false;
        };
        let steps = [
            (self.before, self.from),
            (self.from, self.to),
            (self.to, self.after),
        ];
        steps.iter().any(|(old, new)| {
            let old = |at| old.get(at, index);
            let new = |at| new.get(at, index);
            value.clone().any(|at| old(at) != new(at))
                && are_unrelated(cells, value.start, &old, &new)
        })
    }

    pub fn value<L: Blended>(&self, layout: &Layout, cells: &[Cell], at: usize, index: usize) -> L {
        let value_in = |rows: Rows| rows.blended::<L>(cells, at, index);
        if cells[at].is_guarded() && self.crosses_edit(layout, cells, at..at + L::CELLS, index) {
            return value_in(self.stepped);
        }
        let from = value_in(self.from);
        let to = value_in(self.to);
        if cells[at].blends(Blend::Hermite) {
            let before = value_in(self.before);
            let value = self.curve.apply([before, from, to, value_in(self.after)]);
            // Unchecked, a curve swings past a sudden stop, and the further the rarer snapshots
            // are.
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

    /// For a rotation that has kept up a fast pace across a gap: how far that pace takes it, and
    /// what is left over.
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

    /// As [`word`](Self::word) for a cell that blends in a straight line, from what a watcher is
    /// sent of it.
    pub fn coarse_word(&self, cells: &[Cell], at: usize, index: usize) -> i32 {
        let cell = &cells[at];
        let coding = cells[at].coding(true);
        let sent = |rows: Rows| cell.number(coding.restore(coding.coarsen(rows.get(at, index))));
        word(
            cell.limit()
                .apply(sent(self.from).lerp(sent(self.to), self.share)),
        )
    }

    /// The word that cell `at` has in the sample.
    pub fn word(&self, layout: &Layout, cells: &[Cell], at: usize, index: usize) -> i32 {
        let cell = &cells[at];
        if cell.blends(Blend::Step) {
            return cell.word(self.stepped.get(at, index));
        }
        let part = if cell.class == Class::QUAT {
            usize::from(cell.axis)
        } else {
            0
        };
        for_blended!(cell, L => word(self.value::<L>(layout, cells, at - part, index).within(cell).part(part)))
    }
}
