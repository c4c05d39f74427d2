//! What every format of trace is read into.

use std::format;
use std::prelude::rust_2024::*;

use super::FileError;
use crate::time::{Micros, SECOND};

/// Times, each with its round trip or none for a loss.
pub(super) type Samples = Vec<(Micros, Option<Micros>)>;

pub(super) fn checked_rtt(line: u64, rtt: Micros) -> Result<Micros, FileError> {
    let cause = || {
        format!(
            "a round trip of {} ms is impossible; leave it empty for a loss",
            rtt as f64 / 1e3
        )
    };
    if (0..=3600 * SECOND).contains(&rtt) {
        Ok(rtt)
    } else {
        Err(FileError::at(line, cause()))
    }
}
