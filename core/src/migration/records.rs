//! Matches the records of two schemas.

use alloc::vec::Vec;

use super::change::{Change, name_of, unconvertible};
use super::fields::{Matcher, is_same_name};
use super::moves::Conversion;
use crate::ids::SlotNumber;
use crate::schema::shape::Part;
use crate::schema::{Group, Kind, Layout, Sizes};
use crate::storage::Storage;
use crate::{Entity, Error, Name, Schema};

impl Schema<'_> {
    /// What happens to a save or a recording of the `earlier` schema when it is opened with this
    /// one. A change that no value could survive is an error that names the field.
    pub fn changes_since(&self, earlier: &Schema) -> Result<Vec<Change>, Error> {
        Ok(Migration::new(earlier, self)?.changes)
    }
}

pub(crate) struct Migration {
    pub old: Layout<'static>,
    pub new: Layout<'static>,
    /// For each of the old records, unless it was removed.
    pub(super) conversions: Vec<Option<Conversion>>,
    changes: Vec<Change>,
}

/// As a server has it.
fn layout_of(schema: &Schema) -> Result<Layout<'static>, Error> {
    let hash = schema.hash()?;
    let sizes = &Sizes::new(schema, true, usize::MAX, 0);
    let mut layout = Layout::new(sizes, &mut Storage::Heap);
    layout.compile(schema, hash, sizes);
    Ok(layout)
}

fn is_same_record(a: &Part, b: &Part) -> bool {
    a.group == b.group && (a.group == Group::Input || is_same_name(a.shape.name, b.shape.name))
}

impl Migration {
    pub fn new(earlier: &Schema, later: &Schema) -> Result<Self, Error> {
        let (old, new) = (layout_of(earlier)?, layout_of(later)?);
        if old.tick_rate != new.tick_rate {
            let problem = "is not the one that was stored";
            return Err(unconvertible(
                Name::new("the tick rate"),
                Name::new(""),
                problem,
            ));
        }
        let mut changes = Vec::new();
        let mut conversions = Vec::new();
        for (from, kind) in earlier.parts().zip(old.records()) {
            let mut records = later.parts().zip(new.records());
            let Some((to, target)) = records.find(|(to, _)| is_same_record(&from, to)) else {
                changes.push(Change::Removed(name_of(&from).into()));
                conversions.push(None);
                continue;
            };
            let matcher = Matcher::new(old.cells(kind), new.cells(target), &mut changes);
            conversions.push(Some(Conversion {
                record: target.number(),
                moves: matcher.record(&from, &to)?,
            }));
        }
        let added = later
            .parts()
            .filter(|to| !earlier.parts().any(|from| is_same_record(&from, to)));
        changes.extend(added.map(|part| Change::Added(name_of(&part).into())));
        Ok(Self {
            old,
            new,
            conversions,
            changes,
        })
    }

    /// Whether the two have nothing in common but that each has an input.
    pub fn is_of_another_game(&self) -> bool {
        let records = &self.conversions[..self.conversions.len() - 1];
        !records.is_empty() && records.iter().all(Option::is_none)
    }

    /// What has become of an old record.
    pub fn target(&self, record: usize) -> Option<&Kind> {
        Some(&self.new.records()[self.conversions.get(record)?.as_ref()?.record])
    }

    /// A handle holds its slot, which moves if an earlier kind's capacity changes.
    pub fn handle(&self, old: Entity) -> Entity {
        let moved = || {
            let mut kinds = self.old.kinds().iter();
            let kind = kinds.find(|kind| kind.table.slots().contains(&old.slot()))?;
            let index = old.slot().get() - kind.table.slot(0).get();
            let target = self
                .target(kind.number())
                .filter(|it| index < it.table.len())?;
            Some(old.moved_to(target.table.slot(index)))
        };
        old.is_server_made()
            .then(moved)
            .flatten()
            .unwrap_or_default()
    }

    /// A predicted spawn's key holds the number of its kind.
    pub fn key(&self, kind: &Kind, key: Entity) -> Entity {
        let is_same = self
            .target(kind.number())
            .is_some_and(|it| it.number() == kind.number());
        if is_same { key } else { Entity::NONE }
    }

    /// For a living entity that is beyond its kind's new capacity.
    pub fn lacks_room(&self, target: &Kind) -> Error {
        let problem = "has a capacity that is too small for what was stored";
        unconvertible(self.new.name(target), Name::new(""), problem)
    }
}
