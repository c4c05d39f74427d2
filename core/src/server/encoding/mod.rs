//! Cuts one client's snapshot into packets that each stand alone, within its byte budget.

mod scope;
mod sections;

use bytemuck::{Pod, Zeroable};

pub(super) use scope::Scope;
use scope::State;
pub(super) use sections::Source;
use sections::{Progress, Section};

use crate::ids::{ScopeSlot, SlotNumber};
use crate::schema::{Layout, Sizes};
use crate::storage::stored;
use crate::time::SnapshotNumber;
use crate::wire::{Acks, Cursor, MAX_PARTS, Op, Relation, Writer};

/// What the packets of one snapshot covered, to make sense of their acknowledgements.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Sent {
    snapshot: SnapshotNumber,
    /// The slot of the scope at which each packet stopped. The next one went on from there.
    ends: [u16; MAX_PARTS],
    /// A bit for each packet that went out and has not been acknowledged.
    waiting: u64,
}

stored! {
    pub(super) struct Encoder(sizes: &Sizes, history: usize) {
        slices {
            sent: [Sent; history],
            priorities: [u32; sizes.scope.slots],
        }
        values {
            /// The next packet's number, while the snapshot has more to send.
            pub part: Option<usize> = None,
            /// The messages did not fit the first packet.
            pub owes_messages: bool = false,
            /// For how many snapshots running the predicted set has not fitted the first packet.
            pub incomplete: usize = 0,
            /// The next kind outside the predicted set, and how far it has got.
            kind: usize = 0,
            progress: Progress = Progress::default(),
            /// How many entities outside the predicted set are likely to fit the budget.
            quota: usize = usize::MAX,
            bytes: usize = 0,
            pub deferred: u64 = 0,
        }
    }
}

