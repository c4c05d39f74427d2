//! Whether a schema can work, and the hash by which two sides compare theirs.

use super::description::{Audience, Field, Type};
use super::layers::Layer;
use super::shape::{Digest, OWN_PICTURE, Part};
use super::sizes::QUEUED_CELLS;
use super::{Cell, Group, Predict, Schema, Shape};
use crate::{Entity, Error, Name, Path};

pub(crate) const MAX_CELLS: usize = 16_000;
const MAX_FIELDS: usize = 1024;
/// The most records that lie one inside the other.
const MAX_NESTING: usize = 8;
const MAX_RECORDS: usize = 255;
const MAX_ENTITIES: usize = 65_535;

impl Schema<'_> {
    /// Says what is wrong, if the schema cannot work. Making a server or a client does this too.
    pub fn check(&self) -> Result<(), Error> {
        Error::require(
            (1..=240).contains(&self.tick_rate),
            "the tick rate",
            "from 1 to 240",
        )?;
        let kinds = self.parts().filter(|part| part.group.is_kind()).count();
        Error::require(
            kinds <= Entity::MAX_KINDS,
            "the number of entity kinds and singletons",
            "at most 63",
        )?;
        Error::require(
            self.parts().count() <= MAX_RECORDS,
            "the number of records",
            "at most 255",
        )?;
        let entities = self
            .parts()
            .fold(0, |sum: usize, part| sum.saturating_add(part.capacity()));
        Error::require(
            entities <= MAX_ENTITIES,
            "the sum of all capacities",
            "at most 65,535",
        )?;

        for (index, part) in self.parts().enumerate() {
            let fault = |field: &str, problem| Error::Schema {
                record: Name::new(part.shape.name),
                field: tail(field),
                problem,
            };
            // The input goes by its role, so another record may have its name.
            let earlier = self
                .parts()
                .take(if part.group == Group::Input { 0 } else { index })
                .map(|it| it.shape.name);
            check_name(part.shape.name, earlier).map_err(|why| fault("", why))?;
            let within = Within {
                group: part.group,
                depth: 0,
                names: Path::new(""),
                path_len: 0,
            };
            check_fields(part.shape.fields, within)
                .map_err(|(path, why)| fault(path.as_str(), why))?;
            check_record(&part).map_err(|why| fault("", why))?;
        }
        Ok(())
    }

    /// A hash of all that reaches the wire or the simulation. Blends and tolerances do not.
    pub fn hash(&self) -> Result<u64, Error> {
        self.hash_with(|cell| cell)
    }

    /// The hash that it would have if `change` were made to each cell.
    pub(crate) fn hash_with(&self, change: fn(Cell) -> Cell) -> Result<u64, Error> {
        self.check()?;
        let mut digest = Digest::new().number(self.tick_rate);
        for part in self.parts() {
            // The input is the only one of its role, so each language may name it as it likes.
            digest = digest
                .number(part.group as u32)
                .name(if part.group == Group::Input {
                    ""
                } else {
                    part.shape.name
                });
            digest = digest
                .number(part.capacity() as u32)
                .number(part.predict() as u32);
            if part.shape.predict_within.is_some() {
                digest = digest.name("(predicted nearby)");
            }
            for field in part.fields().filter(|field| *field != OWN_PICTURE) {
                digest = hash_field(digest, &field, change);
            }
        }
        Ok(digest.0)
    }
}

