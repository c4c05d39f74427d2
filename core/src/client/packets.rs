//! Packets from and to the server.

use super::mirror::Confirmation;
use super::{Client, Status, decoder};
use crate::ids::Owner;
use crate::log::log;
use crate::schema::Group;
use crate::time::{Micros, Playout, SECOND, bounded, tick_at, time_of};
use crate::wire::{
    Control, DownHeader, Dropped, MAX_LEAD, Reader, Tag, UpHeader, Welcome, Writer, check_fit, packet_room,
};
use crate::world::{Role, Slot};
use crate::{Disconnect, Error};

/// Marks an effect in the inbox that was predicted, and so is not reported again.
pub(super) const PREDICTED: u32 = 1;

impl Client<'_> {
    /// Takes a packet that arrived at `now`. A bad one changes nothing and is counted.
    ///
    /// The closer `now` is to the true arrival, the less delay the client needs.
    pub fn receive(&mut self, now: Micros, packet: &[u8]) -> Result<(), Error> {
        self.require_idle("receive")?;
        self.stats.received.count(packet.len());
        let mut from = Reader::new(packet);
        let taken = match Tag::read(&mut from) {
            _ if packet.len() < 2 || packet.len() > self.config.packet_limit => Err(Dropped::Malformed),
            Tag::NONE => self.take_control(bounded(now), &mut from),
            tag if self.connection.session.is_some_and(|session| session.tag == tag) => {
                self.take_state(bounded(now), from)
            }
            _ => Err(Dropped::Foreign),
        };
        taken.unwrap_or_else(|cause| self.stats.drops.count(cause));
        Ok(())
    }

    /// Writes the next packet to send into `buffer`, which must hold the packet limit.
    /// Call it after each update until it gives none.
    pub fn poll_packet<'b>(&mut self, buffer: &'b mut [u8]) -> Result<Option<&'b [u8]>, Error> {
        self.require_idle("poll_packet")?;
        let buffer = packet_room(buffer, self.config.packet_limit)?;
        let Some(now) = self.frame.now else { return Ok(None) };
        let has_input =
            core::mem::take(&mut self.frame.has_new_input) && !self.inputs.window.ticks().is_empty();
        let len = match (
            self.connection.control(now, self.world.layout.hash, self.config.terms()),
            self.connection.session,
        ) {
            (Some(control), _) => control.write(buffer),
            (None, Some(session)) if has_input => self.write_inputs(now, session, buffer),
            _ => return Ok(None),
        };
        self.stats.sent.count(len);
        Ok(Some(&buffer[..len]))
    }

    fn write_inputs(&mut self, now: Micros, session: Welcome, buffer: &mut [u8]) -> usize {
        let (world, limit) = (&self.world, buffer.len().min(session.packet_limit.into()));
        let mut out = Writer::new(&mut buffer[..limit]);
        session.tag.write(&mut out);
        let header = UpHeader {
            epoch: self.inputs.epoch,
            tick: self.tick,
            acks: self.mirror.acks(world.history.newest),
        };
        header.write(&mut out, world.send_interval);
        let without_notes = out.mark();
        // A join can start over, and a message that had gone with the first try would then come twice.
        let most_notes = if self.player().is_some() { usize::MAX } else { 0 };
        self.channel.write(&mut out, &world.layout, self.tick, most_notes);
        self.inputs.write(&mut out, &world.layout);
        if out.bits() > out.capacity() {
            // Several notes and a large input: the first note alone is sure to fit.
            out.rewind(without_notes);
            self.channel.write(&mut out, &world.layout, self.tick, 1);
            self.inputs.write(&mut out, &world.layout);
        }
        self.channel.owes_ack = false;
        self.connection.sent.sent(self.tick as u16, now);
        out.finish()
    }

    fn take_control(&mut self, now: Micros, from: &mut Reader) -> Result<(), Dropped> {
        let connection = &mut self.connection;
        let answers = |nonce| connection.is_asking() && nonce == connection.nonce;
        match Control::read::<false>(from).ok_or(Dropped::Malformed)? {
            Control::Welcome(welcome) if answers(welcome.nonce) => {
                check_fit(&self.world.layout, welcome.packet_limit.into()).or(Err(Dropped::Malformed))?;
                let round_trip =
                    connection.sent.acknowledge(welcome.repeat.into(), now).ok_or(Dropped::Stale)?;
                self.begin_session(now, welcome, now - round_trip);
            }
            Control::Refusal { nonce, mut reason } if answers(nonce) => {
                if let Disconnect::SchemaMismatch { client, .. } = &mut reason {
                    *client = self.world.layout.hash;
                }
                connection.end(reason, false);
            }
            Control::Goodbye { tag, reason }
                if connection.session.is_some_and(|session| session.tag == tag) =>
            {
                // The end of this peer's last session can take the offer of the next with it.
                if reason == Disconnect::Forgotten && connection.status == Status::Connecting {
                    connection.restart();
                } else {
                    connection.end(reason, false);
                }
            }
            Control::Welcome(Welcome { nonce, .. }) | Control::Refusal { nonce, .. }
                if nonce == connection.nonce =>
            {
                return Err(Dropped::Stale);
            }
            _ => return Err(Dropped::Foreign),
        }
        Ok(())
    }

    fn begin_session(&mut self, now: Micros, welcome: Welcome, sent: Micros) {
        log!(info, "welcomed as {}", welcome.player);
        self.connection.welcome(now, welcome, sent);
        let (rate, world) = (self.world.layout.tick_rate, &mut self.world);
        (world.me, world.seed, world.send_interval) =
            (Owner::of(welcome.player), welcome.seed, welcome.send_interval.into());
        world.players[0].is_present = 1;
        world.history.max_ahead =
            self.config.max_extrapolation as f32 / time_of(world.send_interval, rate) as f32;
        for slot in world.table.slots.iter_mut().filter(|slot| slot.role() != Role::Local) {
            slot.set(Slot::ALIVE, false);
        }
        world.table.is_reshaped = true;
        world.table.save_slots();
        self.tick = tick_at(welcome.arrived, rate).0 - 1;
        self.mirror.reset(world, self.tick.div_euclid(world.send_interval));
        self.playout =
            Playout::new(time_of(world.send_interval, rate)).max_extrapolation(self.config.max_extrapolation);
        self.pace.restart();
        self.pace.observe(sent, welcome.arrived);
        self.inputs.new_session();
        self.effects.reset();
        self.channel.restart(self.tick);
        self.frame.new_session();
    }

    fn take_state(&mut self, now: Micros, mut from: Reader) -> Result<(), Dropped> {
        let (rate, world) = (self.world.layout.tick_rate, &mut self.world);
        let silence = (now - self.connection.last_heard.unwrap_or(now)).clamp(0, 3600 * SECOND);
        let expected = world.history.newest + tick_at(silence, rate).0 / world.send_interval;
        let DownHeader { snapshot, part, status } =
            DownHeader::read(&mut from, expected, world.send_interval).ok_or(Dropped::Malformed)?;
        let (newest, tick) = (world.history.newest, snapshot * world.send_interval);
        if (snapshot <= newest && world.history.age_of(snapshot).is_none())
            || self.mirror.has(newest, snapshot, part)
        {
            return Err(Dropped::Stale);
        }
        let heard = self.channel.read(&mut from, &world.layout, tick).ok_or(Dropped::Malformed)?;
        let runs = decoder::stage(&mut from, world, &mut self.mirror, snapshot)?;

        decoder::keep(world, &mut self.mirror, runs, snapshot, part);
        self.connection.last_heard = Some(now);
        self.playout.observe(now, time_of(tick, rate));
        if heard.has_all {
            self.effects.heard_through = self.effects.heard_through.max(tick);
        }
        for position in self.channel.keep(&heard, &world.layout) {
            let note = self.channel.inbox.note_mut(position);
            note.tick = note.tick.min(tick + 1);
            if world.layout.records()[usize::from(note.record)].is(Group::Effect) {
                (note.flags, note.alias) =
                    (u32::from(self.effects.confirm(note)) * PREDICTED, self.effects.next_serial());
            }
        }

        let Some(status) = status else { return Ok(()) };
        self.stats.snapshots += 1;
        self.stats.missed_inputs += u64::from(!status.had_input);
        if status.is_complete && self.mirror.confirmed.is_none_or(|state| state.snapshot < snapshot) {
            self.mirror.confirmed = Some(Confirmation { snapshot, had_input: status.had_input });
        }
        self.connection.status = world.me.player().map_or(Status::Connecting, Status::Connected);
        if snapshot > newest && self.tick - tick > MAX_LEAD {
            // The server stood still for so long that it misreads our ticks, and its echoes cannot steer us.
            self.pace.restart();
            self.pace.observe(now - self.connection.rtt.smoothed().unwrap_or(0), time_of(tick, rate));
        }
        if let Some(echo) =
            status.echo.filter(|echo| echo.epoch == self.inputs.epoch && echo.tick <= self.tick)
            && let Some(round_trip) = self.connection.sent.acknowledge(echo.tick as u16, now)
        {
            let answered = time_of(tick, rate) + status.late;
            self.connection.measure(now, round_trip, echo.held, answered);
            self.pace.observe(now - round_trip, answered - echo.held);
            self.stats.input_lead = time_of(echo.tick, rate) - (answered - echo.held);
            self.inputs.heard = self.inputs.heard.max(echo.tick);
        }
        Ok(())
    }
}
