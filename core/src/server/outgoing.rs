//! Packets to clients.

use super::encoding::{Budget, Sheet, Source};
use super::seat::Next;
use super::snapshots::Snapshots;
use super::{Seat, ServerConfig};
use crate::connection::{Farewell, Lane, Outbound, Reliable, Room, Session, lane_bits};
use crate::time::{Micros, SECOND, duration_of};
use crate::wire::{
    Allowance, CompletionBit, Control, Cursor, DownHeader, FAR_BEHIND, MAX_PARTS, Memo,
    MessageLimit, PACKET_LIMITS, Pen, PressTimeout, Status, TINY_BELOW, Welcome, Writer,
    packet_room,
};
use crate::world::World;
use crate::{Error, Peer, Player};

/// A predicted set that has not fitted for this long and four round trips is not catching up, but
/// too large.
const MAX_INCOMPLETE: Micros = 2 * SECOND;
/// However narrow the path, a snapshot has this many bytes for messages that wait.
const LEAST_FOR_MESSAGES: usize = 128;
/// Half of the smallest packet is all header, and an acknowledgement needs room to say how much of
/// a split message has come. So the lanes of a first packet may always go up to this bit.
const LEAST_LANES_END: usize = 8 * *PACKET_LIMITS.start() - Reliable::END_BITS;

/// What every client's packets are made from. Nothing in it changes while they are.
#[derive(Clone, Copy)]
pub(crate) struct Shared<'s> {
    pub world: &'s World<'s>,
    pub snapshots: &'s Snapshots<'s>,
    pub config: &'s ServerConfig,
    /// The caller's time.
    pub now: Micros,
    /// The match's time.
    pub time: Micros,
    /// How fast that runs.
    pub speed: u16,
}

impl<'s> Shared<'s> {
    fn source(&self, session: Session) -> Source<'s> {
        // The oldest snapshot is left out, so that a packet which is overtaken once can still be
        // read.
        Source {
            world: self.world,
            snapshots: self.snapshots,
            oldest: u32::from(session.limits.history) - 2,
        }
    }
}

/// The packets that wait for one peer. Each of these can be drained on a thread of its own.
pub struct Outgoing<'s, 'a> {
    pub(crate) shared: Shared<'s>,
    pub(crate) seat: &'s mut Seat<'a>,
    pub(crate) peer: Peer,
    pub(crate) player: Player,
    /// None if other threads may be encoding too, or if no other player could share the work.
    pub(crate) memo: Option<&'s mut Memo<'a>>,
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

    pub(crate) fn write(&mut self, buffer: &mut [u8]) -> Result<Option<usize>, Error> {
        let len = self.write_next(buffer)?;
        Ok(len.inspect(|&len| self.seat.counted.sent.count(len)))
    }

    fn write_next(&mut self, buffer: &mut [u8]) -> Result<Option<usize>, Error> {
        if let (Some(&session), Next::Farewell) = (self.seat.connection.session(), self.seat.next)
            && let Some(len) = self.write_farewell(buffer, session)
        {
            return Ok(Some(len));
        }
        if let Some(control) = self.control() {
            return Ok(Some(control.write::<true>(buffer)));
        }
        let (
            Some(&session),
            Next::Part {
                part,
                message_bytes,
            },
        ) = (self.seat.connection.session(), self.seat.next)
        else {
            return Ok(None);
        };
        self.seat.next = Next::Nothing;
        let status = if part == 0 {
            self.begin_snapshot(session)?
        } else {
            None
        };
        if part == 0 && status.is_none() {
            return Ok(None);
        }
        let header = DownHeader {
            snapshot: self.shared.world.history.newest,
            part,
            completes: false,
            status,
            cut: self
                .seat
                .scope
                .cut(self.shared.world.history.newest)
                .filter(|_| usize::from(session.limits.packet_limit) >= TINY_BELOW),
        };
        Ok(Some(self.write_part(
            buffer,
            session,
            header,
            message_bytes,
        )))
    }

