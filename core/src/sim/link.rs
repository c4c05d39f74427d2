use alloc::collections::VecDeque;
use alloc::vec::Vec;

use super::LinkProfile;
use super::capacity::Fading;
use crate::connection::OVERHEAD;
use crate::reflect::statistics;
use crate::time::{MILLISECOND, Micros, SECOND, bounded};
use crate::{Error, Random};

/// More packets than this in flight are dropped, as by a router's full queue.
const MAX_IN_FLIGHT: usize = 65_536;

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
    /// When the last packet will have left the queue.
    free_at: Micros,
    queue_delay: Micros,
    /// When each packet in the queue will have left it, and its bytes. Only a capacity that varies needs this.
    queued: VecDeque<(Micros, usize)>,
    queued_bytes: usize,
    fading: Fading,
    /// As for [`Capacity::pass`](super::Capacity).
    capacity_used: i64,
    /// Over TCP: the packets that wait for a lost one before them to be sent again, and when that
    /// is next tried.
    stalled: VecDeque<Vec<u8>>,
    retry_at: Micros,
    in_flight: VecDeque<(Micros, Vec<u8>)>,
    /// Buffers are reused, so a steady link allocates nothing. The last holds the packet just
    /// received.
    spare: Vec<Vec<u8>>,
    stats: LinkStats,
}

impl Link {
    /// An empty link.
    pub fn new(profile: LinkProfile, seed: u64) -> Result<Self, Error> {
        profile.check()?;
        let random = Random::new(seed);
        let in_flight = VecDeque::new();
        let stats = LinkStats::default();
        Ok(Self {
            profile,
            random,
            began: None,
            was_lost: false,
            to_lose: 0,
            free_at: Micros::MIN,
            queue_delay: 0,
            queued: VecDeque::new(),
            queued_bytes: 0,
            fading: Fading::default(),
            capacity_used: 0,
            stalled: VecDeque::new(),
            retry_at: 0,
            in_flight,
            spare: Vec::new(),
            stats,
        })
    }

    /// Changes the link for packets sent from now on.
    pub fn set_profile(&mut self, profile: LinkProfile) -> Result<(), Error> {
        profile.check()?;
        if profile.capacity != self.profile.capacity {
            self.capacity_used = 0;
        }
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
        if !self.profile.tcp {
            let is_too_large = self.profile.mtu.is_some_and(|mtu| packet.len() > mtu);
            let has_passed = !is_too_large && self.carry(now, packet);
            self.stats.lost += u64::from(!has_passed);
        } else if self.stalled.len() >= MAX_IN_FLIGHT {
            self.stats.lost += 1;
        } else if !self.stalled.is_empty() || !self.carry(now, packet) {
            self.stall(now, packet);
        }
    }

    /// Holds a packet until the first of those held gets through. A sender of TCP learns of a loss
    /// a round trip after it. Here it tries again only as it sends, which a game does many times a
    /// second.
    fn stall(&mut self, now: Micros, packet: &[u8]) {
        let wait = self.profile.rtt.max(10 * MILLISECOND);
        if self.stalled.is_empty() {
            self.retry_at = now + wait;
        }
        self.stalled.push_back(packet.to_vec());
        if now < self.retry_at {
            return;
        }
        self.retry_at = now + wait;
        if !self.loses_at(now) {
            while let Some(packet) = self.stalled.pop_front() {
                self.enqueue(now, &packet);
            }
        }
    }

    /// Returns false if the packet is lost.
    fn carry(&mut self, now: Micros, packet: &[u8]) -> bool {
        let overflows = !self.profile.tcp && self.waiting(now) > self.profile.queue as f64;
        let passes = !self.loses_at(now) && !overflows && self.in_flight.len() < MAX_IN_FLIGHT;
        if passes {
            self.enqueue(now, packet);
        }
        passes
    }

