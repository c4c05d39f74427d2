//! How the time of a recording goes, where the game has paused it or changed its pace.

use alloc::vec::Vec;

use crate::features::time_scale::Schedule;
use crate::time::{Micros, Pause, TickNumber, duration_of};
use crate::wire::FULL_SPEED;

const FULL: i128 = FULL_SPEED as i128;

/// From one change to the next.
#[derive(Clone, Copy)]
struct Stretch {
    plan: Schedule,
    /// When it begins, as the match's time and as the time that had really passed.
    begins: Micros,
    really: Micros,
}

/// Until the first change, the two times are the same.
#[derive(Clone, Default)]
pub(crate) struct Paces(Vec<Stretch>);

impl Paces {
    /// A plan that is not the latest so far is passed over.
    pub fn add(&mut self, plan: Schedule, rate: u32) {
        if self
            .0
            .last()
            .is_none_or(|last| last.plan.change.at < plan.change.at)
        {
            let begins = duration_of(plan.change.at.0, rate);
            let really = self.real_time(begins);
            self.0.push(Stretch {
                plan,
                begins,
                really,
            });
        }
    }

    pub fn real_time(&self, time: Micros) -> Micros {
        let after = self.0.partition_point(|it| it.begins <= time);
        self.0[..after].last().map_or(time, |it| {
            let passed = i128::from(time - it.begins) * FULL / i128::from(it.plan.change.speed);
            it.really + passed.min(1 << 60) as Micros
        })
    }

    pub fn match_time(&self, really: Micros) -> Micros {
        let after = self.0.partition_point(|it| it.really <= really);
        self.0[..after].last().map_or(really, |it| {
            let passed = i128::from(really - it.really) * i128::from(it.plan.change.speed) / FULL;
            it.begins + passed as Micros
        })
    }

    pub fn pause_at(&self, tick: TickNumber) -> Pause {
        let after = self.0.partition_point(|it| it.plan.change.at <= tick);
        self.0[..after]
            .last()
            .map_or(Pause::default(), |it| it.plan.pause)
    }
}
