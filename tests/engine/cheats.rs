//! A joined client that lies. Its packets are written here from `docs/reference/wire-format.md` alone.

use crate::game::*;

record! {
    struct Order {
        speed: i32 = integer(-2, 2),
        fire: bool = button().latched(),
    }
    struct Runner {
        x: i32 = integer(-1_000_000, 1_000_000),
        shots: i32 = integer(0, 1_000_000),
        /// The least and the most that its beams saw the metronome behind the present.
        rewound: [f32; 2] = real().array(2).audience(Audience::Server),
        /// The same for the runner itself, in strides.
        rewound_self: [i32; 2] = integer(-999, 999).array(2).audience(Audience::Server),
    }
    struct Metronome {
        tick: f32 = real(),
    }
    struct Shout {
        loud: bool = boolean(),
    }
}
const TRACK: Schema = Schema::new(30, Order::SHAPE)
    .entities(&[Runner::SHAPE, Metronome::SHAPE])
    .messages(&[Shout::SHAPE]);
const TICKS: i32 = 600;

#[derive(Default)]
struct Race {
    shouts: i32,
}

impl Game for Race {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world.spawn_for(player, &Runner::default()).map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        let now = world.tick() as f32;
        world.each(|_, _, it: &mut Metronome| {
            it.tick = now;
            Ok(())
        })?;
        world.controlled(|world, id, runner: &mut Runner, order: &Order| {
            (runner.x, runner.shots) =
                (runner.x + order.speed, runner.shots + i32::from(order.fire));
            if order.fire && world.is_server() {
                let (_, seen) = world
                    .rewind(world.owner(id).unwrap())?
                    .all::<Metronome>()?
                    .next()
                    .unwrap();
                let behind =
                    (runner.x - world.rewind(world.owner(id).unwrap())?.get::<Runner>(id)?.x) / 2;
                runner.rewound_self = [
                    runner.rewound_self[0].min(behind),
                    runner.rewound_self[1].max(behind),
                ];
                runner.rewound = [
                    runner.rewound[0].min(now - seen.tick),
                    runner.rewound[1].max(now - seen.tick),
                ];
            }
            Ok(())
        })
    }

    /// Each shout goes to everybody, so a flood would be multiplied.
    fn on_message(&mut self, world: &mut World, _: Player, _: Payload) -> Result<(), Error> {
        self.shouts += 1;
        world.send(To::All, &Shout::default()).or(Ok(()))
    }
}

#[derive(Default)]
struct Bits(Vec<bool>);

impl Bits {
    fn put(&mut self, value: i64, bits: u32) -> &mut Self {
        self.0
            .extend((0..bits).map(|bit| value >> bit.min(63) & 1 != 0));
        self
    }

    fn small(&mut self, value: i64) -> &mut Self {
        let bits = (value + 1).ilog2();
        self.put(0, bits).put(1, 1).put(value + 1, bits)
    }
}

#[derive(Clone, Copy, Default)]
struct Lie {
    /// Counted from the one that the client was in.
    epoch: i64,
    ticks_ahead: i64,
    /// How far behind its tick the acknowledged snapshot is, and the bits for its packets.
    acks: (i64, i64),
    /// The acknowledgement for the server's messages, if any.
    heard: Option<i64>,
    shouts: (i64, i64),
    /// The number of the first of thirty.
    presses: Option<i64>,
    /// Three bits, of which 0 to 4 are valid.
    speed: i64,
    view: i64,
    lead: i64,
}

impl Lie {
    /// `start` is the first bits of an honest packet: its tag, its era and its epoch.
    fn packet(&self, start: i64, tick: Tick) -> Vec<u8> {
        let mut bits = Bits::default();
        bits.put(start, 13)
            .put((start >> 13) + self.epoch, 2)
            .put(tick + self.ticks_ahead, 12);
        bits.small(self.acks.0 >> 2).put(self.acks.0, 2).small(15);
        (0..4).for_each(|_| _ = bits.put(self.acks.1, 16));
        // It was held for no time, and names no older snapshot.
        bits.small(0).put(0, 2).put(0, 9).put(0, 1);
        bits.put(1, 1).put(self.heard.is_some().into(), 1);
        if let Some(heard) = self.heard {
            bits.put(heard, 16).put(0, 1);
        }
        for number in 0..self.shouts.1 {
            bits.put(1, 1);
            if number == 0 {
                bits.put(self.shouts.0, 16)
            } else {
                bits.small(0)
            };
            bits.small(0).small(0).put(0, 1).put(1, 1);
        }
        bits.put(0, 1).put(0, 1);
        bits.put(self.presses.is_some().into(), 1);
        if let Some(first) = self.presses {
            for nth in 0..30 {
                bits.put(1, 1).put(first, if nth == 0 { 12 } else { 0 });
                // It is two ticks old, and has all details.
                bits.small(0)
                    .put(2, 2)
                    .small(0)
                    .put(1, 1)
                    .put(self.view, 14);
                bits.small(self.lead >> 7).put(self.lead, 7).put(0, 1);
            }
            bits.put(0, 1).put(1, 1);
        }
        bits.put(self.speed, 3).put(0, 1).put(self.view, 14);
        bits.put(1, 1)
            .small(self.lead >> 7)
            .put(self.lead, 7)
            .put(0, 1);
        bits.put(0, 100).put(3, 2);
        bits.0
            .chunks(8)
            .map(|byte| {
                byte.iter()
                    .rev()
                    .fold(0, |all, &bit| all << 1 | u8::from(bit))
            })
            .collect()
    }
}

struct Outcome {
    cheat: Option<Runner>,
    sim: Match<Race>,
}

