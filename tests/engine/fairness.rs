//! The rules for when two things happen at once, each by itself.

use crate::crossed::{give, nobody, plain};
use crate::game::*;

#[test]
fn a_far_correction_is_a_jump_and_a_near_one_glides() {
    for (shove, is_jump) in [(50.0, true), (1.0, false)] {
        let mut sim = start(LinkProfile::CLEAN);
        sim.input(3.0, false);
        sim.run(2 * SECOND).unwrap();
        sim.shove(|ship| ship.pos.y += shove);
        let path = sim.film(2 * SECOND, |sim| Some(sim.drawn_ship().pos.y / shove));
        let between = path.iter().filter(|y| (0.05..0.95).contains(*y)).count();
        assert_eq!(between == 0, is_jump, "{path:?}");
        assert!(path[path.len() - 1] > 0.99);
    }
}

#[test]
fn a_teleport_that_was_mispredicted_is_drawn_only_at_its_ends() {
    fn portal<const BY: i32>(world: &mut World) -> Result<(), Error> {
        world.controlled(|world, id, ship: &mut Ship, command: &Command| {
            if command.fire {
                ship.pos.y += BY as f32;
                world.teleport(id)?;
            }
            Ok(())
        })
    }
    let mut sim = setup(LinkProfile::CLEAN, portal::<100>).start();
    sim.game.extra = portal::<{ -40 }>;
    sim.tap();
    let mut places = sim.film(SECOND, |sim| Some(sim.drawn_ship().pos.y));
    places.retain(|&y| y != 0.0);
    places.dedup();
    assert_eq!(places, [100.0, -40.0]);
}

#[test]
fn lead_draws_a_steady_mover_ahead_of_interpolation() {
    let behind = |draw| {
        let mut sim = setup(LinkProfile::CLEAN, drift).start();
        sim.client_mut(0).set_draw::<Rock>(draw).unwrap();
        let rock = sim.rock_at(0.0, 0.0);
        sim.run(3 * SECOND).unwrap();
        sim.server.world().get::<Rock>(rock).unwrap().pos.x - rock_x(&sim, rock).unwrap()
    };
    assert!(behind(Draw::Lead { speed: 8.0 }) < behind(Draw::Interpolate));
}

#[test]
fn no_frame_mixes_two_levels() {
    record! {
        struct Prop { level: u8 = integer(0, 9), pos: Vec2 = vec2() }
        struct Stage { level: u8 = integer(0, 9) }
    }
    const LEVELS: Schema = Schema::new(30, Command::SHAPE)
        .entities(&[Prop::SHAPE.capacity(1600)])
        .singletons(&[Stage::SHAPE.predict(Predict::Nobody)]);
    let game = plain(nobody, nothing);
    let mut sim = Match::new(Server::new(&LEVELS, ServerConfig::new()).unwrap(), game, 1);
    let client = Client::new(&LEVELS, ClientConfig::new()).unwrap();
    sim.join(client, game, LinkProfile::LOSSY).unwrap();
    for level in 0..5 {
        let world = sim.server.world_mut();
        for (id, _) in sorted(world.all::<Prop>().unwrap()) {
            world.despawn(id).unwrap();
        }
        for nth in 0..800 {
            let pos = Vec2::new(nth as f32 * 1.7, f32::from(level) - nth as f32);
            world.spawn(&Prop { level, pos }).unwrap();
        }
        let stage = world.singleton::<Stage>().unwrap();
        world.set(stage, &Stage { level }).unwrap();
        sim.run_with(4 * SECOND, |sim, _| {
            let client = sim.client(0);
            let stage = client.view::<Stage>().next().map_or(0, |it| it.1.level);
            assert!(client.view::<Prop>().all(|(_, prop)| prop.level == stage));
        })
        .unwrap();
        let props = sim.client(0).view::<Prop>();
        assert_eq!(props.filter(|it| it.1.level == level).count(), 800);
    }
}

