//! What begins each packet of a running match.

use heapless::Vec;

use super::{Reader, Writer};
use crate::Entity;
use crate::checkpoint::kept;
use crate::time::{Micros, SendInterval, SnapshotNumber, TickNumber};

/// The most packets in one snapshot.
pub(crate) const MAX_PARTS: usize = 16;
/// Each packet from a client speaks of this many snapshots in a row, and may name some older ones.
pub(crate) const ACKED_SNAPSHOTS: usize = 4;
const OLDER_ACKS: usize = 28;
/// A client counts the times that its tick jumped back, up to this and then from zero again.
pub(crate) const EPOCHS: u8 = 4;

const TAG_BITS: u32 = 12;
const TICK_BITS: u32 = 12;
/// How far a client may run ahead of the server's snapshots. Only a tick's low bits are sent, and
/// at twice this the server would read them as another tick.
pub(crate) const MAX_LEAD: i64 = 1 << (TICK_BITS - 2);
const SNAPSHOT_BITS: u32 = 14;
/// Durations travel in steps of this many microseconds.
const TIME_STEP: Micros = 500;
/// How long a client held an acknowledgement travels in coarser ones.
const HELD_STEP: Micros = 4000;
const STAMP_STEP: Micros = 4000;

/// Tells one connection's packets from an earlier one's. It is no defence against forgery.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tag(u16);

impl Tag {
    pub const NONE: Self = Self(0);

    /// A tag that is none of `taken`.
    pub fn choose(random: u64, taken: [Self; 3]) -> Self {
        let mut tags = (0..).map(|next| Self(((random as u16 >> 1) + next) % (1 << TAG_BITS)));
        tags.find(|tag| *tag != Self::NONE && !taken.contains(tag))
            .unwrap_or(Self::NONE)
    }

    pub fn write(self, out: &mut Writer) {
        out.put(self.0.into(), TAG_BITS);
    }

    #[inline(never)]
    pub fn read(from: &mut Reader) -> Self {
        Self(from.take(TAG_BITS) as u16)
    }
}

/// A bit for each packet of a snapshot that a client has.
#[derive(Clone, Copy)]
#[cfg_attr(test, derive(PartialEq))]
pub(crate) struct Acked {
    /// How many snapshots before the newest it is.
    pub back: u16,
    pub parts: u16,
}

/// Which packets of the last few snapshots a client has.
#[derive(Clone)]
pub(crate) struct Acks {
    pub newest: SnapshotNumber,
    /// `newest` and the three before it, and then any older ones. What lies between two of them has
    /// not come.
    pub list: Vec<Acked, { ACKED_SNAPSHOTS + OLDER_ACKS }>,
    pub timing: Timing,
}

/// When the last packet of the newest snapshot came.
#[derive(Clone, Copy)]
#[cfg_attr(test, derive(PartialEq, Debug))]
pub(crate) struct Timing {
    /// The time from then to this packet.
    pub held: Micros,
    /// The low bits of the client's clock then.
    stamp: u8,
}

impl Timing {
    pub fn new(arrived: Micros, now: Micros) -> Self {
        Self {
            held: now - arrived,
            stamp: arrived.div_euclid(STAMP_STEP) as u8,
        }
    }

    /// The client's time of the arrival, taken to be within half a second of `near`.
    pub fn arrived(self, near: Micros) -> Micros {
        let near = near.div_euclid(STAMP_STEP);
        (near + Micros::from(self.stamp.wrapping_sub(near as u8) as i8)) * STAMP_STEP
    }
}

#[derive(Clone)]
pub(crate) struct UpHeader {
    pub epoch: u8,
    /// The newest input's tick. Within an epoch it also numbers the packet.
    pub tick: TickNumber,
    pub acks: Acks,
}

impl UpHeader {
    /// The most bits with the tag, if it acknowledges nothing, and if it was [made
    /// lean](Self::make_lean).
    pub const BARE_BITS: usize = 46;
    pub const LEAN_BITS: usize = 92;

    pub fn acknowledge_nothing(&mut self, send_interval: SendInterval) {
        self.acks.newest = send_interval.last_snapshot(self.tick);
        self.acks.list.iter_mut().for_each(|acked| acked.parts = 0);
        self.acks.timing = Timing::new(0, 0);
    }

    /// Leaves out the acknowledgements that take many bits: those of late parts, or all if they are
    /// old.
    pub fn make_lean(&mut self, send_interval: SendInterval) {
        self.acks
            .list
            .iter_mut()
            .for_each(|acked| acked.parts &= 0xff);
        let behind = send_interval.last_snapshot(self.tick) - self.acks.newest;
        if behind >= 32 || self.acks.timing.held >= 32 * HELD_STEP {
            self.acknowledge_nothing(send_interval);
        }
    }

