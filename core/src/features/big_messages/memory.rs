//! The memory for big messages. All players share it, and a message to many of them is in it once.

use bytemuck::{Pod, Zeroable};

use crate::Error;
use crate::bits::{Reader, Writer};
use crate::schema::{CELL_BYTES, Cell, Kind, Layout, Row, Sizes};
use crate::storage::{larger, smaller, stored};
use crate::world::{Draft, Long, MessageHeader, Payload};

/// What one direction's big messages may take.
#[derive(Clone, Copy)]
pub(crate) struct BigRoom {
    /// The most bytes in a message's long fields.
    limit: usize,
    /// The words of the largest message, and of all together.
    largest: usize,
    words: usize,
    count: usize,
}

impl BigRoom {
    /// Room for `count` messages, as far as they fit `memory` bytes, and in any case for the
    /// `least` number.
    pub const fn new(
        sizes: &Sizes,
        limit: usize,
        memory: usize,
        least: usize,
        count: usize,
    ) -> Self {
        let limit = smaller(limit, sizes.long_bytes);
        let largest = words_for(sizes.big_cells, most_packed(sizes.big_cells, limit));
        let words = smaller(
            larger(memory / 4, least * largest),
            largest.saturating_mul(count),
        );
        Self {
            limit,
            largest,
            words,
            count,
        }
    }
}

/// The most bytes that travel for a message of so many cells and long bytes.
const fn most_packed(cells: usize, long: usize) -> usize {
    1 + cells * CELL_BYTES + long
}

/// Beside the bytes that travel, a message needs its cells while it is packed or read.
const fn words_for(cells: usize, packed: usize) -> usize {
    cells + packed.div_ceil(4)
}

/// One message's place: its cells, if it has come in, and then the bytes that travel.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Blob {
    serial: u64,
    start: u32,
    cells: u32,
    len: u32,
    /// The last so many of those bytes are its long fields.
    long: u32,
    is_marked: u64,
}

impl Blob {
    fn end(&self) -> usize {
        self.start as usize + words_for(self.cells as usize, self.len as usize)
    }
}

/// What has been asked of the memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Demand {
    None,
    Met,
    Refused,
}

stored! {
    pub(crate) struct BigMessages(room: &BigRoom) {
        slices {
            pub words: [i32; room.words],
            /// Oldest first, which is also their order in `words`.
            blobs: [Blob; room.count],
        }
        fixed {
            pub limit: usize = room.limit,
            pub largest: usize = room.largest,
            /// On the server, since this was last reset.
            pub demand: Demand = Demand::None,
        }
        values {
            len: usize = 0,
            serial: u64 = 0,
        }
    }
    sound if |it| it.len <= it.blobs.len()
        && it.serial < 1 << 40
        && it.blobs[..it.len].iter().all(|blob| blob.long <= blob.len && blob.end() <= it.words.len())
        && it.blobs[..it.len].is_sorted_by(|a, b| a.serial < b.serial && a.end() <= b.start as usize)
        && it.blobs[..it.len].iter().all(|blob| blob.serial <= it.serial);
}

