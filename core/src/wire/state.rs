//! The outline of a block of entities: which slots of a client's view it covers, and how.
//! The server's encoder and the client's decoder add the values.

use bytemuck::{Pod, Zeroable};

use super::{Reader, Writer};
use crate::Entity;
use crate::ids::Owner;
use crate::world::MAX_DEPTH;

/// How a client stands to an entity, which decides the fields and the precision that it is sent.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Lens(u8);

impl Lens {
    pub const WATCHER: Self = Self(0);
    pub const ALL: [Self; 4] = [Self(3), Self(2), Self(1), Self(0)];

    pub fn new(owns: bool, predicts: bool) -> Self {
        Self(u8::from(owns) | u8::from(predicts) << 1)
    }

    pub fn owns(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn predicts(self) -> bool {
        self.0 & 2 != 0
    }
}

/// The two acknowledged snapshots through which a straight line is drawn to guess a value.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Baseline {
    /// How many snapshots back the newer one is.
    pub age: u8,
    /// How many further back the older one is. With zero, the guess is the newer one's value.
    pub gap: u8,
}

impl Baseline {
    const SLOPE_BITS: u32 = 6;

    /// The factor for [`guess`](Self::guess).
    #[inline]
    pub fn slope(self) -> i32 {
        (i32::from(self.age) << Self::SLOPE_BITS).checked_div(self.gap.into()).unwrap_or(0)
    }

    /// Any guess is safe, even one that overflowed, because the error wraps in the same way.
    #[inline]
    pub fn guess(newer: i32, change: i32, slope: i32) -> i32 {
        newer.wrapping_add(
            change.wrapping_mul(slope).wrapping_add(1 << (Self::SLOPE_BITS - 1)) >> Self::SLOPE_BITS,
        )
    }
}

/// Who an entity is, sent with its whole values.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Birth {
    pub id: Entity,
    pub key: Entity,
    pub owner: Owner,
    /// For how many snapshots it has been in view, or for [`Op::Gone`] out of it.
    pub age: u8,
    /// Whether the slot's last occupant only left the view, and did not die.
    pub left_view: u8,
}

/// What a block says of one slot, or of a run of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    /// Their errors against the baseline follow in the block's columns.
    Moved(Baseline),
    /// They are as in the baseline's newer snapshot.
    Still(Baseline),
    Skip,
    /// Its whole values follow at once.
    Whole(Birth),
    Gone(Birth),
    End,
}

/// What the blocks of one packet have said so far, which later ones need not repeat.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outline {
    group: Option<(usize, Lens)>,
    baseline: Baseline,
    /// The slot, within its kind, of which the next op speaks.
    pub index: usize,
}

impl Outline {
    /// Begins a block. A zero bit in its place ends the packet.
    pub fn write_block(&mut self, out: &mut Writer, kind: usize, lens: Lens, index: usize) {
        out.flag(true);
        let goes_on = self.group == Some((kind, lens)) && self.index <= index;
        if self.group.is_none() || !out.flag(goes_on) {
            out.small(kind as u32);
            out.put(lens.0.into(), 2);
            (self.group, self.index) = (Some((kind, lens)), 0);
        }
        if index > self.index {
            self.write_op(out, lens, Op::Skip, index - self.index);
        }
    }

    /// Reads what follows a block's first bit: its kind and lens.
    pub fn read_block(&mut self, from: &mut Reader, kinds: usize) -> Option<(usize, Lens)> {
        if self.group.is_none() || !from.flag() {
            (self.group, self.index) = (Some((from.below(kinds)?, Lens(from.take(2) as u8))), 0);
        }
        self.group
    }

    pub fn write_op(&mut self, out: &mut Writer, lens: Lens, op: Op, len: usize) {
        out.small(match op {
            Op::Moved(_) => 0,
            Op::Still(_) => 1,
            Op::End => 2,
            Op::Skip => 3,
            Op::Whole(_) => 4,
            Op::Gone(_) => 5,
        });
        self.index += len;
        match op {
            Op::Moved(baseline) | Op::Still(baseline) => {
                out.small(len as u32 - 1);
                if out.flag(baseline != self.baseline) {
                    out.about(u32::from(baseline.age) - 1, 2);
                    out.about(baseline.gap.into(), 2);
                    self.baseline = baseline;
                }
            }
            Op::Skip => out.small(len as u32 - 1),
            Op::Whole(birth) | Op::Gone(birth) => {
                out.small(birth.age.into());
                out.put(birth.left_view.into(), 1);
            }
            Op::End => {}
        }
        if let Op::Whole(Birth { id, key, owner, .. }) = op {
            out.about(id.slot() as u32, 8);
            out.small((id.to_bits() >> 16) - 1);
            out.small(owner.0.into());
            if lens.predicts() && out.flag(!key.is_none()) {
                out.low(key.to_bits(), 31);
            }
        }
    }

    /// The next op, and how many slots it covers, none of them at or past `slots`.
    pub fn read_op(&mut self, from: &mut Reader, lens: Lens, slots: usize) -> Option<(Op, usize)> {
        let left = slots.checked_sub(self.index)?;
        let (op, len) = match from.small()? {
            code @ (0 | 1) => {
                let len = from.below(left)? + 1;
                if from.flag() {
                    let (age, gap) = (u64::from(from.about(2)?) + 1, u64::from(from.about(2)?));
                    (age + gap < MAX_DEPTH as u64).then_some(())?;
                    self.baseline = Baseline { age: age as u8, gap: gap as u8 };
                }
                (self.baseline.age > 0).then_some(())?;
                (if code == 0 { Op::Moved(self.baseline) } else { Op::Still(self.baseline) }, len)
            }
            2 => (Op::End, 0),
            3 => (Op::Skip, from.below(left)? + 1),
            code @ (4 | 5) if left > 0 => {
                let birth =
                    Birth { age: from.below(256)? as u8, left_view: from.take(1) as u8, ..Birth::default() };
                (if code == 4 { Op::Whole(read_identity(from, lens, birth)?) } else { Op::Gone(birth) }, 1)
            }
            _ => return None,
        };
        self.index += len;
        Some((op, len))
    }
}

fn read_identity(from: &mut Reader, lens: Lens, birth: Birth) -> Option<Birth> {
    let slot = u16::try_from(from.about(8)?).ok()?;
    let id = Entity::from_bits((from.below(0x7fff)? as u32 + 1) << 16 | u32::from(slot));
    let owner = Owner(from.below(1 << 16)? as u16);
    let key = if lens.predicts() && from.flag() { 1 << 31 | from.take(31) } else { 0 };
    Some(Birth { id, key: Entity::from_bits(key), owner, ..birth })
}
