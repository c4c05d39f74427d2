use crate::game::*;

fn chat(number: i32) -> Chat {
    Chat {
        number,
        about: Entity::NONE,
    }
}

fn number(event: Event) -> Option<i32> {
    if let Event::Message { message, .. } = event {
        message.read::<Chat>().map(|chat| chat.number)
    } else {
        None
    }
}

#[test]
fn ten_thousand_each_way_arrive_once_and_in_order() {
    let mut sim = start(ROUGH.loss(0.25));
    let (mut up, mut down, mut heard) = (0, 0, Vec::new());
    sim.film(60 * SECOND, |sim| {
        while up < 10_000 && sim.client_mut(0).send(&chat(up)).is_ok() {
            up += 1;
        }
        while down < 10_000
            && sim
                .server
                .world_mut()
                .send(To::Player(Player(0)), &chat(down))
                .is_ok()
        {
            down += 1;
        }
        heard.extend(sim.client(0).events().filter_map(number));
        Some(())
    });
    assert!(heard.into_iter().eq(0..10_000));
    assert!(
        sim.game
            .chats
            .iter()
            .map(|(_, number)| *number)
            .eq(0..10_000)
    );
}

#[test]
fn messages_reach_whom_they_are_for() {
    let mut sim = Setup {
        clients: 3,
        ..setup(ROUGH, nothing)
    }
    .start();
    let (second, third) = (sim.client(1).player().unwrap(), sim.ship_id(2));
    for (to, number) in [
        (To::All, 1),
        (To::Player(second), 2),
        (To::Owner(third), 3),
        (To::All, 4),
    ] {
        sim.server.world_mut().send(to, &chat(number)).unwrap();
    }
    let mut heard = [Vec::new(), Vec::new(), Vec::new()];
    sim.run_with(2 * SECOND, |sim, client| {
        heard[client].extend(sim.client(client).events().filter_map(number))
    })
    .unwrap();
    assert_eq!(heard, [vec![1, 4], vec![1, 2, 4], vec![1, 3, 4]]);
}

#[test]
fn a_message_comes_in_step_with_the_state() {
    let announce: Extra = |world| {
        if world.is_server() && world.tick() % 7 == 0 {
            let about = world.spawn(&Rock::default())?;
            world.send(
                To::All,
                &Chat {
                    number: world.tick() as i32,
                    about,
                },
            )?;
        }
        Ok(())
    };
    for send_interval in [1, 3] {
        let mut sim = Setup {
            server: ServerConfig::new().send_interval(send_interval),
            ..setup(ROUGH, announce)
        }
        .start();
        let checked = sim.film(20 * SECOND, |sim| {
            let client = sim.client(0);
            let (tick, chat) = client.events().find_map(|event| match event {
                Event::Message { tick, message, .. } => Some((tick, message.read::<Chat>()?)),
                _ => None,
            })?;
            assert!(tick == chat.number.into() && client.drawn_time()? >= tick * SECOND / 30);
            Some(client.drawn::<Rock>(chat.about).is_some())
        });
        assert!(checked.len() > 70 && checked.iter().all(|&is_there| is_there));
    }
}

#[test]
fn a_full_queue_is_an_error_and_loses_nothing() {
    let (server, client) = (
        ServerConfig::new().message_queue(4),
        ClientConfig::new().message_queue(2),
    );
    let mut sim = Setup {
        server,
        client,
        ..setup(ROUGH, nothing)
    }
    .start();
    let down: Vec<_> = (0..5)
        .map(|number| {
            sim.server
                .world_mut()
                .send(To::Player(Player(0)), &chat(number))
        })
        .collect();
    let up: Vec<_> = (0..3)
        .map(|number| sim.client_mut(0).send(&chat(number)))
        .collect();
    assert_eq!(
        down[4].unwrap_err().to_string(),
        "Chat was not sent: the queue to player 0 is full; send it later"
    );
    assert!(matches!(up[2], Err(Error::QueueFull { player: None, .. })));
    assert_eq!(sim.events(0, 3 * SECOND, number), [0, 1, 2, 3]);
    assert_eq!(sim.game.chats, [(Player(0), 0), (Player(0), 1)]);
}

#[test]
fn a_silent_player_does_not_block_messages_to_all() {
    let mut sim = Setup {
        clients: 2,
        server: ServerConfig::new().message_queue(32),
        ..setup(LinkProfile::CLEAN, nothing)
    }
    .start();
    sim.seat(1)
        .down
        .set_profile(LinkProfile::CLEAN.loss(1.0))
        .unwrap();
    for number in 0..70 {
        sim.server.world_mut().send(To::All, &chat(number)).unwrap();
        sim.run(100 * MS).unwrap();
    }
    assert!(
        matches!(sim.game.left[..], [(_, Disconnect::Backlog)]) && sim.client(0).player().is_some()
    );
}

#[test]
fn a_message_sent_while_joining_waits_for_the_join() {
    let mut sim = setup(ROUGH, nothing).build();
    sim.client_mut(0).send(&chat(7)).unwrap();
    sim.run(2 * SECOND).unwrap();
    assert_eq!(sim.game.chats, [(Player(0), 7)]);
}

#[test]
fn a_slow_or_repeated_join_delivers_a_message_once() {
    for (send_interval, lost, rejoins) in [(60, 0, 0), (1, 45, 1)] {
        let server = ServerConfig::new().send_interval(send_interval);
        let mut sim = Setup {
            server,
            ..setup(LinkProfile::new(100 * MS), nothing)
        }
        .build();
        sim.client_mut(0).send(&chat(7)).unwrap();
        sim.run(90 * MS).unwrap();
        sim.seat(0).down.lose_next(lost);
        sim.run(8 * SECOND).unwrap();
        assert_eq!(
            (&sim.game.chats[..], sim.game.left.len()),
            (&[(Player(0), 7)][..], rejoins)
        );
    }
}

#[test]
fn a_packet_that_goes_wrong_after_its_messages_delivers_none() {
    let mut sim = start(LinkProfile::new(100 * MS));
    sim.frame();
    intercept(&mut sim.seat(0).down);
    (1..4).for_each(|number| sim.server.world_mut().send(To::All, &chat(number)).unwrap());
    let mut heard = Vec::new();
    let hold = |sim: &mut Sim| {
        heard.extend(sim.client(0).events().filter_map(number));
        let now = sim.client_now();
        for packet in intercept(&mut sim.seat(0).down) {
            sim.client_mut(0)
                .receive(now, &[&packet[..], &[0xff; 4]].concat())
                .unwrap();
        }
        Some(())
    };
    sim.film(500 * MS, hold);
    assert!(heard.is_empty() && sim.client(0).stats().drops.malformed > 10);
    assert_eq!(sim.events(0, SECOND, number), [1, 2, 3]);
}
