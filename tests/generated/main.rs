//! Writes the bindings' lists of names and their types from the core's own, and checks that the committed files
//! are what it would write. After changing such a list in the core, run it with `BLESS=1`.

mod lists;
mod manual;
mod python;
mod typescript;

#[test]
fn the_generated_files_are_up_to_date() {
    let files = [
        ("bindings-node/ts/core/generated.ts", typescript::file()),
        ("bindings-python/foretick/_generated.py", python::file()),
        ("docs/reference/settings.md", manual::file()),
    ];
    for (name, text) in files {
        let path = format!("{}/../{name}", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        let committed = std::fs::read_to_string(&path)
            .unwrap()
            .replace("\r\n", "\n");
        assert!(
            committed == text,
            "{name} is out of date: run `BLESS=1 cargo test -p foretick-tests --test generated`"
        );
    }
}
