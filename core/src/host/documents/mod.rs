//! Schemas as JSON documents, which `docs/schema.md` specifies.

mod json;
mod read;
mod write;

pub use read::DocumentError;
