//! Ten thousand ticks of the arena, with loss, joins and leaves, allocate nothing.

use std::alloc::System;

use arena_rules::{Arena, Bot, SCHEMA};
use foretick::{Client, ClientConfig, Peer, Random, SECOND, Server, ServerConfig};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn main() {
    let mut counted = Region::new(ALLOCATOR);
    let mut server = Server::new(&SCHEMA, ServerConfig::new().radius(12.0)).unwrap();
    let mut players =
        [0, 1, 2, 3].map(|seed| (Client::new(&SCHEMA, ClientConfig::new()).unwrap(), Bot::new(seed)));
    assert!(counted.change_and_reset().allocations > 0, "the counter works");

    let (mut random, mut buffer, mut events) = (Random::new(1), [0; 1200], 0);
    let mut counted = Region::new(ALLOCATOR);
    for now in (0..20_000).map(|frame| frame * SECOND / 60) {
        server.update(now, &mut Arena).unwrap();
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
    assert!(server.world().tick() >= 10_000 && events > 10_000 && players[0].0.stats().corrections > 0);
    println!("no_allocation: 1 passed, 0 failed");
}
