//! Draws what the client does not step, a run of like entities at a time.

use core::ops::Range;

use super::chase::Chase;
use super::interpolation::{Moment, Samples, run_length};
use super::{DrawnKind, Fade, Frame, Mode, Presentation, crossing};
use crate::time::{Micros, seconds};
use crate::world::{History, ages_past};

impl Presentation<'_> {
    #[inline(never)]
    pub(super) fn draw_remote(&mut self, frame: &Frame, drawn_time: Micros, gap: f32) {
        let world = frame.world;
        let rate = world.layout.tick_rate;
        let interval = world.send_interval;
        let newest = interval.tick_of(world.history.newest).due(rate);
        let age_of =
            |time: Micros| (newest - time) as f32 * rate as f32 / (interval.ticks() as f32 * 1e6);
        // A leap of the drawn time, as after a stall, is smoothed like any other change of the
        // answer.
        let last_time = frame
            .last_drawn_time
            .filter(|last| drawn_time - last <= 2 * frame.elapsed.max(frame.played));
        let has_changed =
            frame.news.oldest_age.is_some() || self.has_new_entities || last_time.is_none();
        let is_all_new = core::mem::take(&mut self.visible.has_switched) || last_time.is_none();
        let moment = Moment {
            history: &world.history,
            replica: frame.replica,
            reached: self.reached,
            far_back: self.far_back,
            age: age_of(drawn_time),
            last_age: has_changed.then(|| age_of(last_time.unwrap_or(drawn_time - frame.played))),
            unchanged: if is_all_new {
                0
            } else {
                ages_past(frame.news.oldest_age.unwrap_or(0))
            },
            smoothing: frame.remote_smoothing,
            fade: Fade::new(frame.remote_smoothing.decay, seconds(frame.elapsed)),
        };
        // Between the same two snapshots as the last frame and with no news, its runs still hold.
        let is_same_span =
            last_time.is_some_and(|last| libm::ceilf(age_of(last)) == libm::ceilf(moment.age));
        let is_quiet = !has_changed && is_same_span && self.were_runs_uniform;
        self.were_runs_uniform = true;

        for kind in world.layout.kinds() {
            let mut samples = None;
            let end = world.table.used(kind).end.min(kind.scope.len());
            let mut start = 0;
            while start < end {
                let modes = &self.visible.modes[kind.table.slots_of(&(start..end))];
                let mode = modes[0];
                let run = start..start + run_length(modes);
                start = run.end;
                if mode == Mode::INTERPOLATED {
                    self.were_runs_uniform &= interpolate(
                        &mut self.drawn.of(&world.layout, kind),
                        run,
                        &moment,
                        &mut samples,
                        is_quiet,
                    );
                } else if mode == Mode::HANDED {
                    for index in run {
                        let details = &mut self.visible.details[kind.table.slot(index)];
                        let drawn = &mut self.drawn.of(&world.layout, kind);
                        crossing::begin(details, gap);
                        crossing::interpolate(frame, &moment, drawn, index, details);
                        self.visible.is_outdated |= details.crossing == 0.0;
                    }
                } else if let (Mode::CHASED, Some(chase)) = (mode, self.chaser) {
                    let frame = Chase {
                        world,
                        moment: &moment,
                        dt: seconds(frame.elapsed),
                        rtt: frame.rtt,
                    };
                    for (index, slot) in run.map(|index| (index, kind.table.slot(index))) {
                        let how = self.visible.draw_of(kind, slot);
                        chase(
                            &frame,
                            &mut self.drawn.of(&world.layout, kind),
                            index,
                            how,
                            &mut self.visible.details[slot].glide,
                        );
                    }
                }
            }
        }
    }
}

/// Draws neighbouring entities, and returns whether one sample served them all. `cached` spares
/// working out the same samples again.
#[inline(never)]
fn interpolate<'m>(
    drawn: &mut DrawnKind,
    indices: Range<usize>,
    moment: &Moment<'m>,
    cached: &mut Option<Samples<'m>>,
    is_quiet: bool,
) -> bool {
    let kind = drawn.kind;
    let have = &moment.history.have[kind.history.slots()];
    let mut is_uniform = true;
    let mut start = indices.start;
    while start < indices.end {
        let end = if is_quiet {
            indices.end
        } else {
            start + run_length(&have[start..indices.end])
        };
        if !is_quiet
            && moment
                .far_back
                .is_some_and(|draw| draw(moment, drawn, start..end))
        {
            is_uniform = false;
            start = end;
            continue;
        }
        let ages = History::deciding(kind, have[start], moment.last_age.unwrap_or(moment.age));
        let samples = match cached {
            Some(samples) if samples.ages == ages => samples,
            _ => cached.insert(moment.samples(kind, ages)),
        };
        if is_quiet {
            drawn.draw(&samples.now, &indices, moment.fade);
        } else {
            is_uniform &=
                moment.interpolate(drawn, &(start..end), samples) && (start..end) == indices;
        }
        start = end;
    }
    is_uniform
}
