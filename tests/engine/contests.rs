//! Predicting other players with their inputs, near ones only, and with a delay.

use crate::crossed::*;
use crate::game::*;

record! {
    struct Order {
        run: i32 = integer(-1, 1),
        jump: bool = button().latched(),
        secret: i32 = integer(0, 99).audience(Audience::Owner),
    }
    struct Athlete {
        pos: Vec2 = vec2().position(),
        jumps: i32 = integer(0, 9999),
    }
    struct Dust {
        size: i32 = integer(0, 9),
    }
    struct Grunt {
        jump: i32 = integer(0, 9999),
    }
}

fn schema<const WITHIN: u32>(tick_rate: u32) -> Schema<'static> {
    let kinds = const {
        &[
            Athlete::SHAPE
                .predict(Predict::WithInputs)
                .predict_within(WITHIN as f32),
            Dust::SHAPE,
        ]
    };
    Schema::new(tick_rate, Order::SHAPE)
        .entities(kinds)
        .effects(&[Grunt::SHAPE])
}

const ANYWHERE: fn(u32) -> Schema<'static> = schema::<10_000>;

fn step(world: &mut World) -> Result<(), Error> {
    world.each(|world, id, _: &mut Dust| world.despawn(id))?;
    world.controlled(|world, id, athlete: &mut Athlete, order: &Order| {
        let player = world.owner(id).unwrap();
        assert!(world.is_server() || order.secret == 0 || !world.is_guess(player)?);
        assert!(world.players().is_sorted());
        assert!(
            !(order.jump && !world.is_server() && world.is_guess(player)?),
            "a guess has no press"
        );
        athlete.pos.x += 6.0 * order.run as f32 * world.dt();
        if !order.jump {
            return Ok(());
        }
        athlete.jumps += 1;
        // All that a step does for its own player works for another.
        world.rewind(player)?.get::<Athlete>(id)?;
        let dust = world.spawn_for(player, &Dust::default())?;
        world.modify(dust, |dust: &mut Dust| dust.size = 3)?;
        world.effect(
            id,
            &Grunt {
                jump: athlete.jumps,
            },
        )
    })
}

fn athlete(sim: &Match<Plain>, number: usize) -> Entity {
    sim.client(number).mine::<Athlete>().next().unwrap().0
}

#[test]
fn a_steady_runner_is_at_ones_own_moment_with_no_correction() {
    for crossing in crossings(&STEADY) {
        let mut sim = crossing.start(ANYWHERE, plain(give::<Athlete>, step), 2);
        (0..2).for_each(|number| {
            sim.client_mut(number)
                .set_input(&Order {
                    run: 1,
                    jump: false,
                    secret: 7,
                })
                .unwrap()
        });
        sim.run(3 * SECOND).unwrap();
        let [mine, theirs] = [0, 1].map(|number| athlete(&sim, number));
        let apart = |at: &dyn Fn(Entity) -> Athlete| at(theirs).pos.x - at(mine).pos.x;
        let (truth, before) = (
            apart(&|id| sim.server.world().get(id).unwrap()),
            sim.client(0).stats(),
        );
        sim.run_with(3 * SECOND, |sim, _| {
            assert!((apart(&|id| sim.client(0).drawn(id).unwrap()) - truth).abs() < 0.002)
        })
        .unwrap();
        assert_eq!(sim.client(0).stats().replays, before.replays);
        let world = sim.client(0).world();
        assert!(world.players().eq([Player(0), Player(1)]) && world.is_guess(Player(1)).unwrap());
        assert_eq!(
            world.input(Player(1)),
            Ok(Order {
                run: 1,
                jump: false,
                secret: 0
            })
        );
    }
}

