//! Messages in bulk, in streams, and as last words.

use crate::game::*;

record! { struct Chunk { data: Bytes<960> = bytes(960) } }
const WITH_CHUNKS: Schema = SCHEMA.messages(&[Chat::SHAPE, Chunk::SHAPE]);
const CHUNKS: usize = 214;

fn chunk(number: usize) -> Chunk {
    let mut random = Random::new(number as u64);
    Chunk {
        data: Bytes::new(&[0; 960].map(|_| random.below(256) as u8)).unwrap(),
    }
}

fn chunk_of(event: Event) -> Option<Chunk> {
    if let Event::Message { message, .. } = event {
        message.read()
    } else {
        None
    }
}

/// Sends 200 KB beside a moving rock, and returns the time and the bytes that it took.
fn transfer(link: LinkProfile) -> (Micros, u64) {
    let mut sim = Setup {
        schema: WITH_CHUNKS,
        ..setup(link, drift)
    }
    .start();
    let rock = sim.rock_at(0.0, 0.0);
    sim.run(SECOND).unwrap();
    let (began, bytes) = (sim.now(), sim.seat(0).down.stats().bytes);
    (0..CHUNKS).for_each(|number| {
        sim.server
            .world_mut()
            .send(To::Player(Player(0)), &chunk(number))
            .unwrap()
    });
    let mut heard = Vec::new();
    while heard.len() < CHUNKS && sim.now() < began + 60 * SECOND {
        heard.extend(sim.events(0, 50 * MS, chunk_of));
        let behind =
            sim.server.world().get::<Rock>(rock).unwrap().pos.x - rock_x(&sim, rock).unwrap();
        assert!(behind < 3.0, "snapshots do not flow");
    }
    assert!(heard.into_iter().eq((0..CHUNKS).map(chunk)));
    (sim.now() - began, sim.seat(0).down.stats().bytes - bytes)
}

#[test]
fn two_hundred_kilobytes_cross_quickly_and_only_what_is_lost_goes_again() {
    let size = 960.0 * CHUNKS as f64;
    for (link, most_time, most_bytes) in [
        (LinkProfile::CLEAN, 3 * SECOND, 1.2),
        (LinkProfile::CLEAN.mtu(508), 4 * SECOND, 1.25),
        (LinkProfile::LOSSY, 5 * SECOND, 1.35),
        (LinkProfile::CLEAN.bandwidth(256_000), 12 * SECOND, 1.25),
    ] {
        let (time, bytes) = transfer(link.clone());
        assert!(
            time < most_time && (bytes as f64) < most_bytes * size,
            "{time} µs and {bytes} bytes on {link:?}"
        );
    }
}

#[test]
fn a_client_can_send_in_bulk_too() {
    let mut sim = Setup {
        schema: WITH_CHUNKS,
        ..setup(LinkProfile::LOSSY.mtu(508), nothing)
    }
    .start();
    (0..CHUNKS).for_each(|number| sim.client_mut(0).send(&chunk(number)).unwrap());
    sim.client_mut(0).send(&Chat::default()).unwrap();
    sim.run(8 * SECOND).unwrap();
    assert_eq!(sim.game.chats.len(), 1);
}

/// Ten messages and ten effects in each tick from the 450th on, for ten seconds.
fn chatter(world: &mut World) -> Result<(), Error> {
    for number in (0..10)
        .filter(|_| world.is_server() && (450..750).contains(&world.tick()))
        .collect::<Vec<_>>()
    {
        world.send(
            To::All,
            &Chat {
                number,
                about: Entity::NONE,
            },
        )?;
        world.effect(Entity::NONE, &Bang { number })?;
    }
    Ok(())
}

#[test]
fn a_busy_stream_reaches_a_far_player_whole_and_on_time() {
    for (rtt, loss) in [(300 * MS, 0.05), (2 * SECOND, 0.0)] {
        let mut sim = setup(LinkProfile::new(rtt).loss(loss), chatter).start();
        let lateness = sim.film(30 * SECOND, |sim| {
            let ticks = sim.client(0).events().filter_map(|event| match event {
                Event::Message { tick, .. } | Event::Effect { tick, .. } => Some(tick),
                _ => None,
            });
            Some(
                ticks
                    .map(|tick| sim.server.time(sim.now()) - tick * TICK - rtt / 2)
                    .collect::<Vec<_>>(),
            )
        });
        let lateness = lateness.concat();
        let late = lateness.iter().filter(|&&late| late > 200 * MS).count();
        assert!(
            lateness.len() == 6000 && late < 120,
            "{} came and {late} were late",
            lateness.len()
        );
    }
}

