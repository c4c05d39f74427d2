//! Under `instant`, input shows on the frame in which it is given.

use crate::crossed::*;
use crate::game::*;

record! {
    struct Order {
        run: i32 = integer(-1, 1),
        look: f32 = real().summed(),
        fire: bool = button(),
    }
    struct Hero {
        x: f32 = real(),
        yaw: f32 = real(),
        fired: i32 = integer(0, 999).watched(),
    }
    struct Dart {
        x: f32 = real(),
    }
    struct Twang {}
}

fn schema(tick_rate: u32) -> Schema<'static> {
    Schema::new(tick_rate, Order::SHAPE)
        .entities(&[Hero::SHAPE, Dart::SHAPE])
        .effects(&[Twang::SHAPE])
}

fn step(world: &mut World) -> Result<(), Error> {
    world.controlled(|world, id, hero: &mut Hero, order: &Order| {
        hero.x += 6.0 * order.run as f32 * world.dt();
        hero.yaw += order.look;
        if order.fire {
            hero.fired += 1;
            world.spawn_for(world.owner(id).unwrap(), &Dart { x: hero.x })?;
            world.effect(id, &Twang {})?;
        }
        Ok(())
    })
}

fn instant_crossings() -> impl Iterator<Item = Crossing> {
    crossings(&STEADY)
        .filter(|it| it.client.instant)
        .map(|it| Crossing {
            fps: 4 * i64::from(it.tick_rate) + 7,
            ..it
        })
}

#[test]
fn a_turn_shows_in_its_own_frame_without_a_lurch_and_nothing_else_comes_of_the_extra_steps() {
    for crossing in instant_crossings() {
        let mut sim = crossing.start(schema, plain(give::<Hero>, step), 1);
        let (mut frame, mut run, mut last, mut events) = (0, 0, 0.0, [0; 3]);
        sim.run_with(8 * SECOND, |sim, _| {
            let client = sim.client_mut(0);
            let x = only::<Hero>(client).x;
            let speed = (x - core::mem::replace(&mut last, x)) * crossing.fps as f32;
            assert!(
                run == 0 || (2.0..10.0).contains(&(speed * run as f32)),
                "{speed} m/s in frame {frame}"
            );
            for event in client.events() {
                match event {
                    Event::Spawned { .. } => events[0] += 1,
                    Event::Effect { .. } => events[1] += 1,
                    Event::Changed { .. } => events[2] += 1,
                    other => {
                        assert!(
                            matches!(other, Event::Confirmed { .. } | Event::SpawnsComplete),
                            "{other:?}"
                        )
                    }
                }
            }
            frame += 1;
            run = frame / 53 % 2 * 2 - 1;
            client
                .set_input(&Order {
                    run,
                    look: 0.0,
                    fire: frame % 37 == 0 && frame <= 37 * 20,
                })
                .unwrap();
        })
        .unwrap();
        assert_eq!(events, [20; 3]);
    }
}

#[test]
fn the_view_follows_the_mouse_frame_by_frame() {
    for crossing in instant_crossings() {
        let mut sim = crossing.start(schema, plain(give::<Hero>, step), 1);
        let (mut random, mut yaw) = (Random::new(crossing.seed), 0.0);
        sim.run_with(3 * SECOND, |sim, _| {
            let drawn = only::<Hero>(sim.client(0)).yaw;
            assert!((drawn - yaw).abs() < 0.001, "{drawn} for {yaw}");
            let look = random.between(-0.1, 0.1);
            yaw += look;
            sim.client_mut(0)
                .set_input(&Order {
                    look,
                    ..Order::default()
                })
                .unwrap();
        })
        .unwrap();
    }
}
