//! The authority: it steps the world with real inputs, and tells each client what it may see.
//!
//! A tick flows one way: from each seat's `inputs` through the step and the `recorder` to `interest`,
//! `encoding` and the `downlink`. Each stage owns its state and reads those before it. [`Server`] only calls them in order.

mod bots;
mod config;
mod connection;
mod downlink;
mod effects;
mod encoding;
mod inputs;
mod interest;
mod messages;
mod outgoing;
mod packets;
mod peers;
mod recorder;
#[cfg(feature = "record")]
pub(crate) mod recording;
mod replies;
mod seat;
mod seats;
mod seeds;
mod stats;

pub use config::ServerConfig;
use connection::State;
use effects::Witnesses;
use inputs::Inputs;
use interest::Interest;
pub use outgoing::Outgoing;
use recorder::Recorder;
pub use seat::Seat;
use seat::{Heard, Next};
use seats::Seats;
pub use seeds::AUTO_SEED;
pub use stats::{PlayerStats, ServerStats};

use crate::ids::Owner;
use crate::log::{journal, log};
use crate::schema::Schema;
use crate::storage::{Buf, Storage};
use crate::time::{FixedStep, Micros, SendInterval, TickNumber, Timeline, stall_in};
use crate::windows::{LEAST_ROUND_TRIP, is_too_large};
use crate::wire::{Drops, INCOMING, Progress, check_fit};
use crate::world::{Everything, Resumable, run_all};
use crate::{Entity, Error, Game, Payload, Player, Work, World};

/// What an update does next. It stops wherever the game's code has to run. The numbers are seats.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Idle,
    Tick,
    Seat(usize),
    Message(usize, Heard),
    Leave(usize),
    Step,
    Snapshot,
    Interest(usize),
}

/// The server of one match.
///
/// Feed it packets with [`receive`](Self::receive), call [`update`](Self::update) at least once a
/// tick, and send what [`poll_packet`](Self::poll_packet) gives. The calls may come in any order.
pub struct Server<'a> {
    config: ServerConfig,
    seats: Seats<'a>,
    world: World<'a>,
    recorder: Recorder<'a>,
    interest: Interest<'a>,
    witnesses: Witnesses<'a>,
    timeline: Timeline,
    clock: FixedStep,
    last_update: Option<Micros>,
    /// The latest time that any call has given.
    now: Micros,
    stage: Stage,
    ticks_due: u32,
    /// In this tick, from the seat at hand.
    messages_heard: usize,
    drops: Drops,
    #[cfg(feature = "record")]
    journal: Option<alloc::boxed::Box<recording::Journal>>,
}

impl<'a> Server<'a> {
    /// A server whose storage is allocated now, once.
    #[cfg(feature = "alloc")]
    pub fn new(schema: &Schema, config: ServerConfig) -> Result<Self, Error> {
        schema.check()?;
        let config = Self::checked(schema, config.on_the_heap(schema))?;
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
        let config = Self::checked(schema, config)?;
        Error::require(
            seats.len() == config.players,
            "the number of seats",
            "equal to the setting `players`",
        )?;
        Self::build(schema, config, Storage::Block(block), Buf::Borrowed(seats))
    }

    /// The length of the block that [`new_in`](Self::new_in) needs.
    pub const fn words(schema: &Schema, config: &ServerConfig) -> usize {
        Self::count_words(schema, &Self::resolve(schema, *config)) as usize
    }

    fn checked(schema: &Schema, config: ServerConfig) -> Result<ServerConfig, Error> {
        config.resolved(schema, config.max_round_trip).check()?;
        schema.check()?;
        Ok(Self::resolve(schema, config))
    }

    /// Works out the windows, for the longest round trip that memory allows.
    const fn resolve(schema: &Schema, config: ServerConfig) -> ServerConfig {
        let least = Self::count_words(schema, &config.resolved(schema, LEAST_ROUND_TRIP));
        let mut resolved = config.resolved(schema, config.max_round_trip);
        while resolved.max_round_trip > LEAST_ROUND_TRIP
            && is_too_large(Self::count_words(schema, &resolved), least)
        {
            resolved = config.resolved(schema, resolved.max_round_trip / 2);
        }
        resolved
    }

    const fn count_words(schema: &Schema, config: &ServerConfig) -> u64 {
        let (sizes, room) = (config.sizes(schema), config.capacities(schema));
        World::size(&sizes, &room)
            + Seats::size(config, &config.big_room(schema, INCOMING * config.players))
            + config.players as u64 * Seat::size(&sizes, schema.tick_rate, config)
            + Recorder::size(&sizes)
            + Interest::size(&sizes, config.players)
            + Witnesses::size(&sizes)
    }

