//! Replication: what the server has said. It takes packets from the wire, and is the only writer of
//! the client's history.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Entity;
use crate::checkpoint::kept;
use crate::connection::{Dropped, Receipts};
use crate::ids::{HistorySlot, Owner};
use crate::schema::{Kind, Layout, Sizes};
use crate::storage::stored;
use crate::time::{Micros, SendInterval, SnapshotNumber};
use crate::wire::{
    Assembly, Backlog, Baseline, BlockReader, Cut, DownHeader, Fragment, Meter, Op, Presence,
    ReadColumns, Reader, Run, roster_share,
};
use crate::world::{History, Rows};

const NO_BLOCKS: &[u8] = &[0];

/// What is known of the entity in one slot. Its handle is in the history.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Occupant {
    /// The entity is in scope from snapshot `born` up to, but not in, `gone`.
    pub born: SnapshotNumber,
    pub gone: SnapshotNumber,
    /// The last snapshot that said who is in the slot, or that nobody is.
    stated: SnapshotNumber,
    /// The low bits of the first snapshot that was seen to give it this owner and role.
    handed: u32,
    /// While it is live: how many ticks before the `stated` snapshot it was spawned.
    lived: u32,
    /// These five are as in a [`Presence`].
    pub key: Entity,
    pub owner: Owner,
    pub is_own_spawn: u8,
    pub late: u8,
    pub is_predicted: u16,
    /// Whether the last entity to go only left the scope, and did not die.
    pub left_view: u16,
    /// Whether this client is of its owner's team, and is sent the fields for that.
    is_allied: u32,
}

impl Occupant {
    const NOBODY: Self = Self {
        born: SnapshotNumber(0),
        gone: SnapshotNumber::MIN,
        stated: SnapshotNumber::MIN,
        key: Entity::NONE,
        owner: Owner::NOBODY,
        left_view: 1,
        handed: 0,
        lived: 0,
        is_allied: 0,
        is_own_spawn: 0,
        late: 0,
        is_predicted: 0,
    };

    pub fn is_live(&self) -> bool {
        self.gone == SnapshotNumber::MAX
    }

    /// The low bits of the tick of its spawn, while it is live.
    pub fn spawned(&self, interval: SendInterval) -> Option<u32> {
        self.is_live()
            .then(|| (interval.tick_of(self.stated).0 as u32).wrapping_sub(self.lived))
    }

    /// Whether it had its present owner and role in that snapshot.
    pub fn had_owner_in(&self, snapshot: SnapshotNumber) -> bool {
        (snapshot.0 as u32).wrapping_sub(self.handed) as i32 >= 0
    }
}

/// A snapshot of which the whole predicted set has come.
#[derive(Clone, Copy)]
pub(crate) struct Confirmation {
    pub snapshot: SnapshotNumber,
    /// Whether the server had this client's input for each tick since the snapshot before.
    pub had_input: bool,
    pub backlog: Option<Backlog>,
}

/// What has come since the last frame.
#[derive(Clone, Copy, Default)]
pub(crate) struct News {
    /// The greatest age of a snapshot that gained a packet.
    pub oldest_age: Option<u32>,
    /// An entity came, went or changed hands.
    pub has_new_occupants: bool,
}

stored! {
    /// The client's copy of the entities in its scope.
    pub(crate) struct Replica(sizes: &Sizes, snapshots: usize) {
        per_slot {
            pub occupants: [HistorySlot => Occupant; sizes.history.slots],
        }
        slices {
            /// Each entity's newest counts, which last even if it has no turn for as long as the
            /// history does.
            latest: [i32; sizes.history.words],
            /// The packet at hand, decoded but not yet trusted.
            staged: [Run; sizes.scope.slots],
        }
        parts {
            assembly: Assembly(sizes),
            pub receipts: Receipts(snapshots),
        }
        fixed {
            pub read_sparse: Option<ReadColumns> = None,
        }
        values {
            pub confirmed: Option<Confirmation> = None,
            /// Every entity that was in scope in this snapshot has come.
            pub complete_through: SnapshotNumber = SnapshotNumber::MIN,
            /// The [`roster_share`]s of the live occupants, added up.
            roster: u16 = 0,
            /// The newest snapshot whose first packet came, and what that said of the roster and
            /// the backlog.
            told: (SnapshotNumber, Option<u16>, Option<Backlog>) = (SnapshotNumber::MIN, None, None),
            /// The last snapshot that replaced much of the view, and whether all is known that left then.
            pub cut: (SnapshotNumber, bool) = (SnapshotNumber::MIN, true),
            pub news: News = News::default(),
        }
    }
    sound if |it| it.occupants.iter().all(|who| {
            who.born.is_reachable() && who.stated.is_sound() && (who.gone.is_sound() || who.is_live())
        });
}

