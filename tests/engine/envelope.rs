//! Games and links drawn from the whole envelope. `FORETICK_SEEDS` asks for more of them.

use crate::game::*;
use crate::robustness::seeds;

fn any_link(random: &mut Random) -> LinkProfile {
    let rtt = Micros::from(random.below(2001)) * MS;
    let link = LinkProfile::new(rtt)
        .jitter(rtt / 20)
        .loss(random.between(-0.2, 0.3).max(0.0));
    let link = link
        .bandwidth(9600 << random.below(9))
        .queue([1500, 64_000][random.below(2) as usize]);
    match random.below(4) {
        0 => link.loss(random.between(0.0, 0.02)).tcp(true),
        1 => link.mtu(508 + random.below(700) as usize),
        2 if link.bandwidth >= Some(600_000) => link.fading(true),
        _ => link.duplicates(0.05),
    }
}

/// Rocks drift, and everybody is told the time twice a second, for 20 seconds.
fn game(world: &mut World) -> Result<(), Error> {
    let half_second = (0.5 / world.dt()).round() as Tick;
    if world.tick() > 40 * half_second {
        return Ok(());
    }
    if world.tick() % half_second == 0 {
        world.send(
            To::All,
            &Chat {
                number: (world.tick() / half_second) as i32,
                about: Entity::NONE,
            },
        )?;
    }
    drift(world)
}

/// Plays with a near player, and with a far one if there is a link for them. Returns all that the near one saw.
fn play(seed: u64, far: Option<LinkProfile>) -> Vec<(Ship, usize, u64)> {
    let mut random = Random::new(seed);
    let schema = schema_at([10, 20, 30, 60, 128, 240][random.below(6) as usize]);
    let setup = Setup {
        schema,
        seed,
        server: ServerConfig::new().press_timeout(25 * SECOND),
        ..setup(LinkProfile::CLEAN, game)
    };
    let mut sim = setup.build();
    let rocks = [150, 900][usize::from(seed % 4 == 3)];
    (0..random.below(rocks)).for_each(|x| _ = sim.rock_at(x as f32, 0.0));
    sim.run(SECOND).unwrap();
    if let Some(link) = far.clone() {
        Setup { link, ..setup }.add(&mut sim);
        if seed % 2 == 1 {
            sim.seat(1).up.set_profile(any_link(&mut random)).unwrap();
        }
    }

    let (mut seen, mut heard, mut sent) = (Vec::new(), Vec::new(), 0);
    let mut look = |sim: &mut Sim, number: usize| {
        let (is_playing, turn) = (sim.now() < 20 * SECOND, sim.now() / (700 * MS));
        let speed = if is_playing {
            (turn % 3 - 1) as f32
        } else {
            0.0
        };
        let client = sim.client_mut(number);
        client
            .set_input(&Command {
                speed,
                aim: 0.0,
                fire: is_playing && turn % 2 == 0,
            })
            .unwrap();
        let chats = client.events().filter_map(|event| {
            if let Event::Message { message, .. } = event {
                message.read::<Chat>()
            } else {
                None
            }
        });
        if number == 0 {
            seen.push((
                client.mine::<Ship>().next().unwrap().1,
                chats.count(),
                client.stats().corrections,
            ));
        } else {
            heard.extend(chats.map(|chat| chat.number));
            sent += i32::from(
                Tick::from(sent) < turn.min(20)
                    && client
                        .send(&Chat {
                            number: sent,
                            about: Entity::NONE,
                        })
                        .is_ok(),
            );
        }
    };
    sim.run_with(14 * SECOND, &mut look).unwrap();
    if far.is_some() && seed % 3 == 2 {
        sim.seat(1).next_frame += 5 * SECOND;
    }
    sim.run_with(15 * SECOND, &mut look).unwrap();
    let Some(link) = far else { return seen };
    let bytes = sim.seat(1).down.stats().bytes;
    // Beside a fixed allowance for finding out, it sent no more than twice what the link carries.
    assert!(
        bytes < 20_000 + 2 * 29 * link.bandwidth.unwrap() / 8,
        "{bytes} bytes"
    );
    sim.run_with(60 * SECOND, &mut look).unwrap();

    assert!(sim.game.left.is_empty(), "{:?}", sim.game.left);
    assert_same_world(&sim, 1);
    let ship: Ship = sim.server.world().get(sim.ship_id(1)).unwrap();
    assert_eq!(ship.shots as u64, sim.client(1).stats().presses);
    assert!(sim.game.chats.iter().map(|chat| chat.1).eq(0..sent));
    assert!(heard.iter().copied().eq(heard[0]..=40), "{heard:?}");
    seen
}

#[test]
fn a_player_anywhere_in_the_envelope_ends_equal_to_the_server_and_changes_nothing_for_a_near_one() {
    for seed in 0..seeds(24) {
        let link = any_link(&mut Random::new(!seed));
        println!("seed {seed}: {link:?}");
        let alone = play(seed, None);
        let beside = play(seed, Some(link));
        for ((ship, chats, corrections), other) in alone.iter().zip(&beside) {
            assert!((ship.pos.x - other.0.pos.x).abs() < 0.001);
            assert_eq!(
                (ship.shots, chats, corrections),
                (other.0.shots, &other.1, &other.2)
            );
        }
    }
}

#[test]
fn outside_the_envelope_the_client_is_told_why() {
    for (link, reason) in [
        (LinkProfile::new(5 * SECOND), Disconnect::TooFar),
        (LinkProfile::CLEAN.mtu(40), Disconnect::TimedOut),
    ] {
        let mut sim = Setup {
            schema: schema_at(240),
            ..setup(link, drift)
        }
        .build();
        (0..100).for_each(|x| _ = sim.rock_at(x as f32, 0.0));
        sim.run(30 * SECOND).unwrap();
        assert_eq!(sim.client(0).status(), Status::Disconnected(reason));
    }
}
