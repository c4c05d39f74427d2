//! All that a recording holds, as text.

use std::collections::BTreeSet;
use std::fmt::{Debug, Write};

use foretick::*;

use super::game::*;

/// The states twice a second, and every message and effect, from player 1's side. Then what `inspect` reads.
pub fn story(recording: &Recording) -> String {
    let mut playback = Playback::new(&SCHEMA, recording.clone()).unwrap();
    playback.set_player(Player(1)).unwrap();
    let mut text = format!("{recording:?}\n");
    let mut heard = BTreeSet::new();
    while playback.time() < playback.duration() {
        playback.advance(SECOND / 10).unwrap();
        let client = playback.client();
        heard.extend(client.events().filter_map(describe));
        if playback.time() % (SECOND / 2) == 0 {
            writeln!(
                text,
                "at {} µs: {:?}",
                playback.time(),
                playback.input::<Order>(Player(1))
            )
            .unwrap();
            text += &states::<Hero>(client, 4);
            text += &states::<Dart>(client, 40);
            text += &states::<Drone>(client, 2);
            text += &states::<Scores>(client, 1);
        }
    }
    heard
        .iter()
        .for_each(|line| writeln!(text, "{line}").unwrap());
    text + &survey(recording)
}

/// So many are `spelled` out, and a digest stands for all.
fn states<T: AnyRecord + Debug>(client: &Client, spelled: usize) -> String {
    let ids: BTreeSet<_> = client.view::<T>().map(|(id, _)| id).collect();
    let line = |&id| {
        format!(
            "  {id} of {:?}: {:?}\n",
            client.owner(id),
            client.confirmed::<T>(id)
        )
    };
    let lines: Vec<_> = ids.iter().map(line).collect();
    format!(
        "{}  all: {}\n",
        lines[..spelled.min(lines.len())].concat(),
        digest(&lines)
    )
}

fn describe(event: Event) -> Option<String> {
    match event {
        Event::Message { message, tick, .. } => Some(match message.read::<Map>() {
            Some(map) => format!("{tick}: {} {:?} {}", map.scale, map.marks, digest(&map)),
            None => format!("{tick}: {:?}", message.read::<Chat>()),
        }),
        Event::Effect {
            effect,
            entity,
            tick,
            ..
        } => Some(format!("{tick}: {entity} {:?}", effect.read::<Bang>())),
        _ => None,
    }
}

fn survey(recording: &Recording) -> String {
    let mut survey = raw::Survey::new(&SCHEMA, recording, Player(1)).unwrap();
    assert_eq!(survey.advance(recording, usize::MAX), Ok(None));
    let tables = &survey.tables;
    let corrections: Vec<_> = tables
        .corrections
        .iter()
        .map(|it| (it.0.tick, &it.0.path, it.1))
        .collect();
    let findings: Vec<_> = tables
        .findings
        .iter()
        .map(|it| (it.0.tick, &it.0.path, it.1))
        .collect();
    let mut text = format!("corrections: {corrections:?}\nfindings: {findings:?}\n");
    writeln!(text, "samples: {}", digest(&tables.samples)).unwrap();
    let moments = tables.true_places.chunk_by(|a, b| a[0] == b[0]);
    let places: Vec<_> = moments.flat_map(with_nearest_rival).collect();
    writeln!(text, "true places: {}", digest(&places)).unwrap();
    writeln!(text, "drawn places: {}", digest(&tables.drawn_places)).unwrap();
    for (player, bytes, costs) in survey.costs() {
        let costs: Vec<_> = costs
            .iter()
            .map(|it| (it.record, it.field, it.bits, it.times))
            .collect();
        writeln!(text, "player {player}: {bytes} bytes, {}", digest(&costs)).unwrap();
    }
    text
}

/// The stored stories follow each place of a moment with its distance to the nearest entity of
/// another player than the surveyed one.
fn with_nearest_rival(places: &[[f64; 7]]) -> impl Iterator<Item = [f64; 8]> {
    places.iter().map(|&[time, id, kind, owner, x, y, z]| {
        let rivals = places
            .iter()
            .filter(|it| it[1] != id && it[3] >= 0.0 && it[3] != 1.0);
        let squares =
            rivals.map(|it| (it[4] - x).powi(2) + (it[5] - y).powi(2) + (it[6] - z).powi(2));
        let nearest = squares.fold(f64::INFINITY, f64::min).sqrt();
        [time, id, kind, owner, x, y, z, nearest]
    })
}

/// The length and the FNV-1a hash of a value's text.
fn digest(value: &impl Debug) -> String {
    let text = format!("{value:?}");
    let hash = text.bytes().fold(0x811c_9dc5_u32, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    });
    format!("{}/{hash:08x}", text.len())
}
