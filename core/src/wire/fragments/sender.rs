//! An entity that is too large for a packet, on its way in fragments.

use crate::schema::{Layout, Sizes};
use crate::storage::{smaller, stored};
use crate::time::SnapshotNumber;
use crate::wire::{Fragment, MAX_FRAGMENTS, Writer, fragmented_bytes};

/// How many entities outside the predicted set can await their acknowledgement so.
const IN_FLIGHT: usize = 8;

/// What a snapshot has left for fragments.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub packets: usize,
    /// No fragment tests the path with a larger packet than this, since its loss would waste the
    /// others.
    pub packet_size: usize,
    /// In snapshots.
    pub ack_delay: i64,
}

stored! {
    pub(crate) struct Fragments(sizes: &Sizes) {
        slices {
            block: [u8; fragmented_bytes(sizes)],
            /// The slots outside the predicted set that were last sent so, and when each should be
            /// acknowledged.
            in_flight: [[i64; 2]; if sizes.has_sparse { IN_FLIGHT } else { smaller(sizes.scope.slots, 2) }],
        }
        values {
            next: Option<Fragment> = None,
        }
    }
}

impl Fragments<'_> {
    pub fn reset(&mut self) {
        self.in_flight.fill([0, i64::MIN]);
    }

    pub fn is_running(&self) -> bool {
        self.next.is_some()
    }

    pub fn stop(&mut self) {
        self.next = None;
    }

    /// Whether it is worth sending the slot now. To repeat it in each snapshot would crowd out all
    /// else.
    pub fn may_repeat(&self, slot: usize, snapshot: SnapshotNumber) -> bool {
        let waiting = || {
            self.in_flight
                .iter()
                .filter(|[_, until]| *until > snapshot.0)
        };
        waiting().count() < self.in_flight.len()
            && waiting().all(|[other, _]| *other != slot as i64)
    }

    pub fn hold_off(&mut self, slot: usize, until: SnapshotNumber) {
        if let Some(oldest) = self.in_flight.iter_mut().min_by_key(|[_, until]| *until) {
            *oldest = [slot as i64, until.0];
        }
    }

    /// Cuts up the block that `write` gives, if the snapshot has enough packets left. Returns
    /// whether it has.
    pub fn begin(&mut self, allowance: Allowance, write: impl FnOnce(&mut Writer)) -> bool {
        let mut out = Writer::new(&mut self.block);
        write(&mut out);
        out.flag(false);
        let first = Fragment::first(out.finish(), allowance.packet_size);
        self.next = Some(first).filter(|first| first.count <= allowance.packets.min(MAX_FRAGMENTS));
        self.is_running()
    }

    /// Writes the next one. Returns whether it was the last.
    pub fn write(&mut self, out: &mut Writer, layout: &Layout) -> bool {
        if let Some(fragment) = self.next {
            fragment.write(out, layout, &self.block);
            self.next = (!fragment.is_last()).then_some(Fragment {
                index: fragment.index + 1,
                ..fragment
            });
        }
        !self.is_running()
    }
}
