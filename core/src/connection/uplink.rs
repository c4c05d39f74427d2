//! The way to the server: when each packet of inputs left, and so how often one may.

use bytemuck::{Pod, Zeroable};

use super::congestion::{Congestion, OVERHEAD, Receipt};
use crate::storage::stored;
use crate::time::{MILLISECOND, Micros, TickNumber, duration_of};
use crate::wire::{ECHO_COUNTS, Echo, Welcome};

/// However narrow or silent the path, a packet goes this often. Inputs run that far ahead on its
/// account, and the server keeps half a second.
const MAX_SPACING: Micros = 300 * MILLISECOND;

/// In bytes.
const SIZE_UNIT: usize = 4;

/// The first packet of one tick. Its tick and time are their low bits.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Sent {
    tick: u16,
    /// Its length in units of [`SIZE_UNIT`]. Zero once it has been echoed.
    size: u8,
    /// How many packets had been sent with it. It wraps.
    count: u8,
    at: u32,
    /// The congestion control's total with it.
    total: u32,
}

impl Sent {
    fn age(&self, now: Micros) -> Micros {
        ((now as u32).wrapping_sub(self.at) as i32).max(0).into()
    }
}

stored! {
    pub(crate) struct Uplink(ticks: usize) {
        slices {
            sent: [Sent; ticks],
        }
        values {
            pub congestion: Congestion = Congestion::new(0, 0, 0),
            /// The newest tick that has been sent, and the newest that was echoed.
            newest: TickNumber = TickNumber::MIN,
            echoed: TickNumber = TickNumber::MIN,
            /// The low bits of the last tick that was echoed, whether or not its packet was still
            /// known.
            answered: u16 = 0,
            /// The newest tick whose input the server is known to have.
            pub heard: TickNumber = TickNumber::MIN,
            /// How many packets have been sent. It wraps.
            count: u8 = 0,
            /// The same as of the last echoed one, and how many had arrived then.
            settled: [u8; 2] = [0; 2],
            /// What the last tick's packets cost.
            cost: usize = 0,
            /// The low bits of the time at which the last packet left.
            sent_at: u32 = 0,
        }
    }
    sound if |it| it.cost < 1 << 24;
}

