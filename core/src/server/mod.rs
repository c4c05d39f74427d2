//! The authority: it steps the world with real inputs, and tells each client what it may see.

mod block;
mod config;
mod encoder;
mod grid;
mod inputs;
mod receiving;
mod relevance;
mod seat;
mod sending;
mod update;
mod view;

use heapless::Deque;

pub use config::ServerConfig;
use relevance::Relevance;
pub use seat::{PlayerStats, Seat};
pub use sending::Outgoing;
use update::Stage;

use crate::schema::Schema;
use crate::storage::{Buf, Storage, words_for};
use crate::time::{FixedStep, Micros, time_of};
use crate::wire::{Control, Drops, check_fit};
use crate::{Disconnect, Error, Peer, Player, Random, World};

/// What a server has counted. Each player has [`PlayerStats`] too.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ServerStats {
    /// Packets dropped, by cause.
    pub drops: Drops,
    /// Ticks' worth of time skipped because `update` came too late to catch up.
    pub skipped_ticks: u64,
    /// Values that the step left outside their range.
    pub clamped_values: u64,
    /// Effects that found a queue full.
    pub dropped_effects: u64,
    /// Answers to strangers that found their queue full.
    pub dropped_replies: u64,
    /// What the determinism checker has found.
    pub findings: u64,
}

/// The server of one match.
///
/// Feed it packets with [`receive`](Self::receive), call [`update`](Self::update) at least once a
/// tick, and send what [`poll_packet`](Self::poll_packet) gives. The calls may come in any order.
pub struct Server<'a> {
    config: ServerConfig,
    world: World<'a>,
    seats: Buf<'a, Seat<'a>>,
    /// Each seated peer with its seat, sorted.
    peers: Buf<'a, [u64; 2]>,
    peer_count: usize,
    relevance: Relevance<'a>,
    /// One input, while it is read.
    scratch: Buf<'a, i32>,
    /// Answers to peers that have no seat.
    replies: Deque<(Peer, Control), 16>,
    clock: FixedStep,
    last_update: Option<Micros>,
    /// The latest time that any call has given.
    now: Micros,
    stage: Stage,
    ticks_due: u32,
    /// No seat before this one has a packet to send.
    next_sender: usize,
    /// In this tick, from the seat at hand.
    messages_heard: usize,
    tags: Random,
    stats: ServerStats,
}

impl<'a> Server<'a> {
    /// A server whose storage is allocated now, once.
    #[cfg(feature = "alloc")]
    pub fn new(schema: &Schema, config: ServerConfig) -> Result<Self, Error> {
        config.check()?;
        let seats = (0..config.players).map(|_| Seat::default()).collect();
        Self::build(schema, config, Storage::Heap, Buf::Owned(seats))
    }

