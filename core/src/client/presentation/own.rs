//! Draws what the client steps itself, and tells the server how it did.

use super::smoothing::Fade;
use super::visibility::{Details, Mode};
use super::{Frame, Presentation, crossing};
use crate::Entity;
use crate::client::prediction::Prediction;
use crate::parts::Smoothing;
use crate::schema::{Kind, SUBTICKS, float, word};
use crate::time::seconds;
use crate::world::{Role, Sample, World};

impl Presentation<'_> {
    /// Hides what has changed about the last frame's moment, for which `sample` now gives each entity.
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

    pub(super) fn draw_own(&mut self, frame: &Frame, gap: f32) {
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
            let (details, mut drawn) = (
                &mut self.visible.details[slot],
                self.drawn.of(&world.layout, kind),
            );
            if details.news & Details::SWITCHED != 0 {
                let last = prediction.drawn(world, kind, index, share - dt / world.dt());
                drawn.hide(&last, &(index..index + 1), &own_smoothing);
                crossing::begin(details, gap);
            }
            if details.news & Details::CHANGED_HANDS != 0 {
                drawn.drop_owner_only_offsets(index);
            }
            let sample = prediction.drawn(world, kind, index, share);
            drawn.drop_offset_if_teleported(&sample.stepped, index);
            drawn.draw(
                &sample,
                &(index..index + 1),
                crossing::fade(&mut details.crossing, usual, &own_smoothing, dt),
            );
        }
    }

    /// Under `instant`, the player's entity that is drawn furthest from where its last two ticks lead, and how far.
    pub(super) fn find_body(&self, world: &World, prediction: &Prediction) -> (Entity, [i32; 3]) {
        let share = self.picture.own_time.rem_euclid(SUBTICKS) as f32 / SUBTICKS as f32;
        let owned = world.table.stepped().filter(|&at| {
            let slot = &world.table.slots()[at];
            slot.owner == world.me
                && !slot.id.is_client_made()
                && self.visible.modes[at] == Mode::STEPPED
        });
        let offsets = owned.map(|at| {
            let kind = world.kind_at(at);
            let (index, cells) = (kind.table.index(at), world.layout.cells(kind));
            let ahead = prediction.sample(world, kind, index, 1.0 + share);
            let (mut offset, mut distance) = ([0; 3], 0.0);
            for (count, cell) in offset.iter_mut().zip(world.layout.place(kind)) {
                let off = float(self.drawn.words[kind.table.word(cell, index)])
                    - float(ahead.word(cells, cell, index));
                *count = cells[cell].round_carrying(word(off), &mut 0.0);
                distance += off.abs();
            }
            (distance.to_bits(), world.table.slots()[at].id, offset)
        });
        offsets
            .max()
            .map(|(_, entity, offset)| (entity, offset))
            .unwrap_or_default()
    }
}
