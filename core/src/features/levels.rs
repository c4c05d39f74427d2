//! Levels, which the server's setting `levels` turns on. A level is announced by a message of the
//! game's, and a player says that they have loaded it by sending that message back. So a client needs
//! no code for this.

use bytemuck::{Pod, Zeroable};

use super::messages::To;
use crate::connection::LONGEST_HOLD;
use crate::schema::{AnyRecord, Group, Kind, Sizes, write_row};
use crate::server::hooks::ServerHooks;
use crate::server::{Seat, Server, ServerConfig};
use crate::storage::{Storage, stored};
use crate::time::{Micros, TickNumber};
use crate::world::{Draft, MessageHeader, Undoable, World, WorldHooks};
use crate::{Error, Player};

/// How a player stands to the level.
pub(crate) const READY: i32 = 0;
pub(crate) const LOADING: i32 = 1;
/// They were ready, and have begun a new session since. The game is not told a second time.
const RELOADING: i32 = 2;
/// A bot has nothing to load.
pub(crate) const BOT: i32 = 3;

/// How many levels have begun, the record of the last one's message, each player's standing, and
/// that message's counts. They share one table, to keep a world small.
pub(crate) struct Level<'a> {
    table: Undoable<'a, i32>,
    players: u16,
}

impl Level<'_> {
    const fn len(sizes: &Sizes, players: usize) -> usize {
        2 + players + sizes.message_cells
    }

    fn count(&self) -> i32 {
        self.table[0]
    }

    /// The record and the counts of the message that announces it, once there is a level.
    pub fn message(&self) -> Option<(usize, &[i32])> {
        let counts = &self.table[2 + usize::from(self.players)..];
        (self.count() > 0).then_some((self.table[1] as usize, counts))
    }

    pub fn standing(&self, row: usize) -> i32 {
        self.table[2 + row]
    }

    /// Outside the game's work.
    pub fn set_standing(&mut self, row: usize, standing: i32) {
        self.table.set(2 + row, standing);
    }

    pub fn is_ready(&self, row: usize) -> bool {
        matches!(self.standing(row), READY | BOT)
    }

    /// Makes it the next level, and returns the room for its message.
    pub fn begin(&mut self, kind: &Kind) -> &mut [i32] {
        let (head, counts) = self
            .table
            .edit()
            .split_at_mut(2 + usize::from(self.players));
        head[0] = head[0] % i32::MAX + 1;
        head[1] = kind.number() as i32;
        for standing in head[2..].iter_mut().filter(|it| **it != BOT) {
            *standing = LOADING;
        }
        counts
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Loader {
    /// When they were told of the level.
    told_at: Micros,
    /// The tick after which their presses are meant for it.
    ready_at: TickNumber,
    /// The tag of the session in which they were told, plus one.
    session: u64,
}

stored! {
    pub(crate) struct Loaders(players: usize) {
        slices {
            all: [Loader; players],
        }
        values {
            /// How many levels have been announced.
            count: i32 = 0,
        }
    }
}

impl Loaders<'_> {
    #[cfg(feature = "record")]
    pub fn set_clock(&mut self, now: Micros) {
        self.all.iter_mut().for_each(|loader| loader.told_at = now);
    }

    /// For a restored match, in which the sessions that go on know of the level.
    #[cfg(feature = "record")]
    pub fn take_over(&mut self, level: &Level, seats: &[Seat]) {
        self.count = level.count();
        for (loader, seat) in self.all.iter_mut().zip(seats) {
            loader.session = session_of(seat);
        }
    }
}

