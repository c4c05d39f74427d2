//! Text and bytes. Their first cell is the length, and each other holds four bytes. Long ones have
//! no others.

use core::fmt;
use core::ops::Deref;

use super::description::SHORT_BYTES;
use super::{Field, Holds, Value};
use crate::Error;

/// Gives the words of a field with room for `capacity` bytes, of which `bytes` are the first.
pub(crate) fn write_bytes(bytes: &[u8], capacity: usize, put: &mut impl FnMut(i32)) {
    put(bytes.len() as i32);
    let mut chunks = bytes.chunks(4);
    for _ in 0..capacity.div_ceil(4) {
        let chunk = chunks.next().unwrap_or_default();
        put(chunk
            .iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | i32::from(byte)));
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

/// Takes the bytes of a long field from the start of `long`.
fn read_long<'l>(next: &mut impl FnMut() -> i32, long: &mut &'l [u8]) -> &'l [u8] {
    long.split_off(..next() as usize).unwrap_or_default()
}

/// The word for a long field's length.
fn long_length(bytes: &[u8]) -> i32 {
    bytes.len().try_into().unwrap_or(i32::MAX)
}

/// Text from a peer ends before its first invalid byte.
fn valid(bytes: &[u8]) -> &str {
    bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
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
        let mut copy = Self {
            len: bytes.len(),
            ..Self::empty()
        };
        let room = copy.bytes.get_mut(..bytes.len()).ok_or(Error::TooLong {
            bytes: bytes.len(),
            capacity: N,
        })?;
        room.copy_from_slice(bytes);
        Ok(copy)
    }
}

impl<const N: usize> Value for Bytes<N> {
    const HOLDS: Holds = Holds::Bytes(N);
    const CELLS: usize = super::field::bytes(N).width();

    fn empty() -> Self {
        Self {
            len: 0,
            bytes: [0; N],
        }
    }

    fn read_words(next: &mut impl FnMut() -> i32, long: &mut &[u8]) -> Self {
        if N > SHORT_BYTES {
            return Self::new(read_long(next, long)).unwrap_or_default();
        }
        let mut bytes = [0; N];
        Self {
            len: read_bytes(next, &mut bytes),
            bytes,
        }
    }

    fn write_words(&self, _: &Field, put: &mut impl FnMut(i32)) {
        if N > SHORT_BYTES {
            put(long_length(self))
        } else {
            write_bytes(self, N, put)
        }
    }

    fn write_long(&self, put: &mut impl FnMut(&[u8])) {
        if N > SHORT_BYTES {
            put(self);
        }
    }
}

impl<const N: usize> Default for Bytes<N> {
    fn default() -> Self {
        Self::empty()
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
    const CELLS: usize = Bytes::<N>::CELLS;

    fn empty() -> Self {
        Self::default()
    }

    fn read_words(next: &mut impl FnMut() -> i32, long: &mut &[u8]) -> Self {
        Self(Bytes::read_words(next, long))
    }

    fn write_words(&self, field: &Field, put: &mut impl FnMut(i32)) {
        self.0.write_words(field, put);
    }

    fn write_long(&self, put: &mut impl FnMut(&[u8])) {
        self.0.write_long(put);
    }
}

impl<const N: usize> Deref for Text<N> {
    type Target = str;

    fn deref(&self) -> &str {
        valid(&self.0)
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

#[cfg(feature = "alloc")]
macro_rules! on_the_heap {
    ($type:ty, $holds:expr, $from:expr) => {
        impl Value for $type {
            const HOLDS: Holds = $holds;
            const CELLS: usize = 1;

            fn empty() -> Self {
                Self::new()
            }

            fn read_words(next: &mut impl FnMut() -> i32, long: &mut &[u8]) -> Self {
                $from(read_long(next, long)).into()
            }

            fn write_words(&self, _: &Field, put: &mut impl FnMut(i32)) {
                put(long_length(self.as_ref()));
            }

            fn write_long(&self, put: &mut impl FnMut(&[u8])) {
                put(self.as_ref());
            }
        }
    };
}

#[cfg(feature = "alloc")]
on_the_heap!(
    alloc::vec::Vec<u8>,
    Holds::LongBytes,
    core::convert::identity
);
#[cfg(feature = "alloc")]
on_the_heap!(alloc::string::String, Holds::LongText, valid);
