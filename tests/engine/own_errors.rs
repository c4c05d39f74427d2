//! A game whose step fails with an error type of its own.

use foretick::*;

record! {
    struct Input {}
    struct Tank { fuel: u8 = integer(0, 9) }
}

const SCHEMA: Schema = Schema::new(30, Input::SHAPE).entities(&[Tank::SHAPE]);

#[derive(PartialEq, Debug)]
enum Fault {
    Dry(Entity),
    Engine(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

struct Burn;

impl Game<Fault> for Burn {
    fn step(&mut self, world: &mut World) -> Result<(), Fault> {
        world.try_each(|_, id, tank: &mut Tank| {
            tank.fuel = tank.fuel.checked_sub(1).ok_or(Fault::Dry(id))?;
            Ok(())
        })
    }
}

#[test]
fn the_update_returns_it_and_undoes_the_step() {
    let mut server = Server::new(&SCHEMA, ServerConfig::new()).unwrap();
    let [full, low] = [9, 1].map(|fuel| server.world_mut().spawn(&Tank { fuel }).unwrap());
    assert_eq!(server.try_update(0, &mut Burn), Ok(()));
    assert_eq!(
        server.try_update(SECOND / 29, &mut Burn),
        Err(Fault::Dry(low))
    );
    assert_eq!(server.world().get(full), Ok(Tank { fuel: 8 }));
}

#[test]
fn an_error_of_the_engine_becomes_one_of_the_game() {
    let mut server = Server::new(&SCHEMA, ServerConfig::new()).unwrap();
    let mut step = |world: &mut World| -> Result<(), Fault> { Ok(world.despawn(Entity::NONE)?) };
    let stale = Fault::Engine(Error::StaleEntity(Entity::NONE));
    assert_eq!(server.try_update(0, &mut step), Err(stale));
}
