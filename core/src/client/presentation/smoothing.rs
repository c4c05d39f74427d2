//! The drawn values, and the offsets that hide corrections to them.
//!
//! One rule smooths everything. When the answer for the last frame's moment changes (after a replay, late
//! data or a new owner), the difference from what was drawn goes into an offset, which then decays.

use core::f32::consts::{PI, TAU};
use core::ops::Range;

use super::scalar::{Pass, Scalars, negligible};
use crate::math::Vector;
use crate::parts::{Decay, Smoothing, share_kept};
use crate::schema::{Blend, Cell, Class, Kind, Layout, Sizes, TELEPORTS, float, word};
use crate::storage::stored;
use crate::world::{Blended, Rows, Sample, for_blended, is_another_item};

/// What one frame does to the offsets.
#[derive(Clone, Copy)]
pub(super) enum Fade {
    /// This share of each is kept.
    Keep(f32),
    /// This share of a linear decay's duration has passed.
    Linear(f32),
}

impl Fade {
    pub const ALL: Self = Self::Keep(0.0);

    pub fn new(decay: Decay, dt: f32) -> Self {
        match decay {
            Decay::Exponential(half_life) => Self::Keep(share_kept(half_life, dt)),
            Decay::Linear(duration) if duration > 0.0 => Self::Linear(dt / duration),
            Decay::Linear(_) | Decay::Off => Self::ALL,
        }
    }
}

stored! {
    /// Each is laid out like the table's words.
    pub(super) struct Drawn(sizes: &Sizes) {
        slices {
            pub words: [i32; sizes.table.words],
            /// What is still hidden of corrections.
            offsets: [f32; sizes.table.words],
            /// Under a linear decay, how far the offset moves in one duration: the sum of the corrections that
            /// it hides. So each is gone after its own duration, however many follow it.
            speeds: [f32; sizes.table.words],
        }
    }
}

impl Drawn<'_> {
    pub fn of<'d>(&'d mut self, layout: &'d Layout, kind: &'d Kind) -> DrawnKind<'d> {
        let Self {
            words,
            offsets,
            speeds,
        } = self;
        DrawnKind {
            kind,
            cells: layout.cells(kind),
            words,
            offsets,
            speeds,
            holds_steps: false,
        }
    }

    pub fn copy_entity(&mut self, kind: &Kind, from: usize, to: usize) {
        kind.table.copy_entity(&mut self.words, from, to);
        kind.table.copy_entity(&mut self.offsets, from, to);
        kind.table.copy_entity(&mut self.speeds, from, to);
    }

    /// Has an entity drawn with nothing to smooth, as after a teleport: no real count of them is negative.
    pub fn start_afresh(&mut self, kind: &Kind, index: usize) {
        self.words[kind.table.word(TELEPORTS, index)] = -1;
    }
}

/// One kind's part of [`Drawn`].
pub(super) struct DrawnKind<'d> {
    pub kind: &'d Kind,
    pub cells: &'d [Cell],
    pub words: &'d mut [i32],
    offsets: &'d mut [f32],
    speeds: &'d mut [f32],
    /// Fields that do not blend stay as they were last drawn.
    pub holds_steps: bool,
}