    /// Older acknowledgements are left out once they have taken the `spare` bits.
    pub fn write(&self, out: &mut Writer, send_interval: SendInterval, spare: usize) {
        out.put(self.epoch.into(), EPOCHS.ilog2());
        out.low(self.tick.0 as u32, TICK_BITS);
        let behind = u16::try_from(send_interval.last_snapshot(self.tick) - self.acks.newest);
        let parts_of = |acked: &Acked| {
            if behind.is_ok() {
                u32::from(acked.parts)
            } else {
                0
            }
        };
        let width = self
            .acks
            .list
            .iter()
            .fold(1, |all, acked| all | parts_of(acked))
            .ilog2()
            + 1;
        out.about(behind.unwrap_or(0).into(), 2);
        out.small(width - 1);
        self.acks.list[..ACKED_SNAPSHOTS]
            .iter()
            .for_each(|acked| out.put(parts_of(acked), width));
        let Timing { held, stamp } = self.acks.timing;
        out.about((held / HELD_STEP).clamp(0, u16::MAX.into()) as u32, 2);
        out.put(stamp.into(), 8);
        let end = out.bits() + spare;
        for pair in self.acks.list[ACKED_SNAPSHOTS - 1..].windows(2) {
            let mark = out.mark();
            out.flag(true);
            out.small((pair[1].back - pair[0].back - 1).into());
            out.put(parts_of(&pair[1]), width);
            if out.bits() > end {
                out.rewind(mark);
                break;
            }
        }
        out.flag(false);
    }

    pub fn read(
        from: &mut Reader,
        server_tick: TickNumber,
        send_interval: SendInterval,
    ) -> Option<Self> {
        let epoch = from.take(EPOCHS.ilog2()) as u8;
        let tick = TickNumber(from.near(server_tick.0, TICK_BITS));
        let newest = send_interval.last_snapshot(tick) - i64::from(from.about(2)?);
        let width = from.below(MAX_PARTS)? as u32 + 1;
        let list = (0..ACKED_SNAPSHOTS as u16)
            .map(|back| Acked {
                back,
                parts: from.take(width) as u16,
            })
            .collect();
        let held = Micros::from(u16::try_from(from.about(2)?).ok()?) * HELD_STEP;
        let mut acks = Acks {
            newest,
            list,
            timing: Timing {
                held,
                stamp: from.take(8) as u8,
            },
        };
        let mut back = ACKED_SNAPSHOTS as u16 - 1;
        while from.flag() {
            back = back.checked_add(from.below(u16::MAX.into())? as u16 + 1)?;
            acks.list
                .push(Acked {
                    back,
                    parts: from.take(width) as u16,
                })
                .ok()?;
        }
        Some(Self { epoch, tick, acks })
    }
}

/// Names a packet from the client, and says how long the server had it before it sent this one.
#[derive(Clone, Copy)]
pub(crate) struct Echo {
    pub epoch: u8,
    pub tick: TickNumber,
    pub held: Micros,
}

/// What the first packet of a snapshot says of time and input.
#[derive(Clone, Copy)]
pub(crate) struct Status {
    /// How long after its tick was due the snapshot was sent.
    pub late: Micros,
    /// Whether the server had the input of every tick since the last snapshot.
    pub had_input: bool,
    /// How many snapshots just before this one were not sent.
    pub skipped: u16,
    pub echo: Option<Echo>,
    pub backlog: Option<Backlog>,
    /// While the client may lack some entity that it should see: the [`roster_share`]s of all of
    /// those, added up.
    pub roster: Option<u16>,
}

impl Status {
    /// For a tiny packet that has no room for it all, as after a stall. What is left takes at most
    /// 152 bits.
    pub fn lean(self) -> Self {
        let backlog = self.backlog.map(|it| Backlog {
            behind: it.behind.min(254),
            ..it
        });
        Self {
            late: self.late.min(14 * TIME_STEP),
            skipped: self.skipped.min(14),
            echo: None,
            backlog,
            ..self
        }
    }
}

/// An entity's part in a [`Status::roster`].
pub(crate) fn roster_share(entity: Entity) -> u16 {
    let mixed = entity.to_bits().wrapping_mul(0x9e37_79b1);
    ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 16) as u16
}

/// How far the steps have got with a player's input, when that may be short of the snapshot's tick.
#[derive(Clone, Copy, Default)]
#[cfg_attr(test, derive(PartialEq, Debug))]
pub(crate) struct Backlog {
    /// How many ticks old the input in use is.
    pub behind: u16,
    /// For each of the first buttons, from the low bits up: how many presses have acted, less any
    /// multiple of 16.
    pub presses: u64,
}

impl Backlog {
    const PRESS_BITS: u32 = 4;

