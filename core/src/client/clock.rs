//! A client's frames, and how many ticks each of them steps.

use crate::Error;
use crate::time::{Due, Micros, Pace, TickNumber, bounded};

pub(super) struct Clock {
    pub pace: Pace,
    /// The time of the newest frame.
    pub now: Option<Micros>,
    /// The time from the frame before to the newest.
    pub elapsed: Micros,
    /// How far between two ticks the frame before was.
    pub last_share: f32,
}

impl Clock {
    pub fn new(tick_rate: u32) -> Result<Self, Error> {
        Ok(Self { pace: Pace::new(tick_rate)?, now: None, elapsed: 0, last_share: 0.0 })
    }

    /// Returns the frame's time, which never goes back.
    pub fn begin_frame(&mut self, now: Micros) -> Micros {
        let now = bounded(now).max(self.now.unwrap_or(Micros::MIN));
        self.elapsed = now - self.now.replace(now).unwrap_or(now);
        now
    }

    /// What the frame has to do to keep pace. `tick` is the newest that has an input.
    pub fn advance(&mut self, now: Micros, tick: TickNumber) -> Due {
        self.last_share = self.pace.fraction();
        self.pace.advance(now, self.elapsed, tick)
    }
}
