//! Mahimahi's traces: one time in milliseconds on each line.

use std::format;
use std::path::Path;
use std::prelude::rust_2024::*;

use super::FileError;
use super::text::{check_size, decode, load};
use crate::sim::Capacity;
use crate::time::{MILLISECOND, Micros};

impl Capacity {
    /// Reads a file of Mahimahi's: on each line, a whole number of milliseconds at which 1,500 bytes
    /// can pass.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::parse(&load(path.as_ref())?)
    }

    /// As [`read`](Self::read), for a file's bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self, FileError> {
        check_size(bytes.len() as u64)?;
        let mut chances = Vec::new();
        for (line, number) in decode(bytes)?.lines().map(str::trim).zip(1..) {
            if line.is_empty() {
                continue;
            }
            let Ok(milliseconds) = line.parse::<u32>() else {
                let shown: String = line.chars().take(40).collect();
                let cause = format!("{shown:?} is not a whole number of milliseconds");
                return Err(FileError::at(number, cause));
            };
            let time = Micros::from(milliseconds) * MILLISECOND;
            if chances.last().is_some_and(|&last| time < last) {
                return Err(FileError::at(number, "the time is before the one above it"));
            }
            chances.push(time);
        }
        if chances.is_empty() {
            return Err(FileError::whole("the file has no times"));
        }
        Self::new(chances).map_err(FileError::whole)
    }
}
