use super::transit::{Transit, stretch};
use super::{FixedStep, MILLISECOND, Micros, TickNumber, duration_of};
use crate::Error;
use crate::checkpoint::kept;

const MAX_STRETCH_PERCENT: i64 = 10;
const JUMP: Micros = 300 * MILLISECOND;

/// What a frame has to do to keep pace.
pub(crate) enum Due {
    Ticks(u32),
    /// The clock was too far out to steer. Go on with this tick.
    Jump(TickNumber),
}

/// A client's tick clock, steered so that each input reaches the server just before its tick.
pub(crate) struct Pace {
    rate: u32,
    clock: FixedStep,
    transit: Transit,
    /// An input waits for the next frame before it leaves.
    frame: Micros,
    /// On a narrow path it then waits for its packet.
    pub spacing: Micros,
    running: bool,
}

impl Pace {
    pub fn new(rate: u32) -> Result<Self, Error> {
        let clock = FixedStep::new(rate)?.max_ticks(u32::MAX);
        Ok(Self {
            rate,
            clock,
            transit: Transit::new(),
            frame: 0,
            spacing: 0,
            running: false,
        })
    }

    pub fn restart(&mut self) {
        self.transit.clear();
        self.running = false;
    }

    /// Notes that a packet sent at our time `sent` arrived at the server's time `arrived`.
    pub fn observe(&mut self, sent: Micros, arrived: Micros) {
        self.transit.push(arrived - sent);
    }

    /// Notes that the server's time has fallen behind ours by so much.
    pub fn slip(&mut self, by: Micros) {
        self.transit.shift(-by);
    }

    /// `tick` is the last one that ran. The frame has taken so long by our clock, and by the match's.
    #[inline(never)]
    pub fn advance(&mut self, now: Micros, [own, elapsed]: [Micros; 2], tick: TickNumber) -> Due {
        let length = duration_of(1, self.rate);
        if own < JUMP {
            self.frame += (own - self.frame) / 16;
        }
        let frame = self.frame + (elapsed - own).clamp(-self.frame.max(0), 3 * self.frame.max(0));
        let Some(transit) = self.transit.high() else {
            return Due::Ticks(0);
        };
        // Inputs aim to arrive half a tick before they are needed, on top of jitter.
        let target = now + transit + frame + self.spacing + length / 2;
        let error = target - (tick.due(self.rate) + self.clock.leftover() + elapsed);
        let far = JUMP.max(2 * length);
        if self.running && error.abs() < far && elapsed < far {
            return Due::Ticks(
                self.clock
                    .advance(elapsed + stretch(error, elapsed, MAX_STRETCH_PERCENT)),
            );
        }
        let (tick, fraction) = TickNumber::at(target, self.rate);
        self.clock.set_fraction(fraction);
        self.running = true;
        Due::Jump(tick)
    }

    pub fn fraction(&self) -> f32 {
        self.clock.fraction()
    }

    pub fn until_next(&self) -> Micros {
        self.clock.until_next()
    }
}

kept! {
    struct Pace { rate in 1..=240, clock, transit, frame in SPAN, spacing in SPAN, running }
}
