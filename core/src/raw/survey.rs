//! Reads a whole recording into tables, for `foretick inspect`.

use std::collections::BTreeMap;
use std::prelude::rust_2024::*;

use crate::bits::Reader;
use crate::error::RecordingError;
use crate::ids::Owner;
use crate::recording::client::playback::Projector;
use crate::recording::{
    Correction, Cursor, Drawn, Entry, Sample, Spot, Stamp, State, Tag, read_costs, read_finding,
    read_sample,
};
use crate::reflect::Value;
use crate::schema::Layout;
use crate::time::{MILLISECOND, Micros, Tick};
use crate::{Client, Entity, Error, Name, Player, Recording, Schema};

/// A sample's numbers, after its time in milliseconds.
pub const SAMPLE_COLUMNS: &[&str] = Sample::NAMES;
const MOMENT_EVERY: Micros = 100 * MILLISECOND;

/// A correction, or a finding of the determinism checker.
#[allow(missing_docs, reason = "as in a `Place`")]
pub struct Incident {
    /// In seconds, as all times here.
    pub time: f64,
    pub tick: Tick,
    pub entity: u32,
    pub kind: String,
    pub path: String,
}

/// What one field, or else a whole record, has cost one player.
#[allow(missing_docs, reason = "described above")]
pub struct Cost {
    pub record: Name,
    pub field: Option<Name>,
    /// The field's cells, and whether they say where the entity is.
    pub cells: usize,
    pub is_place: bool,
    pub bits: u64,
    /// How often the record was sent.
    pub times: u64,
}

/// What a recording holds. Times count from its start.
#[derive(Default)]
pub struct Tables {
    /// Rows of the time and the [`SAMPLE_COLUMNS`].
    pub samples: Vec<u32>,
    /// Each with its size, its entity's owner, whether an input was late, whether its kind has
    /// hidden fields, and whether another player's input was guessed wrongly.
    pub corrections: Vec<(Incident, f32, Option<u16>, [bool; 3])>,
    /// Each with whether the step gave two answers.
    pub findings: Vec<(Incident, bool)>,
    /// Where some entities were: the time, id, kind, owner or -1, x, y and z.
    pub true_places: Vec<[f64; 7]>,
    /// Where a client drew them: the time, id, x, y and z.
    pub drawn_places: Vec<[f64; 5]>,
    /// When a client's sessions ended, and why.
    pub endings: Vec<(f64, crate::Disconnect)>,
    /// The time of the last entry.
    pub last_time: f64,
    /// For each player: all bytes from the server, and the meter's counts.
    bytes: BTreeMap<u16, (u64, BTreeMap<usize, u64>)>,
}

/// Fills the [`Tables`], a little at a time.
pub struct Survey {
    /// It serves for its layout.
    client: Client<'static>,
    cursor: Cursor,
    state: State,
    /// Whose entities come first among the places.
    viewer: Owner,
    start: Option<Micros>,
    time: Micros,
    next_moment: Micros,
    drawn: Option<Drawn>,
    /// What has been read so far.
    pub tables: Tables,
}

impl Survey {
    /// With nothing read yet. In a match's recording, that `player`'s entities are sure to be among
    /// the places.
    pub fn new(schema: &Schema, recording: &Recording, player: Player) -> Result<Self, Error> {
        let client = Projector::client_for(schema, recording)?;
        Ok(Self {
            state: recording.state(&client.world.layout)?,
            client,
            cursor: Cursor::default(),
            viewer: Owner::of(player),
            start: None,
            time: 0,
            next_moment: Micros::MIN,
            drawn: None,
            tables: Tables::default(),
        })
    }

    /// Reads up to so many entries. Returns the share that has been read, or none at the end.
    pub fn advance(&mut self, recording: &Recording, entries: usize) -> Result<Option<f64>, Error> {
        for _ in 0..entries {
            let Some(Entry { tag, mut body }) = recording.next(&mut self.cursor) else {
                return Ok(None);
            };
            self.take(tag, &mut body).ok_or(RecordingError::Malformed)?;
        }
        Ok(Some(recording.share_before(&self.cursor)))
    }

