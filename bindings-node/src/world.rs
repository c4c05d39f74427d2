//! The update's work, and the calls that the game's code makes on the world.

use foretick::raw::{self, Which};
use foretick::{Curve, Disconnect, Error, Finding, Place, RootMotion, To, Vec2, Vec3, Work};

use crate::calls::{Arguments, Outcome};
use crate::io::{Io, NONE, done, entity, micros, optional_player, player};
use crate::{Engine, Unit};

pub fn reason_number(reason: Disconnect) -> f64 {
    use Disconnect::*;
    let plain = [Left, TimedOut, Kicked, ServerClosed, Forgotten, Replaced, Backlog, ServerFull];
    let mismatch = plain.len() + usize::from(matches!(reason, SchemaMismatch { .. }));
    plain.iter().position(|&other| other == reason).unwrap_or(mismatch) as f64
}

/// Gives a place and two numbers, and returns the length of its names.
pub fn give_place(io: &mut Io, place: &Place, a: f64, b: f64) -> f64 {
    io.numbers[1..6].copy_from_slice(&[
        place.tick as f64,
        place.entity.to_bits().into(),
        place.part.into(),
        a,
        b,
    ]);
    io.names(&place.kind, &place.field)
}

fn finish(engine: &mut Engine, succeeded: bool) -> Result<(), Error> {
    match engine {
        #[cfg(feature = "full")]
        Engine::Server(server) => server.finish_work(succeeded),
        other => other.client().finish_work(succeeded),
    }
}

/// Goes on to the next work that the game has code for, and returns its number, or 0 for none.
/// It gives the tick, whether this is a replay, the player, and a reason or a message's record.
fn next(unit: &mut Unit) -> Outcome {
    loop {
        let work = match &mut unit.engine {
            #[cfg(feature = "full")]
            Engine::Server(server) => server.next_work(),
            other => other.client().next_work(),
        }?;
        let (number, who, detail) = match work {
            None => (0, 0, 0.0),
            Some(Work::Step) => (1, 0, 0.0),
            Some(Work::Join(player)) => (2, player.0, 0.0),
            Some(Work::Leave(player, reason)) => (3, player.0, reason_number(reason)),
            #[cfg(feature = "full")]
            Some(Work::Message(player)) => {
                let record =
                    unit.engine.server().message().map_or(0, |message| raw::payload(&message, unit.io.row));
                (4, player.0, record as f64)
            }
            Some(Work::Relevance(player)) => (5, player.0, 0.0),
            Some(Work::BeforeRollback) => (6, 0, 0.0),
            Some(_) => (7, 0, 0.0),
        };
        if number == 0 || unit.wanted_work >> number & 1 != 0 {
            let world = unit.engine.world();
            unit.io.give(&[world.tick() as f64, world.is_replay().into(), who.into(), detail]);
            return Ok(number.into());
        }
        finish(&mut unit.engine, true)?;
    }
}

fn touch(unit: &mut Unit, was_written: f64) {
    if was_written != 0.0 {
        raw::touch(unit.engine.world());
    }
}

pub fn begin(unit: &mut Unit, [now, was_written, _]: Arguments) -> Outcome {
    touch(unit, was_written);
    match &mut unit.engine {
        #[cfg(feature = "full")]
        Engine::Server(server) => server.begin_update(micros(now)),
        other => other.client().begin_update(micros(now)),
    }?;
    next(unit)
}

/// With `succeeded` below zero, only goes on: the last call failed after it had finished its work.
pub fn resume(unit: &mut Unit, [succeeded, was_written, _]: Arguments) -> Outcome {
    if succeeded >= 0.0 {
        touch(unit, was_written);
        finish(&mut unit.engine, succeeded != 0.0)?;
    }
    next(unit)
}

/// Gives indices and a stamp, and returns how many; or none if the list of that `stamp` still holds.
pub fn list(unit: &mut Unit, [record, which, stamp]: Arguments) -> Outcome {
    let world = unit.engine.world();
    unit.io.numbers[0] = raw::list_stamp(world).map_or(f64::NAN, f64::from);
    if unit.io.numbers[0] == stamp {
        return Ok(NONE);
    }
    let indices =
        raw::list(world, record as usize, [Which::All, Which::Stepped, Which::Controlled][which as usize])?;
    let places = bytemuck::cast_slice_mut::<u8, u16>(unit.io.bytes).iter_mut();
    Ok(places.zip(indices).map(|(place, index)| *place = index as u16).count() as f64)
}

pub fn slot(unit: &mut Unit, [id, ..]: Arguments) -> Outcome {
    Ok(raw::slot(unit.engine.world(), entity(id)).map_or(NONE, |slot| slot as f64))
}

pub fn require_writable(unit: &mut Unit, [id, ..]: Arguments) -> Outcome {
    done(raw::require_writable(unit.engine.world(), entity(id)))
}

