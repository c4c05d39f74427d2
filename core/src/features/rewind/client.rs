//! A client's part: it says in each input what was on the screen, and keeps the aim of a press
//! until a tick takes it.

use super::picture::Picture;
use super::sights::{InWorld, Sights, read_sight};
use crate::Entity;
use crate::client::hooks::ClientHooks;
use crate::client::prediction::GivenInput;
use crate::client::presentation::{Frame, Mode, Presentation};
use crate::client::{Client, ClientConfig};
use crate::schema::{Cell, Layout, SUBTICKS, Sizes, float, word};
use crate::storage::{Storage, stored};
use crate::wire::Welcome;

const NEWEST: usize = 0;
const AT_PRESS: usize = 1;

stored! {
    pub(crate) struct Pictures(sizes: &Sizes) {
        slices {
            /// The input on the frame of the oldest press that no tick has taken.
            latched: [i32; sizes.input_cells],
            /// What the newest frame showed, and what was on the screen when `latched` was given.
            shown: [Picture; 2],
        }
        values {
            has_press: bool = false,
        }
    }
    sound if |it| it.shown.iter().all(|it| TIME.contains(&it.drawn_time) && TIME.contains(&it.own_time));
}

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, _: &ClientConfig) -> u64 {
        Pictures::size(sizes) + Sights::size(sizes, 1, 0)
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        client.features.rewind = Some(Pictures::new(sizes, storage));
        client.world.features.rewind = Some(Sights::new(sizes, 1, 0, storage));
        client.world.add_hooks(const { &(&InWorld as _) });
    }

    fn begin_session(&self, client: &mut Client, _: &Welcome) {
        if let Some(pictures) = &mut client.features.rewind {
            pictures.has_press = false;
        }
    }

    fn set_input(&self, client: &mut Client, has_press: bool) {
        if let Some(pictures) = client
            .features
            .rewind
            .as_mut()
            .filter(|it| has_press && !it.has_press)
        {
            pictures
                .latched
                .copy_from_slice(&client.prediction.inputs.scratch);
            pictures.shown[AT_PRESS] = pictures.shown[NEWEST];
            pictures.has_press = true;
        }
    }

    fn store_input(&self, client: &mut Client, is_stepped: bool) {
        let Some(pictures) = &mut client.features.rewind else {
            return;
        };
        let layout = &client.world.layout;
        let tick = client.prediction.tick;
        let row = client.prediction.inputs.row_mut(tick);
        let takes_press = is_stepped && core::mem::take(&mut pictures.has_press);
        if takes_press {
            copy_cells(layout, &pictures.latched, row, |cell| {
                cell.is_latched() && !cell.is_counted()
            });
        }
        pictures.shown[if takes_press { AT_PRESS } else { NEWEST }].write(layout, tick, row);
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
        let Some(pictures) = &features.rewind else {
            return;
        };
        let row = world.players.input_mut(0);
        match given {
            GivenInput::Unstored => {
                pictures.shown[NEWEST].write(&world.layout, prediction.inputs.ticks().end, row)
            }
            // A press that the server got late acts with the aim that it was made with.
            GivenInput::Stored(tick) if tick != world.tick => {
                let is_aim =
                    |cell: &Cell| cell.is_latched() && !cell.is_button() && !cell.begins_trigger();
                copy_cells(&world.layout, prediction.inputs.row(tick), row, is_aim);
            }
            GivenInput::Stored(_) => {}
        }
        read_sight(world, 0, given.tick(world), i32::MAX.into());
    }

    fn after_drawing(&self, client: &mut Client) {
        let (frame, screen, features) = client.split();
        let Some(pictures) = &mut features.rewind else {
            return;
        };
        let shows_prediction = screen.shows_prediction();
        let body = (shows_prediction && frame.is_instant).then(|| find_body(&frame, screen));
        let is_instant = body.is_some().into();
        let (body, offset) = body.unwrap_or_default();
        pictures.shown[NEWEST] = Picture {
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

fn copy_cells(layout: &Layout, from: &[i32], to: &mut [i32], is_copied: fn(&Cell) -> bool) {
    for (at, _) in layout
        .input_cells()
        .iter()
        .enumerate()
        .filter(|(_, cell)| is_copied(cell))
    {
        to[at] = from[at];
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
