//! Packets to clients.

use super::connection::Session;
use super::encoding::Source;
use super::recorder::Recorder;
use super::{Seat, ServerConfig};
use crate::time::Micros;
use crate::wire::{Control, Cursor, DownHeader, Status, Welcome, Writer, packet_room};
use crate::world::World;
use crate::{Error, Peer, Player};

/// A predicted set that has not fitted for this many snapshots is not catching up, but too large.
const MAX_INCOMPLETE: usize = 64;

/// What every client's packets are made from. Nothing in it changes while they are.
#[derive(Clone, Copy)]
pub(super) struct Shared<'s> {
    pub world: &'s World<'s>,
    pub recorder: &'s Recorder<'s>,
    pub config: &'s ServerConfig,
    /// The caller's time.
    pub now: Micros,
    /// The match's time.
    pub time: Micros,
}

/// The packets that wait for one peer. Each of these can be drained on a thread of its own.
pub struct Outgoing<'s, 'a> {
    pub(super) shared: Shared<'s>,
    pub(super) seat: &'s mut Seat<'a>,
    pub(super) peer: Peer,
    pub(super) player: Player,
}

impl Outgoing<'_, '_> {
    /// Whom the packets are for.
    pub fn peer(&self) -> Peer {
        self.peer
    }

    /// Writes the next packet into `buffer`, which must hold the packet limit.
    pub fn poll_packet<'b>(&mut self, buffer: &'b mut [u8]) -> Result<Option<&'b [u8]>, Error> {
        let buffer = packet_room(buffer, self.shared.config.packet_limit)?;
        Ok(self.write(buffer)?.map(|len| &buffer[..len]))
    }

    pub(super) fn write(&mut self, buffer: &mut [u8]) -> Result<Option<usize>, Error> {
        let len = match (self.control(), self.seat.connection.session().copied(), self.seat.encoder.part) {
            (Some(control), ..) => Some(control.write(buffer)),
            (None, Some(session), Some(part)) => self.write_state(buffer, session, part)?,
            _ => None,
        };
        Ok(len.inspect(|&len| self.seat.counted.sent.count(len)))
    }

    fn control(&mut self) -> Option<Control> {
        let Shared { world, config, now, time, .. } = self.shared;
        if let Some(goodbye) = self.seat.connection.next_goodbye() {
            return Some(goodbye);
        }
        let offer = self.seat.connection.offer.as_mut().filter(|offer| !offer.is_sent)?;
        offer.is_sent = true;
        Some(Control::Welcome(Welcome {
            nonce: offer.hello.nonce,
            repeat: offer.hello.repeat,
            tag: offer.tag,
            player: self.player,
            arrived: (time - (now - offer.arrived)).max(0),
            held: now - offer.arrived,
            seed: world.seed,
            send_interval: world.send_interval,
            packet_limit: offer.hello.limits.packet_limit.min(config.packet_limit as u16),
        }))
    }

    fn write_state(
        &mut self,
        buffer: &mut [u8],
        session: Session,
        part: usize,
    ) -> Result<Option<usize>, Error> {
        let Shared { world, recorder, config, now, time } = self.shared;
        let Seat { inputs, scope, encoder, channel, .. } = &mut *self.seat;
        // The oldest snapshot is left out, so that a packet which is overtaken once can still be read.
        let source = Source { world, recorder, usable: (u64::MAX >> (65 - session.limits.history)) & !1 };
        let (snapshot, limit) = (world.history.newest, usize::from(session.limits.packet_limit));
        let tick = world.send_interval.tick_of(snapshot);

        let mut out = Writer::new(&mut buffer[..limit]);
        session.tag.write(&mut out);
        let (start, mut cursor) = (out.mark(), Cursor::default());
        let has_messages =
            (part == 0 || core::mem::take(&mut encoder.owes_messages)) && channel.outbox.len() > 0;
        let mut begin = |out: &mut Writer, status, with_messages| {
            out.rewind(start);
            DownHeader { snapshot, part, status }.write(out, world.send_interval);
            channel.write(out, &world.layout, tick, if with_messages { usize::MAX } else { 0 });
        };
        if part > 0 {
            begin(&mut out, None, has_messages);
        } else {
            encoder.begin(&source, scope);
            let late = time - tick.due(world.layout.tick_rate);
            let status = Status {
                late,
                had_input: inputs.take_had_input(),
                is_complete: true,
                echo: inputs.take_echo(now),
            };
            // If the predicted set does not fit, the messages get a packet of their own. If it still does not, as when
            // an outage has left no baselines, it goes piece by piece, and the client waits to compare.
            let mut tries = [(has_messages, true), (false, true), (false, false)]
                .into_iter()
                .skip((!has_messages).into());
            let sent = tries.find(|&(with_messages, is_complete)| {
                begin(&mut out, Some(Status { is_complete, ..status }), with_messages);
                (cursor, encoder.owes_messages) = (Cursor::default(), has_messages && !with_messages);
                encoder.write_predicted_set(&mut out, &mut cursor, &source, scope) || !is_complete
            });
            encoder.incomplete = if matches!(sent, Some((_, true))) { 0 } else { encoder.incomplete + 1 };
            if encoder.incomplete == MAX_INCOMPLETE {
                (encoder.part, encoder.incomplete) = (None, 0);
                return Err(Error::PredictedTooLarge { player: self.player, limit });
            }
        }
        if !encoder.write_rest(&mut out, cursor, &source, scope, config.budget) && part > 0 && !has_messages {
            encoder.end_snapshot(&source, config.budget);
            return Ok(None);
        }
        let len = out.finish();
        channel.owes_ack = false;
        encoder.end_packet(&source, part, len, config.budget);
        Ok(Some(len))
    }
}
