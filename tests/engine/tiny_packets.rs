//! Packets of 32 bytes, slow lines, and the presets for small devices.

#[path = "../../firmware-demo/template/src/pong.rs"]
mod pong;

use pong::Pong;

use crate::game::*;

fn radio(loss: f32) -> LinkProfile {
    let mut link = LinkProfile::new(10 * MS);
    link.loss = loss;
    link.bandwidth = Some(9600);
    link.mtu = Some(32);
    link
}

/// Client 0 is on the server's own device.
fn start_pong(link: LinkProfile, seed: u64) -> Match<Pong> {
    let mut sim = Match::new(
        Server::new(&pong::SCHEMA, pong::SERVER).unwrap(),
        Pong,
        seed,
    );
    for link in [LinkProfile::PERFECT, link] {
        sim.join(
            Client::new(&pong::SCHEMA, pong::CLIENT).unwrap(),
            Pong,
            link,
        )
        .unwrap();
        sim.run(3 * SECOND).unwrap();
    }
    sim
}

/// It prints the figures of the docs.
#[test]
fn pong_plays_on_32_bytes_at_9600_bits_a_second_and_a_tenth_lost() {
    let (mut delays, mut frames, mut hitches, mut longest_queue) = (Vec::new(), 0, 0, 0);
    for seed in 1..=20 {
        let (mut sim, mut random, mut presses) =
            (start_pong(radio(0.1), seed), Random::new(seed), 0);
        let (mut steer, mut last, mut queues) = (0, None, Vec::new());
        sim.run_with(120 * SECOND, |sim, number| {
            // The paddle on the server's device sweeps up and down at full speed, and turns every 0.8 s.
            let sweep = if sim.now() / (800 * MS) % 2 == 0 {
                1
            } else {
                -1
            };
            let serve = number == 1 && frames % 2 == 0 && random.below(10) == 0;
            steer = if random.below(40) == 0 {
                random.below(3) as i8 - 1
            } else {
                steer
            };
            let command = pong::Command {
                steer: if number == 0 { sweep } else { steer },
                serve,
            };
            sim.client_mut(number).set_input(&command).unwrap();
            if number == 0 {
                return;
            }
            presses += u64::from(serve);
            frames += 1;
            let client = sim.client(1);
            let (_, rival) = client
                .view::<pong::Paddle>()
                .find(|it| client.owner(it.0) == Some(Player(0)))
                .unwrap();
            let since_turn = (client.drawn_time().unwrap() + 800 * MS - 30 * MS) % (800 * MS);
            let step = rival.y - last.replace(rival.y).unwrap_or(rival.y);
            // As in the comparison of libraries: a step that is wrong by more than half, away from a true turn.
            let is_moving = (100 * MS..700 * MS).contains(&since_turn) && rival.y.abs() < 2.8;
            hitches += u32::from(is_moving && (step.abs() - 0.1).abs() > 0.06);
            delays.push(client.stats().drawn_delay);
            queues.push(
                sim.seat(1)
                    .down
                    .queue_delay()
                    .max(sim.seat(1).up.queue_delay()),
            );
        })
        .unwrap();
        let mean = |queues: &[Micros]| queues.iter().sum::<Micros>() / queues.len() as Micros;
        let (early, late) = queues.split_at(queues.len() / 2);
        assert!(
            mean(late) < mean(early) + 15 * MS && mean(late) < 80 * MS,
            "{} {}",
            mean(early),
            mean(late)
        );
        longest_queue = longest_queue.max(*late.iter().max().unwrap());

        (0..2).for_each(|number| {
            sim.client_mut(number)
                .set_input(&pong::Command::default())
                .unwrap()
        });
        sim.server
            .world_mut()
            .each(|_, _, ball: &mut pong::Ball| Ok(ball.vel = Vec2::ZERO))
            .unwrap();
        sim.run(3 * SECOND).unwrap();
        sim.server
            .world_mut()
            .each(|_, _, ball: &mut pong::Ball| Ok(ball.vel = Vec2::ZERO))
            .unwrap();
        sim.run(3 * SECOND).unwrap();
        assert_eq!(sim.server.player_stats(Player(1)).unwrap().presses, presses);
        let world = sim.server.world();
        assert_eq!(
            sorted(sim.client(1).view::<pong::Ball>()),
            sorted(world.all().unwrap())
        );
        assert_eq!(
            sorted(sim.client(1).view::<pong::Paddle>()),
            sorted(world.all().unwrap())
        );
        assert!(presses > 200 && sim.client(1).stats().drops.malformed == 0);
    }
    delays.sort();
    let (delay, share) = (
        delays[delays.len() / 2] / MS,
        100.0 * f64::from(hitches) / f64::from(frames),
    );
    println!(
        "delay {delay} ms, hitches {share:.1}%, longest queue {} ms",
        longest_queue / MS
    );
    assert!(delay < 250 && share < 8.0 && longest_queue < SECOND);
}

