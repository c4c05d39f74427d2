use crate::game::*;

fn rocks_seen(sim: &Sim) -> Vec<Entity> {
    sorted(sim.client(0).view::<Rock>())
        .into_iter()
        .map(|(id, _)| id)
        .collect()
}

fn with_server(server: ServerConfig, extra: Extra) -> Sim {
    Setup {
        server,
        ..setup(ROUGH, extra)
    }
    .start()
}

#[test]
fn a_player_sees_what_is_within_the_radius() {
    let (mut sim, mut random) = (
        with_server(ServerConfig::new().radius(20.0), nothing),
        Random::new(1),
    );
    (0..1000)
        .for_each(|_| _ = sim.rock_at(random.between(-200.0, 200.0), random.between(-60.0, 60.0)));
    for (round, radius) in [20.0, 20.0, 20.0, 5.0, 150.0, 1e6].into_iter().enumerate() {
        let centre = Vec2::new(random.between(-150.0, 150.0), random.between(-40.0, 40.0));
        sim.server
            .world_mut()
            .set_radius(Player(0), radius)
            .unwrap();
        match round % 2 {
            0 => sim.shove(|ship| ship.pos = centre),
            _ => sim.shove(|ship| ship.pos = Vec2::new(9000.0, 0.0)),
        }
        sim.server
            .world_mut()
            .set_focus(
                Player(0),
                (round % 2 == 1).then_some(Vec3::new(centre.x, centre.y, 0.0)),
            )
            .unwrap();
        sim.run(2 * SECOND).unwrap();
        let seen = rocks_seen(&sim);
        for (id, rock) in sim.server.world().all::<Rock>().unwrap() {
            let far = rock.pos.distance(centre) / radius;
            assert!(
                if seen.contains(&id) {
                    far < 1.101
                } else {
                    far > 0.999
                },
                "{far} in round {round}"
            );
        }
    }
    assert_eq!(rocks_seen(&sim).len(), 1000);
}

#[test]
fn leaving_the_view_is_told_from_dying() {
    let mut sim = with_server(ServerConfig::new().radius(20.0), nothing);
    let (leaves, dies) = (sim.rock_at(5.0, 0.0), sim.rock_at(6.0, 0.0));
    sim.run(SECOND).unwrap();
    sim.move_rock(leaves, |rock| rock.pos.x = 50.0);
    sim.server.world_mut().despawn(dies).unwrap();
    let mut gone = sim.events(0, SECOND, |event| {
        if let Event::Despawned { entity, cause, .. } = event {
            Some((entity, cause))
        } else {
            None
        }
    });
    gone.sort_by_key(|(entity, _)| *entity);
    assert_eq!(gone, [(leaves, Despawn::LeftView), (dies, Despawn::Died)]);
    sim.move_rock(leaves, |rock| rock.pos.x = -5.0);
    let path = sim.film(SECOND, |sim| rock_x(sim, leaves));
    assert!(!path.is_empty() && path.iter().all(|&x| x == -5.0));
}

#[test]
fn a_full_view_holds_the_nearest() {
    let client = ClientConfig::new().view(3);
    let mut sim = Setup {
        client,
        server: ServerConfig::new().radius(50.0),
        ..setup(ROUGH, nothing)
    }
    .start();
    let rocks = [45.0, 40.0, 35.0, 2.0, 1.0, 0.0].map(|x| sim.rock_at(x, 0.0));
    sim.run(SECOND).unwrap();
    assert_eq!(rocks_seen(&sim), rocks[3..]);
    sim.shove(|ship| ship.pos.x = 44.0);
    sim.run(SECOND).unwrap();
    assert_eq!(rocks_seen(&sim), rocks[..3]);
    assert!(sim.server.player_stats(Player(0)).unwrap().view_overflows > 0);
}

#[test]
fn the_budget_holds_and_heavier_entities_are_sent_more_often() {
    let wander: Extra = |world| {
        world.each(|world, id, rock: &mut Rock| {
            rock.pos += Vec2::new(1.0, world.random(id).between(-1.0, 1.0));
            Ok(())
        })
    };
    let mut sim = with_server(ServerConfig::new().budget(300), wander);
    sim.game.relevance = |world, _, entity| {
        world
            .get::<Rock>(entity)
            .map_or(1.0, |rock| f32::from(rock.hp) + 1.0)
    };
    let rocks: Vec<_> = (0..200).map(|_| sim.rock_at(0.0, 0.0)).collect();
    sim.move_rock(rocks[199], |rock| rock.hp = 9);
    sim.run(5 * SECOND).unwrap();
    let before = sim.seat(0).down.stats().bytes;
    let frames = sim.film(10 * SECOND, |sim| {
        Some([198, 199].map(|at| sim.client(0).world().get::<Rock>(rocks[at]).unwrap().pos.x))
    });
    let per_tick = (sim.seat(0).down.stats().bytes - before) / 300;
    let [light, heavy] = [0, 1].map(|at| {
        frames
            .windows(2)
            .filter(|pair| pair[0][at] != pair[1][at])
            .count()
    });
    // Of 300 ticks, this link delivers about 245 in order.
    assert!(
        (220..=300).contains(&per_tick) && (20..120).contains(&light) && heavy > 230,
        "{per_tick} bytes, {light} and {heavy} updates"
    );
}

