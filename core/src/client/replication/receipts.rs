//! Which packets of the last snapshots have come.

use crate::time::SnapshotNumber;
use crate::wire::{ACKED_SNAPSHOTS, Acks};
use crate::world::MAX_DEPTH;

/// Snapshots younger than this may still be on their way, and do not count as lost.
const IN_FLIGHT: u32 = 4;

pub(in crate::client) struct Receipts {
    newest: SnapshotNumber,
    /// The first of the session that came.
    first: Option<SnapshotNumber>,
    /// A ring by snapshot, with a bit for each packet that has come.
    parts: [u16; MAX_DEPTH],
    /// A bit for each age, for whether that snapshot's first packet has come.
    first_packets: u64,
}

impl Receipts {
    /// None yet, of the snapshots after `newest`.
    pub const fn new(newest: SnapshotNumber) -> Self {
        Self { newest, first: None, parts: [0; MAX_DEPTH], first_packets: 0 }
    }

    pub fn has(&self, snapshot: SnapshotNumber, part: usize) -> bool {
        snapshot <= self.newest && self.parts[snapshot.place(MAX_DEPTH)] >> part & 1 != 0
    }

    pub fn add(&mut self, snapshot: SnapshotNumber, part: usize) {
        let ahead = (snapshot - self.newest).clamp(0, MAX_DEPTH as i64);
        (1..=ahead).for_each(|skipped| self.parts[(self.newest + skipped).place(MAX_DEPTH)] = 0);
        self.first_packets = self.first_packets.checked_shl(ahead as u32).unwrap_or(0);
        self.newest = self.newest.max(snapshot);
        self.parts[snapshot.place(MAX_DEPTH)] |= 1 << part;
        self.first_packets |= u64::from(part == 0) << (self.newest - snapshot);
        self.first.get_or_insert(snapshot);
    }

    pub fn acks(&self) -> Acks {
        let parts_of = |back: usize| self.parts[(self.newest - back as i64).place(MAX_DEPTH)];
        Acks { newest: self.newest, parts: core::array::from_fn::<_, ACKED_SNAPSHOTS, _>(parts_of) }
    }

    /// The share of the last 60 snapshots whose first packet never came.
    pub fn loss(&self) -> f32 {
        let settled = (self.newest - self.first.unwrap_or(self.newest) + 1).clamp(0, 64) as u32;
        let Some(counted) = settled.checked_sub(IN_FLIGHT).filter(|&counted| counted > 0) else { return 0.0 };
        1.0 - (self.first_packets >> IN_FLIGHT << (64 - counted)).count_ones() as f32 / counted as f32
    }
}
