//! The end of a frame: its events and its picture.

use super::events::Entry;
use super::packets::PREDICTED;
use super::paint::Moment;
use super::{Client, Status};
use crate::log::log;
use crate::schema::VIEW_STEPS;
use crate::time::{Micros, Tick, seconds, tick_at, time_of};
use crate::world::ages_past;
use crate::{Disconnect, Error};

impl Client<'_> {
    pub(super) fn report(&mut self) -> Result<(), Error> {
        let last_drawn = self.playout.drawn();
        let drawn = self.frame.now.and_then(|now| self.playout.advance(now));
        let (rate, interval) = (self.world.layout.tick_rate, self.world.send_interval);
        let (tick, share) = tick_at(drawn.unwrap_or(0), rate);
        self.inputs.drawn = tick * VIEW_STEPS + (share * VIEW_STEPS as f32 + 0.5) as i64;
        let drawn_snapshot = drawn.map_or(i64::MIN, |_| tick.div_euclid(interval));
        let is_recast = self.picture.cast(&mut self.world, &self.mirror, drawn_snapshot, &mut self.events);
        self.report_notes(drawn_snapshot);
        self.effects
            .report(&mut self.events, self.frame.compared.map_or(Tick::MIN, |snapshot| snapshot * interval));
        if self.events.has_spawns {
            self.events.push(Entry::SPAWNS_COMPLETE);
        }

        let dt = seconds(self.frame.elapsed);
        self.picture.paint_stepped(
            &self.world,
            &self.prediction.previous,
            self.pace.fraction(),
            dt,
            &self.config.smoothing,
        );
        if let Some(drawn) = drawn {
            let newest = time_of(self.world.history.newest * interval, rate);
            let age = |time: Micros| (newest - time) as f32 * rate as f32 / (interval as f32 * 1e6);
            // A leap of the drawn time, as after a stall, is smoothed like any other change of answer.
            let steady = last_drawn.filter(|last| drawn - last <= 2 * self.frame.elapsed);
            let has_changed = self.frame.oldest_news.is_some() || is_recast || steady.is_none();
            let is_all_new = core::mem::take(&mut self.picture.has_switched) || steady.is_none();
            let settled = if is_all_new { 0 } else { ages_past(self.frame.oldest_news.unwrap_or(0)) };
            let last_age = has_changed.then(|| age(steady.unwrap_or(drawn - self.frame.elapsed)));
            let reached = |time| libm::ceilf(age(time));
            let is_quiet = !has_changed && steady.is_some_and(|last| reached(last) == reached(drawn));
            let (rtt, smoothing) = (self.connection.rtt.smoothed(), self.config.remote_smoothing);
            self.picture.paint_remote(
                &self.world,
                &Moment { age: age(drawn), last_age, settled, is_quiet, dt, rtt, smoothing },
            );
        }
        self.picture.report_changes(&self.world, &mut self.events);
        self.report_status()
    }

    fn report_notes(&mut self, drawn_snapshot: i64) {
        // The server's last words are not held back for a drawn time that may never come.
        let has_ended = matches!(self.connection.status, Status::Disconnected(_));
        let mut snapshot = i64::MIN;
        for (position, (note, _)) in self.channel.inbox.iter().enumerate() {
            snapshot = snapshot.max(self.world.snapshot_of(note.tick));
            let entry = Entry::note(snapshot * self.world.send_interval, position);
            if (snapshot > drawn_snapshot && !has_ended)
                || (note.flags & PREDICTED == 0 && !self.events.push(entry))
            {
                break;
            }
            self.frame.delivered += 1;
        }
    }

    fn report_status(&mut self) -> Result<(), Error> {
        let status = self.connection.status;
        match Some(status).filter(|_| core::mem::replace(&mut self.reported, status) != status) {
            Some(Status::Connected(_)) => _ = self.events.push(Entry::CONNECTED),
            Some(Status::Disconnected(reason)) => {
                log!(info, "disconnected: {}", reason);
                self.events.push(Entry::DISCONNECTED);
                if let Disconnect::ServerFull
                | Disconnect::VersionMismatch { .. }
                | Disconnect::SchemaMismatch { .. } = reason
                {
                    return Err(Error::Refused(reason));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
