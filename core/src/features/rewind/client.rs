//! A client's part: it says in each input, and with each press, what was on the screen.

use super::picture::{LEAD, Picture};
use super::sights::{InWorld, Sights, read_sight};
use crate::Entity;
use crate::client::hooks::ClientHooks;
use crate::client::prediction::GivenInput;
use crate::client::presentation::{Frame, Mode, Presentation};
use crate::client::{Client, ClientConfig};
use crate::schema::{SUBTICKS, Sizes, float, word};
use crate::storage::Storage;

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, _: &ClientConfig) -> u64 {
        Sights::size(sizes, 1, 0, 0)
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        client.features.rewind = Some(Picture::default());
        client.world.features.rewind = Some(Sights::new(sizes, 1, 0, 0, storage));
        client.world.add_hooks(const { &(&InWorld as _) });
    }

    fn set_input(
        &self,
        Client {
            world,
            prediction,
            features,
            ..
        }: &mut Client,
        has_press: bool,
    ) {
        let (Some(picture), Some(at), true) =
            (&features.rewind, world.layout.added_input(), has_press)
        else {
            return;
        };
        let queue = &mut prediction.inputs.queue;
        let press = queue.row_mut(queue.len() - 1);
        // One that this frame has only joined has its picture.
        if press[at + LEAD] == 0 {
            picture.write(&world.layout, prediction.tick + 1, press);
        }
    }

    fn store_input(
        &self,
        Client {
            world,
            prediction,
            features,
            ..
        }: &mut Client,
        waited: Option<i64>,
    ) {
        let Some(picture) = &features.rewind else {
            return;
        };
        let inputs = &mut prediction.inputs;
        picture.write(
            &world.layout,
            prediction.tick,
            inputs.row_mut(prediction.tick),
        );
        if let Some(ticks) = waited {
            Picture::put_off(
                &world.layout,
                inputs.queue.row_mut(inputs.taken() - 1),
                ticks,
            );
        }
    }

    fn before_step(
        &self,
        Client {
            world,
            prediction,
            features,
            ..
        }: &mut Client,
        given: GivenInput,
    ) {
        if let (Some(picture), GivenInput::Unstored) = (&features.rewind, given) {
            picture.write(
                &world.layout,
                prediction.inputs.ticks().end,
                world.players.input_mut(0),
            );
        }
        read_sight(world, 0, given.tick(world), i32::MAX.into());
    }

    fn after_drawing(&self, client: &mut Client) {
        let (frame, screen, features) = client.split();
        let Some(picture) = &mut features.rewind else {
            return;
        };
        let shows_prediction = screen.shows_prediction();
        let body = (shows_prediction && frame.is_instant).then(|| find_body(&frame, screen));
        let is_instant = body.is_some();
        let (body, offset) = body.unwrap_or_default();
        *picture = Picture {
            drawn_time: screen.remote_moment,
            own_time: if shows_prediction {
                screen.own_moment
            } else {
                screen.remote_moment
            },
            body,
            offset,
            is_instant,
        };
    }
}

/// Under `instant`, the player's entity that is drawn furthest from where its last two ticks lead,
/// and how far.
fn find_body(frame: &Frame, screen: &Presentation) -> (Entity, [i32; 3]) {
    let Frame {
        world, prediction, ..
    } = *frame;
    let share = screen.own_moment.rem_euclid(SUBTICKS) as f32 / SUBTICKS as f32;
    let owned = world.table.stepped().filter(|&at| {
        let slot = &world.table.slots()[at];
        slot.owner == world.me
            && !slot.id.is_client_made()
            && screen.visible.modes[at] == Mode::STEPPED
    });
    let offsets = owned.map(|at| {
        let kind = world.kind_at(at);
        let index = kind.table.index(at);
        let cells = world.layout.cells(kind);
        let ahead = prediction.sample(world, kind, index, 1.0 + share);
        let mut offset = [0; 3];
        let mut distance = 0.0;
        for (count, cell) in offset.iter_mut().zip(world.layout.place(kind)) {
            let off = float(screen.drawn.words[kind.table.word(cell, index)])
                - float(ahead.word(&world.layout, cells, cell, index));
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
