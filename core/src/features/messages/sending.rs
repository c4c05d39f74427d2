//! The server's messages, from the game's call until its work has succeeded.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::bit_rows::BitRows;
use crate::connection::Session;
use crate::features::teams::Teams;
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
    /// The players who are in that [team](World::set_team) at the call.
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

/// What an [`Outbox`] has room for.
#[derive(Clone, Copy)]
pub(crate) struct OutboxRoom {
    messages: usize,
    players: usize,
    has_teams: bool,
}

impl OutboxRoom {
    /// A client's, whose messages go straight into their lanes.
    pub const NONE: Self = Self {
        messages: 0,
        players: 0,
        has_teams: false,
    };

    /// One step may write to every player.
    pub const fn new(config: &ServerConfig) -> Self {
        Self {
            messages: config.message_queue + config.players,
            players: config.players,
            has_teams: config.teams > 0,
        }
    }
}

stored! {
    /// Messages that wait for the work that sent them to succeed.
    pub(crate) struct Outbox(cells: usize, room: OutboxRoom) {
        slices {
            credits: [Credit; room.players],
        }
        parts {
            pub queue: MessageQueue(cells, room.messages),
            /// For each message to a team, who was in it. The game may change sides meanwhile.
            members: BitRows(room.messages * room.has_teams as usize, room.players),
        }
    }
}

/// A message on its way into an [`Outbox`].
pub(crate) struct Posting<'p> {
    pub layout: &'p Layout<'p>,
    pub header: MessageHeader,
    /// In a step or a hook it does not, since one player's trouble must not undo everybody's tick.
    pub needs_credit: bool,
    pub teams: Option<&'p Teams<'p>>,
}

impl Outbox<'_> {
    /// Queues a message to one player, to a team or to all. `push` does that, given the most long
    /// bytes that it may have, and returns whether there was room.
    pub fn send(
        &mut self,
        posting: Posting,
        push: impl FnOnce(&mut MessageQueue, usize) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let Posting { layout, header, .. } = posting;
        let to = header.player.player();
        let full = |player| Error::QueueFull {
            message: layout.name(header.kind(layout)),
            player,
        };
        let credit = to
            .filter(|_| posting.needs_credit)
            .map_or(Credit::ENDLESS, |player| self.credits[player.index()]);
        if credit.messages == 0 {
            return Err(full(to));
        }
        let position = self.queue.len();
        if !push(&mut self.queue, credit.limit as usize)? {
            return Err(full(None));
        }
        if let (Some(team), Some(teams)) = (header.team(), posting.teams) {
            self.members.clear_row(position);
            for row in teams.members(team) {
                self.members.set(position, row..row + 1);
            }
        }
        let rows = self.rows(header);
        self.credits[rows]
            .iter_mut()
            .for_each(|credit| credit.messages = credit.messages.saturating_sub(1));
        Ok(())
    }

    /// The seats among which a message's recipients are.
    fn rows(&self, message: MessageHeader) -> Range<usize> {
        let to = message.player.player();
        to.map_or(0..self.credits.len(), |to| to.index()..to.index() + 1)
    }

    /// The seats that the message at that position is for.
    pub fn recipients<'s, 'a>(
        &self,
        position: usize,
        seats: &'s mut [Seat<'a>],
    ) -> impl Iterator<Item = &'s mut Seat<'a>> {
        let message = self.queue.headers[self.queue.place(position)];
        let rows = self.rows(message);
        rows.clone()
            .zip(&mut seats[rows])
            .filter(move |&(row, _)| message.team().is_none() || self.members.get(position, row))
            .map(|(_, seat)| seat)
            .filter(|seat| seat.connection.takes_messages())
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
        let layout = &self.layout;
        let posting = Posting {
            layout,
            header,
            needs_credit: self.work.is_idle() && !draft.is_shared && !is_unreliable,
            teams: self.features.teams.as_ref(),
        };
        outbox.send(posting, |queue, _| {
            queue.push_words(layout, header, draft.fill)
        })
    }
}
