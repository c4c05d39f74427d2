//! Packets to clients.

use super::block::Source;
use super::seat::Session;
use super::{Seat, Server, ServerConfig};
use crate::time::{Micros, time_of};
use crate::wire::{Control, DownHeader, Outline, Status, Welcome, Writer, packet_room};
use crate::world::World;
use crate::{Error, Peer, Player};

/// A core that has not fitted for this many snapshots is not catching up, but too large.
const MAX_INCOMPLETE: usize = 64;

/// What every client's packets are made from. Nothing in it changes while they are.
#[derive(Clone, Copy)]
struct Shared<'s> {
    world: &'s World<'s>,
    rested: &'s [u8],
    cells_changed: &'s [i64],
    config: &'s ServerConfig,
    /// The caller's time, and the match's.
    now: Micros,
    time: Micros,
}

/// The packets that wait for one peer. Each of these can be drained on a thread of its own.
pub struct Outgoing<'s, 'a> {
    shared: Shared<'s>,
    seat: &'s mut Seat<'a>,
    peer: Peer,
    player: Player,
}

impl<'a> Server<'a> {
    /// Writes the next packet to send into `buffer`, which must hold the packet limit.
    /// Call it until it gives none. After an error, further calls go on with the other players.
    pub fn poll_packet<'b>(&mut self, buffer: &'b mut [u8]) -> Result<Option<(Peer, &'b [u8])>, Error> {
        self.require_idle("poll_packet")?;
        let buffer = packet_room(buffer, self.config.packet_limit)?;
        if let Some((peer, reply)) = self.replies.pop_front() {
            let len = reply.write(buffer);
            return Ok(Some((peer, &buffer[..len])));
        }
        let mut found = None;
        for mut outgoing in self.outgoing_from(self.next_sender) {
            if let Some(len) = outgoing.write(buffer)? {
                found = Some((outgoing.player, outgoing.peer, len));
                break;
            }
        }
        self.next_sender = found.map_or(self.seats.len(), |(player, ..)| player.index());
        Ok(found.map(|(_, peer, len)| (peer, &buffer[..len])))
    }

    /// The seated peers' packets, apart, to encode on several threads at once.
    /// Answers to strangers still come from [`poll_packet`](Self::poll_packet).
    pub fn outgoing(&mut self) -> Result<impl Iterator<Item = Outgoing<'_, 'a>>, Error> {
        self.require_idle("outgoing")?;
        Ok(self.outgoing_from(0))
    }

    fn outgoing_from(&mut self, first: usize) -> impl Iterator<Item = Outgoing<'_, 'a>> {
        let (now, time) = (self.now, self.time(self.now));
        let shared = Shared {
            world: &self.world,
            rested: &self.relevance.rested,
            cells_changed: &self.relevance.cells_changed,
            config: &self.config,
            now,
            time,
        };
        let seats = self.seats[first..].iter_mut().zip(first as u16..);
        seats.filter_map(move |(seat, index)| {
            Some(Outgoing { shared, peer: seat.peer?, seat, player: Player(index) })
        })
    }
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

    fn write(&mut self, buffer: &mut [u8]) -> Result<Option<usize>, Error> {
        let len = match (self.control(), self.seat.session, self.seat.encoder.part) {
            (Some(control), ..) => Some(control.write(buffer)),
            (None, Some(session), Some(part)) => self.write_state(buffer, session, part)?,
            _ => None,
        };
        Ok(len.inspect(|&len| self.seat.counted.sent.count(len)))
    }

    fn control(&mut self) -> Option<Control> {
        let Shared { world, config, now, time, .. } = self.shared;
        if let Some((goodbye, copies)) = self.seat.goodbye {
            self.seat.goodbye = (copies > 1).then_some((goodbye, copies - 1));
            return Some(goodbye);
        }
        let offer = self.seat.offer.as_mut().filter(|offer| !offer.is_sent)?;
        offer.is_sent = true;
        Some(Control::Welcome(Welcome {
            nonce: offer.hello.nonce,
            repeat: offer.hello.repeat,
            tag: offer.tag,
            player: self.player,
            arrived: (time - (now - offer.arrived)).max(0),
            held: now - offer.arrived,
            seed: world.seed,
            send_interval: config.send_interval,
            packet_limit: offer.hello.terms.packet_limit.min(config.packet_limit as u16),
        }))
    }

    fn write_state(
        &mut self,
        buffer: &mut [u8],
        session: Session,
        part: usize,
    ) -> Result<Option<usize>, Error> {
        let Shared { world, rested, cells_changed, config, now, time } = self.shared;
        let Seat { inputs, view, encoder, channel, .. } = &mut *self.seat;
        // The oldest snapshot is left out, so that a packet which is overtaken once can still be read.
        let source =
            Source { world, rested, cells_changed, usable: (u64::MAX >> (65 - session.terms.history)) & !1 };
        let (snapshot, limit) = (world.history.newest, usize::from(session.terms.packet_limit));
        let tick = snapshot * world.send_interval;

        let mut out = Writer::new(&mut buffer[..limit]);
        session.tag.write(&mut out);
        let (start, mut outline) = (out.mark(), Outline::default());
        let has_notes = (part == 0 || core::mem::take(&mut encoder.owes_notes)) && channel.outbox.len() > 0;
        let mut begin = |out: &mut Writer, status, with_notes| {
            out.rewind(start);
            DownHeader { snapshot, part, status }.write(out, world.send_interval);
            channel.write(out, &world.layout, tick, if with_notes { usize::MAX } else { 0 });
        };
        if part > 0 {
            begin(&mut out, None, has_notes);
        } else {
            encoder.begin(&source, view);
            let late = time - time_of(tick, world.layout.tick_rate);
            let status = Status {
                late,
                had_input: inputs.take_had_input(),
                is_complete: true,
                echo: inputs.take_echo(now),
            };
            // If the core does not fit, the notes get a packet of their own. If it still does not, as when
            // an outage has left no baselines, it goes piece by piece, and the client waits to compare.
            let mut tries =
                [(has_notes, true), (false, true), (false, false)].into_iter().skip((!has_notes).into());
            let sent = tries.find(|&(with_notes, is_complete)| {
                begin(&mut out, Some(Status { is_complete, ..status }), with_notes);
                (outline, encoder.owes_notes) = (Outline::default(), has_notes && !with_notes);
                encoder.write_core(&mut out, &mut outline, &source, view) || !is_complete
            });
            encoder.incomplete = if matches!(sent, Some((_, true))) { 0 } else { encoder.incomplete + 1 };
            if encoder.incomplete == MAX_INCOMPLETE {
                (encoder.part, encoder.incomplete) = (None, 0);
                return Err(Error::PredictedTooLarge { player: self.player, limit });
            }
        }
        if !encoder.write_rest(&mut out, outline, &source, view, config.budget) && part > 0 && !has_notes {
            encoder.end_snapshot(&source, config.budget);
            return Ok(None);
        }
        let len = out.finish();
        channel.owes_ack = false;
        encoder.end_packet(&source, part, len, config.budget);
        Ok(Some(len))
    }
}
