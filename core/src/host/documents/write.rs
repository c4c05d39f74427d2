//! A schema as a JSON document, with a line for each field so that changes read well.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::json::quoted;
use crate::named::Named;
use crate::schema::Type;
use crate::schema::document::options::{Group, KindOptions};
use crate::schema::document::owned::{OwnedField, OwnedRecord, OwnedSchema};
use crate::schema::layers::Layer;
use crate::schema::shape::ANY_INPUT;
use crate::{Audience, Field, Predict, Schema, Shape};

pub(super) const FORMAT: &str = "foretick-schema";
pub(super) const VERSION: u64 = 1;

/// A document's keys and words are in camel case.
pub(super) fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_string();
    words.fold(first, |all, word| {
        all + &word[..1].to_uppercase() + &word[1..]
    })
}

/// Each key with its value as JSON. Those with none are left out.
type Members<'m> = Vec<(&'m str, Option<String>)>;

fn pairs(members: Members) -> Vec<String> {
    members
        .into_iter()
        .filter_map(|(key, value)| Some(format!("\"{key}\": {}", value?)))
        .collect()
}

fn object(members: Members) -> String {
    format!("{{ {} }}", pairs(members).join(", "))
}

/// One item on each line.
fn lines(items: impl IntoIterator<Item = String>) -> String {
    items
        .into_iter()
        .collect::<Vec<_>>()
        .join(",\n")
        .lines()
        .map(|line| format!("\n  {line}"))
        .collect::<String>()
        + "\n"
}

fn array(items: Vec<String>) -> Option<String> {
    Some(if items.is_empty() {
        "[]".into()
    } else {
        format!("[{}]", lines(items))
    })
}

fn text(text: &str) -> Option<String> {
    Some(quoted(text))
}

fn word(name: &str) -> Option<String> {
    text(&camel_case(name))
}

fn whole(number: impl ToString) -> Option<String> {
    Some(number.to_string())
}

fn real(number: f32) -> String {
    if number == f32::INFINITY {
        "\"Infinity\"".into()
    } else {
        number.to_string()
    }
}

fn axes(numbers: &[f32]) -> String {
    let all: Vec<_> = numbers.iter().copied().map(real).collect();
    match &all[..] {
        [only] => only.clone(),
        _ => format!("[{}]", all.join(", ")),
    }
}

fn flag(on: bool) -> Option<String> {
    on.then(|| "true".into())
}

fn element(owned: &OwnedField) -> Members<'static> {
    // Without `..`, a new option does not compile until it is written here.
    let Field {
        name: _,
        of,
        layers: _,
        is_too_deep: _,
        relayed: _,
        default,
        has_default,
        precision,
        watch_precision,
        range,
        tolerance,
        blend,
        audience,
        latched,
        summed,
        notify,
        position,
        rotation,
    } = owned.field;
    let mut members = Vec::from([
        ("type", word(of.name())),
        ("typeName", owned.type_name.as_deref().and_then(text)),
    ]);
    let names = || {
        owned
            .choices
            .iter()
            .filter_map(|name| text(name))
            .collect::<Vec<_>>()
            .join(", ")
    };
    match of {
        Type::Integer(min, max) => members.extend([("min", whole(min)), ("max", whole(max))]),
        Type::Choice(_) => members.push(("names", Some(format!("[{}]", names())))),
        Type::Text(length) | Type::Bytes(length) => members.push(("length", whole(length))),
        _ => {}
    }
    members.extend([
        (
            "range",
            range.map(|(min, max)| format!("[{}, {}]", real(min), real(max))),
        ),
        ("precision", precision.map(real)),
        ("watchPrecision", watch_precision.map(real)),
        ("tolerance", tolerance.map(real)),
        ("blend", blend.and_then(|blend| word(blend.name()))),
        (
            "audience",
            word(audience.name()).filter(|_| audience != Audience::All),
        ),
        (
            "default",
            has_default.then(|| axes(&default[..owned.field.width().min(3)])),
        ),
        ("latched", flag(latched)),
        ("summed", flag(summed)),
        ("watched", flag(notify)),
        ("position", flag(position)),
        ("rotation", flag(rotation)),
        (
            "fields",
            fields(&owned.members).filter(|_| matches!(of, Type::Record(_))),
        ),
    ]);
    members
}

