//! One scripted match, to show that every machine computes the same bits.

use core::mem::MaybeUninit;

use foretick::{Client, Error, Random, Record, SECOND, Vec2, World};

use crate::{
    Arena, Ball, CLIENT_PLAN, ClientBlock, Command, LocalEngines, LocalMatch, LocalMemory,
    SMALL_PACKET, Ship, Shot,
};

const TICKS: i64 = 300;
/// The rival has no delay, and so joins first.
const RIVALS_SHIP: usize = 0;

/// Plays ten seconds with some loss, and hashes the server's and a client's state after each tick.
pub fn self_test(
    memory: &mut LocalMemory,
    block: &mut ClientBlock,
    mut after_tick: impl FnMut(),
) -> Result<u32, Error> {
    let mut engines = LocalEngines::default();
    let mut local = LocalMatch::new(memory, &mut engines)?;
    let mut place = MaybeUninit::uninit();
    let client = Client::planned_in(&CLIENT_PLAN, &mut place, block)?;
    let (mut random, mut hash, mut buffer) = (Random::new(1), 0, [0; SMALL_PACKET]);
    for now in (0..TICKS).map(|tick| tick * SECOND / 30) {
        let (rival, is_lost) = (
            chase_ball(local.server.world(), RIVALS_SHIP, &mut random)?,
            random.below(10) == 0,
        );
        local.update(
            now,
            |_| rival,
            |at, packet| {
                if is_lost {
                    Ok(())
                } else {
                    client.receive(at, packet)
                }
            },
        )?;
        client.set_input(&chase_ball(
            local.server.world(),
            1 - RIVALS_SHIP,
            &mut random,
        )?)?;
        client.update(now, &mut Arena)?;
        while let Some(packet) = client.poll_packet(&mut buffer)? {
            local.send(now, packet);
        }
        for world in [local.server.world(), client.world()] {
            hash = mix::<Ball>(mix::<Shot>(mix::<Ship>(hash, world)?, world)?, world)?;
        }
        after_tick();
    }
    let stats = client.stats();
    (stats.corrections > 0 && stats.presses > 0)
        .then_some(hash)
        .ok_or(Error::Game("the script did not play"))
}

/// From the server's world, since what is drawn may differ from one machine to the next.
fn chase_ball(world: &World, nth: usize, random: &mut Random) -> Result<Command, Error> {
    let ship = world.all::<Ship>()?.nth(nth).map(|(_, ship)| ship.pos);
    let ball = world.all::<Ball>()?.next().map(|(_, ball)| ball.pos);
    let way = ball
        .zip(ship)
        .map_or(Vec2::ZERO, |(ball, ship)| ball - ship);
    let (aim, press) = (way.angle() + random.between(-0.5, 0.5), random.below(24));
    Ok(Command {
        thrust: Vec2::from_angle(aim),
        aim,
        fire: press < 2,
        beam: press == 2,
        dash: press == 3,
    })
}

fn mix<T: Record>(mut hash: u32, world: &World) -> Result<u32, Error> {
    for (_, value) in world.all::<T>()? {
        value.write(&mut |word| {
            hash = (hash.rotate_left(5) ^ word as u32).wrapping_mul(0x9e37_79b1)
        });
    }
    Ok(hash)
}
