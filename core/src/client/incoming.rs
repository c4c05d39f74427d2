//! Packets from the server.

use super::Client;
use super::observer::Happening;
use crate::connection::{Dropped, Inbound};
use crate::ids::Owner;
use crate::time::{Micros, TickNumber, duration_of};
use crate::wire::{DownHeader, MAX_LEAD, MAX_PARTS, Reader, Tag, Welcome};
use crate::world::World;
use crate::{Disconnect, Error};

impl Client<'_> {
    /// Takes a packet that arrived at `now`. A bad one changes nothing and is counted.
    ///
    /// The closer `now` is to the true arrival, the less delay the client needs.
    pub fn receive(&mut self, now: Micros, packet: &[u8]) -> Result<(), Error> {
        self.require_idle("receive")?;
        let now = self.timeline.arrival(now);
        self.take_packet(now, packet);
        Ok(())
    }

    /// Here and below, `now` is the engine's time.
    #[inline(never)]
    pub(crate) fn take_packet(&mut self, now: Micros, packet: &[u8]) {
        self.observe(Happening::Receive(now, packet));
        self.stats.received.count(packet.len());
        let mut from = Reader::new(packet);
        let taken = match Tag::read(&mut from) {
            _ if packet.len() < 2 || packet.len() > self.config.packet_limit => {
                Err(Dropped::Malformed)
            }
            Tag::NONE => self
                .connection
                .take_control(
                    now,
                    &mut from,
                    &self.world.layout,
                    self.config.packet_limit,
                    &self.uplink,
                )
                .map(|welcomed| {
                    if let Some((welcome, asked)) = welcomed {
                        self.begin_session(now, &welcome, asked);
                    }
                }),
            tag if self.connection.has_tag(tag) => self.take_snapshot(now, from),
            _ => Err(Dropped::Foreign),
        };
        taken.unwrap_or_else(|cause| self.stats.drops.count(cause));
    }

    /// `asked` is when the hello left.
    #[inline(never)]
    fn begin_session(&mut self, now: Micros, welcome: &Welcome, asked: Micros) {
        let world = &mut self.world;
        let rate = world.layout.tick_rate;
        let tick = TickNumber::at(welcome.arrived, rate).0 - 1;
        let interval = duration_of(welcome.send_interval.ticks(), rate);
        world.me = Owner::of(welcome.player);
        world.seed = welcome.seed;
        world.send_interval = welcome.send_interval;
        world.join(0);
        world.history.max_ahead = self.config.max_extrapolation as f32 / interval as f32;
        world.history.space_by(welcome.send_interval);
        self.clock
            .begin_session(interval, rate, self.config.max_extrapolation);
        self.clock.pace.observe(asked, welcome.arrived);
        self.uplink.begin_session(now, now - asked, welcome, rate);
        self.lanes.restart(tick);
        self.replica.reset(
            &mut world.history,
            welcome.send_interval.last_snapshot(tick),
        );
        self.prediction.reset(world, tick, welcome.press_timeout);
        self.has_new_input = false;
        self.meter.begin_session();
        self.tell(|hooks, client| hooks.begin_session(client, welcome));
        self.observe(Happening::Session(welcome.player));
    }

    #[inline(never)]
    fn take_snapshot(&mut self, now: Micros, mut from: Reader) -> Result<(), Dropped> {
        let World {
            layout,
            history,
            send_interval,
            ..
        } = &mut self.world;

        let header = DownHeader::read(&mut from, history.newest, *send_interval)
            .ok_or(Dropped::Malformed)?;
        let is_repeat = self.replica.is_stale(history, &header);
        // A closing server gives all its packets the last part's number. They hold nothing but
        // messages.
        if is_repeat && header.part + 1 < MAX_PARTS {
            return Err(Dropped::Stale);
        }
        let is_newest = header.snapshot > history.newest;
        let follows = header.snapshot - history.newest;
        let tick = send_interval.tick_of(header.snapshot);
        let mut lanes = from;
        self.lanes
            .check(&mut from, layout)
            .ok_or(Dropped::Malformed)?;
        if is_repeat {
            (!from.flag())
                .then(|| from.finish())
                .flatten()
                .ok_or(Dropped::Stale)?;
        } else {
            let taken =
                self.replica
                    .receive(now, (&mut from, &mut self.meter), &header, layout, history);
            self.meter.settle(taken.is_ok());
            taken?;
        }

        // The packet is sound.
        self.connection.heard(now, header.status.is_some());
        self.meter.heard(now);
        let latest = send_interval.tick_of(history.newest) + 1;
        self.lanes.take(
            &mut lanes,
            &mut Inbound {
                layout,
                tick,
                latest,
                inboxes: &mut self.inboxes,
                meter: &mut self.meter,
            },
        );
        self.tell(|hooks, client| hooks.receive(client, &header, follows));
        self.observe(Happening::Snapshot {
            follows,
            status: header.status,
        });
        self.take_timing(now, &header, is_newest);
        Ok(())
    }

    /// Takes the newest snapshot's word on how fast the match's time runs, and whether it has stood still.
    fn follow_match_time(&mut self, now: Micros, status: &crate::wire::Status, tick: TickNumber) {
        self.clock.speed = status.speed;
        if let Some(era) = status.era.filter(|&era| era != self.connection.era) {
            let sent = tick.due(self.world.layout.tick_rate) + status.late;
            let round_trip = self.connection.rtt.minimum().unwrap_or(0);
            self.connection.era = era;
            self.connection.clock_offset = Some(sent + round_trip / 2 - now);
            self.clock.restart(now - round_trip, sent);
        }
    }

    /// Steers by when a snapshot came, and by what its first packet says of when our inputs arrive.
    #[inline(never)]
    fn take_timing(&mut self, now: Micros, header: &DownHeader, is_newest: bool) {
        let rate = self.world.layout.tick_rate;
        let interval = self.world.send_interval;
        let tick = interval.tick_of(header.snapshot);
        let is_timely = self.clock.is_timely(now);
        if let Some(status) = header.status.filter(|_| is_newest) {
            self.follow_match_time(now, &status, tick);
        }
        let arrival = self.clock.as_of_last_frame(now);
        let playout = &mut self.clock.playout;
        if is_timely {
            playout.observe(arrival, tick.due(rate));
        } else {
            playout.observe_untimed(arrival, tick.due(rate));
        }
        let Some(status) = header.status else { return };
        // The server thins out what it sends to a client that stands still.
        if is_timely {
            let ticks = (i64::from(status.skipped) + 1) * interval.ticks();
            playout.follow_interval(duration_of(ticks, rate));
        }
        self.stats.snapshots += 1;
        self.stats.missed_inputs += u64::from(!status.had_input);
        let is_too_far = |rtt| rtt > duration_of(MAX_LEAD * 7 / 8, rate);
        if is_newest
            && self.prediction.tick - tick > MAX_LEAD
            && self.connection.rtt.minimum().is_some_and(is_too_far)
        {
            return self.connection.end(Disconnect::TooFar, true);
        }
        let Some(echo) = status.echo.filter(|echo| {
            echo.epoch == self.prediction.inputs.epoch && echo.tick <= self.prediction.tick
        }) else {
            return;
        };
        let answered = tick.due(rate) + status.late;
        let arrived = answered - echo.held + self.clock.slip(echo.held);
        let Some(sent_at) = self.uplink.echoed(now, &echo, arrived, is_timely) else {
            return;
        };
        if is_timely {
            self.connection
                .measure(now, now - sent_at, echo.held, answered);
            self.meter.round_trip(now - sent_at - echo.held);
        }
        if !self.clock.is_changing_speed {
            let sent_at = self.clock.as_of_last_frame(sent_at);
            self.clock.pace.observe(sent_at, arrived);
        }
        self.lanes
            .answered(sent_at, self.uplink.congestion.jitter());

        self.stats.input_lead = echo.tick.due(rate) - arrived;
    }
}
