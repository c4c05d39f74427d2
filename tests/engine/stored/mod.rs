//! Files that earlier releases wrote still open, whole. Nothing in `tests/stored` is ever written again.
//!
//! Beside each recording is its [`story`] as the release that made it told that.

pub mod game;
mod story;

use std::path::PathBuf;

use foretick::*;

use game::{Rules, SCHEMA};
use story::story;

pub fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "stored", "0.1", name]
        .iter()
        .collect()
}

fn recording(name: &str) -> Recording {
    Recording::read(path(&format!("{name}.rec"))).unwrap()
}

#[test]
fn each_recording_holds_what_it_held_for_its_own_release() {
    for name in ["match", "client", "last-seconds"] {
        let expected = std::fs::read_to_string(path(&format!("{name}.txt"))).unwrap();
        let found = story(&recording(name));
        for (found, expected) in found.lines().zip(expected.lines()) {
            assert_eq!(found, expected, "{name}");
        }
        assert_eq!(found.len(), expected.len(), "{name}");
    }
}

#[test]
fn the_match_steps_again_to_the_same_states() {
    assert_eq!(rerun(&SCHEMA, recording("match"), &mut Rules), Ok(None));
}

#[test]
fn another_engines_recording_is_not_replayed() {
    for name in ["client", "last-seconds"] {
        let error = Replay::new(&SCHEMA, recording(name)).err().unwrap();
        assert_eq!(error, Error::Recording(RecordingError::OtherRelease));
        assert!(
            error
                .to_string()
                .ends_with("a Playback and `foretick inspect` still work")
        );
    }
}

#[test]
fn the_documents_give_the_schema_that_made_them() {
    let file = std::fs::read_to_string(path("schema.json")).unwrap();
    for document in [
        &file,
        recording("match").schema(),
        recording("client").schema(),
    ] {
        let schema = OwnedSchema::from_json(document).unwrap();
        assert_eq!(schema.hash(), SCHEMA.hash());
    }
}

#[test]
fn the_arenas_recordings_play_under_the_schema_that_they_carry() {
    for (name, places) in [
        ("arena-match", [-132, -142, -60, 91]),
        ("arena-client", [-132, -142, 118, 91]),
    ] {
        let recording = recording(name);
        let schema = OwnedSchema::from_json(recording.schema()).unwrap();
        let mut playback = schema
            .with(|schema| Playback::new(schema, recording))
            .unwrap();
        playback.seek(5 * SECOND).unwrap();
        let ships = crate::game::sorted(playback.client().view::<arena_rules::Ship>());
        let found: Vec<_> = ships
            .iter()
            .map(|(_, ship)| (ship.pos.x * 10.0) as i32)
            .collect();
        assert_eq!(found, places);
    }
}
