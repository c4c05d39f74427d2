//! What can be wrong with one field.

use super::cell::{FINEST_ANGLE_BITS, angle_step};
use super::description::{Audience, Blend, Field, Type};
use super::layers::Layer;
use super::shape::Digest;
use super::{Cell, Group};
use crate::storage::larger;
use crate::{Name, Path};

const MAX_FIELDS: usize = 1024;
/// The most records that lie one inside the other.
const MAX_NESTING: usize = 8;

type Problem = Option<&'static str>;

/// Where some fields are: in a record of that group, and within so many of its fields.
#[derive(Clone, Copy)]
pub(super) struct Within {
    group: Group,
    depth: usize,
    /// The names of those fields, each with a dot, and the longest that a path through them can be.
    names: Path,
    path_len: usize,
}

impl Within {
    pub const fn record(group: Group) -> Self {
        Self {
            group,
            depth: 0,
            names: Path::new(""),
            path_len: 0,
        }
    }

    const fn field(mut self, field: &Field) -> Self {
        self.depth += 1;
        self.names.push(field.name);
        self.path_len += field.name.len() + 1;
        let mut at = 0;
        while at < field.layers.len() {
            if let Layer::Array(len) | Layer::List(len) = field.layers.get(at) {
                self.path_len += "[0]".len() + larger(len.saturating_sub(1), 1).ilog10() as usize;
            }
            at += 1;
        }
        self
    }
}

/// The first problem, with the names that lead to the field that has it.
pub(super) const fn fault_in_fields(
    fields: &[Field],
    within: Within,
) -> Option<(Path, &'static str)> {
    let mut at = 0;
    while at < fields.len() {
        let field = &fields[at];
        let mut inner = within.field(field);
        if let Some(problem) = field_problem(field, fields.split_at(at).0, &inner) {
            return Some((inner.names, problem));
        }
        inner.names.push(".");
        if let Some(fault) = fault_in_fields(field.members(), inner) {
            return Some(fault);
        }
        at += 1;
    }
    None
}

/// `within` includes the field itself.
const fn field_problem(field: &Field, mut earlier: &[Field], within: &Within) -> Problem {
    if earlier.len() >= MAX_FIELDS {
        return Some("is past the limit of 1,024 fields");
    }
    let mut is_repeated = false;
    let mut follows_position = false;
    while let [other, rest @ ..] = earlier {
        is_repeated |= is_same_name(other.name, field.name);
        follows_position |= other.position;
        earlier = rest;
    }
    if let Some(problem) = name_problem(field.name, is_repeated) {
        Some(problem)
    } else if let Some(problem) = structure_problem(field, within) {
        Some(problem)
    } else if let Some(problem) = role_problem(field, within.group) {
        Some(problem)
    } else if field.position && follows_position {
        Some("is a second position")
    } else if let Some(problem) = type_problem(field) {
        Some(problem)
    } else if let Some(problem) = default_problem(field, within.group) {
        Some(problem)
    } else {
        option_problem(field)
    }
}

pub(super) const fn is_same_name(one: &str, other: &str) -> bool {
    Digest::new().name(one).0 == Digest::new().name(other).0
}

pub(super) const fn name_problem(name: &str, is_repeated: bool) -> Problem {
    if name.is_empty() || name.len() > Name::MAX {
        Some("needs a name of 1 to 32 bytes")
    } else if is_repeated {
        Some("is a repeated name (letter case and underscores do not count)")
    } else {
        None
    }
}

const fn structure_problem(field: &Field, within: &Within) -> Problem {
    let is_plain = within.depth == 1 && field.is_flat();
    let is_single = is_plain && field.layers.len() == 0;
    let is_counted = matches!(field.of, Type::Button | Type::Trigger) || field.summed;
    Some(if field.is_too_deep {
        "has more than four arrays, lists and optionals around it"
    } else if within.depth > MAX_NESTING {
        "is inside more than eight records"
    } else if within.path_len >= Path::MAX {
        "has a path of more than 79 bytes"
    } else if let Some(problem) = layer_problem(field) {
        problem
    } else if matches!(field.of, Type::Record([])) {
        "is a record of no fields"
    } else if field.is_long() && !(matches!(within.group, Group::Message) && is_single) {
        "holds over 4,092 bytes, which only a message's own field can"
    } else if !is_plain && is_counted {
        "is a button, a trigger or summed, so it cannot be in a record, a list or an optional"
    } else if !is_plain && (field.position || field.rotation) {
        "is the position or the rotation, so it cannot be in a record, a list or an optional"
    } else {
        return None;
    })
}

const fn layer_problem(field: &Field) -> Problem {
    let mut at = 0;
    while at < field.layers.len() {
        match field.layers.get(at) {
            Layer::Array(0) => return Some("is an array of no elements"),
            Layer::List(0) => return Some("is a list with no room"),
            Layer::Optional if at > 0 && matches!(field.layers.get(at - 1), Layer::Optional) => {
                return Some("is optional twice over");
            }
            _ => at += 1,
        }
    }
    None
}

