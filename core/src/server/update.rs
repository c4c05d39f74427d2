//! A server's update, as a machine that stops wherever the game's code has to run.

use super::Server;
use crate::ids::Owner;
use crate::log::log;
use crate::schema::{Group, VIEW_STEPS};
use crate::time::{Micros, SECOND, bounded};
use crate::world::{Everything, Note, PlayerRow, Resumable, run_all};
use crate::{Disconnect, Entity, Error, Game, Payload, Player, Work, World};

/// A player who leaves a message unacknowledged for this long may no longer block messages to all.
const STALLED_AFTER: Micros = 2 * SECOND;

/// What comes next. The numbers are seats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Idle,
    Tick,
    Seat(usize),
    Message(usize),
    Leave(usize),
    Step,
    Snapshot,
    View(usize),
}

impl Server<'_> {
    /// Runs the ticks that are due at `now`. The first call runs one at once.
    pub fn update(&mut self, now: Micros, game: &mut impl Game) -> Result<(), Error> {
        self.begin_update(now)?;
        run_all(self, game)
    }

    /// Begins an update. Do each [`next_work`](Self::next_work) until there is none.
    pub fn begin_update(&mut self, now: Micros) -> Result<(), Error> {
        self.require_idle("update")?;
        self.world.commit::<Everything>()?;
        let now = bounded(now).max(self.last_update.unwrap_or(Micros::MIN));
        self.ticks_due = self.last_update.map_or(1, |last| self.clock.advance(now - last));
        self.now = if self.last_update.replace(now).is_some() { self.now.max(now) } else { now };
        if self.ticks_due > 0 {
            self.expire(now);
            self.deliver();
            self.next_sender = 0;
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
                    self.world.begin_step(false);
                    return Ok(Some(Work::Step));
                }
                Some(hook) => {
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
        if let Stage::View(seat) = self.stage {
            // The snapshot is taken, so the rule may only look. If it failed, it must reveal nothing.
            _ = self.world.end_work::<Everything>(false);
            if !succeeded {
                self.relevance.weigh(&self.world, |_| 0.0);
            }
            self.update_view(seat);
            self.stage = Stage::View(seat + 1);
            return Ok(());
        }
        let has_sent = self.world.outbox.len() > 0;
        let result = self.world.end_work::<Everything>(succeeded);
        if has_sent {
            self.deliver();
        }
        self.stage = match self.stage {
            Stage::Step if !self.world.owes_step() => Stage::Snapshot,
            Stage::Message(seat) => {
                self.seats[seat].channel.inbox.pop(1);
                Stage::Seat(seat)
            }
            Stage::Leave(seat) => {
                self.despawn_owned(Owner::of(Player(seat as u16)));
                Stage::Seat(seat)
            }
            same => same,
        };
        result.map_err(|fault| fault.error(&self.world.layout))
    }

    /// The message of the [`Work::Message`] at hand.
    pub fn message(&self) -> Option<Payload<'_>> {
        let Stage::Message(seat) = self.stage else { return None };
        self.seats[seat].channel.inbox.payload(&self.world.layout, 0)
    }

    /// During [`Work::Relevance`], asks `rule` about each entity, as [`Game::relevance`] is asked.
    pub fn weigh(&mut self, mut rule: impl FnMut(&World, Entity) -> f32) {
        if let Stage::View(_) = self.stage {
            self.relevance.weigh(&self.world, |entity| rule(&self.world, entity));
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
            Stage::Seat(seat) if seat == self.seats.len() => Stage::Step,
            Stage::Seat(seat) => return self.seat_work(seat),
            Stage::Step => return Some(Work::Step),
            Stage::Snapshot if self.world.tick % self.world.send_interval == 0 => {
                let snapshot = self.world.tick / self.world.send_interval;
                self.relevance.record(&mut self.world, snapshot);
                Stage::View(0)
            }
            Stage::Snapshot => Stage::Tick,
            Stage::View(seat) if seat == self.seats.len() => {
                self.world.effects.truncate(0);
                Stage::Tick
            }
            Stage::View(seat) if self.seats[seat].is_playing() => {
                self.relevance.gather(&mut self.world, Player(seat as u16));
                return Some(Work::Relevance(Player(seat as u16)));
            }
            Stage::View(seat) => Stage::View(seat + 1),
            Stage::Tick | Stage::Idle | Stage::Message(_) | Stage::Leave(_) => Stage::Idle,
        };
        None
    }

    /// What happens to one player before the step: messages, leaving, joining, and last their input.
    fn seat_work(&mut self, index: usize) -> Option<Work> {
        let (seat, world, player) = (&mut self.seats[index], &mut self.world, Player(index as u16));
        // What a player said before they left is still heard.
        let is_due = |(note, _): (Note, _)| {
            (note.tick <= world.tick && self.messages_heard < self.config.messages_per_tick)
                || seat.session.is_none()
        };
        if !seat.is_joining
            && world.players[index].is_present != 0
            && seat.channel.inbox.get(0).is_some_and(is_due)
        {
            self.messages_heard += 1;
            self.stage = Stage::Message(index);
            return Some(Work::Message(player));
        }
        if let Some(reason) = seat.leaving.take() {
            log!(info, "{} left: {}", player, reason);
            world.players[index].is_present = 0;
            self.stage = Stage::Leave(index);
            return Some(Work::Leave(player, reason));
        }
        let cells = world.layout.input_cells().len();
        if core::mem::take(&mut seat.is_joining) {
            log!(info, "{} joined", player);
            let (room, radius) = (seat.channel.outbox.room() as u32, self.config.radius);
            world.players[index] = PlayerRow { is_present: 1, room, radius, ..PlayerRow::default() };
            world.layout.clear_row(world.layout.input(), &mut world.inputs[index * cells..]);
            return Some(Work::Join(player));
        }
        if seat.is_away {
            world.layout.clear_row(world.layout.input(), &mut world.inputs[index * cells..]);
        } else if seat.is_playing() {
            let claimed =
                seat.inputs.apply(world.tick, &world.layout, &mut world.inputs[index * cells..][..cells]);
            let furthest = self.config.max_rewind * i64::from(world.layout.tick_rate) * VIEW_STEPS / SECOND;
            world.players[index].view_time =
                claimed.clamp(world.tick * VIEW_STEPS - furthest, world.tick * VIEW_STEPS);
        }
        self.messages_heard = 0;
        self.stage = Stage::Seat(index + 1);
        None
    }

    fn expire(&mut self, now: Micros) {
        for index in 0..self.seats.len() {
            let seat = &mut self.seats[index];
            seat.offer = seat.offer.filter(|offer| now - offer.arrived < self.config.timeout);
            if seat.session.is_some() && now - seat.last_heard >= self.config.timeout {
                seat.lose(Disconnect::TimedOut);
            }
            if seat.channel.outbox.len() == 0 || seat.channel.oldest != seat.waiting.0 {
                seat.waiting = (seat.channel.oldest, now);
            }
            self.world.players[index].is_stalled = (now - seat.waiting.1 >= STALLED_AFTER).into();
            if seat.is_unused() {
                self.free_seat(index);
            }
        }
    }

    /// Moves the world's messages to the players' queues, and tells it how much room is left there.
    fn deliver(&mut self) {
        for (note, counts) in self.world.outbox.iter() {
            let seats =
                note.player.player().map_or(0..self.seats.len(), |player| player.index()..player.index() + 1);
            for seat in self.seats[seats].iter_mut().filter(|seat| seat.is_playing()) {
                if !seat.channel.outbox.push_copy(note, counts) {
                    seat.lose(Disconnect::Backlog);
                }
            }
        }
        self.world.outbox.truncate(0);
        for (row, seat) in self.world.players.iter_mut().zip(&*self.seats) {
            row.room = if seat.is_playing() { seat.channel.outbox.room() as u32 } else { u32::MAX };
        }
    }

    fn despawn_owned(&mut self, owner: Owner) {
        let world = &mut self.world;
        for slot in 0..world.table.slots.len() {
            if world.table.slots[slot].is_alive() && world.table.slots[slot].owner == owner {
                if world.kind_at(slot).is(Group::Singleton) {
                    (world.table.slots[slot].owner, world.table.is_reshaped) = (Owner::NOBODY, true);
                } else {
                    world.remove(slot);
                }
            }
        }
        world.table.save_slots();
    }

    /// Brings a client's view up to the snapshot, and queues the effects of what it sees or just saw.
    fn update_view(&mut self, index: usize) {
        let (seat, world, wanted) = (&mut self.seats[index], &mut self.world, &mut self.relevance);
        let viewer = Owner::of(Player(index as u16));
        seat.encoder.part = Some(0);
        if world.effects.len() == 0 {
            return seat.view.update(world, wanted, viewer);
        }
        let effects = || world.effects.iter().filter(|(note, _)| !note.entity.is_none());
        effects().for_each(|(note, _)| wanted.in_view[note.entity.slot()] = [Entity::NONE; 2]);
        seat.view.entities().for_each(|entity| wanted.in_view[entity.slot()][0] = entity);
        seat.view.update(world, wanted, viewer);
        seat.view.entities().for_each(|entity| wanted.in_view[entity.slot()][1] = entity);

        for (mut note, counts) in world.effects.iter() {
            if note.player == viewer {
                note.entity = Entity::from_bits(note.alias);
            } else if !note.entity.is_none() && !wanted.in_view[note.entity.slot()].contains(&note.entity) {
                continue;
            }
            // Half of the queue is kept for messages, which may not be dropped.
            let outbox = &mut seat.channel.outbox;
            let is_queued = outbox.room() > outbox.capacity() / 2 && outbox.push_copy(note, counts);
            world.dropped_effects += u64::from(!is_queued);
        }
        world.players[index].room = seat.channel.outbox.room() as u32;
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
                let message = self.seats[player.index()].channel.inbox.payload(&self.world.layout, 0);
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
