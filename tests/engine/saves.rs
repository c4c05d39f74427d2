//! Saving, restoring, forking and handing over.

use crate::game::*;

record! {
    struct Order { push: Vec2 = vec2().range(-1.0, 1.0), fire: bool = button(), grab: Trigger = trigger(), turn: f32 = real().range(-1.0, 1.0).summed() }
    struct Pawn {
        pos: Vec2 = vec2().position(),
        turned: f32 = real(),
        grabs: i32 = integer(-9999, 9999),
        luck: u32 = uint32().audience(Audience::Server),
        bag: heapless::Vec<Entity, 4> = entity().list(4),
        rival: Option<Player> = player(),
    }
    struct Crate { pos: Vec2 = vec2().position(), life: u8 = integer(0, 99).default(40.0) }
    struct Tally { heard: i32 = integer(0, i32::MAX), ticks: i32 = integer(0, i32::MAX).default(5.0) }
    struct Note { number: i32 = integer(0, i32::MAX) }
    struct Tome { text: String = text(20_000) }
}

const GAME: Schema = Schema::new(30, Order::SHAPE)
    .entities(&[
        Pawn::SHAPE.capacity(8),
        Crate::SHAPE.capacity(24).attachable(),
    ])
    .singletons(&[Tally::SHAPE])
    .messages(&[Note::SHAPE, Tome::SHAPE]);

/// Uses all that a save must hold, and notes what its hooks hear.
#[derive(Default, Clone)]
struct Busy(Vec<String>);

impl Game for Busy {
    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.controlled(|world, id, pawn: &mut Pawn, order: &Order| {
            let owner = world.owner(id).unwrap();
            pawn.pos +=
                order.push * (1.0 + f32::from(world.team(owner).unwrap_or(None).unwrap_or(0)));
            pawn.turned += order.turn;
            pawn.grabs += 2 * i32::from(order.grab.pressed) - i32::from(order.grab.released);
            if order.fire
                && let Ok(made) = world.spawn_for(
                    owner,
                    &Crate {
                        pos: pawn.pos,
                        ..Crate::default()
                    },
                )
            {
                if world.random(id).below(2) == 0 {
                    world.attach(made, id)?;
                }
                if pawn.bag.push(made).is_err() {
                    pawn.bag.remove(0);
                }
            }
            Ok(())
        })?;
        // Each one's life depends on the order of the visits.
        let mut turn = 0;
        world.each(|world, id, it: &mut Crate| {
            turn += 1;
            it.life = it.life.saturating_sub(1 + turn % 3);
            if it.life == 0 {
                world.despawn(id)
            } else {
                Ok(())
            }
        })?;
        world.each(|_, _, tally: &mut Tally| Ok(tally.ticks += 1))
    }

    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        self.0.push(format!("{} {player} joins", world.tick()));
        let luck = world.secret_random()?.next_u64() as u32;
        world.set_team(player, Some((luck % 3) as u8))?;
        let rival = world.players().next();
        world
            .spawn_for(
                player,
                &Pawn {
                    luck,
                    rival,
                    ..Pawn::default()
                },
            )
            .map(drop)
    }

    fn on_leave(
        &mut self,
        world: &mut World,
        player: Player,
        why: Disconnect,
    ) -> Result<(), Error> {
        Ok(self.0.push(format!("{} {player}: {why}", world.tick())))
    }

    fn on_message(
        &mut self,
        world: &mut World,
        player: Player,
        message: Payload,
    ) -> Result<(), Error> {
        let input = world.input::<Order>(player)?.push;
        self.0.push(format!(
            "{} {player} {:?} {:?} {input:?}",
            world.tick(),
            message.read::<Note>(),
            message.read::<Tome>()
        ));
        world.each(|_, _, tally: &mut Tally| Ok(tally.heard += 1))
    }
}

fn state(server: &Server) -> String {
    let world = server.world();
    let pawns: Vec<_> = world
        .all::<Pawn>()
        .unwrap()
        .map(|it| (world.owner(it.0), it))
        .collect();
    let crates: Vec<_> = world
        .all::<Crate>()
        .unwrap()
        .map(|it| (world.parent(it.0), it))
        .collect();
    let tally: Vec<_> = world.all::<Tally>().unwrap().collect();
    format!(
        "{} {} {pawns:?} {crates:?} {tally:?}",
        world.tick(),
        server.time_scale()
    )
}

