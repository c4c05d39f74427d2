//! What a server holds, and what the game can ask of it.

use super::hooks::{ServerHookList, ServerHooks};
use super::observer::{Happening, ServerObserver};
use super::seats::Seats;
use super::snapshots::Snapshots;
use super::tempo::Tempo;
use super::wanted::Wanted;
use super::{PlayerStats, ServerConfig, ServerStats};
use crate::connection::Drops;
use crate::features::state::{Inboxes, ServerState};
use crate::observer::Observed;
use crate::time::{Micros, Timeline};
use crate::wire::Memo;
use crate::world::World;
use crate::{Error, Player};

/// What an update does next. It stops wherever the game's code has to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Idle,
    Tick,
    /// What comes before the step, for the seat of that number.
    Seat(usize),
    /// The game hears the oldest message in one of a seat's lanes.
    Message {
        seat: usize,
        lane: usize,
    },
    Leave(usize),
    Step,
    Snapshot,
    /// What the player in that seat is to see.
    Relevance(usize),
    EndTick,
}

/// The server of one match.
///
/// Feed it packets with [`receive`](Self::receive), call [`update`](Self::update) at least once a
/// tick, and send what [`poll_packet`](Self::poll_packet) gives. The calls may come in any order.
pub struct Server<'a> {
    pub(crate) config: ServerConfig,
    pub(crate) seats: Seats<'a>,
    pub(crate) world: World<'a>,
    pub(crate) snapshots: Snapshots<'a>,
    pub(crate) wanted: Wanted<'a>,
    pub(crate) memo: Memo<'a>,
    pub(crate) hooks: ServerHookList,
    pub(crate) features: ServerState<'a>,
    pub(crate) inboxes: Inboxes<'a>,
    pub(crate) observer: Observed<dyn ServerObserver>,
    pub(crate) timeline: Timeline,
    pub(crate) tempo: Tempo,
    pub(crate) last_update: Option<Micros>,
    /// The latest time that any call has given.
    pub(crate) now: Micros,
    pub(crate) stage: Stage,
    pub(crate) ticks_due: u32,
    /// In this tick, from the seat at hand.
    pub(crate) messages_heard: usize,
    pub(crate) drops: Drops,
}

impl<'a> Server<'a> {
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
            .map(|last| self.timeline.to_caller(last + self.tempo.until_next()))
    }

    /// The match's own time at the caller's `now`: tick `n` is due at `n` tick lengths.
    pub fn time(&self, now: Micros) -> Micros {
        let time = self.match_time(self.timeline.to_engine(now));
        self.world
            .pause
            .game_time(time, self.world.layout.tick_rate)
    }

    pub(crate) fn match_time(&self, now: Micros) -> Micros {
        let rate = self.world.layout.tick_rate;
        match self.last_update {
            Some(last) => {
                self.world.tick.due(rate) + self.tempo.leftover() + self.tempo.scaled(now - last)
            }
            None => (self.world.tick + 1).due(rate),
        }
    }

    /// What the server has counted.
    pub fn stats(&self) -> ServerStats {
        ServerStats {
            skipped_ticks: self.tempo.dropped(),
            clamped_values: self.world.table.clamped,
            dropped_effects: self.world.tallies.dropped_effects,
            findings: self.world.tallies.findings,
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

    pub(crate) fn require_idle(&self, call: &'static str) -> Result<(), Error> {
        if self.stage == Stage::Idle {
            Ok(())
        } else {
            Err(Error::inside_update(call))
        }
    }

    /// Calls a feature from now on that takes no storage, and that a call turns on.
    pub(crate) fn add_hooks(&mut self, hooks: &'static &'static dyn ServerHooks) {
        self.hooks.extend([hooks]);
    }

    /// Calls each feature.
    pub(crate) fn tell(&mut self, hook: impl Fn(&dyn ServerHooks, &mut Self)) {
        for at in 0..self.hooks.len() {
            hook(*self.hooks[at], self);
        }
    }

    #[inline]
    pub(crate) fn observe(&mut self, happening: Happening) {
        if self.observer.get().is_some() {
            // It is taken out meanwhile, so that it can look at the whole of this.
            let mut taken = Observed(self.observer.0.take());
            taken
                .get()
                .into_iter()
                .for_each(|observer| observer.hear(self, happening));
            self.observer = taken;
        }
    }

    /// Has what the game has sent go into the players' lanes.
    pub(crate) fn deliver(&mut self) {
        self.observe(Happening::Delivery);
        self.tell(|hooks, server| hooks.deliver(server));
    }
}
