//! The Rust types that a field can have, to and from words.

use super::description::Type;
use super::{Field, Holds, float, word};
use crate::ids::Owner;
use crate::{Entity, Player, Quat, RootMotion, Vec2, Vec3};

/// Makes a type of your own a field, by saying which plain type stands for it.
///
/// ```
/// #[derive(Clone, Copy, PartialEq, Debug)]
/// struct Gold(u32);
///
/// impl foretick::AsField for Gold {
///     type Plain = u32;
///
///     fn to_plain(&self) -> u32 {
///         self.0
///     }
///
///     fn from_plain(plain: u32) -> Self {
///         Self(plain)
///     }
/// }
///
/// foretick::record! { struct Purse { gold: Gold = uint32(), hoard: Option<Gold> = uint32().optional() } }
/// assert_eq!(Purse::default().gold, Gold(0));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the type of a field",
    note = "a list is a `heapless::Vec<T, N>`, text is a `Text<N>`, and a player is an `Option<Player>`",
    note = "for a type of your own, implement `AsField`"
)]
pub trait AsField: Clone {
    /// Any type that a field can have. The field's description must suit this.
    type Plain: Value;

    /// What is stored and sent.
    fn to_plain(&self) -> Self::Plain;

    /// The reverse. A peer can send any value that the description allows, so take them all.
    fn from_plain(plain: Self::Plain) -> Self;
}

/// A type that a field can have. For one of your own, implement [`AsField`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the type of a field",
    note = "a list is a `heapless::Vec<T, N>`, text is a `Text<N>`, and a player is an `Option<Player>`",
    note = "for a type of your own, implement `AsField`"
)]
pub trait Value: Clone {
    #[doc(hidden)]
    const HOLDS: Holds;
    #[doc(hidden)]
    const CELLS: usize;

    #[doc(hidden)]
    fn empty() -> Self;

    /// `long` is what is left of a big message's long text and bytes.
    #[doc(hidden)]
    fn read_words(next: &mut impl FnMut() -> i32, long: &mut &[u8]) -> Self;

    #[doc(hidden)]
    fn write_words(&self, field: &Field, put: &mut impl FnMut(i32));

    #[doc(hidden)]
    fn write_long(&self, _put: &mut impl FnMut(&[u8])) {}
}

impl<T: AsField> Value for T {
    const HOLDS: Holds = T::Plain::HOLDS;
    const CELLS: usize = T::Plain::CELLS;

    fn empty() -> Self {
        Self::from_plain(Value::empty())
    }

    #[inline]
    fn read_words(next: &mut impl FnMut() -> i32, long: &mut &[u8]) -> Self {
        Self::from_plain(Value::read_words(next, long))
    }

    #[inline]
    fn write_words(&self, field: &Field, put: &mut impl FnMut(i32)) {
        self.to_plain().write_words(field, put);
    }

    fn write_long(&self, put: &mut impl FnMut(&[u8])) {
        self.to_plain().write_long(put);
    }
}

/// Implements [`Value`] for a type that is so many words.
macro_rules! value {
    (
        $type:ty, $holds:expr, $empty:expr,
        |[$($word:ident),+]| $read:expr, |$this:ident $(, $field:ident)?| $words:expr
    ) => {
        impl $crate::Value for $type {
            const HOLDS: $crate::Holds = $holds;
            const CELLS: usize = [$(stringify!($word)),+].len();

            fn empty() -> Self {
                $empty
            }

            #[inline]
            fn read_words(next: &mut impl FnMut() -> i32, _: &mut &[u8]) -> Self {
                $(let $word = next();)+
                $read
            }

            #[inline]
            fn write_words(&self, _field: &$crate::Field, put: &mut impl FnMut(i32)) {
                let $this = *self;
                $(let $field = _field;)?
                $words.into_iter().for_each(put);
            }
        }
    };
}
pub(super) use value;

macro_rules! integers {
    ($($type:ty),+) => {$(
        value!($type, Holds::Integer(<$type>::MIN as i32, <$type>::MAX as i32), 0, |[n]| n as $type, |n| [n.into()]);
    )+};
}

fn halves(number: u64) -> [i32; 2] {
    [number as i32, (number >> 32) as i32]
}

fn joined(low: i32, high: i32) -> u64 {
    u64::from(high as u32) << 32 | u64::from(low as u32)
}

