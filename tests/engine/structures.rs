//! Lists, optionals, nested records and players in entities.

use crate::game::heapless::Vec as List;
use crate::game::*;

record! {
    pub struct Item {
        pub sort: u16 = integer(0, 9999),
        pub count: u8 = integer(1, 99),
        pub account: u64 = uint64(),
        pub charge: Option<f32> = real().optional(),
    }
    pub struct Hero {
        pub x: f32 = real(),
        pub bag: List<Item, 300> = record(Item::SHAPE).list(300).watched(),
        pub friend: Option<Player> = player(),
        pub path: List<Vec2, 8> = vec2().list(8),
    }
    pub struct Bare { pub x: f32 = real() }
    pub struct Loot { pub items: List<Item, 100> = record(Item::SHAPE).list(100) }
}

const HEROES: Schema = Schema::new(30, Command::SHAPE)
    .entities(&[Hero::SHAPE.capacity(12), Bare::SHAPE.capacity(1)])
    .messages(&[Loot::SHAPE])
    .effects(&[Item::SHAPE]);

fn item(random: &mut Random) -> Item {
    let charge = (random.below(2) == 0).then(|| random.below(64) as f32);
    Item {
        sort: random.below(9999) as u16,
        count: 1 + random.below(90) as u8,
        account: random.next_u64(),
        charge,
    }
}

fn hero(items: usize, seed: u64) -> Hero {
    let mut random = Random::new(seed);
    Hero {
        bag: (0..items).map(|_| item(&mut random)).collect(),
        ..Hero::default()
    }
}

/// A press adds one to the fourth item, and puts a new one in front.
#[derive(Clone)]
struct Looting;

impl Game for Looting {
    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.controlled(|world, id, hero: &mut Hero, command: &Command| {
            hero.x += command.speed * world.dt();
            if command.fire {
                hero.bag[3].count += 1;
                hero.bag
                    .insert(0, item(&mut world.random(id)))
                    .or(Err(Error::Game("full")))?;
            }
            Ok(())
        })
    }
}

fn play(link: LinkProfile, clients: usize, config: ServerConfig) -> Match<Looting> {
    let mut sim = Match::new(Server::new(&HEROES, config).unwrap(), Looting, 1);
    for _ in 0..clients {
        sim.join(
            Client::new(&HEROES, ClientConfig::new()).unwrap(),
            Looting,
            link.clone(),
        )
        .unwrap();
    }
    sim.run(3 * SECOND + 6 * link.rtt).unwrap();
    sim
}

/// The bytes of the largest of the next snapshots.
fn largest_snapshot(sim: &mut Match<Looting>) -> u64 {
    let mut sizes = (0..10).map(|_| {
        let before = sim.seat(0).down.stats().bytes;
        sim.run(TICK).unwrap();
        sim.seat(0).down.stats().bytes - before
    });
    sizes.by_ref().max().unwrap()
}

#[test]
fn a_small_change_costs_a_few_bytes_and_an_empty_list_next_to_nothing() {
    let mut sim = play(LinkProfile::CLEAN, 1, ServerConfig::new());
    let id = sim
        .server
        .world_mut()
        .spawn_for(Player(0), &hero(250, 1))
        .unwrap();
    sim.run(2 * SECOND).unwrap();
    let idle = largest_snapshot(&mut sim);
    type Change = fn(&mut Hero);
    let changes: [(Change, u64); 4] = [
        (|hero| hero.bag[249].count += 1, 8),
        (|hero| _ = hero.bag.remove(0), 8),
        (
            |hero| {
                hero.bag
                    .insert(
                        7,
                        Item {
                            sort: 3,
                            count: 1,
                            ..Item::default()
                        },
                    )
                    .unwrap()
            },
            16,
        ),
        (|hero| hero.friend = Some(Player(0)), 8),
    ];
    for (number, (change, most)) in changes.into_iter().enumerate() {
        sim.server.world_mut().modify(id, change).unwrap();
        let cost = largest_snapshot(&mut sim) - idle;
        assert!(
            (1..most).contains(&cost),
            "change {number} cost {cost} bytes"
        );
        assert_eq!(
            sim.client(0).drawn::<Hero>(id),
            sim.server.world().get(id).ok()
        );
    }

    let spawn_cost = |spawn: fn(&mut World) -> Result<Entity, Error>| {
        let mut sim = play(LinkProfile::CLEAN, 1, ServerConfig::new());
        spawn(sim.server.world_mut()).unwrap();
        largest_snapshot(&mut sim)
    };
    let extra = spawn_cost(|world| world.spawn(&Hero::default()))
        - spawn_cost(|world| world.spawn(&Bare::default()));
    assert!(
        extra <= 9,
        "two empty lists and a player cost {extra} bytes"
    );
}

