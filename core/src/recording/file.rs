//! A recording that has been read and checked.

use alloc::string::String;
use alloc::vec::Vec;

use super::entries::{ENGINE, read_lag, read_schema};
use super::framing::{
    Chain, HEADER_BYTES, MAX_RECORDING_BYTES, PART_HEADER_BYTES, Side, read_entry, read_header,
    read_part,
};
use super::paces::Paces;
use super::{Clock, Stamp, State, Tag, read_settings};
use crate::bits::Reader;
use crate::checkpoint::Plain;
use crate::error::RecordingError;
use crate::features::time_scale::Schedule;
use crate::reflect::{Settings, Value};
use crate::schema::{Layout, Schema};
use crate::time::{Micros, TickNumber, duration_of};
use crate::wire::Lag;
use crate::{Error, Player};

/// A match's or a client's recording, for a [`Playback`](crate::Playback), a
/// [`Replay`](crate::Replay) or a [`rerun`](crate::rerun).
#[derive(Clone)]
pub struct Recording {
    version: u8,
    pub(crate) side: Side,
    /// Whether this very build of the engine made it.
    is_of_this_engine: bool,
    /// The entries of all parts.
    entries: Vec<u8>,
    document: String,
    hash: u64,
    tick_rate: u32,
    settings: Vec<u8>,
    /// The keyframes of the last session, and its last tick.
    keyframes: Vec<(Stamp, Cursor)>,
    last_tick: TickNumber,
    /// By player, and then by tick.
    lags: Vec<(TickNumber, Lag)>,
    pub(crate) paces: Paces,
    is_cut: bool,
}

/// A place among a recording's entries.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    at: usize,
    pub clock: Clock,
}

pub(crate) struct Entry<'r> {
    pub tag: Tag,
    /// After any step of the clock.
    pub body: Reader<'r>,
}

impl Recording {
    /// Checks a file's bytes. One that was cut short opens up to its last whole part.
    pub fn new(mut file: Vec<u8>) -> Result<Self, Error> {
        let (version, side) = read_header(&file)?;
        if file.len() > MAX_RECORDING_BYTES {
            return Err(RecordingError::TooLarge.into());
        }
        let mut at = HEADER_BYTES;
        let mut len = 0;
        let mut chain = Chain::default();
        while let Some(payload) = read_part(&file, at)? {
            // Version 1 has no links.
            if version > 1 && !chain.follow(&file[at..payload.end]) {
                return Err(RecordingError::OutOfOrder { at }.into());
            }
            let mut rest = &file[payload.clone()];
            while !rest.is_empty() {
                read_entry(&mut rest).ok_or(RecordingError::Damaged { at })?;
            }
            file.copy_within(payload.clone(), len);
            len += payload.len();
            at += PART_HEADER_BYTES + payload.len();
        }
        let is_cut = at < file.len();
        file.truncate(len);
        let mut recording = Self {
            version,
            side,
            is_of_this_engine: false,
            entries: file,
            document: String::new(),
            hash: 0,
            tick_rate: 0,
            settings: Vec::new(),
            keyframes: Vec::new(),
            last_tick: TickNumber(0),
            lags: Vec::new(),
            paces: Paces::default(),
            is_cut,
        };
        if len == 0 {
            return Err(RecordingError::Empty.into());
        }
        recording.index().ok_or(RecordingError::Malformed)?;
        Ok(recording)
    }

    /// The same side's recording, with other entries in today's format.
    pub(crate) fn with_entries(self, entries: Vec<u8>) -> Result<Self, Error> {
        let mut recording = Self {
            version: super::framing::VERSION,
            entries,
            ..self
        };
        recording.index().ok_or(RecordingError::Malformed)?;
        Ok(recording)
    }

    fn index(&mut self) -> Option<()> {
        let mut cursor = Cursor::default();
        let mut next = |wanted| {
            self.next(&mut cursor)
                .filter(|entry| entry.tag == wanted)
                .map(|entry| entry.body)
        };
        let (hash, tick_rate, document) = read_schema(&mut next(Tag::Schema)?)?;
        let document = document.into();
        let settings = next(Tag::Settings)?.rest().into();
        let is_of_this_engine =
            next(Tag::Engine).is_some_and(|body| body.rest() == ENGINE.as_bytes());
        let mut cursor = Cursor::default();
        let (mut keyframes, mut last) = (Vec::new(), None::<Stamp>);
        // A keyframe's place is just after the state before it, so that its tick's messages are not
        // missed.
        let mut before = cursor;
        let mut lags = Vec::new();
        let mut paces = Paces::default();
        while let Some(Entry { tag, mut body }) = self.next(&mut cursor) {
            if tag == Tag::Keyframe {
                let stamp = Stamp::read(&mut body, None)?;
                // A match has every tick. This finds most of the gaps in a file with no links.
                let due = last.map(|last| last.tick + i64::from(!last.is_before_step));
                if self.side == Side::Server && due.is_some_and(|due| due != stamp.tick) {
                    return None;
                }
                if stamp.begins_session || last.is_some_and(|last| last.tick > stamp.tick) {
                    keyframes.clear();
                    lags.retain(|&(tick, _)| last.is_none() && tick >= stamp.tick);
                }
                keyframes.push((stamp, before));
                last = Some(stamp);
            } else if tag == Tag::State {
                last = Some(Stamp::read(&mut body, Some(last?))?);
            } else {
                if tag == Tag::Lag {
                    lags.push(read_lag(&mut body)?);
                } else if tag == Tag::Plan {
                    paces.add(Schedule::read(&mut body)?, tick_rate);
                }
                continue;
            }
            before = cursor;
        }
        self.is_of_this_engine = is_of_this_engine;
        self.hash = hash;
        self.tick_rate = tick_rate;
        self.document = document;
        self.settings = settings;
        self.keyframes = keyframes;
        lags.sort_unstable_by_key(|(tick, lag)| (lag.player, *tick));
        self.lags = lags;
        self.paces = paces;
        self.last_tick = last.map_or(TickNumber(0), |last| {
            last.tick - i64::from(last.is_before_step)
        });
        Some(())
    }