    fn build(
        schema: &Schema,
        config: ServerConfig,
        mut storage: Storage<'a>,
        mut seats: Buf<'a, Seat<'a>>,
    ) -> Result<Self, Error> {
        storage.check(Self::count_words(schema, &config))?;
        let (sizes, room) = (config.sizes(schema), config.capacities(schema));
        let mut world = World::new(&sizes, &room, &mut storage);
        world.layout.compile(schema, &sizes)?;
        check_fit(&world.layout, config.packet_limit)?;
        world.tick = TickNumber(config.start_tick);
        seeds::seed_from_settings(&mut world, &config);
        world.send_interval = SendInterval(config.send_interval);
        world.history.newest = world.send_interval.last_snapshot(world.tick);
        world.history.space_by(world.send_interval);
        world.spawn_singletons()?;
        seats.fill_with(|| Seat::new(&sizes, schema.tick_rate, &config, &mut storage));
        #[allow(unused_mut, reason = "only with `std` is there a system to ask")]
        let mut server = Self {
            config,
            seats: Seats::new(
                seats,
                &config,
                &config.big_room(schema, INCOMING * config.players),
                &mut storage,
            ),
            world,
            recorder: Recorder::new(&sizes, &mut storage),
            interest: Interest::new(&sizes, config.players, &mut storage),
            witnesses: Witnesses::new(&sizes, &mut storage),
            timeline: Timeline::default(),
            clock: FixedStep::new(schema.tick_rate)?,
            last_update: None,
            now: 0,
            stage: Stage::Idle,
            ticks_due: 0,
            messages_heard: 0,
            drops: Drops::default(),
            #[cfg(feature = "record")]
            journal: None,
        };
        #[cfg(feature = "std")]
        server.seed_from_system()?;
        Ok(server)
    }

    /// The world, to read.
    pub fn world(&self) -> &World<'a> {
        &self.world
    }

    /// The world, to change between ticks. What is written is rounded when the next update begins.
    pub fn world_mut(&mut self) -> &mut World<'a> {
        &mut self.world
    }

    /// The settings that it runs with, none of which is [`AUTO`](crate::AUTO) any more.
    pub fn config(&self) -> &ServerConfig {
        &self.config
    }

    /// When the next tick is due, on the caller's clock. Before the first update, none.
    pub fn next_tick_at(&self) -> Option<Micros> {
        self.last_update
            .map(|last| self.timeline.to_caller(last + self.clock.until_next()))
    }

    /// The match's own time at the caller's `now`: tick `n` is due at `n` tick lengths.
    pub fn time(&self, now: Micros) -> Micros {
        self.match_time(self.timeline.to_engine(now))
    }

    fn match_time(&self, now: Micros) -> Micros {
        let rate = self.world.layout.tick_rate;
        match self.last_update {
            Some(last) => self.world.tick.due(rate) + self.clock.leftover() + (now - last),
            None => (self.world.tick + 1).due(rate),
        }
    }

    /// What the server has counted.
    pub fn stats(&self) -> ServerStats {
        ServerStats {
            skipped_ticks: self.clock.dropped(),
            clamped_values: self.world.table.clamped,
            dropped_effects: self.world.dropped_effects,
            findings: self.world.findings(),
            drops: self.drops,
            dropped_replies: self.seats.replies.dropped,
        }
    }

    /// What the server has counted for a player in the match.
    pub fn player_stats(&self, player: Player) -> Option<PlayerStats> {
        self.world
            .player_row(player)
            .ok()
            .map(|seat| self.seats.all[seat].stats())
    }

    /// How much has arrived of the big message that is coming in from a player, if one is.
    pub fn progress(&self, player: Player) -> Option<Progress> {
        self.seats
            .all
            .get(player.index())?
            .transfers
            .receiver
            .progress(&self.world.layout)
    }

    fn deliver(&mut self) {
        journal!(self, messages());
        self.seats.deliver(&mut self.world);
    }

    fn require_idle(&self, call: &'static str) -> Result<(), Error> {
        if self.stage == Stage::Idle {
            Ok(())
        } else {
            Err(Error::inside_update(call))
        }
    }
}

