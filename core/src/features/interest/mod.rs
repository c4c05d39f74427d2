//! Interest by distance: a player is sent what is near them, and the nearest most often. A field
//! that is marked as the [`position`](crate::Field::position) turns this on.

mod calls;
mod focus;
mod grid;
#[cfg(test)]
mod tests;
mod viewpoints;

use focus::Focus;
use grid::Grid;
use viewpoints::InWorld;
pub(super) use viewpoints::Viewpoints;

use crate::Player;
use crate::schema::Sizes;
use crate::server::hooks::ServerHooks;
use crate::server::wanted::{LINGER, NEAREST_WEIGHT, Sphere, Wanted};
use crate::server::{Server, ServerConfig};
use crate::storage::{Storage, stored};

stored! {
    pub(crate) struct Interest(sizes: &Sizes, players: usize) {
        slices {
            focuses: [Focus; players],
        }
        parts {
            grid: Grid(sizes),
        }
        fixed {
            /// What a player predicts may depend on where they are, even if they see everything.
            always_follows: bool = sizes.has_switchable,
        }
    }
}

pub(crate) struct OnServer;

impl OnServer {
    pub const fn words(sizes: &Sizes, config: &ServerConfig) -> u64 {
        Interest::size(sizes, config.players) + Viewpoints::size(config)
    }
}

impl ServerHooks for OnServer {
    fn build<'a>(&self, server: &mut Server<'a>, sizes: &Sizes, storage: &mut Storage<'a>) {
        server.features.interest = Some(Interest::new(sizes, server.config.players, storage));
        server.world.features.interest = Some(Viewpoints::new(&server.config, storage));
        server.world.add_hooks(const { &(&InWorld as _) });
    }

    fn join(&self, server: &mut Server, player: Player) {
        if let Some(interest) = &mut server.features.interest {
            interest.focuses[player.index()] = Focus::default();
        }
    }

    fn after_snapshot(
        &self,
        Server {
            world, features, ..
        }: &mut Server,
    ) {
        let (Some(interest), Some(viewpoints)) = (&mut features.interest, &world.features.interest)
        else {
            return;
        };
        let radii = world
            .players
            .present()
            .map(|row| viewpoints.all[row].radius);
        if let Some(radius) = radii.filter(|radius| radius.is_finite()).reduce(f32::min) {
            interest.grid.rebuild(world, radius);
        }
    }

    fn search(
        &self,
        Server {
            world,
            features,
            wanted,
            ..
        }: &mut Server,
        player: Player,
    ) -> bool {
        let (Some(interest), Some(viewpoints)) = (&mut features.interest, &world.features.interest)
        else {
            return false;
        };
        let viewpoint = &viewpoints.all[player.index()];
        let focus = &mut interest.focuses[player.index()];
        if viewpoint.has_focus != 0 {
            focus.at = viewpoint.focus;
        } else if !viewpoint.follows.is_none() {
            let followed = world.slot_of(viewpoint.follows).ok();
            focus.at = followed
                .and_then(|slot| world.position(slot))
                .unwrap_or(focus.at);
        } else if viewpoint.radius.is_finite() || interest.always_follows {
            focus.follow(world, wanted.owners.slots_of(player));
        }
        wanted.view = Sphere {
            centre: focus.at.into(),
            radius: viewpoint.radius,
        };
        if viewpoint.radius.is_infinite() {
            return false;
        }
        for kind in world
            .layout
            .kinds()
            .iter()
            .filter(|kind| world.layout.position(kind).is_none())
        {
            wanted.list_all(world, kind);
        }
        list_near(&interest.grid, wanted);
        true
    }

    fn gather(&self, Server { world, wanted, .. }: &mut Server, player: Player) {
        let Some(viewpoints) = &world.features.interest else {
            return;
        };
        let revealed = viewpoints
            .revealed(player.index())
            .iter()
            .filter(|entity| !entity.is_none());
        revealed
            .filter_map(|&entity| world.slot_of(entity).ok())
            .for_each(|slot| wanted.raise(slot, 1.0));
    }
}

/// Lists what is within the player's view, by how near it is, and just beyond that what may linger.
fn list_near(grid: &Grid, wanted: &mut Wanted) {
    let focus = <[f32; 3]>::from(wanted.view.centre);
    let radius = wanted.view.radius;
    let per_square_unit = 1.0 / (radius * radius);
    let weights = &mut wanted.weights;
    let listed = &mut *wanted.listed;
    let mut count = wanted.len;
    grid.search(focus, radius * LINGER, |points| {
        // About half of these are too far, unpredictably, so the loop has no branch on that.
        for point in points {
            let [x, y, z] = [0, 1, 2].map(|axis| point.at[axis] - focus[axis]);
            let far = (x * x + y * y + z * z) * per_square_unit;
            let is_near = far <= LINGER * LINGER;
            let weight = (NEAREST_WEIGHT - (NEAREST_WEIGHT - 1.0) * far).copysign(1.0 - far);
            weights[point.slot] = f32::from_bits(weight.to_bits() * u32::from(is_near));
            listed[count] = point.slot;
            count += usize::from(is_near);
        }
    });
    wanted.len = count;
}
