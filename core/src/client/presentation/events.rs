//! What a frame reports, in the order that the game can rely on.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::client::prediction::Misprediction;
use crate::schema::{Group, Kind, Sizes};
use crate::storage::stored;
use crate::time::{Tick, TickNumber};
use crate::wire::Transfers;
use crate::world::{BigMessages, MessageQueue, World};
use crate::{Disconnect, Entity, Name, Path, Payload, Player};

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
    /// Entities have appeared, and references among those in view can be followed. If some are still on their way,
    /// it comes in a later frame than the first spawns.
    SpawnsComplete,
    /// The drawn value of a [`watched`](crate::Field::watched) field changed. The `path` leads to its smallest
    /// part that holds all of the change, such as `bag[3].count`.
    #[non_exhaustive]
    Changed {
        entity: Entity,
        kind: Name,
        field: Name,
        path: Path,
    },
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
pub(in crate::client) enum Sort {
    Connected,
    Resynced,
    Confirmed,
    Mispredicted,
    Spawned,
    /// A message or an effect from the server.
    Received,
    PredictedEffect,
    CancelledEffect,
    Despawned,
    SpawnsComplete,
    Changed,
    Disconnected,
}

/// An [`Event`] that can live in plain storage.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(in crate::client) struct Entry {
    tick: TickNumber,
    entity: Entity,
    /// Another handle, a cause, two cells, or a position in a queue of messages.
    detail: u32,
    /// Its place among those pushed, which orders equals.
    number: u32,
    /// A kind, or a lane.
    kind: u16,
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
        Self {
            tick,
            detail: position as u32,
            ..Self::of(sort)
        }
    }

    pub fn received(tick: TickNumber, lane: usize, position: usize) -> Self {
        Self {
            kind: lane as u16,
            ..Self::queued(Sort::Received, tick, position)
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

    fn sort(&self) -> Sort {
        bytemuck::checked::cast(self.sort)
    }

    /// Those that happened at some tick are reported tick by tick.
    fn is_dated(&self) -> bool {
        (Sort::Spawned..=Sort::Despawned).contains(&self.sort())
    }

    fn order(&self) -> (Sort, TickNumber, Sort, u32) {
        (
            if self.is_dated() {
                Sort::Spawned
            } else {
                self.sort()
            },
            self.tick,
            self.sort(),
            self.number,
        )
    }
}

/// Big messages are reported as a lane after those of messages and effects.
pub(in crate::client) const BIG_LANE: usize = 2;

/// Places that are kept for the events which cannot wait for the next frame, such as `Connected`.
const RESERVED: usize = 8;

/// Where the details of a frame's events are.
pub(in crate::client) struct Sources<'s> {
    pub world: &'s World<'s>,
    /// Each lane's.
    pub received: [&'s MessageQueue<'s>; 2],
    pub big: (&'s Transfers<'s>, &'s BigMessages<'s>),
    pub predicted_effects: &'s MessageQueue<'s>,
    pub misprediction: Option<&'s Misprediction>,
}

stored! {
    pub(in crate::client) struct Events(sizes: &Sizes, messages: usize) {
        slices {
            entries: [Entry; 2 * sizes.table.slots + sizes.with_messages(messages) + 2 * RESERVED],
        }
        values {
            len: usize = 0,
            pub has_spawns: bool = false,
            /// The reason for a `Disconnected`.
            pub ending: Option<Disconnect> = None,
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
        self.entries[..self.len].sort_unstable_by_key(Entry::order);
    }

    pub fn get<'s>(&self, index: usize, sources: Sources<'s>) -> Option<Event<'s>> {
        let entry = self.entries[..self.len].get(index)?;
        let (entity, detail) = (entry.entity, entry.detail as usize);
        let Sources {
            world,
            received,
            big: (transfers, inbox),
            predicted_effects,
            misprediction,
        } = sources;
        let layout = &world.layout;
        if entry.sort() == Sort::Received && usize::from(entry.kind) == BIG_LANE {
            let header = transfers.receiver.whole().nth(detail)?;
            return Some(Event::Message {
                tick: header.tick.0,
                message: inbox.payload(layout, header),
            });
        }
        let record = &layout.records()[entry.kind as usize];
        let kind = layout.name(record);
        Some(match entry.sort() {
            Sort::Connected => Event::Connected(world.me.player()?),
            Sort::Resynced => Event::Resynced,
            Sort::Confirmed => Event::Confirmed {
                predicted: Entity::from_bits(entry.detail),
                entity,
            },
            Sort::Mispredicted => Event::Mispredicted(misprediction?),
            Sort::Spawned => Event::Spawned { entity, kind },
            Sort::Received => {
                queued_event(world, received[usize::from(entry.kind)], detail, false)?
            }
            Sort::PredictedEffect => queued_event(world, predicted_effects, detail, false)?,
            Sort::CancelledEffect => queued_event(world, predicted_effects, detail, true)?,
            Sort::Despawned => Event::Despawned {
                entity,
                kind,
                cause: [Despawn::Died, Despawn::LeftView, Despawn::Refused][detail],
            },
            Sort::SpawnsComplete => Event::SpawnsComplete,
            Sort::Changed => Event::Changed {
                entity,
                kind,
                field: layout.field_name(record, &layout.cells(record)[detail & 0xffff]),
                path: layout.path(record, detail & 0xffff..=detail >> 16),
            },
            Sort::Disconnected => Event::Disconnected(self.ending?),
        })
    }
}

fn queued_event<'s>(
    world: &World,
    queue: &'s MessageQueue,
    position: usize,
    is_cancelled: bool,
) -> Option<Event<'s>> {
    let (header, _) = queue.get(position)?;
    let payload = queue.payload(&world.layout, position)?;
    let (id, tick) = (header.alias, header.tick.0);
    if world.layout.records()[payload.record].is(Group::Message) {
        return Some(Event::Message {
            tick,
            message: payload,
        });
    }
    // An effect may name a predicted spawn that the server has confirmed since.
    let entity = world.handle_for_key(header.entity);
    Some(match is_cancelled {
        true => Event::EffectCancelled {
            id,
            tick,
            entity,
            effect: payload,
        },
        false => Event::Effect {
            id,
            tick,
            entity,
            effect: payload,
        },
    })
}
