use foretick::{
    Client, Curve, Entity, Error, Event, Game, Player, RootMotion, To, Vec2, Vec3, World,
};
use heapless::Vec;

use crate::state::*;
use crate::walls::{GOAL_HALF_WIDTH, HALF_SIZE, Walls};

const ACCELERATION: f32 = 48.0;
const SHIP_DRAG: f32 = 0.84;
const BALL_DRAG: f32 = 0.97;
/// Anything slower stops, so that the arena comes to a true rest.
const CREEP: f32 = 0.1;
/// The speed that a metre of overlap gives in one tick.
const SPRING: f32 = 12.0;
const SHOT_SPEED: f32 = 18.0;
const BEAM_RANGE: f32 = 14.0;
const BEAM_STRIDE: f32 = 0.25;
const COOLDOWN_TICKS: u8 = 20;
const RESPAWN_TICKS: u8 = 45;
const CURVES: [Curve; 1] = [Curve::new(
    0.2,
    &[
        Vec3::new(2.0, 0.0, 0.0),
        Vec3::new(3.3, 0.0, 0.0),
        Vec3::new(4.0, 0.0, 0.0),
    ],
)];

type Ships = Vec<(Entity, Ship), MAX_PLAYERS>;

/// The rules. Damage and goals are the server's alone to decide; clients predict the rest.
#[derive(Clone, Copy, Default)]
pub struct Arena;

