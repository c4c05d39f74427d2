//! How many ticks an update runs, and so how fast the match's time goes.
//!
//! An update catches up with the clock. If the steps themselves are too slow for that, each batch
//! is longer than the last, and clients get a few snapshots a second. So such a server runs one
//! tick in each update, lets the match go slower, and tells its clients by how much.
//!
//! The engine reads no clock. It knows slow steps from a caller who comes seldom by this: the time
//! to the next update grows with the number of ticks that were run.

use crate::Error;
use crate::time::{FixedStep, Micros, duration_of};
use crate::wire::FULL_SPEED;

/// So many slow batches in a row are no chance. Two are enough if time is being lost.
const SURE_AFTER: u32 = 16;
/// After so many single ticks, an update runs two, to see whether the steps are still the cause.
const DOUBT_AFTER: u32 = 128;

/// What one update does.
pub(crate) struct Batch {
    pub ticks: u32,
    /// The match has lost time that its speed does not account for.
    pub has_stalled: bool,
}

impl Batch {
    pub const FIRST: Self = Self {
        ticks: 1,
        has_stalled: false,
    };
}

pub(crate) struct Tempo {
    clock: FixedStep,
    tick: Micros,
    /// One update catches up at most a quarter of a second.
    most: u32,
    /// The ticks of the last batch, and of the one before.
    batches: [u32; 2],
    since_batch: Micros,
    /// The time from one batch to the next for each tick in it. It is smoothed while overloaded.
    cost: Micros,
    /// How many batches in a row took longer than their ticks last, or while overloaded how many
    /// there have been since the last doubt.
    slow_for: u32,
    /// One of those was larger than the one before.
    has_grown: bool,
    is_overloaded: bool,
    dropped: u64,
    /// How fast the game wants its time to run, of [`FULL_SPEED`].
    pub scale: u16,
}

impl Tempo {
    pub fn new(tick_rate: u32) -> Result<Self, Error> {
        Ok(Self {
            clock: FixedStep::new(tick_rate)?.max_ticks(u32::MAX),
            tick: duration_of(1, tick_rate),
            most: tick_rate.div_ceil(4).max(2),
            batches: [1; 2],
            since_batch: 0,
            cost: 0,
            slow_for: 0,
            has_grown: false,
            is_overloaded: false,
            dropped: 0,
            scale: FULL_SPEED,
        })
    }

    pub fn advance(&mut self, elapsed: Micros) -> Batch {
        let elapsed = self.scaled(elapsed);
        self.since_batch = self.since_batch.saturating_add(elapsed);
        let due = self.clock.advance(elapsed);
        let was_overloaded = self.is_overloaded;
        if due > 0 {
            let cost =
                core::mem::take(&mut self.since_batch).min(1 << 40) / Micros::from(self.batches[0]);
            if was_overloaded {
                self.follow(cost)
            } else {
                self.watch(cost, due)
            }
        }
        let ticks = if !self.is_overloaded {
            due.min(self.most * u32::from(self.scale.div_ceil(FULL_SPEED)))
        } else if self.slow_for >= DOUBT_AFTER && due > 1 {
            self.slow_for = 0;
            2
        } else {
            due.min(1)
        };
        if ticks > 0 {
            self.batches = [ticks, self.batches[0]];
        }
        self.dropped += u64::from(due - ticks);
        Batch {
            ticks,
            has_stalled: due > ticks && !(was_overloaded && self.is_overloaded),
        }
    }

    /// Takes what each tick of the last batch seems to have cost, and looks for an overload.
    fn watch(&mut self, cost: Micros, due: u32) {
        let is_alike = 2 * cost < 3 * self.cost && 2 * self.cost < 3 * cost;
        if cost > self.tick && self.cost > self.tick && is_alike {
            self.slow_for = self.slow_for.saturating_add(1);
            self.has_grown |= self.batches[0] > self.batches[1];
        } else {
            self.slow_for = 0;
            self.has_grown = false;
        }
        self.cost = cost;
        let is_sure = self.slow_for >= if due > self.most { 2 } else { SURE_AFTER };
        self.is_overloaded = self.has_grown && is_sure;
    }

    /// The same during an overload, to see its end.
    fn follow(&mut self, cost: Micros) {
        // A hitch says nothing of the steps, so their cost is remembered.
        let is_hitch = cost >= 2 * self.cost;
        if !is_hitch {
            self.cost += (cost - self.cost) / 8;
        }
        let has_caught_up = self.batches[0] > 1 && cost <= self.tick;
        self.slow_for = self.slow_for.saturating_add(1);
        if is_hitch || has_caught_up || self.cost <= self.tick + self.tick / 100 {
            self.is_overloaded = false;
            self.slow_for = 0;
            self.has_grown = false;
        }
    }

    /// Of [`FULL_SPEED`].
    pub fn speed(&self) -> u16 {
        if self.is_overloaded {
            (Micros::from(self.scale) * self.tick / self.cost) as u16
        } else {
            self.scale
        }
    }

    /// How much of the match's time passes in so much of the caller's.
    pub fn scaled(&self, elapsed: Micros) -> Micros {
        elapsed.clamp(-1 << 44, 1 << 44) * Micros::from(self.scale) / Micros::from(FULL_SPEED)
    }

    /// The time until the next tick is due.
    pub fn until_next(&self) -> Micros {
        (self.clock.until_next() * Micros::from(FULL_SPEED) - 1) / Micros::from(self.scale) + 1
    }

    /// The time since the last tick was due.
    pub fn leftover(&self) -> Micros {
        self.clock.leftover()
    }

    /// How many ticks' time the match has lost.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{MILLISECOND, Random};

    /// Updates as a game's loop does, with steps of that cost. Returns the ticks that were run.
    fn run(tempo: &mut Tempo, updates: u32, cost: Micros) -> u32 {
        let one = |_| {
            let busy = Micros::from(tempo.batches[0]) * cost;
            tempo.advance(busy.max(tempo.until_next())).ticks
        };
        (0..updates).map(one).sum()
    }

    #[test]
    fn slow_steps_run_one_at_a_time_until_they_are_quick_again() {
        for cost in [35, 37, 70, 400].map(|ms| ms * MILLISECOND) {
            let mut tempo = Tempo::new(30).unwrap();
            run(&mut tempo, 60, cost);
            assert!(run(&mut tempo, 500, cost) <= 504, "{cost}");
            assert_eq!(i64::from(tempo.speed()), 1024 * 33_333 / cost);
            run(&mut tempo, 100, 10 * MILLISECOND);
            assert_eq!(tempo.speed(), FULL_SPEED);
        }
    }

    #[test]
    fn a_caller_who_comes_seldom_or_unevenly_loses_no_time() {
        let mut random = Random::new(1);
        for (least, more) in [
            (34, 1),
            (50, 1),
            (100, 1),
            (240, 1),
            (0, 70),
            (20, 80),
            (0, 240),
        ] {
            let mut tempo = Tempo::new(30).unwrap();
            for _ in 0..20_000 {
                tempo.advance(Micros::from(least + random.below(more)) * MILLISECOND);
            }
            assert_eq!(tempo.dropped(), 0, "{least} and up to {more} ms");
        }
    }
}
