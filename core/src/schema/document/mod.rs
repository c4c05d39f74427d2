//! Schemas that are built at run time: by a binding, or from a JSON document.

pub(crate) mod options;
pub(crate) mod owned;

#[cfg(feature = "unstable-bindings")]
pub use options::{FIELD_OPTIONS, FieldType, Form, Group, KindOptions, LAYERS};
#[cfg(feature = "unstable-bindings")]
pub use owned::OwnedField;
pub use owned::OwnedSchema;
