//! Gives the engine a fingerprint of its source. A `Replay` repeats a client's every decision, so
//! it takes only a recording with the same fingerprint; a version number would miss each change
//! between two releases.

use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let fingerprint = add(0xcbf2_9ce4_8422_2325, Path::new("src"))?;
    println!("cargo::rustc-env=FORETICK_FINGERPRINT={fingerprint:016x}");
    Ok(())
}

/// Adds the Rust files at or below `path` to an FNV-1a hash.
fn add(hash: u64, path: &Path) -> io::Result<u64> {
    if path.is_dir() {
        let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        return paths.iter().try_fold(hash, |hash, path| add(hash, path));
    }
    if path.extension().is_none_or(|ending| ending != "rs") {
        return Ok(hash);
    }
    // A checkout on Windows may have other line ends.
    let bytes = fs::read(path)?.into_iter().filter(|&byte| byte != b'\r');
    Ok(bytes.fold(hash, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    }))
}
