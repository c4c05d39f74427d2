use super::{Micros, SECOND, seconds};
use crate::Error;
use crate::checkpoint::kept;

/// Turns uneven frames into ticks. It counts in whole numbers, so it never drifts.
///
/// ```
/// use foretick::parts::FixedStep;
///
/// let mut clock = FixedStep::new(50)?;
/// assert_eq!(clock.advance(45_000), 2);
/// assert_eq!(clock.fraction(), 0.25);
/// // A stall is not caught up: by default at most a quarter of a second is.
/// assert_eq!(clock.advance(10_000_000), 13);
/// assert_eq!(clock.dropped(), 487);
/// # Ok::<(), foretick::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct FixedStep {
    rate: u32,
    max_ticks: u32,
    /// In millionths of a tick. It is a little below zero after a tick that ran early.
    owed: i64,
    dropped: u64,
}

impl FixedStep {
    /// A clock of `rate` ticks a second.
    pub fn new(rate: u32) -> Result<Self, Error> {
        Error::require(
            (1..=100_000).contains(&rate),
            "the tick rate",
            "from 1 to 100,000",
        )?;
        Ok(Self {
            rate,
            max_ticks: rate.div_ceil(4).max(2),
            owed: 0,
            dropped: 0,
        })
    }

    /// Sets the most ticks that one frame runs, at least 1. The rest are dropped.
    pub fn max_ticks(self, max_ticks: u32) -> Self {
        Self {
            max_ticks: max_ticks.max(1),
            ..self
        }
    }

    /// Adds a frame's time, and returns how many ticks to run. Negative time counts as none.
    pub fn advance(&mut self, elapsed: Micros) -> u32 {
        self.owed += elapsed.clamp(0, 1 << 44) * i64::from(self.rate);
        // A thirtieth of a second is no whole number of microseconds, so a tick that is less than
        // one away is due.
        let due = (self.owed + i64::from(self.rate) - 1) / SECOND;
        self.owed -= due * SECOND;
        let run = due.min(self.max_ticks.into());
        self.dropped = self.dropped.saturating_add((due - run) as u64);
        run as u32
    }

    /// How much of the next tick has passed, from 0 to 1: the share to draw between two states.
    pub fn fraction(&self) -> f32 {
        seconds(self.owed.max(0))
    }

    /// The time until the next tick is due.
    pub fn until_next(&self) -> Micros {
        (SECOND - self.owed - 1) / i64::from(self.rate) + 1
    }

    /// How many ticks were dropped to stay within the cap.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// The time since the last tick was due.
    pub(crate) fn leftover(&self) -> Micros {
        self.owed / i64::from(self.rate)
    }

    pub(crate) fn set_fraction(&mut self, fraction: f32) {
        self.owed = ((fraction * 1e6) as u32).min(SECOND as u32 - 1).into();
    }
}

kept! {
    struct FixedStep { rate in 1..=240, max_ticks, owed in -SECOND..=SECOND, dropped }
}
