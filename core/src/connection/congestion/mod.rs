//! Congestion control: how fast one side of a connection may send. Both sides have the same.
//!
//! A sender spends [`credit`](Congestion::credit), which accrues at the path's estimated *rate*.
//!
//! - The rate is cut to what was delivered if a queue keeps growing or loss rises, and grows while
//!   neither does. A radio's stall is one jump in the delay, so it cuts nothing.
//! - No more may be unacknowledged than the rate carries in a round trip. That *window* drains a
//!   queue, and soon stops a sender whose path is full. On a path with room to spare the rate is
//!   many times what is used, so there a stall stops nothing.

mod delay;
mod packet_size;

pub(crate) use delay::Receipt;
pub(crate) use packet_size::{PacketSize, SAFE_PACKET};

use self::delay::{Delay, Sample};
use crate::checkpoint::kept;
use crate::time::{MILLISECOND, Micros, SECOND};

/// What IP, UDP and encryption add to each packet, in bytes.
pub(crate) const OVERHEAD: usize = 53;
/// Rates are bytes a second. This one is a few small packets. It goes on even with a full window,
/// so that the end of an outage is noticed.
const MIN_RATE: i64 = 400;
const MAX_RATE: i64 = 1 << 30;
/// A small packet.
const PROBE: i64 = 4 * OVERHEAD as i64;
/// The bytes that may be in flight before anything is known of the path.
const FIRST_FLIGHT: i64 = 2400;
/// The rate grows to so many times what the sender uses, and beyond that by enough for a sudden
/// change in a quiet world.
const HEADROOM: i64 = 12;
const SPARE_RATE: i64 = 50_000;
/// The queue that the window leaves room for.
const SLACK: Micros = 50 * MILLISECOND;
/// A sender that the path does not hold back may send this much of its rate at once.
const BURST: Micros = 100 * MILLISECOND;
/// Acknowledgements may pause for this long before the peer counts as silent.
const PATIENCE: Micros = 300 * MILLISECOND;
/// After so much more silence, a sender begins to send less than it did.
const FADING: Micros = 300 * MILLISECOND;
/// A queue no longer than this is none.
const CLEAR: Micros = 10 * MILLISECOND;
/// A queue has grown or shrunk once it differs by this much, beyond jitter.
const CHANGE: Micros = 15 * MILLISECOND;
/// A queue that a whole sample shows to be this long needs no second look.
const LONG_QUEUE: Micros = 300 * MILLISECOND;
/// On a steady path, the first step up after a cut adds about this much to a queue.
const FIRST_STEP: Micros = 16 * MILLISECOND;
/// Shares are counted in these.
const WHOLE: i64 = 1024;

pub(crate) struct Congestion {
    rate: i64,
    /// The share by which the rate grows next, and when it last changed.
    gain: i64,
    last_change: Micros,
    /// What the path delivered at the last cut, and the smoothed share by which that differs from one
    /// cut to the next.
    carried: i64,
    unsteadiness: i64,
    /// The smoothed rate at which the sender sends.
    usage: i64,
    /// In millionths of a byte, so that no refill rounds to nothing.
    credit: i64,
    /// How often the sender has something to send.
    interval: Micros,
    /// When credit was last earned.
    now: Micros,
    /// Running totals of bytes, with their overhead. They wrap.
    sent: u32,
    acknowledged: u32,
    /// The most that may be in flight at first. As in TCP's slow start, it grows by what is delivered.
    proven: i64,
    last_receipt: Micros,
    /// The smoothed time between receipts.
    receipt_gap: Micros,
    last_held_back: Option<Micros>,
    delay: Delay,
    /// While there is a queue: how long it was when it last changed, and when that was.
    standing: Option<(Micros, Micros)>,
    /// The smoothed share of packets that are lost, and the same at a rate that the path carries.
    loss: i64,
    usual_loss: i64,
    lost_in_a_row: u8,
}

impl Congestion {
    /// For a sender with something to send every `interval`. `round_trip` is a first guess.
    pub fn new(now: Micros, interval: Micros, round_trip: Micros) -> Self {
        Self {
            rate: (FIRST_FLIGHT * SECOND / round_trip.max(100 * MILLISECOND)).max(FIRST_FLIGHT / 2),
            gain: WHOLE,
            last_change: now,
            credit: FIRST_FLIGHT * SECOND,
            interval,
            now,
            sent: 0,
            acknowledged: 0,
            last_receipt: now + round_trip,
            receipt_gap: interval,
            last_held_back: None,
            delay: Delay::new(round_trip),
            standing: None,
            loss: 0,
            usual_loss: 0,
            lost_in_a_row: 0,
            unsteadiness: 0,
            usage: 0,
            carried: 0,
            proven: FIRST_FLIGHT,
        }
    }

