//! Faults that people have met in other netcode libraries.

use std::f32::consts::PI;

use foretick::parts::{FixedStep, SnapshotBuffer};

use crate::game::*;

#[test]
fn case_01_an_entity_moves_after_a_long_rest() {
    let mut sim = start(LinkProfile::CLEAN);
    sim.seat(0).frame = TICK;
    let rock = sim.rock_at(0.0, 0.0);
    for (ticks, x) in [(40_000, 1.0), (70_000, 2.0)] {
        sim.run(ticks * TICK).unwrap();
        sim.move_rock(rock, |rock| rock.pos.x = x);
        let path = sim.film(150 * MS, |sim| rock_x(sim, rock));
        assert!(path.iter().any(|&drawn| drawn > x - 0.5), "{path:?}");
        sim.run(SECOND).unwrap();
        assert_eq!(rock_x(&sim, rock), Some(x));
    }
}

#[test]
fn case_02_joining_is_the_same_at_any_tick() {
    let joins = [0, 32_769, 65_530, 10_000_000].map(|tick| {
        let mut sim = Setup {
            server: ServerConfig::new().start_tick(tick),
            ..setup(LinkProfile::CLEAN, nothing)
        }
        .build();
        sim.input(3.0, false);
        let frames = sim.film(SECOND, |sim| {
            let has_moved = sim
                .client(0)
                .mine::<Ship>()
                .any(|(_, ship)| ship.pos.x > 0.0);
            Some((
                sim.now(),
                has_moved,
                std::mem::take(&mut sim.seat(0).game.steps).len(),
            ))
        });
        assert!(
            frames.iter().all(|&(.., steps)| steps <= 8),
            "a burst of ticks: {frames:?}"
        );
        frames.iter().find(|frame| frame.1).unwrap().0
    });
    assert!(joins[0] < 250 * MS);
    assert_eq!(joins, [joins[0]; 4]);
}

#[test]
fn case_03_a_hidden_tab_comes_back() {
    for (timeout, expected) in [
        (60 * SECOND, "Resynced"),
        (10 * SECOND, "Disconnected(TimedOut)"),
    ] {
        let mut sim = Setup {
            server: ServerConfig::new().timeout(timeout),
            ..setup(LinkProfile::LOSSY, drift)
        }
        .start();
        let rock = sim.rock_at(0.0, 0.0);
        sim.seat(0).next_frame += 20 * SECOND;
        sim.run(20 * SECOND - MS).unwrap();
        sim.seat(0).game.steps.clear();
        let reports = sim.film(SECOND, |sim| {
            assert!(std::mem::take(&mut sim.seat(0).game.steps).len() <= 12);
            let report = sim
                .client(0)
                .events()
                .find(|event| matches!(event, Event::Resynced | Event::Disconnected(_)));
            let report = report.map(|event| format!("{event:?}"));
            if sim.client(0).status() == Status::Disconnected(Disconnect::TimedOut) {
                sim.client_mut(0).reconnect().unwrap();
            }
            report
        });
        assert_eq!(reports, [expected]);
        let behind =
            sim.server.world().get::<Rock>(rock).unwrap().pos.x - rock_x(&sim, rock).unwrap();
        assert!(behind.abs() < 0.5, "{behind}");
    }
}

#[test]
fn case_04_inputs_count_again_after_a_freeze() {
    let client = ClientConfig::new().history(30).prediction(30);
    let mut sim = Setup {
        client,
        ..setup(LinkProfile::new(100 * MS), nothing)
    }
    .start();
    sim.seat(0).next_frame += 5 * SECOND;
    sim.run(5 * SECOND).unwrap();
    sim.input(3.0, false);
    sim.run(SECOND).unwrap();
    assert!(sim.true_ship().pos.x > 2.0);
    let missed = sim.server.player_stats(Player(0)).unwrap().missed_inputs;
    sim.run(SECOND).unwrap();
    assert_eq!(
        sim.server.player_stats(Player(0)).unwrap().missed_inputs,
        missed
    );
}