    fn take(&mut self, tag: Tag, from: &mut Reader) -> Option<()> {
        if let (Tag::Update, Some(now)) = (tag, self.cursor.clock.0) {
            self.time = self.time.max(now - *self.start.get_or_insert(now));
        }
        let layout = &self.client.world.layout;
        let tables = &mut self.tables;
        let time = self.time as f64 / 1e6;
        tables.last_time = time;
        let incident = |Spot {
                            tick,
                            entity,
                            kind,
                            path,
                        }: Spot| Incident {
            time,
            tick: tick.0,
            entity: entity.to_bits(),
            kind: kind.into(),
            path: path.into(),
        };
        match tag {
            Tag::State | Tag::Keyframe => {
                let stamp = self.state.read(from, layout, tag == Tag::Keyframe)?;
                self.take_state(stamp);
            }
            Tag::Sample => {
                tables.samples.push((self.time / MILLISECOND) as u32);
                tables.samples.extend(read_sample(from)?);
            }
            Tag::Costs => {
                let (player, bytes) = read_costs(from, |player, place, count| {
                    (place < layout.cells.len() + 2 * layout.records().len()).then(|| {
                        *tables
                            .bytes
                            .entry(player)
                            .or_default()
                            .1
                            .entry(place)
                            .or_default() += u64::from(count);
                    })
                })?;
                let total = &mut tables.bytes.entry(player).or_default().0;
                *total = total.saturating_add(bytes);
            }
            Tag::Correction => {
                let (spot, it) = Correction::read(from)?;
                tables.corrections.push((
                    incident(spot),
                    it.size,
                    it.owner.player().map(|it| it.0),
                    [it.was_late, it.has_hidden, it.was_misguessed],
                ));
            }
            Tag::Finding => tables
                .findings
                .push(read_finding(from).map(|(spot, diverged)| (incident(spot), diverged))?),
            Tag::Ended => tables
                .endings
                .push((time, crate::checkpoint::Plain::read(from)?)),
            Tag::Drawn => {
                let row = |&(id, [x, y, z]): &(Entity, [f32; 3])| {
                    [time, id.to_bits().into(), x.into(), y.into(), z.into()]
                };
                tables
                    .drawn_places
                    .extend(self.drawn.insert(Drawn::read(from)?).places.iter().map(row));
            }
            _ => {}
        }
        Some(())
    }

    fn take_state(&mut self, stamp: Stamp) {
        let layout = &self.client.world.layout;
        let due = stamp.tick.due(layout.tick_rate);
        let time = match (stamp.viewer, &self.drawn, self.start) {
            (Owner::NOBODY, ..) => {
                self.time = self.time.max(due - *self.start.get_or_insert(due));
                self.time
            }
            (viewer, Some(drawn), Some(start)) => {
                self.viewer = viewer;
                due - drawn.clock_offset - start
            }
            _ => return,
        };
        if time >= self.next_moment && !stamp.is_before_step {
            self.next_moment = (self.next_moment + MOMENT_EVERY).max(time + MOMENT_EVERY / 2);
            let first = self.tables.true_places.len();
            self.add_places(time as f64 / 1e6, first);
        }
    }

    /// Those that the client was drawing. Of a match, the viewer's, then other players', and then
    /// the rest.
    fn add_places(&mut self, time: f64, first: usize) {
        let layout = &self.client.world.layout;
        let places = &mut self.tables.true_places;
        for rank in 0..3 {
            for kind in layout
                .kinds()
                .iter()
                .filter(|kind| !layout.place(kind).is_empty())
            {
                let is_wanted = |id, owner| match &self.drawn {
                    Some(drawn) => rank == 0 && drawn.places.iter().any(|(drawn, _)| *drawn == id),
                    None => rank == Drawn::rank(owner, self.viewer),
                };
                let wanted = self
                    .state
                    .occupants(kind)
                    .iter()
                    .enumerate()
                    .filter(|(_, it)| it.is_alive() && is_wanted(it.id, it.owner));
                let most = Drawn::MOST - (places.len() - first);
                for (index, it) in wanted.take(if self.drawn.is_some() {
                    most
                } else {
                    most.min(Drawn::MOST / 2)
                }) {
                    let owner = f64::from(it.owner.0) - 1.0;
                    let mut row = [
                        time,
                        it.id.to_bits().into(),
                        kind.number() as f64,
                        owner,
                        0.0,
                        0.0,
                        0.0,
                    ];
                    for (axis, at) in row[4..].iter_mut().zip(layout.place(kind)) {
                        *axis = layout.cells(kind)[at]
                            .number(self.state.counts(kind).get(at, index))
                            .into();
                    }
                    places.push(row);
                }
            }
        }
    }

    /// For each player: all bytes from the server, and what they were for, but for headers.
    pub fn costs(&self) -> impl Iterator<Item = (u16, u64, Vec<Cost>)> {
        self.tables.bytes.iter().map(|(&player, (bytes, counts))| {
            (player, *bytes, costs(&self.client.world.layout, counts))
        })
    }
}

/// Shows `visit` the settings of the side that made a recording.
pub fn recorded_settings(recording: &Recording, visit: impl FnMut(&str, Value<'static>)) {
    recording.list_settings(visit);
}

fn costs(layout: &Layout, counts: &BTreeMap<usize, u64>) -> Vec<Cost> {
    let count = |place| counts.get(&place).copied().unwrap_or(0);
    let mut costs = Vec::new();
    for kind in layout.records() {
        let record = layout.name(kind);
        let own = layout.cells.len() + kind.number();
        let times = count(own + layout.records().len());
        costs.push(Cost {
            record,
            field: None,
            cells: 0,
            is_place: false,
            bits: count(own),
            times,
        });
        let mut first = 0;
        for cells in layout.cells(kind).chunk_by(|a, b| a.name == b.name) {
            let bits = (first..first + cells.len())
                .map(|at| count(kind.cell_number(at)))
                .sum();
            let field = Some(layout.field_name(kind, &cells[0]));
            costs.push(Cost {
                record,
                field,
                cells: cells.len(),
                is_place: [first, first + cells.len() - 1]
                    .iter()
                    .all(|at| layout.place(kind).contains(at)),
                bits,
                times,
            });
            first += cells.len();
        }
    }
    costs.retain(|cost| cost.bits > 0);
    costs
}
