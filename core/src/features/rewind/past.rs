//! The world as one player saw it.

use super::picture::{BODY, BODY_OFFSET};
use super::sights::{Sight, UNTOLD};
use crate::ids::{Owner, SlotNumber};
use crate::schema::{Blend, Group, Kind, SUBTICKS, TELEPORTS, float, word};
use crate::time::TickNumber;
use crate::world::{History, Recorded, Role, Rows, Sample, Slot, States, World, read_entity};
use crate::{AnyRecord, Entity, Error, Player};

/// The world as a player saw it at this tick's input. It is worked out on demand and changes
/// nothing.
///
/// An entity that has teleported or spawned since is where that put it, and one that has despawned
/// since is left out.
#[derive(Clone, Copy)]
pub struct Past<'w> {
    world: &'w World<'w>,
    /// The server's last ticks, if its snapshots are not of every one.
    ticks: &'w History<'w>,
    sight: Sight,
    viewer: Owner,
    /// The player's row. A client that is asked for another player has none, and gives the last
    /// committed state.
    row: Option<usize>,
    /// The moment of remote entities, as an age in snapshots.
    age: f32,
}

impl World<'_> {
    /// The world as `player` saw it when they gave this tick's input, or on the frame of its press:
    /// remote entities at the drawn time, and what they predict, their own body too, at the moment
    /// at which that was drawn.
    ///
    /// The input needs a [`latched`](crate::Field::latched) field. The server goes back no further
    /// than [`max_rewind`](field@crate::ServerConfig::max_rewind). A client knows only how it drew
    /// the world itself, and for another player gives the state before this step.
    pub fn rewind(&self, player: Player) -> Result<Past<'_>, Error> {
        let Some(sights) = &self.features.rewind else {
            return Err(Error::NotAllowed {
                call: "rewind",
                why: "unless the input's aim or button is marked latched",
            });
        };
        if self.guest(player).is_some() {
            return Ok(Past {
                world: self,
                ticks: &sights.ticks,
                sight: Sight::NONE,
                viewer: Owner::of(player),
                row: None,
                age: 0.0,
            });
        }
        let row = self.player_row(player)?;
        let per_snapshot = SUBTICKS * self.send_interval.ticks();
        let behind = self.history.newest.0 * per_snapshot - sights.rows[row].drawn_time;
        Ok(Past {
            world: self,
            ticks: &sights.ticks,
            sight: sights.rows[row],
            viewer: Owner::of(player),
            row: Some(row),
            age: behind as f32 / per_snapshot as f32,
        })
    }
}

impl<'w> Past<'w> {
    /// The entity's fields as the player saw them.
    pub fn get<T: AnyRecord>(&self, entity: Entity) -> Result<T, Error> {
        let (kind, index) = self.world.locate::<T>(entity)?;
        Ok(read_entity(self.words(kind, index)))
    }