/// All of a bag that does not blend.
fn stepped(hero: &Hero) -> Vec<Item> {
    hero.bag
        .iter()
        .map(|&item| Item {
            charge: item.charge.and(Some(0.0)),
            ..item
        })
        .collect()
}

#[test]
fn entities_larger_than_a_packet_appear_whole_and_are_never_half_changed() {
    let links = [
        LinkProfile::CLEAN,
        LinkProfile::BURSTY,
        ROUGH,
        LinkProfile::CLEAN.mtu(508),
        LinkProfile::new(SECOND),
        LinkProfile::NARROW,
    ];
    for link in links {
        let mut sim = play(link.clone(), 1, ServerConfig::new());
        let owners = [Some(Player(0)), Some(Player(0)), None, None, None];
        let ids = owners.map(|owner| {
            let id = sim.server.world_mut().spawn(&hero(200, 0)).unwrap();
            sim.server
                .world_mut()
                .set_owner(id, owner)
                .map(|()| id)
                .unwrap()
        });
        for seed in 0..3 {
            ids.iter()
                .for_each(|&id| sim.server.world_mut().set(id, &hero(200, seed)).unwrap());
            let sound: Vec<_> = (0..=seed).map(|seed| hero(200, seed)).collect();
            let deadline = sim.now() + 30 * SECOND;
            while ids
                .iter()
                .any(|&id| sim.client(0).drawn::<Hero>(id).as_ref() != sound.last())
            {
                assert!(
                    sim.now() < deadline,
                    "version {seed} never came over {link:?}"
                );
                sim.run(2 * TICK).unwrap();
                assert!(
                    sim.client(0)
                        .view::<Hero>()
                        .all(|(_, hero)| sound.iter().any(|it| stepped(it) == stepped(&hero))),
                    "{link:?}"
                );
            }
        }
        assert_eq!(sim.client(0).stats().drops.malformed, 0);
    }
}

#[test]
fn lists_are_predicted_and_a_wrong_prediction_gives_its_path() {
    let mut sim = play(
        LinkProfile::new(200 * MS),
        2,
        ServerConfig::new().check_determinism(true),
    );
    let owner = sim.client(0).player().unwrap();
    let id = sim
        .server
        .world_mut()
        .spawn_for(owner, &hero(100, 1))
        .unwrap();
    sim.run(2 * SECOND).unwrap();
    let corrections = sim.client(0).stats().corrections;
    for press in 0..20 {
        sim.client_mut(0)
            .set_input(&Command {
                fire: press % 2 == 0,
                ..Command::default()
            })
            .unwrap();
        sim.run(2 * TICK).unwrap();
        assert_eq!(
            sim.client(0).world().get::<Hero>(id).unwrap().bag.len(),
            101 + press / 2
        );
    }
    sim.run(SECOND).unwrap();
    assert_eq!(sim.client(0).stats().corrections, corrections);
    assert_eq!(
        sim.client(1).drawn::<Hero>(id),
        sim.server.world().get(id).ok()
    );

    sim.server
        .world_mut()
        .modify(id, |hero: &mut Hero| hero.bag[42].sort ^= 1)
        .unwrap();
    let mut paths = Vec::new();
    sim.run_with(SECOND, |sim, number| {
        paths.extend(sim.client(number).events().filter_map(|event| match event {
            Event::Mispredicted(wrong) => Some(format!("{number} wrong {}", wrong.place.path)),
            Event::Changed { path, .. } => Some(format!("{number} changed {path}")),
            _ => None,
        }))
    })
    .unwrap();
    paths.sort();
    assert_eq!(
        paths,
        [
            "0 changed bag[42].sort",
            "0 wrong bag[42].sort",
            "1 changed bag[42].sort"
        ]
    );
}

#[test]
fn items_blend_but_not_across_an_insertion() {
    let mut sim = play(LinkProfile::CLEAN, 1, ServerConfig::new().send_interval(3));
    let points = |xs: &[f32]| xs.iter().map(|&x| Vec2::new(x, 0.0)).collect();
    let id = sim
        .server
        .world_mut()
        .spawn(&Hero {
            path: points(&[10.0, 20.0]),
            ..Hero::default()
        })
        .unwrap();
    sim.run(SECOND).unwrap();
    let mut drawn_after = |xs: &[f32]| {
        sim.server
            .world_mut()
            .modify(id, |hero: &mut Hero| hero.path = points(xs))
            .unwrap();
        let mut seen = Vec::new();
        let look = |sim: &Match<Looting>| {
            sim.client(0)
                .drawn::<Hero>(id)
                .unwrap()
                .path
                .iter()
                .map(|it| it.x)
                .collect::<Vec<_>>()
        };
        sim.run_with(SECOND, |sim, _| seen.push(look(sim))).unwrap();
        seen.dedup();
        seen
    };
    assert_eq!(
        drawn_after(&[0.0, 10.0, 20.0]),
        [vec![10.0, 20.0], vec![0.0, 10.0, 20.0]]
    );
    assert_eq!(
        drawn_after(&[10.0, 20.0, 30.0]),
        [[0.0, 10.0, 20.0], [10.0, 20.0, 30.0]]
    );
    assert!(drawn_after(&[11.0, 20.0, 30.0]).len() > 4);
}

