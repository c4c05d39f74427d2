//! The calls behind `_server.py`.

use foretick::{Peer, raw};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{listed, typed, words};
use crate::engine::{Engine, Side};
use crate::errors::{Result, invalid};
use crate::schema::Schema;
use crate::world::seat;

#[pymethods]
impl Engine {
    fn peer_player(&mut self, peer: u64) -> Result<Option<u16>> {
        Ok(self.server()?.player(Peer(peer)).map(|player| player.0))
    }

    fn player_peer(&mut self, player: &Bound<PyAny>) -> Result<Option<u64>> {
        Ok(self.server()?.peer(seat(player)?).map(|peer| peer.0))
    }

    fn peer_left(&mut self, peer: u64) -> Result<()> {
        self.server().map(|server| server.peer_left(Peer(peer)))
    }

    fn keep_seat(&mut self, peer: u64) -> Result<()> {
        self.server().map(|server| server.keep_seat(Peer(peer)))
    }

    fn kick(&mut self, player: &Bound<PyAny>) -> Result<()> {
        Ok(self.server()?.kick(seat(player)?)?)
    }

    fn seed_simulation(&mut self, seed: u64) -> Result<()> {
        self.server()
            .map(|server| raw::seed_simulation(server, seed))
    }

    fn add_bot(&mut self) -> Result<u16> {
        Ok(self.server()?.add_bot()?.0)
    }

    fn set_bot_input(&mut self, bot: &Bound<PyAny>, row: &[u8]) -> Result<()> {
        Ok(raw::set_bot_input(self.server()?, seat(bot)?, &words(row))?)
    }

    fn send_as_bot(&mut self, bot: &Bound<PyAny>, record: usize, row: &[u8]) -> Result<()> {
        let (words, long) = self.split(record, row);
        Ok(raw::send_as_bot(
            self.server()?,
            (seat(bot)?, record),
            &words,
            long,
        )?)
    }

    fn identify(&mut self, peer: u64, key: &[u8]) -> Result<()> {
        self.server().map(|server| server.identify(Peer(peer), key))
    }

    fn set_time_scale(&mut self, scale: &Bound<PyAny>) -> Result<()> {
        Ok(self
            .server()?
            .set_time_scale(typed("the time scale", "a number", scale)?)?)
    }

    fn time_scale(&mut self) -> Result<f32> {
        Ok(self.server()?.time_scale())
    }

    fn save(&mut self, schema: &Schema, has_sessions: bool) -> Result<Vec<u8>> {
        Ok(raw::save(
            self.server()?,
            &schema.0.to_json(),
            has_sessions,
        )?)
    }

    /// `schemas` are the save's and the server's.
    #[staticmethod]
    fn restored(
        schemas: [PyRef<Schema>; 2],
        save: &[u8],
        given: &Bound<PyDict>,
        is_fork: bool,
        is_recorded: bool,
    ) -> Result<Self> {
        let [earlier, later] = schemas;
        let config = crate::settings::read(given)?;
        let restore = |earlier: &foretick::Schema| {
            later
                .0
                .with(|later| raw::restore([earlier, later], save, config, is_fork))
        };
        let mut server = earlier.0.with(restore)?;
        if is_recorded {
            raw::record_server(&mut server, &later.0.to_json())?;
        }
        Self::around(&later, Side::Server(server.into(), None))
    }

    /// The kinds and handles of the entities that wait to be weighed.
    fn weighed(&mut self) -> Result<Vec<(usize, u32)>> {
        let mut waiting = Vec::new();
        self.server()?.weigh(|world, entity| {
            waiting.extend(raw::slot(world, entity).map(|slot| (slot, entity.to_bits())));
            1.0
        });
        Ok(waiting
            .into_iter()
            .map(|(slot, id)| (self.kind_at(slot), id))
            .collect())
    }

    fn weigh(&mut self, weights: Vec<Bound<PyAny>>) -> Result<()> {
        let (name, expected) = ("what relevance returns", "a boolean, or zero or more");
        let read = |given| match typed::<f32>(name, expected, given)? {
            weight if weight >= 0.0 => Ok(weight),
            weight => Err(invalid(name, expected, weight)),
        };
        let mut weights = weights
            .iter()
            .map(read)
            .collect::<PyResult<Vec<_>>>()?
            .into_iter();
        self.server()
            .map(|server| server.weigh(|_, _| weights.next().unwrap_or(1.0)))
    }

    fn progress_of<'py>(
        &mut self,
        player: &Bound<'py, PyAny>,
    ) -> Result<Option<Bound<'py, PyDict>>> {
        Ok(self
            .server()?
            .progress(seat(player)?)
            .map(|progress| listed(player.py(), &progress))
            .transpose()?)
    }

    fn player_stats<'py>(
        &mut self,
        player: &Bound<'py, PyAny>,
    ) -> Result<Option<Bound<'py, PyDict>>> {
        Ok(self
            .server()?
            .player_stats(seat(player)?)
            .map(|stats| listed(player.py(), &stats))
            .transpose()?)
    }
}