integers!(i8, u8, i16, u16, i32);
value!(u32, Holds::Uint32, 0, |[n]| n as u32, |n, field| {
    // Within a range, too large a number has to be clamped to its top.
    [if matches!(field.of, Type::Uint32) {
        n as i32
    } else {
        n.try_into().unwrap_or(i32::MAX)
    }]
});
value!(
    i64,
    Holds::Int64,
    0,
    |[low, high]| joined(low, high) as i64,
    |n| halves(n as u64)
);
value!(
    u64,
    Holds::Uint64,
    0,
    |[low, high]| joined(low, high),
    |n| halves(n)
);
value!(bool, Holds::Bool, false, |[on]| on != 0, |on| [on.into()]);
value!(f32, Holds::Reals(1), 0.0, |[real]| float(real), |real| [
    word(real)
]);
value!(
    Vec2,
    Holds::Reals(2),
    Vec2::ZERO,
    |[x, y]| [x, y].map(float).into(),
    |v| [v.x, v.y].map(word)
);
value!(
    Vec3,
    Holds::Reals(3),
    Vec3::ZERO,
    |[x, y, z]| [x, y, z].map(float).into(),
    |v| { [v.x, v.y, v.z].map(word) }
);
value!(
    Quat,
    Holds::Reals(4),
    Quat::IDENTITY,
    |[x, y, z, w]| [x, y, z, w].map(float).into(),
    |q| { [q.x, q.y, q.z, q.w].map(word) }
);
value!(
    Entity,
    Holds::Entity,
    Entity::NONE,
    |[id]| Entity::from_word(id),
    |id| [id.to_word()]
);
value!(
    Option<Player>,
    Holds::Player,
    None,
    |[seat]| Owner(seat as u16).player(),
    |player| { [player.map_or(Owner::NOBODY, Owner::of).0.into()] }
);
value!(
    RootMotion,
    Holds::RootMotion,
    RootMotion {
        curve: None,
        ticks: 0,
        heading: 0.0,
        scale: 0.0
    },
    |[curve, ticks, heading, scale]| RootMotion {
        curve: curve.wrapping_sub(1).try_into().ok(),
        ticks: ticks as u16,
        heading: float(heading),
        scale: float(scale),
    },
    |motion| [
        motion.curve.map_or(0, |curve| i32::from(curve) + 1),
        motion.ticks.into(),
        word(motion.heading),
        word(motion.scale),
    ]
);

impl<T: Value, const N: usize> Value for [T; N] {
    const HOLDS: Holds = Holds::Array(&T::HOLDS, N);
    const CELLS: usize = N * T::CELLS;

    fn empty() -> Self {
        core::array::from_fn(|_| T::empty())
    }

    #[inline]
    fn read_words(next: &mut impl FnMut() -> i32, long: &mut &[u8]) -> Self {
        core::array::from_fn(|_| T::read_words(next, long))
    }

    #[inline]
    fn write_words(&self, field: &Field, put: &mut impl FnMut(i32)) {
        self.iter()
            .for_each(|element| element.write_words(field, put));
    }
}

/// Shows `keep` each item of a list with room for `capacity`, and reads past the rest of that room.
fn read_items<T: Value>(next: &mut impl FnMut() -> i32, capacity: usize, mut keep: impl FnMut(T)) {
    let len = (next() as usize).min(capacity);
    (0..len).for_each(|_| keep(T::read_words(next, &mut &[][..])));
    (len * T::CELLS..capacity * T::CELLS).for_each(|_| _ = next());
}

fn write_items<T: Value>(items: &[T], capacity: usize, field: &Field, put: &mut impl FnMut(i32)) {
    put(items.len() as i32);
    items.iter().for_each(|item| item.write_words(field, put));
    (items.len() * T::CELLS..capacity * T::CELLS).for_each(|_| put(0));
}

impl<T: Value> Value for Option<T> {
    const HOLDS: Holds = Holds::Optional(&T::HOLDS);
    const CELLS: usize = 1 + T::CELLS;

    fn empty() -> Self {
        None
    }

    fn read_words(next: &mut impl FnMut() -> i32, _: &mut &[u8]) -> Self {
        let mut found = None;
        read_items(next, 1, |item| found = Some(item));
        found
    }

    fn write_words(&self, field: &Field, put: &mut impl FnMut(i32)) {
        write_items(self.as_slice(), 1, field, put);
    }
}

impl<T: Value, const N: usize> Value for heapless::Vec<T, N> {
    const HOLDS: Holds = Holds::List(&T::HOLDS, N);
    const CELLS: usize = 1 + N * T::CELLS;

    fn empty() -> Self {
        Self::new()
    }

    fn read_words(next: &mut impl FnMut() -> i32, _: &mut &[u8]) -> Self {
        let mut list = Self::new();
        read_items(next, N, |item| list.extend([item]));
        list
    }

    fn write_words(&self, field: &Field, put: &mut impl FnMut(i32)) {
        write_items(self, N, field, put);
    }
}
