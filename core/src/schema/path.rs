//! The way from a record to one of its values, as in `bag[3].count`.

use core::fmt::{self, Write};
use core::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};

use super::Field;
use super::layers::{Layer, Layers};
use super::names::Names;
use crate::Name;

/// The way to a value within an entity, such as `pos.x` or `bag[3].count`. It is held inline, like a [`Name`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Path {
    len: u8,
    bytes: [u8; Path::MAX],
}

impl Path {
    /// The longest path that a schema may have, in bytes.
    pub const MAX: usize = 79;

    pub(crate) fn new(name: &str) -> Self {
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

    pub(super) fn push(&mut self, text: &str) {
        let len = usize::from(self.len);
        if let Some(room) = self.bytes.get_mut(len..len + text.len()) {
            room.copy_from_slice(text.as_bytes());
            self.len += text.len() as u8;
        }
    }

    pub(crate) fn push_axis(&mut self, axis: u8) {
        self.push([".x", ".y", ".z", ".w"][usize::from(axis)]);
    }

    /// Goes on from a field to its smallest part that has all of these `cells`. The field is the first of `nodes`.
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
                let (index, end) = (start / item_cells, last - layer.guards());
                if end / item_cells != index {
                    return;
                }
                if layer != Layer::Optional {
                    _ = write!(Pen(self), "[{index}]");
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

struct Pen<'p>(&'p mut Path);

impl Write for Pen<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push(text);
        Ok(())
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
    /// Fills `names` from `first` on, and the start of any `nodes`, for a field and all within it. Returns how many that is.
    pub fn list(field: &Field, names: &mut Names, first: usize, nodes: &mut [Self]) -> usize {
        names.set(first, field.name);
        let count = field.members().iter().fold(1, |count, member| {
            count
                + Self::list(
                    member,
                    names,
                    first + count,
                    nodes.get_mut(count..).unwrap_or_default(),
                )
        });
        if let Some(node) = nodes.first_mut() {
            *node = Self {
                layers: field.layers,
                width: field.width() as u16,
                descendants: count as u16 - 1,
            };
        }
        count
    }

    fn cells(&self) -> usize {
        self.layers.cells(self.layers.len(), self.width.into())
    }
}
