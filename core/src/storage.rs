//! Where the engine's tables live: in a block of the caller's, or allocated once at construction.

use core::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::Error;

/// More than this is taken for a mistake in the settings: 1 GiB.
const MAX_WORDS: u64 = 1 << 27;

/// A slice whose length is fixed at construction.
pub(crate) enum Buf<'a, T> {
    Borrowed(&'a mut [T]),
    #[cfg(feature = "alloc")]
    Owned(alloc::boxed::Box<[T]>),
}

impl<T> Deref for Buf<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(slice) => slice,
            #[cfg(feature = "alloc")]
            Self::Owned(slice) => slice,
        }
    }
}

impl<T> DerefMut for Buf<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Borrowed(slice) => slice,
            #[cfg(feature = "alloc")]
            Self::Owned(slice) => slice,
        }
    }
}

pub(crate) enum Storage<'a> {
    /// What is left of a block, how long it was, and how many words have been asked for.
    Block { rest: &'a mut [u64], given: usize, asked: u64 },
    #[cfg(feature = "alloc")]
    Heap,
}

impl<'a> Storage<'a> {
    pub fn block(block: &'a mut [u64]) -> Self {
        Self::Block { given: block.len(), rest: block, asked: 0 }
    }

    /// Whether a block had room for all that was taken. Finding out so needs no code to count beforehand.
    pub fn check_taken(&self) -> Result<(), Error> {
        match self {
            Self::Block { asked, .. } => self.check(*asked),
            #[cfg(feature = "alloc")]
            Self::Heap => Ok(()),
        }
    }

    pub fn check(&self, needed: u64) -> Result<(), Error> {
        Error::require(needed <= MAX_WORDS, "the memory for these capacities", "at most 1 GiB")?;
        match self {
            &Self::Block { given, .. } if given < needed as usize => {
                Err(Error::StorageTooSmall { needed: needed as usize, given })
            }
            _ => Ok(()),
        }
    }

    /// `len` zeroed values. A block that is too short gives none, so check the total before using any.
    pub fn take<T: Pod>(&mut self, len: usize) -> Buf<'a, T> {
        #[cfg(feature = "alloc")]
        if let Self::Heap = self {
            return Buf::Owned(alloc::vec![T::zeroed(); len].into());
        }
        Buf::Borrowed(bytemuck::cast_slice_mut(self.take_bytes(len, size_of::<T>())))
    }

    /// Apart from [`take`](Self::take), so that it is compiled once and not for each type.
    #[inline(never)]
    fn take_bytes(&mut self, len: usize, size: usize) -> &'a mut [u8] {
        let words = (len as u64 * size as u64).div_ceil(8);
        let taken = match self {
            Self::Block { rest, given, asked } => {
                *asked += words;
                rest.split_off_mut(..if *asked <= *given as u64 { words as usize } else { 0 })
            }
            #[cfg(feature = "alloc")]
            Self::Heap => None,
        };
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(taken.unwrap_or_default());
        bytes.fill(0);
        let used = len.wrapping_mul(size).min(bytes.len());
        &mut bytes[..used]
    }
}

pub(crate) const fn words_for<T>(len: usize) -> u64 {
    (len as u64 * size_of::<T>() as u64).div_ceil(8)
}

/// Declares a struct that lives in [`Storage`], with `new(arguments, storage)` and the
/// `const fn words(arguments)` that says how much that takes. One list feeds both, so they agree.
macro_rules! stored {
    (
        $(#[$doc:meta])*
        $vis:vis struct $name:ident($($arg:ident: $arg_type:ty),*) {
            $(slices { $($(#[$slice_doc:meta])* $slice_vis:vis $slice:ident: [$item:ty; $len:expr],)* })?
            $(parts { $($(#[$part_doc:meta])* $part_vis:vis $part:ident: $part_type:ident($($part_arg:expr),*),)* })?
            $(values { $($(#[$value_doc:meta])* $value_vis:vis $value:ident: $value_type:ty = $start:expr,)* })?
        }
    ) => {
        $(#[$doc])*
        $vis struct $name<'a> {
            $($($(#[$slice_doc])* $slice_vis $slice: $crate::storage::Buf<'a, $item>,)*)?
            $($($(#[$part_doc])* $part_vis $part: $part_type<'a>,)*)?
            $($($(#[$value_doc])* $value_vis $value: $value_type,)*)?
        }

        impl<'a> $name<'a> {
            #[allow(unused_variables, reason = "some arguments only set values")]
            pub(crate) const fn words($($arg: $arg_type),*) -> u64 {
                0 $($(+ $crate::storage::words_for::<$item>($len))*)? $($(+ $part_type::words($($part_arg),*))*)?
            }

            pub(crate) fn new($($arg: $arg_type,)* storage: &mut $crate::storage::Storage<'a>) -> Self {
                Self {
                    $($($slice: storage.take($len),)*)?
                    $($($part: $part_type::new($($part_arg,)* storage),)*)?
                    $($($value: $start,)*)?
                }
            }
        }
    };
}
pub(crate) use stored;

/// Declares settings with their defaults, and a `const` method to change each.
macro_rules! settings {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Debug)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_doc])* #[doc = concat!("\n\nDefault: `", stringify!($default), "`.")] pub $field: $type,)*
        }

        impl $name {
            /// The defaults.
            pub const fn new() -> Self {
                Self { $($field: $default,)* }
            }

            $(
                #[doc = concat!("Sets [`", stringify!($field), "`](field@Self::", stringify!($field), ").")]
                pub const fn $field(mut self, value: $type) -> Self {
                    self.$field = value;
                    self
                }
            )*
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }
    };
}
pub(crate) use settings;

pub(crate) const fn smaller(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

pub(crate) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
