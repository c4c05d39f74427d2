//! Where the engine's tables live: in a block of the caller's, or allocated once at construction.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Index, IndexMut, Range};

use bytemuck::Pod;

use crate::Error;
use crate::ids::SlotNumber;

/// More than this is taken for a mistake in the settings: 1 GiB.
pub(crate) const MAX_WORDS: u64 = 1 << 27;

/// A slice whose length is fixed at construction.
pub(crate) enum Buf<'a, T> {
    Borrowed(&'a mut [T]),
    #[cfg(all(
        feature = "alloc",
        any(feature = "std", not(feature = "unstable-client-only"))
    ))]
    Owned(alloc::boxed::Box<[T]>),
}

#[cfg(feature = "alloc")]
impl<T> Buf<'_, T> {
    #[cfg(any(feature = "std", not(feature = "unstable-client-only")))]
    pub fn owned(values: alloc::boxed::Box<[T]>) -> Self {
        Self::Owned(values)
    }

    /// A browser's client has a wasm memory to itself, which is freed whole. So its download needs no
    /// code that frees each table.
    #[cfg(all(feature = "unstable-client-only", not(feature = "std")))]
    pub fn owned(values: alloc::boxed::Box<[T]>) -> Self {
        Self::Borrowed(alloc::boxed::Box::leak(values))
    }
}

impl<T> Deref for Buf<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(slice) => slice,
            #[cfg(all(
                feature = "alloc",
                any(feature = "std", not(feature = "unstable-client-only"))
            ))]
            Self::Owned(slice) => slice,
        }
    }
}

impl<T> DerefMut for Buf<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Borrowed(slice) => slice,
            #[cfg(all(
                feature = "alloc",
                any(feature = "std", not(feature = "unstable-client-only"))
            ))]
            Self::Owned(slice) => slice,
        }
    }
}

/// A value for each slot of one sort, which no other number can index.
pub(crate) struct PerSlot<'a, S, T>(pub Buf<'a, T>, PhantomData<S>);

impl<'a, S, T> From<Buf<'a, T>> for PerSlot<'a, S, T> {
    fn from(values: Buf<'a, T>) -> Self {
        Self(values, PhantomData)
    }
}

impl<S, T> Deref for PerSlot<'_, S, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<S, T> DerefMut for PerSlot<'_, S, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<S: SlotNumber, T> Index<S> for PerSlot<'_, S, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, slot: S) -> &T {
        &self.0[slot.get()]
    }
}

impl<S: SlotNumber, T> IndexMut<S> for PerSlot<'_, S, T> {
    #[inline(always)]
    fn index_mut(&mut self, slot: S) -> &mut T {
        &mut self.0[slot.get()]
    }
}

impl<S: SlotNumber, T> Index<Range<S>> for PerSlot<'_, S, T> {
    type Output = [T];

    #[inline]
    fn index(&self, slots: Range<S>) -> &[T] {
        &self.0[slots.start.get()..slots.end.get()]
    }
}

impl<S: SlotNumber, T> IndexMut<Range<S>> for PerSlot<'_, S, T> {
    #[inline]
    fn index_mut(&mut self, slots: Range<S>) -> &mut [T] {
        &mut self.0[slots.start.get()..slots.end.get()]
    }
}

pub(crate) enum Storage<'a> {
    /// What is left of the caller's block.
    Block(&'a mut [u64]),
    #[cfg(feature = "alloc")]
    Heap,
}

impl<'a> Storage<'a> {
    /// Checks that so many words can be taken. Call it before taking any.
    pub fn check(&self, needed: u64) -> Result<(), Error> {
        Error::require(
            needed <= MAX_WORDS,
            "the memory for these capacities",
            "at most 1 GiB",
        )?;
        match self {
            Self::Block(block) if block.len() < needed as usize => Err(Error::StorageTooSmall {
                needed: needed as usize,
                given: block.len(),
            }),
            _ => Ok(()),
        }
    }

    pub fn is_heap(&self) -> bool {
        !matches!(self, Self::Block(_))
    }

    /// `len` zeroed values.
    pub fn take<T: Pod>(&mut self, len: usize) -> Buf<'a, T> {
        match self {
            Self::Block(rest) => {
                let bytes = take_zeroed(rest, len * size_of::<T>());
                Buf::Borrowed(bytemuck::cast_slice_mut(bytes))
            }
            #[cfg(feature = "alloc")]
            Self::Heap => Buf::owned(bytemuck::zeroed_slice_box(len)),
        }
    }
}

/// The bytes begin at a word, so they suit any type.
fn take_zeroed<'a>(block: &mut &'a mut [u64], bytes: usize) -> &'a mut [u8] {
    let words = block
        .split_off_mut(..bytes.div_ceil(8))
        .expect("the total was checked");
    words.fill(0);
    &mut bytemuck::cast_slice_mut(words)[..bytes]
}

pub(crate) const fn words_for<T>(len: usize) -> u64 {
    (len as u64 * size_of::<T>() as u64).div_ceil(8)
}

