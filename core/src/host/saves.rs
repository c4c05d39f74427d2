//! Saves, which hold their schema's document.

use alloc::string::String;
use alloc::vec::Vec;

use crate::saves::restore::Players;
use crate::{Error, OwnedSchema, SaveError, Schema, Server, ServerConfig, saved_schema};

/// Saving and restoring. These calls allocate.
///
/// ```
/// use foretick::{Schema, Server, ServerConfig, record};
///
/// record! {
///     pub struct Command {}
///     pub struct Score { pub goals: u8 = integer(0, 99) }
/// }
/// const SCHEMA: Schema = Schema::new(30, Command::SHAPE).entities(&[Score::SHAPE]);
///
/// let mut server = Server::new(&SCHEMA, ServerConfig::new())?;
/// let score = server.world_mut().spawn(&Score { goals: 3 })?;
/// let save = server.save(&SCHEMA)?;
/// let restored = Server::restore(&SCHEMA, &save, ServerConfig::new())?;
/// assert_eq!(restored.world().get::<Score>(score)?.goals, 3);
/// # Ok::<(), foretick::Error>(())
/// ```
impl Server<'_> {
    /// The whole match, for [`restore`](Self::restore). Play goes on undisturbed. A save has the
    /// secret seed and every hidden field, so keep it from players.
    pub fn save(&mut self, schema: &Schema) -> Result<Vec<u8>, Error> {
        self.save_as(&self.document(schema)?, false)
    }

    /// A save with which clients go on where they are, and lose or repeat no press or message. It is
    /// the last thing that this server does: drop it, with no further packet, update or `close`.
    pub fn hand_over(&mut self, schema: &Schema) -> Result<Vec<u8>, Error> {
        self.save_as(&self.document(schema)?, true)
    }

    /// A server that goes on from a save, which may be of an [earlier](Schema::changes_since) schema.
    /// The tick and the seeds are the save's, whatever `config` says.
    ///
    /// Each player is still in the match, with a blank input, and gets their seat back by its
    /// [key](Self::identify). One who is not back within 30 seconds, or the timeout or `hold_seat` if
    /// that is longer, leaves.
    pub fn restore(schema: &Schema, save: &[u8], config: ServerConfig) -> Result<Self, Error> {
        let earlier = OwnedSchema::from_json(saved_schema(save)?).or(Err(SaveError::Malformed))?;
        earlier.with(|earlier| Self::restore_as([earlier, schema], save, config, Players::Expected))
    }

    /// A copy of the match, in which every player is a bot that holds their last input. Step it with
    /// [`run_tick`](Self::run_tick).
    pub fn fork(&mut self, schema: &Schema) -> Result<Self, Error> {
        self.require_schema(schema)?;
        Self::restore_as(
            [schema; 2],
            &self.save_as("", false)?,
            self.config,
            Players::Bots,
        )
    }

    pub(super) fn document(&self, schema: &Schema) -> Result<String, Error> {
        self.require_schema(schema)?;
        schema.to_json()
    }

    fn require_schema(&self, schema: &Schema) -> Result<(), Error> {
        Error::require(
            schema.hash()? == self.world.layout.hash,
            "the schema",
            "the one that the server was made with",
        )
    }
}
