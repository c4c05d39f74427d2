//! The player's side: it predicts what is theirs, and draws the rest a little in the past.

mod adopt;
mod canvas;
mod config;
mod connection;
mod decoder;
mod effects;
mod events;
mod inputs;
mod mirror;
mod packets;
mod paint;
mod picture;
mod prediction;
mod report;
mod runs;
mod stats;
mod stroke;
mod style;
mod update;
mod view;

pub use config::ClientConfig;
use connection::Connection;
pub use connection::Status;
use effects::Effects;
use events::Events;
pub use events::{Despawn, Event};
use inputs::Inputs;
use mirror::Mirror;
use picture::Picture;
pub use prediction::Misprediction;
use prediction::Prediction;
pub use stats::ClientStats;
pub use style::Draw;
use update::Frame;

use crate::schema::{Group, Kind, Schema, write_row};
use crate::storage::Storage;
use crate::time::{Micros, Pace, Playout, Tick, bounded};
use crate::wire::{Channel, check_fit};
use crate::world::Note;
use crate::{Disconnect, Error, Player, Record, World};

/// One player's end of a match. It begins to join with its first update.
///
/// Each frame: give it the packets that came ([`receive`](Self::receive)) and the input
/// ([`set_input`](Self::set_input)), call [`update`](Self::update), send what
/// [`poll_packet`](Self::poll_packet) gives, then read [`events`](Self::events) and draw
/// [`view`](Self::view).
pub struct Client<'a> {
    config: ClientConfig,
    pub(crate) world: World<'a>,
    connection: Connection,
    pace: Pace,
    playout: Playout,
    channel: Channel<'a>,
    inputs: Inputs<'a>,
    mirror: Mirror<'a>,
    prediction: Prediction<'a>,
    effects: Effects<'a>,
    picture: Picture<'a>,
    events: Events<'a>,
    frame: Frame,
    /// The last tick for which there is an input.
    tick: Tick,
    /// The status as the game was last told it.
    reported: Status,
    misprediction: Option<Misprediction>,
    stats: ClientStats,
}

impl<'a> Client<'a> {
    /// A client whose storage is allocated now, once.
    #[cfg(feature = "alloc")]
    pub fn new(schema: &Schema, config: ClientConfig) -> Result<Self, Error> {
        Self::build(schema, config, Storage::Heap)
    }

    /// A client in the caller's block of [`words`](Self::words).
    ///
    /// ```
    /// use foretick::{Client, ClientConfig, Schema, Vec2, record};
    ///
    /// record! {
    ///     struct Command { thrust: Vec2 = vec2() }
    ///     struct Ship { pos: Vec2 = vec2() }
    /// }
    /// const SCHEMA: Schema = Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE.capacity(8)]);
    /// const CONFIG: ClientConfig = ClientConfig::new().history(16).prediction(16).predicted_values(16);
    ///
    /// let mut block = [0; Client::words(&SCHEMA, &CONFIG)];
    /// let client = Client::new_in(&SCHEMA, CONFIG, &mut block)?;
    /// # Ok::<(), foretick::Error>(())
    /// ```
    pub fn new_in(schema: &Schema, config: ClientConfig, block: &'a mut [u64]) -> Result<Self, Error> {
        Self::build(schema, config, Storage::block(block))
    }

    /// The length of the block that [`new_in`](Self::new_in) needs.
    pub const fn words(schema: &Schema, config: &ClientConfig) -> usize {
        Self::count_words(schema, config) as usize
    }

    const fn count_words(schema: &Schema, config: &ClientConfig) -> u64 {
        let sizes = &config.sizes(schema);
        World::words(sizes, &config.capacities())
            + Channel::words(sizes, config.message_queue)
            + Inputs::words(sizes, config.prediction)
            + Mirror::words(sizes)
            + Prediction::words(sizes, config.prediction, config.predicted_values)
            + Effects::words(sizes, config.effect_queue)
            + Picture::words(sizes)
            + Events::words(sizes, config.message_queue)
    }