#[test]
fn a_passenger_who_jumps_does_not_slide() {
    record! {
        struct Rider { pos: Vec2 = vec2().position(), airborne: u8 = integer(0, 10) }
        struct Truck { pos: Vec2 = vec2().position() }
    }
    const ROAD: Schema = Schema::new(30, Command::SHAPE).entities(&[
        Rider::SHAPE.capacity(2).attachable(),
        Truck::SHAPE.capacity(2),
    ]);
    fn join(world: &mut World, player: Player) -> Result<(), Error> {
        give::<Truck>(world, player)?;
        give::<Rider>(world, player)
    }
    fn ride(world: &mut World) -> Result<(), Error> {
        let mut truck = Entity::NONE;
        world.each(|world, id, it: &mut Truck| {
            truck = id;
            Ok(it.pos.x += 9.0 * world.dt())
        })?;
        let mut riders = Vec::new();
        world.controlled(|world, id, rider: &mut Rider, command: &Command| {
            if world.parent(id).is_none() {
                rider.pos.x += 9.0 * world.dt();
            }
            rider.airborne = rider
                .airborne
                .saturating_sub(1)
                .max(10 * u8::from(command.fire));
            Ok(riders.push((id, rider.airborne)))
        })?;
        riders
            .into_iter()
            .try_for_each(|(id, airborne)| match airborne {
                0 => world.attach(id, truck),
                _ => world.detach(id),
            })
    }
    let mut sim = Match::new(
        Server::new(&ROAD, ServerConfig::new()).unwrap(),
        plain(join, ride),
        1,
    );
    for _ in 0..2 {
        let client = Client::new(&ROAD, ClientConfig::new()).unwrap();
        sim.join(client, plain(nobody, ride), LinkProfile::CLEAN)
            .unwrap();
        sim.run(2 * SECOND).unwrap();
        sim.game.join = nobody;
    }
    let mut airborne = 0;
    sim.run_with(5 * SECOND, |sim, number| {
        let fire = sim.now() % SECOND < 100 * MS;
        let client = sim.client_mut(number);
        client
            .set_input(&Command {
                fire,
                ..Command::default()
            })
            .unwrap();
        let (_, rider) = client.view::<Rider>().next().unwrap();
        let (_, truck) = client.view::<Truck>().next().unwrap();
        airborne += i32::from(rider.airborne > 0);
        assert!(
            (rider.pos.x - truck.pos.x).abs() < 0.02,
            "on screen {number}"
        );
    })
    .unwrap();
    assert!(airborne > 100);
}

#[test]
fn two_who_shoot_in_the_same_instant_both_hit() {
    fn duel(world: &mut World) -> Result<(), Error> {
        if !world.is_server() {
            return Ok(());
        }
        // Two shots remember the ships, the first player's first.
        let ships: Vec<_> = world.all::<Shot>()?.map(|(_, shot)| shot.ship).collect();
        for (nth, &target) in ships.iter().rev().enumerate() {
            let player = Player(nth as u16);
            if world.input::<Command>(player)?.fire {
                world.rewind(player)?.get::<Ship>(target)?;
                assert!(
                    world
                        .rewind(player)?
                        .all::<Ship>()?
                        .all(|it| world.contains(it.0))
                );
                world.despawn(target)?;
            }
        }
        Ok(())
    }
    let near = setup(LinkProfile::new(20 * MS), duel);
    let mut sim = near.start();
    setup(LinkProfile::new(200 * MS), duel).add(&mut sim);
    sim.run(3 * SECOND).unwrap();
    for ship in [sim.ship_id(0), sim.ship_id(1)] {
        let shot = Shot {
            ship,
            ..Shot::default()
        };
        sim.server.world_mut().spawn(&shot).unwrap();
    }
    let fire = Command {
        fire: true,
        ..Command::default()
    };
    (0..2).for_each(|number| sim.client_mut(number).set_input(&fire).unwrap());
    sim.run(SECOND).unwrap();
    assert_eq!(sim.server.world().all::<Ship>().unwrap().count(), 0);
}

#[test]
fn a_kill_cam_shows_the_target_where_its_killer_saw_it() {
    fn shoot(world: &mut World) -> Result<(), Error> {
        world.controlled(
            |world, id, _: &mut Ship, command: &Command| match command.fire {
                true => world.effect(id, &Bang::default()),
                false => Ok(()),
            },
        )
    }
    let link = LinkProfile::new(150 * MS);
    let mut sim = setup(link.clone(), shoot).start();
    let victim = Client::recorded(&SCHEMA, ClientConfig::new(), 5 * SECOND).unwrap();
    sim.join(victim, rules(shoot), link).unwrap();
    let run = Command {
        speed: 7.0,
        ..Command::default()
    };
    sim.client_mut(1).set_input(&run).unwrap();
    sim.run(5 * SECOND).unwrap();
    let target = sim.ship_id(1);
    let seen = sim.client(0).drawn::<Ship>(target).unwrap().pos.x;
    sim.tap();
    sim.run(SECOND).unwrap();

    let mut cam = Playback::kill_cam(&SCHEMA, sim.client_mut(1), 3 * SECOND).unwrap();
    cam.set_player(Player(0)).unwrap();
    while !cam
        .client()
        .events()
        .any(|it| matches!(it, Event::Effect { .. }))
    {
        assert!(cam.time() < cam.duration());
        cam.advance(5 * MS).unwrap();
    }
    let shown = cam.client().drawn::<Ship>(target).unwrap().pos.x;
    assert!((shown - seen).abs() < 0.4, "{shown} for {seen}");
}

#[test]
fn stale_effects_are_not_played_to_one_who_returns() {
    fn bang(world: &mut World) -> Result<(), Error> {
        world.each(|world, id, _: &mut Rock| match world.tick() % 10 {
            0 => world.effect(id, &Bang::default()),
            _ => Ok(()),
        })
    }
    let mut sim = Setup {
        server: ServerConfig::new().hold_seat(60 * SECOND),
        ..setup(LinkProfile::CLEAN, bang)
    }
    .start();
    sim.rock_at(0.0, 0.0);
    sim.seat(0).set_link(LinkProfile::CLEAN.loss(1.0)).unwrap();
    sim.run(20 * SECOND).unwrap();
    sim.seat(0).set_link(LinkProfile::CLEAN).unwrap();
    let back = sim.server.world().tick();
    let ticks = sim.events(0, 3 * SECOND, |event| match event {
        Event::Effect { tick, .. } => Some(tick),
        _ => None,
    });
    assert!(
        ticks.len() >= 8 && ticks[0] > back - 3 * 30,
        "{ticks:?} at {back}"
    );
}

