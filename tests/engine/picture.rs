//! Rewind is the player's whole picture.

use crate::crossed::*;
use crate::game::*;

record! {
    struct Order {
        run: f32 = real(),
        fire: bool = button().latched(),
    }
    struct Runner {
        pos: Vec2 = vec2(),
        speed: f32 = real(),
        /// Where the last press's rewind had the runner, the cart and the bird: asked before the moves, and after.
        seen: [Vec2; 6] = vec2().array(6).audience(Audience::Server),
        presses: i32 = integer(0, 1000).audience(Audience::Server),
        /// The runner by its own rewind, which its client predicts.
        muzzle: Vec2 = vec2().tolerance(0.002),
    }
    struct Cart {
        pos: Vec2 = vec2(),
    }
    struct Bird {
        pos: Vec2 = vec2().watch_precision(0.1),
    }
}

fn schema(tick_rate: u32) -> Schema<'static> {
    const KINDS: &[Shape] = &[
        Runner::SHAPE,
        Cart::SHAPE.predict(Predict::Everyone),
        Bird::SHAPE,
    ];
    Schema::new(tick_rate, Order::SHAPE).entities(KINDS)
}

fn look(world: &mut World, first: usize) -> Result<(), Error> {
    world.controlled(|world, id, runner: &mut Runner, order: &Order| {
        if order.fire {
            let past = world.rewind(world.owner(id).unwrap())?;
            runner.muzzle = past.get::<Runner>(id)?.pos;
            let others = [
                past.all::<Cart>()?.next().unwrap().1.pos,
                past.all::<Bird>()?.next().unwrap().1.pos,
            ];
            runner.seen[first..first + 3].copy_from_slice(&[runner.muzzle, others[0], others[1]]);
            runner.presses += i32::from(first == 0);
        }
        Ok(())
    })
}

/// With `IS_HEAVY` the runner takes a while to turn, and otherwise it turns at once.
fn step<const IS_HEAVY: bool>(world: &mut World) -> Result<(), Error> {
    look(world, 0)?;
    let dt = world.dt();
    world.controlled(|_, _, runner: &mut Runner, order: &Order| {
        let most = if IS_HEAVY { 50.0 * dt } else { 99.0 };
        runner.speed += (7.0 * order.run - runner.speed).clamp(-most, most);
        runner.pos.x += runner.speed * dt;
        Ok(())
    })?;
    world.each(|_, _, cart: &mut Cart| Ok(cart.pos.y += 9.0 * dt))?;
    world.each(|_, _, bird: &mut Bird| Ok(bird.pos += Vec2::new(5.0, 3.0) * dt))?;
    look(world, 3)
}

/// How far the server's rewind was from the screen at each press, for the runner, the cart and the bird.
fn misses(crossing: &Crossing, step: Extra) -> (Vec<[f32; 3]>, ClientStats) {
    let server = crossing.server.max_rewind(SECOND);
    let mut sim = Crossing {
        server,
        ..crossing.clone()
    }
    .start(schema, plain(give::<Runner>, step), 1);
    sim.server.world_mut().spawn(&Cart::default()).unwrap();
    sim.server.world_mut().spawn(&Bird::default()).unwrap();
    sim.client_mut(0)
        .set_input(&Order {
            run: 1.0,
            fire: false,
        })
        .unwrap();
    sim.run(2 * SECOND).unwrap();
    let (mut random, mut run, mut drawn, mut misses) =
        (Random::new(crossing.seed), 1.0, Vec::new(), Vec::new());
    let (before, mut frame, end) = (sim.client(0).stats(), 0, sim.now() + 12 * SECOND);
    sim.run_with(14 * SECOND, |sim, _| {
        frame += 1;
        run *= if random.below(crossing.fps as u32) == 0 {
            -1.0
        } else {
            1.0
        };
        let (fire, client) = (
            frame % (crossing.fps / 6) == 0 && sim.now() < end,
            sim.client_mut(0),
        );
        if fire {
            drawn.push([
                only::<Runner>(client).pos,
                only::<Cart>(client).pos,
                only::<Bird>(client).pos,
            ]);
        }
        client.set_input(&Order { run, fire }).unwrap();
        let (_, runner) = sim.server.world().all::<Runner>().unwrap().next().unwrap();
        if runner.presses as usize > misses.len() {
            assert_eq!(
                runner.seen[..3],
                runner.seen[3..],
                "it does not matter where in the step one asks"
            );
            let drawn = drawn[runner.presses as usize - 1];
            misses.resize(
                runner.presses as usize,
                [0, 1, 2].map(|at| runner.seen[at].distance(drawn[at])),
            );
        }
    })
    .unwrap();
    assert_eq!(misses.len(), drawn.len());
    let mut stats = sim.client(0).stats();
    stats.corrections -= before.corrections;
    (misses, stats)
}

#[test]
fn a_rewind_has_the_body_and_all_else_as_they_were_drawn() {
    for crossing in crossings(&STEADY) {
        for step in [step::<false>, step::<true>] {
            let (misses, stats) = misses(&crossing, step);
            let worst = [0, 1, 2].map(|at| misses.iter().map(|miss| miss[at]).fold(0.0, f32::max));
            // The bird's coarse steps make a little to hide at each snapshot.
            assert!(
                worst[0] <= 0.02 && worst[1] <= 0.02 && worst[2] <= 0.03,
                "{worst:?}"
            );
            assert_eq!(stats.corrections, 0, "the client's own rewind agrees");
        }
    }
}

#[test]
fn under_loss_nearly_every_rewind_still_does() {
    for crossing in crossings(&UNSTEADY) {
        let (misses, _) = misses(&crossing, step::<false>);
        let close = misses
            .iter()
            .filter(|miss| miss[0] <= 0.02 && miss[1] <= 0.02)
            .count();
        assert!(close * 4 >= misses.len() * 3, "{close} of {}", misses.len());
    }
}