    /// A server in the caller's storage: a block of [`words`](Self::words), and a seat for each player.
    pub fn new_in(
        schema: &Schema,
        config: ServerConfig,
        block: &'a mut [u64],
        seats: &'a mut [Seat<'a>],
    ) -> Result<Self, Error> {
        config.check()?;
        Error::require(
            seats.len() == config.players,
            "the number of seats",
            "equal to the setting `players`",
        )?;
        Self::build(schema, config, Storage::block(block), Buf::Borrowed(seats))
    }

    /// The length of the block that [`new_in`](Self::new_in) needs.
    pub const fn words(schema: &Schema, config: &ServerConfig) -> usize {
        Self::count_words(schema, config) as usize
    }

    const fn count_words(schema: &Schema, config: &ServerConfig) -> u64 {
        let (sizes, room) = (config.sizes(schema), config.capacities(schema));
        World::words(&sizes, &room)
            + Relevance::words(&sizes, config.players)
            + words_for::<[u64; 2]>(config.players)
            + words_for::<i32>(sizes.input_cells)
            + config.players as u64
                * Seat::words(&sizes, room.history, schema.tick_rate, config.message_queue)
    }

    fn build(
        schema: &Schema,
        config: ServerConfig,
        mut storage: Storage<'a>,
        mut seats: Buf<'a, Seat<'a>>,
    ) -> Result<Self, Error> {
        schema.check()?;
        storage.check(Self::count_words(schema, &config))?;
        let (sizes, room) = (config.sizes(schema), config.capacities(schema));
        let mut world = World::new(&sizes, &room, &mut storage);
        world.layout.compile(schema, &sizes)?;
        check_fit(&world.layout, config.packet_limit)?;
        (world.tick, world.seed, world.send_interval) =
            (config.start_tick, config.seed, config.send_interval.into());
        world.history.newest = world.tick / world.send_interval;
        world.spawn_singletons()?;
        seats.fill_with(|| {
            Seat::new(&sizes, room.history, schema.tick_rate, config.message_queue, &mut storage)
        });
        Ok(Self {
            config,
            world,
            seats,
            peers: storage.take(config.players),
            peer_count: 0,
            relevance: Relevance::new(&sizes, config.players, &mut storage),
            scratch: storage.take(sizes.input_cells),
            replies: Deque::new(),
            clock: FixedStep::new(schema.tick_rate)?,
            last_update: None,
            now: 0,
            stage: Stage::Idle,
            ticks_due: 0,
            next_sender: 0,
            messages_heard: 0,
            tags: Random::new(config.seed.into()),
            stats: ServerStats::default(),
        })
    }

    /// The world, to read.
    pub fn world(&self) -> &World<'a> {
        &self.world
    }

    /// The world, to change between ticks. What is written is rounded when the next update begins.
    pub fn world_mut(&mut self) -> &mut World<'a> {
        &mut self.world
    }

    /// The settings that it was made with.
    pub fn config(&self) -> &ServerConfig {
        &self.config
    }

    /// When the next tick is due, on the caller's clock. Before the first update, none.
    pub fn next_tick_at(&self) -> Option<Micros> {
        self.last_update.map(|last| last + self.clock.until_next())
    }

    /// The match's own time at the caller's `now`: tick `n` is due at `n` tick lengths.
    pub fn time(&self, now: Micros) -> Micros {
        let rate = self.world.layout.tick_rate;
        match self.last_update {
            Some(last) => {
                time_of(self.world.tick, rate) + self.clock.leftover() + (crate::time::bounded(now) - last)
            }
            None => time_of(self.world.tick + 1, rate),
        }
    }

    /// The peer in a player's seat.
    pub fn peer(&self, player: Player) -> Option<Peer> {
        self.seats.get(player.index())?.peer
    }

    /// The seat that a peer has or is being offered. A transport can forget a peer that has none.
    pub fn player(&self, peer: Peer) -> Option<Player> {
        self.find_peer(peer).ok().map(|at| Player(self.peers[at][1] as u16))
    }

    /// Removes a player. They are told, and [`Game::on_leave`](crate::Game::on_leave) runs next tick.
    /// Messages still on their way to them are dropped, so send any last words a round trip before.
    pub fn kick(&mut self, player: Player) -> Result<(), Error> {
        let seat = self.seats.get_mut(player.index()).filter(|seat| seat.session.is_some() || seat.is_away);
        let seat = seat.ok_or(Error::UnknownPlayer(player))?;
        seat.end(Disconnect::Kicked);
        seat.is_barred = true;
        self.next_sender = 0;
        Ok(())
    }

    /// For a transport that knows when a peer is gone for good. Until [`peer_left`](Self::peer_left) or a
    /// kick, its player stays in the match: with no input after a timeout, and with all that they own when
    /// the peer joins again. Messages to them are dropped meanwhile. Call it once the peer has a seat.
    pub fn keep_seat(&mut self, peer: Peer) {
        if let Some(player) = self.player(peer) {
            self.seats[player.index()].is_kept = true;
        }
    }

    /// Says that a peer's connection is gone, so that its player leaves without a timeout.
    pub fn peer_left(&mut self, peer: Peer) {
        if let Some(player) = self.player(peer) {
            self.seats[player.index()].end(Disconnect::Left);
        }
    }

    /// Ends every connection. Send the packets that follow, so that the players know.
    pub fn close(&mut self) -> Result<(), Error> {
        self.require_idle("close")?;
        self.seats.iter_mut().for_each(|seat| seat.end(Disconnect::ServerClosed));
        self.next_sender = 0;
        Ok(())
    }

    /// What the server has counted.
    pub fn stats(&self) -> ServerStats {
        ServerStats {
            skipped_ticks: self.clock.dropped(),
            clamped_values: self.world.table.clamped,
            dropped_effects: self.world.dropped_effects,
            findings: self.world.findings(),
            ..self.stats
        }
    }

    /// What the server has counted for a player in the match.
    pub fn player_stats(&self, player: Player) -> Option<PlayerStats> {
        self.world.player_row(player).ok().map(|seat| self.seats[seat].stats())
    }

    fn find_peer(&self, peer: Peer) -> Result<usize, usize> {
        self.peers[..self.peer_count].binary_search_by_key(&peer.0, |entry| entry[0])
    }

    fn require_idle(&self, call: &'static str) -> Result<(), Error> {
        if self.stage == Stage::Idle { Ok(()) } else { Err(Error::inside_update(call)) }
    }
}
