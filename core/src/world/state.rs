//! The world itself. The files beside this one add its calls by topic, and each feature adds its
//! own.

use super::players::Players;
use super::secret::Secret;
use super::trail::Trail;
use super::transaction::Transaction;
use super::visits::Visits;
use super::{History, Table, WorldHookList, WorldHooks};
use crate::bit_rows::BitRows;
use crate::checkpoint::kept;
use crate::features::state::WorldState;
use crate::ids::Owner;
use crate::schema::{Layout, Sizes};
use crate::storage::stored;
use crate::time::{Pause, SendInterval, Tick, TickNumber};
use crate::{Error, Player};

/// The settings that size a world.
#[derive(Clone, Copy)]
pub(crate) struct Capacities {
    /// A client has a row for one player: its own.
    pub players: usize,
    /// How many snapshots are kept.
    pub history: usize,
    /// How many ticks of its prediction a client keeps, and the values in each.
    pub trail_ticks: usize,
    pub trail_values: usize,
}

/// What features count for both sides' statistics.
#[derive(Default)]
pub(crate) struct Tallies {
    pub dropped_effects: u64,
    pub findings: u64,
}

stored! {
    /// Entities, singletons and inputs, as the game's step sees them.
    ///
    /// On the server it is the truth. On a client it holds what that client predicts, and all other
    /// entities read-only at their newest confirmed state.
    pub struct World(sizes: &Sizes, room: &Capacities) {
        compiled {
            pub(crate) layout: Layout(sizes),
            pub(crate) visits: Visits(sizes),
            pub(crate) secret: Secret(sizes),
        }
        parts {
            pub(crate) players: Players(sizes, room.players),
            /// The present.
            pub(crate) table: Table(sizes),
            /// The past, which a step may read. The server's snapshots write it, or a client's
            /// replication.
            pub(crate) history: History(sizes, room.history),
            /// The same for what a client predicts. Its prediction writes this.
            pub(crate) trail: Trail(room.trail_ticks, room.trail_values),
            }
        fixed {
            pub(crate) hooks: WorldHookList = WorldHookList::new(),
            /// Between two updates, no work is running.
            pub(crate) work: Transaction = Transaction::IDLE,
            /// A bit for each kind that the game has stepped with its owners' inputs.
            pub(crate) controlled_kinds: u64 = 0,
        }
        values {
            pub(crate) features: WorldState<'a> = WorldState::default(),
            pub(crate) tick: TickNumber = TickNumber(0),
            pub(crate) pause: Pause = Pause::default(),
            pub(crate) seed: u32 = 0,
            /// Whose client this is. Nobody's on the server.
            pub(crate) me: Owner = Owner::NOBODY,
            pub(crate) send_interval: SendInterval = SendInterval(1),
            /// The number of the last entity that a client made for itself.
            pub(crate) local_serial: u32 = 0,
            pub(crate) tallies: Tallies = Tallies::default(),
        }
    }
}

impl World<'_> {
    /// The tick being stepped, or outside a step the last one. It stands still during a pause.
    pub fn tick(&self) -> Tick {
        self.pause.game_tick(self.tick)
    }

    /// Whether the match is [paused](crate::Server::set_time_scale) at this side's tick.
    pub fn is_paused(&self) -> bool {
        self.pause.covers(self.tick)
    }

    /// The length of a tick in seconds.
    pub fn dt(&self) -> f32 {
        1.0 / self.layout.tick_rate as f32
    }

    /// Whether this is the server's world.
    pub fn is_server(&self) -> bool {
        self.table.is_server()
    }

    /// Whether this tick is also stepped at another time, so that side effects should be left out.
    pub fn is_replay(&self) -> bool {
        self.work.is_replay
    }

    pub(crate) fn player_row(&self, player: Player) -> Result<usize, Error> {
        let row = if self.is_server() {
            Some(player.index())
        } else {
            (self.me == Owner::of(player)).then_some(0)
        };
        row.filter(|&row| self.players.is_present(row))
            .ok_or(Error::UnknownPlayer(player))
    }

    /// The tick with which clients first see what the game does now. Between ticks, that is the
    /// next.
    pub(crate) fn tick_of_news(&self) -> TickNumber {
        self.tick + i64::from(self.work.is_idle())
    }

    /// Has the world call a feature from now on.
    pub(crate) fn add_hooks(&mut self, hooks: &'static &'static dyn WorldHooks) {
        self.hooks.extend([hooks]);
    }

    /// Calls each feature.
    pub(crate) fn tell(&mut self, hook: impl Fn(&dyn WorldHooks, &mut Self)) {
        for at in 0..self.hooks.len() {
            hook(*self.hooks[at], self);
        }
    }

    /// Calls each feature until one has an answer.
    pub(crate) fn offer<T>(
        &mut self,
        hook: impl Fn(&dyn WorldHooks, &mut Self) -> Option<T>,
    ) -> Option<T> {
        (0..self.hooks.len()).find_map(|at| hook(*self.hooks[at], self))
    }

    /// As [`WorldHooks::team`].
    pub(crate) fn team_of(&self, owner: Owner) -> Option<u8> {
        let player = owner.player()?;
        self.hooks.iter().find_map(|hooks| hooks.team(self, player))
    }

    /// As [`WorldHooks::predicting`].
    pub(crate) fn predicting(&self) -> Option<&BitRows<'_>> {
        self.hooks.iter().find_map(|hooks| hooks.predicting(self))
    }
}

kept! {
    struct Tallies { dropped_effects, findings }
}
