//! What begins each packet of a running match.

use heapless::Vec;

use super::presses::PRESS_NUMBER_BITS;
use super::{Reader, Writer};
use crate::bits::nearest;
use crate::checkpoint::kept;
use crate::time::{Micros, SendInterval, SnapshotNumber, TickNumber};
use crate::{Entity, Player};

/// The most packets in one snapshot.
pub(crate) const MAX_PARTS: usize = 16;
/// Each packet from a client speaks of this many snapshots in a row, and may name some older ones.
pub(crate) const ACKED_SNAPSHOTS: usize = 4;
const OLDER_ACKS: usize = 28;
/// A client counts the times that its tick jumped back, up to this and then from zero again.
pub(crate) const EPOCHS: u8 = 4;

pub(crate) const ECHO_COUNTS: u8 = 8;
const TAG_BITS: u32 = 12;
const TICK_BITS: u32 = 12;
/// How far a client may run ahead of the server's snapshots. Only a tick's low bits are sent, and
/// at twice this the server would read them as another tick.
pub(crate) const MAX_LEAD: i64 = 1 << (TICK_BITS - 2);
const SNAPSHOT_BITS: u32 = 12;
/// A client that has acknowledged none of so many snapshots may misread their numbers.
pub(crate) const FAR_BEHIND: i64 = 1 << (SNAPSHOT_BITS - 2);
/// The speed of a match whose time runs as fast as the clock.
pub(crate) const FULL_SPEED: u16 = 1024;
const SPEED_BITS: u32 = 13;
/// Durations travel in steps of this many microseconds.
const TIME_STEP: Micros = 500;
/// How long a client held an acknowledgement travels in coarser ones.
const HELD_STEP: Micros = 4000;
const STAMP_STEP: Micros = 8000;
const STAMP_BITS: u32 = 9;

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

    pub fn number(self) -> u16 {
        self.0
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
    stamp: u16,
}

impl Timing {
    pub fn new(arrived: Micros, now: Micros) -> Self {
        Self {
            held: now - arrived,
            stamp: arrived.div_euclid(STAMP_STEP) as u16 % (1 << STAMP_BITS),
        }
    }

    /// The client's time of the arrival, taken to be within two seconds of `near`.
    pub fn arrived(self, near: Micros) -> Micros {
        let near = near.div_euclid(STAMP_STEP);
        nearest(near, self.stamp.into(), STAMP_BITS) * STAMP_STEP
    }
}

#[derive(Clone)]
pub(crate) struct UpHeader {
    /// The last [`Status::era`] that the client has heard of.
    pub era: bool,
    pub epoch: u8,
    /// The newest input's tick. Within an epoch it also numbers the packet.
    pub tick: TickNumber,
    pub acks: Acks,
}

impl UpHeader {
    /// The most bits with the tag, if it acknowledges nothing, and if it was [made
    /// lean](Self::make_lean).
    pub const BARE_BITS: usize = 48;
    pub const LEAN_BITS: usize = 94;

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
        out.flag(self.era);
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
        out.put(stamp.into(), STAMP_BITS);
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
        let era = from.flag();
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
                stamp: from.take(STAMP_BITS) as u16,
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
        Some(Self {
            era,
            epoch,
            tick,
            acks,
        })
    }
}

/// Names a packet from the client, and says how long the server had it before it sent this one.
#[derive(Clone, Copy)]
pub(crate) struct Echo {
    pub epoch: u8,
    pub tick: TickNumber,
    pub held: Micros,
    /// How many packets had come with that one, less any multiple of [`ECHO_COUNTS`].
    pub count: u8,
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
    /// The server's era, until the client has heard of it. In a new one the client sets its clocks
    /// afresh.
    pub era: Option<bool>,
    /// How fast the match's time runs, of [`FULL_SPEED`].
    pub speed: u16,
    pub lag: Option<Lag>,
    pub plan: Option<PlanWords>,
}

/// The last change of the match's pace that the game has asked for. A feature gives them their meaning.
pub(crate) type PlanWords = [u32; 5];

/// How far in the past a player was drawing others, for a client that records.
#[derive(Clone, Copy)]
#[cfg_attr(test, derive(PartialEq, Debug))]
pub(crate) struct Lag {
    pub player: Player,
    /// From the drawn time to the tick of their input, in 1/64 of a tick.
    pub subticks: u16,
    /// A press of theirs has acted since the last snapshot, and it is that one's.
    pub is_of_press: bool,
}

/// A snapshot in which much of a client's view was replaced.
#[derive(Clone, Copy)]
#[cfg_attr(test, derive(PartialEq, Debug))]
pub(crate) struct Cut {
    /// How many snapshots before this one it is.
    pub age: u8,
    /// The [`roster_share`]s of the entities that were in view before it and still are, added up.
    pub survivors: u16,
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
            lag: None,
            plan: None,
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
    /// The low bits of the number of the first press that has neither acted nor expired.
    pub next_press: u16,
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
    /// Until the client has acknowledged all that it changed.
    pub cut: Option<Cut>,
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
    /// The most bits with the tag, in any part but the first, without a cut.
    pub const LATER_BITS: usize = 35;

    pub fn write(&self, out: &mut Writer, send_interval: SendInterval) -> CompletionBit {
        out.low(self.snapshot.0 as u32, SNAPSHOT_BITS);
        out.small(self.part as u32);
        let completion = CompletionBit(out.bits());
        out.flag(self.completes);
        if let (true, Some(cut)) = (out.flag(self.cut.is_some()), self.cut) {
            out.put(cut.age.into(), u8::BITS);
            out.put(cut.survivors.into(), u16::BITS);
        }
        if let Some(status) = &self.status {
            status.write_rare(out, self.snapshot);
            status.write(out, send_interval.tick_of(self.snapshot));
        }
        completion
    }

