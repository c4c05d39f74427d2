//! Works out where to draw everything.
//!
//! One rule smooths it all. Whenever the answer for the last frame's moment changes (a replay, late
//! data, a new owner), the difference from what was drawn goes into an offset, which decays.

use core::ops::Range;

use super::canvas::Canvas;
use super::picture::{Mode, Picture};
use super::runs::run_length;
use super::style::Draw;
use crate::math::Blendable;
use crate::parts::{Smoothing, lead};
use crate::schema::{Blend, Kind, TELEPORTS};
use crate::time::Micros;
use crate::world::{History, Rows, Sample, World, for_lane};

pub(super) type Chaser = fn(&mut Picture, &World, &Kind, usize, &Moment);

/// What one frame draws remote entities for.
pub(super) struct Moment {
    /// The drawn time, as an age in snapshots; and the last frame's, if its answer may have changed.
    pub age: f32,
    pub last_age: Option<f32>,
    /// A bit for each age at which the snapshot is just as the last frame drew from it.
    pub settled: u64,
    /// It lies between the same two snapshots as the last frame's, and nothing has come since.
    pub is_quiet: bool,
    pub dt: f32,
    pub rtt: Option<Micros>,
    pub smoothing: Smoothing,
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
                canvas.drop_offset_if_teleported(&sample.stepped, indices.start);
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
        let oldest = moment.last_age.unwrap_or(moment.age);
        for kind in world.layout.kinds() {
            let (have, mut samples) = (&world.history.have[kind.past.slots()], None::<Samples>);
            let (mut start, end) = (0, world.table.used(kind).end.min(kind.view.len()));
            while start < end {
                let modes = &self.modes[kind.table.slots_of(&(start..end))];
                let (mode, alike) = (modes[0], start..start + run_length(modes));
                if let (Mode::CHASED, Some(chase)) = (mode, self.chaser) {
                    alike.clone().for_each(|index| chase(self, world, kind, index, moment));
                }
                while mode == Mode::INTERPOLATED && start < alike.end {
                    let run =
                        start..if is_quiet { alike.end } else { start + run_length(&have[start..alike.end]) };
                    let deciding = History::deciding(kind, have[start], oldest);
                    let samples = match &mut samples {
                        Some(samples) if samples.deciding == deciding => samples,
                        other => other.insert(Samples::new(world, kind, deciding, moment)),
                    };
                    let mut canvas = self.canvas(world, kind);
                    if is_quiet {
                        canvas.paint(&samples.now, &run, keep);
                    } else {
                        self.was_plain &=
                            canvas.interpolate(world, &run, samples, moment, keep) && run == alike;
                    }
                    start = run.end;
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
            self.canvas(world, kind).interpolate(
                world,
                &(index..index + 1),
                &Samples::new(world, kind, 0, moment),
                moment,
                0.0,
            );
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
        if canvas.drop_offset_if_teleported(&newest, index) || style == Draw::Snap {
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
        Sample::between(Rows::new(previous, &kind.table), world.table.count_rows(kind), share),
    )
}

/// How to blend the entities that are in certain snapshots: now, and for the last frame's moment if news
/// may have changed that.
struct Samples<'w> {
    /// Those snapshots, as far back as they matter.
    deciding: u64,
    now: Sample<'w>,
    last: Option<Sample<'w>>,
}

impl<'w> Samples<'w> {
    fn new(world: &'w World, kind: &Kind, deciding: u64, moment: &Moment) -> Self {
        // An entity that has had no turn for as long as the history lasts rests at its latest state.
        let at = |age| {
            world
                .history
                .sample(kind, deciding, age)
                .unwrap_or_else(|| Sample::at_rest(world.table.count_rows(kind)))
        };
        let last_age =
            moment.last_age.filter(|&age| !History::encloses(kind, deciding & moment.settled, age));
        Self { deciding, now: at(moment.age), last: last_age.map(at) }
    }
}

impl Canvas<'_> {
    /// Draws entities that share their samples. Returns whether none of them was near a teleport.
    fn interpolate(
        &mut self,
        world: &World,
        indices: &Range<usize>,
        samples: &Samples,
        moment: &Moment,
        keep: f32,
    ) -> bool {
        let (kind, Samples { now, last, .. }) = (self.kind, samples);
        let is_plain =
            !now.stepped.has_other_teleports(indices, &self.words[kind.table.column(TELEPORTS, indices)])
                && !now.crosses_teleport(indices)
                && !last.as_ref().is_some_and(|last| last.crosses_teleport(indices));
        if !is_plain && indices.len() > 1 {
            let middle = indices.start + indices.len() / 2;
            self.interpolate(world, &(indices.start..middle), samples, moment, keep);
            self.interpolate(world, &(middle..indices.end), samples, moment, keep);
            return false;
        }
        let apart;
        let Samples { now, last, .. } = if is_plain {
            samples
        } else {
            let teleports = now.stepped.get(TELEPORTS, indices.start);
            apart = Samples::new(
                world,
                kind,
                world.history.between_teleports(kind, indices.start, teleports),
                moment,
            );
            &apart
        };
        if (is_plain || !self.drop_offset_if_teleported(&now.stepped, indices.start))
            && let Some(last) = last
        {
            self.hide(last, indices, &moment.smoothing);
        }
        self.paint(now, indices, keep);
        is_plain
    }
}