#[test]
fn case_05_the_drawn_delay_follows_the_link_without_overshoot() {
    let mut sim = setup(LinkProfile::new(300 * MS), drift).start();
    let rock = sim.rock_at(0.0, 0.0);
    sim.run(SECOND).unwrap();
    for (rtt, change) in [(100 * MS, -100 * MS), (300 * MS, 100 * MS)] {
        let look = |sim: &Sim| {
            (
                sim.server.time(sim.now()) - sim.client(0).drawn_time().unwrap(),
                rock_x(sim, rock).unwrap(),
            )
        };
        sim.frame();
        let before = look(&sim).0;
        sim.seat(0).set_link(LinkProfile::new(rtt)).unwrap();
        let frames = sim.film(10 * SECOND, |sim| Some(look(sim)));
        let allowed = before.min(before + change) - MS..=before.max(before + change) + MS;
        assert!(frames.iter().all(|(delay, _)| allowed.contains(delay)));
        assert!((frames.last().unwrap().0 - before - change).abs() < MS);
        assert!(frames.windows(2).all(|pair| pair[1].1 >= pair[0].1));
    }
}

#[test]
fn case_06_round_trip_and_server_time_are_exact() {
    for rtt in [20 * MS, 100 * MS, 300 * MS] {
        let mut sim = start(LinkProfile::new(rtt));
        let (now, stats) = (sim.now(), sim.client(0).stats());
        let own_clock = sim.client_now();
        assert!((stats.rtt.unwrap() - rtt).abs() < 2 * MS, "{stats:?}");
        assert!(
            (sim.client(0).server_time(own_clock).unwrap() - sim.server.time(now)).abs() < 2 * MS
        );
    }
}

#[test]
fn case_07_a_million_ticks_come_once_each() {
    for rate in [30, 60, 64, 144] {
        let schema = Schema::new(rate, Command::SHAPE);
        let mut server = Server::new(&schema, ServerConfig::new().players(1)).unwrap();
        let (mut clock, mut random) = (FixedStep::new(rate).unwrap(), Random::new(rate.into()));
        let (mut now, mut last, mut counted) = (0, 0, 0);
        while last < 1_000_000 {
            let mut step = |world: &mut World| {
                assert_eq!(world.tick(), last + 1);
                last += 1;
                Ok(())
            };
            server.update(now, &mut step).unwrap();
            // A tick is due in the microsecond in which it falls.
            assert_eq!(
                (last - 1, counted),
                (((now + 1) * i64::from(rate) - 1) / SECOND, last - 1)
            );
            let frame = Micros::from(random.below(100_000));
            counted += i64::from(clock.advance(frame));
            now += frame;
        }

        let mut sim = Setup {
            schema: schema_at(rate),
            ..setup(LinkProfile::CLEAN, nothing)
        }
        .build();
        sim.seat(0).frame_jitter = 0.9;
        sim.run(120 * SECOND).unwrap();
        let ticks: Vec<_> = sim
            .seat(0)
            .game
            .steps
            .iter()
            .filter(|step| !step.1)
            .map(|step| step.0)
            .collect();
        assert!(ticks.windows(2).all(|pair| pair[1] == pair[0] + 1));
        assert!(
            (0..i64::from(rate) / 8 + 2)
                .contains(&(ticks.last().unwrap() - sim.server.world().tick()))
        );
    }
}

