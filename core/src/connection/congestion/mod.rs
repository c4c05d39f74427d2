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
mod units;

pub(crate) use delay::Receipt;
pub(crate) use packet_size::{PacketSize, SAFE_PACKET};

use self::delay::{Delay, Sample};
use self::units::{BRIEF_MS, BRIEF_SECOND, Brief, MOST, brief, scale};
use crate::checkpoint::kept;
use crate::time::Micros;

/// What IP, UDP and encryption add to each packet, in bytes.
pub(crate) const OVERHEAD: usize = 53;
/// Rates are bytes a second. This one is a few small packets. It goes on even with a full window,
/// so that the end of an outage is noticed.
const MIN_RATE: i32 = 400;
/// A small packet.
const PROBE: i32 = 4 * OVERHEAD as i32;
/// The bytes that may be in flight before anything is known of the path.
const FIRST_FLIGHT: i32 = 2400;
/// The rate grows to so many times what the sender uses, and beyond that by enough for a sudden
/// change in a quiet world.
const HEADROOM: i32 = 12;
const SPARE_RATE: i32 = 50_000;
/// The queue that the window leaves room for.
const SLACK: Brief = 50 * BRIEF_MS;
/// A sender that the path does not hold back may send this much of its rate at once.
const BURST: Brief = 100 * BRIEF_MS;
/// Acknowledgements may pause for this long before the peer counts as silent.
const PATIENCE: Brief = 300 * BRIEF_MS;
/// After so much more silence, a sender begins to send less than it did.
const FADING: Brief = 350 * BRIEF_MS;
/// A longer silence is an outage, and no radio's stall.
const LONGEST_STALL: Brief = 2500 * BRIEF_MS;
/// A queue no longer than this is none.
const CLEAR: Brief = 10 * BRIEF_MS;
/// A queue has grown or shrunk once it differs by this much, beyond jitter.
const CHANGE: Brief = 15 * BRIEF_MS;
/// A queue that a whole sample shows to be this long needs no second look.
const LONG_QUEUE: Brief = 300 * BRIEF_MS;
/// Above this rate, a queue of a packet or two adds too little delay to be seen, and only loss shows
/// it. Below, loss with no delay is the link's own.
const SHALLOW_RATE: i32 = 16_000;
/// On a steady path, the first step up after a cut adds about this much to a queue.
const FIRST_STEP: Brief = 16 * BRIEF_MS;
/// Shares are counted in these.
const WHOLE: i32 = 1024;
/// Credit is counted in so many parts of a byte, so that no refill rounds to nothing.
const PARTS: i32 = 64;

pub(crate) struct Congestion {
    rate: i32,
    /// The share by which the rate grows next, and when it last changed.
    gain: i32,
    last_change: Micros,
    /// What the path delivered at the last cut, and the smoothed share by which that differs from one
    /// cut to the next.
    carried: i32,
    unsteadiness: i32,
    /// The smoothed rate at which the sender sends.
    usage: i32,
    credit: i32,
    /// How often the sender has something to send.
    interval: Brief,
    /// When credit was last earned.
    now: Micros,
    /// Running totals of bytes, with their overhead. They wrap.
    sent: u32,
    acknowledged: u32,
    /// The most that may be in flight at first. As in TCP's slow start, it grows by what is delivered.
    proven: i32,
    last_receipt: Micros,
    /// The smoothed time between receipts.
    receipt_gap: Brief,
    /// For how much longer the path counts as what limits the sender.
    limiting_for: Brief,
    delay: Delay,
    /// While there is a queue: how long it was when it last changed, and when that was.
    standing: Option<(Brief, Micros)>,
    /// The smoothed share of packets that are lost, and the same at a rate that the path carries.
    loss: i32,
    usual_loss: i32,
    lost_in_a_row: u8,
}

impl Congestion {
    /// For a sender with something to send every `interval`. `round_trip` is a first guess.
    pub fn new(now: Micros, interval: Micros, round_trip: Micros) -> Self {
        let interval = brief(interval);
        let flight_time = brief(round_trip).clamp(100 * BRIEF_MS, 2 * BRIEF_SECOND);
        Self {
            rate: scale(FIRST_FLIGHT, BRIEF_SECOND, flight_time),
            gain: WHOLE,
            last_change: now,
            carried: 0,
            unsteadiness: 0,
            usage: 0,
            credit: FIRST_FLIGHT * PARTS,
            interval,
            now,
            sent: 0,
            acknowledged: 0,
            proven: FIRST_FLIGHT,
            last_receipt: now + round_trip,
            receipt_gap: interval,
            limiting_for: 0,
            delay: Delay::new(brief(round_trip)),
            standing: None,
            loss: 0,
            usual_loss: 0,
            lost_in_a_row: 0,
        }
    }

