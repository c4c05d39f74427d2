//! Which packets of the last snapshots have come.

use bytemuck::{Pod, Zeroable};

use crate::storage::{smaller, stored};
use crate::time::{Micros, SnapshotNumber};
use crate::wire::{ACKED_SNAPSHOTS, Acked, Acks, DownHeader, Timing};
use crate::world::RECENT;

/// Snapshots younger than this may still be on their way, and do not count as lost.
const IN_FLIGHT: i64 = 4;
/// Each snapshot is acknowledged in at least so many packets.
const COPIES: usize = 3;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Receipt {
    snapshot: SnapshotNumber,
    /// A bit for each packet that has come.
    parts: u16,
    /// How many snapshots before it were not sent.
    skipped: u16,
    /// How many packets hold the predicted set, once that is known.
    predicted_parts: u16,
    lacked_input: u16,
}

stored! {
    pub(crate) struct Receipts(snapshots: usize) {
        slices {
            /// Oldest first.
            places: [Receipt; smaller(snapshots, RECENT)],
        }
        values {
            len: usize = 0,
            newest: SnapshotNumber = SnapshotNumber(0),
            /// When the newest snapshot's last packet came.
            arrived: Micros = 0,
            /// What was the newest snapshot as each of the last packets was sent, oldest first.
            told: [SnapshotNumber; COPIES] = [SnapshotNumber(0); COPIES],
        }
    }
    sound if |it| it.len <= it.places.len()
        && it.arrived.is_within(&TIME)
        && it.newest.is_reachable()
        && it.list().iter().all(|receipt| receipt.snapshot.is_reachable() && receipt.snapshot <= it.newest);
}

impl Receipts<'_> {
    /// Forgets all, to wait for the snapshots after `newest`.
    pub fn reset(&mut self, newest: SnapshotNumber) {
        self.len = 0;
        self.newest = newest;
        self.arrived = 0;
        self.told = [newest; COPIES];
    }

    fn list(&self) -> &[Receipt] {
        &self.places[..self.len]
    }

    /// A bit for each packet of that snapshot that has come.
    pub fn parts(&self, snapshot: SnapshotNumber) -> u16 {
        let mut from_there = self
            .list()
            .iter()
            .rev()
            .take_while(|receipt| receipt.snapshot >= snapshot);
        from_there
            .find(|receipt| receipt.snapshot == snapshot)
            .map_or(0, |receipt| receipt.parts)
    }

    pub fn has(&self, snapshot: SnapshotNumber, part: usize) -> bool {
        self.parts(snapshot) >> part & 1 != 0
    }

    /// Notes a packet of a recent snapshot, for which these `parts` are to be acknowledged. If all
    /// of that snapshot's predicted set has now come, it returns whether the server had the
    /// client's input.
    #[inline(never)]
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
            if self.len == self.places.len() {
                // Each takes the place of the one before it, and the oldest is dropped.
                self.places
                    .iter_mut()
                    .rev()
                    .fold(Receipt::default(), |later, place| {
                        core::mem::replace(place, later)
                    });
                self.len -= 1;
            }
            let place = self
                .list()
                .iter()
                .rposition(|it| it.snapshot < snapshot)
                .map_or(0, |before| before + 1);
            let new = Receipt {
                snapshot,
                ..Receipt::default()
            };
            self.places[place..=self.len]
                .iter_mut()
                .fold(new, |earlier, place| core::mem::replace(place, earlier));
            self.len += 1;
        }
        let receipt = self.places[..self.len]
            .iter_mut()
            .rfind(|receipt| receipt.snapshot == snapshot)?;
        receipt.parts |= parts;
        if header.completes {
            receipt.predicted_parts = header.part as u16 + 1;
        }
        if let Some(status) = header.status {
            receipt.skipped = status.skipped;
            receipt.lacked_input = (!status.had_input).into();
        }
        (1..=receipt.parts.trailing_ones())
            .contains(&receipt.predicted_parts.into())
            .then_some(receipt.lacked_input == 0)
    }

    /// What to say in a packet that leaves at `now`. It reaches back to what the last few packets
    /// said.
    #[inline(never)]
    pub fn acks(&mut self, now: Micros) -> Acks {
        let in_a_row = (0..ACKED_SNAPSHOTS as u16).map(|back| Acked {
            back,
            parts: self.parts(self.newest - i64::from(back)),
        });
        let mut acks = Acks {
            newest: self.newest,
            list: in_a_row.collect(),
            timing: Timing::new(self.arrived, now),
        };
        let mut reached = self.newest - (ACKED_SNAPSHOTS as i64 - 1);
        for receipt in self.list().iter().rev() {
            let Ok(back) = u16::try_from(self.newest - receipt.snapshot) else {
                break;
            };
            if reached <= self.told[0] || acks.list.is_full() {
                break;
            }
            if receipt.snapshot < reached {
                _ = acks.list.push(Acked {
                    back,
                    parts: receipt.parts,
                });
                reached = receipt.snapshot;
            }
        }
        self.told =
            core::array::from_fn(|at| self.told.get(at + 1).copied().unwrap_or(self.newest));
        acks
    }

    /// The share of the last 60 snapshots sent whose first packet never came.
    pub fn loss(&self) -> f32 {
        let mut sent = 0;
        let mut came = 0;
        for pair in self
            .list()
            .windows(2)
            .rev()
            .filter(|pair| self.newest - pair[1].snapshot >= IN_FLIGHT)
        {
            // Those that were lost are taken to have been spaced like the one after them.
            let spacing = i64::from(pair[1].skipped) + 1;
            sent += ((pair[1].snapshot - pair[0].snapshot + spacing / 2) / spacing).max(1);
            came += pair[1].parts & 1;
            if sent >= 60 {
                break;
            }
        }
        if sent == 0 {
            0.0
        } else {
            1.0 - f32::from(came) / sent.min(60) as f32
        }
    }
}
