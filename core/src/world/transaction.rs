//! Which piece of the game's work is running.

/// What the game's code is running, if anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Idle,
    Hook,
    Step,
    /// A run of a step before the real one, whose result is thrown away.
    Trial,
    /// A step of the coming tick, whose result is only drawn.
    Provisional,
}

#[derive(Clone, Copy)]
pub(crate) struct Transaction {
    pub phase: Phase,
    pub is_replay: bool,
    /// The last work was a trial, so the tick has yet to be stepped for real.
    pub owes_step: bool,
}

impl Transaction {
    pub const IDLE: Self = Self {
        phase: Phase::Idle,
        is_replay: false,
        owes_step: false,
    };

    pub fn is_idle(&self) -> bool {
        self.phase == Phase::Idle
    }

    pub fn is_stepping(&self) -> bool {
        !matches!(self.phase, Phase::Idle | Phase::Hook)
    }
}
