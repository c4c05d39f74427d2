//! Ways to carry packets. The engine needs none of them.

#[cfg(feature = "secure")]
pub mod secure;
#[cfg(feature = "std")]
pub mod udp;