impl Replica<'_> {
    /// Forgets everything, to start after `snapshot`.
    #[inline(never)]
    pub fn reset(&mut self, history: &mut History, snapshot: SnapshotNumber) {
        self.occupants.fill(Occupant::NOBODY);
        self.receipts.reset(snapshot);
        self.assembly.reset();
        self.confirmed = None;
        self.complete_through = SnapshotNumber::MIN;
        self.roster = 0;
        self.cut = (SnapshotNumber::MIN, true);
        self.told = (SnapshotNumber::MIN, None, None);
        self.news = News {
            oldest_age: Some(u32::MAX),
            has_new_occupants: true,
        };
        history.forget();
        history.newest = snapshot;
    }

    pub fn take_news(&mut self) -> News {
        core::mem::take(&mut self.news)
    }

    pub fn latest(&self, kind: &Kind) -> Rows<'_> {
        Rows::new(&self.latest, &kind.history)
    }

    /// Whether the slot's entity is drawn as it was in `snapshot` or later, at a moment that has
    /// `reached` another.
    pub fn is_drawn_since(
        &self,
        history: &History,
        slot: HistorySlot,
        snapshot: SnapshotNumber,
        reached: SnapshotNumber,
    ) -> bool {
        let occupant = &self.occupants[slot];
        let age =
            |snapshot: SnapshotNumber| (history.newest - snapshot).clamp(0, u32::MAX.into()) as u32;
        let newest_drawn = history.have[slot]
            .checked_shr(age(reached))
            .unwrap_or(0)
            .trailing_zeros();
        occupant.gone <= reached
            || occupant.born > reached
            || snapshot <= history.newest.min(reached)
                && age(reached).saturating_add(newest_drawn) <= age(snapshot)
    }

    /// Whether a packet is a repeat, or older than the history.
    pub fn is_stale(&self, history: &History, header: &DownHeader) -> bool {
        let is_too_old =
            header.snapshot <= history.newest && history.age_of(header.snapshot).is_none();
        is_too_old || self.receipts.has(header.snapshot, header.part)
    }

    /// Takes the rest of a packet: its entities. Nothing changes unless all of it is sound.
    #[inline(never)]
    pub fn receive(
        &mut self,
        now: Micros,
        (from, meter): (&mut Reader, &mut Meter),
        header: &DownHeader,
        layout: &Layout,
        history: &mut History,
    ) -> Result<(), Dropped> {
        let snapshot = header.snapshot;
        let packet_age = history.newest - snapshot;
        // The parts of the snapshot that can now be acknowledged.
        let mut parts = 1 << header.part;
        let mut blocks = *from;
        if Fragment::is_next(blocks, layout) {
            let (fragment, bytes) = Fragment::read(from, header.part, self.assembly.room())
                .ok_or(Dropped::Malformed)?;
            let block = self.assembly.add(now, header, fragment, bytes);
            // To the server, the last fragment stands for the entity.
            let last = 1 << fragment.last_part(header.part);
            parts = if block.is_some() {
                parts | last
            } else {
                parts & !last
            };
            blocks = Reader::new(block.unwrap_or(NO_BLOCKS));
        }
        let (spare, ring) = history.staging();
        let mut reader = BlockReader {
            layout,
            spare,
            ring,
            latest: &self.latest,
            packet_age,
            read_sparse: self.read_sparse,
            meter,
        };
        let runs = reader
            .read(&mut blocks, &mut self.staged)
            .ok_or(Dropped::Malformed)?;
        if !self.staged[..runs]
            .iter()
            .all(|run| self.has_baseline(run, layout, history, snapshot))
        {
            // It goes unacknowledged, so that the server does not code against it.
            return Err(Dropped::Stale);
        }

        if packet_age < 0 {
            let by = packet_age.unsigned_abs().min(64) as u32;
            self.news.oldest_age = self.news.oldest_age.map(|age| age.saturating_add(by));
            history.advance(snapshot);
        }
        self.news.oldest_age = self.news.oldest_age.max(Some(packet_age.max(0) as u32));
        for at in 0..runs {
            let run = self.staged[at];
            self.keep(&run, layout, history, snapshot);
        }
        if let Some(status) = header.status.filter(|_| snapshot > self.told.0) {
            self.told = (snapshot, status.roster, status.backlog);
        }
        if packet_age <= 0 {
            self.follow_cut(header, history);
        }
        let (told_of, roster, backlog) = self.told;
        if roster.is_none_or(|roster| roster == self.roster) {
            self.complete_through = told_of;
        }
        if let Some(had_input) = self.receipts.add(now, header, parts)
            && self.confirmed.is_none_or(|known| known.snapshot < snapshot)
        {
            self.confirmed = Some(Confirmation {
                snapshot,
                had_input,
                backlog: backlog.filter(|_| told_of == snapshot),
            });
        }
        Ok(())
    }

    /// Takes what a packet of the newest snapshot says of a cut.
    fn follow_cut(&mut self, header: &DownHeader, history: &History) {
        let Some(Cut { age, survivors }) = header.cut else {
            return self.cut.1 = true;
        };
        let cut = header.snapshot - i64::from(age);
        if self.cut != (cut, true) {
            let all = self.occupants.iter().zip(history.ids.iter());
            let older = all.filter(|(it, _)| it.is_live() && it.born < cut);
            let sum = older.fold(0_u16, |sum, (_, &id)| sum.wrapping_add(roster_share(id)));
            self.cut = (cut, sum == survivors);
        }
    }

    /// Whether each slot of the run has the snapshots that it was coded against, or no longer needs
    /// them because a newer packet has said who is in it.
    #[inline(never)]
    fn has_baseline(
        &self,
        run: &Run,
        layout: &Layout,
        history: &History,
        snapshot: SnapshotNumber,
    ) -> bool {
        let (Op::Moved(baseline) | Op::Still(baseline)) = run.op() else {
            return true;
        };
        let pool = &layout.kinds()[usize::from(run.kind)].history;
        let in_all = history.have[pool.slots_of(&run.indices())]
            .iter()
            .fold(u64::MAX, |all, have| all & have);
        let all_hold = |age: &i64| (0..64).contains(age) && in_all >> age & 1 != 0;
        let is_usable = |slot| {
            self.holds_baseline(history, slot, baseline, snapshot)
                || self.occupants[slot].stated > snapshot
        };
        baseline != Baseline::NONE
            && baseline
                .ages(history.newest - snapshot)
                .iter()
                .all(all_hold)
            || run.indices().all(|index| is_usable(pool.slot(index)))
    }

    /// Whether the slot has what a packet of `snapshot` was coded against.
    fn holds_baseline(
        &self,
        history: &History,
        slot: HistorySlot,
        baseline: Baseline,
        snapshot: SnapshotNumber,
    ) -> bool {
        let packet_age = history.newest - snapshot;
        if baseline != Baseline::NONE {
            return baseline
                .ages(packet_age)
                .iter()
                .all(|&age| history.holds(slot, age));
        }
        // It was read against the entity's latest state, so no newer packet may have changed that.
        let occupant = &self.occupants[slot];
        occupant.is_live()
            && occupant.stated <= snapshot
            && i64::from(history.have[slot].trailing_zeros()) > packet_age
    }

    /// Makes a staged run part of the history.
    #[inline(never)]
    pub fn keep(
        &mut self,
        run: &Run,
        layout: &Layout,
        history: &mut History,
        snapshot: SnapshotNumber,
    ) {
        let kind = &layout.kinds()[usize::from(run.kind)];
        let age = (history.newest - snapshot) as u32;
        let op = run.op();
        match op {
            Op::Moved(_) | Op::Still(_) if age == 0 => {
                return self.keep_values(history, kind, run.indices(), 0, true);
            }
            Op::Whole(presence, _) | Op::Gone(presence) => {
                let index = run.indices().start;
                let lived = if let Op::Whole(_, lived) = op {
                    Some(lived)
                } else {
                    None
                };
                let slot = kind.history.slot(index);
                let old = self.occupants[slot];
                self.restate(history, slot, (presence, lived), snapshot);
                let new = self.occupants[slot];
                // Only the first word of such a change may touch the past. The snapshots after it
                // are baselines, which must stay as the server has them.
                if new.owner != old.owner || new.is_allied != old.is_allied {
                    history.backdate_staged(layout.cells(kind), kind, index);
                }
                let has_died = presence.has_last_state != 0 && old.is_live() && !new.is_live();
                if let Some(age) = has_died.then(|| history.age_of(new.gone)).flatten() {
                    history.keep_staged(kind, &run.indices(), age);
                }
            }
            _ => {}
        }
        // An overtaken packet may name slots that have a newer state, or a newer occupant.
        for index in run.indices() {
            let slot = kind.history.slot(index);
            let applies = match op {
                Op::Moved(baseline) | Op::Still(baseline) => {
                    self.holds_baseline(history, slot, baseline, snapshot)
                }
                Op::Whole(presence, _) => history.ids[slot] == presence.id,
                _ => false,
            };
            if applies {
                let is_latest = history.have[slot].trailing_zeros() >= age
                    && self.occupants[slot].stated <= snapshot;
                self.keep_values(history, kind, index..index + 1, age, is_latest);
            }
        }
    }

    pub fn keep_values(
        &mut self,
        history: &mut History,
        kind: &Kind,
        indices: Range<usize>,
        age: u32,
        is_latest: bool,
    ) {
        history.keep_staged(kind, &indices, age);
        if is_latest {
            history
                .rows(kind, age)
                .copy_into(&indices, &mut self.latest, &kind.history);
        }
    }

    /// Takes word from `snapshot` that an entity which has `lived` so long is in the slot, or else
    /// that it is gone, unless newer word has come.
    #[inline(never)]
    fn restate(
        &mut self,
        history: &mut History,
        slot: HistorySlot,
        (presence, lived): (Presence, Option<u32>),
        snapshot: SnapshotNumber,
    ) {
        let old = self.occupants[slot];
        if snapshot <= old.stated
            || i64::from(history.have[slot].trailing_zeros()) <= history.newest - snapshot
        {
            return;
        }
        let since = snapshot - i64::from(presence.age);
        let is_same = history.ids[slot] == presence.id;
        let left_view = if is_same {
            old.left_view
        } else {
            presence.left_view.into()
        };
        let mut new = Occupant {
            stated: snapshot,
            left_view,
            ..old
        };
        if let Some(lived) = lived {
            new.lived = lived;
            new.born = if is_same && old.is_live() {
                old.born
            } else {
                since
            };
            new.gone = SnapshotNumber::MAX;
            new.key = presence.key;
            new.owner = presence.owner;
            new.is_own_spawn = presence.is_own_spawn;
            new.late = presence.late;
            new.is_predicted = presence.relation.predicts().into();
            new.is_allied = presence.relation.is_allied().into();
            new.handed =
                if is_same && (old.owner, old.is_predicted) == (new.owner, new.is_predicted) {
                    old.handed
                } else {
                    snapshot.0 as u32
                };
        } else {
            new.gone = old.gone.min(since);
        }
        let share = |occupant: &Occupant, id| {
            if occupant.is_live() {
                roster_share(id)
            } else {
                0
            }
        };
        self.roster = self
            .roster
            .wrapping_sub(share(&old, history.ids[slot]))
            .wrapping_add(share(&new, presence.id));
        if lived.is_some() && !is_same {
            history.replace(slot, presence.id);
            self.news.has_new_occupants = true;
        }
        let facts = |it: &Occupant| (it.born, it.gone, it.owner, it.key, it.is_predicted);
        self.news.has_new_occupants |= facts(&old) != facts(&new);
        self.occupants[slot] = new;
    }
}

kept! {
    struct Confirmation { snapshot, had_input, backlog } if |it| it.snapshot.is_reachable();
    struct News { oldest_age, has_new_occupants }
}
