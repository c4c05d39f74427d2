use foretick::parts::TargetMode;
use foretick::raw::{self, Named, Value};
use foretick::{Draw, Event, Status};

use crate::context::{Arguments, Context, Outcome};
use crate::io::Numbers;
use crate::io::{NONE, done, entity, micros, millis, player_number};

pub fn set_input(cx: &mut Context, _: Arguments) -> Outcome {
    done(raw::set_input(cx.engine.client(), cx.io.row))
}

pub fn client_receive(cx: &mut Context, [now, len, _]: Arguments) -> Outcome {
    done(
        cx.engine
            .client()
            .receive(micros(now), &cx.io.bytes[..len as usize]),
    )
}

/// Gives the next packet and, if it `counts_events`, their number. Returns the packet's length.
/// With that below zero, it only returns their number.
pub fn client_poll(cx: &mut Context, [counts_events, ..]: Arguments) -> Outcome {
    let client = cx.engine.client();
    if counts_events != 0.0 {
        cx.io.numbers[0] = client.events().count() as f64;
    }
    if counts_events < 0.0 {
        return Ok(cx.io.numbers[0]);
    }
    Ok(client
        .poll_packet(cx.io.bytes)?
        .map_or(NONE, |packet| packet.len() as f64))
}

pub fn client_send(cx: &mut Context, [record, ..]: Arguments) -> Outcome {
    let sent = raw::send_to_server(cx.engine.client(), record as usize, cx.io.row, cx.long);
    cx.long.clear();
    done(sent)
}

/// Gives an object, and returns the length of its text.
pub fn event(cx: &mut Context, [index, ..]: Arguments) -> Outcome {
    let Some(event) = raw::event(cx.engine.client(), index as usize) else {
        return Ok(NONE);
    };
    cx.io.value(&["type"], Value::Word(event.name()));
    raw::describe_event(&event, &mut |detail| cx.io.detail(detail));
    Ok(cx.io.text(""))
}

/// Gives a page of objects from the `first` on, and returns the length of their text.
pub fn mispredictions(cx: &mut Context, [first, ..]: Arguments) -> Outcome {
    for wrong in cx
        .engine
        .client()
        .mispredictions()
        .skip(first as usize)
        .take(1024)
    {
        raw::describe_event(&Event::Mispredicted(&wrong), &mut |detail| {
            cx.io.detail(detail)
        });
    }
    Ok(cx.io.text(""))
}

/// Returns its index among the names, and gives the player or the reason's index.
pub fn status(cx: &mut Context, _: Arguments) -> Outcome {
    let status = cx.engine.client().status();
    cx.io.numbers[0] = match status {
        Status::Connected(player) => player.0.into(),
        Status::Disconnected(reason) => reason.index() as f64,
        _ => 0.0,
    };
    Ok(status.index() as f64)
}

pub fn client_times(cx: &mut Context, [now, ..]: Arguments) -> Outcome {
    let client = cx.engine.client();
    cx.io.give(
        &[
            client.server_time(micros(now)),
            client.next_tick_at(),
            client.drawn_time(),
        ]
        .map(millis),
    );
    Ok(0.0)
}

pub fn client_close(cx: &mut Context, _: Arguments) -> Outcome {
    done(cx.engine.client().close())
}

pub fn reconnect(cx: &mut Context, _: Arguments) -> Outcome {
    done(cx.engine.client().reconnect())
}

pub fn shown_slot(cx: &mut Context, [id, ..]: Arguments) -> Outcome {
    Ok(raw::shown_slot(cx.engine.client(), entity(id)).map_or(NONE, |slot| slot as f64))
}

pub fn shown_owner(cx: &mut Context, [id, ..]: Arguments) -> Outcome {
    Ok(player_number(cx.engine.client().owner(entity(id))))
}

pub fn confirmed(cx: &mut Context, [id, ..]: Arguments) -> Outcome {
    Ok(raw::confirmed(cx.engine.client(), entity(id), cx.io.row).into())
}

fn draw(code: f64, number: f64) -> Option<Draw> {
    let target = |mode| Draw::Target {
        mode,
        window: number as f32 / 1e3,
    };
    let ways = [
        Draw::Interpolate,
        Draw::Snap,
        target(TargetMode::Linear),
        target(TargetMode::Extrapolate),
        Draw::Lead {
            speed: number as f32,
        },
    ];
    ways.get(code as usize).copied()
}

pub fn set_draw(cx: &mut Context, [record, code, number]: Arguments) -> Outcome {
    done(raw::set_draw(
        cx.engine.client(),
        record as usize,
        draw(code, number).unwrap_or_default(),
    ))
}

pub fn set_entity_draw(cx: &mut Context, [id, code, number]: Arguments) -> Outcome {
    done(
        cx.engine
            .client()
            .set_entity_draw(entity(id), draw(code, number)),
    )
}

pub fn set_prediction(cx: &mut Context, [on, ..]: Arguments) -> Outcome {
    cx.engine.client().set_prediction(on != 0.0);
    Ok(0.0)
}

pub fn set_smoothing(cx: &mut Context, _: Arguments) -> Outcome {
    cx.engine.client().set_smoothing(
        Numbers(cx.io.numbers.iter())
            .smoothing()
            .unwrap_or_default(),
    );
    Ok(0.0)
}

pub fn client_stats(cx: &mut Context, _: Arguments) -> Outcome {
    Ok(cx.io.listed(&cx.engine.client().stats()))
}

pub fn client_progress(cx: &mut Context, _: Arguments) -> Outcome {
    Ok(cx
        .engine
        .client()
        .progress()
        .map_or(NONE, |progress| cx.io.listed(&progress)))
}
