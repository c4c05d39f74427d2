use std::{fmt, io};

use crate::Error;

/// A failure of the socket, or of the engine or the game.
#[derive(Debug)]
#[non_exhaustive]
pub enum UdpError {
    /// From the operating system.
    Io(io::Error),
    /// From the engine or the game's step.
    Engine(Error),
}

impl fmt::Display for UdpError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::Engine(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for UdpError {}

impl From<io::Error> for UdpError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for UdpError {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}
