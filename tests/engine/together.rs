//! What happened in one tick is shown together.

use crate::crossed::*;
use crate::game::*;

record! {
    struct Order {
        fire: bool = button(),
    }
    struct Gunner {
        pos: Vec2 = vec2().position(),
        fired: i32 = integer(0, 1000),
    }
    struct Bullet {
        pos: Vec2 = vec2().position(),
        number: i32 = integer(0, 1000),
    }
    struct Guard {
        pos: Vec2 = vec2(),
        friend: Entity = entity(),
    }
    struct Fired {
        number: i32 = integer(0, 1000),
        gunner: Entity = entity(),
    }
    struct Flash {
        number: i32 = integer(0, 1000),
    }
    struct Impact {
        number: i32 = integer(0, 1000),
    }
}

fn schema(tick_rate: u32) -> Schema<'static> {
    const KINDS: &[Shape] = &[Gunner::SHAPE, Bullet::SHAPE, Guard::SHAPE.capacity(800)];
    Schema::new(tick_rate, Order::SHAPE)
        .entities(KINDS)
        .messages(&[Fired::SHAPE])
        .effects(&[Flash::SHAPE, Impact::SHAPE])
}

/// Gunners run along x and fire along y, at a wall that is `WALL` metres away. With `IS_SECRET` only the server knows it.
fn step<const WALL: i32, const IS_SECRET: bool>(world: &mut World) -> Result<(), Error> {
    world.each(|world, id, bullet: &mut Bullet| {
        bullet.pos.y += 20.0 * world.dt();
        if bullet.pos.y < WALL as f32 || IS_SECRET && !world.is_server() {
            return Ok(());
        }
        bullet.pos.y = WALL as f32;
        world.effect(
            id,
            &Impact {
                number: bullet.number,
            },
        )?;
        world.despawn(id)
    })?;
    world.controlled(|world, id, gunner: &mut Gunner, order: &Order| {
        gunner.pos.x += 7.0 * world.dt();
        if order.fire {
            gunner.fired += 1;
            world.spawn_for(
                world.owner(id).unwrap(),
                &Bullet {
                    pos: gunner.pos,
                    number: gunner.fired,
                },
            )?;
            world.effect(
                id,
                &Flash {
                    number: gunner.fired,
                },
            )?;
            world.send(
                To::All,
                &Fired {
                    number: gunner.fired,
                    gunner: id,
                },
            )?;
        }
        Ok(())
    })
}

/// What one client drew and was told in one frame.
#[derive(Default, Clone)]
struct Frame {
    gunner: Gunner,
    bullets: Vec<Bullet>,
    flashes: Vec<i32>,
    impacts: Vec<i32>,
    messages: Vec<i32>,
}

const SHOTS: i32 = 30;

/// The frames of a gunner and of a bystander.
fn shoot(crossing: &Crossing, game: Plain) -> [Vec<Frame>; 2] {
    let mut sim = crossing.start(schema, game, 2);
    let (start, mut films) = (sim.now(), [Vec::new(), Vec::new()]);
    let gunner = sim.client(0).mine::<Gunner>().next().unwrap().0;
    sim.run_with(13 * SECOND, |sim, number| {
        let turn = ((sim.now() - start) / (173 * MS)) as i32;
        let client = sim.client_mut(number);
        client
            .set_input(&Order {
                fire: number == 0 && turn < 2 * SHOTS && turn % 2 == 0,
            })
            .unwrap();
        let bullets = client.view().map(|(_, bullet)| bullet).collect();
        let mut frame = Frame {
            gunner: client.drawn(gunner).unwrap_or_default(),
            bullets,
            ..Frame::default()
        };
        for event in client.events() {
            match event {
                Event::Effect { effect, .. } => {
                    frame
                        .flashes
                        .extend(effect.read::<Flash>().map(|it| it.number));
                    frame
                        .impacts
                        .extend(effect.read::<Impact>().map(|it| it.number));
                }
                Event::Message { message, .. } => frame
                    .messages
                    .extend(message.read::<Fired>().map(|it| it.number)),
                _ => {}
            }
        }
        films[number].push(frame);
    })
    .unwrap();
    films
}