fn hash_field(mut digest: Digest, field: &Field, change: fn(Cell) -> Cell) -> Digest {
    digest = digest
        .name(field.name)
        .number(field.of.code())
        .number(field.layers.elements() as u32);
    digest = digest.number(field.audience as u32);
    digest = digest.number(u32::from(field.latched) | u32::from(field.summed) << 1);
    // Arrays in a row count by their product, so a guard is told by how many elements it is around.
    let mut elements = 1;
    for layer in field.layers.iter() {
        if layer.guards() > 0 {
            let sort = if layer == Layer::Optional {
                "(optional)"
            } else {
                "(list)"
            };
            digest = digest
                .name(sort)
                .number(elements as u32)
                .number(layer.capacity() as u32);
        }
        elements *= layer.capacity();
    }
    match field.of {
        Type::Choice(names) => digest = names.iter().fold(digest, |digest, name| digest.name(name)),
        Type::Record(members) => {
            return members
                .iter()
                .fold(digest, |digest, member| hash_field(digest, member, change))
                .name("(end)");
        }
        _ => {}
    }
    for cell in (0..field.width())
        .filter_map(|part| Cell::new(field, part).ok())
        .map(change)
    {
        digest = digest.number(cell.min as u32).number(cell.max as u32);
        digest = digest
            .number(cell.precision.to_bits())
            .number(cell.coding(true).shift);
    }
    digest
}

/// The end of a path, which says most if not all of it fits a name.
fn tail(path: &str) -> Name {
    let fitting = (path.len().saturating_sub(Name::MAX)..).find_map(|start| path.get(start..));
    Name::new(fitting.unwrap_or_default())
}

fn check_name<'n>(
    name: &str,
    mut earlier: impl Iterator<Item = &'n str>,
) -> Result<(), &'static str> {
    if name.is_empty() || name.len() > Name::MAX {
        return Err("needs a name of 1 to 32 bytes");
    }
    let digest = Digest::new().name(name);
    if earlier.any(|other| Digest::new().name(other) == digest) {
        return Err("is a repeated name (letter case and underscores do not count)");
    }
    Ok(())
}

fn check_record(part: &Part) -> Result<(), &'static str> {
    if part.group == Group::Entity && part.capacity() == 0 {
        return Err("needs a capacity of at least 1");
    }
    let counted = part.fields().filter(|field| *field != OWN_PICTURE);
    let cells = counted.fold(0, |sum: usize, field| sum.saturating_add(field.cells()));
    match part.group {
        Group::Input | Group::Effect if cells > QUEUED_CELLS => {
            return Err("has more than 1,024 values");
        }
        _ if cells > MAX_CELLS => {
            return Err("has more than 16,000 values; a message can carry more as bytes");
        }
        _ => {}
    }
    let Shape {
        fields,
        predict_within,
        attachable,
        outlives_owner,
        ..
    } = part.shape;
    let position = fields
        .iter()
        .find(|field| field.position)
        .map(|field| field.of);
    let mut rotations = fields
        .iter()
        .filter(|field| field.rotation)
        .map(|field| (field.of, field.cells() / field.width().max(1)));
    let is_for_others = matches!(part.predict(), Predict::Everyone | Predict::WithInputs);
    Err(match (position, rotations.next(), rotations.next()) {
        _ if part.group != Group::Entity
            && (predict_within.is_some() || attachable || outlives_owner) =>
        {
            "has an option that only kinds of entity take"
        }
        _ if predict_within.is_some_and(|radius| !(radius > 0.0 && is_for_others)) => {
            "is predicted within a radius, which must be above zero, so everyone must predict it"
        }
        (None, ..) if attachable || predict_within.is_some_and(f32::is_finite) => {
            "needs a field that is marked as its position"
        }
        (_, None, _)
        | (Some(Type::Vec2), Some((Type::Angle, 1)), None)
        | (Some(Type::Vec3), Some((Type::Quat, 1)), None) => {
            return Ok(());
        }
        _ => {
            "can have one rotation: an angle beside a 2D position, or a quaternion beside a 3D one"
        }
    })
}

/// Where some fields are: in a record of that group, and within so many of its fields.
#[derive(Clone, Copy)]
struct Within {
    group: Group,
    depth: usize,
    /// The names of those fields, each with a dot, and the longest that a path through them can be.
    names: Path,
    path_len: usize,
}

