//! Whether a schema can work. All of this is `const`, so that the compiler can do it for a `const`
//! schema.

use super::check_field::{Within, fault_in_fields, is_same_name, name_problem};
use super::description::{Field, Type};
use super::shape::Part;
use super::sizes::{QUEUED_CELLS, Weight};
use super::{Group, Predict, Schema, Shape};
use crate::{Entity, Error, Name};

const MAX_CELLS: usize = 16_000;
const MAX_RECORDS: usize = 255;
const MAX_ENTITIES: usize = 65_535;
/// The compiler gives up on a constant that takes long. Beyond so many names and cells, the check
/// waits for run time.
const QUICK: usize = 300;

impl Schema<'_> {
    pub(super) const fn is_quick_to_check(&self) -> bool {
        let mut effort = 0_usize;
        let mut number = 0;
        while let Some(part) = self.part(number) {
            effort = effort
                .saturating_add(1)
                .saturating_add(effort_for(part.shape.fields));
            number += 1;
        }
        effort <= QUICK
    }

    /// The first thing that is wrong with it.
    pub(super) const fn fault(&self) -> Option<Error> {
        if let Some((name, expected)) = self.passed_limit() {
            return Some(Error::Setting { name, expected });
        }
        let mut number = 0;
        while let Some(part) = self.part(number) {
            let record = Name::new(part.shape.name);
            let whole = Name::new("");
            if let Some(problem) = name_problem(part.shape.name, self.is_repeated(number, &part)) {
                return Some(Error::Schema {
                    record,
                    field: whole,
                    problem,
                });
            }
            if let Some((path, problem)) =
                fault_in_fields(part.shape.fields, Within::record(part.group))
            {
                return Some(Error::Schema {
                    record,
                    field: path.tail(),
                    problem,
                });
            }
            if let Some(problem) = record_problem(&part) {
                return Some(Error::Schema {
                    record,
                    field: whole,
                    problem,
                });
            }
            number += 1;
        }
        None
    }

    const fn passed_limit(&self) -> Option<(&'static str, &'static str)> {
        let mut records = 0;
        let mut kinds = 0;
        let mut entities = 0_usize;
        while let Some(part) = self.part(records) {
            records += 1;
            kinds += part.group.is_kind() as usize;
            entities = entities.saturating_add(part.capacity());
        }
        Some(if self.tick_rate < 1 || self.tick_rate > 240 {
            ("the tick rate", "from 1 to 240")
        } else if kinds > Entity::MAX_KINDS {
            ("the number of entity kinds and singletons", "at most 63")
        } else if records > MAX_RECORDS {
            ("the number of records", "at most 255")
        } else if entities > MAX_ENTITIES {
            ("the sum of all capacities", "at most 65,535")
        } else {
            return None;
        })
    }

    /// Whether a record before that `number` has the same name. The input goes by its role, so it
    /// may.
    const fn is_repeated(&self, mut number: usize, part: &Part) -> bool {
        while number > 0 && !matches!(part.group, Group::Input) {
            number -= 1;
            if let Some(earlier) = self.part(number)
                && is_same_name(earlier.shape.name, part.shape.name)
            {
                return true;
            }
        }
        false
    }
}

const fn effort_for(mut fields: &[Field]) -> usize {
    let mut effort = 0_usize;
    while let [field, rest @ ..] = fields {
        let own = match field.of {
            Type::Choice(names) => names.len(),
            Type::Record(members) => effort_for(members),
            _ => field.width(),
        };
        effort = effort.saturating_add(own);
        fields = rest;
    }
    effort
}

const fn record_problem(part: &Part) -> Option<&'static str> {
    let Shape {
        fields,
        predict_within,
        attachable,
        outlives_owner,
        ..
    } = part.shape;
    let mut cells = 0_usize;
    let mut at = 0;
    while let Some(field) = part.counted_field(at) {
        cells = cells.saturating_add(field.cells());
        at += 1;
    }
    let is_entity = matches!(part.group, Group::Entity);
    let is_for_others = matches!(part.predict(), Predict::Everyone | Predict::WithInputs);
    let needs_position = attachable || matches!(predict_within, Some(radius) if radius.is_finite());
    let position = position_among(fields);
    Some(if is_entity && part.capacity() == 0 {
        "needs a capacity of at least 1"
    } else if matches!(part.group, Group::Input | Group::Effect) && cells > QUEUED_CELLS {
        "has more than 1,024 values"
    } else if cells > MAX_CELLS {
        "has more than 16,000 values; a message can carry more as bytes"
    } else if !is_entity && (predict_within.is_some() || attachable || outlives_owner) {
        "has an option that only kinds of entity take"
    } else if part.shape.unreliable && !matches!(part.group, Group::Message) {
        "is unreliable, which only a message can be"
    } else if part.shape.unreliable && Weight::of(part).is_big() {
        "is unreliable, so it must fit one packet"
    } else if matches!(predict_within, Some(radius) if !(radius > 0.0 && is_for_others)) {
        "is predicted within a radius, which must be above zero, so everyone must predict it"
    } else if needs_position && position.is_none() {
        "needs a field that is marked as its position"
    } else if !do_rotations_suit(fields, position) {
        "can have one rotation: an angle beside a 2D position, or a quaternion beside a 3D one"
    } else {
        return None;
    })
}

const fn position_among<'f>(mut fields: &[Field<'f>]) -> Option<Type<'f>> {
    while let [field, rest @ ..] = fields {
        if field.position {
            return Some(field.of);
        }
        fields = rest;
    }
    None
}

const fn do_rotations_suit(mut fields: &[Field], mut position: Option<Type>) -> bool {
    while let [field, rest @ ..] = fields {
        if field.rotation {
            // The first rotation uses up the position, so a second one suits nothing.
            let suits = matches!(
                (position.take(), field.of),
                (Some(Type::Vec2), Type::Angle) | (Some(Type::Vec3), Type::Quat)
            );
            if !suits || field.cells() != field.width() {
                return false;
            }
        }
        fields = rest;
    }
    true
}
