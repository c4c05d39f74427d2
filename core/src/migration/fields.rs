//! Matches the fields of two versions of a record, and works out what goes from cell to cell.

use alloc::format;
use alloc::vec::Vec;

use super::change::{Change, name_of, unconvertible};
use super::moves::{How, Move};
use crate::schema::layers::Layer;
use crate::schema::shape::Part;
use crate::schema::{Cell, Field, Type};
use crate::{Error, Name};

/// Letter case and underscores do not count, as in the schema's hash.
pub(super) fn is_same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes()
            .filter(|&it| it != b'_')
            .map(|it| it.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// Where a value begins in each version.
#[derive(Clone, Copy)]
struct At {
    from: usize,
    to: usize,
    /// The old cell with the length of the list that it is in, and its index there.
    item: Option<(usize, i32)>,
}

pub(super) struct Matcher<'m> {
    old: &'m [Cell],
    new: &'m [Cell],
    changes: &'m mut Vec<Change>,
    /// The record's own changes begin here.
    first_change: usize,
    moves: Vec<Move>,
}

impl<'m> Matcher<'m> {
    pub fn new(old: &'m [Cell], new: &'m [Cell], changes: &'m mut Vec<Change>) -> Self {
        Self {
            old,
            new,
            first_change: changes.len(),
            changes,
            moves: Vec::new(),
        }
    }

    pub fn record(mut self, from: &Part, to: &Part) -> Result<Vec<Move>, Error> {
        let name = name_of(to);
        if from.shape.attachable && !to.shape.attachable {
            let problem = "was attachable, so its stored positions may be measured from a parent";
            return Err(unconvertible(Name::new(name), Name::new(""), problem));
        }
        if from.capacity() != to.capacity() {
            self.note(Change::Converted(name.into()));
        }
        let [old, new] = [from, to].map(|part| part.fields().collect::<Vec<_>>());
        self.fields(
            name,
            &old,
            &new,
            At {
                from: 0,
                to: 0,
                item: None,
            },
        )?;
        Ok(self.moves)
    }

    /// The engine's own fields are in brackets, and are none of the game's business.
    fn note(&mut self, change: Change) {
        let (Change::Added(path) | Change::Removed(path) | Change::Converted(path)) = &change;
        if !path.contains('(') && !self.changes[self.first_change..].contains(&change) {
            self.changes.push(change);
        }
    }

    fn push(&mut self, at: At, how: How) {
        self.moves.push(Move {
            from: at.from,
            to: at.to,
            item: at.item,
            how,
        });
    }

    fn fields(
        &mut self,
        owner: &str,
        old: &[Field],
        new: &[Field],
        mut at: At,
    ) -> Result<(), Error> {
        // A copy of the owner's input is made afresh at the next snapshot.
        let is_pair = |a: &Field, b: &Field| !a.relayed && is_same_name(a.name, b.name);
        for gone in old.iter().filter(|a| !new.iter().any(|b| is_pair(a, b))) {
            self.note(Change::Removed(format!("{owner}.{}", gone.name)));
        }
        for field in new {
            let path = format!("{owner}.{}", field.name);
            if let Some(nth) = old.iter().position(|earlier| is_pair(earlier, field)) {
                let from = at.from + old[..nth].iter().map(Field::cells).sum::<usize>();
                let layers = [&old[nth], field].map(|it| it.layers.len());
                if layers[0] != layers[1] {
                    return Err(other_type(&path));
                }
                self.layers(&path, (&old[nth], field), layers[0], At { from, ..at })?;
            } else {
                self.note(Change::Added(path));
                field.defaults(at.to, &mut |to, word| {
                    self.push(At { to, ..at }, How::Default(word))
                });
            }
            at.to += field.cells();
        }
        Ok(())
    }

    /// The innermost `depth` arrays, lists and optionals of a field.
    fn layers(
        &mut self,
        path: &str,
        (old, new): (&Field, &Field),
        depth: usize,
        at: At,
    ) -> Result<(), Error> {
        let Some(depth) = depth.checked_sub(1) else {
            return self.element(path, old, new, at);
        };
        let [was, is] = [old, new].map(|field| field.layers.get(depth));
        if core::mem::discriminant(&was) != core::mem::discriminant(&is) {
            return Err(other_type(path));
        }
        if was != is {
            self.note(Change::Converted(path.into()));
        }
        let is_array = matches!(is, Layer::Array(_));
        if !is_array {
            self.push(at, How::Length);
        }
        let [old_cells, new_cells] =
            [old, new].map(|field| field.layers.cells(depth, field.width()));
        for index in 0..is.capacity() {
            let at = At {
                from: at.from + was.guards() + index * old_cells,
                to: at.to + is.guards() + index * new_cells,
                item: if is_array {
                    at.item
                } else {
                    Some((at.from, index as i32))
                },
            };
            if index < was.capacity() {
                self.layers(path, (old, new), depth, at)?;
            } else if new.layers.guards() == 0 {
                for first in (at.to..at.to + new_cells).step_by(new.width()) {
                    new.element_defaults(first, &mut |to, word| {
                        self.push(At { to, ..at }, How::Default(word))
                    });
                }
            }
        }
        Ok(())
    }

    fn element(&mut self, path: &str, old: &Field, new: &Field, at: At) -> Result<(), Error> {
        let is_number = |of| matches!(of, Type::Integer(..) | Type::Uint32 | Type::Real);
        if old.of.code() != new.of.code() && !(is_number(old.of) && is_number(new.of)) {
            return Err(other_type(path));
        }
        let steps = |cell: &Cell| (cell.min, cell.max, cell.precision);
        let mut is_converted = old.of != new.of;
        match (old.of, new.of) {
            (Type::Record(was), Type::Record(is)) => return self.fields(path, was, is, at),
            (Type::Choice(was), Type::Choice(is)) => {
                let find = |name: &&str| is.iter().position(|it| is_same_name(it, name));
                self.push(at, How::Choice(was.iter().map(find).collect()));
            }
            (Type::Text(_) | Type::Bytes(_), _) => self.push(at, How::Bytes),
            (Type::Entity, _) => self.push(at, How::Reference),
            _ => {
                for part in 0..new.width() {
                    let at = At {
                        from: at.from + part,
                        to: at.to + part,
                        ..at
                    };
                    let differs =
                        old.of != new.of || steps(&self.old[at.from]) != steps(&self.new[at.to]);
                    is_converted |= differs;
                    self.push(at, if differs { How::Number } else { How::Copy });
                }
            }
        }
        if is_converted {
            self.note(Change::Converted(path.into()));
        }
        Ok(())
    }
}

fn other_type(path: &str) -> Error {
    let (record, field) = path.split_once('.').unwrap_or_default();
    let problem = "was stored as another type, which cannot be converted; give it a new name";
    unconvertible(Name::new(record), Name::new(field), problem)
}