    pub fn new(behind: i64, acted: impl Iterator<Item = u64>) -> Self {
        let shifts = (0..u64::BITS).step_by(Self::PRESS_BITS as usize);
        let presses = acted
            .zip(shifts)
            .map(|(acted, shift)| (acted % (1 << Self::PRESS_BITS)) << shift)
            .sum();
        Self {
            behind: behind.clamp(0, u16::MAX.into()) as u16,
            presses,
        }
    }

    /// How many of a button's first `total` presses have yet to act.
    pub fn waiting(&self, button: usize, total: i32) -> i32 {
        let acted = self.presses.checked_shr(Self::PRESS_BITS * button as u32);
        acted.map_or(0, |acted| {
            total.wrapping_sub(acted as i32) & ((1 << Self::PRESS_BITS) - 1)
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct DownHeader {
    pub snapshot: SnapshotNumber,
    pub part: usize,
    /// Whether all that the client owns or predicts is in this packet and those before it, and none
    /// of those said so.
    pub completes: bool,
    /// In part 0.
    pub status: Option<Status>,
}

/// Where a packet says that it [`completes`](DownHeader::completes), which is known only once it is
/// full.
pub(crate) struct CompletionBit(usize);

impl CompletionBit {
    pub fn set(self, packet: &mut [u8]) {
        packet[self.0 / 8] |= 1 << (self.0 % 8);
    }
}

impl DownHeader {
    /// The most bits with the tag, in any part but the first.
    pub const LATER_BITS: usize = 36;

    pub fn write(&self, out: &mut Writer, send_interval: SendInterval) -> CompletionBit {
        let steps = |duration: Micros| {
            ((duration + TIME_STEP / 2) / TIME_STEP).clamp(0, u16::MAX.into()) as u32
        };
        out.low(self.snapshot.0 as u32, SNAPSHOT_BITS);
        out.small(self.part as u32);
        if let Some(status) = self.status {
            out.small(steps(status.late));
            out.flag(status.had_input);
        }
        let completion = CompletionBit(out.bits());
        out.flag(self.completes);
        let Some(Status {
            skipped,
            echo,
            backlog,
            roster,
            ..
        }) = self.status
        else {
            return completion;
        };
        out.flag(echo.is_some());
        if let Some(Echo { epoch, tick, held }) = echo {
            out.put(epoch.into(), EPOCHS.ilog2());
            out.signed((tick - send_interval.tick_of(self.snapshot)) as i16 as i32);
            out.about(steps(held), 5);
        }
        out.small(skipped.into());
        if let (true, Some(Backlog { behind, presses })) = (out.flag(backlog.is_some()), backlog) {
            let buttons = (u64::BITS - presses.leading_zeros()).div_ceil(Backlog::PRESS_BITS);
            out.small(behind.into());
            out.small(buttons);
            out.wide(presses, buttons * Backlog::PRESS_BITS);
        }
        if let (true, Some(roster)) = (out.flag(roster.is_some()), roster) {
            out.put(roster.into(), u16::BITS);
        }
        completion
    }

    pub fn read(
        from: &mut Reader,
        expected: SnapshotNumber,
        send_interval: SendInterval,
    ) -> Option<Self> {
        let duration =
            |steps: Option<u32>| Some(Micros::from(u16::try_from(steps?).ok()?) * TIME_STEP);
        let snapshot = SnapshotNumber(from.near(expected.0, SNAPSHOT_BITS));
        let part = from.below(MAX_PARTS)?;
        if part > 0 {
            return Some(Self {
                snapshot,
                part,
                completes: from.flag(),
                status: None,
            });
        }
        let mut status = Status {
            late: duration(from.small())?,
            had_input: from.flag(),
            skipped: 0,
            echo: None,
            backlog: None,
            roster: None,
        };
        let completes = from.flag();
        if from.flag() {
            status.echo = Some(Echo {
                epoch: from.take(EPOCHS.ilog2()) as u8,
                tick: send_interval.tick_of(snapshot)
                    + i64::from(i16::try_from(from.signed()?).ok()?),
                held: duration(from.about(5))?,
            });
        }
        status.skipped = from.below(1 << 16)? as u16;
        if from.flag() {
            let behind = from.below(1 << 16)? as u16;
            let buttons = from.below((u64::BITS / Backlog::PRESS_BITS) as usize + 1)? as u32;
            status.backlog = Some(Backlog {
                behind,
                presses: from.wide(buttons * Backlog::PRESS_BITS),
            });
        }
        status.roster = from.flag().then(|| from.take(u16::BITS) as u16);
        Some(Self {
            snapshot,
            part,
            completes,
            status: Some(status),
        })
    }
}

kept! {
    struct Tag { 0 in 0..=(1 << TAG_BITS) - 1 }
    struct Backlog { behind, presses }
}
