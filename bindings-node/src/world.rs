//! The update's work, and the calls that the game's code makes on the world.

use foretick::raw::{self, Named, Which};
use foretick::{Pose, To, Vec3, Work, World};

use crate::context::{Arguments, Context, Outcome, either};
use crate::io::{NONE, done, entity, micros, optional_player, player};

/// Goes on to the next work that the game has code for, and returns its index among the names, or
/// none. It gives the tick, whether this is a replay, the player, a reason's index or a message's
/// record, and the lists' stamp.
fn next(cx: &mut Context) -> Outcome {
    loop {
        let work = either!(&mut *cx.engine, it => it.next_work())?;
        if work.is_some_and(|work| *cx.wanted_work >> work.index() & 1 == 0) {
            either!(&mut *cx.engine, it => it.finish_work(true))?;
            continue;
        }
        let (who, detail) = match work {
            Some(Work::Join(player) | Work::Relevance(player)) => (player.0, 0),
            Some(Work::Leave(player, reason)) => (player.0, reason.index()),
            #[cfg(feature = "full")]
            Some(Work::Message(player)) => (
                player.0,
                cx.engine
                    .server()
                    .message()
                    .map_or(0, |message| raw::payload(&message, cx.io.row)),
            ),
            _ => (0, 0),
        };
        let world = cx.engine.world();
        cx.io.give(&[
            world.tick() as f64,
            world.is_replay().into(),
            who.into(),
            detail as f64,
            stamp(world),
        ]);
        return Ok(work.map_or(NONE, |work| work.index() as f64));
    }
}

/// Small enough for V8 to keep unboxed, or -1 for none.
fn stamp(world: &World) -> f64 {
    raw::list_stamp(world).map_or(-1.0, |stamp| (stamp % (1 << 30)).into())
}

/// JavaScript writes the words in place, and says so afterwards.
pub fn note_writes(cx: &mut Context, was_written: f64) {
    if was_written != 0.0 {
        raw::words_mut(cx.engine.world());
    }
}

#[cfg_attr(not(feature = "full"), allow(unused_variables))]
pub fn begin(cx: &mut Context, [now, was_written, is_one_tick]: Arguments) -> Outcome {
    note_writes(cx, was_written);
    #[cfg(feature = "full")]
    if is_one_tick != 0.0 {
        cx.engine.server().begin_tick()?;
        return next(cx);
    }
    #[cfg(feature = "full")]
    if let Some(driver) = cx.driver {
        return driver.begin(cx.engine).and_then(|has_more| {
            cx.io.numbers[0] = f64::NAN;
            if has_more { next(cx) } else { Ok(NONE) }
        });
    }
    either!(&mut *cx.engine, it => it.begin_update(micros(now)))?;
    next(cx)
}

/// With `succeeded` below zero, only goes on: the last call failed after it had finished its work.
pub fn resume(cx: &mut Context, [succeeded, was_written, _]: Arguments) -> Outcome {
    if succeeded >= 0.0 {
        note_writes(cx, was_written);
        either!(&mut *cx.engine, it => it.finish_work(succeeded != 0.0))?;
    }
    next(cx)
}

/// Gives indices and a stamp, and returns how many; or none if the list of that `stamp` still
/// holds.
pub fn list(cx: &mut Context, [record, which, known]: Arguments) -> Outcome {
    let world = cx.engine.world();
    cx.io.numbers[0] = stamp(world);
    if cx.io.numbers[0] == known && known >= 0.0 {
        return Ok(NONE);
    }
    let indices = raw::list(
        world,
        record as usize,
        [Which::All, Which::Stepped, Which::Controlled][which as usize],
    )?;
    let places = bytemuck::cast_slice_mut::<u8, u32>(cx.io.bytes).iter_mut();
    Ok(places
        .zip(indices)
        .map(|(place, index)| *place = index as u32)
        .count() as f64)
}

pub fn slot(cx: &mut Context, [id, ..]: Arguments) -> Outcome {
    Ok(raw::slot(cx.engine.world(), entity(id)).map_or(NONE, |slot| slot as f64))
}

pub fn require_writable(cx: &mut Context, [id, ..]: Arguments) -> Outcome {
    done(raw::require_writable(cx.engine.world(), entity(id)))
}

pub fn spawn(cx: &mut Context, [record, owner, is_local]: Arguments) -> Outcome {
    Ok(raw::spawn(
        cx.engine.world(),
        record as usize,
        optional_player(owner),
        is_local != 0.0,
        cx.io.row,
    )? as f64)
}

pub fn despawn(cx: &mut Context, [id, ..]: Arguments) -> Outcome {
    done(cx.engine.world().despawn(entity(id)))
}

pub fn teleport(cx: &mut Context, [id, ..]: Arguments) -> Outcome {
    done(cx.engine.world().teleport(entity(id)))
}

pub fn round(cx: &mut Context, [id, ..]: Arguments) -> Outcome {
    done(raw::round(cx.engine.world(), entity(id)))
}

pub fn set_owner(cx: &mut Context, [id, owner, _]: Arguments) -> Outcome {
    done(
        cx.engine
            .world()
            .set_owner(entity(id), optional_player(owner)),
    )
}

pub fn players(cx: &mut Context, _: Arguments) -> Outcome {
    Ok(cx
        .io
        .numbers
        .iter_mut()
        .zip(cx.engine.world().players())
        .map(|(place, player)| *place = player.0.into())
        .count() as f64)
}

pub fn input(cx: &mut Context, [who, ..]: Arguments) -> Outcome {
    done(raw::input(cx.engine.world(), player(who), cx.io.row))
}

