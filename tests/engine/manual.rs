//! The manual's Rust examples, as the build script joined them.

#[allow(
    dead_code,
    reason = "the socket loops never end, so they are only compiled"
)]
mod guide {
    include!(concat!(env!("OUT_DIR"), "/guide.rs"));
}

mod small_chip {
    include!(concat!(env!("OUT_DIR"), "/small_chip.rs"));
}

mod under_tokio {
    include!(concat!(env!("OUT_DIR"), "/tokio.rs"));
}
