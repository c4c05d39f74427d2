//! A schema that is built at run time, from names and numbers.

use alloc::string::String;
use alloc::vec::Vec;

use super::names::{Named, named};
use crate::schema::Type;
use crate::{Audience, Blend, Error, Field, Predict, Schema, Shape};

named! {
    Type<'_> {
        Bool = "boolean", Button = "button", Integer = "integer", Choice = "choice", Real = "real", Vec2 = "vec2",
        Vec3 = "vec3", Angle = "angle", Quat = "quat", Entity = "entity", Text = "text", Bytes = "bytes",
        RootMotion = "root_motion", Trigger = "trigger",
    }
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
    fn all(numbers: [i64; 2]) -> [Type<'static>; Self::NAMES.len()] {
        let [a, b] = numbers.map(|number| number.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
        let bytes = a.max(0) as usize;
        use Type::*;
        [
            Bool,
            Button,
            Integer(a, b),
            Choice(&[]),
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
        ]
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
    /// One of these names, by its index.
    OneOf(&'static [&'static str], for<'a> fn(Field<'a>, usize) -> Field<'a>),
}

const AUDIENCES: [Audience; Audience::NAMES.len()] = [Audience::All, Audience::Owner, Audience::Server];
const BLENDS: [Blend; Blend::NAMES.len()] =
    [Blend::Linear, Blend::Hermite, Blend::Angle, Blend::Slerp, Blend::Step];
const PREDICTORS: [Predict; Predict::NAMES.len()] =
    [Predict::Owner, Predict::Everyone, Predict::Nobody, Predict::WithInputs];

/// The options that a field can have, by name.
pub const FIELD_OPTIONS: &[(&str, Form)] = &[
    ("audience", Form::OneOf(Audience::NAMES, |field, index| field.audience(AUDIENCES[index]))),
    ("latched", Form::Flag(|field| field.latched())),
    ("summed", Form::Flag(|field| field.summed())),
    ("watched", Form::Flag(|field| field.watched())),
    ("precision", Form::Number(|field, step| field.precision(step))),
    ("watch_precision", Form::Number(|field, step| field.watch_precision(step))),
    ("tolerance", Form::Number(|field, difference| field.tolerance(difference))),
    ("blend", Form::OneOf(Blend::NAMES, |field, index| field.blend(BLENDS[index]))),
    ("range", Form::Range(|field, min, max| field.range(min, max))),
    ("position", Form::Flag(|field| field.position())),
    ("rotation", Form::Flag(|field| field.rotation())),
];

/// The role of a record, in the order in which records are numbered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    pub const ALL: [Self; Self::NAMES.len()] =
        [Self::Entities, Self::Singletons, Self::Messages, Self::Effects, Self::Input];
}

struct OwnedField {
    name: String,
    choices: Vec<String>,
    /// Without the two above.
    field: Field<'static>,
}

/// What a kind can be given beside its fields.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "as the methods of a shape are named")]
pub struct KindOptions {
    pub capacity: Option<usize>,
    /// An index into [`Predict`]'s names.
    pub predict: Option<usize>,
    pub predict_within: Option<f32>,
    pub attachable: bool,
    pub outlives_owner: bool,
}

impl KindOptions {
    fn apply(self, mut shape: Shape) -> Shape {
        shape = self.capacity.map_or(shape, |capacity| shape.capacity(capacity));
        shape = self.predict.map_or(shape, |index| shape.predict(PREDICTORS[index]));
        shape = self.predict_within.map_or(shape, |radius| shape.predict_within(radius));
        shape = if self.attachable { shape.attachable() } else { shape };
        if self.outlives_owner { shape.outlives_owner() } else { shape }
    }
}

struct OwnedRecord {
    group: Group,
    name: String,
    options: KindOptions,
    fields: Vec<OwnedField>,
}

/// A schema that owns its names.
pub struct OwnedSchema {
    tick_rate: u32,
    records: Vec<OwnedRecord>,
}

impl OwnedSchema {
    /// One with no record yet.
    pub fn new(tick_rate: u32) -> Self {
        Self { tick_rate, records: Vec::new() }
    }

    /// How many records it has.
    pub fn records(&self) -> usize {
        self.records.len()
    }

    /// Adds a record. They must come in the order of their groups.
    pub fn add_record(&mut self, group: Group, name: &str, options: KindOptions) {
        self.records.push(OwnedRecord { group, name: name.into(), options, fields: Vec::new() });
    }

    /// Adds a field to the last record, and returns it for its options. `of` indexes [`FieldType::NAMES`].
    /// `numbers` are the limits of an integer, or the length of text or bytes.
    pub fn add_field(
        &mut self,
        name: &str,
        of: usize,
        numbers: [i64; 2],
        choices: Vec<String>,
    ) -> &mut Field<'static> {
        let fields = &mut self.records.last_mut().expect("a record comes before its fields").fields;
        fields.push(OwnedField { name: name.into(), choices, field: Field::of(FieldType::all(numbers)[of]) });
        &mut fields.last_mut().expect("it was just added").field
    }

    /// Runs `then` on the schema in the engine's form.
    pub fn with<T>(&self, then: impl FnOnce(&Schema) -> Result<T, Error>) -> Result<T, Error> {
        let owned = || self.records.iter().flat_map(|record| &record.fields);
        let choices: Vec<Vec<&str>> =
            owned().map(|it| it.choices.iter().map(String::as_str).collect()).collect();
        let fields: Vec<Field> =
            owned().zip(&choices).map(|(it, names)| it.field.choosing(names).named(&it.name)).collect();
        let mut rest = &fields[..];
        let shapes: Vec<Shape> = (self.records.iter())
            .map(|it| {
                let shape = Shape::new(&it.name, rest.split_off(..it.fields.len()).unwrap_or_default());
                it.options.apply(shape)
            })
            .collect();
        let mut rest = &shapes[..];
        let [entities, singletons, messages, effects, input] = Group::ALL.map(|group| {
            rest.split_off(..self.records.iter().filter(|it| it.group == group).count()).unwrap_or_default()
        });
        let input = *input.first().ok_or(Error::Setting { name: "a schema", expected: "given an input" })?;
        then(
            &Schema::new(self.tick_rate, input)
                .entities(entities)
                .singletons(singletons)
                .messages(messages)
                .effects(effects),
        )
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
