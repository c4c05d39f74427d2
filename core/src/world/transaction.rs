//! A piece of the game's work takes effect whole or not at all.

use super::World;
use super::commit::{NotFinite, Writable};
use super::state::Phase;
use crate::Error;

impl World<'_> {
    /// Checks that work is running if it is to be finished, and that none is otherwise.
    pub(crate) fn require_work(&self, running: bool) -> Result<(), Error> {
        match (running, self.phase == Phase::Idle) {
            (true, true) => Err(Error::NotAllowed {
                call: "finish_work",
                why: "without work from next_work",
            }),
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
        self.players.commit();
        self.table
            .commit::<W>(&self.layout)
            .map_err(|fault| fault.error(&self.layout))
    }

    /// Begins a step, or first the checker's trial of it.
    pub(crate) fn begin_step(&mut self, is_replay: bool) {
        let is_trial = !is_replay && self.checker.wants_trial();
        self.phase = if is_trial { Phase::Trial } else { Phase::Step };
        self.is_replay = is_replay || is_trial;
        self.kept_effects = self.effects.len();
        self.spawn_counts.fill(0);
        self.secret.drawn_in_step = 0;
    }

    /// Begins a step whose result is only drawn.
    pub(crate) fn begin_provisional_step(&mut self) {
        self.begin_step(true);
        self.phase = Phase::Trial;
    }

    /// Ends that step, and undoes it. `look` first sees the table as the step left it, and whether that is sound.
    pub(crate) fn end_provisional_step<W: Writable>(
        &mut self,
        succeeded: bool,
        look: impl FnOnce(&Self, bool),
    ) {
        look(
            self,
            succeeded && W::check(&self.table, &self.layout).is_ok(),
        );
        self.phase = Phase::Hook;
        _ = self.end_work::<W>(false);
    }

    /// Ends the running work. After a trial, [`owes_step`](Self::owes_step) is true.
    pub(crate) fn end_work<W: Writable>(&mut self, succeeded: bool) -> Result<(), NotFinite> {
        let phase = core::mem::replace(&mut self.phase, Phase::Idle);
        self.remove_stand_ins();
        let was_replay = core::mem::take(&mut self.is_replay);
        match phase {
            Phase::Trial => self.checker.keep_trial(&self.table, succeeded),
            Phase::Step if !was_replay => {
                self.checker
                    .compare(&self.layout, &self.table, self.tick, succeeded)
            }
            _ => {}
        }
        let mut result = Ok(());
        if succeeded && phase != Phase::Trial {
            result = self.table.commit::<W>(&self.layout);
            if result.is_ok() {
                self.players.commit();
                return Ok(());
            }
        }
        self.table.abort::<W>(&self.layout);
        self.players.abort();
        self.outbox.truncate(0);
        self.effects.truncate(self.kept_effects);
        result
    }

    /// Whether the tick still has to be stepped for real.
    pub(crate) fn owes_step(&self) -> bool {
        self.checker.has_trial()
    }
}
