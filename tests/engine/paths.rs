//! Links as phones and radios have them.

use foretick::sim::{Capacity, Link};

use crate::crossed::{nobody, plain};
use crate::game::heapless::Vec as List;
use crate::game::*;
use crate::trial::Trial;

#[test]
fn a_capacity_passes_so_many_bytes_at_each_of_its_times_and_repeats() {
    let capacity = Capacity::parse(b"\xef\xbb\xbf10\r\n 10\r\n\r\n50").unwrap();
    assert_eq!(capacity.bandwidth(), 3 * 1500 * 8 * 20);
    let mut link = Link::new(LinkProfile::PERFECT.capacity(capacity), 1).unwrap();
    (0..5).for_each(|_| link.send(0, &[0; 1447]));
    let arrivals = std::iter::from_fn(|| link.receive(SECOND).map(|(at, _)| at / MS));
    assert_eq!(arrivals.collect::<Vec<_>>(), [10, 10, 50, 60, 60]);

    for (text, cause) in [
        ("", "no times"),
        ("5\n4\n", "line 2"),
        ("1.5\n", "whole number"),
    ] {
        let error = Capacity::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_radio_that_stalls_is_not_taken_for_a_narrow_path() {
    // 6 Mbit/s, but for 400 ms in every 4 s.
    let chances = (200..2000).map(|nth| nth * 2 * MS);
    let steady = LinkProfile::new(50 * MS).queue(1_000_000);
    let radio = steady.clone().capacity(Capacity::new(chances).unwrap());
    let usual = Trial::start(30, 300, steady.clone(), 1).play(20 * SECOND);
    for is_uplink in [true, false] {
        let mut trial = Trial::start(30, 300, steady.clone(), 1);
        let seat = trial.sim.seat(0);
        let way = if is_uplink {
            &mut seat.up
        } else {
            &mut seat.down
        };
        way.set_profile(radio.clone()).unwrap();
        let it = trial.play(20 * SECOND);
        assert!(it.kbit > 0.9 * usual.kbit, "{it:?} against {usual:?}");
        assert!(it.hitches < if is_uplink { 2.0 } else { 20.0 }, "{it:?}");
    }
}

#[test]
fn a_queue_on_the_way_down_costs_no_input() {
    let mut sim = start(LinkProfile::CLEAN);
    sim.input(1.0, false);
    sim.seat(0)
        .down
        .set_profile(LinkProfile::new(700 * MS))
        .unwrap();
    sim.run(2 * SECOND).unwrap();
    let missed = |sim: &Sim| sim.server.player_stats(Player(0)).unwrap().missed_inputs;
    let before = missed(&sim);
    sim.run(20 * SECOND).unwrap();
    assert!(missed(&sim) - before < 6, "{}", missed(&sim) - before);
}

#[test]
fn lists_that_outlast_the_history_on_a_narrow_link_are_caught_up_with() {
    record! {
        struct Chest { items: List<u16, 500> = integer(0, 60_000).list(500) }
    }
    const STORE: Schema = Schema::new(30, Command::SHAPE)
        .entities(&[Chest::SHAPE.capacity(30)])
        .singletons(&[Clock::SHAPE.predict(Predict::Nobody)]);
    fn shuffle(world: &mut World) -> Result<(), Error> {
        world.each(|world, _, clock: &mut Clock| Ok(clock.ticks = world.tick() as i32))?;
        world.each(|world, id, chest: &mut Chest| {
            let mut random = world.random(id);
            if random.below(30) == 0 {
                chest.items[random.below(500) as usize] = random.below(60_000) as u16;
            }
            Ok(())
        })
    }
    let game = plain(nobody, shuffle);
    let mut sim = Match::new(Server::new(&STORE, ServerConfig::new()).unwrap(), game, 1);
    let mut random = Random::new(1);
    for _ in 0..30 {
        let items = (0..500).map(|_| random.below(60_000) as u16).collect();
        sim.server.world_mut().spawn(&Chest { items }).unwrap();
    }
    let client = Client::new(&STORE, ClientConfig::new()).unwrap();
    sim.join(client, game, LinkProfile::NARROW).unwrap();
    sim.run(40 * SECOND).unwrap();
    let truth = sorted(sim.server.world().all::<Chest>().unwrap());
    let drawn = sorted(sim.client(0).view::<Chest>());
    let current = truth
        .iter()
        .zip(&drawn)
        .filter(|(truth, drawn)| truth == drawn);
    assert!(current.count() >= 20, "each changes once a second");
}

#[test]
fn a_held_seat_wakes_from_any_sleep_that_it_allows() {
    for (tick_rate, seconds) in [(30, 150), (240, 40), (128, 590)] {
        let mut sim = Setup {
            schema: schema_at(tick_rate),
            server: ServerConfig::new().hold_seat(600 * SECOND),
            ..setup(LinkProfile::CLEAN, drift)
        }
        .start();
        let rock = sim.rock_at(0.0, 0.0);
        sim.seat(0).set_link(LinkProfile::CLEAN.loss(1.0)).unwrap();
        sim.seat(0).next_frame += seconds * SECOND;
        sim.run(seconds * SECOND).unwrap();
        sim.seat(0).set_link(LinkProfile::CLEAN).unwrap();
        sim.run(3 * SECOND).unwrap();
        sim.tap();
        sim.run(SECOND).unwrap();
        let truth = sim.server.world().get::<Rock>(rock).unwrap().pos.x;
        assert!(
            truth - rock_x(&sim, rock).unwrap() < 1.0,
            "after {seconds} s"
        );
        assert_eq!(sim.true_ship().shots, 1);
    }
}

#[test]
fn a_kept_seat_keeps_its_messages() {
    let mut sim = setup(LinkProfile::CLEAN, nothing).build();
    sim.frame();
    for hello in intercept(&mut sim.seat(0).up) {
        sim.server.receive(sim.now(), Peer(0), &hello).unwrap();
    }
    sim.server.keep_seat(Peer(0));
    sim.run(SECOND).unwrap();
    sim.seat(0).next_frame += 40 * SECOND;
    sim.seat(0).set_link(LinkProfile::CLEAN.loss(1.0)).unwrap();
    sim.run(30 * SECOND).unwrap();
    sim.server
        .world_mut()
        .send(To::All, &Chat::default())
        .unwrap();
    sim.seat(0).set_link(LinkProfile::CLEAN).unwrap();
    let messages = sim.events(0, 15 * SECOND, |event| {
        matches!(event, Event::Message { .. }).then_some(())
    });
    assert_eq!(messages.len(), 1);
}

#[test]
fn a_radio_may_pad_every_packet_with_zeros() {
    record! {
        struct Steer { by: i8 = integer(-1, 1), fire: bool = button() }
        struct Dot { x: f32 = real(), shots: u8 = integer(0, 99) }
    }
    const DOTS: Schema = Schema::new(30, Steer::SHAPE).entities(&[Dot::SHAPE.capacity(2)]);
    let mut game = plain(crate::crossed::give::<Dot>, |world| {
        world.controlled(|_, _, dot: &mut Dot, steer: &Steer| {
            dot.x += f32::from(steer.by);
            Ok(dot.shots += u8::from(steer.fire))
        })
    });
    let mut server = Server::new(&DOTS, ServerConfig::new().packet_limit(32)).unwrap();
    let mut client = Client::new(&DOTS, ClientConfig::new().packet_limit(32)).unwrap();
    let padded = |packet: &[u8]| [packet, &[0; 32][packet.len()..]].concat();
    let mut buffer = [0; 32];
    for frame in 0..300 {
        let now = frame * SECOND / 60;
        let steer = Steer {
            by: (frame < 200).into(),
            fire: frame % 100 == 50,
        };
        client.set_input(&steer).unwrap();
        client.update(now, &mut game).unwrap();
        while let Some(packet) = client.poll_packet(&mut buffer).unwrap() {
            server.receive(now, Peer(0), &padded(packet)).unwrap();
        }
        server.update(now, &mut game).unwrap();
        while let Some((_, packet)) = server.poll_packet(&mut buffer).unwrap() {
            client.receive(now, &padded(packet)).unwrap();
        }
    }
    let (id, dot) = client.mine::<Dot>().next().unwrap();
    assert_eq!((dot.shots, server.world().get(id)), (3, Ok(dot)));
    assert_eq!(
        client.stats().drops.malformed + server.stats().drops.malformed,
        0
    );
}
