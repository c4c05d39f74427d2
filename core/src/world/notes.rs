//! Messages and effects, which the engine calls notes, and the queue that holds them.

use core::fmt;
use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Phase, World};
use crate::ids::Owner;
use crate::schema::{Group, Kind, Layout, Sizes};
use crate::storage::stored;
use crate::time::Tick;
use crate::{Entity, Error, Name, Player, Record};

/// Who gets a message.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum To {
    /// Every player in the match.
    All,
    /// One player.
    Player(Player),
    /// The entity's owner. If it has none, nobody.
    Owner(Entity),
}

/// The fields of a message or an effect.
#[derive(Clone, Copy)]
pub struct Payload<'p> {
    pub(crate) name: Name,
    pub(crate) record: usize,
    pub(crate) fingerprint: u32,
    pub(crate) words: &'p [i32],
}

impl Payload<'_> {
    /// The fields, if this is a `T`.
    pub fn read<T: Record>(&self) -> Option<T> {
        let mut words = self.words.iter();
        (self.fingerprint == T::SHAPE.fingerprint)
            .then(|| T::read(&mut || words.next().copied().unwrap_or(0)))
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

/// All of a note but its fields.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Note {
    pub tick: Tick,
    /// An effect's entity.
    pub entity: Entity,
    /// On the server, the handle by which that entity's owner knows it. On a client, a serial number.
    pub alias: u32,
    /// A message's recipient, or the owner of an effect's entity.
    pub player: Owner,
    pub record: u16,
    pub flags: u32,
}

stored! {
    /// A queue of notes of fixed capacity.
    pub(crate) struct Notes(sizes: &Sizes, capacity: usize) {
        slices {
            notes: [Note; if sizes.has_notes { capacity } else { 0 }],
            counts: [i32; capacity * sizes.note_cells],
        }
        values {
            stride: usize = sizes.note_cells,
            first: usize = 0,
            len: usize = 0,
        }
    }
}

impl Notes<'_> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn capacity(&self) -> usize {
        self.notes.len()
    }

    pub fn room(&self) -> usize {
        self.capacity() - self.len
    }

    fn place(&self, position: usize) -> usize {
        (self.first + position) % self.capacity()
    }

    /// Adds a note and returns the room for its fields, unless the queue is full.
    pub fn push(&mut self, note: Note) -> Option<&mut [i32]> {
        let place = self.put(0, note)?;
        self.len += 1;
        Some(&mut self.counts[place * self.stride..][..self.stride])
    }

    /// As [`push`](Self::push), but so far behind the end that the queue stays as it is.
    pub fn stage(&mut self, behind: usize, note: Note) -> Option<&mut [i32]> {
        let place = self.put(behind, note)?;
        Some(&mut self.counts[place * self.stride..][..self.stride])
    }

    /// Adds so many staged notes, and returns their positions.
    pub fn add_staged(&mut self, count: usize) -> Range<usize> {
        self.len += count;
        self.len - count..self.len
    }

    fn put(&mut self, behind: usize, note: Note) -> Option<usize> {
        let place = (self.room() > behind).then(|| self.place(self.len + behind))?;
        self.notes[place] = note;
        Some(place)
    }

    pub fn push_copy(&mut self, note: Note, counts: &[i32]) -> bool {
        self.push(note).map(|room| room.copy_from_slice(counts)).is_some()
    }

    /// Adds a note whose words `fill` writes. Returns whether there was room.
    pub fn push_words(
        &mut self,
        layout: &Layout,
        note: Note,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<bool, Error> {
        let Some(row) = self.push(note) else { return Ok(false) };
        fill(row);
        layout.round_row(&layout.records()[usize::from(note.record)], row).inspect_err(|_| self.len -= 1)?;
        Ok(true)
    }

    pub fn get(&self, position: usize) -> Option<(Note, &[i32])> {
        let place = (position < self.len).then(|| self.place(position))?;
        Some((self.notes[place], &self.counts[place * self.stride..][..self.stride]))
    }

    pub fn note_mut(&mut self, position: usize) -> &mut Note {
        let place = self.place(position);
        &mut self.notes[place]
    }

    /// Turns a note's counts into words, for a queue whose notes go to the game and not to the wire.
    pub fn open(&mut self, layout: &Layout, position: usize) {
        let place = self.place(position);
        let cells = layout.cells(&layout.records()[usize::from(self.notes[place].record)]);
        cells
            .iter()
            .zip(&mut self.counts[place * self.stride..])
            .for_each(|(cell, count)| *count = cell.word(*count));
    }

    /// The fields of a note that was [`open`](Self::open)ed.
    pub fn payload(&self, layout: &Layout, position: usize) -> Option<Payload<'_>> {
        let (note, words) = self.get(position)?;
        let kind = &layout.records()[usize::from(note.record)];
        let words = &words[..layout.cells(kind).len()];
        Some(Payload { name: layout.name(kind), record: kind.number(), fingerprint: kind.fingerprint, words })
    }

    pub fn iter(&self) -> impl Iterator<Item = (Note, &[i32])> {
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

    pub fn retain(&mut self, keep: impl Fn(&Note) -> bool) {
        let mut kept = 0;
        for position in 0..self.len {
            let (from, to) = (self.place(position), self.place(kept));
            if keep(&self.notes[from]) {
                self.notes[to] = self.notes[from];
                self.counts.copy_within(from * self.stride..(from + 1) * self.stride, to * self.stride);
                kept += 1;
            }
        }
        self.len = kept;
    }
}

