//! Draws what the client steps itself.

use super::smoothing::Fade;
use super::visibility::{Details, Mode};
use super::{Frame, Presentation, crossing};
use crate::parts::Smoothing;
use crate::schema::Kind;
use crate::time::seconds;
use crate::world::{Role, Sample, World};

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
                self.drawn.of(&world.layout, kind).hide(
                    &sample(kind, index),
                    &(index..index + 1),
                    smoothing,
                );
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
            drawn.drop_offset_if_teleported(&sample.stepped, index);
            drawn.draw(
                &sample,
                &(index..index + 1),
                crossing::fade(&mut details.crossing, usual, &own_smoothing, dt),
            );
        }
    }
}
