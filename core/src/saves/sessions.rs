//! The sessions in a hand-over: how far each client has got with every message and press, and which
//! entities it holds. With them, clients go on as after a stall of the server's.
//!
//! They are a checkpoint, and no stored format. Any other build of the engine, or a server with
//! other sizes, passes them over, and clients then join afresh.

use crate::bits::{Reader, Writer};
use crate::checkpoint::{Kept, Plain, TIME};
use crate::connection::{Session, Standing};
use crate::error::SaveError;
use crate::recording::ENGINE;
use crate::recording::client::soundness::are_lanes_sound;
use crate::server::{Seat, Server};
use crate::time::Micros;
use crate::wire::Tag;

/// The settings that size what is kept, or that a client was told as it joined.
fn sizes(server: &Server) -> [usize; 12] {
    let config = &server.config;
    [
        config.players,
        config.view,
        config.backlog,
        config.message_queue,
        config.message_limit,
        config.message_memory,
        config.effect_queue,
        config.packet_limit,
        config.send_interval.into(),
        config.input_ticks(server.world.layout.tick_rate),
        server.world.history.depth,
        config.levels.into(),
    ]
}

/// Those of all who are in the match. Anyone else's lanes hold nothing that will be heard.
fn rows<'s>(server: &'s Server) -> impl Iterator<Item = usize> + 's {
    server.world.players.present()
}

pub(super) fn write(out: &mut Writer, server: &Server) {
    out.counted_bytes(ENGINE.as_bytes());
    sizes(server).write(out);
    server.inboxes.save(out);
    server
        .world
        .big_outbox()
        .iter()
        .for_each(|memory| memory.save(out));
    for seat in rows(server).map(|row| &server.seats.all[row]) {
        seat.lanes.save(out);
        let session = seat
            .connection
            .session()
            .filter(|_| seat.connection.is_playing());
        session.map(|it| (it.tag, it.limits)).write(out);
        if session.is_some() {
            (seat.era, seat.is_withheld, seat.connection.is_kept).write(out);
            seat.inputs.save(out);
            seat.scope.save(out);
        }
    }
}

/// Returns whether they suit this server.
pub(super) fn read(bytes: &[u8], server: &mut Server) -> Result<bool, SaveError> {
    let from = &mut Reader::new(bytes);
    if from.counted_bytes() != Some(ENGINE.as_bytes()) || Plain::read(from) != Some(sizes(server)) {
        return Ok(false);
    }
    read_all(from, server)
        .map(|()| true)
        .ok_or(SaveError::Malformed)
}

fn read_all(from: &mut Reader, server: &mut Server) -> Option<()> {
    server.inboxes.load(from)?;
    if let Some(outbox) = &mut server.world.features.big_messages {
        outbox.memory.load(from)?;
    }
    for row in rows(server).collect::<alloc::vec::Vec<_>>() {
        let (world, seat) = (&server.world, &mut server.seats.all[row]);
        seat.lanes.load(from)?;
        are_lanes_sound(&seat.lanes.states, world, &server.inboxes).then_some(())?;
        seat.lanes.each(|lane| lane.lose_all());
        let Some((tag, limits)) = Option::<(Tag, crate::wire::Limits)>::read(from)? else {
            continue;
        };
        let fits = usize::from(limits.history) <= world.history.depth
            && usize::from(limits.packet_limit) <= server.config.packet_limit;
        (fits && seat.connection.is_expected).then_some(())?;
        (seat.era, seat.is_withheld, seat.connection.is_kept) = Plain::read(from)?;
        seat.inputs.load(from)?;
        seat.scope.load(from)?;
        seat.scope.restate_all(world).then_some(())?;
        seat.inputs.forget_arrivals();
        seat.era.fall_behind();
        seat.encoder.reset();
        // The first update says what the time is.
        let last_heard = *TIME.end();
        seat.connection.state = Standing::Playing(Session {
            tag,
            limits,
            last_heard,
            parting: None,
        });
        restart_link(seat, 0, world);
    }
    from.finish()
}

fn restart_link(seat: &mut Seat, now: Micros, world: &crate::World) {
    if let Some(&Session { limits, .. }) = seat.connection.session() {
        seat.downlink.reset(now, 0, world, limits);
    }
}

/// At a restored server's first update.
pub(super) fn set_clocks(server: &mut Server) {
    for seat in server.seats.all.iter_mut() {
        seat.connection.heard(server.now);
        restart_link(seat, server.now, &server.world);
    }
    if let Some(loaders) = &mut server.features.levels {
        loaders.set_clock(server.now);
    }
}
