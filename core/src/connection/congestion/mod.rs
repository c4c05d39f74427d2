//! Congestion control: how fast one side of a connection may send.
//!
//! A sender spends [`credit`](Congestion::credit), which accrues at the estimated rate of the path.
//! The rate grows while it holds the sender back. It is cut to what was delivered when packets
//! queue (as in GCC), or are lost more often than the link's own noise explains. A cut that does
//! not help is undone: the delay or the loss was the path's own, and becomes the new normal.

mod delay;
mod loss;
mod packet_size;

pub(crate) use delay::Receipt;
use delay::{Delay, Window};
pub(crate) use loss::Fate;
use loss::{Loss, Standing, Verdict};
pub(crate) use packet_size::{PacketSize, SAFE_PACKET};

use crate::checkpoint::kept;
use crate::time::{MILLISECOND, Micros, SECOND};

/// What IP, UDP and encryption add to each packet, in bytes.
pub(crate) const OVERHEAD: usize = 53;

/// Rates are bytes a second. This one is a few small packets, so that a recovery is soon noticed.
const MIN_RATE: i64 = 400;
const MAX_RATE: i64 = 1 << 30;
/// While nothing is acknowledged, a sender goes down to this, or to half its rate if that is less.
const SILENT_RATE: i64 = 1000;
/// The bytes that may be in flight before anything is known of the path.
const FIRST_FLIGHT: i64 = 2400;
/// On a path with room to spare, a sudden change of this many bytes goes out at once.
const BURST: i64 = 10_000;
/// The queue that counts as congestion near a known capacity, and on a path that has shown none.
const TIGHT_QUEUE: Micros = 20 * MILLISECOND;
const LOOSE_QUEUE: Micros = 70 * MILLISECOND;
/// The first step past a known capacity adds this much to the queue before its result is known.
const FIRST_STEP: Micros = 8 * MILLISECOND;
/// No later step adds more than this.
const LONGEST_STEP: Micros = 88 * MILLISECOND;
/// Acknowledgements may pause for this long before the sender slows down.
const PATIENCE: Micros = 300 * MILLISECOND;

/// The last cut, while the sender is still near the capacity that it found.
#[derive(Clone, Copy)]
struct Cut {
    capacity: i64,
    /// What the path carried without trouble before, if that was more. The cause may have passed.
    proven: i64,
    /// The rate to go back to if the cut proves useless.
    rate_before: i64,
    /// The queue that it was to drain, until a window shows that it has.
    queue: Option<Micros>,
    is_repeat: bool,
}

pub(crate) struct Congestion {
    rate: i64,
    /// In millionths of a byte, so that no refill rounds to nothing.
    credit: i64,
    /// How often the sender has something to send.
    interval: Micros,
    now: Micros,
    /// When credit was last earned.
    credited: Micros,
    /// Running totals of bytes, with their overhead.
    sent: i64,
    acknowledged: i64,
    last_receipt: Micros,
    /// The smoothed time between receipts.
    receipt_gap: Micros,
    /// How much longer than the empty path's the last round trip was.
    lateness: Micros,
    /// The rate at which the last window was sent.
    usage: i64,
    /// That of the last window without a queue or much loss.
    clear_usage: i64,
    last_held_back: Option<Micros>,
    cut: Option<Cut>,
    /// The share by which the next step past the capacity raises the rate.
    gain: f32,
    /// Until then, the sender leaves most of the path free for the queue to drain.
    drain_until: Micros,
    last_change: Micros,
    delay: Delay,
    loss: Loss,
}

impl Congestion {
    /// For a sender with something to send every `interval`. `round_trip` is a first guess.
    pub fn new(now: Micros, interval: Micros, round_trip: Micros) -> Self {
        let rate =
            (2 * FIRST_FLIGHT * SECOND / round_trip.max(100 * MILLISECOND)).max(FIRST_FLIGHT);
        Self {
            rate,
            credit: FIRST_FLIGHT * SECOND,
            interval,
            now,
            credited: now,
            sent: 0,
            acknowledged: 0,
            last_receipt: now + round_trip,
            receipt_gap: interval,
            lateness: 0,
            usage: rate,
            clear_usage: 0,
            last_held_back: None,
            cut: None,
            gain: 0.0,
            drain_until: now,
            last_change: now,
            delay: Delay::new(round_trip),
            loss: Loss::new(),
        }
    }

    /// What the path is thought to carry, in bytes a second with their overhead.
    pub fn rate(&self) -> i64 {
        self.rate
    }

    /// How much the time that a packet takes varies.
    pub fn jitter(&self) -> Micros {
        self.delay.jitter
    }

    /// Moves time on, which earns credit.
    #[inline(never)]
    pub fn advance(&mut self, now: Micros) {
        let elapsed = (now - self.credited).clamp(0, SECOND.max(self.interval));
        self.credited = self.credited.max(now);
        self.now = self.now.max(now);
        let rate = self.allowed_rate();
        let most = if self.is_tight() || rate < self.rate {
            rate * self.interval.max(elapsed.min(100 * MILLISECOND)) + 4 * OVERHEAD as i64 * SECOND
        } else {
            (rate * self.interval.max(100 * MILLISECOND))
                .max(BURST.min(self.acknowledged).max(FIRST_FLIGHT) * SECOND)
        };
        self.credit = (self.credit + rate * elapsed).min(most);
    }

