//! Reads a JSON document. Every fault is named by its path.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use super::json::Json;
use super::write::{FORMAT, VERSION, camel_case};
use crate::named::Named;
use crate::schema::Type;
use crate::schema::document::options::{
    FIELD_OPTIONS, FieldType, Form, Group, KindOptions, LAYERS,
};
use crate::schema::document::owned::{OwnedField, OwnedRecord, OwnedSchema};
use crate::schema::shape::ANY_INPUT;
use crate::{Error, Field, Predict};

const MAX_BYTES: usize = 1 << 20;
const MAX_CHOICES: usize = 4096;

/// Why a schema's document could not be read.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct DocumentError {
    /// The way to the fault, such as `entities[0].fields[2].max`. It is empty for the document as a
    /// whole.
    pub path: String,
    /// What is wrong there.
    pub problem: String,
}

impl fmt::Display for DocumentError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "schema: {} {}",
            if self.path.is_empty() {
                "the document"
            } else {
                &self.path
            },
            self.problem
        )
    }
}

impl core::error::Error for DocumentError {}

type Read<T> = Result<T, DocumentError>;

/// A value, and the way to it.
struct Node {
    path: String,
    value: Json,
}

/// An object, from which each key that is understood is taken.
struct Object {
    path: String,
    members: BTreeMap<String, Json>,
}

impl Node {
    fn wrong(&self, expected: &str) -> DocumentError {
        DocumentError {
            path: self.path.clone(),
            problem: format!("must be {expected}, not {}", self.value.shown()),
        }
    }

    fn object(self) -> Read<Object> {
        match self.value {
            Json::Object(members) => Ok(Object {
                path: self.path,
                members,
            }),
            _ => Err(self.wrong("an object")),
        }
    }

    fn array<T>(self, read: impl Fn(Self) -> Read<T>) -> Read<Vec<T>> {
        let Json::Array(items) = self.value else {
            return Err(self.wrong("an array"));
        };
        items
            .into_iter()
            .zip(0..)
            .map(|(value, at)| {
                read(Self {
                    path: format!("{}[{at}]", self.path),
                    value,
                })
            })
            .collect()
    }

    fn name(self) -> Read<String> {
        let name = self
            .value
            .as_text()
            .filter(|name| (1..=32).contains(&name.len()) && !name.contains('\0'));
        name.map(String::from)
            .ok_or_else(|| self.wrong("a name of 1 to 32 bytes"))
    }

    fn one_of(&self, names: &[&str]) -> Read<usize> {
        let words: Vec<_> = names.iter().map(|name| camel_case(name)).collect();
        let found = words
            .iter()
            .position(|word| self.value.as_text() == Some(word));
        found.ok_or_else(|| self.wrong(&format!("one of {}", words.join(", "))))
    }

    fn flag(self) -> Read<bool> {
        if let Json::Flag(on) = self.value {
            Ok(on)
        } else {
            Err(self.wrong("true or false"))
        }
    }

    fn real(self) -> Read<f32> {
        let number = self
            .value
            .as_number()
            .map(|number| number as f32)
            .filter(|number| number.is_finite());
        number
            .or((self.value.as_text() == Some("Infinity")).then_some(f32::INFINITY))
            .ok_or_else(|| self.wrong("a number"))
    }

    fn whole(self, min: i32) -> Read<i64> {
        let number = self
            .value
            .as_number()
            .filter(|it| it.fract() == 0.0 && (min.into()..=i32::MAX.into()).contains(it));
        number
            .map(|it| it as i64)
            .ok_or_else(|| self.wrong(&format!("a whole number from {min} to {}", i32::MAX)))
    }

    fn count(self) -> Read<usize> {
        self.whole(0).map(|count| count as usize)
    }
}

impl Object {
    fn path_to(&self, key: &str) -> String {
        if self.path.is_empty() {
            key.into()
        } else {
            format!("{}.{key}", self.path)
        }
    }

    fn optional<T>(&mut self, key: &str, read: impl FnOnce(Node) -> Read<T>) -> Read<Option<T>> {
        self.members
            .remove(key)
            .map(|value| {
                read(Node {
                    path: self.path_to(key),
                    value,
                })
            })
            .transpose()
    }

    fn take(&mut self, key: &str) -> Read<Node> {
        self.optional(key, Ok)?.ok_or_else(|| {
            let is_alike =
                |other: &&String| other.replace(['_', '-'], "").eq_ignore_ascii_case(key);
            let hint = self
                .members
                .keys()
                .find(is_alike)
                .map(|other| format!("; it is not spelt {other}"));
            DocumentError {
                path: self.path_to(key),
                problem: format!("is missing{}", hint.unwrap_or_default()),
            }
        })
    }

    fn finish(self) -> Read<()> {
        let unknown = self
            .members
            .keys()
            .next()
            .map(|key| self.path_to(&key.escape_debug().to_string()));
        unknown.map_or(Ok(()), |path| {
            Err(DocumentError {
                path,
                problem: "is not a key that belongs there".into(),
            })
        })
    }
}

