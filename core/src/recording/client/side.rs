//! A playback from one player's side: what they predicted at the playback's time, and all else as
//! far in the past as they drew it. So a shot lands where they aimed.

use crate::client::Client;
use crate::ids::Owner;
use crate::schema::{Kind, SUBTICKS, TELEPORTS};
use crate::time::{Micros, SECOND, SendInterval, TickNumber};
use crate::wire::Lag;
use crate::world::{RECENT, Role, Sample, Slot};

/// Others are drawn at most so many snapshots back, so that their states are still kept.
pub(super) const MOST_LAG: i64 = RECENT as i64 - 6;

/// What a recording says of how one player drew the match. With no entries, all is shown at one
/// moment.
#[derive(Clone, Copy)]
pub(super) struct Standpoint<'r>(pub &'r [(TickNumber, Lag)]);

impl Standpoint<'_> {
    /// Whether an entity of that kind and owner is shown at the playback's own time.
    pub fn is_ahead(self, kind: &Kind, owner: Owner, viewer: Owner) -> bool {
        let is_near_enough = owner == viewer || !kind.is_switchable();
        !self.0.is_empty() && is_near_enough && kind.is_predicted_by(viewer, owner)
    }

    /// How far before that time of the match the player was drawing others.
    pub fn lag(self, time: Micros, rate: u32, interval: SendInterval) -> Micros {
        let next = self.0.partition_point(|(tick, _)| tick.due(rate) < time);
        let Some(last) = self.0.len().checked_sub(1) else {
            return 0;
        };
        let [(from, early), (to, late)] = [next.saturating_sub(1), next.min(last)].map(|nth| {
            let (tick, lag) = self.0[nth];
            let subticks = i64::from(lag.subticks).min(MOST_LAG * interval.ticks() * SUBTICKS);
            (
                tick.due(rate),
                subticks * SECOND / (SUBTICKS * i64::from(rate)),
            )
        });
        let share = (time - from) as f64 / (to - from).max(1) as f64;
        early + ((late - early) as f64 * share.clamp(0.0, 1.0)) as Micros
    }

    /// Whether a press of theirs acted at that tick, as far as snapshots of that interval tell.
    pub fn has_pressed(self, tick: TickNumber, interval: SendInterval) -> bool {
        let later = &self.0[self.0.partition_point(|(other, _)| *other < tick)..];
        let mut near = later
            .iter()
            .take_while(|(other, _)| *other - tick < interval.ticks());
        near.any(|(_, lag)| lag.is_of_press)
    }

    pub fn is_known(self) -> bool {
        !self.0.is_empty()
    }
}

impl Client<'_> {
    /// Puts the entities that are shown ahead where they were at `time`, as if they had been
    /// predicted.
    pub(super) fn pose_ahead(&mut self, time: Micros) {
        let world = &mut self.world;
        let (tick, share) = TickNumber::at(time, world.layout.tick_rate);
        let interval = world.send_interval;
        let reached = interval.last_snapshot(tick);
        let ticks_back = (interval.tick_of(world.history.newest) - tick) as f32 - share;
        let age = ticks_back / interval.ticks() as f32;
        world.tick = tick;
        self.prediction.compared = Some(tick);
        for kind in world.layout.kinds() {
            let cells = world.layout.cells(kind);
            for index in world.table.used(kind) {
                let at = kind.table.slot(index);
                if world.table.slots()[at].role() != Role::Predicted {
                    continue;
                }
                let slot = kind.history.slot(index);
                let occupant = &self.replica.occupants[slot];
                let is_there = (occupant.born..occupant.gone).contains(&reached);
                world.table.set_flag(at, Slot::ALIVE, is_there);

                let history = &world.history;
                let at_rest = Sample::at_rest(self.replica.latest(kind));
                let sample_of = |ages| history.sample(kind, ages, age).unwrap_or(at_rest);
                let teleports = sample_of(history.have[slot]).stepped.get(TELEPORTS, index);
                let sample = sample_of(history.between_teleports(kind, index, teleports));
                for (nth, cell) in cells.iter().enumerate() {
                    let count = cell.round(sample.word(&world.layout, cells, nth, index)).0;
                    let place = kind.table.word(nth, index);
                    world.table.set_count(cell, place, count);
                    self.prediction.previous[place] = count;
                }
            }
        }
        world.table.save_slots();
    }
}