/// The update.
impl Server<'_> {
    /// Runs the ticks that are due at `now`. The first call runs one at once.
    ///
    /// If the clock was set back, no time has passed. Give [`receive`](Self::receive) the same clock.
    pub fn update(&mut self, now: Micros, game: &mut impl Game) -> Result<(), Error> {
        self.begin_update(now)?;
        run_all(self, game)
    }

    /// Begins an update. Do each [`next_work`](Self::next_work) until there is none.
    pub fn begin_update(&mut self, now: Micros) -> Result<(), Error> {
        self.require_idle("update")?;
        let now = self.timeline.update(now)?;
        journal!(self, begin_update(now));
        self.world.commit::<Everything>()?;
        self.ticks_due = self
            .last_update
            .map_or(1, |last| self.clock.advance(now - last));
        let stall = stall_in(
            now - self.last_update.unwrap_or(now),
            self.config.timeout,
            self.world.layout.tick_rate,
        );
        if stall > 0 {
            self.seats.excuse(now, stall);
        }
        self.now = if self.last_update.replace(now).is_some() {
            self.now.max(now)
        } else {
            now
        };
        if self.ticks_due > 0 {
            self.seats.expire(now, &self.config);
            self.seats.expire_transfers(&self.world, &self.config);
            self.deliver();
            self.seats.next_sender = 0;
        }
        self.stage = Stage::Tick;
        Ok(())
    }

    /// What the game must do next on [`world_mut`](Self::world_mut), or none once the update is over.
    pub fn next_work(&mut self) -> Result<Option<Work>, Error> {
        self.world.require_work(false)?;
        while self.stage != Stage::Idle {
            match self.advance() {
                Some(Work::Step) => {
                    journal!(self, before_step());
                    self.world.begin_step(false);
                    return Ok(Some(Work::Step));
                }
                Some(hook) => {
                    journal!(self, hook());
                    self.world.begin_hook();
                    return Ok(Some(hook));
                }
                None => {}
            }
        }
        Ok(None)
    }

    /// Ends the work at hand. Unless it `succeeded`, and left every value finite, it is undone.
    pub fn finish_work(&mut self, succeeded: bool) -> Result<(), Error> {
        self.world.require_work(true)?;
        if let Stage::Interest(seat) = self.stage {
            if succeeded {
                self.world.players.commit();
            } else {
                // A rule that failed must reveal nothing.
                self.interest.weigh(&self.world, |_| 0.0);
            }
            // The snapshot is taken already, so what the rule wrote to entities is undone.
            _ = self.world.end_work::<Everything>(false);
            self.update_scope(seat);
            self.stage = Stage::Interest(seat + 1);
            return Ok(());
        }
        let has_sent = self.world.outbox.len() > 0;
        let result = self.world.end_work::<Everything>(succeeded);
        if has_sent {
            self.deliver();
        }
        self.stage = match self.stage {
            Stage::Step if !self.world.owes_step() => {
                self.world.forget_absent_players();
                recorder::record_tick(&mut self.world);
                journal!(self, after_step());
                Stage::Snapshot
            }
            Stage::Message(seat, heard) => {
                self.seats.pop_message(seat, heard);
                Stage::Seat(seat)
            }
            Stage::Leave(seat) => {
                self.world.despawn_owned(Player(seat as u16));
                Stage::Seat(seat)
            }
            same => same,
        };
        result.map_err(|fault| fault.error(&self.world.layout))
    }

    /// The message of the [`Work::Message`] at hand.
    pub fn message(&self) -> Option<Payload<'_>> {
        let Stage::Message(seat, heard) = self.stage else {
            return None;
        };
        self.seats.message(&self.world.layout, seat, heard)
    }

    /// During [`Work::Relevance`], asks `rule` about each entity, as [`Game::relevance`] is asked.
    pub fn weigh(&mut self, mut rule: impl FnMut(&World, Entity) -> f32) {
        if let Stage::Interest(_) = self.stage {
            self.interest
                .weigh(&self.world, |entity| rule(&self.world, entity));
        }
    }

    /// Does the engine's own part of the present stage.
    fn advance(&mut self) -> Option<Work> {
        self.stage = match self.stage {
            Stage::Tick if self.ticks_due > 0 => {
                self.ticks_due -= 1;
                self.world.tick += 1;
                Stage::Seat(0)
            }
            Stage::Seat(seat) if seat == self.seats.all.len() => Stage::Step,
            Stage::Seat(seat) => return self.seat_work(seat),
            Stage::Step => return Some(Work::Step),
            Stage::Snapshot if self.world.tick.0 % self.world.send_interval.ticks() == 0 => {
                let snapshot = self.world.send_interval.last_snapshot(self.world.tick);
                self.relay_inputs();
                self.recorder.record(&mut self.world, snapshot);
                self.world.is_seen.fill(0);
                self.interest
                    .prepare(&self.world, self.recorder.have_slots_changed);
                Stage::Interest(0)
            }
            Stage::Snapshot => Stage::Tick,
            Stage::Interest(seat) if seat == self.seats.all.len() => {
                self.world.effects.truncate(0);
                self.world.table.age();
                Stage::Tick
            }
            Stage::Interest(seat) if self.seats.all[seat].connection.is_playing() => {
                let player = Player(seat as u16);
                self.interest.gather(&self.world, player);
                self.witnesses.before(
                    &mut self.world,
                    &self.seats.all[seat],
                    &mut self.interest,
                    player,
                );
                return Some(Work::Relevance(player));
            }
            Stage::Interest(seat) => {
                let Seat {
                    connection, next, ..
                } = &mut self.seats.all[seat];
                if connection.is_closing() && matches!(next, Next::Nothing) {
                    *next = Next::SNAPSHOT;
                }
                Stage::Interest(seat + 1)
            }
            Stage::Tick | Stage::Idle | Stage::Message(..) | Stage::Leave(_) => Stage::Idle,
        };
        None
    }

    /// What happens to one player before the step: messages, leaving, joining, and last their input.
    fn seat_work(&mut self, index: usize) -> Option<Work> {
        let (seat, world) = (&mut self.seats.all[index], &mut self.world);
        let player = Player(index as u16);
        let is_within_quota = self.messages_heard < self.config.messages_per_tick;
        if world.players.is_present(index)
            && let Some(heard) =
                seat.take_due_message(world, player, is_within_quota, &mut self.seats.big_inbox)
        {
            self.messages_heard += 1;
            self.stage = Stage::Message(index, heard);
            return Some(Work::Message(player));
        }
        if let Some(reason) = seat.connection.leaving.take() {
            log!(info, "{} left: {}", player, reason);
            world.players.leave(index);
            self.stage = Stage::Leave(index);
            return Some(Work::Leave(player, reason));
        }
        match seat.connection.state {
            State::Joining(_) | State::Arriving => {
                log!(info, "{} joined", player);
                seat.connection.state = seat
                    .connection
                    .session()
                    .map_or(State::Away, |&session| State::Playing(session));
                world.players.join(&world.layout, index, self.config.radius);
                seat.tell_room(world, index);
                self.interest.join(player);
                return Some(Work::Join(player));
            }
            State::Playing(_) => seat.give_input(world, player, &self.config),
            State::Away if seat.connection.is_bot => seat.give_input(world, player, &self.config),
            State::Away => {
                Inputs::let_go(&world.layout, world.players.input_mut(index));
                world.players.rows[index].is_guess = 1;
            }
            State::Closing { .. } | State::Vacant | State::Barred => {}
        }
        self.messages_heard = 0;
        self.stage = Stage::Seat(index + 1);
        None
    }

    /// Has the entities that others predict with their owners' inputs carry those.
    fn relay_inputs(&mut self) {
        for number in 0..self.world.layout.kinds().len() {
            let kind = self.world.layout.kinds()[number];
            let used = if kind.relays_input() {
                self.world.table.used(&kind)
            } else {
                0..0
            };
            for at in used.map(|index| kind.table.slot(index)) {
                let slot = self.world.table.slots()[at];
                if let Some(owner) = slot.owner.player().filter(|_| slot.is_alive()) {
                    self.seats.all[owner.index()].relay_input(
                        &mut self.world,
                        at,
                        owner,
                        &self.config,
                    );
                }
            }
        }
    }

    /// Brings a client's scope up to the snapshot, and queues the effects that it should see.
    fn update_scope(&mut self, index: usize) {
        let (seat, world) = (&mut self.seats.all[index], &mut self.world);
        let viewer = Owner::of(Player(index as u16));
        self.witnesses
            .take_verdicts(world, seat, &mut self.interest);
        seat.inputs.note_backlog(world.tick);
        self.interest
            .settle(world, Player(index as u16), |world, slot| {
                seat.scope.has(world, slot)
            });
        self.interest.wanted.mark_seen(world);
        seat.scope.update(
            world,
            &mut self.interest.wanted,
            self.recorder.have_slots_changed,
            viewer,
        );
        world.dropped_effects += self.witnesses.after(world, seat, viewer);
        seat.tell_room(world, index);
        seat.next = Next::SNAPSHOT;
    }
}

impl Resumable for Server<'_> {
    fn next(&mut self) -> Result<Option<Work>, Error> {
        self.next_work()
    }

    fn run(&mut self, work: Work, game: &mut impl Game) -> Result<(), Error> {
        match work {
            Work::Join(player) => game.on_join(&mut self.world, player),
            Work::Leave(player, reason) => game.on_leave(&mut self.world, player, reason),
            Work::Message(player) => {
                let Stage::Message(seat, heard) = self.stage else {
                    return Ok(());
                };
                let message = self.seats.message(&self.world.layout, seat, heard);
                let message = message.expect("the work is given only while a message waits");
                game.on_message(&mut self.world, player, message)
            }
            Work::Relevance(player) => {
                self.weigh(|world, entity| game.relevance(world, player, entity));
                Ok(())
            }
            Work::Step => game.step(&mut self.world),
            Work::BeforeRollback | Work::AfterReset => Ok(()),
        }
    }

    fn finish(&mut self, succeeded: bool) -> Result<(), Error> {
        self.finish_work(succeeded)
    }
}
