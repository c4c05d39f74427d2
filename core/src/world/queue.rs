//! A queue of messages. An effect is stored and sent as a message that names an entity.

use core::fmt;

use bytemuck::{Pod, Zeroable};

use crate::ids::Owner;
use crate::schema::{Kind, Layout};
use crate::storage::stored;
use crate::time::TickNumber;
use crate::{AnyRecord, Entity, Error, Name};

/// The fields of a message or an effect.
#[derive(Clone, Copy)]
pub struct Payload<'p> {
    pub(crate) name: Name,
    pub(crate) record: usize,
    pub(crate) fingerprint: u32,
    pub(crate) words: &'p [i32],
    /// Its long text and bytes, one after another.
    pub(crate) long: &'p [u8],
}

impl<'p> Payload<'p> {
    pub(crate) fn new(layout: &Layout, kind: &Kind, words: &'p [i32], long: &'p [u8]) -> Self {
        let words = &words[..layout.cells(kind).len()];
        Self {
            name: layout.name(kind),
            record: kind.number(),
            fingerprint: kind.fingerprint,
            words,
            long,
        }
    }

    /// The fields, if this is a `T`.
    pub fn read<T: AnyRecord>(&self) -> Option<T> {
        let mut words = self.words.iter();
        (self.fingerprint == T::DECLARED.fingerprint)
            .then(|| T::read_fields(&mut || words.next().copied().unwrap_or(0), self.long))
    }

    /// Its name in the schema.
    pub fn name(&self) -> Name {
        self.name
    }
}

impl fmt::Debug for Payload<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Payload").field(&self.name()).finish()
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Payload<'_> {
    fn format(&self, f: defmt::Formatter) {
        self.name().format(f);
    }
}

/// All of a message but its fields.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MessageHeader {
    pub tick: TickNumber,
    /// An effect's entity.
    pub entity: Entity,
    /// On the server, the name by which that entity's spawner knows it. On a client, a serial
    /// number. For a message whose fields are kept elsewhere, its number there.
    pub alias: u32,
    /// A message's recipient, or the owner of an effect's entity.
    pub player: Owner,
    pub record: u16,
    /// The player for whom an effect's entity was spawned.
    pub spawner: Owner,
    /// On the server: the team that it is for, plus one.
    pub flags: u16,
}

impl MessageHeader {
    /// In the `flags` of one that has come: the game knows of it already.
    pub const KNOWN: u16 = 1 << 15;

    pub fn new(kind: &Kind, tick: TickNumber) -> Self {
        Self {
            tick,
            record: kind.number() as u16,
            ..Self::default()
        }
    }

    /// The team that it is for, if it is for one.
    pub fn team(&self) -> Option<u8> {
        self.flags.checked_sub(1).map(|team| team as u8)
    }

    pub fn kind<'l>(&self, layout: &'l Layout) -> &'l Kind {
        &layout.records()[usize::from(self.record)]
    }
}

stored! {
    /// A queue of messages of up to so many `cells`.
    pub(crate) struct MessageQueue(cells: usize, capacity: usize) {
        slices {
                pub headers: [MessageHeader; capacity],
            counts: [i32; capacity * cells],
        }
        fixed {
            stride: usize = cells,
        }
        values {
            first: usize = 0,
            len: usize = 0,
        }
    }
    sound if |it| it.len <= it.capacity()
        && it.first < it.capacity().max(1)
        && it.headers.iter().all(|header| header.tick.is_reachable());
}

impl MessageQueue<'_> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn capacity(&self) -> usize {
        self.headers.len()
    }

    pub fn room(&self) -> usize {
        self.capacity() - self.len
    }

    /// Where the message at that position is, in any ring as long as the queue.
    pub fn place(&self, position: usize) -> usize {
        (self.first + position) % self.capacity()
    }

    /// Adds a message and returns the room for its fields, unless the queue is full.
    pub fn push(&mut self, header: MessageHeader) -> Option<&mut [i32]> {
        let place = self.put(0, header)?;
        self.len += 1;
        Some(&mut self.counts[place * self.stride..][..self.stride])
    }

    /// Writes a message `behind` places past the end, where it waits for
    /// [`add_staged`](Self::add_staged).
    pub fn stage(&mut self, behind: usize, header: MessageHeader) -> Option<&mut [i32]> {
        let place = self.put(behind, header)?;
        Some(&mut self.counts[place * self.stride..][..self.stride])
    }

    /// Adds the first staged message, and returns its position.
    pub fn add_staged(&mut self) -> usize {
        self.len += 1;
        self.len - 1
    }

    fn put(&mut self, behind: usize, header: MessageHeader) -> Option<usize> {
        let place = (self.room() > behind).then(|| self.place(self.len + behind))?;
        self.headers[place] = header;
        Some(place)
    }

    pub fn push_copy(&mut self, header: MessageHeader, counts: &[i32]) -> bool {
        self.push(header)
            .map(|room| room.copy_from_slice(counts))
            .is_some()
    }

    /// Adds a message whose words `fill` writes. Returns whether there was room.
    pub fn push_words(
        &mut self,
        layout: &Layout,
        header: MessageHeader,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<bool, Error> {
        let Some(row) = self.push(header) else {
            return Ok(false);
        };
        fill(row);
        layout
            .round_row(&layout.records()[usize::from(header.record)], row)
            .inspect_err(|_| self.len -= 1)?;
        Ok(true)
    }

    pub fn get(&self, position: usize) -> Option<(MessageHeader, &[i32])> {
        let place = (position < self.len).then(|| self.place(position))?;
        Some((
            self.headers[place],
            &self.counts[place * self.stride..][..self.stride],
        ))
    }

    pub fn header_mut(&mut self, position: usize) -> &mut MessageHeader {
        let place = self.place(position);
        &mut self.headers[place]
    }

    pub fn counts_mut(&mut self, position: usize) -> &mut [i32] {
        let place = self.place(position);
        &mut self.counts[place * self.stride..][..self.stride]
    }

    /// Turns a message's counts into words, for a queue whose messages go to the game and not to
    /// the wire.
    pub fn open(&mut self, layout: &Layout, position: usize) {
        let place = self.place(position);
        let cells = layout.cells(&layout.records()[usize::from(self.headers[place].record)]);
        cells
            .iter()
            .zip(&mut self.counts[place * self.stride..])
            .for_each(|(cell, count)| *count = cell.word(*count));
    }

    /// The fields of a message that was [`open`](Self::open)ed.
    pub fn payload(&self, layout: &Layout, position: usize) -> Option<Payload<'_>> {
        let (header, words) = self.get(position)?;
        let kind = &layout.records()[usize::from(header.record)];
        Some(Payload::new(layout, kind, words, &[]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (MessageHeader, &[i32])> {
        (0..self.len).filter_map(|position| self.get(position))
    }

    pub fn pop(&mut self, count: usize) {
        let count = count.min(self.len);
        if count > 0 {
            self.first = self.place(count);
            self.len -= count;
        }
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn retain(&mut self, keep: impl Fn(&MessageHeader) -> bool) {
        let mut kept = 0;
        for position in 0..self.len {
            let from = self.place(position);
            let to = self.place(kept);
            if keep(&self.headers[from]) {
                self.headers[to] = self.headers[from];
                self.counts.copy_within(
                    from * self.stride..(from + 1) * self.stride,
                    to * self.stride,
                );
                kept += 1;
            }
        }
        self.len = kept;
    }
}
