//! All that the server keeps for one player.

use super::config::ServerConfig;
use super::connection::{Connection, Offer, Session, State};
use super::downlink::Downlink;
use super::encoding::{Encoder, Scope};
use super::inputs::Inputs;
use super::stats::{Counted, PlayerStats};
use crate::ids::TableSlot;
use crate::schema::{SUBTICKS, Sizes};
use crate::storage::{Storage, stored};
use crate::time::{Micros, SECOND};
use crate::wire::{
    Channel, Dropped, Flush, Incoming, LAST_MESSAGES_WITHIN, Limits, Meter, Reader, Tag, Transfers,
    UpHeader,
};
use crate::world::{BigMessages, MessageHeader, World};
use crate::{Disconnect, Entity, Player};

/// What a seat sends next.
#[derive(Clone, Copy, Default)]
pub(super) enum Next {
    #[default]
    Nothing,
    /// A packet of the newest snapshot. Those before it spent so many bytes on messages.
    Part { part: usize, message_bytes: usize },
    /// Every message that is unacknowledged, at once.
    Flush(Flush),
}

impl Next {
    pub const SNAPSHOT: Self = Self::Part {
        part: 0,
        message_bytes: 0,
    };
}

stored! {
    /// Room for one player's connection. Give [`Server::new_in`](crate::Server::new_in) default ones.
    pub struct Seat(sizes: &Sizes, tick_rate: u32, config: &ServerConfig) {
        slices {
            /// One input, while it is read.
            pub(super) scratch: [i32; sizes.input_cells],
        }
        parts {
            pub(super) inputs: Inputs(sizes, config.input_ticks(tick_rate)),
            pub(super) scope: Scope(sizes),
            pub(super) encoder: Encoder(sizes),
            pub(super) downlink: Downlink(sizes, config.snapshots_in_flight(tick_rate), config.packets_in_flight(tick_rate)),
            pub(super) channel: Channel(sizes, config.backlog, config.message_queue),
            pub(super) transfers: Transfers(sizes, config.message_queue, Incoming::LEAST),
        }
        values {
            pub(super) connection: Connection = Connection::default(),
            pub(super) next: Next = Next::Nothing,
            /// Since when no snapshot has held the whole predicted set.
            pub(super) incomplete_since: Option<Micros> = None,
            message_queue: usize = config.message_queue,
            pub(super) counted: Counted = Counted::default(),
            pub(super) meter: Meter = Meter::default(),
        }
    }
}

impl Default for Seat<'_> {
    fn default() -> Self {
        Self::new(
            &Sizes::NONE,
            0,
            &ServerConfig::new(),
            &mut Storage::Block(&mut []),
        )
    }
}

