//! The engine for language bindings, whose schemas exist only at run time. Games never need this.
//!
//! Records go by their number: entities, singletons, messages, effects, and last the input. Values
//! go as words, one for each cell: an integer, or an `f32`'s bits. Everything that has a name is
//! listed here, once, so that a binding only translates. This module serves the bindings in this
//! repository, and may change in any release.

mod any_value;
mod events;
mod names;
#[cfg(feature = "record")]
mod recordings;
mod records;
mod remainder;
#[cfg(feature = "std")]
mod survey;
mod tables;

pub use any_value::AnyValue;
pub use events::{Detail, EVENT_TYPES, describe_event, describe_finding};
pub use names::ErrorClass;
#[cfg(feature = "record")]
pub use recordings::*;
pub use records::*;
pub use remainder::Remainder;
#[cfg(feature = "std")]
pub use survey::*;
pub use tables::*;

#[cfg(feature = "std")]
pub use crate::host::udp::clock;
pub use crate::named::Named;
pub use crate::parts::tick_window::{Confirmed, TickWindow};
pub use crate::reflect::{Item, Listed, Settings, Value};
pub use crate::schema::document::{
    FIELD_OPTIONS, FieldType, Form, Group, KindOptions, LAYERS, OwnedField, OwnedSchema,
};
pub use crate::sim::schedule::{Turn, next_turn};
#[cfg(feature = "secure")]
pub use crate::transport::peers::{Arrival, Peers};
