//! Shows input on the frame in which it is given. The setting `instant` turns this on.
//!
//! Each frame steps the coming tick as it would turn out with the input so far. That *provisional*
//! step is only drawn.

use super::state::ClientState;
use crate::checkpoint::kept;
use crate::client::hooks::ClientHooks;
use crate::client::prediction::GivenInput;
use crate::client::prediction::inputs::{Inputs, summed};
use crate::client::{Client, ClientConfig};
use crate::schema::{Layout, Sizes};
use crate::storage::{Storage, stored};
use crate::world::{Stepped, World, Writable};

/// A summed input is taken to have been given over at least this share of a tick.
const LEAST_SHARE: f32 = 1.0 / 64.0;

/// How a frame's input differs from the one before.
#[derive(Clone, Copy, Default)]
struct Change {
    /// In what follows the hand from frame to frame: an angle, a latched aim or a summed value.
    points: bool,
    /// In anything else.
    steers: bool,
}

stored! {
    pub(crate) struct Provisional(sizes: &Sizes) {
        slices {
            /// The table's counts after that step.
            pub counts: [i32; sizes.table.words],
        }
        values {
            /// Since the last frame.
            change: Change = Change::default(),

        }
    }
}

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, _: &ClientConfig) -> u64 {
        Provisional::size(sizes)
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        client.features.instant = Some(Provisional::new(sizes, storage));
    }

    fn set_input(&self, client: &mut Client, has_press: bool) {
        let Some(Provisional { change, .. }) = &mut client.features.instant else {
            return;
        };
        let inputs = &client.prediction.inputs;
        change.steers |= has_press;
        change.points |= inputs.has_moved;
        for ((cell, held), given) in client
            .world
            .layout
            .input_cells()
            .iter()
            .zip(&*inputs.current)
            .zip(&*inputs.scratch)
        {
            if held != given && !cell.is_counted() {
                let points = cell.turns() || cell.is_latched() && !cell.begins_trigger();
                *(if points {
                    &mut change.points
                } else {
                    &mut change.steers
                }) = true;
            }
        }
    }

    fn after_news(&self, client: &mut Client) {
        let Some(provisional) = &mut client.features.instant else {
            return;
        };
        let prediction = &mut client.prediction;
        let change = core::mem::take(&mut provisional.change);
        prediction.has_changed |=
            change.steers || change.points || prediction.inputs.has_partial_sum();
        // Hiding the motion of a pointer would make it trail the hand, which is what this is there
        // to prevent.
        client.owes_hiding = change.steers || !change.points;
    }

    fn begin_look_ahead(
        &self,
        Client {
            world,
            prediction,
            clock,
            ..
        }: &mut Client,
    ) -> Option<GivenInput> {
        prediction.compared.filter(|_| prediction.has_changed)?;
        world.tick += 1;
        let row = world.players.input_mut(0);
        if prediction.inputs.ticks().contains(&world.tick) {
            return Some(GivenInput::Stored(prediction.inputs.give(
                &world.layout,
                world.tick,
                row,
            )));
        }
        prediction
            .inputs
            .give_provisional(&world.layout, clock.share.max(LEAST_SHARE), row);
        Some(GivenInput::Unstored)
    }

    /// Keeps the result. A step that failed leaves everything where it is.
    fn end_look_ahead(&self, client: &mut Client, succeeded: bool) {
        let Some(Provisional { counts, .. }) = &mut client.features.instant else {
            return;
        };
        let World {
            table,
            layout,
            tick,
            ..
        } = &mut client.world;
        let is_sound = succeeded && Stepped::check(table, layout).is_ok();
        for slot in table.stepped() {
            let is_moved = is_sound && table.was_committed(slot);
            table.entity_cells(layout, slot).each(|cell, place| {
                counts[place] = if is_moved {
                    cell.round(table.words()[place]).0
                } else {
                    table.counts()[place]
                };
            });
        }
        *tick += -1;
        client.prediction.has_changed = false;
    }

    fn ahead<'f>(&self, features: &'f ClientState) -> Option<&'f [i32]> {
        Some(&features.instant.as_ref()?.counts)
    }
}

impl Inputs<'_> {
    /// Writes what the step of the coming tick would see if it were due now, `share` of the way
    /// through.
    fn give_provisional(&self, layout: &Layout, share: f32, row: &mut [i32]) {
        row.copy_from_slice(&self.current);
        let cells = layout.input_cells();
        for (count, _) in row
            .iter_mut()
            .zip(cells)
            .filter(|(_, cell)| cell.is_button())
        {
            *count = 0;
        }
        if let Some(nth) = self.next_press() {
            self.queue.act(nth, cells, row);
        }
        for ((at, cell), counter) in summed(layout).zip(&*self.counters) {
            // Only that share of the step is drawn, and all of the motion so far should be.
            let waiting = (counter.waiting as f32 / share) as i32;
            row[at] = counter
                .taken
                .wrapping_sub(counter.seen)
                .saturating_add(waiting)
                .clamp(cell.min, cell.max);
        }
    }

    /// Whether frames have given something that no tick has taken. The provisional step then
    /// depends on the time.
    fn has_partial_sum(&self) -> bool {
        self.counters.iter().any(|counter| counter.waiting != 0)
    }
}

kept! {
    struct Change { points, steers }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_frame_shows_a_step_that_leaves_the_world_as_it_was() {
        let schema = BARE.entities(&[Body::SHAPE]);
        let mut pair = Pair::with(
            &schema,
            ServerConfig::new(),
            ClientConfig::new().instant(true),
        );
        let entity = pair.world().spawn_for(ME, &body(0.0)).unwrap();
        pair.run(10, &mut idle);
        let mut leap_ahead = |world: &mut World| {
            world.set(entity, &body(if world.is_replay() { 30.0 } else { 0.0 }))
        };
        pair.now += TICK;
        pair.client.update(pair.now, &mut leap_ahead).unwrap();
        assert!(pair.client.drawn::<Body>(entity).unwrap().pos.x > 0.0);
        assert_eq!(pair.client.world().get(entity), Ok(body(0.0)));
    }
}
