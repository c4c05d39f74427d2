//! Rapier under rollback: a player pushes over a stack of crates.

use foretick::sim::{LinkProfile, Match};
use foretick::*;
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, SharedShape, Vector};

record! {
    struct Command { push: f32 = real().range(-1.0, 1.0) }
    struct Crate {
        pos: Vec2 = vec2(),
        turn: f32 = angle(),
        vel: Vec2 = vec2(),
        spin: f32 = real(),
    }
}
const SCHEMA: Schema =
    Schema::new(30, Command::SHAPE).entities(&[Crate::SHAPE.predict(Predict::Everyone)]);

/// The scenery is built once. Rapier counts references to a shape, so each step's world shares it.
#[derive(Clone)]
struct Rules {
    ground: SharedShape,
}

impl Rules {
    fn new() -> Self {
        let corners = (-5000..=5000).map(|x| Vector::new(10.0 * x as f32 + 5.0, 0.0));
        Self {
            ground: SharedShape::polyline(corners.collect(), None),
        }
    }
}

impl Game for Rules {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world
            .spawn_for(
                player,
                &Crate {
                    pos: Vec2::new(-3.0, 0.5),
                    ..Crate::default()
                },
            )
            .map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        let dt = world.dt();
        world.controlled(|_, _, own: &mut Crate, command: &Command| {
            own.vel.x += 40.0 * command.push * dt;
            Ok(())
        })?;

        // A rollback cannot bring back the contacts that an engine remembers, so each step has a new one.
        let mut physics = PhysicsWorld::new();
        physics.integration_parameters.dt = dt;
        physics
            .colliders
            .insert(ColliderBuilder::new(self.ground.clone()));
        // The result depends on the order, and only an order by state is the same on both sides.
        let mut crates: Vec<_> = world.all::<Crate>()?.collect();
        crates.sort_by(|(_, a), (_, b)| {
            a.pos
                .x
                .total_cmp(&b.pos.x)
                .then(a.pos.y.total_cmp(&b.pos.y))
        });
        let mut bodies = Vec::new();
        for (
            id,
            Crate {
                pos,
                turn,
                vel,
                spin,
            },
        ) in crates
        {
            let body = RigidBodyBuilder::dynamic()
                .translation(Vector::new(pos.x, pos.y))
                .rotation(turn);
            let body = body.linvel(Vector::new(vel.x, vel.y)).angvel(spin);
            bodies.push((
                id,
                physics.insert(body, ColliderBuilder::cuboid(0.5, 0.5)).0,
            ));
        }

        physics.step();

        for (id, handle) in bodies {
            let body = &physics.bodies[handle];
            let [pos, vel] = [body.translation(), body.linvel()].map(|it| Vec2::new(it.x, it.y));
            world.set(
                id,
                &Crate {
                    pos,
                    turn: body.rotation().angle(),
                    vel,
                    spin: body.angvel(),
                },
            )?;
        }
        Ok(())
    }
}

#[test]
fn a_stack_that_is_pushed_over_is_predicted_exactly() -> Result<(), Error> {
    let rules = Rules::new();
    let mut sim = Match::new(Server::new(&SCHEMA, ServerConfig::new())?, rules.clone(), 1);
    let mut top = Entity::NONE;
    for level in 0..5 {
        let pos = Vec2::new(0.0, 0.5 + level as f32);
        top = sim.server.world_mut().spawn(&Crate {
            pos,
            ..Crate::default()
        })?;
    }
    let me = sim.join(
        Client::new(&SCHEMA, ClientConfig::new())?,
        rules,
        LinkProfile::LOSSY,
    )?;
    sim.run(2 * SECOND)?;
    assert!(sim.server.world().get::<Crate>(top)?.pos.y > 4.0);

    let before = sim.client(me).stats().corrections;
    sim.client_mut(me).set_input(&Command { push: 1.0 })?;
    sim.run(3 * SECOND)?;
    assert!(sim.server.world().get::<Crate>(top)?.pos.y < 3.0);
    assert_eq!(sim.client(me).stats().corrections, before);
    Ok(())
}
