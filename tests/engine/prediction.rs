use foretick::parts::Smoothing;

use crate::game::*;

#[test]
fn a_clock_at_twice_the_speed_gets_no_further() {
    let mut sim = Setup {
        clients: 2,
        ..setup(LinkProfile::CLEAN, nothing)
    }
    .build();
    sim.seat(1).clock_speed = 2.0;
    sim.run(2 * SECOND).unwrap();
    (0..2).for_each(|number| {
        sim.client_mut(number)
            .set_input(&Command {
                speed: 6.0,
                ..Command::default()
            })
            .unwrap()
    });
    sim.run(20 * SECOND).unwrap();
    let [honest, fast] = [0, 1].map(|number| {
        sim.server
            .world()
            .get::<Ship>(sim.ship_id(number))
            .unwrap()
            .pos
            .x
    });
    assert!(
        honest > 119.0 && fast > 100.0 && fast <= 120.0 && fast <= honest + 0.21,
        "{honest} and {fast}"
    );
}

#[test]
fn a_misprediction_explains_itself() {
    let mut sim = start(LinkProfile::CLEAN);
    let pick = |event: Event| {
        if let Event::Mispredicted(wrong) = event {
            Some(*wrong)
        } else {
            None
        }
    };
    let tick = sim.server.world().tick() + 1;
    sim.shove(|ship| ship.pos.y = 0.5);
    let [wrong] = sim.events(0, SECOND, pick)[..] else {
        panic!("expected one")
    };
    let ship = sim.ship_id(0);
    assert_eq!(
        wrong.to_string(),
        format!(
            "tick {tick}, {ship}, Ship.pos[1]: predicted 0, was 0.5; the server had that input"
        )
    );

    sim.seat(0).up.lose_next(3);
    sim.input(3.0, false);
    let late = sim.events(0, SECOND, pick)[0];
    assert!(!late.server_had_input && late.place.field == "pos" && late.predicted > late.actual);
}

#[test]
fn a_right_prediction_is_never_replayed() {
    for send_interval in [1, 4] {
        let link = LinkProfile::new(100 * MS);
        let mut sim = Setup {
            server: ServerConfig::new().send_interval(send_interval),
            ..setup(link.clone(), nothing)
        }
        .start();
        sim.seat(0)
            .down
            .set_profile(link.loss(0.2).reordering(0.2))
            .unwrap();
        let (before, mut random) = (sim.client(0).stats().replays, Random::new(3));
        sim.run_with(20 * SECOND, |sim, _| {
            sim.input(random.between(-9.0, 9.0), random.below(9) == 0)
        })
        .unwrap();
        assert_eq!(sim.client(0).stats().replays, before);
        assert!(sim.true_ship().shots > 50);
    }
}

#[test]
fn a_small_difference_is_tolerated_in_motion_and_adopted_at_rest() {
    let mut sim = start(LinkProfile::CLEAN);
    sim.input(3.0, false);
    sim.run(SECOND).unwrap();
    let before = sim.client(0).stats();
    sim.shove(|ship| ship.pos.x += 1.0 / 16_384.0);
    sim.run(SECOND).unwrap();
    assert_eq!(sim.client(0).stats().replays, before.replays);
    sim.input(0.0, false);
    sim.run(SECOND).unwrap();
    assert_eq!(
        (
            sim.client(0).stats().replays,
            sim.client(0).stats().corrections
        ),
        (before.replays + 1, before.corrections)
    );
    assert_same_world(&sim, 0);
}

#[test]
fn smoothing_can_be_limited_or_switched_off() {
    for (smoothing, shove, least_step) in [
        (Smoothing::OFF, 1.0, 1.0),
        (Smoothing::DEFAULT.limits(2.0, 9.0), 5.0, 3.0),
        (Smoothing::DEFAULT.limits(2.0, 9.0), 10.0, 10.0),
    ] {
        let mut sim = start(LinkProfile::CLEAN);
        sim.client_mut(0).set_smoothing(smoothing);
        sim.shove(|ship| ship.pos.y = shove);
        let step = largest_step(&sim.film(SECOND, |sim| Some(sim.drawn_ship().pos.y)));
        assert!((least_step..least_step + 0.3).contains(&step), "{step}");
    }
}

