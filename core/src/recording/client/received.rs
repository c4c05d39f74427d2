//! What the server has sent a client, written as a match's recording has it, so that one player
//! serves both.

use alloc::boxed::Box;

use crate::client::Client;
use crate::ids::Owner;
use crate::recording::{Message, Occupancy, Source, Stamp, State, Tag, Tape};
use crate::schema::{Group, Kind, Layout};
use crate::time::SnapshotNumber;
use crate::wire::MAX_LANES;
use crate::world::{MessageHeader, Slot};

/// A snapshot is written once it is this old, so that the rest of its packets have come.
const SETTLED_AGE: i64 = 2;

pub(crate) struct Received {
    state: State,
    scratch: Box<[i32]>,
    /// The last snapshot that was looked at, or none in a new session.
    written: Option<SnapshotNumber>,
    /// How many at the front of each lane's queue are written.
    messages: [usize; MAX_LANES],
    /// How many times a snapshot lacked an entity.
    pub stale: u64,
}

impl Received {
    pub fn new(layout: &Layout) -> Option<Self> {
        let state = State::new(layout, 0)?;
        Some(Self {
            scratch: state.scratch(),
            state,
            written: None,
            messages: [0; MAX_LANES],
            stale: 0,
        })
    }

    pub fn most_bytes(&self) -> usize {
        self.state.most_bytes()
    }

    pub fn begin_session(&mut self) {
        self.written = None;
        self.messages = [0; MAX_LANES];
    }

    pub fn begin_stretch(&mut self) {
        self.state.stamp = None;
    }

    /// Writes what is new at the end of a frame, or with `is_last` between two frames and up to the
    /// newest snapshot.
    pub fn write(&mut self, tape: &mut Tape, client: &Client, is_last: bool) {
        if !is_last {
            self.write_messages(tape, client);
        }
        let world = &client.world;
        let history = &client.world.history;
        let oldest = history.newest - (history.depth.min(crate::world::RECENT) as i64 - 1);
        let first = self
            .written
            .map_or(oldest, |written| oldest.max(written + 1));
        for snapshot in
            (first.0..=history.newest.0 - if is_last { 0 } else { SETTLED_AGE }).map(SnapshotNumber)
        {
            if client.replica.receipts.parts(snapshot) == 0 {
                continue;
            }
            let stamp = Stamp {
                tick: world.send_interval.tick_of(snapshot),
                interval: world.send_interval,
                viewer: world.me,
                is_before_step: false,
                begins_session: self.written.replace(snapshot).is_none(),
            };
            let source = Snapshot {
                client,
                number: snapshot,
                age: (history.newest - snapshot) as u32,
            };
            self.state
                .write(tape, &world.layout, stamp, &source, &mut self.scratch);
            let occupants = world
                .layout
                .kinds()
                .iter()
                .flat_map(|kind| self.state.occupants(kind));
            self.stale += occupants.filter(|it| it.has(Occupancy::STALE)).count() as u64;
        }
    }

    fn write_messages(
        &mut self,
        tape: &mut Tape,
        Client {
            world,
            lanes,
            inboxes,
            features,
            ..
        }: &Client,
    ) {
        for (number, lane) in lanes.iter().enumerate() {
            let mut nth = self.messages[number];
            while let Some((header, payload)) =
                lane.header(nth)
                    .zip(lane.payload(nth, &world.layout, inboxes))
            {
                let entity = world.handle_for_key(header.entity);
                let player = world
                    .find(entity)
                    .map_or(Owner::NOBODY, |slot| world.table.slots()[slot].owner);
                let header = MessageHeader {
                    entity,
                    player,
                    ..header
                };
                tape.put(Tag::Message, |out| {
                    Message::write_payload(out, &world.layout, (header, false), payload)
                });
                nth += 1;
            }
            let delivery = match lane.group() {
                Group::Effect => features.effects.as_ref().map(|effects| effects.delivery),
                _ => features.messages.as_ref().map(|it| it.by_lane[number]),
            };
            // The next frame drops those that this one reported.
            self.messages[number] = nth - delivery.map_or(0, |delivery| delivery.reported());
        }
    }
}

struct Snapshot<'s> {
    client: &'s Client<'s>,
    number: SnapshotNumber,
    age: u32,
}

impl Source for Snapshot<'_> {
    fn used(&self, kind: &Kind) -> usize {
        self.client.world.history.ids[kind.history.slots()]
            .iter()
            .rposition(|id| !id.is_none())
            .map_or(0, |last| last + 1)
    }

    fn occupants(&self, kind: &Kind, out: &mut [Occupancy], _: bool) -> bool {
        let history = &self.client.world.history;
        for (index, place) in out.iter_mut().enumerate() {
            let slot = kind.history.slot(index);
            let occupant = &self.client.replica.occupants[slot];
            let flags = match history.have[slot] >> self.age {
                _ if self.number >= occupant.gone => occupant.left_view * Occupancy::LEFT_VIEW,
                _ if self.number < occupant.born => 0,
                have if have & 1 != 0 => Slot::ALIVE.into(),
                _ => u16::from(Slot::ALIVE) | Occupancy::STALE,
            };
            *place = Occupancy {
                id: history.ids[slot],
                owner: occupant.owner,
                flags,
                ..Occupancy::default()
            };
        }
        true
    }

    fn column<'c>(
        &'c self,
        kind: &Kind,
        at: usize,
        last: &[i32],
        scratch: &'c mut [i32],
    ) -> &'c [i32] {
        let history = &self.client.world.history;
        let used = 0..last.len();
        let sent = history
            .rows(kind, self.age)
            .part(at, &used)
            .iter()
            .zip(&history.have[kind.history.slots()]);
        for ((count, &latest), (&sent, have)) in scratch
            .iter_mut()
            .zip(self.client.replica.latest(kind).part(at, &used))
            .zip(sent)
        {
            *count = if have >> self.age & 1 != 0 {
                sent
            } else {
                latest
            };
        }
        scratch
    }
}
