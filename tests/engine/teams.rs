//! Teams: their fields, messages, effects and sight.

use crate::game::*;

record! {
    struct Agent { pos: Vec2 = vec2().position(), plan: u8 = integer(0, 99).audience(Audience::Team).watched() }
}

record! {
    struct Chart { marks: Vec<u8> = bytes(8000) }
}

struct Spies;

impl Game for Spies {
    fn step(&mut self, _: &mut World) -> Result<(), Error> {
        Ok(())
    }

    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world.set_team(player, Some(player.0 as u8 % 2))?;
        let pos = Vec2::new(100.0 * f32::from(player.0), 0.0);
        world
            .spawn_for(
                player,
                &Agent {
                    pos,
                    plan: 10 + player.0 as u8,
                },
            )
            .map(drop)
    }
}

/// Client `n` is player `n`. The even ones are team 0.
fn start(predict: Predict, config: ServerConfig, link: LinkProfile) -> Match<Spies> {
    start_as(|| Spies, predict, config, link)
}

fn start_as<G: Game>(
    game: fn() -> G,
    predict: Predict,
    config: ServerConfig,
    link: LinkProfile,
) -> Match<G> {
    let entities = [Agent::SHAPE.predict(predict), Rock::SHAPE];
    let schema = Schema::new(30, Command::SHAPE)
        .entities(&entities)
        .messages(&[Chat::SHAPE, Chart::SHAPE])
        .effects(&[Bang::SHAPE]);
    let mut sim = Match::new(Server::new(&schema, config.teams(2)).unwrap(), game(), 1);
    for _ in 0..3 {
        sim.join(
            Client::new(&schema, ClientConfig::new()).unwrap(),
            game(),
            link.clone(),
        )
        .unwrap();
        sim.run(2 * SECOND).unwrap();
    }
    sim
}

/// By player: as drawn, which is also what the client's step would read.
fn plans(sim: &Match<Spies>, number: usize) -> Vec<u8> {
    let client = sim.client(number);
    let plans = |all: Vec<(Entity, Agent)>| all.iter().map(|it| it.1.plan).collect::<Vec<_>>();
    let drawn = plans(sorted(client.view()));
    assert_eq!(drawn, plans(sorted(client.world().all().unwrap())));
    drawn
}

#[test]
fn a_team_field_follows_a_player_who_changes_sides() {
    for predict in [
        Predict::Owner,
        Predict::Everyone,
        Predict::WithInputs,
        Predict::Nobody,
    ] {
        let mut sim = start(predict, ServerConfig::new(), ROUGH);
        assert_eq!(
            [0, 1, 2].map(|it| plans(&sim, it)),
            [[10, 0, 12], [0, 11, 0], [10, 0, 12]]
        );
        let world = sim.server.world_mut();
        world.set_team(Player(2), Some(1)).unwrap();
        let (first, _) = world.all::<Agent>().unwrap().next().unwrap();
        world
            .modify(first, |agent: &mut Agent| agent.plan = 77)
            .unwrap();
        sim.run_with(2 * SECOND, |sim, _| {
            assert_ne!(sim.client(2).world().get::<Agent>(first).unwrap().plan, 77);
            assert_ne!(sim.client(2).drawn::<Agent>(first).unwrap().plan, 77);
        })
        .unwrap();
        assert_eq!(
            [0, 1, 2].map(|it| plans(&sim, it)),
            [[77, 0, 0], [0, 11, 12], [0, 11, 12]],
            "{predict:?}"
        );
        sim.server.world_mut().set_team(Player(1), None).unwrap();
        sim.server.world_mut().set_team(Player(0), None).unwrap();
        sim.run(2 * SECOND).unwrap();
        assert_eq!(
            [0, 1, 2].map(|it| plans(&sim, it)),
            [[77, 0, 0], [0, 11, 0], [0, 0, 12]]
        );
    }
}

#[test]
fn a_message_and_an_effect_reach_one_team() {
    let mut sim = start(Predict::Owner, ServerConfig::new(), ROUGH);
    let world = sim.server.world_mut();
    let (agent, _) = world.all::<Agent>().unwrap().nth(1).unwrap();
    world.send(To::Team(0), &Chat::default()).unwrap();
    world.team_effect(1, agent, &Bang::default()).unwrap();
    assert!(
        world
            .send(To::Team(2), &Chat::default())
            .unwrap_err()
            .to_string()
            .contains("`teams`")
    );
    let mut got = [[0; 2]; 3];
    sim.run_with(2 * SECOND, |sim, number| {
        for event in sim.client(number).events() {
            got[number][0] += usize::from(matches!(event, Event::Message { .. }));
            got[number][1] += usize::from(matches!(event, Event::Effect { .. }));
        }
    })
    .unwrap();
    assert_eq!(got, [[1, 0], [0, 1], [1, 0]]);
}

#[test]
fn a_message_goes_to_those_in_the_team_when_it_is_sent() {
    let mut sim = start(Predict::Owner, ServerConfig::new(), ROUGH);
    let world = sim.server.world_mut();
    let tell = |world: &mut World, number: u8| {
        let chat = Chat {
            number: number.into(),
            ..Chat::default()
        };
        world.send(To::Team(0), &chat).unwrap();
        world
            .send(
                To::Team(0),
                &Chart {
                    marks: vec![number; 3000],
                },
            )
            .unwrap();
    };
    tell(world, 1);
    world.set_team(Player(0), None).unwrap();
    world.set_team(Player(1), Some(0)).unwrap();
    tell(world, 2);
    world.set_team(Player(1), Some(1)).unwrap();
    tell(world, 3);

    let mut chats = [const { Vec::new() }; 3];
    let mut charts = [const { Vec::new() }; 3];
    sim.run_with(4 * SECOND, |sim, number| {
        for event in sim.client(number).events() {
            if let Event::Message { message, .. } = event {
                chats[number].extend(message.read::<Chat>().map(|it| it.number as u8));
                charts[number].extend(message.read::<Chart>().map(|it| it.marks[0]));
            }
        }
    })
    .unwrap();
    assert_eq!(chats, [vec![1], vec![2], vec![1, 2, 3]]);
    assert_eq!(charts, chats);
}

