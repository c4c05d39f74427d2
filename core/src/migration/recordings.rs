//! Writes a recording afresh under a later schema, with all that a playback or a rerun reads.

use alloc::vec;
use alloc::vec::Vec;

use super::records::Migration;
use super::rows::Values;
use crate::error::RecordingError;
use crate::ids::SlotNumber;
use crate::recording::{
    Cursor, Entry, Message, Occupancy, PLAYER_COLUMNS, Recording, Source, State, Tag, Tape,
};
use crate::schema::{Group, Kind};
use crate::{Error, Schema};

/// Room for the largest message.
const MESSAGE_BYTES: usize = 33 << 20;

impl Recording {
    /// This recording, which was made with the `earlier` schema, as if made with the `later`.
    pub(crate) fn upgraded(self, earlier: &Schema, later: &Schema) -> Result<Self, Error> {
        let Err(mismatch) = self.require_schema(later) else {
            return Ok(self);
        };
        self.require_schema(earlier)?;
        let migration = &Migration::new(earlier, later)?;
        if migration.is_of_another_game() {
            return Err(mismatch);
        }
        let mut old = self.state(&migration.old)?;
        let mut new = self.state(&migration.new)?;
        let mut scratch = new.scratch();
        let mut converted = Converted::new(migration, later, &new);
        let mut tape = Tape::blank(new.most_bytes() + MESSAGE_BYTES);
        let mut entries = Vec::new();
        let mut cursor = Cursor::default();
        while let Some(Entry { tag, mut body }) = self.next(&mut cursor) {
            match tag {
                Tag::Schema => tape.put_schema(&migration.new, ""),
                Tag::Settings | Tag::Seeds | Tag::Lag | Tag::Plan => {
                    tape.put(tag, |out| out.bytes(body.rest()))
                }
                Tag::Keyframe | Tag::State => {
                    let stamp = old.read(&mut body, &migration.old, tag == Tag::Keyframe);
                    let stamp = stamp.ok_or(RecordingError::Malformed)?;
                    converted.take(migration, &old)?;
                    new.write(&mut tape, &migration.new, stamp, &converted, &mut scratch);
                }
                Tag::Message => {
                    let (message, kind) = Message::read(&mut body, &migration.old)
                        .ok_or(RecordingError::Malformed)?;
                    convert_message(migration, &message, kind, &mut tape)?;
                }
                _ => {}
            }
            entries.extend_from_slice(tape.take_entries());
            if entries.len() > crate::MAX_RECORDING_BYTES {
                return Err(RecordingError::TooLarge.into());
            }
        }
        self.with_entries(entries)
    }
}

fn convert_message(
    migration: &Migration,
    message: &Message,
    kind: &Kind,
    tape: &mut Tape,
) -> Result<(), Error> {
    let Some(target) = migration.target(kind.number()) else {
        return Ok(());
    };
    let mut counts = vec![0; kind.table.cells()];
    let long = message.unpack(&migration.old, kind, &mut counts).into();
    let mut values = Values::default();
    migration.convert(kind.number(), &Values { counts, long }, &mut values)?;
    let mut header = message.header;
    header.record = target.number() as u16;
    header.entity = migration.handle(header.entity);
    if !(target.is(Group::Effect) && header.entity.is_none()) {
        let about = (header, message.is_from_player);
        let counts = values.counts.into_iter();
        tape.put(Tag::Message, |out| {
            Message::write(out, &migration.new, about, counts, &values.long)
        });
    }
    Ok(())
}

/// One state in the later schema's layout.
struct Converted {
    /// For each kind.
    occupants: Vec<Vec<Occupancy>>,
    counts: Vec<i32>,
    /// For each player, the [`PLAYER_COLUMNS`] and their input.
    players: Vec<Vec<i32>>,
    predicting: Vec<i32>,
}

