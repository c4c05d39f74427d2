//! From a server to a save.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::contents::{Match, Pace, SLOT_COLUMNS, SavedPlayer, View, write_column, written};
use super::{file, sessions};
use crate::bits::Writer;
use crate::checkpoint::Plain;
use crate::connection::Standing;
use crate::features::state::LaneStates;
use crate::ids::Owner;
use crate::migration::Values;
use crate::schema::{Group, Kind};
use crate::server::{Seat, Server};
use crate::world::{Everything, Slot, World};
use crate::{Error, Player};

/// Gives equal messages one number, since most go to many players.
#[derive(Default)]
struct Messages {
    numbers: BTreeMap<(u16, Values), u32>,
    /// The same by their numbers in the big outbox, which spares unpacking one for each player.
    big: BTreeMap<(u16, u32), u32>,
}

impl Messages {
    fn add(&mut self, kind: &Kind, counts: impl Iterator<Item = i32>, long: &[u8]) -> u32 {
        let counts = counts.take(kind.table.cells()).collect();
        let next = self.numbers.len() as u32;
        let values = Values {
            counts,
            long: long.into(),
        };
        *self
            .numbers
            .entry((kind.number() as u16, values))
            .or_insert(next)
    }

    fn into_list(self) -> Vec<(u16, Values)> {
        let mut all: Vec<_> = self.numbers.into_iter().collect();
        all.sort_unstable_by_key(|&(_, number)| number);
        all.into_iter().map(|(message, _)| message).collect()
    }
}

impl Server<'_> {
    /// With `has_sessions`, it also has all that clients need to go on as they are.
    pub(crate) fn save_as(&mut self, document: &str, has_sessions: bool) -> Result<Vec<u8>, Error> {
        self.require_idle("save")?;
        // The next update would do both, so play is the same.
        self.observe(crate::server::observer::Happening::Update(self.now));
        self.world.commit::<Everything>()?;
        self.deliver();
        let contents = self.contents();
        let sessions = has_sessions.then(|| written(1 << 16, |out| sessions::write(out, self)));
        let world = &self.world;
        let cells = |kind: &Kind| world.table.used(kind).end * (SLOT_COLUMNS + kind.table.cells());
        let guess = document.len() + 4 * world.layout.kinds().iter().map(cells).sum::<usize>();
        Ok(file::seal(&written(guess, |out| {
            out.counted_bytes(document.as_bytes());
            contents.write(out);
            world
                .layout
                .kinds()
                .iter()
                .for_each(|kind| write_kind(out, world, kind));
            out.counted_bytes(sessions.as_deref().unwrap_or_default());
        })))
    }

    fn contents(&self) -> Match {
        let world = &self.world;
        let mut messages = Messages::default();
        let level = world
            .features
            .levels
            .as_ref()
            .and_then(|level| level.message());
        let level = level.map(|(record, counts)| {
            messages.add(&world.layout.records()[record], counts.iter().copied(), &[])
        });
        let is_saved = |&row: &usize| {
            world.players.is_present(row)
                || matches!(self.seats.all[row].connection.state, Standing::Arriving)
        };
        let rows = (0..self.seats.all.len()).filter(is_saved);
        let players = rows
            .map(|row| self.saved_player(row, &mut messages))
            .collect();
        Match {
            tick: world.tick,
            seed: world.seed,
            secret: world.secret.key(),
            secrets_drawn: world.secret.drawn_outside(),
            controlled_kinds: world.controlled_kinds,
            pause: world.pause,
            pace: self.features.time_scale.as_ref().map(|wishes| Pace {
                speed: self.tempo.scale,
                wanted: wishes.wanted,
                change: wishes.change,
            }),
            messages: messages.into_list(),
            level,
            players,
        }
    }

    fn saved_player(&self, row: usize, messages: &mut Messages) -> SavedPlayer {
        let (world, seat) = (&self.world, &self.seats.all[row]);
        let player = Player(row as u16);
        let mut inputs = seat.inputs.rows(world.layout.input_cells());
        inputs.insert(0, world.players.input(row).into());
        let features = &world.features;
        SavedPlayer {
            number: player.0,
            key: seat.connection.key,
            is_bot: seat.connection.is_bot,
            has_joined: world.players.is_present(row),
            leaving: seat.connection.leaving,
            team: world.team_of(Owner::of(player)),
            is_ready: world.is_ready(player) != Ok(false),
            inputs,
            view: features.interest.as_ref().map(|viewpoints| {
                let viewpoint = viewpoints.all[row];
                View {
                    focus: (viewpoint.has_focus != 0).then_some(viewpoint.focus),
                    follows: viewpoint.follows.to_bits(),
                    radius: viewpoint.radius,
                    revealed: (viewpoints.revealed(row).iter())
                        .filter(|&&entity| world.contains(entity))
                        .map(|entity| entity.to_bits())
                        .collect(),
                }
            }),
            predict_within: (features.nearby_prediction.as_ref())
                .map(|predictors| predictors.radii[row])
                .filter(|radius| !radius.is_nan()),
            outgoing: unacknowledged(seat, world, messages),
            incoming: self.unheard(seat, messages),
        }
    }

    fn unheard(&self, seat: &Seat, messages: &mut Messages) -> Vec<u32> {
        let layout = &self.world.layout;
        let lanes = seat
            .lanes
            .iter()
            .filter(|lane| lane.group() == Group::Message);
        let payloads =
            lanes.flat_map(|lane| (0..).map_while(|nth| lane.payload(nth, layout, &self.inboxes)));
        let mut numbers = Vec::new();
        for payload in payloads {
            let kind = &layout.records()[payload.record];
            let counts = layout
                .cells(kind)
                .iter()
                .zip(payload.words)
                .map(|(cell, &word)| cell.round(word).0);
            if !kind.is_unreliable() {
                numbers.push(messages.add(kind, counts, payload.long));
            }
        }
        numbers
    }
}

