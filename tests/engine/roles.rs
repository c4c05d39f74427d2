use foretick::parts::TargetMode;

use crate::game::*;

fn everything_moves(world: &mut World) -> Result<(), Error> {
    drift(world)?;
    world.modify(world.singleton::<Clock>()?, |clock: &mut Clock| {
        clock.ticks += 1
    })?;
    world.each(|_, _, ball: &mut Ball| {
        ball.x += 0.125;
        Ok(())
    })
}

#[test]
fn each_role_is_stepped_where_it_should_be() {
    let mut sim = Setup {
        clients: 2,
        ..setup(ROUGH, everything_moves)
    }
    .start();
    let (remote, ball) = (
        sim.rock_at(0.0, 0.0),
        sim.server.world_mut().spawn(&Ball::default()).unwrap(),
    );
    let local = sim
        .client_mut(0)
        .world_mut()
        .spawn_local(&Rock::default())
        .unwrap();
    let first_tick = sim.client(0).world().tick();
    sim.run_with(2 * SECOND, |sim, _| sim.shove(|ship| ship.pos.y += 0.1))
        .unwrap();

    let (client, server) = (sim.client(0).world(), sim.server.world());
    let roles = [sim.ship_id(0), ball, sim.ship_id(1), remote, local]
        .map(|entity| client.role(entity).unwrap());
    assert_eq!(
        roles,
        [
            Role::Predicted,
            Role::Predicted,
            Role::Remote,
            Role::Remote,
            Role::Local
        ]
    );
    assert_eq!(
        (server.role(ball), server.role(local)),
        (Some(Role::Authority), None)
    );
    let ahead = client.tick() - server.tick();
    assert_eq!(
        client.get::<Ball>(ball).unwrap().x,
        server.get::<Ball>(ball).unwrap().x + 0.125 * ahead as f32
    );
    assert_eq!(
        sim.client(0).view::<Clock>().next().unwrap().1.ticks,
        client.tick() as i32
    );
    assert!(client.get::<Rock>(remote).unwrap().pos.x < server.get::<Rock>(remote).unwrap().pos.x);
    assert!(sim.client(0).stats().replays > 30 && sim.client(1).view::<Rock>().count() == 1);
    assert!(
        (client.get::<Rock>(local).unwrap().pos.x - 0.1 * (client.tick() - first_tick) as f32)
            .abs()
            < 0.01,
        "stepped once a tick"
    );
}

#[test]
fn a_frame_runs_and_reports_in_order() {
    let mut sim = start(LinkProfile::new(100 * MS));
    let (dying, watched) = (sim.rock_at(0.0, 0.0), sim.rock_at(1.0, 0.0));
    sim.run(SECOND).unwrap();
    sim.frame();
    sim.seat(0).next_frame += 200 * MS;
    sim.server.world_mut().despawn(dying).unwrap();
    sim.move_rock(watched, |rock| rock.hp = 5);
    sim.shove(|ship| ship.pos.y = 1.0);
    sim.server
        .world_mut()
        .send(To::All, &Chat::default())
        .unwrap();
    sim.rock_at(2.0, 0.0);
    sim.run(TICK).unwrap();
    sim.rock_at(3.0, 0.0);
    sim.seat(0).next_frame -= 50 * MS;
    sim.seat(0).game.steps.clear();
    let sent = sim.seat(0).up.stats().packets;
    sim.frame();

    let steps = &sim.seat(0).game.steps;
    assert_eq!(
        steps[..2],
        [(-1, true), (-2, true)],
        "the two hooks come first"
    );
    assert!(
        steps[2..]
            .windows(2)
            .all(|pair| pair[1].0 == pair[0].0 + 1 && pair[0].1 >= pair[1].1),
        "replays, then new ticks"
    );
    assert!(!steps.last().unwrap().1 && sim.seat(0).up.stats().packets == sent + 1);
    let names: Vec<_> = sim
        .client(0)
        .events()
        .map(|event| {
            format!("{event:?}")
                .split([' ', '('])
                .next()
                .unwrap()
                .to_owned()
        })
        .collect();
    let reported = names.iter().skip_while(|name| *name == "Mispredicted");
    assert!(
        reported.eq([
            "Spawned",
            "Message",
            "Despawned",
            "Spawned",
            "SpawnsComplete",
            "Changed"
        ]),
        "{names:?}"
    );
    assert_eq!(sim.client(0).drawn::<Rock>(watched).unwrap().hp, 5);
}

