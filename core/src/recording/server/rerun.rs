//! Steps a recorded match again, to see whether the rules still give the same.

use crate::checkpoint::Plain;
use crate::error::RecordingError;
use crate::features::time_scale::Schedule;
use crate::ids::SlotNumber;
use crate::recording::{Cursor, Entry, Occupancy, PLAYER_COLUMNS, Side, State, Tag};
use crate::schema::Kind;
use crate::server::{Server, ServerConfig, Stage};
use crate::world::{Role, Slot, World, run_all};
use crate::{Entity, Error, Finding, Game, Place, Recording, Schema};

/// Steps a match's recording again with its inputs, and returns the first tick and field that
/// differ, as [`Finding::Diverged`] with what was recorded first.
///
/// Only [`Game::step`] runs. What hooks and edits between ticks did is taken from the recording.
pub fn rerun(
    schema: &Schema,
    recording: Recording,
    game: &mut impl Game,
) -> Result<Option<Finding>, Error> {
    #[cfg(feature = "std")]
    let recording = recording.for_schema(schema)?;
    let (mut server, mut rerun) = Rerun::new(schema, recording)?;
    while rerun.begin_tick(&mut server)? {
        run_all(&mut server, game)?;
        if let Some(finding) = rerun.compare(&server) {
            return Ok(Some(finding));
        }
    }
    Ok(None)
}

/// Feeds a server that has no connections.
pub struct Rerun {
    recording: Recording,
    cursor: Cursor,
    state: State,
}

impl Rerun {
    /// It, and the server to give it.
    pub fn new(schema: &Schema, recording: Recording) -> Result<(Server<'static>, Self), Error> {
        let config: ServerConfig = recording.settings(Side::Server)?;
        recording.require_schema(schema)?;
        let mut server = Server::new(schema, config.check_determinism(false))?;
        if recording.is_of_version_1() {
            server.world.layout.bound_reals();
            server.world.table.order.is_by_slot = true;
        }
        let state = recording.state(&server.world.layout)?;
        // Settings that leave out the players give the server its default, and the states none.
        if state.players != config.players {
            return Err(RecordingError::Malformed.into());
        }
        Ok((
            server,
            Self {
                recording,
                cursor: Cursor::default(),
                state,
            },
        ))
    }

    /// Makes the next tick's step the server's next work. Returns false if there is none.
    pub fn begin_tick(&mut self, server: &mut Server) -> Result<bool, Error> {
        server.require_idle("update")?;
        let world = &mut server.world;
        while let Some(Entry { tag, mut body }) = self.recording.next(&mut self.cursor) {
            if tag == Tag::Seeds {
                let (seed, key) = Plain::read(&mut body).ok_or(RecordingError::Malformed)?;
                world.seed = seed;
                world.secret.set_key(key);
            }
            if tag == Tag::Plan {
                world.pause = Schedule::read(&mut body)
                    .ok_or(RecordingError::Malformed)?
                    .pause;
            }
            if tag != Tag::State && tag != Tag::Keyframe {
                continue;
            }
            let stamp = self
                .state
                .read(&mut body, &world.layout, tag == Tag::Keyframe);
            let stamp = stamp
                .filter(|stamp| stamp.tick == world.tick + 1)
                .ok_or(RecordingError::Malformed)?;
            if stamp.is_before_step {
                self.load_entities(world).ok_or(RecordingError::Malformed)?;
                continue;
            }
            world.tick = stamp.tick;
            self.load_players(world);
            server.deliver();
            server.stage = Stage::Step;
            return Ok(true);
        }
        Ok(false)
    }

    fn load_entities(&self, world: &mut World) -> Option<()> {
        let World {
            layout,
            table,
            players,
            tick,
            ..
        } = world;
        for kind in layout.kinds() {
            for (index, occupant) in self.state.occupants(kind).iter().enumerate() {
                let Occupancy {
                    id,
                    key,
                    owner,
                    spawner,
                    flags,
                    late,
                } = *occupant;
                let is_here =
                    !id.is_client_made() && id.slot().get() == kind.table.slot(index).get();
                let is_seated = usize::from(owner.0.max(spawner.0)) <= players.rows.len();
                (is_seated && (is_here || id.is_none() && !occupant.is_alive())).then_some(())?;
                let mut slot = Slot::new(id, key, owner, kind, Role::Authority);
                let old = table.slots()[kind.table.slot(index)];
                slot.born = if old.id == id {
                    old.born
                } else {
                    (tick.0 + 1) as u32
                };
                slot.spawner = spawner;
                slot.late = late as u8;
                slot.set(flags as u8, true);
                table.place(kind, index, slot);
                for (at, cell) in layout.cells(kind).iter().enumerate() {
                    let count = cell.within_range(self.state.counts(kind).get(at, index));
                    table.set_count(cell, kind.table.word(at, index), count);
                }
            }
        }
        table.forget_free_places();
        table.save_slots();
        Some(())
    }

    fn load_players(&self, world: &mut World) {
        for row in 0..world.players.rows.len() {
            world.load_player(row, core::array::from_fn(|at| self.state.player(row, at)));
            let World {
                layout, players, ..
            } = world;
            for ((count, cell), at) in players
                .input_mut(row)
                .iter_mut()
                .zip(layout.input_cells())
                .zip(PLAYER_COLUMNS..)
            {
                *count = cell.within_range(self.state.player(row, at));
            }
        }
        if let Some(predictors) = &mut world.features.nearby_prediction {
            predictors
                .predicting
                .words
                .copy_from_slice(bytemuck::cast_slice(&self.state.predicting.values));
        }
    }

    /// The first difference between the tick that was just stepped and the recording's.
    pub fn compare(&self, Server { world, .. }: &Server) -> Option<Finding> {
        world.layout.kinds().iter().find_map(|kind| {
            let used = world
                .table
                .used(kind)
                .end
                .max(self.state.occupants(kind).len());
            (0..used).find_map(|index| self.difference(world, kind, index))
        })
    }

    fn difference(&self, world: &World, kind: &Kind, index: usize) -> Option<Finding> {
        let recorded = self
            .state
            .occupants(kind)
            .get(index)
            .filter(|it| it.is_alive())
            .map(|it| (it.id, it.owner));
        let stepped = Some(world.table.slots()[kind.table.slot(index)])
            .filter(Slot::is_alive)
            .map(|it| (it.id, it.owner));
        let entity: Entity = recorded.or(stepped)?.0;
        let place = |cell| Place::new(&world.layout, world.tick, entity, kind, cell);
        if recorded != stepped {
            let is_there = |it: Option<_>| f64::from(it == recorded.or(stepped));
            return Some(Finding::Diverged {
                place: place(None),
                first: is_there(recorded),
                second: is_there(stepped),
            });
        }
        // What an entity carries of its owner's input comes from the connection, and not from the
        // step.
        let mut cells = world
            .layout
            .cells(kind)
            .iter()
            .enumerate()
            .filter(|(_, cell)| !cell.is_relayed());
        cells.find_map(|(at, cell)| {
            let [first, second] = [self.state.counts(kind), world.table.count_rows(kind)]
                .map(|rows| rows.get(at, index));
            let shown = |count| cell.shown(cell.within_range(count));
            (first != second).then(|| Finding::Diverged {
                place: place(Some(at)),
                first: shown(first),
                second: shown(second),
            })
        })
    }
}