    fn control(&mut self) -> Option<Control> {
        let Shared {
            world,
            config,
            now,
            time,
            ..
        } = self.shared;
        let queued = self.seat.lanes.iter().map(Lane::backlog).sum();
        self.seat
            .connection
            .go_on_closing(now, config.timeout, queued);
        if let Some(goodbye) = self.seat.connection.next_goodbye() {
            return Some(goodbye);
        }
        let hold = self.seat.connection.hold(config.hold_seat);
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
            hold_seconds: (hold as u32).div_ceil(SECOND as u32) as u16,
            press_timeout: PressTimeout::new(config.press_timeout),
            message_limit: MessageLimit::new(config.message_limit, &world.layout),
        }))
    }

    /// Writes a packet of the newest snapshot. The first has short messages and then entities. The
    /// second has the messages that did not fit there, so that a queue which drops the end of each
    /// snapshot cannot starve them. The other entities follow, and then any more messages. The
    /// packets before this one spent `message_bytes` on messages.
    fn write_part(
        &mut self,
        buffer: &mut [u8],
        session: Session,
        header: DownHeader,
        message_bytes: usize,
    ) -> usize {
        let Seat {
            encoder,
            downlink,
            lanes,
            ..
        } = &*self.seat;
        let part = header.part;
        // A fragment was cut to its size already.
        let size = if encoder.is_fragmenting() {
            session.limits.packet_limit.into()
        } else {
            downlink.next_size(self.shared.now)
        };
        // The fragments of an entity must be in neighbouring packets.
        let is_turn_of_messages =
            message_bytes == 0 && lanes.has_due() && !encoder.is_fragmenting();
        let has_entities = encoder.has_more() && !is_turn_of_messages;
        let affordable = 8 * downlink.room().max(LEAST_FOR_MESSAGES);
        let lanes_end = match part {
            0 => (affordable.min(8 * size) / 2).max(LEAST_LANES_END),
            _ if has_entities => 0,
            _ => affordable,
        };
        let mut out = Writer::new(&mut buffer[..size]);
        let completion = self.write_head(&mut out, session, header, lanes_end);
        if part == 0 && self.seat.connection.is_playing() {
            self.begin_entities(session, out.bits() / 8);
        }
        let was_complete = self.seat.encoder.has_written_predicted_set();
        let before_entities = out.bits();
        if part == 0 || has_entities {
            self.write_entities(&mut out, session, part);
        }
        let is_stuck = part > 0
            && has_entities
            && out.bits() == before_entities
            && !self.seat.encoder.is_fragmenting();
        out.flag(false);
        let len = out.finish();
        let Seat {
            encoder,
            downlink,
            incomplete_since,
            ..
        } = &mut *self.seat;
        if !was_complete && encoder.has_written_predicted_set() {
            completion.set(buffer);
            *incomplete_since = None;
        } else if part == 0 && !was_complete {
            incomplete_since.get_or_insert(self.shared.now);
        }
        downlink.sent(
            self.shared.now,
            len,
            encoder.position(&self.shared.world.layout),
        );
        let is_for_messages = part > 0 && !has_entities;
        self.plan_next(
            part,
            message_bytes + if is_for_messages { len } else { 0 },
            is_stuck,
        );
        len
    }

    /// Writes all that comes before a packet's entities. Messages must end before the bit
    /// `lanes_end`.
    fn write_head(
        &mut self,
        out: &mut Writer,
        session: Session,
        header: DownHeader,
        lanes_end: usize,
    ) -> CompletionBit {
        let Shared { world, now, .. } = self.shared;
        session.tag.write(out);
        let after_tag = out.mark();
        let mut completion = header.write(out, world.send_interval);
        if out.capacity() < 8 * TINY_BELOW
            && out.bits() + lane_bits(world.layout.records()) >= out.capacity()
        {
            out.rewind(after_tag);
            let lean = DownHeader {
                status: header.status.map(Status::lean),
                ..header
            };
            completion = lean.write(out, world.send_interval);
        }
        let tick = world.send_interval.tick_of(header.snapshot);
        let room = Room {
            now,
            tick,
            end: lanes_end,
            is_first: header.part == 0,
        };
        self.seat.lanes.write(
            out,
            &mut Outbound {
                world,
                room,
                meter: &mut self.seat.meter,
            },
        );
        completion
    }

    /// Gives the snapshot's entities their budget, less the `spent` bytes. Messages that wait get
    /// half of the path.
    fn begin_entities(&mut self, session: Session, spent: usize) {
        let Seat {
            scope,
            encoder,
            downlink,
            lanes,
            ..
        } = &mut *self.seat;
        let carried = downlink.room().saturating_sub(spent) / if lanes.has_due() { 2 } else { 1 };
        let allowed = self
            .shared
            .config
            .budget
            .min((MAX_PARTS - 1) * downlink.packet_size.known());
        encoder.begin(
            &self.shared.source(session),
            scope,
            Budget {
                allowed: allowed.saturating_sub(spent),
                carried,
            },
        );
    }

    fn write_entities(&mut self, out: &mut Writer, session: Session, part: usize) {
        let Seat {
            scope,
            encoder,
            downlink,
            meter,
            ..
        } = &mut *self.seat;
        let world = self.shared.world;
        let interval = duration_of(world.send_interval.ticks(), world.layout.tick_rate);
        let allowance = Allowance {
            // One more packet must follow, to say that the predicted set is complete.
            packets: (MAX_PARTS - 2).saturating_sub(part),
            packet_size: (out.capacity() / 8).min(downlink.packet_size.known()),
            ack_delay: downlink.ack_delay.smoothed().unwrap_or(SECOND / 4) / interval + 2,
        };
        let pen = Pen {
            out,
            cursor: Cursor::default(),
            meter,
            memo: self.memo.as_deref_mut(),
        };
        let sheet = &mut Sheet {
            pen,
            source: self.shared.source(session),
            allowance,
            downlink,
        };
        encoder.write(sheet, scope);
    }

    /// Decides whether the snapshot has another packet. It `is_stuck` if this one had room for no
    /// entity.
    fn plan_next(&mut self, part: usize, message_bytes: usize, is_stuck: bool) {
        let Seat {
            encoder,
            downlink,
            lanes,
            next,
            era,
            ..
        } = &mut *self.seat;
        // Only a first packet has the snapshot's whole number.
        let is_last = part + 1 == MAX_PARTS || era.is_far;
        let was_short = (is_stuck || is_last || !encoder.has_more()) && encoder.end();
        let may_send_messages = message_bytes == 0
            || (message_bytes < self.shared.config.budget && downlink.room() > 0);
        let has_spare = !was_short && !lanes.has_due() && lanes.has_spare_for(downlink.room());
        if !is_last && (encoder.has_more() || (lanes.has_due() || has_spare) && may_send_messages) {
            *next = Next::Part {
                part: part + 1,
                message_bytes,
            };
        } else {
            downlink.end(was_short || lanes.has_due() && downlink.room() == 0);
            if lanes.has_spare_for(usize::MAX) {
                downlink.congestion.held_back();
            }
        }
    }

    /// The status for the newest snapshot, unless the path has no room for that.
    fn begin_snapshot(&mut self, session: Session) -> Result<Option<Status>, Error> {
        let Shared {
            world,
            now,
            time,
            speed,
            ..
        } = self.shared;
        let Seat {
            era,
            lag,
            plan,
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
        if world.history.newest - downlink.acknowledged() > FAR_BEHIND {
            era.fall_behind();
        }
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
            era: era.notice(),
            speed,
            lag: lag.take(),
            plan: plan.take(),
            late,
            had_input: inputs.take_had_input(),
            skipped,
            echo: inputs.take_echo(now),
            backlog: inputs.backlog,
            roster: scope.roster().filter(|_| world.layout.names_entities()),
        }))
    }

    /// Writes a packet of nothing but messages, whatever the path's credit. When none is left, the
    /// session ends.
    fn write_farewell(&mut self, buffer: &mut [u8], session: Session) -> Option<usize> {
        let Seat {
            lanes,
            connection,
            next,
            downlink,
            ..
        } = &mut *self.seat;
        match lanes.next_farewell() {
            Farewell::Goodbye(ends) => {
                let reason = connection.closing_reason()?;
                Some(
                    Control::Goodbye {
                        tag: session.tag,
                        reason,
                        after: Some(ends),
                    }
                    .write::<true>(buffer),
                )
            }
            Farewell::Messages => {
                let mut out = Writer::new(&mut buffer[..downlink.packet_size.known()]);
                let snapshot = self.shared.world.history.newest;
                let header = DownHeader {
                    snapshot,
                    part: MAX_PARTS - 1,
                    completes: false,
                    status: None,
                    cut: None,
                };
                self.write_head(&mut out, session, header, usize::MAX);
                out.flag(false);
                Some(out.finish())
            }
            Farewell::Done => {
                *next = Next::Nothing;
                connection.finish_closing(lanes.ends());
                None
            }
        }
    }
}
