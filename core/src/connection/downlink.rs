//! The way to one client: what was sent on it, what became of that, and so how much may be sent
//! next.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::congestion::{Congestion, OVERHEAD, PacketSize, Receipt, SAFE_PACKET};
use super::least_packet;
use crate::bit_rows::BitRows;
use crate::schema::Sizes;
use crate::storage::stored;
use crate::time::{MILLISECOND, Micros, Rtt, SnapshotNumber, duration_of};
use crate::wire::{Acks, Limits};
use crate::world::World;

/// A packet is lost once one that left this much later has been acknowledged.
const REORDERING: Micros = 100 * MILLISECOND;
const LONGEST_CATCH_UP: Micros = 250 * MILLISECOND;

/// A point in the order in which a snapshot is written. A packet covers a span of these.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Position(pub u32);

/// A packet that the client is now known to have.
pub(crate) struct Delivery<'d> {
    pub snapshot: SnapshotNumber,
    pub span: Range<Position>,
    /// In that `row`, the slots of the scope that its snapshot carried.
    pub carried: &'d BitRows<'d>,
    pub row: usize,
}

/// The packets of one snapshot.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Sent {
    snapshot: SnapshotNumber,
    at: Micros,
    /// How many packets had been sent before its first.
    first_packet: u64,
    /// The congestion control's total before the first.
    total: u32,
    /// A bit for each packet that has not been acknowledged.
    waiting: u16,
    parts: u8,
    /// Whether any acknowledgement has spoken of this snapshot, if only to leave it out.
    is_reported: u8,
}

stored! {
    pub(crate) struct Downlink(sizes: &Sizes, snapshots: usize, packets: usize) {
        slices {
            /// A ring of the snapshots that were sent, which need not be all.
            sent: [Sent; snapshots],
            /// Rings of their packets: where each stopped, which is where the next went on, and its
            /// bytes.
            ends: [Position; packets],
            lens: [u16; packets],
        }
        parts {
            /// For each of those, the slots of the scope that it carried.
            carried: BitRows(snapshots, sizes.scope.slots),
        }
        values {
            /// How many snapshots have been sent, and of how many the fate is known.
            count: usize = 0,
            settled: usize = 0,
            packets: u64 = 0,
            /// The snapshot and the number of the newest packet acknowledged.
            newest: (SnapshotNumber, u32) = (SnapshotNumber::MIN, 0),
            /// The least credit for which the next snapshot is worth its packets' overhead.
            worthwhile: usize = 0,

            /// How many packets' fates are known, and how many of those were delivered.
            pub fates: [u32; 2] = [0; 2],
            pub congestion: Congestion = Congestion::new(0, 0, 0),
            pub packet_size: PacketSize = PacketSize::new(0, 0),
            /// From a snapshot's tick to its acknowledgement.
            pub ack_delay: Rtt = Rtt::new(),
        }
    }
}