#[test]
fn a_message_to_a_team_takes_one_place_however_large_the_team() {
    let config = ServerConfig::new().players(3).message_queue(16);
    let mut sim = start(Predict::Owner, config, ROUGH);
    for _ in 0..16 {
        let world = sim.server.world_mut();
        world.send(To::Team(0), &Chat::default()).unwrap();
    }
    let mut got = [0; 3];
    sim.run_with(3 * SECOND, |sim, number| {
        let events = sim.client(number).events();
        got[number] += events
            .filter(|it| matches!(it, Event::Message { .. }))
            .count();
    })
    .unwrap();
    assert_eq!(got, [16, 0, 16]);
}

/// Only player 2 has a line of sight to rocks.
struct Scout;

impl Game for Scout {
    fn step(&mut self, _: &mut World) -> Result<(), Error> {
        Ok(())
    }

    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        Spies.on_join(world, player)
    }

    fn relevance(&mut self, _: &World, player: Player, _: Entity) -> f32 {
        f32::from(player == Player(2))
    }
}

#[test]
fn the_last_effect_of_what_a_team_mate_sees_reaches_the_whole_team() {
    let config = ServerConfig::new().team_sight(true);
    let mut sim = start_as(|| Scout, Predict::Owner, config, ROUGH);
    let rock = sim.server.world_mut().spawn(&Rock::default()).unwrap();
    sim.run(2 * SECOND).unwrap();
    let world = sim.server.world_mut();
    world.effect(rock, &Bang::default()).unwrap();
    world.despawn(rock).unwrap();
    let mut got = [0; 3];
    sim.run_with(2 * SECOND, |sim, number| {
        let events = sim.client(number).events();
        got[number] += events
            .filter(|it| matches!(it, Event::Effect { .. }))
            .count();
    })
    .unwrap();
    assert_eq!(got, [1, 0, 1]);
}

#[test]
fn a_team_sees_what_any_member_sees_and_a_bot_is_a_member() {
    let mut sim = start(
        Predict::Owner,
        ServerConfig::new().radius(20.0).team_sight(true),
        ROUGH,
    );
    sim.server.add_bot().unwrap();
    for x in [0.0, 100.0, 200.0, 300.0, 900.0] {
        sim.server
            .world_mut()
            .spawn(&Rock {
                pos: Vec2::new(x, 5.0),
                ..Rock::default()
            })
            .unwrap();
    }
    let seen = |sim: &Match<Spies>, number| -> Vec<f32> {
        sorted(sim.client(number).view::<Rock>())
            .iter()
            .map(|it| it.1.pos.x)
            .collect()
    };
    sim.run(2 * SECOND).unwrap();
    assert_eq!(
        [0, 1, 2].map(|it| seen(&sim, it)),
        [[0.0, 200.0], [100.0, 300.0], [0.0, 200.0]]
    );
    sim.server.world_mut().set_team(Player(2), Some(1)).unwrap();
    sim.run(2 * SECOND).unwrap();
    assert_eq!(
        (seen(&sim, 0), seen(&sim, 2)),
        (vec![0.0], vec![100.0, 200.0, 300.0])
    );
}

record! {
    struct Hero {
        charge: f32 = real().audience(Audience::Team),
        fuel: f32 = real().audience(Audience::Owner),
    }
}

/// Both fields rise for two seconds after a spawn.
struct Charging;

impl Game for Charging {
    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.each(|_, _, hero: &mut Hero| {
            hero.charge = (hero.charge + 1.0).min(60.0);
            hero.fuel = hero.charge;
            Ok(())
        })
    }
}

#[test]
fn private_fields_that_change_as_they_first_arrive_end_right() {
    const HEROES: Schema = Schema::new(30, Command::SHAPE).entities(&[Hero::SHAPE]);
    for (link, seed) in [(LinkProfile::CLEAN, 1), (LinkProfile::LOSSY, 2), (ROUGH, 3)] {
        let server = Server::new(&HEROES, ServerConfig::new().teams(2)).unwrap();
        let mut sim = Match::new(server, Charging, seed);
        for (player, team) in [(0, 0), (1, 0), (2, 1)] {
            let client = Client::new(&HEROES, ClientConfig::new()).unwrap();
            sim.join(client, Charging, link.clone()).unwrap();
            sim.run(3 * SECOND).unwrap();
            let world = sim.server.world_mut();
            world.set_team(Player(player), Some(team)).unwrap();
        }
        let world = sim.server.world_mut();
        let hero = world.spawn_for(Player(0), &Hero::default()).unwrap();
        sim.run(SECOND).unwrap();
        sim.server.world_mut().set_team(Player(2), Some(0)).unwrap();
        sim.run(4 * SECOND).unwrap();
        let seen = [0, 1, 2].map(|number| {
            let seen: Hero = sim.client(number).confirmed(hero).unwrap();
            [seen.charge, seen.fuel]
        });
        assert_eq!(seen, [[60.0, 60.0], [60.0, 0.0], [60.0, 0.0]]);
    }
}
