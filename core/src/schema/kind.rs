//! One record of a compiled schema.

use bytemuck::{Pod, Zeroable};

use super::pool::Pool;
use super::shape::Part;
use super::sizes::Weight;
use super::{Blend, Cell, Group, Predict, Sizes};
use crate::ids::{HistorySlot, Owner, ScopeSlot, TableSlot};

/// A compiled record. Only entities and singletons have slots in their pools.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Kind {
    pub table: Pool<TableSlot>,
    pub history: Pool<HistorySlot>,
    pub scope: Pool<ScopeSlot>,
    pub fingerprint: u32,
    pub(super) first_cell: u32,
    pub(super) name: u32,
    /// The first cell of its position. Zero means none, since cell 0 counts teleports.
    pub(super) position: u16,
    /// The same for its rotation.
    rotation: u16,
    /// What sorts of cell it has.
    traits: u16,
    pub(super) number: u8,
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

    pub(super) const NONE: Self = Self {
        table: Pool::EMPTY,
        history: Pool::EMPTY,
        scope: Pool::EMPTY,
        fingerprint: 0,
        first_cell: 0,
        name: 0,
        position: 0,
        rotation: 0,
        traits: 0,
        number: 0,
        group: 0,
        predict: 0,
        padding: [0; 3],
    };

    /// The record that comes after this one. It has these `cells`, and its `name` has that number.
    pub(super) const fn next(
        &self,
        part: &Part,
        cells: &[Cell],
        name: usize,
        sizes: &Sizes,
    ) -> Self {
        let [table, history, scope] = sizes.slots_for(part);
        let weight = Weight::of(part);
        let mut kind = Self {
            table: self.table.next(table, cells.len()),
            history: self.history.next(history, cells.len()),
            scope: self.scope.next(scope, cells.len()),
            fingerprint: part.shape.fingerprint,
            first_cell: self.first_cell + self.table.columns().cells() as u32,
            name: name as u32,
            traits: (part.shape.attachable as u16 * Self::RELATIVE)
                | (part.is_switchable() as u16 * Self::SWITCHABLE)
                | (part.shape.outlives_owner as u16 * Self::OUTLIVES_OWNER)
                | (part.shape.unreliable as u16 * Self::UNRELIABLE)
                | (weight.is_sparse() as u16 * Self::SPARSE)
                | (weight.is_big() as u16 * Self::BIG),
            group: part.group as u8,
            predict: part.predict() as u8,
            ..Self::NONE
        };
        // Backwards, to end with the first cell of its position and of its rotation.
        let mut rest = cells;
        while let [before @ .., cell] = rest {
            if cell.is_position() {
                kind.position = before.len() as u16;
            }
            if cell.is_rotation() {
                kind.rotation = before.len() as u16;
            }
            kind.traits |= Self::traits_of(cell);
            rest = before;
        }
        kind
    }

    const fn traits_of(cell: &Cell) -> u16 {
        (cell.blends(Blend::Hermite) as u16 * Self::HERMITE)
            | ((cell.turns() && !cell.blends(Blend::Step)) as u16 * Self::TURNS)
            | (cell.is_reference() as u16 * Self::REFERENCES)
            | (cell.is_guarded() as u16 * Self::GUARDS)
            | (cell.is_for_team() as u16 * Self::TEAM_CELLS)
            | (cell.is_player() as u16 * Self::PLAYERS)
            | ((cell.is_guarded() || cell.begins_quat()) as u16 * Self::UNTIDY)
    }

    #[inline]
    pub const fn number(&self) -> usize {
        self.number as usize
    }

    /// A cell's number among those of all records.
    pub fn cell_number(&self, at: usize) -> usize {
        self.first_cell as usize + at
    }

    pub const fn is(&self, group: Group) -> bool {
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
    pub const fn is_sparse(&self) -> bool {
        self.traits & Self::SPARSE != 0
    }

    /// As [`Weight::is_big`].
    pub const fn is_big(&self) -> bool {
        self.traits & Self::BIG != 0
    }

    /// Whether equal values can have different words, so that it needs [tidying](super::Layout::tidy).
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

    pub const fn is_unreliable(&self) -> bool {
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

    /// For a [switchable](Self::is_switchable) kind, whether it can be.
    pub fn is_predicted_by(&self, viewer: Owner, owner: Owner) -> bool {
        self.predict != Predict::Nobody as u8
            && (self.predict != Predict::Owner as u8 || viewer == owner)
    }
}
