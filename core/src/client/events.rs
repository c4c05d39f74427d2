//! What a frame reports, in the order that the game can rely on.

use bytemuck::{Pod, Zeroable};

use super::{Client, Misprediction, Status};
use crate::schema::{Kind, Sizes};
use crate::storage::stored;
use crate::time::Tick;
use crate::world::Note;
use crate::{Disconnect, Entity, Name, Payload, Player};

/// Something that happened in a client's update.
///
/// They come in this order: `Connected`, `Resynced`, `Confirmed` and `Mispredicted`; then tick by
/// tick spawns, messages and effects, and despawns; then `SpawnsComplete`; then `Changed`;
/// and last `Disconnected`. News of what is remote comes when the drawn time reaches its tick.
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
    Effect { id: u32, tick: Tick, entity: Entity, effect: Payload<'e> },
    /// The effect with that `id` was predicted, but did not happen.
    #[non_exhaustive]
    EffectCancelled { id: u32, tick: Tick, entity: Entity, effect: Payload<'e> },
    /// The entity is no longer in the view.
    #[non_exhaustive]
    Despawned { entity: Entity, kind: Name, cause: Despawn },
    /// All of this frame's spawns have been reported, so references between them can be followed.
    SpawnsComplete,
    /// The drawn value of a [`watched`](crate::Field::watched) field changed.
    #[non_exhaustive]
    Changed { entity: Entity, kind: Name, field: Name },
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

/// An [`Event`] that can live in plain storage.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    tick: Tick,
    entity: Entity,
    /// Another handle, a cause, a cell, or a position in a queue of notes.
    detail: u32,
    kind: u32,
    what: u32,
}

impl Entry {
    pub const CONNECTED: Self = Self::of(0);
    pub const RESYNCED: Self = Self::of(1);
    const CONFIRMED: Self = Self::of(2);
    pub const MISPREDICTED: Self = Self::of(3);
    const SPAWNED: Self = Self::of(4);
    const NOTE: Self = Self::of(5);
    const PREDICTED_EFFECT: Self = Self::of(6);
    const CANCELLED_EFFECT: Self = Self::of(7);
    const DESPAWNED: Self = Self::of(8);
    pub const SPAWNS_COMPLETE: Self = Self::of(9);
    const CHANGED: Self = Self::of(10);
    pub const DISCONNECTED: Self = Self::of(11);

    const fn of(what: u32) -> Self {
        Self { tick: 0, entity: Entity::NONE, detail: 0, kind: 0, what }
    }

    pub fn confirmed(predicted: Entity, entity: Entity, kind: &Kind) -> Self {
        Self { entity, detail: predicted.to_bits(), kind: kind.number() as u32, ..Self::CONFIRMED }
    }

    pub fn spawned(tick: Tick, entity: Entity, kind: &Kind) -> Self {
        Self { tick, entity, kind: kind.number() as u32, ..Self::SPAWNED }
    }

    pub fn despawned(tick: Tick, entity: Entity, kind: &Kind, cause: Despawn) -> Self {
        Self { tick, entity, kind: kind.number() as u32, detail: cause as u32, ..Self::DESPAWNED }
    }

    pub fn note(tick: Tick, position: usize) -> Self {
        Self { tick, detail: position as u32, ..Self::NOTE }
    }

    pub fn predicted_effect(note: &Note, position: usize, is_cancelled: bool) -> Self {
        Self {
            tick: note.tick,
            detail: position as u32,
            ..if is_cancelled { Self::CANCELLED_EFFECT } else { Self::PREDICTED_EFFECT }
        }
    }

    pub fn changed(entity: Entity, kind: &Kind, cell: usize) -> Self {
        Self { entity, kind: kind.number() as u32, detail: cell as u32, ..Self::CHANGED }
    }

    fn order(&self) -> (u32, Tick, u32) {
        let is_dated = (Self::SPAWNED.what..=Self::DESPAWNED.what).contains(&self.what);
        (if is_dated { Self::SPAWNED.what } else { self.what }, self.tick, self.what)
    }
}

/// Places that spawns, notes and changes may not take, since those can wait a frame and others cannot.
const RESERVED: usize = 8;

stored! {
    pub(super) struct Events(sizes: &Sizes, notes: usize) {
        slices {
            entries: [Entry; 2 * sizes.table.slots + if sizes.has_notes { notes } else { 0 } + 2 * RESERVED],
        }
        values {
            len: usize = 0,
            pub has_spawns: bool = false,
            pub deferred: u64 = 0,
        }
    }
}

impl Events<'_> {
    pub fn clear(&mut self) {
        (self.len, self.has_spawns) = (0, false);
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds an event in its place. If there is no room, the caller tries again next frame.
    pub fn push(&mut self, entry: Entry) -> bool {
        let can_wait = (Entry::SPAWNED.what..=Entry::CHANGED.what).contains(&entry.what)
            && entry.what != Entry::SPAWNS_COMPLETE.what;
        if self.len + if can_wait { RESERVED } else { 0 } >= self.entries.len() {
            self.deferred += 1;
            return false;
        }
        let place = self.entries[..self.len].partition_point(|other| other.order() <= entry.order());
        self.entries.copy_within(place..self.len, place + 1);
        self.entries[place] = entry;
        self.len += 1;
        self.has_spawns |= entry.what == Entry::SPAWNED.what;
        true
    }
}

impl Client<'_> {
    /// What happened in the last update. Read them before the next.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        (0..self.events.len()).filter_map(|index| self.event(index))
    }

    pub(crate) fn event(&self, index: usize) -> Option<Event<'_>> {
        let Entry { entity, detail, kind, what, .. } = *self.events.entries[..self.events.len].get(index)?;
        let layout = &self.world.layout;
        let record = &layout.records()[kind as usize];
        let kind = layout.name(record);
        Some(match what {
            0 => Event::Connected(self.world.me.player()?),
            1 => Event::Resynced,
            2 => Event::Confirmed { predicted: Entity::from_bits(detail), entity },
            3 => Event::Mispredicted(self.misprediction.as_ref()?),
            4 => Event::Spawned { entity, kind },
            5..=7 => {
                let notes = if what == Entry::NOTE.what { &self.channel.inbox } else { &self.effects.log };
                let ((note, _), payload) =
                    (notes.get(detail as usize)?, notes.payload(layout, detail as usize)?);
                let slot = self.world.table.find_any(note.entity, self.world.me);
                let (id, tick, entity) =
                    (note.alias, note.tick, slot.map_or(note.entity, |slot| self.world.table.slots[slot].id));
                if layout.records()[payload.record].is(crate::schema::Group::Message) {
                    Event::Message { tick, message: payload }
                } else if what == Entry::CANCELLED_EFFECT.what {
                    Event::EffectCancelled { id, tick, entity, effect: payload }
                } else {
                    Event::Effect { id, tick, entity, effect: payload }
                }
            }
            8 => Event::Despawned {
                entity,
                kind,
                cause: [Despawn::Died, Despawn::LeftView, Despawn::Refused][detail as usize],
            },
            9 => Event::SpawnsComplete,
            10 => Event::Changed {
                entity,
                kind,
                field: layout.field_name(record, &layout.cells(record)[detail as usize]),
            },
            _ => match self.reported {
                Status::Disconnected(reason) => Event::Disconnected(reason),
                _ => return None,
            },
        })
    }
}
