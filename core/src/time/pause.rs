//! During a pause, ticks go on so that packets do, but the game's step is not run. The game counts
//! only the ticks that are stepped.

use super::{Micros, TickNumber, duration_of};
use crate::checkpoint::kept;

/// The last pause, which may be running or yet to begin.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Pause {
    pub from: TickNumber,
    pub ticks: u32,
    /// The ticks of all earlier pauses.
    pub before: u32,
}

impl Pause {
    /// As its `ticks`, until its end is known.
    pub const ENDLESS: u32 = u32::MAX;

    #[inline]
    pub fn covers(&self, tick: TickNumber) -> bool {
        ((tick - self.from) as u64) < self.ticks.into()
    }

    /// What the game calls that tick.
    pub fn game_tick(&self, tick: TickNumber) -> i64 {
        let paused = (tick - self.from + 1).clamp(0, self.ticks.into());
        tick.0 - i64::from(self.before) - paused
    }

    /// The same for a moment.
    pub fn game_time(&self, time: Micros, rate: u32) -> Micros {
        let began = (self.from - 1).due(rate);
        let paused = (time - began).clamp(0, duration_of(self.ticks.into(), rate));
        time - duration_of(self.before.into(), rate) - paused
    }
}

kept! {
    struct Pause { from, ticks, before } if |it| it.from.is_reachable();
}