#[test]
fn a_player_who_cannot_keep_up_is_dropped_and_harms_nobody() {
    let mut sim = Setup {
        clients: 2,
        ..setup(LinkProfile::CLEAN, chatter)
    }
    .start();
    sim.server
        .world_mut()
        .send(To::All, &Chat::default())
        .unwrap();
    sim.run(12 * SECOND).unwrap();
    sim.seat(1)
        .down
        .set_profile(LinkProfile::CLEAN.loss(1.0))
        .unwrap();
    sim.input(1.0, false);
    let corrections = sim.client(0).stats().corrections;
    sim.run(9 * SECOND).unwrap();
    assert!(matches!(sim.game.left[..], [(_, Disconnect::Backlog)]));
    assert_eq!(sim.client(0).stats().corrections, corrections);
}

#[test]
fn last_words_arrive_before_a_kick_or_a_close() {
    let reordering = LinkProfile::new(100 * MS).jitter(90 * MS).reordering(0.3);
    for (link, chunks) in [
        (LinkProfile::PERFECT, 1),
        (reordering, 40),
        (LinkProfile::NARROW, 20),
    ] {
        for (seed, closes) in (0..10).map(|seed| (seed, seed % 2 == 0)) {
            let mut sim = Setup {
                schema: WITH_CHUNKS,
                seed,
                ..setup(link.clone(), nothing)
            }
            .start();
            (0..chunks).for_each(|number| {
                sim.server
                    .world_mut()
                    .send(To::All, &chunk(number))
                    .unwrap()
            });
            if closes {
                sim.server.close()
            } else {
                sim.server.kick(Player(0))
            }
            .unwrap();
            let heard = sim.events(0, 10 * SECOND, |event| match event {
                Event::Disconnected(reason) => Some(Err(reason)),
                event => chunk_of(event).map(Ok),
            });
            let reason = if closes {
                Disconnect::ServerClosed
            } else {
                Disconnect::Kicked
            };
            assert!(
                heard
                    .into_iter()
                    .eq((0..chunks).map(chunk).map(Ok).chain([Err(reason)])),
                "{link:?} {seed}"
            );
            assert_eq!(sim.server.player(Peer(0)), None);
        }
    }
}

#[test]
fn a_kicked_player_who_hears_nothing_does_not_keep_the_seat() {
    let mut sim = start(LinkProfile::CLEAN);
    sim.seat(0)
        .down
        .set_profile(LinkProfile::CLEAN.loss(1.0))
        .unwrap();
    sim.server
        .world_mut()
        .send(To::All, &Chat::default())
        .unwrap();
    sim.server.kick(Player(0)).unwrap();
    sim.run(2 * TICK).unwrap();
    assert_eq!(sim.game.left, [(Player(0), Disconnect::Kicked)]);
    sim.run(6 * SECOND).unwrap();
    assert_eq!(sim.server.player(Peer(0)), None);
}

#[test]
fn on_the_narrowest_link_neither_inputs_nor_effects_starve_a_long_message() {
    let sparks: Extra = |world| {
        (0..3 * i32::from(world.is_server()))
            .try_for_each(|number| world.effect(Entity::NONE, &Bang { number }))
    };
    let schema = schema_at(60).messages(&[Chat::SHAPE, Chunk::SHAPE]);
    let mut sim = Setup {
        schema,
        ..setup(LinkProfile::CLEAN.bandwidth(9600), sparks)
    }
    .build();
    sim.run(20 * SECOND).unwrap();
    sim.client_mut(0).send(&chunk(1)).unwrap();
    sim.client_mut(0).send(&Chat::default()).unwrap();
    sim.server.world_mut().send(To::All, &chunk(2)).unwrap();
    assert_eq!(sim.events(0, 15 * SECOND, chunk_of), [chunk(2)]);
    assert_eq!(sim.game.chats.len(), 1);
}
