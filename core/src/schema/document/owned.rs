//! A schema that owns its names.

use alloc::string::String;
use alloc::vec::Vec;

use super::options::{FieldType, Group, KindOptions};
use crate::schema::Type;
use crate::schema::shape::ANY_INPUT;
use crate::{Error, Field, Schema, Shape};

/// A field that owns its names.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "as a document's keys are named")]
pub struct OwnedField {
    pub name: String,
    /// For generated code to call a record or a choice by.
    pub type_name: Option<String>,
    pub choices: Vec<String>,
    pub members: Vec<OwnedField>,
    /// All else.
    pub field: Field<'static>,
}

impl OwnedField {
    /// `of` indexes [`FieldType::NAMES`]. `numbers` are the limits of an integer, or the length of
    /// text or bytes.
    pub fn new(name: &str, of: usize, numbers: [i64; 2]) -> Self {
        let field = Field::of(FieldType::all(numbers)[of]);
        Self {
            name: name.into(),
            type_name: None,
            choices: Vec::new(),
            members: Vec::new(),
            field,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct OwnedRecord {
    pub group: Group,
    pub name: String,
    pub options: KindOptions,
    pub fields: Vec<OwnedField>,
}

/// A schema that was read at run time. Structs with the same names and fields stand for its
/// records.
///
/// ```
/// # #[cfg(feature = "std")] {
/// use foretick::{OwnedSchema, Server, ServerConfig};
///
/// let schema = OwnedSchema::from_json(r#"{ "format": "foretick-schema", "version": 1, "tickRate": 30 }"#).unwrap();
/// let server = schema.with(|schema| Server::new(schema, ServerConfig::new())).unwrap();
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct OwnedSchema {
    pub(crate) tick_rate: u32,
    /// In the order of their groups.
    pub(crate) records: Vec<OwnedRecord>,
}

#[cfg(feature = "unstable-bindings")]
#[doc(hidden)]
impl OwnedSchema {
    pub fn new(tick_rate: u32) -> Self {
        Self {
            tick_rate,
            records: Vec::new(),
        }
    }

    pub fn records(&self) -> usize {
        self.records.len()
    }

    /// Records must come in the order of their groups. The input's name serves only generated code.
    pub fn add_record(&mut self, group: Group, name: &str, options: KindOptions) {
        self.records.push(OwnedRecord {
            group,
            name: name.into(),
            options,
            fields: Vec::new(),
        });
    }

    /// Those of the last record.
    pub fn fields_mut(&mut self) -> &mut Vec<OwnedField> {
        &mut self
            .records
            .last_mut()
            .expect("a record comes before its fields")
            .fields
    }
}

impl OwnedSchema {
    /// As [`Schema::hash`].
    pub fn hash(&self) -> Result<u64, Error> {
        self.with(|schema| schema.hash())
    }

    /// Runs `then` on the schema in the engine's form. A server or a client borrows nothing from
    /// that.
    pub fn with<T>(&self, then: impl FnOnce(&Schema) -> T) -> T {
        let mut then = Some(then);
        let mut result = None;
        self.show(&mut |schema| result = then.take().map(|then| then(schema)));
        result.expect("the schema is shown once")
    }

    fn show(&self, then: &mut dyn FnMut(&Schema)) {
        let mut fields = Vec::new();
        for record in &self.records {
            fields.extend(&record.fields);
        }
        borrow(&fields, &mut |mut rest| {
            let shapes: Vec<Shape> = (self.records.iter())
                .map(|it| {
                    let name = if it.group == Group::Input {
                        ANY_INPUT
                    } else {
                        &it.name
                    };
                    it.options.apply(Shape::new(
                        name,
                        rest.split_off(..it.fields.len()).unwrap_or_default(),
                    ))
                })
                .collect();
            let mut rest = &shapes[..];
            let [entities, singletons, messages, effects, input] = Group::ALL.map(|group| {
                rest.split_off(..self.records.iter().filter(|it| it.group == group).count())
                    .unwrap_or_default()
            });
            let input = input.first().copied().unwrap_or(Shape::new(ANY_INPUT, &[]));
            let lists = [entities, singletons, messages, effects];
            then(&Schema::of_lists(self.tick_rate, input, lists));
        });
    }
}

/// Shows `then` these fields in the engine's form. Their members are made first, for them to
/// borrow.
fn borrow(owned: &[&OwnedField], then: &mut dyn FnMut(&[Field])) {
    if owned.is_empty() {
        return then(&[]);
    }
    let mut members = Vec::new();
    for field in owned {
        members.extend(&field.members);
    }
    borrow(&members, &mut |mut members| {
        let choices: Vec<Vec<&str>> = owned
            .iter()
            .map(|it| it.choices.iter().map(String::as_str).collect())
            .collect();
        let fields = owned.iter().zip(&choices).map(|(it, names)| {
            let of = match it.field.of {
                Type::Choice(_) => Type::Choice(names),
                Type::Record(_) => {
                    Type::Record(members.split_off(..it.members.len()).unwrap_or_default())
                }
                plain => plain,
            };
            Field {
                name: &it.name,
                of,
                ..it.field
            }
        });
        then(&fields.collect::<Vec<_>>());
    });
}
