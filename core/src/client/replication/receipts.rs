//! Which packets of the last snapshots have come.

use heapless::Vec;

use crate::checkpoint::kept;
use crate::time::{Micros, SnapshotNumber};
use crate::wire::{ACKED_SNAPSHOTS, Acked, Acks, DownHeader, Timing};
use crate::world::RECENT;

/// Snapshots younger than this may still be on their way, and do not count as lost.
const IN_FLIGHT: i64 = 4;
/// Each snapshot is acknowledged in at least so many packets.
const COPIES: usize = 3;

#[derive(Clone, Copy)]
struct Receipt {
    snapshot: SnapshotNumber,
    /// A bit for each packet that has come.
    parts: u16,
    /// How many snapshots before it were not sent.
    skipped: u16,
    /// How many packets hold the predicted set, once that is known.
    predicted_parts: u8,
    had_input: bool,
}

pub(in crate::client) struct Receipts {
    /// Oldest first.
    list: Vec<Receipt, RECENT>,
    newest: SnapshotNumber,
    /// When the newest snapshot's last packet came.
    arrived: Micros,
    /// What was the newest snapshot as each of the last packets was sent, oldest first.
    told: [SnapshotNumber; COPIES],
}

impl Receipts {
    /// None yet, of the snapshots after `newest`.
    pub const fn new(newest: SnapshotNumber) -> Self {
        Self { list: Vec::new(), newest, arrived: 0, told: [newest; COPIES] }
    }

    fn parts(&self, snapshot: SnapshotNumber) -> u16 {
        let mut from_there = self.list.iter().rev().take_while(|receipt| receipt.snapshot >= snapshot);
        from_there.find(|receipt| receipt.snapshot == snapshot).map_or(0, |receipt| receipt.parts)
    }

    pub fn has(&self, snapshot: SnapshotNumber, part: usize) -> bool {
        self.parts(snapshot) >> part & 1 != 0
    }

    #[cfg(feature = "record")]
    pub fn has_any(&self, snapshot: SnapshotNumber) -> bool {
        self.parts(snapshot) != 0
    }

    /// Notes a packet of a recent snapshot, for which these `parts` are to be acknowledged. If all of that
    /// snapshot's predicted set has now come, it returns whether the server had the client's input.
    pub fn add(&mut self, now: Micros, header: &DownHeader, parts: u16) -> Option<bool> {
        if parts == 0 {
            return None;
        }
        let snapshot = header.snapshot;
        if snapshot >= self.newest {
            self.newest = snapshot;
            self.arrived = now;
        }
        if self.parts(snapshot) == 0 {
            if self.list.is_full() {
                self.list.remove(0);
            }
            let place = self
                .list
                .iter()
                .rposition(|receipt| receipt.snapshot < snapshot)
                .map_or(0, |before| before + 1);
            let blank = Receipt { snapshot, parts: 0, skipped: 0, predicted_parts: 0, had_input: true };
            self.list.insert(place, blank).ok()?;
        }
        let receipt = self.list.iter_mut().rfind(|receipt| receipt.snapshot == snapshot)?;
        receipt.parts |= parts;
        if header.completes {
            receipt.predicted_parts = header.part as u8 + 1;
        }
        if let Some(status) = header.status {
            receipt.skipped = status.skipped;
            receipt.had_input = status.had_input;
        }
        (1..=receipt.parts.trailing_ones())
            .contains(&receipt.predicted_parts.into())
            .then_some(receipt.had_input)
    }

    /// What to say in a packet that leaves at `now`. It reaches back to what the last few packets said.
    pub fn acks(&mut self, now: Micros) -> Acks {
        let in_a_row = (0..ACKED_SNAPSHOTS as u16)
            .map(|back| Acked { back, parts: self.parts(self.newest - i64::from(back)) });
        let mut acks = Acks {
            newest: self.newest,
            list: in_a_row.collect(),
            timing: Some(Timing::new(self.arrived, now)),
        };
        let mut reached = self.newest - (ACKED_SNAPSHOTS as i64 - 1);
        for receipt in self.list.iter().rev() {
            let Ok(back) = u16::try_from(self.newest - receipt.snapshot) else { break };
            if reached <= self.told[0] || acks.list.is_full() {
                break;
            }
            if receipt.snapshot < reached {
                _ = acks.list.push(Acked { back, parts: receipt.parts });
                reached = receipt.snapshot;
            }
        }
        self.told.rotate_left(1);
        self.told[COPIES - 1] = self.newest;
        acks
    }

    /// The share of the last 60 snapshots sent whose first packet never came.
    pub fn loss(&self) -> f32 {
        let (mut sent, mut came) = (0, 0);
        for pair in self.list.windows(2).rev().filter(|pair| self.newest - pair[1].snapshot >= IN_FLIGHT) {
            // Those that were lost are taken to have been spaced like the one after them.
            let spacing = i64::from(pair[1].skipped) + 1;
            sent += ((pair[1].snapshot - pair[0].snapshot + spacing / 2) / spacing).max(1);
            came += pair[1].parts & 1;
            if sent >= 60 {
                break;
            }
        }
        if sent == 0 { 0.0 } else { 1.0 - f32::from(came) / sent.min(60) as f32 }
    }
}

kept! {
    struct Receipt { snapshot, parts, skipped, predicted_parts, had_input }
    struct Receipts { list, newest, arrived, told }
}