    /// What the path is thought to carry, in bytes a second with their overhead.
    pub fn rate(&self) -> i64 {
        self.rate
    }

    /// How much the time that a packet takes varies.
    pub fn jitter(&self) -> Micros {
        2 * self.delay.jitter
    }

    /// As [`Delay::expected_arrival`].
    pub fn expected_arrival(&self, sent_at: Micros, round_trip: Micros) -> Micros {
        self.delay.expected_arrival(sent_at, round_trip)
    }

    /// Moves time on, which earns credit.
    #[inline(never)]
    pub fn advance(&mut self, now: Micros) {
        let elapsed = (now - self.now).clamp(0, SECOND.max(self.interval));
        self.now = self.now.max(now);
        let room = self.room();
        let pace = match self.silence() {
            ..=0 => self.rate,
            // It may be only the way back that has stalled, so the stream thins out slowly.
            silence => (2 * self.usage * FADING / (FADING + silence))
                .min(self.rate)
                .max(MIN_RATE),
        };
        let rate = match room {
            1.. => pace,
            // A large overdraft is still paid off, or the peer would time out meanwhile.
            0 if self.credit < -FIRST_FLIGHT * SECOND => pace,
            0 if self.is_silent() && self.standing.is_none() => (pace / 4).max(MIN_RATE),
            _ => MIN_RATE,
        };
        let burst = if self.is_limiting() {
            elapsed.min(BURST)
        } else {
            BURST
        };
        let most = (rate * burst.max(self.interval)).min(room * SECOND) + PROBE * SECOND;
        if self.sent != 0 {
            self.credit = (self.credit + rate * elapsed).min(most);
        }
    }

    /// The bytes that the window has left.
    fn room(&self) -> i64 {
        let span = self.delay.feedback() + self.receipt_gap.max(self.interval) + SLACK;
        let window = (self.rate * span.min(60 * SECOND) / SECOND + PROBE).min(self.proven);
        (window - i64::from(self.sent.wrapping_sub(self.acknowledged))).max(0)
    }

    /// The bytes that may be sent now, overhead included. A sender may overdraw it, and then waits
    /// the longer.
    pub fn credit(&self) -> usize {
        (self.credit / SECOND).max(0) as usize
    }

    /// Notes a packet, and returns the running total that its [`Receipt`] must give back.
    pub fn sent(&mut self, bytes: usize) -> u32 {
        let cost = (bytes + OVERHEAD) as u32;
        self.credit -= i64::from(cost) * SECOND;
        self.sent = self.sent.wrapping_add(cost);
        self.sent
    }

    /// Notes that the sender had more to send than credit.
    pub fn held_back(&mut self) {
        if !self.is_silent() {
            self.last_held_back = Some(self.now);
        }
    }

    /// Whether the path has been what limits the sender in the last few round trips.
    pub fn is_limiting(&self) -> bool {
        self.last_held_back
            .is_some_and(|at| self.now - at < SECOND + 2 * self.delay.round_trip)
    }

    /// Whether acknowledgements have stopped coming.
    pub fn is_silent(&self) -> bool {
        self.silence() > 0
    }

    /// How long they are overdue, if that is above zero.
    fn silence(&self) -> Micros {
        self.now - self.last_receipt - PATIENCE - 2 * self.receipt_gap.max(self.interval)
    }

    /// Notes that this side stood still for so long, which says nothing of the path.
    pub fn excuse(&mut self, now: Micros, stall: Micros) {
        self.last_receipt = now.min(self.last_receipt + stall);
        self.delay.restart_sample();
    }

    /// Notes that the packets up to that running `total` have arrived or are lost.
    pub fn heard(&mut self, now: Micros, total: u32) {
        let gap = (now - self.last_receipt).clamp(0, 2 * self.receipt_gap + PATIENCE);
        self.receipt_gap += (gap - self.receipt_gap) / 8;
        self.last_receipt = now;
        self.proven =
            (self.proven + i64::from(total.wrapping_sub(self.acknowledged))).min(MAX_RATE);
        self.acknowledged = total;
    }

