//! What the running loops over entities remember.

use crate::Entity;
use crate::schema::Sizes;
use crate::storage::stored;

/// What has happened to the entity that the innermost loop is visiting.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    pub entity: Entity,
    /// A write by its handle has changed its pose.
    pub was_moved: bool,
}

stored! {
    pub(crate) struct Visits(sizes: &Sizes) {
        slices {
            /// One entity's words.
            pub(super) scratch: [i32; sizes.entity_cells],
        }
        fixed {
            /// How many loops are running, one inside the other. Between two updates none is.
            pub depth: u32 = 0,
            pub(super) innermost: Visit = Visit::default(),
            /// Counts the structs that were written over living entities.
            pub(super) writes: u32 = 0,
        }
    }
}
