//! The drawn values, and the offsets that hide corrections to them.
//!
//! One rule smooths everything. When the answer for the last frame's moment changes (after a
//! replay, late data or a new owner), the difference from what was drawn goes into an offset, which
//! then decays.

use core::ops::Range;

use super::scalar::{Pass, Scalars, negligible};
use crate::math::Vector;
use crate::parts::{Decay, Smoothing, share_kept};
use crate::schema::{Blend, Cell, Class, Kind, Layout, Sizes, TELEPORTS, float, word};
use crate::storage::stored;
use crate::world::{Blended, Rows, Sample};

/// What one frame does to the offsets.
#[derive(Clone, Copy)]
pub(crate) enum Fade {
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

/// Does a pass over the value that begins at some cell, for some entities.
type Painter = fn(&mut DrawnKind, &Sample, usize, &Range<usize>, Pass);

/// Does what a [shaped](Smoothing::is_shaped) smoothing needs beyond keeping a share of each
/// offset.
pub(crate) trait Shaping: Sync {
    fn hide(
        &self,
        drawn: &mut DrawnKind,
        sample: &Sample,
        indices: &Range<usize>,
        smoothing: &Smoothing,
    );

    /// That share of the decay's duration has `passed`.
    fn fade_linearly(&self, drawn: &mut DrawnKind, indices: &Range<usize>, passed: f32);
}

/// What features add to drawing. The engine itself draws only what steps, or moves in a straight
/// line.
#[derive(Default)]
pub(crate) struct Painters {
    /// For any other real, axis or angle.
    pub scalars: Option<Painter>,
    pub quaternions: Option<Painter>,
    pub shaping: Option<&'static dyn Shaping>,
    /// Sees entities just before they are drawn from a sample.
    pub before_drawing: Option<fn(&mut DrawnKind, &Sample, &Range<usize>)>,
}

stored! {
    /// Each is laid out like the table's words.
    pub(crate) struct Drawn(sizes: &Sizes) {
        slices {
            pub words: [i32; sizes.table.words],
            /// What is still hidden of corrections.
            offsets: [f32; sizes.table.words],
            /// Under a linear decay, how far the offset moves in one duration: the sum of the
            /// corrections that it hides. So each is gone after its own duration, however many
            /// follow it.
            speeds: [f32; sizes.table.words],
        }
        fixed {
            pub painters: Painters = Painters::default(),
        }
    }
}

impl Drawn<'_> {
    pub fn of<'d>(&'d mut self, layout: &'d Layout, kind: &'d Kind) -> DrawnKind<'d> {
        let Self {
            words,
            offsets,
            speeds,
            painters,
        } = self;
        DrawnKind {
            layout,
            painters,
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

    /// Has an entity drawn with nothing to smooth, as after a teleport: no real count of them is
    /// negative.
    pub fn start_afresh(&mut self, kind: &Kind, index: usize) {
        self.words[kind.table.word(TELEPORTS, index)] = -1;
    }
}

/// One kind's part of [`Drawn`].
pub(crate) struct DrawnKind<'d> {
    pub layout: &'d Layout<'d>,
    painters: &'d Painters,
    pub kind: &'d Kind,
    pub cells: &'d [Cell],
    pub words: &'d mut [i32],
    pub offsets: &'d mut [f32],
    pub speeds: &'d mut [f32],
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
        match self.painters.shaping.filter(|_| smoothing.is_shaped()) {
            Some(shaping) => shaping.hide(self, sample, indices, smoothing),
            None => self.sweep(sample, 0..self.cells.len(), indices, Pass::Hide),
        }
    }

    /// Lets the offsets fade, and draws `sample` with what is left of them.
    pub fn draw(&mut self, sample: &Sample, indices: &Range<usize>, fade: Fade) {
        let keep = match fade {
            Fade::Keep(keep) => keep,
            Fade::Linear(passed) => {
                self.painters
                    .shaping
                    .inspect(|shaping| shaping.fade_linearly(self, indices, passed));
                1.0
            }
        };
        if let Some(before_drawing) = self.painters.before_drawing {
            before_drawing(self, sample, indices);
        }
        self.sweep(sample, 0..self.cells.len(), indices, Pass::Draw(keep));
    }

    pub fn sweep(
        &mut self,
        sample: &Sample,
        cells: Range<usize>,
        indices: &Range<usize>,
        pass: Pass,
    ) {
        for at in cells {
            let cell = &self.cells[at];
            let column = self.kind.table.column(at, indices);
            if cell.blends(Blend::Step) {
                if matches!(pass, Pass::Draw(_)) && (!self.holds_steps || cell.is_anchor()) {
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
                let words = &mut self.words[column.clone()];
                let offsets = &mut self.offsets[column];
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
                let Painters {
                    scalars,
                    quaternions,
                    ..
                } = *self.painters;
                if let Some(paint) = if cell.class == Class::QUAT {
                    quaternions
                } else {
                    scalars
                } {
                    paint(self, sample, at, indices, pass);
                }
            }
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
