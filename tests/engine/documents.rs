//! Schemas as JSON.

#[path = "../inventory/odd.rs"]
mod odd;

use crate::game::*;
use crate::structures::Hero;

#[test]
fn a_schema_keeps_its_hash_and_its_structs_through_a_document() {
    const NESTED: Schema = SCHEMA.singletons(&[Hero::SHAPE.predict(Predict::Nobody)]);
    for schema in [SCHEMA, NESTED, arena_rules::SCHEMA] {
        let text = schema.to_json().unwrap();
        let read =
            OwnedSchema::from_json(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        assert_eq!((read.hash(), read.to_json()), (schema.hash(), text));
    }
    let read = OwnedSchema::from_json(&SCHEMA.to_json().unwrap()).unwrap();
    let mut sim = Match::new(
        read.with(|it| Server::new(it, ServerConfig::new()))
            .unwrap(),
        rules(nothing),
        1,
    );
    setup(LinkProfile::CLEAN, nothing).add(&mut sim);
    sim.run(SECOND).unwrap();
    sim.tap();
    sim.run(SECOND).unwrap();
    assert_eq!(sim.true_ship().shots, 1);
}

#[test]
fn the_rust_that_is_written_from_a_document_has_its_hash_whatever_the_names() {
    assert_eq!(
        odd::SCHEMA.hash(),
        OwnedSchema::from_json(include_str!("../inventory/odd.json"))
            .unwrap()
            .hash()
    );
}

/// The other languages read the same table.
#[test]
fn a_damaged_or_newer_document_is_refused_with_the_path_to_the_fault() {
    let sound = include_str!("../inventory/schema.json");
    OwnedSchema::from_json(sound).unwrap();
    for line in include_str!("../inventory/damage.txt").lines().skip(1) {
        let [old, new, expected] = line.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let error = OwnedSchema::from_json(&sound.replacen(old, new, 1))
            .expect_err(line)
            .to_string();
        assert!(error.contains(expected), "{line}: {error}");
    }
    for (text, expected) in [
        ("[".repeat(99_999), "nested"),
        (" ".repeat(1 << 21), "1 MiB"),
        (String::new(), "not JSON"),
    ] {
        assert!(
            OwnedSchema::from_json(&text)
                .unwrap_err()
                .to_string()
                .contains(expected)
        );
    }
}
