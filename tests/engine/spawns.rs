use crate::game::*;

/// A press fires two shots, which fly along x at 9 m/s and die at x = 12.
fn shoot(world: &mut World) -> Result<(), Error> {
    world.each(|world, id, shot: &mut Shot| {
        shot.pos.x += 9.0 * world.dt();
        if shot.pos.x > 12.0 {
            world.despawn(id)
        } else {
            Ok(())
        }
    })?;
    world.controlled(|world, id, ship: &mut Ship, command: &Command| {
        let owner = world.owner(id).unwrap();
        let mut lanes = [1.0, 2.0]
            .into_iter()
            .filter(|_| command.fire && ship.vel == 0.0);
        lanes.try_for_each(|y| {
            world
                .spawn_for(
                    owner,
                    &Shot {
                        pos: Vec2::new(0.0, y),
                        ship: id,
                    },
                )
                .map(drop)
        })
    })
}

fn shot_news(event: Event) -> Option<String> {
    match event {
        Event::Spawned { kind, .. } if kind == "Shot" => Some("spawned".into()),
        Event::Confirmed { .. } => Some("confirmed".into()),
        Event::Despawned { cause, .. } => Some(format!("{cause:?}")),
        _ => None,
    }
}

#[test]
fn shots_appear_at_once_and_are_handed_over_without_a_jump() {
    for seed in 0..10 {
        let mut sim = Setup {
            seed,
            clients: 2,
            ..setup(LinkProfile::new(150 * MS), shoot)
        }
        .start();
        sim.seat(0).down.set_profile(ROUGH).unwrap();
        sim.run(3 * SECOND).unwrap();
        let (mut news, mut handles, mut paths) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
        sim.input(0.0, true);
        sim.film(3 * SECOND, |sim| {
            // Replays go on throughout, and must not disturb the shots.
            sim.shove(|ship| ship.pos.y += 0.01 * seed as f32);
            let client = sim.client(0);
            news.extend(client.events().filter_map(shot_news));
            if handles.is_empty() && sim.drawn_ship().shots == 1 {
                handles = client.view::<Shot>().map(|(id, _)| id).collect();
                assert_eq!(handles.len(), 2, "they appear with the rest of their tick");
            }
            assert!(client.view::<Shot>().count() <= 2);
            for ((&handle, path), y) in handles.iter().zip(&mut paths).zip([1.0, 2.0]) {
                path.extend(
                    client
                        .drawn::<Shot>(handle)
                        .inspect(|shot| assert_eq!(shot.pos.y, y))
                        .map(|shot| shot.pos.x),
                );
            }
            Some(())
        });
        assert_eq!(
            news,
            [
                "spawned",
                "spawned",
                "confirmed",
                "confirmed",
                "Died",
                "Died"
            ]
        );
        assert!(paths.iter().all(|path| path.is_sorted()
            && largest_step(path) < 0.17
            && *path.last().unwrap() > 11.0));
        assert!(seed > 0 || sim.client(0).stats().corrections == 0);
    }
}

#[test]
fn others_see_a_shot_come_and_go() {
    let mut sim = Setup {
        clients: 2,
        ..setup(ROUGH, shoot)
    }
    .start();
    sim.tap();
    assert_eq!(
        sim.events(1, 3 * SECOND, shot_news),
        ["spawned", "spawned", "Died", "Died"]
    );
}

#[test]
fn a_refused_shot_is_removed_and_reported() {
    let mut sim = setup(ROUGH, shoot).start();
    sim.shove(|ship| ship.vel = 1.0);
    sim.input(0.0, true);
    assert_eq!(
        sim.events(0, 2 * SECOND, shot_news),
        ["spawned", "spawned", "Refused", "Refused"]
    );
    assert_same_world(&sim, 0);
}

#[test]
fn a_predicted_despawn_is_undone() {
    let detonate: Extra = |world| {
        let is_jammed = world.all::<Ship>()?.any(|(_, ship)| ship.vel != 0.0);
        world.controlled(|world, id, _: &mut Shot, command: &Command| {
            if command.fire && !is_jammed {
                world.despawn(id)
            } else {
                Ok(())
            }
        })
    };
    let mut sim = setup(ROUGH, detonate).start();
    let mine = sim
        .server
        .world_mut()
        .spawn_for(Player(0), &Shot::default())
        .unwrap();
    sim.run(SECOND).unwrap();
    sim.shove(|ship| ship.vel = 1.0);
    sim.input(0.0, true);
    assert_eq!(sim.events(0, 2 * SECOND, shot_news), ["Died", "spawned"]);
    assert!(sim.client(0).drawn::<Shot>(mine).is_some());
}

#[test]
fn rapid_fire_over_a_rough_link_leaves_nothing_behind() {
    for seed in 0..5 {
        let mut sim = Setup {
            seed,
            ..setup(ROUGH, shoot)
        }
        .start();
        let (mut random, mut shown) = (Random::new(seed), 0);
        sim.film(30 * SECOND, |sim| {
            let fire = sim.now() < 28 * SECOND && random.below(12) == 0;
            sim.input(0.0, fire);
            for news in sim.client(0).events().filter_map(shot_news) {
                shown += i32::from(news == "spawned")
                    - i32::from(news != "spawned" && news != "confirmed");
            }
            assert_eq!(
                shown as usize,
                sim.client(0).view::<Shot>().count(),
                "the events account for the view"
            );
            Some(())
        });
        assert!(shown == 0 && sim.true_ship().shots > 80);
        assert_same_world(&sim, 0);
    }
}
