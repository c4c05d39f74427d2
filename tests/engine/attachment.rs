//! Entities that ride on others.

use crate::crossed::*;
use crate::game::*;

record! {
    struct Order {
        hop: bool = button(),
        look: bool = button().latched(),
    }
    struct Lift {
        pos: Vec3 = vec3().position(),
        turn: Quat = quat().rotation(),
    }
    struct Rider {
        pos: Vec3 = vec3().position(),
        turn: Quat = quat().rotation(),
        /// Where its player's last look had the torch.
        saw: Vec3 = vec3().audience(Audience::Server),
    }
    struct Torch {
        pos: Vec3 = vec3().position(),
    }
    struct Disc {
        pos: Vec2 = vec2().position(),
        turn: f32 = angle().rotation(),
    }
}

fn schema<const LIFT: usize>(tick_rate: u32) -> Schema<'static> {
    let kinds = const {
        let lift = Lift::SHAPE.predict([Predict::Nobody, Predict::Everyone][LIFT]);
        &[
            Torch::SHAPE.attachable(),
            Rider::SHAPE.attachable(),
            lift,
            Disc::SHAPE.attachable(),
        ]
    };
    Schema::new(tick_rate, Order::SHAPE).entities(kinds)
}

const SCHEMAS: [fn(u32) -> Schema<'static>; 2] = [schema::<0>, schema::<1>];
const HAND: Vec3 = Vec3::new(0.5, 1.0, 0.0);

/// The lift goes round at 6 m/s, and turns.
fn step(world: &mut World) -> Result<(), Error> {
    world.each(|world, _, lift: &mut Lift| {
        lift.turn = Quat::from_axis_angle(Vec3::new(0.0, 1.0, 0.0), world.dt()) * lift.turn;
        lift.pos += lift.turn.rotate(Vec3::new(6.0 * world.dt(), 0.0, 0.0));
        Ok(())
    })?;
    world.controlled(|world, id, rider: &mut Rider, order: &Order| {
        if order.look {
            rider.saw = world
                .rewind(world.owner(id).unwrap())?
                .all::<Torch>()?
                .next()
                .unwrap()
                .1
                .pos;
        }
        let lift = world.all::<Lift>()?.next();
        match (order.hop, world.parent(id), lift) {
            (true, None, Some((lift, _))) => world.attach(id, lift),
            (true, ..) => world.detach(id),
            _ => Ok(()),
        }
    })
}

fn join(world: &mut World, player: Player) -> Result<(), Error> {
    let rider = world.spawn_for(
        player,
        &Rider {
            pos: Vec3::new(0.0, 0.0, -4.0),
            ..Rider::default()
        },
    )?;
    if player == Player(0) {
        world.spawn(&Lift::default())?;
        let torch = world.spawn(&Torch {
            pos: world.pose(rider)?.position + HAND,
        })?;
        world.attach(torch, rider)?;
    }
    Ok(())
}

fn press(sim: &mut Match<Plain>, number: usize, order: Order) {
    sim.client_mut(number).set_input(&order).unwrap();
    sim.client_mut(number).set_input(&Order::default()).unwrap();
}

const HOP: Order = Order {
    hop: true,
    look: false,
};

#[test]
fn a_chain_is_drawn_on_its_parent_whatever_the_roles_and_steps_on_and_off_with_no_jump() {
    for crossing in crossings(&STEADY).chain(crossings(&UNSTEADY[..1])) {
        for schema in SCHEMAS {
            let mut sim = crossing.start(schema, plain(join, step), 2);
            let id = sim.client(0).mine::<Rider>().next().unwrap().0;
            let mut last = [0, 1].map(|number| sim.client(number).drawn::<Rider>(id).unwrap().pos);
            for is_aboard in [true, false, true] {
                press(&mut sim, 0, HOP);
                let settled = sim.now() + 2500 * MS;
                sim.run_with(4 * SECOND, |sim, number| {
                    let (client, truth) = (
                        sim.client(number),
                        sim.server.world().get::<Rider>(id).unwrap(),
                    );
                    let (lift, rider, torch) = (
                        only::<Lift>(client),
                        client.drawn::<Rider>(id).unwrap(),
                        only::<Torch>(client),
                    );
                    assert!(torch.pos.distance(rider.pos + rider.turn.rotate(HAND)) < 0.002);
                    // It is at most 10 m from the middle of the lift's round, so it is carried at up to 10 m/s.
                    let speed = rider
                        .pos
                        .distance(core::mem::replace(&mut last[number], rider.pos))
                        * crossing.fps as f32;
                    assert!(speed < 24.0, "{speed} m/s");
                    let expected = if is_aboard {
                        lift.pos + lift.turn.rotate(truth.pos)
                    } else {
                        truth.pos
                    };
                    assert!(
                        sim.now() < settled || rider.pos.distance(expected) < 0.02,
                        "{:?} for {expected:?}",
                        rider.pos
                    );
                })
                .unwrap();
            }
        }
    }
}

#[test]
fn a_rewind_follows_the_parent() {
    for (crossing, schema) in
        crossings(&STEADY).zip([0, 0, 1].map(|at| SCHEMAS[at]).into_iter().cycle())
    {
        let mut sim = Crossing {
            server: crossing.server.max_rewind(SECOND),
            ..crossing
        }
        .start(schema, plain(join, step), 2);
        press(&mut sim, 0, HOP);
        sim.run(3 * SECOND).unwrap();
        for number in [0, 1, 0, 1] {
            let drawn = only::<Torch>(sim.client(number)).pos;
            press(
                &mut sim,
                number,
                Order {
                    hop: false,
                    look: true,
                },
            );
            sim.run(SECOND).unwrap();
            let id = sim.client(number).mine::<Rider>().next().unwrap().0;
            let saw = sim.server.world().get::<Rider>(id).unwrap().saw;
            assert!(saw.distance(drawn) < 0.02, "{saw:?} for {drawn:?}");
        }
    }
}

#[test]
fn children_come_into_view_and_leave_it_with_their_parent() {
    let hides_the_turned = |world: &World, _, entity| {
        f32::from(world.get::<Disc>(entity).map_or(true, |it| it.turn == 0.0))
    };
    for crossing in crossings(&UNSTEADY) {
        let game = Plain {
            relevance: hides_the_turned,
            ..plain(nobody, nothing)
        };
        let mut sim = Crossing {
            server: crossing.server.radius(50.0).budget(60),
            ..crossing
        }
        .start(SCHEMAS[0], game, 1);
        let world = sim.server.world_mut();
        // The parent is sent last, and is the only one that is near.
        let discs: Vec<_> = (0..9)
            .rev()
            .map(|n| {
                world
                    .spawn(&Disc {
                        pos: Vec2::new(40.0 + 100.0 * n as f32, 0.0),
                        turn: 0.0,
                    })
                    .unwrap()
            })
            .collect();
        discs
            .windows(2)
            .for_each(|pair| world.attach(pair[0], pair[1]).unwrap());
        for (x, turn, seen) in [
            (40.0, 0.0, 9),
            (-400.0, 0.0, 0),
            (40.0, 0.0, 9),
            (40.0, 1.0, 0),
        ] {
            sim.server
                .world_mut()
                .set(
                    discs[8],
                    &Disc {
                        pos: Vec2::new(x, 0.0),
                        turn,
                    },
                )
                .unwrap();
            sim.run_with(3 * SECOND, |sim, _| {
                assert!(
                    sim.client(0)
                        .view::<Disc>()
                        .all(|(_, disc)| (disc.pos.x % 100.0 - 40.0).abs() < 0.01)
                );
            })
            .unwrap();
            assert_eq!(sim.client(0).view::<Disc>().count(), seen);
        }
    }
}

#[test]
fn a_parent_that_despawns_leaves_its_children_where_they_were() {
    for (crossing, schema) in
        crossings(&STEADY).zip([0, 0, 1].map(|at| SCHEMAS[at]).into_iter().cycle())
    {
        let mut sim = crossing.start(schema, plain(join, step), 2);
        press(&mut sim, 0, HOP);
        sim.run(2 * SECOND).unwrap();
        let id = sim.client(0).mine::<Rider>().next().unwrap().0;
        let world = sim.server.world_mut();
        let pose = world.pose(id).unwrap();
        world.despawn(world.parent(id).unwrap()).unwrap();
        assert!(
            world.parent(id).is_none()
                && world.pose(id).unwrap().position.distance(pose.position) < 1e-4
        );
        let away = |sim: &Match<Plain>, number| {
            sim.client(number)
                .drawn::<Rider>(id)
                .unwrap()
                .pos
                .distance(pose.position)
        };
        sim.run_with(3 * SECOND, |sim, number| assert!(away(sim, number) < 5.0))
            .unwrap();
        assert!(away(&sim, 0) < 0.001 && away(&sim, 1) < 0.001);
    }
}

#[test]
fn a_child_stays_put_if_it_steps_off_as_it_changes_hands() {
    let far = Vec2::new(100.0, 0.0);
    for (crossing, ticks) in crossings(&STEADY[1..]).zip((0..5).cycle()) {
        let mut sim = crossing.start(SCHEMAS[0], plain(nobody, nothing), 2);
        let (world, disc) = (
            sim.server.world_mut(),
            Disc {
                pos: far,
                turn: 0.0,
            },
        );
        let (child, parent) = (
            world.spawn_for(Player(0), &disc).unwrap(),
            world.spawn(&disc).unwrap(),
        );
        world.attach(child, parent).unwrap();
        sim.run(2 * SECOND).unwrap();
        let stays = |sim: &mut Match<Plain>, number| {
            assert!(
                sim.client(number)
                    .drawn::<Disc>(child)
                    .unwrap()
                    .pos
                    .distance(far)
                    < 0.02
            )
        };
        sim.server
            .world_mut()
            .set_owner(child, Some(Player(1)))
            .unwrap();
        sim.run_with(ticks * SECOND / Micros::from(crossing.tick_rate), stays)
            .unwrap();
        sim.server.world_mut().detach(child).unwrap();
        sim.run_with(2 * SECOND, stays).unwrap();
    }
}

#[test]
fn a_child_leaves_the_view_for_a_parent_just_beyond_its_edge() {
    let crossing = crossings(&STEADY).next().unwrap();
    let crossing = Crossing {
        server: crossing.server.radius(20.0),
        ..crossing
    };
    let mut sim = crossing.start(SCHEMAS[0], plain(nobody, nothing), 1);
    let [child, parent] = [15.0, 20.5].map(|x| {
        sim.server
            .world_mut()
            .spawn(&Disc {
                pos: Vec2::new(x, 0.0),
                turn: 0.0,
            })
            .unwrap()
    });
    sim.run(SECOND).unwrap();
    assert_eq!(sim.client(0).view::<Disc>().count(), 1);
    sim.server.world_mut().attach(child, parent).unwrap();
    sim.run(SECOND).unwrap();
    assert_eq!(sim.client(0).view::<Disc>().count(), 0);
}

#[test]
fn a_flat_child_turns_with_its_parent_and_mistakes_are_named() {
    let mut server = Server::new(&SCHEMAS[0](30), ServerConfig::new()).unwrap();
    let world = server.world_mut();
    let discs: Vec<_> = (0..18)
        .map(|n| {
            world
                .spawn(&Disc {
                    pos: Vec2::new(n as f32, 0.0),
                    turn: 0.5,
                })
                .unwrap()
        })
        .collect();
    discs[..17]
        .windows(2)
        .for_each(|pair| world.attach(pair[1], pair[0]).unwrap());
    world
        .modify(discs[0], |disc: &mut Disc| {
            disc.turn += std::f32::consts::FRAC_PI_2
        })
        .unwrap();
    let lift = world.spawn(&Lift::default()).unwrap();
    let mut mistake = |child, parent| world.attach(child, parent).unwrap_err().to_string();
    assert!(
        mistake(discs[0], discs[5]).contains("circle")
            && mistake(discs[17], discs[17]).contains("circle")
    );
    assert!(
        mistake(discs[17], discs[16]).contains("more than 16")
            && mistake(discs[0], discs[17]).contains("more than 16")
    );
    assert!(
        mistake(lift, discs[0]).contains("attachable")
            && mistake(discs[17], lift).contains("as many axes")
    );
    world.detach(discs[3]).unwrap();
    let disc: Disc = world.get(discs[3]).unwrap();
    assert!(
        disc.pos.distance(Vec2::new(0.0, 3.0)) < 1e-3 && (disc.turn - 2.0708).abs() < 1e-3,
        "{disc:?}"
    );
    let placeless = [Ball::SHAPE.attachable()];
    assert!(
        Schema::new(30, Order::SHAPE)
            .entities(&placeless)
            .check()
            .unwrap_err()
            .to_string()
            .contains("position")
    );
}
