//! What must still get through when packets, budgets and views are barely large enough.

use std::collections::BTreeSet;

use crate::game::*;

const CLEAN: LinkProfile = LinkProfile::CLEAN;

fn give_rocks(sim: &mut Sim, count: usize) {
    for _ in 0..count {
        sim.server
            .world_mut()
            .spawn_for(
                Player(0),
                &Rock {
                    pos: Vec2::new(7.0, 9.0),
                    ..Rock::default()
                },
            )
            .unwrap();
        sim.run(200 * MS).unwrap();
    }
}

#[test]
fn many_owned_entities_come_back_after_an_outage() {
    let mut sim = start(CLEAN);
    give_rocks(&mut sim, 80);
    sim.seat(0).down.lose_next(40);
    sim.shove(|ship| ship.pos.y = 1.0);
    sim.run(5 * SECOND).unwrap();
    assert_same_world(&sim, 0);
}

#[test]
fn a_despawn_arrives_when_owned_entities_use_up_the_budget() {
    let mut sim = Setup {
        server: ServerConfig::new().budget(32),
        ..setup(CLEAN, scatter)
    }
    .start();
    give_rocks(&mut sim, 12);
    let [_, doomed] = [0.0, 1.0].map(|x| sim.rock_at(x, 0.0));
    sim.run(2 * SECOND).unwrap();
    assert!(rock_x(&sim, doomed).is_some());
    sim.server.world_mut().despawn(doomed).unwrap();
    sim.run(SECOND).unwrap();
    assert_eq!(rock_x(&sim, doomed), None);
}

#[test]
fn messages_flow_both_ways_when_state_fills_the_first_packet() {
    let chatter: Extra = |world| {
        (0..2)
            .try_for_each(|_| world.send(To::All, &Chat::default()))
            .and_then(|()| scatter(world))
    };
    let mut sim = Setup {
        server: ServerConfig::new().packet_limit(128),
        ..setup(LinkProfile::new(300 * MS), chatter)
    }
    .start();
    give_rocks(&mut sim, 12);
    for number in 0..400 {
        sim.client_mut(0)
            .send(&Chat {
                number,
                about: Entity::NONE,
            })
            .unwrap();
        sim.run(50 * MS).unwrap();
    }
    assert!(sim.game.chats.len() > 390);
}

record! { struct Board { body: Bytes<960> = bytes(960) } }
const WITH_BOARD: Schema =
    Schema::new(30, Command::SHAPE).entities(&[Ship::SHAPE, Board::SHAPE.capacity(1)]);

#[test]
fn a_change_too_large_as_a_difference_goes_whole() {
    let mut sim = Setup {
        schema: WITH_BOARD,
        ..setup(CLEAN, nothing)
    }
    .start();
    let board = sim.server.world_mut().spawn(&Board::default()).unwrap();
    sim.run(SECOND).unwrap();
    let mut random = Random::new(1);
    let noise = Board {
        body: Bytes::new(&[0; 960].map(|_| random.below(256) as u8)).unwrap(),
    };
    sim.server.world_mut().set(board, &noise).unwrap();
    sim.run(150 * MS).unwrap();
    assert_eq!(sim.client(0).drawn(board), Some(noise));
}

#[test]
fn a_hello_with_too_small_a_packet_limit_gets_no_seat() {
    let mut sim = Setup {
        schema: WITH_BOARD,
        ..setup(CLEAN, nothing)
    }
    .build();
    sim.frame();
    let mut hello = intercept(&mut sim.seat(0).up).remove(0);
    assert_eq!(hello[21..23], 1200_u16.to_le_bytes());
    hello[21..23].copy_from_slice(&128_u16.to_le_bytes());
    sim.server.receive(0, Peer(5), &hello).unwrap();
    assert_eq!(
        (
            sim.server.player(Peer(5)),
            sim.server.stats().drops.malformed
        ),
        (None, 1)
    );
}

#[test]
fn in_a_crowded_view_no_entity_is_doubled_or_wrongly_said_to_have_died() {
    for (view, budget, send_interval) in [(100, 9600, 1), (6, 9600, 1), (6, 48, 3), (20, 64, 2)] {
        let server = ServerConfig::new()
            .radius(10.0)
            .budget(budget)
            .send_interval(send_interval);
        let mut sim = Setup {
            clients: 2,
            server,
            client: ClientConfig::new().view(view),
            ..setup(ROUGH, nothing)
        }
        .start();
        let (mut random, mut rocks, mut shown) = (Random::new(5), Vec::new(), BTreeSet::new());
        sim.film(40 * SECOND, |sim| {
            for event in sim.client(0).events() {
                match event {
                    Event::Spawned { entity, .. } => assert!(shown.insert(entity)),
                    Event::Despawned { entity, cause, .. } => {
                        shown.remove(&entity);
                        assert!(cause == Despawn::LeftView || !sim.server.world().contains(entity));
                    }
                    _ => {}
                }
            }
            assert!(
                sorted(sim.client(0).world().all::<Rock>().unwrap())
                    .windows(2)
                    .all(|pair| pair[0].0 != pair[1].0)
            );
            let x = random.between(-14.0, 14.0);
            rocks.extend((rocks.len() < 30).then(|| sim.rock_at(x, 0.0)));
            let (at, world) = (
                random.below(rocks.len() as u32) as usize,
                sim.server.world_mut(),
            );
            match random.below(10) {
                0 => world.despawn(rocks.swap_remove(at)),
                1 => world.set_owner(
                    rocks[at],
                    Some(Player(random.below(6) as u16)).filter(|player| player.0 < 2),
                ),
                _ => world.modify(rocks[at], |rock: &mut Rock| rock.pos.x = x),
            }
            .unwrap();
            Some(())
        });
    }
}
