//! What the server tells of its pace.

use crate::bits::nearest;
use crate::checkpoint::kept;
use crate::time::{Pause, TickNumber};
use crate::wire::{FULL_SPEED, PlanWords};

pub(crate) const FASTEST: u16 = 4 * FULL_SPEED;

/// From that tick on, ticks come at that speed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Change {
    pub at: TickNumber,
    /// Of [`FULL_SPEED`].
    pub speed: u16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Schedule {
    pub change: Change,
    pub pause: Pause,
}

impl Schedule {
    pub fn to_words(self) -> PlanWords {
        let Self { change, pause } = self;
        [
            change.at.0 as u32,
            change.speed.into(),
            pause.from.0 as u32,
            pause.ticks,
            pause.before,
        ]
    }

    /// Only the low bits of its ticks travel, so they are taken to be `near` some tick.
    pub fn from_words([at, speed, from, ticks, before]: PlanWords, near: TickNumber) -> Self {
        let tick = |low: u32| TickNumber(nearest(near.0, low, u32::BITS));
        Self {
            change: Change {
                at: tick(at),
                speed: speed.clamp(1, FASTEST.into()) as u16,
            },
            pause: Pause {
                from: tick(from),
                ticks,
                before,
            },
        }
    }
}

kept! {
    struct Change { at, speed in 1..=FASTEST as i64 } if |it| it.at.is_reachable();
    struct Schedule { change, pause }
}