/// Player 0 joins honestly, and then sends 20 lies a tick. Player 1 must not notice.
fn race(mut lie: impl FnMut(i64, &Race) -> Lie) -> Outcome {
    let mut sim = Match::new(
        Server::new(&TRACK, ServerConfig::new()).unwrap(),
        Race::default(),
        1,
    );
    sim.server.world_mut().spawn(&Metronome::default()).unwrap();
    for _ in 0..2 {
        sim.join(
            Client::new(&TRACK, ClientConfig::new()).unwrap(),
            Race::default(),
            LinkProfile::CLEAN,
        )
        .unwrap();
        sim.run(2 * SECOND).unwrap();
    }
    let ids = [0, 1].map(|number| sim.client(number).mine::<Runner>().next().unwrap().0);
    let own = intercept(&mut sim.seat(0).up).remove(0);
    let start = i64::from(u16::from_le_bytes([own[0], own[1]]));
    sim.seat(0).next_frame = Micros::MAX;
    sim.client_mut(1)
        .set_input(&Order {
            speed: 1,
            fire: false,
        })
        .unwrap();

    let (before, mut number) = (sim.client(1).stats(), 0);
    let sent_before = sim.seat(0).down.stats().bytes;
    for ticks in 1..=TICKS as u64 {
        for _ in 0..20 {
            number += 1;
            let packet = lie(number, &sim.game).packet(start, sim.server.world().tick());
            sim.server.receive(sim.now(), Peer(0), &packet).unwrap();
        }
        let tick = sim.server.next_tick_at().unwrap();
        sim.run(tick - sim.now()).unwrap();
        assert!(
            sim.seat(0).down.stats().bytes - sent_before <= 1200 * ticks,
            "lies buy no bandwidth"
        );
    }
    let after = sim.client(1).stats();
    assert_eq!(
        (after.corrections, after.missed_inputs, after.resyncs),
        (before.corrections, before.missed_inputs, before.resyncs)
    );
    assert_eq!(
        (sim.client(1).player(), sim.server.stats().drops.malformed),
        (Some(Player(1)), 0)
    );
    assert!(sim.server.world().get::<Runner>(ids[1]).unwrap().x > TICKS - 10);
    Outcome {
        cheat: sim.server.world().get(ids[0]).ok(),
        sim,
    }
}

#[test]
fn values_out_of_range_and_inputs_in_bulk_buy_no_speed() {
    let Outcome { cheat, sim } = race(|number, _| Lie {
        speed: 7,
        epoch: number % 4,
        ticks_ahead: number % 12,
        ..Lie::default()
    });
    assert!((2 * TICKS - 10..=2 * TICKS).contains(&cheat.unwrap().x));
    assert!(sim.server.player_stats(Player(0)).unwrap().received.packets >= 20 * TICKS as u64);
}

#[test]
fn inputs_for_far_ticks_are_dropped_and_counted() {
    let Outcome { cheat, sim } = race(|number, _| Lie {
        speed: 4,
        ticks_ahead: 200 + number % 1800,
        ..Lie::default()
    });
    assert_eq!(cheat.unwrap().x, 0);
    assert!(sim.server.player_stats(Player(0)).unwrap().early_inputs > 10_000);
    let Outcome { sim, .. } = race(|number, _| Lie {
        ticks_ahead: -200 - number % 1800,
        ..Lie::default()
    });
    assert!(sim.server.stats().drops.stale > 10_000);
}

#[test]
fn claimed_presses_act_one_a_tick_and_a_false_view_time_reaches_only_so_far() {
    let mut random = Random::new(1);
    let lie = |number, _: &Race| Lie {
        presses: Some(number * 30),
        ticks_ahead: 2,
        view: random.below(1 << 14).into(),
        lead: random.below(1 << 14).into(),
        speed: 4,
        ..Lie::default()
    };
    let cheat = race(lie).cheat.unwrap();
    assert!((TICKS / 2..=TICKS).contains(&cheat.shots));
    assert_eq!(
        cheat.rewound,
        [0.0, 15.0],
        "never the future, and at most `max_rewind`"
    );
    assert_eq!(cheat.rewound_self, [0, 14]);
}

#[test]
fn false_acknowledgements_harm_only_the_liar() {
    let mut random = Random::new(1);
    let mut below = |bound| i64::from(random.below(bound));
    race(|_, _| Lie {
        ticks_ahead: below(2000),
        acks: (below(2000), below(65_536)),
        heard: Some(below(65_536)),
        ..Lie::default()
    });
    race(|_, _| Lie {
        ticks_ahead: 3,
        acks: (below(8), 0xffff),
        ..Lie::default()
    });
}

#[test]
fn a_flood_of_messages_is_rationed_and_one_who_never_acknowledges_is_dropped() {
    let flood = |_, race: &Race| Lie {
        shouts: (race.shouts.into(), 500),
        acks: (0, 1),
        ..Lie::default()
    };
    let Outcome { cheat, sim } = race(|number, race| Lie {
        heard: Some(i64::from(race.shouts) - 32),
        ..flood(number, race)
    });
    assert!(
        cheat.is_some() && (TICKS..=16 * TICKS).contains(&sim.game.shouts),
        "{}",
        sim.game.shouts
    );
    assert!(race(flood).cheat.is_none());
}

#[test]
fn a_kicked_peer_cannot_keep_its_seat_by_asking_again() {
    let mut sim = setup(LinkProfile::CLEAN, nothing).build();
    sim.frame();
    let hello = intercept(&mut sim.seat(0).up.clone()).remove(0);
    sim.run(SECOND).unwrap();
    sim.server.kick(Player(0)).unwrap();
    let is_freed = (0..4).any(|_| {
        sim.server.receive(sim.now(), Peer(0), &hello).unwrap();
        sim.run(TICK).unwrap();
        sim.server.player(Peer(0)).is_none()
    });
    assert!(is_freed);
}
