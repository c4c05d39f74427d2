//! What a client predicted in each of its last ticks: to compare with the server's word, and to
//! rewind.

use super::{Role, Table};
use crate::Entity;
use crate::schema::{Kind, Layout, TELEPORTS};
use crate::storage::stored;
use crate::time::TickNumber;

/// A record begins with its tick's low bits, and then its length.
const HEADER: usize = 2;
/// In place of a length, for a tick that was skipped.
const UNKNOWN: i32 = -1;
/// An entity's count of teleports takes this many bits of its cell. Its kind is kept above them.
const TELEPORT_BITS: u32 = 8;

/// What is known of one tick.
pub(crate) enum Recorded<'r> {
    Nothing,
    /// The entities did not fit.
    Checksum(u32),
    Entities(Entries<'r>),
}

/// Each entity's handle and then its counts.
#[derive(Clone)]
pub(crate) struct Entries<'r>(&'r Layout<'r>, &'r [i32]);

#[derive(Clone, Copy)]
pub(crate) struct Entry<'r> {
    pub entity: Entity,
    pub kind: &'r Kind,
    pub teleports: i32,
    /// That of the teleports is not to be read here.
    pub counts: &'r [i32],
}

impl<'r> Iterator for Entries<'r> {
    type Item = Entry<'r>;

    fn next(&mut self) -> Option<Entry<'r>> {
        let (&entity, rest) = self.1.split_first()?;
        let kind = &self.0.kinds()[(rest[TELEPORTS] >> TELEPORT_BITS) as usize];
        let counts;
        (counts, self.1) = rest.split_at(kind.table.cells());
        let teleports = counts[TELEPORTS] % (1 << TELEPORT_BITS);
        Some(Entry {
            entity: Entity::from_word(entity),
            kind,
            teleports,
            counts,
        })
    }
}

stored! {
    pub(crate) struct Trail(ticks: usize, values: usize) {
        slices {
            /// A ring. A tick that does not fit has a checksum in place of its length, below
            /// `UNKNOWN`.
            records: [i32; ticks * (values + HEADER)],
        }
        fixed {
            ticks: u32 = ticks as u32,
            stride: usize = values + HEADER,
        }
    }
}

impl Trail<'_> {
    /// How many bits of a checksum are kept.
    pub const CHECKSUM_BITS: u32 = 30;

    /// Records the living predicted entities, and returns whether they fit.
    pub fn record(&mut self, layout: &Layout, table: &Table, tick: TickNumber) -> bool {
        let (header, values) = self.begin(tick).split_at_mut(HEADER);
        let mut len = 0;
        for at in table.stepped() {
            let slot = &table.slots()[at];
            if slot.role() != Role::Predicted || !slot.is_alive() {
                continue;
            }
            let entity = table.entity_cells(layout, at);
            let Some([id, counts @ ..]) = values.get_mut(len..len + 1 + entity.cells.len()) else {
                return false;
            };
            *id = slot.id.to_word();
            for (cell, count) in counts.iter_mut().enumerate() {
                *count = table.counts()[entity.first + cell * entity.stride];
            }
            counts[TELEPORTS] |= i32::from(slot.kind) << TELEPORT_BITS;
            len += 1 + counts.len();
        }
        header[1] = len as i32;
        true
    }

    pub fn record_checksum(&mut self, tick: TickNumber, checksum: u32) {
        self.begin(tick)[1] = i32::MIN + checksum as i32;
    }

    pub fn skip(&mut self, tick: TickNumber) {
        self.begin(tick);
    }

    pub fn get<'r>(&'r self, layout: &'r Layout, tick: TickNumber) -> Recorded<'r> {
        match self.records[self.start(tick)..][..self.stride] {
            [of, len, ref values @ ..] if of == tick.0 as i32 && len >= 0 => {
                Recorded::Entities(Entries(layout, &values[..len as usize]))
            }
            [of, len, ..] if of == tick.0 as i32 && len != UNKNOWN => {
                Recorded::Checksum((len - i32::MIN) as u32)
            }
            _ => Recorded::Nothing,
        }
    }

    /// Whether each record is a whole number of entities.
    pub fn is_sound(&self, layout: &Layout) -> bool {
        self.records.chunks(self.stride).all(|record| {
            let Ok(len) = usize::try_from(record[1]) else {
                return true;
            };
            let mut rest = record[HEADER..].get(..len);
            while let Some(&[_, first, ..]) = rest {
                let kind = layout.kinds().get((first >> TELEPORT_BITS) as usize);
                rest = rest
                    .zip(kind)
                    .and_then(|(rest, kind)| rest.get(1 + kind.table.cells()..));
            }
            rest.is_some_and(<[i32]>::is_empty)
        })
    }

    fn begin(&mut self, tick: TickNumber) -> &mut [i32] {
        let start = self.start(tick);
        let record = &mut self.records[start..][..self.stride];
        record[..HEADER].copy_from_slice(&[tick.0 as i32, UNKNOWN]);
        record
    }

    fn start(&self, tick: TickNumber) -> usize {
        (tick.0 as u32 % self.ticks) as usize * self.stride
    }
}
