//! All that needs `std`: files, sockets, and the system's entropy and time.

pub(crate) mod documents;
mod entropy;
pub(crate) mod keys;
mod recordings;
mod saves;
pub(crate) mod traces;
pub mod udp;
