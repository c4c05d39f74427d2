//! Seeded random schedules: whatever the link and the game do, everyone ends up agreeing.

use crate::game::*;

fn any_link(random: &mut Random) -> LinkProfile {
    let rtt = Micros::from(random.below(500)) * MS;
    let link = LinkProfile::new(rtt)
        .jitter((rtt as f32 * random.fraction()) as Micros)
        .loss(random.between(0.0, 0.3));
    link.burst(random.between(1.0, 4.0))
        .duplicates(random.between(0.0, 0.3))
        .reordering(random.between(0.0, 0.3))
}

/// Does one random thing to a random rock.
fn stir(sim: &mut Sim, random: &mut Random, rocks: &mut Vec<Entity>) {
    let pos = Vec2::new(random.between(-60.0, 60.0), random.between(-60.0, 60.0));
    if rocks.len() < 5 + random.below(80) as usize {
        return rocks.push(sim.rock_at(pos.x, pos.y));
    }
    let (at, world) = (
        random.below(rocks.len() as u32) as usize,
        sim.server.world_mut(),
    );
    let owned = rocks
        .iter()
        .filter(|&&rock| world.owner(rock).is_some())
        .count();
    match random.below(5) {
        0 => world.despawn(rocks.swap_remove(at)),
        1 => world.teleport(rocks[at]),
        2 => world.set_owner(
            rocks[at],
            (owned < 3).then(|| Player(random.below(2) as u16)),
        ),
        _ => world.modify(rocks[at], |rock: &mut Rock| {
            (rock.pos, rock.yaw) = (pos, pos.x)
        }),
    }
    .unwrap();
}

fn chaos(seed: u64) {
    let mut random = Random::new(seed);
    let mut pick = |choices: &[usize]| choices[random.below(choices.len() as u32) as usize];
    let server = ServerConfig::new()
        .send_interval(pick(&[1, 1, 2, 5]) as u8)
        .budget(pick(&[100, 600, 9600]))
        .radius(40.0)
        .press_timeout(25 * SECOND);
    let client = ClientConfig::new()
        .history(pick(&[4, 16, 64]))
        .prediction(pick(&[4, 64]))
        .packet_limit(pick(&[400, 1200]));
    let schema = schema_at(pick(&[20, 30, 60, 128]) as u32);
    let mut sim = Setup {
        schema,
        server,
        client,
        seed,
        clients: 2,
        ..setup(LinkProfile::LOSSY, drift)
    }
    .start();

    let (mut rocks, mut sent, mut heard) = (Vec::new(), [0, 0], Vec::new());
    let mut listen = |sim: &Sim, client: usize| {
        let events = sim.client(0).events().filter(|_| client == 0);
        heard.extend(events.filter_map(|event| {
            if let Event::Message { message, .. } = event {
                message.read::<Chat>()
            } else {
                None
            }
        }));
    };
    for _ in 0..8 {
        let seat = sim.seat(0);
        seat.up.set_profile(any_link(&mut random)).unwrap();
        seat.down.set_profile(any_link(&mut random)).unwrap();
        (seat.frame, seat.frame_jitter) = (
            4 * MS + Micros::from(random.below(60_000)),
            random.fraction(),
        );
        match random.below(6) {
            0 => seat.next_frame += Micros::from(random.below(1500)) * MS,
            1 => seat.up.lose_next(random.below(20)),
            2 => seat.down.lose_next(random.below(12)),
            _ => {}
        }
        sim.run_with(2 * SECOND, |sim, client| {
            listen(sim, client);
            stir(sim, &mut random, &mut rocks);
            sim.input(random.between(-9.0, 9.0), random.below(20) == 0);
            if random.below(5) == 0 {
                let me = To::Player(sim.client(0).player().unwrap());
                sent[0] += i32::from(
                    sim.client_mut(0)
                        .send(&Chat {
                            number: sent[0],
                            about: Entity::NONE,
                        })
                        .is_ok(),
                );
                sent[1] += i32::from(
                    sim.server
                        .world_mut()
                        .send(
                            me,
                            &Chat {
                                number: sent[1],
                                about: Entity::NONE,
                            },
                        )
                        .is_ok(),
                );
            }
        })
        .unwrap();
    }

    sim.input(0.0, false);
    sim.game.extra = nothing;
    for client in 0..2 {
        sim.seat(client).game.extra = nothing;
        sim.server
            .world_mut()
            .set_radius(Player(client as u16), f32::INFINITY)
            .unwrap();
    }
    sim.seat(0).set_link(LinkProfile::LOSSY).unwrap();
    sim.run_with(20 * SECOND, |sim, client| listen(sim, client))
        .unwrap();
    (0..2).for_each(|client| assert_same_world(&sim, client));
    // A client keeps about as many presses as it predicts ticks.
    let presses = sim.client(0).stats().presses;
    let kept = if client.prediction < 64 { 8 } else { presses };
    assert!((kept..=presses).contains(&(sim.true_ship().shots as u64)));
    assert!(
        sim.game.chats.iter().map(|chat| chat.1).eq(0..sent[0])
            && heard.iter().map(|chat| chat.number).eq(0..sent[1])
    );
    assert_eq!(
        (
            sim.client(0).stats().drops.malformed,
            sim.server.stats().drops.malformed
        ),
        (0, 0)
    );
}

