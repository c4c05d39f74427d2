//! Two such lanes, with nothing else in their packets.

use super::*;
use crate::connection::Room;
use crate::observer::Observed;
use crate::storage::Storage;
use crate::testing::*;

record! { struct Chunk { data: Bytes<400> = bytes(400) } }

struct Wire {
    server: Server<'static>,
    ends: [Reliable<'static>; 2],
}

impl Wire {
    fn new() -> Self {
        let carriage = Carriage {
            group: Group::Message,
            cells: 101,
            outgoing: 8,
            incoming: 8,
        };
        let mut storage = Storage::Block(Vec::from([0; 4000]).leak());
        let server = server(&BARE.messages(&[Chunk::SHAPE]), ServerConfig::new());
        Self {
            server,
            ends: [(); 2].map(|()| Reliable::new(carriage, &mut storage)),
        }
    }

    fn write(&mut self, end: usize, now: Micros, is_first: bool) -> Vec<u8> {
        let mut buffer = [0; 32];
        let mut out = Writer::new(&mut buffer);
        let room = Room {
            now,
            tick: TickNumber(0),
            end: 256,
            is_first,
        };
        self.ends[end].write(
            &mut out,
            &mut Outbound {
                world: self.server.world(),
                room,
                meter: &mut Observed(None),
            },
        );
        let len = out.finish();
        buffer[..len].into()
    }

    fn take(&mut self, end: usize, packet: &[u8]) {
        let layout = &self.server.world.layout;
        self.ends[end]
            .check(&mut Reader::new(packet), layout)
            .unwrap();
        let tick = TickNumber(0);
        let inbound = &mut Inbound {
            layout,
            tick,
            latest: tick,
            inboxes: &mut self.server.inboxes,
            meter: &mut Observed(None),
        };
        self.ends[end].take(&mut Reader::new(packet), inbound);
    }
}

#[test]
fn a_message_is_due_again_only_once_a_later_packet_is_answered() {
    let mut wire = Wire::new();
    wire.ends[0]
        .sender
        .queue
        .push_copy(MessageHeader::default(), &[0; 101]);
    while wire.ends[0].has_due() {
        wire.write(0, 1000, false);
    }
    wire.ends[0].answered(999);
    assert!(!wire.ends[0].has_due());
    wire.ends[0].answered(1000);
    assert!(wire.ends[0].has_due());
}

#[test]
fn long_messages_cross_in_packets_of_32_bytes_that_are_lost_and_swapped() {
    for seed in 0..20 {
        let mut wire = Wire::new();
        let mut random = Random::new(seed);
        let rows: [[i32; 101]; 8] = core::array::from_fn(|_| {
            core::array::from_fn(|at| {
                if at == 0 {
                    400
                } else {
                    random.next_u64() as i32
                }
            })
        });
        for row in &rows {
            wire.ends[0]
                .sender
                .queue
                .push_copy(MessageHeader::default(), row);
        }
        for now in 0..2000 {
            for (end, count) in [(0, 4), (1, 1)] {
                let mut packets: Vec<_> = (0..count)
                    .map(|part| wire.write(end, now, part == 0))
                    .collect();
                packets.swap(0, random.below(count) as usize);
                packets
                    .iter()
                    .filter(|_| random.below(5) > 0)
                    .for_each(|packet| wire.take(1 - end, packet));
            }
            wire.ends[0].answered(now - 2);
        }
        assert!(
            wire.ends[1]
                .receiver
                .queue
                .iter()
                .map(|(_, words)| words)
                .eq(&rows)
        );
        assert_eq!(wire.ends[0].queued(), 0);
    }
}
