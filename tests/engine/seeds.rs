//! Each match has its own random numbers, and the server has some that clients do not.

use crate::game::*;

fn numbers(server: &mut Server) -> [u64; 2] {
    let world = server.world_mut();
    [
        world.random(Entity::NONE).next_u64(),
        world.secret_random().unwrap().next_u64(),
    ]
}

fn alike(make: impl Fn(u64) -> Server<'static>, seeds: [u64; 2]) -> [bool; 2] {
    let [first, second] = seeds.map(|seed| numbers(&mut make(seed)));
    [first[0] == second[0], first[1] == second[1]]
}

#[test]
fn a_seed_that_is_left_out_comes_from_the_system_or_from_the_simulation() {
    let config = ServerConfig::new().players(1);
    let real = |config| move |_| Server::new(&SCHEMA, config).unwrap();
    let simulated = |config| move |seed| Match::new(real(config)(0), nothing, seed).server;
    assert_eq!(alike(real(config), [0, 0]), [false, false]);
    assert_eq!(alike(real(config.seed(0)), [0, 0]), [true, false]);
    assert_eq!(
        alike(real(config.seed(0).secret_seed(5)), [0, 0]),
        [true, true]
    );
    assert_eq!(alike(simulated(config), [1, 1]), [true, true]);
    assert_eq!(alike(simulated(config), [1, 2]), [false, false]);
    assert_eq!(alike(simulated(config.seed(3)), [1, 2]), [true, false]);

    let mut first = real(config)(0);
    let mut again = real(config.seed(first.world().seed()))(0);
    assert_eq!(numbers(&mut first)[0], numbers(&mut again)[0]);
}

/// Hooks draw secrets too, as many as chance has it.
struct Lottery;

impl Game for Lottery {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        let shots = world.secret_random()?.below(1000) as i32;
        world
            .spawn_for(
                player,
                &Ship {
                    shots,
                    ..Ship::default()
                },
            )
            .map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.each(|world, id, ship: &mut Ship| Ok(ship.vel = world.random(id).fraction()))?;
        if world.is_server() {
            let mut secret = world.secret_random()?;
            let pos = Vec2::new(secret.between(-9.0, 9.0), secret.between(-9.0, 9.0));
            assert_ne!(pos.x, pos.y);
            world.spawn(&Rock {
                pos,
                ..Rock::default()
            })?;
        } else {
            assert_eq!(
                world.secret_random().err().unwrap().to_string(),
                "secret_random is not allowed on a client"
            );
        }
        Ok(())
    }
}

#[test]
fn clients_share_the_seed_and_a_rerun_has_the_secret_too() {
    let server = Server::recorded(&SCHEMA, ServerConfig::new().check_determinism(true)).unwrap();
    let mut sim = Match::new(server, Lottery, 7);
    sim.join(
        Client::new(&SCHEMA, ClientConfig::new()).unwrap(),
        Lottery,
        LinkProfile::CLEAN,
    )
    .unwrap();
    sim.run(2 * SECOND).unwrap();
    sim.server.world_mut().secret_random().unwrap().next_u64();
    sim.server.set_entropy([9; 32]);
    let corrections = sim.client(0).stats().corrections;
    sim.run(2 * SECOND).unwrap();
    assert_eq!(
        (
            sim.client(0).stats().corrections,
            sim.server.stats().findings
        ),
        (corrections, 0)
    );

    let mut places: Vec<_> = sim
        .server
        .world()
        .all::<Rock>()
        .unwrap()
        .map(|(_, rock)| rock.pos.x)
        .collect();
    places.sort_by(f32::total_cmp);
    assert!(
        places[0] < -8.0 && places[places.len() - 1] > 8.0 && places[places.len() / 2].abs() < 2.5
    );

    sim.server.close().unwrap();
    let mut file = Vec::new();
    sim.server
        .write_recording(|bytes| Ok::<_, Error>(file.extend_from_slice(bytes)))
        .unwrap();
    assert_eq!(
        rerun(&SCHEMA, Recording::new(file).unwrap(), &mut Lottery),
        Ok(None)
    );
}
