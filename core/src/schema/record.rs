//! Plain Rust structs over the engine's cells.

use super::{Holds, Shape, float, word};
use crate::{Entity, Quat, RootMotion, Vec2, Vec3};

/// A struct that the engine can store and send. Declare one with [`record!`](crate::record).
pub trait Record: Copy + 'static {
    /// Its name and fields, to list in a [`Schema`](crate::Schema).
    const SHAPE: Shape<'static>;
    #[doc(hidden)]
    fn read(next: &mut impl FnMut() -> i32) -> Self;
    #[doc(hidden)]
    fn write(&self, put: &mut impl FnMut(i32));
}

/// Writes a struct's words to the start of `row`.
pub(crate) fn write_row(record: &impl Record, row: &mut [i32]) {
    let mut places = row.iter_mut();
    record.write(&mut |word| places.next().into_iter().for_each(|place| *place = word));
}

/// A type that a field can have.
#[doc(hidden)]
pub trait Value: Copy {
    const HOLDS: Holds;
    const COUNT: usize = 1;
    const EMPTY: Self;
    fn read(next: &mut impl FnMut() -> i32) -> Self;
    fn write(&self, put: &mut impl FnMut(i32));
}

macro_rules! value {
    ($type:ty, $holds:expr, $empty:expr, |$next:ident| $read:expr, |$this:ident| $words:expr) => {
        impl Value for $type {
            const HOLDS: Holds = $holds;
            const EMPTY: Self = $empty;
            #[inline]
            fn read($next: &mut impl FnMut() -> i32) -> Self {
                $read
            }
            #[inline]
            fn write(&self, put: &mut impl FnMut(i32)) {
                let $this = *self;
                $words.into_iter().for_each(put);
            }
        }
    };
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        value!($type, Holds::Integer(<$type>::MIN as i32, <$type>::MAX as i32), 0, |next| next() as $type, |n| [n.into()]);
    )+};
}

integers!(i8, u8, i16, u16, i32);
value!(u32, Holds::Integer(0, i32::MAX), 0, |next| next() as u32, |n| [n.try_into().unwrap_or(i32::MAX)]);
value!(bool, Holds::Bool, false, |next| next() != 0, |on| [on.into()]);
value!(f32, Holds::Reals(1), 0.0, |next| float(next()), |real| [word(real)]);
value!(Vec2, Holds::Reals(2), Vec2::ZERO, |next| <[f32; 2]>::read(next).into(), |v| [v.x, v.y].map(word));
value!(Vec3, Holds::Reals(3), Vec3::ZERO, |next| <[f32; 3]>::read(next).into(), |v| [v.x, v.y, v.z]
    .map(word));
value!(Quat, Holds::Reals(4), Quat::IDENTITY, |next| <[f32; 4]>::read(next).into(), |q| [q.x, q.y, q.z, q.w]
    .map(word));
value!(Entity, Holds::Entity, Entity::NONE, |next| Entity::from_bits(next() as u32), |id| [
    id.to_bits() as i32
]);
value!(
    RootMotion,
    Holds::RootMotion,
    RootMotion { curve: None, ticks: 0, heading: 0.0, scale: 0.0 },
    |next| RootMotion {
        curve: next().wrapping_sub(1).try_into().ok(),
        ticks: next() as u16,
        heading: float(next()),
        scale: float(next()),
    },
    |motion| [
        motion.curve.map_or(0, |curve| i32::from(curve) + 1),
        motion.ticks.into(),
        word(motion.heading),
        word(motion.scale),
    ]
);

impl<T: Value, const N: usize> Value for [T; N] {
    const HOLDS: Holds = T::HOLDS;
    const COUNT: usize = N * T::COUNT;
    const EMPTY: Self = [T::EMPTY; N];

    #[inline]
    fn read(next: &mut impl FnMut() -> i32) -> Self {
        core::array::from_fn(|_| T::read(next))
    }

