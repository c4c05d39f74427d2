//! Messages between the world and the seats' queues.

use super::ServerConfig;
use super::seat::{Heard, Seat};
use super::seats::Seats;
use crate::schema::Layout;
use crate::time::SECOND;
use crate::world::Demand;
use crate::{Disconnect, Payload, World};

/// A link is slow if it has not carried a quarter of a second's `budget` in so many seconds.
const SLOW_AFTER: i64 = 3;

impl Seats<'_> {
    /// Moves the world's messages to the players' queues. A player who has no room for one is disconnected.
    pub fn deliver(&mut self, world: &mut World) {
        for (message, counts) in world.outbox.iter() {
            let seats = message
                .player
                .player()
                .map_or(0..self.all.len(), |it| it.index()..it.index() + 1);
            let seats = &mut self.all[seats];
            let is_big = world.layout.records()[usize::from(message.record)].is_big();
            let takers = seats
                .iter()
                .filter(|seat| is_big && seat.connection.takes_messages());
            let quickest = takers
                .map(|seat| seat.transfers.sender.backlog())
                .min()
                .unwrap_or(0);
            for seat in seats
                .iter_mut()
                .filter(|seat| seat.connection.takes_messages())
            {
                let is_queued = if is_big {
                    let (sender, outbox) = (&mut seat.transfers.sender, &world.big_outbox);
                    let limit = seat
                        .connection
                        .session()
                        .map_or(0, |it| it.limits.message_limit.bytes());
                    outbox.long_len(message.alias) <= limit
                        && sender.backlog() - quickest <= outbox.most_lag()
                        && sender.push(message, outbox)
                } else {
                    seat.channel
                        .messages
                        .sender
                        .queue
                        .push_copy(message, counts)
                };
                if !is_queued {
                    seat.connection.lose(Disconnect::Backlog);
                }
            }
        }
        world.outbox.truncate(0);
        self.free_big_messages(world);
        while world.big_outbox.is_short_of_room() && self.drop_straggler(world) {
            world.big_outbox.demand = Demand::Met;
            self.free_big_messages(world);
        }
        world.big_outbox.demand = Demand::None;
        self.all
            .iter()
            .enumerate()
            .for_each(|(index, seat)| seat.tell_room(world, index));
    }

    fn free_big_messages(&mut self, world: &mut World) {
        if world.big_outbox.is_empty() && self.big_inbox.is_empty() {
            return;
        }
        for seat in self
            .all
            .iter_mut()
            .filter(|seat| seat.connection.session().is_none())
        {
            seat.transfers.sender.clear();
            seat.transfers.receiver.drop_unfinished();
        }
        world.big_outbox.keep_only(
            self.all
                .iter()
                .flat_map(|seat| seat.transfers.sender.serials()),
        );
        self.big_inbox.keep_only(
            self.all
                .iter()
                .flat_map(|seat| seat.transfers.receiver.serials()),
        );
    }

    /// Disconnects the player who is furthest behind with big messages, if their link is to blame. The memory that
    /// they hold would otherwise make sending fail for everyone. Returns whether it did.
    fn drop_straggler(&mut self, world: &World) -> bool {
        let patience = SLOW_AFTER * i64::from(world.layout.tick_rate);
        let is_slow = |seat: &Seat| {
            seat.downlink.congestion.is_silent()
                || seat.transfers.short_of_goal_for(world.tick) > patience
        };
        let holders = self
            .all
            .iter_mut()
            .filter(|seat| seat.transfers.sender.backlog() > 0);
        let furthest = holders.max_by_key(|seat| (seat.transfers.sender.backlog(), is_slow(seat)));
        let straggler = furthest.filter(|seat| is_slow(seat));
        straggler
            .map(|seat| seat.connection.lose(Disconnect::Backlog))
            .is_some()
    }

    /// Ends the sessions whose big messages get no further, since those hold memory that all players share.
    pub fn expire_transfers(&mut self, world: &World, config: &ServerConfig) {
        // A peer that is silent should time out first.
        let patience =
            (config.timeout.max(config.hold_seat) / SECOND + 2) * i64::from(world.layout.tick_rate);
        let snapshots = world
            .layout
            .tick_rate
            .div_ceil(4 * u32::from(config.send_interval));
        let goal = config.budget.saturating_mul(snapshots as usize);
        for seat in self.all.iter_mut().filter(|_| world.big_outbox.exist()) {
            seat.transfers.set_goal(world.tick, goal);
            if seat.transfers.stuck_for(world.tick) > patience && seat.connection.is_playing() {
                seat.connection.lose(Disconnect::Backlog);
            }
        }
    }

    /// The message that the game is hearing from a seat.
    pub fn message(&self, layout: &Layout, seat: usize, heard: Heard) -> Option<Payload<'_>> {
        let Seat {
            channel, transfers, ..
        } = &self.all[seat];
        match heard {
            Heard::Ordinary => channel.messages.receiver.queue.payload(layout, 0),
            Heard::Big => transfers
                .receiver
                .whole()
                .next()
                .map(|header| self.big_inbox.payload(layout, header)),
        }
    }

    /// Drops that message.
    pub fn pop_message(&mut self, seat: usize, heard: Heard) {
        let Seat {
            channel, transfers, ..
        } = &mut self.all[seat];
        match heard {
            Heard::Ordinary => channel.messages.receiver.queue.pop(1),
            Heard::Big => transfers.receiver.pop(1),
        }
    }
}
