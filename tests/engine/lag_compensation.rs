use std::f32::consts::TAU;

use crate::game::*;

const RADIUS: f32 = 0.3;

record! {
    /// Runs at 7 m/s, and about every 0.7 s turns to a new heading at 40 m/s².
    struct Dodger {
        pos: Vec2 = vec2().watch_precision(0.01),
        vel: Vec2 = vec2().audience(Audience::Server),
        heading: f32 = angle().audience(Audience::Server),
        wait: i32 = integer(0, 100).audience(Audience::Server),
    }
}
const RANGE: Schema = Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE, Dodger::SHAPE]);

fn dodge(world: &mut World) -> Result<(), Error> {
    world.each(|world, id, it: &mut Dodger| {
        let (mut random, home) = (world.random(id), Vec2::new(0.0, 30.0) - it.pos);
        it.wait -= 1;
        if it.wait <= 0 {
            it.heading = if home.length() > 15.0 {
                home.angle()
            } else {
                random.between(0.0, TAU)
            };
            it.wait = (21.0 * random.between(0.4, 1.6)) as i32;
        }
        it.vel += (Vec2::from_angle(it.heading) * 7.0 - it.vel).limited(40.0 * world.dt());
        it.pos += it.vel * world.dt();
        Ok(())
    })
}

/// Counts hits in the ship's `vel`.
fn beam<const REWINDS: bool>(world: &mut World) -> Result<(), Error> {
    dodge(world)?;
    world.controlled(|world, id, ship: &mut Ship, command: &Command| {
        let past = world.rewind(world.owner(id).unwrap())?;
        let (from, target) = match REWINDS {
            true => (past.get::<Ship>(id)?.pos, past.all::<Dodger>()?.next()),
            false => (ship.pos, world.all::<Dodger>()?.next()),
        };
        if let Some((_, target)) = target.filter(|_| command.fire) {
            let (direction, towards) = (Vec2::from_angle(command.aim), target.pos - from);
            ship.vel += f32::from(towards.distance(direction * towards.dot(direction)) < RADIUS);
        }
        Ok(())
    })
}

/// The share of a thousand beams, each aimed at the drawn centre by a player who strafes, that hit on the server.
fn hit_rate(setup: Setup, fps: i64, strafe: f32) -> f32 {
    let mut sim = Setup {
        schema: RANGE,
        ..setup
    }
    .start();
    sim.seat(0).frame = SECOND / fps;
    let target = sim
        .server
        .world_mut()
        .spawn(&Dodger {
            pos: Vec2::new(0.0, 30.0),
            ..Dodger::default()
        })
        .unwrap();
    sim.run(SECOND).unwrap();
    let mut random = Random::new(5);
    for _ in 0..1000 {
        for frame in 0..=fps as u32 / 6 + random.below(9) {
            sim.frame();
            let aim =
                (sim.client(0).drawn::<Dodger>(target).unwrap().pos - sim.drawn_ship().pos).angle();
            let speed = if sim.now() / (700 * MS) % 2 == 0 {
                strafe
            } else {
                -strafe
            };
            // The aim swings away at once, so it counts only if it is latched.
            sim.client_mut(0)
                .set_input(&Command {
                    aim: if frame == 0 { aim } else { 0.0 },
                    fire: frame == 0,
                    speed,
                })
                .unwrap();
        }
    }
    sim.run(SECOND).unwrap();
    assert_eq!(sim.true_ship().shots, 1000);
    let rate = sim.true_ship().vel / 1000.0;
    println!("{rate} of beams hit at {fps} fps and {strafe} m/s");
    rate
}

#[test]
fn beams_aimed_at_the_drawn_centre_hit_only_with_compensation() {
    for (seed, fps) in [(1, 60), (2, 144), (3, 30)] {
        let setup = Setup {
            seed,
            ..setup(LinkProfile::LOSSY, beam::<true>)
        };
        assert!(hit_rate(setup.clone(), fps, 0.0) >= 0.99);
        // A turn that reaches the server late leaves the shooter elsewhere than they saw themself.
        assert!(hit_rate(setup, fps, 7.0) >= 0.98);
    }
    assert!(hit_rate(setup(LinkProfile::LOSSY, beam::<false>), 60, 7.0) < 0.4);
}

/// Keeps where the player saw the first rock in their ship's `vel`.
fn note_seen(world: &mut World) -> Result<(), Error> {
    drift(world)?;
    world.controlled(|world, id, ship: &mut Ship, _: &Command| {
        ship.vel = world
            .rewind(world.owner(id).unwrap())?
            .all::<Rock>()?
            .next()
            .map_or(0.0, |(_, rock)| rock.pos.x);
        Ok(())
    })
}

#[test]
fn the_claimed_time_is_clamped() {
    let mut sim = setup(LinkProfile::new(900 * MS), note_seen).start();
    let rock = sim.rock_at(0.0, 0.0);
    sim.run(3 * SECOND).unwrap();
    let behind = sim.server.world().get::<Rock>(rock).unwrap().pos.x - sim.true_ship().vel;
    assert!(
        (behind - 1.5).abs() < 0.01,
        "half a second at 3 m/s, not {behind}"
    );
}

#[test]
fn a_client_sees_the_same_past_as_the_server() {
    let mut sim = setup(LinkProfile::new(100 * MS), note_seen).start();
    sim.rock_at(0.0, 0.0);
    sim.run(SECOND).unwrap();
    let errors = sim.events(0, 2 * SECOND, |event| {
        if let Event::Mispredicted(it) = event {
            Some(it.actual - it.predicted)
        } else {
            None
        }
    });
    assert!(sim.predicted_ship().vel > 8.0 && errors.iter().all(|error| error.abs() < 0.001));
}

#[test]
fn no_rewind_crosses_a_teleport() {
    let mut sim = setup(LinkProfile::new(200 * MS), note_seen).start();
    let rock = sim.rock_at(0.0, 0.0);
    sim.run(SECOND).unwrap();
    sim.move_rock(rock, |rock| rock.pos.x = 500.0);
    sim.server.world_mut().teleport(rock).unwrap();
    sim.run(TICK).unwrap();
    assert!(
        sim.film(SECOND, |sim| Some(sim.true_ship().vel))
            .iter()
            .all(|&seen| (500.0..504.0).contains(&seen))
    );
}

#[test]
fn rewinding_without_a_latched_field_says_what_to_do() {
    let server = Server::new(&Schema::new(30, Ball::SHAPE), ServerConfig::new()).unwrap();
    assert!(
        server
            .world()
            .rewind(Player(0))
            .err()
            .unwrap()
            .to_string()
            .contains("marked latched")
    );
}
