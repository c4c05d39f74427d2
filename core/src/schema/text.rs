//! Short text and bytes, held inline. Their first cell is the length, and each other holds four bytes.

use core::fmt;
use core::ops::Deref;

use super::{Holds, Value};
use crate::Error;

/// Gives the words of a field with room for `capacity` bytes, of which `bytes` are the first.
pub(crate) fn write_bytes(bytes: &[u8], capacity: usize, put: &mut impl FnMut(i32)) {
    put(bytes.len() as i32);
    let mut chunks = bytes.chunks(4);
    for _ in 0..capacity.div_ceil(4) {
        let chunk = chunks.next().unwrap_or_default();
        put(chunk.iter().rev().fold(0, |word, &byte| word << 8 | i32::from(byte)));
    }
}

/// Reads the words of a field with as much room as `bytes`, and returns how many of them it uses.
pub(crate) fn read_bytes(next: &mut impl FnMut() -> i32, bytes: &mut [u8]) -> usize {
    let len = (next() as usize).min(bytes.len());
    for chunk in bytes.chunks_mut(4) {
        chunk.copy_from_slice(&next().to_le_bytes()[..chunk.len()]);
    }
    bytes[len..].fill(0);
    len
}

/// Up to `N` bytes, for a [`bytes`](crate::field::bytes) field.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Bytes<const N: usize> {
    len: usize,
    bytes: [u8; N],
}

impl<const N: usize> Bytes<N> {
    /// A copy of `bytes`, unless they are too many.
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        let mut copy = Self { len: bytes.len(), ..Self::EMPTY };
        let room =
            copy.bytes.get_mut(..bytes.len()).ok_or(Error::TooLong { bytes: bytes.len(), capacity: N })?;
        room.copy_from_slice(bytes);
        Ok(copy)
    }
}

impl<const N: usize> Value for Bytes<N> {
    const HOLDS: Holds = Holds::Bytes(N);
    const EMPTY: Self = Self { len: 0, bytes: [0; N] };

    fn read(next: &mut impl FnMut() -> i32) -> Self {
        let mut bytes = [0; N];
        Self { len: read_bytes(next, &mut bytes), bytes }
    }

    fn write(&self, put: &mut impl FnMut(i32)) {
        write_bytes(self, N, put);
    }
}

impl<const N: usize> Default for Bytes<N> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<const N: usize> Deref for Bytes<N> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl<const N: usize> fmt::Debug for Bytes<N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// Up to `N` bytes of UTF-8, for a [`text`](crate::field::text) field.
/// Text from a peer ends before its first invalid byte.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Text<const N: usize>(Bytes<N>);

impl<const N: usize> Text<N> {
    /// A copy of `text`, unless it is too long.
    pub fn new(text: &str) -> Result<Self, Error> {
        Bytes::new(text.as_bytes()).map(Self)
    }
}

impl<const N: usize> Value for Text<N> {
    const HOLDS: Holds = Holds::Text(N);
    const EMPTY: Self = Self(Bytes::EMPTY);

    fn read(next: &mut impl FnMut() -> i32) -> Self {
        Self(Bytes::read(next))
    }

    fn write(&self, put: &mut impl FnMut(i32)) {
        self.0.write(put);
    }
}

impl<const N: usize> Deref for Text<N> {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }
}

impl<const N: usize> fmt::Debug for Text<N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

impl<const N: usize> fmt::Display for Text<N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self)
    }
}
