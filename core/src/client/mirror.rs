//! What the server has told this client: who is in each slot, and which packets have come.

use bytemuck::{Pod, Zeroable};

use super::decoder::Run;
use crate::Entity;
use crate::ids::Owner;
use crate::schema::Sizes;
use crate::storage::stored;
use crate::wire::{ACKED_SNAPSHOTS, Acks, Birth};
use crate::world::{History, MAX_DEPTH, World};

/// Snapshots younger than this may still be on their way, and do not count as lost.
const IN_FLIGHT: u32 = 4;

/// One slot of the view. Its entity's handle is in the history.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Known {
    /// The entity is in view from snapshot `born` up to, but not in, `gone`.
    pub born: i64,
    pub gone: i64,
    /// The last snapshot that said who is in the slot, or that nobody is.
    pub stated: i64,
    pub key: Entity,
    pub owner: Owner,
    /// Whether the last entity to go only left the view.
    pub left_view: u16,
}

impl Known {
    pub const STAYS: i64 = i64::MAX;
    const EMPTY: Self = Self {
        born: 0,
        gone: i64::MIN,
        stated: i64::MIN,
        key: Entity::NONE,
        owner: Owner::NOBODY,
        left_view: 1,
    };

    pub fn is_live(&self) -> bool {
        self.gone == Self::STAYS
    }
}

/// The newest snapshot whose first packet has come, which holds all that is predicted.
#[derive(Clone, Copy)]
pub(super) struct Confirmation {
    pub snapshot: i64,
    pub had_input: bool,
}

stored! {
    pub(super) struct Mirror(sizes: &Sizes) {
        slices {
            pub known: [Known; sizes.view.slots],
            /// The packet at hand, decoded but not yet trusted.
            pub staged: [Run; sizes.view.slots],
        }
        values {
            /// By snapshot, a bit for each packet that has come.
            parts: [u16; MAX_DEPTH] = [0; MAX_DEPTH],
            /// By age, whether the snapshot's first packet has come.
            firsts: u64 = 0,
            pub first_snapshot: Option<i64> = None,
            pub confirmed: Option<Confirmation> = None,
            /// The greatest age at which something has come since the last frame.
            pub oldest_news: Option<u32> = None,
            /// That news changed who is in some slot.
            pub is_reshaped: bool = false,
        }
    }
}

impl Mirror<'_> {
    /// Forgets everything, to start after `snapshot`.
    pub fn reset(&mut self, world: &mut World, snapshot: i64) {
        self.known.fill(Known::EMPTY);
        (self.parts, self.firsts, self.first_snapshot, self.confirmed) = ([0; MAX_DEPTH], 0, None, None);
        (self.oldest_news, self.is_reshaped) = (Some(u32::MAX), true);
        world.history.forget();
        world.history.newest = snapshot;
    }

    pub fn has(&self, newest: i64, snapshot: i64, part: usize) -> bool {
        snapshot <= newest && self.parts[place(snapshot)] >> part & 1 != 0
    }

    /// Notes a packet, and moves the history on if it begins a new snapshot. Returns its age.
    pub fn note(&mut self, world: &mut World, snapshot: i64, part: usize) -> u32 {
        let newest = world.history.newest;
        if snapshot > newest {
            (newest + 1..=snapshot).take(MAX_DEPTH).for_each(|skipped| self.parts[place(skipped)] = 0);
            let by = (snapshot - newest).min(64) as u32;
            self.firsts = self.firsts.checked_shl(by).unwrap_or(0);
            self.oldest_news = self.oldest_news.map(|age| age.saturating_add(by));
            world.history.advance(snapshot);
        }
        let age = (world.history.newest - snapshot) as u32;
        self.parts[place(snapshot)] |= 1 << part;
        self.firsts |= u64::from(part == 0) << age;
        self.first_snapshot.get_or_insert(snapshot);
        self.oldest_news = self.oldest_news.max(Some(age));
        age
    }

    /// Takes word from `snapshot` that an entity is in the slot, or is gone from it, unless newer word has come.
    pub fn restate(
        &mut self,
        history: &mut History,
        slot: usize,
        birth: Birth,
        is_there: bool,
        snapshot: i64,
        age: u32,
    ) {
        let old = self.known[slot];
        if snapshot <= old.stated || history.have[slot].trailing_zeros() <= age {
            return;
        }
        let (since, is_same) = (snapshot - i64::from(birth.age), history.ids[slot] == birth.id);
        let mut new = Known {
            stated: snapshot,
            left_view: if is_same { old.left_view } else { birth.left_view.into() },
            ..old
        };
        if is_there {
            new.born = if is_same && old.is_live() { old.born } else { since };
            (new.gone, new.key, new.owner) = (Known::STAYS, birth.key, birth.owner);
        } else {
            new.gone = old.gone.min(since);
        }
        if is_there && !is_same {
            (history.ids[slot], history.have[slot], self.is_reshaped) = (birth.id, 0, true);
        }
        self.is_reshaped |=
            (old.born, old.gone, old.owner, old.key) != (new.born, new.gone, new.owner, new.key);
        self.known[slot] = new;
    }

    pub fn acks(&self, newest: i64) -> Acks {
        Acks {
            newest,
            parts: core::array::from_fn::<_, ACKED_SNAPSHOTS, _>(|back| {
                self.parts[place(newest - back as i64)]
            }),
        }
    }

    /// The share of the last 60 snapshots whose first packet never came.
    pub fn loss(&self, newest: i64) -> f32 {
        let settled = (newest - self.first_snapshot.unwrap_or(newest) + 1).clamp(0, 64) as u32;
        let Some(counted) = settled.checked_sub(IN_FLIGHT).filter(|&counted| counted > 0) else { return 0.0 };
        1.0 - (self.firsts >> IN_FLIGHT << (64 - counted)).count_ones() as f32 / counted as f32
    }
}

fn place(snapshot: i64) -> usize {
    snapshot as usize % MAX_DEPTH
}
