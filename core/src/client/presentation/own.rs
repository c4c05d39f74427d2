//! Draws what the client steps itself.

use super::smoothing::Fade;
use super::visibility::{Details, Mode};
use super::{DrawnKind, Frame, Presentation, crossing};
use crate::parts::Smoothing;
use crate::schema::Kind;
use crate::schema::TELEPORTS;
use crate::time::seconds;
use crate::world::{Role, Sample, World};

/// A correction is a jump if the entity would need more seconds than this to go that far.
const FAR_SECONDS: u32 = 2;

impl Presentation<'_> {
    /// Hides what has changed about the last frame's moment, for which `sample` now gives each
    /// entity.
    pub fn hide_change<'s>(
        &mut self,
        world: &'s World,
        smoothing: &Smoothing,
        sample: impl Fn(&Kind, usize) -> Sample<'s>,
    ) {
        for slot in world.table.stepped() {
            let id = world.table.slots()[slot].id;
            let is_predicted = world.table.slots()[slot].role() == Role::Predicted;
            if is_predicted
                && self.visible.modes[slot] == Mode::STEPPED
                && self.visible.ids[slot] == id
            {
                let kind = world.kind_at(slot);
                let index = kind.table.index(slot);
                let sample = sample(kind, index);
                let mut drawn = self.drawn.of(&world.layout, kind);
                if drawn.drop_offset_if_teleported(&sample.stepped, index) {
                    // It was drawn on the other side of a teleport, and must not glide across.
                    self.drawn.start_afresh(kind, index);
                    continue;
                }
                drawn.hide(&sample, &(index..index + 1), smoothing);
                drawn.drop_offset_if_far(index, self.visible.details[slot].stride);
            }
        }
    }

    #[inline(never)]
    pub(crate) fn draw_own(&mut self, frame: &Frame, ahead: Option<&[i32]>) {
        let Frame {
            world,
            prediction,
            share,
            own_smoothing,
            ..
        } = *frame;
        let dt = seconds(frame.elapsed);
        let usual = Fade::new(own_smoothing.decay, dt);
        for slot in world
            .table
            .stepped()
            .filter(|&slot| self.visible.modes[slot] == Mode::STEPPED)
        {
            let kind = world.kind_at(slot);
            let index = kind.table.index(slot);
            let details = &mut self.visible.details[slot];
            let mut drawn = self.drawn.of(&world.layout, kind);
            if details.news & Details::SWITCHED != 0 {
                let last = prediction.drawn(world, ahead, (kind, index), share - dt / world.dt());
                drawn.hide(&last, &(index..index + 1), &own_smoothing);
                crossing::begin(details, self.gap);
            }
            if details.news & Details::CHANGED_HANDS != 0 {
                drawn.drop_owner_only_offsets(index);
            }
            let sample = prediction.drawn(world, ahead, (kind, index), share);
            details.stride = follow_stride(details.stride, &drawn, &sample, index);
            drawn.drop_offset_if_teleported(&sample.stepped, index);
            drawn.draw(
                &sample,
                &(index..index + 1),
                crossing::fade(&mut details.crossing, usual, &own_smoothing, dt),
            );
        }
    }
}

/// The most counts that an entity has lately moved in a tick, along any axis. That fades while it
/// moves, and is remembered while it rests.
fn follow_stride(stride: u32, drawn: &DrawnKind, sample: &Sample, index: usize) -> u32 {
    let moved = |at| {
        sample
            .to
            .get(at, index)
            .abs_diff(sample.from.get(at, index))
    };
    match drawn.layout.place(drawn.kind).map(moved).max() {
        Some(step @ 1..) => step.max(stride - stride / 1024),
        _ => stride,
    }
}

impl DrawnKind<'_> {
    /// Shows a correction at once if it is far beyond the entity's `stride`. Of one that has never
    /// moved or teleported, nothing says what is far.
    fn drop_offset_if_far(&mut self, index: usize, stride: u32) {
        let far = stride.saturating_mul(FAR_SECONDS * self.layout.tick_rate) as f32;
        let place = self.layout.place(self.kind);
        let word = |at| self.kind.table.word(at, index);
        let is_far = |at| self.offsets[word(at)].abs() > self.cells[at].scaled(far);
        // A change of parent counts among the teleports, and is none.
        let has_teleported = self.words[word(TELEPORTS)] > 0 && !self.kind.is_relative();
        let has_moved = stride > 0 || has_teleported;
        if has_moved && place.clone().any(is_far) {
            for at in place {
                self.offsets[word(at)] = 0.0;
                self.speeds[word(at)] = 0.0;
            }
        }
    }
}
