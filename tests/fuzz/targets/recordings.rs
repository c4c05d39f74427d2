//! Recordings: raw bytes, and samples with damage that their checksums are made to pass.

use std::sync::LazyLock;

use arena_rules::{Arena, Bot, SCHEMA};
use foretick::sim::{LinkProfile, Match};
use foretick::{
    Client, ClientConfig, OwnedSchema, Playback, Player, Recording, Replay, SECOND, Server,
    ServerConfig, raw, rerun,
};

use crate::Script;

const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
const CHECKPOINT: u8 = 3;

/// Two of version 1, and a client's last moments from this build, which alone a `Replay` takes.
static SAMPLES: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    [
        include_bytes!("../../stored/0.1/arena-match.rec").into(),
        include_bytes!("../../stored/0.1/arena-client.rec").into(),
        last_moments(),
    ]
});

fn last_moments() -> Vec<u8> {
    let mut sim = Match::new(Server::new(&SCHEMA, ServerConfig::new()).unwrap(), Arena, 1);
    let client = Client::recorded(
        &SCHEMA,
        ClientConfig::small(&SCHEMA, SECOND / 4),
        SECOND / 2,
    )
    .unwrap();
    sim.join(client, Arena, LinkProfile::LOSSY).unwrap();
    let mut bot = Bot::new(0);
    sim.run_with(3 * SECOND, |sim, number| {
        let command = bot.command(sim.client(number), sim.now());
        sim.client_mut(number).set_input(&command).unwrap();
    })
    .unwrap();
    sim.client_mut(0).recording().unwrap()
}

pub fn recordings(data: &[u8]) {
    let script = &mut Script(data);
    let sample = usize::from(script.byte() % 3);
    let (header, mut rest) = SAMPLES[sample].split_at(10);
    let mut file = header.to_vec();
    let chosen = script.byte() % 4;
    // From version 2 on, a part ends in the checksum of the one before.
    let mut link = None::<u32>;
    for number in 0..4 {
        let Some(&len) = rest.first_chunk() else {
            break;
        };
        let len = u32::from_le_bytes(len) as usize;
        let mut payload = rest.split_off(..12 + len).unwrap()[12..].to_vec();
        if number == chosen {
            (0..3).for_each(|_| script.damage(&mut payload));
        }
        let is_linked = sample == 2 && payload.first() != Some(&CHECKPOINT);
        if let Some((end, link)) = payload.last_chunk_mut().zip(link).filter(|_| is_linked) {
            *end = link.to_le_bytes();
        }
        let checksum = CRC.checksum(&payload);
        link = is_linked.then_some(checksum);
        let len = payload.len() as u32;
        file.extend(
            [len, !len, checksum]
                .into_iter()
                .flat_map(u32::to_le_bytes)
                .chain(payload),
        );
    }
    for recording in [data.to_vec(), file].into_iter().flat_map(Recording::new) {
        play(recording);
    }
}

fn play(recording: Recording) -> Option<()> {
    OwnedSchema::from_json(recording.schema())
        .ok()?
        .with(|schema| {
            let mut survey = raw::Survey::new(schema, &recording, Player(0)).ok()?;
            _ = survey.advance(&recording, usize::MAX);
            survey.costs().for_each(drop);
            let mut playback = Playback::new(schema, recording.clone()).ok()?;
            for elapsed in [
                0,
                SECOND / 7,
                SECOND,
                SECOND / 50,
                -SECOND / 3,
                i64::MAX,
                i64::MIN,
            ] {
                _ = playback.advance(elapsed);
                playback.client().events().for_each(drop);
                playback.input::<arena_rules::Command>(Player(1));
            }
            _ = rerun(schema, recording.clone(), &mut Arena);
            let mut replay = Replay::new(schema, recording).ok()?;
            while replay.next_frame(&mut Arena) == Ok(true) {}
            Some(())
        })
}
