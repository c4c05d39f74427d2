//! The handles and names by which the engine refers to things.

use crate::checkpoint::kept;
use core::fmt;

use bytemuck::{Pod, Zeroable};

macro_rules! slots {
    ($($(#[$doc:meta])* $name:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
        #[repr(transparent)]
        pub(crate) struct $name(u32);

        impl SlotNumber for $name {
            #[inline(always)]
            fn new(number: usize) -> Self {
                Self(number as u32)
            }

            #[inline(always)]
            fn get(self) -> usize {
                self.0 as usize
            }
        }
    )+};
}

/// A place for one entity. Each sort of table numbers its places through all kinds, in its own way.
pub(crate) trait SlotNumber: Copy {
    fn new(number: usize) -> Self;
    fn get(self) -> usize;
}

slots! {
    /// A place in the world that the step sees. A client's has extra ones for its own spawns.
    TableSlot;
    /// A place in the stored snapshots.
    HistorySlot;
    /// A place among the entities that one client is sent: what packets speak of.
    ScopeSlot;
}

impl TableSlot {
    /// The same entity's place in the server's history, which is laid out like its table.
    #[inline(always)]
    pub const fn in_server_history(self) -> HistorySlot {
        HistorySlot(self.0)
    }
}

/// A handle to an entity. It is refused once the entity is gone, even if its storage is reused.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Entity(u32);

impl Entity {
    /// No entity: the value of an empty reference field.
    pub const NONE: Self = Self(0);
    /// Kinds are numbered below this, and the number itself marks local entities.
    pub(crate) const MAX_KINDS: usize = 63;
    /// How many spawns of one kind and owner can be told apart within a tick.
    pub(crate) const SPAWNS_PER_TICK: u8 = 128;
    const CLIENT_MADE: u32 = 1 << 31;
    /// A predicted handle holds this many of its tick's bits.
    pub(crate) const TICK_BITS: u32 = 18;
    const TICK_MASK: u32 = (1 << Self::TICK_BITS) - 1;

    /// The handle as a number, to store or to pass to another language.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The handle that [`to_bits`](Self::to_bits) gave `bits` for.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// Whether this is [`Entity::NONE`].
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    pub(crate) const fn to_word(self) -> i32 {
        self.0 as i32
    }

    pub(crate) const fn from_word(word: i32) -> Self {
        Self(word as u32)
    }

    /// The handle for the next occupant of the server's `slot`, whose last one was `self`.
    pub(crate) const fn successor(self, slot: TableSlot) -> Self {
        Self((self.generation() % 0x7fff + 1) << 16 | slot.0)
    }

    /// The handle that both sides derive for a spawn, so that the two can be matched.
    pub(crate) const fn predicted(kind: usize, tick: i64, count: u8) -> Self {
        Self(
            Self::CLIENT_MADE
                | (kind as u32) << 25
                | (count as u32) << 18
                | tick as u32 & Self::TICK_MASK,
        )
    }

    /// The kind in a [`predicted`](Self::predicted) handle.
    pub(crate) const fn predicted_kind(self) -> usize {
        (self.0 >> 25) as usize & Self::MAX_KINDS
    }

    /// How many ticks after this [`predicted`](Self::predicted) handle's tick `tick` is, if within
    /// an hour or so.
    pub(crate) const fn ticks_until(self, tick: i64) -> i32 {
        ((tick as u32).wrapping_sub(self.0) as i32) << (32 - Self::TICK_BITS)
            >> (32 - Self::TICK_BITS)
    }

    /// The [`predicted`](Self::predicted) handle that the same spawn would have so many ticks
    /// earlier.
    pub(crate) const fn earlier_by(self, ticks: u8) -> Self {
        Self(self.0 & !Self::TICK_MASK | self.0.wrapping_sub(ticks as u32) & Self::TICK_MASK)
    }

    pub(crate) const fn local(serial: u32) -> Self {
        Self(Self::CLIENT_MADE | (Self::MAX_KINDS as u32) << 25 | serial & 0x1ff_ffff)
    }

    pub(crate) const fn is_local(self) -> bool {
        self.0 >> 25 == Self::local(0).0 >> 25
    }

    pub(crate) const fn is_client_made(self) -> bool {
        self.0 & Self::CLIENT_MADE != 0
    }

    #[cfg(feature = "record")]
    pub(crate) const fn is_server_made(self) -> bool {
        !self.is_client_made() && self.generation() > 0
    }

    /// The same generation of another of the server's slots.
    #[cfg(feature = "record")]
    pub(crate) const fn moved_to(self, slot: TableSlot) -> Self {
        Self(self.0 & !0xffff | slot.0)
    }

    /// The server's slot, for a handle that the server made.
    pub(crate) const fn slot(self) -> TableSlot {
        TableSlot(self.0 & 0xffff)
    }

    /// Counts the occupants of that slot, from 1.
    pub(crate) const fn generation(self) -> u32 {
        self.0 >> 16
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "entity {}", self.0)
    }
}

/// A seat on the server, from 0 up. A later player may get the number of one who left.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Player(pub u16);

impl Player {
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Player {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "player {}", self.0)
    }
}

/// An optional [`Player`] that can live in zeroed storage.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Owner(pub u16);

impl Owner {
    pub const NOBODY: Self = Self(0);

    pub const fn of(player: Player) -> Self {
        Self(player.0.wrapping_add(1))
    }

    pub fn player(self) -> Option<Player> {
        self.0.checked_sub(1).map(Player)
    }
}

/// The caller's own number for a connection: a packed address, a socket's index, anything unique.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Peer(pub u64);

/// A name from the schema, held inline so that errors need no heap and borrow nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Name([u8; Name::MAX]);

impl Name {
    /// The longest name, in bytes.
    pub const MAX: usize = 32;

    pub(crate) const fn new(text: &str) -> Self {
        Self::from_bytes(text.as_bytes())
    }

    pub(crate) const fn from_bytes(bytes: &[u8]) -> Self {
        let len = if bytes.len() < Self::MAX {
            bytes.len()
        } else {
            Self::MAX
        };
        let mut name = [0; Self::MAX];
        name.split_at_mut(len)
            .0
            .copy_from_slice(bytes.split_at(len).0);
        Self(name)
    }

    /// With zeros after it.
    pub(crate) const fn padded(&self) -> &[u8] {
        &self.0
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        let bytes = self.0.split(|&byte| byte == 0).next().unwrap_or_default();
        // A name that was too long may have been cut within a character.
        bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Name {
    fn format(&self, f: defmt::Formatter) {
        self.as_str().format(f);
    }
}

kept! {
    struct Entity { 0 }
    struct Owner { 0 }
    struct Player { 0 }
}
