use std::fmt;
use std::prelude::rust_2024::*;

/// Why a file could not be read.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct FileError {
    /// The line at fault, counted from 1, unless it is the whole file.
    pub line: Option<u64>,
    /// What is wrong there.
    pub cause: String,
}

impl FileError {
    pub(super) fn at(line: u64, cause: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            cause: cause.into(),
        }
    }

    pub(super) fn whole(cause: impl ToString) -> Self {
        Self {
            line: None,
            cause: cause.to_string(),
        }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for FileError {}
