//! A table whose changes can be taken back, for what a feature lets the game set.

use core::ops::Deref;

use bytemuck::Pod;

use crate::storage::{Buf, Storage, words_for};

pub(crate) struct Undoable<'a, T> {
    values: Buf<'a, T>,
    saved: Buf<'a, T>,
    is_dirty: bool,
}

impl<'a, T: Pod> Undoable<'a, T> {
    pub const fn size(len: usize) -> u64 {
        2 * words_for::<T>(len)
    }

    pub fn new(len: usize, storage: &mut Storage<'a>) -> Self {
        Self {
            values: storage.take(len),
            saved: storage.take(len),
            is_dirty: false,
        }
    }

    pub fn edit(&mut self) -> &mut [T] {
        self.is_dirty = true;
        &mut self.values
    }

    /// Changes one value for good, outside the game's work.
    pub fn set(&mut self, at: usize, value: T) {
        self.values[at] = value;
        self.saved[at] = value;
    }

    pub fn commit(&mut self) {
        if core::mem::take(&mut self.is_dirty) {
            self.saved.copy_from_slice(&self.values);
        }
    }

    pub fn abort(&mut self) {
        if core::mem::take(&mut self.is_dirty) {
            self.values.copy_from_slice(&self.saved);
        }
    }
}

impl<T> Deref for Undoable<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}