#[test]
fn case_08_a_packet_from_before_a_restart_does_nothing() {
    let mut sim = setup(LinkProfile::CLEAN, nothing).build();
    sim.frame();
    let mut old_up = intercept(&mut sim.seat(0).up);
    sim.rock_at(99.0, 0.0);
    sim.input(5.0, false);
    sim.run(2 * SECOND).unwrap();
    sim.tap();
    let mut old_down = Vec::new();
    sim.film(200 * MS, |sim| {
        old_up.extend(intercept(&mut sim.seat(0).up));
        old_down.extend(intercept(&mut sim.seat(0).down));
        None::<()>
    });
    assert!(old_up.len() > 2 && !old_down.is_empty());

    sim.server = Server::new(&SCHEMA, ServerConfig::new()).unwrap();
    sim.run(SECOND).unwrap();
    assert_eq!(
        sim.client(0).status(),
        Status::Disconnected(Disconnect::Forgotten)
    );
    sim.client_mut(0).reconnect().unwrap();
    sim.run(2 * SECOND).unwrap();
    let (now, before) = (sim.now(), sim.client(0).stats());
    old_up
        .iter()
        .for_each(|packet| sim.seat(0).up.send(now, packet));
    old_down
        .iter()
        .for_each(|packet| sim.seat(0).down.send(now, packet));
    assert_eq!(
        sim.events(0, 2 * SECOND, |event| Some(format!("{event:?}"))),
        [""; 0]
    );
    assert!(sim.client(0).stats().drops.foreign >= before.drops.foreign + old_down.len() as u64);
    assert_eq!((sim.true_ship(), sim.game.left.len()), (Ship::default(), 0));
    assert_same_world(&sim, 0);
}

#[test]
fn case_09_nothing_is_drawn_across_a_teleport() {
    let mut sim = start(LinkProfile::new(100 * MS));
    let (rock, ship) = (sim.rock_at(0.0, 0.0), sim.ship_id(0));
    sim.run(SECOND).unwrap();
    sim.move_rock(rock, |rock| rock.pos.x = 500.0);
    sim.shove(|ship| ship.pos.x = 500.0);
    [rock, ship]
        .into_iter()
        .for_each(|entity| sim.server.world_mut().teleport(entity).unwrap());
    sim.seat(0).down.lose_next(1);
    let frames = sim.film(SECOND, |sim| {
        Some([rock_x(sim, rock)?, sim.drawn_ship().pos.x])
    });
    for which in 0..2 {
        let mut path: Vec<_> = frames.iter().map(|frame| frame[which]).collect();
        path.dedup();
        assert_eq!(path, [0.0, 500.0]);
    }
}

#[test]
fn case_10_turns_take_the_short_way() {
    let about_z =
        |degrees: f32| Quat::from_axis_angle(Vec3::new(0.0, 0.0, 1.0), degrees.to_radians());
    for (from, to) in [(359.0_f32, 1.0_f32), (179.0, 181.0)] {
        let mut sim = start(LinkProfile::new(100 * MS));
        let rock = sim.rock_at(0.0, 0.0);
        let turn = |sim: &mut Sim, degrees: f32, spin: Quat| {
            sim.move_rock(rock, |rock| {
                (rock.yaw, rock.spin) = (degrees.to_radians(), spin)
            });
            sim.shove(|ship| (ship.yaw, ship.spin) = (degrees.to_radians(), spin));
        };
        turn(&mut sim, from, about_z(from));
        sim.run(3 * SECOND).unwrap();
        turn(&mut sim, to, -about_z(from + 2.0));
        let frames = sim.film(2 * SECOND, |sim| {
            let (rock, ship) = (sim.client(0).drawn::<Rock>(rock)?, sim.drawn_ship());
            let heading = |spin: Quat| {
                spin.rotate(Vec3::new(1.0, 0.0, 0.0))
                    .y
                    .atan2(spin.rotate(Vec3::new(1.0, 0.0, 0.0)).x)
            };
            let past_start = |radians: f32| {
                ((radians - from.to_radians() + PI).rem_euclid(2.0 * PI) - PI).to_degrees()
            };
            Some([rock.yaw, ship.yaw, heading(rock.spin), heading(ship.spin)].map(past_start))
        });
        for which in 0..4 {
            assert!(
                frames
                    .iter()
                    .all(|frame| (-0.1..3.0).contains(&frame[which])),
                "{frames:?}"
            );
            assert!(
                frames
                    .iter()
                    .any(|frame| (0.2..1.8).contains(&frame[which])),
                "it snapped"
            );
            assert!((frames.last().unwrap()[which] - 2.0).abs() < 0.02);
        }
    }
}

