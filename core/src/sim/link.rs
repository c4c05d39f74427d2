use alloc::collections::VecDeque;
use alloc::vec::Vec;

use super::Trace;
use crate::reflect::statistics;
use crate::time::{MILLISECOND, Micros, SECOND, bounded};
use crate::{Error, Random};

/// More packets than this in flight are dropped, as by a router's full queue.
const MAX_IN_FLIGHT: usize = 65_536;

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
}

impl LinkProfile {
    /// No delay and no fault.
    pub const PERFECT: Self = Self::new(0);
    /// 60 ms.
    pub const CLEAN: Self = Self::new(60 * MILLISECOND);
    /// 100 ± 20 ms and 5% loss.
    pub const LOSSY: Self = Self::new(100 * MILLISECOND).jitter(20 * MILLISECOND).loss(0.05);
    /// 150 ± 40 ms and 5% loss, in bursts of four.
    pub const BURSTY: Self = Self::new(150 * MILLISECOND).jitter(40 * MILLISECOND).loss(0.05).burst(4.0);
    /// 300 ± 100 ms, 20% loss in bursts of two, 10% duplicates and 10% reordering.
    pub const AWFUL: Self = Self::new(300 * MILLISECOND)
        .jitter(100 * MILLISECOND)
        .loss(0.2)
        .burst(2.0)
        .duplicates(0.1)
        .reordering(0.1);
    /// The names that [`named`](Self::named) knows.
    pub const NAMES: &[&str] = &["perfect", "clean", "lossy", "bursty", "awful"];

    /// A link with that round trip and no fault.
    pub const fn new(rtt: Micros) -> Self {
        Self { rtt, jitter: 0, loss: 0.0, burst: 1.0, duplicates: 0.0, reordering: 0.0, trace: None }
    }

    /// One of the constants above, by its name in lower case.
    pub fn named(name: &str) -> Option<Self> {
        let profiles = [Self::PERFECT, Self::CLEAN, Self::LOSSY, Self::BURSTY, Self::AWFUL];
        Self::NAMES.iter().zip(profiles).find(|(known, _)| **known == name).map(|(_, profile)| profile)
    }

    /// A link that replays a recording, over and over.
    pub fn from_trace(trace: Trace) -> Self {
        Self { trace: Some(trace), ..Self::PERFECT }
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

    fn check(&self) -> Result<(), Error> {
        for (name, time) in [("a link's rtt", self.rtt), ("a link's jitter", self.jitter)] {
            Error::require((0..=3600 * SECOND).contains(&time), name, "from zero to an hour")?;
        }
        let shares = [
            ("a link's loss", self.loss),
            ("a link's duplicates", self.duplicates),
            ("a link's reordering", self.reordering),
        ];
        for (name, share) in shares {
            Error::require((0.0..=1.0).contains(&share), name, "a share from 0 to 1")?;
        }
        Error::require((1.0..=1e6).contains(&self.burst), "a link's burst", "1 or more")
    }
}

statistics! {
    /// What a [`Link`] has carried.
    #[derive(Eq)]
    LinkStats {
        /// Packets given to it.
        packets: u64,
        /// Their bytes.
        bytes: u64,
        /// Those that it lost.
        lost: u64,
        /// The largest one's bytes.
        largest: usize,
    }
}

/// One direction of a bad network. The same seed gives the same faults.
///
/// ```
/// use foretick::sim::{Link, LinkProfile};
///
/// let mut link = Link::new(LinkProfile::CLEAN, 1)?;
/// link.send(0, b"hello");
/// assert_eq!(link.receive(29_999), None);
/// assert_eq!(link.receive(50_000), Some((30_000, &b"hello"[..])));
/// # Ok::<(), foretick::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Link {
    profile: LinkProfile,
    random: Random,
    /// When the first packet was sent, which is where a trace begins.
    began: Option<Micros>,
    was_lost: bool,
    to_lose: u32,
    in_flight: VecDeque<(Micros, Vec<u8>)>,
    /// Buffers are reused, so a steady link allocates nothing. The last holds the packet just received.
    spare: Vec<Vec<u8>>,
    stats: LinkStats,
}

impl Link {
    /// An empty link.
    pub fn new(profile: LinkProfile, seed: u64) -> Result<Self, Error> {
        profile.check()?;
        let (random, in_flight, stats) = (Random::new(seed), VecDeque::new(), LinkStats::default());
        Ok(Self {
            profile,
            random,
            began: None,
            was_lost: false,
            to_lose: 0,
            in_flight,
            spare: Vec::new(),
            stats,
        })
    }

    /// Changes the link for packets sent from now on.
    pub fn set_profile(&mut self, profile: LinkProfile) -> Result<(), Error> {
        profile.check()?;
        self.profile = profile;
        Ok(())
    }

    /// Loses the next so many packets, whatever the profile.
    pub fn lose_next(&mut self, packets: u32) {
        self.to_lose = packets;
    }

    /// Puts a packet on its way at `now`.
    pub fn send(&mut self, now: Micros, packet: &[u8]) {
        self.stats.packets += 1;
        self.stats.bytes += packet.len() as u64;
        self.stats.largest = self.stats.largest.max(packet.len());
        let now = bounded(now);
        let since = now - *self.began.get_or_insert(now);
        let recorded = self.profile.trace.as_ref().map_or(Some(0), |trace| trace.rtt_at(since));
        let is_lost = self.loses() || self.in_flight.len() >= MAX_IN_FLIGHT;
        let Some(recorded) = recorded.filter(|_| !is_lost) else {
            self.stats.lost += 1;
            return;
        };
        for _ in 0..=u8::from(self.random.fraction() < self.profile.duplicates) {
            let jitter = (self.random.between(-1.0, 1.0) * self.profile.jitter as f32) as Micros;
            let held =
                if self.random.fraction() < self.profile.reordering { self.random.below(100_000) } else { 0 };
            let arrival = now + (recorded + self.profile.rtt + jitter).max(0) / 2 + Micros::from(held);
            let mut buffer = self.spare.pop().unwrap_or_default();
            buffer.clear();
            buffer.extend_from_slice(packet);
            self.in_flight
                .insert(self.in_flight.partition_point(|(other, _)| *other <= arrival), (arrival, buffer));
        }
    }

    /// When the next packet arrives.
    pub fn next_arrival(&self) -> Option<Micros> {
        self.in_flight.front().map(|(arrival, _)| *arrival)
    }

    /// The next packet that has arrived by `now`, with when it did.
    pub fn receive(&mut self, now: Micros) -> Option<(Micros, &[u8])> {
        self.next_arrival().filter(|&arrival| arrival <= now)?;
        let (arrival, packet) = self.in_flight.pop_front()?;
        self.spare.push(packet);
        Some((arrival, self.spare.last()?))
    }

    /// What it has carried.
    pub fn stats(&self) -> LinkStats {
        self.stats
    }

    /// A two-state chain whose long-run share of losses is `loss`, in runs of `burst` on average.
    fn loses(&mut self) -> bool {
        let LinkProfile { loss, burst, .. } = self.profile;
        let ends = (1.0 / burst).min(1.0 - loss);
        let chance = if self.was_lost || loss == 1.0 { 1.0 - ends } else { ends * loss / (1.0 - loss) };
        self.was_lost = loss > 0.0 && self.random.fraction() < chance;
        let is_forced = self.to_lose > 0;
        self.to_lose -= u32::from(is_forced);
        self.was_lost || is_forced
    }
}
