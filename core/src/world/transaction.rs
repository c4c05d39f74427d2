//! A piece of the game's work takes effect whole or not at all.

use super::{NotFinite, World, Writable};
use crate::Error;

/// What the game's code is running, if anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Idle,
    Hook,
    Step,
    /// The determinism checker's extra run of a step, whose result is compared and thrown away.
    Trial,
}

impl World<'_> {
    /// Checks that work is running if it is to be finished, and that none is otherwise.
    pub(crate) fn require_work(&self, running: bool) -> Result<(), Error> {
        match (running, self.phase == Phase::Idle) {
            (true, true) => {
                Err(Error::NotAllowed { call: "finish_work", why: "without work from next_work" })
            }
            (false, false) => Err(Error::inside_update("next_work")),
            _ => Ok(()),
        }
    }

    pub(crate) fn begin_hook(&mut self) {
        self.phase = Phase::Hook;
        self.kept_effects = self.effects.len();
    }

    /// Rounds and keeps what was written between two updates.
    pub(crate) fn commit<W: Writable>(&mut self) -> Result<(), Error> {
        self.table.commit::<W>(&self.layout).map_err(|fault| fault.error(&self.layout))
    }

    /// Begins a step, or first the checker's trial of it.
    pub(crate) fn begin_step(&mut self, is_replay: bool) {
        let is_trial = !is_replay && self.checker.wants_trial();
        self.phase = if is_trial { Phase::Trial } else { Phase::Step };
        self.is_replay = is_replay || is_trial;
        self.kept_effects = self.effects.len();
        self.spawn_counts.fill(0);
    }

    /// Ends the running work. After a trial, [`owes_step`](Self::owes_step) is true.
    pub(crate) fn end_work<W: Writable>(&mut self, succeeded: bool) -> Result<(), NotFinite> {
        let phase = core::mem::replace(&mut self.phase, Phase::Idle);
        let was_replay = core::mem::take(&mut self.is_replay);
        match phase {
            _ if !super::HAS_CHECKER => {}
            Phase::Trial => self.checker.keep_trial(&self.table, succeeded),
            Phase::Step if !was_replay => {
                self.checker.compare(&self.layout, &self.table, self.tick, succeeded)
            }
            _ => {}
        }
        let mut result = Ok(());
        if succeeded && phase != Phase::Trial {
            result = self.table.commit::<W>(&self.layout);
            if result.is_ok() {
                return Ok(());
            }
        }
        self.table.abort::<W>(&self.layout);
        self.outbox.truncate(0);
        self.effects.truncate(self.kept_effects);
        result
    }

    /// Whether the tick still has to be stepped for real.
    pub(crate) fn owes_step(&self) -> bool {
        self.checker.has_trial()
    }
}
