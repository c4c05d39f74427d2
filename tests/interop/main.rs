//! Whole matches between the released engine and today's, with each on either side.

use foretick::sim::{Link, LinkProfile};
use foretick::{MILLISECOND, Micros, SECOND};

mod old {
    use released as engine;
    include!("side.rs");
}

mod new {
    use foretick as engine;
    include!("side.rs");
}

/// The released manual's examples.
#[path = "../engine/manual.rs"]
mod manual;

struct Build {
    host: fn() -> Box<dyn Host>,
    /// A small one has a firmware's settings.
    guest: fn(is_small: bool) -> Box<dyn Guest>,
}

/// `Send`, since released programs move servers and clients between threads.
trait Host: Send {
    fn receive(&mut self, now: Micros, peer: usize, packet: &[u8]);
    fn update(&mut self, now: Micros, send: &mut dyn FnMut(usize, &[u8]));
    /// Moves to secure UDP, and returns a token.
    fn listen(&mut self, key: &str) -> Vec<u8>;
    fn rest(&mut self);
    fn kick(&mut self, peer: usize);
    fn truth(&self) -> Truth;
}

trait Guest: Send {
    fn receive(&mut self, now: Micros, packet: &[u8]);
    /// Runs, and fires at where the target is drawn.
    fn act(&mut self, run: i8, fire: bool);
    fn say(&mut self, number: i32);
    fn update(&mut self, now: Micros, send: &mut dyn FnMut(&[u8]));
    fn connect(&mut self, token: &[u8]);
    fn seen(&self) -> Seen;
}

struct Truth {
    world: Vec<String>,
    shots: i32,
    hits: i32,
    heard: Vec<i32>,
    malformed: u64,
}

#[derive(Clone, Default)]
struct Seen {
    world: Vec<String>,
    echoes: Vec<i32>,
    bangs: i32,
    confirmed_spawns: i32,
    ending: Option<String>,
    malformed: u64,
}

struct Table {
    host: Box<dyn Host>,
    seats: Vec<(Box<dyn Guest>, Link, Link)>,
    now: Micros,
}

impl Table {
    fn run(&mut self, duration: Micros) {
        let Self { host, seats, now } = self;
        let end = *now + duration;
        while *now < end {
            *now += 10 * MILLISECOND;
            for (peer, (_, up, _)) in seats.iter_mut().enumerate() {
                while let Some((arrival, packet)) = up.receive(*now) {
                    host.receive(arrival, peer, packet);
                }
            }
            host.update(*now, &mut |peer, packet| seats[peer].2.send(*now, packet));
            for (guest, up, down) in seats.iter_mut() {
                while let Some((arrival, packet)) = down.receive(*now) {
                    guest.receive(arrival, packet);
                }
                guest.update(*now, &mut |packet| up.send(*now, packet));
            }
        }
    }

    fn all(&mut self, act: impl Fn(&mut dyn Guest)) {
        self.seats.iter_mut().for_each(|(guest, ..)| act(guest.as_mut()));
    }
}

const ROUNDS: i32 = 60;