/// All that the server sends client 1, in a match whose secrets are made of `secret`.
fn overheard(secret: f32) -> Vec<Vec<u8>> {
    record! {
        struct Spy {
            x: f32 = real(),
            plan: f32 = real().audience(Audience::Owner),
            orders: f32 = real().audience(Audience::Server),
        }
    }
    const SCHEMA: Schema = Schema::new(30, Command::SHAPE)
        .entities(&[Ship::SHAPE, Rock::SHAPE, Spy::SHAPE])
        .effects(&[Bang::SHAPE]);
    let mut sim = Setup {
        schema: SCHEMA,
        clients: 2,
        server: ServerConfig::new().radius(20.0),
        ..setup(LinkProfile::CLEAN, nothing)
    }
    .start();
    sim.game.relevance =
        |world, _, entity| f32::from(world.get::<Rock>(entity).map_or(true, |rock| rock.hp == 0));
    let (owner, far, cloaked) = (
        sim.client(0).player().unwrap(),
        sim.rock_at(100.0, 0.0),
        sim.rock_at(0.0, 0.0),
    );
    sim.move_rock(cloaked, |rock| rock.hp = 1);
    let spy = sim
        .server
        .world_mut()
        .spawn_for(
            owner,
            &Spy {
                x: 1.0,
                ..Spy::default()
            },
        )
        .unwrap();
    let mut packets = Vec::new();
    for tick in 0..60 {
        let value = secret * tick as f32 / 8.0;
        sim.server
            .world_mut()
            .set(
                spy,
                &Spy {
                    x: 1.0,
                    plan: value,
                    orders: value,
                },
            )
            .unwrap();
        for rock in [far, cloaked] {
            sim.move_rock(rock, |rock| rock.pos.y = value);
            sim.server
                .world_mut()
                .effect(
                    rock,
                    &Bang {
                        number: value as i32,
                    },
                )
                .unwrap();
        }
        sim.run(TICK).unwrap();
        packets.extend(intercept(&mut sim.seat(1).down.clone()));
    }
    sim.run(2 * SECOND).unwrap();
    let [owned, watched] = [0, 1].map(|client| sim.client(client).drawn::<Spy>(spy).unwrap());
    assert_eq!(
        (owned, watched),
        (
            Spy {
                x: 1.0,
                plan: secret * 59.0 / 8.0,
                orders: 0.0
            },
            Spy {
                x: 1.0,
                ..Spy::default()
            }
        )
    );
    packets
}

#[test]
fn secrets_and_irrelevant_entities_never_reach_the_wire() {
    let packets = overheard(0.0);
    assert!(packets.len() >= 30 && packets == overheard(1.0));
}

#[test]
fn clients_are_encoded_on_two_threads_from_one_history() {
    let [serial, parallel] = [false, true].map(|on_threads| {
        let mut sim = Setup {
            clients: 4,
            ..setup(LinkProfile::CLEAN, drift)
        }
        .start();
        (0..500).for_each(|y| _ = sim.rock_at(0.0, y as f32));
        sim.run(SECOND).unwrap();
        sim.server
            .update(sim.server.next_tick_at().unwrap(), &mut sim.game)
            .unwrap();
        let mut outgoing: Vec<_> = sim.server.outgoing().unwrap().collect();
        let drain = |some: &mut [Outgoing]| -> Vec<_> {
            let packets_of = |one: &mut Outgoing| {
                std::iter::from_fn(|| one.poll_packet(&mut [0; 1200]).unwrap().map(Vec::from))
                    .collect::<Vec<_>>()
            };
            some.iter_mut().flat_map(packets_of).collect()
        };
        if !on_threads {
            return drain(&mut outgoing);
        }
        let (first, second) = outgoing.split_at_mut(2);
        std::thread::scope(|scope| {
            [scope.spawn(|| drain(first)), scope.spawn(|| drain(second))]
                .map(|thread| thread.join().unwrap())
                .concat()
        })
    });
    assert!(serial.len() >= 4 && serial == parallel);
}

#[test]
fn a_step_that_fails_keeps_neither_its_radius_nor_its_focus() {
    let fail_once: Extra = |world| {
        if world.is_server() && world.tick() == 150 {
            world.set_radius(Player(0), 500.0)?;
            world.set_focus(Player(0), Some(Vec3::new(100.0, 0.0, 0.0)))?;
            return Err(Error::UnknownPlayer(Player(9)));
        }
        Ok(())
    };
    let mut sim = with_server(ServerConfig::new().radius(20.0), fail_once);
    let near = sim.rock_at(5.0, 0.0);
    sim.rock_at(100.0, 0.0);
    assert!(sim.run(3 * SECOND).is_err());
    sim.run(2 * SECOND).unwrap();
    assert_eq!(rocks_seen(&sim), [near]);
}