    /// The bytes that may be sent now, overhead included. A sender may overdraw it, and then waits
    /// the longer.
    pub fn credit(&self) -> usize {
        (self.credit / SECOND).max(0) as usize
    }

    /// Notes a packet, and returns the running total that its [`Receipt`] must give back.
    pub fn sent(&mut self, bytes: usize) -> u32 {
        let cost = (bytes + OVERHEAD) as i64;
        self.credit -= cost * SECOND;
        self.sent += cost;
        self.sent as u32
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
            .is_some_and(|at| self.now - at < SECOND + 2 * self.delay.round_trip())
    }

    /// Whether acknowledgements have stopped coming.
    pub fn is_silent(&self) -> bool {
        self.silence() > 0
    }

    /// Notes that this side stood still for so long, which says nothing of the path.
    pub fn excuse(&mut self, now: Micros, stall: Micros) {
        self.last_receipt = now.min(self.last_receipt + stall);
        self.delay.restart_window();
    }

    /// Notes that something was acknowledged, though not when it was sent.
    pub fn heard(&mut self, now: Micros) {
        self.receipt_gap += ((now - self.last_receipt).clamp(0, 2 * self.receipt_gap + PATIENCE)
            - self.receipt_gap)
            / 8;
        self.last_receipt = now;
    }

    /// Takes the acknowledgement of a packet that is newer than any before it.
    #[inline(never)]
    pub fn acknowledged(&mut self, now: Micros, receipt: Receipt) {
        self.now = self.now.max(now);
        if self.is_silent() {
            self.delay.restart_window();
        }
        self.heard(now);
        self.acknowledged = self.sent - i64::from((self.sent as u32).wrapping_sub(receipt.total));
        let capacity = self.cut.map(|cut| cut.capacity);
        // Until windows show how narrow a path has become, one long round trip slows the sender
        // like a silence.
        self.lateness = if self.is_tight() {
            0
        } else {
            receipt.round_trip - self.delay.round_trip()
        };
        if let Some(window) = self.delay.sample(receipt, capacity) {
            self.usage = window.sending;
            self.judge(now, &window);
        }
    }

    /// Takes the fate of one packet, in the order of sending.
    pub fn settled(&mut self, now: Micros, fate: Fate) {
        let standing = match self.cut.filter(|_| self.is_limiting()) {
            Some(cut) if self.rate <= cut.capacity.max(cut.proven) => Standing::Below,
            Some(_) => Standing::Above,
            None => Standing::Free,
        };
        match self.loss.settle(
            now,
            Fate {
                bytes: fate.bytes + OVERHEAD,
                ..fate
            },
            standing,
        ) {
            Verdict::Fine => {}
            Verdict::Overflow(capacity) => self.cut_to(now, capacity.min(self.rate), None),
            Verdict::Noise => self.undo_cut(),
        }
    }

    /// How long acknowledgements are overdue, if that is above zero.
    fn silence(&self) -> Micros {
        self.now - self.last_receipt - PATIENCE - 2 * self.receipt_gap.max(self.interval)
    }

    fn is_tight(&self) -> bool {
        self.cut.is_some() && self.is_limiting()
    }

    fn allowed_rate(&self) -> i64 {
        let rate = if self.now < self.drain_until {
            self.rate / 4
        } else {
            self.rate
        };
        let least = (self.rate / 2).clamp(MIN_RATE, SILENT_RATE);
        let allowed = match self.silence().max(self.lateness - PATIENCE * 3 / 2) {
            // As in TCP's slow start, each byte acknowledged lets two more go.
            _ if self.sent - self.acknowledged > FIRST_FLIGHT + self.acknowledged => 0,
            ..=0 => rate,
            silence => self.usage * PATIENCE / (PATIENCE + silence),
        };
        allowed.max(least).min(rate)
    }

    #[inline(never)]
    fn judge(&mut self, now: Micros, window: &Window) {
        let is_tight = self.is_tight();
        let limit = if is_tight { TIGHT_QUEUE } else { LOOSE_QUEUE };
        let is_current = window.began >= self.last_change;
        let is_ending =
            window.is_falling && self.backlog(window.delivering) < window.queue + LOOSE_QUEUE;
        if window.queue <= limit {
            if is_current {
                self.drain_until = self.drain_until.min(now);
                self.cut.iter_mut().for_each(|cut| cut.queue = None);
            }
            let is_clear = !window.is_rising
                && (window.queue <= limit / 2 || window.delivering > window.sending);
            if is_current
                && is_clear
                && !(is_tight && window.has_new_base)
                && !self.loss.is_suspect()
            {
                self.clear_usage += (window.sending - self.clear_usage) / 4;
                self.grow(now, window);
            }
        } else if window.is_step && !is_tight {
            self.delay.accept_as_base();
        } else if window.began >= self.drain_until && !is_ending && (is_tight || window.is_lasting)
        {
            self.drain(now, window);
        }
    }

