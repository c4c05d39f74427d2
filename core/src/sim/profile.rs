use super::{Capacity, Trace};
use crate::Error;
use crate::time::{MILLISECOND, Micros, SECOND};

/// How bad a link is. Times are for the round trip, and each direction takes half.
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
pub struct LinkProfile {
    /// The mean round trip.
    pub rtt: Micros,
    /// The round trip varies evenly by up to this much either way.
    pub jitter: Micros,
    /// The share of packets lost in each direction.
    pub loss: f32,
    /// How many packets are lost in a row, on average. At 1, losses are independent.
    pub burst: f32,
    /// The share of packets that arrive twice.
    pub duplicates: f32,
    /// The share of packets held back by up to 100 ms more, for later ones to overtake.
    pub reordering: f32,
    /// A recording, whose delays and losses come on top of the rest.
    pub trace: Option<Trace>,
    /// The bits a second that each direction carries, counting 53 bytes of headers for each packet.
    pub bandwidth: Option<u64>,
    /// That bandwidth wanders and stalls as a radio's does, in each direction by itself.
    pub fading: bool,
    /// A recording of what the link carries, in place of a bandwidth.
    pub capacity: Option<Capacity>,
    /// The bytes that can wait for either. A packet that finds more waiting is lost.
    pub queue: usize,
    /// The largest packet that passes, in bytes.
    pub mtu: Option<usize>,
    /// As over TCP, nothing is lost, doubled or overtaken: a loss is sent again, and holds up all
    /// behind it.
    pub tcp: bool,
}

impl LinkProfile {
    /// No delay and no fault.
    pub const PERFECT: Self = Self::new(0);
    /// 60 ms.
    pub const CLEAN: Self = Self::new(60 * MILLISECOND);
    /// 100 ± 20 ms and 5% loss.
    pub const LOSSY: Self = Self::new(100 * MILLISECOND)
        .jitter(20 * MILLISECOND)
        .loss(0.05);
    /// 150 ± 40 ms and 5% loss, in bursts of four.
    pub const BURSTY: Self = Self::new(150 * MILLISECOND)
        .jitter(40 * MILLISECOND)
        .loss(0.05)
        .burst(4.0);
    /// 300 ± 100 ms, 20% loss in bursts of two, 10% duplicates and 10% reordering.
    pub const AWFUL: Self = Self::new(300 * MILLISECOND)
        .jitter(100 * MILLISECOND)
        .loss(0.2)
        .burst(2.0)
        .duplicates(0.1)
        .reordering(0.1);
    /// 100 ms and 64 kbit/s, behind a queue of four seconds.
    pub const NARROW: Self = Self::new(100 * MILLISECOND).bandwidth(64_000).queue(32_000);
    /// 50 ms and about 4 Mbit/s that fade and stall, behind a deep queue.
    pub const CELLULAR: Self = Self::new(50 * MILLISECOND)
        .bandwidth(4_000_000)
        .fading(true)
        .queue(1_000_000);
    /// The names that [`named`](Self::named) knows.
    pub const NAMES: &[&str] = &[
        "perfect", "clean", "lossy", "bursty", "awful", "narrow", "cellular",
    ];

    /// A link with that round trip and no fault.
    pub const fn new(rtt: Micros) -> Self {
        Self {
            rtt,
            jitter: 0,
            loss: 0.0,
            burst: 1.0,
            duplicates: 0.0,
            reordering: 0.0,
            trace: None,
            bandwidth: None,
            fading: false,
            capacity: None,
            queue: 64_000,
            mtu: None,
            tcp: false,
        }
    }

    /// One of the constants above, by its name in lower case.
    pub fn named(name: &str) -> Option<Self> {
        let profiles = [
            Self::PERFECT,
            Self::CLEAN,
            Self::LOSSY,
            Self::BURSTY,
            Self::AWFUL,
            Self::NARROW,
            Self::CELLULAR,
        ];
        Self::NAMES
            .iter()
            .zip(profiles)
            .find(|(known, _)| **known == name)
            .map(|(_, profile)| profile)
    }

    /// A link that replays a recording, over and over.
    pub fn from_trace(trace: Trace) -> Self {
        Self {
            trace: Some(trace),
            ..Self::PERFECT
        }
    }

    /// Sets [`jitter`](field@Self::jitter).
    pub const fn jitter(mut self, jitter: Micros) -> Self {
        self.jitter = jitter;
        self
    }

    /// Sets [`loss`](field@Self::loss).
    pub const fn loss(mut self, share: f32) -> Self {
        self.loss = share;
        self
    }

    /// Sets [`burst`](field@Self::burst).
    pub const fn burst(mut self, packets: f32) -> Self {
        self.burst = packets;
        self
    }

    /// Sets [`duplicates`](field@Self::duplicates).
    pub const fn duplicates(mut self, share: f32) -> Self {
        self.duplicates = share;
        self
    }

    /// Sets [`reordering`](field@Self::reordering).
    pub const fn reordering(mut self, share: f32) -> Self {
        self.reordering = share;
        self
    }

    /// Sets [`bandwidth`](field@Self::bandwidth).
    pub const fn bandwidth(mut self, bits_per_second: u64) -> Self {
        self.bandwidth = Some(bits_per_second);
        self
    }

    /// Sets [`fading`](field@Self::fading).
    pub const fn fading(mut self, on: bool) -> Self {
        self.fading = on;
        self
    }

    /// Sets [`capacity`](field@Self::capacity).
    pub fn capacity(self, capacity: Capacity) -> Self {
        Self {
            capacity: Some(capacity),
            ..self
        }
    }

    /// Sets [`queue`](field@Self::queue).
    pub const fn queue(mut self, bytes: usize) -> Self {
        self.queue = bytes;
        self
    }

    /// Sets [`mtu`](field@Self::mtu).
    pub const fn mtu(mut self, bytes: usize) -> Self {
        self.mtu = Some(bytes);
        self
    }

    /// Sets [`tcp`](field@Self::tcp).
    pub const fn tcp(mut self, on: bool) -> Self {
        self.tcp = on;
        self
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        for (name, time) in [("a link's rtt", self.rtt), ("a link's jitter", self.jitter)] {
            Error::require(
                (0..=3600 * SECOND).contains(&time),
                name,
                "from zero to an hour",
            )?;
        }
        let shares = [
            ("a link's loss", self.loss),
            ("a link's duplicates", self.duplicates),
            ("a link's reordering", self.reordering),
        ];
        for (name, share) in shares {
            Error::require((0.0..=1.0).contains(&share), name, "a share from 0 to 1")?;
        }
        Error::require(
            self.bandwidth
                .is_none_or(|bits| (1..=1 << 40).contains(&bits)),
            "a link's bandwidth",
            "from 1 to 2^40 bits a second",
        )?;
        Error::require(
            !self.fading || self.bandwidth.is_some() || self.capacity.is_some(),
            "a link that is fading",
            "given a bandwidth",
        )?;
        Error::require(self.mtu != Some(0), "a link's mtu", "at least 1 byte")?;
        Error::require(
            (1.0..=1e6).contains(&self.burst),
            "a link's burst",
            "1 or more",
        )
    }
}
