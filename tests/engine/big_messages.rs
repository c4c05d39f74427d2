//! Messages that are larger than the queues' places.

use crate::game::*;

record! {
    struct Map { level: u8 = integer(0, 99), tiles: Vec<u8> = bytes(2 << 20), story: String = text(5000) }
    struct Scores { all: heapless::Vec<i32, 3000> = integer(0, 9999).list(3000) }
}
const WITH_MAPS: Schema = SCHEMA.messages(&[Chat::SHAPE, Map::SHAPE, Scores::SHAPE]);

fn map(level: u8, bytes: usize) -> Map {
    let mut random = Random::new(level.into());
    Map {
        level,
        tiles: (0..bytes).map(|_| random.below(256) as u8).collect(),
        story: "é".repeat(level.into()),
    }
}

fn map_of(event: Event) -> Option<Map> {
    if let Event::Message { message, .. } = event {
        message.read()
    } else {
        None
    }
}

fn with_maps(link: LinkProfile) -> Setup {
    Setup {
        schema: WITH_MAPS,
        ..setup(link, drift)
    }
}

#[test]
fn a_map_arrives_quickly_and_holds_up_neither_chat_nor_play() {
    for (link, most_time, most_bytes) in [
        (LinkProfile::CLEAN, 3 * SECOND, 1.15),
        (LinkProfile::CLEAN.mtu(508), 3 * SECOND, 1.25),
        (LinkProfile::LOSSY, 5 * SECOND, 1.3),
        (LinkProfile::BURSTY, 10 * SECOND, 1.4),
        (LinkProfile::new(SECOND), 12 * SECOND, 1.3),
        (LinkProfile::CLEAN.bandwidth(256_000), 12 * SECOND, 1.25),
    ] {
        let mut sim = with_maps(link.clone()).start();
        let rock = sim.rock_at(0.0, 0.0);
        sim.run(SECOND + link.rtt).unwrap();
        let (began, bytes) = (sim.now(), sim.seat(0).down.stats().bytes);
        sim.server
            .world_mut()
            .send(To::Player(Player(0)), &map(3, 200_000))
            .unwrap();
        sim.server
            .world_mut()
            .send(To::Player(Player(0)), &Chat::default())
            .unwrap();
        let (mut chat_at, mut heard, mut shown) = (None, None, Vec::new());
        while heard.is_none() && sim.now() < began + most_time {
            sim.frame();
            heard = sim.client(0).events().find_map(map_of);
            let has_message = sim
                .client(0)
                .events()
                .any(|event| matches!(event, Event::Message { .. }));
            chat_at = chat_at.or(has_message.then_some(sim.now() - began));
            shown.extend(
                sim.client(0)
                    .progress()
                    .map(|it| (it.name, it.total, it.received)),
            );
            let behind =
                sim.server.world().get::<Rock>(rock).unwrap().pos.x - rock_x(&sim, rock).unwrap();
            assert!(behind < 3.0, "snapshots do not flow on {link:?}");
        }
        assert!(
            heard == Some(map(3, 200_000)),
            "{:?} on {link:?}",
            shown.last()
        );
        assert!(
            chat_at.unwrap() < link.rtt + 300 * MS,
            "{chat_at:?} on {link:?}"
        );
        assert!(
            shown.len() > 10
                && shown.is_sorted_by_key(|it| it.2)
                && sim.client(0).progress().is_none()
        );
        assert!(
            shown
                .iter()
                .all(|&(name, total, _)| name == "Map" && (200_000..200_020).contains(&total))
        );
        let spent = (sim.seat(0).down.stats().bytes - bytes) as f64 / 200_000.0;
        assert!(spent < most_bytes, "{spent} times its size on {link:?}");
    }
}

#[derive(Clone, Default)]
struct Collector(Vec<(Player, Map)>);

impl Game for Collector {
    fn step(&mut self, _: &mut World) -> Result<(), Error> {
        Ok(())
    }

    fn on_message(&mut self, _: &mut World, player: Player, message: Payload) -> Result<(), Error> {
        Ok(self.0.extend(message.read().map(|map| (player, map))))
    }
}

#[test]
fn clients_take_turns_in_the_memory_that_the_server_has() {
    let config = ServerConfig::new()
        .message_limit(64 << 10)
        .message_memory(0);
    let mut sim = Match::new(
        Server::new(&WITH_MAPS, config).unwrap(),
        Collector::default(),
        1,
    );
    let maps = [map(1, 60_000), map(2, 0), map(3, 60_000), map(4, 9)];
    for _ in 0..5 {
        let mut client = Client::new(&WITH_MAPS, ClientConfig::new()).unwrap();
        maps.iter().for_each(|map| client.send(map).unwrap());
        sim.join(client, Collector::default(), ROUGH).unwrap();
    }
    let mut most_at_once = 0;
    sim.run_with(60 * SECOND, |sim, _| {
        let large = (0..5)
            .filter_map(|seat| sim.server.progress(Player(seat)))
            .filter(|it| it.total > 60_000);
        most_at_once = large.count().max(most_at_once);
    })
    .unwrap();
    assert!((2..=3).contains(&most_at_once), "{most_at_once}");
    for player in (0..5).map(Player) {
        assert!(
            sim.game
                .0
                .iter()
                .filter(|it| it.0 == player)
                .map(|it| &it.1)
                .eq(&maps),
            "{player}"
        );
    }
}

