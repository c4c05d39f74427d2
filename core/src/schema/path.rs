//! The way from a record to one of its values, as in `bag[3].count`.

use core::fmt;
use core::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};

use super::Field;
use super::layers::{Layer, Layers};
use crate::Name;

/// The way to a value within an entity, such as `pos.x` or `bag[3].count`. It is held inline, like
/// a [`Name`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Path {
    len: u8,
    bytes: [u8; Path::MAX],
}

impl Path {
    /// The longest path that a schema may have, in bytes.
    pub const MAX: usize = 79;

    pub(crate) const fn new(name: &str) -> Self {
        let mut path = Self {
            len: 0,
            bytes: [0; Self::MAX],
        };
        path.push(name);
        path
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        core::str::from_utf8(&self.bytes[..self.len.into()]).unwrap_or_default()
    }

    pub(super) const fn push(&mut self, text: &str) {
        let (_, rest) = self.bytes.split_at_mut(self.len as usize);
        if let Some((room, _)) = rest.split_at_mut_checked(text.len()) {
            room.copy_from_slice(text.as_bytes());
            self.len += text.len() as u8;
        }
    }

    /// Its end, which says most if not all of it fits a name.
    pub(super) const fn tail(&self) -> Name {
        let mut start = (self.len as usize).saturating_sub(Name::MAX);
        // A byte of the form 10xxxxxx is in the middle of a character.
        while start < self.len as usize && self.bytes[start] >> 6 == 0b10 {
            start += 1;
        }
        Name::from_bytes(self.bytes.split_at(self.len as usize).0.split_at(start).1)
    }

    /// Whether it leads into a member of a record.
    pub(crate) fn has_members(&self, field: Name) -> bool {
        self.bytes[..self.len.into()]
            .iter()
            .skip(field.as_str().len())
            .any(|&byte| byte == b'.')
    }

    /// Without `core::fmt`, which a firmware may otherwise do without.
    fn push_index(&mut self, index: usize) {
        self.push("[");
        for place in (0..=index.max(1).ilog10()).rev() {
            let digit = index / 10_usize.pow(place) % 10;
            self.push("0123456789".get(digit..=digit).unwrap_or_default());
        }
        self.push("]");
    }

    pub(crate) fn push_axis(&mut self, axis: u8) {
        self.push([".x", ".y", ".z", ".w"][usize::from(axis)]);
    }

    /// Goes on from a field to its smallest part that has all of these `cells`. The field is the
    /// first of `nodes`.
    pub(super) fn descend(
        &mut self,
        nodes: &[Node],
        name: impl Fn(usize) -> Name,
        cells: RangeInclusive<usize>,
    ) {
        let (mut first, mut last) = cells.into_inner();
        let mut at = 0;
        while let Some(node) = nodes.get(at) {
            for (depth, layer) in node.layers.iter().enumerate().rev() {
                let item_cells = node.layers.cells(depth, node.width.into());
                let Some(start) = first.checked_sub(layer.guards()) else {
                    return;
                };
                let index = start / item_cells;
                let end = last - layer.guards();
                if end / item_cells != index {
                    return;
                }
                if layer != Layer::Optional {
                    self.push_index(index);
                }
                first = start % item_cells;
                last = end % item_cells;
            }
            if node.descendants == 0 {
                return;
            }
            at += 1;
            while first >= nodes[at].cells() {
                first -= nodes[at].cells();
                last -= nodes[at].cells();
                at += 1 + usize::from(nodes[at].descendants);
            }
            if last >= nodes[at].cells() {
                return;
            }
            self.push(".");
            self.push(name(at).as_str());
        }
    }
}

impl PartialEq<&str> for Path {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Path {
    fn format(&self, f: defmt::Formatter) {
        self.as_str().format(f);
    }
}

/// What a path needs to know of a field. A record's members follow it, each with its own.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Node {
    layers: Layers,
    width: u16,
    descendants: u16,
}

impl Node {
    pub const NONE: Self = Self {
        layers: Layers::NONE,
        width: 0,
        descendants: 0,
    };

    pub const fn new(field: &Field, descendants: usize) -> Self {
        Self {
            layers: field.layers,
            width: field.width() as u16,
            descendants: descendants as u16,
        }
    }

    fn cells(&self) -> usize {
        self.layers.cells(self.layers.len(), self.width.into())
    }
}
