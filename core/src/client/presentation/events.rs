//! What a frame reports, in the order that the game can rely on.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::client::prediction::Misprediction;
use crate::schema::{Kind, Sizes};
use crate::sort::shell_sort;
use crate::storage::stored;
use crate::time::{Tick, TickNumber};
use crate::{Disconnect, Entity, Name, Path, Payload, Player};

/// Something that happened in a client's update.
///
/// They come in this order: `Connected`, `Resynced`, `Confirmed` and `Mispredicted`; then tick by
/// tick spawns, messages and effects, and despawns; then `SpawnsComplete`; then `Changed`;
/// and last `Silent`, `HeardAgain` or `Disconnected`. News of what is remote comes when the drawn time reaches its tick.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text describes its fields")]
pub enum Event<'e> {
    /// The first state has come.
    Connected(Player),
    /// The tick jumped, because the clock was too far out to steer.
    Resynced,
    /// The server's `entity` took over from a `predicted` spawn. Both handles work.
    #[non_exhaustive]
    Confirmed { predicted: Entity, entity: Entity },
    /// The prediction was wrong, and was replayed.
    Mispredicted(&'e Misprediction),
    /// The entity is in the view from now on.
    #[non_exhaustive]
    Spawned { entity: Entity, kind: Name },
    /// A message that the server sent at `tick`.
    #[non_exhaustive]
    Message { tick: Tick, message: Payload<'e> },
    /// An effect to play. `id` tells it from all others of this client.
    #[non_exhaustive]
    Effect {
        id: u32,
        tick: Tick,
        entity: Entity,
        effect: Payload<'e>,
    },
    /// The effect with that `id` was predicted, but did not happen.
    #[non_exhaustive]
    EffectCancelled {
        id: u32,
        tick: Tick,
        entity: Entity,
        effect: Payload<'e>,
    },
    /// The entity is no longer in the view.
    #[non_exhaustive]
    Despawned {
        entity: Entity,
        kind: Name,
        cause: Despawn,
    },
    /// Entities have appeared, and references among those in view can be followed. If some are
    /// still on their way, it comes in a later frame than the first spawns.
    SpawnsComplete,
    /// The drawn value of a [`watched`](crate::Field::watched) field changed. The `path` leads to
    /// its smallest part that holds all of the change, such as `bag[3].count`.
    #[non_exhaustive]
    Changed {
        entity: Entity,
        kind: Name,
        field: Name,
        path: Path,
    },
    /// Nothing has come from the server for [`silent_after`](field@crate::ClientConfig::silent_after).
    Silent,
    /// That silence is over. If the connection ends first, or begins afresh, this does not come.
    HeardAgain,
    /// The connection ended, or was refused.
    Disconnected(Disconnect),
}

/// Why an entity is no longer in a client's view.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Despawn {
    /// It was despawned. If that was predicted and proves wrong, it is reported as spawned again.
    Died,
    /// It lives on, but is no longer relevant to this player.
    LeftView,
    /// It was a predicted spawn that the server did not make.
    Refused,
}

/// The sorts of [`Entry`], in the order in which they are reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, NoUninit, CheckedBitPattern)]
#[repr(u16)]
pub(crate) enum Sort {
    Connected,
    Resynced,
    Confirmed,
    Mispredicted,
    Spawned,
    Message,
    /// One from the server.
    Effect,
    PredictedEffect,
    CancelledEffect,
    Despawned,
    SpawnsComplete,
    Changed,
    Silent,
    HeardAgain,
    Disconnected,
}

/// An [`Event`] that can live in plain storage.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Entry {
    tick: TickNumber,
    pub entity: Entity,
    /// Another handle, a cause, two cells, or a position in a queue of messages.
    detail: u32,
    /// Its place among those pushed, which orders equals.
    number: u32,
    /// A kind, or a lane.
    pub kind: u16,
    sort: u16,
}

impl Entry {
    pub fn of(sort: Sort) -> Self {
        Self {
            sort: sort as u16,
            ..Self::default()
        }
    }

    pub fn confirmed(predicted: Entity, entity: Entity) -> Self {
        Self {
            entity,
            detail: predicted.to_bits(),
            ..Self::of(Sort::Confirmed)
        }
    }