    #[inline]
    fn write(&self, put: &mut impl FnMut(i32)) {
        self.iter().for_each(|element| element.write(put));
    }
}

/// Declares plain structs that the engine can store and send: inputs, entities, messages, effects.
///
/// After each field's type comes its description, from [`field`](crate::field). The structs are
/// `Copy`, `Default`, `Debug` and `PartialEq`, and each has a constant `SHAPE` for the schema.
///
/// ```
/// use foretick::{Audience, Entity, Text, Vec2, choice, record};
///
/// choice! { pub enum Team { Red, Blue } }
/// record! {
///     pub struct Ship {
///         pub pos: Vec2 = vec2().position(),
///         pub team: Team = choice(Team::NAMES),
///         pub name: Text<12> = text(12),
///         pub target: Entity = entity(),
///         pub ammo: [u8; 3] = integer(0, 99).array(3).audience(Audience::Owner),
///     }
/// }
/// assert_eq!(Ship::default().team, Team::Red);
/// ```
///
/// A type that cannot stand for its field does not compile:
///
/// ```compile_fail,E0080
/// foretick::record! { struct Ship { hp: u8 = integer(0, 1000) } }
/// ```
#[macro_export]
macro_rules! record {
    ($(
        $(#[$attribute:meta])*
        $vis:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_vis:vis $field:ident: $type:ty = $description:expr),* $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Debug)]
        $vis struct $name {
            $($(#[$field_attribute])* $field_vis $field: $type,)*
        }

        impl $name {
            /// The name and fields, to list in a schema.
            pub const SHAPE: $crate::Shape<'static> = {
                #[allow(unused_imports)]
                use $crate::field::{
                    angle, boolean, button, bytes, choice, entity, integer, quat, real, root_motion, text, trigger,
                    vec2, vec3,
                };
                const FIELDS: &[$crate::Field<'static>] = &[$({
                    let field = $description.named(stringify!($field));
                    assert!(
                        field.fits(<$type as $crate::Value>::HOLDS, <$type as $crate::Value>::COUNT),
                        concat!("the type of ", stringify!($name), ".", stringify!($field), " does not suit its description"),
                    );
                    field
                }),*];
                $crate::Shape::new(stringify!($name), FIELDS)
            };
        }
        const _: $crate::Shape<'static> = $name::SHAPE;

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: <$type as $crate::Value>::EMPTY,)* }
            }
        }

        #[allow(unused_variables)]
        impl $crate::Record for $name {
            const SHAPE: $crate::Shape<'static> = Self::SHAPE;

            #[inline]
            fn read(next: &mut impl FnMut() -> i32) -> Self {
                Self { $($field: $crate::Value::read(next),)* }
            }

            #[inline]
            fn write(&self, put: &mut impl FnMut(i32)) {
                $($crate::Value::write(&self.$field, put);)*
            }
        }
    )+};
}

/// Declares an enum for a [`choice`](crate::field::choice) field. Its first variant is the default.
#[macro_export]
macro_rules! choice {
    ($(#[$attribute:meta])* $vis:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        $vis enum $name {
            $($(#[$doc])* $variant,)+
        }

        impl $name {
            /// The variants' names, for the field's description.
            pub const NAMES: &'static [&'static str] = &[$(stringify!($variant)),+];
        }

        impl Default for $name {
            fn default() -> Self {
                <Self as $crate::Value>::EMPTY
            }
        }

        impl $crate::Value for $name {
            const HOLDS: $crate::Holds = $crate::Holds::Choice(Self::NAMES.len());
            const EMPTY: Self = [$(Self::$variant),+][0];

            fn read(next: &mut impl FnMut() -> i32) -> Self {
                [$(Self::$variant),+].get(next() as usize).copied().unwrap_or_default()
            }

            fn write(&self, put: &mut impl FnMut(i32)) {
                put(*self as i32);
            }
        }
    };
}
