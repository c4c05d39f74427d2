use crate::game::*;

fn server() -> Server<'static> {
    Server::new(&SCHEMA, ServerConfig::new()).unwrap()
}

#[test]
fn a_nan_is_refused_with_its_field() {
    let mut sim = start(LinkProfile::CLEAN);
    let (ship, bad) = (
        sim.ship_id(0),
        Ship {
            vel: 1.0,
            pos: Vec2::new(0.0, f32::NAN),
            ..Ship::default()
        },
    );
    let errors = [
        sim.server.world_mut().set(ship, &bad).unwrap_err(),
        sim.server
            .world_mut()
            .spawn(&Rock {
                yaw: f32::INFINITY,
                ..Rock::default()
            })
            .unwrap_err(),
        sim.client_mut(0)
            .set_input(&Command {
                speed: f32::NAN,
                ..Command::default()
            })
            .unwrap_err(),
    ];
    let expected = ["Ship.pos", "Rock.yaw", "Command.speed"]
        .map(|field| format!("{field} was set to NaN or infinity; look for a division by zero"));
    assert_eq!(errors.map(|error| error.to_string()), expected);
    sim.run(SECOND).unwrap();
    assert_eq!(
        (sim.true_ship(), sim.client(0).view::<Rock>().count()),
        (Ship::default(), 0)
    );
}

#[test]
fn a_full_table_names_its_kind() {
    let mut server = server();
    server.world_mut().spawn(&Ball::default()).unwrap();
    let error = server.world_mut().spawn(&Ball::default()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot spawn another Ball: all 1 places in its table are taken; raise its capacity, or for a client's own spawns its setting `spawns`"
    );
}

#[test]
fn a_failed_step_is_undone_and_the_match_goes_on() {
    let mut sim = start(LinkProfile::CLEAN);
    let rock = sim.rock_at(1.0, 0.0);
    sim.game.extra = |world| {
        let rock = world.all::<Rock>()?.next().unwrap().0;
        world.despawn(rock)?;
        world.spawn(&Rock::default())?;
        world.send(To::All, &Chat::default())?;
        world.effect(Entity::NONE, &Bang::default())?;
        drift(world)?;
        Err(Error::Game("out of cheese"))
    };
    assert_eq!(sim.run(SECOND), Err(Error::Game("out of cheese")));
    sim.game.extra = nothing;
    let events = sim.events(0, SECOND, |event| {
        matches!(event, Event::Message { .. } | Event::Effect { .. }).then_some(())
    });
    assert_eq!(
        (
            events.len(),
            rock_x(&sim, rock),
            sim.client(0).view::<Rock>().count()
        ),
        (0, Some(1.0), 1)
    );

    sim.input(3.0, false);
    sim.seat(0).game.extra = |_| Err(Error::Game("on the client"));
    assert_eq!(sim.run(SECOND), Err(Error::Game("on the client")));
    assert_eq!(sim.predicted_ship().pos.x, 0.0);
    sim.seat(0).game.extra = nothing;
    sim.input(0.0, false);
    sim.run(3 * SECOND).unwrap();
    assert_same_world(&sim, 0);
}

#[test]
fn the_engine_cannot_be_entered_from_inside_a_step() {
    let mut server = server();
    assert!(server.finish_work(true).is_err());
    server.begin_update(0).unwrap();
    assert_eq!(server.next_work(), Ok(Some(Work::Step)));
    let errors = [
        server.update(1, &mut nothing),
        server.receive(1, Peer(0), &[]),
        server.close(),
        server.next_work().map(drop),
    ];
    let expected = ["update", "receive", "close", "next_work"]
        .map(|call| format!("{call} is not allowed inside a step or a hook"));
    assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
    let rock = server.world_mut().spawn(&Rock::default()).unwrap();
    server.finish_work(true).unwrap();
    assert_eq!(
        (server.next_work(), server.world().contains(rock)),
        (Ok(None), true)
    );
}

