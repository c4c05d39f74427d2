//! Joins the Rust blocks of each page of the manual into one program, for `manual.rs` to run.

use std::{env, fs};

fn main() {
    // The interop tests use this script too, for the released manual.
    let is_interop = env::var("CARGO_PKG_NAME").unwrap() == "foretick-interop";
    let root = if is_interop { "../../target/released" } else { ".." };
    let pages =
        [("README.md", "readme.rs"), ("docs/guide.md", "guide.rs"), ("docs/recordings.md", "recordings.rs")];
    for (page, program) in &pages[..if is_interop { 2 } else { pages.len() }] {
        println!("cargo::rerun-if-changed={root}/{page}");
        let text = fs::read_to_string(format!("{root}/{page}")).unwrap().replace("\r\n", "\n");
        let code: String =
            text.split("```rust\n").skip(1).filter_map(|block| block.split("```").next()).collect();
        let test = "#[test]\nfn runs() {\n    main().unwrap();\n}\n";
        fs::write(format!("{}/{program}", env::var("OUT_DIR").unwrap()), code + test).unwrap();
    }
}
