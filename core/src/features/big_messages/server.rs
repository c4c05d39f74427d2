//! The server's big messages. All players share their memory, so it disconnects a player who holds
//! that up.

use super::Transfers;
use super::lane::LANE;
use super::memory::{BigMessages, BigRoom, Demand};
use super::outbox::{BigOutbox, InWorld};
use super::receiver::{INCOMING, Incoming, Progress};
use crate::connection::Lane;
use crate::features::messages::{Credit, OutboxRoom};
use crate::schema::Sizes;
use crate::server::hooks::ServerHooks;
use crate::server::{Seat, Server, ServerConfig};
use crate::storage::Storage;
use crate::time::{Micros, SECOND};
use crate::world::{Draft, MessageHeader};
use crate::{Disconnect, Error, Player};

/// A link is slow if it has not carried a quarter of a second's `budget` in this time.
const SLOW_AFTER: Micros = 3 * SECOND;

pub(crate) struct OnServer;

/// The memory for those going out, and for those coming in.
const fn rooms(sizes: &Sizes, config: &ServerConfig) -> [BigRoom; 2] {
    let ServerConfig {
        message_limit,
        message_memory,
        message_queue,
        players,
        ..
    } = *config;
    [
        BigRoom::new(
            sizes,
            message_limit,
            message_memory,
            2,
            message_queue + 4 * players,
        ),
        BigRoom::new(sizes, message_limit, message_memory, 2, INCOMING * players),
    ]
}

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        let [outgoing, incoming] = rooms(sizes, config);
        BigOutbox::size(&outgoing, OutboxRoom::new(config))
            + BigMessages::size(&incoming)
            + config.players as u64 * Transfers::size(config.message_queue, Incoming::LEAST)
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let config = &server.config;
        let [outgoing, incoming] = rooms(sizes, config);
        let outbox = BigOutbox::new(&outgoing, OutboxRoom::new(config), storage);
        server.world.features.big_messages = Some(outbox);
        server.world.add_hooks(const { &(&InWorld as _) });
        server.inboxes.big_messages = Some(BigMessages::new(&incoming, storage));
        for seat in server.seats.all.iter_mut() {
            seat.lanes.states.big_messages = Some(Transfers::new(
                config.message_queue,
                Incoming::LEAST,
                storage,
            ));
            seat.lanes.add(&LANE);
        }
    }

    fn begin_update(&self, server: &mut Server) {
        end_stuck_sessions(server);
        free_memory(server);
    }

    fn deliver(&self, server: &mut Server) {
        let Some(outbox) = &server.world.features.big_messages else {
            return;
        };
        if outbox.memory.demand == Demand::None {
            return;
        }
        for (position, (message, _)) in outbox.waiting.queue.iter().enumerate() {
            queue_for(&mut server.seats.all, outbox, position, message);
        }
        if let Some(outbox) = &mut server.world.features.big_messages {
            outbox.waiting.queue.truncate(0);
        }
        free_memory(server);
        while let Some(outbox) = &mut server.world.features.big_messages {
            if !outbox.memory.is_short_of_room() || !drop_straggler(&mut server.seats.all) {
                outbox.memory.demand = Demand::None;
                break;
            }
            outbox.memory.demand = Demand::Met;
            free_memory(server);
        }
    }

    /// The message is packed as if to be sent, and then arrives in one piece.
    fn post(
        &self,
        server: &mut Server,
        player: Player,
        draft: Draft,
    ) -> Option<Result<bool, Error>> {
        let Server {
            world,
            seats,
            inboxes,
            ..
        } = server;
        let outbox = world
            .features
            .big_messages
            .as_mut()
            .filter(|_| draft.kind.is_big())?;
        let lane = seats.all[player.index()]
            .lanes
            .states
            .big_messages
            .as_mut()?;
        let inbox = inboxes.big_messages.as_mut()?;
        let header = MessageHeader::new(draft.kind, world.tick);
        let packed = outbox.memory.pack(&world.layout, header, usize::MAX, draft);
        let take = |header: MessageHeader| {
            let bytes = outbox.memory.bytes(header.alias);
            lane.receiver
                .take_whole(header, bytes, &world.layout, inbox)
        };
        Some(packed.map(|header| header.is_some_and(take)))
    }

    /// Half of each queue is kept for messages to all.
    fn end_tick(&self, server: &mut Server) {
        let Some(outbox) = &mut server.world.features.big_messages else {
            return;
        };
        let kept = server.config.message_queue / 2;
        outbox
            .waiting
            .grant(&server.seats.all, |seat, session| Credit {
                messages: lane(seat).map_or(0, |lane| lane.sender.room().saturating_sub(kept))
                    as u32,
                limit: session.limits.message_limit.bytes() as u32,
            });
    }
}

