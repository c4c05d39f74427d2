//! A table whose changes can be taken back, for what a feature lets the game set.

use core::ops::Deref;

use bytemuck::Pod;

use crate::storage::{Buf, Storage, words_for};

pub(crate) struct Undoable<'a, T> {
    /// The values, and then the same as they were at the last commit.
    both: Buf<'a, T>,
    is_dirty: bool,
}

impl<'a, T: Pod> Undoable<'a, T> {
    pub const fn size(len: usize) -> u64 {
        words_for::<T>(len.saturating_mul(2))
    }

    pub fn new(len: usize, storage: &mut Storage<'a>) -> Self {
        Self {
            both: storage.take(2 * len),
            is_dirty: false,
        }
    }

    pub fn edit(&mut self) -> &mut [T] {
        self.is_dirty = true;
        self.halves().0
    }

    fn halves(&mut self) -> (&mut [T], &mut [T]) {
        let len = self.len();
        self.both.split_at_mut(len)
    }

    /// Changes one value for good, outside the game's work.
    pub fn set(&mut self, at: usize, value: T) {
        let (values, saved) = self.halves();
        values[at] = value;
        saved[at] = value;
    }

    pub fn commit(&mut self) {
        if core::mem::take(&mut self.is_dirty) {
            let (values, saved) = self.halves();
            saved.copy_from_slice(values);
        }
    }

    pub fn abort(&mut self) {
        if core::mem::take(&mut self.is_dirty) {
            let (values, saved) = self.halves();
            values.copy_from_slice(saved);
        }
    }
}

impl<T> Deref for Undoable<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.both[..self.both.len() / 2]
    }
}
