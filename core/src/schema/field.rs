//! The types that a field can have. [`record!`](crate::record) brings these functions into scope.

use super::description::Type;
pub use super::description::{Audience, Blend, Field};
use super::shape::Shape;

/// True or false, as a `bool`. In an input it is held until the next input says otherwise.
pub const fn boolean() -> Field<'static> {
    Field::of(Type::Bool)
}

/// An input's `bool` that the step sees as true exactly once for each change from false to true.
pub const fn button() -> Field<'static> {
    Field::of(Type::Button)
}

/// An input's key, as a [`Trigger`](crate::Trigger). Each frame says whether it is down, and the
/// step sees each press and each release exactly once, and whether it is held.
pub const fn trigger() -> Field<'static> {
    Field::of(Type::Trigger)
}

/// A whole number from `min` to `max`, as an `i32` or any smaller integer that holds them.
pub const fn integer(min: i32, max: i32) -> Field<'static> {
    Field::of(Type::Integer(min, max))
}

/// Any `u32`.
pub const fn uint32() -> Field<'static> {
    Field::of(Type::Uint32)
}

/// Any `i64`.
pub const fn int64() -> Field<'static> {
    Field::of(Type::Int64)
}

/// Any `u64`, such as an account's id.
pub const fn uint64() -> Field<'static> {
    Field::of(Type::Uint64)
}

/// One of `names`, as an enum from [`choice!`](crate::choice).
pub const fn choice<'a>(names: &'a [&'a str]) -> Field<'a> {
    Field::of(Type::Choice(names))
}

/// An `f32`. By default it moves in steps of 1/16,384, and holds any finite value; from a client,
/// ±32,768.
pub const fn real() -> Field<'static> {
    Field::of(Type::Real)
}

/// A [`Vec2`](crate::Vec2), each axis like a [`real`].
pub const fn vec2() -> Field<'static> {
    Field::of(Type::Vec2)
}

/// A [`Vec3`](crate::Vec3), each axis like a [`real`].
pub const fn vec3() -> Field<'static> {
    Field::of(Type::Vec3)
}

/// Radians as an `f32`, wrapped to between −π and π. By default a turn has 65,536 steps.
pub const fn angle() -> Field<'static> {
    Field::of(Type::Angle)
}

/// A [`Quat`](crate::Quat), kept at unit length.
pub const fn quat() -> Field<'static> {
    Field::of(Type::Quat)
}

/// A reference to an [`Entity`](crate::Entity), or to none.
pub const fn entity() -> Field<'static> {
    Field::of(Type::Entity)
}

/// A player or none, as an `Option<Player>`. In an entity it becomes none once they have left.
pub const fn player() -> Field<'static> {
    Field::of(Type::Player)
}

/// The fields of another struct from [`record!`](crate::record): `record(Item::SHAPE)`.
pub const fn record(shape: Shape) -> Field {
    Field::of(Type::Record(shape.fields))
}

/// Up to `bytes` bytes of UTF-8, as a [`Text`](crate::Text). Over 4,092 are for messages, and may
/// be a `String`.
pub const fn text(bytes: usize) -> Field<'static> {
    Field::of(Type::Text(bytes))
}

/// Up to `bytes` bytes, as [`Bytes`](crate::Bytes). Over 4,092 are for messages, and may be a
/// `Vec<u8>`.
pub const fn bytes(bytes: usize) -> Field<'static> {
    Field::of(Type::Bytes(bytes))
}

/// Progress along a curve, as a [`RootMotion`](crate::RootMotion).
pub const fn root_motion() -> Field<'static> {
    Field::of(Type::RootMotion)
}
