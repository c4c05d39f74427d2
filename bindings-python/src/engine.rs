//! A server or a client, and what both do: updates, packets and time.

use foretick::raw::{self, Columns, Detail, Named, Projector, Replayer, Rerun};
use foretick::udp::{ClientSocket, ServerSocket};
use foretick::{Client, Error, Peer, Server, Work, World};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{listed, row, seconds, time, to_python, words};
use crate::errors::Result;
use crate::schema::Schema;
use crate::settings;

/// What feeds an engine that plays a recording.
pub enum Driver {
    Playback(Projector),
    Replay(Replayer),
    Rerun(Rerun),
}

/// The name of an event or a finding, and its details.
pub type Described<'py> = (&'static str, Bound<'py, PyDict>);

pub enum Side {
    Server(Box<Server<'static>>, Option<Locked<ServerSocket>>),
    Client(Box<Client<'static>>, Option<Locked<ClientSocket>>),
}

/// Python may show an object to any thread, and a socket is not `Sync`. It is only ever used
/// through `&mut`.
pub struct Locked<T>(Box<std::sync::Mutex<T>>);

impl<T> Locked<T> {
    pub fn new(socket: T) -> Self {
        Self(Box::new(socket.into()))
    }

    pub fn get(&mut self) -> &mut T {
        self.0
            .get_mut()
            .unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}

/// The same code for a server and for a client.
macro_rules! either {
    ($side:expr, $it:ident $(, $socket:ident)? => $body:expr) => {
        match $side {
            Side::Server($it, $($socket,)? ..) => $body,
            Side::Client($it, $($socket,)? ..) => $body,
        }
    };
}
pub(crate) use either;

#[pyclass]
pub struct Engine {
    pub side: Side,
    /// For each record.
    pub columns: Vec<Columns>,
    pub driver: Option<Driver>,
    pub has_events: bool,
    has_work: bool,
    wanted: Vec<String>,
    buffer: Vec<u8>,
}

impl Engine {
    pub fn around(schema: &Schema, side: Side) -> Result<Self> {
        let (world, limit) = either!(&side, it => (it.world(), it.config().packet_limit));
        let columns = (0..schema.0.records()).map(|record| Ok(raw::columns(world, record)?));
        let columns = columns.collect::<Result<_>>()?;
        Ok(Self {
            side,
            columns,
            driver: None,
            has_events: false,
            has_work: false,
            wanted: Vec::new(),
            buffer: vec![0; limit],
        })
    }

    pub fn world(&mut self) -> &mut World<'static> {
        either!(&mut self.side, it => it.world_mut())
    }

    pub fn server(&mut self) -> Result<&mut Server<'static>> {
        let Side::Server(server, _) = &mut self.side else {
            return Err(wrong_side("on a client"));
        };
        Ok(server)
    }

    pub fn client(&mut self) -> Result<&mut Client<'static>> {
        let Side::Client(client, _) = &mut self.side else {
            return Err(wrong_side("on a server"));
        };
        Ok(client)
    }

    /// Room for one record's words.
    pub fn blank(&self, record: usize) -> Vec<i32> {
        vec![0; self.columns[record].cells]
    }

    /// A message's or an effect's record and row. Its long fields follow its cells.
    pub fn unpack(&self, payload: &foretick::Payload) -> (usize, Vec<u8>) {
        let mut words = self.blank(raw::payload(payload, &mut []));
        (
            raw::payload(payload, &mut words),
            [&row(&words), raw::long(payload)].concat(),
        )
    }

    /// The words and the long fields in such a row.
    pub fn split<'r>(&self, record: usize, row: &'r [u8]) -> (Vec<i32>, &'r [u8]) {
        let (cells, long) = row.split_at(row.len().min(4 * self.columns[record].cells));
        (words(cells), long)
    }

    /// An entity that is its subject is given as `subject`, and a message or an effect as `record`
    /// and `row`.
    pub fn described<'py>(
        &self,
        py: Python<'py>,
        name: &'static str,
        describe: impl FnOnce(&mut dyn FnMut(Detail)),
    ) -> PyResult<Described<'py>> {
        let details = PyDict::new(py);
        let mut added = Vec::new();
        describe(&mut |detail| {
            added.push(match detail {
                Detail::Plain(name, value) => {
                    to_python(py, value).and_then(|value| details.set_item(name, value))
                }
                Detail::Subject { kind, entity } => details
                    .set_item("kind", kind)
                    .and(details.set_item("subject", entity.to_bits())),
                Detail::Payload(payload) => {
                    let (record, row) = self.unpack(&payload);
                    details
                        .set_item("record", record)
                        .and(details.set_item("row", row))
                }
                Detail::Explanation(text) => details.set_item("explanation", text.to_string()),
            });
        });
        added
            .into_iter()
            .collect::<PyResult<()>>()
            .map(|()| (name, details))
    }

    /// Its name and its arguments.
    fn work(&self, py: Python, work: Work) -> PyResult<Py<PyAny>> {
        let name = work.name();
        match (work, &self.side) {
            (Work::Join(player) | Work::Relevance(player), _) => (name, player.0).into_py_any(py),
            (Work::Leave(player, reason), _) => (name, player.0, reason.name()).into_py_any(py),
            (Work::Message(player), Side::Server(server, _)) => {
                let (record, row) = server
                    .message()
                    .map(|it| self.unpack(&it))
                    .unwrap_or_default();
                (name, player.0, record, row).into_py_any(py)
            }
            _ => (name,).into_py_any(py),
        }
    }
}

