//! The calls behind `_recording.py`, and behind `foretick inspect`.

use std::path::PathBuf;

use foretick::raw::{self, Incident, Named, OwnedSchema, Projector, Replayer, Rerun, Value};
use foretick::{Client, Player, Server};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{micros, row, seconds, to_python};
use crate::engine::{Described, Driver, Engine, Side, either};
use crate::errors::{Failure, Result, raise};
use crate::schema::Schema;
use crate::settings;
use crate::world::seat;

/// What feeds an engine that plays a recording.
#[pyclass(frozen)]
pub struct Recording(foretick::Recording);

#[pymethods]
impl Recording {
    #[new]
    fn new(file: &[u8]) -> Result<Self> {
        Ok(Self(foretick::Recording::new(file.into())?))
    }

    #[staticmethod]
    fn read(path: PathBuf) -> PyResult<Self> {
        foretick::Recording::read(&path).map(Self).map_err(|error| {
            let class = if error.get_ref().is_some() {
                "RecordingError"
            } else {
                "FileError"
            };
            raise(
                class,
                format_args!("cannot read {}: {error}", path.display()),
            )
        })
    }

    #[staticmethod]
    fn set_aside(path: PathBuf) -> PyResult<()> {
        Ok(foretick::Recording::set_aside(path)?)
    }

    /// Its document, duration, side, and whether it is cut.
    fn facts(&self) -> (&str, f64, bool, bool) {
        (
            self.0.schema(),
            seconds(self.0.duration()),
            self.0.is_of_client(),
            self.0.is_cut(),
        )
    }

    /// Those that are plain values.
    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let dict = PyDict::new(py);
        let mut all = Vec::new();
        raw::recorded_settings(&self.0, |name, value| all.push((name.to_owned(), value)));
        all.retain(|(_, value)| !matches!(value, Value::Smoothing(_)));
        all.into_iter()
            .try_for_each(|(name, value)| dict.set_item(name, to_python(py, value)?))?;
        Ok(dict)
    }
}

impl Engine {
    /// Begins the next frame or tick, if there is one.
    pub fn begin_recorded(&mut self) -> Result<bool> {
        self.has_events = match (&mut self.driver, &mut self.side) {
            (Some(Driver::Replay(replayer)), Side::Client(client, _)) => {
                replayer.begin_frame(client)?
            }
            (Some(Driver::Rerun(rerun)), Side::Server(server, _)) => rerun.begin_tick(server)?,
            _ => false,
        };
        Ok(self.has_events)
    }

    fn projector(&mut self) -> PyResult<(&mut Projector, &mut Client<'static>)> {
        match (&mut self.driver, &mut self.side) {
            (Some(Driver::Playback(projector)), Side::Client(client, _)) => Ok((projector, client)),
            _ => Err(raise("NotAllowedError", "this is not a playback")),
        }
    }
}

#[pymethods]
impl Engine {
    #[staticmethod]
    fn recorded(
        schema: &Schema,
        is_server: bool,
        given: &Bound<PyDict>,
        keep_last: f64,
    ) -> Result<Self> {
        let (document, keep_last) = (schema.0.to_json(), micros("keep_last", keep_last)?);
        let side = schema.0.with(|it| {
            Ok::<_, Failure>(match is_server {
                true => Side::Server(
                    raw::recorded_server(it, &document, settings::read(given)?)?.into(),
                    None,
                ),
                false => Side::Client(
                    raw::recorded_client(it, &document, settings::read(given)?, keep_last)?.into(),
                    None,
                ),
            })
        });
        Self::around(schema, side?)
    }

    /// `purpose` is "playback", "replay" or "rerun".
    #[staticmethod]
    fn playing(schema: &Schema, recording: &Recording, purpose: &str) -> Result<Self> {
        let recording = recording.0.clone();
        let of_client = |client: Client<'static>| Side::Client(client.into(), None);
        let (side, driver) = schema.0.with(|it| match purpose {
            "playback" => Projector::new(it, raw::for_schema(recording, it)?)
                .map(|(client, it)| (of_client(client), Driver::Playback(it))),
            "replay" => Replayer::new(it, recording)
                .map(|(client, it)| (of_client(client), Driver::Replay(it))),
            _ => {
                Rerun::new(it, raw::for_schema(recording, it)?).map(|(server, it): (Server, _)| {
                    (Side::Server(server.into(), None), Driver::Rerun(it))
                })
            }
        })?;
        let mut engine = Self::around(schema, side)?;
        engine.driver = Some(driver);
        Ok(engine)
    }

