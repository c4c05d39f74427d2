//! Pins every byte that scripted matches send, and all that their clients show, so that a change which
//! means to alter neither can prove it. After one that does, `BLESS=1` records the pin anew.

use std::fmt::Write;

use foretick::sim::Link;

use crate::game::*;

/// FNV-1a, with a count of the bytes.
struct Digest(u64, usize);

impl Digest {
    const NEW: Self = Self(0xcbf2_9ce4_8422_2325, 0);

    fn add(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        });
        self.1 += bytes.len();
    }
}

/// Predicted spawns, effects, messages, rewinding, teleports and changes of owner, all at once.
fn busy(world: &mut World) -> Result<(), Error> {
    world.controlled(|world, id, ship: &mut Ship, command: &Command| {
        let player = world.owner(id).unwrap();
        ship.yaw = command.aim;
        if command.fire {
            let shot = world.spawn_for(
                player,
                &Shot {
                    pos: ship.pos,
                    ship: id,
                },
            )?;
            world.effect(
                shot,
                &Bang {
                    number: ship.shots % 1000,
                },
            )?;
            world.send(
                To::Player(player),
                &Chat {
                    number: ship.shots,
                    about: id,
                },
            )?;
            ship.vel = world
                .rewind(player)?
                .all::<Rock>()?
                .map(|(_, rock)| rock.pos.x)
                .fold(0.0, f32::max);
        }
        Ok(())
    })?;
    world.each(|world, id, shot: &mut Shot| {
        shot.pos.y += 1.0;
        if shot.pos.y > 20.0 {
            world.despawn(id)
        } else {
            Ok(())
        }
    })?;
    world.each(|world, id, rock: &mut Rock| {
        let mut random = world.random(id);
        rock.pos += Vec2::from_angle(rock.yaw) * 0.2;
        rock.yaw += random.between(-0.2, 0.3);
        rock.spin = Quat::from_axis_angle(Vec3::new(0.0, 0.6, 0.8), rock.yaw);
        if !world.is_server() {
            return Ok(());
        }
        let first = world.players().next();
        match random.below(600) {
            0 => world.despawn(id),
            1 => world.spawn(rock).map(drop),
            2 => world.teleport(id),
            3 if first.is_some() => world.set_owner(id, first),
            4..=20 => world.set_owner(id, None),
            21 => world.effect(id, &Bang { number: 7 }),
            22..=25 => {
                rock.hp = random.below(100) as u8;
                Ok(())
            }
            _ => Ok(()),
        }
    })
}

fn play(name: &str, setup: Setup, rocks: usize) -> String {
    let mut server = Server::new(&setup.schema, setup.server.seed(0)).unwrap();
    for rock in 0..rocks {
        let pos = Vec2::new((rock % 20) as f32 * 3.0, (rock / 20) as f32 * 3.0);
        server
            .world_mut()
            .spawn(&Rock {
                pos,
                ..Rock::default()
            })
            .unwrap();
    }
    let link = |seed| Link::new(setup.link.clone(), seed).unwrap();
    let seat = |number: u64| {
        (
            Client::new(&setup.schema, setup.client).unwrap(),
            link(2 * number),
            link(2 * number + 1),
        )
    };
    let mut seats = [0, 1, 2].map(seat);
    seats[2]
        .0
        .set_draw::<Rock>(Draw::Lead { speed: 5.0 })
        .unwrap();
    let (mut sent_down, mut sent_up, mut shown) = (Digest::NEW, Digest::NEW, Digest::NEW);
    let (mut rules, mut buffer) = (setup.rules.clone(), [0; DEFAULT_PACKET_LIMIT]);

    for frame in 0..2400 {
        let now = frame * 11 * MS;
        match frame {
            900 => seats[1].2.lose_next(60),
            1200 => seats[0].1.lose_next(40),
            1500 => seats[1].0.reconnect().unwrap(),
            2100 => server.kick(seats[2].0.player().unwrap()).unwrap(),
            _ => {}
        }
        for ((_, up, _), peer) in seats.iter_mut().zip(0..) {
            while let Some((arrival, packet)) = up.receive(now) {
                server.receive(arrival, Peer(peer), packet).unwrap();
            }
        }
        server.update(now, &mut rules).unwrap();
        while let Some((peer, packet)) = server.poll_packet(&mut buffer).unwrap() {
            sent_down.add(packet);
            seats[peer.0 as usize].2.send(now, packet);
        }
        for ((client, up, down), number) in seats.iter_mut().zip(1_i64..) {
            while let Some((arrival, packet)) = down.receive(now) {
                client.receive(arrival, packet).unwrap();
            }
            let speed = ((frame * number / 150) % 5 - 2) as f32 * 3.0;
            client
                .set_input(&Command {
                    speed,
                    aim: frame as f32 / 99.0,
                    fire: frame % 41 == number,
                })
                .unwrap();
            if frame % 97 == number && client.player().is_some() {
                client
                    .send(&Chat {
                        number: frame as i32,
                        about: Entity::NONE,
                    })
                    .unwrap();
            }
            client.update(now, &mut rules).unwrap();
            while let Some(packet) = client.poll_packet(&mut buffer).unwrap() {
                sent_up.add(packet);
                up.send(now, packet);
            }
            let mut text = String::new();
            client
                .events()
                .for_each(|event| write!(text, "{event:?}").unwrap());
            if frame % 7 == 0 {
                let view = (
                    sorted(client.view::<Ship>()),
                    sorted(client.view::<Rock>()),
                    sorted(client.view::<Shot>()),
                );
                write!(text, "{view:?}").unwrap();
            }
            shown.add(text.as_bytes());
        }
    }
    assert!(
        rules.chats.len() > 40 && shown.1 > 100_000,
        "{name} is no match"
    );
    let parts = [("down", sent_down), ("up", sent_up), ("shown", shown)];
    parts
        .map(|(what, Digest(hash, bytes))| format!("{name}, {what}: {bytes} bytes, {hash:016x}\n"))
        .concat()
}

#[test]
fn scripted_matches_send_and_show_what_is_pinned() {
    let (server, client) = (ServerConfig::new(), ClientConfig::new());
    let matches = [
        ("lossy", setup(LinkProfile::LOSSY, busy), 40),
        ("awful", setup(LinkProfile::AWFUL, busy), 40),
        (
            "radius",
            Setup {
                server: server.radius(15.0).send_interval(3),
                ..setup(ROUGH, busy)
            },
            300,
        ),
        (
            "budget",
            Setup {
                server: server.budget(300),
                ..setup(LinkProfile::BURSTY, busy)
            },
            200,
        ),
        (
            "small",
            Setup {
                client: client.view(24).history(8).packet_limit(400),
                ..setup(ROUGH, busy)
            },
            60,
        ),
    ];
    let found = matches
        .map(|(name, setup, rocks)| play(name, setup, rocks))
        .concat();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/vectors/pinned.txt");
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, &found).unwrap();
    }
    assert_eq!(
        found,
        std::fs::read_to_string(path).unwrap().replace("\r\n", "\n")
    );
}