/// The first frame that has the bullet, and its place in that one and each after.
fn flight(film: &[Frame], number: i32) -> (usize, Vec<Vec2>) {
    let place = |frame: &Frame| {
        frame
            .bullets
            .iter()
            .find(|bullet| bullet.number == number)
            .map(|bullet| bullet.pos)
    };
    (
        film.iter()
            .position(|frame| place(frame).is_some())
            .unwrap(),
        film.iter().filter_map(place).collect(),
    )
}

#[test]
fn a_shot_leaves_the_drawn_muzzle_with_its_flash_and_is_drawn_up_to_its_impact() {
    for crossing in crossings(&STEADY) {
        let (films, frame) = (
            shoot(&crossing, plain(give::<Gunner>, step::<12, false>)),
            1.1 / crossing.fps as f32,
        );
        for (film, is_gunner) in films.iter().zip([true, false]) {
            for number in 1..=SHOTS {
                let (first, path) = flight(film, number);
                assert!(film[first].flashes == [number] && film[first].gunner.fired == number);
                assert_eq!(film[first - 1].gunner.fired, number - 1);
                assert_eq!(film[first + path.len()].impacts, [number]);
                let last = path.last().unwrap().y;
                let guessed = if is_gunner { 0.0 } else { 5.0 * crossing.dt() };
                assert!(
                    (12.0 - 20.0 * frame - guessed..=12.001 + guessed).contains(&last),
                    "it ended at {last}"
                );
                // A bystander first learns of it in the next snapshot.
                if is_gunner || crossing.server.send_interval == 1 {
                    let muzzle = film[first].gunner.pos;
                    assert!(
                        muzzle.x - path[0].x < 7.0 * frame
                            && muzzle.x > path[0].x - 0.01
                            && path[0].y < 20.0 * frame
                    );
                }
                assert!(
                    !is_gunner || path.windows(2).all(|pair| pair[1].y > pair[0].y),
                    "{path:?}"
                );
            }
        }
    }
}

#[test]
fn under_loss_an_entity_still_goes_in_the_frame_of_its_effect_and_a_message_waits_for_its_state() {
    for crossing in crossings(&UNSTEADY) {
        for (film, is_gunner) in shoot(&crossing, plain(give::<Gunner>, step::<20, true>))
            .iter()
            .zip([true, false])
        {
            for number in 1..=SHOTS {
                let (first, path) = flight(film, number);
                assert!(
                    film[first + path.len()].impacts.contains(&number),
                    "{number} for the gunner: {is_gunner}"
                );
                let told = film
                    .iter()
                    .find(|frame| frame.messages.contains(&number))
                    .unwrap();
                assert!(
                    told.gunner.fired >= number
                        && told.bullets.iter().any(|bullet| bullet.number == number)
                );
            }
        }
    }
}

#[test]
fn an_effect_reaches_just_those_who_could_have_seen_its_entity_however_briefly_that_lived() {
    let hides_bullets = |world: &World, _, entity| f32::from(world.get::<Bullet>(entity).is_err());
    let far: Join = |world, player| {
        let pos = Vec2::new(1000.0 * f32::from(player.0), 0.0);
        world.spawn_for(player, &Gunner { pos, fired: 0 }).map(drop)
    };
    let game = plain(give::<Gunner>, step::<0, false>);
    for crossing in crossings(&UNSTEADY[..1]) {
        let crossing = Crossing {
            server: crossing.server.radius(50.0),
            ..crossing
        };
        for (game, seen) in [
            (game, SHOTS),
            (
                Plain {
                    relevance: hides_bullets,
                    ..game
                },
                0,
            ),
            (Plain { join: far, ..game }, 0),
        ] {
            let impacts = shoot(&crossing, game).map(|film| {
                film.iter()
                    .map(|frame| frame.impacts.len() as i32)
                    .sum::<i32>()
            });
            assert_eq!(impacts, [SHOTS, seen]);
        }
    }
}