#[test]
fn a_watched_field_reports_each_change_once() {
    let mut sim = start(ROUGH);
    let rock = sim.rock_at(0.0, 0.0);
    for hp in 0..5 {
        sim.move_rock(rock, |rock| (rock.hp, rock.pos.y) = (hp, hp.into()));
        let changes = sim.events(0, SECOND, |event| {
            if let Event::Changed { entity, field, .. } = event {
                Some((entity, field.to_string()))
            } else {
                None
            }
        });
        assert_eq!(changes, vec![(rock, "hp".to_owned()); usize::from(hp > 0)]);
    }
}

#[test]
fn ownership_changes_hands_smoothly() {
    for seed in 0..5 {
        let mut sim = Setup {
            clients: 2,
            seed,
            ..setup(ROUGH, nothing)
        }
        .start();
        let (players, ship) = (
            [0, 1].map(|number| sim.client(number).player()),
            sim.ship_id(1),
        );
        (0..2).for_each(|number| {
            sim.client_mut(number)
                .set_input(&Command {
                    speed: 3.0,
                    ..Command::default()
                })
                .unwrap()
        });
        for (owner, owned, role) in [
            (players[0], 2, Role::Predicted),
            (players[1], 1, Role::Remote),
            (None, 1, Role::Remote),
        ] {
            sim.server.world_mut().set_owner(ship, owner).unwrap();
            let path = sim.film(2 * SECOND, |sim| {
                Some(sim.client(0).drawn::<Ship>(ship).unwrap().pos.x)
            });
            assert!(largest_step(&path) < 0.25, "{}", largest_step(&path));
            let client = sim.client(0);
            assert_eq!(
                (
                    client.mine::<Ship>().count(),
                    client.world().role(ship),
                    client.owner(ship)
                ),
                (owned, Some(role), owner)
            );
        }
        sim.input(0.0, false);
        sim.run(3 * SECOND).unwrap();
        (0..2).for_each(|number| assert_same_world(&sim, number));
    }
}

#[test]
fn each_way_of_drawing_can_be_chosen_by_kind_and_by_entity() {
    let mut sim = setup(LinkProfile::new(200 * MS), drift).start();
    let rocks = [0; 5].map(|_| sim.rock_at(0.0, 0.0));
    sim.run(SECOND).unwrap();
    sim.client_mut(0).set_draw::<Rock>(Draw::Snap).unwrap();
    let target = |mode, window| Draw::Target { mode, window };
    let ways = [
        Draw::Interpolate,
        target(TargetMode::Linear, 0.1),
        target(TargetMode::Extrapolate, 0.0),
        Draw::Lead { speed: 10.0 },
    ];
    rocks[1..]
        .iter()
        .zip(ways)
        .for_each(|(&rock, way)| sim.client_mut(0).set_entity_draw(rock, Some(way)).unwrap());
    sim.run(2 * SECOND).unwrap();
    let frames = sim.film(2 * SECOND, |sim| {
        Some((
            rocks.map(|rock| rock_x(sim, rock).unwrap()),
            sim.client(0).world().get::<Rock>(rocks[0]).ok()?,
        ))
    });
    assert!(
        frames
            .iter()
            .all(|(drawn, newest)| drawn[0] == newest.pos.x)
    );
    let ahead = |way: usize| {
        frames
            .iter()
            .map(|(drawn, _)| drawn[way] - drawn[0])
            .sum::<f32>()
            / frames.len() as f32
    };
    assert!(
        ahead(1).abs() < 0.05
            && (-0.3..-0.15).contains(&ahead(2))
            && (0.02..0.1).contains(&ahead(3))
            && (0.6..0.72).contains(&ahead(4))
    );
    assert!(
        sim.client_mut(0)
            .set_draw::<Rock>(Draw::Lead { speed: f32::NAN })
            .is_err()
    );
}

#[test]
fn a_young_entity_that_is_handed_over_stays_in_view() {
    let mut sim = start(LinkProfile::new(100 * MS).jitter(40 * MS));
    let is_despawn = |event: Event| matches!(event, Event::Despawned { .. }).then_some(());
    for _ in 0..20 {
        let rock = sim
            .server
            .world_mut()
            .spawn_for(Player(0), &Rock::default())
            .unwrap();
        sim.run(TICK).unwrap();
        sim.server.world_mut().set_owner(rock, None).unwrap();
        assert!(sim.events(0, 510 * MS, is_despawn).is_empty());
    }
}