/// What the game's own code does between two ticks.
fn meddle(server: &mut Server, random: &mut Random) {
    match random.below(40) {
        0..3 => _ = server.add_bot(),
        3 => _ = server.kick(Player(random.below(6) as u16)),
        4 => server
            .set_time_scale([0.0, 0.5, 1.0, 1.0, 2.0][random.below(5) as usize])
            .unwrap(),
        _ => {}
    }
    for bot in (0..6).map(Player) {
        let order = Order {
            push: Vec2::new(random.between(-1.0, 1.0), 0.5),
            fire: random.below(3) == 0,
            grab: (random.below(2) == 0).into(),
            turn: random.between(-3.0, 3.0),
        };
        match random.below(12) {
            0..6 => _ = server.set_bot_input(bot, &order),
            6 => {
                _ = server.send_as_bot(
                    bot,
                    &Note {
                        number: random.below(1000) as i32,
                    },
                )
            }
            7 => {
                _ = server.send_as_bot(
                    bot,
                    &Tome {
                        text: "ab".repeat(random.below(5) as usize),
                    },
                )
            }
            _ => {}
        }
    }
}

fn config(seed: u64) -> ServerConfig {
    ServerConfig::new()
        .players(6)
        .teams(3)
        .send_interval(1 + (seed % 3) as u8)
}

#[test]
fn a_restored_match_goes_on_as_the_one_that_was_not_interrupted() {
    let mut heard = 0;
    for seed in 0..120 {
        let random = &mut Random::new(seed);
        let mut first = Server::new(&GAME, config(seed)).unwrap();
        for _ in 0..random.below(200) {
            first.run_tick(&mut Busy::default()).unwrap();
            meddle(&mut first, random);
        }
        let second = Server::restore(&GAME, &first.save(&GAME).unwrap(), config(seed)).unwrap();
        let third = first.fork(&GAME).unwrap();
        let [wanted, restored, forked] = [first, second, third].map(|mut server| {
            let (mut game, random) = (Busy::default(), &mut random.clone());
            for _ in 0..80 {
                game.0.push(state(&server));
                server.run_tick(&mut game).unwrap();
                meddle(&mut server, random);
            }
            game.0
        });
        for (wanted, others) in wanted.iter().zip(restored.iter().zip(&forked)) {
            assert_eq!((wanted, wanted), others, "seed {seed}");
        }
        heard += wanted.len() - 80;
    }
    assert!(heard > 2000, "{heard}");
}

#[test]
fn saving_does_not_disturb_play() {
    let [calm, saved] = [false, true].map(|saves| {
        let mut sim = Setup {
            clients: 2,
            ..setup(ROUGH, drift)
        }
        .start();
        sim.film(3 * SECOND, |sim| {
            sim.rock_at(0.1234567, 0.0);
            sim.server
                .world_mut()
                .send(To::All, &Chat::default())
                .unwrap();
            if saves {
                sim.server.save(&SCHEMA).unwrap();
            }
            Some((
                sim.client(0).stats().received.bytes,
                sorted(sim.client(0).view::<Rock>()),
            ))
        })
    });
    assert!(calm == saved);
}