    /// What the path is thought to carry, in bytes a second with their overhead.
    pub fn rate(&self) -> i64 {
        self.rate.into()
    }

    /// How long so many bytes take at that rate.
    pub fn time_for(&self, bytes: usize) -> Micros {
        scale(bytes as i32, BRIEF_SECOND, self.rate).into()
    }

    /// How much the time that a packet takes varies.
    pub fn jitter(&self) -> Micros {
        (2 * self.delay.jitter).into()
    }

    /// As [`Delay::expected_arrival`].
    pub fn expected_arrival(&self, sent_at: Micros, round_trip: Micros) -> Micros {
        self.delay.expected_arrival(sent_at, round_trip)
    }

    /// Moves time on, which earns credit.
    #[inline(never)]
    pub fn advance(&mut self, now: Micros) {
        let elapsed = brief(now - self.now);
        self.now = self.now.max(now);
        self.limiting_for = (self.limiting_for - elapsed).max(0);
        let room = self.room();
        // A trickle harms no path that had room to spare.
        let trickle = (self.rate / 16).clamp(MIN_RATE, 3 * MIN_RATE);
        let pace = match self.silence() {
            ..=0 => self.rate,
            // It may be only the way back that has stalled, so the stream thins out slowly.
            silence @ 1..LONGEST_STALL => scale(2 * self.usage, FADING, FADING + silence)
                .min(self.rate)
                .max(trickle),
            _ => trickle,
        };
        let rate = match room {
            1.. => pace,
            // A large overdraft is still paid off, or the peer would time out meanwhile.
            _ if self.credit < -FIRST_FLIGHT * PARTS => pace,
            _ if self.is_silent() && self.standing.is_none() => (pace / 4).max(trickle),
            _ => MIN_RATE,
        };
        let burst = if self.is_limiting() {
            elapsed.min(BURST)
        } else {
            BURST
        };
        let earned_in = |time: Brief| scale(rate, time, BRIEF_SECOND / PARTS);
        let most = earned_in(burst.max(self.interval)).min(scale(room, PARTS, 1)) + PROBE * PARTS;
        if self.sent != 0 {
            let earned = earned_in(elapsed.min(BRIEF_SECOND.max(self.interval)));
            self.credit = (self.credit + earned).min(most);
        }
    }

    /// The bytes that the window has left.
    fn room(&self) -> i32 {
        let span = self.delay.feedback() + self.receipt_gap.max(self.interval) + SLACK;
        let window = (scale(self.rate, span, BRIEF_SECOND) + PROBE).min(self.proven);
        (window as u32).saturating_sub(self.sent.wrapping_sub(self.acknowledged)) as i32
    }

    /// The bytes that may be sent now, overhead included. A sender may overdraw it, and then waits
    /// the longer.
    pub fn credit(&self) -> usize {
        (self.credit.max(0) / PARTS) as usize
    }

    /// Lets so many bytes go, whatever the path carries.
    pub fn grant(&mut self, bytes: usize) {
        self.credit = self.credit.max(bytes as i32 * PARTS);
    }

    /// Notes a packet, and returns the running total that its [`Receipt`] must give back.
    pub fn sent(&mut self, bytes: usize) -> u32 {
        let cost = (bytes + OVERHEAD) as i32;
        self.credit = (self.credit - cost * PARTS).max(-MOST);
        self.sent = self.sent.wrapping_add(cost as u32);
        self.sent
    }

    /// Notes that the sender had more to send than credit.
    pub fn held_back(&mut self) {
        if !self.is_silent() {
            self.limiting_for = BRIEF_SECOND + 2 * self.delay.round_trip;
        }
    }

    /// Whether the path has been what limits the sender in the last few round trips.
    pub fn is_limiting(&self) -> bool {
        self.limiting_for > 0
    }

    /// Whether acknowledgements have stopped coming.
    pub fn is_silent(&self) -> bool {
        self.silence() > 0
    }

    /// How long they are overdue, if that is above zero.
    fn silence(&self) -> Brief {
        brief(self.now - self.last_receipt) - PATIENCE - 2 * self.receipt_gap.max(self.interval)
    }

    /// Notes that this side stood still for so long, which says nothing of the path.
    pub fn excuse(&mut self, now: Micros, stall: Micros) {
        self.last_receipt = now.min(self.last_receipt + stall);
        self.delay.restart_sample();
    }

