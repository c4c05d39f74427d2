//! Whether a schema can work, and the hash by which two sides compare theirs.

use super::field::{Audience, Field, Type};
use super::shape::{Digest, OWN_PICTURE, Part};
use super::{Cell, Group, Predict, Schema, Shape};
use crate::{Entity, Error, Name};

const MAX_CELLS: usize = 1024;
const MAX_RECORDS: usize = 255;
const MAX_ENTITIES: usize = 65_535;

impl Schema<'_> {
    /// Says what is wrong, if the schema cannot work. Making a server or a client does this too.
    pub fn check(&self) -> Result<(), Error> {
        Error::require((1..=240).contains(&self.tick_rate), "the tick rate", "from 1 to 240")?;
        let kinds = self.parts().filter(|part| part.group.is_kind()).count();
        Error::require(
            kinds <= Entity::MAX_KINDS,
            "the number of entity kinds and singletons",
            "at most 63",
        )?;
        Error::require(self.parts().count() <= MAX_RECORDS, "the number of records", "at most 255")?;
        let entities = self.parts().fold(0, |sum: usize, part| sum.saturating_add(part.capacity()));
        Error::require(entities <= MAX_ENTITIES, "the sum of all capacities", "at most 65,535")?;

        for (index, part) in self.parts().enumerate() {
            let fault = |field: &str, problem| Error::Schema {
                record: Name::new(part.shape.name),
                field: Name::new(field),
                problem,
            };
            let earlier = self.parts().take(index).map(|other| other.shape.name);
            check_name(part.shape.name, earlier)
                .and_then(|()| check_record(&part))
                .map_err(|why| fault("", why))?;
            for (index, field) in part.shape.fields.iter().enumerate() {
                let earlier = &part.shape.fields[..index];
                check_name(field.name, earlier.iter().map(|other| other.name))
                    .and_then(|()| check_field(part.group, field, earlier))
                    .map_err(|why| fault(field.name, why))?;
            }
        }
        Ok(())
    }

    /// A hash of all that reaches the wire or the simulation. Blends and tolerances do not.
    pub fn hash(&self) -> Result<u64, Error> {
        self.check()?;
        let mut digest = Digest::new().number(self.tick_rate);
        for part in self.parts() {
            // The input is the only one of its role, so each language may name it as it likes.
            digest = digest.number(part.group as u32).name(if part.group == Group::Input {
                ""
            } else {
                part.shape.name
            });
            digest = digest.number(part.capacity() as u32).number(part.predict() as u32);
            if part.shape.predict_within.is_some() {
                digest = digest.name("(predicted nearby)");
            }
            for field in part.fields().filter(|field| *field != OWN_PICTURE) {
                digest = digest.name(field.name).number(field.of.code()).number(field.count as u32);
                digest = digest.number(field.audience as u32);
                digest = digest.number(u32::from(field.latched) | u32::from(field.summed) << 1);
                if let Type::Choice(names) = field.of {
                    digest = names.iter().fold(digest, |digest, name| digest.name(name));
                }
                for cell in (0..field.width()).filter_map(|offset| Cell::new(&field, offset).ok()) {
                    digest = digest.number(cell.min as u32).number(cell.max as u32);
                    digest = digest.number(cell.precision.to_bits()).number(cell.coding(true).shift);
                }
            }
        }
        Ok(digest.0)
    }
}

fn check_name<'n>(name: &str, mut earlier: impl Iterator<Item = &'n str>) -> Result<(), &'static str> {
    if name.is_empty() || name.len() > Name::MAX {
        return Err("needs a name of 1 to 32 bytes");
    }
    if earlier.any(|other| Digest::new().name(other) == Digest::new().name(name)) {
        return Err("is a repeated name (letter case and underscores do not count)");
    }
    Ok(())
}

fn check_record(part: &Part) -> Result<(), &'static str> {
    if part.group == Group::Entity && part.capacity() == 0 {
        return Err("needs a capacity of at least 1");
    }
    if part
        .fields()
        .filter(|field| *field != OWN_PICTURE)
        .fold(0, |sum: usize, field| sum.saturating_add(field.cells()))
        > MAX_CELLS
    {
        return Err("has more than 1,024 values, which cannot fit a packet");
    }
    let Shape { fields, predict_within, attachable, outlives_owner, .. } = part.shape;
    let position = fields.iter().find(|field| field.position).map(|field| field.of);
    let mut rotations = fields.iter().filter(|field| field.rotation).map(|field| (field.of, field.count));
    let is_for_others = matches!(part.predict(), Predict::Everyone | Predict::WithInputs);
    Err(match (position, rotations.next(), rotations.next()) {
        _ if part.group != Group::Entity && (predict_within.is_some() || attachable || outlives_owner) => {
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
        _ => "can have one rotation: an angle beside a 2D position, or a quaternion beside a 3D one",
    })
}

fn check_field(group: Group, field: &Field, earlier: &[Field]) -> Result<(), &'static str> {
    let of_state = field.audience != Audience::All && group != Group::Input
        || field.rotation
        || field.notify
        || field.position
        || field.watch_precision.is_some();
    let problem = if field.count == 0 {
        "is an array of no elements"
    } else if group != Group::Input && field.of == Type::Button {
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
    } else if field.position && !(matches!(field.of, Type::Vec2 | Type::Vec3) && field.count == 1) {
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
        return (0..field.width()).try_for_each(|offset| Cell::new(field, offset).map(drop));
    };
    Err(problem)
}
