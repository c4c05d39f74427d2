//! A client's frame, as a machine that stops wherever the game's code has to run.

use super::Client;
use super::events::Entry;
use super::prediction::Verdict;
use crate::log::log;
use crate::parts::Confirmed;
use crate::schema::VIEW_STEPS;
use crate::time::{Due, Micros, SendTimes, Tick, bounded, time_of};
use crate::world::{Resumable, Stepped, run_all};
use crate::{Error, Game, Work};

/// What comes next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Idle,
    Adopt,
    BeforeRollback,
    AfterReset,
    Replay(Tick),
    NextTick,
    Step,
    Report,
}

#[derive(Default)]
pub(super) struct Frame {
    stage: Stage,
    pub now: Option<Micros>,
    pub elapsed: Micros,
    ticks_due: u32,
    /// How far between two ticks the last frame was.
    last_share: f32,
    /// The snapshot that the prediction was last compared with.
    pub compared: Option<i64>,
    must_replay: bool,
    pub oldest_news: Option<u32>,
    has_ticked: bool,
    pub has_new_input: bool,
    /// The notes at the front of the inbox that the last frame reported.
    pub delivered: usize,
}

impl Frame {
    pub fn is_idle(&self) -> bool {
        self.stage == Stage::Idle
    }

    pub fn new_session(&mut self) {
        *self = Self { now: self.now, ..Self::default() };
    }
}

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
        let now = bounded(now).max(self.frame.now.unwrap_or(Micros::MIN));
        self.frame.elapsed = now - self.frame.now.replace(now).unwrap_or(now);
        self.events.clear();
        self.channel.inbox.pop(core::mem::take(&mut self.frame.delivered));
        self.effects.forget_settled();
        self.connection.update(
            now,
            self.config.timeout,
            time_of(self.world.send_interval, self.world.layout.tick_rate),
        );
        self.frame.stage = Stage::Adopt;
        Ok(())
    }

    /// What the game must do next on [`world_mut`](Self::world_mut), or none once the frame is over.
    pub fn next_work(&mut self) -> Result<Option<Work>, Error> {
        self.world.require_work(false)?;
        loop {
            self.frame.stage = match self.frame.stage {
                Stage::Idle => return Ok(None),
                Stage::Adopt => self.catch_up(),
                Stage::BeforeRollback => {
                    self.world.begin_hook();
                    return Ok(Some(Work::BeforeRollback));
                }
                Stage::AfterReset => {
                    self.reset();
                    self.world.begin_hook();
                    return Ok(Some(Work::AfterReset));
                }
                Stage::Replay(tick) if tick < self.inputs.window.ticks().end => {
                    return Ok(Some(self.begin_step(tick, true)));
                }
                Stage::Replay(_) => {
                    self.effects.end_replay();
                    self.picture.hide_replay(
                        &self.world,
                        &self.prediction.previous,
                        self.frame.last_share,
                        &self.config.smoothing,
                    );
                    Stage::NextTick
                }
                Stage::NextTick if self.frame.ticks_due == 0 => Stage::Report,
                Stage::NextTick => self.next_tick(),
                Stage::Step => return Ok(Some(self.begin_step(self.tick, false))),
                Stage::Report => {
                    self.frame.stage = Stage::Idle;
                    self.report()?;
                    Stage::Idle
                }
            };
        }
    }

    /// Ends the work at hand. Unless it `succeeded`, and left every value finite, it is undone.
    pub fn finish_work(&mut self, succeeded: bool) -> Result<(), Error> {
        self.world.require_work(true)?;
        let result = self.world.end_work::<Stepped>(succeeded);
        let (stepped, next) = match self.frame.stage {
            Stage::BeforeRollback => (false, Stage::AfterReset),
            Stage::AfterReset => (false, Stage::Replay(self.inputs.window.ticks().start)),
            Stage::Replay(tick) => (true, Stage::Replay(tick + 1)),
            _ if self.world.owes_step() => (false, Stage::Step),
            _ => (true, Stage::NextTick),
        };
        if stepped {
            let position = self.inputs.window.position(self.world.tick);
            if self.inputs.is_newest(self.world.tick) {
                self.prediction.settle_jumps(&mut self.world);
            }
            self.prediction.record(&self.world, position);
            self.effects.take_raised(&mut self.world, self.picture.is_predicting);
        }
        self.frame.stage = next;
        result.map_err(|fault| fault.error(&self.world.layout))
    }

    /// Takes the server's news, and works out whether to replay and how many ticks to step.
    fn catch_up(&mut self) -> Stage {
        self.frame.oldest_news = self.mirror.oldest_news.take();
        if self.frame.oldest_news.is_some() {
            self.adopt();
        }
        let (Some(now), Some(_)) = (self.frame.now, self.connection.session) else { return Stage::Report };
        let state = self.confirmed_state();
        if let Some((tick, age)) =
            state.filter(|_| self.frame.compared != self.mirror.confirmed.map(|it| it.snapshot))
        {
            self.frame.compared = self.mirror.confirmed.map(|it| it.snapshot);
            let verdict = match self.inputs.window.confirm(tick) {
                Confirmed::Held(position) => {
                    self.prediction.compare(&self.world, &self.mirror, position, tick, age)
                }
                Confirmed::Stale | Confirmed::Missing => Verdict::Take,
            };
            self.frame.must_replay |= !matches!(verdict, Verdict::Agrees);
            self.tick = self.tick.max(tick);
            if let Verdict::Wrong(misprediction) = verdict {
                log!(debug, "mispredicted: {}", misprediction);
                self.misprediction = Some(misprediction);
                self.stats.corrections += 1;
                self.events.push(Entry::MISPREDICTED);
            }
        }
        self.frame.last_share = self.pace.fraction();
        self.frame.ticks_due = match self.pace.advance(now, self.frame.elapsed, self.tick) {
            Due::Ticks(ticks) => ticks,
            Due::Jump(tick) => self.jump(tick),
        };
        if self.frame.must_replay && state.is_some() { Stage::BeforeRollback } else { Stage::NextTick }
    }

    /// The tick and age of the newest state that holds all that is predicted.
    fn confirmed_state(&self) -> Option<(Tick, u32)> {
        let snapshot = self.mirror.confirmed?.snapshot;
        Some((snapshot * self.world.send_interval, self.world.history.age_of(snapshot)?))
    }

    /// Makes `target` the next tick, and returns how many are due. The ticks between are not stepped
    /// but replayed, with the held input, so there are never more than the window holds.
    fn jump(&mut self, target: Tick) -> u32 {
        let confirmed = self.frame.compared.map(|snapshot| snapshot * self.world.send_interval);
        let target = confirmed.map_or(target, |confirmed| target.max(confirmed + 1));
        if target == self.tick {
            return 0;
        }
        if target < self.tick {
            self.inputs.new_epoch(target);
            self.connection.sent = SendTimes::new();
            self.tick = confirmed.unwrap_or(target - 1);
        }
        for tick in (self.tick + 1).max(target - self.config.prediction as Tick + 1)..target {
            self.inputs.take(&self.world.layout, tick, false);
            self.prediction.skip(self.inputs.window.position(tick));
        }
        (self.tick, self.frame.must_replay) = (target - 1, true);
        if self.frame.has_ticked {
            log!(info, "jumped to tick {}", target);
            self.stats.resyncs += 1;
            self.events.push(Entry::RESYNCED);
        }
        1
    }

    fn reset(&mut self) {
        let Some((tick, age)) = self.confirmed_state() else { return };
        self.frame.must_replay = false;
        self.stats.replays += 1;
        self.world.tick = tick;
        self.prediction.reset(&mut self.world, &self.mirror, age);
        self.effects.begin_replay(self.inputs.window.ticks().start - 1);
    }

    fn next_tick(&mut self) -> Stage {
        self.frame.ticks_due -= 1;
        self.tick += 1;
        self.inputs.take(&self.world.layout, self.tick, true);
        self.prediction.skip(self.inputs.window.position(self.tick));
        self.frame.has_new_input = true;
        // Inputs flow before the first state has come, since the first of them completes the join.
        self.frame.has_ticked = self.frame.compared.is_some();
        if self.frame.has_ticked { Stage::Step } else { Stage::NextTick }
    }

    fn begin_step(&mut self, tick: Tick, is_replay: bool) -> Work {
        let (world, row) = (&mut self.world, self.inputs.row(tick));
        world.tick = tick;
        world.inputs.copy_from_slice(row);
        world.players[0].view_time =
            tick * VIEW_STEPS - world.layout.view_cell().map_or(0, |at| i64::from(row[at]));
        // Only a replay's last step is drawn from.
        if self.inputs.is_newest(tick) {
            self.prediction.before_step(world, is_replay);
        }
        self.stats.replayed_ticks += u64::from(is_replay);
        world.begin_step(is_replay);
        Work::Step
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
