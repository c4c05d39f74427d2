use crate::game::*;

#[test]
fn leaving_kicking_and_closing_are_told_to_both_sides() {
    let mut sim = Setup {
        clients: 3,
        ..setup(LinkProfile::LOSSY, nothing)
    }
    .start();
    let players = [0, 1, 2].map(|number| sim.client(number).player().unwrap());
    sim.client_mut(0).close().unwrap();
    sim.run(SECOND).unwrap();
    sim.server.kick(players[1]).unwrap();
    sim.run(SECOND).unwrap();
    assert_eq!(
        sim.client(2).view::<Ship>().count(),
        1,
        "what they owned is despawned"
    );
    sim.server.close().unwrap();
    sim.run(SECOND).unwrap();
    let reasons = [
        Disconnect::Left,
        Disconnect::Kicked,
        Disconnect::ServerClosed,
    ];
    assert_eq!(
        [0, 1, 2].map(|number| sim.client(number).status()),
        reasons.map(Status::Disconnected)
    );
    assert_eq!(
        sim.game.left,
        players.into_iter().zip(reasons).collect::<Vec<_>>()
    );
}

#[test]
fn silence_times_out_on_both_sides() {
    let mut sim = start(LinkProfile::CLEAN);
    sim.seat(0).set_link(LinkProfile::CLEAN.loss(1.0)).unwrap();
    sim.run(9 * SECOND).unwrap();
    assert!(sim.client(0).player().is_some() && sim.game.left.is_empty());
    sim.run(2 * SECOND).unwrap();
    assert_eq!(
        sim.client(0).status(),
        Status::Disconnected(Disconnect::TimedOut)
    );
    assert_eq!(
        (&sim.game.left[..], sim.server.player(Peer(0))),
        (&[(Player(0), Disconnect::TimedOut)][..], None)
    );
}

#[test]
fn a_client_that_restarts_takes_its_own_place() {
    let mut sim = start(LinkProfile::LOSSY);
    sim.shove(|ship| ship.pos.y = 3.0);
    sim.seat(0).client = Client::new(&SCHEMA, ClientConfig::new()).unwrap();
    sim.run(2 * SECOND).unwrap();
    assert_eq!(
        (&sim.game.left[..], sim.true_ship()),
        (&[(Player(0), Disconnect::Replaced)][..], Ship::default())
    );
    assert_same_world(&sim, 0);
}

#[test]
fn a_full_server_says_so() {
    let setup = Setup {
        server: ServerConfig::new().players(1),
        ..setup(LinkProfile::CLEAN, nothing)
    };
    let mut sim = setup.start();
    setup.add(&mut sim);
    assert_eq!(sim.run(SECOND), Err(Error::Refused(Disconnect::ServerFull)));
    sim.run(SECOND).unwrap();
}

#[test]
fn a_seat_that_was_just_left_does_not_make_a_server_full() {
    let setup = Setup {
        server: ServerConfig::new().players(1),
        ..setup(LinkProfile::PERFECT, nothing)
    };
    let mut sim = setup.start();
    sim.client_mut(0).close().unwrap();
    sim.server.peer_left(sim.server.peer(Player(0)).unwrap());
    setup.add(&mut sim);
    sim.run(SECOND).unwrap();
    assert_eq!(sim.client(1).player(), Some(Player(0)));
}

#[test]
fn another_schema_is_refused_by_name() {
    let mut sim = start(LinkProfile::CLEAN);
    sim.join(
        Client::new(&schema_at(60), ClientConfig::new()).unwrap(),
        rules(nothing),
        LinkProfile::CLEAN,
    )
    .unwrap();
    let error = sim.run(SECOND).unwrap_err();
    let (client, server) = (schema_at(60).hash().unwrap(), SCHEMA.hash().unwrap());
    assert_eq!(
        error,
        Error::Refused(Disconnect::SchemaMismatch { client, server })
    );
    assert!(error.to_string().contains("schema mismatch"));
}

#[test]
fn another_protocol_version_is_refused_by_name() {
    let mut sim = setup(LinkProfile::CLEAN, nothing).build();
    sim.frame();
    let mut hello = intercept(&mut sim.seat(0).up).remove(0);
    hello[2] += 1;
    sim.seat(0).up.send(0, &hello);
    let error = sim.run(90 * MS).unwrap_err();
    assert!(matches!(
        error,
        Error::Refused(Disconnect::VersionMismatch {
            server: PROTOCOL_VERSION,
            ..
        })
    ));
    assert!(error.to_string().contains("protocol version mismatch"));
}

