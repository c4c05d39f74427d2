//! Two channels, with nothing else in their packets.

extern crate std;

use std::vec::Vec;

use super::*;
use crate::storage::Storage;
use crate::{Bytes, Random, Schema};

crate::record! {
    struct Command {}
    struct Chunk { data: Bytes<400> = bytes(400) }
    struct Spark { number: i32 = integer(0, 1000) }
}
const SCHEMA: Schema = Schema::new(30, Command::SHAPE)
    .messages(&[Chunk::SHAPE])
    .effects(&[Spark::SHAPE]);

#[test]
fn long_messages_cross_in_packets_of_32_bytes_and_hold_up_no_effect() {
    for seed in 0..20 {
        let mut block = std::vec![0; 20_000];
        let mut storage = Storage::Block(&mut block);
        let sizes = [true, false].map(|is_server| Sizes::new(&SCHEMA, is_server, 1, 0));
        let mut layout = Layout::new(&sizes[0], &mut storage);
        layout.compile(&SCHEMA, &sizes[0]).unwrap();
        let mut ends = sizes.map(|sizes| Channel::new(&sizes, 8, 8, &mut storage));
        ends.iter_mut().for_each(|end| end.restart(TickNumber(0)));

        let mut random = Random::new(seed);
        let rows: Vec<Vec<i32>> = (0..8)
            .map(|_| {
                (0..101)
                    .map(|at| {
                        if at == 0 {
                            400
                        } else {
                            random.next_u64() as i32
                        }
                    })
                    .collect()
            })
            .collect();
        for row in &rows {
            ends[0]
                .messages
                .sender
                .queue
                .push_copy(MessageHeader::default(), row);
        }
        ends[0].effects.sender.queue.push_copy(
            MessageHeader {
                record: 1,
                ..MessageHeader::default()
            },
            &[7; 101],
        );

        let mut messages_at_the_effect = None;
        for tick in 0..2000 {
            let now = 33_000 * tick;
            for (from, count) in [(0, 4), (1, 1)] {
                let mut packets: Vec<_> = (0..count)
                    .map(|part| {
                        let mut buffer = [0; 32];
                        let mut out = Writer::new(&mut buffer);
                        ends[from].write(
                            &mut out,
                            &layout,
                            Room {
                                now,
                                tick: TickNumber(tick),
                                end: 256,
                                is_first: part == 0,
                            },
                            &mut Meter::default(),
                        );
                        let len = out.finish();
                        buffer[..len].to_vec()
                    })
                    .collect();
                packets.swap(0, random.below(count) as usize);
                for packet in packets.iter().filter(|_| random.fraction() > 0.2) {
                    let to = &mut ends[1 - from];
                    let mut checked = Reader::new(packet);
                    assert_eq!(
                        to.check(&mut checked, &layout, TickNumber(tick))
                            .and(checked.finish()),
                        Some(())
                    );
                    to.take(
                        &mut Reader::new(packet),
                        &layout,
                        TickNumber(tick),
                        &mut Meter::default(),
                        |_| {},
                    );
                    to.answered(now - 33_000, 0);
                }
            }
            if ends[1].effects.receiver.queue.len() == 1 {
                messages_at_the_effect.get_or_insert(ends[1].messages.receiver.queue.len());
            }
        }
        assert!(
            ends[1]
                .messages
                .receiver
                .queue
                .iter()
                .map(|(_, row)| row)
                .eq(rows.iter().map(|row| &row[..]))
        );
        assert_eq!((ends[0].queued(), messages_at_the_effect), (0, Some(0)));
    }
}
