//! Pauses, slow motion and fast forward.

use crate::game::*;

#[test]
fn clients_follow_with_no_correction_and_no_hitch() {
    for (rtt, send_interval) in [(20, 1), (150, 1), (300, 2)] {
        let link = LinkProfile::new(rtt * MS).jitter(3 * MS);
        let server = ServerConfig::new().send_interval(send_interval);
        let mut sim = Setup {
            clients: 2,
            server,
            ..setup(link, drift)
        }
        .start();
        let rock = sim.rock_at(0.0, 0.0);
        sim.input(3.0, false);
        sim.run(2 * SECOND).unwrap();
        let mut last = 1.0_f32;
        for scale in [0.0, 1.0, 0.25, 4.0, 0.0, 2.0, 1.0] {
            sim.server.set_time_scale(scale).unwrap();
            let mut troubles = 0;
            let path = sim.film(4 * SECOND, |sim| {
                troubles += sim
                    .client(0)
                    .events()
                    .filter(|it| matches!(it, Event::Mispredicted(_) | Event::Resynced))
                    .count();
                Some([sim.drawn_ship().pos.x, rock_x(sim, rock).unwrap()])
            });
            assert_eq!(troubles, 0, "to {scale} at {rtt} ms");
            for which in 0..2 {
                let speeds: Vec<_> = path
                    .windows(2)
                    .map(|it| (it[1][which] - it[0][which]) * 20.0)
                    .collect();
                let slack = 0.25 * last.max(scale);
                let within = last.min(scale) - slack..=last.max(scale) + slack;
                let hitches: Vec<_> = speeds
                    .iter()
                    .enumerate()
                    .filter(|it| !within.contains(it.1))
                    .collect();
                assert!(
                    hitches.is_empty(),
                    "{which} to {scale} at {rtt} ms: {hitches:?}"
                );
                let settled = speeds[speeds.len() - 60..].iter().sum::<f32>() / 60.0;
                assert!(
                    (settled - scale).abs() <= 0.06 * scale,
                    "{settled} for {scale} at {rtt} ms"
                );
            }
            last = scale;
        }
    }
}

#[test]
fn during_a_pause_messages_flow_players_come_and_go_and_presses_are_dropped() {
    let setup = Setup {
        clients: 2,
        ..setup(ROUGH, drift)
    };
    let mut sim = setup.start();
    let rock = sim.rock_at(0.0, 0.0);
    sim.server.set_time_scale(0.0).unwrap();
    sim.run(SECOND).unwrap();
    let (tick, steps) = (sim.server.world().tick(), sim.game.steps.len());
    for _ in 0..5 {
        sim.tap();
        sim.run(100 * MS).unwrap();
    }
    sim.client_mut(0).send(&Chat::default()).unwrap();
    let leaver = sim.client(1).player().unwrap();
    sim.client_mut(1).close().unwrap();
    let late = setup.add(&mut sim);
    sim.run(60 * SECOND).unwrap();
    assert_eq!(
        (sim.server.world().tick(), sim.game.steps.len()),
        (tick, steps)
    );
    assert_eq!(
        (sim.game.chats.len(), &sim.game.left[..]),
        (1, &[(leaver, Disconnect::Left)][..])
    );
    for number in [0, late] {
        assert!(sim.client(number).world().is_paused());
        assert_eq!(sim.client(number).world().tick(), tick);
        assert_same_world(&sim, number);
    }
    let x = rock_x(&sim, rock);
    sim.server.set_time_scale(1.0).unwrap();
    sim.run(2 * SECOND).unwrap();
    assert_eq!(sim.game.steps[steps].0, tick + 1);
    assert!(sim.true_ship().shots == 0 && rock_x(&sim, rock) > x);
    assert!(
        sim.server.set_time_scale(4.5).is_err() && sim.server.set_time_scale(f32::NAN).is_err()
    );
}

#[test]
fn a_recording_plays_it_back_as_it_was() {
    let mut sim = Match::new(
        Server::recorded(&SCHEMA, ServerConfig::new()).unwrap(),
        rules(drift),
        1,
    );
    let rock = sim.rock_at(0.0, 0.0);
    let mut truth = Vec::new();
    for scale in [1.0, 0.0, 0.5, 3.0, 1.0] {
        sim.server.set_time_scale(scale).unwrap();
        for _ in 0..2 {
            sim.run(SECOND).unwrap();
            truth.push(sim.server.world().get::<Rock>(rock).unwrap().pos.x);
        }
    }
    sim.server.close().unwrap();
    let mut file = Vec::new();
    sim.server
        .write_recording(|bytes| std::io::Write::write_all(&mut file, bytes))
        .unwrap();
    let recording = Recording::new(file).unwrap();
    assert_eq!(
        rerun(&SCHEMA, recording.clone(), &mut rules(drift)),
        Ok(None)
    );
    let mut playback = Playback::new(&SCHEMA, recording).unwrap();
    playback.advance(0).unwrap();
    for wanted in truth {
        (0..50).for_each(|_| playback.advance(20 * MS).unwrap());
        let shown = playback.client().drawn::<Rock>(rock).unwrap().pos.x;
        assert!((shown - wanted).abs() < 0.35, "{shown} for {wanted}");
    }
}

#[test]
fn every_input_is_in_time_through_a_change() {
    for rtt in [20, 150] {
        let mut sim = start(LinkProfile::new(rtt * MS).jitter(3 * MS));
        let missed = [0.0, 1.0, 0.25, 4.0, 0.0, 2.0, 0.1, 1.0].map(|scale| {
            let before = sim.client(0).stats().missed_inputs;
            sim.server.set_time_scale(scale).unwrap();
            sim.run(4 * SECOND).unwrap();
            sim.client(0).stats().missed_inputs - before
        });
        assert_eq!(missed, [0; 8], "at {rtt} ms");
    }
}