#[test]
fn without_prediction_the_ship_answers_a_round_trip_later() {
    for (predicts, delays) in [(true, 0..70 * MS), (false, 200 * MS..320 * MS)] {
        let mut sim = start(LinkProfile::new(200 * MS));
        sim.client_mut(0).set_prediction(predicts);
        let began = sim.now();
        sim.input(3.0, false);
        let moved = sim.film(SECOND, |sim| {
            (sim.drawn_ship().pos.x > 0.0).then(|| sim.now())
        })[0];
        assert!(delays.contains(&(moved - began)), "{}", moved - began);
        assert!(
            sim.client(0)
                .confirmed::<Ship>(sim.ship_id(0))
                .unwrap()
                .pos
                .x
                < sim.true_ship().pos.x
        );
    }
}

#[test]
fn root_motion_is_predicted_and_replayed_exactly() {
    const CURVES: [Curve; 1] = [Curve::new(
        0.5,
        &[Vec3::new(3.0, 1.0, 0.0), Vec3::new(4.0, 0.0, 0.0)],
    )];
    let dash: Extra = |world| {
        world.controlled(|world, _, ship: &mut Ship, command: &Command| {
            if command.fire {
                ship.dash = RootMotion::start(0, 0.0, 1.0);
            }
            let moved = ship.dash.advance(&CURVES, world.dt());
            ship.pos += Vec2::new(moved.x, moved.y);
            Ok(())
        })
    };
    let mut sim = setup(LinkProfile::new(100 * MS), dash).start();
    sim.seat(0).down.set_profile(ROUGH).unwrap();
    let before = sim.client(0).stats().corrections;
    sim.tap();
    sim.run(2 * SECOND).unwrap();
    assert_eq!(sim.client(0).stats().corrections, before);

    // A knock-back that the server starts costs one correction, and is predicted from there on.
    sim.shove(|ship| ship.dash = RootMotion::start(0, 0.0, -0.5));
    sim.run(3 * SECOND).unwrap();
    assert_eq!(sim.client(0).stats().corrections, before + 1);
    assert!(sim.true_ship().pos.distance(Vec2::new(2.0, 0.0)) < 1e-3);
    assert_same_world(&sim, 0);
}

#[test]
fn statistics_describe_the_link() {
    let mut sim = start(LinkProfile::new(100 * MS).jitter(20 * MS).loss(0.2));
    let all = sim.film(60 * SECOND, |sim| Some(sim.client(0).stats()));
    let mean =
        |figure: fn(&ClientStats) -> f64| all.iter().map(figure).sum::<f64>() / all.len() as f64;
    assert!((mean(|stats| stats.rtt.unwrap() as f64) - 100e3).abs() < 3e3);
    assert!((mean(|stats| stats.loss.into()) - 0.2).abs() < 0.03);
    assert!((3e3..12e3).contains(&mean(|stats| stats.jitter as f64)));
    assert!((5e3..40e3).contains(&mean(|stats| stats.input_lead as f64)));
    assert!((70e3..90e3).contains(&mean(|stats| stats.drawn_delay as f64)));
    assert_eq!(
        sim.client(0).stats().sent.bytes,
        sim.seat(0).up.stats().bytes
    );
    assert!(
        (100 * MS..160 * MS).contains(
            &sim.server
                .player_stats(Player(0))
                .unwrap()
                .ack_delay
                .unwrap()
        )
    );
}

#[test]
fn an_input_missed_between_snapshots_is_named_as_the_cause() {
    let mut sim = Setup {
        server: ServerConfig::new().send_interval(6),
        ..setup(LinkProfile::CLEAN.loss(0.1), nothing)
    }
    .start();
    sim.seat(0).down.set_profile(LinkProfile::CLEAN).unwrap();
    let had_input = sim.film(30 * SECOND, |sim| {
        sim.input((sim.now() % 7) as f32, false);
        sim.client(0).events().find_map(|event| {
            if let Event::Mispredicted(it) = event {
                Some(it.server_had_input)
            } else {
                None
            }
        })
    });
    assert!(had_input.len() > 10 && !had_input.contains(&true));
}
