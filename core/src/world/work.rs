//! A piece of the game's work takes effect whole or not at all.

use super::World;
use super::commit::{NotFinite, Writable};
use super::transaction::{Phase, Transaction};
use crate::Error;

impl World<'_> {
    /// Checks that work is running if it is to be finished, and that none is otherwise.
    pub(crate) fn require_work(&self, running: bool) -> Result<(), Error> {
        match (running, self.work.is_idle()) {
            (true, true) => Err(Error::NotAllowed {
                call: "finish_work",
                why: "without work from next_work",
            }),
            (false, false) => Err(Error::inside_update("next_work")),
            _ => Ok(()),
        }
    }

    pub(crate) fn begin_work(&mut self, phase: Phase, is_replay: bool) {
        self.work = Transaction {
            phase,
            is_replay,
            owes_step: false,
        };
        self.secret.set_drawn(true, 0);
        self.tell(|hooks, world| hooks.begin_work(world));
    }

    pub(crate) fn begin_hook(&mut self) {
        self.begin_work(Phase::Hook, false);
    }

    /// Begins a step, or first a trial of it if a feature wants one.
    pub(crate) fn begin_step(&mut self, is_replay: bool) {
        if !is_replay && self.hooks.iter().any(|hooks| hooks.wants_trial(self)) {
            self.begin_work(Phase::Trial, true);
        } else {
            self.begin_work(Phase::Step, is_replay);
        }
    }

    /// Ends the running work, and keeps what it did if it is real, has succeeded and left every
    /// value finite.
    pub(crate) fn end_work<W: Writable>(&mut self, succeeded: bool) -> Result<(), NotFinite> {
        self.tell(|hooks, world| hooks.end_work(world, succeeded));
        let phase = self.work.phase;
        self.work = Transaction {
            owes_step: phase == Phase::Trial,
            ..Transaction::IDLE
        };
        let mut result = Ok(());
        if succeeded && matches!(phase, Phase::Hook | Phase::Step) {
            result = self.table.commit::<W>(&self.layout);
            if result.is_ok() {
                self.commit_features();
                return Ok(());
            }
        }
        self.table.abort::<W>(&self.layout);
        self.tell(|hooks, world| hooks.abort(world));
        result
    }

    /// Rounds and keeps what was written between two updates.
    pub(crate) fn commit<W: Writable>(&mut self) -> Result<(), Error> {
        self.commit_features();
        self.table
            .commit::<W>(&self.layout)
            .map_err(|fault| fault.error(&self.layout))
    }

    /// Keeps what the game has told features, whatever becomes of the entities.
    pub(crate) fn commit_features(&mut self) {
        self.tell(|hooks, world| hooks.commit(world));
    }
}