fn session_of(seat: &Seat) -> u64 {
    let session = seat
        .connection
        .session()
        .filter(|_| seat.connection.is_playing());
    session.map_or(0, |it| u64::from(it.tag.number()) + 1)
}

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        Undoable::<i32>::size(Level::len(sizes, config.players)) + Loaders::size(config.players)
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        let players = server.config.players;
        server.world.features.levels = Some(Level {
            table: Undoable::new(Level::len(sizes, players), storage),
            players: players as u16,
        });
        server.features.levels = Some(Loaders::new(players, storage));
        server.world.add_hooks(const { &(&InWorld as _) });
    }

    /// A game that loads may send nothing meanwhile.
    fn begin_update(
        &self,
        Server {
            world,
            seats,
            features,
            now,
            ..
        }: &mut Server,
    ) {
        let (Some(level), Some(loaders)) = (&world.features.levels, &features.levels) else {
            return;
        };
        for (row, (seat, loader)) in seats.all.iter_mut().zip(&*loaders.all).enumerate() {
            if !level.is_ready(row) && *now - loader.told_at < LONGEST_HOLD {
                seat.connection.heard(*now);
            }
        }
    }

    /// Tells each new session of the level, unless a message to all is about to.
    fn deliver(
        &self,
        Server {
            world,
            seats,
            features,
            now,
            ..
        }: &mut Server,
    ) {
        let (Some(level), Some(loaders)) = (&mut world.features.levels, &mut features.levels)
        else {
            return;
        };
        let is_new = core::mem::replace(&mut loaders.count, level.count()) != level.count();
        for (row, (seat, loader)) in seats.all.iter_mut().zip(&mut *loaders.all).enumerate() {
            let session = session_of(seat);
            let is_untold =
                core::mem::replace(&mut loader.session, session) != session && session != 0;
            let Some((record, counts)) = level.message().filter(|_| is_new || is_untold) else {
                continue;
            };
            loader.told_at = *now;
            if let Some(lane) = seat.lanes.states.messages.as_mut().filter(|_| !is_new) {
                let header = MessageHeader::new(&world.layout.records()[record], world.tick);
                if !lane.sender.queue.push_copy(header, counts) {
                    loader.session = 0;
                }
            }
            if level.standing(row) == READY {
                level.set_standing(row, RELOADING);
            }
        }
    }

    /// The game hears one answer from each player for each level. Any other is dropped.
    fn next_message(&self, server: &mut Server, player: Player) -> Option<usize> {
        let Server {
            world,
            seats,
            features,
            inboxes,
            ..
        } = server;
        let (level, loaders) = (world.features.levels.as_mut()?, features.levels.as_mut()?);
        let row = player.index();
        let Seat {
            lanes, connection, ..
        } = &mut seats.all[row];
        let number = lanes
            .iter()
            .position(|lane| lane.group() == Group::Message)?;
        let lane = lanes.get_mut(number)?;
        loop {
            let (record, counts) = level.message()?;
            let header = lane
                .header(0)
                .filter(|it| usize::from(it.record) == record)?;
            if connection.is_playing() && header.tick > world.tick {
                return None;
            }
            let cells = world.layout.cells(header.kind(&world.layout));
            let wanted = cells
                .iter()
                .zip(counts)
                .map(|(cell, &count)| cell.word(count));
            let is_right = wanted.eq(lane
                .payload(0, &world.layout, inboxes)?
                .words
                .iter()
                .copied());
            let standing = level.standing(row);
            if is_right && !level.is_ready(row) {
                level.set_standing(row, READY);
                loaders.all[row].ready_at = header.tick;
            }
            if is_right && standing == LOADING {
                return Some(number);
            }
            lane.pop(1);
        }
    }

    fn join(&self, server: &mut Server, player: Player) {
        let seat = &server.seats.all[player.index()];
        if let Some(level) = &mut server.world.features.levels {
            let standing = match level.message() {
                _ if seat.connection.is_bot => BOT,
                Some(_) => LOADING,
                None => READY,
            };
            level.set_standing(player.index(), standing);
        }
    }

    fn give_input(
        &self,
        Server {
            world, features, ..
        }: &mut Server,
        player: Player,
        pressed: Option<TickNumber>,
    ) {
        let (Some(level), Some(loaders)) = (&world.features.levels, &features.levels) else {
            return;
        };
        let ready_at = loaders.all[player.index()].ready_at;
        let is_ready = level.is_ready(player.index()) && world.tick > ready_at;
        let is_old = pressed.is_some_and(|tick| tick <= ready_at);
        let input = world.players.input_mut(player.index());
        for (count, cell) in input.iter_mut().zip(world.layout.input_cells()) {
            if !is_ready || is_old && cell.is_button() {
                *count = cell.initial();
            }
        }
    }

    /// The new level also waits until the last effects of the old one have arrived.
    fn gather(&self, Server { world, seats, .. }: &mut Server, player: Player) {
        let Seat {
            lanes, is_withheld, ..
        } = &mut seats.all[player.index()];
        let has_effects = lanes
            .iter()
            .any(|it| it.group() == Group::Effect && it.queued() > 0);
        *is_withheld = world.is_ready(player) == Ok(false) || *is_withheld && has_effects;
    }
}

struct InWorld;

impl WorldHooks for InWorld {
    fn commit(&self, world: &mut World) {
        if let Some(level) = &mut world.features.levels {
            level.table.commit();
        }
    }

    fn abort(&self, world: &mut World) {
        if let Some(level) = &mut world.features.levels {
            level.table.abort();
        }
    }
}

impl World<'_> {
    /// Ends the level and begins the next, on a server with the setting
    /// [`levels`](field@ServerConfig::levels). Every entity is despawned, and singletons stay. On a
    /// client this does nothing.
    ///
    /// `message` goes to every player, also to those who join later. A player who has loaded the
    /// level sends the same message back, which [`Game::on_message`](crate::Game::on_message) hears
    /// once. Until then they are sent no entity or effect, their input is blank, and they may be
    /// silent for ten minutes.
    pub fn begin_level<M: AnyRecord>(&mut self, message: &M) -> Result<(), Error> {
        let kind = *self.layout.find::<M>(Group::Message)?;
        self.begin_level_words(&kind, &|row| write_row(message, row))
    }

    pub(crate) fn begin_level_words(
        &mut self,
        kind: &Kind,
        fill: &dyn Fn(&mut [i32]),
    ) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        let has_levels = self.features.levels.is_some();
        Error::require(
            has_levels,
            "the server's setting `levels`",
            "on, to begin a level",
        )?;
        let is_plain = !kind.is_big() && !kind.is_unreliable();
        Error::require(
            is_plain,
            "a level's message",
            "reliable, and have no long text or bytes",
        )?;
        let draft = Draft {
            kind,
            fill,
            long: &|_| {},
            is_shared: true,
        };
        self.send_draft(To::All, draft)?;
        if let Some(level) = &mut self.features.levels {
            let counts = level.begin(kind);
            fill(counts);
            self.layout.round_row(kind, counts)?;
        }
        for number in 0..self.layout.kinds().len() {
            let kind = self.layout.kinds()[number];
            for index in self.table.used(&kind).filter(|_| kind.is(Group::Entity)) {
                let slot = self.table.slots()[kind.table.slot(index)];
                if slot.is_alive() {
                    self.despawn(slot.id)?;
                }
            }
        }
        Ok(())
    }

    /// Whether a player has loaded the level. A bot always has, and so has everyone before the first
    /// level. A client steps a player only once they have, so there it is always true.
    pub fn is_ready(&self, player: Player) -> Result<bool, Error> {
        match &self.features.levels {
            Some(level) => Ok(level.is_ready(self.player_row(player)?)),
            None => self.input_words(player).map(|_| true),
        }
    }
}
