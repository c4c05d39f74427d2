//! Packets to clients.

use super::connection::Session;
use super::encoding::{Allowance, Budget, Source};
use super::recorder::Recorder;
use super::seat::Next;
use super::{Seat, ServerConfig};
use crate::time::{Micros, SECOND, duration_of};
use crate::wire::{
    Control, DownHeader, Ends, Farewell, Flush, MAX_PARTS, MessageLimit, Room, Status, TINY_BELOW,
    Welcome, Writer, lane_bits, packet_room,
};
use crate::world::World;
use crate::{Error, Peer, Player};

/// A predicted set that has not fitted for this long and four round trips is not catching up, but too large.
const MAX_INCOMPLETE: Micros = 2 * SECOND;
/// However narrow the path, a snapshot has this many bytes for messages that wait.
const LEAST_FOR_MESSAGES: usize = 128;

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
        let mut len = match (self.seat.connection.session().copied(), self.seat.next) {
            (Some(session), Next::Flush(flush)) => self.flush(buffer, session, flush),
            _ => None,
        };
        len = len.or_else(|| self.control().map(|control| control.write(buffer)));
        if let (
            None,
            Some(session),
            Next::Part {
                part,
                message_bytes,
            },
        ) = (len, self.seat.connection.session().copied(), self.seat.next)
        {
            len = self.write_part(buffer, session, part, message_bytes)?;
        }
        Ok(len.inspect(|&len| self.seat.counted.sent.count(len)))
    }

    fn control(&mut self) -> Option<Control> {
        let Shared {
            world,
            config,
            now,
            time,
            ..
        } = self.shared;
        let queued = self.seat.channel.queued() + self.seat.transfers.sender.backlog();
        self.seat
            .connection
            .go_on_closing(now, config.timeout, queued);
        if let Some(goodbye) = self.seat.connection.next_goodbye() {
            return Some(goodbye);
        }
        let offer = self
            .seat
            .connection
            .offer
            .as_mut()
            .filter(|offer| !offer.is_sent)?;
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
            packet_limit: offer
                .hello
                .limits
                .packet_limit
                .min(config.packet_limit as u16),
            hold_seconds: (config.hold_seat as u32).div_ceil(SECOND as u32) as u16,
            message_limit: MessageLimit::of(&world.big_outbox),
        }))
    }

    /// Writes a packet of the newest snapshot. The first has short messages and then entities, the next have
    /// entities, and the last have the messages that are left.
    fn write_part(
        &mut self,
        buffer: &mut [u8],
        session: Session,
        part: usize,
        mut message_bytes: usize,
    ) -> Result<Option<usize>, Error> {
        let Shared {
            world,
            recorder,
            config,
            now,
            ..
        } = self.shared;
        self.seat.next = Next::Nothing;
        let status = if part == 0 {
            self.begin_snapshot(session)?
        } else {
            None
        };
        if part == 0 && status.is_none() {
            return Ok(None);
        }
        let has_due = self.seat.has_due();
        let Seat {
            scope,
            encoder,
            downlink,
            channel,
            transfers,
            connection,
            incomplete_since,
            meter,
            ..
        } = &mut *self.seat;
        let snapshot = world.history.newest;
        // A fragment was cut to its size already.
        let size = if encoder.is_fragmenting() {
            session.limits.packet_limit.into()
        } else {
            downlink.next_size(now)
        };
        let mut out = Writer::new(&mut buffer[..size]);
        session.tag.write(&mut out);
        let (header, after_tag) = (
            DownHeader {
                snapshot,
                part,
                completes: false,
                status,
            },
            out.mark(),
        );
        let mut completion = header.write(&mut out, world.send_interval);
        if size < TINY_BELOW && out.bits() + lane_bits(&world.layout) >= out.capacity() {
            out.rewind(after_tag);
            let lean = DownHeader {
                status: status.map(Status::lean),
                ..header
            };
            completion = lean.write(&mut out, world.send_interval);
        }

        let has_entities = encoder.has_more() && (part + 1 < MAX_PARTS || !has_due);
        let room = downlink.room().max(LEAST_FOR_MESSAGES);
        let end = match part {
            0 => out.capacity().min(8 * room) / 2,
            _ if has_entities => 0,
            _ => 8 * room,
        };
        let tick = world.send_interval.tick_of(snapshot);
        let room = Room {
            now,
            tick,
            end,
            is_first: part == 0,
        };
        channel.write(&mut out, &world.layout, room, meter);
        transfers.write(&mut out, &world.big_outbox, room, meter);
        let has_due = channel.has_due() || transfers.sender.has_due();

        // The oldest snapshot is left out, so that a packet which is overtaken once can still be read.
        let source = Source {
            world,
            recorder,
            oldest: u32::from(session.limits.history) - 2,
        };
        if part == 0 && connection.is_playing() {
            let carried =
                downlink.room().saturating_sub(out.bits() / 8) / if has_due { 2 } else { 1 };
            let allowed = config
                .budget
                .min((MAX_PARTS - 1) * downlink.packet_size.known())
                .saturating_sub(out.bits() / 8);
            encoder.begin(&source, scope, Budget { allowed, carried });
        }
        let was_complete = encoder.has_written_predicted_set();
        let before_entities = out.bits();
        if part == 0 || has_entities {
            let interval = duration_of(world.send_interval.ticks(), world.layout.tick_rate);
            let allowance = Allowance {
                // One more packet must follow, to say that the predicted set is complete.
                packets: (MAX_PARTS - 2).saturating_sub(part),
                packet_size: size.min(downlink.packet_size.known()),
                ack_delay: downlink.ack_delay.smoothed().unwrap_or(SECOND / 4) / interval + 2,
            };
            encoder.write(&mut out, meter, &source, scope, allowance, |slots| {
                downlink.carry(slots)
            });
        }
        let is_empty =
            part > 0 && has_entities && out.bits() == before_entities && !encoder.is_fragmenting();
        out.flag(false);
        let len = out.finish();
        if !was_complete && encoder.has_written_predicted_set() {
            completion.set(buffer);
            *incomplete_since = None;
        } else if part == 0 && !was_complete {
            incomplete_since.get_or_insert(now);
        }
        downlink.sent(now, len, encoder.position(&world.layout));

        message_bytes += if part > 0 && !has_entities { len } else { 0 };
        let may_send_messages =
            message_bytes == 0 || (message_bytes < config.budget && downlink.room() > 0);
        let was_short = (is_empty || !encoder.has_more() || part + 1 == MAX_PARTS) && encoder.end();
        if part + 1 < MAX_PARTS && (encoder.has_more() || has_due && may_send_messages) {
            self.seat.next = Next::Part {
                part: part + 1,
                message_bytes,
            };
        } else {
            downlink.end(was_short || has_due && downlink.room() == 0);
        }
        Ok(Some(len))
    }

    /// The status for the newest snapshot, unless the path has no room for that.
    fn begin_snapshot(&mut self, session: Session) -> Result<Option<Status>, Error> {
        let Shared {
            world, now, time, ..
        } = self.shared;
        let Seat {
            inputs,
            scope,
            encoder,
            downlink,
            incomplete_since,
            counted,
            ..
        } = &mut *self.seat;
        let interval = duration_of(world.send_interval.ticks(), world.layout.tick_rate);
        let ack_delay = downlink
            .ack_delay
            .smoothed()
            .filter(|_| !downlink.congestion.is_silent());
        match (*incomplete_since, ack_delay) {
            (Some(_), None) => *incomplete_since = Some(now),
            (Some(since), Some(delay)) if now - since > MAX_INCOMPLETE + 4 * (delay + interval) => {
                *incomplete_since = Some(now);
                return Err(Error::PredictedTooLarge {
                    player: self.player,
                    limit: MAX_PARTS * downlink.packet_size.known(),
                });
            }
            _ => {}
        }
        encoder.skip();
        let Some(skipped) = downlink.begin(now, world) else {
            counted.skipped_snapshots += 1;
            return Ok(None);
        };
        let history = interval * Micros::from(session.limits.history - 2);
        counted.snapshots_past_history += u64::from(ack_delay.is_some_and(|delay| delay > history));
        let late = time
            - world
                .send_interval
                .tick_of(world.history.newest)
                .due(world.layout.tick_rate);
        Ok(Some(Status {
            late,
            had_input: inputs.take_had_input(),
            skipped,
            echo: inputs.take_echo(now),
            backlog: inputs.backlog,
            roster: scope.roster().filter(|_| world.layout.names_entities()),
        }))
    }

    /// Writes a packet of nothing but messages, whatever the path's credit. When none is left, the session ends.
    fn flush(&mut self, buffer: &mut [u8], session: Session, mut flush: Flush) -> Option<usize> {
        let Shared { world, now, .. } = self.shared;
        let Seat {
            channel,
            transfers,
            downlink,
            connection,
            next,
            meter,
            ..
        } = &mut *self.seat;
        let farewell = flush.next(channel, transfers);
        *next = Next::Flush(flush);
        match farewell {
            Farewell::Goodbye(ends) => {
                let goodbye = Control::Goodbye {
                    tag: session.tag,
                    reason: connection.closing_reason()?,
                    after: Some(ends),
                };
                return Some(goodbye.write(buffer));
            }
            Farewell::Messages => {}
            Farewell::Done => {
                *next = Next::Nothing;
                connection.finish_closing(Ends::of(channel, transfers));
                return None;
            }
        }
        let snapshot = world.history.newest;
        let mut out = Writer::new(&mut buffer[..downlink.packet_size.known()]);
        session.tag.write(&mut out);
        DownHeader {
            snapshot,
            part: MAX_PARTS - 1,
            completes: false,
            status: None,
        }
        .write(&mut out, world.send_interval);
        let tick = world.send_interval.tick_of(snapshot);
        let room = Room {
            now,
            tick,
            end: usize::MAX,
            is_first: false,
        };
        channel.write(&mut out, &world.layout, room, meter);
        transfers.write(&mut out, &world.big_outbox, room, meter);
        out.flag(false);
        Some(out.finish())
    }
}
