use foretick::{Entity, Peer};

use crate::Unit;
use crate::calls::{Arguments, Outcome};
use crate::io::{NONE, done, figures, micros, millis, player, player_number};

pub fn server_receive(unit: &mut Unit, [now, peer, len]: Arguments) -> Outcome {
    done(unit.engine.server().receive(micros(now), Peer(peer as u64), &unit.io.bytes[..len as usize]))
}

/// Gives the next packet and its peer, and returns its length.
pub fn server_poll(unit: &mut Unit, _: Arguments) -> Outcome {
    let Some((peer, packet)) = unit.engine.server().poll_packet(unit.io.bytes)? else { return Ok(NONE) };
    unit.io.numbers[0] = peer.0 as f64;
    Ok(packet.len() as f64)
}

/// Gives the time and the next tick's, and then the settings that transports need.
pub fn server_times(unit: &mut Unit, [now, ..]: Arguments) -> Outcome {
    let server = unit.engine.server();
    unit.io.give(&[
        millis(server.time(micros(now))),
        millis(server.next_tick_at()),
        millis(server.config().timeout),
        server.config().players as f64,
        server.config().packet_limit as f64,
    ]);
    Ok(0.0)
}

pub fn peer_player(unit: &mut Unit, [peer, ..]: Arguments) -> Outcome {
    Ok(player_number(unit.engine.server().player(Peer(peer as u64))))
}

pub fn player_peer(unit: &mut Unit, [who, ..]: Arguments) -> Outcome {
    Ok(unit.engine.server().peer(player(who)).map_or(NONE, |peer| peer.0 as f64))
}

pub fn peer_left(unit: &mut Unit, [peer, ..]: Arguments) -> Outcome {
    unit.engine.server().peer_left(Peer(peer as u64));
    Ok(0.0)
}

pub fn keep_seat(unit: &mut Unit, [peer, ..]: Arguments) -> Outcome {
    unit.engine.server().keep_seat(Peer(peer as u64));
    Ok(0.0)
}

pub fn kick(unit: &mut Unit, [who, ..]: Arguments) -> Outcome {
    done(unit.engine.server().kick(player(who)))
}

pub fn server_close(unit: &mut Unit, _: Arguments) -> Outcome {
    done(unit.engine.server().close())
}

/// The game's rule cannot run inside a call, so this is called twice: first to give the entities that it
/// is asked about, and then, `has_weights`, to take its answers. They go a page at a time from `first`.
pub fn weigh(unit: &mut Unit, [first, has_weights, _]: Arguments) -> Outcome {
    let (page, mut asked) = (first as usize..first as usize + unit.io.numbers.len(), 0);
    unit.engine.server().weigh(|_, entity: Entity| {
        asked += 1;
        match page.contains(&(asked - 1)).then(|| &mut unit.io.numbers[asked - 1 - page.start]) {
            Some(weight) if has_weights != 0.0 => return *weight as f32,
            Some(place) => *place = entity.to_bits().into(),
            None => {}
        }
        1.0
    });
    Ok(asked.clamp(page.start, page.end) as f64 - first)
}

pub fn server_stats(unit: &mut Unit, _: Arguments) -> Outcome {
    let it = unit.engine.server().stats();
    Ok(figures!(unit.io,
        malformedDrops: it.drops.malformed, foreignDrops: it.drops.foreign, staleDrops: it.drops.stale,
        refusedDrops: it.drops.refused, skippedTicks: it.skipped_ticks, clampedValues: it.clamped_values,
        droppedEffects: it.dropped_effects, droppedReplies: it.dropped_replies, findings: it.findings,
    ))
}

pub fn player_stats(unit: &mut Unit, [who, ..]: Arguments) -> Outcome {
    let Some(it) = unit.engine.server().player_stats(player(who)) else { return Ok(NONE) };
    Ok(figures!(unit.io,
        ackDelay: millis(it.ack_delay), sentPackets: it.sent.packets, sentBytes: it.sent.bytes,
        receivedPackets: it.received.packets, receivedBytes: it.received.bytes, missedInputs: it.missed_inputs,
        earlyInputs: it.early_inputs, presses: it.presses, visible: it.visible, viewOverflows: it.view_overflows,
        deferredUpdates: it.deferred_updates,
    ))
}
