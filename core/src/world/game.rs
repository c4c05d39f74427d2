use super::{Payload, World};
use crate::{Entity, Error, Player};

/// A game's rules. A closure or function `|world| -> Result<(), Error>` is one with only a step.
///
/// If a method fails, all that it did to the world is undone, the match goes on, and `update`
/// returns the first such error. A game with an error type of its own implements `Game<E>`, and is
/// run by `try_update`.
#[allow(unused_variables, reason = "the defaults do nothing")]
pub trait Game<E = Error> {
    /// Advances the world by one tick: on the server, in prediction and in replay.
    fn step(&mut self, world: &mut World) -> Result<(), E>;

    /// On the server, before the step of a player's first tick.
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), E> {
        Ok(())
    }

    /// On the server, once a player is gone. What they still own afterwards is despawned.
    fn on_leave(
        &mut self,
        world: &mut World,
        player: Player,
        reason: crate::Disconnect,
    ) -> Result<(), E> {
        Ok(())
    }

    /// On the server, before the step of the tick at which a player sent a message.
    fn on_message(&mut self, world: &mut World, player: Player, message: Payload) -> Result<(), E> {
        Ok(())
    }

    /// On the server, for each entity in a player's radius that they do not own: zero hides it,
    /// and a larger number has it sent more often when not everything fits.
    ///
    /// It is also asked about one that raised an effect in a life too short for any snapshot. That
    /// is in the world again meanwhile.
    #[inline]
    fn relevance(&mut self, world: &World, player: Player, entity: Entity) -> f32 {
        1.0
    }

    /// On a client, when a misprediction was found and the world still holds the prediction.
    fn before_rollback(&mut self, world: &mut World) -> Result<(), E> {
        Ok(())
    }

    /// On a client, when the world holds the server's state and the replay is about to begin. A
    /// physics engine needs more than a reset here: build its bodies from the world in every step.
    fn after_reset(&mut self, world: &mut World) -> Result<(), E> {
        Ok(())
    }
}

impl<E, F: FnMut(&mut World) -> Result<(), E>> Game<E> for F {
    fn step(&mut self, world: &mut World) -> Result<(), E> {
        self(world)
    }
}

/// A piece of the game's code that the engine waits for: one variant for each method of [`Game`].
///
/// `update` runs these for you. Call `begin_update`, `next_work` and `finish_work` yourself when
/// the game's code cannot run under a Rust borrow, as in a binding.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Work {
    /// [`Game::step`].
    Step,
    /// [`Game::on_join`].
    Join(Player),
    /// [`Game::on_leave`].
    Leave(Player, crate::Disconnect),
    /// [`Game::on_message`], for [`Server::message`](crate::Server::message).
    Message(Player),
    /// [`Game::relevance`], through [`Server::weigh`](crate::Server::weigh).
    Relevance(Player),
    /// [`Game::before_rollback`].
    BeforeRollback,
    /// [`Game::after_reset`].
    AfterReset,
}

/// What [`run_all`] needs of a server or a client.
pub(crate) trait Resumable {
    fn next(&mut self) -> Result<Option<Work>, Error>;
    fn run<E>(&mut self, work: Work, game: &mut impl Game<E>) -> Result<(), E>;
    fn finish(&mut self, succeeded: bool) -> Result<(), Error>;
}

/// Runs an update that was begun to its end, and returns the first error.
pub(crate) fn run_all<E: From<Error>>(
    side: &mut impl Resumable,
    game: &mut impl Game<E>,
) -> Result<(), E> {
    let mut first = Ok(());
    while let Some(work) = side.next()? {
        let result = side.run(work, game);
        let finished = side.finish(result.is_ok());
        if first.is_ok() && (result.is_err() || finished.is_err()) {
            first = result.and(finished.map_err(E::from));
        }
    }
    first
}
