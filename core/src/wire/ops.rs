//! The operations of a block of entities: which slots of a client's scope it covers, and how.
//! `snapshot` adds the values.

use bytemuck::{Pod, Zeroable};

use super::{Reader, Writer};
use crate::Entity;
use crate::ids::{Owner, SlotNumber};
use crate::schema::{Cell, Coding};
use crate::world::MAX_DEPTH;

const KIND_NUMBERS: usize = Entity::MAX_KINDS + 1;

/// How a client stands to an entity, which decides the fields and the precision that it is sent.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Relation(u8);

impl Relation {
    /// It neither owns nor predicts the entity.
    pub const WATCHER: Self = Self(0);
    /// It is of the owner's team, and the entity has fields for that.
    const ALLIED: u8 = 4;
    pub const ALL: [Self; 6] = [Self(3), Self(2), Self(1), Self(0), Self(6), Self(4)];

    pub fn new(owns: bool, predicts: bool) -> Self {
        Self(u8::from(owns) | u8::from(predicts) << 1)
    }

    /// Its place in [`ALL`](Self::ALL).
    pub fn rank(self) -> u32 {
        if self.is_allied() {
            5 - u32::from(self.predicts())
        } else {
            3 - u32::from(self.0)
        }
    }

    /// For a client that does not own the entity.
    pub fn allied_if(self, is_allied: bool) -> Self {
        Self(self.0 | (u8::from(is_allied) * Self::ALLIED))
    }

    pub fn is_allied(self) -> bool {
        self.0 & Self::ALLIED != 0
    }

    pub fn owns(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn predicts(self) -> bool {
        self.0 & 2 != 0
    }

    /// The precision at which the client is sent that cell.
    #[inline]
    pub fn coding(self, cell: &Cell) -> Coding {
        cell.coding(self == Self::WATCHER)
    }

    /// Whether the client is sent that cell.
    #[inline]
    pub fn gets(self, cell: &Cell) -> bool {
        cell.is_sent(self.owns() || self.is_allied() && cell.is_for_team())
            && (!cell.is_relayed() || self.predicts() && !self.owns())
    }
}

/// The two acknowledged snapshots through which a straight line is drawn to guess a value.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Baseline {
    /// How many snapshots back the newer one is.
    pub age: u16,
    /// How many further back the older one is. With zero, the guess is the newer one's value.
    pub gap: u16,
}

impl Baseline {
    /// For an entity that the client knows, but of which the two sides share no snapshot, because
    /// the round trip or its wait for a turn is longer than a history. It is as the client last had it,
    /// but for the cells that follow at once if it moved.
    pub const NONE: Self = Self { age: 0, gap: 0 };
    const SLOPE_BITS: u32 = 6;

    /// The ages of its two snapshots in a client's history, for a packet of that age.
    pub fn ages(self, packet_age: i64) -> [i64; 2] {
        let newer = packet_age + i64::from(self.age);
        [newer, newer + i64::from(self.gap)]
    }

    /// `age / gap` in fixed point: how many times the change between the two snapshots is added
    /// again.
    #[inline]
    pub fn slope(self) -> i32 {
        (i32::from(self.age) << Self::SLOPE_BITS)
            .checked_div(self.gap.into())
            .unwrap_or(0)
    }

    /// Continues the line through the two snapshots. It may overflow: the sender's error wraps in
    /// the same way, so the receiver's sum is still right.
    #[inline]
    pub fn guess(newer: i32, change: i32, slope: i32) -> i32 {
        newer.wrapping_add(
            change
                .wrapping_mul(slope)
                .wrapping_add(1 << (Self::SLOPE_BITS - 1))
                >> Self::SLOPE_BITS,
        )
    }
}

/// Who an entity is, sent with its whole values.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Presence {
    pub id: Entity,
    /// As in its slot, or none if the client has no use for it.
    pub key: Entity,
    pub owner: Owner,
    /// For how many snapshots it has been in view, or for [`Op::Gone`] out of it.
    pub age: u8,
    /// Whether the slot's last occupant only left the view, and did not die.
    pub left_view: u8,
    /// Whether it was spawned for this client, and if so by how many ticks the press was late.
    pub is_own_spawn: u8,
    pub late: u8,
    /// For [`Op::Gone`]: whether the state in which it died follows.
    pub has_last_state: u8,
    /// On a client, that of its block.
    pub relation: Relation,
}

/// What a block says of one slot, or of a run of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    /// Their errors against the baseline follow in the block's columns.
    Moved(Baseline),
    /// They are as in the baseline's newer snapshot.
    Still(Baseline),
    Skip,
    /// Its whole values follow at once. It was spawned so many ticks before the snapshot.
    Whole(Presence, u32),
    Gone(Presence),
    End,
}

impl Op {
    /// Of how many entities it announces values, if it covers `len` slots.
    pub fn coded(self, len: usize) -> usize {
        if matches!(self, Self::Moved(_) | Self::Whole(..)) {
            len
        } else {
            0
        }
    }
}

/// What the blocks of one packet have said so far, which later ones need not repeat.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    group: Option<(usize, Relation)>,
    baseline: Baseline,
    /// The slot, within its kind, of which the next op speaks.
    pub index: usize,
}