#[test]
fn case_11_a_lost_stop_still_ends_exactly() {
    let to_ten: Extra = |world| {
        world.each(|_, _, rock: &mut Rock| {
            rock.pos.x = (rock.pos.x + 0.25).min(10.0);
            Ok(())
        })
    };
    let mut sim = setup(LinkProfile::new(100 * MS), to_ten).start();
    let rock = sim.rock_at(0.0, 0.0);
    while sim.server.world().get::<Rock>(rock).unwrap().pos.x < 9.75 {
        sim.frame();
    }
    sim.seat(0).down.lose_next(2);
    sim.run(SECOND).unwrap();
    let path = sim.film(5 * SECOND, |sim| rock_x(sim, rock));
    assert!(path.len() > 100 && path.iter().all(|&x| x == 10.0));
}

/// A match with room for one rock, so that each takes the slot of the last.
fn one_rock(send_interval: u8) -> Sim {
    const SCHEMA: Schema = Schema::new(30, Command::SHAPE)
        .entities(&[Ship::SHAPE, Rock::SHAPE.capacity(1)])
        .messages(&[Chat::SHAPE]);
    Setup {
        schema: SCHEMA,
        server: ServerConfig::new().send_interval(send_interval),
        ..setup(LinkProfile::CLEAN, nothing)
    }
    .start()
}

#[test]
fn case_12_late_news_of_an_old_entity_leaves_the_new_one_alone() {
    for rest in [0, SECOND] {
        let mut sim = one_rock(1);
        let old = sim.rock_at(100.0, 0.0);
        sim.run(rest).unwrap();
        sim.move_rock(old, |rock| rock.pos.x = 101.0);
        sim.server
            .world_mut()
            .send(
                To::All,
                &Chat {
                    number: 1,
                    about: old,
                },
            )
            .unwrap();
        let late = sim
            .film(2 * TICK, |sim| Some(intercept(&mut sim.seat(0).down)))
            .concat();
        sim.server.world_mut().despawn(old).unwrap();
        let new = sim.rock_at(7.0, 0.0);
        let about = sim.events(0, 200 * MS, |event| {
            if let Event::Message { message, .. } = event {
                message.read::<Chat>()
            } else {
                None
            }
        });

        let now = sim.now();
        assert!(!late.is_empty());
        late.iter()
            .for_each(|packet| sim.seat(0).down.send(now, packet));
        assert!(
            sim.film(SECOND, |sim| Some(rock_x(sim, new)))
                .iter()
                .all(|&x| x == Some(7.0))
        );
        assert_eq!(
            about,
            [Chat {
                number: 1,
                about: old
            }]
        );
        assert_eq!(
            sim.client(0).world().get::<Rock>(old),
            Err(Error::StaleEntity(old))
        );
        assert_eq!(
            sim.server.world_mut().set(old, &Rock::default()),
            Err(Error::StaleEntity(old))
        );
        assert_eq!(rock_x(&sim, old), None);
    }
}

#[test]
fn case_13_a_respawn_in_the_same_slot_does_not_glide() {
    for send_interval in [1, 3] {
        let mut sim = one_rock(send_interval);
        let old = sim.rock_at(100.0, 0.0);
        sim.run(SECOND).unwrap();
        sim.server.world_mut().despawn(old).unwrap();
        let new = sim.rock_at(0.0, 0.0);
        let mut seen = sim.film(SECOND, |sim| {
            sim.client(0)
                .view::<Rock>()
                .next()
                .map(|(id, rock)| (id, rock.pos.x))
        });
        seen.dedup();
        assert_eq!(seen, [(old, 100.0), (new, 0.0)]);
    }
}

