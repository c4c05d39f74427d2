use alloc::vec::Vec;

use crate::Error;
use crate::time::{Micros, SECOND};

/// A recording of a real link: round trips over time, with none for a loss.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Trace {
    /// Times count from the first sample.
    samples: Vec<(Micros, Option<Micros>)>,
    pub(crate) assumed_interval: Option<Micros>,
}

impl Trace {
    /// From times that never decrease, each with its round trip.
    pub fn new(samples: impl IntoIterator<Item = (Micros, Option<Micros>)>) -> Result<Self, Error> {
        let mut samples: Vec<_> = samples
            .into_iter()
            .map(|(time, rtt)| (crate::time::bounded(time), rtt))
            .collect();
        Error::require(
            samples.iter().any(|(_, rtt)| rtt.is_some()),
            "a trace",
            "given at least one round trip",
        )?;
        Error::require(
            samples.is_sorted_by_key(|(time, _)| *time),
            "a trace's times",
            "in rising order",
        )?;
        let is_sane = samples
            .iter()
            .filter_map(|(_, rtt)| *rtt)
            .all(|rtt| (0..=3600 * SECOND).contains(&rtt));
        Error::require(is_sane, "a trace's round trips", "from zero to an hour")?;
        let first = samples[0].0;
        samples.iter_mut().for_each(|(time, _)| *time -= first);
        Ok(Self {
            samples,
            assumed_interval: None,
        })
    }

    /// The samples, with times counted from the first.
    pub fn samples(&self) -> &[(Micros, Option<Micros>)] {
        &self.samples
    }

    /// If it was read from a file that says nothing of when its probes were sent: how far apart they
    /// were taken to be.
    pub fn assumed_interval(&self) -> Option<Micros> {
        self.assumed_interval
    }

    /// The round trip at `time`, or none for a loss. A sample holds until the next, and the trace
    /// repeats.
    pub fn rtt_at(&self, time: Micros) -> Option<Micros> {
        let last = self.samples.last()?.0;
        let period = last + (last / (self.samples.len() as Micros - 1).max(1)).max(1);
        self.samples[self
            .samples
            .partition_point(|(at, _)| *at <= time.rem_euclid(period))
            - 1]
        .1
    }

    /// The round trip that this share of those measured does not exceed: 0.5 gives the median.
    pub fn quantile(&self, share: f64) -> Micros {
        let mut rtts: Vec<_> = self.samples.iter().filter_map(|(_, rtt)| *rtt).collect();
        let rank = (libm::ceil(share.clamp(0.0, 1.0) * rtts.len() as f64) as usize).max(1) - 1;
        *rtts.select_nth_unstable(rank).1
    }

    /// The share of samples that are losses.
    pub fn loss(&self) -> f64 {
        self.samples.iter().filter(|(_, rtt)| rtt.is_none()).count() as f64
            / self.samples.len() as f64
    }
}
