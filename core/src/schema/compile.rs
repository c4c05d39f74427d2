//! Turns a schema into flat tables. It is all `const`, so that a firmware has the compiler do it.

use super::path::Node;
use super::shape::Part;
use super::{Cell, Field, Group, Kind, Schema, Sizes, Type};
use crate::Name;

/// The tables of a [`Layout`](super::Layout), to fill.
pub(super) struct Room<'r> {
    pub records: &'r mut [Kind],
    pub cells: &'r mut [Cell],
    pub nodes: &'r mut [Node],
    pub names: &'r mut [u8],
    pub radii: &'r mut [f32],
}

/// The same, filled.
#[derive(Clone, Copy)]
pub(crate) struct Compiled<'c> {
    /// How many of the records are entities and singletons.
    pub kinds: usize,
    pub(super) longest_name: usize,
    pub records: &'c [Kind],
    pub(super) cells: &'c [Cell],
    pub(super) nodes: &'c [Node],
    pub(super) names: &'c [u8],
    pub(super) radii: &'c [f32],
}

impl<'c> Compiled<'c> {
    pub const fn cells(&self, kind: &Kind) -> &'c [Cell] {
        let (_, from_first) = self.cells.split_at(kind.first_cell as usize);
        from_first.split_at(kind.table.columns().cells()).0
    }

    pub const fn input_cells(&self) -> &'c [Cell] {
        self.cells(&self.records[self.records.len() - 1])
    }

    pub const fn name(&self, kind: &Kind) -> Name {
        self.name_at(kind.name as usize)
    }

    pub(super) const fn name_at(&self, number: usize) -> Name {
        let (_, from_first) = self.names.split_at(number * self.longest_name);
        Name::from_bytes(from_first.split_at(self.longest_name).0)
    }
}

/// The same as arrays, for [`plan!`](crate::plan!) to keep in a constant.
pub struct Tables<
    const RECORDS: usize,
    const CELLS: usize,
    const NODES: usize,
    const NAMES: usize,
    const RADII: usize,
> {
    records: [Kind; RECORDS],
    cells: [Cell; CELLS],
    nodes: [Node; NODES],
    names: [u8; NAMES],
    radii: [f32; RADII],
}

impl<
    const RECORDS: usize,
    const CELLS: usize,
    const NODES: usize,
    const NAMES: usize,
    const RADII: usize,
> Tables<RECORDS, CELLS, NODES, NAMES, RADII>
{
    pub(crate) const fn new(schema: &Schema, sizes: &Sizes) -> Self {
        let mut tables = Self {
            records: [Kind::NONE; RECORDS],
            cells: [Cell::whole(0, 0); CELLS],
            nodes: [Node::NONE; NODES],
            names: [0; NAMES],
            radii: [0.0; RADII],
        };
        let room = &mut Room {
            records: &mut tables.records,
            cells: &mut tables.cells,
            nodes: &mut tables.nodes,
            names: &mut tables.names,
            radii: &mut tables.radii,
        };
        compile(schema, sizes, room);
        tables
    }

    pub(crate) const fn compiled(&self, sizes: &Sizes) -> Compiled<'_> {
        Compiled {
            kinds: sizes.kinds,
            longest_name: sizes.longest_name,
            records: &self.records,
            cells: &self.cells,
            nodes: &self.nodes,
            names: &self.names,
            radii: &self.radii,
        }
    }
}

/// The schema must have passed its check.
pub(super) const fn compile(schema: &Schema, sizes: &Sizes, room: &mut Room) {
    let mut kind = Kind::NONE;
    let mut number = 0;
    let mut cells = 0;
    let mut names = 0;
    while let Some(part) = schema.part(number) {
        let first_cell = cells;
        let first_name = names;
        room.set_name(names, part.shape.name, sizes);
        names += 1;
        let mut index = 0;
        while let Some(field) = part.field(index) {
            let own = span(room.cells, cells, field.cells());
            compile_field(&field, false, own);
            give_role(own, &part, index, field.relayed, names - first_name);
            cells += field.cells();
            names += room.list(&field, names, sizes);
            index += 1;
        }
        let own = span(room.cells, first_cell, cells - first_cell);
        kind = kind.next(&part, own, first_name, sizes);
        kind.number = number as u8;
        room.records[number] = kind;
        if number < room.radii.len() {
            room.radii[number] = match part.shape.predict_within {
                Some(radius) => radius,
                None => f32::INFINITY,
            };
        }
        number += 1;
    }
}

impl Room<'_> {
    const fn set_name(&mut self, number: usize, name: &str, sizes: &Sizes) {
        span(self.names, number * sizes.longest_name, name.len()).copy_from_slice(name.as_bytes());
    }

    /// Fills the names and any nodes from `first` on, for a field and all within it. Returns how
    /// many that is.
    const fn list(&mut self, field: &Field, first: usize, sizes: &Sizes) -> usize {
        self.set_name(first, field.name, sizes);
        let mut count = 1;
        let mut members = field.members();
        while let [member, rest @ ..] = members {
            count += self.list(member, first + count, sizes);
            members = rest;
        }
        if first < self.nodes.len() {
            self.nodes[first] = Node::new(field, count - 1);
        }
        count
    }
}

/// Tells the cells of the record's field at `index` their `name`, and what they are for.
const fn give_role(
    mut cells: &mut [Cell],
    part: &Part,
    index: usize,
    is_relayed: bool,
    name: usize,
) {
    while let [cell, rest @ ..] = cells {
        cell.name = name as u16;
        if matches!(part.group, Group::Input) {
            *cell = cell.bounded();
        } else if part.shape.attachable && !part.declares(index) && !is_relayed {
            // The other fields that the engine adds to such a kind say what it is attached to.
            cell.mark_as_anchor();
        }
        cells = rest;
    }
}

/// Compiles a field into its `cells`. It `is_in_watched` if a record around it is watched as a
/// whole.
const fn compile_field(field: &Field, is_in_watched: bool, cells: &mut [Cell]) {
    // The first element comes after a guard for each list around it.
    let mut start = 0;
    let mut depth = 0;
    while depth < field.layers.len() {
        start += field.layers.get(depth).guards();
        depth += 1;
    }
    compile_element(field, span(cells, start, field.width()));

    let mut depth = 0;
    while depth < field.layers.len() {
        let layer = field.layers.get(depth);
        let item_cells = field.layers.cells(depth, field.width());
        // Backwards, so that the first item is copied before it is guarded.
        let mut at = item_cells * layer.capacity();
        while at > 0 {
            at -= 1;
            let mut cell = cells[start + at % item_cells];
            if layer.guards() > 0 && !cell.is_guarded() {
                cell.guard = at as u16 + 1;
            }
            cells[start + at] = cell;
        }
        if layer.guards() > 0 {
            start -= 1;
            cells[start] = Cell::guard(field, layer.capacity(), item_cells);
        }
        depth += 1;
    }
    if field.notify && !is_in_watched {
        cells[0].begin_watched();
    }
}

const fn compile_element(field: &Field, cells: &mut [Cell]) {
    let mut at = 0;
    if let Type::Record(mut members) = field.of {
        while let [member, rest @ ..] = members {
            let own = span(cells, at, member.cells());
            compile_field(&member.inside(field), field.notify, own);
            at += member.cells();
            members = rest;
        }
    } else {
        while at < cells.len() {
            cells[at] = Cell::new(field, at);
            at += 1;
        }
    }
}

/// `&mut all[start..][..len]`, which a `const fn` cannot write.
const fn span<T>(all: &mut [T], start: usize, len: usize) -> &mut [T] {
    all.split_at_mut(start).1.split_at_mut(len).0
}
