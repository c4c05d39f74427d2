//! Schemas as JSON documents, which `docs/reference/schema.md` specifies.

mod json;
mod read;
mod write;

pub use read::DocumentError;
