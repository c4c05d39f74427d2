//! The player's side: it predicts what is theirs, and draws the rest a little in the past.
//!
//! A snapshot flows one way, from the wire through `replication` and `prediction` to `presentation`.
//! Each stage owns its state and reads those before it. [`Client`] only calls them in order.

mod clock;
mod config;
mod connection;
mod prediction;
mod presentation;
mod replication;
mod stats;
mod uplink;

use clock::Clock;
pub use config::ClientConfig;
use connection::Connection;
pub use connection::Status;
pub use prediction::Misprediction;
use prediction::Prediction;
pub use presentation::{Despawn, Draw, Event};
use presentation::{Entry, Frame, Presentation, Sort, Sources, WAS_PREDICTED};
use replication::{News, Replica};
pub use stats::ClientStats;
use uplink::Uplink;

use crate::congestion::SAFE_PACKET;
use crate::ids::{Owner, TableSlot};
use crate::log::log;
use crate::parts::Smoothing;
use crate::schema::{Group, Kind, Schema, write_row};
use crate::storage::Storage;
use crate::time::{Due, Micros, SECOND, TickNumber, bounded, duration_of, stall_in};
use crate::windows::{LEAST_ROUND_TRIP, is_too_large};
use crate::wire::{
    Channel, DownHeader, Dropped, HEADER_BYTES, MAX_LEAD, MAX_PARTS, Reader, Room, Tag, UpHeader, Welcome,
    Writer, check_fit, least_packet, most_bytes, packet_room,
};
use crate::world::{MessageHeader, Resumable, Stepped, read_entity, run_all};
use crate::{Disconnect, Entity, Error, Game, Player, Record, Work, World};

/// The most packets that a frame sends for messages, beyond the one for its input.
const MESSAGE_PACKETS: usize = 12;
/// A snapshot is taken to be at most so many later for a stall, since the server may have stood still too.
const MOST_STALLED_SNAPSHOTS: i64 = 4096;

/// What a frame does next. It stops wherever the game's code has to run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Idle,
    CatchUp,
    BeforeRollback,
    AfterReset,
    Replay(TickNumber),
    NextTick,
    Step,
    Present,
}

/// One player's end of a match. It begins to join with its first update.
///
/// Each frame: give it the packets that came ([`receive`](Self::receive)) and the input
/// ([`set_input`](Self::set_input)), call [`update`](Self::update), send what
/// [`poll_packet`](Self::poll_packet) gives, then read [`events`](Self::events) and draw
/// [`view`](Self::view).
pub struct Client<'a> {
    config: ClientConfig,
    connection: Connection,
    clock: Clock,
    uplink: Uplink<'a>,
    channel: Channel<'a>,
    replica: Replica<'a>,
    /// What the step sees. Replication writes its history, and prediction all the rest.
    pub(crate) world: World<'a>,
    prediction: Prediction<'a>,
    presentation: Presentation<'a>,
    stage: Stage,
    /// What came before the running frame.
    news: News,
    ticks_due: u32,
    has_new_input: bool,
    /// How many more packets this frame may send for messages.
    message_packets: usize,
    /// The messages at the front of each lane that the last frame reported.
    delivered: [usize; 2],
    /// The status as the game was last told it.
    reported: Status,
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
        Self::build(schema, config, Storage::Block(block))
    }

    /// The length of the block that [`new_in`](Self::new_in) needs.
    pub const fn words(schema: &Schema, config: &ClientConfig) -> usize {
        Self::count_words(schema, &Self::resolve(schema, *config)) as usize
    }

    /// Works out the windows, for the longest round trip that memory allows.
    const fn resolve(schema: &Schema, config: ClientConfig) -> ClientConfig {
        let least = Self::count_words(schema, &config.resolved(schema, LEAST_ROUND_TRIP));
        let mut resolved = config.resolved(schema, config.max_round_trip);
        while resolved.max_round_trip > LEAST_ROUND_TRIP
            && is_too_large(Self::count_words(schema, &resolved), least)
        {
            resolved = config.resolved(schema, resolved.max_round_trip / 2);
        }
        resolved
    }

    const fn count_words(schema: &Schema, config: &ClientConfig) -> u64 {
        let sizes = &config.sizes(schema);
        World::size(sizes, &config.capacities())
            + Uplink::size(config.ticks_in_flight())
            + Channel::size(sizes, config.backlog(), config.backlog())
            + Replica::size(sizes)
            + Prediction::size(sizes, config.prediction, config.predicted_values, config.effect_queue)
            + Presentation::size(sizes, config.backlog())
    }

    fn build(schema: &Schema, config: ClientConfig, mut storage: Storage<'a>) -> Result<Self, Error> {
        schema.check()?;
        config.resolved(schema, config.max_round_trip).check()?;
        let config = Self::resolve(schema, config);
        storage.check(Self::count_words(schema, &config))?;
        let (sizes, storage) = (&config.sizes(schema), &mut storage);
        let mut client = Self {
            config,
            connection: Connection::new(),
            clock: Clock::new(schema.tick_rate)?,
            uplink: Uplink::new(config.ticks_in_flight(), storage),
            channel: Channel::new(sizes, config.backlog(), config.backlog(), storage),
            replica: Replica::new(sizes, storage),
            world: World::new(sizes, &config.capacities(), storage),
            prediction: Prediction::new(
                sizes,
                config.prediction,
                config.predicted_values,
                config.effect_queue,
                storage,
            ),
            presentation: Presentation::new(sizes, config.backlog(), storage),
            stage: Stage::Idle,
            news: News::default(),
            ticks_due: 0,
            has_new_input: false,
            message_packets: 0,
            delivered: [0; 2],
            reported: Status::Connecting,
            stats: ClientStats::default(),
        };
        client.world.layout.compile(schema, sizes)?;
        check_fit(&client.world.layout, config.packet_limit)?;
        client.prediction.inputs.release(&client.world.layout);
        Ok(client)
    }
}