impl Converted {
    /// A singleton that the recording lacks is there all along, with its defaults.
    fn new(migration: &Migration, later: &Schema, state: &State) -> Self {
        let kinds = migration.new.kinds();
        let mut converted = Self {
            occupants: vec![Vec::new(); kinds.len()],
            counts: vec![0; kinds.last().map_or(0, |kind| kind.history.words().end)],
            players: vec![Vec::new(); state.players],
            predicting: vec![0; state.predicting.values.len()],
        };
        for (kind, part) in kinds
            .iter()
            .zip(later.parts())
            .filter(|(kind, _)| kind.is(Group::Singleton))
        {
            let cells = migration.new.cells(kind);
            let mut set = |at: usize, count| converted.counts[kind.history.word(at, 0)] = count;
            cells
                .iter()
                .enumerate()
                .for_each(|(at, cell)| set(at, cell.initial()));
            part.defaults(&mut |at, word| set(at, cells[at].round(word).0));
            converted.occupants[kind.number()].push(Occupancy {
                id: crate::Entity::NONE.successor(kind.table.slot(0)),
                flags: crate::world::Slot::ALIVE.into(),
                ..Occupancy::default()
            });
        }
        converted
    }

    fn take(&mut self, migration: &Migration, state: &State) -> Result<(), Error> {
        let (mut old, mut new) = (Values::default(), Values::default());
        self.predicting.fill(0);
        for kind in migration.old.kinds() {
            let Some(target) = migration.target(kind.number()) else {
                continue;
            };
            self.occupants[target.number()].clear();
            for (index, &occupant) in state.occupants(kind).iter().enumerate() {
                let id = migration.handle(occupant.id);
                let fits = index < target.history.len();
                if occupant.is_alive() && (!fits || id.is_none()) {
                    return Err(migration.lacks_room(target));
                } else if !fits {
                    continue;
                }
                let key = migration.key(kind, occupant.key);
                self.occupants[target.number()].push(Occupancy {
                    id,
                    key,
                    ..occupant
                });
                old.counts.clear();
                old.counts
                    .extend((0..kind.table.cells()).map(|at| state.counts(kind).get(at, index)));
                migration.convert(kind.number(), &old, &mut new)?;
                for (at, &count) in new.counts.iter().enumerate() {
                    self.counts[target.history.word(at, index)] = count;
                }
                if kind.is_switchable() && target.is_switchable() {
                    self.move_predicting(
                        state,
                        [kind, target].map(|it| it.history.slot(index).get()),
                    );
                }
            }
        }
        let input = migration.old.input();
        for (player, row) in self.players.iter_mut().enumerate() {
            old.counts.clear();
            old.counts.extend(
                (0..input.table.cells()).map(|at| state.player(player, PLAYER_COLUMNS + at)),
            );
            migration.convert(input.number(), &old, &mut new)?;
            row.clear();
            row.extend((0..PLAYER_COLUMNS).map(|at| state.player(player, at)));
            row.extend(&new.counts);
        }
        Ok(())
    }

    /// Each player's bit for whether they predict the entity in a slot.
    fn move_predicting(&mut self, state: &State, [from, to]: [usize; 2]) {
        let (old, players) = (&state.predicting.values, state.players);
        for player in 0..players {
            let bit = old[player * old.len() / players + from / 32] >> (from % 32) & 1;
            let row = player * self.predicting.len() / players;
            self.predicting[row + to / 32] |= bit << (to % 32);
        }
    }
}

impl Source for Converted {
    fn used(&self, kind: &Kind) -> usize {
        self.occupants[kind.number()].len()
    }

    fn occupants(&self, kind: &Kind, out: &mut [Occupancy], _: bool) -> bool {
        let occupants = &self.occupants[kind.number()];
        out.fill(Occupancy::default());
        out[..occupants.len()].copy_from_slice(occupants);
        true
    }

    fn column<'c>(&'c self, kind: &Kind, at: usize, last: &[i32], _: &'c mut [i32]) -> &'c [i32] {
        &self.counts[kind.history.column(at, &(0..last.len()))]
    }

    fn players(&self, column: usize, out: &mut [i32]) {
        out.iter_mut()
            .zip(&self.players)
            .for_each(|(place, row)| *place = row[column]);
    }

    fn predicting(&self) -> &[i32] {
        &self.predicting
    }
}
