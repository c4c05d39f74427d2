//! Random games of several players, on links that lose and stall. What each did and saw is compared
//! with what the server's step got, and each client's effects with the server's.

use std::collections::HashMap;

use crate::game::*;
use crate::robustness::seeds;

record! {
    struct Order {
        walk: i8 = integer(-1, 1),
        // The frame that gave it.
        frame: i32 = integer(0, 100_000).latched(),
        fire: bool = button(),
        swap: bool = button(),
        bow: Trigger = trigger(),
    }
    struct Hero { x: f32 = real() }
    struct Runner { x: f32 = real() }
    struct Boss { wounds: i32 = integer(0, 100_000) }
    struct Hit { by: Option<Player> = player(), damage: i32 = integer(0, 1000) }
}

const SPEED: f32 = 5.0;
const PLAYERS: usize = 3;
const PRESS_TIMEOUT: Micros = 2 * SECOND;

fn schema(tick_rate: u32) -> Schema<'static> {
    Schema::new(tick_rate, Order::SHAPE)
        .entities(const { &[Hero::SHAPE.capacity(4), Runner::SHAPE.capacity(1)] })
        .singletons(&[Boss::SHAPE])
        .effects(&[Hit::SHAPE])
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Key {
    Fire,
    Swap,
    Draw,
    Loose,
}

#[derive(Clone, Copy, Debug)]
struct Press {
    key: Key,
    frame: i32,
    /// When it was made, or acted.
    at: Micros,
    /// Where the runner was seen.
    runner: f32,
}

#[derive(Clone, Default)]
struct Hunt {
    acted: [Vec<Press>; PLAYERS],
}

impl Game for Hunt {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world.spawn_for(player, &Hero::default()).map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.each(|world, _, runner: &mut Runner| {
            Ok(runner.x = SPEED * world.tick() as f32 * world.dt())
        })?;
        let boss = world.singleton::<Boss>()?;
        world.controlled(|world, id, hero: &mut Hero, order: &Order| {
            let player = world.owner(id).unwrap();
            hero.x += f32::from(order.walk) * world.dt();
            if order.fire {
                // Nobody can predict this exactly, since it depends on the others.
                let damage = 100 + world.get::<Boss>(boss)?.wounds % 5;
                world.modify(boss, |boss: &mut Boss| boss.wounds += 1)?;
                let by = Some(player);
                world.effect(boss, &Hit { by, damage })?;
            }
            let keys = [
                (Key::Fire, order.fire),
                (Key::Swap, order.swap),
                (Key::Draw, order.bow.pressed),
                (Key::Loose, order.bow.released),
            ];
            for (key, _) in keys.into_iter().filter(|it| it.1 && world.is_server()) {
                let seen = world.rewind(player)?.all::<Runner>()?.next();
                self.acted[usize::from(player.0)].push(Press {
                    key,
                    frame: order.frame,
                    at: (world.tick() as f64 * f64::from(world.dt()) * 1e6) as Micros,
                    runner: seen.unwrap().1.x,
                });
            }
            Ok(())
        })
    }
}

/// One player's hands, and what they have been shown.
#[derive(Default)]
struct Seat {
    frame: i32,
    is_drawing: bool,
    next_press: Micros,
    made: Vec<Press>,
    /// How many were made while the runner was not drawn where it was at the drawn time. Its update
    /// can be the last to come after an outage.
    stale: usize,
    /// The effects that were played and not cancelled, by their ids.
    hits: HashMap<u32, Hit>,
}

impl Seat {
    fn play(&mut self, client: &mut Client, now: Micros, presses: bool, random: &mut Random) {
        for event in client.events() {
            match event {
                Event::Effect { id, effect, .. } => {
                    assert!(self.hits.insert(id, effect.read().unwrap()).is_none())
                }
                Event::EffectCancelled { id, .. } => assert!(self.hits.remove(&id).is_some()),
                _ => {}
            }
        }
        self.frame += 1;
        let bow = [Key::Draw, Key::Loose][usize::from(self.is_drawing)];
        // A key has to come up between two presses, which takes a frame.
        let is_up = self
            .made
            .last()
            .is_none_or(|last| last.frame + 1 < self.frame);
        let key = match is_up && now >= self.next_press {
            true if presses => Some([Key::Fire, Key::Swap, bow][random.below(3) as usize]),
            true if self.is_drawing => Some(Key::Loose),
            _ => None,
        };
        if let Some(key) = key {
            let runner = SPEED * client.drawn_time().unwrap() as f32 / 1e6;
            let drawn = client.view::<Runner>().next().unwrap().1.x;
            self.stale += usize::from((drawn - runner).abs() > 0.05);
            self.is_drawing ^= key == bow;
            self.next_press = now + Micros::from(90 + random.below(300)) * MS;
            self.made.push(Press {
                key,
                frame: self.frame,
                at: now,
                runner,
            });
        }
        let order = Order {
            walk: (now / SECOND % 3 - 1) as i8,
            frame: self.frame,
            fire: key == Some(Key::Fire),
            swap: key == Some(Key::Swap),
            bow: self.is_drawing.into(),
        };
        client.set_input(&order).unwrap();
    }
}

