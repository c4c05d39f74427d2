//! Schemas that are built at run time: by a binding, or from a JSON document. `docs/schema.md` specifies those.

#[cfg(feature = "std")]
mod json;
mod options;
mod owned;
#[cfg(feature = "std")]
mod read;
#[cfg(feature = "std")]
mod write;

#[cfg(feature = "unstable-bindings")]
pub use options::{FIELD_OPTIONS, FieldType, Form, Group, KindOptions, LAYERS};
#[cfg(feature = "unstable-bindings")]
pub use owned::OwnedField;
pub use owned::OwnedSchema;
#[cfg(feature = "std")]
pub use read::DocumentError;
