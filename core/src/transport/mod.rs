//! Ways to carry packets. The engine needs none of them.

pub mod udp;