    /// Takes the acknowledgement of a packet that is newer than any before it.
    #[inline(never)]
    pub fn acknowledged(&mut self, now: Micros, receipt: Receipt) {
        if now - self.last_receipt > PATIENCE + 2 * self.receipt_gap {
            // A sample across a stall would show a rate that the path never had.
            self.delay.restart_sample();
        }
        self.heard(now, receipt.total);
        if let Some(sample) = self.delay.take(receipt, self.rate) {
            self.judge(now, &sample);
        }
    }

    /// Takes the fate of one packet, in the order of sending.
    pub fn settled(&mut self, is_lost: bool) {
        self.lost_in_a_row = if is_lost {
            self.lost_in_a_row.saturating_add(1)
        } else {
            0
        };
        // A burst or an outage is no overflow, so only its beginning counts.
        if self.lost_in_a_row <= 2 {
            self.loss += (WHOLE * i64::from(is_lost) - self.loss) / 32;
            if self.rate <= self.carried {
                self.usual_loss = self.loss.min(WHOLE / 3);
            }
        }
    }

    #[inline(never)]
    fn judge(&mut self, now: Micros, sample: &Sample) {
        self.usage += (sample.sending.min(MAX_RATE) - self.usage) / 4;
        let delivering = sample.delivering.min(MAX_RATE);
        let is_of_this_rate = sample.began >= self.last_change;
        // A shallow queue adds no delay, so loss is all that shows of it.
        if is_of_this_rate && self.loss > self.usual_loss.max(WHOLE / 16) * 3 / 2 + WHOLE / 8 {
            return self.cut(now, delivering);
        }
        let queue = sample.queue;
        let change = CHANGE + self.delay.jitter;
        match self.standing {
            _ if queue <= CLEAR => {
                self.standing = None;
                if is_of_this_rate {
                    self.grow(now, sample.sending);
                }
            }
            _ if queue
                > self
                    .standing
                    .map_or(LONG_QUEUE, |(before, _)| before + change) =>
            {
                self.standing = Some((queue, now));
                self.cut(now, delivering);
            }
            Some((before, since)) if queue >= before - change => {
                // A queue of our own would have grown or drained by now. This is a longer route, or
                // another program's download. The cut is in case we fill the path exactly.
                if now - since > SECOND + self.delay.round_trip {
                    self.standing = None;
                    self.delay.accept(queue);
                    if self.is_limiting() {
                        self.cut(now, delivering);
                    }
                }
            }
            _ => {
                self.standing = Some((queue, now));
                self.rate = self.rate.max(delivering * 7 / 8);
            }
        }
    }

    /// Sends a little less than the path delivers, so that its queue drains.
    fn cut(&mut self, now: Micros, delivering: i64) {
        let carried = delivering * (WHOLE - self.loss) / WHOLE;
        let change = WHOLE * (carried - self.carried).abs() / carried.max(self.carried).max(1);
        self.unsteadiness += (change.min(WHOLE) - self.unsteadiness) / 4;
        self.carried = carried;
        self.rate = (carried * 7 / 8).min(self.rate).max(2 * MIN_RATE);
        self.loss = self.loss.min(self.usual_loss);
        // A steady path is approached with care. One that keeps changing has soon changed again.
        let careful = WHOLE * FIRST_STEP / (self.delay.round_trip.max(0) + 2 * BURST);
        self.gain = careful.max(WHOLE / 50).max(self.unsteadiness - WHOLE / 10);
        self.last_change = now;
    }

    /// Raises the rate, and each time more boldly once it is past what the path last carried.
    fn grow(&mut self, now: Micros, sending: i64) {
        let grown = (self.rate + self.rate * self.gain / WHOLE)
            .min(HEADROOM * sending + SPARE_RATE)
            .min(MAX_RATE);
        if grown > self.rate {
            self.rate = grown;
            self.last_change = now;
            if grown > self.carried {
                self.gain = (self.gain * 3 / 2).min(WHOLE);
            }
        }
    }
}

kept! {
    struct Congestion {
        rate in 1..=MAX_RATE, gain in 0..=WHOLE, last_change in TIME, credit in TIME, interval in 0..=1 << 30, now in TIME,
        sent, acknowledged, last_receipt in TIME, receipt_gap in SPAN, last_held_back in TIME, delay, standing in TIME,
        loss in 0..=WHOLE, usual_loss in 0..=WHOLE, lost_in_a_row,
        carried in SPAN, unsteadiness in 0..=WHOLE, usage in SPAN, proven in SPAN
    }
}
