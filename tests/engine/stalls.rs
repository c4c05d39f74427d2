//! A player who falls silent, and sides that stand still.

use crate::game::*;

#[test]
fn a_silent_players_input_is_let_go_but_for_their_aim() {
    let aim: Extra = |world| {
        world.controlled(|_, _, ship: &mut Ship, command: &Command| {
            ship.yaw = command.aim;
            Ok(())
        })
    };
    for hold in [500 * MS, 2 * SECOND] {
        let mut sim = Setup {
            server: ServerConfig::new().input_timeout(hold),
            ..setup(LinkProfile::CLEAN, aim)
        }
        .start();
        let running = Command {
            speed: 1.0,
            aim: 1.0,
            fire: false,
        };
        sim.client_mut(0).set_input(&running).unwrap();
        sim.run(SECOND).unwrap();
        let before = sim.true_ship();
        sim.seat(0)
            .up
            .set_profile(LinkProfile::CLEAN.loss(1.0))
            .unwrap();
        sim.client_mut(0)
            .set_input(&Command {
                fire: true,
                ..running
            })
            .unwrap();
        sim.run(4 * SECOND).unwrap();
        let after = sim.true_ship();
        assert!(
            (after.pos.x - before.pos.x - hold as f32 / 1e6).abs() < 0.15
                && after.yaw == before.yaw
        );
        sim.seat(0).up.set_profile(LinkProfile::CLEAN).unwrap();
        sim.run(2 * SECOND).unwrap();
        assert!(sim.true_ship().shots == 0 && sim.true_ship().pos.x > after.pos.x + 1.5);
    }
}

#[test]
fn a_game_in_one_process_goes_on_after_any_pause() {
    for (tick_rate, pause) in [(30, 2), (30, 15), (30, 400), (240, 60), (60, 86_400)] {
        for client_first in [false, true] {
            let schema = schema_at(tick_rate);
            let mut server = Server::new(&schema, ServerConfig::new()).unwrap();
            let mut client = Client::new(&schema, ClientConfig::new()).unwrap();
            let (mut game, mut buffer) = (rules(nothing), [0; 1200]);
            let mut path = Vec::new();
            client
                .set_input(&Command {
                    speed: 1.0,
                    ..Command::default()
                })
                .unwrap();
            for frame in 0..360 {
                let now = frame * SECOND / 60 + if frame < 180 { 0 } else { pause * SECOND };
                for is_client in [client_first, !client_first] {
                    if is_client {
                        client.update(now, &mut game).unwrap();
                        while let Some(packet) = client.poll_packet(&mut buffer).unwrap() {
                            server.receive(now, Peer(0), packet).unwrap();
                        }
                    } else {
                        server.update(now, &mut game).unwrap();
                        while let Some((_, packet)) = server.poll_packet(&mut buffer).unwrap() {
                            client.receive(now, packet).unwrap();
                        }
                    }
                }
                path.extend(client.mine::<Ship>().map(|(_, ship)| ship.pos.x));
            }
            let (name, last) = (
                format!("{pause} s at {tick_rate} Hz, {client_first}"),
                path[path.len() - 1],
            );
            assert!(client.player().is_some() && game.left.is_empty(), "{name}");
            assert!(
                (5.5..6.5).contains(&last) && largest_step(&path) < 0.4,
                "{name}: {last}, {}",
                largest_step(&path)
            );
            assert!(
                client.stats().drawn_delay < 100 * MS && client.stats().input_lead > 0,
                "{name}: {:?}",
                client.stats()
            );
        }
    }
}

#[test]
fn packets_that_waited_for_a_stalled_client_are_not_jitter() {
    for tick_rate in [10, 60] {
        let mut sim = Setup {
            schema: schema_at(tick_rate),
            ..setup(LinkProfile::CLEAN, nothing)
        }
        .start();
        let usual = sim.client(0).stats();
        sim.frame();
        sim.seat(0).next_frame += 250 * MS;
        sim.run(250 * MS).unwrap();
        // They are all read at once, and stamped then, as from a socket's buffer.
        let (now, own_now) = (sim.now(), sim.client_now());
        while let Some(packet) = sim
            .seat(0)
            .down
            .receive(now)
            .map(|(_, packet)| packet.to_vec())
        {
            sim.client_mut(0).receive(own_now, &packet).unwrap();
        }
        let worst = sim
            .film(3 * SECOND, |sim| Some(sim.client(0).stats().drawn_delay))
            .into_iter()
            .max()
            .unwrap();
        assert!(
            worst < usual.drawn_delay + 10 * MS,
            "{worst} after {}",
            usual.drawn_delay
        );
    }
}
