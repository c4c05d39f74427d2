//! Round trips that are long for the tick rate, and predicted sets that are large for a packet.

use crate::game::*;
use crate::trial::Trial;

#[test]
fn bytes_grow_gently_with_the_round_trip_and_nothing_is_replayed() {
    for tick_rate in [30, 240] {
        let mut last = None;
        for rtt in [250, 500, 1000, 2000] {
            let mut trial = Trial::start(tick_rate, 30, LinkProfile::new(rtt * MS), 1);
            let replays = trial.sim.client(0).stats().replays;
            let it = trial.play(5 * SECOND);
            assert_eq!(
                (trial.sim.client(0).stats().replays, it.hitches),
                (replays, 0.0),
                "{tick_rate} Hz, {rtt} ms"
            );
            assert!(
                last.replace(it.kbit)
                    .is_none_or(|last| it.kbit < 1.3 * last),
                "{it:?}"
            );
        }
    }
}

#[test]
fn past_a_short_history_resting_entities_stay_free_and_a_statistic_says_so() {
    let client = ClientConfig::new().history(8).prediction(8);
    let mut sim = Setup {
        server: ServerConfig::new().history(8),
        client,
        ..setup(LinkProfile::new(SECOND), nothing)
    }
    .start();
    let rocks: Vec<_> = (0..500).map(|x| sim.rock_at(x as f32, 0.0)).collect();
    sim.run(15 * SECOND).unwrap();
    sim.move_rock(rocks[3], |rock| rock.hp = 5);
    sim.server.world_mut().despawn(rocks[7]).unwrap();
    sim.run(5 * SECOND).unwrap();
    let (bytes, replays) = (
        sim.seat(0).down.stats().bytes,
        sim.client(0).stats().replays,
    );
    sim.run(SECOND).unwrap();
    assert!(
        sim.seat(0).down.stats().bytes - bytes < 2000
            && sim.client(0).stats().replays - replays <= 5
    );
    assert!(
        sim.server
            .player_stats(Player(0))
            .unwrap()
            .snapshots_past_history
            > 0
    );
    assert!(sim.client(0).stats().overwritten_ticks > 0);
    assert_same_world(&sim, 0);
}

#[test]
fn hundreds_of_owned_entities_are_predicted_across_packets() {
    for (link, tick_rate) in [
        (LinkProfile::LOSSY, 30),
        (LinkProfile::new(600 * MS).mtu(508), 60),
    ] {
        let mut sim = Setup {
            schema: schema_at(tick_rate),
            ..setup(link, scatter)
        }
        .start();
        (0..300).for_each(|_| {
            _ = sim
                .server
                .world_mut()
                .spawn_for(Player(0), &Rock::default())
                .unwrap()
        });
        sim.run(10 * SECOND).unwrap();
        let before = sim.client(0).stats().corrections;
        sim.run(3 * SECOND).unwrap();
        assert_eq!(
            (
                sim.client(0).mine::<Rock>().count(),
                sim.client(0).stats().corrections
            ),
            (300, before)
        );
        sim.shove(|ship| ship.pos.y = 3.0);
        sim.run(2 * SECOND).unwrap();
        assert_eq!(
            (
                sim.predicted_ship().pos.y,
                sim.client(0).stats().corrections
            ),
            (3.0, before + 1)
        );
    }
}

#[test]
fn a_tick_too_large_for_its_record_is_replayed_only_when_it_is_wrong() {
    let mut sim = Setup {
        client: ClientConfig::new().predicted_values(4),
        ..setup(LinkProfile::CLEAN, nothing)
    }
    .start();
    sim.input(1.0, false);
    let before = sim.client(0).stats();
    sim.run(2 * SECOND).unwrap();
    assert!(sim.client(0).stats().replays == before.replays && before.oversized_ticks > 0);
    sim.shove(|ship| ship.pos.y = 3.0);
    sim.run(SECOND).unwrap();
    assert_eq!(
        (sim.predicted_ship().pos.y, sim.client(0).stats().replays),
        (3.0, before.replays + 1)
    );
}