impl Downlink<'_> {
    pub fn reset(&mut self, now: Micros, round_trip: Micros, world: &World, limits: Limits) {
        let rate = world.layout.tick_rate;
        self.congestion = Congestion::new(
            now,
            duration_of(world.send_interval.ticks(), rate),
            round_trip,
        );
        let safe = SAFE_PACKET.max(least_packet(&world.layout));
        self.packet_size = PacketSize::new(safe, limits.packet_limit.into());
        self.ack_delay = Rtt::new();
        self.count = 0;
        self.settled = 0;
        self.fates = [0; 2];
        self.newest = (world.history.newest - 1, 0);
        self.worthwhile = 0;
    }

    /// Begins the newest snapshot if there is room for it, and then returns how many were skipped
    /// before it.
    pub fn begin(&mut self, now: Micros, world: &World) -> Option<u16> {
        let snapshot = world.history.newest;
        let since = self
            .count
            .checked_sub(1)
            .map_or(1, |last| snapshot - self.sent[self.place(last)].snapshot);
        self.congestion.advance(now);
        // In a silence, small packets find out sooner that it is over.
        let needed = if self.congestion.is_silent() {
            self.worthwhile.min(2 * OVERHEAD)
        } else {
            self.worthwhile
        };
        if self.congestion.credit() < needed {
            self.congestion.held_back();
            return None;
        }
        // On a round trip longer than the ring lasts, fewer are sent, so that each is still there
        // to be acknowledged.
        let span = duration_of(since * world.send_interval.ticks(), world.layout.tick_rate)
            * self.sent.len() as i64;
        if self.count > 0
            && self
                .ack_delay
                .smoothed()
                .is_some_and(|delay| span < delay + delay / 8)
        {
            return None;
        }
        let place = self.place(self.count);
        self.sent[place] = Sent {
            snapshot,
            at: now,
            first_packet: self.packets,
            ..Sent::default()
        };
        self.carried.clear_row(place);
        self.count += 1;
        self.settled = self.settled.max(self.first());
        if self.count == 3 * self.sent.len() {
            // Only their places in the ring matter, so the numbers can stay small.
            self.count -= self.sent.len();
            self.settled -= self.sent.len();
        }
        Some((since - 1).clamp(0, u16::MAX.into()) as u16)
    }

    /// The newest snapshot that the client has acknowledged, or else one from when it joined.
    pub fn acknowledged(&self) -> SnapshotNumber {
        self.newest.0
    }

    /// The most bytes for the next packet.
    pub fn next_size(&self, now: Micros) -> usize {
        self.packet_size.next(now, self.congestion.is_silent())
    }

    /// The bytes of payload that the credit pays for.
    pub fn room(&self) -> usize {
        let credit = self.congestion.credit();
        credit.saturating_sub(OVERHEAD * credit.div_ceil(self.packet_size.known() + OVERHEAD))
    }

    pub fn carry(&mut self, slots: Range<usize>) {
        self.carried.set(self.place(self.count - 1), slots);
    }

    /// Notes the running snapshot's next packet.
    pub fn sent(&mut self, now: Micros, bytes: usize, end: Position) {
        let total = self.congestion.sent(bytes);
        self.packet_size
            .sent(now, bytes, self.ack_delay.smoothed().unwrap_or(0));
        let place = self.place(self.count - 1);
        let record = &mut self.sent[place];
        let part = usize::from(record.parts);
        if part == 0 {
            record.total = total.wrapping_sub((bytes + OVERHEAD) as u32);
        }
        record.waiting |= 1 << part;
        record.parts += 1;
        let packet = self.packet(&self.sent[place], part);
        self.ends[packet] = end;
        self.lens[packet] = bytes as u16;
        self.packets += 1;
    }

    /// Ends the running snapshot. `was_short` says that something waited for want of credit.
    pub fn end(&mut self, was_short: bool) {
        let record = &self.sent[self.place(self.count - 1)];
        let cost = if was_short {
            usize::MAX
        } else {
            self.len(record, 0) + OVERHEAD
        };
        self.worthwhile = cost.min(4 * OVERHEAD);
        if was_short {
            self.congestion.held_back();
        }
    }

    /// Takes a client's acknowledgements; those of packets that were never sent count for nothing.
    /// If they name a newer packet than any before, it returns when that was sent. `time` is the
    /// match's.
    pub fn acknowledge(
        &mut self,
        [now, time]: [Micros; 2],
        acks: &Acks,
        world: &World,
        delivered: &mut impl FnMut(Delivery),
    ) -> Option<Micros> {
        let parts = acks.list[0].parts;
        if parts == 0 || acks.newest > world.history.newest {
            return None;
        }
        let after = self.number_after(acks.newest);
        let mut listed = acks.list.iter().peekable();
        for number in (self.first()..after).rev() {
            let place = self.place(number);
            let back = acks.newest - self.sent[place].snapshot;
            while listed
                .next_if(|acked| i64::from(acked.back) < back)
                .is_some()
            {}
            let Some(acked) = listed.peek() else { break };
            self.sent[place].is_reported = 1;
            if i64::from(acked.back) == back {
                self.deliver(place, acked.parts, delivered);
            }
        }

        let newest = (acks.newest, parts.ilog2());
        if newest <= self.newest {
            return None;
        }
        if core::mem::replace(&mut self.newest, newest).0 < acks.newest {
            let taken = world
                .send_interval
                .tick_of(acks.newest)
                .due(world.layout.tick_rate);
            // The match does not catch up with a long stall of the server's, and that is no delay
            // of the link's.
            let time = time.min(world.tick.due(world.layout.tick_rate) + LONGEST_CATCH_UP);
            self.ack_delay.sample(now, time - taken, 0);
        }
        let record = (after > self.first()).then(|| self.sent[self.place(after - 1)]);
        let Some(record) = record.filter(|it| {
            it.snapshot == acks.newest && newest.1 < it.parts.into() && self.has_packets(it)
        }) else {
            // It is no longer known, but all that is still known left after it.
            let total = self.sent[self.place(after.min(self.count.saturating_sub(1)))].total;
            self.congestion.heard(now, total);
            return None;
        };
        let burst = (0..=newest.1 as usize)
            .map(|part| self.len(&record, part) + OVERHEAD)
            .sum::<usize>();
        let answered = (now - acks.timing.held).max(record.at);
        let expected = self
            .congestion
            .expected_arrival(record.at, answered - record.at);
        let arrived_at = acks.timing.arrived(expected);
        let total = record.total.wrapping_add(burst as u32);
        let receipt = Receipt {
            sent_at: record.at,
            arrived_at,
            round_trip: answered - record.at,
            total,
            burst,
        };
        self.congestion.acknowledged(now, receipt);
        // Of a snapshot that no acknowledgement spoke of, the best guess is that it went as its
        // successors did.
        let is_sparse = acks.list[1..].iter().all(|acked| acked.parts == 0);
        self.settle(now, record.at - REORDERING, is_sparse);
        Some(record.at)
    }

    fn deliver(&mut self, place: usize, parts: u16, delivered: &mut impl FnMut(Delivery)) {
        let record = self.sent[place];
        let fresh = record.waiting & parts;
        self.sent[place].waiting &= !fresh;
        if !self.has_packets(&record) {
            return;
        }
        for part in (0..record.parts.into()).filter(|part| fresh >> part & 1 != 0) {
            self.packet_size.delivered(self.len(&record, part));
            let start = if part == 0 {
                Position::default()
            } else {
                self.ends[self.packet(&record, part - 1)]
            };
            let span = start..self.ends[self.packet(&record, part)];
            delivered(Delivery {
                snapshot: record.snapshot,
                span,
                carried: &self.carried,
                row: place,
            });
        }
    }

    /// Decides the fate of the packets that were sent before `before`.
    fn settle(&mut self, now: Micros, before: Micros, are_unreported_lost: bool) {
        while self.settled < self.count && self.sent[self.place(self.settled)].at < before {
            let record = &self.sent[self.settled % self.sent.len()];
            self.settled += 1;
            for part in
                (0..record.parts.into()).filter(|_| record.is_reported != 0 || are_unreported_lost)
            {
                let bytes = self.len(record, part);
                let is_lost = record.waiting >> part & 1 != 0;
                let was_probe = is_lost && self.packet_size.lost(now, bytes);
                if !was_probe {
                    self.fates = [
                        self.fates[0].wrapping_add(1),
                        self.fates[1].wrapping_add((!is_lost).into()),
                    ];
                    self.congestion.settled(is_lost);
                }
            }
        }
    }

    /// Whether no later packet has taken the place of one of that snapshot's.
    fn has_packets(&self, record: &Sent) -> bool {
        self.packets - record.first_packet <= self.ends.len() as u64
    }

    fn packet(&self, record: &Sent, part: usize) -> usize {
        ((record.first_packet + part as u64) % self.ends.len() as u64) as usize
    }

    fn len(&self, record: &Sent, part: usize) -> usize {
        self.lens[self.packet(record, part)].into()
    }

    /// The number of the oldest snapshot in the ring, counting those sent.
    fn first(&self) -> usize {
        self.count.saturating_sub(self.sent.len())
    }

    /// The number of the first one that is newer than `snapshot`.
    fn number_after(&self, snapshot: SnapshotNumber) -> usize {
        let mut numbers = self.first()..self.count;
        while !numbers.is_empty() {
            let middle = numbers.start.midpoint(numbers.end);
            if self.sent[self.place(middle)].snapshot <= snapshot {
                numbers.start = middle + 1;
            } else {
                numbers.end = middle;
            }
        }
        numbers.start
    }

    fn place(&self, number: usize) -> usize {
        number % self.sent.len()
    }
}
