//! Reads the queue on one direction of a path, and the rate at which it delivers, from the times at
//! which packets arrive.

use super::units::{BRIEF_MS, BRIEF_SECOND, Brief, brief, scale};
use crate::checkpoint::kept;
use crate::time::Micros;

/// A sample lasts this long, so that its least delay is free of jitter.
const SAMPLE: Brief = 120 * BRIEF_MS;
/// Delay that varies by more than this is a queue, and not jitter.
const MOST_JITTER: Brief = 40 * BRIEF_MS;
/// The least round trip has the time on the wire of about so many bytes.
const SMALL_PACKET: usize = 85;

/// What an acknowledgement says of one packet.
#[derive(Clone, Copy)]
pub(crate) struct Receipt {
    pub sent_at: Micros,
    /// On the peer's clock.
    pub arrived_at: Micros,
    /// Without the time for which the peer held it.
    pub round_trip: Micros,
    /// What [`sent`](super::Congestion::sent) returned for it.
    pub total: u32,
    /// Its bytes and those of the packets that left just before it, whose time on the wire is no
    /// standing queue.
    pub burst: usize,
}

/// The receipt that ends a sample. Its times are their low bits.
#[derive(Clone, Copy)]
struct Mark {
    sent_at: u32,
    arrived_at: u32,
    total: u32,
}

/// What a run of receipts shows. Rates are bytes a second.
pub(super) struct Sample {
    /// When its first packet was sent.
    pub began: Micros,
    /// The least that any packet waited, less what jitter explains.
    pub queue: Brief,
    pub sending: i32,
    pub delivering: i32,
}

pub(super) struct Delay {
    /// The round trip of the empty path, and its time one way, from our clock to the peer's.
    pub round_trip: Brief,
    one_way: Option<Micros>,
    /// How long the last packet waited on its way there, and its acknowledgement on the way back.
    waits: [Brief; 2],
    /// The first of those, without the packet's own time on the wire.
    queue: Brief,
    /// The smoothed difference between successive ones.
    pub jitter: Brief,
    /// The least wait in the running sample.
    least: Brief,
    /// The ends of the last sample and the one before. Rates are measured over both.
    ends: [Option<Mark>; 2],
}

impl Delay {
    /// `round_trip` is a first guess.
    pub const fn new(round_trip: Brief) -> Self {
        Self {
            round_trip,
            one_way: None,
            waits: [0; 2],
            queue: 0,
            jitter: 0,
            least: Brief::MAX,
            ends: [None; 2],
        }
    }

    /// How long an acknowledgement takes at present, but for any queue on the way there.
    pub fn feedback(&self) -> Brief {
        self.round_trip + self.waits[1]
    }

    /// About when a packet arrived on the peer's clock. Either way may have caused a change in its
    /// round trip, so each is given half.
    pub fn expected_arrival(&self, sent_at: Micros, round_trip: Micros) -> Micros {
        let excess = (brief(round_trip) - self.round_trip).max(0);
        let wait = self.waits[0] + (excess - self.waits[0] - self.waits[1]) / 2;
        sent_at + self.one_way.unwrap_or(0) + Micros::from(wait.max(0).min(excess))
    }

    pub fn restart_sample(&mut self) {
        self.ends = [None; 2];
    }

    /// Takes so much of the delay for the path's own, as after a change of route.
    pub fn accept(&mut self, delay: Brief) {
        self.round_trip = brief((self.round_trip + delay).into());
        self.one_way = self.one_way.map(|one_way| one_way + Micros::from(delay));
        self.waits[0] = (self.waits[0] - delay).max(0);
    }

    /// Takes a receipt on a path of about that `rate`, and returns the sample that it ends, if any.
    #[inline(never)]
    pub fn take(&mut self, receipt: &Receipt, rate: i32) -> Option<Sample> {
        let one_way = receipt.arrived_at - receipt.sent_at;
        let round_trip = brief(receipt.round_trip);
        self.round_trip = self.round_trip.min(round_trip);
        // A packet cannot have waited longer than its round trip allows. That bound follows the drift
        // of the two clocks.
        let excess = round_trip - self.round_trip;
        let wait = self
            .one_way
            .map_or(excess, |least| brief(one_way - least).min(excess));
        self.one_way = Some(one_way - Micros::from(wait));
        self.waits = [wait, excess - wait];

        let bytes = receipt.burst.saturating_sub(SMALL_PACKET) as i32;
        let queue = (wait - scale(bytes, BRIEF_SECOND, rate)).max(0);
        // Only falls count, since a growing queue gives none.
        let fall = core::mem::replace(&mut self.queue, queue) - queue;
        self.jitter += ((2 * fall).clamp(0, MOST_JITTER) - self.jitter) / 32;
        self.least = self.least.min(queue);

        let end = Mark {
            sent_at: receipt.sent_at as u32,
            arrived_at: receipt.arrived_at as u32,
            total: receipt.total,
        };
        let since = |earlier: u32, later: u32| later.wrapping_sub(earlier) as i32;
        let [last, before] = self.ends;
        if last.is_some_and(|last| since(last.arrived_at, end.arrived_at) < SAMPLE) {
            return None;
        }
        self.ends = [Some(end), last];
        let queue = core::mem::replace(&mut self.least, Brief::MAX) - self.jitter;
        let from = before.or(last)?;
        let bytes = since(from.total, end.total);
        let rate_over = |time: Brief| scale(bytes, BRIEF_SECOND, time.max(BRIEF_MS));
        Some(Sample {
            began: receipt.sent_at - Micros::from(since(last?.sent_at, end.sent_at)),
            queue,
            sending: rate_over(since(from.sent_at, end.sent_at)),
            delivering: rate_over(since(from.arrived_at, end.arrived_at)),
        })
    }
}

kept! {
    struct Mark { sent_at, arrived_at, total }
    struct Delay {
        round_trip in super::units::RANGE, one_way in TIME, waits in super::units::RANGE,
        queue in super::units::RANGE, jitter in 0..=MOST_JITTER.into(), least in 0..=Brief::MAX.into(), ends
    }
}