    /// What is new of its recording.
    fn take_recorded(&mut self) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        let sink = |bytes: &[u8]| {
            all.extend_from_slice(bytes);
            Ok::<_, Failure>(())
        };
        either!(&mut self.side, it => it.write_recording(sink))?;
        Ok(all)
    }

    fn end_recording(&mut self) {
        either!(&mut self.side, it => raw::Unwritten::from(&mut **it)).end();
    }

    fn recording(&mut self) -> Result<Vec<u8>> {
        Ok(self.client()?.recording()?)
    }

    /// Does what `action` names, if anything, and returns the time and the duration.
    fn play(&mut self, action: &str, value: &Bound<PyAny>) -> Result<(f64, f64)> {
        self.has_events |= matches!(action, "advance" | "seek" | "set_player");
        let (projector, client) = self.projector()?;
        let time = || {
            micros(
                "the time",
                crate::convert::typed("the time", "a number of seconds", value)?,
            )
        };
        match action {
            "advance" => projector.advance(client, time()?)?,
            "seek" => projector.seek(client, time()?)?,
            "set_player" => projector.set_player(client, seat(value)?)?,
            "cue" => projector.cue(time()?),
            _ => {}
        }
        Ok((seconds(projector.time), seconds(projector.duration())))
    }

    fn played_input(&mut self, player: &Bound<PyAny>) -> Result<Option<Vec<u8>>> {
        let (projector, client) = self.projector()?;
        Ok(projector
            .input(client, seat(player)?)
            .map(|words| row(&words.collect::<Vec<_>>())))
    }

    /// After an update of a replay: none if it had no frame, and otherwise their count and the
    /// first that differed.
    fn replayed(&mut self) -> Option<(u64, Option<u64>)> {
        let (true, Some(Driver::Replay(it)), Side::Client(client, _)) =
            (self.has_events, &mut self.driver, &self.side)
        else {
            return None;
        };
        it.end_frame(client);
        Some((it.frames, it.first_difference))
    }

    /// After an update of a rerun: whether it had a tick, and any difference.
    fn rerun_difference<'py>(&self, py: Python<'py>) -> PyResult<(bool, Option<Described<'py>>)> {
        let (true, Some(Driver::Rerun(rerun)), Side::Server(server, _)) =
            (self.has_events, &self.driver, &self.side)
        else {
            return Ok((false, None));
        };
        let described = rerun
            .compare(server)
            .map(|it| self.described(py, it.name(), |visit| raw::describe_finding(&it, visit)));
        Ok((true, described.transpose()?))
    }
}

#[pyclass]
pub struct Survey(raw::Survey, Py<Recording>);

fn incident(it: &Incident) -> (f64, i64, u32, &str, &str) {
    (it.time, it.tick, it.entity, &it.kind, &it.path)
}

#[pymethods]
impl Survey {
    #[new]
    fn new(recording: Py<Recording>, player: u16) -> Result<Self> {
        let file = &recording.get().0;
        let schema = OwnedSchema::from_json(file.schema())
            .map_err(|error| raise("RecordingError", error))?;
        Ok(Self(
            schema.with(|schema| raw::Survey::new(schema, file, Player(player)))?,
            recording,
        ))
    }

    /// Reads on a little, and returns the share that is read, or none at the end.
    fn advance(&mut self) -> Result<Option<f64>> {
        Ok(self.0.advance(&self.1.get().0, 20_000)?)
    }

    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let tables = &self.0.tables;
        let dict = PyDict::new(py);
        dict.set_item("sample_columns", raw::SAMPLE_COLUMNS)?;
        dict.set_item("samples", bytemuck::cast_slice::<_, u8>(&tables.samples))?;
        dict.set_item(
            "true_places",
            bytemuck::cast_slice::<_, u8>(&tables.true_places),
        )?;
        dict.set_item(
            "drawn_places",
            bytemuck::cast_slice::<_, u8>(&tables.drawn_places),
        )?;
        let endings = tables
            .endings
            .iter()
            .map(|(time, why)| (time, why.name(), why.to_string()));
        dict.set_item("endings", endings.collect::<Vec<_>>())?;
        dict.set_item("last_time", tables.last_time)?;
        let corrections = tables
            .corrections
            .iter()
            .map(|it| (incident(&it.0), it.1, it.2, it.3[0], it.3[1], it.3[2]));
        dict.set_item("corrections", corrections.collect::<Vec<_>>())?;
        dict.set_item(
            "findings",
            tables
                .findings
                .iter()
                .map(|it| (incident(&it.0), it.1))
                .collect::<Vec<_>>(),
        )?;
        let cost = |it: raw::Cost| {
            (
                it.record.to_string(),
                it.field.map(|it| it.to_string()),
                it.cells,
                it.is_place,
                it.bits,
                it.times,
            )
        };
        let costs = self.0.costs().map(|(player, bytes, all)| {
            (player, bytes, all.into_iter().map(cost).collect::<Vec<_>>())
        });
        dict.set_item("costs", costs.collect::<Vec<_>>())?;
        Ok(dict)
    }
}
