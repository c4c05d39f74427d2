//! Who lives in one place of the table.

use bytemuck::{Pod, Zeroable};

use crate::Entity;
use crate::ids::Owner;
use crate::schema::Kind;

/// What one side does with an entity.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Role {
    /// The server steps it with real inputs.
    Authority,
    /// This client steps it ahead of the server, and replays it on a mismatch.
    Predicted,
    /// This client only draws it.
    Remote,
    /// It exists on this client alone, and is never rolled back.
    Local,
}

/// One place of the table. A dead entity's details stay until the place is reused.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slot {
    pub id: Entity,
    /// The low bits of the tick of its spawn.
    pub born: u32,
    /// The name that both sides derive for a spawn which a client can predict, from its tick.
    pub key: Entity,
    pub owner: Owner,
    pub kind: u8,
    role: u8,
    pub flags: u8,
    /// By how many ticks the press that acted in the step of its spawn was late.
    pub late: u8,
    /// The player for whom it was spawned.
    pub spawner: Owner,
}

impl Slot {
    pub const ALIVE: u8 = 1;
    /// Spawned since the outermost loop over entities began, which therefore skips it.
    pub const NEWBORN: u8 = 2;
    /// Spawned by a client's last step, so there is no earlier state to draw from, or since the
    /// server's last snapshot.
    pub const FRESH: u8 = 4;
    /// A client's own spawn that lived when the last frame ended. Its place is not reused before
    /// the next frame has reported its end.
    pub const RESERVED: u8 = 8;
    /// A rollback removed it, and the replay has not made it again.
    pub const REFUTED: u8 = 16;
    /// On a client, spawned by the newest step: the drawn moment has yet to reach it.
    pub const BORN: u8 = 32;
    /// Despawned by a client's newest step, or since the server's last snapshot. Its last state is
    /// still wanted.
    pub const DYING: u8 = 64;
    /// A local entity that lasts only until the step ends, and raises no effects.
    pub const FLEETING: u8 = 128;

    /// The bits that only a client has a use for. On the server, features give them other meanings.
    pub const SPARE: [u8; 3] = [Self::RESERVED, Self::REFUTED, Self::BORN];

    pub fn new(id: Entity, key: Entity, owner: Owner, kind: &Kind, role: Role) -> Self {
        Self {
            id,
            born: 0,
            key,
            owner,
            kind: kind.number() as u8,
            role: role as u8,
            flags: 0,
            late: 0,
            spawner: owner,
        }
    }

    #[inline]
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn set(&mut self, flags: u8, on: bool) {
        self.flags = if on {
            self.flags | flags
        } else {
            self.flags & !flags
        };
    }

    #[inline]
    pub fn is_alive(&self) -> bool {
        self.has(Self::ALIVE)
    }

    #[inline]
    pub fn role(&self) -> Role {
        [Role::Authority, Role::Predicted, Role::Remote, Role::Local][usize::from(self.role & 3)]
    }

    /// Takes the flags of what was in the slot.
    pub fn keep_flags(&mut self, old: &Self) {
        self.flags = old.flags;
    }

    /// The name by which that client and the server both know it.
    pub fn identity(&self, viewer: Owner) -> Entity {
        if self.spawner == viewer && !self.key.is_none() {
            self.key
        } else {
            self.id
        }
    }
}