impl Uplink<'_> {
    /// Notes a hello. Until there is a session, those have the ring.
    pub fn asked(&mut self, now: Micros, repeat: u8) {
        let place = usize::from(repeat) % self.sent.len();
        self.sent[place] = Sent {
            tick: repeat.into(),
            size: 1,
            at: now as u32,
            total: 0,
            count: 0,
        };
    }

    /// How long ago that hello left, if it is still known.
    pub fn since_hello(&self, now: Micros, repeat: u8) -> Option<Micros> {
        let sent = self.sent[usize::from(repeat) % self.sent.len()];
        (sent.size > 0 && sent.tick == repeat.into()).then(|| sent.age(now))
    }

    #[inline(never)]
    pub fn begin_session(
        &mut self,
        now: Micros,
        round_trip: Micros,
        welcome: &Welcome,
        tick_rate: u32,
    ) {
        self.congestion = Congestion::new(
            now,
            duration_of(welcome.send_interval.ticks(), tick_rate),
            round_trip,
        );
        self.cost = 0;
        self.count = 0;
        self.settled = [0; 2];
        self.forget_ticks();
    }

    /// For when the same ticks will be sent again, and an echo of their first sending would
    /// mislead.
    pub fn forget_ticks(&mut self) {
        self.sent.fill(Sent::default());
        self.newest = TickNumber::MIN;
        self.echoed = TickNumber::MIN;
        self.heard = TickNumber::MIN;
    }

    /// Whether the path has room for a packet.
    pub fn has_room(&mut self, now: Micros) -> bool {
        self.congestion.advance(now);
        let needed = self.cost.clamp(1, 4 * OVERHEAD);
        if (now as u32).wrapping_sub(self.sent_at) >= MAX_SPACING as u32 {
            self.congestion.grant(needed);
        }
        let has_room = self.congestion.credit() >= needed;
        if !has_room {
            self.congestion.held_back();
        }
        has_room
    }

    /// How many inputs a packet for `tick` should hold. The server has no use for any that are half
    /// a second late, and where bytes are short each goes in only two packets.
    pub fn inputs_per_packet(&self, tick: TickNumber, tick_rate: u32) -> usize {
        let useful = (tick_rate as usize / 2).max(8);
        let is_short = self.congestion.is_limiting() || self.congestion.is_silent();
        let since = tick.0.saturating_sub(self.newest.0).clamp(1, useful as i64) as usize;
        if is_short {
            useful.min(2 * since + 1)
        } else {
            useful
        }
    }

    /// How long an input may have to wait for its packet.
    pub fn spacing(&self) -> Micros {
        if self.congestion.is_limiting() {
            self.congestion.time_for(self.cost).min(MAX_SPACING)
        } else {
            0
        }
    }

    pub fn sent(&mut self, now: Micros, tick: TickNumber, len: usize) {
        let total = self.congestion.sent(len);
        self.count = self.count.wrapping_add(1);
        self.sent_at = now as u32;
        if self.newest == TickNumber::MIN {
            self.answered = (tick.0 - 1) as u16;
        }
        if tick > core::mem::replace(&mut self.newest, tick) {
            let place = tick.place(self.sent.len());
            // In a queue that is longer than the ring, the echoes that show it must still find
            // their packets.
            let old = self.sent[place];
            let is_awaited = old.size > 0 && old.tick.wrapping_sub(self.answered) as i16 > 0;
            if !is_awaited || self.congestion.is_silent() {
                self.sent[place] = Sent {
                    tick: tick.0 as u16,
                    size: len.div_ceil(SIZE_UNIT).min(u8::MAX.into()) as u8,
                    at: now as u32,
                    total,
                    count: self.count,
                };
            }
            self.cost = 0;
        }
        self.cost += len + OVERHEAD;
    }

    /// Works out how many packets were lost since the last echo, from how many had been `sent` and how
    /// many had `arrived` with this one.
    fn settle(&mut self, sent: u8, arrived: u8) {
        let [sent_before, arrived_before] = core::mem::replace(&mut self.settled, [sent, arrived]);
        let packets = sent.wrapping_sub(sent_before);
        let delivered = arrived.wrapping_sub(arrived_before) % ECHO_COUNTS;
        // Too many for the count to tell are an outage, which says nothing of the rate.
        for nth in 0..packets * u8::from(packets < ECHO_COUNTS) {
            self.congestion.settled(nth + delivered < packets);
        }
    }

    /// Takes an echo of a packet that `arrived` at the server's time. Returns when it left, once.
    /// `is_timely` says that the echo did not wait for this client to look.
    #[inline(never)]
    pub fn echoed(
        &mut self,
        now: Micros,
        echo: &Echo,
        arrived: Micros,
        is_timely: bool,
    ) -> Option<Micros> {
        let place = echo.tick.place(self.sent.len());
        self.answered = echo.tick.0 as u16;
        let sent @ Sent {
            tick,
            size,
            total,
            count,
            ..
        } = self.sent[place];
        if size == 0 || tick != echo.tick.0 as u16 {
            self.congestion.heard(now, total);
            return None;
        }
        self.sent[place].size = 0;
        self.heard = self.heard.max(echo.tick);
        let sent_at = now - sent.age(now);
        if echo.tick > self.echoed && is_timely {
            self.echoed = echo.tick;
            self.settle(count, echo.count);
            let round_trip = (now - sent_at - echo.held).max(0);
            let burst = usize::from(size) * SIZE_UNIT + OVERHEAD;
            self.congestion.acknowledged(
                now,
                Receipt {
                    sent_at,
                    arrived_at: arrived,
                    round_trip,
                    total,
                    burst,
                },
            );
        }
        Some(sent_at)
    }
}
