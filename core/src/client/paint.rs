//! Works out where to draw everything.
//!
//! One rule smooths it all. Whenever the answer for the last frame's moment changes (a replay, late
//! data, a new owner), the difference from what was drawn goes into an offset, which decays.

use core::ops::Range;

use super::picture::{Mode, Picture};
use super::runs::runs;
use super::style::Draw;
use crate::math::{Blendable, Vector};
use crate::parts::{Smoothing, lead};
use crate::schema::{Blend, Cell, Class, Kind, TELEPORTS, float, word};
use crate::time::Micros;
use crate::world::{Lane, Rows, Sample, World, for_lane};

/// An offset below this share of the field's precision is dropped, so that rest is exact.
const NEGLIGIBLE: f32 = 1.0 / 16.0;

pub(super) type Chaser = fn(&mut Picture, &World, &Kind, usize, &Moment);

/// What one frame draws remote entities for.
pub(super) struct Moment {
    /// The drawn time, as an age in snapshots; and the last frame's, if its answer may have changed.
    pub age: f32,
    pub last_age: Option<f32>,
    /// It lies between the same two snapshots as the last frame's, and nothing has come since.
    pub is_quiet: bool,
    pub dt: f32,
    pub rtt: Option<Micros>,
    pub smoothing: Smoothing,
}

/// One kind's part of the picture.
struct Canvas<'c> {
    kind: &'c Kind,
    cells: &'c [Cell],
    words: &'c mut [i32],
    offsets: &'c mut [f32],
}

impl Picture<'_> {
    fn canvas<'c>(&'c mut self, world: &'c World, kind: &'c Kind) -> Canvas<'c> {
        Canvas { kind, cells: world.layout.cells(kind), words: &mut self.words, offsets: &mut self.offsets }
    }

    /// Hides what a replay changed. `share` is how far between two ticks the last frame was.
    pub fn hide_replay(&mut self, world: &World, previous: &[i32], share: f32, smoothing: &Smoothing) {
        self.own_fader.restart();
        for slot in world.table.stepped() {
            if self.is_predicting && self.ids[slot] == world.table.slots[slot].id {
                let (kind, indices, sample) = stepped_sample(world, previous, slot, share);
                self.canvas(world, kind).hide(&sample, &indices, smoothing);
            }
        }
    }

    pub fn paint_stepped(
        &mut self,
        world: &World,
        previous: &[i32],
        share: f32,
        dt: f32,
        smoothing: &Smoothing,
    ) {
        let keep = self.own_fader.advance(smoothing.decay, dt);
        for slot in world.table.stepped() {
            if self.modes[slot] == Mode::STEPPED {
                let (kind, indices, sample) = stepped_sample(world, previous, slot, share);
                let mut canvas = self.canvas(world, kind);
                canvas.drop_offset_if_teleported(sample.stepped, indices.start);
                canvas.paint(&sample, &indices, keep);
            }
        }
    }

    pub fn paint_remote(&mut self, world: &World, moment: &Moment) {
        if moment.last_age.is_some() {
            self.remote_fader.restart();
        }
        let keep = self.remote_fader.advance(moment.smoothing.decay, moment.dt);
        let is_quiet = moment.is_quiet && self.was_plain;
        self.was_plain = true;
        for kind in world.layout.kinds() {
            let have = &world.history.have[kind.past.slots()];
            let (mut start, end) = (0, world.table.used(kind).end.min(kind.view.len()));
            while start < end {
                let modes = &self.modes[kind.table.slots_of(&(start..end))];
                let (mode, alike) = (modes[0], start..start + runs(modes).next().map_or(1, |run| run.len()));
                if mode == Mode::INTERPOLATED {
                    let (mut canvas, mut is_plain) = (self.canvas(world, kind), true);
                    if is_quiet {
                        canvas.paint(&canvas.sample(world, have[start], moment.age), &alike, keep);
                    }
                    for run in runs(&have[if is_quiet { 0..0 } else { alike.clone() }]) {
                        is_plain &=
                            canvas.interpolate(world, start + run.start..start + run.end, moment, keep)
                                && run.len() == alike.len();
                    }
                    self.was_plain &= is_plain;
                } else if let (Mode::CHASED, Some(chase)) = (mode, self.chaser) {
                    alike.clone().for_each(|index| chase(self, world, kind, index, moment));
                }
                start = alike.end;
            }
        }
    }

    pub fn allow_chasing(&mut self) {
        self.chaser = Some(|picture, world, kind, index, moment| picture.chase(world, kind, index, moment));
    }

    /// Draws one entity in any way that needs only its newest state and its velocity.
    fn chase(&mut self, world: &World, kind: &Kind, index: usize, moment: &Moment) {
        let (history, slot) = (&world.history, kind.table.slot(index));
        let Some(age) =
            Some(history.have[kind.past.slot(index)]).filter(|&have| have != 0).map(u64::trailing_zeros)
        else {
            self.canvas(world, kind).interpolate(world, index..index + 1, moment, 0.0);
            return;
        };
        let newest = history.rows(kind, age);
        let earlier = history.between_teleports(kind, index, newest.get(TELEPORTS, index)) >> age >> 1;
        let gap = if earlier == 0 { 0 } else { earlier.trailing_zeros() + 1 };
        let per_second = world.layout.tick_rate as f32 / (i64::from(gap.max(1)) * world.send_interval) as f32;

        let (style, shown) = (self.style(kind, slot), &mut self.shown[slot]);
        let snapshot = (history.newest - i64::from(age)) as u32;
        let is_new_target = core::mem::replace(&mut shown.target, snapshot) != snapshot;
        shown.elapsed = if is_new_target { 0.0 } else { shown.elapsed } + moment.dt;
        let elapsed = shown.elapsed;

        let mut canvas = self.canvas(world, kind);
        if canvas.drop_offset_if_teleported(newest, index) || style == Draw::Snap {
            return canvas.paint(&Sample::at_rest(newest), &(index..index + 1), 0.0);
        }
        for (at, cell) in canvas.cells.iter().enumerate() {
            if cell.blends(Blend::Step) {
                canvas.words[kind.table.word(at, index)] = cell.word(newest.get(at, index));
            } else if cell.begins_lane() {
                for_lane!(cell, L => {
                    let (target, drawn) = (newest.lane::<L>(canvas.cells, at, index), canvas.drawn::<L>(at, index));
                    let velocity = target.minus(history.rows(kind, age + gap).lane(canvas.cells, at, index)) * per_second;
                    let value = match style {
                        Draw::Lead { speed } => lead(drawn, target, velocity, moment.rtt, moment.dt, speed),
                        Draw::Target { mode, window } => {
                            // The offset holds where the glide began.
                            let start = if is_new_target { drawn.minus(target) } else { canvas.offset::<L>(at, index) };
                            canvas.set_offset::<L>(at, index, start);
                            let elapsed = elapsed.min(window + history.max_ahead * world.send_interval as f32 * world.dt());
                            mode.value(target.plus(canvas.offset::<L>(at, index)), target, velocity, elapsed, window)
                        }
                        _ => target,
                    };
                    canvas.set_drawn(at, index, value);
                });
            }
        }
    }
}