impl Cursor {
    /// Begins a block. A zero bit in its place ends the packet.
    pub fn write_block(&mut self, out: &mut Writer, kind: usize, relation: Relation, index: usize) {
        out.flag(true);
        let goes_on = self.group == Some((kind, relation)) && self.index <= index;
        if self.group.is_none() || !out.flag(goes_on) {
            // This way, a game without teams spends no bit on them.
            out.small((kind + usize::from(relation.is_allied()) * KIND_NUMBERS) as u32);
            out.low(relation.0.into(), 2);
            self.group = Some((kind, relation));
            self.index = 0;
        }
        if index > self.index {
            self.write_op(out, Op::Skip, index - self.index);
        }
    }

    /// Reads what follows a block's first bit: its kind and relation.
    pub fn read_block(&mut self, from: &mut Reader, kinds: usize) -> Option<(usize, Relation)> {
        if self.group.is_none() || !from.flag() {
            let number = from.below(2 * KIND_NUMBERS)?;
            let relation = Relation(from.take(2) as u8).allied_if(number >= KIND_NUMBERS);
            let kind = Some(number % KIND_NUMBERS).filter(|&kind| kind < kinds)?;
            self.group = Some((kind, relation));
            self.index = 0;
        }
        self.group
    }

    pub fn write_op(&mut self, out: &mut Writer, op: Op, len: usize) {
        out.small(match op {
            Op::Moved(Baseline::NONE) => 6,
            Op::Still(Baseline::NONE) => 7,
            Op::Moved(_) => 0,
            Op::Still(_) => 1,
            Op::End => 2,
            Op::Skip => 3,
            Op::Whole(..) => 4,
            Op::Gone(_) => 5,
        });
        self.index += len;
        match op {
            Op::Skip | Op::Moved(Baseline::NONE) | Op::Still(Baseline::NONE) => {
                out.small(len as u32 - 1)
            }
            Op::Moved(baseline) | Op::Still(baseline) => {
                out.small(len as u32 - 1);
                if out.flag(baseline != self.baseline) {
                    out.about(u32::from(baseline.age) - 1, 2);
                    out.about(baseline.gap.into(), 2);
                    self.baseline = baseline;
                }
            }
            Op::Whole(presence, _) | Op::Gone(presence) => {
                out.small(presence.age.into());
                out.put(presence.left_view.into(), 1);
            }
            Op::End => {}
        }
        if let Op::Gone(presence) = op {
            out.put(presence.has_last_state.into(), 1);
        }
        if let Op::Whole(
            Presence {
                id,
                key,
                owner,
                is_own_spawn,
                late,
                ..
            },
            lived,
        ) = op
        {
            out.about(id.slot().get() as u32, 8);
            out.small(id.generation() - 1);
            out.small(owner.0.into());
            if out.flag(!key.is_none()) {
                out.low(key.to_bits(), 31);
                if out.flag(is_own_spawn != 0) {
                    out.small(late.into());
                }
            }
            out.sized(lived);
        }
    }

    /// The next op, and how many slots it covers, none of them at or past `slots`.
    #[inline(never)]
    pub fn read_op(
        &mut self,
        from: &mut Reader,
        relation: Relation,
        slots: usize,
    ) -> Option<(Op, usize)> {
        let left = slots.checked_sub(self.index)?;
        let (op, len) = match from.small()? {
            code @ (0 | 1) => {
                let len = from.below(left)? + 1;
                if from.flag() {
                    let age = u64::from(from.about(2)?) + 1;
                    let gap = u64::from(from.about(2)?);
                    (age + gap < MAX_DEPTH as u64).then_some(())?;
                    self.baseline = Baseline {
                        age: age as u16,
                        gap: gap as u16,
                    };
                }
                (self.baseline.age > 0).then_some(())?;
                (
                    if code == 0 {
                        Op::Moved(self.baseline)
                    } else {
                        Op::Still(self.baseline)
                    },
                    len,
                )
            }
            2 => (Op::End, 0),
            3 => (Op::Skip, from.below(left)? + 1),
            code @ (4 | 5) if left > 0 => {
                let presence = Presence {
                    age: from.below(256)? as u8,
                    left_view: from.take(1) as u8,
                    relation,
                    ..Presence::default()
                };
                (
                    if code == 4 {
                        Op::Whole(read_identity(from, presence)?, from.sized())
                    } else {
                        let has_last_state = from.flag();
                        Op::Gone(Presence {
                            has_last_state: has_last_state.into(),
                            ..presence
                        })
                    },
                    1,
                )
            }
            6 => (Op::Moved(Baseline::NONE), from.below(left)? + 1),
            7 => (Op::Still(Baseline::NONE), from.below(left)? + 1),
            _ => return None,
        };
        self.index += len;
        Some((op, len))
    }
}

fn read_identity(from: &mut Reader, presence: Presence) -> Option<Presence> {
    let slot = u16::try_from(from.about(8)?).ok()?;
    let id = Entity::from_bits((from.below(0x7fff)? as u32 + 1) << 16 | u32::from(slot));
    let owner = Owner(from.below(1 << 16)? as u16);
    if !from.flag() {
        return Some(Presence {
            id,
            owner,
            ..presence
        });
    }
    let key = Entity::from_bits(1 << 31 | from.take(31));
    let is_own_spawn = from.flag();
    let late = if is_own_spawn {
        from.below(256)? as u8
    } else {
        0
    };
    Some(Presence {
        id,
        key,
        owner,
        is_own_spawn: is_own_spawn.into(),
        late,
        ..presence
    })
}
