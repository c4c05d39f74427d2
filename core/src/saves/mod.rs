//! A match as bytes, which `docs/reference/save-format.md` specifies, and a server that goes on from them.

#![cfg_attr(
    not(any(feature = "std", feature = "unstable-bindings")),
    allow(dead_code, reason = "it takes a schema's document to make one")
)]

mod capture;
mod contents;
mod file;
pub(crate) mod restore;
mod sessions;

pub use file::saved_schema;