#[test]
fn case_14_a_coarse_precision_causes_no_correction() {
    record! { struct Coarse { x: f32 = real().precision(1.0 / 512.0).tolerance(0.0) } }
    const SCHEMA: Schema = Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE, Coarse::SHAPE]);
    let walk: Extra = |world| {
        world.controlled(|world, _, walker: &mut Coarse, command: &Command| {
            walker.x += command.speed * world.dt();
            Ok(())
        })
    };
    let mut sim = Setup {
        schema: SCHEMA,
        ..setup(LinkProfile::PERFECT, walk)
    }
    .start();
    let walker = sim
        .server
        .world_mut()
        .spawn_for(Player(0), &Coarse::default())
        .unwrap();
    sim.run(SECOND).unwrap();
    let before = sim.client(0).stats();
    sim.input(1.234_567, false);
    sim.run(60 * SECOND).unwrap();
    assert!(sim.client(0).drawn::<Coarse>(walker).unwrap().x > 70.0);
    assert_eq!(
        (
            sim.client(0).stats().corrections,
            sim.client(0).stats().replays
        ),
        (before.corrections, before.replays)
    );
}

#[test]
fn case_15_a_hundred_short_taps_are_a_hundred_presses() {
    for (link, frames_apart) in [(LinkProfile::CLEAN, 1), (LinkProfile::CLEAN, 9), (ROUGH, 5)] {
        let mut sim = start(link);
        sim.seat(0).frame = SECOND / 144;
        for _ in 0..100 {
            sim.tap();
            (0..frames_apart).for_each(|_| sim.frame());
        }
        sim.run(5 * SECOND).unwrap();
        assert_eq!(
            (sim.true_ship().shots, sim.predicted_ship().shots),
            (100, 100)
        );
    }
}

#[test]
fn case_16_one_tap_is_one_shot() {
    let mut sim = start(LinkProfile::CLEAN);
    sim.frame();
    sim.seat(0).next_frame += 4 * TICK;
    sim.seat(0).game.steps.clear();
    sim.tap();
    assert!(sim.seat(0).game.steps.iter().filter(|step| !step.1).count() >= 4);
    assert_eq!(sim.predicted_ship().shots, 1);
    sim.run(SECOND).unwrap();
    assert_eq!(sim.true_ship().shots, 1);

    sim.seat(0).up.lose_next(4);
    sim.tap();
    sim.run(SECOND).unwrap();
    assert_eq!((sim.true_ship().shots, sim.predicted_ship().shots), (2, 2));
}

#[test]
fn case_17_three_moves_read_one_two_three() {
    let mut sim = start(LinkProfile::new(100 * MS));
    sim.input(30.0, false);
    let mut readings = sim.film(2 * SECOND, |sim| {
        let x = sim.predicted_ship().pos.x;
        sim.input(if x < 3.0 { 30.0 } else { 0.0 }, false);
        (x != 0.0).then_some(x)
    });
    readings.dedup();
    assert_eq!(readings, [1.0, 2.0, 3.0]);
}

#[test]
fn case_18_effects_survive_replay() {
    // 1 is the shot's sound. 2 is raised only above y = 0, and 3 only at it.
    let bangs: Extra = |world| {
        world.controlled(|world, id, ship: &mut Ship, command: &Command| {
            let numbers = [1, if ship.pos.y > 0.0 { 2 } else { 3 }];
            numbers
                .iter()
                .filter(|_| command.fire)
                .try_for_each(|&number| match number {
                    2 => world.effect(Entity::NONE, &Bang { number }),
                    _ => world.effect(id, &Bang { number }),
                })
        })
    };
    let mut sim = setup(LinkProfile::new(400 * MS), bangs).start();
    let (mut heard, mut shot_tick) = (Vec::new(), None);
    sim.input(0.0, true);
    sim.film(2 * SECOND, |sim| {
        sim.shove(|ship| ship.pos.y += 0.1);
        for event in sim.client(0).events() {
            match event {
                Event::Effect { effect, tick, .. } => {
                    heard.push(effect.read::<Bang>()?.number);
                    shot_tick = Some(tick);
                }
                Event::EffectCancelled { effect, .. } => heard.push(-effect.read::<Bang>()?.number),
                _ => {}
            }
        }
        Some(())
    });
    assert!(
        sim.seat(0)
            .game
            .steps
            .iter()
            .filter(|&&step| step == (shot_tick.unwrap(), true))
            .count()
            >= 5
    );
    assert_eq!(heard, [1, 3, 2, -3]);
}

