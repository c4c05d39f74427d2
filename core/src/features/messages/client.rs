//! A client's part: it sends the game's messages, and reports the server's when their tick is
//! drawn.

use super::lane::{LANE, carriage};
use crate::Error;
use crate::client::hooks::ClientHooks;
use crate::client::observer::Happening;
use crate::client::presentation::{Delivery, Entry, Shown, Sort};
use crate::client::{Client, ClientConfig, Event};
use crate::connection::Reliable;
use crate::ids::{HistorySlot, SlotNumber};
use crate::schema::{AnyRecord, Group, Sizes, write_row};
use crate::storage::{Storage, stored};
use crate::time::SnapshotNumber;
use crate::wire::{MAX_LANES, Welcome};
use crate::world::{Draft, MessageHeader};

stored! {
    pub(crate) struct Deliveries(lanes: usize) {
        slices {
            /// For each lane, the messages that wait to be reported.
            pub by_lane: [Delivery; lanes],
        }
    }
    sound if |it| it.by_lane.iter().all(Delivery::is_sound);
}

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, config: &ClientConfig) -> u64 {
        Deliveries::size(MAX_LANES)
            + Reliable::size(carriage(sizes, config.backlog(), config.backlog()))
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let backlog = client.config.backlog();
        client.features.messages = Some(Deliveries::new(MAX_LANES, storage));
        client.lanes.states.messages =
            Some(Reliable::new(carriage(sizes, backlog, backlog), storage));
        client.lanes.add(&LANE);
    }

    fn begin_session(&self, client: &mut Client, _: &Welcome) {
        if let Some(deliveries) = &mut client.features.messages {
            deliveries.by_lane.fill(Delivery::default());
        }
    }

    fn begin_frame(&self, client: &mut Client) {
        let Some(deliveries) = &mut client.features.messages else {
            return;
        };
        for (number, delivery) in deliveries.by_lane.iter_mut().enumerate() {
            if let Some(lane) = client.lanes.get_mut(number) {
                delivery.forget_reported(lane);
            }
        }
    }

    fn after_drawing(&self, client: &mut Client) {
        let (frame, presentation, features) = client.split();
        let Some(deliveries) = &mut features.messages else {
            return;
        };
        let shown = presentation.shown_state(&frame);
        let mut all_drawn = SnapshotNumber::MIN;
        let mut is_ready = |_: &MessageHeader, snapshot| {
            if snapshot > all_drawn && is_all_drawn(&shown, snapshot) {
                all_drawn = snapshot;
            }
            snapshot <= all_drawn
        };
        for (number, lane) in frame
            .lanes
            .iter()
            .enumerate()
            .filter(|(_, lane)| lane.group() == Group::Message)
        {
            deliveries.by_lane[number].report(
                &shown,
                (lane, Entry::message(number)),
                &mut presentation.events,
                &mut is_ready,
            );
        }
    }

    fn event<'c>(&self, client: &'c Client, entry: &Entry) -> Option<Event<'c>> {
        let lane = client
            .lanes
            .get(entry.kind.into())
            .filter(|_| entry.sort() == Sort::Message)?;
        Some(Event::Message {
            tick: client
                .world
                .pause
                .game_tick(lane.header(entry.position())?.tick),
            message: lane.payload(entry.position(), &client.world.layout, &client.inboxes)?,
        })
    }
}

/// A message may speak of any entity, so it waits until every one is drawn as it was in that
/// snapshot, or later.
fn is_all_drawn(shown: &Shown, snapshot: SnapshotNumber) -> bool {
    let replica = shown.replica;
    let mut slots = (0..replica.occupants.len()).map(HistorySlot::new);
    replica.complete_through >= snapshot
        && replica
            .confirmed
            .is_some_and(|state| state.snapshot >= snapshot)
        && slots.all(|slot| shown.is_drawn_since(slot, snapshot))
}

impl Client<'_> {
    /// Sends a message to the server: reliable, in order, and delivered before the next tick's
    /// step. A big one takes as long as it needs, and keeps its order only among big ones.
    pub fn send<M: AnyRecord>(&mut self, message: &M) -> Result<(), Error> {
        let kind = *self.world.layout.find::<M>(Group::Message)?;
        let fill = &|row: &mut [i32]| write_row(message, row);
        self.send_draft(Draft {
            kind: &kind,
            fill,
            long: &|mut put| message.write_long_fields(&mut put),
            is_shared: false,
        })
    }

    pub(crate) fn send_draft(&mut self, draft: Draft) -> Result<(), Error> {
        if self.has_ended() {
            return Err(Error::NotAllowed {
                call: "send",
                why: "while disconnected",
            });
        }
        let header = MessageHeader::new(draft.kind, self.prediction.tick + 1);
        let taken = (0..self.hooks.len()).find_map(|at| self.hooks[at].send(self, header, draft));
        let is_queued = match (taken, &mut self.lanes.states.messages) {
            (Some(is_queued), _) => is_queued?,
            (None, Some(Reliable { sender, .. })) => {
                sender.unsent() < self.config.message_queue
                    && sender
                        .queue
                        .push_words(&self.world.layout, header, draft.fill)?
            }
            (None, None) => false,
        };
        if !is_queued {
            return Err(Error::QueueFull {
                message: self.world.layout.name(draft.kind),
                player: None,
            });
        }
        self.observe(Happening::Sent(header));
        Ok(())
    }
}
