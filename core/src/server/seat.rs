//! All that the server keeps for one player.

use super::connection::{Connection, Offer, Session, State};
use super::encoding::{Encoder, Scope};
use super::inputs::Inputs;
use super::stats::PlayerStats;
use crate::schema::Sizes;
use crate::storage::{Storage, stored};
use crate::time::{Micros, Rtt};
use crate::wire::{Channel, Dropped, Limits, Reader, Tag, UpHeader};
use crate::world::World;

stored! {
    /// Room for one player's connection. Give [`Server::new_in`](crate::Server::new_in) default ones.
    pub struct Seat(sizes: &Sizes, history: usize, tick_rate: u32, message_queue: usize) {
        slices {
            /// One input, while it is read.
            scratch: [i32; sizes.input_cells],
        }
        parts {
            pub(super) inputs: Inputs(sizes, tick_rate),
            pub(super) scope: Scope(sizes),
            pub(super) encoder: Encoder(sizes, history),
            pub(super) channel: Channel(sizes, message_queue),
        }
        values {
            pub(super) connection: Connection = Connection::default(),
            /// The oldest unacknowledged message, and since when it has been that.
            pub(super) waiting: (u16, Micros) = (0, 0),
            ack_delay: Rtt = Rtt::new(),
            pub(super) counted: PlayerStats = PlayerStats::default(),
        }
    }
}

impl Default for Seat<'_> {
    fn default() -> Self {
        Self::new(&Sizes::NONE, 0, 0, 0, &mut Storage::Block(&mut []))
    }
}

/// When a packet came.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// On the caller's clock.
    pub now: Micros,
    /// On the match's.
    pub time: Micros,
}

impl Seat<'_> {
    /// Takes what follows the tag in a packet of inputs. The first with an offer's tag begins the session.
    pub(super) fn receive(
        &mut self,
        Arrival { now, time }: Arrival,
        tag: Tag,
        mut from: Reader,
        world: &World,
        packet_limit: usize,
    ) -> Result<(), Dropped> {
        let offer = self.connection.offer.filter(|offer| offer.tag == tag);
        if offer.is_none() && self.connection.session().is_none_or(|session| session.tag != tag) {
            return Err(Dropped::Foreign);
        }
        let layout = &world.layout;
        let header = UpHeader::read(&mut from, world.tick, world.send_interval).ok_or(Dropped::Malformed)?;
        let mut ahead = from;
        self.channel
            .read(&mut ahead, layout, header.tick)
            .and_then(|_| self.inputs.check(&mut ahead, layout, &mut self.scratch))
            .and_then(|()| ahead.finish())
            .ok_or(Dropped::Malformed)?;

        // The packet is sound.
        if let Some(offer) = offer {
            self.begin_session(offer, world, packet_limit);
        }
        self.connection.heard(now);
        self.counted.received.count(from.len());
        if self.encoder.acknowledge(&header.acks, layout, world.history.newest, &mut self.scope) {
            let taken = world.send_interval.tick_of(header.acks.newest).due(layout.tick_rate);
            self.ack_delay.sample(now, time - taken, 0);
        }
        // The messages are read again, since a new session has restarted the channel.
        let messages = self.channel.read(&mut from, layout, header.tick).ok_or(Dropped::Malformed)?;
        for position in self.channel.keep(&messages, layout) {
            // A message may not be dated so far ahead that it holds up the queue.
            let tick = &mut self.channel.inbox.header_mut(position).tick;
            *tick = (*tick).min(world.tick + i64::from(layout.tick_rate / 2));
        }
        let is_newest = self.inputs.take(&mut from, &header, layout, world.tick, &mut self.scratch);
        self.inputs.time(&header, now, layout.tick_rate);
        if is_newest { Ok(()) } else { Err(Dropped::Stale) }
    }

    fn begin_session(&mut self, offer: Offer, world: &World, packet_limit: usize) {
        let theirs = offer.hello.limits;
        let limits = Limits {
            history: theirs.history.min(world.history.depth as u8),
            packet_limit: theirs.packet_limit.min(packet_limit as u16),
            ..theirs
        };
        self.connection.begin(Session { tag: offer.tag, limits, last_heard: offer.arrived });
        self.ack_delay = Rtt::new();
        self.counted = PlayerStats::default();
        self.inputs.reset(&world.layout);
        self.scope.reset(limits.view.into());
        self.encoder.reset();
        self.channel.reset();
    }

    /// Whether the game should hear the oldest message now. `is_within_quota` says that this tick can take another.
    pub(super) fn has_due_message(&self, world: &World, is_within_quota: bool) -> bool {
        self.channel.inbox.get(0).is_some_and(|(message, _)| match self.connection.state {
            State::Joining(_) => false,
            State::Playing(_) => message.tick <= world.tick && is_within_quota,
            // What a player said before they left is still heard.
            State::Vacant | State::Away | State::Barred => true,
        })
    }

    /// Ends the session in the way that `end` does it.
    pub(super) fn end_with(&mut self, end: impl FnOnce(&mut Connection)) {
        let was_joining = matches!(self.connection.state, State::Joining(_));
        end(&mut self.connection);
        if was_joining && self.connection.session().is_none() {
            // The game never knew this player, and must not take their messages for an earlier one's.
            self.channel.reset();
        }
    }

    pub(super) fn stats(&self) -> PlayerStats {
        PlayerStats {
            ack_delay: self.ack_delay.smoothed(),
            missed_inputs: self.inputs.missed,
            early_inputs: self.inputs.too_early,
            presses: self.inputs.presses,
            visible: self.scope.visible,
            view_overflows: self.scope.overflows,
            deferred_updates: self.encoder.deferred,
            ..self.counted
        }
    }
}
