//! Spawns that a client shows at once. A client has this if its settings give it places for
//! `spawns`. A server always has it, since any of its clients may.
//!
//! Such an entity goes by three names. The server gives it an id. The client gives it a handle of
//! its own, which the game may keep. Both sides derive a key from the tick of the spawn, by which
//! they match the two. Handle and key are equal unless the spawn has moved to another tick.

mod matching;
mod names;
mod spawning;
#[cfg(test)]
mod tests;

use spawning::InWorld;
pub(super) use spawning::SpawnCounts;

use crate::Player;
use crate::client::hooks::ClientHooks;
use crate::client::prediction::GivenInput;
use crate::client::{Client, ClientConfig};
use crate::schema::Sizes;
use crate::server::hooks::ServerHooks;
use crate::server::{Server, ServerConfig};
use crate::storage::Storage;
use crate::time::TickNumber;
use crate::world::World;

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, _: &ClientConfig) -> u64 {
        SpawnCounts::size(sizes, 1)
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        client.world.features.predicted_spawns = Some(SpawnCounts::new(sizes, 1, storage));
        client.world.add_hooks(const { &(&InWorld as _) });
    }

    fn adopt(&self, client: &mut Client) {
        matching::match_new_entities(client);
        matching::rename_references(client);
    }

    fn before_step(&self, client: &mut Client, _: GivenInput) {
        client.world.resolve_input(0, World::present_handle);
    }

    fn after_step(&self, client: &mut Client) {
        client.world.refresh_references();
    }
}

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        SpawnCounts::size(sizes, config.players)
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        server.world.features.predicted_spawns =
            Some(SpawnCounts::new(sizes, server.config.players, storage));
        server.world.add_hooks(const { &(&InWorld as _) });
    }

    fn give_input(&self, server: &mut Server, player: Player, _: Option<TickNumber>) {
        server.world.resolve_input(player.index(), |world, entity| {
            world.id_from(player, entity).unwrap_or_default()
        });
    }
}