#[test]
fn a_player_reads_as_none_once_they_have_left_even_if_their_seat_is_taken_again() {
    let mut sim = play(LinkProfile::CLEAN, 2, ServerConfig::new().players(2));
    let friend = sim.client(1).player();
    let id = sim
        .server
        .world_mut()
        .spawn(&Hero {
            friend,
            ..Hero::default()
        })
        .unwrap();
    sim.run(SECOND).unwrap();
    assert_eq!(sim.client(0).drawn::<Hero>(id).unwrap().friend, friend);
    sim.client_mut(1).reconnect().unwrap();
    sim.run(2 * SECOND).unwrap();
    assert_eq!(sim.client(1).player(), friend);
    assert_eq!(sim.client(0).drawn::<Hero>(id).unwrap().friend, None);
}

#[test]
fn messages_and_effects_carry_structure_in_the_smallest_packets() {
    const SMALL: Schema = Schema::new(30, Command::SHAPE)
        .messages(&[Loot::SHAPE])
        .effects(&[Item::SHAPE]);
    let mut sim = Match::new(
        Server::new(&SMALL, ServerConfig::new().packet_limit(128)).unwrap(),
        |_: &mut World| Ok(()),
        1,
    );
    sim.join(
        Client::new(&SMALL, ClientConfig::new()).unwrap(),
        sim.game,
        ROUGH,
    )
    .unwrap();
    sim.run(3 * SECOND).unwrap();
    let loot = Loot {
        items: hero(90, 1).bag.into_iter().collect(),
    };
    sim.server.world_mut().send(To::All, &loot).unwrap();
    sim.server
        .world_mut()
        .effect(Entity::NONE, &loot.items[0])
        .unwrap();
    let (mut loots, mut items) = (Vec::new(), Vec::new());
    sim.run_with(10 * SECOND, |sim, _| {
        sim.client(0).events().for_each(|event| match event {
            Event::Message { message, .. } => loots.extend(message.read::<Loot>()),
            Event::Effect { effect, .. } => items.extend(effect.read::<Item>()),
            _ => {}
        })
    })
    .unwrap();
    assert_eq!((&items[..], loots), (&loot.items[..1], vec![loot.clone()]));
}

/// Edits a bag in one of the ways that games do.
fn rummage(hero: &mut Hero, random: &mut Random) {
    let at = random.below(hero.bag.len().max(1) as u32) as usize;
    match random.below(8) {
        0 | 1 => _ = hero.bag.insert(at, item(random)),
        2 => _ = hero.path.push(Vec2::new(random.below(99) as f32, 1.0)),
        _ if hero.bag.is_empty() => {
            *hero = self::hero(random.below(300) as usize, random.next_u64())
        }
        3 => _ = hero.bag.remove(at),
        4 => hero.bag[at] = item(random),
        5 => hero.bag.swap(0, at),
        6 => hero.path.clear(),
        _ if random.below(10) == 0 => hero.bag.truncate(at / 2),
        _ => hero.bag[at].charge = None,
    }
}

#[test]
fn whatever_is_done_to_lists_a_client_is_only_ever_told_states_that_the_server_had() {
    for (seed, link) in [
        ROUGH,
        LinkProfile::BURSTY,
        LinkProfile::new(600 * MS).loss(0.05),
    ]
    .into_iter()
    .enumerate()
    {
        let mut random = Random::new(seed as u64);
        let mut sim = play(link, 2, ServerConfig::new());
        let ids = [0, 1, 1].map(|owner| {
            sim.server
                .world_mut()
                .spawn_for(Player(owner), &hero(20, 1))
                .unwrap()
        });
        let mut states = ids.map(|_| vec![hero(20, 1)]);
        for _ in 0..400 {
            for (&id, states) in ids.iter().zip(&mut states) {
                sim.server
                    .world_mut()
                    .modify(id, |hero| rummage(hero, &mut random))
                    .unwrap();
                states.push(sim.server.world().get(id).unwrap());
                let told = sim.client(0).confirmed::<Hero>(id);
                assert!(
                    told.is_none_or(|told| states.iter().rev().any(|state| *state == told)),
                    "seed {seed}"
                );
            }
            sim.run(TICK).unwrap();
        }
        sim.run(10 * SECOND).unwrap();
        for (client, (&id, states)) in [0, 1, 0].into_iter().zip(ids.iter().zip(&states)) {
            assert_eq!(
                sim.client(client).drawn::<Hero>(id).as_ref(),
                states.last(),
                "seed {seed}"
            );
        }
    }
}
