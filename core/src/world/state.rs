//! The world itself. The files beside this one add its methods, by topic.

use super::checker::{Checker, Finding};
use super::players::Players;
use super::secret::Secret;
use super::trail::Trail;
use super::visit::Visit;
use super::{BigMessages, BigRoom, History, MessageQueue, Table};
use crate::bit_rows::BitRows;
use crate::checkpoint::kept;
use crate::ids::{Owner, TableSlot};
use crate::schema::{Layout, Sizes};
use crate::storage::stored;
use crate::time::{SendInterval, Tick, TickNumber};
use crate::{Entity, Error, Player, Random};

/// What the game's code is running, if anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Idle,
    Hook,
    Step,
    /// An extra run of a step, whose result is thrown away: the determinism checker's, or a provisional one.
    Trial,
}

/// The settings that size a world.
#[derive(Clone, Copy)]
pub(crate) struct Capacities {
    /// A client knows the input of one player: its own.
    pub players: usize,
    /// How many entities can be revealed to each.
    pub reveals: usize,
    pub history: usize,
    /// How many ticks a server keeps for rewinding, if its snapshots are not of every tick.
    pub tick_history: usize,
    /// How many ticks of its prediction a client records, and the values in each.
    pub trail: [usize; 2],
    pub messages: usize,
    pub big_messages: BigRoom,
    pub effects: usize,
    pub check_determinism: bool,
}

stored! {
    /// Entities, singletons and inputs, as the game's step sees them.
    ///
    /// On the server it is the truth. On a client it holds what that client predicts, and all other
    /// entities read-only at their newest confirmed state.
    pub struct World(sizes: &Sizes, room: &Capacities) {
        per_slot {
            /// On a server with effects: whether any player saw the entity there in the last snapshot.
            pub(crate) is_seen: [TableSlot => u8; sizes.on_server(sizes.with_effects(sizes.table.slots))],
        }
        slices {
            /// One entity's words.
            pub(super) scratch: [i32; sizes.entity_cells],
            /// How many entities of each kind this step has spawned for each player.
            pub(super) spawn_counts: [u8; room.players * sizes.kinds],
            /// On a client, an entity for each other player whose input it knows.
            pub(super) relays: [TableSlot; sizes.on_client(sizes.relaying_slots)],
        }
        parts {
            pub(crate) layout: Layout(sizes),
            pub(crate) players: Players(sizes, room.players, room.reveals),
            /// On the server, for each player and slot of a switchable kind: whether they predict its entity.
            pub(crate) predicting: BitRows(sizes.on_server(sizes.with_switchable(room.players)), sizes.table.slots),
            pub(crate) table: Table(sizes),
            /// What `rewind` reads. On a client, only replication writes it.
            pub(crate) history: History(sizes, room.history),
            /// Counts ticks, not snapshots. A player draws what they predict at every tick, whatever the send rate.
            pub(crate) tick_history: History(if room.tick_history > 0 { sizes } else { &Sizes::NONE }, room.tick_history),
            pub(crate) trail: Trail(room.trail[0], room.trail[1]),
            /// Messages that wait for the work that sent them to succeed.
            pub(crate) outbox: MessageQueue(sizes, sizes.on_server(room.messages)),
            /// The fields of the big ones that this side is sending.
            pub(crate) big_outbox: BigMessages(&room.big_messages),
            pub(crate) effects: MessageQueue(sizes, sizes.with_effects(room.effects)),
            pub(super) checker: Checker(sizes, room.check_determinism),
        }
        values {
            pub(crate) tick: TickNumber = TickNumber(0),
            pub(crate) seed: u32 = 0,
            pub(crate) secret: Secret = Secret::default(),
            /// Whose client this is. Nobody's on the server.
            pub(crate) me: Owner = Owner::NOBODY,
            pub(crate) send_interval: SendInterval = SendInterval(1),
            pub(super) phase: Phase = Phase::Idle,
            pub(super) is_replay: bool = false,
            /// Effects from before the running work, which its failure must not take back.
            pub(super) kept_effects: usize = 0,
            pub(crate) dropped_effects: u64 = 0,
            /// A bit for each kind that the game has stepped with its owners' inputs.
            pub(crate) controlled_kinds: u64 = 0,
            pub(super) relay_count: usize = 0,
            pub(super) local_serial: u32 = 0,
            /// How many loops over entities are running, one inside the other.
            pub(super) loops: u32 = 0,
            pub(super) visit: Visit = Visit::default(),
            /// Counts the structs that were written over living entities.
            pub(super) writes: u32 = 0,
        }
    }
}

impl World<'_> {
    /// The tick being stepped, or outside a step the last one.
    pub fn tick(&self) -> Tick {
        self.tick.0
    }

    /// The length of a tick in seconds.
    pub fn dt(&self) -> f32 {
        1.0 / self.layout.tick_rate as f32
    }

    /// Whether this is the server's world.
    pub fn is_server(&self) -> bool {
        self.table.is_server
    }

    /// Whether this tick is also stepped at another time, so that side effects should be left out.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    /// The seed of [`random`](Self::random). Give it as the setting `seed` to have this match's numbers again.
    pub fn seed(&self) -> u32 {
        self.seed
    }

    /// Random numbers that are the same for this entity and tick on the server, in prediction and
    /// in replay. Keep the stream to draw several. Clients can foresee them, but not
    /// [`secret_random`](Self::secret_random).
    pub fn random(&self, entity: Entity) -> Random {
        let slot = self.find(entity).map(|slot| self.table.slots()[slot]);
        let identity = match slot {
            Some(slot) if !slot.key.is_none() && slot.spawner == slot.owner => {
                u64::from(slot.owner.0) << 32 | u64::from(slot.key.to_bits())
            }
            _ => entity.to_bits().into(),
        };
        Random::new(self.seed.into())
            .fork(self.tick.0 as u64)
            .fork(identity)
    }

    /// The oldest finding not yet taken, if `check_determinism` is set. Up to four wait;
    /// the statistics count them all.
    pub fn take_finding(&mut self) -> Option<Finding> {
        self.checker.take_finding(&self.layout)
    }

    pub(crate) fn findings(&self) -> u64 {
        self.checker.found
    }

    pub(crate) fn player_row(&self, player: Player) -> Result<usize, Error> {
        let row = if self.is_server() {
            Some(player.index())
        } else {
            (self.me == Owner::of(player)).then_some(0)
        };
        row.filter(|&row| self.players.is_present(row))
            .ok_or(Error::UnknownPlayer(player))
    }
}

kept!(
    enum Phase {
        Idle,
        Hook,
        Step,
        Trial,
    }
);