#[test]
fn another_players_press_acts_once_and_at_its_own_tick_if_it_is_passed_on_ahead() {
    for crossing in crossings(&STEADY).chain(crossings(&UNSTEADY)) {
        let mut sim = crossing.start(ANYWHERE, plain(give::<Athlete>, step), 1);
        // A delay that is longer than the round trip gets inputs to the server early.
        let early = Crossing {
            client: crossing.client.input_delay(120 * MS),
            link: LinkProfile::new(0),
            ..crossing.clone()
        };
        early.add(&mut sim, ANYWHERE);
        sim.run(4 * SECOND).unwrap();
        let (jumper, start, before) = (
            athlete(&sim, 1),
            sim.now(),
            sim.client(0).stats().corrections,
        );
        let (mut grunts, mut miscounts) = (Vec::new(), 0);
        sim.run_with(9 * SECOND, |sim, number| {
            let turn = (sim.now() - start) / (170 * MS);
            sim.client_mut(1)
                .set_input(&Order {
                    jump: turn < 40 && turn % 2 == 0,
                    ..Order::default()
                })
                .unwrap();
            let client = sim.client(0);
            assert!(
                client.drawn::<Athlete>(jumper).unwrap().jumps
                    <= sim.client(1).stats().presses as i32
            );
            assert!(
                client
                    .view::<Dust>()
                    .all(|(id, _)| sim.client(0).world().role(id) != Some(Role::Local))
            );
            for event in client.events().filter(|_| number == 0) {
                match event {
                    Event::Effect { effect, .. } => {
                        grunts.push(effect.read::<Grunt>().unwrap().jump)
                    }
                    Event::EffectCancelled { .. } => panic!("cancelled"),
                    Event::Mispredicted(_) => {
                        miscounts += client
                            .mispredictions()
                            .filter(|it| it.place.field == "jumps")
                            .count()
                    }
                    _ => {}
                }
            }
        })
        .unwrap();
        assert!(grunts.iter().copied().eq(1..=20), "{grunts:?}");
        let corrections = sim.client(0).stats().corrections - before;
        assert_eq!(corrections as usize, miscounts);
        let sees_each_tick =
            crossing.server.send_interval == 1 && crossing.fps > crossing.tick_rate.into();
        assert!(corrections == 0 || crossing.link.loss > 0.0 || !sees_each_tick);
    }
}

#[test]
fn only_the_near_are_predicted_and_crossing_over_is_invisible() {
    for crossing in crossings(&STEADY).chain(crossings(&UNSTEADY[..1])) {
        let mut sim = crossing.start(schema::<10>, plain(give::<Athlete>, step), 2);
        let runner = athlete(&sim, 1);
        sim.server
            .world_mut()
            .modify(runner, |it: &mut Athlete| it.pos = Vec2::new(-40.0, 1.0))
            .unwrap();
        sim.server.world_mut().teleport(runner).unwrap();
        sim.client_mut(1)
            .set_input(&Order {
                run: 1,
                ..Order::default()
            })
            .unwrap();
        sim.run(2 * SECOND).unwrap();
        assert_eq!(
            sim.client(0).world().input::<Order>(Player(1)),
            Err(Error::UnknownPlayer(Player(1)))
        );
        let (mut roles, mut last) = (
            vec![],
            sim.client(0).drawn::<Athlete>(runner).unwrap().pos.x,
        );
        for by_hand in [None, None, None, Some(true), Some(false), Some(true), None] {
            sim.server
                .world_mut()
                .set_predicted(runner, by_hand)
                .unwrap();
            sim.run_with(3 * SECOND, |sim, number| {
                let client = sim.client(0);
                let x = client.drawn::<Athlete>(runner).unwrap().pos.x;
                let speed = (x - core::mem::replace(&mut last, x)) * crossing.fps as f32;
                assert!(number == 1 || (1.5..11.0).contains(&speed), "{speed}");
                assert!(client.events().next().is_none() || crossing.link.loss > 0.0);
                roles.push(client.world().role(runner) == Some(Role::Predicted));
            })
            .unwrap();
        }
        roles.dedup();
        assert_eq!(roles, [false, true, false, true, false, true, false]);
        for (radius, role) in [
            (Some(500.0), Role::Predicted),
            (Some(0.0), Role::Remote),
            (None, Role::Remote),
        ] {
            sim.server
                .world_mut()
                .set_predict_within(Player(0), radius)
                .unwrap();
            sim.run(SECOND).unwrap();
            assert_eq!(sim.client(0).world().role(runner), Some(role));
        }
    }
}

