//! Recordings: raw bytes, and the samples with damage that their checksums are made to pass.

use arena_rules::Arena;
use foretick::{OwnedSchema, Playback, Player, Recording, Replay, SECOND, raw, rerun};

use crate::Script;

const SAMPLES: [&[u8]; 2] = [
    include_bytes!("../../stored/0.1/arena-match.rec"),
    include_bytes!("../../stored/0.1/arena-client.rec"),
];
const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

pub fn recordings(data: &[u8]) {
    let script = &mut Script(data);
    let (header, mut rest) = SAMPLES[usize::from(script.byte() % 2)].split_at(10);
    let (mut file, chosen) = (header.to_vec(), script.byte() % 4);
    for number in 0..4 {
        let len = u32::from_le_bytes(rest[..4].try_into().unwrap()) as usize;
        let mut payload = rest.split_off(..12 + len).unwrap()[12..].to_vec();
        (0..3)
            .filter(|_| number == chosen)
            .for_each(|_| script.damage(&mut payload));
        let len = payload.len() as u32;
        file.extend(
            [len, !len, CRC.checksum(&payload)]
                .into_iter()
                .flat_map(u32::to_le_bytes)
                .chain(payload),
        );
    }
    [data.to_vec(), file]
        .into_iter()
        .filter_map(|file| Recording::new(file).ok())
        .for_each(|it| _ = play(it));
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
