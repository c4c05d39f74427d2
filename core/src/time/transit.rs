use super::{MILLISECOND, Micros};

const SAMPLES: usize = 64;
/// One packet in this many may take longer than the estimate.
const OUTLIER_ONE_IN: usize = 10;
/// Jitter beyond this is an outage, and no buffer should grow to cover it.
const MAX_SPREAD: Micros = 250 * MILLISECOND;
/// A steered clock closes its error with this time constant.
const SETTLING: Micros = 250 * MILLISECOND;

/// How long nearly all recent packets took, from one clock to another.
///
/// The clocks' difference is part of each sample, so neither needs to be known. Nor does steering
/// change a sample, which is why a correction that is still in flight is never made twice.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Transit {
    samples: [Micros; SAMPLES],
    seen: usize,
    high: Option<Micros>,
}

impl Transit {
    pub const fn new() -> Self {
        Self { samples: [0; SAMPLES], seen: 0, high: None }
    }

    pub fn push(&mut self, sample: Micros) {
        self.samples[self.seen % SAMPLES] = sample;
        self.seen = if self.seen + 1 == 2 * SAMPLES { SAMPLES } else { self.seen + 1 };

        let count = self.seen.min(SAMPLES);
        let mut longest = [Micros::MIN; SAMPLES / OUTLIER_ONE_IN + 1];
        let longest = &mut longest[..=count / OUTLIER_ONE_IN];
        let outage = sample + MAX_SPREAD;
        for old in &mut self.samples[..count] {
            if *old > outage {
                *old = sample;
            }
            if *old > longest[0] {
                replace_least(longest, *old);
            }
        }
        self.high = Some(longest[0]);
    }

    pub fn high(&self) -> Option<Micros> {
        self.high
    }
}

/// Drops the first of some rising values, and puts a larger one where it belongs.
#[inline(never)]
fn replace_least(rising: &mut [Micros], value: Micros) {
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
