//! Joins the Rust blocks of each page of the manual into one program, for `manual.rs` to run.

use std::{env, fs};

fn main() {
    let pages = [
        ("docs/tutorials/rust.md", "guide.rs"),
        ("docs/how-to/record.md", "recordings.rs"),
        ("docs/how-to/small-chip.md", "small_chip.rs"),
        ("docs/how-to/tokio.md", "tokio.rs"),
    ];
    for (page, program) in pages {
        println!("cargo::rerun-if-changed=../{page}");
        let text = fs::read_to_string(format!("../{page}"))
            .unwrap()
            .replace("\r\n", "\n");
        let code: String = text
            .split("```rust\n")
            .skip(1)
            .filter_map(|block| block.split("```").next())
            .collect();
        let test = "#[test]\nfn runs() {\n    main().unwrap();\n}\n";
        fs::write(
            format!("{}/{program}", env::var("OUT_DIR").unwrap()),
            code + test,
        )
        .unwrap();
    }
}
