//! Ways to carry packets. The engine needs none of them.

#[cfg(any(
    feature = "std",
    all(feature = "secure", feature = "unstable-bindings")
))]
pub(crate) mod peers;
#[cfg(feature = "secure")]
pub mod secure;
#[cfg(feature = "serial")]
pub mod serial;