pub fn send(cx: &mut Context, [record, how, whom]: Arguments) -> Outcome {
    let to = [
        To::All,
        To::Player(player(whom)),
        To::Owner(entity(whom)),
        To::Team(whom as u8),
    ][how as usize];
    let sent = raw::send(cx.engine.world(), record as usize, to, cx.io.row, cx.long);
    cx.long.clear();
    done(sent)
}

/// A team below zero is none, here and below.
pub fn effect(cx: &mut Context, [record, id, team]: Arguments) -> Outcome {
    done(raw::effect(
        cx.engine.world(),
        record as usize,
        (entity(id), (team >= 0.0).then_some(team as u8)),
        cx.io.row,
    ))
}

pub fn set_team(cx: &mut Context, [who, team, _]: Arguments) -> Outcome {
    done(
        cx.engine
            .world()
            .set_team(player(who), (team >= 0.0).then_some(team as u8)),
    )
}

pub fn team(cx: &mut Context, [who, ..]: Arguments) -> Outcome {
    Ok(cx.engine.world().team(player(who))?.map_or(NONE, f64::from))
}

pub fn begin_level(cx: &mut Context, [record, ..]: Arguments) -> Outcome {
    done(raw::begin_level(
        cx.engine.world(),
        record as usize,
        cx.io.row,
    ))
}

pub fn is_ready(cx: &mut Context, [who, ..]: Arguments) -> Outcome {
    Ok(cx.engine.world().is_ready(player(who))?.into())
}

pub fn is_paused(cx: &mut Context, _: Arguments) -> Outcome {
    Ok(cx.engine.world().is_paused().into())
}

/// Returns the entity's handle, or none. With no entity, it only checks that the past can be asked for.
pub fn rewound(cx: &mut Context, [who, id, record]: Arguments) -> Outcome {
    let wanted = (record as usize, entity(id));
    let found = raw::rewound(cx.engine.world(), player(who), wanted, cx.io.row)?;
    Ok(found.map_or(NONE, |id| id.to_bits().into()))
}

/// Gives `count` numbers of the entity's stream.
pub fn random(cx: &mut Context, [id, count, _]: Arguments) -> Outcome {
    let mut stream = cx.engine.world().random(entity(id));
    cx.io
        .numbers
        .iter_mut()
        .take(count as usize)
        .for_each(|number| *number = ((stream.next_u64() >> 32) as u32).into());
    Ok(0.0)
}

/// Returns the high half of the next secret number.
pub fn secret_random(cx: &mut Context, _: Arguments) -> Outcome {
    Ok(((cx.engine.world().secret_random()?.next_u64() >> 32) as u32).into())
}

pub fn seed(cx: &mut Context, _: Arguments) -> Outcome {
    Ok(cx.engine.world().seed().into())
}

pub fn set_focus(cx: &mut Context, [who, has_focus, _]: Arguments) -> Outcome {
    let focus = Vec3::from([0, 1, 2].map(|axis| cx.io.numbers[axis] as f32));
    done(
        cx.engine
            .world()
            .set_focus(player(who), (has_focus != 0.0).then_some(focus)),
    )
}

pub fn set_radius(cx: &mut Context, [who, radius, _]: Arguments) -> Outcome {
    done(cx.engine.world().set_radius(player(who), radius as f32))
}

pub fn is_guess(cx: &mut Context, [who, ..]: Arguments) -> Outcome {
    Ok(cx.engine.world().is_guess(player(who))?.into())
}

pub fn follow(cx: &mut Context, [who, id, _]: Arguments) -> Outcome {
    done(cx.engine.world().follow(player(who), entity(id)))
}

pub fn reveal(cx: &mut Context, [who, id, is_revealed]: Arguments) -> Outcome {
    done(
        cx.engine
            .world()
            .reveal(player(who), entity(id), is_revealed != 0.0),
    )
}

/// Below zero stands for none.
pub fn set_predicted(cx: &mut Context, [id, by_others, _]: Arguments) -> Outcome {
    done(
        cx.engine
            .world()
            .set_predicted(entity(id), (by_others >= 0.0).then_some(by_others > 0.0)),
    )
}

pub fn set_predict_within(cx: &mut Context, [who, radius, _]: Arguments) -> Outcome {
    done(
        cx.engine
            .world()
            .set_predict_within(player(who), (!radius.is_nan()).then_some(radius as f32)),
    )
}

/// With a parent below zero, detaches.
pub fn attach(cx: &mut Context, [child, parent, _]: Arguments) -> Outcome {
    let world = cx.engine.world();
    done(if parent < 0.0 {
        world.detach(entity(child))
    } else {
        world.attach(entity(child), entity(parent))
    })
}

pub fn parent(cx: &mut Context, [id, ..]: Arguments) -> Outcome {
    Ok(cx
        .engine
        .world()
        .parent(entity(id))
        .map_or(NONE, |parent| parent.to_bits().into()))
}

/// Gives the position's three numbers, and then the rotation's four.
pub fn pose(cx: &mut Context, [id, ..]: Arguments) -> Outcome {
    let Pose {
        position: at,
        rotation: turn,
    } = cx.engine.world().pose(entity(id))?;
    cx.io
        .give(&[at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w].map(f64::from));
    Ok(0.0)
}

/// Gives an object, and returns the length of its text.
pub fn take_finding(cx: &mut Context, _: Arguments) -> Outcome {
    Ok(cx.io.finding(cx.engine.world().take_finding()))
}