impl DrawnKind<'_> {
    /// Returns whether the entity has teleported between what was drawn and `rows`.
    pub fn drop_offset_if_teleported(&mut self, rows: &Rows, index: usize) -> bool {
        let has_teleported =
            self.words[self.kind.table.word(TELEPORTS, index)] != rows.get(TELEPORTS, index);
        if has_teleported {
            for place in self.kind.table.entity(index) {
                self.offsets[place] = 0.0;
                self.speeds[place] = 0.0;
            }
        }
        has_teleported
    }

    /// Has an entity's owner-only fields drawn as they are.
    pub fn drop_owner_only_offsets(&mut self, index: usize) {
        for (at, _) in self
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.is_owner_only())
        {
            self.offsets[self.kind.table.word(at, index)] = 0.0;
        }
    }

    /// Makes `sample` look like what was last drawn, as far as the smoothing allows.
    pub fn hide(&mut self, sample: &Sample, indices: &Range<usize>, smoothing: &Smoothing) {
        if !smoothing.is_limited() && !matches!(smoothing.decay, Decay::Linear(_)) {
            return self.sweep(sample, 0..self.cells.len(), indices, Pass::Hide);
        }
        for (at, cell) in self
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.width > 0)
        {
            let cells = at..at + usize::from(cell.width);
            for index in indices.clone() {
                self.hide_field(sample, cells.clone(), index, smoothing);
            }
        }
    }

    /// Hides the change of one vector or rotation, within the limits on its length, and notes its size.
    fn hide_field(
        &mut self,
        sample: &Sample,
        cells: Range<usize>,
        index: usize,
        smoothing: &Smoothing,
    ) {
        let pool = self.kind.table;
        let places = cells.clone().map(|at| pool.word(at, index));
        let mut before = [0.0; 4];
        before
            .iter_mut()
            .zip(places.clone())
            .for_each(|(offset, place)| *offset = self.offsets[place]);
        let is_length = self.cells[cells.start].class == Class::REAL;
        self.sweep(sample, cells, &(index..index + 1), Pass::Hide);
        if is_length && smoothing.is_limited() {
            let share = smoothing.share_allowed(
                places
                    .clone()
                    .map(|place| self.offsets[place].length_squared())
                    .sum(),
            );
            places
                .clone()
                .for_each(|place| self.offsets[place] *= share);
        }
        if let Decay::Linear(_) = smoothing.decay {
            places.zip(before).for_each(|(place, before)| {
                self.speeds[place] += (self.offsets[place] - before).abs()
            });
        }
    }

    /// Lets the offsets fade, and draws `sample` with what is left of them.
    pub fn draw(&mut self, sample: &Sample, indices: &Range<usize>, fade: Fade) {
        let keep = match fade {
            Fade::Keep(keep) => keep,
            Fade::Linear(passed) => {
                self.fade_linearly(indices, passed);
                1.0
            }
        };
        if self.kind.has_guards() {
            indices
                .clone()
                .for_each(|index| self.drop_offsets_of_moved_items(&sample.stepped, index));
        }
        self.sweep(sample, 0..self.cells.len(), indices, Pass::Draw(keep));
    }

    /// An offset belongs to what was last drawn at a list's index, and not to an item that has taken its place.
    fn drop_offsets_of_moved_items(&mut self, rows: &Rows, index: usize) {
        let Self {
            kind,
            cells,
            words,
            offsets,
            ..
        } = self;
        let drawn = |at: usize| cells[at].round(words[kind.table.word(at, index)]).0;
        for at in (0..cells.len()).filter(|&at| cells[at].is_guarded()) {
            let offset = &mut offsets[kind.table.word(at, index)];
            if *offset != 0.0 && is_another_item(cells, at, &drawn, &|at| rows.get(at, index)) {
                *offset = 0.0;
            }
        }
    }

    /// Draws an attachable entity's `parent` cell, and its counts of jumps, even while other steps are held.
    /// Its position means nothing without them.
    pub fn draw_parent(&mut self, sample: &Sample, parent: usize, index: usize) {
        let holds_steps = core::mem::take(&mut self.holds_steps);
        for cells in [TELEPORTS..TELEPORTS + 1, parent..parent + 2] {
            self.sweep(sample, cells, &(index..index + 1), Pass::Draw(1.0));
        }
        self.holds_steps = holds_steps;
    }

    fn fade_linearly(&mut self, indices: &Range<usize>, passed: f32) {
        for at in 0..self.cells.len() {
            let column = self.kind.table.column(at, indices);
            for (offset, speed) in self.offsets[column.clone()]
                .iter_mut()
                .zip(&mut self.speeds[column])
            {
                // An offset that another sort of decay left has no speed yet.
                *speed = speed.max(offset.abs());
                let left = (offset.abs() - *speed * passed).max(0.0);
                *offset = left.copysign(*offset);
                *speed = if left > 0.0 { *speed } else { 0.0 };
            }
        }
    }

    fn sweep(&mut self, sample: &Sample, cells: Range<usize>, indices: &Range<usize>, pass: Pass) {
        for at in cells {
            let cell = &self.cells[at];
            let column = self.kind.table.column(at, indices);
            if cell.blends(Blend::Step) {
                if matches!(pass, Pass::Draw(_)) && !self.holds_steps {
                    cell.words_from(sample.stepped.part(at, indices), &mut self.words[column]);
                }
            } else if cell.is_guarded() && self.holds_steps {
                // Its list's length is held.
            } else if !cell.is_guarded()
                && (cell.blends(Blend::Linear)
                    || cell.blends(Blend::Angle) && sample.spin.is_none())
                && [sample.from, sample.to]
                    .iter()
                    .all(|rows| cell.are_steps(rows.part(at, indices)))
            {
                let scalars = Scalars::new(cell, sample.share);
                let counts = [sample.from.part(at, indices), sample.to.part(at, indices)];
                let (words, offsets) = (&mut self.words[column.clone()], &mut self.offsets[column]);
                // Each arm is compiled to a loop of its own, with nothing left to decide in it.
                match pass {
                    _ if cell.blends(Blend::Angle) => {
                        scalars.sweep(pass, true, counts, words, offsets)
                    }
                    Pass::Hide => scalars.sweep(Pass::Hide, false, counts, words, offsets),
                    Pass::Draw(keep) => {
                        scalars.sweep(Pass::Draw(keep), false, counts, words, offsets)
                    }
                }
            } else if cell.begins_blended() {
                for index in indices.clone() {
                    for_blended!(cell, T => self.sweep_one::<T>(sample, at, index, pass));
                }
            }
        }
    }

    /// As [`Scalars::sweep`], for one value on a curve, in a list or far from zero, or one quaternion.
    fn sweep_one<T: Blended>(&mut self, sample: &Sample, at: usize, index: usize, pass: Pass) {
        if let Pass::Draw(keep) = pass {
            self.set_offset::<T>(at, index, self.offset::<T>(at, index) * keep);
        }
        let value = sample.value::<T>(self.cells, at, index);
        let shown = value.plus(self.offset::<T>(at, index));
        let drawn = self.drawn::<T>(at, index);
        match pass {
            Pass::Draw(_) => self.set_drawn(at, index, shown),
            Pass::Hide if shown.within(&self.cells[at]) == drawn => {}
            Pass::Hide if self.cells[at].turns() => {
                let steady = sample.steady_turn::<T>(self.cells, at, index);
                self.set_offset::<T>(
                    at,
                    index,
                    way_round(drawn.minus(value), self.offset::<T>(at, index), steady),
                );
            }
            Pass::Hide => self.set_offset::<T>(at, index, drawn.minus(value)),
        }
    }

    pub fn drawn<T: Blended>(&self, at: usize, index: usize) -> T {
        T::read(&self.cells[at], |part| {
            float(self.words[self.kind.table.word(at + part, index)])
        })
    }

    pub fn set_drawn<T: Blended>(&mut self, at: usize, index: usize, value: T) {
        let value = value.within(&self.cells[at]);
        (0..T::CELLS).for_each(|part| {
            self.words[self.kind.table.word(at + part, index)] = word(value.part(part))
        });
    }

    pub fn offset<T: Blended>(&self, at: usize, index: usize) -> T::Delta {
        T::read_delta(|part| self.offsets[self.kind.table.word(at + part, index)])
    }

    pub fn set_offset<T: Blended>(&mut self, at: usize, index: usize, offset: T::Delta) {
        let size = offset.length_squared();
        // One that has overflowed would never fade.
        let matters = size > negligible(&self.cells[at]).length_squared() && size.is_finite();
        for part in 0..T::DELTA_CELLS {
            self.offsets[self.kind.table.word(at + part, index)] = if matters {
                T::delta_part(offset, part)
            } else {
                0.0
            };
        }
    }
}

/// A rotation's offset, the `short` way round or the long one. A steady spin that has waited for news is behind,
/// however far, so it catches up forwards. An offset that went the long way `before` keeps to that.
fn way_round<V: Vector>(short: V, before: V, steady: Option<(V, V)>) -> V {
    /// An offset of fewer radians than this fades too slowly to undo a fast spin.
    const SLIGHT: f32 = 0.05;
    let size = short.length_squared();
    let is_ahead = steady.is_some_and(|(turn, miss)| {
        size > (4.0 * miss.length_squared()).max(SLIGHT * SLIGHT)
            && (turn + short).length_squared() > (turn - short).length_squared()
    });
    let was_long = before.length_squared() > PI * PI && (before - short).length_squared() > PI * PI;
    if (is_ahead || was_long) && size > 0.0 {
        short * (1.0 - TAU / libm::sqrtf(size))
    } else {
        short
    }
}
