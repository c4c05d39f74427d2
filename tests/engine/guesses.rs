//! A guess is plausible.

use std::f32::consts::TAU;

use foretick::parts::Blendable;

use crate::crossed::*;
use crate::game::*;

record! {
    struct Idle {}
    struct Rotor {
        rate: f32 = real(),
        turn: f32 = angle(),
        spin: Quat = quat(),
    }
    struct Runner {
        x: f32 = real(),
        curved: f32 = real().blend(Blend::Hermite),
    }
}

fn schema(tick_rate: u32) -> Schema<'static> {
    Schema::new(tick_rate, Idle::SHAPE).entities(&[Rotor::SHAPE, Runner::SHAPE])
}

const AXIS: Vec3 = Vec3::new(0.6, 0.0, 0.8);

#[test]
fn a_steady_spin_is_never_drawn_backwards() {
    let spin: Extra = |world| {
        world.each(|world, _, rotor: &mut Rotor| {
            rotor.turn += rotor.rate * world.dt();
            rotor.spin = Quat::from_axis_angle(AXIS, rotor.rate * world.dt()) * rotor.spin;
            Ok(())
        })
    };
    for crossing in crossings(&UNSTEADY) {
        let crossing = Crossing {
            fps: 240,
            ..crossing
        };
        let mut sim = crossing.start(schema, plain(nobody, spin), 1);
        let snapshots = crossing.tick_rate as f32 / f32::from(crossing.server.send_interval);
        for turns_in_one in [0.02, 0.1, -0.27, 0.34, 0.45] {
            sim.server
                .world_mut()
                .spawn(&Rotor {
                    rate: turns_in_one * snapshots * TAU,
                    ..Rotor::default()
                })
                .unwrap();
        }
        sim.run(2 * SECOND).unwrap();
        let mut last: Vec<(Entity, Rotor)> = sim.client(0).view().collect();
        sim.run_with(30 * SECOND, |sim, _| {
            for (id, before) in &mut last {
                let now: Rotor = sim.client(0).drawn(*id).unwrap();
                let turned = [
                    (now.turn - before.turn).sin(),
                    now.spin.minus(before.spin).dot(AXIS),
                ];
                assert!(
                    turned
                        .iter()
                        .all(|turned| turned * now.rate.signum() > -0.01),
                    "{turned:?} at {}",
                    now.rate
                );
                *before = now;
            }
        })
        .unwrap();
    }
}

#[test]
fn a_sudden_stop_is_overshot_by_at_most_a_quarter_of_a_tick() {
    let dash: Extra = |world| {
        world.each(|world, _, runner: &mut Runner| {
            let is_out = (world.tick() as f64 * f64::from(world.dt()) / 1.03) as i64 % 2 == 0;
            runner.x = (runner.x + if is_out { 20.0 } else { -20.0 } * world.dt()).clamp(0.0, 10.0);
            runner.curved = runner.x;
            Ok(())
        })
    };
    for crossing in crossings(&STEADY) {
        let server = crossing
            .server
            .send_interval(crossing.server.send_interval * (1 + crossing.seed as u8 % 3));
        let mut sim = Crossing {
            server,
            ..crossing.clone()
        }
        .start(schema, plain(nobody, dash), 1);
        sim.server.world_mut().spawn(&Runner::default()).unwrap();
        sim.run(SECOND).unwrap();
        sim.run_with(20 * SECOND, |sim, _| {
            let Runner { x, curved } = only(sim.client(0));
            let depths = [x, curved].map(|x| (x - 10.0).max(-x));
            assert!(
                depths
                    .iter()
                    .all(|&depth| depth <= 5.0 * crossing.dt() + 0.001),
                "{depths:?}"
            );
        })
        .unwrap();
    }
}

#[test]
fn with_no_latency_ones_own_motion_is_even_through_corrections() {
    let run: Extra = |world| {
        world.each(|world, _, runner: &mut Runner| {
            runner.x += 6.0 * world.dt();
            runner.curved += f32::from(world.is_server());
            Ok(())
        })
    };
    for crossing in crossings(&[LinkProfile::new(0), LinkProfile::new(2 * MS)]) {
        let mut sim = crossing.start(schema, plain(give::<Runner>, run), 1);
        let mut last = only::<Runner>(sim.client(0)).x;
        sim.run_with(10 * SECOND, |sim, _| {
            let x = only::<Runner>(sim.client(0)).x;
            let speed = (x - core::mem::replace(&mut last, x)) * crossing.fps as f32;
            assert!((speed - 6.0).abs() < 0.3, "{speed} m/s");
        })
        .unwrap();
        assert!(sim.client(0).stats().corrections > 100);
    }
}
