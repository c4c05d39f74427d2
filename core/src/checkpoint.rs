//! A checkpoint: a client's state between two frames, from which a recording that lacks its
//! beginning is replayed.
//!
//! Each struct declares, beside itself, what a checkpoint has of it and which values those may
//! have. A recording comes from a player, so loading refuses anything else. Only the build that
//! wrote a checkpoint reads it.

/// Lists the fields of a struct, or the variants of an enum, for a checkpoint. One that is left out
/// does not compile. A field may be given the range that its numbers are `in`, and a struct a
/// condition on them all.
macro_rules! kept {
    ($(struct $name:ty { $($field:tt $(in $range:expr)?),* $(,)? } $(if $is_sound:expr;)?)+) => {$(
        #[cfg(feature = "record")]
        impl $crate::checkpoint::Plain for $name {
            fn write(&self, out: &mut $crate::bits::Writer) {
                $($crate::checkpoint::Plain::write(&self.$field, out);)*
            }

            fn read(from: &mut $crate::bits::Reader) -> Option<Self> {
                #[allow(unused_imports, reason = "not every struct has times")]
                use $crate::checkpoint::{SPAN, TIME};

                let value = Self { $($field: $crate::checkpoint::Plain::read(from)?,)* };
                $($($crate::checkpoint::Within::is_within(&value.$field, &$range).then_some(())?;)?)*
                $(($is_sound as fn(&Self) -> bool)(&value).then_some(())?;)?
                Some(value)
            }
        }
    )+};
    (enum $name:ty { $($variant:ident $({ $($field:tt: $local:ident),+ })?),+ $(,)? }) => {
        #[cfg(feature = "record")]
        const _: () = {
            enum Index { $($variant),+ }

            impl $crate::checkpoint::Plain for $name {
                fn write(&self, out: &mut $crate::bits::Writer) {
                    match self {
                        $(Self::$variant { $($($field: $local),+)? } => {
                            out.small(Index::$variant as u32);
                            $($($crate::checkpoint::Plain::write($local, out);)+)?
                        })+
                    }
                }

                fn read(from: &mut $crate::bits::Reader) -> Option<Self> {
                    let index = from.small()?;
                    $(if index == Index::$variant as u32 {
                        return Some(Self::$variant { $($($field: $crate::checkpoint::Plain::read(from)?),+)? });
                    })+
                    None
                }
            }
        };
    };
}
pub(crate) use kept;

#[cfg(feature = "record")]
pub(crate) use codec::{Kept, Plain, SPAN, TIME, Within};

#[cfg(feature = "record")]
mod codec {
    use core::ops::{Range, RangeInclusive};

    use crate::bits::{Reader, Writer};

    /// Any moment on the caller's clock or the server's, and any difference of the two.
    pub(crate) const TIME: RangeInclusive<i64> = -(1 << 60)..=1 << 60;
    /// Any duration, count of ticks or of bytes.
    pub(crate) const SPAN: RangeInclusive<i64> = -(1 << 40)..=1 << 40;

    /// Something that is made of numbers.
    pub(crate) trait Within {
        fn is_within(&self, range: &RangeInclusive<i64>) -> bool;
    }

    macro_rules! within {
        ($($type:ty),+) => {$(
            impl Within for $type {
                fn is_within(&self, range: &RangeInclusive<i64>) -> bool {
                    (*range.start() as $type..=*range.end() as $type).contains(self)
                }
            }
        )+};
    }

    within!(u8, u16, u32, i32, i64, usize, f32);

    impl<T: Within> Within for [T] {
        fn is_within(&self, range: &RangeInclusive<i64>) -> bool {
            self.iter().all(|number| number.is_within(range))
        }
    }

    impl<T: Within, const N: usize> Within for [T; N] {
        fn is_within(&self, range: &RangeInclusive<i64>) -> bool {
            self[..].is_within(range)
        }
    }

    impl<T: Within, const N: usize> Within for heapless::Vec<T, N> {
        fn is_within(&self, range: &RangeInclusive<i64>) -> bool {
            self[..].is_within(range)
        }
    }

    impl<T: Within> Within for Option<T> {
        fn is_within(&self, range: &RangeInclusive<i64>) -> bool {
            self.as_slice().is_within(range)
        }
    }

    impl<A: Within, B: Within> Within for (A, B) {
        fn is_within(&self, range: &RangeInclusive<i64>) -> bool {
            self.0.is_within(range) && self.1.is_within(range)
        }
    }

