//! Tells a queue that overflows from a link that loses packets at random. A shallow queue adds no
//! delay, so loss is all that shows of it; but only an overflow ends when less is sent.

use crate::checkpoint::kept;
use crate::time::{MILLISECOND, Micros, SECOND};

/// The share of packets that may be lost beyond the link's usual share.
const MARGIN: f32 = 0.1;
/// The least and the most that a link is taken to lose by itself.
const LEAST_NOISE: f32 = 0.05;
const MOST_NOISE: f32 = 0.4;
/// A run of losses counts for no more than so many, since a burst or an outage is no overflow.
const LONGEST_RUN: u32 = 3;
/// A sample has at least so many packets, and lasts at least so long.
const SAMPLE_PACKETS: u32 = 16;
const SAMPLE_TIME: Micros = 300 * MILLISECOND;

/// What became of one packet.
#[derive(Clone, Copy)]
pub(crate) struct Fate {
    pub sent_at: Micros,
    pub bytes: usize,
    pub is_lost: bool,
}

/// Where the sender's rate stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// No capacity is known, or the sender is far from it.
    Free,
    Below,
    Above,
}

pub(super) enum Verdict {
    Fine,
    /// The path carries only so many bytes a second.
    Overflow(i64),
    /// The loss that caused the last cut has gone on, so it is the link's own.
    Noise,
}

/// Packets counted after the alarm. Those that raised it would overstate the loss.
#[derive(Clone, Copy, Default)]
struct Sample {
    began: Micros,
    packets: u32,
    lost: u32,
    delivered_bytes: usize,
}

pub(super) struct Loss {
    /// The share that the link loses however little is sent.
    noise: f32,
    /// How many more packets were lost than `noise` and the margin allow, since there were none.
    excess: f32,
    run: u32,
    sample: Option<Sample>,
    /// When the last cut was, and the share lost that caused it.
    cut: Option<(Micros, f32)>,
}

impl Loss {
    pub const fn new() -> Self {
        Self {
            noise: LEAST_NOISE,
            excess: 0.0,
            run: 0,
            sample: None,
            cut: None,
        }
    }

    /// Whether the path may not be taking the present rate.
    pub fn is_suspect(&self) -> bool {
        self.excess > 2.0 || self.sample.is_some()
    }

    pub fn settle(&mut self, now: Micros, fate: Fate, standing: Standing) -> Verdict {
        if self.cut.is_some_and(|(at, _)| fate.sent_at < at) {
            return Verdict::Fine;
        }
        self.run = if fate.is_lost { self.run + 1 } else { 0 };
        let is_counted = self.run <= LONGEST_RUN;
        let Some(sample) = &mut self.sample else {
            if is_counted {
                self.watch(fate, standing);
            }
            return Verdict::Fine;
        };
        if sample.packets < SAMPLE_PACKETS || fate.sent_at - sample.began < SAMPLE_TIME {
            sample.packets += u32::from(is_counted);
            sample.lost += u32::from(is_counted && fate.is_lost);
            sample.delivered_bytes += if fate.is_lost { 0 } else { fate.bytes };
            return Verdict::Fine;
        }

        let share = sample.lost as f32 / sample.packets as f32;
        let delivered = sample.delivered_bytes as i64 * SECOND / (fate.sent_at - sample.began);
        let is_unhelped = standing == Standing::Below
            && self
                .cut
                .take()
                .is_some_and(|(_, before)| share > before / 2.0);
        self.sample = None;
        if share <= self.noise + MARGIN {
            Verdict::Fine
        } else if is_unhelped && share < MOST_NOISE + MARGIN {
            self.noise = share.min(MOST_NOISE);
            Verdict::Noise
        } else {
            self.cut = Some((now, share));
            Verdict::Overflow((delivered as f32 / (1.0 - self.noise + LEAST_NOISE)) as i64)
        }
    }

    /// Begins a sample once too many are lost.
    fn watch(&mut self, fate: Fate, standing: Standing) {
        let lost = f32::from(u8::from(fate.is_lost));
        // Loss below a known capacity is the link's own. Elsewhere it may not be, so the estimate
        // leans down.
        let learnt = self.noise + (lost - self.noise) / 128.0;
        self.noise = match standing {
            Standing::Below => learnt,
            _ if self.excess > 2.0 => self.noise,
            _ => learnt - 0.0002,
        }
        .clamp(LEAST_NOISE, MOST_NOISE);
        self.excess = (self.excess + lost - self.noise - MARGIN).max(0.0);
        if self.excess > if standing == Standing::Free { 8.0 } else { 3.0 } {
            self.excess = 0.0;
            self.sample = Some(Sample {
                began: fate.sent_at,
                ..Sample::default()
            });
        }
    }
}

kept! {
    struct Sample { began, packets, lost, delivered_bytes }
    struct Loss { noise, excess, run, sample, cut }
}