#[test]
fn players_find_their_own_seats_in_any_order_and_a_stranger_gets_none_of_them() {
    let setup = Setup {
        clients: 3,
        ..setup(LinkProfile::new(40 * MS), nothing)
    };
    let mut sim = setup.start();
    let before: Vec<_> = (0..3)
        .map(|it| (sim.client(it).player(), sim.ship_id(it)))
        .collect();
    let chat = Chat {
        number: 7,
        about: before[1].1,
    };
    sim.server.world_mut().send(To::All, &chat).unwrap();
    let save = sim.server.save(&SCHEMA).unwrap();
    sim.server = Server::restore(&SCHEMA, &save, setup.server).unwrap();
    let stranger = setup.add(&mut sim);
    sim.run(2 * SECOND).unwrap();
    assert_eq!(sim.client(stranger).player(), Some(Player(3)));
    for number in [2, 1] {
        sim.client_mut(number).reconnect().unwrap();
        let chats = sim.events(number, 2 * SECOND, message_in::<Chat>);
        assert_eq!(chats, [chat]);
        assert_eq!(
            (sim.client(number).player(), sim.ship_id(number)),
            before[number]
        );
    }
    assert_eq!(sim.game.left, []);
    sim.run(25 * SECOND).unwrap();
    assert_eq!(
        sim.game.left,
        [(before[0].0.unwrap(), Disconnect::TimedOut)]
    );
    assert_eq!(sim.server.add_bot().ok(), before[0].0);
    sim.run(SECOND).unwrap();
    assert_same_world(&sim, 1);
}

#[test]
fn a_hand_over_loses_and_repeats_no_press_or_message() {
    for seed in 0..12 {
        let config = ServerConfig::new().send_interval(1 + seed as u8 % 2);
        let setup = Setup {
            clients: 2,
            seed,
            server: config,
            ..setup(ROUGH, drift)
        };
        let mut sim = setup.start();
        let rocks: Vec<_> = (0..30).map(|y| sim.rock_at(0.0, y as f32)).collect();
        let (mut sent, mut heard, mut frames) = (0, Vec::new(), 0);
        let mut play = |sim: &mut Sim, time, is_busy: bool| {
            sim.film(time, |sim| {
                heard.extend(
                    sim.client(0)
                        .events()
                        .filter_map(message_in::<Chat>)
                        .map(|it| it.number),
                );
                frames += 1;
                sim.input(0.0, is_busy && frames % 10 == 0);
                if is_busy && frames % 10 == 0 {
                    let chat = Chat {
                        number: sent,
                        ..Chat::default()
                    };
                    sim.client_mut(0).send(&chat).unwrap();
                    sim.server.world_mut().send(To::All, &chat).unwrap();
                    sent += 1;
                }
                None::<()>
            });
        };
        for rock in &rocks[..3] {
            play(&mut sim, SECOND + seed as i64 * 7 * MS, true);
            sim.server.world_mut().despawn(*rock).unwrap();
            let save = sim.server.hand_over(&SCHEMA).unwrap();
            sim.server = Server::restore(&SCHEMA, &save, config).unwrap();
            // For a while, nobody is there.
            sim.seat(0).set_link(ROUGH.loss(1.0)).unwrap();
            play(&mut sim, 400 * MS, true);
            sim.seat(0).set_link(ROUGH).unwrap();
        }
        play(&mut sim, 3 * SECOND, false);
        let all: Vec<_> = (0..sent).collect();
        assert_eq!(heard, all, "seed {seed}");
        assert_eq!(
            sim.game.chats.iter().map(|it| it.1).collect::<Vec<_>>(),
            all
        );
        assert_eq!(sim.true_ship().shots, sent, "seed {seed}");
        assert_eq!(sim.game.left, []);
        sim.game.extra = nothing;
        sim.run(2 * SECOND).unwrap();
        (0..2).for_each(|number| assert_same_world(&sim, number));
    }
}

#[test]
fn big_messages_on_their_way_outlast_a_hand_over_and_a_restore() {
    for hands_over in [true, false] {
        let mut sim = Match::new(Server::new(&GAME, config(0)).unwrap(), Busy::default(), 1);
        sim.join(
            Client::new(&GAME, ClientConfig::new()).unwrap(),
            Busy::default(),
            ROUGH,
        )
        .unwrap();
        sim.run(3 * SECOND).unwrap();
        let tome = Tome {
            text: (0..4000).map(|it| format!("{it} ")).collect(),
        };
        sim.server.world_mut().send(To::All, &tome).unwrap();
        sim.client_mut(0).send(&tome).unwrap();
        sim.run(110 * MS).unwrap();
        let save = if hands_over {
            sim.server.hand_over(&GAME)
        } else {
            sim.server.save(&GAME)
        };
        sim.server = Server::restore(&GAME, &save.unwrap(), config(0)).unwrap();
        let mut tomes = Vec::new();
        sim.run_with(8 * SECOND, |sim, _| {
            tomes.extend(sim.client(0).events().filter_map(message_in::<Tome>));
            if matches!(sim.client(0).status(), Status::Disconnected(_)) {
                sim.client_mut(0).reconnect().unwrap();
            }
        })
        .unwrap();
        assert!(tomes == [tome.clone()], "{} came", tomes.len());
        // A client that joins afresh drops what it had not delivered.
        assert_eq!(
            sim.game
                .0
                .iter()
                .filter(|it| it.contains(&tome.text))
                .count(),
            usize::from(hands_over)
        );
    }
}

