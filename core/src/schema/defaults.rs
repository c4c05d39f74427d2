//! The values that fields have unless one is given.

use super::description::Type;
use super::shape::Part;
use super::{Field, Value, word};

impl Field<'_> {
    /// The word of one axis of its default.
    pub(crate) const fn default_word(&self, axis: usize) -> i32 {
        if self.of.is_rounded() {
            word(self.default[axis])
        } else {
            self.default[axis] as i32
        }
    }

    /// Its default as a `T`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn default_value<T: Value>(&self) -> T {
        if !self.has_default {
            return T::empty();
        }
        let mut axes = (0..self.width()).cycle();
        let next = &mut || self.default_word(axes.next().unwrap_or(0));
        T::read_words(next, &mut &[][..])
    }

    /// Shows `put` the cell and the word of each default within one element, which begins at
    /// `first`.
    pub(crate) fn element_defaults(&self, mut first: usize, put: &mut dyn FnMut(usize, i32)) {
        if let Type::Record(members) = self.of {
            for member in members {
                member.defaults(first, put);
                first += member.cells();
            }
        } else if self.has_default {
            (0..self.width()).for_each(|axis| put(first + axis, self.default_word(axis)));
        }
    }

    /// The same for the whole field. A list or an optional begins empty.
    pub(crate) fn defaults(&self, first: usize, put: &mut dyn FnMut(usize, i32)) {
        if self.layers.guards() == 0 {
            for element in 0..self.layers.elements() {
                self.element_defaults(first + element * self.width(), put);
            }
        }
    }
}

impl Part<'_> {
    /// Shows `put` the cell and the word of each of the record's defaults.
    pub fn defaults(&self, put: &mut dyn FnMut(usize, i32)) {
        let mut first = 0;
        for field in self.fields() {
            field.defaults(first, put);
            first += field.cells();
        }
    }
}
