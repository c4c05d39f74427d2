//! The server's part: it puts messages in the players' lanes, and has the game hear theirs.

use super::Outbox;
use super::lane::{LANE, carriage};
use super::sending::{Credit, InWorld, OutboxRoom};
use crate::connection::{Reliable, Standing};
use crate::schema::Sizes;
use crate::server::hooks::ServerHooks;
use crate::server::{Seat, Server, ServerConfig};
use crate::storage::Storage;
use crate::world::{Draft, MessageHeader};
use crate::{Disconnect, Entity, Error, Player};

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        Outbox::size(sizes.message_cells, OutboxRoom::new(config))
            + config.players as u64
                * Reliable::size(carriage(sizes, config.backlog, config.message_queue))
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let config = &server.config;
        server.world.features.messages = Some(Outbox::new(
            sizes.message_cells,
            OutboxRoom::new(config),
            storage,
        ));
        server.world.add_hooks(const { &(&InWorld as _) });
        for seat in server.seats.all.iter_mut() {
            seat.lanes.states.messages = Some(Reliable::new(
                carriage(sizes, config.backlog, config.message_queue),
                storage,
            ));
            seat.lanes.add(&LANE);
        }
    }

    /// A player who has no room for a message is disconnected.
    fn deliver(&self, server: &mut Server) {
        let Some(outbox) = &server.world.features.messages else {
            return;
        };
        let layout = &server.world.layout;
        for (position, (message, counts)) in outbox.queue.iter().enumerate() {
            for seat in outbox.recipients(position, &mut server.seats.all) {
                let states = &mut seat.lanes.states;
                let is_unreliable = message.kind(layout).is_unreliable();
                if let Some(lane) = states.unreliable.as_mut().filter(|_| is_unreliable) {
                    let message = lane.admit(layout, message);
                    lane.outgoing.push_copy(message, counts);
                    continue;
                }
                let lane = states.messages.as_mut();
                if !lane.is_some_and(|lane| lane.sender.queue.push_copy(message, counts)) {
                    seat.connection.lose(Disconnect::Backlog);
                }
            }
        }
        if let Some(outbox) = &mut server.world.features.messages {
            outbox.queue.truncate(0);
        }
    }

    fn post(
        &self,
        server: &mut Server,
        player: Player,
        draft: Draft,
    ) -> Option<Result<bool, Error>> {
        let lane = server.seats.all[player.index()]
            .lanes
            .states
            .messages
            .as_mut();
        let queue = &mut lane.filter(|_| !draft.kind.is_big())?.receiver.queue;
        let layout = &server.world.layout;
        let header = MessageHeader::new(draft.kind, server.world.tick);
        let pushed = queue.push_words(layout, header, draft.fill);
        if pushed == Ok(true) {
            queue.open(layout, queue.len() - 1);
        }
        Some(pushed)
    }

    fn next_message(&self, server: &mut Server, player: Player) -> Option<usize> {
        let seat = &server.seats.all[player.index()];
        let is_within_quota = server.messages_heard < server.config.messages_per_tick;
        let is_due = |message: MessageHeader| match seat.connection.state {
            Standing::Joining(_) | Standing::Arriving => false,
            Standing::Playing(_) => message.tick <= server.world.tick && is_within_quota,
            // What a player said before they left is still heard.
            Standing::Closing { .. } | Standing::Vacant | Standing::Away | Standing::Barred => true,
        };
        let lane = seat
            .lanes
            .iter()
            .position(|lane| lane.header(0).is_some_and(is_due))?;
        ready_for_the_game(server, player, lane).map(|()| lane)
    }

    /// Half of each queue is kept for messages to all.
    fn end_tick(&self, server: &mut Server) {
        let Some(outbox) = &mut server.world.features.messages else {
            return;
        };
        let most = server.config.message_queue;
        outbox.grant(&server.seats.all, |seat, _| {
            let room =
                seat.lanes
                    .states
                    .messages
                    .as_ref()
                    .map_or(0, |Reliable { sender, .. }| {
                        let in_all = (sender.queue.capacity() / 2)
                            .max(most)
                            .saturating_sub(sender.queue.len());
                        in_all.min(most.saturating_sub(sender.unsent()))
                    });
            Credit {
                messages: room as u32,
                limit: 0,
            }
        });
    }
}

/// Puts the oldest message of a lane in the server's terms. None if it has to wait.
fn ready_for_the_game(
    Server {
        world,
        seats,
        inboxes,
        ..
    }: &mut Server,
    player: Player,
    lane: usize,
) -> Option<()> {
    let Seat {
        lanes,
        connection,
        inputs,
        ..
    } = &mut seats.all[player.index()];
    let lane = lanes.get_mut(lane)?;
    let message = lane.header(0)?;
    let words = lane.words_mut(inboxes);
    let kind = message.kind(&world.layout);
    let id_at = |words: &[i32], at: usize| world.id_from(player, Entity::from_word(words[at]));
    // It may name what a late press has yet to spawn.
    let may_wait = connection.is_playing()
        && inputs.has_waiting_press()
        && world.tick - message.tick < world.layout.tick_rate.into();
    if may_wait
        && world
            .layout
            .references(kind)
            .any(|at| id_at(words, at).is_none())
    {
        return None;
    }
    for at in world.layout.references(kind) {
        words[at] = id_at(words, at).unwrap_or_default().to_word();
    }
    world.players.forget_absent(world.layout.cells(kind), words);
    world.table.clamped += world.layout.bound_words(kind, words);
    Some(())
}
