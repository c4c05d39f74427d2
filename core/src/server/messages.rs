//! Messages between the world and the seats' queues.

use super::ServerConfig;
use super::seat::{Heard, Seat};
use super::seats::Seats;
use crate::schema::Layout;
use crate::time::SECOND;
use crate::{Disconnect, Payload, World};

impl Seats<'_> {
    /// Moves the world's messages to the players' queues, and tells it how much room is left there.
    pub fn deliver(&mut self, world: &mut World) {
        for (message, counts) in world.outbox.iter() {
            let seats = message.player.player().map_or(0..self.all.len(), |it| it.index()..it.index() + 1);
            let seats = &mut self.all[seats];
            let is_big = world.layout.records()[usize::from(message.record)].is_big();
            let takers = seats.iter().filter(|seat| is_big && seat.connection.takes_messages());
            let quickest = takers.map(|seat| seat.transfers.sender.backlog()).min().unwrap_or(0);
            for seat in seats.iter_mut().filter(|seat| seat.connection.takes_messages()) {
                let is_queued = if is_big {
                    let (sender, outbox) = (&mut seat.transfers.sender, &world.big_outbox);
                    let limit = seat.connection.session().map_or(0, |it| it.limits.message_limit.bytes());
                    outbox.long_len(message.alias) <= limit
                        && sender.backlog() - quickest <= outbox.most_lag()
                        && sender.push(message, outbox)
                } else {
                    seat.channel.messages.sender.queue.push_copy(message, counts)
                };
                if !is_queued {
                    seat.connection.lose(Disconnect::Backlog);
                }
            }
        }
        world.outbox.truncate(0);
        if !(world.big_outbox.is_empty() && self.big_inbox.is_empty()) {
            for seat in self.all.iter_mut().filter(|seat| seat.connection.session().is_none()) {
                seat.transfers.sender.clear();
                seat.transfers.receiver.drop_unfinished();
            }
            world.big_outbox.keep_only(self.all.iter().flat_map(|seat| seat.transfers.sender.serials()));
            self.big_inbox.keep_only(self.all.iter().flat_map(|seat| seat.transfers.receiver.serials()));
        }
        self.all.iter().enumerate().for_each(|(index, seat)| seat.tell_room(world, index));
    }

    /// Ends the sessions whose big messages get no further, since those hold memory that all players share.
    pub fn expire_transfers(&mut self, world: &World, config: &ServerConfig) {
        // A peer that is silent should time out first.
        let patience =
            (config.timeout.max(config.hold_seat) / SECOND + 2) * i64::from(world.layout.tick_rate);
        for seat in self.all.iter_mut().filter(|_| world.big_outbox.exist()) {
            if seat.transfers.stuck_for(world.tick) > patience && seat.connection.is_playing() {
                seat.connection.lose(Disconnect::Backlog);
            }
        }
    }

    /// The message that the game is hearing from a seat.
    pub fn message(&self, layout: &Layout, seat: usize, heard: Heard) -> Option<Payload<'_>> {
        let Seat { channel, transfers, .. } = &self.all[seat];
        match heard {
            Heard::Ordinary => channel.messages.receiver.queue.payload(layout, 0),
            Heard::Big => {
                transfers.receiver.whole().next().map(|header| self.big_inbox.payload(layout, header))
            }
        }
    }

    /// Drops that message.
    pub fn pop_message(&mut self, seat: usize, heard: Heard) {
        let Seat { channel, transfers, .. } = &mut self.all[seat];
        match heard {
            Heard::Ordinary => channel.messages.receiver.queue.pop(1),
            Heard::Big => transfers.receiver.pop(1),
        }
    }
}