/// Packets from the server.
impl Client<'_> {
    /// Takes a packet that arrived at `now`. A bad one changes nothing and is counted.
    ///
    /// The closer `now` is to the true arrival, the less delay the client needs.
    pub fn receive(&mut self, now: Micros, packet: &[u8]) -> Result<(), Error> {
        self.require_idle("receive")?;
        self.stats.received.count(packet.len());
        let now = bounded(now);
        let mut from = Reader::new(packet);
        let taken = match Tag::read(&mut from) {
            _ if packet.len() < 2 || packet.len() > self.config.packet_limit => Err(Dropped::Malformed),
            Tag::NONE => self.connection.take_control(now, &mut from, &self.world.layout).map(|welcomed| {
                welcomed.into_iter().for_each(|(welcome, asked)| self.begin_session(now, welcome, asked));
            }),
            tag if self.connection.has_tag(tag) => self.take_snapshot(now, from),
            _ => Err(Dropped::Foreign),
        };
        taken.unwrap_or_else(|cause| self.stats.drops.count(cause));
        Ok(())
    }

    /// `asked` is when the hello left.
    fn begin_session(&mut self, now: Micros, welcome: Welcome, asked: Micros) {
        let world = &mut self.world;
        let rate = world.layout.tick_rate;
        let tick = TickNumber::at(welcome.arrived, rate).0 - 1;
        world.me = Owner::of(welcome.player);
        world.seed = welcome.seed;
        world.send_interval = welcome.send_interval;
        world.players.join(&world.layout, 0, f32::INFINITY);
        world.history.max_ahead =
            self.config.max_extrapolation as f32 / duration_of(welcome.send_interval.ticks(), rate) as f32;
        self.clock.pace.restart();
        self.clock.pace.observe(asked, welcome.arrived);
        self.uplink.begin_session(now, now - asked, &welcome, rate);
        self.channel.restart(tick, welcome.revision);
        self.replica.reset(&mut world.history, welcome.send_interval.last_snapshot(tick));
        self.prediction.reset(world, tick, welcome.revision);
        self.presentation.begin_session(world, self.config.max_extrapolation);
        self.has_new_input = false;
        self.delivered = [0; 2];
    }

    fn take_snapshot(&mut self, now: Micros, mut from: Reader) -> Result<(), Dropped> {
        let revision = self.connection.session().ok_or(Dropped::Foreign)?.revision;
        let World { layout, history, send_interval, .. } = &mut self.world;
        // Only the number's low bits are sent, so it is read as the one nearest to what the time suggests.
        let snapshots_in = |time: Micros| {
            TickNumber::at(time.clamp(0, 3600 * SECOND), layout.tick_rate).0.0 / send_interval.ticks()
        };
        let frame = self.clock.now.unwrap_or(now).min(now);
        let stalled = self.connection.silence(now).min(now - frame);
        let expected = history.newest
            + snapshots_in(self.connection.silence(frame))
            + snapshots_in(stalled).min(MOST_STALLED_SNAPSHOTS);
        let header =
            DownHeader::read(&mut from, expected, *send_interval, revision).ok_or(Dropped::Malformed)?;
        let is_repeat = self.replica.is_stale(history, &header);
        // A closing server gives all its packets the last part's number. They hold nothing but messages.
        if is_repeat && header.part + 1 < MAX_PARTS {
            return Err(Dropped::Stale);
        }
        let is_newest = header.snapshot > history.newest;
        let tick = send_interval.tick_of(header.snapshot);
        let mut messages = from;
        self.channel.check(&mut from, layout, tick, revision).ok_or(Dropped::Malformed)?;
        if is_repeat {
            (!from.flag()).then(|| from.finish()).flatten().ok_or(Dropped::Stale)?;
        } else {
            self.replica.receive(now, &mut from, &header, layout, history)?;
        }

        // The packet is sound.
        self.connection.heard(now, header.status.is_some());
        let effects = &mut self.prediction.effects;
        let newest = send_interval.tick_of(history.newest);
        let has_all_effects = self.channel.take(&mut messages, layout, tick, |message| {
            message.tick = message.tick.min(newest + 1);
            if layout.records()[usize::from(message.record)].is(Group::Effect) {
                message.flags = if effects.confirm(message) { WAS_PREDICTED } else { 0 };
                message.alias = effects.next_serial();
                effects.heard_through = effects.heard_through.max(message.tick - 1);
            }
        });
        if has_all_effects {
            effects.heard_through = effects.heard_through.max(tick);
        }
        self.take_timing(now, &header, is_newest);
        Ok(())
    }

    /// Steers by when a snapshot came, and by what its first packet says of when our inputs arrive.
    fn take_timing(&mut self, now: Micros, header: &DownHeader, is_newest: bool) {
        let (rate, interval) = (self.world.layout.tick_rate, self.world.send_interval);
        let tick = interval.tick_of(header.snapshot);
        let is_timely = self.clock.is_timely(now);
        let playout = &mut self.presentation.playout;
        if is_timely {
            playout.observe(now, tick.due(rate));
        } else {
            playout.observe_untimed(now, tick.due(rate));
        }
        let Some(status) = header.status else { return };
        playout.follow_interval(duration_of((i64::from(status.skipped) + 1) * interval.ticks(), rate));
        self.stats.snapshots += 1;
        self.stats.missed_inputs += u64::from(!status.had_input);
        let (pace, inputs) = (&mut self.clock.pace, &mut self.prediction.inputs);
        if is_newest && self.prediction.tick - tick > MAX_LEAD {
            if self.connection.rtt.minimum().is_some_and(|rtt| rtt > duration_of(MAX_LEAD * 7 / 8, rate)) {
                return self.connection.end(Disconnect::TooFar, true);
            }
            // The server stood still for so long that it misreads our ticks, and its echoes cannot steer us.
            pace.restart();
            pace.observe(now - self.connection.rtt.smoothed().unwrap_or(0), tick.due(rate));
        }
        let Some(echo) =
            status.echo.filter(|echo| echo.epoch == inputs.epoch && echo.tick <= self.prediction.tick)
        else {
            return;
        };
        let answered = tick.due(rate) + status.late;
        let arrived = answered - echo.held;
        let Some(sent_at) = self.uplink.echoed(now, &echo, arrived, is_timely) else { return };
        if is_timely {
            self.connection.measure(now, now - sent_at, echo.held, answered);
        }
        pace.observe(sent_at, arrived);
        self.channel.answered(sent_at, self.uplink.congestion.jitter());
        inputs.heard = inputs.heard.max(echo.tick);
        self.stats.input_lead = echo.tick.due(rate) - arrived;
    }
}

