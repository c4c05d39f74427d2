//! The picture of remote entities. Drawing has many short cuts, and none of them may show.

use crate::game::*;

/// Every rock wanders, so that no blend of two snapshots foretells a third.
fn wander(world: &mut World) -> Result<(), Error> {
    world.each(|world, id, rock: &mut Rock| {
        let mut random = world.random(id);
        rock.pos += Vec2::new(random.between(-1.0, 1.0), random.between(-1.0, 1.0));
        rock.yaw += random.between(-1.0, 1.0);
        Ok(())
    })
}

#[test]
fn news_never_moves_the_picture_of_the_same_moment() {
    for (budget, send_interval) in [(9600, 1), (9600, 3), (100, 1)] {
        let server = ServerConfig::new()
            .budget(budget)
            .send_interval(send_interval);
        let mut sim = Setup {
            server,
            ..setup(ROUGH.loss(0.3), wander)
        }
        .start();
        let rocks = [0; 40].map(|_| sim.rock_at(0.0, 0.0));
        sim.run(2 * SECOND).unwrap();
        let (mut random, mut held) = (Random::new(1), Vec::new());
        let jumps = sim.film(60 * SECOND, |sim| {
            // Any packet may come next, so that gaps are filled behind the drawn time as well as ahead of it.
            held.extend(intercept(&mut sim.seat(0).down));
            let packet = (held.len() > 3).then(|| held.remove(random.below(3) as usize))?;
            let picture =
                |sim: &Sim| rocks.map(|rock| sim.client(0).drawn::<Rock>(rock).unwrap().pos);
            let (before, now) = (picture(sim), sim.client_now());
            sim.client_mut(0).receive(now, &packet).unwrap();
            sim.client_mut(0).update(now, &mut wander).unwrap();
            before
                .into_iter()
                .zip(picture(sim))
                .map(|(before, after)| (after - before).length())
                .reduce(f32::max)
        });
        let worst = jumps.iter().copied().fold(0.0, f32::max);
        assert!(
            jumps.len() > 100 && worst < 1e-3,
            "{worst} in {} at {budget}, {send_interval}",
            jumps.len()
        );
    }
}

#[test]
fn a_teleport_ends_smoothing_whichever_frame_it_falls_in() {
    let client =
        ClientConfig::new().remote_smoothing(parts::Smoothing::new(parts::Decay::Exponential(5.0)));
    for frame in [3 * MS, 7 * MS, 16 * MS, 40 * MS] {
        let mut sim = Setup {
            client,
            ..setup(LinkProfile::new(100 * MS).jitter(20 * MS), nothing)
        }
        .start();
        sim.seat(0).frame = frame;
        let rock = sim.rock_at(0.0, 0.0);
        sim.run(SECOND).unwrap();
        for home in [100.0, 200.0, 300.0, 400.0] {
            // It moves while nothing gets through, which leaves much to smooth.
            sim.seat(0).down.lose_next(10);
            sim.move_rock(rock, |rock| rock.pos.y += 9.0);
            sim.run(SECOND).unwrap();
            assert!(sim.client(0).drawn::<Rock>(rock).unwrap().pos.y < 8.0);

            sim.move_rock(rock, |rock| rock.pos = Vec2::new(home, 0.0));
            sim.server.world_mut().teleport(rock).unwrap();
            let path = sim.film(SECOND, |sim| {
                sim.client(0).drawn::<Rock>(rock).map(|rock| rock.pos)
            });
            let mut there = path.iter().filter(|pos| pos.x > home - 50.0).peekable();
            assert!(
                there.peek().is_some() && there.all(|&pos| pos == Vec2::new(home, 0.0)),
                "{frame} {home}"
            );
        }
    }
}

