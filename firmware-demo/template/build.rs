//! Tells the linker where the board's memory is.

use std::{env, fs};

fn main() {
    let (out, target) = (env::var("OUT_DIR").unwrap(), env::var("TARGET").unwrap());
    let layout = format!("memory/{target}.x");
    if let Err(error) = fs::copy(&layout, format!("{out}/memory.x")) {
        panic!("{layout}: {error}. Pass your board's --target, and give it such a file.");
    }
    println!("cargo:rerun-if-changed={layout}");
    println!("cargo:rustc-link-search={out}");
    if target.starts_with("riscv") {
        println!("cargo:rustc-link-arg=-Tmemory.x");
    }
    println!("cargo:rustc-link-arg=--nmagic");
    // Functions that compile to the same code share it.
    println!("cargo:rustc-link-arg=--icf=all");
    println!("cargo:rustc-link-arg=-Tlink.x");
}
