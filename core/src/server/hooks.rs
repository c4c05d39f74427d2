//! The points at which a server calls its features, in the order in which a tick reaches them.

use super::Server;
use crate::features::state::ServerState;
use crate::ids::TableSlot;
use crate::schema::Sizes;
use crate::storage::Storage;
use crate::time::TickNumber;
use crate::world::{Draft, World};
use crate::{Error, Player};

pub(crate) const MAX_SERVER_HOOKS: usize = 18;
pub(crate) type ServerHookList = heapless::Vec<&'static &'static dyn ServerHooks, MAX_SERVER_HOOKS>;

/// A feature keeps its state in [`Server::features`], and what the game's calls need in the
/// world's.
#[allow(unused_variables, reason = "the defaults do nothing")]
pub(crate) trait ServerHooks: Sync {
    /// Takes the feature's storage, and adds its lane and its hooks in the world if it has those.
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {}

    /// An update begins that has ticks to run.
    fn begin_update(&self, server: &mut Server) {}

    /// What the game has sent may now go into the players' lanes.
    fn deliver(&self, server: &mut Server) {}

    /// Has the game hear a message as if that player had sent it, if it is of a sort that the feature
    /// carries. Returns whether there was room.
    fn post(
        &self,
        server: &mut Server,
        player: Player,
        draft: Draft,
    ) -> Option<Result<bool, Error>> {
        None
    }

    /// The lane whose oldest message the game should now hear from that player, if any.
    fn next_message(&self, server: &mut Server, player: Player) -> Option<usize> {
        None
    }

    /// The game is about to hear that the player has joined.
    fn join(&self, server: &mut Server, player: Player) {}

    /// The world has the player's input for this tick. If a press acts, that was `pressed` for
    /// some tick.
    fn give_input(&self, server: &mut Server, player: Player, pressed: Option<TickNumber>) {}

    fn after_step(&self, server: &mut Server) {}

    /// The table is about to become a snapshot.
    fn before_snapshot(&self, server: &mut Server) {}

    /// It has. The next four hooks follow for each player in turn.
    fn after_snapshot(&self, server: &mut Server) {}

    /// Whether to work out what a bot sees, although it is sent nothing.
    fn needs_sight(&self, server: &Server, bot: Player) -> bool {
        false
    }

    /// Lists in [`Server::wanted`] what is in the player's view. With false, everything is.
    fn search(&self, server: &mut Server, player: Player) -> bool {
        false
    }

    /// Adds to that list, which by now also has what the player owns.
    fn gather(&self, server: &mut Server, player: Player) {}

    /// The game has weighed the list. This goes through the features backwards, so that each finds
    /// the list as it left it.
    fn weighed(&self, server: &mut Server, player: Player) {}

    /// Whether the feature shows the player the entity in that slot, whatever its weight is.
    fn shows(&self, features: &ServerState, world: &World, player: Player, at: TableSlot) -> bool {
        false
    }

    /// The player's scope holds what they will be sent.
    fn scoped(&self, server: &mut Server, player: Player) {}

    /// Every player has had their turn.
    fn end_snapshot(&self, server: &mut Server) {}

    fn end_tick(&self, server: &mut Server) {}
}
