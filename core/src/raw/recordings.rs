//! Recordings, for a binding that holds the server or the client itself.

use crate::recording::Tape;
pub use crate::recording::client::{playback::Projector, replay::Replayer};
pub use crate::recording::server::rerun::Rerun;
use crate::{Client, ClientConfig, Error, Micros, Schema, Server, ServerConfig};

/// As [`Server::recorded`], with the schema's `document` given.
pub fn recorded_server(
    schema: &Schema,
    document: &str,
    config: ServerConfig,
) -> Result<Server<'static>, Error> {
    Server::recorded_as(schema, document, config)
}

/// As [`Client::recorded`].
pub fn recorded_client(
    schema: &Schema,
    document: &str,
    config: ClientConfig,
    keep_last: Micros,
) -> Result<Client<'static>, Error> {
    Client::recorded_as(schema, document, config, keep_last)
}

/// As [`Server::record`].
pub fn record_server(server: &mut Server, document: &str) -> Result<(), Error> {
    server.record_as(document)
}

/// A recording of the first schema, as one of the second.
pub fn upgraded(
    recording: crate::Recording,
    [earlier, later]: [&Schema; 2],
) -> Result<crate::Recording, Error> {
    recording.upgraded(earlier, later)
}

/// As [`Playback::new`](crate::Playback::new) converts it.
#[cfg(feature = "std")]
pub fn for_schema(recording: crate::Recording, schema: &Schema) -> Result<crate::Recording, Error> {
    recording.for_schema(schema)
}

/// As [`Server::save`], or with `has_sessions` as [`Server::hand_over`].
pub fn save(
    server: &mut Server,
    document: &str,
    has_sessions: bool,
) -> Result<alloc::vec::Vec<u8>, Error> {
    server.save_as(document, has_sessions)
}

/// As [`Server::restore`] or [`Server::fork`]. The first schema is the save's.
pub fn restore(
    schemas: [&Schema; 2],
    save: &[u8],
    config: ServerConfig,
    is_fork: bool,
) -> Result<Server<'static>, Error> {
    use crate::saves::restore::Players;
    Server::restore_as(
        schemas,
        save,
        config,
        if is_fork {
            Players::Bots
        } else {
            Players::Expected
        },
    )
}

/// What waits for a recording's sink.
pub struct Unwritten<'t>(Option<&'t mut Tape>);

impl<'t> From<&'t mut Server<'static>> for Unwritten<'t> {
    fn from(server: &'t mut Server<'static>) -> Self {
        Self(server.tape())
    }
}

impl<'t> From<&'t mut Client<'static>> for Unwritten<'t> {
    fn from(client: &'t mut Client<'static>) -> Self {
        Self(client.tape())
    }
}

impl Unwritten<'_> {
    /// Copies as much as fits from `offset` on, and returns how much that is. With the last of it,
    /// it is all written.
    pub fn page(self, offset: usize, out: &mut [u8]) -> Result<usize, Error> {
        let Some(tape) = self.0 else { return Ok(0) };
        let len = page(tape.unwritten()?, offset, out);
        if len < out.len() {
            tape.written(true);
        }
        Ok(len)
    }

    /// For when the sink has failed.
    pub fn end(self) {
        self.0.into_iter().for_each(|tape| tape.written(false));
    }
}

/// As [`Client::recording`], a page at a time and with no allocation.
pub fn kept_page(client: &mut Client, offset: usize, out: &mut [u8]) -> Result<usize, Error> {
    Ok(page(client.kept()?, offset, out))
}

fn page<'p>(pieces: impl Iterator<Item = &'p [u8]>, mut offset: usize, out: &mut [u8]) -> usize {
    let mut len = 0;
    for piece in pieces {
        let rest = piece.get(offset..).unwrap_or_default();
        offset = offset.saturating_sub(piece.len());
        let taken = rest.len().min(out.len() - len);
        out[len..][..taken].copy_from_slice(&rest[..taken]);
        len += taken;
    }
    len
}
