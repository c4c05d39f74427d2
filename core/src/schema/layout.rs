//! A schema, compiled into flat tables.

use core::ops::{Range, RangeInclusive};

use super::compile::{Compiled, Room, compile};
use super::hooks::{CellHooks, Unrounded};
use super::path::Node;
use super::shape::Identity;
use super::{AnyRecord, Blend, Cell, Class, Group, Kind, Schema, Sizes};
use crate::storage::stored;
use crate::{Error, Name, Path};

stored! {
    /// A schema, compiled. It borrows nothing from it, so a schema built at run time can be
    /// dropped.
    pub(crate) struct Layout(sizes: &Sizes) {
        slices {
            records: [Kind; sizes.records],
            pub cells: [Cell; sizes.cells],
            /// One beside each name, unless every field is a single value.
            nodes: [Node; sizes.nodes()],
            /// Each has room for the longest.
            names: [u8; sizes.name_bytes()],
            /// For each kind, how near it must be for others than its owner to predict it.
            pub predict_within: [f32; sizes.radii()],
        }
        fixed {
            kinds: usize = sizes.kinds,
            longest_name: usize = sizes.longest_name,
            pub tick_rate: u32 = sizes.tick_rate,
            /// The most that any message holds in its long text and bytes.
            pub long_bytes: usize = sizes.long_bytes,
            /// How many of the input's cells the game declared. Those that the engine adds come
            /// after them.
            declared_input: usize = sizes.declared_input_cells,
            pub hooks: CellHooks = CellHooks::default(),
            pub hash: u64 = 0,
        }
    }
}