/// Which of a seat's queues has the message that the game is hearing at its front.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heard {
    Ordinary,
    Big,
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
        config: &ServerConfig,
        big_inbox: &mut BigMessages,
    ) -> Result<(), Dropped> {
        let offer = self.connection.offer.filter(|offer| offer.tag == tag);
        if offer.is_none()
            && self
                .connection
                .session()
                .is_none_or(|session| session.tag != tag)
        {
            return Err(Dropped::Foreign);
        }
        let layout = &world.layout;
        let header =
            UpHeader::read(&mut from, world.tick, world.send_interval).ok_or(Dropped::Malformed)?;
        let mut ahead = from;
        self.channel
            .check(&mut ahead, layout, header.tick)
            .and_then(|()| self.transfers.check(&mut ahead, layout))
            .and_then(|()| self.inputs.check(&mut ahead, layout, &mut self.scratch))
            .and_then(|()| ahead.finish())
            .ok_or(Dropped::Malformed)?;

        // The packet is sound.
        if let Some(offer) = offer {
            self.begin_session(now, offer, world, config);
        }
        self.connection.heard(now);
        self.meter.heard(now);
        self.counted.received.count(from.len());
        let pieces = self.channel.pieces;
        // A message may not be dated so far ahead that it holds up the queue.
        let latest = world.tick + i64::from(layout.tick_rate / 2);
        let unmetered = &mut Meter::default();
        self.channel
            .take(&mut from, layout, header.tick, unmetered, |message| {
                message.tick = message.tick.min(latest)
            });
        let has_segments = self.transfers.take(
            &mut from,
            layout,
            [header.tick, latest],
            big_inbox,
            unmetered,
        );
        if let Some(sent_at) =
            self.downlink
                .acknowledge(now, time, &header.acks, world, &mut self.scope)
        {
            self.meter
                .round_trip(now - sent_at - header.acks.timing.held);
            self.channel
                .answered(sent_at, self.downlink.congestion.jitter());
            self.transfers
                .answered(sent_at, self.downlink.congestion.jitter());
        }
        let is_newest = self
            .inputs
            .take(&mut from, &header, layout, world.tick, &mut self.scratch);
        self.inputs.time(&header, now, layout.tick_rate);
        if is_newest || has_segments || self.channel.pieces != pieces {
            Ok(())
        } else {
            Err(Dropped::Stale)
        }
    }

    fn begin_session(&mut self, now: Micros, offer: Offer, world: &World, config: &ServerConfig) {
        let theirs = offer.hello.limits;
        let limits = Limits {
            history: theirs.history.min(world.history.depth as u16),
            packet_limit: theirs.packet_limit.min(config.packet_limit as u16),
            ..theirs
        };
        self.connection.begin(
            Session {
                tag: offer.tag,
                limits,
                last_heard: offer.arrived,
                parting: None,
            },
            config.hold_seat > 0,
        );
        self.counted = Counted::default();
        self.meter.begin_session();
        self.next = Next::Nothing;
        self.incomplete_since = None;
        self.inputs.reset(&world.layout);
        self.scope.reset(limits.view.into());
        self.encoder.reset();
        self.downlink
            .reset(now, now - offer.first_arrived, world, limits);
        self.clear_messages();
        self.channel.restart(world.tick);
    }

    /// Gives the step this player's input for its tick.
    pub(super) fn give_input(&mut self, world: &mut World, player: Player, config: &ServerConfig) {
        let (rate, row) = (world.layout.tick_rate, player.index());
        if self.connection.is_bot {
            self.inputs.repeat(world.tick);
        }
        world.players.rows[row].is_guess = (!self.inputs.has(world.tick)).into();
        let hold = config.held_ticks(rate);
        let given = self.inputs.apply(
            world.tick,
            &world.layout,
            hold,
            world.players.input_mut(row),
        );
        let furthest = config.max_rewind * i64::from(rate) * SUBTICKS / SECOND;
        let given = if self.connection.is_bot {
            Some(world.tick)
        } else {
            given
        };
        world.date_input(row, given, furthest);
        world.resolve_input(row, |world, entity| {
            world.id_from(player, entity).unwrap_or_default()
        });
        if world.layout.input().has_players() {
            self.scratch.copy_from_slice(world.players.input(row));
            world
                .players
                .forget_absent(world.layout.input_cells(), &mut self.scratch);
            world.players.input_mut(row).copy_from_slice(&self.scratch);
        }
    }

    /// Gives an entity of this player's what is known of their input for the coming tick.
    pub(super) fn relay_input(
        &mut self,
        world: &mut World,
        at: TableSlot,
        player: Player,
        config: &ServerConfig,
    ) {
        let tick = world.tick + 1;
        self.scratch
            .copy_from_slice(world.players.input(player.index()));
        if self.connection.is_playing() || self.connection.is_bot {
            self.inputs.peek(
                tick,
                &world.layout,
                config.held_ticks(world.layout.tick_rate),
                &mut self.scratch,
            );
        } else {
            Inputs::let_go(&world.layout, &mut self.scratch);
        }
        for at in world.layout.references(world.layout.input()) {
            self.scratch[at] = world
                .id_from(player, Entity::from_word(self.scratch[at]))
                .unwrap_or_default()
                .to_word();
        }
        world.relay(at, !self.inputs.has(tick), &self.scratch);
    }

    /// Readies the oldest message for the game, or else the oldest big one, if it should hear that now.
    /// `is_within_quota` says that this tick can take another.
    pub(super) fn take_due_message(
        &mut self,
        world: &mut World,
        player: Player,
        is_within_quota: bool,
        big_inbox: &mut BigMessages,
    ) -> Option<Heard> {
        let is_due = |message: &MessageHeader| match self.connection.state {
            State::Joining(_) | State::Arriving => false,
            State::Playing(_) => message.tick <= world.tick && is_within_quota,
            // What a player said before they left is still heard.
            State::Closing { .. } | State::Vacant | State::Away | State::Barred => true,
        };
        let queue = &mut self.channel.messages.receiver.queue;
        let (heard, message, words) = match queue.get(0).map(|(message, _)| message).filter(is_due)
        {
            Some(message) => (Heard::Ordinary, message, queue.counts_mut(0)),
            None => {
                let message = self.transfers.receiver.whole().next().filter(is_due)?;
                (Heard::Big, message, big_inbox.words_mut(message.alias))
            }
        };
        let kind = &world.layout.records()[usize::from(message.record)];
        let id_at = |words: &[i32], at: usize| world.id_from(player, Entity::from_word(words[at]));
        // It may name what a late press has yet to spawn.
        let may_wait = self.connection.is_playing()
            && self.inputs.has_waiting_press()
            && world.tick - message.tick < world.layout.tick_rate.into();
        if may_wait
            && world
                .layout
                .references(kind)
                .any(|at| id_at(words, at).is_none())
        {
            return None;
        }
        world
            .layout
            .references(kind)
            .for_each(|at| words[at] = id_at(words, at).unwrap_or_default().to_word());
        world.players.forget_absent(world.layout.cells(kind), words);
        world.table.clamped += world.layout.bound_words(kind, words);
        Some(heard)
    }

    /// Lets a player go who has said goodbye, once their last messages have come or have stopped coming.
    pub(super) fn finish_parting(&mut self, now: Micros) {
        if let Some(&Session {
            parting: Some(ends),
            last_heard,
            ..
        }) = self.connection.session()
            && (ends.are_reached(&self.channel, &self.transfers)
                || now - last_heard >= LAST_MESSAGES_WITHIN)
        {
            self.connection.lose(Disconnect::Left);
        }
    }

    /// Ends the session in the way that `end` does it.
    pub(super) fn end_with(&mut self, end: impl FnOnce(&mut Connection)) {
        let was_joining = matches!(self.connection.state, State::Joining(_));
        end(&mut self.connection);
        if was_joining && self.connection.session().is_none() {
            // The game never knew this player, and must not take their messages for an earlier one's.
            self.clear_messages();
        }
    }

    pub(super) fn clear_messages(&mut self) {
        self.channel.clear();
        self.transfers.clear();
    }

    /// Whether any message is unsent or lost.
    pub(super) fn has_due(&self) -> bool {
        self.channel.has_due() || self.transfers.sender.has_due()
    }

    /// Tells the world what can be sent to this player alone between ticks. Half of each queue is kept for messages to all.
    pub(super) fn tell_room(&self, world: &mut World, index: usize) {
        let row = &mut world.players.rows[index];
        let limits = self
            .connection
            .session()
            .filter(|_| self.connection.is_playing())
            .map(|it| it.limits);
        row.room = limits.map_or(u32::MAX, |_| self.message_room() as u32);
        row.big_room = limits.map_or(u32::MAX, |_| {
            self.transfers
                .sender
                .room()
                .saturating_sub(self.message_queue / 2) as u32
        });
        row.message_limit = limits.map_or(u32::MAX, |it| it.message_limit.bytes() as u32);
    }

    fn message_room(&self) -> usize {
        let sender = &self.channel.messages.sender;
        let unsent = self.message_queue.saturating_sub(sender.unsent());
        let in_all = (sender.queue.capacity() / 2)
            .max(self.message_queue)
            .saturating_sub(sender.queue.len());
        unsent.min(in_all)
    }

    pub(super) fn stats(&self) -> PlayerStats {
        PlayerStats {
            ack_delay: self.downlink.ack_delay.smoothed(),
            bandwidth: self.downlink.congestion.rate() as u64,
            packet_size: self.downlink.packet_size.known(),
            backlog: self.channel.queued(),
            missed_inputs: self.inputs.missed,
            early_inputs: self.inputs.too_early,
            presses: self.inputs.presses,
            visible: self.scope.visible,
            view_overflows: self.scope.overflows,
            deferred_updates: self.encoder.deferred,
            sent: self.counted.sent,
            received: self.counted.received,
            skipped_snapshots: self.counted.skipped_snapshots,
            snapshots_past_history: self.counted.snapshots_past_history,
        }
    }
}