#[test]
fn case_19_the_picture_is_continuous_through_two_corrections() {
    let mut quiet_frames = 0;
    for seed in 0..8 {
        let mut sim = Setup {
            seed,
            ..setup(LinkProfile::new(100 * MS), nothing)
        }
        .start();
        sim.seat(0).frame = SECOND / 144;
        sim.input(3.0, false);
        let mut frames = Vec::new();
        for duration in [50 * MS, 2 * SECOND] {
            sim.shove(|ship| ship.pos.y += 1.0);
            frames.extend(sim.film(duration, |sim| {
                let steps = std::mem::take(&mut sim.seat(0).game.steps);
                quiet_frames += usize::from(!steps.is_empty() && steps.iter().all(|step| step.1));
                Some(sim.drawn_ship().pos.y)
            }));
        }
        assert!(largest_step(&frames) < 0.1, "{}", largest_step(&frames));
        assert_eq!((frames[0], *frames.last().unwrap()), (0.0, 2.0));
    }
    assert!(
        quiet_frames > 0,
        "no correction came in a frame without a tick"
    );
}

#[test]
fn case_20_a_contradiction_with_a_full_window() {
    for lost in 3..12 {
        let mut sim = Setup {
            client: ClientConfig::new().prediction(8),
            ..setup(LinkProfile::new(100 * MS), nothing)
        }
        .start();
        sim.input(3.0, false);
        sim.seat(0).down.lose_next(lost);
        sim.shove(|ship| ship.pos.y = 5.0);
        sim.run(SECOND).unwrap();
        sim.input(0.0, false);
        sim.run(3 * SECOND).unwrap();
        assert!(lost < 8 || sim.client(0).stats().overwritten_ticks > 0);
        assert_eq!(sim.true_ship().pos.y, 5.0);
        assert_same_world(&sim, 0);
    }
}

#[test]
fn case_21_a_thousand_movers_in_small_packets() {
    let wander: Extra = |world| {
        world.each(|world, id, rock: &mut Rock| {
            rock.pos += Vec2::new(1.0, world.random(id).between(-1.0, 1.0));
            Ok(())
        })
    };
    for budget in [1200, 9600] {
        let mut sim = Setup {
            server: ServerConfig::new().budget(budget),
            ..setup(LinkProfile::LOSSY, wander)
        }
        .start();
        let rocks: Vec<_> = (0..1000).map(|y| sim.rock_at(0.0, y as f32)).collect();
        sim.run(3 * SECOND).unwrap();
        let ages = sim.film(10 * SECOND, |sim| {
            let now = sim.server.world().get::<Rock>(rocks[0]).unwrap().pos.x;
            rocks
                .iter()
                .map(|&id| now - sim.client(0).world().get::<Rock>(id).unwrap().pos.x)
                .reduce(f32::max)
        });
        let stalest = ages.into_iter().fold(0.0, f32::max);
        assert!(
            stalest < if budget == 1200 { 60.0 } else { 10.0 },
            "{stalest} ticks without news"
        );
        assert!((1000..=1200).contains(&sim.seat(0).down.stats().largest));

        // Each packet alone, with all its siblings lost, is accepted and moves something.
        for which in 0..3 {
            sim.seat(0).set_link(LinkProfile::CLEAN).unwrap();
            intercept(&mut sim.seat(0).down);
            let mut packets = Vec::new();
            while packets.is_empty() {
                sim.run(MS).unwrap();
                packets = intercept(&mut sim.seat(0).down);
            }
            let before = sorted(sim.client(0).world().all::<Rock>().unwrap());
            let (drops, clock) = (sim.client(0).stats().drops, sim.client_now());
            sim.client_mut(0)
                .receive(clock, &packets[which % packets.len()])
                .unwrap();
            sim.frame();
            assert_eq!(sim.client(0).stats().drops, drops);
            assert_ne!(sorted(sim.client(0).world().all::<Rock>().unwrap()), before);
        }
    }
}