    /// The game's schema, as a document for `OwnedSchema::from_json`.
    pub fn schema(&self) -> &str {
        &self.document
    }

    /// Whether a client made it, and not the server.
    pub fn is_of_client(&self) -> bool {
        self.side == Side::Client
    }

    /// Whether the file ends within a part, as after a crash.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// The time from its first state to its last. If a client joined more than once, that of its
    /// last session.
    pub fn duration(&self) -> Micros {
        let ticks = (self.last_tick - self.first_tick()).max(0);
        let start = self.first_tick().due(self.tick_rate);
        self.paces
            .real_time(start + duration_of(ticks, self.tick_rate))
            - self.paces.real_time(start)
    }

    /// The match's time, so long after the first state.
    pub(crate) fn match_time(&self, time: Micros) -> Micros {
        let start = self.first_tick().due(self.tick_rate);
        self.paces.match_time(self.paces.real_time(start) + time)
    }

    pub(crate) fn first_tick(&self) -> TickNumber {
        self.keyframes
            .first()
            .map_or(self.last_tick, |(stamp, _)| stamp.tick)
    }

    /// The last keyframe that is so many snapshots before `tick`, or else the first.
    pub(crate) fn keyframe(&self, tick: TickNumber, snapshots: i64) -> Option<(Stamp, Cursor)> {
        let after = self
            .keyframes
            .partition_point(|(it, _)| it.tick + snapshots * it.interval.ticks() <= tick);
        self.keyframes.get(after.saturating_sub(1)).copied()
    }

    /// What is known of how far back that player was drawing others, by tick.
    pub(crate) fn lags(&self, player: Player) -> &[(TickNumber, Lag)] {
        let before = self.lags.partition_point(|(_, lag)| lag.player < player);
        &self.lags[before..self.lags.partition_point(|(_, lag)| lag.player <= player)]
    }

    /// The next entry of a sort that is known.
    pub(crate) fn next(&self, cursor: &mut Cursor) -> Option<Entry<'_>> {
        loop {
            let mut rest = &self.entries[cursor.at..];
            let (tag, body) = read_entry(&mut rest)?;
            cursor.at = self.entries.len() - rest.len();
            if let Ok(tag) = bytemuck::checked::try_cast(tag) {
                let mut body = Reader::new(body);
                cursor.clock.follow(tag, &mut body);
                return Some(Entry { tag, body });
            }
        }
    }

    /// The share of the entries that are before `cursor`.
    #[cfg(all(feature = "std", feature = "unstable-bindings"))]
    pub(crate) fn share_before(&self, cursor: &Cursor) -> f64 {
        cursor.at as f64 / self.entries.len() as f64
    }

    pub(crate) fn list_settings(&self, visit: impl FnMut(&str, Value<'static>)) {
        super::settings::list_settings(&self.settings, visit);
    }

    /// A setting that is a whole number, brought within `most`. Zero if it has none of that name.
    pub(crate) fn count(&self, wanted: &str, most: i64) -> usize {
        let mut found = 0;
        self.list_settings(|name, value| {
            if let (true, Value::Count(count)) = (name == wanted, value) {
                found = count.clamp(0, most) as usize;
            }
        });
        found
    }

    pub(crate) fn settings<T: Settings>(&self, side: Side) -> Result<T, Error> {
        if side != self.side {
            return Err(RecordingError::OtherSide {
                is_of_client: self.is_of_client(),
            }
            .into());
        }
        Ok(read_settings(&self.settings).ok_or(RecordingError::Malformed)?)
    }

    /// In that, reals with no range stopped at their last step, and steps went in the order of the slots.
    pub(crate) fn is_of_version_1(&self) -> bool {
        self.version == 1
    }

    pub(crate) fn require_schema(&self, schema: &Schema) -> Result<(), Error> {
        let given = if self.is_of_version_1() {
            schema.check().map(|()| schema.digest(true))?
        } else {
            schema.hash()?
        };
        if (given, schema.tick_rate()) == (self.hash, self.tick_rate) {
            Ok(())
        } else {
            Err(RecordingError::OtherSchema {
                recorded: self.hash,
                given,
            }
            .into())
        }
    }

    pub(crate) fn require_this_engine(&self) -> Result<(), RecordingError> {
        if self.is_of_this_engine {
            Ok(())
        } else {
            Err(RecordingError::OtherRelease)
        }
    }

    /// Room to read its states into.
    pub(crate) fn state(&self, layout: &Layout) -> Result<State, Error> {
        Ok(State::new(layout, self.count("players", 16_384)).ok_or(RecordingError::TooLarge)?)
    }
}

impl core::fmt::Debug for Recording {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        f.debug_struct("Recording")
            .field("side", &self.side)
            .field("duration", &self.duration())
            .finish()
    }
}
