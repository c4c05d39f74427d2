use core::fmt;

use crate::schema::{Cell, Kind, Layout};
use crate::time::{Tick, TickNumber};
use crate::{Entity, Name};

/// One value at one tick.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Place {
    /// The tick whose result is meant.
    pub tick: Tick,
    /// The entity or singleton.
    pub entity: Entity,
    /// Its kind.
    pub kind: Name,
    /// The field. `(exists)` stands for the entity itself, with 1 for alive and 0 for not.
    pub field: Name,
    /// Which of the field's numbers: the axis of a vector, counted on through an array.
    pub part: u16,
}

impl Place {
    /// With no `cell`, the entity's existence.
    pub(crate) fn new(
        layout: &Layout,
        tick: TickNumber,
        entity: Entity,
        kind: &Kind,
        cell: Option<&Cell>,
    ) -> Self {
        let field = cell.map_or(Name::new("(exists)"), |cell| layout.field_name(kind, cell));
        Self {
            tick: tick.0,
            entity,
            kind: layout.name(kind),
            field,
            part: cell.map_or(0, |cell| cell.offset),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "tick {}, {}, {}.{}[{}]", self.tick, self.entity, self.kind, self.field, self.part)
    }
}
