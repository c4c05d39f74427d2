//! The calls behind `_client.py`.

use foretick::{Client, Entity, Event, Status, raw};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{figures, row, seconds, snake_name, words};
use crate::engine::{Engine, Side};
use crate::errors::Result;
use crate::settings;
use crate::world::placed;

pub fn stats<'py>(py: Python<'py>, client: &Client) -> PyResult<Bound<'py, PyDict>> {
    let it = client.stats();
    Ok(figures!(py, it: loss corrections replays replayed_ticks resyncs presses snapshots missed_inputs
        overwritten_ticks oversized_ticks dropped_effects deferred_events clamped_values findings;
        rtt = it.rtt.map(seconds), min_rtt = it.min_rtt.map(seconds), jitter = seconds(it.jitter),
        input_lead = seconds(it.input_lead), drawn_delay = seconds(it.drawn_delay),
        sent_packets = it.sent.packets, sent_bytes = it.sent.bytes,
        received_packets = it.received.packets, received_bytes = it.received.bytes,
        malformed_drops = it.drops.malformed, foreign_drops = it.drops.foreign, stale_drops = it.drops.stale,
    ))
}

impl Engine {
    /// The name of its class in `_events.py`, and what that is made from.
    fn event(&self, py: Python, event: Event) -> Option<PyResult<Py<PyAny>>> {
        Some(match event {
            Event::Connected(player) => ("Connected", player.0).into_py_any(py),
            Event::Resynced => ("Resynced",).into_py_any(py),
            Event::Confirmed { predicted, entity, .. } => {
                ("Confirmed", entity.to_bits(), predicted.to_bits()).into_py_any(py)
            }
            Event::Mispredicted(it) => {
                let (tick, entity, kind, field, part, why) = placed(&it.place, it);
                (
                    "Mispredicted",
                    tick,
                    entity,
                    kind,
                    field,
                    part,
                    why,
                    it.predicted,
                    it.actual,
                    it.server_had_input,
                )
                    .into_py_any(py)
            }
            Event::Spawned { entity, kind, .. } => {
                ("Spawned", kind.as_str(), entity.to_bits()).into_py_any(py)
            }
            Event::Despawned { entity, kind, cause, .. } => {
                ("Despawned", kind.as_str(), entity.to_bits(), snake_name(cause)).into_py_any(py)
            }
            Event::Changed { entity, kind, field, .. } => {
                ("Changed", kind.as_str(), entity.to_bits(), field.as_str()).into_py_any(py)
            }
            Event::Message { tick, message, .. } => {
                let (record, row) = self.unpack(&message);
                ("Message", record, row, tick).into_py_any(py)
            }
            Event::Effect { id, tick, entity, effect, .. }
            | Event::EffectCancelled { id, tick, entity, effect, .. } => {
                let name = if matches!(event, Event::Effect { .. }) { "Effect" } else { "EffectCancelled" };
                let ((record, row), entity) =
                    (self.unpack(&effect), (!entity.is_none()).then(|| entity.to_bits()));
                (name, record, row, tick, id, entity).into_py_any(py)
            }
            Event::SpawnsComplete => ("SpawnsComplete",).into_py_any(py),
            Event::Disconnected(reason) => ("Disconnected", snake_name(reason)).into_py_any(py),
            _ => return None,
        })
    }
}

#[pymethods]
impl Engine {
    /// The events of the last update, once.
    fn take_events(&mut self, py: Python) -> PyResult<Vec<Py<PyAny>>> {
        match (std::mem::take(&mut self.has_events), &self.side) {
            (true, Side::Client(client, _)) => client.events().filter_map(|it| self.event(py, it)).collect(),
            _ => Ok(Vec::new()),
        }
    }

    fn set_input(&mut self, row: &[u8]) -> Result<()> {
        Ok(raw::set_input(self.client()?, &words(row))?)
    }

    fn send_to_server(&mut self, record: usize, row: &[u8]) -> Result<()> {
        Ok(raw::send_to_server(self.client()?, record, &words(row))?)
    }

    fn confirmed(&mut self, record: usize, id: u32) -> Result<Option<Vec<u8>>> {
        let mut words = self.blank(record);
        Ok(raw::confirmed(self.client()?, Entity::from_bits(id), &mut words).then(|| row(&words)))
    }

    fn set_draw(&mut self, record: usize, draw: &Bound<PyAny>) -> Result<()> {
        Ok(raw::set_draw(self.client()?, record, settings::draw(draw)?)?)
    }

    fn set_entity_draw(&mut self, id: u32, draw: Option<&Bound<PyAny>>) -> Result<()> {
        Ok(self.client()?.set_entity_draw(Entity::from_bits(id), draw.map(settings::draw).transpose()?)?)
    }

    fn set_prediction(&mut self, on: bool) -> Result<()> {
        self.client().map(|client| client.set_prediction(on))
    }

    fn set_smoothing(&mut self, smoothing: &Bound<PyAny>) -> Result<()> {
        let smoothing = settings::smoothing("smoothing", smoothing)?;
        self.client().map(|client| client.set_smoothing(smoothing))
    }

    /// Its name, the player, and the reason.
    fn status(&mut self) -> Result<(String, Option<u16>, Option<String>)> {
        let client = self.client()?;
        let reason = if let Status::Disconnected(reason) = client.status() { Some(reason) } else { None };
        Ok((snake_name(client.status()), client.player().map(|it| it.0), reason.map(snake_name)))
    }

    fn drawn_time(&mut self) -> Result<Option<f64>> {
        Ok(self.client()?.drawn_time().map(seconds))
    }

    fn reconnect(&mut self) -> Result<()> {
        Ok(self.client()?.reconnect()?)
    }
}
