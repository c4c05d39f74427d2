//! Ten thousand ticks of the arena, recorded and with loss, joins and leaves, allocate nothing. Nor do lists and big messages.

use std::alloc::System;

use arena_rules::{Arena, Bot, SCHEMA};
use foretick::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

record! {
    struct Hoard { coins: heapless::Vec<u32, 900> = uint32().list(900) }
    struct Map { tiles: Bytes<9000> = bytes(9000) }
}

fn large_things() {
    const LARGE: Schema = SCHEMA.singletons(&[Hoard::SHAPE]).messages(&[Map::SHAPE]);
    let mut server = Server::new(&LARGE, ServerConfig::new()).unwrap();
    let mut client = Client::new(&LARGE, ClientConfig::new()).unwrap();
    let (mut buffer, mut maps) = ([0; 1200], 0);
    let mut step = |world: &mut World| {
        let coin = (world.tick() as u32).wrapping_mul(0x9e37_79b1);
        world.each(|world, _, hoard: &mut Hoard| {
            hoard.coins = (0..800).map(|at| coin.rotate_left(at)).collect();
            if world.tick() % 60 == 0 {
                world.send(
                    To::All,
                    &Map {
                        tiles: Bytes::new(&[1; 9000])?,
                    },
                )
            } else {
                Ok(())
            }
        })
    };
    let counted = Region::new(ALLOCATOR);
    for now in (0..600).map(|frame| frame * SECOND / 30) {
        server.update(now, &mut step).unwrap();
        while let Some((_, packet)) = server.poll_packet(&mut buffer).unwrap() {
            client.receive(now, packet).unwrap();
        }
        client.update(now, &mut step).unwrap();
        maps += client
            .events()
            .filter(|event| matches!(event, Event::Message { .. }))
            .count();
        while let Some(packet) = client.poll_packet(&mut buffer).unwrap() {
            server.receive(now, Peer(0), packet).unwrap();
        }
    }
    assert_eq!(counted.change().allocations, 0);
    assert!(
        maps >= 8
            && client
                .view::<Hoard>()
                .all(|(_, hoard)| hoard.coins.len() == 800),
        "{maps}"
    );
}

fn main() {
    large_things();
    let mut counted = Region::new(ALLOCATOR);
    let mut server = Server::recorded(&SCHEMA, ServerConfig::new().radius(12.0)).unwrap();
    let mut players = [0, 1, 2, 3].map(|seed| {
        (
            Client::recorded(&SCHEMA, ClientConfig::new(), seed as i64 * SECOND).unwrap(),
            Bot::new(seed),
        )
    });
    assert!(
        counted.change_and_reset().allocations > 0,
        "the counter works"
    );

    let (mut random, mut buffer, mut events) = (Random::new(1), [0; 1200], 0);
    let mut recorded = 0;
    let mut sink = |bytes: &[u8]| {
        recorded += bytes.len();
        Ok::<_, Error>(())
    };
    let mut counted = Region::new(ALLOCATOR);
    for now in (0..20_000).map(|frame| frame * SECOND / 60) {
        server.update(now, &mut Arena).unwrap();
        server.write_recording(&mut sink).unwrap();
        while let Some((peer, packet)) = server.poll_packet(&mut buffer).unwrap() {
            if random.below(10) > 0 {
                players[peer.0 as usize].0.receive(now, packet).unwrap();
            }
        }
        for ((client, bot), peer) in players.iter_mut().zip(0..) {
            if random.below(3000) == 0 {
                client.reconnect().unwrap();
            }
            client.set_input(&bot.command(client, now)).unwrap();
            client.update(now, &mut Arena).unwrap();
            client.write_recording(&mut sink).unwrap();
            events += client.events().count();
            while let Some(packet) = client.poll_packet(&mut buffer).unwrap() {
                if random.below(10) > 0 {
                    server.receive(now, Peer(peer), packet).unwrap();
                }
            }
        }
    }
    let change = counted.change_and_reset();
    assert_eq!((change.allocations, change.reallocations), (0, 0));
    assert!(
        server.world().tick() >= 10_000 && events > 10_000 && players[0].0.stats().corrections > 0
    );
    assert!(recorded > 1 << 20);
    println!("no_allocation: 1 passed, 0 failed");
}
