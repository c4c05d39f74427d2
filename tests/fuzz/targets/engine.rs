//! A real match with every type of field, whose packets one way are lost, repeated and damaged.

use foretick::parts::TargetMode;
use foretick::*;

use crate::Script;

choice! {
    enum Mood { Calm, Angry, Sad }
}

record! {
    struct Command {
        thrust: Vec2 = vec2().range(-1.0, 1.0),
        aim: Quat = quat().latched(),
        gear: i32 = integer(1, 5),
        fire: bool = button(),
        dash: bool = button(),
    }
    struct Item {
        count: u16 = integer(1, 999),
        serial: u64 = uint64(),
        at: Option<Vec2> = vec2().optional(),
        finder: Option<Player> = player(),
    }
    struct Map {
        best: Option<Item> = record(Item::SHAPE).optional(),
        tiles: Vec<u8> = bytes(5000),
    }
    struct Ship {
        bag: heapless::Vec<Item, 30> = record(Item::SHAPE).list(30).watched(),
        pos: Vec2 = vec2().position().watch_precision(0.1).blend(Blend::Hermite),
        spin: Quat = quat(),
        yaw: f32 = angle(),
        hp: u8 = integer(0, 100).watched(),
        mood: Mood = choice(Mood::NAMES).audience(Audience::Owner),
        dash: RootMotion = root_motion(),
        name: Text<6> = text(6),
    }
    struct Shot {
        pos: Vec3 = vec3().position(),
        by: Entity = entity(),
        age: i32 = integer(0, 99),
    }
    struct Ball {
        at: [f32; 2] = real().array(2),
    }
    struct Clock {
        ticks: i32 = integer(i32::MIN, i32::MAX).watched(),
    }
    struct Chat {
        text: Text<9> = text(9),
        data: Bytes<3> = bytes(3),
        about: Entity = entity(),
    }
    struct Bang {
        mood: Mood = choice(Mood::NAMES),
    }
}

const SCHEMA: Schema = Schema::new(30, Command::SHAPE)
    .entities(&[
        Ship::SHAPE.capacity(3),
        Shot::SHAPE.capacity(20),
        Ball::SHAPE.capacity(2).predict(Predict::Everyone),
    ])
    .singletons(&[Clock::SHAPE])
    .messages(&[Chat::SHAPE, Map::SHAPE])
    .effects(&[Bang::SHAPE]);

struct Rules;

impl Game for Rules {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        let item = |serial: u64| Item {
            serial: !serial << 40,
            finder: Some(player),
            ..Item::default()
        };
        let ship = Ship {
            bag: (0..25).map(item).collect(),
            ..Ship::default()
        };
        world
            .spawn_for(player, &ship)
            .and(world.spawn(&Ball::default()))
            .map(drop)
    }

    fn on_message(&mut self, world: &mut World, _: Player, message: Payload) -> Result<(), Error> {
        message
            .read::<Map>()
            .map_or(Ok(()), |map| world.send(To::All, &map))?;
        message
            .read::<Chat>()
            .map_or(Ok(()), |chat| world.send(To::All, &chat))
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.controlled(|world, id, ship: &mut Ship, command: &Command| {
            assert!(
                command.thrust.x.abs().max(command.thrust.y.abs()) < 1.001
                    && (1..=5).contains(&command.gear)
            );
            (ship.pos, ship.spin, ship.yaw) =
                (ship.pos + command.thrust, command.aim, ship.yaw + 0.3);
            if command.dash {
                ship.hp ^= 1;
                let last = ship.bag.pop().unwrap_or_default();
                ship.bag
                    .insert(
                        0,
                        Item {
                            at: Some(ship.pos),
                            ..last
                        },
                    )
                    .ok();
                world.teleport(id)?;
            }
            if let Some(owner) = world.owner(id).filter(|_| command.fire) {
                world
                    .rewind(owner)?
                    .all::<Ship>()?
                    .for_each(|(_, seen)| assert!(seen.pos.x.is_finite()));
                world.spawn_for(
                    owner,
                    &Shot {
                        by: id,
                        ..Shot::default()
                    },
                )?;
                world.effect(id, &Bang::default())?;
            }
            Ok(())
        })?;
        if world.is_server() && world.tick() % 2 == 0 {
            world.spawn(&Shot::default())?;
        }
        world.each(|world, id, shot: &mut Shot| {
            (shot.pos.x, shot.age) = (
                shot.pos.x + world.random(id).between(0.0, 3.0),
                shot.age + 1,
            );
            if shot.age > 15 {
                world.despawn(id)
            } else {
                Ok(())
            }
        })?;
        world.each(|_, _, ball: &mut Ball| {
            ball.at[1] += 0.25;
            Ok(())
        })
    }
}

pub fn server(data: &[u8]) {
    play(Script(data), true);
}

pub fn client(data: &[u8]) {
    play(Script(data), false);
}

