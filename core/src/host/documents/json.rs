//! JSON text as a tree.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use json_event_parser::{JsonEvent, SliceJsonParser, WriterJsonSerializer};

/// Deeper than any schema can be.
const MAX_DEPTH: usize = 100;

#[derive(PartialEq)]
pub(super) enum Json {
    Null,
    Flag(bool),
    Number(f64),
    Text(String),
    Array(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

fn event<'t>(events: &mut SliceJsonParser<'t>) -> Result<Option<JsonEvent<'t>>, String> {
    events.next().transpose().map_err(|error| error.to_string())
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut events = SliceJsonParser::new(text.as_bytes());
        let value = Self::next(&mut events, 0)?.ok_or("it is empty")?;
        event(&mut events).map(|_| value)
    }

    /// The next value, or none at the end of an array.
    fn next(events: &mut SliceJsonParser, depth: usize) -> Result<Option<Self>, String> {
        Ok(Some(match event(events)? {
            _ if depth > MAX_DEPTH => {
                return Err(format!("it is nested more than {MAX_DEPTH} deep"));
            }
            Some(JsonEvent::Null) => Self::Null,
            Some(JsonEvent::Boolean(on)) => Self::Flag(on),
            Some(JsonEvent::Number(digits)) => Self::Number(digits.parse().unwrap_or(f64::NAN)),
            Some(JsonEvent::String(text)) => Self::Text(text.into()),
            Some(JsonEvent::StartArray) => Self::Array(
                core::iter::from_fn(|| Self::next(events, depth + 1).transpose())
                    .collect::<Result<_, _>>()?,
            ),
            Some(JsonEvent::StartObject) => {
                let mut members = BTreeMap::new();
                while let Some(JsonEvent::ObjectKey(key)) = event(events)? {
                    members.insert(
                        key.into(),
                        Self::next(events, depth + 1)?.unwrap_or(Self::Null),
                    );
                }
                Self::Object(members)
            }
            Some(JsonEvent::EndArray | JsonEvent::EndObject | JsonEvent::ObjectKey(_)) | None => {
                return Ok(None);
            }
        }))
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = *self {
            Some(number)
        } else {
            None
        }
    }

    /// A few words for an error.
    pub fn shown(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Flag(on) => on.to_string(),
            Self::Number(number) => format!("{number:?}").trim_end_matches(".0").into(),
            Self::Text(text) => quoted(&text.chars().take(40).collect::<String>()),
            Self::Array(items) => format!("an array of {}", items.len()),
            Self::Object(_) => "an object".into(),
        }
    }
}

pub(super) fn quoted(text: &str) -> String {
    let mut bytes = Vec::new();
    WriterJsonSerializer::new(&mut bytes)
        .serialize_event(JsonEvent::String(text.into()))
        .expect("memory takes it");
    String::from_utf8_lossy(&bytes).into()
}
