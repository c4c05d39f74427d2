//! Reads the queue on a path, and the rate at which it delivers, from the times of
//! acknowledgements.

use heapless::Vec;

use crate::checkpoint::kept;
use crate::time::{MILLISECOND, Micros, SECOND};

/// A window lasts at least this long and has this many receipts, so that its least delay is free of
/// jitter.
const WINDOW: Micros = 100 * MILLISECOND;
const WINDOW_RECEIPTS: u32 = 3;
/// A queue that has stood for this long, or is this long, is no spike.
const LASTING: Micros = SECOND;
/// The base may have been measured while the link was faster, so only so many bytes are taken to be
/// in it.
const MOST_BASE_BURST: usize = 100;
/// A queue no longer than this is none.
const CLEAR: Micros = 20 * MILLISECOND;
/// A queue that gains this much at once may be a stall.
const JUMP: Micros = 50 * MILLISECOND;
/// A queue that gains this much from one window to the next is growing.
const RISE: Micros = 10 * MILLISECOND;

/// What an acknowledgement says of one packet.
#[derive(Clone, Copy)]
pub(crate) struct Receipt {
    pub sent_at: Micros,
    /// When it arrived, on any clock, or else when its acknowledgement would have if sent at once.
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
pub(super) struct Window {
    /// When its first packet was sent.
    pub began: Micros,
    /// The least that any packet waited, less what jitter explains.
    pub queue: Micros,
    pub is_rising: bool,
    pub is_falling: bool,
    /// The base has just fallen, so a queue that it hid may still be draining.
    pub has_new_base: bool,
    /// The delay rose at once and has stayed just there, as with a longer route. A queue would
    /// drift.
    pub is_step: bool,
    /// The queue keeps growing or stays, as a spike of the link's own does not.
    pub is_lasting: bool,
    pub sending: i64,
    pub delivering: i64,
}

pub(super) struct Delay {
    /// The least round trip and one-way time. Either alone can mislead: the first includes the
    /// queue of the way back, and the second the drift of two clocks.
    base: [Micros; 2],
    /// The same within the running window, and within the last one.
    least: [Micros; 2],
    last_least: [Micros; 2],
    /// The burst that had the least round trip. Its own time on the wire is part of that.
    base_burst: usize,
    /// The least round trip as of the last window.
    last_base: Micros,
    first_guess: Micros,
    /// The smoothed difference between successive round trips.
    pub jitter: Micros,
    last_round_trip: Option<Micros>,
    /// The receipts that ended the last window and the one before. Rates are measured over both.
    ends: [Option<Receipt>; 2],
    receipts: u32,
    last_queue: Micros,
    rises: u32,
    /// When the last window without a queue ended.
    last_clear: Micros,
    /// The queue in the first few windows since then.
    first_queues: Vec<Micros, 4>,
}

impl Delay {
    pub const fn new(first_guess: Micros) -> Self {
        let unknown = [Micros::MAX; 2];
        Self {
            base: unknown,
            least: unknown,
            last_least: unknown,
            base_burst: 0,
            last_base: 0,
            first_guess,
            jitter: 0,
            last_round_trip: None,
            ends: [None; 2],
            receipts: 0,
            last_queue: 0,
            rises: 0,
            last_clear: 0,
            first_queues: Vec::new(),
        }
    }

    /// The round trip of the empty path.
    pub fn round_trip(&self) -> Micros {
        if self.base[0] == Micros::MAX {
            self.first_guess
        } else {
            self.base[0]
        }
    }

    pub fn restart_window(&mut self) {
        self.ends = [None; 2];
    }

    /// Takes the last window's delay for the path's own, as after a change of route.
    pub fn accept_as_base(&mut self) {
        self.base = self.last_least;
    }