/// Whether it suits a record of that group.
const fn role_problem(field: &Field, group: Group) -> Problem {
    let is_input = matches!(group, Group::Input);
    let is_number = field.of.is_real() || matches!(field.of, Type::Integer(..));
    let is_one_vector = matches!(field.of, Type::Vec2 | Type::Vec3) && field.layers.elements() == 1;
    let has_audience = !is_input && !matches!(field.audience, Audience::All);
    let is_state = has_audience
        || field.rotation
        || field.notify
        || field.position
        || field.watch_precision.is_some();
    Some(if !is_input && matches!(field.of, Type::Button) {
        "is a button, which only the input can have"
    } else if !is_input && matches!(field.of, Type::Trigger) {
        "is a trigger, which only the input can have"
    } else if !is_input && field.summed {
        "is summed, which only a field of the input can be"
    } else if field.summed && (field.latched || !is_number) {
        "is summed, so it must be an integer, a real or a vector, and not latched"
    } else if !is_input && field.latched {
        "is latched, which only a field of the input can be"
    } else if is_state && !group.is_kind() {
        "has an option that only fields of entities and singletons take"
    } else if field.position && !is_one_vector {
        "is marked as the position, which must be one 2D or 3D vector"
    } else {
        return None;
    })
}

/// Whether its type can have its range and precision.
const fn type_problem(field: &Field) -> Problem {
    Some(match (field.of, field.precision) {
        (Type::Integer(min, max), _) if min > max => "has a minimum above its maximum",
        (Type::Choice([]), _) => "has no names to choose from",
        (Type::Choice(names), _) if !are_fit_choices(names) => {
            "needs choices with distinct names of 1 to 32 bytes"
        }
        (Type::Quat, Some(step)) if step > 0.01 => "needs a precision of 0.01 or finer",
        (Type::Angle, Some(step)) if step.is_nan() || step < angle_step(FINEST_ANGLE_BITS) => {
            "needs a precision of at least 2^-20 of a turn"
        }
        (Type::Real | Type::Vec2 | Type::Vec3 | Type::Quat, Some(step))
            if !(step >= 1e-12 && step <= 1e12) =>
        {
            "needs a precision that is a positive number"
        }
        (of, step) if !of.is_rounded() && (step.is_some() || field.watch_precision.is_some()) => {
            "has a precision, which only reals, vectors, angles and quaternions take"
        }
        (of, _) if field.range.is_some() && !of.is_real() => {
            "has a range, which only reals and vectors take"
        }
        (of, _) if field.range.is_some() || matches!(of, Type::Quat) => {
            return range_problem(field);
        }
        _ => return None,
    })
}

const fn are_fit_choices(mut names: &[&str]) -> bool {
    while let [name, rest @ ..] = names {
        let mut at = 0;
        while at < rest.len() && !is_same_name(name, rest[at]) {
            at += 1;
        }
        if name_problem(name, at < rest.len()).is_some() {
            return false;
        }
        names = rest;
    }
    true
}

const fn range_problem(field: &Field) -> Problem {
    let cell = Cell::new(field, 0);
    let has_nan = matches!(field.range, Some((min, max)) if min.is_nan() || max.is_nan());
    let most = cell.steps().unsigned_abs();
    if has_nan || cell.min.unsigned_abs() > most || cell.max.unsigned_abs() > most {
        Some(
            "has a range that its precision cannot hold: at most 2^21 steps from zero, or 2^29 if the precision is a power of two",
        )
    } else if cell.min >= cell.max {
        Some("needs a range whose maximum is at least one step above its minimum")
    } else {
        None
    }
}

const fn default_problem(field: &Field, group: Group) -> Problem {
    /// A default is an `f32`, which holds every whole number up to here.
    const MOST_WHOLE: f32 = (1 << 24) as f32;
    if !field.has_default {
        return None;
    }
    let is_whole = matches!(
        field.of,
        Type::Bool | Type::Integer(..) | Type::Uint32 | Type::Choice(_)
    );
    if !is_whole && !field.of.is_real() && !matches!(field.of, Type::Angle) {
        return Some("has a default, which only numbers, vectors, booleans and choices take");
    }
    if matches!(group, Group::Input) || field.layers.guards() > 0 {
        return Some("has a default, which a list, an optional and the input cannot have");
    }
    let cell = Cell::new(field, 0);
    let (min, max) = match (field.range, field.of) {
        (Some(range), _) => range,
        (None, Type::Uint32) => (0.0, MOST_WHOLE),
        (None, _) if is_whole => (cell.min as f32, cell.max as f32),
        (None, _) => (f32::MIN, f32::MAX),
    };
    let mut axis = 0;
    while axis < field.width() {
        let value = field.default[axis];
        if !(value >= min && value <= max) {
            return Some("has a default that is outside its range");
        }
        if is_whole && (value.abs() >= MOST_WHOLE || value as i32 as f32 != value) {
            return Some("needs a default that is a whole number, and less than 2^24 from zero");
        }
        axis += 1;
    }
    None
}

const fn option_problem(field: &Field) -> Problem {
    let Cell {
        min,
        max,
        precision,
        ..
    } = Cell::new(field, 0);
    let blend_suits = match (field.blend, field.of) {
        (None | Some(Blend::Step), _)
        | (Some(Blend::Angle), Type::Angle)
        | (Some(Blend::Slerp), Type::Quat) => true,
        (Some(Blend::Linear | Blend::Hermite), of) => of.is_real(),
        _ => false,
    };
    Some(
        if matches!(field.watch_precision, Some(step) if !(step >= precision && step <= precision * 1e6))
        {
            "needs a watch precision from its precision up to a million times that"
        } else if field.tolerance.is_some()
            && !field.of.is_rounded()
            && !matches!(field.of, Type::Integer(..))
        {
            "cannot have a tolerance"
        } else if matches!(field.tolerance, Some(difference) if difference.is_nan() || difference < 0.0)
        {
            "needs a tolerance of zero or more"
        } else if !blend_suits {
            "has a blend that does not suit its type; only reals, vectors, angles and quaternions blend"
        } else if field.summed && (min > 0 || max < 0) {
            "is summed, so its range must include zero"
        } else {
            return None;
        },
    )
}
