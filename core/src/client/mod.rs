//! The player's side: it predicts what is theirs, and draws the rest a little in the past.
//!
//! A snapshot flows one way, from the wire through `replication` and `prediction` to `presentation`.
//! Each stage owns its state and reads those before it. [`Client`] only calls them in order.

mod clock;
mod config;
mod connection;
mod incoming;
mod outgoing;
mod prediction;
mod presentation;
#[cfg(feature = "record")]
pub(crate) mod recording;
mod replication;
mod stats;
mod uplink;
mod view;

use clock::Clock;
pub use config::ClientConfig;
use connection::Connection;
pub use connection::Status;
pub use prediction::Misprediction;
use prediction::Prediction;
use presentation::{BIG_LANE, Entry, Frame, Presentation, Sort};
pub use presentation::{Despawn, Draw, Event};
use replication::{News, Replica};
pub use stats::ClientStats;
use uplink::Uplink;

use crate::log::{journal, log};
use crate::schema::Schema;
use crate::storage::Storage;
use crate::time::{Due, Micros, TickNumber, Timeline, duration_of, stall_in};
use crate::windows::{LEAST_ROUND_TRIP, is_too_large};
use crate::wire::{Channel, Flush, Meter, Transfers, Welcome, check_fit};
use crate::world::{BigMessages, Resumable, Stepped, run_all};
use crate::{Disconnect, Error, Game, Work, World};

/// A summed input is taken to have been given over at least this share of a tick.
const LEAST_SHARE: f32 = 1.0 / 64.0;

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
    Provisional,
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
    timeline: Timeline,
    clock: Clock,
    uplink: Uplink<'a>,
    channel: Channel<'a>,
    transfers: Transfers<'a>,
    /// The fields of the big messages that are coming in.
    big_inbox: BigMessages<'a>,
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
    /// Under `instant`: the last frame's moment has to be made to look as it did, once it is stepped again.
    owes_hiding: bool,
    /// How many more packets this frame may send for messages.
    message_packets: usize,
    /// After `close`: the session that has ended, in which the last messages are sent.
    farewell: Option<(Welcome, Flush)>,
    /// The messages at the front of each lane, and of the big ones, that the last frame reported.
    delivered: [usize; 3],
    /// For the next frame to return: a message that was queued before the join proved too large for the server.
    unsent: Result<(), Error>,
    /// The status as the game was last told it.
    reported: Status,
    stats: ClientStats,
    meter: Meter,
    #[cfg(feature = "record")]
    journal: Option<alloc::boxed::Box<recording::Journal>>,
}

