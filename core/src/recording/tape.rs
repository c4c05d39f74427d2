//! Where a recording is put together, and waits for the caller's sink.

use alloc::boxed::Box;
use alloc::vec::Vec;

use heapless::Deque;

use super::framing::{
    self, Chain, LINK_BYTES, PART_HEADER_BYTES, Side, is_checkpoint, sealed_parts,
};
use super::settings::write_settings;
use super::{Tag, entries};
use crate::bits::Writer;
use crate::error::RecordingError;
use crate::reflect::Listed;
use crate::schema::Layout;
use crate::time::{Micros, SECOND};
use crate::{Error, World};

/// A part ends after this long or so many bytes. It is what a crash can lose.
const PART_TIME: Micros = SECOND;
const PART_BYTES: usize = 1 << 16;
/// The time to keep is let go of in so many steps.
const STEPS: Micros = 4;
/// Room that an entry's tag and length may need.
const ENTRY_HEADER_BYTES: usize = 6;

/// How far the caller's sink has got.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sink {
    Unused,
    /// It has all that is before this byte.
    At(usize),
    /// It has missed something, and has yet to be told.
    Behind,
    Ended,
}

pub(crate) struct Tape {
    /// The file's header and its first part, which has the schema and the settings.
    head: Vec<u8>,
    /// Sealed parts, and after them the open one.
    bytes: Box<[u8]>,
    sealed: usize,
    end: usize,
    sealed_at: Micros,
    chain: Chain,
    sink: Sink,
    /// An entry found no room, so all that follows it would be wrong.
    is_full: bool,
    keep_last: Micros,
    /// When and where each stretch begins that can be played without what came before it.
    stretches: Deque<(Micros, usize), 16>,
}

impl Tape {
    pub fn new(
        side: Side,
        document: &str,
        world: &World,
        config: &impl Listed,
        capacity: usize,
    ) -> Self {
        let mut tape = Self::blank(capacity + document.len());
        tape.head = framing::header(side).into();
        tape.put_schema(&world.layout, document);
        tape.put(Tag::Settings, |out| write_settings(out, config));
        tape.put(Tag::Engine, |out| out.bytes(entries::ENGINE.as_bytes()));
        tape.seal();
        tape.head.extend_from_slice(&tape.bytes[..tape.sealed]);
        tape.drop_front(tape.sealed);
        tape
    }

    /// One that is no file, and only puts entries together.
    pub fn blank(capacity: usize) -> Self {
        Self {
            head: Vec::new(),
            bytes: bytemuck::zeroed_slice_box(capacity),
            sealed: 0,
            end: PART_HEADER_BYTES,
            sealed_at: 0,
            chain: Chain::default(),
            sink: Sink::Unused,
            is_full: false,
            keep_last: 0,
            stretches: Deque::new(),
        }
    }

    /// Empties a [`blank`](Self::blank) one.
    pub fn take_entries(&mut self) -> &[u8] {
        &self.bytes[PART_HEADER_BYTES..core::mem::replace(&mut self.end, PART_HEADER_BYTES)]
    }

    pub fn put_schema(&mut self, layout: &Layout, document: &str) {
        self.put(Tag::Schema, |out| {
            entries::write_schema(out, layout, document)
        });
    }

    /// Has it let go of what is older than that, once a new stretch has begun.
    pub fn keeping(self, keep_last: Micros) -> Self {
        Self { keep_last, ..self }
    }

    /// Whether anybody can still get what is put here.
    pub fn is_running(&self) -> bool {
        self.keep_last > 0 || !(self.is_full || self.sink == Sink::Ended)
    }

    pub fn put(&mut self, tag: Tag, write: impl FnOnce(&mut Writer)) {
        let spare = ENTRY_HEADER_BYTES + LINK_BYTES + PART_HEADER_BYTES;
        let start = self.end + 2;
        let limit = self.bytes.len() - spare;
        let mut out = Writer::new(self.bytes.get_mut(start..limit).unwrap_or_default());
        write(&mut out);
        if self.is_full || out.bits() >= out.capacity() {
            self.is_full = true;
            return self.fall_behind();
        }
        let len = out.finish();
        let mut length = [0; 5];
        let used = framing::write_length(len, &mut length);
        if used > 1 {
            self.bytes.copy_within(start..start + len, start + used - 1);
        }
        self.bytes[self.end] = tag as u8;
        self.bytes[self.end + 1..][..used].copy_from_slice(&length[..used]);
        self.end += 1 + used + len;
    }

