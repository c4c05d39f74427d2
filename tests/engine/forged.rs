//! A client's recording comes from a player, so its checkpoint may hold anything.

use std::ops::Range;

use foretick::sim::{LinkProfile, Match};
use foretick::*;

use crate::stored::game::{Chat, Map, Order, Rules, SCHEMA};

const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
const CHECKPOINT: u8 = 3;

/// A client's last moments, taken every third of a second of a game that uses every feature.
fn recordings(seed: u64, config: ClientConfig) -> Vec<Vec<u8>> {
    let server = ServerConfig::new()
        .players(2)
        .send_interval(1 + seed as u8 % 2);
    let mut sim = Match::new(Server::new(&SCHEMA, server).unwrap(), Rules, seed);
    let recorded = Client::recorded(&SCHEMA, config.instant(seed % 2 == 1), SECOND / 4).unwrap();
    for client in [recorded, Client::new(&SCHEMA, config).unwrap()] {
        sim.join(client, Rules, LinkProfile::LOSSY).unwrap();
    }
    let mut random = Random::new(seed);
    let mut play = |sim: &mut Match<Rules>, number: usize| {
        let order = Order {
            push: Vec2::new(random.between(-1.0, 1.0), 1.0),
            aim: random.between(-3.0, 3.0),
            fire: random.below(9) == 0,
            bow: (random.below(5) == 0).into(),
            look: 0.01,
            ..Order::default()
        };
        let client = sim.client_mut(number);
        client.set_input(&order).unwrap();
        match random.below(40) {
            0 => {
                _ = client.send(&Map {
                    tiles: vec![random.below(9) as u8; 3000],
                    ..Map::default()
                })
            }
            1..4 => client.send(&Chat::default()).unwrap(),
            _ => {}
        }
    };
    let mut files = Vec::new();
    for _ in 0..15 {
        sim.run_with(SECOND / 3, &mut play).unwrap();
        files.push(sim.client_mut(0).recording().unwrap());
    }
    files
}

/// Where the payload of the file's first checkpoint is.
fn checkpoint(file: &[u8]) -> Option<Range<usize>> {
    let mut start = 10 + 12;
    loop {
        let len = u32::from_le_bytes(*file.get(start - 12..)?.first_chunk()?) as usize;
        if file[start] == CHECKPOINT {
            return Some(start..start + len);
        }
        start += len + 12;
    }
}

/// The first frame that differs, if any.
fn replay(file: Vec<u8>) -> Result<Option<u64>, Error> {
    let mut replay = Replay::new(&SCHEMA, Recording::new(file)?)?;
    while replay.next_frame(&mut Rules)? {
        replay.client().events().for_each(drop);
        replay.client().mispredictions().for_each(drop);
        replay.client().stats();
        replay.client().progress();
    }
    Ok(replay.first_difference())
}

#[test]
fn every_true_checkpoint_is_accepted_and_gives_the_same_frames() {
    let files = (0..6).flat_map(|seed| recordings(seed, ClientConfig::new()));
    let with_checkpoints: Vec<_> = files.filter(|file| checkpoint(file).is_some()).collect();
    assert!(with_checkpoints.len() > 50);
    for (number, file) in with_checkpoints.into_iter().enumerate() {
        assert_eq!(replay(file), Ok(None), "recording {number}");
    }
}

/// `FORGERIES=100000` makes it a fuzzer.
#[test]
fn a_forged_checkpoint_gives_an_error_or_a_replay() {
    let forgeries = std::env::var("FORGERIES").map_or(1500, |count| count.parse().unwrap());
    // Small windows leave few bytes that are only the past's values.
    let config = ClientConfig::small(&SCHEMA, SECOND / 4)
        .packet_limit(1200)
        .message_limit(4096);
    let files: Vec<_> = (0..2)
        .flat_map(|seed| recordings(seed, config).split_off(11))
        .collect();
    let mut random = Random::new(1);
    let mut refused = 0;
    let mut panics = Vec::new();
    for number in 0..forgeries {
        let mut file = files[number % files.len()].clone();
        let payload = checkpoint(&file).unwrap();
        let at = payload.start + random.below(payload.len() as u32) as usize;
        file[at] ^= [1 << random.below(8), random.below(256)][number % 3 / 2] as u8;
        let checksum = CRC.checksum(&file[payload.clone()]);
        file[payload.start - 4..payload.start].copy_from_slice(&checksum.to_le_bytes());
        match std::panic::catch_unwind(|| replay(file)) {
            Ok(result) => refused += usize::from(result.is_err()),
            Err(_) => panics.push(number),
        }
    }
    assert_eq!(panics, [0; 0]);
    assert!(refused > forgeries / 20 && refused < forgeries, "{refused}");
}
