//! Entities' cells, one entity or one column at a time. Python holds handles, and never a pointer.

use foretick::raw::{self, Which};
use foretick::{Entity, Error};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::convert::{row, words};
use crate::engine::Engine;
use crate::errors::Result;

impl Engine {
    /// The kind of a slot.
    pub fn kind_at(&self, slot: usize) -> usize {
        let holds = |it: &raw::Columns| (it.first_slot..it.first_slot + it.slots).contains(&slot);
        self.columns.iter().position(holds).unwrap_or_default()
    }

    /// The handle of an entity, by its index within its kind.
    pub fn id_at(&mut self, is_drawn: bool, record: usize, index: usize) -> Result<u32> {
        let slot = self.columns[record].first_slot + index;
        Ok(if is_drawn {
            raw::drawn(self.client()?).1[slot]
        } else {
            raw::slots(self.world())[raw::SLOT_WORDS * slot]
        })
    }

    fn slot(&mut self, is_drawn: bool, id: u32) -> Option<usize> {
        match is_drawn {
            true => raw::shown_slot(self.client().ok()?, Entity::from_bits(id)),
            false => raw::slot(self.world(), Entity::from_bits(id)).ok(),
        }
    }

    pub fn index(&mut self, is_drawn: bool, record: usize, id: u32) -> Result<usize> {
        let columns = self.columns[record];
        let index = self
            .slot(is_drawn, id)
            .and_then(|slot| slot.checked_sub(columns.first_slot));
        Ok(index
            .filter(|&index| index < columns.slots)
            .ok_or(Error::StaleEntity(Entity::from_bits(id)))?)
    }

    /// Runs of neighbouring entities, as ranges of indices within their kind.
    fn runs(&mut self, record: usize, which: &str) -> Result<Vec<std::ops::Range<usize>>> {
        let columns = self.columns[record];
        let mut runs = Vec::<std::ops::Range<usize>>::new();
        let mut add = |more: std::ops::Range<usize>| match runs.last_mut() {
            Some(run) if run.end == more.start => run.end = more.end,
            _ => runs.push(more),
        };
        let which = match which {
            "all" => Which::All,
            "stepped" => Which::Stepped,
            "controlled" => Which::Controlled,
            _ => {
                let shown = &raw::drawn(self.client()?).1[columns.first_slot..][..columns.slots];
                // Checking a whole block at once vectorises, and most blocks are full.
                for (block, start) in shown.chunks(32).zip((0..).step_by(32)) {
                    if block.iter().fold(true, |all, &id| all & (id != 0)) {
                        add(start..start + block.len());
                    } else {
                        block
                            .iter()
                            .zip(start..)
                            .filter(|(id, _)| **id != 0)
                            .for_each(|(_, at)| add(at..at + 1));
                    }
                }
                return Ok(runs);
            }
        };
        raw::list(self.world(), record, which)?.for_each(|index| add(index..index + 1));
        Ok(runs)
    }

    pub fn column(&mut self, is_drawn: bool, record: usize, cell: usize) -> Result<&[i32]> {
        let first = self.columns[record].first_word + cell * self.columns[record].slots;
        Ok(if is_drawn {
            &raw::drawn(self.client()?).0[first..]
        } else {
            &raw::words(self.world())[first..]
        })
    }

    pub fn column_mut(&mut self, record: usize, cell: usize) -> &mut [i32] {
        let first = self.columns[record].first_word + cell * self.columns[record].slots;
        &mut raw::words_mut(self.world())[first..]
    }
}

#[pymethods]
impl Engine {
    /// A record's row before anything is written.
    fn initial(&mut self, record: usize) -> Result<Vec<u8>> {
        let mut words = self.blank(record);
        raw::initial(self.world(), record, &mut words)?;
        Ok(row(&words))
    }

    /// An entity's kind and its present handle.
    fn find(&mut self, is_drawn: bool, id: u32) -> Result<Option<(usize, u32)>> {
        let Some(slot) = self.slot(is_drawn, id) else {
            return Ok(None);
        };
        let record = self.kind_at(slot);
        Ok(Some((
            record,
            self.id_at(is_drawn, record, slot - self.columns[record].first_slot)?,
        )))
    }

    fn ids(&mut self, record: usize, which: &str) -> Result<Vec<u32>> {
        let indices = self.runs(record, which)?.into_iter().flatten();
        indices
            .map(|index| self.id_at(which == "drawn", record, index))
            .collect()
    }

    /// One column after another, of the entities that `ids` would give.
    fn read<'py>(
        &mut self,
        py: Python<'py>,
        record: usize,
        which: &str,
        cell: usize,
        cells: usize,
    ) -> Result<Bound<'py, PyByteArray>> {
        let runs = self.runs(record, which)?;
        let length = 4 * cells * runs.iter().map(|run| run.len()).sum::<usize>();
        Ok(PyByteArray::new_with(py, length, |mut rest| {
            for cell in cell..cell + cells {
                let column = self.column(which == "drawn", record, cell)?;
                for run in &runs {
                    let to = rest.split_off_mut(..4 * run.len()).unwrap_or_default();
                    to.copy_from_slice(bytemuck::cast_slice(&column[run.clone()]));
                }
            }
            Ok(())
        })?)
    }

    /// The reverse of `read`, for the entities that this side steps.
    fn write(&mut self, record: usize, cell: usize, cells: usize, columns: &[u8]) -> Result<()> {
        for id in self.ids(record, "stepped")? {
            raw::require_writable(self.world(), Entity::from_bits(id))?;
        }
        let (runs, mut words) = (self.runs(record, "stepped")?, words(columns).into_iter());
        for cell in cell..cell + cells {
            let column = self.column_mut(record, cell);
            runs.iter()
                .cloned()
                .flatten()
                .zip(&mut words)
                .for_each(|(index, word)| column[index] = word);
        }
        Ok(())
    }
}