/// Declares a struct that lives in [`Storage`], with `new(arguments, storage)` and the `const fn
/// size(arguments)` that says how many words that takes. One list feeds both, so they agree.
///
/// `per_slot` and `slices` are tables, and `parts` are other such structs. A checkpoint has those
/// and the `values`. It leaves out `compiled` parts and `fixed` values, which follow from the
/// schema and the settings, or last one frame. What a checkpoint gives it is refused unless it is
/// `sound`.
macro_rules! stored {
    (
        $(#[$doc:meta])*
        $vis:vis struct $name:ident($($arg:ident: $arg_type:ty),*) {
            $(per_slot { $($(#[$slot_doc:meta])* $slot_vis:vis $per_slot:ident: [$slot:ty => $entry:ty; $slots:expr],)* })?
            $(slices { $($(#[$slice_doc:meta])* $slice_vis:vis $slice:ident: [$item:ty; $len:expr],)* })?
            $(compiled { $($(#[$compiled_doc:meta])* $compiled_vis:vis $compiled:ident: $compiled_type:ident($($compiled_arg:expr),*),)* })?
            $(parts { $($(#[$part_doc:meta])* $part_vis:vis $part:ident: $part_type:ident($($part_arg:expr),*),)* })?
            $(fixed { $($(#[$fixed_doc:meta])* $fixed_vis:vis $fixed:ident: $fixed_type:ty = $constant:expr,)* })?
            $(values { $($(#[$value_doc:meta])* $value_vis:vis $value:ident: $value_type:ty = $start:expr,)* })?
        }
        $(sound if $is_sound:expr;)?
    ) => {
        $(#[$doc])*
        $vis struct $name<'a> {
            $($($(#[$slot_doc])* $slot_vis $per_slot: $crate::storage::PerSlot<'a, $slot, $entry>,)*)?
            $($($(#[$slice_doc])* $slice_vis $slice: $crate::storage::Buf<'a, $item>,)*)?
            $($($(#[$compiled_doc])* $compiled_vis $compiled: $compiled_type<'a>,)*)?
            $($($(#[$part_doc])* $part_vis $part: $part_type<'a>,)*)?
            $($($(#[$fixed_doc])* $fixed_vis $fixed: $fixed_type,)*)?
            $($($(#[$value_doc])* $value_vis $value: $value_type,)*)?
        }

        impl<'a> $name<'a> {
            #[allow(unused_variables, reason = "some arguments only set values")]
            #[allow(dead_code, reason = "what only the heap holds is not counted")]
            pub(crate) const fn size($($arg: $arg_type),*) -> u64 {
                0 $($(+ $crate::storage::words_for::<$entry>($slots))*)?
                    $($(+ $crate::storage::words_for::<$item>($len))*)?
                    $($(+ $compiled_type::size($($compiled_arg),*))*)?
                    $($(+ $part_type::size($($part_arg),*))*)?
            }

            #[inline(never)]
            pub(crate) fn new($($arg: $arg_type,)* storage: &mut $crate::storage::Storage<'a>) -> Self {
                Self {
                    $($($per_slot: storage.take($slots).into(),)*)?
                    $($($slice: storage.take($len),)*)?
                    $($($compiled: $compiled_type::new($($compiled_arg,)* storage),)*)?
                    $($($part: $part_type::new($($part_arg,)* storage),)*)?
                    $($($fixed: $constant,)*)?
                    $($($value: $start,)*)?
                }
            }
        }

        /// Only a client's parts meet the bounds. `for<>` lets those of the others be false.
        #[cfg(feature = "record")]
        impl<'a> $crate::checkpoint::Kept for $name<'a>
        where
            $($(for<'any> $part_type<'a>: $crate::checkpoint::Kept,)*)?
            $($(for<'any> $value_type: $crate::checkpoint::Kept,)*)?
        {
            fn save(&self, out: &mut $crate::bits::Writer) {
                $($($crate::checkpoint::Kept::save(&self.$per_slot, out);)*)?
                $($($crate::checkpoint::Kept::save(&self.$slice, out);)*)?
                $($($crate::checkpoint::Kept::save(&self.$part, out);)*)?
                $($($crate::checkpoint::Kept::save(&self.$value, out);)*)?
            }

            fn load(&mut self, from: &mut $crate::bits::Reader) -> Option<()> {
                $($($crate::checkpoint::Kept::load(&mut self.$per_slot, from)?;)*)?
                $($($crate::checkpoint::Kept::load(&mut self.$slice, from)?;)*)?
                $($($crate::checkpoint::Kept::load(&mut self.$part, from)?;)*)?
                $($($crate::checkpoint::Kept::load(&mut self.$value, from)?;)*)?
                $({
                    #[allow(unused_imports, reason = "not every condition has ranges")]
                    use $crate::checkpoint::{SPAN, TIME, Within};

                    ($is_sound as fn(&Self) -> bool)(self).then_some(())?;
                })?
                Some(())
            }
        }
    };
}
pub(crate) use stored;

pub(crate) const fn smaller(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

pub(crate) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

#[cfg(feature = "record")]
mod kept;