#[test]
fn misuse_of_the_world_is_named() {
    record! { struct Stranger { x: f32 = real() } }
    let mut sim = start(LinkProfile::CLEAN);
    let (rock, ship) = (sim.rock_at(0.0, 0.0), sim.ship_id(0));
    sim.run(SECOND).unwrap();
    let world = sim.client_mut(0).world_mut();
    let cases = [
        (world.set(rock, &Rock::default()), "read-only"),
        (world.set(ship, &Ship::default()), "outside a step"),
        (
            world.get::<Ship>(rock).map(drop),
            "is of kind Rock, not Ship",
        ),
        (
            world.get::<Stranger>(rock).map(drop),
            "does not list Stranger as an entity",
        ),
        (
            world.spawn(&Rock::default()).map(drop),
            "spawn this Rock on the server",
        ),
        (world.set_owner(ship, None), "on a client"),
        (
            world.input::<Command>(Player(5)).map(drop),
            "player 5 is not known",
        ),
    ];
    for (result, expected) in cases {
        assert!(
            result.unwrap_err().to_string().contains(expected),
            "{result:?}"
        );
    }
    assert_eq!(
        sim.server.poll_packet(&mut [0; 100]),
        Err(Error::BufferTooSmall {
            needed: 1200,
            given: 100
        })
    );
}

#[test]
fn too_much_predicted_state_is_a_named_error() {
    let server = ServerConfig::new().packet_limit(128);
    let mut sim = Setup {
        server,
        ..setup(LinkProfile::CLEAN, nothing)
    }
    .start();
    sim.game.extra = scatter;
    let rocks: Vec<_> = (0..600)
        .map(|_| {
            sim.server
                .world_mut()
                .spawn_for(Player(0), &Rock::default())
                .unwrap()
        })
        .collect();
    assert_eq!(
        sim.run(5 * SECOND),
        Err(Error::PredictedTooLarge {
            player: Player(0),
            limit: 16 * 128
        })
    );
    sim.game.extra = nothing;
    rocks[10..]
        .iter()
        .for_each(|&rock| sim.server.world_mut().despawn(rock).unwrap());
    sim.run(4 * SECOND).unwrap();
    assert_same_world(&sim, 0);
}

#[test]
fn a_value_out_of_range_is_clamped_and_counted() {
    let mut server = server();
    let rock = server
        .world_mut()
        .spawn(&Rock {
            hp: 200,
            pos: Vec2::new(1e30, 0.0),
            ..Rock::default()
        })
        .unwrap();
    server.update(0, &mut nothing).unwrap();
    let rock: Rock = server.world().get(rock).unwrap();
    assert_eq!(
        (rock.hp, rock.pos.x, server.stats().clamped_values),
        (100, 1e30, 1)
    );
}

#[test]
fn a_client_clamps_and_rounds_as_the_server_does() {
    let overdo: Extra = |world| {
        world.controlled(|world, _, ship: &mut Ship, command: &Command| {
            (ship.pos.y, ship.vel, ship.shots) = (1e30, -1e9, ship.shots - 5);
            (ship.yaw, ship.spin) = (
                ship.yaw + 100.1,
                Quat {
                    x: ship.spin.x - 0.3,
                    ..ship.spin
                },
            );
            let shot = Shot {
                pos: Vec2::new(-1e30, 0.123_456),
                ship: Entity::NONE,
            };
            if command.fire {
                world.spawn_for(Player(0), &shot).map(drop)
            } else {
                Ok(())
            }
        })
    };
    let mut sim = setup(LinkProfile::new(100 * MS), overdo).start();
    let before = sim.client(0).stats().replays;
    sim.run(SECOND).unwrap();
    let ship = sim.predicted_ship();
    assert_eq!((ship.pos.y, ship.vel, ship.shots), (1e30, -1e9, 0));
    assert_eq!(sim.client(0).stats().replays, before);

    sim.tap();
    let shot = |world: &World| world.all::<Shot>().unwrap().next().map(|(_, shot)| shot);
    let predicted = sim.film(3 * TICK, |sim| shot(sim.client(0).world()))[0];
    sim.run(SECOND).unwrap();
    assert_eq!(
        (Some(predicted), predicted.pos.x),
        (shot(sim.server.world()), -1e30)
    );
}

#[test]
fn settings_out_of_range_are_named() {
    assert_eq!(
        Server::new(&SCHEMA, ServerConfig::new().history(2))
            .err()
            .unwrap()
            .to_string(),
        "history must be from 4 to 16,384"
    );
    assert!(
        Client::new(&SCHEMA, ClientConfig::new().packet_limit(5))
            .err()
            .unwrap()
            .to_string()
            .starts_with("packet_limit")
    );
    assert!(
        Server::new(
            &SCHEMA,
            ServerConfig::new().players(16_384).message_queue(16_384)
        )
        .err()
        .unwrap()
        .to_string()
        .contains("1 GiB")
    );
    assert!(
        sim::Link::new(LinkProfile::CLEAN.loss(5.0), 0)
            .unwrap_err()
            .to_string()
            .contains("loss")
    );
}
