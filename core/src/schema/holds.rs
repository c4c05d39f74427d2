//! Whether a Rust type can stand for a field. It is worked out when compiling.

use super::description::{Field, Type};
use super::layers::Layer;
use super::shape::Digest;

/// What a Rust type can stand for.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Holds {
    Bool,
    Integer(i32, i32),
    Uint32,
    Int64,
    Uint64,
    Choice(usize),
    Reals(u8),
    Entity,
    Player,
    Text(usize),
    Bytes(usize),
    LongText,
    LongBytes,
    RootMotion,
    Trigger,
    Record(&'static [Field<'static>]),
    Array(&'static Holds, usize),
    List(&'static Holds, usize),
    Optional(&'static Holds),
}

impl Field<'_> {
    #[doc(hidden)]
    pub const fn fits(&self, mut holds: Holds) -> bool {
        let mut depth = self.layers.len();
        loop {
            // Arrays in a row count by their product, so `[[u8; 2]; 3]` suits `array(6)`.
            let mut described = 1_usize;
            let mut held = 1_usize;
            while depth > 0
                && let Layer::Array(len) = self.layers.get(depth - 1)
            {
                described = described.saturating_mul(len);
                depth -= 1;
            }
            while let Holds::Array(item, len) = holds {
                held = held.saturating_mul(len);
                holds = *item;
            }
            if described != held || depth == 0 {
                return described == held && self.element_fits(holds);
            }
            depth -= 1;
            holds = match (self.layers.get(depth), holds) {
                (Layer::List(capacity), Holds::List(item, room)) if capacity == room => *item,
                (Layer::Optional, Holds::Optional(item)) => *item,
                _ => return false,
            };
        }
    }

    const fn element_fits(&self, holds: Holds) -> bool {
        match (self.of, holds) {
            (Type::Bool | Type::Button, Holds::Bool)
            | (Type::Uint32, Holds::Uint32)
            | (Type::Int64, Holds::Int64)
            | (Type::Uint64, Holds::Uint64)
            | (Type::Real | Type::Angle, Holds::Reals(1))
            | (Type::Vec2, Holds::Reals(2))
            | (Type::Vec3, Holds::Reals(3))
            | (Type::Quat, Holds::Reals(4))
            | (Type::Entity, Holds::Entity)
            | (Type::Player, Holds::Player)
            | (Type::Trigger, Holds::Trigger)
            | (Type::RootMotion, Holds::RootMotion) => true,
            (Type::Integer(min, max), Holds::Integer(least, most)) => least <= min && max <= most,
            (Type::Integer(min, _), Holds::Uint32) => min >= 0,
            (Type::Choice(names), Holds::Choice(count)) => names.len() == count,
            (Type::Text(a), Holds::Text(b)) | (Type::Bytes(a), Holds::Bytes(b)) => a == b,
            (Type::Text(_), Holds::LongText) | (Type::Bytes(_), Holds::LongBytes) => self.is_long(),
            (Type::Record(a), Holds::Record(b)) => {
                Digest::new().fields(a).0 == Digest::new().fields(b).0
            }
            _ => false,
        }
    }
}
