//! What a call works on.

use alloc::boxed::Box;
use alloc::vec::Vec;

#[cfg(feature = "full")]
use foretick::Server;
use foretick::{Client, Error, World, raw};

use crate::io::Io;

pub type Arguments = [f64; 3];
pub type Outcome = Result<f64, Error>;

pub struct Context<'c> {
    pub engine: &'c mut Engine,
    #[cfg(feature = "full")]
    pub parts: &'c mut crate::parts::Parts,
    #[cfg(feature = "full")]
    pub driver: &'c mut Option<Driver>,
    /// The schema of a save or a recording that is about to be opened with another.
    #[cfg(feature = "full")]
    pub earlier: &'c mut Option<raw::OwnedSchema>,
    /// A bit for each sort of work that the game has code for.
    pub wanted_work: &'c mut u32,
    /// The long fields of the message that is about to be sent. It has its room from the start.
    pub long: &'c mut Vec<u8>,
    pub io: Io<'c>,
}

pub enum Engine {
    None,
    /// It is being told its schema.
    Planned(raw::OwnedSchema),
    #[cfg(feature = "full")]
    Server(Box<Server<'static>>),
    Client(Box<Client<'static>>),
}

/// The same code for a server and for a client.
macro_rules! either {
    ($engine:expr, $it:ident => $body:expr) => {
        match $engine {
            #[cfg(feature = "full")]
            $crate::context::Engine::Server($it) => $body,
            other => {
                let $it = other.client();
                $body
            }
        }
    };
}
pub(crate) use either;

/// The TypeScript calls only what the engine that it built has.
impl Engine {
    #[cfg(feature = "full")]
    pub fn server(&mut self) -> &mut Server<'static> {
        if let Self::Server(server) = self {
            server
        } else {
            panic!("a server's call on another instance")
        }
    }

    pub fn client(&mut self) -> &mut Client<'static> {
        if let Self::Client(client) = self {
            client
        } else {
            panic!("a client's call on another instance")
        }
    }

    pub fn schema(&mut self) -> &mut raw::OwnedSchema {
        if let Self::Planned(schema) = self {
            schema
        } else {
            panic!("a schema's call on another instance")
        }
    }

    pub fn world(&mut self) -> &mut World<'static> {
        either!(self, it => it.world_mut())
    }
}

/// What feeds an engine that plays a recording.
#[cfg(feature = "full")]
pub enum Driver {
    Playback(raw::Projector),
    Replay(raw::Replayer),
    Rerun(raw::Rerun),
}

#[cfg(feature = "full")]
impl Driver {
    /// Begins the next frame or tick, if there is one.
    pub fn begin(&mut self, engine: &mut Engine) -> Result<bool, Error> {
        match self {
            Self::Playback(_) => Ok(false),
            Self::Replay(replayer) => replayer.begin_frame(engine.client()),
            Self::Rerun(rerun) => rerun.begin_tick(engine.server()),
        }
    }
}