    /// `newest` is the newest snapshot that the client has.
    pub fn read(
        from: &mut Reader,
        newest: SnapshotNumber,
        send_interval: SendInterval,
    ) -> Option<Self> {
        let mut header = Self {
            snapshot: SnapshotNumber(from.near(newest.0, SNAPSHOT_BITS)),
            part: from.below(MAX_PARTS)?,
            completes: from.flag(),
            cut: from.flag().then(|| Cut {
                age: from.take(u8::BITS) as u8,
                survivors: from.take(u16::BITS) as u16,
            }),
            status: None,
        };
        if header.part == 0 {
            let status = header.status.insert(Status::BLANK);
            status.read_rare(from, &mut header.snapshot)?;
            status.read(from, send_interval.tick_of(header.snapshot))?;
        }
        Some(header)
    }
}

impl Status {
    pub const BLANK: Self = Self {
        late: 0,
        had_input: false,
        skipped: 0,
        echo: None,
        backlog: None,
        roster: None,
        era: None,
        speed: FULL_SPEED,
        lag: None,
        plan: None,
    };

    /// What most snapshots lack takes one bit in all.
    fn write_rare(&self, out: &mut Writer, snapshot: SnapshotNumber) {
        let has_news = self.era.is_some() || self.lag.is_some() || self.plan.is_some();
        if !out.flag(has_news || self.speed != FULL_SPEED) {
            return;
        }
        if let (true, Some(era)) = (out.flag(self.era.is_some()), self.era) {
            out.flag(era);
            out.sized((snapshot.0 >> SNAPSHOT_BITS) as u32);
        }
        if out.flag(self.speed != FULL_SPEED) {
            out.put(self.speed.into(), SPEED_BITS);
        }
        if let (true, Some(lag)) = (out.flag(self.lag.is_some()), self.lag) {
            out.small(lag.player.0.into());
            out.about(lag.subticks.into(), 8);
            out.flag(lag.is_of_press);
        }
        out.flag(self.plan.is_some());
        self.plan.iter().flatten().for_each(|&word| out.sized(word));
    }

    /// With an era comes the rest of the snapshot's number.
    fn read_rare(&mut self, from: &mut Reader, snapshot: &mut SnapshotNumber) -> Option<()> {
        if !from.flag() {
            return Some(());
        }
        if from.flag() {
            self.era = Some(from.flag());
            let high = Some(from.sized()).filter(|&high| high < 1 << 22)?;
            let low = snapshot.0 & ((1 << SNAPSHOT_BITS) - 1);
            *snapshot = SnapshotNumber(i64::from(high) << SNAPSHOT_BITS | low);
        }
        if from.flag() {
            self.speed = from.take(SPEED_BITS) as u16;
        }
        if from.flag() {
            self.lag = Some(Lag {
                player: Player(from.below(1 << 16)? as u16),
                subticks: from.about(8)? as u16,
                is_of_press: from.flag(),
            });
        }
        if from.flag() {
            self.plan.insert([0; 5]).fill_with(|| from.sized());
        }
        Some(())
    }

    /// `tick` is the snapshot's.
    fn write(&self, out: &mut Writer, tick: TickNumber) {
        let steps = |duration: Micros| {
            ((duration + TIME_STEP / 2) / TIME_STEP).clamp(0, u16::MAX.into()) as u32
        };
        out.small(steps(self.late));
        out.flag(self.had_input);
        if let (true, Some(echo)) = (out.flag(self.echo.is_some()), self.echo) {
            out.put(echo.epoch.into(), EPOCHS.ilog2());
            out.signed((echo.tick - tick) as i16 as i32);
            out.about(steps(echo.held), 5);
            out.low(echo.count.into(), ECHO_COUNTS.ilog2());
        }
        out.small(self.skipped.into());
        if let (true, Some(backlog)) = (out.flag(self.backlog.is_some()), self.backlog) {
            out.small(backlog.behind.into());
            out.low(backlog.next_press.into(), PRESS_NUMBER_BITS);
        }
        if let (true, Some(roster)) = (out.flag(self.roster.is_some()), self.roster) {
            out.put(roster.into(), u16::BITS);
        }
    }

    fn read(&mut self, from: &mut Reader, tick: TickNumber) -> Option<()> {
        let duration =
            |steps: Option<u32>| Some(Micros::from(u16::try_from(steps?).ok()?) * TIME_STEP);
        self.late = duration(from.small())?;
        self.had_input = from.flag();
        if from.flag() {
            self.echo = Some(Echo {
                epoch: from.take(EPOCHS.ilog2()) as u8,
                tick: tick + i64::from(i16::try_from(from.signed()?).ok()?),
                held: duration(from.about(5))?,
                count: from.take(ECHO_COUNTS.ilog2()) as u8,
            });
        }
        self.skipped = from.below(1 << 16)? as u16;
        if from.flag() {
            self.backlog = Some(Backlog {
                behind: from.below(1 << 16)? as u16,
                next_press: from.take(PRESS_NUMBER_BITS) as u16,
            });
        }
        self.roster = from.flag().then(|| from.take(u16::BITS) as u16);
        Some(())
    }
}

kept! {
    struct Tag { 0 in 0..=(1 << TAG_BITS) - 1 }
    struct Backlog { behind, next_press }
}