#[test]
fn no_input_reaches_a_client_that_cannot_see_its_player() {
    let packets = |run: i32| {
        let game = Plain {
            relevance: |_, _, _| 0.0,
            ..plain(give::<Athlete>, step)
        };
        let mut sim = crossings(&STEADY[2..])
            .next()
            .unwrap()
            .start(ANYWHERE, game, 2);
        sim.client_mut(1)
            .set_input(&Order {
                run,
                jump: run != 0,
                secret: 0,
            })
            .unwrap();
        let mut seen = Vec::new();
        sim.run_with(SECOND, |sim, _| {
            seen.extend(intercept(&mut sim.seat(0).down.clone()))
        })
        .unwrap();
        seen
    };
    assert!(packets(0).len() > 30 && packets(0) == packets(1));
}

/// The mean time from a player's input to their screen, and how far the other's turns were drawn off the truth.
fn play_with_delay(crossing: &Crossing, client: ClientConfig) -> (Micros, f32) {
    let mut sim = Crossing {
        client,
        ..crossing.clone()
    }
    .start(ANYWHERE, plain(give::<Athlete>, step), 2);
    sim.run(6 * SECOND).unwrap();
    let (ids, start) = ([0, 1].map(|number| athlete(&sim, number)), sim.now());
    let (mut lags, mut given, mut last, mut overshoot) = (Vec::new(), (0, 0), 0.0, 0.0_f32);
    sim.run_with(20 * SECOND, |sim, _| {
        let run = ((sim.now() - start) / (1013 * MS) % 2 * 2 - 1) as i32;
        (0..2).for_each(|number| {
            sim.client_mut(number)
                .set_input(&Order {
                    run,
                    ..Order::default()
                })
                .unwrap()
        });
        let [mine, theirs] = ids.map(|id| sim.client(0).drawn::<Athlete>(id).unwrap().pos.x);
        if run != given.0 {
            given = (run, sim.now());
        } else if (mine - last) * run as f32 > 0.0 && given.1 > 0 {
            lags.push(sim.now() - core::mem::take(&mut given.1));
        }
        last = mine;
        overshoot = overshoot.max((theirs - mine).abs());
    })
    .unwrap();
    (
        lags.iter().sum::<Micros>() / lags.len() as Micros,
        overshoot,
    )
}

#[test]
fn an_input_delay_trades_lag_for_smaller_corrections() {
    for crossing in crossings(&STEADY[1..]).filter(|it| it.server.send_interval == 1) {
        let (rtt, config) = (crossing.link.rtt, crossing.client);
        let (usual, off) = play_with_delay(&crossing, config);
        for (config, delay) in [
            (config.input_delay(100 * MS), 100 * MS),
            (config.max_input_delay(100 * MS), rtt.min(100 * MS)),
        ] {
            let (lag, less_off) = play_with_delay(&crossing, config);
            // Frames and ticks both round it. Under `instant` a delayed input shows from the start of its tick.
            let early = if config.instant {
                SECOND / 2 / Micros::from(crossing.tick_rate)
            } else {
                0
            };
            assert!(
                (-20 * MS..35 * MS).contains(&(lag + early - usual - delay)),
                "{lag} against {usual}"
            );
            assert!(
                less_off < off - 6e-6 * delay.min(rtt) as f32,
                "{less_off} against {off}"
            );
        }
    }
}

#[test]
fn a_game_can_ask_for_all_that_was_mispredicted() {
    let mut sim = start(LinkProfile::new(100 * MS));
    sim.shove(|ship| (ship.pos.y, ship.vel, ship.shots) = (1.0, 2.0, 3));
    sim.server
        .world_mut()
        .spawn_for(Player(0), &Shot::default())
        .unwrap();
    let lists = sim.film(SECOND, |sim| {
        let all: Vec<_> = sim
            .client(0)
            .mispredictions()
            .map(|it| (it.place.field.to_string(), it.actual))
            .collect();
        (!all.is_empty()).then_some(all)
    });
    assert_eq!(
        lists,
        [[
            ("pos", 1.0),
            ("vel", 2.0),
            ("shots", 3.0),
            ("(exists)", 1.0)
        ]
        .map(|(name, it)| (name.to_owned(), it))]
    );
}