impl Layout<'_> {
    /// Compiles a schema that has passed its check, and so has a `hash`.
    #[inline(never)]
    pub fn compile(&mut self, schema: &Schema, hash: u64, sizes: &Sizes) {
        self.hash = hash;
        let room = &mut Room {
            records: &mut self.records,
            cells: &mut self.cells,
            nodes: &mut self.nodes,
            names: &mut self.names,
            radii: &mut self.predict_within,
        };
        compile(schema, sizes, room);
    }

    /// Takes a schema that the Rust compiler has compiled.
    pub fn load(&mut self, compiled: &Compiled, hash: u64) {
        self.hash = hash;
        self.records.copy_from_slice(compiled.records);
        self.cells.copy_from_slice(compiled.cells);
        self.nodes.copy_from_slice(compiled.nodes);
        self.names.copy_from_slice(compiled.names);
        self.predict_within.copy_from_slice(compiled.radii);
    }

    #[inline(never)]
    pub fn compiled(&self) -> Compiled<'_> {
        Compiled {
            kinds: self.kinds,
            longest_name: self.longest_name,
            records: &self.records,
            cells: &self.cells,
            nodes: &self.nodes,
            names: &self.names,
            radii: &self.predict_within,
        }
    }

    fn name_at(&self, number: usize) -> Name {
        self.compiled().name_at(number)
    }

    #[inline]
    pub fn records(&self) -> &[Kind] {
        &self.records
    }

    /// The entities and singletons.
    #[inline]
    pub fn kinds(&self) -> &[Kind] {
        &self.records[..self.kinds]
    }

    pub fn input(&self) -> &Kind {
        self.records.last().expect("every schema has an input")
    }

    pub fn input_cells(&self) -> &[Cell] {
        self.cells(self.input())
    }

    #[inline]
    pub fn cells(&self, kind: &Kind) -> &[Cell] {
        &self.cells[kind.first_cell as usize..][..kind.table.cells()]
    }

    /// The first cell of the kind's position, and its number of axes.
    #[inline]
    pub fn position(&self, kind: &Kind) -> Option<(usize, usize)> {
        let at = kind.position as usize;
        (at > 0).then(|| (at, self.cells(kind)[at].width.into()))
    }

    /// The cells that say where an entity is: its position, or else up to three of its first reals
    /// that blend.
    pub fn place(&self, kind: &Kind) -> Range<usize> {
        let cells = self.cells(kind);
        let moves = |cell: &Cell| {
            cell.class == Class::REAL && !cell.blends(Blend::Step) && !cell.is_guarded()
        };
        let (first, most) = self
            .position(kind)
            .unwrap_or((cells.iter().position(moves).unwrap_or(0), 3));
        first
            ..first
                + cells[first..]
                    .iter()
                    .take(most)
                    .take_while(|cell| moves(cell))
                    .count()
    }

    /// The cells of the input that the game declared.
    pub fn declared_input(&self) -> &[Cell] {
        &self.input_cells()[..self.declared_input]
    }

    /// The first cell of the input that the engine added, if there is any.
    pub fn added_input(&self) -> Option<usize> {
        Some(self.declared_input).filter(|&at| at < self.input().table.cells())
    }

    /// Whether a reference, a message or an effect can speak of an entity.
    pub fn names_entities(&self) -> bool {
        self.records.len() > self.kinds + 1 || self.kinds().iter().any(Kind::has_references)
    }

    /// The kind's cells that refer to entities.
    pub fn references(&self, kind: &Kind) -> impl Iterator<Item = usize> + use<'_> {
        let cells = if kind.has_references() {
            self.cells(kind)
        } else {
            &[]
        };
        cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.is_reference())
            .map(|(at, _)| at)
    }

    pub fn name(&self, kind: &Kind) -> Name {
        self.name_at(kind.name as usize)
    }

    pub fn field_name(&self, kind: &Kind, cell: &Cell) -> Name {
        self.name_at(kind.name as usize + usize::from(cell.name))
    }

    /// The first cell of the field that has cell `at`.
    pub fn field_start(&self, kind: &Kind, at: usize) -> usize {
        let cells = self.cells(kind);
        cells[..at].partition_point(|cell| cell.name < cells[at].name)
    }

    /// The way to the smallest part of a field that has all of these cells.
    pub fn path(&self, kind: &Kind, cells: RangeInclusive<usize>) -> Path {
        let (first, last) = cells.into_inner();
        let start = self.field_start(kind, first);
        let field = kind.name as usize + usize::from(self.cells(kind)[first].name);
        let mut path = Path::new(self.name_at(field).as_str());
        let nodes = self.nodes.get(field..).unwrap_or_default();
        path.descend(
            nodes,
            |at| self.name_at(field + at),
            first - start..=last - start,
        );
        path
    }

    /// The record for a struct. Where an entity is asked for, a singleton will do.
    #[inline(always)]
    pub fn find<T: AnyRecord>(&self, group: Group) -> Result<&Kind, Error> {
        self.find_by(const { &T::DECLARED.identity() }, group)
    }

    fn find_by(&self, identity: &Identity, group: Group) -> Result<&Kind, Error> {
        let plays =
            |kind: &Kind| kind.is(group) || (group == Group::Entity && kind.is(Group::Singleton));
        let found = self
            .records
            .iter()
            .find(|kind| kind.fingerprint == identity.fingerprint && plays(kind));
        found.map_or_else(|| self.find_unnamed(identity, group), Ok)
    }

    #[cold]
    fn find_unnamed(&self, identity: &Identity, group: Group) -> Result<&Kind, Error> {
        let input = self.input();
        if input.is(group) && input.fingerprint == identity.as_any_input {
            return Ok(input);
        }
        let record = Name::new(identity.name);
        let is_namesake = |kind: &Kind| kind.is(group) && self.name(kind) == record;
        let role = if self.records.iter().any(is_namesake) {
            "this struct has it: their fields differ"
        } else {
            group.label()
        };
        Err(Error::NotInSchema { record, role })
    }

    pub fn not_finite(&self, kind: &Kind, cell: &Cell) -> Error {
        Error::NotFinite {
            record: self.name(kind),
            field: self.field_name(kind, cell),
        }
    }

    /// Readies `len` records for rounding, whose `words` are in columns that begin `stride` apart.
    #[inline]
    pub fn tidy(&self, kind: &Kind, words: &mut [i32], stride: usize, len: usize) {
        if kind.is_untidy() {
            let mut unrounded = Unrounded {
                cells: self.cells(kind),
                words,
                stride,
                len,
            };
            self.hooks.tidy.iter().for_each(|tidy| tidy(&mut unrounded));
        }
    }

    /// Turns the words of an input, a message or an effect into counts, in place. A summed cell
    /// keeps its word.
    pub fn round_row(&self, kind: &Kind, row: &mut [i32]) -> Result<(), Error> {
        let cells = self.cells(kind);
        self.tidy(kind, row, 1, 1);
        if let Some((cell, _)) = cells
            .iter()
            .zip(&*row)
            .find(|(cell, word)| !cell.is_finite(**word))
        {
            return Err(self.not_finite(kind, cell));
        }
        for (cell, word) in cells.iter().zip(row).filter(|(cell, _)| !cell.is_summed()) {
            *word = cell.round(*word).0;
        }
        Ok(())
    }

    /// Keeps the words of a client's message as small as its input's, so that it cannot drive a
    /// step to infinity. Returns how many that changed.
    pub fn bound_words(&self, kind: &Kind, words: &mut [i32]) -> u64 {
        let mut clamped = 0;
        for (cell, word) in self
            .cells(kind)
            .iter()
            .zip(words)
            .filter(|(cell, _)| cell.is_unbounded())
        {
            let (count, was_clamped) = cell.bounded().round(*word);
            *word = cell.word(count);
            clamped += u64::from(was_clamped);
        }
        clamped
    }

    pub fn clear_row(&self, kind: &Kind, row: &mut [i32]) {
        row.iter_mut()
            .zip(self.cells(kind))
            .for_each(|(count, cell)| *count = cell.initial());
    }
}