    /// Takes a receipt, and returns the window that it ends, if any.
    #[inline(never)]
    pub fn sample(&mut self, receipt: Receipt, capacity: Option<i64>) -> Option<Window> {
        if receipt.round_trip < self.base[0] {
            self.base_burst = receipt.burst.min(MOST_BASE_BURST);
        }
        let on_the_wire = capacity
            .map_or(0, |capacity| {
                (receipt.burst as i64 - self.base_burst as i64) * SECOND / capacity
            })
            .max(0);
        let delays = [receipt.round_trip, receipt.arrived_at - receipt.sent_at];
        for ((base, least), delay) in self.base.iter_mut().zip(&mut self.least).zip(delays) {
            *base = delay.min(*base);
            *least = (delay - on_the_wire).min(*least);
        }
        let round_trip = receipt.round_trip - on_the_wire;
        let change = round_trip
            - self
                .last_round_trip
                .replace(round_trip)
                .unwrap_or(round_trip);
        // Only falls count, since a growing queue gives none.
        self.jitter += ((-2 * change).clamp(0, 2 * WINDOW) - self.jitter) / 32;
        self.receipts += 1;

        let Some(last_end) = self.ends[0] else {
            self.last_clear = receipt.sent_at;
            self.end_window(receipt);
            return None;
        };
        let length = receipt.arrived_at - last_end.arrived_at;
        if length < WINDOW || (self.receipts < WINDOW_RECEIPTS && length < 4 * WINDOW) {
            return None;
        }
        let queue = (self.least[0] - self.base[0]).min(self.least[1] - self.base[1]) - self.jitter;
        let is_rising = queue > self.last_queue.max(-self.jitter) + RISE + self.jitter / 2;
        self.rises = if is_rising { self.rises + 1 } else { 0 };
        let is_falling = queue < self.last_queue - RISE - queue / 16;
        let has_jumped = queue > self.last_queue.max(0) + JUMP && self.rises == 1;
        self.last_queue = queue;
        let has_new_base =
            core::mem::replace(&mut self.last_base, self.base[0]) - self.base[0] > RISE / 2;
        if queue <= CLEAR {
            self.last_clear = receipt.sent_at;
            self.first_queues.clear();
        } else {
            _ = self.first_queues.push(queue);
        }
        let has_stood = receipt.sent_at - self.last_clear >= LASTING && self.first_queues.is_full();
        let is_level =
            |&first: &Micros| first > JUMP && (queue - first).abs() < CLEAR + self.jitter / 2;
        let is_step = has_stood && self.first_queues.get(1).is_some_and(is_level);
        let is_lasting = self.rises >= 3 || queue >= LASTING / 2 || has_stood;
        let from = self.ends[1].unwrap_or(last_end);
        let bytes = i64::from(receipt.total.wrapping_sub(from.total));
        let rate_over = |time: Micros| bytes * SECOND / time.max(MILLISECOND);
        self.end_window(receipt);
        if has_jumped {
            // The link may have stalled, which says nothing of its rate. The next window will tell.
            self.ends[1] = None;
            return None;
        }
        Some(Window {
            began: last_end.sent_at,
            queue,
            is_rising,
            is_falling,
            has_new_base,
            is_step,
            is_lasting,
            sending: rate_over(receipt.sent_at - from.sent_at),
            delivering: rate_over(receipt.arrived_at - from.arrived_at),
        })
    }

    fn end_window(&mut self, last: Receipt) {
        self.ends = [Some(last), self.ends[0]];
        self.last_least = core::mem::replace(&mut self.least, [Micros::MAX; 2]);
        self.receipts = 0;
    }
}

kept! {
    struct Receipt { sent_at in TIME, arrived_at in TIME, round_trip in SPAN, total, burst in 0..=1 << 20 }
    struct Delay {
        base in -(1 << 60)..=i64::MAX, least in -(1 << 60)..=i64::MAX, last_least in -(1 << 60)..=i64::MAX,
        base_burst in 0..=1 << 20, last_base in SPAN, first_guess in SPAN, jitter in SPAN, last_round_trip in SPAN,
        ends, receipts in 0..=1 << 30, last_queue in TIME, rises in 0..=1 << 30, last_clear in TIME, first_queues in TIME
    } if |it| SPAN.contains(&it.round_trip());
}