/// The bytes are what release 0.1 sends, which speaks version 1.
#[test]
fn a_peer_of_an_earlier_release_is_refused_by_name_either_way_round() {
    const HELLO: [u8; 32] = *b"\x00\x10\x01\x00\x7c\x7c\x30\x00\x01\xec\x98\x3b\xfd\x06\x5a\x9d\
                               \x38\x40\xff\xff\xb0\x04\x00\x10\x10\x05\x90\x01\x00\x00\x00\x00";
    let refusal = |nonce: &[u8], version: u16| {
        let reason = 14 | u32::from(version) << 4;
        [&[0x00, 0x30], nonce, &reason.to_le_bytes()[..3]].concat()
    };
    let mut buffer = [0; DEFAULT_PACKET_LIMIT];

    let mut server = Server::new(&SCHEMA, ServerConfig::new()).unwrap();
    server.receive(0, Peer(1), &HELLO).unwrap();
    let (_, answer) = server.poll_packet(&mut buffer).unwrap().unwrap();
    assert_eq!(answer, refusal(&HELLO[4..8], PROTOCOL_VERSION));

    let mut client = Client::new(&SCHEMA, ClientConfig::new()).unwrap();
    client.update(0, &mut nothing).unwrap();
    let hello = client.poll_packet(&mut buffer).unwrap().unwrap();
    assert_eq!(
        hello[..4],
        [[0x00, 0x10], PROTOCOL_VERSION.to_le_bytes()].concat()
    );
    client.receive(MS, &refusal(&hello[4..8], 1)).unwrap();
    let mismatch = Disconnect::VersionMismatch {
        client: PROTOCOL_VERSION,
        server: 1,
    };
    assert_eq!(
        client.update(MS, &mut nothing),
        Err(Error::Refused(mismatch))
    );
}

#[test]
fn a_stalled_server_is_followed_when_it_goes_on() {
    // At 240 Hz, the stall is longer than the ticks on the wire can tell.
    [30, 240].into_iter().for_each(stall_the_server);
}

fn stall_the_server(rate: u32) {
    let schema = schema_at(rate);
    let (mut server, mut client) = (
        Server::new(&schema, ServerConfig::new()).unwrap(),
        Client::new(&schema, ClientConfig::new()).unwrap(),
    );
    let (mut game, mut buffer, mut missed) = (rules(nothing), [0; 1200], 0);
    for now in (0..16_000).map(|frame| frame * MS) {
        if !(2 * SECOND..11 * SECOND).contains(&now) {
            server.update(now, &mut game).unwrap();
            while let Some((_, packet)) = server.poll_packet(&mut buffer).unwrap() {
                client.receive(now, packet).unwrap();
            }
        }
        client.update(now, &mut game).unwrap();
        while let Some(packet) = client.poll_packet(&mut buffer).unwrap() {
            server.receive(now, Peer(0), packet).unwrap();
        }
        if now == 13 * SECOND {
            missed = client.stats().missed_inputs;
        }
    }
    assert!(server.stats().skipped_ticks > 100);
    assert_eq!(client.stats().missed_inputs, missed);
    assert!((0..3).contains(&(client.world().tick() - server.world().tick())));
    assert!(client.stats().drawn_delay < 50 * MS);
}