fn unacknowledged(seat: &Seat, world: &World, messages: &mut Messages) -> Vec<u32> {
    let mut numbers = Vec::new();
    // Every lane is named, so that a new one is not forgotten here.
    let LaneStates {
        messages: short,
        big_messages,
        effects: _,
        unreliable: _,
    } = &seat.lanes.states;
    if !seat.connection.takes_messages() {
        return numbers;
    }
    for (header, counts) in short.iter().flat_map(|lane| lane.sender.queue.iter()) {
        numbers.push(messages.add(header.kind(&world.layout), counts.iter().copied(), &[]));
    }
    if let (Some(lane), Some(outbox)) = (big_messages, world.big_outbox()) {
        for header in lane.sender.queue.all().iter().map(|placed| placed.header) {
            let known = messages.big.get(&(header.record, header.alias)).copied();
            let number = known.unwrap_or_else(|| {
                let (counts, long) = outbox.unpack(&world.layout, header);
                messages.add(header.kind(&world.layout), counts, long)
            });
            messages.big.insert((header.record, header.alias), number);
            numbers.push(number);
        }
    }
    numbers
}

/// A dead entity's slot is saved too, so that its handle stays dead.
fn write_kind(out: &mut Writer, world: &World, kind: &Kind) {
    let used = world.table.used(kind);
    out.small(used.end as u32);
    let slots = &world.table.slots()[kind.table.slots_of(&used)];
    let columns: [fn(&Slot) -> u32; SLOT_COLUMNS] = [
        |slot| slot.id.generation(),
        |slot| slot.born,
        |slot| slot.key.to_bits(),
        |slot| u32::from(slot.owner.0) | u32::from(slot.spawner.0) << 16,
        |slot| u32::from(slot.flags) | u32::from(slot.late) << 8,
    ];
    for column in columns {
        write_column(out, slots.iter().map(|slot| column(slot) as i32));
    }
    for at in 0..kind.table.cells() {
        write_column(
            out,
            world.table.count_rows(kind).part(at, &used).iter().copied(),
        );
    }
}
