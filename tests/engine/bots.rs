//! Bots, spectators, what is revealed, and what outlives its owner.

use crate::crossed::*;
use crate::game::*;

record! {
    struct Order {
        run: f32 = real().latched(),
        fire: bool = button(),
        key: Trigger = trigger(),
        wheel: i32 = integer(-2, 2).summed(),
    }
    struct Pawn {
        pos: Vec2 = vec2().position(),
        /// Presses, the key's presses and releases, and the wheel.
        counts: [i32; 4] = integer(0, 999).array(4),
    }
    struct Tower {
        pos: Vec2 = vec2().position(),
    }
}

fn schema(tick_rate: u32) -> Schema<'static> {
    const KINDS: &[Shape] = &[
        Pawn::SHAPE.predict(Predict::WithInputs),
        Tower::SHAPE.outlives_owner(),
    ];
    Schema::new(tick_rate, Order::SHAPE)
        .entities(KINDS)
        .messages(&[Chat::SHAPE])
}

fn step(world: &mut World) -> Result<(), Error> {
    world.send(To::All, &Chat::default())?;
    world.controlled(|world, id, pawn: &mut Pawn, order: &Order| {
        world.rewind(world.owner(id).unwrap())?.get::<Pawn>(id)?;
        pawn.pos.x += order.run * world.dt();
        let more = [
            order.fire.into(),
            order.key.pressed.into(),
            order.key.released.into(),
            order.wheel,
        ];
        pawn.counts
            .iter_mut()
            .zip(more)
            .for_each(|(count, more)| *count += more);
        Ok(())
    })
}

fn start_with(server: ServerConfig, game: Plain, clients: usize) -> Match<Plain> {
    Crossing {
        server,
        ..crossings(&UNSTEADY).next().unwrap()
    }
    .start(schema, game, clients)
}

#[test]
fn a_bot_joins_plays_and_leaves_like_anyone() {
    let mut sim = start_with(
        ServerConfig::new().players(2).timeout(SECOND),
        plain(give::<Pawn>, step),
        1,
    );
    let bot = sim.server.add_bot().unwrap();
    assert_eq!(
        sim.server.add_bot(),
        Err(Error::Refused(Disconnect::ServerFull))
    );
    assert!(
        sim.server
            .set_bot_input(Player(0), &Order::default())
            .unwrap_err()
            .to_string()
            .contains("not a bot")
    );
    for is_down in [true, true, false, true, false, true] {
        sim.server
            .set_bot_input(
                bot,
                &Order {
                    run: 2.0,
                    fire: is_down,
                    key: is_down.into(),
                    wheel: 3,
                },
            )
            .unwrap();
    }
    sim.run(80 * SECOND).unwrap();
    let (id, pawn) = sim.server.world().all::<Pawn>().unwrap().last().unwrap();
    assert!(sim.server.world().owner(id) == Some(bot) && (pawn.pos.x - 160.0).abs() < 0.5);
    assert!(
        pawn.counts == [3, 3, 2, 18] && sim.server.world().is_guess(bot) == Ok(false),
        "{pawn:?}"
    );
    assert!(
        sim.client(0).drawn::<Pawn>(id).unwrap().pos.x > pawn.pos.x - 0.05,
        "the client predicts it"
    );

    let tower = sim
        .server
        .world_mut()
        .spawn_for(bot, &Tower::default())
        .unwrap();
    sim.server.kick(bot).unwrap();
    sim.run(SECOND).unwrap();
    let world = sim.server.world();
    assert!(
        world.players().eq([Player(0)])
            && !world.contains(id)
            && world.contains(tower)
            && world.owner(tower).is_none()
    );
    assert_eq!(
        sim.server.set_bot_input(bot, &Order::default()),
        Err(Error::UnknownPlayer(bot))
    );
    assert_eq!(sim.server.add_bot(), Ok(bot));
}

fn towers_in_view(sim: &mut Match<Plain>) -> Vec<i32> {
    sim.run(SECOND).unwrap();
    let mut places: Vec<_> = sim
        .client(0)
        .view::<Tower>()
        .map(|(_, tower)| tower.pos.x as i32)
        .collect();
    places.sort();
    places
}

#[test]
fn a_spectator_follows_an_entity_or_a_point_and_is_shown_what_is_revealed() {
    let relevance = |world: &World, _, entity| {
        f32::from(
            world
                .get::<Tower>(entity)
                .map_or(true, |it| it.pos.y == 0.0),
        )
    };
    let mut sim = start_with(
        ServerConfig::new().radius(50.0).reveals(2),
        Plain {
            relevance,
            ..plain(nobody, step)
        },
        1,
    );
    let world = sim.server.world_mut();
    let [_, far, further, hidden] =
        [(0.0, 0.0), (200.0, 0.0), (400.0, 0.0), (600.0, 1.0)].map(|(x, y)| {
            world
                .spawn(&Tower {
                    pos: Vec2::new(x, y),
                })
                .unwrap()
        });
    let pawn = world
        .spawn(&Pawn {
            pos: Vec2::new(390.0, 0.0),
            counts: [0; 4],
        })
        .unwrap();
    assert_eq!(towers_in_view(&mut sim), [0]);

    [far, far, hidden].into_iter().for_each(|tower| {
        sim.server
            .world_mut()
            .reveal(Player(0), tower, true)
            .unwrap()
    });
    assert!(
        sim.server
            .world_mut()
            .reveal(Player(0), further, true)
            .unwrap_err()
            .to_string()
            .contains("reveals")
    );
    assert_eq!(towers_in_view(&mut sim), [0, 200]);
    sim.server.world_mut().follow(Player(0), pawn).unwrap();
    assert_eq!(towers_in_view(&mut sim), [200, 400]);
    sim.server
        .world_mut()
        .reveal(Player(0), far, false)
        .unwrap();
    sim.server.world_mut().despawn(pawn).unwrap();
    assert_eq!(towers_in_view(&mut sim), [400]);
    sim.server
        .world_mut()
        .set_focus(Player(0), Some(Vec3::new(190.0, 0.0, 0.0)))
        .unwrap();
    assert_eq!(towers_in_view(&mut sim), [200]);
}
