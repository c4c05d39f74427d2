use std::path::Path;
use std::prelude::rust_2024::*;

use super::FileError;
use super::columns::{Column, Measure, TIME};
use super::table;
use super::text::{check_size, decode, load};
use crate::Vec3;
use crate::time::Micros;

const COLUMNS: [Column; 5] = [
    TIME,
    Column::new(
        "entity",
        Measure::Label,
        &["entity", "id", "player", "track", "object"],
    ),
    Column::new("x", Measure::Length, &["x", "posx", "positionx"]),
    Column::new("y", Measure::Length, &["y", "posy", "positiony"]),
    Column {
        is_needed: false,
        ..Column::new("z", Measure::Length, &["z", "posz", "positionz"])
    },
];

/// Recorded movement, to try netcode on.
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
pub struct Motion {
    /// For each entity, its positions in metres, in order of time. The earliest time of all is
    /// zero.
    pub tracks: Vec<Vec<(Micros, Vec3)>>,
}

impl Motion {
    /// Reads a file, as [`parse`](Self::parse) does.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::parse(&load(path.as_ref())?)
    }

    /// Parses a table with the columns `time_ms`, `entity`, `x`, `y` and maybe `z`, whose rows can
    /// come in any order. A row with neither `x` nor `y` is a sample that was missed.
    pub fn parse(bytes: &[u8]) -> Result<Self, FileError> {
        check_size(bytes.len() as u64)?;
        let rows = table::read(&decode(bytes)?, COLUMNS)?.unwrap_or_default();
        let mut samples = Vec::new();
        let is_flat = rows.iter().all(|row| row.numbers[4].is_none());
        for table::Row { line, numbers } in rows {
            match numbers {
                [Some(time), Some(entity), Some(x), Some(y), z] if is_flat || z.is_some() => {
                    let position = Vec3::new(x as f32, y as f32, z.unwrap_or(0.0) as f32);
                    samples.push((entity as usize, time.round() as Micros, line, position));
                }
                [_, _, None, None, _] => {}
                [None, ..] => return Err(FileError::at(line, "the time is missing")),
                [_, None, ..] => return Err(FileError::at(line, "the entity is missing")),
                _ => return Err(FileError::at(line, "a coordinate is missing")),
            }
        }
        samples.sort_by_key(|&(entity, time, line, _)| (entity, time, line));
        samples.dedup_by_key(|&mut (entity, time, _, position)| (entity, time, position));
        if let Some([_, again]) = samples
            .windows(2)
            .find(|two| (two[0].0, two[0].1) == (two[1].0, two[1].1))
        {
            return Err(FileError::at(
                again.2,
                "this entity has another position at the same time",
            ));
        }
        let start = samples.iter().map(|sample| sample.1).min().ok_or_else(|| {
            FileError::whole(
                "no samples: expected rows under a header with time_ms, entity, x and y",
            )
        })?;
        let tracks = samples.chunk_by(|a, b| a.0 == b.0).map(|track| {
            track
                .iter()
                .map(|&(_, time, _, position)| (time.saturating_sub(start), position))
                .collect()
        });
        Ok(Self {
            tracks: tracks.collect(),
        })
    }
}
