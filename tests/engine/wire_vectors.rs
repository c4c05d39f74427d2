//! Pins the wire format to its version. `BLESS=1` records the vectors, but only for a version that has none.

use foretick::*;

record! {
    struct Order { push: Vec2 = vec2().range(-1.0, 1.0), aim: f32 = angle().latched(), fire: bool = button() }
    struct Hero {
        pos: Vec3 = vec3().watch_precision(0.01),
        aim: f32 = angle(),
        shots: u8 = integer(0, 200).audience(Audience::Owner),
        name: Text<6> = text(6),
    }
    struct Stone { pos: Vec2 = vec2().watch_precision(0.1), turn: Quat = quat(), by: Entity = entity() }
    struct Word { number: i32 = integer(-99, 99), flags: [bool; 2] = boolean().array(2) }
    struct Puff { at: f32 = real() }
}
const VECTORS: Schema = Schema::new(20, Order::SHAPE)
    .entities(&[Hero::SHAPE, Stone::SHAPE.predict(Predict::Nobody)])
    .messages(&[Word::SHAPE])
    .effects(&[Puff::SHAPE]);
const FRAME: Micros = 25 * MILLISECOND;
const FRAMES: i64 = 160;

#[derive(Default)]
struct Rules {
    heard: Vec<String>,
}

impl Game for Rules {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        for x in 0..5 {
            world.spawn(&Stone {
                pos: Vec2::new(x as f32, 0.0),
                ..Stone::default()
            })?;
        }
        world
            .spawn_for(
                player,
                &Hero {
                    name: Text::new("Åsa")?,
                    ..Hero::default()
                },
            )
            .map(drop)
    }

    fn on_message(
        &mut self,
        world: &mut World,
        player: Player,
        message: Payload,
    ) -> Result<(), Error> {
        let word: Word = message.read().unwrap();
        self.heard.push(format!("{word:?}"));
        world.send(
            To::Player(player),
            &Word {
                number: -word.number,
                ..word
            },
        )
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.each(|world, id, stone: &mut Stone| {
            stone.pos.y += stone.pos.x / (1 + world.tick() % 3) as f32;
            stone.turn = Quat::from_axis_angle(Vec3::new(0.0, 0.6, 0.8), stone.pos.y);
            if stone.pos.y > 100.0 {
                world.despawn(id)
            } else {
                Ok(())
            }
        })?;
        world.controlled(|world, id, hero: &mut Hero, order: &Order| {
            hero.pos += Vec3::new(order.push.x, order.push.y, 0.25);
            if order.fire && world.is_server() {
                (hero.shots, hero.aim) = (hero.shots + 1, order.aim);
                world.spawn(&Stone {
                    by: id,
                    ..Stone::default()
                })?;
                world.effect(id, &Puff { at: hero.pos.z })?;
            }
            Ok(())
        })
    }
}

fn hex(packet: &[u8]) -> String {
    packet.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Plays the match, with some loss. Given a recording, each side hears that and not the other side.
/// Returns the packets, and then what each side made of those that it heard.
fn play(recording: Option<&str>) -> (String, String) {
    let (mut server, mut rules) = (
        Server::new(&VECTORS, ServerConfig::new().seed(0)).unwrap(),
        Rules::default(),
    );
    let mut client = Client::new(&VECTORS, ClientConfig::new()).unwrap();
    let (mut packets, mut seen, mut buffer) =
        (String::new(), Vec::new(), [0; DEFAULT_PACKET_LIMIT]);
    for frame in 0..FRAMES {
        let (now, is_lost) = (frame * FRAME, frame % 14 > 11);
        for line in recording.unwrap_or(&packets).lines() {
            let Some((way, bytes)) = line
                .strip_prefix(&format!("{} ", now - FRAME))
                .and_then(|it| it.split_once(' '))
            else {
                continue;
            };
            let packet: Vec<_> = (0..bytes.len())
                .step_by(2)
                .map(|at| u8::from_str_radix(&bytes[at..at + 2], 16).unwrap())
                .collect();
            if way == "up" {
                server.receive(now, Peer(0), &packet)
            } else {
                client.receive(now, &packet)
            }
            .unwrap();
        }
        if frame % 40 == 20 {
            client
                .send(&Word {
                    number: frame as i32 / 2,
                    flags: [true, false],
                })
                .unwrap();
        }
        let push = Vec2::new((frame % 9) as f32 / 8.0, -0.5);
        client
            .set_input(&Order {
                push,
                aim: frame as f32 / 64.0,
                fire: frame % 30 == 15,
            })
            .unwrap();
        server.update(now, &mut rules).unwrap();
        client.update(now, &mut Rules::default()).unwrap();
        seen.extend(client.events().filter_map(|event| match event {
            Event::Message { message, .. } => Some(format!("{:?}", message.read::<Word>())),
            Event::Effect { effect, .. } => Some(format!("{:?}", effect.read::<Puff>())),
            _ => None,
        }));
        let mut note = |way, packet: &[u8]| {
            packets.extend((!is_lost).then(|| format!("{now} {way} {}\n", hex(packet))))
        };
        while let Some((_, packet)) = server.poll_packet(&mut buffer).unwrap() {
            note("down", packet);
        }
        while let Some(packet) = client.poll_packet(&mut buffer).unwrap() {
            note("up", packet);
        }
    }
    seen.extend(rules.heard);
    seen.extend(
        server
            .world()
            .all::<Hero>()
            .unwrap()
            .map(|(_, hero)| format!("{hero:?}")),
    );
    seen.extend(
        client
            .view::<Hero>()
            .map(|(id, _)| format!("{:?}", client.confirmed::<Hero>(id))),
    );
    seen.extend(
        client
            .view::<Stone>()
            .map(|(id, _)| format!("{:?}", client.confirmed::<Stone>(id))),
    );
    assert!(
        seen.len() > 20 && server.stats().drops.malformed + client.stats().drops.malformed == 0
    );
    (
        packets,
        seen.iter().map(|line| format!("# {line}\n")).collect(),
    )
}

#[test]
fn each_side_reads_the_recorded_packets_of_this_version_to_the_same_values() {
    let path = format!(
        "{}/vectors/wire-{PROTOCOL_VERSION}.txt",
        env!("CARGO_MANIFEST_DIR")
    );
    if std::env::var_os("BLESS").is_some() && !std::fs::exists(&path).unwrap() {
        let (packets, seen) = play(None);
        std::fs::write(&path, packets + &seen).unwrap();
    }
    let recording = std::fs::read_to_string(&path)
        .unwrap()
        .replace("\r\n", "\n");
    assert_eq!(
        play(Some(&recording)).1,
        recording[recording.find('#').unwrap()..]
    );
}
