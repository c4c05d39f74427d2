//! An update: the stages of a tick, in order.

use super::observer::Happening;
use super::seat::Next;
use super::tempo::Batch;
use super::{Seat, Server, Stage};
use crate::connection::Standing;
use crate::features::state::Inboxes;
use crate::ids::Owner;
use crate::log::log;
use crate::schema::Layout;
use crate::time::{Micros, stall_in};
use crate::world::{Everything, Game, Payload, Resumable, Work, World, run_all};
use crate::{Entity, Error, Player};

impl Server<'_> {
    /// Runs the ticks that are due at `now`. The first call runs one at once.
    ///
    /// If the clock was set back, no time has passed. Give [`receive`](Self::receive) the same
    /// clock.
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

    /// Begins an update. Do each [`next_work`](Self::next_work) until there is none.
    pub fn begin_update(&mut self, now: Micros) -> Result<(), Error> {
        self.require_idle("update")?;
        let now = self.timeline.update(now)?;
        self.observe(Happening::Update(now));
        self.world.commit::<Everything>()?;
        let due = self
            .last_update
            .map_or(Batch::FIRST, |last| self.tempo.advance(now - last));
        self.ticks_due = due.ticks;
        if due.has_stalled {
            self.seats.begin_era();
        }
        let elapsed = now - self.last_update.unwrap_or(now);
        let stall = stall_in(elapsed, self.config.timeout, self.world.layout.tick_rate);
        if stall > 0 {
            self.seats.excuse(now, stall);
        }
        self.now = if self.last_update.is_some() {
            self.now.max(now)
        } else {
            now
        };
        self.last_update = Some(now);
        self.begin_ticks(now);
        Ok(())
    }

    /// Runs exactly one tick, whatever the time: for tests, for a bot that looks ahead in a fork,
    /// and for notebooks. Give the inputs with [`set_bot_input`](Self::set_bot_input).
    pub fn run_tick(&mut self, game: &mut impl Game) -> Result<(), Error> {
        self.begin_tick()?;
        run_all(self, game)
    }

    /// As [`begin_update`](Self::begin_update), for [`run_tick`](Self::run_tick).
    pub fn begin_tick(&mut self) -> Result<(), Error> {
        self.require_idle("run_tick")?;
        self.observe(Happening::Update(self.now));
        self.world.commit::<Everything>()?;
        self.ticks_due = 1;
        self.begin_ticks(self.now);
        Ok(())
    }

    fn begin_ticks(&mut self, now: Micros) {
        if self.ticks_due > 0 {
            self.seats.expire(now, &self.config);
            self.tell(|hooks, server| hooks.begin_update(server));
            self.deliver();
            self.seats.next_sender = 0;
        }
        self.stage = Stage::Tick;
    }

    /// What the game must do next on [`world_mut`](Self::world_mut), or none once the update is
    /// over.
    pub fn next_work(&mut self) -> Result<Option<Work>, Error> {
        self.world.require_work(false)?;
        while self.stage != Stage::Idle {
            let Some(work) = self.advance() else { continue };
            if work == Work::Step {
                self.observe(Happening::BeforeStep);
                self.world.begin_step(false);
                if self.world.is_paused() {
                    self.finish_work(true)?;
                    continue;
                }
            } else {
                self.observe(Happening::Hook);
                self.world.begin_hook();
            }
            return Ok(Some(work));
        }
        Ok(None)
    }

    /// Ends the work at hand. Unless it `succeeded`, and left every value finite, it is undone.
    pub fn finish_work(&mut self, succeeded: bool) -> Result<(), Error> {
        self.world.require_work(true)?;
        if let Stage::Relevance(seat) = self.stage {
            self.finish_relevance(Player(seat as u16), succeeded);
            self.stage = Stage::Relevance(seat + 1);
            return Ok(());
        }
        let result = self.world.end_work::<Everything>(succeeded);
        self.deliver();
        self.stage = match self.stage {
            Stage::Step if !self.world.work.owes_step => {
                self.world.forget_absent_players();
                self.tell(|hooks, server| hooks.after_step(server));
                self.observe(Happening::AfterStep);
                Stage::Snapshot
            }
            Stage::Message { seat, lane } => {
                if let Some(lane) = self.seats.all[seat].lanes.get_mut(lane) {
                    lane.pop(1);
                }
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
        heard_message(
            self.stage,
            &self.seats.all,
            &self.inboxes,
            &self.world.layout,
        )
    }

    /// During [`Work::Relevance`], asks `rule` about each entity, as [`Game::relevance`] is asked.
    pub fn weigh(&mut self, mut rule: impl FnMut(&World, Entity) -> f32) {
        if let Stage::Relevance(_) = self.stage {
            self.wanted
                .weigh(&self.world, |entity| rule(&self.world, entity));
        }
    }

    /// Does the engine's own part of the present stage.
    fn advance(&mut self) -> Option<Work> {
        let seats = self.seats.reach;
        self.stage = match self.stage {
            Stage::Tick if self.ticks_due > 0 => {
                self.ticks_due -= 1;
                self.world.tick += 1;
                Stage::Seat(0)
            }
            Stage::Seat(seat) if seat == seats => Stage::Step,
            Stage::Seat(seat) => return self.seat_work(seat),
            Stage::Step => return Some(Work::Step),
            Stage::Snapshot if self.world.tick.0 % self.world.send_interval.ticks() == 0 => {
                self.take_snapshot();
                Stage::Relevance(0)
            }
            Stage::Snapshot => Stage::EndTick,
            Stage::Relevance(seat) if seat == seats => {
                self.tell(|hooks, server| hooks.end_snapshot(server));
                self.world.table.age();
                Stage::EndTick
            }
            Stage::Relevance(seat) if self.has_sight(Player(seat as u16)) => {
                self.gather(Player(seat as u16));
                return Some(Work::Relevance(Player(seat as u16)));
            }
            Stage::Relevance(seat) => {
                let Seat {
                    connection, next, ..
                } = &mut self.seats.all[seat];
                if connection.is_closing() && matches!(next, Next::Nothing) {
                    *next = Next::SNAPSHOT;
                }
                Stage::Relevance(seat + 1)
            }
            Stage::EndTick => {
                self.tell(|hooks, server| hooks.end_tick(server));
                Stage::Tick
            }
            Stage::Tick | Stage::Idle | Stage::Message { .. } | Stage::Leave(_) => Stage::Idle,
        };
        None
    }

    /// What happens to one player before the step: messages, leaving, joining, and last their
    /// input.
    fn seat_work(&mut self, index: usize) -> Option<Work> {
        let player = Player(index as u16);
        if self.world.players.is_present(index)
            && let Some(lane) =
                (0..self.hooks.len()).find_map(|at| self.hooks[at].next_message(self, player))
        {
            self.messages_heard += 1;
            self.stage = Stage::Message { seat: index, lane };
            return Some(Work::Message(player));
        }
        let connection = &mut self.seats.all[index].connection;
        if let Some(reason) = connection.leaving.take() {
            log!(info, "{} left: {}", player, reason);
            self.world.players.leave(index);
            self.stage = Stage::Leave(index);
            return Some(Work::Leave(player, reason));
        }
        match connection.state {
            Standing::Joining(_) | Standing::Arriving => {
                log!(info, "{} joined", player);
                connection.state = connection
                    .session()
                    .map_or(Standing::Away, |&session| Standing::Playing(session));
                self.seats.all[index].inputs.forget_triggers();
                self.world.join(index);
                self.tell(|hooks, server| hooks.join(server, player));
                return Some(Work::Join(player));
            }
            Standing::Playing(_) => self.give_input(player),
            Standing::Away if connection.is_bot => self.give_input(player),
            Standing::Away => {
                let inputs = &mut self.seats.all[index].inputs;
                inputs.let_go(&self.world.layout, self.world.players.input_mut(index));
                inputs.forget_triggers();
                self.world.players.rows[index].is_guess = 1;
            }
            Standing::Closing { .. } | Standing::Vacant | Standing::Barred => {}
        }
        self.messages_heard = 0;
        self.stage = Stage::Seat(index + 1);
        None
    }

    fn has_sight(&self, player: Player) -> bool {
        let connection = &self.seats.all[player.index()].connection;
        let is_needed = || {
            self.hooks
                .iter()
                .any(|hooks| hooks.needs_sight(self, player))
        };
        connection.is_playing() || connection.is_bot && connection.is_away() && is_needed()
    }

    fn give_input(&mut self, player: Player) {
        let pressed =
            self.seats.all[player.index()].give_input(&mut self.world, player, &self.config);
        self.tell(|hooks, server| hooks.give_input(server, player, pressed));
    }

    fn take_snapshot(&mut self) {
        self.tell(|hooks, server| hooks.before_snapshot(server));
        let snapshot = self.world.send_interval.last_snapshot(self.world.tick);
        self.snapshots.record(&mut self.world, snapshot);
        self.memo.clear();
        if self.snapshots.have_slots_changed {
            self.wanted.owners.link(&self.world);
        }
        self.tell(|hooks, server| hooks.after_snapshot(server));
    }

    /// Lists what a player might see, for the game to weigh.
    fn gather(&mut self, player: Player) {
        self.wanted.clear();
        if !(0..self.hooks.len()).any(|at| self.hooks[at].search(self, player)) {
            for kind in self.world.layout.kinds() {
                self.wanted.list_all(&self.world, kind);
            }
        }
        self.wanted.list_owned(player);
        self.tell(|hooks, server| hooks.gather(server, player));
    }

    /// Brings a player's scope up to the snapshot, once the game has weighed what they might see.
    fn finish_relevance(&mut self, player: Player, succeeded: bool) {
        if succeeded {
            self.world.commit_features();
        } else {
            // A rule that failed must reveal nothing.
            self.wanted.weigh(&self.world, |_| 0.0);
        }
        // The snapshot is taken already, so what the rule wrote to entities is undone.
        _ = self.world.end_work::<Everything>(false);
        for at in (0..self.hooks.len()).rev() {
            self.hooks[at].weighed(self, player);
        }
        let seat = &mut self.seats.all[player.index()];
        if !seat.connection.is_playing() {
            return self.wanted.clear();
        }
        if seat.is_withheld {
            self.wanted.withhold(&self.world);
        }
        seat.inputs.note_backlog(self.world.tick);
        seat.scope.update(
            &self.world,
            &mut self.wanted,
            self.snapshots.have_slots_changed,
            Owner::of(player),
        );
        seat.next = Next::SNAPSHOT;
        self.tell(|hooks, server| hooks.scoped(server, player));
    }
}

fn heard_message<'s>(
    stage: Stage,
    seats: &'s [Seat],
    inboxes: &'s Inboxes,
    layout: &Layout,
) -> Option<Payload<'s>> {
    let Stage::Message { seat, lane } = stage else {
        return None;
    };
    seats[seat].lanes.get(lane)?.payload(0, layout, inboxes)
}

impl Resumable for Server<'_> {
    fn next(&mut self) -> Result<Option<Work>, Error> {
        self.next_work()
    }

    fn run<E>(&mut self, work: Work, game: &mut impl Game<E>) -> Result<(), E> {
        match work {
            Work::Join(player) => game.on_join(&mut self.world, player),
            Work::Leave(player, reason) => game.on_leave(&mut self.world, player, reason),
            Work::Message(player) => {
                let message = heard_message(
                    self.stage,
                    &self.seats.all,
                    &self.inboxes,
                    &self.world.layout,
                );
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