fn fields(fields: &[OwnedField]) -> Option<String> {
    let described = fields.iter().map(|owned| {
        let mut members = owned
            .field
            .layers
            .iter()
            .fold(element(owned), |inner, layer| {
                let (sort, length) = match layer {
                    Layer::Array(length) => ("array", ("length", whole(length))),
                    Layer::List(capacity) => ("list", ("capacity", whole(capacity))),
                    Layer::Optional => ("optional", ("", None)),
                };
                Vec::from([("type", text(sort)), length, ("of", Some(object(inner)))])
            });
        members.insert(0, ("name", text(&owned.name)));
        object(members)
    });
    array(described.collect())
}

fn record(record: &OwnedRecord) -> String {
    let KindOptions {
        capacity,
        predict,
        predict_within,
        attachable,
        outlives_owner,
        unreliable,
    } = record.options;
    object(Vec::from([
        match record.group {
            Group::Input => (
                "typeName",
                text(&record.name).filter(|_| record.name != ANY_INPUT),
            ),
            _ => ("name", text(&record.name)),
        },
        (
            "capacity",
            capacity
                .filter(|_| record.group == Group::Entities)
                .and_then(whole),
        ),
        (
            "predict",
            predict.and_then(|index| word(Predict::NAMES[index])),
        ),
        ("predictWithin", predict_within.map(real)),
        ("attachable", flag(attachable)),
        ("outlivesOwner", flag(outlives_owner)),
        ("unreliable", flag(unreliable)),
        ("fields", fields(&record.fields)),
    ]))
}

impl OwnedSchema {
    /// The schema as a JSON document.
    pub fn to_json(&self) -> String {
        let records = |group| {
            self.records
                .iter()
                .filter(move |it| it.group == group)
                .map(record)
        };
        let mut members = Vec::from([
            ("format", text(FORMAT)),
            ("version", whole(VERSION)),
            ("tickRate", whole(self.tick_rate)),
            ("input", records(Group::Input).next()),
        ]);
        for group in Group::ALL
            .into_iter()
            .filter(|&group| group != Group::Input)
        {
            members.push((
                group.name(),
                records(group)
                    .next()
                    .and_then(|_| array(records(group).collect())),
            ));
        }
        format!("{{{}}}\n", lines(pairs(members)))
    }
}

fn own(field: &Field) -> OwnedField {
    let (numbers, choices) = match field.of {
        Type::Integer(min, max) => ([min.into(), max.into()], &[][..]),
        Type::Text(length) | Type::Bytes(length) => ([length as i64, 0], &[][..]),
        Type::Choice(names) => ([0; 2], names),
        _ => ([0; 2], &[][..]),
    };
    let mut owned = OwnedField::new(field.name, field.of.index(), numbers);
    owned.choices = choices.iter().map(|&name| name.into()).collect();
    owned.members = field.members().iter().map(own).collect();
    let Field {
        layers,
        precision,
        watch_precision,
        range,
        tolerance,
        blend,
        audience,
        latched,
        summed,
        notify,
        position,
        rotation,
        default,
        has_default,
        ..
    } = *field;
    owned.field = Field {
        layers,
        precision,
        watch_precision,
        range,
        tolerance,
        blend,
        audience,
        latched,
        summed,
        notify,
        position,
        rotation,
        default,
        has_default,
        ..owned.field
    };
    owned
}

impl Schema<'_> {
    /// The schema as a JSON document, for the other languages and for `foretick schema`. It fails
    /// as [`check`](Self::check) does.
    pub fn to_json(&self) -> Result<String, crate::Error> {
        self.check()?;
        let records = self.parts().map(|part| {
            let Shape {
                name,
                fields,
                capacity,
                predict,
                predict_within,
                attachable,
                outlives_owner,
                unreliable,
                ..
            } = part.shape;
            let predict = predict.map(|who| who.index());
            let options = KindOptions {
                capacity: Some(capacity),
                predict,
                predict_within,
                attachable,
                outlives_owner,
                unreliable,
            };
            let group = Group::ALL[part.group as usize];
            OwnedRecord {
                group,
                name: name.into(),
                options,
                fields: fields.iter().map(own).collect(),
            }
        });
        Ok(OwnedSchema {
            tick_rate: self.tick_rate,
            records: records.collect(),
        }
        .to_json())
    }
}