fn any_link(random: &mut Random) -> LinkProfile {
    let rtt = Micros::from(20 + random.below(200)) * MS;
    LinkProfile::new(rtt)
        .jitter(rtt / 8)
        .loss(random.between(0.0, 0.15))
        .duplicates(0.05)
        .reordering(0.05)
}

/// Each way of each link is cut now and then, for up to `longest`. Returns how many presses expired.
fn hunt(seed: u64, longest: Micros) -> usize {
    let mut random = Random::new(seed);
    let schema = schema([30, 60, 128][random.below(3) as usize]);
    let server = ServerConfig::new()
        .send_interval(1 + random.below(2) as u8)
        .max_rewind(10 * SECOND);
    let mut sim = Match::new(Server::new(&schema, server).unwrap(), Hunt::default(), seed);
    sim.server.world_mut().spawn(&Runner::default()).unwrap();
    let links = [0; PLAYERS].map(|_| [any_link(&mut random), any_link(&mut random)]);
    for [link, _] in &links {
        let config = ClientConfig::new()
            .instant(random.below(2) == 0)
            .remote_smoothing(parts::Smoothing::OFF)
            .effect_timeout(60 * SECOND);
        let client = Client::new(&schema, config).unwrap();
        let number = sim.join(client, Hunt::default(), link.clone()).unwrap();
        sim.seat(number).frame = SECOND / [30, 60, 144][random.below(3) as usize];
        sim.run(2 * SECOND).unwrap();
    }

    let mut seats = [0; PLAYERS].map(|_| Seat::default());
    let mut run = |sim: &mut Match<Hunt>, duration, presses, random: &mut Random| {
        sim.run_with(duration, |sim, number| {
            let now = sim.now();
            seats[number].play(sim.client_mut(number), now, presses, random)
        })
        .unwrap()
    };
    for _ in 0..6 {
        let number = random.below(PLAYERS as u32) as usize;
        let [up, down] = links[number].clone();
        let outage = Micros::from(random.below(longest as u32));
        let seat = sim.seat(number);
        match random.below(4) {
            0 => seat.up.set_profile(up.clone().loss(1.0)).unwrap(),
            1 => seat.down.set_profile(down.clone().loss(1.0)).unwrap(),
            2 => seat.set_link(up.clone().loss(1.0)).unwrap(),
            _ => seat.next_frame += outage,
        }
        run(&mut sim, outage, true, &mut random);
        sim.seat(number).up.set_profile(up).unwrap();
        sim.seat(number).down.set_profile(down).unwrap();
        run(&mut sim, 2 * SECOND, true, &mut random);
    }
    run(&mut sim, 5 * SECOND, false, &mut random);

    let mut expired = 0;
    for (seat, acted) in seats.iter().zip(&sim.game.acted) {
        assert!(seat.stale <= 3, "{}", seat.stale);
        expired += compare(&seat.made, acted);
        for (player, acted) in (0..).map(Player).zip(&sim.game.acted) {
            let raised = acted.iter().filter(|it| it.key == Key::Fire).count();
            let played = seat.hits.values().filter(|hit| hit.by == Some(player));
            assert_eq!(played.count(), raised, "the hits of {player}");
        }
    }
    expired
}

/// Returns how many presses did not act.
fn compare(made: &[Press], acted: &[Press]) -> usize {
    let edges = acted.iter().map(|it| it.key);
    let edges: Vec<_> = edges
        .filter(|key| matches!(key, Key::Draw | Key::Loose))
        .collect();
    assert!(
        edges.chunks(2).all(|pair| pair == [Key::Draw, Key::Loose]),
        "{edges:?}"
    );

    let mut rest = made.iter();
    let mut found = 0;
    for press in acted {
        let is_made = |it: &&Press| (it.key, it.frame) == (press.key, press.frame);
        // A key that is still down when its press has expired is pressed then.
        if press.key == Key::Draw && !made.iter().any(|it| is_made(&it)) {
            continue;
        }
        let made = rest
            .find(is_made)
            .unwrap_or_else(|| panic!("{press:?} is out of order"));
        found += 1;
        if press.key == Key::Loose && press.at - made.at > PRESS_TIMEOUT {
            // Of a press that has expired, only the release is left.
            continue;
        }
        assert!(
            press.at - made.at < PRESS_TIMEOUT + SECOND,
            "{made:?} acted as {press:?}"
        );
        // A picture reaches only four seconds back.
        let is_told = made.at as f32 / 1e6 - made.runner / SPEED < 3.5;
        assert!(
            !is_told || (press.runner - made.runner).abs() < 0.1,
            "{made:?} acted as {press:?}"
        );
    }
    assert!(found > 20);
    made.len() - found
}

#[test]
fn through_short_outages_every_press_acts_in_order_with_its_own_frame() {
    for seed in 0..seeds(24) {
        println!("seed {seed}");
        assert_eq!(hunt(seed, SECOND), 0);
    }
}

#[test]
fn in_long_outages_old_presses_expire_and_their_effects_are_cancelled() {
    let mut expired = 0;
    for seed in 0..seeds(24) {
        println!("seed {seed}");
        expired += hunt(seed, 6 * SECOND);
    }
    assert!(expired > 100, "{expired}");
}
