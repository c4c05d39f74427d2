//! From a handle to its entity, and from there to where that is.

use core::iter::successors;

use super::{Anchors, World};
use crate::Entity;
use crate::ids::TableSlot;
use crate::schema::float;

impl World<'_> {
    /// The slot of an entity, living or not, by any of its names.
    pub(crate) fn find(&self, entity: Entity) -> Option<TableSlot> {
        let found = self.table.find(entity);
        if found.is_some() || !entity.is_client_made() {
            return found;
        }
        self.hooks.iter().find_map(|hooks| hooks.find(self, entity))
    }

    /// The handle that the entity has now, or else the one given.
    pub(crate) fn present_handle(&self, entity: Entity) -> Entity {
        let slot = entity.is_client_made().then(|| self.find(entity)).flatten();
        slot.map_or(entity, |slot| self.table.slots()[slot].id)
    }

    /// Whether a predicted reference means what the server's does. A spawn that died before any
    /// snapshot had it never learns its id, so it is taken for any entity that is not here.
    pub(crate) fn is_same_reference(&self, predicted: Entity, actual: Entity) -> bool {
        let predicted = self.present_handle(predicted);
        predicted == actual
            || predicted.is_client_made()
                && !actual.is_none()
                && !actual.is_client_made()
                && !self.contains(predicted)
                && !self.contains(actual)
    }

    /// What places the entity in that slot, if its kind is relative.
    #[inline]
    pub(crate) fn anchors_for(&self, at: TableSlot) -> Option<&'static dyn Anchors> {
        if !self.kind_at(at).is_relative() {
            return None;
        }
        self.hooks.iter().find_map(|hooks| hooks.anchors())
    }

    /// The entity from which the position of the one in that slot is measured, or none.
    #[inline]
    pub(crate) fn anchor(&self, at: TableSlot) -> Entity {
        self.anchors_for(at)
            .map_or(Entity::NONE, |anchors| anchors.anchor(self, at))
    }

    /// The slot, its anchor's, and so on. A client may have a circle for a moment, so there this
    /// need not end.
    pub(crate) fn chain(&self, at: TableSlot) -> impl Iterator<Item = TableSlot> + Clone {
        successors(Some(at), |&at| self.table.find(self.anchor(at)))
    }

    /// Where in the world the entity in that slot is, if its kind has a position.
    #[inline]
    pub(crate) fn position(&self, at: TableSlot) -> Option<[f32; 3]> {
        let kind = self.kind_at(at);
        let (first, axes) = self.layout.position(kind)?;
        if let Some(anchors) = self.anchors_for(at) {
            return Some(anchors.position(self, at).into());
        }
        let axis =
            |axis| float(self.table.words()[kind.table.word(first + axis, kind.table.index(at))]);
        Some([axis(0), axis(1), if axes == 3 { axis(2) } else { 0.0 }])
    }
}