fn options(object: &mut Object, mut field: Field<'static>) -> Read<Field<'static>> {
    for (name, form) in FIELD_OPTIONS {
        let Some(node) = object.optional(&camel_case(name), Ok)? else {
            continue;
        };
        field = match form {
            Form::Flag(set) => {
                if node.flag()? {
                    set(field)
                } else {
                    field
                }
            }
            Form::Number(set) => set(field, node.real()?),
            Form::OneOf(names, set) => set(field, node.one_of(names)?),
            Form::Axes(set) if matches!(node.value, Json::Array(_)) => {
                let wrong = node.wrong("a number, or one for each axis of a vector");
                set(field, field.axes(&node.array(Node::real)?).ok_or(wrong)?)
            }
            Form::Axes(set) => set(field, [node.real()?; 3]),
            Form::Range(set) => {
                let wrong = node.wrong("two numbers");
                let [min, max] = node.array(Node::real)?.try_into().or(Err(wrong))?;
                set(field, min, max)
            }
        };
    }
    Ok(field)
}

fn element(object: &mut Object, name: &str, of: usize) -> Read<OwnedField> {
    let sort = FieldType::all([0; 2])[of];
    let numbers = match sort {
        Type::Integer(..) => [
            object.take("min")?.whole(i32::MIN)?,
            object.take("max")?.whole(i32::MIN)?,
        ],
        Type::Text(_) | Type::Bytes(_) => [object.take("length")?.whole(0)?, 0],
        _ => [0; 2],
    };
    let mut owned = OwnedField::new(name, of, numbers);
    match sort {
        Type::Choice(_) => {
            let names = object.take("names")?;
            if matches!(&names.value, Json::Array(all) if all.len() > MAX_CHOICES) {
                return Err(names.wrong("at most 4,096 names"));
            }
            owned.choices = names.array(Node::name)?;
        }
        Type::Record(_) => owned.members = object.take("fields")?.array(field)?,
        _ => return Ok(owned),
    }
    owned.type_name = object.optional("typeName", Node::name)?;
    Ok(owned)
}

fn described(mut object: Object, name: &str) -> Read<OwnedField> {
    let of = object
        .take("type")?
        .one_of(&[FieldType::NAMES, &LAYERS.map(|(sort, ..)| sort)].concat())?;
    let mut owned = match of
        .checked_sub(FieldType::NAMES.len())
        .map(|layer| LAYERS[layer])
    {
        None => element(&mut object, name, of)?,
        Some((_, key, wrap)) => {
            let length = key.map_or(Ok(1), |key| object.take(key)?.count())?;
            let inner = described(object.take("of")?.object()?, name)?;
            OwnedField {
                field: wrap(inner.field, length),
                ..inner
            }
        }
    };
    owned.field = options(&mut object, owned.field)?;
    object.finish().map(|()| owned)
}

fn field(node: Node) -> Read<OwnedField> {
    let mut object = node.object()?;
    let name = object.take("name")?.name()?;
    described(object, &name)
}

fn record(node: Node, group: Group) -> Read<OwnedRecord> {
    let mut object = node.object()?;
    let name = match group {
        Group::Input => object
            .optional("typeName", Node::name)?
            .unwrap_or(ANY_INPUT.into()),
        _ => object.take("name")?.name()?,
    };
    let options = KindOptions {
        capacity: object.optional("capacity", Node::count)?,
        predict: object.optional("predict", |node| node.one_of(Predict::NAMES))?,
        predict_within: object.optional("predictWithin", Node::real)?,
        attachable: object.optional("attachable", Node::flag)?.unwrap_or(false),
        outlives_owner: object
            .optional("outlivesOwner", Node::flag)?
            .unwrap_or(false),
        unreliable: object.optional("unreliable", Node::flag)?.unwrap_or(false),
    };
    let fields = object.take("fields")?.array(field)?;
    object.finish().map(|()| OwnedRecord {
        group,
        name,
        options,
        fields,
    })
}

impl OwnedSchema {
    /// Reads a document of up to 1 MiB, and checks that its schema can work.
    pub fn from_json(text: &str) -> Result<Self, DocumentError> {
        let whole = |problem: String| DocumentError {
            path: String::new(),
            problem,
        };
        if text.len() > MAX_BYTES {
            return Err(whole("is larger than 1 MiB".into()));
        }
        let value = Json::parse(text.trim_start_matches('\u{feff}'));
        let value = value.map_err(|error| whole(format!("is not JSON: {error}")))?;
        let mut object = Node {
            path: String::new(),
            value,
        }
        .object()?;
        let format = object.take("format")?;
        if format.value.as_text() != Some(FORMAT) {
            return Err(format.wrong(&format!("\"{FORMAT}\"")));
        }
        let version = object.take("version")?.whole(1)? as u64;
        if version > VERSION {
            let problem =
                format!("is {version}, and this foretick reads up to {VERSION}: upgrade it");
            return Err(DocumentError {
                path: "version".into(),
                problem,
            });
        }
        let mut schema = Self {
            tick_rate: object.take("tickRate")?.count()? as u32,
            records: Vec::new(),
        };
        for group in Group::ALL {
            let records = object.optional(group.name(), |node| match group {
                Group::Input => record(node, group).map(|input| Vec::from([input])),
                _ => node.array(|node| record(node, group)),
            });
            schema.records.extend(records?.unwrap_or_default());
        }
        if schema
            .records
            .last()
            .is_none_or(|last| last.group != Group::Input)
        {
            let name = ANY_INPUT.into();
            let options = KindOptions::default();
            schema.records.push(OwnedRecord {
                group: Group::Input,
                name,
                options,
                fields: Vec::new(),
            });
        }
        object.finish()?;
        match schema.with(|schema| schema.check()) {
            Ok(()) => Ok(schema),
            Err(Error::Schema {
                record,
                field,
                problem,
            }) => {
                let path = if field == "" {
                    record.to_string()
                } else {
                    format!("{record}.{field}")
                };
                Err(DocumentError {
                    path,
                    problem: problem.into(),
                })
            }
            Err(other) => Err(whole(format!("cannot work: {other}"))),
        }
    }
}