/// Its entities need fragments, and its messages pieces. The other side has the default limit.
#[test]
fn a_game_that_was_not_made_for_them_plays_on_tiny_packets() {
    record! {
        struct Push { by: i8 = integer(-1, 1), fire: bool = button() }
        struct Body { pos: Vec3 = vec3(), vel: Vec3 = vec3(), name: Text<20> = text(20) }
        struct Say { text: Text<40> = text(40) }
    }
    const WIDE: Schema = Schema::new(30, Push::SHAPE)
        .entities(&[Body::SHAPE.capacity(8)])
        .messages(&[Say::SHAPE])
        .effects(&[Bang::SHAPE]);
    struct Wide;
    impl Game for Wide {
        fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
            let body = Body {
                pos: Vec3::new(1e5, -1e5, 3e4),
                name: Text::new("twenty letters, this")?,
                ..Body::default()
            };
            world.spawn_for(player, &body).map(drop)
        }

        fn on_message(
            &mut self,
            world: &mut World,
            player: Player,
            message: Payload,
        ) -> Result<(), Error> {
            world.send(To::Player(player), &message.read::<Say>().unwrap())
        }

        fn step(&mut self, world: &mut World) -> Result<(), Error> {
            world.controlled(|world, id, body: &mut Body, push: &Push| {
                body.vel = Vec3::new(7.0, 300.0, -11.0) * f32::from(push.by);
                body.pos += body.vel;
                if push.fire {
                    world.effect(id, &Bang { number: 5 })
                } else {
                    Ok(())
                }
            })
        }
    }
    for (limit, is_servers, seed) in (32..128)
        .step_by(5)
        .zip([true, false].into_iter().cycle())
        .zip(1..)
        .map(|((a, b), c)| (a, b, c))
    {
        let (server, client) = if is_servers {
            (limit, 1200)
        } else {
            (1200, limit)
        };
        let mut sim = Match::new(
            Server::new(&WIDE, ServerConfig::new().packet_limit(server)).unwrap(),
            Wide,
            seed,
        );
        for _ in 0..3 {
            sim.join(
                Client::new(&WIDE, ClientConfig::new().packet_limit(client)).unwrap(),
                Wide,
                ROUGH,
            )
            .unwrap();
        }
        sim.run(4 * SECOND).unwrap();
        let say = Say {
            text: Text::new("~~~~ as long a line as there can be ~~~~").unwrap(),
        };
        let (mut random, mut said, mut heard, mut bangs) = (Random::new(seed), 0, 0, 0);
        let end = sim.now() + 20 * SECOND;
        sim.run_with(35 * SECOND, |sim, number| {
            let is_on = sim.now() < end;
            let push = Push {
                by: (random.below(3) as i8 - 1) * i8::from(is_on),
                fire: is_on && random.below(60) == 0,
            };
            sim.client_mut(number).set_input(&push).unwrap();
            if is_on && random.below(100) == 0 {
                sim.client_mut(number).send(&say).unwrap();
                said += 1;
            }
            if is_on && random.below(1000) == 0 {
                sim.seat(number).next_frame += 2 * SECOND;
                sim.seat(number).down.lose_next(40);
            }
            for event in sim.client(number).events() {
                heard += u32::from(
                    matches!(event, Event::Message { message, .. } if message.read() == Some(say)),
                );
                bangs += u32::from(matches!(event, Event::Effect { .. }));
            }
        })
        .unwrap();
        assert!(
            said > 10 && heard == said && bangs > 30,
            "{limit}: {said} {heard} {bangs}"
        );
        for number in 0..3 {
            let confirmed = |(id, _)| (id, sim.client(number).confirmed::<Body>(id).unwrap());
            assert_eq!(
                sorted(sim.client(number).view::<Body>().map(confirmed)),
                sorted(sim.server.world().all().unwrap()),
                "{limit}"
            );
            assert_eq!(
                (
                    sim.client(number).stats().drops.malformed,
                    sim.server.stats().drops.malformed
                ),
                (0, 0)
            );
            assert!(
                sim.seat(number)
                    .up
                    .stats()
                    .largest
                    .max(sim.seat(number).down.stats().largest)
                    <= limit
            );
        }
    }
}