    fn build(schema: &Schema, config: ClientConfig, mut storage: Storage<'a>) -> Result<Self, Error> {
        config.check()?;
        schema.check()?;
        #[cfg(feature = "alloc")]
        if let Storage::Heap = storage {
            storage.check(Self::count_words(schema, &config))?;
        }
        let (sizes, storage) = (&config.sizes(schema), &mut storage);
        let mut client = Self {
            config,
            world: World::new(sizes, &config.capacities(), storage),
            connection: Connection::new(),
            pace: Pace::new(schema.tick_rate)?,
            playout: Playout::new(0),
            channel: Channel::new(sizes, config.message_queue, storage),
            inputs: Inputs::new(sizes, config.prediction, storage),
            mirror: Mirror::new(sizes, storage),
            prediction: Prediction::new(sizes, config.prediction, config.predicted_values, storage),
            effects: Effects::new(sizes, config.effect_queue, storage),
            picture: Picture::new(sizes, storage),
            events: Events::new(sizes, config.message_queue, storage),
            frame: Frame::default(),
            tick: 0,
            reported: Status::Connecting,
            misprediction: None,
            stats: ClientStats::default(),
        };
        storage.check_taken()?;
        client.world.layout.compile(schema, sizes)?;
        check_fit(&client.world.layout, config.packet_limit)?;
        client.inputs.release(&client.world.layout);
        Ok(client)
    }

    /// Gives this frame's input. It is held until the next call.
    /// A button that turns true is one press; presses made while not connected are ignored.
    pub fn set_input<I: Record>(&mut self, input: &I) -> Result<(), Error> {
        self.world.layout.find(&I::SHAPE, Group::Input)?;
        self.set_input_words(|row| write_row(input, row))
    }

    pub(crate) fn set_input_words(&mut self, fill: impl FnOnce(&mut [i32])) -> Result<(), Error> {
        self.inputs.set(&self.world.layout, self.player().is_some(), fill)
    }

    /// Sends a message to the server: reliable, in order, and delivered before the next tick's step.
    pub fn send<M: Record>(&mut self, message: &M) -> Result<(), Error> {
        let kind = *self.world.layout.find(&M::SHAPE, Group::Message)?;
        self.send_words(&kind, |row| write_row(message, row))
    }

    pub(crate) fn send_words(&mut self, kind: &Kind, fill: impl FnOnce(&mut [i32])) -> Result<(), Error> {
        if matches!(self.connection.status, Status::Disconnected(_)) {
            return Err(Error::NotAllowed { call: "send", why: "while disconnected" });
        }
        let note = Note { tick: self.tick + 1, record: kind.number() as u16, ..Note::default() };
        let is_queued = self.channel.outbox.push_words(&self.world.layout, note, fill)?;
        is_queued
            .then_some(())
            .ok_or_else(|| Error::QueueFull { message: self.world.layout.name(kind), player: None })
    }

    /// Leaves the match. Send the packets that follow, so that the server knows.
    /// Messages that have not reached the server are dropped.
    pub fn close(&mut self) -> Result<(), Error> {
        self.require_idle("close")?;
        self.connection.end(Disconnect::Left, true);
        Ok(())
    }

    /// Joins afresh, as a new player. Messages that the old connection had not delivered are dropped.
    pub fn reconnect(&mut self) -> Result<(), Error> {
        self.require_idle("reconnect")?;
        self.connection.restart();
        self.channel.outbox.truncate(0);
        Ok(())
    }

    /// Puts off the timeout of a join, while the transport is itself still connecting.
    #[cfg(feature = "std")]
    pub(crate) fn keep_waiting(&mut self, now: Micros) {
        if self.connection.is_asking() {
            self.connection.last_heard = Some(now);
        }
    }

    /// Where it stands with the server.
    pub fn status(&self) -> Status {
        self.connection.status
    }

    /// Its player, while it is connected.
    pub fn player(&self) -> Option<Player> {
        if let Status::Connected(player) = self.connection.status { Some(player) } else { None }
    }

    /// The settings that it runs with.
    pub fn config(&self) -> &ClientConfig {
        &self.config
    }

    /// The simulation: predicted entities at the newest tick, and the rest as last confirmed.
    pub fn world(&self) -> &World<'a> {
        &self.world
    }

    /// The simulation, to spawn and change local entities between frames.
    pub fn world_mut(&mut self) -> &mut World<'a> {
        &mut self.world
    }

    /// An estimate of [`Server::time`](crate::Server::time) at our `now`, if the link is equally slow both ways.
    pub fn server_time(&self, now: Micros) -> Option<Micros> {
        self.connection.clock_offset.map(|offset| bounded(now) + offset)
    }

    /// The server's time for which remote entities were last drawn.
    pub fn drawn_time(&self) -> Option<Micros> {
        self.playout.drawn()
    }

    /// About when the next tick is due, for a client with no frames of its own.
    pub fn next_tick_at(&self) -> Option<Micros> {
        self.frame.now.map(|now| now + self.pace.until_next())
    }

    fn require_idle(&self, call: &'static str) -> Result<(), Error> {
        if self.frame.is_idle() { Ok(()) } else { Err(Error::inside_update(call)) }
    }
}
