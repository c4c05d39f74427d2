//! Frames on a serial line.

use foretick::serial::{Deframer, frame, frame_bytes};
use foretick::{Error, Random};

type Reader = Deframer<{ frame_bytes(600) }>;

fn framed(packet: &[u8]) -> Vec<u8> {
    frame(packet, &mut vec![0xff; frame_bytes(packet.len())])
        .unwrap()
        .to_vec()
}

fn read(reader: &mut Reader, line: &[u8]) -> Vec<Vec<u8>> {
    line.iter()
        .filter_map(|&byte| reader.push(byte).map(<[u8]>::to_vec))
        .collect()
}

#[test]
fn the_format_is_as_documented() {
    assert_eq!(framed(b"123456789"), b"\0\x0e123456789\x26\x39\xf4\xcb\0");
    assert_eq!(
        frame(b"a", &mut [0; 7]),
        Err(Error::BufferTooSmall {
            needed: 8,
            given: 7
        })
    );
}

#[test]
fn every_length_round_trips() {
    let (mut reader, mut random) = (Reader::new(), Random::new(1));
    for len in 0..=600 {
        for packet in [
            vec![0; len],
            vec![7; len],
            (0..len).map(|_| random.below(256) as u8).collect(),
        ] {
            assert_eq!(read(&mut reader, &framed(&packet)), [packet]);
        }
    }
    assert_eq!(reader.dropped(), 0);
}

#[test]
fn noise_half_a_frame_and_a_long_one_cost_only_themselves() {
    let (mut reader, good) = (Reader::new(), framed(b"a\0good one"));
    let mut spoiled = vec![vec![0x55; 5000], framed(&[1; 900])];
    spoiled.extend((2..good.len() - 1).map(|len| good[..len].to_vec()));
    for bit in 8..8 * (good.len() - 1) {
        spoiled.push(good.clone());
        spoiled.last_mut().unwrap()[bit / 8] ^= 1 << (bit % 8);
    }
    for bad in spoiled {
        let before = reader.dropped();
        assert_eq!(
            read(&mut reader, &[bad, good.clone()].concat()),
            [b"a\0good one"]
        );
        assert!(reader.dropped() > before);
    }
}