#[test]
fn both_sides_visit_entities_in_one_order() {
    record! {
        struct Bead { number: i32 = integer(0, 1000) }
    }
    const BEADS: Schema = Schema::new(30, Command::SHAPE)
        .entities(&[Bead::SHAPE.capacity(40).predict(Predict::Everyone)]);
    let order =
        |world: &World| -> Vec<_> { world.all::<Bead>().unwrap().map(|it| it.1.number).collect() };
    let game = plain(nobody, nothing);
    let mut sim = Match::new(Server::new(&BEADS, ServerConfig::new()).unwrap(), game, 1);
    let mut random = Random::new(1);
    let mut beads = Vec::new();
    for number in 0..300 {
        if number % 100 == 0 {
            let client = Client::new(&BEADS, ClientConfig::new()).unwrap();
            sim.join(client, game, ROUGH).unwrap();
        }
        let world = sim.server.world_mut();
        beads.push(world.spawn(&Bead { number }).unwrap());
        if beads.len() > 20 {
            world
                .despawn(beads.remove(random.below(20) as usize))
                .unwrap();
        }
        sim.run(2 * TICK).unwrap();
    }
    sim.run(2 * SECOND).unwrap();
    let truth = order(sim.server.world());
    assert!(truth.len() == 20 && truth.is_sorted());
    (0..3).for_each(|number| assert_eq!(order(sim.client(number).world()), truth));
}

/// Plays for 12 s with a server whose update that begins at some time `takes` so long. Returns where
/// the client drew its ship and a rock in each frame of the last 7.
fn play_with_slow_server(takes: impl Fn(Micros, bool) -> Micros) -> Vec<(f32, f32)> {
    let mut server = Server::new(&SCHEMA, ServerConfig::new()).unwrap();
    let mut client = Client::new(&SCHEMA, ClientConfig::new()).unwrap();
    let [mut up, mut down] =
        [1, 2].map(|seed| sim::Link::new(LinkProfile::new(60 * MS), seed).unwrap());
    let (mut game, mut buffer, mut free_at) = (rules(drift), [0; 1200], 0);
    let rock = server.world_mut().spawn(&Rock::default()).unwrap();
    client
        .set_input(&Command {
            speed: 3.0,
            ..Command::default()
        })
        .unwrap();
    let mut film = Vec::new();
    for now in (0..12_000).map(|millis| millis * MS) {
        if now >= free_at {
            while let Some((arrival, packet)) = up.receive(now) {
                server.receive(arrival, Peer(0), packet).unwrap();
            }
            let before = server.world().tick();
            server.update(now, &mut game).unwrap();
            free_at = now
                + (before..server.world().tick())
                    .map(|tick| takes(now, tick == before))
                    .sum::<Micros>();
            while let Some((_, packet)) = server.poll_packet(&mut buffer).unwrap() {
                down.send(free_at, packet);
            }
        }
        if now % (16 * MS) == 0 {
            while let Some((arrival, packet)) = down.receive(now) {
                client.receive(arrival, packet).unwrap();
            }
            client.update(now, &mut game).unwrap();
            while let Some(packet) = client.poll_packet(&mut buffer).unwrap() {
                up.send(now, packet);
            }
            if now > 5 * SECOND {
                let (_, ship) = client.mine::<Ship>().next().unwrap();
                film.push((ship.pos.x, client.drawn::<Rock>(rock).unwrap().pos.x));
            }
        }
    }
    film
}

#[test]
fn an_overloaded_match_is_a_smooth_slower_one() {
    let film = play_with_slow_server(|_, _| 40 * MS);
    let usual = 3.0 * 0.016 * 33.3 / 40.0;
    let hitches = film
        .windows(2)
        .filter(|pair| (pair[1].1 - pair[0].1 - usual).abs() > usual / 2.0);
    assert!(hitches.count() < film.len() / 50);
}

#[test]
fn players_wait_for_a_server_that_has_stalled() {
    let stalls = |now| (6 * SECOND..6 * SECOND + 30 * MS).contains(&now);
    let film = play_with_slow_server(|now, is_first| {
        if is_first && stalls(now) {
            2 * SECOND
        } else {
            0
        }
    });
    let (mut furthest, mut pulled_back) = (0.0_f32, 0.0_f32);
    for &(x, _) in &film {
        furthest = furthest.max(x);
        pulled_back = pulled_back.max(furthest - x);
    }
    let run = furthest - film[0].0;
    assert!(
        pulled_back < 0.3 && (12.0..18.0).contains(&run),
        "{pulled_back} of {run}"
    );
}
