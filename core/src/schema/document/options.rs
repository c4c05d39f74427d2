//! The types and options of fields and kinds, by name.

use crate::named::{Named, named};
use crate::schema::Type;
use crate::{Audience, Blend, Field, Predict, Shape};

named! {
    Type<'_> {
        Bool = "boolean", Button = "button", Integer = "integer", Choice = "choice", Real = "real", Vec2 = "vec2",
        Vec3 = "vec3", Angle = "angle", Quat = "quat", Entity = "entity", Text = "text", Bytes = "bytes",
        RootMotion = "root_motion", Trigger = "trigger", Uint32 = "uint32", Int64 = "int64", Uint64 = "uint64",
        Player = "player", Record = "record",
    }
    Audience { All = "all", Owner = "owner", Server = "server", Team = "team" }
    Blend { Linear = "linear", Hermite = "hermite", Angle = "angle", Slerp = "slerp", Step = "step" }
    Predict { Owner = "owner", Everyone = "everyone", Nobody = "nobody", WithInputs = "with_inputs" }
    Group {
        Entities = "entities", Singletons = "singletons", Messages = "messages", Effects = "effects", Input = "input",
    }
}

/// The types that a field can have.
pub struct FieldType;

impl FieldType {
    /// Their names.
    pub const NAMES: &[&str] = Type::NAMES;

    /// Each type, with `numbers` as its arguments if it has any.
    pub(crate) fn all(numbers: [i64; 2]) -> [Type<'static>; Self::NAMES.len()] {
        let [a, b] = numbers.map(|number| number.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
        let bytes = a.max(0) as usize;
        use Type::*;
        [
            Bool,
            Button,
            Integer(a, b),
            Choice(&[""]),
            Real,
            Vec2,
            Vec3,
            Angle,
            Quat,
            Entity,
            Text(bytes),
            Bytes(bytes),
            RootMotion,
            Trigger,
            Uint32,
            Int64,
            Uint64,
            Player,
            Record(&[]),
        ]
    }
}

/// Puts a layer of some length around a field.
type Wrap = for<'a> fn(Field<'a>, usize) -> Field<'a>;

/// What can be put around a field: its name, that of its length if it has one, and how.
pub const LAYERS: [(&str, Option<&str>, Wrap); 3] = [
    ("array", Some("length"), |field, length| field.array(length)),
    ("list", Some("capacity"), |field, capacity| {
        field.list(capacity)
    }),
    ("optional", None, |field, _| field.optional()),
];

impl Field<'_> {
    /// The numbers for a [`Form::Axes`], if they are as many as this vector has axes.
    #[doc(hidden)]
    pub fn axes(&self, numbers: &[f32]) -> Option<[f32; 3]> {
        match (self.of, numbers) {
            (Type::Vec2, &[x, y]) => Some([x, y, 0.0]),
            (Type::Vec3, &[x, y, z]) => Some([x, y, z]),
            _ => None,
        }
    }
}

/// What an option of a field takes.
#[derive(Clone, Copy)]
pub enum Form {
    /// Nothing: it is switched on.
    Flag(for<'a> fn(Field<'a>) -> Field<'a>),
    /// A number.
    Number(for<'a> fn(Field<'a>, f32) -> Field<'a>),
    /// The least and the greatest number.
    Range(for<'a> fn(Field<'a>, f32, f32) -> Field<'a>),
    /// A number for each axis.
    Axes(for<'a> fn(Field<'a>, [f32; 3]) -> Field<'a>),
    /// One of these names, by its index.
    OneOf(
        &'static [&'static str],
        for<'a> fn(Field<'a>, usize) -> Field<'a>,
    ),
}

const AUDIENCES: [Audience; Audience::NAMES.len()] = [
    Audience::All,
    Audience::Owner,
    Audience::Server,
    Audience::Team,
];
const BLENDS: [Blend; Blend::NAMES.len()] = [
    Blend::Linear,
    Blend::Hermite,
    Blend::Angle,
    Blend::Slerp,
    Blend::Step,
];
const PREDICTORS: [Predict; Predict::NAMES.len()] = [
    Predict::Owner,
    Predict::Everyone,
    Predict::Nobody,
    Predict::WithInputs,
];

/// The options that a field can have, by name.
pub const FIELD_OPTIONS: &[(&str, Form)] = &[
    (
        "audience",
        Form::OneOf(Audience::NAMES, |field, index| {
            field.audience(AUDIENCES[index])
        }),
    ),
    ("latched", Form::Flag(|field| field.latched())),
    ("summed", Form::Flag(|field| field.summed())),
    ("watched", Form::Flag(|field| field.watched())),
    (
        "precision",
        Form::Number(|field, step| field.precision(step)),
    ),
    (
        "watch_precision",
        Form::Number(|field, step| field.watch_precision(step)),
    ),
    (
        "tolerance",
        Form::Number(|field, difference| field.tolerance(difference)),
    ),
    (
        "blend",
        Form::OneOf(Blend::NAMES, |field, index| field.blend(BLENDS[index])),
    ),
    (
        "range",
        Form::Range(|field, min, max| field.range(min, max)),
    ),
    ("position", Form::Flag(|field| field.position())),
    ("rotation", Form::Flag(|field| field.rotation())),
    (
        "default",
        Form::Axes(|field, axes| field.default_axes(axes)),
    ),
];

/// The role of a record, in the order in which records are numbered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[allow(missing_docs, reason = "as the schema's lists are named")]
pub enum Group {
    Entities,
    Singletons,
    Messages,
    Effects,
    Input,
}

impl Group {
    /// All of them, in order.
    pub const ALL: [Self; Self::NAMES.len()] = [
        Self::Entities,
        Self::Singletons,
        Self::Messages,
        Self::Effects,
        Self::Input,
    ];
}

/// What a kind can be given beside its fields.
#[derive(Clone, Copy, Default, Debug)]
#[allow(missing_docs, reason = "as the methods of a shape are named")]
pub struct KindOptions {
    pub capacity: Option<usize>,
    /// An index into [`Predict`]'s names.
    pub predict: Option<usize>,
    pub predict_within: Option<f32>,
    pub attachable: bool,
    pub outlives_owner: bool,
    pub unreliable: bool,
}

impl KindOptions {
    pub(crate) fn apply(self, mut shape: Shape) -> Shape {
        shape = self
            .capacity
            .map_or(shape, |capacity| shape.capacity(capacity));
        shape = self
            .predict
            .map_or(shape, |index| shape.predict(PREDICTORS[index]));
        shape = self
            .predict_within
            .map_or(shape, |radius| shape.predict_within(radius));
        Shape {
            attachable: self.attachable,
            outlives_owner: self.outlives_owner,
            unreliable: self.unreliable,
            ..shape
        }
    }
}

#[cfg(test)]
#[test]
fn each_list_is_in_the_order_of_its_names() {
    fn check<T: Named>(all: &[T]) {
        assert!(all.iter().map(Named::index).eq(0..T::NAMES.len()));
    }
    check(&FieldType::all([0; 2]));
    check(&AUDIENCES);
    check(&BLENDS);
    check(&PREDICTORS);
    check(&Group::ALL);
}