    /// How long a path of that rate needs for what is in flight, beyond its round trip.
    fn backlog(&self, rate: i64) -> Micros {
        (self.sent - self.acknowledged) * SECOND / rate.max(MIN_RATE) - self.delay.round_trip()
    }

    /// Answers a queue: sends less than was delivered, and much less until the queue should be
    /// gone.
    #[inline(never)]
    fn drain(&mut self, now: Micros, window: &Window) {
        let unhelped = self
            .cut
            .filter(|cut| cut.queue.is_some_and(|queue| window.queue > queue * 3 / 4));
        if unhelped.is_some_and(|cut| cut.is_repeat) && !window.is_rising {
            self.delay.accept_as_base();
            return self.undo_cut();
        }
        // A short queue that grew slowly says more of the capacity than the jittery times of a few
        // receipts do.
        let is_near = self
            .cut
            .is_some_and(|cut| self.rate < cut.capacity.max(cut.proven) * 5 / 4);
        let is_gentle = self.is_tight() && is_near && window.queue < 2 * LOOSE_QUEUE;
        let delivered = window.delivering.min(self.rate * 8 / 7).max(if is_gentle {
            window.sending * 7 / 8
        } else {
            0
        });
        if window.queue >= 2 * LOOSE_QUEUE {
            // The path was full while this was measured, so what it once carried no longer counts.
            self.clear_usage = 0;
        }
        self.cut_to(
            now,
            if unhelped.is_some() {
                delivered * 7 / 8
            } else {
                delivered
            },
            Some(window.queue),
        );
        self.cut
            .iter_mut()
            .for_each(|cut| cut.is_repeat = unhelped.is_some());
        let backlog = self.backlog(delivered);
        let backlog = if is_gentle {
            backlog.min(3 * window.queue + LOOSE_QUEUE)
        } else {
            backlog
        };
        self.drain_until = now + backlog.max(window.queue) * 4 / 3;
    }

    fn cut_to(&mut self, now: Micros, capacity: i64, queue: Option<Micros>) {
        let capacity = capacity.clamp(2 * MIN_RATE, MAX_RATE);
        let rate_before = self
            .cut
            .filter(|cut| cut.queue.is_some())
            .map_or(self.rate, |cut| cut.rate_before);
        let proven = core::mem::take(&mut self.clear_usage) * 15 / 16;
        let proven = if capacity < proven && self.cut.is_none_or(|cut| self.rate > cut.proven) {
            proven
        } else {
            0
        };
        self.cut = Some(Cut {
            capacity,
            proven,
            rate_before,
            queue,
            is_repeat: false,
        });
        self.rate = capacity * 7 / 8;
        self.credit = self.credit.min(0);
        self.gain = 0.0;
        self.last_change = now;
    }

    fn undo_cut(&mut self) {
        if let Some(cut) = self.cut.take() {
            self.rate = self.rate.max(cut.rate_before);
        }
    }

    /// Raises the rate: boldly far from any known capacity, and near one in steps that begin small.
    #[inline(never)]
    fn grow(&mut self, now: Micros, window: &Window) {
        let was_held_back = self.last_held_back.is_some_and(|at| at >= window.began);
        let lacks_headroom = !self.is_tight() && window.sending > self.rate / 2;
        if !was_held_back && !lacks_headroom {
            return;
        }
        let first_gain = FIRST_STEP as f32 / (now - window.began).max(10 * FIRST_STEP) as f32;
        let step = match self.cut {
            None => self.rate,
            Some(cut) if self.rate < cut.proven * 7 / 8 => {
                (self.rate / 2).min(cut.proven - self.rate)
            }
            Some(cut) if self.rate < cut.capacity.max(cut.proven) => {
                ((cut.capacity.max(cut.proven) - self.rate) / 2)
                    .max((self.rate as f32 * first_gain) as i64 + 1)
            }
            Some(_) => {
                self.gain = (self.gain * 1.75).clamp(
                    first_gain,
                    (first_gain * (LONGEST_STEP / FIRST_STEP) as f32).min(0.4),
                );
                (self.rate as f32 * self.gain) as i64
            }
        };
        self.rate = (self.rate + step)
            .min(MAX_RATE)
            .min(self.rate.max(4 * window.sending));
        self.cut = self
            .cut
            .filter(|cut| self.rate < 2 * cut.capacity.max(cut.proven));
        self.last_change = now;
    }
}

kept! {
    struct Cut {
        capacity in 1..=MAX_RATE, proven in SPAN, rate_before in 1..=MAX_RATE, queue in SPAN, is_repeat
    }
    struct Congestion {
        rate in 1..=MAX_RATE, credit in TIME, interval in 0..=1 << 30, now in TIME, credited in TIME,
        sent in SPAN, acknowledged in SPAN, last_receipt in TIME, receipt_gap in SPAN, lateness in SPAN,
        usage in SPAN, clear_usage in SPAN, last_held_back in TIME, cut, gain in 0..=1, drain_until in TIME,
        last_change in TIME, delay, loss
    }
}