#[test]
fn a_long_rewind_finds_what_the_player_drew_on_both_sides() {
    // The ship notes where the rock was for its player, who aims at where it is drawn.
    let look_back: Extra = |world| {
        drift(world)?;
        world.controlled(|world, id, ship: &mut Ship, command: &Command| {
            let seen = world
                .rewind(world.owner(id).unwrap())?
                .all::<Rock>()?
                .next();
            ship.vel = seen
                .filter(|_| command.fire)
                .map_or(ship.vel, |(_, rock)| rock.pos.x);
            Ok(())
        })
    };
    for (tick_rate, rtt) in [(30, 2 * SECOND), (128, 600 * MS), (240, 1800 * MS)] {
        let server = ServerConfig::new().max_rewind(60 * SECOND);
        let mut sim = Setup {
            schema: schema_at(tick_rate),
            server,
            ..setup(LinkProfile::new(rtt), look_back)
        }
        .start();
        let rock = sim.rock_at(0.0, 0.0);
        sim.run(4 * rtt).unwrap();
        sim.frame();
        let drawn = rock_x(&sim, rock).unwrap();
        sim.tap();
        sim.run(rtt / 2).unwrap();
        sim.shove(|ship| ship.pos.y = 1.0);
        sim.run(rtt * 3 / 4).unwrap();
        for ship in [sim.true_ship(), sim.predicted_ship()] {
            assert!(
                (ship.vel - drawn).abs() < 0.01,
                "{} for {drawn} at {tick_rate} Hz",
                ship.vel
            );
        }
    }
}

#[test]
fn windows_follow_their_setting_and_explicit_ones_stay() {
    let sized = |tick_rate, config| *Client::new(&schema_at(tick_rate), config).unwrap().config();
    let (far, near) = (
        ClientConfig::new(),
        ClientConfig::new().max_round_trip(500 * MS),
    );
    assert!(
        sized(240, far).prediction >= 480
            && sized(240, near).prediction < 240
            && sized(30, far).history < 100
    );
    let small = sized(
        240,
        far.history(8).prediction(9).predicted_values(0).spawns(0),
    );
    assert_eq!(
        (
            small.history,
            small.prediction,
            small.predicted_values,
            small.spawns
        ),
        (8, 9, 0, 0)
    );

    // Windows for two seconds would take over a gigabyte here.
    let kinds = [Rock::SHAPE.capacity(65_535)];
    let huge = Schema::new(240, Command::SHAPE).entities(&kinds);
    assert!(Client::new(&huge, far).unwrap().config().max_round_trip < SECOND);
}

#[test]
fn a_table_of_the_greatest_capacity_can_be_refilled_in_one_tick() {
    const FULL: Schema = Schema::new(30, Command::SHAPE).entities(&[Rock::SHAPE.capacity(65_535)]);
    #[derive(Clone)]
    struct Still;
    impl Game for Still {
        fn step(&mut self, _: &mut World) -> Result<(), Error> {
            Ok(())
        }
    }
    let mut sim = Match::new(
        Server::new(&FULL, ServerConfig::new().players(1)).unwrap(),
        Still,
        1,
    );
    sim.join(
        Client::new(&FULL, ClientConfig::new()).unwrap(),
        Still,
        LinkProfile::CLEAN,
    )
    .unwrap();
    sim.seat(0).frame = 50 * MS;
    let mut rocks = Vec::new();
    for hp in [1, 2] {
        let world = sim.server.world_mut();
        rocks
            .drain(..)
            .for_each(|rock| world.despawn(rock).unwrap());
        rocks.extend((0..65_535).map(|_| {
            world
                .spawn(&Rock {
                    hp,
                    ..Rock::default()
                })
                .unwrap()
        }));
        sim.run(12 * SECOND).unwrap();
        assert_eq!(
            sim.client(0)
                .view::<Rock>()
                .filter(|(_, rock)| rock.hp == hp)
                .count(),
            65_535
        );
    }
}