/// What arrives of the packets that were sent. `earlier` keeps some, to come again later.
fn tamper(script: &mut Script, sent: Vec<Vec<u8>>, earlier: &mut Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let mut arriving = Vec::new();
    for mut packet in sent {
        match script.byte() % 8 {
            0 => earlier.push(packet.clone()),
            1 => continue,
            2 => arriving.push(script.bytes().to_vec()),
            3 => arriving.extend(
                earlier
                    .get(usize::from(script.byte()) % earlier.len().max(1))
                    .cloned(),
            ),
            _ => script.damage(&mut packet),
        }
        arriving.push(packet);
    }
    arriving
}

/// Errors from updates are expected: tables fill, and a damaged packet can be a refusal.
fn play(mut script: Script, is_against_server: bool) {
    let setup = usize::from(script.byte());
    let (history, limit) = ([4, 8][setup & 1], [128, 600][setup >> 1 & 1]);
    let config = ServerConfig::new()
        .players(2)
        .history(8)
        .message_queue(8)
        .effect_queue(8)
        .radius(20.0);
    let mut server =
        Server::new(&SCHEMA, config.send_interval(1 + (setup >> 2 & 1) as u8)).unwrap();
    let config = ClientConfig::new()
        .history(history)
        .prediction(8)
        .predicted_values(128)
        .spawns(4)
        .view([2, 99][setup >> 3 & 1]);
    let mut client = Client::new(
        &SCHEMA,
        config.packet_limit(limit).message_queue(4).effect_queue(4),
    )
    .unwrap();
    let draws = [
        Draw::Interpolate,
        Draw::Snap,
        Draw::Lead { speed: 5.0 },
        Draw::Target {
            mode: TargetMode::Extrapolate,
            window: 0.1,
        },
    ];
    client.set_draw::<Shot>(draws[setup >> 4 & 3]).unwrap();
    client.set_prediction(setup >> 6 != 3);

    let (mut now, mut buffer, mut earlier) = (0, [0; 1200], Vec::new());
    for frame in 0..80 {
        // Most runs join in peace, to get deeper.
        let mut peace = Script(&[]);
        let script = if frame < 8 && setup >> 6 != 2 {
            &mut peace
        } else {
            &mut script
        };
        let choice = script.byte();
        now += if choice == 255 {
            SECOND * Micros::from(script.byte() % 12)
        } else {
            SECOND / 30
        };
        let (thrust, fire, dash) = (Vec2::new(0.5, -1.0), frame % 3 == 0, frame % 11 == 0);
        client
            .set_input(&Command {
                thrust,
                fire,
                dash,
                gear: 2,
                ..Command::default()
            })
            .unwrap();
        if frame % 4 == 0 {
            client
                .send(&Chat {
                    text: Text::new("héllo").unwrap(),
                    ..Chat::default()
                })
                .ok();
        }
        if frame % 8 == 1 {
            client
                .send(&Map {
                    best: Some(Item::default()),
                    tiles: vec![7; 20 * frame],
                })
                .ok();
        }
        if client.player().is_none() && choice == 254 {
            client.reconnect().unwrap();
        }
        client.update(now, &mut Rules).ok();
        look_at(&client);

        let up =
            std::iter::from_fn(|| client.poll_packet(&mut buffer).unwrap().map(<[u8]>::to_vec))
                .collect();
        for packet in if is_against_server {
            tamper(script, up, &mut earlier)
        } else {
            up
        } {
            server
                .receive(now, Peer(u64::from(choice == 253)), &packet)
                .unwrap();
        }
        server.update(now, &mut Rules).ok();
        let down = std::iter::from_fn(|| {
            server
                .poll_packet(&mut buffer)
                .ok()?
                .map(|(_, packet)| packet.to_vec())
        })
        .collect();
        for packet in if is_against_server {
            down
        } else {
            tamper(script, down, &mut earlier)
        } {
            client.receive(now, &packet).unwrap();
        }
        if frame > 8 && script.0.is_empty() && frame % 8 == 0 {
            break;
        }
    }
}

fn look_at(client: &Client) {
    assert!(client.progress().is_none_or(|it| it.received < it.total));
    for event in client.events() {
        if let Event::Message { message, .. } = event {
            let is_chat = message
                .read::<Chat>()
                .is_some_and(|chat| chat.text.len() <= 9);
            assert!(is_chat || message.read::<Map>().unwrap().tiles.len() <= 5000);
        }
    }
    for (id, ship) in client.view::<Ship>() {
        assert!(
            (ship.pos.x + ship.yaw + ship.spin.w).is_finite()
                && ship.hp <= 100
                && ship.name.len() <= 6
        );
        assert!(ship.bag.iter().all(|item| (1..=999).contains(&item.count)));
        assert!(
            client
                .confirmed::<Ship>(id)
                .is_none_or(|ship| ship.hp <= 100)
        );
    }
    assert!(
        client
            .view::<Shot>()
            .all(|(_, shot)| shot.pos.x.is_finite())
            && client.stats().loss <= 1.0
    );
}
