//! Plain Rust structs over the engine's cells.

use super::Shape;

/// A struct that the engine can store and send. Declare one with [`record!`](crate::record).
pub trait AnyRecord: Clone + 'static {
    #[doc(hidden)]
    const DECLARED: Shape<'static>;
    /// `long` has a big message's long text and bytes, one after another.
    #[doc(hidden)]
    fn read_fields(next: &mut impl FnMut() -> i32, long: &[u8]) -> Self;
    #[doc(hidden)]
    fn write_fields(&self, put: &mut impl FnMut(i32));
    #[doc(hidden)]
    fn write_long_fields(&self, put: &mut impl FnMut(&[u8]));
}

/// A struct from [`record!`](crate::record) that is `Copy`: any without a list, a `Vec` or a
/// `String`.
pub trait Record: AnyRecord + Copy {
    /// Its name and fields, to list in a [`Schema`](crate::Schema).
    const SHAPE: Shape<'static>;

    #[doc(hidden)]
    fn read(next: &mut impl FnMut() -> i32) -> Self {
        Self::read_fields(next, &[])
    }

    #[doc(hidden)]
    fn write(&self, put: &mut impl FnMut(i32)) {
        self.write_fields(put);
    }
}

/// Writes a struct's words to the start of `row`.
pub(crate) fn write_row(record: &impl AnyRecord, row: &mut [i32]) {
    let mut places = row.iter_mut();
    record.write_fields(&mut |word| places.next().into_iter().for_each(|place| *place = word));
}

/// Declares plain structs that the engine can store and send: inputs, entities, messages, effects.
///
/// After each field's type comes its description, from [`field`](crate::field). The structs are
/// `Clone`, `Default`, `Debug`, `PartialEq` and, if all their fields are, `Copy`. Each has a
/// constant `SHAPE` for the schema.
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
/// Records nest, and go in lists. `as` gives a name in the schema that Rust could not spell.
///
/// ```
/// use foretick::heapless::Vec;
///
/// foretick::record! {
///     pub struct Item { pub count: u8 = integer(0, 99), pub sort as "type": u8 = integer(0, 7) }
///     pub struct Hero {
///         pub bag: Vec<Item, 40> = record(Item::SHAPE).list(40),
///         pub hand: Option<Item> = record(Item::SHAPE).optional(),
///     }
/// }
/// assert!(Hero::default().bag.is_empty());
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
        $vis:vis struct $name:ident $(as $spelled:literal)? {
            $(
                $(#[$field_attribute:meta])*
                $field_vis:vis $field:ident $(as $field_spelled:literal)?: $type:ty = $description:expr
            ),* $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        #[derive(Clone, PartialEq, Debug)]
        $vis struct $name {
            $($(#[$field_attribute])* $field_vis $field: $type,)*
        }

        // With a lifetime in it, a bound that does not hold is no error.
        impl Copy for $name where $(for<'any> $type: Copy,)* {}

        impl $crate::Record for $name where $(for<'any> $type: Copy,)* {
            const SHAPE: $crate::Shape<'static> = <Self as $crate::AnyRecord>::DECLARED;
        }

        impl $name {
            /// The name and fields, to list in a schema.
            pub const SHAPE: $crate::Shape<'static> = <Self as $crate::AnyRecord>::DECLARED;
        }
        const _: $crate::Shape<'static> = $name::SHAPE;

        impl Default for $name {
            #[allow(unused_variables, unused_mut, unused_assignments)]
            fn default() -> Self {
                let mut fields = const { $name::SHAPE.fields() }.iter();
                Self { $($field: fields.next().map_or_else($crate::Value::empty, $crate::Field::default_value),)* }
            }
        }

        #[allow(unused_variables, unused_mut, unused_assignments)]
        impl $crate::AnyRecord for $name {
            const DECLARED: $crate::Shape<'static> = {
                const FIELDS: &[$crate::Field<'static>] = &[$({
                    let field = $crate::described!($description).named([$($field_spelled,)? stringify!($field)][0]);
                    assert!(
                        field.fits(<$type as $crate::Value>::HOLDS),
                        concat!("the type of ", stringify!($name), ".", stringify!($field), " does not suit its description: their sort, width and capacity must agree"),
                    );
                    field
                }),*];
                $crate::Shape::new([$($spelled,)? stringify!($name)][0], FIELDS)
            };

            #[inline]
            fn read_fields(next: &mut impl FnMut() -> i32, mut long: &[u8]) -> Self {
                Self { $($field: $crate::Value::read_words(next, &mut long),)* }
            }

            #[inline]
            fn write_fields(&self, put: &mut impl FnMut(i32)) {
                let mut at = 0;
                $(
                    $crate::Value::write_words(&self.$field, &const { $name::SHAPE.fields() }[at], put);
                    at += 1;
                )*
            }

            fn write_long_fields(&self, put: &mut impl FnMut(&[u8])) {
                $($crate::Value::write_long(&self.$field, put);)*
            }
        }

        impl $crate::Value for $name {
            const HOLDS: $crate::Holds = $crate::Holds::Record($name::SHAPE.fields());
            const CELLS: usize = 0 $(+ <$type as $crate::Value>::CELLS)*;

            fn empty() -> Self {
                Default::default()
            }

            #[inline]
            fn read_words(next: &mut impl FnMut() -> i32, _: &mut &[u8]) -> Self {
                $crate::AnyRecord::read_fields(next, &[])
            }

            #[inline]
            fn write_words(&self, _: &$crate::Field, put: &mut impl FnMut(i32)) {
                $crate::AnyRecord::write_fields(self, put);
            }
        }
    )+};
}

/// A field's description, with the functions of [`field`](crate::field) in scope.
#[doc(hidden)]
#[macro_export]
macro_rules! described {
    ($description:expr) => {{
        #[allow(unused_imports)]
        use $crate::field::{
            angle, boolean, button, bytes, choice, entity, int64, integer, player, quat, real,
            record, root_motion, text, trigger, uint32, uint64, vec2, vec3,
        };
        $description
    }};
}

/// Declares an enum for a [`choice`](crate::field::choice) field. Its first variant is the default.
///
/// As in [`record!`](crate::record), `Red as "red team"` gives a name that Rust could not spell.
#[macro_export]
macro_rules! choice {
    (
        $(#[$attribute:meta])*
        $vis:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident $(as $spelled:literal)?),+ $(,)? }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        $vis enum $name {
            $($(#[$doc])* $variant,)+
        }

        impl $name {
            /// The variants' names, for the field's description.
            pub const NAMES: &'static [&'static str] = &[$([$($spelled,)? stringify!($variant)][0]),+];
        }

        impl Default for $name {
            fn default() -> Self {
                [$(Self::$variant),+][0]
            }
        }

        impl $crate::Value for $name {
            const HOLDS: $crate::Holds = $crate::Holds::Choice(Self::NAMES.len());
            const CELLS: usize = 1;

            fn empty() -> Self {
                Default::default()
            }

            fn read_words(next: &mut impl FnMut() -> i32, _: &mut &[u8]) -> Self {
                [$(Self::$variant),+].get(next() as usize).copied().unwrap_or_default()
            }

            fn write_words(&self, _: &$crate::Field, put: &mut impl FnMut(i32)) {
                put(*self as i32);
            }
        }
    };
}