/// The frame.
impl Client<'_> {
    /// Runs one frame at `now`:
    ///
    /// 1. takes what the server has sent, and matches predicted spawns with it;
    /// 2. if that differs from the prediction: [`Game::before_rollback`], the reset,
    ///    [`Game::after_reset`], and a replay of each unconfirmed tick;
    /// 3. steps each tick that is due;
    /// 4. readies the inputs for [`poll_packet`](Self::poll_packet);
    /// 5. lists the [`events`](Self::events);
    /// 6. works out the [`view`](Self::view).
    ///
    /// It returns [`Error::Refused`] once if the server turns the client away.
    pub fn update(&mut self, now: Micros, game: &mut impl Game) -> Result<(), Error> {
        self.begin_update(now)?;
        run_all(self, game)
    }

    /// Begins a frame. Do each [`next_work`](Self::next_work) until there is none.
    pub fn begin_update(&mut self, now: Micros) -> Result<(), Error> {
        self.require_idle("update")?;
        self.world.commit::<Stepped>()?;
        self.prediction.settle_jumps(&mut self.world);
        let now = self.clock.begin_frame(now);
        self.presentation.events.clear();
        let [messages, effects] = core::mem::take(&mut self.delivered);
        self.channel.messages.receiver.queue.pop(messages);
        self.channel.effects.receiver.queue.pop(effects);
        self.prediction.effects.forget_settled();
        self.excuse_stall(now);
        self.connection.part(now, |end| self.channel.messages.receiver.has_all_before(end));
        self.connection.update(now, self.config.timeout, self.world.layout.tick_rate);
        self.stage = Stage::CatchUp;
        Ok(())
    }

    /// A stall of the client's own, such as a pause menu, is not the server's silence.
    fn excuse_stall(&mut self, now: Micros) {
        let rate = self.world.layout.tick_rate;
        let stall = stall_in(self.clock.elapsed, self.config.timeout, rate);
        if stall == 0 {
            return;
        }
        self.connection.excuse(now, stall);
        self.uplink.congestion.excuse(now, stall);
        // If no snapshot has come for most of that time, the server has probably stood still too.
        let newest = self.world.send_interval.tick_of(self.world.history.newest).due(rate);
        let round_trip = self.connection.rtt.smoothed().unwrap_or(0);
        if self.player().is_some()
            && self
                .server_time(now)
                .is_some_and(|time| time - newest - round_trip > self.clock.elapsed * 3 / 4)
        {
            self.clock.pace.restart();
            self.clock.pace.observe(now - round_trip, newest);
            self.presentation.playout.restart();
        }
    }

    /// What the game must do next on [`world_mut`](Self::world_mut), or none once the frame is over.
    pub fn next_work(&mut self) -> Result<Option<Work>, Error> {
        self.world.require_work(false)?;
        loop {
            self.stage = match self.stage {
                Stage::Idle => return Ok(None),
                Stage::CatchUp => self.catch_up(),
                Stage::BeforeRollback => {
                    self.world.begin_hook();
                    return Ok(Some(Work::BeforeRollback));
                }
                Stage::AfterReset => {
                    self.stats.replays += 1;
                    self.prediction.roll_back(&mut self.world, &self.replica);
                    self.world.begin_hook();
                    return Ok(Some(Work::AfterReset));
                }
                Stage::Replay(tick) if tick < self.prediction.inputs.ticks().end => {
                    self.stats.replayed_ticks += 1;
                    self.prediction.begin_step(&mut self.world, tick, true);
                    return Ok(Some(Work::Step));
                }
                Stage::Replay(_) => {
                    self.prediction.effects.end_replay();
                    let share = self.clock.last_share;
                    self.presentation.hide_replay(
                        &self.world,
                        &self.prediction,
                        share,
                        &self.config.smoothing,
                    );
                    Stage::NextTick
                }
                Stage::NextTick if self.ticks_due == 0 => Stage::Present,
                Stage::NextTick => {
                    self.ticks_due -= 1;
                    self.has_new_input = true;
                    let is_stepped = self.prediction.next_tick(&self.world, self.presentation.drawn_subticks);
                    if is_stepped { Stage::Step } else { Stage::NextTick }
                }
                Stage::Step => {
                    self.prediction.begin_step(&mut self.world, self.prediction.tick, false);
                    return Ok(Some(Work::Step));
                }
                Stage::Present => {
                    self.stage = Stage::Idle;
                    self.present();
                    let reported = self.report_status();
                    self.presentation.events.sort();
                    return reported.map(|()| None);
                }
            };
        }
    }

    /// Ends the work at hand. Unless it `succeeded`, and left every value finite, it is undone.
    pub fn finish_work(&mut self, succeeded: bool) -> Result<(), Error> {
        self.world.require_work(true)?;
        let result = self.world.end_work::<Stepped>(succeeded);
        self.stage = match self.stage {
            Stage::BeforeRollback => Stage::AfterReset,
            Stage::AfterReset => Stage::Replay(self.prediction.inputs.ticks().start),
            Stage::Step if self.world.owes_step() => Stage::Step,
            stepped => {
                self.prediction.end_step(&mut self.world, self.presentation.shows_prediction());
                if let Stage::Replay(tick) = stepped { Stage::Replay(tick + 1) } else { Stage::NextTick }
            }
        };
        result.map_err(|fault| fault.error(&self.world.layout))
    }

    /// Takes the server's news, and works out whether to replay and how many ticks to step.
    fn catch_up(&mut self) -> Stage {
        let Self { world, replica, prediction, presentation, .. } = self;
        self.news = replica.take_news();
        prediction
            .adopt(world, replica, self.news, |world, handover| presentation.hand_over(world, handover));
        let (Some(now), Some(_)) = (self.clock.now, self.connection.session()) else { return Stage::Present };
        if prediction.compare(world, replica) {
            self.stats.corrections += 1;
            presentation.events.push(Entry::of(Sort::Mispredicted));
        }
        self.clock.pace.spacing = self.uplink.spacing();
        self.ticks_due = match self.clock.advance(now, prediction.tick) {
            Due::Ticks(ticks) => ticks,
            Due::Jump(tick) => self.jump(tick).into(),
        };
        if self.prediction.can_replay(&self.world, &self.replica) {
            Stage::BeforeRollback
        } else {
            Stage::NextTick
        }
    }

    /// Makes `target` the next tick, and returns whether it is still to be stepped.
    fn jump(&mut self, target: TickNumber) -> bool {
        let epoch = self.prediction.inputs.epoch;
        let has_jumped = self.prediction.jump(&self.world, target, self.presentation.drawn_subticks);
        if self.prediction.inputs.epoch != epoch {
            self.uplink.forget_ticks();
        }
        if has_jumped && self.prediction.has_stepped {
            log!(info, "jumped to tick {}", target.0);
            self.stats.resyncs += 1;
            self.presentation.events.push(Entry::of(Sort::Resynced));
        }
        has_jumped
    }

    fn present(&mut self) {
        let Self { world, replica, prediction, presentation, clock, config, .. } = self;
        prediction.end_frame(world);
        presentation.advance(clock.now.unwrap_or(0), world, replica, self.news);
        let has_ended = matches!(self.connection.status(), Status::Disconnected(_));
        for (number, lane) in [&self.channel.messages, &self.channel.effects].into_iter().enumerate() {
            self.delivered[number] =
                presentation.report_messages(world, number, &lane.receiver.queue, has_ended);
        }
        prediction.effects.report(
            prediction.compared.unwrap_or(TickNumber::MIN),
            |effect, position, is_cancelled| {
                let sort = if is_cancelled { Sort::CancelledEffect } else { Sort::PredictedEffect };
                presentation.events.push(Entry::queued(sort, effect.tick, position))
            },
        );
        presentation.draw(&Frame {
            world,
            replica,
            news: self.news,
            prediction,
            share: clock.pace.fraction(),
            elapsed: clock.elapsed,
            rtt: self.connection.rtt.smoothed(),
            own_smoothing: config.smoothing,
            remote_smoothing: config.remote_smoothing,
        });
    }

    fn report_status(&mut self) -> Result<(), Error> {
        let status = self.status();
        let events = &mut self.presentation.events;
        match status {
            _ if core::mem::replace(&mut self.reported, status) == status => {}
            Status::Connecting => {}
            Status::Connected(_) => _ = events.push(Entry::of(Sort::Connected)),
            Status::Disconnected(reason) => {
                events.ending = Some(reason);
                events.push(Entry::of(Sort::Disconnected));
                if let Disconnect::ServerFull
                | Disconnect::VersionMismatch { .. }
                | Disconnect::SchemaMismatch { .. } = reason
                {
                    return Err(Error::Refused(reason));
                }
            }
        }
        Ok(())
    }

    fn require_idle(&self, call: &'static str) -> Result<(), Error> {
        if self.stage == Stage::Idle { Ok(()) } else { Err(Error::inside_update(call)) }
    }
}