impl Encoder<'_> {
    pub fn reset(&mut self) {
        self.sent.fill(Sent::default());
        (self.part, self.quota, self.deferred, self.incomplete) = (None, usize::MAX, 0, 0);
    }

    /// Begins the newest snapshot: if not everything is likely to fit, defers the least urgent.
    pub fn begin(&mut self, source: &Source, scope: &mut Scope) {
        let snapshot = source.world.history.newest;
        *self.record(snapshot) = Sent { snapshot, ..Sent::default() };
        (self.kind, self.progress, self.bytes, self.owes_messages) = (0, Progress::default(), 0, false);
        if self.quota == usize::MAX {
            return;
        }
        let mut wanting = 0;
        for entry in scope.entries.iter_mut().filter(|entry| entry.state == State::LIVE) {
            entry.is_deferred = 0;
            if entry.in_predicted_set == 0 && matches!(source.op(entry), Op::Moved(_) | Op::Whole(_)) {
                // The bits of positive floats sort as the floats do.
                (entry.is_deferred, self.priorities[wanting]) = (1, entry.priority.to_bits());
                wanting += 1;
            }
        }
        let too_many = wanting.saturating_sub(self.quota);
        let (mut least, mut ties) = (0, 0);
        if too_many > 0 {
            let (_, &mut bar, above) = self.priorities[..wanting].select_nth_unstable(too_many);
            (least, ties) = (bar, 1 + above.iter().filter(|&&priority| priority == bar).count());
        } else {
            self.quota = usize::MAX;
        }
        for entry in scope.entries.iter_mut().filter(|entry| entry.is_deferred != 0) {
            let is_tie = entry.priority.to_bits() == least && ties > 0;
            ties -= usize::from(is_tie);
            let waits =
                too_many > 0 && entry.state == State::LIVE && entry.priority.to_bits() <= least && !is_tie;
            entry.is_deferred = waits.into();
        }
        self.deferred += too_many as u64;
    }

    /// Writes what fits of all that the client owns or predicts, and returns whether that was all.
    pub fn write_predicted_set(
        &mut self,
        out: &mut Writer,
        cursor: &mut Cursor,
        source: &Source,
        scope: &mut Scope,
    ) -> bool {
        let (predicted_kinds, mut is_complete) = (scope.predicted_kinds, true);
        for kind in
            source.world.layout.kinds().iter().filter(|kind| predicted_kinds >> kind.number() & 1 != 0)
        {
            let used = kind.scope.slots_of(&scope.used(kind));
            let entries = &mut scope.entries[used];
            // This may be a second try at the packet.
            entries.iter_mut().for_each(|entry| entry.sent &= !1);
            for section in Relation::ALL.map(|relation| Section { kind, relation, in_predicted_set: true }) {
                is_complete &=
                    section.fill(out, cursor, source, entries, &mut Progress::default(), out.capacity());
            }
        }
        is_complete && out.bits() < out.capacity()
    }

    /// Writes what fits of the rest, and ends the packet. Returns whether it wrote anything.
    pub fn write_rest(
        &mut self,
        out: &mut Writer,
        mut cursor: Cursor,
        source: &Source,
        scope: &mut Scope,
        budget: usize,
    ) -> bool {
        let (kinds, began) = (source.world.layout.kinds(), out.bits());
        let allowed = out.capacity().min(budget.saturating_sub(self.bytes).saturating_mul(8));
        while let Some(kind) = kinds.get(self.kind) {
            let (section, used) = (
                Section { kind, relation: Relation::WATCHER, in_predicted_set: false },
                kind.scope.slots_of(&scope.used(kind)),
            );
            if !section.fill(out, &mut cursor, source, &mut scope.entries[used], &mut self.progress, allowed)
            {
                break;
            }
            (self.kind, self.progress.index) = (self.kind + 1, 0);
        }
        let wrote = out.bits() > began;
        out.flag(false);
        wrote
    }

    /// Notes that the packet went out, and decides whether another follows.
    pub fn end_packet(&mut self, source: &Source, part: usize, bytes: usize, budget: usize) {
        let kinds = source.world.layout.kinds();
        let end = match kinds.get(self.kind) {
            Some(kind) => kind.scope.slot(self.progress.index).get(),
            None => self.priorities.len(),
        };
        let record = self.record(source.world.history.newest);
        record.ends[part] = end as u16;
        record.waiting |= 1 << part;
        self.bytes += bytes;
        let has_room = self.progress.coded == 0 || self.bytes + 16 < budget;
        if part + 1 < MAX_PARTS && (self.owes_messages || (self.kind < kinds.len() && has_room)) {
            self.part = Some(part + 1);
        } else {
            self.end_snapshot(source, budget);
        }
    }

    /// Learns from this snapshot how many entities the next one can take.
    pub fn end_snapshot(&mut self, source: &Source, budget: usize) {
        self.part = None;
        if self.kind < source.world.layout.kinds().len() {
            self.quota = (self.progress.coded * 7 / 8).max(1);
        } else if self.quota != usize::MAX {
            // What overruns is cut by slot, not by priority, so near the budget the quota only creeps up.
            let room = budget.saturating_sub(self.bytes);
            self.quota += if room > self.bytes { self.quota } else { (room > self.bytes / 4).into() };
        }
    }

    /// Takes a client's acknowledgements. Those of packets that were never sent count for nothing.
    /// Returns whether the newest snapshot named was acknowledged for the first time.
    pub fn acknowledge(
        &mut self,
        acks: &Acks,
        layout: &Layout,
        newest: SnapshotNumber,
        scope: &mut Scope,
    ) -> bool {
        let mut is_news = false;
        for (snapshot, parts) in (0_i64..).map(|back| acks.newest - back).zip(acks.parts) {
            let record = self.record(snapshot);
            let fresh = if record.snapshot == snapshot { record.waiting & u64::from(parts) } else { 0 };
            let Some(bit) = u32::try_from(newest - snapshot).ok().and_then(|age| 1_u64.checked_shl(age))
            else {
                continue;
            };
            record.waiting &= !fresh;
            is_news |= fresh != 0 && snapshot == acks.newest;
            for part in (0..MAX_PARTS).filter(|part| fresh >> part & 1 != 0) {
                let covered =
                    ScopeSlot::new(part.checked_sub(1).map_or(0, |before| record.ends[before]).into())
                        ..ScopeSlot::new(record.ends[part].into());
                for kind in layout.kinds() {
                    let used = kind.scope.slots_of(&scope.used(kind));
                    let both = used.start.max(covered.start)..used.end.min(covered.end);
                    for entry in scope
                        .entries
                        .get_mut(both.start.get()..both.end.get())
                        .unwrap_or_default()
                        .iter_mut()
                        .filter(|entry| entry.in_predicted_set == 0)
                    {
                        entry.acked |= entry.sent & bit;
                    }
                    if part == 0 && scope.predicted_kinds >> kind.number() & 1 != 0 {
                        let core = scope.entries[used].iter_mut().filter(|entry| entry.in_predicted_set != 0);
                        core.for_each(|entry| entry.acked |= entry.sent & bit);
                    }
                }
            }
        }
        is_news
    }

    fn record(&mut self, snapshot: SnapshotNumber) -> &mut Sent {
        let place = snapshot.place(self.sent.len());
        &mut self.sent[place]
    }
}
