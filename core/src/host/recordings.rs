//! Recordings as files. To make one takes the schema's document.

use alloc::vec::Vec;

use crate::Error;
use crate::client::{Client, ClientConfig};
use crate::error::RecordingError;
use crate::recording::framing::{HEADER_BYTES, read_header};
use crate::recording::{MAX_RECORDING_BYTES, Recording};
use crate::schema::Schema;
use crate::server::{Server, ServerConfig};
use crate::time::Micros;

/// So that a file can be a recording's sink.
impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl Server<'_> {
    /// As [`new`](Self::new), for a match that is recorded. Call
    /// [`write_recording`](Self::write_recording) after each update.
    pub fn recorded(schema: &Schema, config: ServerConfig) -> Result<Self, Error> {
        Self::recorded_as(schema, &schema.to_json()?, config)
    }

    /// The same for a server that was [`restore`](Self::restore)d, before its first update.
    pub fn record(&mut self, schema: &Schema) -> Result<(), Error> {
        self.record_as(&self.document(schema)?)
    }
}

impl Client<'_> {
    /// As [`new`](Self::new), for a client that is recorded.
    /// [`write_recording`](Self::write_recording) gives all of it as it comes, and
    /// [`recording`](Self::recording) the time of `keep_last`, which is at most an hour.
    pub fn recorded(
        schema: &Schema,
        config: ClientConfig,
        keep_last: Micros,
    ) -> Result<Self, Error> {
        Self::recorded_as(schema, &schema.to_json()?, config, keep_last)
    }
}

impl Recording {
    /// Converts one that was made with another schema.
    pub(crate) fn for_schema(self, schema: &Schema) -> Result<Self, Error> {
        if self.require_schema(schema).is_ok() {
            return Ok(self);
        }
        let earlier =
            crate::OwnedSchema::from_json(self.schema()).or(Err(RecordingError::Malformed))?;
        earlier.with(|earlier| self.upgraded(earlier, schema))
    }

    /// Reads a file. One that is foreign, newer or too large is refused before the rest is read.
    pub fn read(path: impl AsRef<std::path::Path>) -> std::io::Result<Self> {
        use std::io::Read;

        let mut file = std::fs::File::open(path)?;
        let mut bytes = Vec::new();
        file.by_ref()
            .take(HEADER_BYTES as u64)
            .read_to_end(&mut bytes)?;
        read_header(&bytes).map_err(Error::from)?;
        if file.metadata()?.len() > MAX_RECORDING_BYTES as u64 {
            return Err(Error::from(RecordingError::TooLarge).into());
        }
        file.take(MAX_RECORDING_BYTES as u64)
            .read_to_end(&mut bytes)?;
        Ok(Self::new(bytes)?)
    }

    /// Makes way for a new recording at `path`. A file that is there is renamed: `match.rec` to
    /// `match.1.rec`, or to the next such name that is free.
    pub fn set_aside(path: impl AsRef<std::path::Path>) -> std::io::Result<()> {
        let path = path.as_ref();
        if !path
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() > 0)
        {
            return Ok(());
        }
        for number in 1.. {
            let mut name = path.file_stem().unwrap_or_default().to_os_string();
            name.push(alloc::format!(".{number}"));
            if let Some(ending) = path.extension() {
                name.push(".");
                name.push(ending);
            }
            let aside = path.with_file_name(name);
            if !aside.try_exists()? {
                return std::fs::rename(path, aside);
            }
        }
        Ok(())
    }
}