impl Resumable for Client<'_> {
    fn next(&mut self) -> Result<Option<Work>, Error> {
        self.next_work()
    }

    fn run(&mut self, work: Work, game: &mut impl Game) -> Result<(), Error> {
        match work {
            Work::BeforeRollback => game.before_rollback(&mut self.world),
            Work::AfterReset => game.after_reset(&mut self.world),
            _ => game.step(&mut self.world),
        }
    }

    fn finish(&mut self, succeeded: bool) -> Result<(), Error> {
        self.finish_work(succeeded)
    }
}

/// Input, messages and packets to the server.
impl Client<'_> {
    /// Gives this frame's input. It is held until the next call.
    /// A button that turns true is one press; presses made while not connected are ignored.
    pub fn set_input<I: Record>(&mut self, input: &I) -> Result<(), Error> {
        self.world.layout.find(&I::SHAPE, Group::Input)?;
        self.set_input_words(|row| write_row(input, row))
    }

    pub(crate) fn set_input_words(&mut self, fill: impl FnOnce(&mut [i32])) -> Result<(), Error> {
        let takes_presses = self.player().is_some();
        self.prediction.inputs.set(&self.world.layout, self.presentation.drawn_subticks, takes_presses, fill)
    }

    /// Sends a message to the server: reliable, in order, and delivered before the next tick's step.
    pub fn send<M: Record>(&mut self, message: &M) -> Result<(), Error> {
        let kind = *self.world.layout.find(&M::SHAPE, Group::Message)?;
        self.send_words(&kind, |row| write_row(message, row))
    }

    pub(crate) fn send_words(&mut self, kind: &Kind, fill: impl FnOnce(&mut [i32])) -> Result<(), Error> {
        if matches!(self.status(), Status::Disconnected(_)) {
            return Err(Error::NotAllowed { call: "send", why: "while disconnected" });
        }
        let header = MessageHeader {
            tick: self.prediction.tick + 1,
            record: kind.number() as u16,
            ..Default::default()
        };
        let sender = &mut self.channel.messages.sender;
        let is_queued = sender.unsent() < self.config.message_queue
            && sender.queue.push_words(&self.world.layout, header, fill)?;
        is_queued
            .then_some(())
            .ok_or_else(|| Error::QueueFull { message: self.world.layout.name(kind), player: None })
    }

    /// Writes the next packet to send into `buffer`, which must hold the packet limit.
    /// Call it after each update until it gives none.
    pub fn poll_packet<'b>(&mut self, buffer: &'b mut [u8]) -> Result<Option<&'b [u8]>, Error> {
        self.require_idle("poll_packet")?;
        let buffer = packet_room(buffer, self.config.packet_limit)?;
        let Some(now) = self.clock.now else { return Ok(None) };
        let control = self.connection.next_control(now, self.world.layout.hash, self.config.limits());
        let has_more = self.has_new_input || (self.message_packets > 0 && self.channel.has_due());
        // On a narrow path the inputs use up all credit, so one packet of messages may overdraw it.
        let is_owed = !self.has_new_input && self.message_packets == MESSAGE_PACKETS;
        let len = match (control, self.connection.session()) {
            (Some(control), _) => control.write(buffer),
            (None, Some(&session))
                if has_more
                    && !self.prediction.inputs.ticks().is_empty()
                    && (is_owed || self.uplink.has_room(now)) =>
            {
                self.write_inputs(now, session, buffer)
            }
            _ => return Ok(None),
        };
        self.stats.sent.count(len);
        Ok(Some(&buffer[..len]))
    }

    /// A tick's first packet has its inputs and short messages. Any others are for the messages that are left.
    fn write_inputs(&mut self, now: Micros, session: Welcome, buffer: &mut [u8]) -> usize {
        let (layout, inputs, tick) = (&self.world.layout, &self.prediction.inputs, self.prediction.tick);
        let is_first = core::mem::take(&mut self.has_new_input);
        // A join can start over, and a message that had gone with the first try would then come twice.
        let has_joined = self.connection.status() != Status::Connecting;
        self.message_packets =
            if is_first { MESSAGE_PACKETS * usize::from(has_joined) } else { self.message_packets - 1 };
        let limit = SAFE_PACKET
            .max(least_packet(layout, session.revision) + HEADER_BYTES)
            .min(session.packet_limit.into())
            .min(buffer.len());
        let mut out = Writer::new(&mut buffer[..limit]);
        let before_input = out.capacity() - 8 * most_bytes(layout, layout.input());
        let spare = before_input - 8 * HEADER_BYTES;
        session.tag.write(&mut out);
        let header = UpHeader { epoch: inputs.epoch, tick, acks: self.replica.receipts.acks(now) };
        header.write(&mut out, session.send_interval, session.revision, if is_first { spare / 4 } else { 0 });
        let affordable = 8 * self.uplink.congestion.credit().max(2 * HEADER_BYTES);
        let end = match (has_joined, is_first) {
            (false, _) => 0,
            (true, true) => (out.bits() + spare / 2).min(affordable),
            (true, false) if session.revision.is_first() => before_input - Channel::END_BITS,
            (true, false) => (before_input - Channel::END_BITS).min(affordable),
        };
        self.channel.write(&mut out, layout, Room { now, tick, end, is_first });
        inputs.write(
            &mut out,
            layout,
            if is_first { self.uplink.inputs_per_packet(tick, layout.tick_rate) } else { 1 },
        );
        let len = out.finish();
        self.uplink.sent(now, tick, len);
        len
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
        self.channel.forget_outgoing();
        Ok(())
    }

    /// Puts off the timeout of a join, while the transport is itself still connecting.
    #[cfg(feature = "std")]
    pub(crate) fn keep_waiting(&mut self, now: Micros) {
        self.connection.keep_waiting(now);
    }
}