impl World<'_> {
    /// Sends a message from the server: reliable, in order, and delivered when the client draws this
    /// tick. On a client it does nothing, so one step can serve both sides.
    ///
    /// If a recipient's queue is full, nobody gets it and this is an error. The exception keeps one
    /// silent player from blocking [`To::All`]: after two seconds without an acknowledgement, a full
    /// queue disconnects them with [`Disconnect::Backlog`](crate::Disconnect::Backlog).
    pub fn send<M: Record>(&mut self, to: To, message: &M) -> Result<(), Error> {
        let kind = *self.layout.find(&M::SHAPE, Group::Message)?;
        self.send_words(&kind, to, |row| crate::schema::write_row(message, row))
    }

    /// Raises an effect of `entity`, or of nothing in particular with [`Entity::NONE`].
    ///
    /// A client that predicts it reports it at once and only once, however often the tick is replayed,
    /// and reports it as cancelled if the corrected past lacks it. Other clients that see the entity
    /// report it when they draw this tick. An effect that finds no room is dropped and counted.
    pub fn effect<E: Record>(&mut self, entity: Entity, effect: &E) -> Result<(), Error> {
        let kind = *self.layout.find(&E::SHAPE, Group::Effect)?;
        self.effect_words(&kind, entity, |row| crate::schema::write_row(effect, row))
    }

    pub(crate) fn send_words(
        &mut self,
        kind: &Kind,
        to: To,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<(), Error> {
        if !self.is_server() {
            return Ok(());
        }
        let player = match to {
            To::All => None,
            To::Player(player) => Some(player),
            To::Owner(entity) => match self.table.slots[self.slot_of(entity)?].owner.player() {
                None => return Ok(()),
                owner => owner,
            },
        };
        let rows = match player {
            Some(player) => self.player_row(player).map(|row| row..row + 1)?,
            None => 0..self.players.len(),
        };
        let full = |player| Error::QueueFull { message: self.layout.name(kind), player };
        let blocks = |row: &super::PlayerRow| {
            row.is_present != 0 && row.room == 0 && (player.is_some() || row.is_stalled == 0)
        };
        if let Some(row) = rows.clone().find(|&row| blocks(&self.players[row])) {
            return Err(full(Some(Player(row as u16))));
        }
        let note = Note { player: player.map_or(Owner::NOBODY, Owner::of), ..self.note(kind) };
        if !self.outbox.push_words(&self.layout, note, fill)? {
            return Err(full(player));
        }
        self.players[rows].iter_mut().for_each(|row| row.room = row.room.saturating_sub(1));
        Ok(())
    }

    pub(crate) fn effect_words(
        &mut self,
        kind: &Kind,
        entity: Entity,
        fill: impl FnOnce(&mut [i32]),
    ) -> Result<(), Error> {
        if !self.is_server() && !matches!(self.phase, Phase::Step | Phase::Trial) {
            return Err(Error::NotAllowed { call: "effect", why: "on a client outside a step" });
        }
        let mut note = self.note(kind);
        if !entity.is_none() {
            // An entity that was just despawned may still explode.
            let found = self.table.find_any(entity, self.me).map(|slot| self.table.slots[slot]);
            let slot = found.or_else(|| self.table.saved(entity)).ok_or(Error::StaleEntity(entity))?;
            (note.entity, note.player, note.alias) =
                (slot.id, slot.owner, slot.identity(slot.owner).to_bits());
        }
        self.dropped_effects += u64::from(!self.effects.push_words(&self.layout, note, fill)?);
        Ok(())
    }

    /// What happens between ticks is first seen with the next one.
    fn note(&self, kind: &Kind) -> Note {
        Note {
            tick: self.tick + Tick::from(self.phase == Phase::Idle),
            record: kind.number() as u16,
            ..Note::default()
        }
    }
}