fn lane<'s, 'a>(seat: &'s Seat<'a>) -> Option<&'s Transfers<'a>> {
    seat.lanes.states.big_messages.as_ref()
}

/// The bytes that a player has yet to acknowledge.
fn backlog(seat: &Seat) -> usize {
    lane(seat).map_or(0, |lane| lane.sender.backlog())
}

/// A recipient who cannot take the message, or is too far behind the others, is disconnected.
fn queue_for(seats: &mut [Seat], outbox: &BigOutbox, position: usize, message: MessageHeader) {
    let BigOutbox { memory, waiting } = outbox;
    let quickest = waiting
        .recipients(position, seats)
        .map(|seat| backlog(seat))
        .min()
        .unwrap_or(0);
    for seat in waiting.recipients(position, seats) {
        let limit = seat
            .connection
            .session()
            .map_or(usize::MAX, |session| session.limits.message_limit.bytes());
        let is_queued = memory.long_len(message.alias) <= limit
            && backlog(seat) - quickest <= memory.most_lag()
            && seat
                .lanes
                .states
                .big_messages
                .as_mut()
                .is_some_and(|lane| lane.sender.push(message, memory));
        if !is_queued {
            seat.connection.lose(Disconnect::Backlog);
        }
    }
}

/// Drops the messages that nobody needs any more.
fn free_memory(server: &mut Server) {
    let (Some(outbox), Some(inbox)) = (
        &mut server.world.features.big_messages,
        &mut server.inboxes.big_messages,
    ) else {
        return;
    };
    if outbox.memory.is_empty() && inbox.is_empty() {
        return;
    }
    let ended = server
        .seats
        .all
        .iter_mut()
        .filter(|seat| seat.connection.session().is_none() && !seat.connection.is_expected);
    for lane in ended.filter_map(|seat| seat.lanes.states.big_messages.as_mut()) {
        lane.forget_outgoing();
        lane.receiver.drop_unfinished();
    }
    let lanes = server.seats.all.iter().filter_map(lane);
    let waiting = outbox
        .waiting
        .queue
        .iter()
        .map(|(message, _)| message.alias);
    outbox.memory.keep_only(
        lanes
            .clone()
            .flat_map(|lane| lane.sender.serials())
            .chain(waiting),
    );
    inbox.keep_only(lanes.flat_map(|lane| lane.receiver.serials()));
}

/// Disconnects the player who is furthest behind, if their link is to blame. The memory that they
/// hold would otherwise make sending fail for everyone. Returns whether it did.
fn drop_straggler(seats: &mut [Seat]) -> bool {
    let is_slow = |seat: &Seat| {
        seat.downlink.congestion.is_silent()
            || lane(seat).is_some_and(|lane| lane.short_of_goal_for() > SLOW_AFTER)
    };
    let holders = seats.iter_mut().filter(|seat| backlog(seat) > 0);
    let furthest = holders.max_by_key(|seat| (backlog(seat), is_slow(seat)));
    let Some(straggler) = furthest.filter(|seat| is_slow(seat)) else {
        return false;
    };
    straggler.connection.lose(Disconnect::Backlog);
    true
}

/// Ends the sessions whose big messages get no further.
fn end_stuck_sessions(
    Server {
        seats,
        world,
        config,
        now,
        ..
    }: &mut Server,
) {
    let snapshots = world
        .layout
        .tick_rate
        .div_ceil(4 * u32::from(config.send_interval));
    let goal = config.budget.saturating_mul(snapshots as usize);
    for seat in seats.all.iter_mut() {
        let Some(lane) = &mut seat.lanes.states.big_messages else {
            continue;
        };
        // A game that loads a level may do nothing else.
        lane.pass_time(*now, seat.connection.is_playing() && !seat.is_withheld);
        lane.set_goal(goal);
        // A peer that is silent should time out first.
        let silence = config.timeout.max(seat.connection.hold(config.hold_seat));
        if lane.stuck_for() > silence + 2 * SECOND && seat.connection.is_playing() {
            seat.connection.lose(Disconnect::Backlog);
        }
    }
}

impl Server<'_> {
    /// How much has arrived of the big message that is coming in from a player, if one is.
    pub fn progress(&self, player: Player) -> Option<Progress> {
        lane(self.seats.all.get(player.index())?)?
            .receiver
            .progress(&self.world.layout)
    }
}
