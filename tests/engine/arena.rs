use arena_rules::*;
use foretick::sim::{LinkProfile, Match};
use foretick::{Client, ClientConfig, Event, Finding, SECOND, Server, ServerConfig, Vec2};

fn arena(players: usize, link: LinkProfile) -> Match<Arena> {
    let mut sim = Match::new(
        Server::new(&SCHEMA, ServerConfig::new().check_determinism(true)).unwrap(),
        Arena,
        1,
    );
    (0..players).for_each(|_| {
        _ = sim
            .join(
                Client::new(&SCHEMA, ClientConfig::new()).unwrap(),
                Arena,
                link.clone(),
            )
            .unwrap()
    });
    sim.run(2 * SECOND).unwrap();
    sim
}

#[test]
fn eight_bots_shoot_score_and_come_to_rest_in_agreement() {
    let mut sim = arena(MAX_PLAYERS, LinkProfile::BURSTY);
    let (mut bots, mut kills_heard): (Vec<_>, u16) = ((0..8).map(Bot::new).collect(), 0);
    for is_playing in [true, false] {
        sim.run_with(if is_playing { 180 } else { 15 } * SECOND, |sim, number| {
            let command = if is_playing {
                bots[number].command(sim.client(number), sim.now())
            } else {
                Command::default()
            };
            sim.client_mut(number).set_input(&command).unwrap();
            assert!(!matches!(
                sim.server.world_mut().take_finding(),
                Some(Finding::Diverged { .. })
            ));
            kills_heard += sim
                .client(0)
                .events()
                .filter(|event| number == 0 && matches!(event, Event::Message { .. }))
                .count() as u16;
        })
        .unwrap();
    }
    let world = sim.server.world();
    let (kills, score) = (
        world
            .all::<Ship>()
            .unwrap()
            .map(|(_, ship)| ship.kills)
            .sum::<u16>(),
        world.all::<Score>().unwrap().next(),
    );
    assert!(kills > 20 && kills == kills_heard && score.unwrap().1.goals.iter().sum::<u16>() > 0);
    for client in (0..8).map(|number| sim.client(number)) {
        let (id, ship) = client.mine::<Ship>().next().unwrap();
        assert_eq!(
            (Ok(ship), client.view::<Score>().next()),
            (world.get(id), score)
        );
        assert_eq!(client.view::<Ball>().next(), world.all().unwrap().next());
        assert_eq!(
            client.stats().presses,
            sim.server
                .player_stats(client.player().unwrap())
                .unwrap()
                .presses
        );
    }
}

#[test]
fn a_ship_slides_along_a_wall_and_bumps_another() {
    let mut sim = arena(2, LinkProfile::CLEAN);
    let [ours, theirs] = [0, 1].map(|number| sim.client(number).mine::<Ship>().next().unwrap().0);
    let floor = SHIP_RADIUS - HALF_SIZE.y;
    for (ship, x) in [(ours, -3.0), (theirs, 2.0)] {
        sim.server
            .world_mut()
            .modify(ship, |ship: &mut Ship| ship.pos = Vec2::new(x, floor))
            .unwrap();
    }
    sim.client_mut(0)
        .set_input(&Command {
            thrust: Vec2::new(1.0, -1.0),
            ..Command::default()
        })
        .unwrap();
    sim.run(2 * SECOND).unwrap();
    let [ours, theirs] =
        [ours, theirs].map(|ship| sim.server.world().get::<Ship>(ship).unwrap().pos);
    assert!(
        (ours.y - floor).abs() < 1e-3 && ours.x > 1.0 && theirs.x > ours.x + 0.5,
        "{ours:?} {theirs:?}"
    );
}

#[test]
fn a_client_for_the_whole_arena_fits_a_microcontroller() {
    // Pointers are twice as wide here as there, where the handheld's tests hold it to 48 KiB.
    let bytes = 8 * Client::words(&SCHEMA, &arena_rules::SMALL_CLIENT) + size_of::<Client>();
    println!("{bytes} bytes of RAM");
    assert!(bytes <= 51 * 1024);

    let mut sim = arena(MAX_PLAYERS - 1, LinkProfile::BURSTY);
    let small = sim
        .join(
            Client::new(&SCHEMA, arena_rules::SMALL_CLIENT).unwrap(),
            Arena,
            LinkProfile::BURSTY,
        )
        .unwrap();
    let mut bots: Vec<_> = (0..8).map(Bot::new).collect();
    sim.run_with(30 * SECOND, |sim, number| {
        let command = bots[number].command(sim.client(number), sim.now());
        sim.client_mut(number).set_input(&command).unwrap();
    })
    .unwrap();
    let stats = sim.client(small).stats();
    assert_eq!(
        (
            sim.client(small).view::<Ship>().count(),
            stats.oversized_ticks,
            stats.dropped_effects
        ),
        (8, 0, 0)
    );
}
