use super::{Micros, SECOND};
use crate::Error;
use crate::checkpoint::kept;

/// Estimates carry this many bits below a microsecond, so that rounding does not stall them.
const FINE: u32 = 8;
const GAIN_BITS: u32 = 16;
const MINIMUM_WINDOW: Micros = 10 * SECOND;
/// In place of the least of no samples. A sample is at most an hour, which is less.
const NO_SAMPLE: u32 = u32::MAX;

/// A round-trip estimate as in RFC 6298, with the minimum of the last 5 to 10 seconds.
///
/// ```
/// use foretick::parts::Rtt;
///
/// let mut rtt = Rtt::new();
/// rtt.sample(0, 100_000, 0);
/// rtt.sample(0, 230_000, 30_000); // the peer held this one for 30 ms
/// assert_eq!(rtt.smoothed(), Some(112_500));
/// assert_eq!(rtt.minimum(), Some(100_000));
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Rtt {
    gain: i64,
    smoothed: Option<i64>,
    deviation: i64,
    /// The minimum of this half of the window, and of the half before.
    minima: [u32; 2],
    half_began: Micros,
}

impl Rtt {
    /// A gain of 1/8, seeded by the first sample.
    pub const fn new() -> Self {
        Self {
            gain: 1 << (GAIN_BITS - 3),
            smoothed: None,
            deviation: 0,
            minima: [NO_SAMPLE; 2],
            half_began: 0,
        }
    }

    /// Sets the share of its error by which a sample moves the estimate.
    pub fn gain(self, gain: f32) -> Result<Self, Error> {
        Error::require((0.001..=1.0).contains(&gain), "the gain", "from 0.001 to 1")?;
        Ok(Self {
            gain: (gain * (1 << GAIN_BITS) as f32) as i64,
            ..self
        })
    }

    /// Starts at zero, instead of at the first sample.
    pub const fn start_at_zero(self) -> Self {
        Self {
            smoothed: Some(0),
            ..self
        }
    }

    /// Takes a round trip, of which the peer held the packet for `held`.
    pub fn sample(&mut self, now: Micros, round_trip: Micros, held: Micros) {
        let sample = round_trip
            .saturating_sub(held.max(0))
            .clamp(0, 3600 * SECOND);
        let fine = sample << FINE;
        self.smoothed = Some(match self.smoothed {
            None => {
                self.deviation = fine / 2;
                fine
            }
            Some(old) => {
                self.deviation += ((fine - old).abs() - self.deviation) / 4;
                old + (((fine - old) * self.gain) >> GAIN_BITS)
            }
        });

        let age = now.saturating_sub(self.half_began);
        if age >= MINIMUM_WINDOW / 2 || self.minima[0] == NO_SAMPLE {
            let kept = if age < MINIMUM_WINDOW {
                self.minima[0]
            } else {
                NO_SAMPLE
            };
            self.minima = [NO_SAMPLE, kept];
            self.half_began = now;
        }
        self.minima[0] = self.minima[0].min(sample as u32);
    }

    /// The smoothed round trip, once there is one.
    pub fn smoothed(&self) -> Option<Micros> {
        self.smoothed.map(whole)
    }

    /// The mean distance of samples from the estimate, with a gain of 1/4: the jitter.
    pub fn deviation(&self) -> Micros {
        whole(self.deviation)
    }

    /// The shortest recent round trip.
    pub fn minimum(&self) -> Option<Micros> {
        let least = self.minima[0].min(self.minima[1]);
        (least != NO_SAMPLE).then_some(least.into())
    }
}

fn whole(fine: i64) -> Micros {
    (fine + (1 << (FINE - 1))) >> FINE
}

impl Default for Rtt {
    fn default() -> Self {
        Self::new()
    }
}

kept! {
    struct Rtt {
        gain in 0..=1 << GAIN_BITS, smoothed in 0..=1 << 40, deviation in SPAN, minima, half_began in TIME
    }
}