/// An error has the names that lead to the field at fault.
fn check_fields(fields: &[Field], within: Within) -> Result<(), (Path, &'static str)> {
    for (index, field) in fields.iter().enumerate() {
        let indexed = field
            .layers
            .iter()
            .filter(|layer| *layer != Layer::Optional);
        let brackets =
            indexed.map(|layer| 3 + layer.capacity().saturating_sub(1).max(1).ilog10() as usize);
        let path_len = within.path_len + field.name.len() + brackets.sum::<usize>() + 1;
        let mut inner = Within {
            depth: within.depth + 1,
            path_len,
            ..within
        };
        inner.names.push(field.name);
        let earlier = &fields[..index.min(MAX_FIELDS)];
        let checked = match index {
            MAX_FIELDS.. => Err("is past the limit of 1,024 fields"),
            _ => check_name(field.name, earlier.iter().map(|other| other.name)),
        };
        checked
            .and_then(|()| check_structure(field, inner))
            .and_then(|()| check_field(within.group, field, earlier))
            .map_err(|why| (inner.names, why))?;
        inner.names.push(".");
        check_fields(field.members(), inner)?;
    }
    Ok(())
}

/// `within` includes the field itself.
fn check_structure(field: &Field, within: Within) -> Result<(), &'static str> {
    let is_plain = within.depth == 1 && field.is_flat();
    let is_single = is_plain && field.layers.len() == 0;
    let is_counted = matches!(field.of, Type::Button | Type::Trigger) || field.summed;
    Err(if field.is_too_deep {
        "has more than four arrays, lists and optionals around it"
    } else if within.depth > MAX_NESTING {
        "is inside more than eight records"
    } else if within.path_len >= Path::MAX {
        "has a path of more than 79 bytes"
    } else if field.layers.iter().any(|layer| layer == Layer::Array(0)) {
        "is an array of no elements"
    } else if field.layers.iter().any(|layer| layer == Layer::List(0)) {
        "is a list with no room"
    } else if (1..field.layers.len())
        .any(|at| [at - 1, at].map(|at| field.layers.get(at)) == [Layer::Optional; 2])
    {
        "is optional twice over"
    } else if field.of == Type::Record(&[]) {
        "is a record of no fields"
    } else if field.is_long() && !(within.group == Group::Message && is_single) {
        "holds over 4,092 bytes, which only a message's own field can"
    } else if !is_plain && is_counted {
        "is a button, a trigger or summed, so it cannot be in a record, a list or an optional"
    } else if !is_plain && (field.position || field.rotation) {
        "is the position or the rotation, so it cannot be in a record, a list or an optional"
    } else {
        return Ok(());
    })
}

fn check_field(group: Group, field: &Field, earlier: &[Field]) -> Result<(), &'static str> {
    let of_state = field.audience != Audience::All && group != Group::Input
        || field.rotation
        || field.notify
        || field.position
        || field.watch_precision.is_some();
    let problem = if group != Group::Input && field.of == Type::Button {
        "is a button, which only the input can have"
    } else if group != Group::Input && field.of == Type::Trigger {
        "is a trigger, which only the input can have"
    } else if group != Group::Input && field.summed {
        "is summed, which only a field of the input can be"
    } else if field.summed
        && (field.latched || !(field.of.is_real() || matches!(field.of, Type::Integer(..))))
    {
        "is summed, so it must be an integer, a real or a vector, and not latched"
    } else if group != Group::Input && field.latched {
        "is latched, which only a field of the input can be"
    } else if !group.is_kind() && of_state {
        "has an option that only fields of entities and singletons take"
    } else if field.position
        && !(matches!(field.of, Type::Vec2 | Type::Vec3) && field.layers.elements() == 1)
    {
        "is marked as the position, which must be one 2D or 3D vector"
    } else if field.position && earlier.iter().any(|other| other.position) {
        "is a second position"
    } else {
        if let Type::Choice(names) = field.of {
            (0..names.len()).try_for_each(|at| {
                check_name(names[at], names[..at].iter().copied())
                    .map_err(|_| "needs choices with distinct names of 1 to 32 bytes")
            })?;
        }
        return (0..field.width().min(4)).try_for_each(|part| Cell::new(field, part).map(drop));
    };
    Err(problem)
}