#[test]
fn a_small_client_in_fixed_storage_plays_on_a_server_in_fixed_storage() {
    const SERVER: ServerConfig = ServerConfig::new()
        .players(2)
        .history(8)
        .max_rewind(0)
        .message_queue(4);
    const CLIENT: ClientConfig = ClientConfig::new()
        .history(4)
        .view(5)
        .spawns(2)
        .prediction(8)
        .predicted_values(32)
        .packet_limit(200);
    let (mut server_block, mut client_block) = (
        vec![7; Server::words(&SCHEMA, &SERVER)],
        [7; Client::words(&SCHEMA, &CLIENT)],
    );
    let needed = client_block.len();
    let too_small = Client::new_in(&SCHEMA, CLIENT, &mut client_block[1..]).err();
    assert_eq!(
        too_small,
        Some(Error::StorageTooSmall {
            needed,
            given: needed - 1
        })
    );

    let mut seats: [Seat; 2] = Default::default();
    let mut server = Server::new_in(&SCHEMA, SERVER, &mut server_block, &mut seats).unwrap();
    let mut client = Client::new_in(&SCHEMA, CLIENT, &mut client_block).unwrap();
    (0..50).for_each(|_| _ = server.world_mut().spawn(&Rock::default()).unwrap());
    let (mut game, mut buffer) = (rules(drift), [0; 1200]);
    for now in (0..200).map(|frame| frame * 10 * MS) {
        server.update(now, &mut game).unwrap();
        while let Some((_, packet)) = server.poll_packet(&mut buffer).unwrap() {
            assert!(packet.len() <= 200);
            client.receive(now, packet).unwrap();
        }
        client.update(now, &mut game).unwrap();
        while let Some(packet) = client.poll_packet(&mut buffer).unwrap() {
            server.receive(now, Peer(9), packet).unwrap();
        }
    }
    assert_eq!(
        (
            client.mine::<Ship>().count(),
            client
                .view::<Rock>()
                .filter(|(_, rock)| rock.pos.x > 5.0)
                .count()
        ),
        (1, 5)
    );
}

#[test]
fn a_match_runs_over_udp_on_loopback() {
    let mut listener = udp::ServerSocket::bind("127.0.0.1:0").unwrap();
    let mut socket = udp::ClientSocket::connect(listener.local_addr().unwrap()).unwrap();
    let (mut server, mut client) = (
        Server::new(&SCHEMA, ServerConfig::new()).unwrap(),
        Client::new(&SCHEMA, ClientConfig::new()).unwrap(),
    );
    let mut game = rules(nothing);
    client
        .set_input(&Command {
            speed: 30.0,
            ..Command::default()
        })
        .unwrap();
    let has_moved = (0..300).any(|_| {
        socket.update(&mut client, &mut game).unwrap();
        listener.tick(&mut server, &mut game).unwrap();
        client
            .mine::<Ship>()
            .any(|(id, _)| client.confirmed::<Ship>(id).unwrap().pos.x >= 3.0)
    });
    assert!(has_moved);
}

#[test]
fn a_late_goodbye_from_the_last_session_does_not_end_the_next_join() {
    for late in (0..200).step_by(10) {
        let mut sim = setup(LinkProfile::new(100 * MS), nothing).build();
        sim.run(SECOND).unwrap();
        sim.client_mut(0).close().unwrap();
        sim.frame();
        let goodbye = intercept(&mut sim.seat(0).up).pop().unwrap();
        sim.client_mut(0).reconnect().unwrap();
        sim.run(late * MS).unwrap();
        sim.server.receive(sim.now(), Peer(0), &goodbye).unwrap();
        sim.run(3 * SECOND).unwrap();
        assert_eq!(
            sim.client(0).status(),
            Status::Connected(Player(0)),
            "{late} ms late"
        );
    }
}

#[test]
fn a_kept_player_outlasts_silence_and_a_new_client_and_leaves_when_told() {
    let mut sim = setup(LinkProfile::LOSSY, nothing).build();
    sim.run(SECOND).unwrap();
    sim.server.keep_seat(Peer(0));
    let ship = sim.ship_id(0);
    let x = |sim: &sim::Match<_>| sim.server.world().get::<Ship>(ship).unwrap().pos.x;
    for silence in [0, 30 * SECOND] {
        sim.input(1.0, false);
        sim.run(SECOND).unwrap();
        sim.seat(0).next_frame = sim.now() + silence;
        sim.run(silence / 2).unwrap();
        let stopped_at = x(&sim);
        sim.run(silence / 2).unwrap();
        assert_eq!(x(&sim), stopped_at, "a player who is away has no input");

        sim.seat(0).client = Client::new(&SCHEMA, ClientConfig::new()).unwrap();
        sim.run(2 * SECOND).unwrap();
        assert_eq!(sim.ship_id(0), ship);
        assert_same_world(&sim, 0);
    }
    sim.seat(0).next_frame = Micros::MAX;
    sim.run(30 * SECOND).unwrap();
    assert!(sim.game.left.is_empty());
    sim.server.peer_left(Peer(0));
    sim.run(SECOND).unwrap();
    assert_eq!(
        (
            sim.game.left.len(),
            sim.server.world().contains(ship),
            sim.server.player(Peer(0))
        ),
        (1, false, None)
    );
}
