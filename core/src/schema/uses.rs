//! Which features a schema turns on.
//!
//! A [`Schema`] works this out as it is declared. For a `const` one the compiler then knows the
//! answer, and the linker drops every other feature.

use super::description::{Blend, Field, Type};
use super::shape::{Group, Part, Schema};
use super::sizes::Weight;

/// A set of the folders in `features`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Uses(u32);

impl Uses {
    pub const NONE: Self = Self(0);
    pub const ATTACHMENT: Self = Self(1);
    pub const BIG_MESSAGES: Self = Self(1 << 1);
    pub const BLENDING: Self = Self(1 << 2);
    pub const CHECKER: Self = Self(1 << 3);
    pub const EFFECTS: Self = Self(1 << 4);
    pub const INSTANT: Self = Self(1 << 5);
    pub const INTEREST: Self = Self(1 << 6);
    pub const LISTS: Self = Self(1 << 7);
    pub const LONG_HISTORY: Self = Self(1 << 8);
    pub const MESSAGES: Self = Self(1 << 9);
    pub const NEARBY_PREDICTION: Self = Self(1 << 10);
    pub const PREDICTED_SPAWNS: Self = Self(1 << 11);
    pub const QUATERNIONS: Self = Self(1 << 12);
    pub const RELAYED_INPUTS: Self = Self(1 << 13);
    pub const REWIND: Self = Self(1 << 14);
    pub const SHAPED_SMOOTHING: Self = Self(1 << 15);
    pub const WATCHED: Self = Self(1 << 16);

    #[inline(always)]
    pub const fn has(self, feature: Self) -> bool {
        self.0 & feature.0 != 0
    }

    #[inline(always)]
    pub const fn with(self, feature: Self, is_used: bool) -> Self {
        if is_used {
            Self(self.0 | feature.0)
        } else {
            self
        }
    }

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
    }

    const fn with_fields(mut self, mut fields: &[Field], group: Group) -> Self {
        while let [field, rest @ ..] = fields {
            self = self
                .with(
                    Self::BLENDING,
                    group.is_kind() && may_leave_a_straight_line(field),
                )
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
