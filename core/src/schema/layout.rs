//! A schema, compiled into flat tables.

use core::ops::{Range, RangeInclusive};

use bytemuck::{Pod, Zeroable};

use super::hooks::{CellHooks, Unrounded};
use super::names::Names;
use super::path::Node;
use super::pool::Pool;
use super::shape::{ANY_INPUT, Digest};
use super::sizes::Weight;
use super::structure::compile;
use super::{Blend, Cell, Class, Group, Predict, Schema, Shape, Sizes};
use crate::ids::{HistorySlot, Owner, ScopeSlot, TableSlot};
use crate::storage::stored;
use crate::{Error, Name, Path};

/// A compiled record. Only entities and singletons have slots in their pools.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Kind {
    pub table: Pool<TableSlot>,
    pub history: Pool<HistorySlot>,
    pub scope: Pool<ScopeSlot>,
    pub fingerprint: u32,
    first_cell: u32,
    name: u32,
    /// The first cell of its position. Zero means none, since cell 0 counts teleports.
    position: u16,
    /// The same for its rotation.
    rotation: u16,
    /// What sorts of cell it has.
    traits: u16,
    number: u8,
    group: u8,
    predict: u8,
    padding: [u8; 3],
}

impl Kind {
    const HERMITE: u16 = 1;
    const TURNS: u16 = 2;
    const REFERENCES: u16 = 4;
    const RELATIVE: u16 = 8;
    const SWITCHABLE: u16 = 16;
    const OUTLIVES_OWNER: u16 = 32;
    const GUARDS: u16 = 64;
    const PLAYERS: u16 = 128;
    const SPARSE: u16 = 256;
    const BIG: u16 = 512;
    const UNTIDY: u16 = 1024;
    const TEAM_CELLS: u16 = 2048;
    const UNRELIABLE: u16 = 4096;

    #[inline]
    pub fn number(&self) -> usize {
        self.number.into()
    }

    /// A cell's number among those of all records.
    pub fn cell_number(&self, at: usize) -> usize {
        self.first_cell as usize + at
    }

    pub fn is(&self, group: Group) -> bool {
        self.group == group as u8
    }

    pub fn has_hermite(&self) -> bool {
        self.traits & Self::HERMITE != 0
    }

    /// Whether it has an angle or a quaternion that blends.
    pub fn turns(&self) -> bool {
        self.traits & Self::TURNS != 0
    }

    pub fn has_references(&self) -> bool {
        self.traits & Self::REFERENCES != 0
    }

    /// Whether it has a list or an optional.
    pub fn has_guards(&self) -> bool {
        self.traits & Self::GUARDS != 0
    }

    pub fn has_players(&self) -> bool {
        self.traits & Self::PLAYERS != 0
    }

    /// As [`Weight::is_sparse`].
    pub fn is_sparse(&self) -> bool {
        self.traits & Self::SPARSE != 0
    }

    /// As [`Weight::is_big`].
    pub fn is_big(&self) -> bool {
        self.traits & Self::BIG != 0
    }

    /// Whether equal values can have different words, so that it needs [tidying](Layout::tidy).
    pub fn is_untidy(&self) -> bool {
        self.traits & Self::UNTIDY != 0
    }

    /// Whether its position can be measured from another entity, its *anchor*.
    pub fn is_relative(&self) -> bool {
        self.traits & Self::RELATIVE != 0
    }

    /// Whether the server decides for each entity and client whether it is predicted.
    pub fn is_switchable(&self) -> bool {
        self.traits & Self::SWITCHABLE != 0
    }

    pub fn has_team_cells(&self) -> bool {
        self.traits & Self::TEAM_CELLS != 0
    }

    pub fn is_unreliable(&self) -> bool {
        self.traits & Self::UNRELIABLE != 0
    }

    pub fn outlives_owner(&self) -> bool {
        self.traits & Self::OUTLIVES_OWNER != 0
    }

    pub fn relays_input(&self) -> bool {
        self.predict == Predict::WithInputs as u8
    }

    /// The first cell of its rotation.
    pub fn rotation(&self) -> Option<usize> {
        (self.rotation > 0).then_some(self.rotation.into())
    }

    fn traits_of(cell: &Cell) -> u16 {
        (u16::from(cell.blends(Blend::Hermite)) * Self::HERMITE)
            | (u16::from(cell.turns() && !cell.blends(Blend::Step)) * Self::TURNS)
            | (u16::from(cell.is_reference()) * Self::REFERENCES)
            | (u16::from(cell.is_guarded()) * Self::GUARDS)
            | (u16::from(cell.is_for_team()) * Self::TEAM_CELLS)
            | (u16::from(cell.is_player()) * Self::PLAYERS)
            | (u16::from(cell.is_guarded() || cell.begins_quat()) * Self::UNTIDY)
    }

    /// For a [switchable](Self::is_switchable) kind, whether it can be.
    pub fn is_predicted_by(&self, viewer: Owner, owner: Owner) -> bool {
        self.predict != Predict::Nobody as u8
            && (self.predict != Predict::Owner as u8 || viewer == owner)
    }
}