impl<'a> Client<'a> {
    /// A client whose storage is allocated now, once.
    #[cfg(feature = "alloc")]
    pub fn new(schema: &Schema, config: ClientConfig) -> Result<Self, Error> {
        let (limit, memory) =
            crate::windows::on_the_heap(config.message_limit, config.message_memory);
        Self::build(
            schema,
            config.message_limit(limit).message_memory(memory),
            Storage::Heap,
        )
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
    pub fn new_in(
        schema: &Schema,
        config: ClientConfig,
        block: &'a mut [u64],
    ) -> Result<Self, Error> {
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
        World::size(sizes, &config.capacities(schema))
            + Uplink::size(config.ticks_in_flight(schema))
            + Channel::size(sizes, config.backlog(), config.backlog())
            + Transfers::size(sizes, config.message_queue, config.incoming())
            + BigMessages::size(&config.big_room(schema, config.incoming().messages))
            + Replica::size(sizes, config.receipts())
            + Prediction::size(
                sizes,
                config.prediction,
                config.effect_queue,
                config.instant,
            )
            + Presentation::size(sizes, config.backlog())
    }

    fn build(
        schema: &Schema,
        config: ClientConfig,
        mut storage: Storage<'a>,
    ) -> Result<Self, Error> {
        schema.check()?;
        config.resolved(schema, config.max_round_trip).check()?;
        let config = Self::resolve(schema, config);
        storage.check(Self::count_words(schema, &config))?;
        let (sizes, storage) = (&config.sizes(schema), &mut storage);
        // Each part is finished first, so that the whole is not on the stack twice.
        let mut world = World::new(sizes, &config.capacities(schema), storage);
        world.layout.compile(schema, sizes)?;
        check_fit(&world.layout, config.packet_limit)?;
        let mut prediction = Prediction::new(
            sizes,
            config.prediction,
            config.effect_queue,
            config.instant,
            storage,
        );
        prediction.inputs.release(&world.layout);
        let mut presentation = Presentation::new(sizes, config.backlog(), storage);
        if schema.has_attachable {
            presentation.place_riders();
        }
        Ok(Self {
            config,
            connection: Connection::new(),
            timeline: Timeline::default(),
            clock: Clock::new(schema.tick_rate)?,
            uplink: Uplink::new(config.ticks_in_flight(schema), storage),
            channel: Channel::new(sizes, config.backlog(), config.backlog(), storage),
            transfers: Transfers::new(sizes, config.message_queue, config.incoming(), storage),
            big_inbox: BigMessages::new(
                &config.big_room(schema, config.incoming().messages),
                storage,
            ),
            replica: Replica::new(sizes, config.receipts(), storage),
            world,
            prediction,
            presentation,
            stage: Stage::Idle,
            news: News::default(),
            ticks_due: 0,
            has_new_input: false,
            owes_hiding: false,
            message_packets: 0,
            farewell: None,
            delivered: [0; 3],
            unsent: Ok(()),
            reported: Status::Connecting,
            stats: ClientStats::default(),
            meter: Meter::default(),
            #[cfg(feature = "record")]
            journal: None,
        })
    }
}

impl Client<'_> {
    /// Runs one frame at `now`:
    ///
    /// 1. takes what the server has sent, and matches predicted spawns with it;
    /// 2. if that differs from the prediction: [`Game::before_rollback`], the reset,
    ///    [`Game::after_reset`], and a replay of each unconfirmed tick;
    /// 3. steps each tick that is due, and under [`instant`](field@ClientConfig::instant) a provisional one;
    /// 4. readies the inputs for [`poll_packet`](Self::poll_packet);
    /// 5. lists the [`events`](Self::events);
    /// 6. works out the [`view`](Self::view).
    ///
    /// It returns [`Error::Refused`] once if the server turns the client away, and [`Error::MessageTooLarge`] once
    /// if a message that was sent before the join is past the server's limit.
    pub fn update(&mut self, now: Micros, game: &mut impl Game) -> Result<(), Error> {
        self.begin_update(now)?;
        run_all(self, game)
    }

    /// Begins a frame. Do each [`next_work`](Self::next_work) until there is none.
    pub fn begin_update(&mut self, now: Micros) -> Result<(), Error> {
        self.require_idle("update")?;
        let now = self.timeline.update(now)?;
        self.begin_frame(now)
    }

    /// Here and below, `now` is the engine's time.
    fn begin_frame(&mut self, now: Micros) -> Result<(), Error> {
        self.world.commit::<Stepped>()?;
        journal!(self, begin_update(now));
        self.prediction.settle_spawns(&mut self.world);
        let now = self.clock.begin_frame(now);
        self.forget_last_frame();
        self.excuse_stall(now);
        self.connection
            .part(now, |ends| ends.are_reached(&self.channel, &self.transfers));
        self.connection
            .update(now, self.config.timeout, self.world.layout.tick_rate);
        self.stage = Stage::CatchUp;
        Ok(())
    }

