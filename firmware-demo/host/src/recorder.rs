//! The file that a recording goes to.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

pub struct Recorder(Option<File>);

impl Recorder {
    pub const NONE: Self = Self(None);

    pub fn create(path: Option<&Path>) -> Result<Self> {
        let create = |path: &Path| {
            let file = foretick::Recording::set_aside(path).and_then(|()| File::create(path));
            file.with_context(|| format!("cannot record in {}", path.display()))
        };
        path.map(create).transpose().map(Self)
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Has `write` give it what is new. A failure ends the recording, and the match goes on.
    pub fn take(
        &mut self,
        write: impl FnOnce(&mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()>,
    ) {
        if let Some(Err(error)) = self
            .0
            .as_mut()
            .map(|file| write(&mut |bytes| file.write_all(bytes)))
        {
            eprintln!("the recording has ended: {error}");
        }
    }
}
