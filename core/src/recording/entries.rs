//! The sorts of entry, and the bodies of the small ones.

use bytemuck::CheckedBitPattern;

use super::{read_row, write_row};
use crate::bits::{Reader, Writer};
use crate::checkpoint::Plain;
use crate::features::big_messages::BigMessages;
use crate::ids::Owner;
use crate::schema::{Kind, Layout};
use crate::time::{Micros, TickNumber, bounded};
use crate::wire::Lag;
use crate::world::MessageHeader;
use crate::{Entity, Finding, Path, Place, Player};

/// An entry's first byte. A reader passes over those that it does not know.
#[derive(Clone, Copy, PartialEq, Eq, CheckedBitPattern)]
#[repr(u8)]
pub(crate) enum Tag {
    Schema = 1,
    Settings = 2,
    Checkpoint = 3,
    Clock = 4,
    Keyframe = 5,
    State = 6,
    Message = 7,
    Sample = 8,
    Costs = 9,
    Correction = 10,
    Finding = 11,
    Drawn = 12,
    Link = 13,
    Engine = 14,
    Seeds = 15,
    Lag = 16,
    Plan = 17,
    Ended = 18,
    // The calls that a client was given.
    Update = 32,
    Frame = 33,
    Receive = 34,
    Poll = 35,
    Input = 36,
    Send = 37,
    Close = 38,
    Reconnect = 39,
    KeepWaiting = 40,
    KindDraw = 41,
    EntityDraw = 42,
    Prediction = 43,
    Smoothing = 44,
    Check = 45,
}

impl Tag {
    /// Whether its body begins with a step of the [`Clock`].
    pub fn is_timed(self) -> bool {
        matches!(self, Self::Update | Self::Receive | Self::KeepWaiting)
    }
}

/// Names the source that this engine was built from.
pub(crate) const ENGINE: &str =
    concat!(env!("CARGO_PKG_VERSION"), " ", env!("FORETICK_FINGERPRINT"));

pub(super) fn write_schema(out: &mut Writer, layout: &Layout, document: &str) {
    out.wide(layout.hash, 64);
    out.put(layout.tick_rate, 32);
    out.counted_bytes(document.as_bytes());
}

/// The hash, the tick rate and the document.
pub(super) fn read_schema<'b>(from: &mut Reader<'b>) -> Option<(u64, u32, &'b str)> {
    let hash = from.wide(64);
    let tick_rate = from.take(32);
    (tick_rate > 0).then_some((hash, tick_rate, read_text(from)?))
}

fn read_text<'b>(from: &mut Reader<'b>) -> Option<&'b str> {
    core::str::from_utf8(from.counted_bytes()?).ok()
}

/// A tick, where no sum or product of the engine's can overflow.
pub(super) fn read_tick(from: &mut Reader) -> Option<TickNumber> {
    Some(TickNumber(i64::read(from)?)).filter(|tick| tick.0.unsigned_abs() < 1 << 40)
}

/// The time of a client's entries. A `Clock` entry sets it, and each timed one moves it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock(pub Option<Micros>);

impl Clock {
    /// The step to write for a timed entry at `now`, after a `Clock` entry if that takes one.
    pub fn step_to(&mut self, now: Micros, tape: &mut super::Tape) -> i32 {
        let step = self
            .0
            .replace(now)
            .and_then(|last| i32::try_from(now - last).ok());
        step.unwrap_or_else(|| {
            tape.put(Tag::Clock, |out| now.write(out));
            0
        })
    }

    pub(super) fn follow(&mut self, tag: Tag, from: &mut Reader) {
        if tag == Tag::Clock {
            self.0 = i64::read(from).map(bounded);
        } else if tag.is_timed() {
            let step = crate::bits::unzigzag(from.sized());
            self.0 = Some(bounded(self.0.unwrap_or(0) + i64::from(step)));
        }
    }
}

/// A message or an effect.
pub(crate) struct Message<'b> {
    /// Its `player` is a message's recipient or sender, or the owner of an effect's entity.
    pub header: MessageHeader,
    pub is_from_player: bool,
    /// A one bit, its row, and its long text and bytes.
    fields: &'b [u8],
}

impl<'b> Message<'b> {
    /// `long` is its long fields.
    pub fn write(
        out: &mut Writer,
        layout: &Layout,
        (header, is_from_player): (MessageHeader, bool),
        counts: impl Iterator<Item = i32>,
        long: &[u8],
    ) {
        Self::write_header(out, header, is_from_player);
        out.flag(true);
        write_row(
            out,
            layout.cells(&layout.records()[usize::from(header.record)]),
            counts,
        );
        out.bytes(long);
    }

    /// For the words of one that has arrived.
    pub fn write_payload(
        out: &mut Writer,
        layout: &Layout,
        about: (MessageHeader, bool),
        payload: crate::Payload,
    ) {
        let cells = layout.cells(&layout.records()[payload.record]);
        let counts = cells
            .iter()
            .zip(payload.words)
            .map(|(cell, &word)| cell.round(word).0);
        Self::write(out, layout, about, counts, payload.long);
    }

    /// For a big one that waits in the `outbox`.
    pub fn write_big(
        out: &mut Writer,
        layout: &Layout,
        about: (MessageHeader, bool),
        outbox: &BigMessages,
    ) {
        let (counts, long) = outbox.unpack(layout, about.0);
        Self::write(out, layout, about, counts, long);
    }

    fn write_header(out: &mut Writer, header: MessageHeader, is_from_player: bool) {
        header.tick.0.write(out);
        out.put(header.entity.to_bits(), 32);
        out.small(header.record.into());
        out.small(header.player.0.into());
        out.flag(is_from_player);
        out.bytes(&[]);
    }

