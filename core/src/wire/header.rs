//! What begins each packet of a running match.

use super::{Reader, Writer};
use crate::time::{Micros, SendInterval, SnapshotNumber, TickNumber};

/// The most packets in one snapshot.
pub(crate) const MAX_PARTS: usize = 16;
/// How many snapshots each packet from a client acknowledges.
pub(crate) const ACKED_SNAPSHOTS: usize = 4;
/// A client counts the times that its tick jumped back, up to this and then from zero again.
pub(crate) const EPOCHS: u8 = 4;

const TAG_BITS: u32 = 12;
const TICK_BITS: u32 = 12;
/// How far a client may run ahead of the server's snapshots. Only a tick's low bits are sent, and at twice
/// this the server would read them as another tick.
pub(crate) const MAX_LEAD: i64 = 1 << (TICK_BITS - 2);
const SNAPSHOT_BITS: u32 = 14;
/// Durations travel in steps of this many microseconds.
const TIME_STEP: Micros = 500;

/// Tells one connection's packets from an earlier one's. It is no defence against forgery.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tag(u16);

impl Tag {
    pub const NONE: Self = Self(0);

    /// A tag that is none of `taken`.
    pub fn choose(random: u64, taken: [Self; 3]) -> Self {
        let mut tags = (0..).map(|next| Self(((random as u16 >> 1) + next) % (1 << TAG_BITS)));
        tags.find(|tag| *tag != Self::NONE && !taken.contains(tag)).unwrap_or(Self::NONE)
    }

    pub fn write(self, out: &mut Writer) {
        out.put(self.0.into(), TAG_BITS);
    }

    pub fn read(from: &mut Reader) -> Self {
        Self(from.take(TAG_BITS) as u16)
    }
}

/// Which packets of the last few snapshots a client has.
#[derive(Clone, Copy)]
pub(crate) struct Acks {
    pub newest: SnapshotNumber,
    /// A bit for each packet, for `newest` and the snapshots before it.
    pub parts: [u16; ACKED_SNAPSHOTS],
}

#[derive(Clone, Copy)]
pub(crate) struct UpHeader {
    pub epoch: u8,
    /// The newest input's tick. Within an epoch it also numbers the packet.
    pub tick: TickNumber,
    pub acks: Acks,
}

impl UpHeader {
    pub fn write(&self, out: &mut Writer, send_interval: SendInterval) {
        out.put(self.epoch.into(), EPOCHS.ilog2());
        out.low(self.tick.0 as u32, TICK_BITS);
        let behind = u16::try_from(send_interval.last_snapshot(self.tick) - self.acks.newest);
        let parts = behind.map_or([0; ACKED_SNAPSHOTS], |_| self.acks.parts);
        let width = parts.iter().fold(1, |all, parts| all | parts).ilog2() + 1;
        out.about(behind.unwrap_or(0).into(), 2);
        out.small(width - 1);
        parts.into_iter().for_each(|parts| out.put(parts.into(), width));
    }

    pub fn read(from: &mut Reader, server_tick: TickNumber, send_interval: SendInterval) -> Option<Self> {
        let epoch = from.take(EPOCHS.ilog2()) as u8;
        let tick = TickNumber(from.near(server_tick.0, TICK_BITS));
        let newest = send_interval.last_snapshot(tick) - i64::from(from.about(2)?);
        let width = from.below(MAX_PARTS)? as u32 + 1;
        Some(Self {
            epoch,
            tick,
            acks: Acks { newest, parts: core::array::from_fn(|_| from.take(width) as u16) },
        })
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
    /// Whether the packet holds all that the client owns or predicts.
    pub is_complete: bool,
    pub echo: Option<Echo>,
}

#[derive(Clone, Copy)]
pub(crate) struct DownHeader {
    pub snapshot: SnapshotNumber,
    pub part: usize,
    /// In part 0.
    pub status: Option<Status>,
}

impl DownHeader {
    pub fn write(&self, out: &mut Writer, send_interval: SendInterval) {
        let steps =
            |duration: Micros| ((duration + TIME_STEP / 2) / TIME_STEP).clamp(0, u16::MAX.into()) as u32;
        out.low(self.snapshot.0 as u32, SNAPSHOT_BITS);
        out.small(self.part as u32);
        let Some(Status { late, had_input, is_complete, echo }) = self.status else { return };
        out.small(steps(late));
        out.flag(had_input);
        out.flag(is_complete);
        out.flag(echo.is_some());
        if let Some(Echo { epoch, tick, held }) = echo {
            out.put(epoch.into(), EPOCHS.ilog2());
            out.signed((tick - send_interval.tick_of(self.snapshot)) as i16 as i32);
            out.about(steps(held), 5);
        }
    }

    pub fn read(from: &mut Reader, expected: SnapshotNumber, send_interval: SendInterval) -> Option<Self> {
        let duration = |steps: Option<u32>| Some(Micros::from(u16::try_from(steps?).ok()?) * TIME_STEP);
        let snapshot = SnapshotNumber(from.near(expected.0, SNAPSHOT_BITS));
        let part = from.below(MAX_PARTS)?;
        if part > 0 {
            return Some(Self { snapshot, part, status: None });
        }
        let mut status = Status {
            late: duration(from.small())?,
            had_input: from.flag(),
            is_complete: from.flag(),
            echo: None,
        };
        if from.flag() {
            status.echo = Some(Echo {
                epoch: from.take(EPOCHS.ilog2()) as u8,
                tick: send_interval.tick_of(snapshot) + i64::from(i16::try_from(from.signed()?).ok()?),
                held: duration(from.about(5))?,
            });
        }
        Some(Self { snapshot, part, status: Some(status) })
    }
}
