//! The arrays, lists and optionals around a field's element.
//!
//! A list's first cell is its *guard*: its length. Room for all of its items follows. An optional
//! is a list of at most one.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Layer {
    Array(usize),
    List(usize),
    Optional,
}

impl Layer {
    /// How many items it has room for.
    pub const fn capacity(self) -> usize {
        match self {
            Self::Array(len) | Self::List(len) => len,
            Self::Optional => 1,
        }
    }

    /// How many cells come before the items.
    pub const fn guards(self) -> usize {
        !matches!(self, Self::Array(_)) as usize
    }

    pub const fn cells(self, item_cells: usize) -> usize {
        item_cells
            .saturating_mul(self.capacity())
            .saturating_add(self.guards())
    }
}

/// A few [`Layer`]s, innermost first, small enough to be part of every field.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Layers([u16; Layers::MAX]);

impl Layers {
    pub const NONE: Self = Self([0; Self::MAX]);
    pub const MAX: usize = 4;
    /// The low bits hold the length. It is cut to fit, and is then still more than a record may
    /// have.
    const LEN_BITS: u32 = 14;
    const LONGEST: usize = (1 << Self::LEN_BITS) - 1;

    pub const fn len(&self) -> usize {
        let mut len = 0;
        while len < Self::MAX && self.0[len] != 0 {
            len += 1;
        }
        len
    }

    pub const fn get(&self, at: usize) -> Layer {
        let len = self.0[at] as usize & Self::LONGEST;
        match self.0[at] >> Self::LEN_BITS {
            1 => Layer::Array(len),
            2 => Layer::List(len),
            _ => Layer::Optional,
        }
    }

    /// These and one more around them, if there is room. Arrays in a row can share a place.
    pub const fn within(mut self, mut layer: Layer) -> Option<Self> {
        let mut at = self.len();
        if at == Self::MAX {
            at -= 1;
            let (Layer::Array(inner), Layer::Array(outer)) = (self.get(at), layer) else {
                return None;
            };
            layer = Layer::Array(inner.saturating_mul(outer));
        }
        let sort = match layer {
            Layer::Array(_) => 1,
            Layer::List(_) => 2,
            Layer::Optional => 3,
        };
        self.0[at] = sort << Self::LEN_BITS
            | crate::storage::smaller(layer.capacity(), Self::LONGEST) as u16;
        Some(self)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Layer> + ExactSizeIterator + use<> {
        let layers = *self;
        (0..self.len()).map(move |at| layers.get(at))
    }

    /// The cells of the innermost `depth` layers, around an element of `width` cells.
    pub const fn cells(&self, depth: usize, width: usize) -> usize {
        let mut at = 0;
        let mut cells = width;
        while at < depth {
            cells = self.get(at).cells(cells);
            at += 1;
        }
        cells
    }

    /// How many elements there is room for.
    pub const fn elements(&self) -> usize {
        self.cells(self.len(), 1).saturating_sub(self.guards())
    }

    /// How many cells are guards.
    pub const fn guards(&self) -> usize {
        self.cells(self.len(), 0)
    }
}
