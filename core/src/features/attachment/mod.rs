//! Entities that ride on others. [`attachable`](crate::Shape::attachable) turns this on.
//!
//! A child's position and rotation are measured from its parent's, so they do not depend on the
//! moment at which a client has the parent. `families` decides which of them a player is sent, and
//! `drawing` puts children on their parents.

mod anchors;
mod calls;
mod drawing;
mod families;
mod pose;
mod stepping_over;
#[cfg(test)]
mod tests;

use anchors::InWorld;
pub(super) use drawing::Riders;
pub(super) use families::Families;
pub use pose::Pose;

use crate::Player;
use crate::client::hooks::ClientHooks;
use crate::client::presentation::Move;
use crate::client::{Client, ClientConfig};
use crate::features::attachment::stepping_over::measure_from_present_parents;
use crate::schema::Sizes;
use crate::server::hooks::ServerHooks;
use crate::server::{Server, ServerConfig};
use crate::storage::Storage;

pub(crate) struct OnClient;

impl OnClient {
    pub const fn words(sizes: &Sizes, _: &ClientConfig) -> u64 {
        Riders::size(sizes)
    }
}

impl ClientHooks for OnClient {
    fn build<'a>(&self, client: &mut Client<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        client.features.attachment = Some(Riders::new(sizes, storage));
        client.world.add_hooks(const { &(&InWorld as _) });
    }

    fn begin_frame(&self, client: &mut Client) {
        if let Some(riders) = &mut client.features.attachment {
            riders.lift(&client.world, &mut client.presentation.drawn.words);
        }
    }

    fn after_step(
        &self,
        Client {
            world, prediction, ..
        }: &mut Client,
    ) {
        if world.tick == prediction.stepped {
            measure_from_present_parents(world, &mut prediction.previous);
        }
    }

    fn end_look_ahead(&self, client: &mut Client, _: bool) {
        if let Some(provisional) = &mut client.features.instant {
            measure_from_present_parents(&client.world, &mut provisional.counts);
        }
    }

    fn move_drawn(&self, client: &mut Client, moved: Move) {
        if let Some(riders) = &mut client.features.attachment {
            riders.copy_entity(moved);
        }
    }

    fn after_drawing(&self, client: &mut Client) {
        let (frame, presentation, features) = client.split();
        if let Some(riders) = &mut features.attachment {
            riders.place_all(&frame, presentation);
        }
    }
}

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, _: &ServerConfig) -> u64 {
        Families::size(sizes)
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        server.features.attachment = Some(Families::new(sizes, storage));
        server.world.add_hooks(const { &(&InWorld as _) });
    }

    fn after_snapshot(&self, server: &mut Server) {
        if let Some(families) = &mut server.features.attachment {
            families.link(&server.world);
        }
    }

    fn gather(&self, server: &mut Server, _: Player) {
        if let Some(families) = &server.features.attachment {
            families.add_parents(&server.world, &mut server.wanted);
            families.add_children(&mut server.wanted);
        }
    }

    fn weighed(&self, server: &mut Server, player: Player) {
        let Some(families) = &server.features.attachment else {
            return;
        };
        let scope = &server.seats.all[player.index()].scope;
        families.hide_children(&server.world, &mut server.wanted, scope.entities());
    }
}
