//! What the game has said of each player's view. Work that fails takes that back.

use bytemuck::{Pod, Zeroable};

use crate::Entity;
use crate::server::ServerConfig;
use crate::storage::Storage;
use crate::world::{Undoable, World, WorldHooks};

/// From where a player's interest is measured, and how far it reaches.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Viewpoint {
    pub focus: [f32; 3],
    /// Whether the game chose `focus`. If not, it follows what the player owns.
    pub has_focus: u32,
    /// The entity that it follows instead, if any.
    pub follows: Entity,
    pub radius: f32,
}

pub(crate) struct Viewpoints<'a> {
    pub all: Undoable<'a, Viewpoint>,
    /// What each player is shown at any distance, among entities that are gone.
    revealed: Undoable<'a, Entity>,
    reveals: usize,
    /// The radius with which a player begins.
    radius: f32,
}

impl<'a> Viewpoints<'a> {
    pub const fn size(config: &ServerConfig) -> u64 {
        Undoable::<Viewpoint>::size(config.players)
            + Undoable::<Entity>::size(config.players.saturating_mul(config.reveals))
    }

    pub fn new(config: &ServerConfig, storage: &mut Storage<'a>) -> Self {
        Self {
            all: Undoable::new(config.players, storage),
            revealed: Undoable::new(config.players * config.reveals, storage),
            reveals: config.reveals,
            radius: config.radius,
        }
    }

    pub fn revealed(&self, row: usize) -> &[Entity] {
        &self.revealed[row * self.reveals..][..self.reveals]
    }

    pub fn revealed_mut(&mut self, row: usize) -> &mut [Entity] {
        &mut self.revealed.edit()[row * self.reveals..][..self.reveals]
    }
}

pub(super) struct InWorld;

impl WorldHooks for InWorld {
    fn join(&self, world: &mut World, row: usize) {
        if let Some(viewpoints) = &mut world.features.interest {
            viewpoints.all.edit()[row] = Viewpoint {
                radius: viewpoints.radius,
                ..Viewpoint::default()
            };
            viewpoints.revealed_mut(row).fill(Entity::NONE);
        }
        self.commit(world);
    }

    fn commit(&self, world: &mut World) {
        if let Some(viewpoints) = &mut world.features.interest {
            viewpoints.all.commit();
            viewpoints.revealed.commit();
        }
    }

    fn abort(&self, world: &mut World) {
        if let Some(viewpoints) = &mut world.features.interest {
            viewpoints.all.abort();
            viewpoints.revealed.abort();
        }
    }
}
