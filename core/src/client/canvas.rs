//! One kind's part of the picture: its drawn values, and the offsets that hide corrections to them.

use core::ops::Range;

use super::stroke::{Bound, Dot, Pass, negligible, stroke};
use crate::math::Vector;
use crate::parts::Smoothing;
use crate::schema::{Blend, Cell, Class, Kind, TELEPORTS, float, is_worth_columns, word};
use crate::world::{Lane, Rows, Sample, for_lane};

pub(super) struct Canvas<'c> {
    pub kind: &'c Kind,
    pub cells: &'c [Cell],
    pub words: &'c mut [i32],
    pub offsets: &'c mut [f32],
}

impl Canvas<'_> {
    pub fn drop_offset_if_teleported(&mut self, rows: &Rows, index: usize) -> bool {
        let has_teleported = self.words[self.kind.table.word(TELEPORTS, index)] != rows.get(TELEPORTS, index);
        if has_teleported {
            self.kind.table.entity(index).for_each(|place| self.offsets[place] = 0.0);
        }
        has_teleported
    }

    /// Makes `sample` look like what was last drawn, as far as the smoothing allows.
    pub fn hide(&mut self, sample: &Sample, indices: &Range<usize>, smoothing: &Smoothing) {
        self.sweep(sample, indices, Pass::Hide);
        if !smoothing.is_limited() {
            return;
        }
        for (at, cell) in
            self.cells.iter().enumerate().filter(|(_, cell)| cell.class == Class::REAL && cell.width > 0)
        {
            for index in indices.clone() {
                let axes = (0..cell.width.into()).map(|axis: usize| self.kind.table.word(at + axis, index));
                let share = smoothing
                    .share_allowed(axes.clone().map(|place| self.offsets[place].length_squared()).sum());
                axes.for_each(|place| self.offsets[place] *= share);
            }
        }
    }

    pub fn paint(&mut self, sample: &Sample, indices: &Range<usize>, keep: f32) {
        self.sweep(sample, indices, Pass::Paint(keep));
    }

    fn sweep(&mut self, sample: &Sample, indices: &Range<usize>, pass: Pass) {
        if !is_worth_columns(indices) {
            return indices.clone().for_each(|index| self.sweep_entity(sample, index, pass));
        }
        for (at, cell) in self.cells.iter().enumerate() {
            let column = self.kind.table.column(at, indices);
            match pass {
                Pass::Hide if cell.blends(Blend::Step) => {}
                _ if cell.blends(Blend::Step) => {
                    cell.words_from(sample.stepped.part(at, indices), &mut self.words[column])
                }
                // Each pass gets a loop of its own, with nothing left to decide in it.
                Pass::Hide if cell.blends(Blend::Linear) => {
                    self.sweep_column(sample, at, indices, Pass::Hide)
                }
                Pass::Paint(keep) if cell.blends(Blend::Linear) => {
                    self.sweep_column(sample, at, indices, Pass::Paint(keep))
                }
                _ => indices
                    .clone()
                    .zip(column)
                    .for_each(|(index, place)| self.blend(sample, at, index, place, pass)),
            }
        }
    }

    #[inline(always)]
    fn sweep_column(&mut self, sample: &Sample, at: usize, indices: &Range<usize>, pass: Pass) {
        // A copy, which the compiler knows that the stores leave alone.
        let (cell, column, share) = (self.cells[at], self.kind.table.column(at, indices), sample.share);
        let bound = Bound::Known(cell.limit());
        let counts = sample.from.part(at, indices).iter().zip(sample.to.part(at, indices));
        for ((drawn, offset), (&from, &to)) in
            self.words[column.clone()].iter_mut().zip(&mut self.offsets[column]).zip(counts)
        {
            stroke(&cell, bound, [from, to], share, pass, Dot { drawn, offset });
        }
    }

    #[inline(always)]
    fn sweep_entity(&mut self, sample: &Sample, index: usize, pass: Pass) {
        let mut place = self.kind.table.word(0, index);
        for (at, cell) in self.cells.iter().enumerate() {
            if !cell.blends(Blend::Step) {
                self.blend(sample, at, index, place, pass);
            } else if let Pass::Paint(_) = pass {
                self.words[place] = cell.word(sample.stepped.get(at, index));
            }
            place += self.kind.table.len();
        }
    }

    /// One cell that blends, whose word is at `place`.
    #[inline]
    fn blend(&mut self, sample: &Sample, at: usize, index: usize, place: usize, pass: Pass) {
        let cell = &self.cells[at];
        if cell.blends(Blend::Linear) || cell.blends(Blend::Angle) {
            let bound = if cell.blends(Blend::Angle) { Bound::Turn } else { Bound::Range };
            let dot = Dot { drawn: &mut self.words[place], offset: &mut self.offsets[place] };
            stroke(
                cell,
                bound,
                [sample.from.get(at, index), sample.to.get(at, index)],
                sample.share,
                pass,
                dot,
            );
        } else if cell.begins_lane() {
            for_lane!(cell, L => self.blend_lane::<L>(sample, at, index, pass));
        }
    }

    /// As [`stroke`], for a curve or a quaternion.
    #[inline(never)]
    fn blend_lane<L: Lane>(&mut self, sample: &Sample, at: usize, index: usize, pass: Pass) {
        if let Pass::Paint(keep) = pass {
            self.set_offset::<L>(at, index, self.offset::<L>(at, index) * keep);
        }
        let value = sample.value::<L>(self.cells, at, index);
        let (shown, drawn) = (value.plus(self.offset::<L>(at, index)), self.drawn::<L>(at, index));
        match pass {
            Pass::Paint(_) => self.set_drawn(at, index, shown),
            Pass::Hide if shown.within(&self.cells[at]) == drawn => {}
            Pass::Hide => self.set_offset::<L>(at, index, drawn.minus(value)),
        }
    }

    pub fn drawn<L: Lane>(&self, at: usize, index: usize) -> L {
        L::read(&self.cells[at], |part| float(self.words[self.kind.table.word(at + part, index)]))
    }

    pub fn set_drawn<L: Lane>(&mut self, at: usize, index: usize, value: L) {
        let value = value.within(&self.cells[at]);
        (0..L::CELLS)
            .for_each(|part| self.words[self.kind.table.word(at + part, index)] = word(value.part(part)));
    }

    pub fn offset<L: Lane>(&self, at: usize, index: usize) -> L::Delta {
        L::read_delta(|part| self.offsets[self.kind.table.word(at + part, index)])
    }

    pub fn set_offset<L: Lane>(&mut self, at: usize, index: usize, offset: L::Delta) {
        let matters = offset.length_squared() > negligible(&self.cells[at]).length_squared();
        for part in 0..L::DELTA_CELLS {
            self.offsets[self.kind.table.word(at + part, index)] =
                if matters { L::delta_part(offset, part) } else { 0.0 };
        }
    }
}