fn stepped_sample<'s>(
    world: &'s World,
    previous: &'s [i32],
    slot: usize,
    share: f32,
) -> (&'s Kind, Range<usize>, Sample<'s>) {
    let kind = world.kind_at(slot);
    let index = kind.table.index(slot);
    (
        kind,
        index..index + 1,
        Sample::between(Rows::new(previous, kind.table), world.table.count_rows(kind), share),
    )
}

impl Canvas<'_> {
    /// An entity that has had no turn for as long as the history lasts rests at its latest state.
    fn sample<'w>(&self, world: &'w World, have: u64, age: f32) -> Sample<'w> {
        world
            .history
            .sample(self.kind, have, age)
            .unwrap_or_else(|| Sample::at_rest(world.table.count_rows(self.kind)))
    }

    /// Draws entities that are in the same snapshots. Returns whether none of them was near a teleport.
    fn interpolate(&mut self, world: &World, indices: Range<usize>, moment: &Moment, keep: f32) -> bool {
        let (history, kind) = (&world.history, self.kind);
        let samples = |have| {
            (self.sample(world, have, moment.age), moment.last_age.map(|age| self.sample(world, have, age)))
        };
        let (mut now, mut last) = samples(history.have[kind.past.slot(indices.start)]);
        let is_plain = self.words[kind.table.column(TELEPORTS, &indices)]
            == *now.stepped.part(TELEPORTS, &indices)
            && !now.crosses_teleport(&indices)
            && !last.is_some_and(|last| last.crosses_teleport(&indices));
        if !is_plain && indices.len() > 1 {
            let middle = indices.start + indices.len() / 2;
            self.interpolate(world, indices.start..middle, moment, keep);
            self.interpolate(world, middle..indices.end, moment, keep);
            return false;
        }
        if !is_plain {
            let teleports = now.stepped.get(TELEPORTS, indices.start);
            (now, last) = samples(history.between_teleports(kind, indices.start, teleports));
            last = last.filter(|_| !self.drop_offset_if_teleported(now.stepped, indices.start));
        }
        if let Some(last) = last {
            self.hide(&last, &indices, &moment.smoothing);
        }
        self.paint(&now, &indices, keep);
        is_plain
    }

    fn drop_offset_if_teleported(&mut self, rows: Rows, index: usize) -> bool {
        let has_teleported = self.words[self.kind.table.word(TELEPORTS, index)] != rows.get(TELEPORTS, index);
        if has_teleported {
            self.kind.table.entity(index).for_each(|place| self.offsets[place] = 0.0);
        }
        has_teleported
    }

    /// Adds to the offsets whatever makes `sample` look like what was last drawn.
    /// If nothing changed that is exactly zero, since the same sums are done again.
    fn hide(&mut self, sample: &Sample, indices: &Range<usize>, smoothing: &Smoothing) {
        for (at, cell) in self.cells.iter().enumerate() {
            if cell.blends(Blend::Linear) {
                self.each_linear(sample, at, indices, |drawn, offset, value, limit| {
                    *offset += float(*drawn) - limit.apply(value + *offset);
                });
            } else if cell.begins_lane() {
                indices
                    .clone()
                    .for_each(|index| for_lane!(cell, L => self.hide_lane::<L>(sample, at, index)));
            }
        }
        let vectors =
            self.cells.iter().enumerate().filter(|(_, cell)| cell.class == Class::REAL && cell.width > 0);
        for (at, cell) in vectors.filter(|_| smoothing.is_limited()) {
            for index in indices.clone() {
                let axes = (0..cell.width.into()).map(|axis: usize| self.kind.table.word(at + axis, index));
                let share = smoothing
                    .share_allowed(axes.clone().map(|place| self.offsets[place].length_squared()).sum());
                axes.for_each(|place| self.offsets[place] *= share);
            }
        }
    }

    fn paint(&mut self, sample: &Sample, indices: &Range<usize>, keep: f32) {
        for (at, cell) in self.cells.iter().enumerate() {
            if cell.blends(Blend::Step) {
                cell.words_from(
                    sample.stepped.part(at, indices),
                    &mut self.words[self.kind.table.column(at, indices)],
                );
            } else if cell.blends(Blend::Linear) {
                let negligible = cell.precision * NEGLIGIBLE;
                self.each_linear(sample, at, indices, |drawn, offset, value, limit| {
                    *offset = if offset.abs() > negligible { *offset * keep } else { 0.0 };
                    *drawn = word(limit.apply(value + *offset));
                });
            } else if cell.begins_lane() {
                indices
                    .clone()
                    .for_each(|index| for_lane!(cell, L => self.paint_lane::<L>(sample, at, index, keep)));
            }
        }
    }

    /// The common case, as a loop that vectorises.
    #[inline]
    fn each_linear(
        &mut self,
        sample: &Sample,
        at: usize,
        indices: &Range<usize>,
        visit: impl Fn(&mut i32, &mut f32, f32, Limit),
    ) {
        let (cell, column, share) = (&self.cells[at], self.kind.table.column(at, indices), sample.share);
        let (precision, limit) = (cell.precision, Limit(cell.number(cell.min), cell.number(cell.max)));
        let counts = sample.from.part(at, indices).iter().zip(sample.to.part(at, indices));
        for ((drawn, offset), (&from, &to)) in
            self.words[column.clone()].iter_mut().zip(&mut self.offsets[column]).zip(counts)
        {
            visit(drawn, offset, (from as f32 + to.wrapping_sub(from) as f32 * share) * precision, limit);
        }
    }

    fn hide_lane<L: Lane>(&mut self, sample: &Sample, at: usize, index: usize) {
        let (value, drawn) = (sample.value::<L>(self.cells, at, index), self.drawn::<L>(at, index));
        if value.plus(self.offset::<L>(at, index)).within(&self.cells[at]) != drawn {
            self.set_offset::<L>(at, index, drawn.minus(value));
        }
    }

    fn paint_lane<L: Lane>(&mut self, sample: &Sample, at: usize, index: usize, keep: f32) {
        self.set_offset::<L>(at, index, self.offset::<L>(at, index) * keep);
        self.set_drawn(at, index, sample.value::<L>(self.cells, at, index).plus(self.offset::<L>(at, index)));
    }

    fn drawn<L: Lane>(&self, at: usize, index: usize) -> L {
        L::read(&self.cells[at], |part| float(self.words[self.kind.table.word(at + part, index)]))
    }

    fn set_drawn<L: Lane>(&mut self, at: usize, index: usize, value: L) {
        let value = value.within(&self.cells[at]);
        (0..L::CELLS)
            .for_each(|part| self.words[self.kind.table.word(at + part, index)] = word(value.part(part)));
    }

    fn offset<L: Lane>(&self, at: usize, index: usize) -> L::Delta {
        L::read_delta(|part| self.offsets[self.kind.table.word(at + part, index)])
    }

    fn set_offset<L: Lane>(&mut self, at: usize, index: usize, offset: L::Delta) {
        let matters = offset.length_squared() > (self.cells[at].precision * NEGLIGIBLE).length_squared();
        for part in 0..L::DELTA_CELLS {
            self.offsets[self.kind.table.word(at + part, index)] =
                if matters { L::delta_part(offset, part) } else { 0.0 };
        }
    }
}

/// A field's range, applied in a way that compiles to two vector instructions.
#[derive(Clone, Copy)]
struct Limit(f32, f32);

impl Limit {
    #[inline]
    fn apply(self, value: f32) -> f32 {
        let value = if value > self.0 { value } else { self.0 };
        if value < self.1 { value } else { self.1 }
    }
}