/// Three players run, fire and chat over a lossy link, through an outage. The first is of the server's build.
fn play(server: &Build, client: &Build) {
    for (profile, seed) in
        [(LinkProfile::LOSSY, 0), (LinkProfile::BURSTY.duplicates(0.05).reordering(0.05), 10)]
    {
        let link = |number: u64| Link::new(profile.clone(), seed + number).unwrap();
        let guests = [(server.guest)(false), (client.guest)(false), (client.guest)(true)];
        let seats = guests.into_iter().zip(0..).map(|(guest, n)| (guest, link(2 * n), link(2 * n + 1)));
        let mut table = Table { host: (server.host)(), seats: seats.collect(), now: 0 };
        table.run(4 * SECOND);
        for round in 0..ROUNDS {
            table.all(|guest| guest.act((round % 3 - 1) as i8, true));
            table.all(|guest| guest.say(round));
            table.run(100 * MILLISECOND);
            table.all(|guest| guest.act(1, false));
            table.run(300 * MILLISECOND);
        }
        table.seats.iter_mut().for_each(|(_, _, down)| down.lose_next(40));
        table.run(3 * SECOND);
        table.host.rest();
        table.all(|guest| guest.act(0, false));
        table.run(8 * SECOND);

        let truth = table.host.truth();
        assert_eq!((truth.shots, truth.heard.len(), truth.malformed), (3 * ROUNDS, 3 * ROUNDS as usize, 0));
        assert!(truth.hits * 10 >= truth.shots * 9, "rewinding hit {} of {}", truth.hits, truth.shots);
        for (guest, ..) in &table.seats {
            let seen = guest.seen();
            assert_eq!(seen.world, truth.world);
            assert_eq!(seen.echoes, Vec::from_iter(0..ROUNDS));
            assert_eq!((seen.bangs, seen.malformed, seen.ending), (truth.shots, 0, None));
            assert!(seen.confirmed_spawns * 10 >= ROUNDS * 7, "{} spawns", seen.confirmed_spawns);
        }
        table.host.kick(1);
        table.run(3 * SECOND);
        assert_eq!(table.seats[1].0.seen().ending.as_deref(), Some("Kicked"));
    }
}

#[test]
fn a_released_client_on_a_narrow_link_gets_a_short_queue() {
    let down = Link::new(LinkProfile::CLEAN.bandwidth(12_000), 1).unwrap();
    let seats = vec![((old::BUILD.guest)(false), Link::new(LinkProfile::CLEAN, 2).unwrap(), down)];
    let mut table = Table { host: (new::BUILD.host)(), seats, now: 0 };
    table.run(15 * SECOND);
    let before = table.seats[0].2.stats();
    let mut longest = 0;
    for _ in 0..100 {
        table.run(200 * MILLISECOND);
        longest = longest.max(table.seats[0].2.queue_delay());
    }
    let after = table.seats[0].2.stats();
    let bits = 8 * (after.bytes - before.bytes + 53 * (after.packets - before.packets));
    let packet = bits as i64 * SECOND / 12_000 / (after.packets - before.packets) as i64;
    assert!(longest < 3 * packet, "{longest} µs");
    assert!(bits > 20 * 12_000 * 7 / 10 && table.seats[0].0.seen().ending.is_none(), "{bits} bits");
}

/// With a key's text and a token's bytes, as users keep them in files.
fn play_on_secure_udp(server: &Build, client: &Build) {
    let (mut host, mut guest) = ((server.host)(), (client.guest)(false));
    guest.connect(&host.listen(&format!("{}\n", "5a".repeat(32))));
    host.rest();
    let mut until = |guest: &mut dyn Guest, is_done: fn(Truth, Seen) -> bool| {
        // The limit only ends a test that would hang.
        let has_ended = (0..6000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            host.update(0, &mut |_, _| {});
            guest.update(0, &mut |_| {});
            is_done(host.truth(), guest.seen())
        });
        assert!(has_ended, "gave up waiting");
    };
    until(guest.as_mut(), |truth, seen| seen.world == truth.world);
    guest.act(1, true);
    guest.say(5);
    until(guest.as_mut(), |truth, seen| truth.shots == 1 && seen.echoes == [5]);
    guest.act(0, false);
    until(guest.as_mut(), |truth, seen| seen.world == truth.world && seen.bangs == 1);
}

#[test]
fn released_clients_play_on_todays_server() {
    play(&new::BUILD, &old::BUILD);
}

#[test]
fn todays_clients_play_on_the_released_server() {
    play(&old::BUILD, &new::BUILD);
}

#[test]
fn a_released_client_joins_todays_secure_server() {
    play_on_secure_udp(&new::BUILD, &old::BUILD);
}

#[test]
fn todays_client_joins_the_released_secure_server() {
    play_on_secure_udp(&old::BUILD, &new::BUILD);
}

#[test]
fn the_released_arena_plays_its_scripted_match() {
    use released_arena_rules::{LocalMemory, SCHEMA, self_test};
    assert!(SCHEMA.check().is_ok());
    let mut memory = Box::new(LocalMemory::EMPTY);
    assert!(self_test(&mut memory, &mut [0; _], || {}).is_ok());
}
