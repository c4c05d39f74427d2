//! The engine's time, which goes on where the caller's clock is set back.

use super::{MILLISECOND, Micros, SECOND, bounded};
use crate::Error;

/// Two readings of one clock may reach the engine so far out of order, as a frame's own time and
/// the present do.
const DISORDER: Micros = 100 * MILLISECOND;
/// A packet that arrived this far outside the time between two updates was timed by another clock.
const OTHER_CLOCK: Micros = SECOND;
/// A clock that is set makes it seem so too, but only once.
const STRAYS_IN_A_ROW: u8 = 3;

/// Turns the caller's times into the engine's. The two are equal until the caller's clock is set
/// back.
#[derive(Default)]
pub(crate) struct Timeline {
    /// The engine's time less the caller's.
    offset: Micros,
    /// These two are the caller's. The arrival is the last since that update.
    last_update: Option<Micros>,
    last_arrival: Option<Micros>,
    strays: u8,
}

impl Timeline {
    pub fn to_engine(&self, time: Micros) -> Micros {
        bounded(bounded(time) + self.offset)
    }

    pub fn to_caller(&self, time: Micros) -> Micros {
        time - self.offset
    }

    /// The engine's time of a packet's arrival.
    pub fn arrival(&mut self, now: Micros) -> Micros {
        let now = bounded(now);
        self.last_arrival = Some(now);
        // The clock may have been set back, which only the next update will tell.
        let set_back_from = self.last_update.filter(|last| last - now > DISORDER);
        self.to_engine(set_back_from.unwrap_or(now))
    }

    /// The engine's time of an update. It never goes back.
    pub fn update(&mut self, now: Micros) -> Result<Micros, Error> {
        let now = bounded(now);
        let last = self.last_update.unwrap_or(now);
        if let Some(arrival) = self.last_arrival.take() {
            let apart = (last.min(now) - arrival).max(arrival - last.max(now));
            self.strays = if apart > OTHER_CLOCK {
                self.strays + 1
            } else {
                0
            };
            if self.strays == STRAYS_IN_A_ROW {
                self.strays = 0;
                return Err(Error::TwoClocks {
                    seconds: (apart / SECOND).try_into().unwrap_or(u32::MAX),
                });
            }
        }
        let is_set_back = last - now > DISORDER;
        if is_set_back {
            self.offset = bounded(self.offset + (last - now));
        }
        let now = if is_set_back { now } else { now.max(last) };
        self.last_update = Some(now);
        Ok(self.to_engine(now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readings_that_are_a_little_out_of_order_do_not_speed_it_up() {
        let mut timeline = Timeline::default();
        let times =
            [0, 20, 15, 40, 35, 60].map(|time| timeline.update(time * MILLISECOND).unwrap());
        assert_eq!(
            times,
            [0, 20, 20, 40, 40, 60].map(|time| time * MILLISECOND)
        );
    }

    #[test]
    fn no_time_passes_as_the_clock_is_set_back() {
        let mut timeline = Timeline::default();
        assert_eq!(timeline.update(90 * SECOND), Ok(90 * SECOND));
        assert_eq!(timeline.arrival(30 * SECOND), 90 * SECOND);
        assert_eq!(timeline.update(30 * SECOND), Ok(90 * SECOND));
        assert_eq!(timeline.arrival(31 * SECOND), 91 * SECOND);
        assert_eq!(timeline.to_caller(92 * SECOND), 32 * SECOND);
    }
}