    pub fn read<'l>(from: &mut Reader<'b>, layout: &'l Layout) -> Option<(Self, &'l Kind)> {
        let tick = read_tick(from)?;
        let entity = Entity::from_bits(from.take(32));
        let record = from
            .below(layout.records().len() - 1)
            .filter(|&record| record >= layout.kinds().len())?;
        let player = Owner(from.below(1 << 16)? as u16);
        let header = MessageHeader {
            tick,
            entity,
            record: record as u16,
            player,
            ..MessageHeader::default()
        };
        let message = Self {
            header,
            is_from_player: from.flag(),
            fields: from.rest(),
        };
        (!message.fields.is_empty()).then_some((message, &layout.records()[record]))
    }

    /// Reads its counts, and returns its long fields.
    pub fn unpack(&self, layout: &Layout, kind: &Kind, counts: &mut [i32]) -> &'b [u8] {
        let mut from = Reader::new(self.fields);
        from.flag();
        read_row(&mut from, layout.cells(kind), counts);
        from.rest()
    }
}

/// A [`Place`], with its names as text.
pub(crate) struct Spot<'b> {
    pub tick: TickNumber,
    pub entity: Entity,
    pub kind: &'b str,
    pub path: &'b str,
}

impl<'b> Spot<'b> {
    fn write(out: &mut Writer, place: &Place) {
        place.tick.write(out);
        out.put(place.entity.to_bits(), 32);
        out.counted_bytes(place.kind.as_str().as_bytes());
        out.counted_bytes(place.path.as_str().as_bytes());
    }

    fn read(from: &mut Reader<'b>) -> Option<Self> {
        let name = |from: &mut Reader<'b>| read_text(from).filter(|text| text.len() <= Path::MAX);
        Some(Self {
            tick: read_tick(from)?,
            entity: Entity::from_bits(from.take(32)),
            kind: name(from)?,
            path: name(from)?,
        })
    }
}

/// What is known of a misprediction beside its place.
pub(crate) struct Correction {
    /// How far off the whole field was.
    pub size: f32,
    pub owner: Owner,
    /// The server lacked an input, or had yet to act on one.
    pub was_late: bool,
    /// Its kind has fields that this client is not sent.
    pub has_hidden: bool,
    /// It was stepped with a wrong guess of another player's input.
    pub was_misguessed: bool,
}

impl Correction {
    pub fn write(&self, out: &mut Writer, place: &Place) {
        Spot::write(out, place);
        self.size.write(out);
        out.put(self.owner.0.into(), 16);
        out.flag(self.was_late);
        out.flag(self.has_hidden);
        out.flag(self.was_misguessed);
    }

    pub fn read<'b>(from: &mut Reader<'b>) -> Option<(Spot<'b>, Self)> {
        let spot = Spot::read(from)?;
        let size = f32::read(from)?;
        let owner = Owner(from.take(16) as u16);
        Some((
            spot,
            Self {
                size,
                owner,
                was_late: from.flag(),
                has_hidden: from.flag(),
                was_misguessed: from.flag(),
            },
        ))
    }
}

pub(crate) fn write_finding(out: &mut Writer, finding: &Finding) {
    let (Finding::Diverged { place, .. } | Finding::Swallowed { place, .. }) = finding;
    Spot::write(out, place);
    out.flag(matches!(finding, Finding::Diverged { .. }));
}

/// Where it is, and whether the step gave two answers there.
pub(crate) fn read_finding<'b>(from: &mut Reader<'b>) -> Option<(Spot<'b>, bool)> {
    Some((Spot::read(from)?, from.flag()))
}

/// How far back a player was drawing others at some tick.
pub(crate) fn write_lag(out: &mut Writer, tick: TickNumber, lag: Lag) {
    out.wide(tick.0 as u64, LAG_TICK_BITS);
    out.small(lag.player.0.into());
    out.small(lag.subticks.into());
    out.flag(lag.is_of_press);
}

pub(super) fn read_lag(from: &mut Reader) -> Option<(TickNumber, Lag)> {
    let tick = TickNumber(from.wide(LAG_TICK_BITS) as i64);
    let lag = Lag {
        player: Player(from.below(1 << 16)? as u16),
        subticks: from.below(1 << 16)? as u16,
        is_of_press: from.flag(),
    };
    Some((tick, lag))
}

const LAG_TICK_BITS: u32 = 40;

/// Where some entities were drawn.
pub(crate) struct Drawn {
    /// The server's time less the client's.
    pub clock_offset: Micros,
    pub places: heapless::Vec<(Entity, [f32; 3]), { Self::MOST }>,
}

impl Drawn {
    pub const MOST: usize = 32;

    /// The viewer's entities come first, then other players', and then the rest.
    pub fn rank(owner: Owner, viewer: Owner) -> u8 {
        if owner == viewer {
            0
        } else {
            1 + u8::from(owner == Owner::NOBODY)
        }
    }

    pub fn write(&self, out: &mut Writer) {
        self.clock_offset.write(out);
        for (entity, place) in &self.places {
            out.put(entity.to_bits(), 32);
            for &axis in place {
                if out.flag(axis != 0.0) {
                    axis.write(out);
                }
            }
        }
    }

    pub fn read(from: &mut Reader) -> Option<Self> {
        let mut drawn = Self {
            clock_offset: bounded(i64::read(from)?),
            places: heapless::Vec::new(),
        };
        while !from.rest().is_empty() {
            let entity = Entity::from_bits(from.take(32));
            let place = [0; 3].map(|_| {
                if from.flag() {
                    f32::from_bits(from.take(32))
                } else {
                    0.0
                }
            });
            drawn.places.push((entity, place)).ok()?;
        }
        Some(drawn)
    }
}
