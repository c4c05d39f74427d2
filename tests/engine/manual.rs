//! The manual's Rust examples, as the build script joined them.

#[allow(
    dead_code,
    reason = "the socket loops never end, so they are only compiled"
)]
mod guide {
    include!(concat!(env!("OUT_DIR"), "/guide.rs"));
}

mod readme {
    include!(concat!(env!("OUT_DIR"), "/readme.rs"));
}