    /// The bytes that have yet to leave the queue.
    fn waiting(&mut self, now: Micros) -> f64 {
        while let Some(&(_, bytes)) = self.queued.front().filter(|&&(left, _)| left <= now) {
            self.queued_bytes -= bytes;
            self.queued.pop_front();
        }
        match self.profile.bandwidth {
            _ if self.varies() => self.queued_bytes as f64,
            rate => self.free_at.saturating_sub(now).max(0) as f64 * rate.unwrap_or(0) as f64 / 8e6,
        }
    }

    fn varies(&self) -> bool {
        self.profile.fading || self.profile.capacity.is_some()
    }

    /// Puts so many bytes into the queue, and notes when they will have left it.
    fn wait_for_bandwidth(&mut self, now: Micros, bytes: usize) {
        self.queue_delay = self.free_at.saturating_sub(now).max(0);
        let began = *self.began.get_or_insert(now);
        let turn = (now + self.queue_delay - began).max(0);
        let bits = 8 * bytes as i64;
        let left = match (&self.profile.capacity, self.profile.bandwidth) {
            (Some(capacity), _) => capacity.pass(turn, bytes, &mut self.capacity_used),
            (None, Some(rate)) if self.profile.fading => {
                self.fading.pass(turn, bits, rate, &mut self.random)
            }
            (None, rate) => turn + rate.map_or(0, |rate| bits * SECOND / rate as i64),
        };
        self.free_at = bounded(now + self.queue_delay + (left - turn));
        if self.varies() && !self.profile.tcp {
            self.queued.push_back((self.free_at, bytes));
            self.queued_bytes += bytes;
        }
    }

    /// The round trip that the trace adds at that time, or none if it loses the packet.
    fn recorded(&mut self, now: Micros) -> Option<Micros> {
        let since = now - *self.began.get_or_insert(now);
        self.profile
            .trace
            .as_ref()
            .map_or(Some(0), |trace| trace.rtt_at(since))
    }

    fn loses_at(&mut self, now: Micros) -> bool {
        self.loses() | self.recorded(now).is_none()
    }

    fn enqueue(&mut self, now: Micros, packet: &[u8]) {
        let LinkProfile {
            rtt,
            jitter,
            duplicates,
            reordering,
            tcp,
            ..
        } = self.profile;
        self.wait_for_bandwidth(now, packet.len() + OVERHEAD);
        let rtt = rtt + self.recorded(now).unwrap_or(0);
        for _ in 0..=u8::from(self.random.fraction() < duplicates && !tcp) {
            let jitter = (self.random.between(-1.0, 1.0) * jitter as f32) as Micros;
            let held = if self.random.fraction() < reordering {
                self.random.below(100_000)
            } else {
                0
            };
            let earliest = self
                .in_flight
                .back()
                .filter(|_| tcp)
                .map_or(now, |(last, _)| *last);
            let arrival =
                earliest.max(self.free_at + (rtt + jitter).max(0) / 2 + Micros::from(held));
            let mut buffer = self.spare.pop().unwrap_or_default();
            buffer.clear();
            buffer.extend_from_slice(packet);
            self.in_flight.insert(
                self.in_flight
                    .partition_point(|(other, _)| *other <= arrival),
                (arrival, buffer),
            );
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

    /// How long the last packet that it took had to wait for the bandwidth.
    pub fn queue_delay(&self) -> Micros {
        self.queue_delay
    }

    /// What it has carried.
    pub fn stats(&self) -> LinkStats {
        self.stats
    }

    /// A two-state chain whose long-run share of losses is `loss`, in runs of `burst` on average.
    fn loses(&mut self) -> bool {
        let LinkProfile { loss, burst, .. } = self.profile;
        let ends = (1.0 / burst).min(1.0 - loss);
        let chance = if self.was_lost || loss == 1.0 {
            1.0 - ends
        } else {
            ends * loss / (1.0 - loss)
        };
        self.was_lost = loss > 0.0 && self.random.fraction() < chance;
        let is_forced = self.to_lose > 0;
        self.to_lose -= u32::from(is_forced);
        self.was_lost || is_forced
    }
}
