//! Making and playing recordings. A schema's document or a recording comes in as a message's long
//! bytes do.

use alloc::string::String;
use core::mem::take;

use foretick::Recording;
use foretick::raw::{self, Projector, Replayer, Rerun, Unwritten};

use crate::context::{Arguments, Context, Driver, Engine, Outcome};
use crate::io::{NONE, micros, millis, player};
use crate::setup::{install, settings};

/// As `build`. `purpose` is as in `ts/engine/recorder.ts`, and `time` is what to keep or how long before
/// the end to begin.
pub fn build_recorded(cx: &mut Context, [purpose, wanted_work, time]: Arguments) -> Outcome {
    let given = take(cx.long);
    let earlier = cx.earlier.take();
    let open = |schema: &foretick::Schema, file| match (Recording::new(file)?, &earlier) {
        (recording, Some(earlier)) => {
            earlier.with(|earlier| raw::upgraded(recording, [earlier, schema]))
        }
        (recording, None) => Ok(recording),
    };
    let mut driver = None;
    let built = install(cx, wanted_work, |schema, numbers| {
        Ok(match purpose as u8 {
            0 => Engine::Server(
                raw::recorded_server(schema, &String::from_utf8_lossy(&given), settings(numbers))?
                    .into(),
            ),
            1 => Engine::Client(
                raw::recorded_client(
                    schema,
                    &String::from_utf8_lossy(&given),
                    settings(numbers),
                    micros(time),
                )?
                .into(),
            ),
            2 => {
                let (client, mut projector) = Projector::new(schema, open(schema, given)?)?;
                projector.cue(micros(time));
                driver = Some(Driver::Playback(projector));
                Engine::Client(client.into())
            }
            3 => {
                let (client, replayer) = Replayer::new(schema, Recording::new(given)?)?;
                driver = Some(Driver::Replay(replayer));
                Engine::Client(client.into())
            }
            _ => {
                let (server, rerun) = Rerun::new(schema, open(schema, given)?)?;
                driver = Some(Driver::Rerun(rerun));
                Engine::Server(server.into())
            }
        })
    });
    *cx.driver = driver;
    built
}

/// Checks one, and gives its duration, side and whether it is cut. Its document takes the place of
/// its bytes, and this call then gives a page of that from `offset` on.
pub fn open_recording(cx: &mut Context, [offset, ..]: Arguments) -> Outcome {
    if offset == 0.0 {
        let recording = Recording::new(take(cx.long))?;
        cx.io.give(&[
            millis(recording.duration()),
            recording.is_of_client().into(),
            recording.is_cut().into(),
        ]);
        *cx.long = recording.schema().into();
    }
    crate::long::page(cx, offset)
}

fn unwritten(engine: &mut Engine) -> Unwritten<'_> {
    match engine {
        Engine::Server(server) => Unwritten::from(&mut **server),
        other => Unwritten::from(other.client()),
    }
}

/// Gives a page of what waits for the sink, or of what a client has kept, and returns its length.
pub fn recorded_page(cx: &mut Context, [offset, is_kept, _]: Arguments) -> Outcome {
    let len = match is_kept != 0.0 {
        true => raw::kept_page(cx.engine.client(), offset as usize, cx.io.bytes),
        false => unwritten(cx.engine).page(offset as usize, cx.io.bytes),
    };
    Ok(len? as f64)
}

pub fn end_recording(cx: &mut Context, _: Arguments) -> Outcome {
    unwritten(cx.engine).end();
    Ok(0.0)
}

/// Advances, seeks, sets the player, or does nothing. Gives the time, the duration and the tick.
pub fn play(cx: &mut Context, [action, value, _]: Arguments) -> Outcome {
    let (Some(Driver::Playback(projector)), client) = (&mut *cx.driver, cx.engine.client()) else {
        return Ok(NONE);
    };
    match action as u8 {
        0 => projector.advance(client, micros(value))?,
        1 => projector.seek(client, micros(value))?,
        2 => projector.set_player(client, player(value))?,
        _ => {}
    }
    cx.io.give(&[
        millis(projector.time),
        millis(projector.duration()),
        client.world().tick() as f64,
    ]);
    Ok(0.0)
}

/// Returns whether that player has one.
pub fn played_input(cx: &mut Context, [who, ..]: Arguments) -> Outcome {
    let Some(Driver::Playback(projector)) = cx.driver else {
        return Ok(0.0);
    };
    let words = projector.input(cx.engine.client(), player(who));
    Ok(words
        .map(|words| {
            cx.io
                .row
                .iter_mut()
                .zip(words)
                .for_each(|(place, word)| *place = word)
        })
        .is_some()
        .into())
}

/// Ends a replay's frame, and returns the first that differed.
pub fn replayed(cx: &mut Context, _: Arguments) -> Outcome {
    let Some(Driver::Replay(replayer)) = cx.driver else {
        return Ok(NONE);
    };
    replayer.end_frame(cx.engine.client());
    Ok(replayer.first_difference.map_or(NONE, |frame| frame as f64))
}

/// Gives an object, and returns the length of its text.
pub fn rerun_difference(cx: &mut Context, _: Arguments) -> Outcome {
    let Some(Driver::Rerun(rerun)) = cx.driver else {
        return Ok(NONE);
    };
    Ok(cx.io.finding(rerun.compare(cx.engine.server())))
}