    /// Drops the last frame's events, and what they were about.
    fn forget_last_frame(&mut self) {
        self.presentation.events.clear();
        let [messages, effects, big] = core::mem::take(&mut self.delivered);
        self.channel.messages.receiver.queue.pop(messages);
        self.channel.effects.receiver.queue.pop(effects);
        self.transfers.receiver.pop(big);
        self.big_inbox.keep_only(self.transfers.receiver.serials());
        self.prediction.effects.forget_settled();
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
        let newest = self
            .world
            .send_interval
            .tick_of(self.world.history.newest)
            .due(rate);
        let round_trip = self.connection.rtt.smoothed().unwrap_or(0);
        if self.player().is_some()
            && self
                .connection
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
                Stage::Replay(tick) if self.prediction.is_replayed(tick) => {
                    self.stats.replayed_ticks += 1;
                    self.prediction.begin_step(&mut self.world, tick, true);
                    return Ok(Some(Work::Step));
                }
                Stage::Replay(_) => {
                    self.owes_hiding = true;
                    if !self.config.instant {
                        self.hide_change(false);
                    }
                    Stage::NextTick
                }
                Stage::NextTick if self.prediction.next_step(self.clock.ticks_behind) => {
                    Stage::Step
                }
                Stage::NextTick if self.ticks_due == 0 => {
                    let prediction = &self.prediction;
                    let is_wanted = self.config.instant && prediction.compared.is_some();
                    if is_wanted && prediction.provisional.is_stale {
                        Stage::Provisional
                    } else {
                        Stage::Present
                    }
                }
                Stage::Provisional => {
                    let share = self.clock.share.max(LEAST_SHARE);
                    self.prediction.begin_provisional_step(
                        &mut self.world,
                        &self.presentation.picture,
                        share,
                    );
                    return Ok(Some(Work::Step));
                }
                Stage::NextTick => {
                    self.ticks_due -= 1;
                    self.has_new_input = true;
                    self.prediction
                        .next_input(&mut self.world, &self.presentation.picture);
                    Stage::NextTick
                }
                Stage::Step => {
                    self.prediction
                        .begin_step(&mut self.world, self.prediction.stepped, false);
                    return Ok(Some(Work::Step));
                }
                Stage::Present => {
                    self.stage = Stage::Idle;
                    self.present();
                    let reported = self.report_status();
                    self.presentation.events.sort();
                    journal!(self, end_frame());
                    return reported
                        .and(core::mem::replace(&mut self.unsent, Ok(())))
                        .map(|()| None);
                }
            };
        }
    }

    /// Ends the work at hand. Unless it `succeeded`, and left every value finite, it is undone.
    pub fn finish_work(&mut self, succeeded: bool) -> Result<(), Error> {
        self.world.require_work(true)?;
        if self.stage == Stage::Provisional {
            self.prediction
                .provisional
                .end_step(&mut self.world, succeeded);
            self.hide_change(true);
            self.stage = Stage::Present;
            return Ok(());
        }
        let result = self.world.end_work::<Stepped>(succeeded);
        self.stage = match self.stage {
            Stage::BeforeRollback => Stage::AfterReset,
            Stage::AfterReset => Stage::Replay(self.prediction.inputs.ticks().start),
            Stage::Step if self.world.owes_step() => Stage::Step,
            stepped => {
                self.prediction
                    .end_step(&mut self.world, self.presentation.shows_prediction());
                if let Stage::Replay(tick) = stepped {
                    Stage::Replay(tick + 1)
                } else {
                    self.hide_change(false);
                    Stage::NextTick
                }
            }
        };
        result.map_err(|fault| fault.error(&self.world.layout))
    }

    /// Hides what a replay or new input has changed about the last frame's moment, if that is owed. The moment is
    /// in the step that has just run: the newest, or the provisional one.
    fn hide_change(&mut self, is_provisional: bool) {
        let (world, prediction, share) = (&self.world, &self.prediction, self.clock.last_share);
        if core::mem::take(&mut self.owes_hiding) {
            self.presentation
                .hide_change(
                    world,
                    &self.config.smoothing,
                    |kind, index| match is_provisional {
                        true => prediction.drawn(world, kind, index, share),
                        false => prediction.sample(world, kind, index, share),
                    },
                );
        }
    }

    /// Brings what the server has sent into the world.
    fn take_news(&mut self) {
        let Self {
            world,
            replica,
            prediction,
            presentation,
            ..
        } = self;
        self.news = replica.take_news();
        presentation.begin_frame(world);
        prediction.adopt(world, replica, self.news, |world, handover| {
            presentation.hand_over(world, handover)
        });
        prediction
            .effects
            .confirm(world, &mut self.channel.effects.receiver.queue);
    }

    /// Takes the server's news, and works out whether to replay and how many ticks to step.
    fn catch_up(&mut self) -> Stage {
        self.take_news();
        let Self {
            world,
            replica,
            prediction,
            presentation,
            ..
        } = self;
        // Hiding the motion of a pointer would make it trail the hand, which is what `instant` is there to prevent.
        let change = core::mem::take(&mut prediction.inputs.change);
        self.owes_hiding = self.config.instant && (change.steers || !change.points);
        prediction.provisional.is_stale |=
            change.steers || change.points || prediction.inputs.has_partial_sum();
        let (Some(now), Some(_)) = (self.clock.now, self.connection.session()) else {
            return Stage::Present;
        };
        if prediction.compare(world, replica) {
            self.stats.corrections += 1;
            presentation.events.push(Entry::of(Sort::Mispredicted));
        }
        // The steps can trail the input by a round trip, and then they reach the server's states. To trail it by
        // more, the input has to run further ahead.
        let (config, rate) = (&self.config, world.layout.tick_rate);
        let round_trip = self.connection.rtt.minimum().unwrap_or(0);
        let delay = config
            .input_delay
            .max(config.max_input_delay.min(round_trip));
        let delay = delay.min(duration_of(config.prediction as i64 / 2 - 1, rate));
        self.clock.pace.spacing = self.uplink.spacing() + (delay - round_trip).max(0);
        self.ticks_due = match self.clock.advance(now, prediction.tick, delay, rate) {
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
        let has_jumped = self.prediction.jump(
            &mut self.world,
            target,
            self.clock.ticks_behind,
            &self.presentation.picture,
        );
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
        let Self {
            world,
            replica,
            prediction,
            presentation,
            clock,
            config,
            ..
        } = self;
        let has_ended = matches!(self.connection.status(), Status::Disconnected(_));
        prediction.end_frame(world, config.instant || has_ended);
        let held = prediction.holds_newest.then_some(world.tick);
        prediction.effects.report(
            prediction.compared.unwrap_or(TickNumber::MIN),
            |effect, position, is_cancelled| {
                let sort = if is_cancelled {
                    Sort::CancelledEffect
                } else {
                    Sort::PredictedEffect
                };
                Some(effect.tick) != held
                    && presentation
                        .events
                        .push(Entry::queued(sort, effect.tick, position))
            },
        );
        let frame = Frame {
            world,
            replica,
            news: self.news,
            prediction,
            share: clock.share,
            is_instant: config.instant,
            elapsed: clock.elapsed,
            rtt: self.connection.rtt.smoothed(),
            own_smoothing: config.smoothing,
            remote_smoothing: config.remote_smoothing,
        };
        let now = clock.now.unwrap_or(0);
        let awaits_effects = prediction.effects.log.capacity() > 0 && !has_ended;
        presentation.advance(
            now,
            &frame,
            awaits_effects.then_some(prediction.effects.heard_through),
        );
        let now = (!has_ended).then_some(now);
        for (number, lane) in [&self.channel.messages, &self.channel.effects]
            .into_iter()
            .enumerate()
        {
            let headers = &mut lane.receiver.queue.iter().map(|(header, _)| header);
            self.delivered[number] = presentation.report_messages(&frame, number, headers, now);
        }
        self.delivered[BIG_LANE] = presentation.report_messages(
            &frame,
            BIG_LANE,
            &mut self.transfers.receiver.whole(),
            now,
        );
        presentation.draw(&frame);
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
        if self.stage == Stage::Idle {
            Ok(())
        } else {
            Err(Error::inside_update(call))
        }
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