/// What the game reads and draws.
impl<'a> Client<'a> {
    /// What happened in the last update. Read them before the next.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        (0..self.presentation.events.len()).filter_map(|index| self.event(index))
    }

    pub(crate) fn event(&self, index: usize) -> Option<Event<'_>> {
        let sources = Sources {
            world: &self.world,
            received: [&self.channel.messages.receiver.queue, &self.channel.effects.receiver.queue],
            predicted_effects: &self.prediction.effects.log,
            misprediction: self.prediction.last_misprediction.as_ref(),
        };
        self.presentation.events.get(index, sources)
    }

    /// Every entity of a kind as it should be drawn in this frame. For a singleton, the one.
    /// A struct that the schema lacks has no entities.
    pub fn view<T: Record>(&self) -> impl Iterator<Item = (Entity, T)> {
        self.shown::<T>().map(|(_, entity, value)| (entity, value))
    }

    /// Those of [`view`](Self::view) that this player owns.
    pub fn mine<T: Record>(&self) -> impl Iterator<Item = (Entity, T)> {
        let is_mine = |slot| self.world.me != Owner::NOBODY && self.presentation.owner(slot) == self.world.me;
        self.shown::<T>().filter(move |&(slot, ..)| is_mine(slot)).map(|(_, entity, value)| (entity, value))
    }

    fn shown<T: Record>(&self) -> impl Iterator<Item = (TableSlot, Entity, T)> {
        self.world.layout.find(&T::SHAPE, Group::Entity).into_iter().flat_map(|kind| {
            let rows = self.presentation.rows(kind);
            self.presentation
                .shown(&self.world, kind)
                .map(move |(index, id)| (kind.table.slot(index), id, rows.read(index)))
        })
    }

    /// One entity as it should be drawn, if it is in the view and a `T`.
    pub fn drawn<T: Record>(&self, entity: Entity) -> Option<T> {
        let kind = self.world.layout.find(&T::SHAPE, Group::Entity).ok()?;
        let slot = self.shown_slot(entity).filter(|slot| kind.table.slots().contains(slot))?;
        Some(self.presentation.rows(kind).read(kind.table.index(slot)))
    }

    pub(crate) fn shown_slot(&self, entity: Entity) -> Option<TableSlot> {
        self.presentation.slot_of(&self.world, entity)
    }

    /// The owner of an entity in the view.
    pub fn owner(&self, entity: Entity) -> Option<Player> {
        self.presentation.owner(self.shown_slot(entity)?).player()
    }

    /// The newest state that the server sent of an entity: where to draw its ghost.
    pub fn confirmed<T: Record>(&self, entity: Entity) -> Option<T> {
        let (kind, word_of) = self.confirmed_words(entity)?;
        (kind.fingerprint == T::SHAPE.fingerprint).then(|| read_entity(word_of))
    }

    pub(crate) fn confirmed_words(&self, entity: Entity) -> Option<(&Kind, impl Fn(usize) -> i32)> {
        let world = &self.world;
        let slot = world.table.find_any(entity, world.me)?;
        let kind = world.kind_at(slot);
        let index = Some(kind.table.index(slot)).filter(|&index| index < kind.scope.len())?;
        let at = kind.history.slot(index);
        let is_there =
            world.history.ids[at] == world.table.slots()[slot].id && self.replica.occupants[at].is_live();
        let (rows, cells) = (self.replica.latest(kind), world.layout.cells(kind));
        is_there.then_some((kind, move |cell: usize| cells[cell].word(rows.get(cell, index))))
    }

    /// Chooses how remote entities of a kind are drawn.
    pub fn set_draw<T: Record>(&mut self, draw: Draw) -> Result<(), Error> {
        let kind = self.world.layout.find(&T::SHAPE, Group::Entity)?.number();
        self.set_kind_draw(kind, draw)
    }

    pub(crate) fn set_kind_draw(&mut self, kind: usize, draw: Draw) -> Result<(), Error> {
        self.presentation.set_kind_draw(kind, draw)
    }

    /// Chooses how one remote entity is drawn, or with `None` leaves that to its kind again.
    pub fn set_entity_draw(&mut self, entity: Entity, draw: Option<Draw>) -> Result<(), Error> {
        self.presentation.set_entity_draw(&self.world, entity, draw)
    }

    /// While off, predicted entities and their effects are shown like remote ones: a round trip late.
    pub fn set_prediction(&mut self, on: bool) {
        self.presentation.show_prediction(on);
    }

    /// Changes how corrections to predicted entities are hidden.
    pub fn set_smoothing(&mut self, smoothing: Smoothing) {
        self.config.smoothing = smoothing;
    }

    /// Where it stands with the server.
    pub fn status(&self) -> Status {
        self.connection.status()
    }

    /// Its player, while it is connected.
    pub fn player(&self) -> Option<Player> {
        if let Status::Connected(player) = self.status() { Some(player) } else { None }
    }

    /// The settings that it runs with, none of which is [`AUTO`](crate::AUTO) any more.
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
        self.presentation.playout.drawn()
    }

    /// About when the next tick is due, for a client with no frames of its own.
    pub fn next_tick_at(&self) -> Option<Micros> {
        self.clock.now.map(|now| now + self.clock.pace.until_next())
    }

    /// How the match is going.
    pub fn stats(&self) -> ClientStats {
        let present = self.clock.now.and_then(|now| self.server_time(now));
        ClientStats {
            rtt: self.connection.rtt.smoothed(),
            min_rtt: self.connection.rtt.minimum(),
            jitter: self.connection.rtt.deviation(),
            loss: self.replica.receipts.loss(),
            drawn_delay: present.zip(self.drawn_time()).map_or(0, |(present, drawn)| present - drawn),
            bandwidth: self.uplink.congestion.rate() as u64,
            presses: self.prediction.inputs.presses,
            overwritten_ticks: self.prediction.inputs.overwritten(),
            oversized_ticks: self.prediction.oversized_ticks(),
            dropped_effects: self.world.dropped_effects,
            deferred_events: self.presentation.events.deferred,
            clamped_values: self.world.table.clamped,
            findings: self.world.findings(),
            ..self.stats
        }
    }

    /// The drawn words and the handle shown in each slot, which a binding shares with its language.
    #[cfg(feature = "unstable-bindings")]
    pub(crate) fn shared(
        &mut self,
    ) -> (&mut crate::storage::Buf<'a, i32>, &mut crate::storage::Buf<'a, Entity>) {
        self.presentation.shared()
    }
}
