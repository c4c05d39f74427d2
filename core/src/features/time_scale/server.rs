//! The server plans one change at a time, and tells each client until that one has surely heard.

use super::plan::{Change, FASTEST, Schedule};
use crate::server::Server;
use crate::server::hooks::ServerHooks;
use crate::time::{MILLISECOND, Micros, Pause, SECOND, SnapshotNumber, TickNumber};
use crate::wire::FULL_SPEED;
use crate::{Error, Player};

/// A change waits for the longest round trip, and for this much more, against jitter and loss.
const MARGIN: Micros = 60 * MILLISECOND;
const MARGIN_TICKS: i64 = 3;
const LONGEST_WAIT: Micros = 2 * SECOND;
/// A client is told until it has acknowledged so many snapshots, and then now and then.
const COPIES: i64 = 8;
const REMINDER_EVERY: i64 = 64;

pub(crate) struct Wishes {
    /// The speed that the game last asked for. Zero is a pause.
    pub wanted: u16,
    /// The last change that was planned, and the last snapshot before that.
    pub change: Change,
    planned: SnapshotNumber,
}

impl Server<'_> {
    /// Sets the pace of the match, from zero to four times real time. It changes about a round trip
    /// later, once every client has heard. A pace that would give fewer than two snapshots a second
    /// is raised to that.
    ///
    /// Zero is a pause. The step is not run and [`World::tick`](crate::World::tick) stands still,
    /// but hooks run, messages flow, and players join and leave. Presses are dropped.
    pub fn set_time_scale(&mut self, scale: f32) -> Result<(), Error> {
        Error::require(
            (0.0..=4.0).contains(&scale),
            "the time scale",
            "from 0 to 4",
        )?;
        let full = i64::from(FULL_SPEED);
        let slowest =
            2 * full * self.world.send_interval.ticks() / i64::from(self.world.layout.tick_rate);
        let speed = libm::roundf(scale * f32::from(FULL_SPEED)) as u16;
        self.wishes().wanted = if scale == 0.0 {
            0
        } else {
            speed.clamp(slowest.min(full) as u16, FASTEST)
        };
        Ok(())
    }

    /// The pace that was last set, as it was rounded.
    pub fn time_scale(&self) -> f32 {
        let wishes = self.features.time_scale.as_ref();
        f32::from(wishes.map_or(FULL_SPEED, |it| it.wanted)) / f32::from(FULL_SPEED)
    }

    /// What clients are told, if the pace was ever set.
    pub(crate) fn schedule(&self) -> Option<Schedule> {
        Some(Schedule {
            change: self.features.time_scale.as_ref()?.change,
            pause: self.world.pause,
        })
    }

    /// Turns the feature on.
    pub(crate) fn wishes(&mut self) -> &mut Wishes {
        if self.features.time_scale.is_none() {
            self.add_hooks(const { &(&OnServer as _) });
        }
        self.features.time_scale.get_or_insert(Wishes {
            wanted: FULL_SPEED,
            change: Change {
                at: self.world.tick,
                speed: FULL_SPEED,
            },
            planned: self.world.history.newest,
        })
    }
}

struct OnServer;

impl ServerHooks for OnServer {
    fn begin_update(&self, server: &mut Server) {
        let at = first_unpredicted_tick(server);
        let (Some(wishes), world) = (&mut server.features.time_scale, &mut server.world) else {
            return;
        };
        let pause = &mut world.pause;
        let is_paused = pause.ticks == Pause::ENDLESS;
        let speed = if is_paused { 0 } else { wishes.change.speed };
        if wishes.wanted == speed || wishes.change.at > world.tick {
            return;
        }
        if is_paused {
            pause.ticks = (at - pause.from).clamp(0, i64::from(u32::MAX / 2)) as u32;
        } else if wishes.wanted == 0 {
            *pause = Pause {
                from: at,
                ticks: Pause::ENDLESS,
                before: pause.before.saturating_add(pause.ticks),
            };
        }
        let speed = if wishes.wanted == 0 {
            FULL_SPEED
        } else {
            wishes.wanted
        };
        wishes.change = Change { at, speed };
        wishes.planned = world.history.newest;
    }

    fn scoped(&self, server: &mut Server, player: Player) {
        let (Some(plan), Some(wishes)) = (server.schedule(), &server.features.time_scale) else {
            return;
        };
        let seat = &mut server.seats.all[player.index()];
        let is_unsure = seat.downlink.acknowledged() < wishes.planned + COPIES
            || seat.counted.received.packets < 4 * COPIES as u64;
        let is_reminded = server.world.history.newest.0 % REMINDER_EVERY == 0;
        seat.plan = (is_unsure || is_reminded).then(|| plan.to_words());
    }

    fn end_tick(&self, server: &mut Server) {
        let wishes = server.features.time_scale.as_ref();
        if let Some(wishes) = wishes.filter(|it| it.change.at <= server.world.tick) {
            server.tempo.scale = wishes.change.speed;
        }
    }
}

/// The first tick that every client can hear of before it predicts that.
fn first_unpredicted_tick(server: &Server) -> TickNumber {
    let world = &server.world;
    let playing = server
        .seats
        .all
        .iter()
        .filter(|seat| seat.connection.is_playing());
    // These are in the match's time.
    let delays = playing.map(|seat| seat.downlink.ack_delay.smoothed().unwrap_or(SECOND / 4));
    let Some(delay) = delays.max() else {
        return world.tick + 1;
    };
    let wait = (delay + server.tempo.scaled(MARGIN)).min(server.tempo.scaled(LONGEST_WAIT));
    let ticks = wait * i64::from(world.layout.tick_rate) / SECOND;
    world.tick + ticks + world.send_interval.ticks() + MARGIN_TICKS
}