    /// Every entity of a kind as the player saw it.
    pub fn all<T: AnyRecord>(
        &self,
    ) -> Result<impl Iterator<Item = (Entity, T)> + use<'w, T>, Error> {
        let past = *self;
        let kind = self.world.layout.find(&T::DECLARED, Group::Entity)?;
        Ok(self
            .world
            .living(kind)
            .map(move |(index, slot)| (slot.id, read_entity(past.words(kind, index)))))
    }

    /// Gives the word for each of an entity's cells, in the world's terms.
    pub(crate) fn words(&self, kind: &'w Kind, index: usize) -> impl Fn(usize) -> i32 + use<'w> {
        let world = self.world;
        let at = kind.table.slot(index);
        let states: States = &|at, look| {
            let kind = world.kind_at(at);
            look(&self.own_words(kind, kind.table.index(at)));
        };
        let placed = world
            .anchors_for(at)
            .map(|anchors| anchors.resolve(world, at, states))
            .unwrap_or_default();
        let word_of = self.own_words(kind, index);
        move |cell| match placed.iter().find(|(other, _)| usize::from(*other) == cell) {
            Some(&(_, word)) => word,
            None => word_of(cell),
        }
    }

    /// As [`words`](Self::words), with its pose measured from its anchor's.
    fn own_words(&self, kind: &'w Kind, index: usize) -> impl Fn(usize) -> i32 + use<'w> {
        let past = *self;
        let World { table, layout, .. } = self.world;
        let at = kind.table.slot(index);
        let cells = layout.cells(kind);
        let slot = table.slots()[at];
        let is_predicted = match self.row {
            _ if !self.world.is_server() => slot.role() == Role::Predicted,
            Some(row) if kind.is_switchable() => self
                .world
                .predicting()
                .is_some_and(|bits| bits.get(row, at.get())),
            _ => kind.is_predicted_by(self.viewer, slot.owner),
        };
        // What this step has written is left out, so that it does not matter where in the step one
        // asks.
        let is_older = table.was_committed(at);
        let subject = Subject {
            kind,
            index,
            slot,
            teleports: table.count_rows(kind).get(TELEPORTS, index),
        };
        let sample = match is_predicted {
            _ if slot.role() == Role::Local || !is_older => None,
            _ if self.row.is_none() => Some(self.last_committed(&subject)),
            true if self.own_time() == UNTOLD => None,
            true => Some(self.predicted(&subject)),
            false => Some(self.remote(&subject)),
        };
        let is_coarse = !is_predicted && slot.owner != self.viewer;
        let body = if is_predicted && self.is_body(&slot) {
            layout.place(kind)
        } else {
            0..0
        };
        move |cell| match &sample {
            Some(sample) if body.contains(&cell) => past.with_offset(
                &subject,
                cell,
                cell - body.start,
                float(sample.word(layout, cells, cell, 0)),
            ),
            Some(sample)
                if is_coarse && cells[cell].blends(Blend::Linear) && !cells[cell].is_guarded() =>
            {
                sample.coarse_word(cells, cell, 0)
            }
            Some(sample) => sample.word(layout, cells, cell, 0),
            None => table.words()[kind.table.word(cell, index)],
        }
    }

    fn own_time(&self) -> i64 {
        self.sight.own_time
    }

    /// The player's input from its drawn time on.
    fn told(&self) -> &'w [i32] {
        &self.world.players.input(self.row.unwrap_or(0))
            [self.world.layout.added_input().unwrap_or(0)..]
    }

    fn is_body(&self, slot: &Slot) -> bool {
        let named = slot.id.slot().get() as i32 + 2;
        self.row.is_some()
            && slot.owner == self.viewer
            && !slot.id.is_client_made()
            && self.told()[BODY] == named
    }

    fn last_committed(&self, subject: &Subject) -> Sample<'w> {
        Sample::at_rest(
            self.world
                .table
                .count_rows(subject.kind)
                .only(subject.index),
        )
    }

    fn remote(&self, subject: &Subject) -> Sample<'w> {
        let history = &self.world.history;
        let &Subject {
            kind,
            index,
            slot,
            teleports,
        } = subject;
        let is_there = history.ids[kind.history.slot(index)] == slot.id;
        // A change of anchor since counts as a teleport, but is one that the rewind may cross.
        let at = kind.table.slot(index);
        let age = libm::ceilf(self.age).max(0.0) as u32;
        let seen = self.world.anchors_for(at).and_then(|anchors| {
            let rows = history
                .holds(kind.history.slot(index), age.into())
                .then(|| history.rows(kind, age))?;
            let jumps = |rows| anchors.jumps(self.world, at, rows);
            (jumps(rows) == jumps(self.world.table.count_rows(kind))).then_some(rows)
        });
        let teleports = seen.map_or(teleports, |rows| rows.get(TELEPORTS, index));
        let found = is_there
            .then(|| history.search(kind, index, teleports, self.age, usize::MAX))
            .flatten();
        found.map_or_else(|| self.last_committed(subject), |sample| sample.only(index))
    }

    fn predicted(&self, subject: &Subject) -> Sample<'w> {
        let tick = TickNumber(self.own_time().div_euclid(SUBTICKS));
        let share = self.own_time().rem_euclid(SUBTICKS) as f32 / SUBTICKS as f32;
        let state = |tick| self.state(subject, tick);
        let Some(from) = state(tick) else {
            let first = (tick.0 + 1..self.world.tick.0).find_map(|tick| state(TickNumber(tick)));
            return first.map_or_else(|| self.last_committed(subject), Sample::at_rest);
        };
        let is_instant = self.told()[BODY] != 0;
        match state(tick + 1).filter(|_| !self.is_body(&subject.slot)) {
            Some(to) => Sample {
                stepped: if is_instant { from } else { to },
                ..Sample::between(from, to, share)
            },
            None => Sample::between(state(tick - 1).unwrap_or(from), from, 1.0 + share),
        }
    }

    /// One axis of the body as it was drawn. The claim may go no further than the body's last half
    /// second makes plausible: one tick's motion beyond where it has been, and two ticks' from
    /// where it was heading.
    fn with_offset(&self, subject: &Subject, at: usize, axis: usize, value: f32) -> i32 {
        let cell = &self.world.layout.cells(subject.kind)[at];
        let tick = TickNumber(self.own_time().div_euclid(SUBTICKS));
        let recent = 0..=i64::from(self.world.layout.tick_rate / 2).max(1);
        let mut path = recent
            .map_while(|back| Some(cell.number(self.state(subject, tick - back)?.get(at, 0))));
        let Some(newest) = path.next() else {
            return word(value);
        };
        let mut low = newest;
        let mut high = newest;
        let mut stride = 0.0_f32;
        let mut last = newest;
        for place in path {
            low = low.min(place);
            high = high.max(place);
            stride = stride.max((place - last).abs());
            last = place;
        }
        let offset = cell
            .scaled(self.told()[BODY_OFFSET][axis] as f32)
            .max(-2.0 * stride)
            .min(2.0 * stride);
        word((value + offset).max(low - stride).min(high + stride))
    }

    /// The entity after an earlier tick, unless it has teleported or spawned since.
    fn state(&self, subject: &Subject, tick: TickNumber) -> Option<Rows<'w>> {
        let world = self.world;
        let &Subject {
            kind,
            index,
            slot,
            teleports,
        } = subject;
        if !world.is_server() {
            // What the server has said comes before what was predicted.
            let at = kind.history.slot(index);
            let snapshot = world.send_interval.last_snapshot(tick);
            let age = world.history.newest - snapshot;
            if index < kind.scope.len()
                && world.send_interval.tick_of(snapshot) == tick
                && world.history.holds(at, age)
            {
                let rows = world.history.rows(kind, age as u32);
                return (tick < world.tick && rows.get(TELEPORTS, index) == teleports)
                    .then(|| rows.only(index));
            }
            let Recorded::Entities(mut entries) = world.trail.get(&world.layout, tick) else {
                return None;
            };
            let first_handle = world.table.first_handle(kind.table.slot(index));
            let entry =
                entries.find(|entry| entry.entity == slot.id || entry.entity == first_handle)?;
            let is_it = entry.kind.number() == kind.number() && entry.teleports == teleports;
            return (is_it && tick < world.tick).then(|| Rows::of_one(entry.counts));
        }
        let history = if self.ticks.depth > 0 {
            self.ticks
        } else {
            &world.history
        };
        let at = kind.history.slot(index);
        let age = history.newest.0 - tick.0;
        let rows = (history.ids[at] == slot.id && history.holds(at, age))
            .then(|| history.rows(kind, age as u32))?;
        (rows.get(TELEPORTS, index) == teleports).then(|| rows.only(index))
    }
}

/// The entity that is asked about.
#[derive(Clone, Copy)]
struct Subject<'w> {
    kind: &'w Kind,
    index: usize,
    slot: Slot,
    /// Its count of them before this step.
    teleports: i32,
}
