//! The world as one player saw it.

use super::picture::{BODY, BODY_OFFSET};
use super::sights::{Sight, Sights, UNTOLD};
use crate::ids::{Owner, SlotNumber, TableSlot};
use crate::schema::{Blend, Group, Kind, SUBTICKS, TELEPORTS, float, word};
use crate::time::TickNumber;
use crate::world::{History, Recorded, Role, Rows, Sample, Slot, States, World, read_entity};
use crate::{AnyRecord, Entity, Error, Player};

/// The world as a player saw it at this tick's input. It is worked out on demand and changes
/// nothing.
///
/// An entity that has teleported or spawned since is where that put it.
#[derive(Clone, Copy)]
pub struct Past<'w> {
    world: &'w World<'w>,
    sights: &'w Sights<'w>,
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
                sights,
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
            sights,
            sight: sights.rows[row],
            viewer: Owner::of(player),
            row: Some(row),
            age: behind as f32 / per_snapshot as f32,
        })
    }
}

impl<'w> Past<'w> {
    /// The entity's fields as the player saw them, also if it has despawned since.
    pub fn get<T: AnyRecord>(&self, entity: Entity) -> Result<T, Error> {
        let (kind, word_of) = self.find(entity).ok_or(Error::StaleEntity(entity))?;
        self.world.require_kind::<T>(entity, kind)?;
        Ok(read_entity(word_of))
    }