#[test]
fn a_message_waits_no_more_than_a_second_for_a_state_that_is_put_off() {
    let wander: Extra = |world| {
        world.each(|world, id, guard: &mut Guard| {
            Ok(guard.pos.x = world.random(id).between(-99.0, 99.0))
        })
    };
    let crossing = crossings(&STEADY[1..]).next().unwrap();
    let mut sim = Crossing {
        server: crossing.server.budget(40),
        ..crossing
    }
    .start(schema, plain(nobody, wander), 1);
    (0..800).for_each(|_| _ = sim.server.world_mut().spawn(&Guard::default()).unwrap());
    sim.server
        .world_mut()
        .send(To::All, &Fired::default())
        .unwrap();
    let (sent, mut came) = (sim.now(), None);
    sim.run_with(3 * SECOND, |sim, _| {
        came = came.or(sim
            .client(0)
            .events()
            .any(|event| matches!(event, Event::Message { .. }))
            .then(|| sim.now()))
    })
    .unwrap();
    assert!((SECOND..1200 * MS).contains(&(came.unwrap() - sent)));
}

#[test]
fn references_in_view_resolve_whenever_spawns_are_complete() {
    for crossing in crossings(&UNSTEADY) {
        let mut sim = crossing.start(schema, plain(nobody, nothing), 0);
        let world = sim.server.world_mut();
        let guards: Vec<_> = (0..800)
            .map(|n| {
                world
                    .spawn(&Guard {
                        pos: Vec2::new(1.37, 0.71) * n as f32,
                        ..Guard::default()
                    })
                    .unwrap()
            })
            .collect();
        for (&guard, &friend) in guards.iter().zip(guards.iter().rev()) {
            world
                .modify(guard, |guard: &mut Guard| guard.friend = friend)
                .unwrap();
        }
        // A reference to what is gone never resolves, and must not hold up the event for ever.
        world.despawn(guards[0]).unwrap();
        crossing.add(&mut sim, schema);
        let mut seen_when_complete = 0;
        sim.run_with(8 * SECOND, |sim, _| {
            let client = sim.client(0);
            if client
                .events()
                .any(|event| matches!(event, Event::SpawnsComplete))
            {
                let resolves =
                    |friend| friend == guards[0] || client.drawn::<Guard>(friend).is_some();
                assert!(
                    client
                        .view::<Guard>()
                        .all(|(_, guard)| resolves(guard.friend))
                );
                seen_when_complete = client.view::<Guard>().count();
            }
        })
        .unwrap();
        assert_eq!(seen_when_complete, 799);
    }
}

#[test]
fn a_death_far_away_or_after_a_teleport_gives_away_no_place() {
    for (to, teleports) in [(5000.0, false), (40.0, true)] {
        let crossing = crossings(&STEADY[1..]).nth(1).unwrap();
        let mut sim = Crossing {
            server: crossing.server.radius(50.0),
            ..crossing
        }
        .start(schema, plain(nobody, nothing), 1);
        let bullet = sim.server.world_mut().spawn(&Bullet::default()).unwrap();
        sim.run(SECOND).unwrap();
        let world = sim.server.world_mut();
        world
            .modify(bullet, |bullet: &mut Bullet| bullet.pos.x = to)
            .unwrap();
        if teleports {
            world.teleport(bullet).unwrap();
        }
        world.despawn(bullet).unwrap();
        sim.run_with(SECOND, |sim, _| {
            assert!(
                sim.client(0)
                    .view::<Bullet>()
                    .all(|(_, it)| it.pos.x == 0.0)
            )
        })
        .unwrap();
    }
}
