//! Which words of a schema turn which feature on.
//!
//! A [`Schema`] works this out as it is declared. For a `const` one the compiler then knows the
//! answer, and the linker drops every other feature.

use super::Uses;
use super::description::{Blend, Field, Type};
use super::shape::{Group, Part, Schema};
use super::sizes::Weight;

impl Uses {
    pub(super) const fn of(schema: &Schema) -> Self {
        let mut uses = Self::NONE;
        let mut number = 0;
        while let Some(part) = schema.part(number) {
            uses = uses
                .with_record(&part)
                .with_fields(part.shape.fields, part.group);
            number += 1;
        }
        uses
    }

    const fn with_record(self, part: &Part) -> Self {
        let weight = Weight::of(part);
        self.with(Self::ATTACHMENT, part.shape.attachable)
            .with(Self::BIG_MESSAGES, weight.is_big())
            .with(Self::EFFECTS, matches!(part.group, Group::Effect))
            .with(Self::LISTS, weight.is_sparse())
            .with(Self::MESSAGES, matches!(part.group, Group::Message))
            .with(Self::NEARBY_PREDICTION, part.is_switchable())
            .with(Self::RELAYED_INPUTS, part.relays_input())
            .with(Self::REWIND, part.carries_drawn_time())
            .with(Self::UNRELIABLE, part.shape.unreliable)
    }

    const fn with_fields(mut self, mut fields: &[Field], group: Group) -> Self {
        while let [field, rest @ ..] = fields {
            self = self
                .with(
                    Self::BLENDING,
                    group.is_kind() && may_leave_a_straight_line(field),
                )
                .with(Self::DEFAULTS, field.has_default)
                .with(Self::INTEREST, field.position)
                .with(Self::LISTS, field.layers.guards() > 0)
                .with(Self::QUATERNIONS, matches!(field.of, Type::Quat))
                .with(Self::WATCHED, field.notify)
                .with_fields(field.members(), group);
            fields = rest;
        }
        self
    }
}

/// Whether a straight line between two counts can be the wrong way to draw the field.
const fn may_leave_a_straight_line(field: &Field) -> bool {
    let turns = matches!(field.of, Type::Angle | Type::Quat);
    let curves = matches!(field.blend, Some(Blend::Hermite));
    let is_unbounded = field.of.is_real() && field.range.is_none();
    turns || curves || is_unbounded || field.layers.guards() > 0
}