fn busy_server() -> Server<'static> {
    let mut server = Server::new(&GAME, config(0).seed(3).secret_seed(4)).unwrap();
    let random = &mut Random::new(5);
    for _ in 0..150 {
        server.run_tick(&mut Busy::default()).unwrap();
        meddle(&mut server, random);
    }
    server
}

#[test]
fn a_bad_file_is_refused_with_the_cause() {
    let save = busy_server().save(&GAME).unwrap();
    let refusal = |bytes: &[u8]| Server::restore(&GAME, bytes, config(0)).err();
    for len in 0..save.len() {
        assert_eq!(refusal(&save[..len]), Some(SaveError::Cut.into()));
    }
    let with = |at: usize, byte| [&save[..at], &[byte], &save[at + 1..]].concat();
    assert_eq!(
        refusal(&with(8, 2)),
        Some(SaveError::Newer { version: 2 }.into())
    );
    assert_eq!(
        refusal(&with(90, !save[90])),
        Some(SaveError::Damaged.into())
    );
    assert_eq!(refusal(b"{}"), Some(SaveError::Foreign.into()));
    const OTHER: Schema = Schema::new(30, Order::SHAPE).entities(&[Ball::SHAPE]);
    assert_eq!(
        Server::restore(&OTHER, &save, config(0)).err(),
        Some(SaveError::OtherGame.into())
    );
    for (config, name) in [
        (config(0).players(1), "players"),
        (config(0).teams(0), "teams"),
    ] {
        let error = Server::restore(&GAME, &save, config).err().unwrap();
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn a_save_with_a_right_checksum_and_wrong_contents_makes_nothing_panic() {
    let mut sim = Match::new(busy_server(), Busy::default(), 1);
    sim.server.kick(Player(0)).ok();
    sim.join(
        Client::new(&GAME, ClientConfig::new()).unwrap(),
        Busy::default(),
        ROUGH,
    )
    .unwrap();
    sim.run(3 * SECOND).unwrap();
    let save = sim.server.hand_over(&GAME).unwrap();
    let first = 17 + saved_schema(&save).unwrap().len();
    let (random, mut opened) = (&mut Random::new(1), 0);
    for _ in 0..1500 {
        let mut forged = save.clone();
        forged[first + random.below((save.len() - first) as u32) as usize] ^= 1 << random.below(8);
        let checksum = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&forged[17..]);
        forged[13..17].copy_from_slice(&checksum.to_le_bytes());
        if let Ok(mut server) = Server::restore(&GAME, &forged, config(0)) {
            opened += 1;
            server.identify(Peer(0), &[0; 8]);
            for tick in 0..3 {
                _ = server.update(tick * TICK, &mut Busy::default());
                while let Ok(Some(_)) = server.poll_packet(&mut [0; DEFAULT_PACKET_LIMIT]) {}
            }
        }
    }
    assert!(opened > 100, "{opened}");
}

#[test]
fn a_save_of_version_1_opens() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/stored/saves/version-1.save");
    let mut fresh = busy_server();
    let mut stored = Server::restore(&GAME, &std::fs::read(path).unwrap(), config(0)).unwrap();
    let mut games = [Busy::default(), Busy::default()];
    for _ in 0..30 {
        assert_eq!(state(&stored), state(&fresh));
        stored.run_tick(&mut games[0]).unwrap();
        fresh.run_tick(&mut games[1]).unwrap();
    }
    assert_eq!(games[0].0, games[1].0);
}