#[test]
fn memory_is_not_paid_for_each_player_and_a_map_for_all_is_kept_once() {
    let config = ServerConfig::new().message_limit(1 << 20);
    let growth = |schema: &Schema| {
        Server::words(schema, &config.players(64)) - Server::words(schema, &config.players(32))
    };
    assert!(8 * (growth(&WITH_MAPS) - growth(&SCHEMA)) / 32 < 16_000);

    let server = ServerConfig::new().message_limit(100_000).message_memory(0);
    let mut sim = Setup {
        clients: 8,
        server,
        ..with_maps(LinkProfile::CLEAN)
    }
    .start();
    (0..8).for_each(|seat| {
        sim.server
            .world_mut()
            .send(To::Player(Player(seat)), &map(1, 99_000))
            .unwrap()
    });
    sim.server
        .world_mut()
        .send(To::All, &map(2, 99_000))
        .unwrap();
    let refused = sim.server.world_mut().send(To::All, &map(3, 99_000));
    assert!(matches!(refused, Err(Error::QueueFull { .. })));
    assert!(sim.events(7, 5 * SECOND, map_of) == [map(1, 99_000), map(2, 99_000)]);
    sim.server
        .world_mut()
        .send(To::All, &map(3, 99_000))
        .unwrap();
}

#[test]
fn a_message_past_either_limit_is_refused_at_the_sender() {
    let refusal = |result: Result<(), Error>| result.unwrap_err().to_string();
    let mut sim = with_maps(LinkProfile::CLEAN).start();
    let too_large = "Map was not sent: it has 1048577 bytes, and the limit is 1048576; raise the message limit on both sides";
    assert_eq!(
        refusal(sim.server.world_mut().send(To::All, &map(0, (1 << 20) + 1))),
        too_large
    );
    assert_eq!(
        refusal(sim.client_mut(0).send(&map(0, (1 << 20) + 1))),
        too_large
    );
    let wordy = Map {
        story: "a".repeat(5001),
        ..Map::default()
    };
    assert_eq!(
        sim.client_mut(0).send(&wordy),
        Err(Error::TooLong {
            bytes: 5001,
            capacity: 5000
        })
    );
    sim.server
        .world_mut()
        .send(To::All, &map(0, 1 << 20))
        .unwrap();
    assert!(sim.events(0, 8 * SECOND, map_of) == [map(0, 1 << 20)]);

    let (server, client) = (
        ServerConfig::new().message_limit(8192),
        ClientConfig::new().message_limit(8192),
    );
    let too_large = "Map was not sent: it has 9000 bytes, and the limit is 8192; raise the message limit on both sides";
    let mut sim = Setup {
        client,
        ..with_maps(LinkProfile::CLEAN)
    }
    .start();
    assert_eq!(
        refusal(
            sim.server
                .world_mut()
                .send(To::Player(Player(0)), &map(0, 9000))
        ),
        too_large
    );
    let mut sim = Setup {
        server,
        ..with_maps(LinkProfile::CLEAN)
    }
    .build();
    sim.client_mut(0).send(&map(0, 9000)).unwrap();
    assert_eq!(refusal(sim.run(SECOND)), too_large);
    assert_eq!(refusal(sim.client_mut(0).send(&map(0, 9000))), too_large);
    sim.run(SECOND).unwrap();
}

#[test]
fn many_small_ones_keep_their_order_and_come_before_a_kick() {
    let mut sim = with_maps(ROUGH).start();
    let sent: Vec<_> = (0..100)
        .map(|len| Scores {
            all: (0..len).collect(),
        })
        .collect();
    let bytes = sim.seat(0).down.stats().bytes;
    sent.iter()
        .for_each(|scores| sim.server.world_mut().send(To::All, scores).unwrap());
    sim.server.kick(Player(0)).unwrap();
    let heard = sim.events(0, 10 * SECOND, |event| match event {
        Event::Message { message, .. } => Some(message.read::<Scores>()),
        Event::Disconnected(_) => Some(None),
        _ => None,
    });
    assert!(
        heard
            .into_iter()
            .eq(sent.into_iter().map(Some).chain([None]))
    );
    let spent = sim.seat(0).down.stats().bytes - bytes;
    let if_full = 100 * 3000 * 14 / 8;
    assert!(spent < if_full / 10, "{spent}");
}

#[test]
fn a_player_who_falls_far_behind_is_dropped_before_they_fill_the_memory() {
    let server = ServerConfig::new()
        .message_limit(20_000)
        .message_memory(400_000);
    let mut sim = Setup {
        clients: 2,
        server,
        ..with_maps(LinkProfile::CLEAN)
    }
    .start();
    sim.seat(1)
        .set_link(LinkProfile::CLEAN.bandwidth(20_000))
        .unwrap();
    for level in 0..40 {
        sim.server
            .world_mut()
            .send(To::All, &map(level, 19_000))
            .unwrap();
        assert_eq!(sim.events(0, SECOND, map_of).len(), 1);
    }
    assert!(matches!(sim.game.left[..], [(_, Disconnect::Backlog)]));
}
