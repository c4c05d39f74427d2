//! The view is steady.

use crate::crossed::*;
use crate::game::*;

record! {
    struct Order {
        fire: bool = button(),
    }
    struct Bullet {
        pos: Vec2 = vec2().position(),
    }
    struct Car {
        pos: Vec2 = vec2().position(),
    }
    struct Soldier {
        pos: Vec2 = vec2().position(),
    }
    struct Ghost {
        pos: Vec2 = vec2().position(),
    }
    struct Wolf {
        pos: Vec2 = vec2().position(),
        paces: bool = boolean(),
    }
}

fn schema(tick_rate: u32) -> Schema<'static> {
    Schema::new(tick_rate, Order::SHAPE).entities(&[
        Bullet::SHAPE,
        Car::SHAPE,
        Soldier::SHAPE,
        Ghost::SHAPE,
        Wolf::SHAPE,
    ])
}

/// With `IS_GUIDED`, bullets too are stepped with their owner's input.
fn step<const IS_GUIDED: bool>(world: &mut World) -> Result<(), Error> {
    let fly = |world: &mut World, _, bullet: &mut Bullet| Ok(bullet.pos.x -= 60.0 * world.dt());
    if IS_GUIDED {
        world.controlled(|world, id, bullet, _: &Order| fly(world, id, bullet))?
    } else {
        world.each(fly)?
    }
    world.controlled(|_, _, _: &mut Car, _: &Order| Ok(()))?;
    world.controlled(|_, _, _: &mut Ghost, _: &Order| Ok(()))?;
    world.each(|world, _, wolf: &mut Wolf| {
        Ok(wolf.pos.y = if wolf.paces {
            50.0 + 4.0 * (world.tick() as f32 / 3.0).sin()
        } else {
            0.0
        })
    })?;
    world.controlled(
        |world, id, soldier: &mut Soldier, order: &Order| match order.fire {
            true => world
                .spawn_for(world.owner(id).unwrap(), &Bullet { pos: soldier.pos })
                .map(drop),
            false => Ok(()),
        },
    )
}

/// Plays on, and returns the wolves that are in view, by where they are along x, and how many left it.
fn wolves(sim: &mut Match<Plain>) -> (Vec<i32>, usize) {
    let mut left = 0;
    let is_wolf = |event: &Event| matches!(event, Event::Despawned { kind, .. } if *kind == "Wolf");
    sim.run_with(2 * SECOND, |sim, _| {
        left += sim.client(0).events().filter(is_wolf).count()
    })
    .unwrap();
    (
        sim.client(0)
            .view::<Wolf>()
            .map(|(_, wolf)| wolf.pos.x as i32)
            .collect(),
        left,
    )
}

#[test]
fn the_focus_keeps_to_the_body_through_shots_a_ride_a_death_and_a_new_life() {
    for (crossing, step) in crossings(&UNSTEADY).zip(
        [step::<false>, step::<true>, step::<true>]
            .into_iter()
            .cycle(),
    ) {
        let crossing = Crossing {
            server: crossing.server.radius(50.0),
            ..crossing
        };
        let mut sim = crossing.start(schema, plain(give::<Soldier>, step), 1);
        let [here, road, grave] = [0.0, 500.0, 900.0].map(|x| Vec2::new(x, 0.0));
        for (pos, paces) in [(here, false), (here, true), (road, false), (grave, false)] {
            sim.server.world_mut().spawn(&Wolf { pos, paces }).unwrap();
        }
        wolves(&mut sim);
        sim.client_mut(0).set_input(&Order { fire: true }).unwrap();
        assert_eq!(
            wolves(&mut sim),
            (vec![0, 0], 0),
            "a shot takes nothing with it, and a pacer does not flicker"
        );

        let car = sim.server.world_mut().spawn(&Car { pos: road }).unwrap();
        sim.server
            .world_mut()
            .set_owner(car, Some(Player(0)))
            .unwrap();
        assert_eq!(wolves(&mut sim), (vec![500], 2));
        sim.server.world_mut().set_owner(car, None).unwrap();
        assert_eq!(wolves(&mut sim), (vec![0, 0], 1));

        let soldier = sim.client(0).mine::<Soldier>().next().unwrap().0;
        sim.server.world_mut().despawn(soldier).unwrap();
        assert_eq!(
            wolves(&mut sim),
            (vec![0, 0], 0),
            "the dead look on from where they fell"
        );
        sim.server
            .world_mut()
            .spawn_for(Player(0), &Ghost { pos: grave })
            .unwrap();
        assert_eq!(wolves(&mut sim), (vec![900], 2));
    }
}

#[test]
fn what_was_spawned_beside_the_body_takes_its_place_after_a_while() {
    let crossing = crossings(&UNSTEADY).next().unwrap();
    let mut sim = Crossing {
        server: crossing.server.radius(50.0),
        ..crossing
    }
    .start(schema, plain(give::<Soldier>, step::<false>), 1);
    let (pos, soldier) = (
        Vec2::new(500.0, 0.0),
        sim.client(0).mine::<Soldier>().next().unwrap().0,
    );
    sim.server
        .world_mut()
        .spawn(&Wolf { pos, paces: false })
        .unwrap();
    sim.server
        .world_mut()
        .spawn_for(Player(0), &Car { pos })
        .unwrap();
    assert_eq!(wolves(&mut sim).0, []);
    sim.server.world_mut().despawn(soldier).unwrap();
    assert_eq!(
        [wolves(&mut sim).0, wolves(&mut sim).0],
        [vec![], vec![500]]
    );
}
