//! Reads traces and recordings as people have them: CSV from any spreadsheet, or the output of
//! `ping`.

mod capacity;
mod columns;
mod error;
mod motion;
mod numbers;
mod ping;
mod samples;
mod stamps;
mod table;
mod text;
mod trace;

pub use error::FileError;
pub use motion::Motion;
pub use text::MAX_FILE_BYTES;
pub use trace::TraceFormat;