#[test]
fn an_entity_is_drawn_the_same_alone_and_among_others() {
    let in_step: Extra = |world| {
        let mut random = Random::new(world.tick() as u64);
        let (pos, yaw) = (
            Vec2::new(random.between(-1e5, 1e5), random.fraction()),
            random.between(-9.0, 9.0),
        );
        let spin = Quat {
            x: random.fraction(),
            ..Quat::IDENTITY
        };
        world.each(|_, _, rock: &mut Rock| {
            *rock = Rock {
                pos,
                yaw,
                spin,
                hp: (pos.y * 100.0) as u8,
            };
            Ok(())
        })
    };
    let mut sim = setup(ROUGH, in_step).start();
    // An empty slot parts the first from the rest.
    let [alone, gap, _, among, _] = [0; 5].map(|_| sim.rock_at(0.0, 0.0));
    sim.server.world_mut().despawn(gap).unwrap();
    let frames = sim.film(5 * SECOND, |sim| {
        sim.client(0)
            .drawn::<Rock>(alone)
            .zip(sim.client(0).drawn(among))
    });
    assert!(frames.len() > 200);
    frames
        .iter()
        .for_each(|(alone, among)| assert_eq!(alone, among));
}

#[test]
fn a_half_turn_is_drawn_the_way_round_that_the_server_rewinds_it() {
    // The ship's `vel` notes which side of its first heading the rewound rock passes.
    let note_side: Extra = |world| {
        world.controlled(|world, id, ship: &mut Ship, _: &Command| {
            let rock = world
                .rewind(world.owner(id).unwrap())?
                .all::<Rock>()?
                .next();
            ship.vel += rock
                .filter(|_| ship.vel == 0.0)
                .map_or(0.0, |(_, rock)| side(rock.yaw - ship.yaw));
            Ok(())
        })
    };
    fn side(turned: f32) -> f32 {
        if turned.sin().abs() > 0.3 {
            turned.sin().signum()
        } else {
            0.0
        }
    }
    let server = ServerConfig::new().send_interval(3);
    let mut sim = Setup {
        server,
        ..setup(LinkProfile::CLEAN, note_side)
    }
    .start();
    let rock = sim.rock_at(0.0, 0.0);
    for yaw in (-150..150).map(|step| step as f32 * 0.02) {
        sim.move_rock(rock, |rock| rock.yaw = yaw);
        sim.run(SECOND).unwrap();
        sim.shove(|ship| (ship.yaw, ship.vel) = (yaw, 0.0));
        sim.move_rock(rock, |rock| rock.yaw += std::f32::consts::PI);
        let sides = sim.film(SECOND, |sim| {
            Some(side(sim.client(0).drawn::<Rock>(rock)?.yaw - yaw)).filter(|&side| side != 0.0)
        });
        assert_eq!(sides[0], sim.true_ship().vel, "from {yaw}");
    }
}

#[test]
fn a_linear_correction_is_gone_after_its_duration_whatever_else_is_corrected() {
    let client = ClientConfig::new().smoothing(parts::Smoothing::new(parts::Decay::Linear(0.4)));
    for link in [LinkProfile::new(100 * MS), ROUGH] {
        let mut sim = Setup {
            client,
            ..setup(link, nothing)
        }
        .start();
        sim.shove(|ship| ship.pos.y = 1.0);
        // Another field is wrong in every snapshot, so every one of them brings a replay.
        let offsets = sim.film(2 * SECOND, |sim| {
            sim.shove(|ship| ship.vel += 0.5);
            let (predicted, drawn) = (sim.predicted_ship().pos.y, sim.drawn_ship().pos.y);
            (predicted == 1.0).then_some((sim.now(), predicted - drawn))
        });
        let began = offsets[0].0;
        for (now, offset) in offsets {
            let expected = (1.0 - (now - began) as f32 / 400_000.0).max(0.0);
            assert!(
                (offset - expected).abs() < 0.1,
                "{offset} after {} µs",
                now - began
            );
            assert!(now - began < 450 * MS || offset == 0.0);
        }
    }
}