    pub fn spawned(tick: TickNumber, entity: Entity, kind: &Kind) -> Self {
        Self {
            tick,
            entity,
            kind: kind.number() as u16,
            ..Self::of(Sort::Spawned)
        }
    }

    pub fn despawned(tick: TickNumber, entity: Entity, kind: &Kind, cause: Despawn) -> Self {
        Self {
            tick,
            entity,
            kind: kind.number() as u16,
            detail: cause as u32,
            ..Self::of(Sort::Despawned)
        }
    }

    /// A message or an effect at that position of its queue.
    pub fn queued(sort: Sort, tick: TickNumber, position: usize) -> Self {
        Self::of(sort).at(tick, position)
    }

    /// A message in that lane, yet to be given its place.
    pub fn message(lane: usize) -> Self {
        Self {
            kind: lane as u16,
            ..Self::of(Sort::Message)
        }
    }

    /// The same, at that position of its queue.
    pub fn at(self, tick: TickNumber, position: usize) -> Self {
        Self {
            tick,
            detail: position as u32,
            ..self
        }
    }

    pub fn changed(entity: Entity, kind: &Kind, [first, last]: [usize; 2]) -> Self {
        Self {
            entity,
            kind: kind.number() as u16,
            detail: (last << 16 | first) as u32,
            ..Self::of(Sort::Changed)
        }
    }

    pub fn position(&self) -> usize {
        self.detail as usize
    }

    pub fn predicted(&self) -> Entity {
        Entity::from_bits(self.detail)
    }

    pub fn cause(&self) -> Despawn {
        [Despawn::Died, Despawn::LeftView, Despawn::Refused][self.detail as usize]
    }

    /// The first and the last, if it is a change.
    pub fn changed_cells(&self) -> Option<[usize; 2]> {
        (self.sort() == Sort::Changed).then_some([self.position() & 0xffff, self.position() >> 16])
    }

    pub fn sort(&self) -> Sort {
        bytemuck::checked::cast(self.sort)
    }

    /// Those that happened at some tick are reported tick by tick.
    fn is_dated(&self) -> bool {
        (Sort::Spawned..=Sort::Despawned).contains(&self.sort())
    }

    #[inline(never)]
    fn order(&self) -> (u16, TickNumber, u16, u32) {
        (
            if self.is_dated() {
                Sort::Spawned as u16
            } else {
                self.sort
            },
            self.tick,
            self.sort,
            self.number,
        )
    }
}

/// Places that are kept for the events which cannot wait for the next frame, such as `Connected`.
const RESERVED: usize = 8;

stored! {
    pub(crate) struct Events(sizes: &Sizes, messages: usize) {
        slices {
            entries: [Entry; 2 * sizes.table.slots + messages + 2 * RESERVED],
        }
        fixed {
            /// A frame's events last only until the next begins.
            len: usize = 0,
            pub has_spawns: bool = false,
            /// The reason for a `Disconnected`.
            pub ending: Option<Disconnect> = None,
        }
        values {
            pub deferred: u64 = 0,
        }
    }
}

impl Events<'_> {
    pub fn clear(&mut self) {
        self.len = 0;
        self.has_spawns = false;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds an event. If there is no room, the caller tries again next frame.
    pub fn push(&mut self, entry: Entry) -> bool {
        let can_wait = entry.is_dated() || entry.sort() == Sort::Changed;
        if self.len + if can_wait { RESERVED } else { 0 } >= self.entries.len() {
            self.deferred += 1;
            return false;
        }
        self.entries[self.len] = Entry {
            number: self.len as u32,
            ..entry
        };
        self.len += 1;
        self.has_spawns |= entry.sort() == Sort::Spawned;
        true
    }

    /// Puts the frame's events in the order in which they are reported.
    pub fn sort(&mut self) {
        let entries = &mut self.entries[..self.len];
        shell_sort(entries.len(), entries.len(), &mut |earlier, later| {
            let swaps = entries[later].order() < entries[earlier].order();
            if swaps {
                // The slice's own `swap` would link `memmove`, which is 1.3 KB of a firmware.
                let (before, after) = entries.split_at_mut(later);
                core::mem::swap(&mut before[earlier], &mut after[0]);
            }
            swaps
        });
    }

    pub fn get(&self, index: usize) -> Option<&Entry> {
        self.entries[..self.len].get(index)
    }
}
