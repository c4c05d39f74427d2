//! How a difference between two schemas is reported.

use alloc::string::String;
use core::fmt;

use crate::schema::Group;
use crate::schema::shape::Part;
use crate::{Error, Name};

/// One difference between two schemas. Each has the name of a record, or the way to a field, such
/// as `Ship.hp`.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Change {
    /// What was stored gets its default.
    Added(String),
    /// What was stored of it is dropped.
    Removed(String),
    /// It has another range, precision, length, capacity or set of choices.
    Converted(String),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Added(path) => write!(f, "added {path}"),
            Self::Removed(path) => write!(f, "removed {path}"),
            Self::Converted(path) => write!(f, "converted {path}"),
        }
    }
}

pub(super) fn name_of<'a>(part: &Part<'a>) -> &'a str {
    if part.group == Group::Input {
        "input"
    } else {
        part.shape.name
    }
}

pub(super) fn unconvertible(record: Name, field: Name, problem: &'static str) -> Error {
    Error::Schema {
        record,
        field,
        problem,
    }
}
