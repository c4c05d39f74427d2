//! The state that the game's step works on, the same on the server and on a client.

mod access;
mod checker;
mod commit;
mod game;
mod history;
mod lifecycle;
mod notes;
mod rewind;
mod sample;
mod table;
mod transaction;

use bytemuck::{Pod, Zeroable};

use checker::Checker;
pub(crate) use checker::HAS_CHECKER;
pub use checker::{Finding, Place};
pub(crate) use commit::{Everything, NotFinite, Stepped, Writable};
pub use game::{Game, Work};
pub(crate) use game::{Resumable, run_all};
pub(crate) use history::{History, MAX_DEPTH, ages_past};
#[cfg(feature = "unstable-bindings")]
pub(crate) use lifecycle::Spawn;
pub(crate) use notes::{Note, Notes};
pub use notes::{Payload, To};
pub use rewind::Past;
pub(crate) use sample::{Lane, Rows, Sample, Scalar, for_lane, read_entity};
pub use table::Role;
pub(crate) use table::{Slot, Table};
pub(crate) use transaction::Phase;

use crate::ids::Owner;
use crate::schema::{Layout, Sizes};
use crate::storage::stored;
use crate::time::Tick;
use crate::{Entity, Error, Player, Random, Vec3};

/// The settings that size a world.
#[derive(Clone, Copy)]
pub(crate) struct Capacities {
    /// A client knows the input of one player: its own.
    pub players: usize,
    pub history: usize,
    pub messages: usize,
    pub effects: usize,
    pub check_determinism: bool,
}

/// What the step needs to know of a player.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PlayerRow {
    /// The moment they were drawing at this tick's input, in [`VIEW_STEPS`](crate::schema::VIEW_STEPS) of a tick.
    pub view_time: i64,
    pub focus: [f32; 3],
    /// How many more messages their queue takes.
    pub room: u32,
    pub radius: f32,
    pub has_focus: u8,
    pub is_present: u8,
    /// They have not acknowledged a message for a long time.
    pub is_stalled: u16,
}

stored! {
    /// Entities, singletons and inputs, as the game's step sees them.
    ///
    /// On the server it is the truth. On a client it holds what that client predicts, and all other
    /// entities read-only at their newest confirmed state.
    pub struct World(sizes: &Sizes, room: &Capacities) {
        slices {
            pub(crate) players: [PlayerRow; room.players],
            /// Each player's input for this tick, as counts.
            pub(crate) inputs: [i32; room.players * sizes.input_cells],
            /// How many entities of each kind this step has spawned for each player.
            spawn_counts: [u8; room.players * sizes.kinds],
        }
        parts {
            pub(crate) layout: Layout(sizes),
            pub(crate) table: Table(sizes),
            pub(crate) history: History(sizes, room.history),
            /// Messages that wait for the work that sent them to succeed.
            pub(crate) outbox: Notes(sizes, sizes.on_server(room.messages)),
            pub(crate) effects: Notes(sizes, if sizes.has_effects { room.effects } else { 0 }),
            checker: Checker(sizes, room.check_determinism),
        }
        values {
            pub(crate) tick: Tick = 0,
            pub(crate) seed: u32 = 0,
            /// Whose client this is. Nobody's on the server.
            pub(crate) me: Owner = Owner::NOBODY,
            /// Ticks from one snapshot to the next.
            pub(crate) send_interval: Tick = 1,
            pub(crate) phase: Phase = Phase::Idle,
            is_replay: bool = false,
            /// Effects from before the running work, which its failure must not take back.
            kept_effects: usize = 0,
            pub(crate) dropped_effects: u64 = 0,
            local_serial: u32 = 0,
            /// How many loops over entities are running, one inside the other.
            loops: u32 = 0,
        }
    }
}

impl World<'_> {
    /// The tick being stepped, or outside a step the last one.
    pub fn tick(&self) -> Tick {
        self.tick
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

    /// The players whose input is known here: all on the server, and on a client its own.
    pub fn players(&self) -> impl Iterator<Item = Player> {
        let present = self.players.iter().zip(0..).filter(|(row, _)| row.is_present != 0);
        present.map(|(_, seat)| self.me.player().unwrap_or(Player(seat)))
    }

    /// Random numbers that are the same for this entity and tick on the server, in prediction and
    /// in replay. Keep the stream to draw several. Clients can foresee them.
    pub fn random(&self, entity: Entity) -> Random {
        let slot = self.table.find_any(entity, self.me).map(|slot| self.table.slots[slot]);
        let identity = match slot {
            Some(slot) if !slot.key.is_none() => {
                u64::from(slot.owner.0) << 32 | u64::from(slot.key.to_bits())
            }
            _ => entity.to_bits().into(),
        };
        Random::new(self.seed.into()).fork(self.tick as u64).fork(identity)
    }

    /// Measures what is relevant to `player` from `focus`, as for a spectator's camera.
    /// With `None` it is measured from the first entity with a position that they own, as at first.
    /// On a client this does nothing.
    pub fn set_focus(&mut self, player: Player, focus: Option<Vec3>) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        let point = <[f32; 3]>::from(focus.unwrap_or_default());
        Error::require(point.iter().all(|axis| axis.is_finite()), "the focus", "finite")?;
        let row = self.player_row(player)?;
        self.players[row] =
            PlayerRow { focus: point, has_focus: focus.is_some().into(), ..self.players[row] };
        Ok(())
    }

    /// Gives `player` another radius than the server's [`radius`](field@crate::ServerConfig::radius).
    /// On a client this does nothing.
    pub fn set_radius(&mut self, player: Player, radius: f32) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        Error::require(radius > 0.0, "the radius", "above zero")?;
        let row = self.player_row(player)?;
        self.players[row].radius = radius;
        Ok(())
    }

    pub(crate) fn player_row(&self, player: Player) -> Result<usize, Error> {
        let row =
            if self.is_server() { Some(player.index()) } else { (self.me == Owner::of(player)).then_some(0) };
        row.filter(|&row| self.players.get(row).is_some_and(|row| row.is_present != 0))
            .ok_or(Error::UnknownPlayer(player))
    }

    /// The first snapshot that shows what happened at `tick`.
    pub(crate) fn snapshot_of(&self, tick: Tick) -> i64 {
        (tick + self.send_interval - 1).div_euclid(self.send_interval)
    }
}