#[test]
fn case_22_a_later_player_gets_the_whole_world() {
    let setup = setup(LinkProfile::LOSSY, nothing);
    let mut sim = setup.start();
    let rocks: Vec<_> = (0..20).map(|x| sim.rock_at(x as f32, 0.0)).collect();
    sim.run(SECOND).unwrap();
    sim.client_mut(0).close().unwrap();
    sim.run(SECOND).unwrap();
    sim.move_rock(rocks[3], |rock| rock.hp = 9);
    sim.server.world_mut().despawn(rocks[4]).unwrap();
    sim.rock_at(-5.0, 5.0);
    sim.run(5 * SECOND).unwrap();
    let second = setup.add(&mut sim);
    sim.run(2 * SECOND).unwrap();
    assert_eq!(
        (
            sim.client(second).player(),
            sim.client(second).view::<Rock>().count()
        ),
        (Some(Player(0)), 20)
    );
    assert_same_world(&sim, second);
}

#[test]
fn case_23_an_empty_world_can_be_joined() {
    const SCHEMA: Schema = Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE, Rock::SHAPE]);
    let mut sim = Setup {
        schema: SCHEMA,
        rules: Rules {
            spawns_ships: false,
            ..rules(nothing)
        },
        ..setup(LinkProfile::CLEAN, nothing)
    }
    .build();
    assert_eq!(
        sim.events(0, 2 * SECOND, |event| Some(format!("{event:?}"))),
        ["Connected(Player(0))"]
    );
    let rock = sim.rock_at(4.0, 0.0);
    sim.run(200 * MS).unwrap();
    assert_eq!(rock_x(&sim, rock), Some(4.0));
}

#[test]
fn case_24_a_short_buffer_gives_defined_values() {
    for hermite in [false, true] {
        let buffer = SnapshotBuffer::<f32, 4>::new(100);
        let mut buffer = if hermite { buffer.hermite() } else { buffer }.max_extrapolation(100);
        let samples = |buffer: &SnapshotBuffer<f32, 4>| {
            [Micros::MIN, 50, 100, 150, 200, 250, Micros::MAX].map(|time| buffer.sample(time))
        };
        assert_eq!((samples(&buffer), buffer.draw(0)), ([None; 7], None));
        buffer.push(0, 100, 1.0);
        assert_eq!(samples(&buffer), [Some(1.0); 7]);
        buffer.push(0, 200, 3.0);
        buffer.push(0, 200, 9.0);
        assert_eq!(
            samples(&buffer),
            [1.0, 1.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(Some)
        );
    }
}

#[test]
fn case_25_the_default_precision_carries_slow_motion() {
    for (speed, friction) in [(0.1_f32, 1.0_f32), (5.0, 0.98)] {
        let mut server = Server::new(&schema_at(60), ServerConfig::new()).unwrap();
        let id = server
            .world_mut()
            .spawn(&Ship {
                vel: speed,
                ..Ship::default()
            })
            .unwrap();
        let (mut exact, mut exact_speed) = (0.0, f64::from(speed));
        let mut coast = |world: &mut World| {
            exact_speed *= f64::from(friction);
            exact += exact_speed / 60.0;
            world.modify(id, |ship: &mut Ship| {
                ship.vel *= friction;
                ship.pos.x += ship.vel / 60.0;
            })
        };
        let mut at_second = Vec::new();
        for frame in 0..=600 {
            server.update(frame * SECOND / 60 + 1, &mut coast).unwrap();
            at_second
                .extend((frame % 60 == 0).then(|| server.world().get::<Ship>(id).unwrap().pos.x));
        }
        assert!((f64::from(at_second[10]) / exact - 1.0).abs() < 0.02);
        assert!(friction == 1.0 || (at_second[10] - at_second[9]).abs() < 0.01);
    }
}