#[test]
fn everyone_ends_equal_to_the_server_and_nothing_acts_twice() {
    for seed in 0..seeds(60) {
        println!("seed {seed}");
        chaos(seed);
    }
}

/// `FORETICK_SEEDS` asks for a longer search.
pub fn seeds(usual: u64) -> u64 {
    std::env::var("FORETICK_SEEDS").map_or(usual, |seeds| {
        seeds.parse().expect("FORETICK_SEEDS is a number")
    })
}

fn damage(packet: &mut Vec<u8>, random: &mut Random) {
    for _ in 0..=random.below(3) {
        let at = random.below(packet.len() as u32) as usize;
        match random.below(8) {
            0 => packet.truncate(at + 1),
            1 => packet.insert(at, random.below(256) as u8),
            2 => packet[at..].fill([0, 255][random.below(2) as usize]),
            _ => packet[at] ^= 1 << random.below(8),
        }
    }
}

#[test]
fn damaged_packets_crash_nothing_and_disturb_nobody_else() {
    let mut malformed = 0;
    for seed in 0..seeds(20) {
        let mut sim = Setup {
            seed,
            clients: 2,
            ..setup(LinkProfile::CLEAN, nothing)
        }
        .start();
        let (mut random, mut rocks) = (Random::new(seed), Vec::new());
        let missed = sim.client(1).stats().missed_inputs;
        for _ in 0..600 {
            sim.frame();
            if sim.server.world().players().count() == 2 {
                rocks.retain(|&rock| sim.server.world().contains(rock));
                stir(&mut sim, &mut random, &mut rocks);
            }
            sim.input(random.between(-9.0, 9.0), random.below(4) == 0);
            sim.client_mut(0).send(&Chat::default()).ok();
            sim.server
                .world_mut()
                .effect(Entity::NONE, &Bang::default())
                .unwrap();
            let (now, seat) = (sim.now(), sim.seat(0));
            for link in [&mut seat.up, &mut seat.down] {
                for mut packet in intercept(&mut link.clone()).into_iter().take(3) {
                    damage(&mut packet, &mut random);
                    link.set_profile(LinkProfile::PERFECT).unwrap();
                    link.send(now, &packet);
                    link.set_profile(LinkProfile::CLEAN).unwrap();
                }
            }
            sim.client(0)
                .events()
                .for_each(|event| assert!(!format!("{event:?}").is_empty()));
            assert!(
                sim.client(0)
                    .view::<Rock>()
                    .all(|(_, rock)| rock.pos.x.is_finite()
                        && rock.pos.y.is_finite()
                        && rock.hp <= 100)
            );
        }
        malformed += sim
            .client(0)
            .stats()
            .drops
            .malformed
            .min(sim.server.stats().drops.malformed);
        sim.client_mut(0).close().unwrap();
        sim.run(12 * SECOND).unwrap();
        assert_eq!(sim.client(1).stats().missed_inputs, missed);
        assert_same_world(&sim, 1);
    }
    assert!(malformed > 1000);
}

#[test]
fn any_time_can_be_passed_in() {
    let mut sim = start(LinkProfile::CLEAN);
    let mut buffer = [0; 1200];
    let (up, down) = (
        intercept(&mut sim.seat(0).up),
        intercept(&mut sim.seat(0).down),
    );
    for now in [Micros::MIN, -1, Micros::MAX, 0, Micros::MAX] {
        up.iter()
            .for_each(|packet| sim.server.receive(now, Peer(0), packet).unwrap());
        down.iter()
            .for_each(|packet| sim.client_mut(0).receive(now, packet).unwrap());
        let before = sim.server.world().tick();
        sim.server.update(now, &mut nothing).unwrap();
        sim.client_mut(0).update(now, &mut nothing).unwrap();
        while sim.server.poll_packet(&mut buffer).unwrap().is_some()
            || sim
                .client_mut(0)
                .poll_packet(&mut buffer)
                .unwrap()
                .is_some()
        {}
        assert!(sim.server.world().tick() - before <= 8);
    }
}