impl Game for Arena {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        if world.all::<Ball>()?.next().is_none() {
            world.spawn(&Ball::default())?;
        }
        world
            .spawn_for(
                player,
                &Ship {
                    pos: home(player),
                    hp: FULL_HP,
                    ..Ship::default()
                },
            )
            .map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        // Everything meets the ships where they began the tick, so the order of entities is of no account.
        let ships: Ships = world
            .all::<Ship>()?
            .filter(|(_, ship)| ship.hp > 0)
            .take(MAX_PLAYERS)
            .collect();
        let ball = world.all::<Ball>()?.next().map(|(_, ball)| ball.pos);
        let walls = Walls::of(world);
        let mut beam_hits = Vec::<(Entity, Entity), MAX_PLAYERS>::new();
        world.each(|world, id, shot| fly(world, id, shot, &ships, walls))?;
        world.controlled(|world, id, ship: &mut Ship, command: &Command| {
            let Some(player) = world.owner(id) else {
                return Ok(());
            };
            ship.wait = ship.wait.saturating_sub(1);
            if ship.hp == 0 {
                return respawn(world, id, ship, player);
            }
            steer(ship, id, command, &ships, ball, world.dt());
            rebound(&mut ship.pos, &mut ship.vel, walls, SHIP_RADIUS, 0.0);
            if command.fire {
                // With the arena full of shots, the trigger does nothing.
                match world.spawn_for(
                    player,
                    &Shot {
                        pos: ship.pos,
                        heading: ship.aim,
                        ship: id,
                    },
                ) {
                    Ok(_) | Err(Error::TableFull { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
            if command.beam && ship.wait == 0 {
                beam_hits.extend(beam(world, id, ship, player)?.map(|victim| (id, victim)));
            }
            Ok(())
        })?;
        beam_hits
            .into_iter()
            .try_for_each(|(by, victim)| hurt(world, by, victim))?;
        world.each(|world, id, ball| roll(world, id, ball, &ships, walls))
    }
}

/// Call it after each update. There is nothing to load, so the client says at once that it is ready.
pub fn answer_level(client: &mut Client) -> Result<(), Error> {
    let announced = client.events().find_map(|event| match event {
        Event::Message { message, .. } => message.read::<Level>(),
        _ => None,
    });
    announced.map_or(Ok(()), |level| client.send(&level))
}

fn home(player: Player) -> Vec2 {
    Vec2::new(
        if player.0.is_multiple_of(2) {
            -12.0
        } else {
            12.0
        },
        f32::from(player.0 / 2 % 4) * 4.0 - 6.0,
    )
}

fn respawn(world: &mut World, id: Entity, ship: &mut Ship, player: Player) -> Result<(), Error> {
    if ship.wait > 0 {
        return Ok(());
    }
    *ship = Ship {
        pos: home(player),
        hp: FULL_HP,
        kills: ship.kills,
        ..Ship::default()
    };
    world.teleport(id)
}

fn steer(
    ship: &mut Ship,
    id: Entity,
    command: &Command,
    ships: &Ships,
    ball: Option<Vec2>,
    dt: f32,
) {
    ship.aim = command.aim;
    if command.dash && ship.wait == 0 {
        (ship.dash, ship.wait) = (RootMotion::start(0, ship.aim, 1.0), COOLDOWN_TICKS);
    }
    ship.vel = slowed(
        ship.vel + command.thrust.limited(1.0) * (ACCELERATION * dt),
        SHIP_DRAG,
    );
    for (_, other) in ships.iter().filter(|(other, _)| *other != id) {
        ship.vel += overlap(ship.pos, other.pos, 2.0 * SHIP_RADIUS) * SPRING;
    }
    if let Some(ball) = ball {
        ship.vel += overlap(ship.pos, ball, BALL_RADIUS + SHIP_RADIUS) * SPRING;
    }
    let dashed = ship.dash.advance(&CURVES, dt);
    ship.pos += ship.vel * dt + Vec2::new(dashed.x, dashed.y);
}

fn fly(
    world: &mut World,
    id: Entity,
    shot: &mut Shot,
    ships: &Ships,
    walls: Walls,
) -> Result<(), Error> {
    shot.pos += Vec2::from_angle(shot.heading) * (SHOT_SPEED * world.dt());
    let is_hit = |(other, ship): &&(Entity, Ship)| {
        *other != shot.ship && touches(ship.pos, shot.pos, SHIP_RADIUS + 0.2)
    };
    if let Some(&(victim, _)) = ships.iter().find(is_hit).filter(|_| world.is_server()) {
        hurt(world, shot.ship, victim)?;
    } else if walls.way_out(shot.pos, 0.0) == Vec2::ZERO {
        return Ok(());
    }
    world.effect(id, &Spark { at: shot.pos })?;
    world.despawn(id)
}

/// Fires from where this player saw their ship at the ships as they saw them, and returns the one that was hit.
fn beam(
    world: &mut World,
    id: Entity,
    ship: &mut Ship,
    player: Player,
) -> Result<Option<Entity>, Error> {
    ship.wait = COOLDOWN_TICKS;
    let walls = Walls::of(world);
    let past = world.rewind(player)?;
    let from = past.get::<Ship>(id)?.pos;
    let direction = Vec2::from_angle(ship.aim);
    let (mut length, mut victim) = (0.0, None);
    while length < BEAM_RANGE && walls.way_out(from + direction * length, 0.0) == Vec2::ZERO {
        length += BEAM_STRIDE;
    }
    for (other, seen) in past
        .all::<Ship>()?
        .filter(|(other, seen)| *other != id && seen.hp > 0)
    {
        let along = (seen.pos - from).dot(direction);
        if along > 0.0 && along < length && touches(from + direction * along, seen.pos, SHIP_RADIUS)
        {
            (length, victim) = (along, Some(other));
        }
    }
    world.effect(
        id,
        &Beam {
            from,
            to: from + direction * length,
        },
    )?;
    Ok(victim.filter(|_| world.is_server()))
}

fn hurt(world: &mut World, by: Entity, victim: Entity) -> Result<(), Error> {
    let ship: Ship = world.get(victim)?;
    if ship.hp != 1 {
        return world.set(
            victim,
            &Ship {
                hp: ship.hp.saturating_sub(1),
                ..ship
            },
        );
    }
    world.set(
        victim,
        &Ship {
            pos: ship.pos,
            kills: ship.kills,
            wait: RESPAWN_TICKS,
            ..Ship::default()
        },
    )?;
    if world.contains(by) {
        world.modify(by, |killer: &mut Ship| killer.kills += 1)?;
    }
    match world.send(To::All, &Kill { by, victim }) {
        // A small device's queue is short, and the kill stands even if that is full.
        Err(Error::QueueFull { .. }) => Ok(()),
        sent => sent,
    }
}

fn roll(
    world: &mut World,
    id: Entity,
    ball: &mut Ball,
    ships: &Ships,
    walls: Walls,
) -> Result<(), Error> {
    for (_, ship) in ships {
        ball.vel += overlap(ball.pos, ship.pos, BALL_RADIUS + SHIP_RADIUS) * SPRING;
    }
    ball.vel = slowed(ball.vel.limited(16.0), BALL_DRAG);
    ball.pos += ball.vel * world.dt();
    if ball.pos.x.abs() < HALF_SIZE.x - BALL_RADIUS || ball.pos.y.abs() > GOAL_HALF_WIDTH {
        rebound(&mut ball.pos, &mut ball.vel, walls, BALL_RADIUS, 0.8);
        return Ok(());
    }
    if world.is_server() {
        world.modify(world.singleton::<Score>()?, |score: &mut Score| {
            score.goals[usize::from(ball.pos.x < 0.0)] += 1
        })?;
    }
    world.effect(id, &Spark { at: ball.pos })?;
    *ball = Ball::default();
    world.teleport(id)
}

fn touches(a: Vec2, b: Vec2, reach: f32) -> bool {
    (a - b).dot(a - b) < reach * reach
}

/// How far, and which way, `pos` must move to be `reach` from `other`.
fn overlap(pos: Vec2, other: Vec2, reach: f32) -> Vec2 {
    if touches(pos, other, reach) {
        (pos - other).normalized() * (reach - pos.distance(other))
    } else {
        Vec2::ZERO
    }
}

fn slowed(vel: Vec2, drag: f32) -> Vec2 {
    if touches(vel, Vec2::ZERO, CREEP) {
        Vec2::ZERO
    } else {
        vel * drag
    }
}

fn rebound(pos: &mut Vec2, vel: &mut Vec2, walls: Walls, radius: f32, bounce: f32) {
    let out = walls.way_out(*pos, radius);
    *pos += out;
    vel.x *= if out.x * vel.x < 0.0 { -bounce } else { 1.0 };
    vel.y *= if out.y * vel.y < 0.0 { -bounce } else { 1.0 };
}