stored! {
    /// A schema, compiled. It borrows nothing from it, so a schema built at run time can be
    /// dropped.
    pub(crate) struct Layout(sizes: &Sizes) {
        slices {
            records: [Kind; sizes.records],
            pub cells: [Cell; sizes.cells],
            /// One beside each name, unless every field is a single value.
            nodes: [Node; if sizes.has_parts { sizes.names } else { 0 }],
            /// For each kind, how near it must be for others than its owner to predict it.
            pub predict_within: [f32; sizes.on_server(if sizes.has_switchable { sizes.kinds } else { 0 })],
        }
        parts {
            names: Names(sizes),
        }
        fixed {
            kinds: usize = sizes.kinds,
            pub tick_rate: u32 = sizes.tick_rate,
            /// The most that any message holds in its long text and bytes.
            pub long_bytes: usize = sizes.long_bytes,
            /// How many of the input's cells the game declared. Those that the engine adds come
            /// after them.
            declared_input: usize = 0,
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

        let mut last = Kind::default();
        let mut cells = 0;
        let mut names = 0;
        for (number, part) in schema.parts().enumerate() {
            let first_cell = cells;
            let name = names;
            self.names.set(name, part.shape.name);
            names += 1;
            for (index, field) in part.fields().enumerate() {
                let compiled = &mut self.cells[cells..][..field.cells()];
                compile(&field, false, compiled);
                compiled
                    .iter_mut()
                    .for_each(|cell| cell.name = (names - name) as u16);
                if part.group == Group::Input {
                    compiled.iter_mut().for_each(|cell| *cell = cell.bounded());
                    self.declared_input += if part.declares(index) {
                        compiled.len()
                    } else {
                        0
                    };
                } else if part.shape.attachable && !part.declares(index) && !field.relayed {
                    compiled.iter_mut().for_each(Cell::mark_as_frame);
                }
                cells += compiled.len();
                let nodes = self.nodes.get_mut(names..).unwrap_or_default();
                names += Node::list(&field, &mut self.names, names, nodes);
            }
            let [table, history, scope] = sizes.slots_for(&part);
            let first_with = |has: fn(&Cell) -> bool| {
                self.cells[first_cell..cells]
                    .iter()
                    .position(has)
                    .unwrap_or(0) as u16
            };
            let weight = Weight::of(&part);
            let traits = (u16::from(part.shape.attachable) * Kind::RELATIVE)
                | (u16::from(part.is_switchable()) * Kind::SWITCHABLE)
                | (u16::from(part.shape.outlives_owner) * Kind::OUTLIVES_OWNER)
                | (u16::from(part.shape.unreliable) * Kind::UNRELIABLE)
                | (u16::from(weight.is_sparse()) * Kind::SPARSE)
                | (u16::from(weight.is_big()) * Kind::BIG);
            last = Kind {
                table: last.table.next(table, cells - first_cell),
                history: last.history.next(history, cells - first_cell),
                scope: last.scope.next(scope, cells - first_cell),
                fingerprint: part.shape.fingerprint,
                first_cell: first_cell as u32,
                name: name as u32,
                position: first_with(Cell::is_position),
                rotation: first_with(Cell::is_rotation),
                number: number as u8,
                group: part.group as u8,
                predict: part.predict() as u8,
                padding: [0; 3],
                traits: self.cells[first_cell..cells]
                    .iter()
                    .fold(traits, |all, cell| all | Kind::traits_of(cell)),
            };
            self.records[number] = last;
            if let Some(radius) = self.predict_within.get_mut(number) {
                *radius = part.shape.predict_within.unwrap_or(f32::INFINITY);
            }
        }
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
        self.names.get(kind.name as usize)
    }

    pub fn field_name(&self, kind: &Kind, cell: &Cell) -> Name {
        self.names.get(kind.name as usize + usize::from(cell.name))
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
        let mut path = Path::new(self.names.get(field).as_str());
        let nodes = self.nodes.get(field..).unwrap_or_default();
        path.descend(
            nodes,
            |at| self.names.get(field + at),
            first - start..=last - start,
        );
        path
    }

    /// The record for a struct. Where an entity is asked for, a singleton will do.
    pub fn find(&self, shape: &Shape, group: Group) -> Result<&Kind, Error> {
        let plays =
            |kind: &Kind| kind.is(group) || (group == Group::Entity && kind.is(Group::Singleton));
        let found = self
            .records
            .iter()
            .find(|kind| kind.fingerprint == shape.fingerprint && plays(kind));
        found.map_or_else(|| self.find_unnamed(shape, group), Ok)
    }

    #[cold]
    fn find_unnamed(&self, shape: &Shape, group: Group) -> Result<&Kind, Error> {
        let fingerprint = Digest::new().name(ANY_INPUT).fields(shape.fields).short();
        let input = self.input();
        if input.is(group) && input.fingerprint == fingerprint {
            return Ok(input);
        }
        let record = Name::new(shape.name);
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
