use foretick::parts::TargetMode;
use foretick::{Draw, Event, Name, Status, raw};

use crate::Unit;
use crate::calls::{Arguments, Outcome};
use crate::io::{NONE, done, entity, figures, micros, millis, player_number};
use crate::setup::Numbers;
use crate::world::{give_place, reason_number};

pub fn set_input(unit: &mut Unit, _: Arguments) -> Outcome {
    done(raw::set_input(unit.engine.client(), unit.io.row))
}

pub fn client_receive(unit: &mut Unit, [now, len, _]: Arguments) -> Outcome {
    done(unit.engine.client().receive(micros(now), &unit.io.bytes[..len as usize]))
}

/// Gives the next packet and the number of events, and returns the packet's length.
pub fn client_poll(unit: &mut Unit, _: Arguments) -> Outcome {
    let client = unit.engine.client();
    unit.io.numbers[0] = client.events().count() as f64;
    Ok(client.poll_packet(unit.io.bytes)?.map_or(NONE, |packet| packet.len() as f64))
}

pub fn client_send(unit: &mut Unit, [record, ..]: Arguments) -> Outcome {
    done(raw::send_to_server(unit.engine.client(), record as usize, unit.io.row))
}

/// Gives an event's type and details, and returns the length of its names.
pub fn event(unit: &mut Unit, [index, ..]: Arguments) -> Outcome {
    let (io, none) = (&mut unit.io, Name::default());
    let Some(event) = raw::event(unit.engine.client(), index as usize) else { return Ok(NONE) };
    let (number, subject, detail, kind, field) = match &event {
        Event::Connected(player) => (0, player.0.into(), 0, &none, &none),
        Event::Resynced => (1, 0, 0, &none, &none),
        Event::Confirmed { predicted, entity, .. } => {
            (2, entity.to_bits(), predicted.to_bits(), &none, &none)
        }
        Event::Mispredicted(it) => {
            (io.numbers[0], io.numbers[6]) = (3.0, it.server_had_input.into());
            return Ok(give_place(io, &it.place, it.predicted, it.actual));
        }
        Event::Spawned { entity, kind, .. } => (4, entity.to_bits(), 0, kind, &none),
        Event::Message { .. } => (5, 0, 0, &none, &none),
        Event::Effect { id, entity, .. } => (6, entity.to_bits(), *id, &none, &none),
        Event::EffectCancelled { id, entity, .. } => (7, entity.to_bits(), *id, &none, &none),
        Event::Despawned { entity, kind, cause, .. } => (8, entity.to_bits(), *cause as u32, kind, &none),
        Event::SpawnsComplete => (9, 0, 0, &none, &none),
        Event::Changed { entity, kind, field, .. } => (10, entity.to_bits(), 0, kind, field),
        Event::Disconnected(reason) => (11, reason_number(*reason) as u32, 0, &none, &none),
        _ => return Ok(NONE),
    };
    io.give(&[number.into(), subject.into(), detail.into()]);
    if let Event::Message { tick, message: note, .. }
    | Event::Effect { tick, effect: note, .. }
    | Event::EffectCancelled { tick, effect: note, .. } = &event
    {
        (io.numbers[3], io.numbers[4]) = (*tick as f64, raw::payload(note, io.row) as f64);
    }
    Ok(io.names(kind, field))
}

/// Gives the player or the reason.
pub fn status(unit: &mut Unit, _: Arguments) -> Outcome {
    let (status, detail) = match unit.engine.client().status() {
        Status::Connected(player) => (1.0, player.0.into()),
        Status::Disconnected(reason) => (2.0, reason_number(reason)),
        _ => (0.0, 0.0),
    };
    unit.io.numbers[0] = detail;
    Ok(status)
}

pub fn client_times(unit: &mut Unit, [now, ..]: Arguments) -> Outcome {
    let client = unit.engine.client();
    unit.io.give(&[client.server_time(micros(now)), client.next_tick_at(), client.drawn_time()].map(millis));
    Ok(0.0)
}

pub fn client_close(unit: &mut Unit, _: Arguments) -> Outcome {
    done(unit.engine.client().close())
}

pub fn reconnect(unit: &mut Unit, _: Arguments) -> Outcome {
    done(unit.engine.client().reconnect())
}

pub fn shown_slot(unit: &mut Unit, [id, ..]: Arguments) -> Outcome {
    Ok(raw::shown_slot(unit.engine.client(), entity(id)).map_or(NONE, |slot| slot as f64))
}

pub fn shown_owner(unit: &mut Unit, [id, ..]: Arguments) -> Outcome {
    Ok(player_number(unit.engine.client().owner(entity(id))))
}

pub fn confirmed(unit: &mut Unit, [id, ..]: Arguments) -> Outcome {
    Ok(raw::confirmed(unit.engine.client(), entity(id), unit.io.row).into())
}

fn draw(code: f64, number: f64) -> Option<Draw> {
    let target = |mode| Draw::Target { mode, window: number as f32 / 1e3 };
    let ways = [
        Draw::Interpolate,
        Draw::Snap,
        target(TargetMode::Linear),
        target(TargetMode::Extrapolate),
        Draw::Lead { speed: number as f32 },
    ];
    ways.get(code as usize).copied()
}

pub fn set_draw(unit: &mut Unit, [record, code, number]: Arguments) -> Outcome {
    done(raw::set_draw(unit.engine.client(), record as usize, draw(code, number).unwrap_or_default()))
}

pub fn set_entity_draw(unit: &mut Unit, [id, code, number]: Arguments) -> Outcome {
    done(unit.engine.client().set_entity_draw(entity(id), draw(code, number)))
}

pub fn set_prediction(unit: &mut Unit, [on, ..]: Arguments) -> Outcome {
    unit.engine.client().set_prediction(on != 0.0);
    Ok(0.0)
}

pub fn set_smoothing(unit: &mut Unit, _: Arguments) -> Outcome {
    unit.engine.client().set_smoothing(Numbers(unit.io.numbers.iter()).smoothing().unwrap_or_default());
    Ok(0.0)
}

pub fn client_stats(unit: &mut Unit, _: Arguments) -> Outcome {
    let it = unit.engine.client().stats();
    Ok(figures!(unit.io,
        rtt: millis(it.rtt), minRtt: millis(it.min_rtt), jitter: millis(it.jitter), loss: it.loss,
        inputLead: millis(it.input_lead), drawnDelay: millis(it.drawn_delay), corrections: it.corrections,
        replays: it.replays, replayedTicks: it.replayed_ticks, resyncs: it.resyncs, presses: it.presses,
        snapshots: it.snapshots, missedInputs: it.missed_inputs, sentPackets: it.sent.packets, sentBytes: it.sent.bytes,
        receivedPackets: it.received.packets, receivedBytes: it.received.bytes, malformedDrops: it.drops.malformed,
        foreignDrops: it.drops.foreign, staleDrops: it.drops.stale, overwrittenTicks: it.overwritten_ticks,
        oversizedTicks: it.oversized_ticks, droppedEffects: it.dropped_effects, deferredEvents: it.deferred_events,
        clampedValues: it.clamped_values, findings: it.findings,
    ))
}