    /// Every entity of a kind that still exists, as the player saw it.
    pub fn all<T: AnyRecord>(
        &self,
    ) -> Result<impl Iterator<Item = (Entity, T)> + use<'w, T>, Error> {
        let past = *self;
        let kind = self.world.layout.find::<T>(Group::Entity)?;
        Ok(self.world.living(kind).map(move |(index, slot)| {
            (
                slot.id,
                read_entity(past.words(past.in_table(kind.table.slot(index)))),
            )
        }))
    }

    /// The kind of an entity that exists or that the player saw, and the word for each of its cells.
    pub(crate) fn find(
        &self,
        entity: Entity,
    ) -> Option<(&'w Kind, impl Fn(usize) -> i32 + use<'w>)> {
        let living = self.world.slot_of(entity).map(|at| self.in_table(at));
        let subject = living.ok().or_else(|| self.despawned(entity))?;
        Some((subject.kind, self.words(subject)))
    }

    fn in_table(&self, at: TableSlot) -> Subject<'w> {
        let table = &self.world.table;
        let kind = self.world.kind_at(at);
        let index = kind.table.index(at);
        let teleports = table.count_rows(kind).get(TELEPORTS, index);
        Subject {
            kind,
            index,
            slot: table.slots()[at],
            teleports,
        }
    }

    /// An entity that is gone, if it was still on the player's screen.
    fn despawned(&self, entity: Entity) -> Option<Subject<'w>> {
        let world = Some(self.world).filter(|_| !entity.is_none() && self.row.is_some())?;
        let reached = libm::ceilf(self.age).max(0.0) as u32;
        if !world.is_server() {
            let subject = self.in_table(world.find(entity)?);
            let is_in = |&age: &u32| self.is_in_snapshot(&subject, age);
            let rows = world
                .history
                .rows(subject.kind, (0..=reached).rfind(is_in)?);
            return Some(Subject {
                teleports: rows.get(TELEPORTS, subject.index),
                ..subject
            });
        }
        let roll = &self.sights.roll;
        let seen_in = |history: &'w History, age: i64, tick| {
            let is_kept = (0..history.depth as i64).contains(&age);
            let tenant = roll
                .find(entity, tick)
                .filter(|it| is_kept && it.is_alive != 0)?;
            let at = entity.slot();
            let subject = self.in_table(at);
            let slot = Slot::new(
                entity,
                Entity::NONE,
                tenant.owner,
                subject.kind,
                Role::Authority,
            );
            let teleports = history
                .rows(subject.kind, age as u32)
                .get(TELEPORTS, subject.index);
            Some(Subject {
                slot,
                teleports,
                ..subject
            })
        };
        let snapshot = world.history.newest - i64::from(reached);
        // What the player predicts is on their screen before the drawn time reaches its spawn.
        let own_tick = TickNumber(self.own_time().div_euclid(SUBTICKS)).min(roll.newest);
        seen_in(
            &world.history,
            reached.into(),
            world.send_interval.tick_of(snapshot),
        )
        .or_else(|| {
            let subject = seen_in(self.ticks(), self.ticks().newest.0 - own_tick.0, own_tick)?;
            self.is_predicted(&subject).then_some(subject)
        })
    }

    /// The server's history that has every tick.
    fn ticks(&self) -> &'w History<'w> {
        if self.sights.ticks.depth > 0 {
            &self.sights.ticks
        } else {
            &self.world.history
        }
    }

    /// Whether the state of that age in a `history`, which is of `tick`, has the entity.
    fn is_in(&self, subject: &Subject, history: &History, age: i64, tick: TickNumber) -> bool {
        let &Subject {
            kind, index, slot, ..
        } = subject;
        if self.world.is_server() && !slot.is_alive() {
            return (0..history.depth as i64).contains(&age)
                && self.sights.roll.find(slot.id, tick).is_some();
        }
        let at = kind.history.slot(index);
        index < kind.history.len() && history.ids[at] == slot.id && history.holds(at, age)
    }

    fn is_in_snapshot(&self, subject: &Subject, age: u32) -> bool {
        let World {
            history,
            send_interval,
            ..
        } = self.world;
        let age = i64::from(age);
        self.is_in(
            subject,
            history,
            age,
            send_interval.tick_of(history.newest - age),
        )
    }

    fn is_predicted(
        &self,
        &Subject {
            kind, index, slot, ..
        }: &Subject,
    ) -> bool {
        match self.row {
            _ if !self.world.is_server() => slot.role() == Role::Predicted,
            Some(row) if kind.is_switchable() => self
                .world
                .predicting()
                .is_some_and(|bits| bits.get(row, kind.table.slot(index).get())),
            _ => kind.is_predicted_by(self.viewer, slot.owner),
        }
    }

    /// Gives the word for each of an entity's cells, in the world's terms.
    fn words(&self, subject: Subject<'w>) -> impl Fn(usize) -> i32 + use<'w> {
        let world = self.world;
        let at = subject.kind.table.slot(subject.index);
        let states: States = &|other, look| {
            let parent = || {
                let parent = self.in_table(other);
                let gone = (!parent.slot.is_alive()).then(|| self.despawned(parent.slot.id));
                gone.flatten().unwrap_or(parent)
            };
            look(&self.own_words(if other == at { subject } else { parent() }));
        };
        let placed = world
            .anchors_for(at)
            .map(|anchors| anchors.resolve(world, at, states))
            .unwrap_or_default();
        let word_of = self.own_words(subject);
        move |cell| match placed.iter().find(|(other, _)| usize::from(*other) == cell) {
            Some(&(_, word)) => word,
            None => word_of(cell),
        }
    }

    /// As [`words`](Self::words), with its pose measured from its anchor's.
    fn own_words(&self, subject: Subject<'w>) -> impl Fn(usize) -> i32 + use<'w> {
        let past = *self;
        let World { table, layout, .. } = self.world;
        let Subject {
            kind, index, slot, ..
        } = subject;
        let cells = layout.cells(kind);
        let is_predicted = self.is_predicted(&subject);
        // What this step has written is left out, so that it does not matter where in the step one
        // asks.
        let is_new = slot.is_alive() && !table.was_committed(kind.table.slot(index));
        let sample = match is_predicted {
            _ if slot.role() == Role::Local || is_new => None,
            _ if self.row.is_none() => Some(self.last_committed(&subject)),
            true if self.own_time() != UNTOLD => Some(self.predicted(&subject)),
            true if slot.is_alive() => None,
            _ => Some(self.remote(&subject)),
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

        // A change of anchor since counts as a teleport, but is one that the rewind may cross.
        let at = kind.table.slot(index);
        let age = libm::ceilf(self.age).max(0.0) as u32;
        let anchors = self.world.anchors_for(at).filter(|_| slot.is_alive());
        let seen = anchors.and_then(|anchors| {
            let rows = history
                .holds(kind.history.slot(index), age.into())
                .then(|| history.rows(kind, age))?;
            let jumps = |rows| anchors.jumps(self.world, at, rows);
            (jumps(rows) == jumps(self.world.table.count_rows(kind))).then_some(rows)
        });
        let teleports = seen.map_or(teleports, |rows| rows.get(TELEPORTS, index));
        let is_in = |age| self.is_in_snapshot(subject, age);
        let found = history.search((kind, index), teleports, self.age, usize::MAX, &is_in);
        found.map_or_else(|| self.last_committed(subject), |sample| sample.only(index))
    }

    fn predicted(&self, subject: &Subject) -> Sample<'w> {
        let tick = TickNumber(self.own_time().div_euclid(SUBTICKS));
        let share = self.own_time().rem_euclid(SUBTICKS) as f32 / SUBTICKS as f32;
        let state = |tick| self.state(subject, tick);
        let Some(from) = state(tick) else {
            let first = (tick.0 + 1..self.world.tick.0).find_map(|tick| state(TickNumber(tick)));
            let otherwise = || {
                if subject.slot.is_alive() {
                    self.last_committed(subject)
                } else {
                    self.remote(subject)
                }
            };
            return first.map_or_else(otherwise, Sample::at_rest);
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
        let history = self.ticks();
        let age = history.newest.0 - tick.0;
        let rows = self
            .is_in(subject, history, age, tick)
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