fn wrong_side(why: &'static str) -> crate::errors::Failure {
    Error::NotAllowed { call: "this", why }.into()
}

#[pymethods]
impl Engine {
    #[new]
    fn new(schema: &Schema, is_server: bool, settings: &Bound<PyDict>) -> Result<Self> {
        let side = if is_server {
            let config = settings::read(settings)?;
            Side::Server(schema.0.with(|it| Server::new(it, config))?.into(), None)
        } else {
            let config = settings::read(settings)?;
            Side::Client(schema.0.with(|it| Client::new(it, config))?.into(), None)
        };
        Self::around(schema, side)
    }

    /// Work that Python has not asked for is passed over.
    fn want(&mut self, work: String) {
        self.wanted.push(work);
    }

    /// Takes what waits at the socket, begins an update, and goes on as `resume` does.
    fn begin(&mut self, py: Python, now: Option<f64>) -> Result<Option<Py<PyAny>>> {
        if self.driver.is_some() {
            return if self.begin_recorded()? {
                self.resume(py, true)
            } else {
                Ok(None)
            };
        }
        either!(&mut self.side, it, socket => {
            if let Some(socket) = socket {
                socket.get().wait(it, 0)?;
            }
            it.begin_update(time(now)?)?;
        });
        self.has_events = true;
        self.resume(py, true)
    }

    /// The same for exactly one tick of a server's.
    fn begin_tick(&mut self, py: Python) -> Result<Option<Py<PyAny>>> {
        self.server()?.begin_tick()?;
        self.resume(py, true)
    }

    /// Finishes the work in hand, and returns the next one's name and arguments.
    fn resume(&mut self, py: Python, mut succeeded: bool) -> Result<Option<Py<PyAny>>> {
        loop {
            if std::mem::take(&mut self.has_work) {
                either!(&mut self.side, it => it.finish_work(succeeded))?;
            }
            let Some(work) = either!(&mut self.side, it => it.next_work())? else {
                return Ok(None);
            };
            self.has_work = true;
            succeeded = true;
            if self.wanted.iter().any(|wanted| wanted == work.name()) {
                return Ok(Some(self.work(py, work)?));
            }
        }
    }

    fn receive(&mut self, now: Option<f64>, peer: u64, packet: &[u8]) -> Result<()> {
        Ok(match &mut self.side {
            Side::Server(server, _) => server.receive(time(now)?, Peer(peer), packet),
            Side::Client(client, _) => client.receive(time(now)?, packet),
        }?)
    }

    /// The next packet and its peer. With a socket, it sends them all there and returns none.
    fn poll(&mut self) -> Result<Option<(u64, Vec<u8>)>> {
        either!(&mut self.side, it, socket => if let Some(socket) = socket {
            socket.get().flush(it)?;
            return Ok(None);
        });
        let polled = match &mut self.side {
            Side::Server(server, _) => server.poll_packet(&mut self.buffer)?,
            Side::Client(client, _) => client
                .poll_packet(&mut self.buffer)?
                .map(|packet| (Peer(0), packet)),
        };
        Ok(polled.map(|(peer, packet)| (peer.0, packet.to_vec())))
    }

    fn close(&mut self) -> Result<()> {
        Ok(either!(&mut self.side, it => it.close())?)
    }

    fn next_tick_at(&self) -> Option<f64> {
        either!(&self.side, it => it.next_tick_at()).map(seconds)
    }

    fn server_time(&self, now: Option<f64>) -> PyResult<Option<f64>> {
        Ok(match &self.side {
            Side::Server(server, _) => Some(server.time(time(now)?)),
            Side::Client(client, _) => client.server_time(time(now)?),
        }
        .map(seconds))
    }

    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        either!(&self.side, it => listed(py, &it.stats()))
    }
}
