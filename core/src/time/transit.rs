use super::{MILLISECOND, Micros};
use crate::checkpoint::kept;

const SAMPLES: usize = 64;
/// One packet in this many may take longer than the estimate.
const OUTLIER_ONE_IN: usize = 10;
/// Jitter beyond this is an outage, and no buffer should grow to cover it.
const MAX_SPREAD: Micros = 250 * MILLISECOND;
/// A steered clock closes its error with this time constant.
const SETTLING: Micros = 250 * MILLISECOND;

/// How long nearly all recent packets took, from one clock to another.
///
/// A sample is an arrival on one clock less a departure on the other, so it includes the clocks'
/// unknown difference. It does not depend on which tick the packet carried, so steering the tick
/// clock by the estimate does not feed back into it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Transit {
    /// The samples are kept as their differences from this, which halves their size.
    base: Micros,
    samples: [i32; SAMPLES],
    seen: usize,
    high: Option<i32>,
    highest: i32,
}

impl Transit {
    pub const fn new() -> Self {
        Self {
            base: 0,
            samples: [0; SAMPLES],
            seen: 0,
            high: None,
            highest: 0,
        }
    }

    pub fn clear(&mut self) {
        self.seen = 0;
        self.high = None;
    }

    pub fn push(&mut self, sample: Micros) {
        if self.seen == 0 || sample.abs_diff(self.base) > 1 << 30 {
            // One of the clocks has jumped, or drifted, by a quarter of an hour.
            self.clear();
            self.base = sample;
        }
        let sample = (sample - self.base) as i32;
        let was_full = self.seen >= SAMPLES;
        let evicted = core::mem::replace(&mut self.samples[self.seen % SAMPLES], sample);
        self.seen = if self.seen + 1 == 2 * SAMPLES {
            SAMPLES
        } else {
            self.seen + 1
        };
        let outage = sample + MAX_SPREAD as i32;
        // The estimate stands if neither the new sample nor the evicted one is among the longest, or
        // if the two are the same.
        let stands = sample == evicted || Some(evicted.max(sample)) < self.high;
        if was_full && stands && self.highest <= outage {
            return;
        }

        let count = self.seen.min(SAMPLES);
        // While all of the longest stay, the estimate cannot fall, so shorter samples need no place.
        let keeps_longest = was_full && Some(evicted) < self.high && self.highest <= outage;
        let floor = self.high.filter(|_| keeps_longest).unwrap_or(i32::MIN);
        let mut longest = [floor; SAMPLES / OUTLIER_ONE_IN + 1];
        let longest = &mut longest[..=count / OUTLIER_ONE_IN];
        let samples = &mut self.samples[..count];
        if self.highest > outage {
            for old in samples.iter_mut().filter(|old| **old > outage) {
                *old = sample;
            }
        }
        for &old in &*samples {
            if old > longest[0] {
                replace_least(longest, old);
            }
        }
        self.high = Some(longest[0]);
        self.highest = longest[longest.len() - 1];
    }

    /// Adds to every sample so far.
    pub fn shift(&mut self, by: Micros) {
        self.base += by;
    }

    pub fn high(&self) -> Option<Micros> {
        self.high.map(|high| self.base + Micros::from(high))
    }
}

/// Drops the first of some rising values, and puts a larger one where it belongs.
fn replace_least(rising: &mut [i32], value: i32) {
    let mut at = 0;
    while let Some(&next) = rising.get(at + 1).filter(|&&next| next < value) {
        rising[at] = next;
        at += 1;
    }
    rising[at] = value;
}

/// How much to add to `elapsed` to close `error`, without overshoot and by at most `percent`.
pub(super) fn stretch(error: Micros, elapsed: Micros, percent: i64) -> Micros {
    let most = elapsed.min(1 << 40) * percent / 100;
    (error.clamp(-SETTLING, SETTLING) * elapsed.min(SETTLING) / SETTLING).clamp(-most, most)
}

kept! {
    struct Transit {
        base in TIME, samples in -(1 << 30)..=1 << 30, seen in 0..=2 * SAMPLES as i64 - 1, high, highest
    }
}

#[cfg(test)]
#[test]
fn the_estimate_is_what_sorting_would_give() {
    let mut random = crate::Random::new(1);
    let mut transit = Transit::new();
    let mut recent = [0; SAMPLES];
    for n in 0..50_000 {
        let sample = match random.below(200) {
            0 => Micros::from(random.below(600_000)) - 300_000,
            _ => Micros::from(random.below(30)) * MILLISECOND,
        };
        // A clock that drifts makes each sample one of the longest.
        let sample = sample + (n as Micros % 5000) * (n as Micros / 5000) * 20;
        transit.push(sample);
        recent[n % SAMPLES] = sample;
        recent
            .iter_mut()
            .filter(|old| **old > sample + MAX_SPREAD)
            .for_each(|old| *old = sample);
        let mut sorted = recent;
        let count = SAMPLES.min(n + 1);
        sorted[..count].sort_unstable();
        assert_eq!(
            transit.high(),
            Some(sorted[count - 1 - count / OUTLIER_ONE_IN])
        );
    }
}
