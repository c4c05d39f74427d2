//! Reads the queue on one direction of a path, and the rate at which it delivers, from the times at
//! which packets arrive.

use crate::checkpoint::kept;
use crate::time::{MILLISECOND, Micros, SECOND};

/// A sample lasts this long, so that its least delay is free of jitter.
const SAMPLE: Micros = 120 * MILLISECOND;
/// Delay that varies by more than this is a queue, and not jitter.
const MOST_JITTER: Micros = 40 * MILLISECOND;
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

/// What a run of receipts shows. Rates are bytes a second.
pub(super) struct Sample {
    /// When its first packet was sent.
    pub began: Micros,
    /// The least that any packet waited, less what jitter explains.
    pub queue: Micros,
    pub sending: i64,
    pub delivering: i64,
}

pub(super) struct Delay {
    /// The round trip of the empty path, and its time one way, from our clock to the peer's.
    pub round_trip: Micros,
    one_way: Option<Micros>,
    /// How long the last packet waited on its way there, and its acknowledgement on the way back.
    waits: [Micros; 2],
    /// The first of those, without the packet's own time on the wire.
    queue: Micros,
    /// The smoothed difference between successive ones.
    pub jitter: Micros,
    /// The least wait in the running sample.
    least: Micros,

    /// The receipts that ended the last sample and the one before. Rates are measured over both.
    ends: [Option<Receipt>; 2],
}

impl Delay {
    /// `round_trip` is a first guess.
    pub const fn new(round_trip: Micros) -> Self {
        Self {
            round_trip,
            one_way: None,
            waits: [0; 2],
            queue: 0,
            jitter: 0,
            least: Micros::MAX,

            ends: [None; 2],
        }
    }

    /// How long an acknowledgement takes at present, but for any queue on the way there.
    pub fn feedback(&self) -> Micros {
        self.round_trip + self.waits[1]
    }

    /// About when a packet arrived on the peer's clock. Either way may have caused a change in its
    /// round trip, so each is given half.
    pub fn expected_arrival(&self, sent_at: Micros, round_trip: Micros) -> Micros {
        let excess = (round_trip - self.round_trip).max(0);
        let wait = self.waits[0] + (excess - self.waits[0] - self.waits[1]) / 2;
        sent_at + self.one_way.unwrap_or(0) + wait.max(0).min(excess)
    }

    pub fn restart_sample(&mut self) {
        self.ends = [None; 2];
    }

    /// Takes so much of the delay for the path's own, as after a change of route.
    pub fn accept(&mut self, delay: Micros) {
        self.round_trip += delay;
        self.one_way = self.one_way.map(|one_way| one_way + delay);
        self.waits[0] = (self.waits[0] - delay).max(0);
    }

    /// Takes a receipt on a path of about that `rate`, and returns the sample that it ends, if any.
    #[inline(never)]
    pub fn take(&mut self, receipt: Receipt, rate: i64) -> Option<Sample> {
        let one_way = receipt.arrived_at - receipt.sent_at;
        self.round_trip = self.round_trip.min(receipt.round_trip);
        // A packet cannot have waited longer than its round trip allows. That bound follows the drift
        // of the two clocks.
        let excess = receipt.round_trip - self.round_trip;
        let wait = self
            .one_way
            .map_or(excess, |least| (one_way - least).clamp(0, excess));
        self.one_way = Some(one_way - wait);
        self.waits = [wait, excess - wait];
        let on_the_wire = receipt.burst.saturating_sub(SMALL_PACKET) as i64 * SECOND / rate;
        let queue = (wait - on_the_wire).max(0);
        // Only falls count, since a growing queue gives none.
        let fall = core::mem::replace(&mut self.queue, queue) - queue;
        self.jitter += ((2 * fall).clamp(0, MOST_JITTER) - self.jitter) / 32;

        self.least = self.least.min(queue);

        let length = self.ends[0].map(|last| receipt.arrived_at - last.arrived_at);

        if length.is_some_and(|length| length < SAMPLE) {
            return None;
        }
        let [last, before] = self.ends;
        self.ends = [Some(receipt), last];

        let queue = core::mem::replace(&mut self.least, Micros::MAX) - self.jitter;
        let from = before.or(last)?;
        let bytes = i64::from(receipt.total.wrapping_sub(from.total));
        let rate_over = |time: Micros| bytes * SECOND / time.max(MILLISECOND);
        Some(Sample {
            began: last?.sent_at,
            queue,
            sending: rate_over(receipt.sent_at - from.sent_at),
            delivering: rate_over(receipt.arrived_at - from.arrived_at),
        })
    }
}

kept! {
    struct Receipt { sent_at in TIME, arrived_at in TIME, round_trip in SPAN, total, burst in 0..=1 << 20 }
    struct Delay {
        round_trip in SPAN, one_way in TIME, waits in SPAN, queue in SPAN, jitter in SPAN, least in -(1 << 60)..=i64::MAX,
         ends
    }
}
