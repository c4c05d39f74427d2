//! A long match with many features at once, on links that keep changing.

use crate::game::*;

const SEATS: usize = 6;
/// These are behind packets of 160 bytes, and every other client has `instant`.
const SMALL_PACKETS: usize = 2;

record! {
    struct Item { sort: u8 = integer(0, 200), weight: f32 = real().precision(0.25) }
    struct Hero {
        pos: Vec2 = vec2().position(),
        bag: heapless::Vec<Item, 30> = record(Item::SHAPE).list(30),
        presses: u32 = uint32(),
    }
    struct Raft { pos: Vec2 = vec2().position() }
    struct Scroll { number: u32 = uint32(), text: Bytes<6000> = bytes(6000) }
}

const SCHEMA: Schema = Schema::new(30, Command::SHAPE)
    .entities(&[
        Hero::SHAPE
            .capacity(SEATS)
            .predict(Predict::WithInputs)
            .predict_within(8.0)
            .attachable(),
        Raft::SHAPE.capacity(1).predict(Predict::Everyone),
    ])
    .messages(&[Scroll::SHAPE])
    .effects(&[Bang::SHAPE]);

struct Rules;

impl Game for Rules {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world.spawn_for(player, &Hero::default()).map(drop)
    }

    fn on_message(
        &mut self,
        world: &mut World,
        player: Player,
        message: Payload,
    ) -> Result<(), Error> {
        message
            .read::<Scroll>()
            .map_or(Ok(()), |scroll| world.send(To::Player(player), &scroll))
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        let mut boarding = heapless::Vec::<_, SEATS>::new();
        world.controlled(|world, id, hero: &mut Hero, command: &Command| {
            hero.pos.x = (hero.pos.x + command.speed * world.dt()).clamp(-20.0, 20.0);
            if command.fire {
                let mut random = world.random(id);
                if hero.bag.is_full() {
                    hero.bag.remove(random.below(30) as usize);
                }
                _ = hero.bag.insert(
                    0,
                    Item {
                        sort: random.below(200) as u8,
                        weight: random.between(0.0, 50.0),
                    },
                );
                hero.presses += 1;
                _ = boarding.push((id, hero.presses % 16 < 8));
                world.effect(id, &Bang { number: 1 })?;
            }
            Ok(())
        })?;
        let Some((raft, _)) = world.all::<Raft>()?.next() else {
            return Ok(());
        };
        if !boarding.is_empty() {
            world.each(|_, _, raft: &mut Raft| {
                raft.pos.y = (raft.pos.y + 0.5) % 4.0;
                Ok(())
            })?;
        }
        boarding.into_iter().try_for_each(|(id, boards)| {
            if boards {
                world.attach(id, raft)
            } else {
                world.detach(id)
            }
        })
    }
}

fn any_link(random: &mut Random) -> LinkProfile {
    let named = ["clean", "lossy", "bursty", "awful", "narrow", "narrow"][random.below(6) as usize];
    let mut link = LinkProfile::named(named).unwrap();
    link.bandwidth = link
        .bandwidth
        .map(|most| u64::from(9600 + random.below(most as u32)));
    link
}

/// Every ten minutes all rest. Each client must then equal the server, and have lost no press and no big message,
/// and its last seconds must replay to the same frames. Returns the big messages that made the round trip.
pub fn soak(minutes: u32) -> u32 {
    let config = ServerConfig::new()
        .players(SEATS)
        .hold_seat(30 * SECOND)
        .press_timeout(25 * SECOND)
        .timeout(30 * SECOND);
    let (mut sim, mut random) = (
        Match::new(Server::recorded(&SCHEMA, config).unwrap(), Rules, 1),
        Random::new(2),
    );
    sim.server.world_mut().spawn(&Raft::default()).unwrap();
    for number in 0..SEATS {
        let limit = if number < SMALL_PACKETS {
            160
        } else {
            DEFAULT_PACKET_LIMIT
        };
        let config = ClientConfig::new()
            .instant(number % 2 == 0)
            .packet_limit(limit)
            .timeout(30 * SECOND);
        sim.join(
            Client::recorded(&SCHEMA, config, 50 * SECOND).unwrap(),
            Rules,
            LinkProfile::CLEAN,
        )
        .unwrap();
    }
    sim.run(2 * SECOND).unwrap();
    // For each client: the scrolls sent and heard back.
    let mut scrolls = [(0, 0); SEATS];
    let text = Bytes::new(&[7; 5000]).unwrap();
    for _ in 0..minutes / 10 {
        for second in 0..600 {
            let is_resting = second >= 570;
            let changed = random.below(10 * SEATS as u32) as usize;
            if is_resting {
                (0..SEATS)
                    .for_each(|number| sim.seat(number).set_link(LinkProfile::CLEAN).unwrap());
            } else if changed < SEATS {
                sim.seat(changed).set_link(any_link(&mut random)).unwrap();
            }
            sim.run_with(SECOND, |sim, number| {
                let (now, client, (sent, heard)) =
                    (sim.now(), sim.client_mut(number), &mut scrolls[number]);
                for event in client.events() {
                    assert!(
                        !matches!(event, Event::Disconnected(_)),
                        "client {number} at {now}: {event:?}"
                    );
                    if let Event::Message { message, .. } = event {
                        assert!(
                            message.read()
                                == Some(Scroll {
                                    number: *heard,
                                    text
                                })
                        );
                        *heard += 1;
                    }
                }
                if !is_resting && sent == heard && random.below(3000) == 0 {
                    client
                        .send(&Scroll {
                            number: *sent,
                            text,
                        })
                        .unwrap();
                    *sent += 1;
                }
                let speed = if is_resting {
                    0.0
                } else {
                    ((second + number as u32) % 7) as f32 * 2.0 - 6.0
                };
                client
                    .set_input(&Command {
                        speed,
                        aim: 0.0,
                        fire: !is_resting && random.below(60) == 0,
                    })
                    .unwrap();
            })
            .unwrap();
            sim.server.write_recording(|_| Ok::<_, Error>(())).unwrap();
        }
        for (number, (sent, heard)) in scrolls.into_iter().enumerate() {
            let (client, world) = (sim.client(number), sim.server.world());
            let confirmed = client
                .view::<Hero>()
                .map(|(id, _)| (id, client.confirmed::<Hero>(id).unwrap()));
            assert_eq!(
                sorted(confirmed),
                sorted(world.all().unwrap()),
                "client {number} at {}",
                sim.now()
            );
            let (id, drawn) = client.mine::<Hero>().next().unwrap();
            assert_eq!(
                (u64::from(drawn.presses), heard),
                (client.stats().presses, sent)
            );
            assert!(
                drawn.pos.x == world.get::<Hero>(id).unwrap().pos.x
                    && client.stats().drops.malformed == 0
            );

            let recording = Recording::new(sim.client_mut(number).recording().unwrap()).unwrap();
            let mut replay = Replay::new(&SCHEMA, recording).unwrap();
            while replay.next_frame(&mut Rules).unwrap() {}
            assert!(replay.frames() > 1500 && replay.first_difference().is_none());
        }
    }
    assert_eq!(sim.server.stats().drops.malformed, 0);
    scrolls.iter().map(|(_, heard)| heard).sum()
}
