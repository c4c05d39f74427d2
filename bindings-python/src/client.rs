//! The calls behind `_client.py`.

use foretick::raw::{self, Named};
use foretick::{Entity, Event, Status};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{listed, row, seconds, words};
use crate::engine::{Described, Engine, Side};
use crate::errors::Result;
use crate::settings;

#[pymethods]
impl Engine {
    /// The events of the last update, once.
    fn take_events<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<Described<'py>>> {
        let (true, Side::Client(client, _)) = (std::mem::take(&mut self.has_events), &self.side)
        else {
            return Ok(Vec::new());
        };
        client
            .events()
            .map(|event| {
                self.described(py, event.name(), |visit| raw::describe_event(&event, visit))
            })
            .collect()
    }

    fn mispredictions<'py>(&self, py: Python<'py>) -> PyResult<Vec<Described<'py>>> {
        let Side::Client(client, _) = &self.side else {
            return Ok(Vec::new());
        };
        let describe = |event: Event| {
            self.described(py, event.name(), |visit| raw::describe_event(&event, visit))
        };
        client
            .mispredictions()
            .map(|wrong| describe(Event::Mispredicted(&wrong)))
            .collect()
    }

    fn set_input(&mut self, row: &[u8]) -> Result<()> {
        Ok(raw::set_input(self.client()?, &words(row))?)
    }

    fn send_to_server(&mut self, record: usize, row: &[u8]) -> Result<()> {
        let (words, long) = self.split(record, row);
        Ok(raw::send_to_server(self.client()?, record, &words, long)?)
    }

    fn progress<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyDict>>> {
        Ok(self
            .client()?
            .progress()
            .map(|progress| listed(py, &progress))
            .transpose()?)
    }

    fn confirmed(&mut self, record: usize, id: u32) -> Result<Option<Vec<u8>>> {
        let mut words = self.blank(record);
        Ok(raw::confirmed(self.client()?, Entity::from_bits(id), &mut words).then(|| row(&words)))
    }

    fn set_draw(&mut self, record: usize, draw: &Bound<PyAny>) -> Result<()> {
        Ok(raw::set_draw(
            self.client()?,
            record,
            settings::draw(draw)?,
        )?)
    }

    fn set_entity_draw(&mut self, id: u32, draw: Option<&Bound<PyAny>>) -> Result<()> {
        Ok(self
            .client()?
            .set_entity_draw(Entity::from_bits(id), draw.map(settings::draw).transpose()?)?)
    }

    fn set_prediction(&mut self, on: bool) -> Result<()> {
        self.client().map(|client| client.set_prediction(on))
    }

    fn set_smoothing(&mut self, smoothing: &Bound<PyAny>) -> Result<()> {
        let smoothing = settings::smoothing("smoothing", smoothing)?;
        self.client().map(|client| client.set_smoothing(smoothing))
    }

    /// Its name, the player, and the reason.
    fn status(&mut self) -> Result<(&'static str, Option<u16>, Option<&'static str>)> {
        let client = self.client()?;
        let reason = if let Status::Disconnected(reason) = client.status() {
            Some(reason)
        } else {
            None
        };
        Ok((
            client.status().name(),
            client.player().map(|it| it.0),
            reason.map(|it| it.name()),
        ))
    }

    fn drawn_time(&mut self) -> Result<Option<f64>> {
        Ok(self.client()?.drawn_time().map(seconds))
    }

    fn reconnect(&mut self) -> Result<()> {
        Ok(self.client()?.reconnect()?)
    }
}
