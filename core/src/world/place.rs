use core::fmt;

use bytemuck::{Pod, Zeroable};

use crate::schema::{Cell, Kind, Layout};
use crate::time::{Tick, TickNumber};
use crate::{Entity, Name, Path};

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
    /// The way to the value, such as `pos.x` or `bag[3].count`. A list's own stands for its length.
    pub path: Path,
    /// It is in a record, a list or an optional.
    is_nested: bool,
}

/// A [`Place`] without its names.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Spot {
    pub tick: TickNumber,
    entity: Entity,
    kind: u16,
    /// Plus one, or zero for the entity's existence.
    cell: u16,
}

impl Spot {
    pub fn new(tick: TickNumber, entity: Entity, kind: &Kind, cell: Option<usize>) -> Self {
        Self {
            tick,
            entity,
            kind: kind.number() as u16,
            cell: cell.map_or(0, |at| at as u16 + 1),
        }
    }

    /// None for an entity's existence.
    pub fn cell<'l>(&self, layout: &'l Layout) -> Option<&'l Cell> {
        layout
            .cells(&layout.kinds()[usize::from(self.kind)])
            .get(usize::from(self.cell).checked_sub(1)?)
    }

    pub fn place(&self, layout: &Layout) -> Place {
        let kind = &layout.kinds()[usize::from(self.kind)];
        Place::new(
            layout,
            self.tick,
            self.entity,
            kind,
            usize::from(self.cell).checked_sub(1),
        )
    }
}

impl Place {
    /// With no `cell`, the entity's existence.
    pub(crate) fn new(
        layout: &Layout,
        tick: TickNumber,
        entity: Entity,
        kind: &Kind,
        cell: Option<usize>,
    ) -> Self {
        let field = Name::new("(exists)");
        let path = Path::new(field.as_str());
        let mut place = Self {
            tick: tick.0,
            entity,
            kind: layout.name(kind),
            field,
            part: 0,
            path,
            is_nested: false,
        };
        if let Some(at) = cell {
            let cell = &layout.cells(kind)[at];
            place.field = layout.field_name(kind, cell);
            place.part = (at - layout.field_start(kind, at)) as u16;
            place.path = layout.path(kind, at..=at);
            let has_members = place.path.has_members(place.field);
            place.is_nested = has_members || cell.is_guarded() || cell.item_cells > 0;
            if cell.width != 1 {
                place.path.push_axis(cell.axis);
            }
        }
        place
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "tick {}, {}, {}.", self.tick, self.entity, self.kind)?;
        if self.is_nested {
            write!(f, "{}", self.path)
        } else {
            write!(f, "{}[{}]", self.field, self.part)
        }
    }
}