    /// Ends the open part, if it has anything.
    pub fn seal(&mut self) {
        if self.end > self.sealed + PART_HEADER_BYTES {
            self.end += LINK_BYTES;
            self.chain.seal(&mut self.bytes[self.sealed..self.end]);
            self.sealed = self.end;
            self.end += PART_HEADER_BYTES;
        }
    }

    pub fn seal_if_due(&mut self, now: Micros) {
        if now - self.sealed_at >= PART_TIME || self.end - self.sealed >= PART_BYTES {
            self.sealed_at = now;
            self.seal();
        }
    }

    pub fn needs_stretch(&self, now: Micros) -> bool {
        let is_long = |&(began, start): &(Micros, usize)| {
            now - began >= self.keep_last / STEPS
                || self.end - start > self.bytes.len() / STEPS as usize
        };
        self.keep_last > 0 && (self.is_full || self.stretches.back().is_none_or(is_long))
    }

    /// Begins a stretch with a part that has only its `checkpoint`, and lets go of those that are
    /// too old or in the way.
    pub fn begin_stretch(&mut self, now: Micros, checkpoint: impl FnOnce(&mut Writer)) {
        self.seal();
        while !self.stretches.is_empty() {
            let (began, start) = self
                .stretches
                .iter()
                .nth(1)
                .copied()
                .unwrap_or((now, self.sealed));
            let is_crowded =
                self.is_full || self.stretches.is_full() || self.end > self.bytes.len() / 2;
            if !is_crowded && now - began < self.keep_last {
                break;
            }
            self.stretches.pop_front();
            self.drop_front(start);
        }
        self.is_full = false;
        _ = self.stretches.push_back((now, self.sealed));
        self.put(Tag::Checkpoint, checkpoint);
        self.seal();
    }

    fn drop_front(&mut self, len: usize) {
        match self.sink {
            Sink::At(written) if written >= len => self.sink = Sink::At(written - len),
            Sink::At(_) => self.fall_behind(),
            _ => {}
        }
        self.bytes.copy_within(len..self.end, 0);
        self.sealed -= len;
        self.end -= len;
        self.stretches
            .iter_mut()
            .for_each(|(_, start)| *start -= len);
    }

    fn fall_behind(&mut self) {
        if matches!(self.sink, Sink::At(_)) || self.sink == Sink::Unused && self.keep_last == 0 {
            self.sink = Sink::Behind;
        }
    }

    /// The sealed parts from that byte on. Only a file's first checkpoint is of use.
    fn parts(&self, from: usize, begins_file: bool) -> impl Iterator<Item = &[u8]> {
        let parts = sealed_parts(&self.bytes[from..self.sealed]).enumerate();
        let wanted =
            parts.filter(move |(at, part)| !is_checkpoint(part) || begins_file && *at == 0);
        begins_file
            .then_some(&self.head[..])
            .into_iter()
            .chain(wanted.map(|(_, part)| part))
    }

    /// The parts that the sink has not had.
    pub fn unwritten(&mut self) -> Result<impl Iterator<Item = &[u8]>, Error> {
        let (from, begins_file) = match self.sink {
            Sink::Unused => (0, self.sealed > 0),
            Sink::At(written) => (written, false),
            Sink::Ended => (self.sealed, false),
            Sink::Behind => {
                self.sink = Sink::Ended;
                return Err(RecordingError::Behind.into());
            }
        };
        Ok(self.parts(from, begins_file))
    }

    /// Notes that the sink has taken those, or else is to be given no more.
    pub fn written(&mut self, succeeded: bool) {
        if !succeeded {
            self.sink = Sink::Ended;
        } else if self.sealed > 0 && self.sink != Sink::Ended {
            self.sink = Sink::At(self.sealed);
            if self.keep_last == 0 {
                self.drop_front(self.sealed);
            }
        }
    }

    pub fn write<E: From<Error>>(
        &mut self,
        sink: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let result = self.unwritten()?.try_for_each(sink);
        self.written(result.is_ok());
        result
    }

    /// The pieces of a file that has all that is kept.
    pub fn kept(&self) -> Option<impl Iterator<Item = &[u8]>> {
        (self.keep_last > 0).then(|| self.parts(0, true))
    }
}
