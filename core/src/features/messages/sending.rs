//! The server's messages, from the game's call until its work has succeeded.

use bytemuck::{Pod, Zeroable};

use crate::connection::Session;
use crate::ids::Owner;
use crate::schema::{AnyRecord, Group, Layout, write_row};
use crate::server::{Seat, ServerConfig};
use crate::storage::stored;
use crate::world::{Draft, MessageHeader, MessageQueue, World, WorldHooks};
use crate::{Entity, Error, Player};

/// Who gets a message.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum To {
    /// Every player in the match.
    All,
    /// One player.
    Player(Player),
    /// The entity's owner. If it has none, nobody.
    Owner(Entity),
    /// The players who are in that [team](World::set_team) when the message leaves: after the step
    /// or the hook, or in the next update.
    Team(u8),
}

/// What can be sent to one player alone, between ticks.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Credit {
    pub messages: u32,
    /// The most long bytes in one.
    pub limit: u32,
}

impl Credit {
    /// For a player who is not there to receive, so that messages to them are dropped.
    const ENDLESS: Self = Self {
        messages: u32::MAX,
        limit: u32::MAX,
    };
}

stored! {
    /// Messages that wait for the work that sent them to succeed.
    pub(crate) struct Outbox(cells: usize, capacity: usize, players: usize) {
        slices {
            credits: [Credit; players],
        }
        parts {
            pub queue: MessageQueue(cells, capacity),
        }
    }
}

/// How many an [`Outbox`] holds. One step may write to every player.
pub(crate) const fn waiting_messages(config: &ServerConfig) -> usize {
    config.message_queue + config.players
}

impl Outbox<'_> {
    /// Queues a message to one player, to a team or to all. `push` does that, given the most long bytes that
    /// it may have, and returns whether there was room.
    pub fn send(
        &mut self,
        layout: &Layout,
        header: MessageHeader,
        needs_credit: bool,
        push: impl FnOnce(&mut MessageQueue, MessageHeader, usize) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let to = header.player.player();
        let full = |player| Error::QueueFull {
            message: layout.name(header.kind(layout)),
            player,
        };
        // In a step or a hook, one player's trouble must not undo everybody's tick.
        let credit = to
            .filter(|_| needs_credit)
            .map_or(Credit::ENDLESS, |player| self.credits[player.index()]);
        if credit.messages == 0 {
            return Err(full(to));
        }
        if !push(&mut self.queue, header, credit.limit as usize)? {
            return Err(full(None));
        }
        let rows = to.map_or(0..self.credits.len(), |player| {
            player.index()..player.index() + 1
        });
        self.credits[rows]
            .iter_mut()
            .for_each(|credit| credit.messages = credit.messages.saturating_sub(1));
        Ok(())
    }

    /// Gives each player the credit that their session has room for.
    pub fn grant(&mut self, seats: &[Seat], room: impl Fn(&Seat, &Session) -> Credit) {
        for (credit, seat) in self.credits.iter_mut().zip(seats) {
            let session = seat
                .connection
                .session()
                .filter(|_| seat.connection.is_playing());
            *credit = session.map_or(Credit::ENDLESS, |session| room(seat, session));
        }
    }
}

pub(super) struct InWorld;

impl WorldHooks for InWorld {
    fn abort(&self, world: &mut World) {
        if let Some(outbox) = &mut world.features.messages {
            outbox.queue.truncate(0);
        }
    }
}

impl World<'_> {
    /// Sends a message from the server: reliable, in order, and delivered when the client draws
    /// this tick. On a client it does nothing, so one step can serve both sides.
    ///
    /// In a step or a hook, no player's link can make it fail. One who cannot keep up falls behind
    /// alone, and past the [`backlog`](field@crate::ServerConfig::backlog) is disconnected. It is
    /// an error for one step or hook to send more than a whole
    /// [`message_queue`](field@crate::ServerConfig::message_queue). Between ticks, where an error
    /// undoes nothing, a message to one player also fails while they have no room for it, so the
    /// game can wait.
    ///
    /// A big message keeps its order only among big ones. It is an error if it is past the server's
    /// [`message_limit`](field@crate::ServerConfig::message_limit), or while those on their way to
    /// players who do keep up fill the
    /// [`message_memory`](field@crate::ServerConfig::message_memory).
    pub fn send<M: AnyRecord>(&mut self, to: To, message: &M) -> Result<(), Error> {
        let kind = *self.layout.find::<M>(Group::Message)?;
        let fill = &|row: &mut [i32]| write_row(message, row);
        self.send_draft(
            to,
            Draft {
                kind: &kind,
                fill,
                long: &|mut put| message.write_long_fields(&mut put),
                is_shared: false,
            },
        )
    }

    pub(crate) fn send_draft(&mut self, to: To, draft: Draft) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        let mut header = MessageHeader::new(draft.kind, self.tick_of_news());
        match to {
            To::All => {}
            To::Player(player) => {
                self.player_row(player)?;
                header.player = Owner::of(player);
            }
            To::Team(team) => {
                self.require_team(team)?;
                header.flags = u16::from(team) + 1;
            }
            To::Owner(entity) => {
                return match self.table.slots()[self.slot_of(entity)?].owner.player() {
                    Some(owner) => self.send_draft(To::Player(owner), draft),
                    None => Ok(()),
                };
            }
        }
        if let Some(sent) = self.offer(|hooks, world| hooks.send(world, header, draft)) {
            return sent;
        }
        let Some(outbox) = &mut self.features.messages else {
            return Ok(());
        };
        let is_unreliable = draft.kind.is_unreliable();
        // Half of the room is kept for messages that must arrive.
        if is_unreliable && 2 * outbox.queue.len() >= outbox.queue.capacity() {
            return Ok(());
        }
        outbox.send(
            &self.layout,
            header,
            self.work.is_idle() && !draft.is_shared && !is_unreliable,
            |queue, header, _| queue.push_words(&self.layout, header, draft.fill),
        )
    }
}
