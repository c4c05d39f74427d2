//! What a cell holds, and what the engine can ask about it.

use bytemuck::{Pod, Zeroable};

use crate::schema::description::Blend;

#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Class(pub(super) u8);

impl Class {
    pub const WHOLE: Self = Self(0);
    pub const REAL: Self = Self(1);
    pub const ANGLE: Self = Self(2);
    pub const QUAT: Self = Self(3);
}

/// One 32-bit value of a record, with all that is needed to round, code and draw it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Cell {
    pub min: i32,
    pub max: i32,
    pub tolerance: i32,
    pub precision: f32,
    pub(super) inverse: f32,
    /// The field's name, as an index into the layout's names.
    pub name: u16,
    /// In a list or an optional: how many cells before this one the innermost one's guard is.
    /// Otherwise zero.
    pub guard: u16,
    /// For a guard: the cells of one item. Otherwise zero.
    pub item_cells: u16,
    pub(super) flags: u16,
    pub class: Class,
    /// The cells of the vector or quaternion that begins here, or zero in the middle of one.
    pub width: u8,
    /// The low bits that watchers are not sent.
    pub(crate) shift: u8,
    /// The high bits that an angle does not use.
    pub(super) wrap: u8,
    pub(super) blend: u8,
    /// If the precision is a power of two: the exponent of the floats whose last bit is worth one
    /// step. Otherwise zero.
    pub(super) last_bit: u8,
    /// Which axis of a vector or a quaternion this is.
    pub axis: u8,
    pub(super) marks: u8,
}

impl Cell {
    pub(super) const BUTTON: u16 = 1;
    pub(super) const LATCHED: u16 = 2;
    pub(super) const WATCHED: u16 = 4;
    pub(super) const POSITION: u16 = 8;
    pub(super) const SENT_TO_OWNER: u16 = 16;
    pub(super) const SENT_TO_ALL: u16 = 32;
    pub(super) const SUMMED: u16 = 64;
    pub(super) const HELD: u16 = 128;
    pub(super) const REFERENCE: u16 = 256;
    pub(super) const ROTATION: u16 = 512;
    pub(super) const RELAYED: u16 = 1024;
    pub(super) const PLAYER: u16 = 2048;
    pub(super) const UNSIGNED: u16 = 4096;
    pub(super) const LONG: u16 = 8192;
    pub(super) const BEGINS_WATCHED: u16 = 16_384;
    pub(super) const ANCHOR: u16 = 32_768;

    pub(super) const AMOUNT: u8 = 1;
    pub(super) const SENT_TO_TEAM: u8 = 2;

    pub const fn blends(&self, blend: Blend) -> bool {
        self.blend == blend as u8
    }

    pub const fn is_sent(&self, to_owner: bool) -> bool {
        self.flags
            & if to_owner {
                Self::SENT_TO_OWNER
            } else {
                Self::SENT_TO_ALL
            }
            != 0
    }

    /// Whether the owner's team-mates are sent it, although other players are not.
    pub const fn is_for_team(&self) -> bool {
        self.marks & Self::SENT_TO_TEAM != 0
    }

    /// Whether it is an integer that counts something, and not a name such as a choice or a player.
    pub fn is_amount(&self) -> bool {
        self.marks & Self::AMOUNT != 0
    }

    pub const fn is_button(&self) -> bool {
        self.flags & Self::BUTTON != 0
    }

    pub const fn is_summed(&self) -> bool {
        self.flags & Self::SUMMED != 0
    }

    /// Whether what it gives is added up, and taken by the steps once: a button or a summed value.
    pub fn is_counted(&self) -> bool {
        self.flags & (Self::BUTTON | Self::SUMMED) != 0
    }

    /// Whether a trigger begins here: this cell says that it is held, and the next two are buttons
    /// for its edges.
    pub fn begins_trigger(&self) -> bool {
        self.flags & Self::HELD != 0
    }

    pub const fn is_reference(&self) -> bool {
        self.flags & Self::REFERENCE != 0
    }

    pub const fn is_rotation(&self) -> bool {
        self.flags & Self::ROTATION != 0
    }

    /// Whether it holds some of the owner's input, for the other clients that step the entity.
    pub fn is_relayed(&self) -> bool {
        self.flags & Self::RELAYED != 0
    }

    pub fn is_owner_only(&self) -> bool {
        self.is_sent(true) && !self.is_sent(false)
    }

    pub const fn turns(&self) -> bool {
        matches!(self.class, Class::ANGLE | Class::QUAT)
    }

    pub fn is_latched(&self) -> bool {
        self.flags & Self::LATCHED != 0
    }

    pub fn is_watched(&self) -> bool {
        self.flags & Self::WATCHED != 0
    }

    /// Whether a field that was marked as watched begins here. It ends before the next such, or an
    /// unwatched cell.
    pub fn begins_watched(&self) -> bool {
        self.flags & Self::BEGINS_WATCHED != 0
    }

    pub const fn is_player(&self) -> bool {
        self.flags & Self::PLAYER != 0
    }

    /// Whether it is the length of long text or bytes.
    pub fn is_long(&self) -> bool {
        self.flags & Self::LONG != 0
    }

    /// Whether it is in a list or an optional.
    #[inline]
    pub const fn is_guarded(&self) -> bool {
        self.guard != 0
    }

    /// Whether it says what the position is measured from, so that the two must be drawn from the
    /// same state.
    pub fn is_anchor(&self) -> bool {
        self.flags & Self::ANCHOR != 0
    }

    pub const fn is_position(&self) -> bool {
        self.flags & Self::POSITION != 0
    }

    /// Whether a value that blends as one begins here: an axis, an angle or a quaternion.
    pub fn begins_blended(&self) -> bool {
        !self.blends(Blend::Step) && (self.class != Class::QUAT || self.width != 0)
    }

    pub const fn begins_quat(&self) -> bool {
        matches!(self.class, Class::QUAT) && self.width != 0
    }
}
