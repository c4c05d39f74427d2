//! Settings and statistics are declared through these macros, once. The bindings then find them by
//! name.

#![cfg_attr(
    not(feature = "unstable-bindings"),
    allow(dead_code, reason = "only the bindings read the lists")
)]

use crate::parts::Smoothing;
use crate::time::Micros;

/// A setting, a statistic or a detail of an event.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Value<'v> {
    /// True or false.
    Flag(bool),
    /// A whole number.
    Count(i64),
    /// A whole number that may be missing.
    MaybeCount(Option<i64>),
    /// A real.
    Number(f64),
    /// A time, which each language gives in its own unit.
    Duration(Micros),
    /// A time that may not be known yet.
    MaybeDuration(Option<Micros>),
    /// How corrections are hidden.
    Smoothing(Smoothing),
    /// Text of the game's, such as a kind's name.
    Text(&'v str),
    /// One of our own names, in snake case, which each language spells in its own way.
    Word(&'static str),
}

/// A value with its name, and what the reference says of it.
#[derive(Clone, Copy, Debug)]
pub struct Item<'v> {
    /// In snake case: one piece, or two that an underscore joins.
    pub name: &'v [&'static str],
    /// Lines of rustdoc.
    pub doc: &'static str,
    /// Its value.
    pub value: Value<'v>,
}

/// Something whose parts can be listed by name.
pub trait Listed {
    /// Shows `visit` each part.
    fn list(&self, visit: &mut dyn FnMut(Item));
}

/// A server's or a client's settings.
pub trait Settings: Listed + Default {
    /// Sets the setting of that name to the nearest value that its type holds.
    /// Returns false if there is none of that name and sort.
    fn set(&mut self, name: &str, value: Value) -> bool;
}

/// Doc comments as text, for the generator of the bindings' types. No other build carries them.
macro_rules! doc_text {
    ($($text:literal)*) => { if cfg!(feature = "unstable-docs") { concat!($($text),*) } else { "" } };
}
pub(crate) use doc_text;

/// Converts between a setting and a [`Value`], by the name of its type, since a time and a tick are
/// both `i64`.
macro_rules! convert {
    (Micros, $($way:tt)+) => { $crate::reflect::convert!(@ Duration, $($way)+) };
    (f32, $($way:tt)+) => { $crate::reflect::convert!(@ Number, $($way)+) };
    (bool, from $setting:expr) => { $crate::reflect::Value::Flag($setting) };
    (bool, into $value:expr) => { if let $crate::reflect::Value::Flag(it) = $value { Some(it) } else { None } };
    (Smoothing, from $setting:expr) => { $crate::reflect::Value::Smoothing($setting) };
    (Smoothing, into $value:expr) => { if let $crate::reflect::Value::Smoothing(it) = $value { Some(it) } else { None } };
    (@ $sort:ident, from $setting:expr) => { $crate::reflect::Value::$sort($setting as _) };
    (@ $sort:ident, into $value:expr) => { if let $crate::reflect::Value::$sort(it) = $value { Some(it as _) } else { None } };
    ($whole:ident, from $setting:expr) => { $crate::reflect::Value::Count($setting as i64) };
    ($whole:ident, into $value:expr) => {
        if let $crate::reflect::Value::Count(it) = $value { Some(it.try_into().unwrap_or(<$whole>::MAX)) } else { None }
    };
}
pub(crate) use convert;

/// Declares settings with their defaults, and a `const` method to change each.
macro_rules! settings {
    ($(#[$doc:meta])* $name:ident { $($(#[doc = $text:literal])* $field:ident: $type:ident = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Debug)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $text])* #[doc = concat!("\n\nDefault: `", stringify!($default), "`.")] pub $field: $type,)*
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

        impl $crate::reflect::Listed for $name {
            fn list(&self, visit: &mut dyn FnMut($crate::reflect::Item)) {
                $(visit($crate::reflect::Item {
                    name: &[stringify!($field)],
                    doc: $crate::reflect::doc_text!($($text)*),
                    value: $crate::reflect::convert!($type, from self.$field),
                });)*
            }
        }

        impl $crate::reflect::Settings for $name {
            fn set(&mut self, name: &str, value: $crate::reflect::Value) -> bool {
                match name {
                    $(stringify!($field) => $crate::reflect::convert!($type, into value).map(|it| self.$field = it),)*
                    _ => None,
                }
                .is_some()
            }
        }
    };
}
pub(crate) use settings;

/// A type that a statistic can have.
pub(crate) trait Statistic {
    /// Shows `visit` its figures, under the name of the field that holds it.
    fn show(&self, name: &'static str, doc: &'static str, visit: &mut dyn FnMut(Item));
}

macro_rules! plain_statistics {
    ($($type:ty => |$it:ident| $value:expr,)+) => {$(
        impl Statistic for $type {
            fn show(&self, name: &'static str, doc: &'static str, visit: &mut dyn FnMut(Item)) {
                let $it = *self;
                visit(Item { name: &[name], doc, value: $value });
            }
        }
    )+};
}

plain_statistics! {
    u64 => |count| Value::Count(count as i64),
    usize => |count| Value::Count(count as i64),
    f32 => |number| Value::Number(number.into()),
    Micros => |time| Value::Duration(time),
    Option<Micros> => |time| Value::MaybeDuration(time),
}

/// Declares a struct of statistics.
macro_rules! statistics {
    ($(#[$attribute:meta])* $name:ident { $($(#[doc = $text:literal])* $field:ident: $type:ty,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Default, PartialEq, Debug)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $text])* pub $field: $type,)*
        }

        $crate::checkpoint::kept! {
            struct $name { $($field),* }
        }

        impl $crate::reflect::Listed for $name {
            fn list(&self, visit: &mut dyn FnMut($crate::reflect::Item)) {
                $($crate::reflect::Statistic::show(&self.$field, stringify!($field), $crate::reflect::doc_text!($($text)*), visit);)*
            }
        }
    };
}
pub(crate) use statistics;
