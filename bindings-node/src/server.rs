use foretick::{Entity, Peer, raw};

use crate::context::{Arguments, Context, Outcome};
use crate::io::{NONE, done, micros, millis, player, player_number};

pub fn server_receive(cx: &mut Context, [now, peer, len]: Arguments) -> Outcome {
    done(
        cx.engine
            .server()
            .receive(micros(now), Peer(peer as u64), &cx.io.bytes[..len as usize]),
    )
}

/// Gives the next packet and its peer, and returns its length.
pub fn server_poll(cx: &mut Context, _: Arguments) -> Outcome {
    let Some((peer, packet)) = cx.engine.server().poll_packet(cx.io.bytes)? else {
        return Ok(NONE);
    };
    cx.io.numbers[0] = peer.0 as f64;
    Ok(packet.len() as f64)
}

/// Gives the time and the next tick's, the settings that transports need, the tick and the time scale.
pub fn server_times(cx: &mut Context, [now, ..]: Arguments) -> Outcome {
    let server = cx.engine.server();
    cx.io.give(&[
        millis(server.time(micros(now))),
        millis(server.next_tick_at()),
        millis(server.config().timeout),
        server.config().players as f64,
        server.config().packet_limit as f64,
        millis(server.config().hold_seat),
        server.world().tick() as f64,
        server.time_scale().into(),
    ]);
    Ok(0.0)
}

pub fn peer_player(cx: &mut Context, [peer, ..]: Arguments) -> Outcome {
    Ok(player_number(cx.engine.server().player(Peer(peer as u64))))
}

pub fn player_peer(cx: &mut Context, [who, ..]: Arguments) -> Outcome {
    Ok(cx
        .engine
        .server()
        .peer(player(who))
        .map_or(NONE, |peer| peer.0 as f64))
}

pub fn peer_left(cx: &mut Context, [peer, ..]: Arguments) -> Outcome {
    cx.engine.server().peer_left(Peer(peer as u64));
    Ok(0.0)
}

pub fn keep_seat(cx: &mut Context, [peer, ..]: Arguments) -> Outcome {
    cx.engine.server().keep_seat(Peer(peer as u64));
    Ok(0.0)
}

pub fn kick(cx: &mut Context, [who, ..]: Arguments) -> Outcome {
    done(cx.engine.server().kick(player(who)))
}

pub fn add_bot(cx: &mut Context, _: Arguments) -> Outcome {
    Ok(cx.engine.server().add_bot()?.0.into())
}

pub fn set_bot_input(cx: &mut Context, [who, ..]: Arguments) -> Outcome {
    done(raw::set_bot_input(
        cx.engine.server(),
        player(who),
        cx.io.row,
    ))
}

pub fn send_as_bot(cx: &mut Context, [who, record, _]: Arguments) -> Outcome {
    let sent = raw::send_as_bot(
        cx.engine.server(),
        (player(who), record as usize),
        cx.io.row,
        cx.long,
    );
    cx.long.clear();
    done(sent)
}

/// The bytes are the key.
pub fn identify(cx: &mut Context, [peer, len, _]: Arguments) -> Outcome {
    cx.engine
        .server()
        .identify(Peer(peer as u64), &cx.io.bytes[..len as usize]);
    Ok(0.0)
}

pub fn set_time_scale(cx: &mut Context, [scale, ..]: Arguments) -> Outcome {
    done(cx.engine.server().set_time_scale(scale as f32))
}

/// The bytes are the entropy.
pub fn set_entropy(cx: &mut Context, _: Arguments) -> Outcome {
    cx.engine
        .server()
        .set_entropy(core::array::from_fn(|at| cx.io.bytes[at]));
    Ok(0.0)
}

pub fn seed_simulation(cx: &mut Context, [seed, ..]: Arguments) -> Outcome {
    raw::seed_simulation(cx.engine.server(), seed as u64);
    Ok(0.0)
}

pub fn server_close(cx: &mut Context, _: Arguments) -> Outcome {
    done(cx.engine.server().close())
}

/// The game's rule cannot run inside a call, so this is called twice: first to give the entities
/// that it is asked about, and then, `has_weights`, to take its answers. They go a page at a time
/// from `first`.
pub fn weigh(cx: &mut Context, [first, has_weights, _]: Arguments) -> Outcome {
    let page = first as usize..first as usize + cx.io.numbers.len();
    let mut asked = 0;
    cx.engine.server().weigh(|_, entity: Entity| {
        asked += 1;
        match page
            .contains(&(asked - 1))
            .then(|| &mut cx.io.numbers[asked - 1 - page.start])
        {
            Some(weight) if has_weights != 0.0 => return *weight as f32,
            Some(place) => *place = entity.to_bits().into(),
            None => {}
        }
        1.0
    });
    Ok(asked.clamp(page.start, page.end) as f64 - first)
}

pub fn server_stats(cx: &mut Context, _: Arguments) -> Outcome {
    Ok(cx.io.listed(&cx.engine.server().stats()))
}

pub fn player_stats(cx: &mut Context, [who, ..]: Arguments) -> Outcome {
    Ok(cx
        .engine
        .server()
        .player_stats(player(who))
        .map_or(NONE, |stats| cx.io.listed(&stats)))
}

pub fn server_progress(cx: &mut Context, [who, ..]: Arguments) -> Outcome {
    Ok(cx
        .engine
        .server()
        .progress(player(who))
        .map_or(NONE, |progress| cx.io.listed(&progress)))
}
