//! A frame: the stages, in order.

use super::Client;
use super::observer::Happening;
use super::prediction::GivenInput;
use super::presentation::{Entry, Sort};
use super::state::Stage;
use crate::connection::Status;
use crate::log::log;
use crate::time::{Due, Micros, TickNumber, duration_of, stall_in};
use crate::world::{Game, Phase, Resumable, Stepped, Work, run_all};
use crate::{Disconnect, Error};

impl Client<'_> {
    /// Runs one frame at `now`:
    ///
    /// 1. takes what the server has sent, and matches predicted spawns with it;
    /// 2. if that differs from the prediction: [`Game::before_rollback`], the reset,
    ///    [`Game::after_reset`], and a replay of each unconfirmed tick;
    /// 3. steps each tick that is due, and under [`instant`](field@super::ClientConfig::instant) a
    ///    provisional one;
    /// 4. readies the inputs for [`poll_packet`](Self::poll_packet);
    /// 5. lists the [`events`](Self::events);
    /// 6. works out the [`view`](Self::view).
    ///
    /// It returns [`Error::Refused`] once if the server turns the client away, and
    /// [`Error::MessageTooLarge`] once if a message that was sent before the join is past the
    /// server's limit.
    pub fn update(&mut self, now: Micros, game: &mut impl Game) -> Result<(), Error> {
        self.try_update(now, game)
    }

    /// As [`update`](Self::update), for a game with an error type of its own.
    pub fn try_update<E: From<Error>>(
        &mut self,
        now: Micros,
        game: &mut impl Game<E>,
    ) -> Result<(), E> {
        self.begin_update(now)?;
        run_all(self, game)
    }

    /// Begins a frame. Do each [`next_work`](Self::next_work) until there is none.
    #[inline(never)]
    pub fn begin_update(&mut self, now: Micros) -> Result<(), Error> {
        self.require_idle("update")?;
        let now = self.timeline.update(now)?;
        self.begin_frame(now)
    }

    /// Here and below, `now` is the engine's time.
    #[inline(never)]
    pub(crate) fn begin_frame(&mut self, now: Micros) -> Result<(), Error> {
        self.world.commit::<Stepped>()?;
        self.observe(Happening::Update(now));
        self.prediction.settle_spawns(&mut self.world);
        let (now, slip) = self.clock.begin_frame(now);
        if let Some(offset) = &mut self.connection.clock_offset {
            *offset -= slip;
        }
        self.forget_last_frame();
        self.excuse_stall(now);
        self.connection
            .part(now, |ends| self.lanes.has_all_before(ends));
        self.connection
            .update(now, self.config.timeout, self.world.layout.tick_rate);
        self.stage = Stage::CatchUp;
        Ok(())
    }

    pub(crate) fn forget_last_frame(&mut self) {
        self.presentation.events.clear();
        self.tell(|hooks, client| hooks.begin_frame(client));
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
            self.clock.restart(now - round_trip, newest);
        }
    }

    /// What the game must do next on [`world_mut`](Self::world_mut), or none once the frame is
    /// over.
    #[inline(never)]
    pub fn next_work(&mut self) -> Result<Option<Work>, Error> {
        self.world.require_work(false)?;
        loop {
            let work = self.advance();
            if !matches!(work, Ok(Some(Work::Step))) || !self.world.is_paused() {
                return work;
            }
            // Nothing was written, so nothing can be wrong.
            _ = self.finish_work(true);
        }
    }

    /// Does the engine's own part of the frame, up to the game's next.
    fn advance(&mut self) -> Result<Option<Work>, Error> {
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
                    self.tell(|hooks, client| hooks.roll_back(client));
                    self.world.begin_hook();
                    return Ok(Some(Work::AfterReset));
                }
                Stage::Replay(tick) if self.prediction.is_replayed(tick) => {
                    self.stats.replayed_ticks += 1;
                    self.begin_step(tick, true);
                    return Ok(Some(Work::Step));
                }
                Stage::Replay(_) => {
                    self.owes_hiding = true;
                    if !self.config.instant {
                        self.hide_change(false);
                    }
                    Stage::NextTick
                }
                Stage::NextTick => self.next_tick(),
                Stage::Step => {
                    self.begin_step(self.prediction.stepped, false);
                    return Ok(Some(Work::Step));
                }
                Stage::LookAhead => {
                    let Some(given) =
                        (0..self.hooks.len()).find_map(|at| self.hooks[at].begin_look_ahead(self))
                    else {
                        return self.end_frame().map(|()| None);
                    };
                    self.open_input(given);
                    self.world.begin_work(Phase::Provisional, true);
                    return Ok(Some(Work::Step));
                }
                Stage::Present => return self.end_frame().map(|()| None),
            };
        }
    }

    /// Ends the work at hand. Unless it `succeeded`, and left every value finite, it is undone.
    #[inline(never)]
    pub fn finish_work(&mut self, succeeded: bool) -> Result<(), Error> {
        self.world.require_work(true)?;
        if self.stage == Stage::LookAhead {
            self.tell(|hooks, client| hooks.end_look_ahead(client, succeeded));
            _ = self.world.end_work::<Stepped>(false);
            self.hide_change(true);
            self.stage = Stage::Present;
            return Ok(());
        }
        let result = self.world.end_work::<Stepped>(succeeded);
        self.stage = match self.stage {
            Stage::BeforeRollback => Stage::AfterReset,
            Stage::AfterReset => Stage::Replay(self.prediction.inputs.ticks().start),
            Stage::Replay(tick) => {
                self.end_step();
                Stage::Replay(tick + 1)
            }
            _ if self.world.work.owes_step => Stage::Step,
            _ => {
                self.end_step();
                self.hide_change(false);
                Stage::NextTick
            }
        };
        result.map_err(|fault| fault.error(&self.world.layout))
    }

    /// Steps what is due, makes the input of a new tick, or ends the frame's ticks.
    fn next_tick(&mut self) -> Stage {
        if self.prediction.next_step(self.clock.ticks_behind) {
            return Stage::Step;
        }
        if self.ticks_due > 0 {
            self.ticks_due -= 1;
            self.has_new_input = true;
            self.store_input(true);
            return Stage::NextTick;
        }
        if self.prediction.is_waiting {
            self.clock.share = 1.0;
        }
        Stage::LookAhead
    }

    fn store_input(&mut self, is_stepped: bool) {
        let waited = self.prediction.store_input(&mut self.world, is_stepped);
        self.tell(|hooks, client| hooks.store_input(client, waited));
    }

    fn begin_step(&mut self, tick: TickNumber, is_replay: bool) {
        let given = self.prediction.ready_step(&mut self.world, tick, is_replay);
        self.open_input(given);
        self.world.begin_step(is_replay);
    }

    fn open_input(&mut self, given: GivenInput) {
        self.world.date_input(0, given.tick(&self.world));
        self.tell(|hooks, client| hooks.before_step(client, given));
    }

    fn end_step(&mut self) {
        self.tell(|hooks, client| hooks.after_step(client));
        self.prediction.end_step(&mut self.world);
    }

    /// Hides what a replay or new input has changed about the last frame's moment, if that is owed.
    /// The moment is in the step that has just run: the newest, or the provisional one.
    fn hide_change(&mut self, is_ahead: bool) {
        let world = &self.world;
        let prediction = &self.prediction;
        let share = self.clock.last_share;
        if core::mem::take(&mut self.owes_hiding) {
            let ahead = self
                .hooks
                .iter()
                .find_map(|hooks| hooks.ahead(&self.features));
            self.presentation
                .hide_change(world, &self.config.smoothing, |kind, index| {
                    prediction.drawn(world, ahead.filter(|_| is_ahead), (kind, index), share)
                });
        }
    }

    /// Brings what the server has sent into the world.
    #[inline(never)]
    pub(crate) fn take_news(&mut self) {
        self.news = self.replica.take_news();
        self.owes_hiding = false;
        if self
            .prediction
            .adopt_occupants(&mut self.world, &self.replica, self.news)
        {
            self.tell(|hooks, client| hooks.adopt(client));
            self.world.table.save_slots();
        }
        if self.news.oldest_age.is_some() {
            super::prediction::adopt_values(&mut self.world, &self.replica);
        }
        self.tell(|hooks, client| hooks.after_news(client));
    }

    /// Takes the server's news, and works out whether to replay and how many ticks to step.
    #[inline(never)]
    fn catch_up(&mut self) -> Stage {
        self.take_news();

        let (Some(now), Some(_)) = (self.clock.now, self.connection.session()) else {
            return Stage::Present;
        };
        if self.prediction.compare(&self.world, &self.replica) {
            self.stats.corrections += 1;
            self.presentation.events.push(Entry::of(Sort::Mispredicted));
        }
        self.ticks_due = match self.pace(now) {
            Due::Ticks(ticks) => ticks,
            Due::Jump(tick) => self.jump(tick).into(),
        };
        let is_unheard =
            self.player().is_some() && self.connection.silence(now) > self.clock.longest_silence();
        self.prediction.wait_while(
            is_unheard,
            self.clock.ticks_behind,
            self.world.layout.tick_rate,
        );
        if self.prediction.can_replay(&self.world, &self.replica) {
            Stage::BeforeRollback
        } else {
            Stage::NextTick
        }
    }

    fn pace(&mut self, now: Micros) -> Due {
        let rate = self.world.layout.tick_rate;
        let round_trip = self.connection.rtt.minimum().unwrap_or(0);
        let wanted = self
            .config
            .input_delay
            .max(self.config.max_input_delay.min(round_trip));
        let delay = wanted.min(duration_of(self.config.prediction as i64 / 2 - 1, rate));
        // The steps can trail the input by a round trip, and then they reach the server's states.
        // To trail it by more, the input has to run further ahead.
        self.clock.pace.spacing = self.uplink.spacing() + (delay - round_trip).max(0);
        self.clock.advance(now, self.prediction.tick, delay, rate)
    }

    /// Makes `target` the next tick, and returns whether it is still to be stepped. The ticks
    /// between are not stepped but replayed, with the held input.
    fn jump(&mut self, target: TickNumber) -> bool {
        let epoch = self.prediction.inputs.epoch;
        let Some(next) = self.prediction.begin_jump(target) else {
            return false;
        };
        while self.prediction.tick + 1 < next {
            self.store_input(false);
        }
        self.prediction
            .end_jump(self.clock.ticks_behind, self.world.layout.tick_rate);
        if self.prediction.inputs.epoch != epoch {
            self.uplink.forget_ticks();
        }
        if self.prediction.has_stepped {
            log!(info, "jumped to tick {}", target.0);
            self.stats.resyncs += 1;
            self.presentation.events.push(Entry::of(Sort::Resynced));
        }
        true
    }

    fn end_frame(&mut self) -> Result<(), Error> {
        self.stage = Stage::Idle;
        self.present();
        let reported = self.report_status();
        self.presentation.events.sort();
        self.observe(Happening::Frame);
        reported?;
        (0..self.hooks.len()).try_for_each(|at| self.hooks[at].end_frame(self))
    }

    /// Works out what is on the screen, and what the game is told.
    #[inline(never)]
    pub(crate) fn present(&mut self) {
        let is_past_newest = self.config.instant || self.has_ended();
        self.prediction.end_frame(&mut self.world, is_past_newest);
        self.clock.advance_drawn_time();
        self.tell(|hooks, client| hooks.before_drawing(client));
        let hooks = self.hooks.clone();
        let (frame, presentation, features) = self.split();
        let ahead = hooks.iter().find_map(|hooks| hooks.ahead(features));
        presentation.draw(&frame, ahead);
        self.tell(|hooks, client| hooks.after_drawing(client));
        self.presentation.end_frame();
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
}

impl Resumable for Client<'_> {
    fn next(&mut self) -> Result<Option<Work>, Error> {
        self.next_work()
    }

    fn run<E>(&mut self, work: Work, game: &mut impl Game<E>) -> Result<(), E> {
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