    /// Notes that the packets up to that running `total` have arrived or are lost.
    pub fn heard(&mut self, now: Micros, total: u32) {
        let gap = brief(now - self.last_receipt);
        let longest = PATIENCE + 2 * self.receipt_gap;
        if gap > longest {
            // A sample across a stall would show a rate that the path never had.
            self.delay.restart_sample();
        }
        self.receipt_gap += (gap.min(longest) - self.receipt_gap) / 8;
        self.last_receipt = now;
        let delivered = total.wrapping_sub(self.acknowledged).min(MOST as u32);
        self.proven = (self.proven + delivered as i32).min(MOST);
        self.acknowledged = total;
    }

    /// Takes the acknowledgement of a packet that is newer than any before it.
    #[inline(never)]
    pub fn acknowledged(&mut self, now: Micros, receipt: Receipt) {
        self.heard(now, receipt.total);
        if let Some(sample) = self.delay.take(&receipt, self.rate) {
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
            self.loss += (WHOLE * i32::from(is_lost) - self.loss) / 32;
            if self.rate <= self.carried {
                self.usual_loss = self.loss.min(WHOLE / 3);
            }
        }
    }

    #[inline(never)]
    fn judge(&mut self, now: Micros, sample: &Sample) {
        self.usage += (sample.sending - self.usage) / 4;
        let is_of_this_rate = sample.began >= self.last_change;
        let queue = sample.queue;
        let is_lossy = self.loss > self.usual_loss.max(WHOLE / 16) * 3 / 2 + WHOLE / 8;
        let may_overflow = queue > CLEAR || sample.delivering > SHALLOW_RATE;
        if is_of_this_rate && is_lossy && may_overflow {
            return self.cut(now, sample.delivering);
        }
        let change = CHANGE + self.delay.jitter;
        let grown_from = self
            .standing
            .map_or(LONG_QUEUE, |(before, _)| before + change);
        match self.standing {
            _ if queue <= CLEAR => {
                self.standing = None;
                if is_of_this_rate {
                    self.grow(now, sample.sending);
                }
            }
            _ if queue > grown_from => {
                self.standing = Some((queue, now));
                self.cut(now, sample.delivering);
            }
            Some((before, since)) if queue >= before - change => {
                // A queue of our own would have grown or drained by now. This is a longer route, or
                // another program's download. The cut is in case we fill the path exactly.
                if brief(now - since) > BRIEF_SECOND + self.delay.round_trip {
                    self.standing = None;
                    self.delay.accept(queue);
                    if self.is_limiting() {
                        self.cut(now, sample.delivering);
                    }
                }
            }
            _ => {
                self.standing = Some((queue, now));
                self.rate = self.rate.max(sample.delivering * 7 / 8);
            }
        }
    }

    /// Sends a little less than the path delivers, so that its queue drains.
    fn cut(&mut self, now: Micros, delivering: i32) {
        let carried = scale(delivering, WHOLE - self.loss, WHOLE);
        let difference = (carried - self.carried).abs();
        let change = scale(difference, WHOLE, carried.max(self.carried));
        self.unsteadiness += (change - self.unsteadiness) / 4;
        self.carried = carried;
        self.rate = (carried * 7 / 8).min(self.rate).max(2 * MIN_RATE);
        self.loss = self.loss.min(self.usual_loss);
        // A steady path is approached with care. One that keeps changing has soon changed again.
        let careful = scale(WHOLE, FIRST_STEP, self.delay.round_trip + 2 * BURST);
        self.gain = careful.max(WHOLE / 50).max(self.unsteadiness - WHOLE / 10);
        self.last_change = now;
    }

    /// Raises the rate, and each time more boldly once it is past what the path last carried.
    fn grow(&mut self, now: Micros, sending: i32) {
        let grown = scale(self.rate, WHOLE + self.gain, WHOLE).min(HEADROOM * sending + SPARE_RATE);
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
        rate in 1..=MOST.into(), gain in 0..=WHOLE.into(), last_change in TIME, carried in units::RANGE,
        unsteadiness in 0..=WHOLE.into(), usage in units::RANGE, credit in (-MOST).into()..=(2 * MOST).into(),
        interval in units::RANGE, now in TIME, sent, acknowledged, proven in units::RANGE, last_receipt in TIME,
        receipt_gap in units::RANGE, limiting_for in 0..=(3 * MOST).into(), delay, standing,
        loss in 0..=WHOLE.into(), usual_loss in 0..=WHOLE.into(), lost_in_a_row
    } if |it| it.standing.is_none_or(|(queue, since)| (0..=MOST).contains(&queue) && crate::checkpoint::TIME.contains(&since));
}
