//! Converts the counts of one entity, message or input.

use alloc::vec::Vec;

use super::change::unconvertible;
use super::moves::{How, Move};
use super::records::Migration;
use crate::schema::{Cell, Class, read_bytes, word, write_bytes};
use crate::{Entity, Error};

/// A record's values.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Values {
    pub counts: Vec<i32>,
    /// Its long text and bytes, one after another.
    pub long: Vec<u8>,
}

impl Values {
    /// The text or bytes whose length is in cell `at`.
    fn bytes(&self, cells: &[Cell], at: usize) -> Vec<u8> {
        let len = |at: usize| cells[at].within_range(self.counts[at]) as usize;
        if cells[at].is_long() {
            let start: usize = (0..at).filter(|&at| cells[at].is_long()).map(len).sum();
            return self
                .long
                .iter()
                .copied()
                .skip(start)
                .take(len(at))
                .collect();
        }
        let mut bytes = alloc::vec![0; len(at)];
        let mut words = self.counts[at..].iter();
        read_bytes(&mut || words.next().copied().unwrap_or(0), &mut bytes);
        bytes
    }
}

fn nearest_count(cell: &Cell, value: f64) -> i32 {
    if cell.class != Class::WHOLE {
        return cell.round(word(value as f32)).0;
    }
    let whole = libm::round(value);
    if cell.shown(-1) > 0.0 {
        whole as u32 as i32
    } else {
        cell.within_range(whole as i32)
    }
}

impl Migration {
    /// Fills `new` from the values of an old record. One that was removed leaves it as it is.
    pub fn convert(&self, record: usize, old: &Values, new: &mut Values) -> Result<(), Error> {
        let Some(conversion) = &self.conversions[record] else {
            return Ok(());
        };
        let target = &self.new.records()[conversion.record];
        let (old_cells, cells) = (
            self.old.cells(&self.old.records()[record]),
            self.new.cells(target),
        );
        new.counts.clear();
        new.counts.extend(cells.iter().map(Cell::initial));
        new.long.clear();
        for &Move {
            from,
            to,
            item,
            ref how,
        } in &conversion.moves
        {
            if item.is_some_and(|(length, index)| old.counts[length] <= index) {
                continue;
            }
            let cell = &cells[to];
            let count = || old_cells[from].within_range(old.counts[from]);
            let refuse = |problem| {
                unconvertible(
                    self.new.name(target),
                    self.new.field_name(target, cell),
                    problem,
                )
            };
            new.counts[to] = match how {
                How::Copy if cell.is_summed() => old.counts[from],
                How::Copy => count(),
                How::Number => nearest_count(cell, old_cells[from].shown(count())),
                How::Reference => self.handle(Entity::from_word(count())).to_word(),
                How::Default(word) => cell.round(*word).0,
                How::Choice(numbers) => numbers[count() as usize]
                    .ok_or_else(|| refuse("lacks a choice that was stored"))?
                    as i32,
                How::Length | How::Bytes if count() > cell.max => {
                    return Err(refuse("is too short for what was stored"));
                }
                How::Length => count(),
                How::Bytes => {
                    let bytes = old.bytes(old_cells, from);
                    if cell.is_long() {
                        new.long.extend(&bytes);
                    } else {
                        let mut words = new.counts[to..].iter_mut();
                        write_bytes(&bytes, bytes.len(), &mut |word| {
                            words.next().into_iter().for_each(|it| *it = word)
                        });
                    }
                    bytes.len() as i32
                }
            };
        }
        Ok(())
    }
}

crate::checkpoint::kept! {
    struct Values { counts, long }
}
