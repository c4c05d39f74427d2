//! Started by `tests/fuzz/run`, which names the target.

#![no_main]

use std::sync::LazyLock;

use foretick_fuzz::{TARGETS, Target};

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let known = || panic!("the targets are {:?}", TARGETS.map(|(name, _)| name));
    TARGETS
        .iter()
        .find(|(known, _)| *known == name)
        .map_or_else(known, |(_, target)| *target)
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| CHOSEN(data));
