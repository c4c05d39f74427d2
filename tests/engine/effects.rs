use crate::game::*;

fn bang_on_fire(world: &mut World) -> Result<(), Error> {
    world.controlled(|world, id, ship: &mut Ship, command: &Command| {
        if command.fire {
            world.effect(id, &Bang { number: ship.shots })
        } else {
            Ok(())
        }
    })
}

/// The number of an effect, negative if it is cancelled.
fn bang(event: Event) -> Option<i32> {
    match event {
        Event::Effect { effect, .. } => Some(effect.read::<Bang>()?.number),
        Event::EffectCancelled { effect, .. } => Some(-effect.read::<Bang>()?.number),
        _ => None,
    }
}

#[test]
fn each_effect_stands_once_for_its_owner_and_for_others() {
    for send_interval in [1, 3] {
        let server = ServerConfig::new().send_interval(send_interval);
        let mut sim = Setup {
            clients: 2,
            server,
            ..setup(ROUGH, bang_on_fire)
        }
        .start();
        let (mut heard, end) = ([Vec::new(), Vec::new()], sim.now() + 20 * SECOND);
        sim.run_with(23 * SECOND, |sim, client| {
            sim.input(0.0, sim.now() < end && sim.now() / (100 * MS) % 4 == 0);
            heard[client].extend(sim.client(client).events().filter_map(bang));
            for event in sim.client(1).events().filter(|_| client == 1) {
                if let Event::Effect { tick, entity, .. } = event {
                    assert!(
                        sim.client(1).drawn_time().unwrap() >= tick * SECOND / 30
                            && entity == sim.ship_id(0)
                    );
                }
            }
        })
        .unwrap();
        let shots = sim.true_ship().shots;
        assert!(shots >= 50 && heard[1].iter().copied().eq(1..=shots));
        // A press that came late happened at another tick: its prediction is cancelled and it is reported anew.
        assert!(
            (1..=shots).all(|shot| heard[0]
                .iter()
                .filter(|number| number.abs() == shot)
                .sum::<i32>()
                == shot),
            "{:?}",
            heard[0]
        );
    }
}

#[test]
fn an_effect_that_only_one_side_raises_is_cancelled_or_delivered() {
    for (on_server, expected) in [(true, &[1][..]), (false, &[1, -1][..])] {
        let mut sim = start(ROUGH);
        *(if on_server {
            &mut sim.game.extra
        } else {
            &mut sim.seat(0).game.extra
        }) = bang_on_fire;
        sim.input(0.0, true);
        assert_eq!(sim.events(0, 2 * SECOND, bang), expected);
    }
}

#[test]
fn a_predicted_shot_explodes_once_even_if_it_lives_for_one_tick() {
    let short_lived: Extra = |world| {
        world.each(|world, id, _: &mut Shot| {
            world
                .despawn(id)
                .and_then(|()| world.effect(id, &Bang { number: 5 }))
        })?;
        world.controlled(
            |world, id, _: &mut Ship, command: &Command| match command.fire {
                true => world
                    .spawn_for(world.owner(id).unwrap(), &Shot::default())
                    .map(drop),
                false => Ok(()),
            },
        )
    };
    for lost in 0..6 {
        let mut sim = setup(LinkProfile::new(100 * MS), short_lived).start();
        sim.seat(0).down.lose_next(lost);
        sim.input(0.0, true);
        assert_eq!(sim.events(0, 2 * SECOND, bang), [5]);
    }
}

#[test]
fn random_numbers_are_the_same_on_the_server_and_in_every_replay() {
    let jitter: Extra = |world| {
        world.each(|world, id, ship: &mut Ship| {
            ship.vel = world.random(id).between(-1.0, 1.0);
            Ok(())
        })
    };
    let mut sim = Setup {
        server: ServerConfig::new().seed(99),
        ..setup(ROUGH, jitter)
    }
    .start();
    let mut values = Vec::new();
    let fields = sim.film(5 * SECOND, |sim| {
        sim.shove(|ship| ship.shots += 1);
        values.push(sim.predicted_ship().vel);
        sim.client(0).events().find_map(|event| {
            if let Event::Mispredicted(wrong) = event {
                Some(wrong.place.field)
            } else {
                None
            }
        })
    });
    assert!(
        fields.len() > 50
            && fields.iter().all(|field| *field == "shots")
            && largest_step(&values) > 1.0
    );
}

#[test]
fn an_entity_can_explode_after_its_slot_is_reused() {
    let mut sim = start(ROUGH);
    let rock = sim.rock_at(0.0, 0.0);
    sim.run(SECOND).unwrap();
    sim.server.world_mut().despawn(rock).unwrap();
    sim.rock_at(1.0, 0.0);
    sim.server
        .world_mut()
        .effect(rock, &Bang { number: 1 })
        .unwrap();
    assert_eq!(sim.events(0, SECOND, bang), [1]);
}

#[test]
fn a_local_entity_needs_no_word_from_the_server() {
    let mut sim = setup(ROUGH, |world| {
        world.each(|world, id, _: &mut Rock| {
            world.effect(id, &Bang { number: 1 }).and(world.despawn(id))
        })
    })
    .start();
    sim.client_mut(0)
        .world_mut()
        .spawn_local(&Rock::default())
        .unwrap();
    sim.shove(|ship| ship.pos.y = 1.0);
    assert_eq!(sim.events(0, SECOND, bang), [1]);
}

#[test]
fn with_every_input_in_time_a_wrong_effect_is_not_taken_for_a_later_one() {
    let astray: Extra = |world| match (world.tick() % 31, world.is_server()) {
        (0, false) => world.effect(Entity::NONE, &Bang { number: 1 }),
        (1, true) => world.effect(Entity::NONE, &Bang { number: 2 }),
        _ => Ok(()),
    };
    let mut sim = Setup {
        server: ServerConfig::new().send_interval(3),
        ..setup(LinkProfile::new(100 * MS), astray)
    }
    .start();
    let heard = sim.events(0, 10 * SECOND, bang);
    assert!(
        [1, -1, 2]
            .iter()
            .all(|number| heard.iter().filter(|heard| *heard == number).count() >= 9),
        "{heard:?}"
    );
}