impl BigMessages<'_> {
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether messages are being sent, and one has found no room or less than a quarter is left.
    pub fn is_short_of_room(&self) -> bool {
        let used = || {
            self.blobs[..self.len]
                .iter()
                .map(|it| it.end() - it.start as usize)
                .sum::<usize>()
        };
        match self.demand {
            Demand::None => false,
            Demand::Met => self.len > self.blobs.len() / 4 * 3 || used() > self.words.len() / 4 * 3,
            Demand::Refused => true,
        }
    }

    /// The bytes that a player may fall behind another, so that the slow cannot take all the room.
    pub fn most_lag(&self) -> usize {
        (2 * self.words.len()).max(8 * self.largest)
    }

    /// Packs a message, and returns its header. There may be no room.
    /// `their_limit` is the receiver's.
    pub fn pack(
        &mut self,
        layout: &Layout,
        header: MessageHeader,
        their_limit: usize,
        draft: Draft,
    ) -> Result<Option<MessageHeader>, Error> {
        let Draft {
            kind, fill, long, ..
        } = draft;
        let cells = layout.cells(kind);
        let limit = self.limit.min(their_limit);
        let mut bytes = 0_usize;
        long(&mut |piece| bytes = bytes.saturating_add(piece.len()));
        if bytes > limit {
            return Err(Error::MessageTooLarge {
                message: layout.name(kind),
                bytes,
                limit,
            });
        }
        let needed = words_for(cells.len(), most_packed(cells.len(), bytes));
        let Some(start) = self.make_room(needed) else {
            self.demand = Demand::Refused;
            return Ok(None);
        };
        self.demand = Demand::Met;
        let (row, packed) = self.words[start..][..needed].split_at_mut(cells.len());
        fill(row);
        if let Some((cell, &len)) = cells
            .iter()
            .zip(&*row)
            .find(|(cell, len)| cell.is_long() && **len > cell.max)
        {
            return Err(Error::TooLong {
                bytes: len as usize,
                capacity: cell.max as usize,
            });
        }
        layout.round_row(kind, row)?;
        let mut out = Writer::new(bytemuck::cast_slice_mut(packed));
        Self::write(&mut out, cells, row, long);
        let len = out.finish();
        self.words
            .copy_within(start + cells.len()..start + needed, start);

        let blob = Blob {
            start: start as u32,
            len: len as u32,
            long: bytes as u32,
            ..Blob::default()
        };
        let twin = self.blobs[..self.len]
            .iter()
            .find(|it| it.long == blob.long && self.packed(it) == self.packed(&blob));
        let alias = twin
            .map(|twin| twin.serial as u32)
            .unwrap_or_else(|| self.add(blob));
        Ok(Some(MessageHeader { alias, ..header }))
    }

    /// Writes the bytes that travel.
    pub fn write(out: &mut Writer, cells: &[Cell], counts: &[i32], long: Long) {
        // No message is empty.
        out.flag(true);
        Row::write_all(out, cells, counts);
        long(&mut |piece| out.bytes(piece));
    }

    /// Makes room for a message of `len` bytes that is coming in, and returns its serial number.
    /// The peer that sends it has these `others` here already, and may take no more than the
    /// largest message does.
    pub fn allocate(
        &mut self,
        cells: usize,
        len: usize,
        others: impl Iterator<Item = u32>,
    ) -> Option<u32> {
        let held: usize = others
            .map(|serial| self.blob(serial))
            .map(|it| it.end() - it.start as usize)
            .sum();
        let needed = Some(words_for(cells, len)).filter(|needed| held + needed <= self.largest)?;
        let start = self.make_room(needed)? as u32;
        Some(self.add(Blob {
            start,
            cells: cells as u32,
            len: len as u32,
            ..Blob::default()
        }))
    }

    /// Reads the cells of a message that is whole. Whatever its bytes are, they give a valid one.
    pub fn open(&mut self, layout: &Layout, kind: &Kind, serial: u32) {
        let at = self.place(serial);
        let cells = layout.cells(kind);
        let blob = &mut self.blobs[at];
        let (row, packed) = self.words[blob.start as usize..blob.end()].split_at_mut(cells.len());
        let mut from = Reader::new(&bytemuck::cast_slice(packed)[..blob.len as usize]);
        from.flag();
        Row::read_all(&mut from, cells, row);
        blob.long = from.rest().len() as u32;
        let mut left = blob.long as i32;
        for (cell, count) in cells.iter().zip(row) {
            *count = if cell.is_long() {
                left.min(*count)
            } else {
                cell.word(*count)
            };
            left -= if cell.is_long() { *count } else { 0 };
        }
    }

    /// The fields of a message that was [`open`](Self::open)ed.
    pub fn payload(&self, layout: &Layout, header: MessageHeader) -> Payload<'_> {
        let blob = self.blob(header.alias);
        let long = &self.packed(blob)[(blob.len - blob.long) as usize..];
        Payload::new(
            layout,
            &layout.records()[usize::from(header.record)],
            &self.words[blob.start as usize..],
            long,
        )
    }

    /// The words of a message that was opened.
    pub fn words_mut(&mut self, serial: u32) -> &mut [i32] {
        let blob = *self.blob(serial);
        &mut self.words[blob.start as usize..][..blob.cells as usize]
    }

    /// The bytes that travel.
    pub fn bytes(&self, serial: u32) -> &[u8] {
        self.packed(self.blob(serial))
    }

    pub fn bytes_mut(&mut self, serial: u32) -> &mut [u8] {
        let blob = *self.blob(serial);
        &mut bytemuck::cast_slice_mut(&mut self.words[(blob.start + blob.cells) as usize..])
            [..blob.len as usize]
    }

    /// How many of those are its long fields.
    pub fn long_len(&self, serial: u32) -> usize {
        self.blob(serial).long as usize
    }

    /// Whether it has a message of that serial number, with so many cells and bytes.
    pub fn holds(&self, serial: u32, cells: usize, len: i64) -> bool {
        let found = self.blobs[..self.len]
            .iter()
            .find(|blob| blob.serial == u64::from(serial));
        found.is_some_and(|blob| blob.cells as usize == cells && i64::from(blob.len) == len)
    }

    /// Drops every message but these.
    pub fn keep_only(&mut self, serials: impl Iterator<Item = u32>) {
        for serial in serials {
            let at = self.place(serial);
            self.blobs[at].is_marked = 1;
        }
        for at in 0..core::mem::take(&mut self.len) {
            if self.blobs[at].is_marked != 0 {
                self.blobs[self.len] = Blob {
                    is_marked: 0,
                    ..self.blobs[at]
                };
                self.len += 1;
            }
        }
    }

    fn packed(&self, blob: &Blob) -> &[u8] {
        &bytemuck::cast_slice(&self.words[(blob.start + blob.cells) as usize..])
            [..blob.len as usize]
    }

    fn blob(&self, serial: u32) -> &Blob {
        &self.blobs[self.place(serial)]
    }

    /// Only a serial number's low bits are passed around.
    fn place(&self, serial: u32) -> usize {
        let serial = self.serial - u64::from((self.serial as u32).wrapping_sub(serial));
        self.blobs[..self.len].partition_point(|blob| blob.serial < serial)
    }

    fn add(&mut self, blob: Blob) -> u32 {
        self.serial += 1;
        self.blobs[self.len] = Blob {
            serial: self.serial,
            ..blob
        };
        self.len += 1;
        self.serial as u32
    }

    /// The start of so many free words, past the last message. Gaps are closed only if that is what
    /// it takes.
    fn make_room(&mut self, needed: usize) -> Option<usize> {
        let blobs = self
            .blobs
            .get_mut(..self.len + 1)
            .map(|blobs| &mut blobs[..self.len])?;
        let mut end = blobs.last().map_or(0, Blob::end);
        if end + needed > self.words.len() {
            end = 0;
            for blob in blobs {
                if blob.start as usize != end {
                    self.words.copy_within(blob.start as usize..blob.end(), end);
                    blob.start = end as u32;
                }
                end = blob.end();
            }
        }
        (end + needed <= self.words.len()).then_some(end)
    }
}