#[test]
fn what_cannot_fit_is_named() {
    record! { struct Keys { axes: [f32; 8] = real().array(8) } }
    let tiny = ClientConfig::new().packet_limit(32);
    let error = Client::new(&Schema::new(30, Keys::SHAPE), tiny).err();
    assert!(
        matches!(error, Some(Error::TooLargeForPacket { record, .. }) if record == "Keys"),
        "{error:?}"
    );
    let error = Client::new(&pong::SCHEMA, tiny.packet_limit(31))
        .err()
        .unwrap();
    assert!(error.to_string().contains("from 32"));
}

#[test]
fn the_presets_play_the_arena_without_meeting_a_limit() {
    use arena_rules::{Arena, Bot, SCHEMA};
    for round_trip in [20 * MS, 200 * MS, 600 * MS] {
        let mut sim = Match::new(
            Server::new(&SCHEMA, ServerConfig::small(&SCHEMA, 4, round_trip)).unwrap(),
            Arena,
            1,
        );
        let mut link = LinkProfile::new(round_trip);
        link.loss = 0.05;
        for _ in 0..4 {
            sim.join(
                Client::new(&SCHEMA, ClientConfig::small(&SCHEMA, round_trip)).unwrap(),
                Arena,
                link.clone(),
            )
            .unwrap();
        }
        let mut bots: Vec<_> = (0..4).map(Bot::new).collect();
        sim.run_with(30 * SECOND, |sim, number| {
            let command = bots[number].command(sim.client(number), sim.now());
            sim.client_mut(number).set_input(&command).unwrap();
        })
        .unwrap();
        let (client, seat) = (
            sim.client(0).stats(),
            sim.server
                .player_stats(sim.client(0).player().unwrap())
                .unwrap(),
        );
        assert!(
            client.presses > 20 && client.overwritten_ticks < 45 && client.oversized_ticks == 0,
            "{round_trip} {client:?}"
        );
        assert!(
            seat.snapshots_past_history < 45
                && seat.skipped_snapshots < 20
                && seat.missed_inputs < 45,
            "{round_trip} {seat:?}"
        );
    }
}

/// Each side's transport takes a few packets at once, and drops the rest of a tick's.
#[test]
fn a_short_send_queue_does_not_starve_messages_or_effects() {
    record! {
        struct Wait { is_ready: bool = boolean() }
        struct Mote { pos: Vec3 = vec3() }
        struct Say { text: Text<40> = text(40) }
    }
    const DUST: Schema = Schema::new(30, Wait::SHAPE)
        .entities(&[Mote::SHAPE.capacity(48)])
        .messages(&[Say::SHAPE])
        .effects(&[Bang::SHAPE]);
    struct Dust(Random);
    impl Game for Dust {
        fn on_message(&mut self, world: &mut World, _: Player, said: Payload) -> Result<(), Error> {
            world.send(To::All, &said.read::<Say>().unwrap())
        }

        fn step(&mut self, world: &mut World) -> Result<(), Error> {
            world.each(|_, _, mote: &mut Mote| {
                mote.pos.x = self.0.below(1000) as f32;
                Ok(())
            })
        }
    }
    for packets in 2..7 {
        let mut server = Server::new(&DUST, ServerConfig::new().packet_limit(32)).unwrap();
        let motes = [(); 48].map(|()| server.world_mut().spawn(&Mote::default()).unwrap());
        let mut sim = Match::new(server, Dust(Random::new(1)), 1);
        let client = Client::new(&DUST, ClientConfig::new()).unwrap();
        sim.join(client, Dust(Random::new(1)), LinkProfile::CLEAN)
            .unwrap();
        sim.run(3 * SECOND).unwrap();
        // The link counts 53 bytes of headers for each packet.
        let short = LinkProfile::CLEAN
            .bandwidth(1_000_000)
            .queue((packets - 1) * 85);
        sim.seat(0).set_link(short).unwrap();

        let text = Text::new("a line that takes two packets or three").unwrap();
        for round in 0..10 {
            sim.client_mut(0).send(&Say { text }).unwrap();
            let world = sim.server.world_mut();
            world.effect(motes[0], &Bang { number: 5 }).unwrap();
            let (mut heard, mut bangs) = (0, 0);
            // A message also waits a second for the motes that the queue drops.
            sim.run_with(3 * SECOND, |sim, _| {
                for event in sim.client(0).events() {
                    heard += u32::from(matches!(event, Event::Message { .. }));
                    bangs += u32::from(matches!(event, Event::Effect { .. }));
                }
            })
            .unwrap();
            assert_eq!((heard, bangs), (1, 1), "{packets} packets, round {round}");
        }
        assert!(sim.seat(0).down.stats().lost > 100, "{packets}");
    }
}