    /// A value that borrows nothing.
    pub(crate) trait Plain: Sized {
        fn write(&self, out: &mut Writer);
        fn read(from: &mut Reader) -> Option<Self>;
    }

    /// Something that is loaded in place, into storage of the same size.
    pub(crate) trait Kept {
        fn save(&self, out: &mut Writer);
        fn load(&mut self, from: &mut Reader) -> Option<()>;
    }

    impl<T: Plain> Kept for T {
        fn save(&self, out: &mut Writer) {
            self.write(out);
        }

        fn load(&mut self, from: &mut Reader) -> Option<()> {
            T::read(from).map(|value| *self = value)
        }
    }

    macro_rules! numbers {
        ($($type:ty),+) => {$(
            impl Plain for $type {
                fn write(&self, out: &mut Writer) {
                    out.wide(*self as u64, Self::BITS);
                }

                fn read(from: &mut Reader) -> Option<Self> {
                    Some(from.wide(Self::BITS) as Self)
                }
            }
        )+};
    }
    numbers!(u8, u16, u32, u64, i32, i64);

    /// A browser's has 32 bits, and what it saves is replayed where there are 64.
    impl Plain for usize {
        fn write(&self, out: &mut Writer) {
            (*self as u64).write(out);
        }

        fn read(from: &mut Reader) -> Option<Self> {
            u64::read(from).map(|number| number.try_into().unwrap_or(Self::MAX))
        }
    }

    impl Plain for f32 {
        fn write(&self, out: &mut Writer) {
            self.to_bits().write(out);
        }

        fn read(from: &mut Reader) -> Option<Self> {
            u32::read(from).map(Self::from_bits)
        }
    }

    impl Plain for f64 {
        fn write(&self, out: &mut Writer) {
            self.to_bits().write(out);
        }

        fn read(from: &mut Reader) -> Option<Self> {
            u64::read(from).map(Self::from_bits)
        }
    }

    impl Plain for bool {
        fn write(&self, out: &mut Writer) {
            out.flag(*self);
        }

        fn read(from: &mut Reader) -> Option<Self> {
            Some(from.flag())
        }
    }

    impl<T: Plain> Plain for Option<T> {
        fn write(&self, out: &mut Writer) {
            out.flag(self.is_some());
            self.iter().for_each(|value| value.write(out));
        }

        fn read(from: &mut Reader) -> Option<Self> {
            if from.flag() {
                T::read(from).map(Some)
            } else {
                Some(None)
            }
        }
    }

    impl<T: Plain, const N: usize> Plain for [T; N] {
        fn write(&self, out: &mut Writer) {
            self.iter().for_each(|value| value.write(out));
        }

        fn read(from: &mut Reader) -> Option<Self> {
            let all: heapless::Vec<T, N> = (0..N).map(|_| T::read(from)).collect::<Option<_>>()?;
            all.into_array().ok()
        }
    }

    impl<T: Plain, const N: usize> Plain for heapless::Vec<T, N> {
        fn write(&self, out: &mut Writer) {
            out.small(self.len() as u32);
            self.iter().for_each(|value| value.write(out));
        }

        fn read(from: &mut Reader) -> Option<Self> {
            (0..from.below(N + 1)?).map(|_| T::read(from)).collect()
        }
    }

    /// Each item must take a bit at least, so that a false length soon runs out.
    impl<T: Plain> Plain for alloc::vec::Vec<T> {
        fn write(&self, out: &mut Writer) {
            out.small(self.len() as u32);
            self.iter().for_each(|value| value.write(out));
        }

        fn read(from: &mut Reader) -> Option<Self> {
            (0..from.small()?)
                .map(|_| T::read(from).filter(|_| !from.is_overrun()))
                .collect()
        }
    }

    impl<A: Plain, B: Plain> Plain for (A, B) {
        fn write(&self, out: &mut Writer) {
            self.0.write(out);
            self.1.write(out);
        }

        fn read(from: &mut Reader) -> Option<Self> {
            Some((A::read(from)?, B::read(from)?))
        }
    }

    impl<A: Plain, B: Plain, C: Plain> Plain for (A, B, C) {
        fn write(&self, out: &mut Writer) {
            self.0.write(out);
            self.1.write(out);
            self.2.write(out);
        }

        fn read(from: &mut Reader) -> Option<Self> {
            Some((A::read(from)?, B::read(from)?, C::read(from)?))
        }
    }

    kept! {
        struct Range<i64> { start in SPAN, end in SPAN }
    }
}
