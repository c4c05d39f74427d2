//! Enums whose variants have names, for documents and for the bindings.

/// An enum whose variants have names, in snake case.
pub trait Named: Sized {
    /// All of them.
    const NAMES: &'static [&'static str];

    /// This variant's place in [`NAMES`](Self::NAMES).
    fn index(&self) -> usize;

    /// This variant's name.
    fn name(&self) -> &'static str {
        Self::NAMES[self.index()]
    }

    /// The one of `variants` that has that name.
    #[cfg(feature = "unstable-bindings")]
    fn pick(name: &str, variants: impl IntoIterator<Item = Self>) -> Option<Self> {
        variants.into_iter().find(|variant| variant.name() == name)
    }
}

macro_rules! named {
    ($($type:ty { $($variant:ident = $name:literal),+ $(,)? })+) => {$(
        impl $crate::named::Named for $type {
            const NAMES: &'static [&'static str] = &[$($name),+];

            fn index(&self) -> usize {
                enum Index { $($variant),+ }
                match self {
                    $(Self::$variant { .. } => Index::$variant as usize,)+
                }
            }
        }
    )+};
}
pub(crate) use named;