pub fn spawn(unit: &mut Unit, [record, owner, is_local]: Arguments) -> Outcome {
    Ok(
        raw::spawn(
            unit.engine.world(),
            record as usize,
            optional_player(owner),
            is_local != 0.0,
            unit.io.row,
        )? as f64,
    )
}

pub fn despawn(unit: &mut Unit, [id, ..]: Arguments) -> Outcome {
    done(unit.engine.world().despawn(entity(id)))
}

pub fn teleport(unit: &mut Unit, [id, ..]: Arguments) -> Outcome {
    done(unit.engine.world().teleport(entity(id)))
}

pub fn set_owner(unit: &mut Unit, [id, owner, _]: Arguments) -> Outcome {
    done(unit.engine.world().set_owner(entity(id), optional_player(owner)))
}

pub fn players(unit: &mut Unit, _: Arguments) -> Outcome {
    Ok(unit
        .io
        .numbers
        .iter_mut()
        .zip(unit.engine.world().players())
        .map(|(place, player)| *place = player.0.into())
        .count() as f64)
}

pub fn input(unit: &mut Unit, [who, ..]: Arguments) -> Outcome {
    done(raw::input(unit.engine.world(), player(who), unit.io.row))
}

/// For calls that do nothing on a client, and so can be left out of its download.
fn on_server(call: impl FnOnce() -> Result<(), Error>) -> Outcome {
    done(if cfg!(feature = "full") { call() } else { Ok(()) })
}

pub fn send(unit: &mut Unit, [record, how, whom]: Arguments) -> Outcome {
    let to = [To::All, To::Player(player(whom)), To::Owner(entity(whom))][how as usize];
    on_server(|| raw::send(unit.engine.world(), record as usize, to, unit.io.row))
}

pub fn effect(unit: &mut Unit, [record, id, _]: Arguments) -> Outcome {
    done(raw::effect(unit.engine.world(), record as usize, entity(id), unit.io.row))
}

/// With no entity, only checks that the player's past can be asked for.
pub fn rewound(unit: &mut Unit, [who, id, _]: Arguments) -> Outcome {
    let world = unit.engine.world();
    done(if id == 0.0 {
        world.rewind(player(who)).map(drop)
    } else {
        raw::rewound(world, player(who), entity(id), unit.io.row)
    })
}

/// Gives `count` numbers of the entity's stream.
pub fn random(unit: &mut Unit, [id, count, _]: Arguments) -> Outcome {
    let mut stream = unit.engine.world().random(entity(id));
    unit.io
        .numbers
        .iter_mut()
        .take(count as usize)
        .for_each(|number| *number = ((stream.next_u64() >> 32) as u32).into());
    Ok(0.0)
}

pub fn set_focus(unit: &mut Unit, [who, has_focus, _]: Arguments) -> Outcome {
    let focus = Vec3::from([0, 1, 2].map(|axis| unit.io.numbers[axis] as f32));
    on_server(|| unit.engine.world().set_focus(player(who), (has_focus != 0.0).then_some(focus)))
}

pub fn set_radius(unit: &mut Unit, [who, radius, _]: Arguments) -> Outcome {
    on_server(|| unit.engine.world().set_radius(player(who), radius as f32))
}

pub fn take_finding(unit: &mut Unit, _: Arguments) -> Outcome {
    let (has_diverged, place, a, b) = match unit.engine.world().take_finding() {
        Some(Finding::Diverged { place, first, second, .. }) => (1.0, place, first, second),
        Some(Finding::Swallowed { place, change, precision, .. }) => {
            (0.0, place, change.into(), precision.into())
        }
        _ => return Ok(NONE),
    };
    unit.io.numbers[0] = has_diverged;
    Ok(give_place(&mut unit.io, &place, a, b))
}

/// Plays a tick of the one curve given. Gives the displacement, and returns the ticks played, or none at its end.
pub fn advance_motion(unit: &mut Unit, [dt, duration, count]: Arguments) -> Outcome {
    let (given, mut points) = (&unit.io.numbers, [Vec3::ZERO; 256]);
    let points = points
        .get_mut(..count as usize)
        .ok_or(Error::Setting { name: "a curve", expected: "at most 256 points" })?;
    for (point, axes) in points.iter_mut().zip(given[4..].chunks(3)) {
        *point = Vec3::new(axes[0] as f32, axes[1] as f32, axes[2] as f32);
    }
    let mut motion = RootMotion::start(0, 0.0, given[1] as f32);
    motion.ticks = given[0] as u16;
    let forward = Vec2::new(given[2] as f32, given[3] as f32);
    let moved = raw::advance_motion(&mut motion, &[Curve::new(duration as f32, points)], dt as f32, forward);
    unit.io.give(&[moved.x.into(), moved.y.into(), moved.z.into()]);
    Ok(motion.curve.map_or(NONE, |_| motion.ticks.into()))
}
