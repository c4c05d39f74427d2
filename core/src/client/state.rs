//! What a client holds.

use super::ClientConfig;
use super::clock::Clock;
use super::hooks::{ClientHookList, ClientHooks};
use super::observer::{ClientObserver, Happening};
use super::prediction::Prediction;
use super::presentation::{Frame, Move, Presentation};
use super::replication::{News, Replica};
use super::stats::Counts;
use crate::connection::{ClientEnd, Lanes, Status, Uplink};
use crate::features::state::{ClientState, Inboxes};
use crate::observer::Observed;
use crate::time::{TickNumber, Timeline};
use crate::wire::{Addressing, Meter};
use crate::world::World;
use crate::{Entity, Error};

/// What a frame does next. It stops wherever the game's code has to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Idle,
    CatchUp,
    BeforeRollback,
    AfterReset,
    Replay(TickNumber),
    NextTick,
    Step,
    LookAhead,
    Present,
}

/// One player's end of a match. It begins to join with its first update.
///
/// Each frame: give it the packets that came ([`receive`](Self::receive)) and the input
/// ([`set_input`](Self::set_input)), call [`update`](Self::update), send what
/// [`poll_packet`](Self::poll_packet) gives, then read [`events`](Self::events) and draw
/// [`view`](Self::view).
pub struct Client<'a> {
    pub(crate) config: ClientConfig,
    pub(crate) connection: ClientEnd,
    pub(crate) uplink: Uplink<'a>,
    pub(crate) lanes: Lanes<'a>,
    pub(crate) timeline: Timeline,
    pub(crate) clock: Clock,
    pub(crate) replica: Replica<'a>,
    /// What the step sees. Replication writes its history, and prediction all the rest.
    pub(crate) world: World<'a>,
    pub(crate) prediction: Prediction<'a>,
    pub(crate) presentation: Presentation<'a>,
    pub(crate) hooks: ClientHookList,
    pub(crate) features: ClientState<'a>,
    pub(crate) inboxes: Inboxes<'a>,
    pub(crate) observer: Observed<dyn ClientObserver>,
    pub(crate) meter: Meter,
    pub(crate) stage: Stage,
    /// What came before the running frame.
    pub(crate) news: News,
    pub(crate) ticks_due: u32,
    pub(crate) has_new_input: bool,
    /// The last frame's moment has to be made to look as it did, once it is stepped again.
    pub(crate) owes_hiding: bool,
    /// How many more packets this frame may send for messages.
    pub(crate) message_packets: u8,
    /// After `close`: the session that has ended, in which the last messages are sent.
    pub(crate) farewell: Option<Addressing>,
    /// The status as the game was last told it.
    pub(crate) reported: Status,
    pub(crate) stats: Counts,
}

impl<'a> Client<'a> {
    /// Calls each feature.
    pub(crate) fn tell(&mut self, hook: impl Fn(&dyn ClientHooks, &mut Self)) {
        for at in 0..self.hooks.len() {
            hook(*self.hooks[at], self);
        }
    }

    #[inline]
    pub(crate) fn observe(&mut self, happening: Happening) {
        if self.observer.get().is_some() {
            // It is taken out meanwhile, so that it can look at the whole of this.
            let mut taken = Observed(self.observer.0.take());
            taken
                .get()
                .into_iter()
                .for_each(|observer| observer.hear(self, happening));
            self.observer = taken;
        }
    }

    /// What drawing reads, and what it writes.
    pub(crate) fn split(&mut self) -> (Frame<'_>, &mut Presentation<'a>, &mut ClientState<'a>) {
        let frame = Frame {
            has_ended: self.has_ended(),
            world: &self.world,
            lanes: &self.lanes,
            replica: &self.replica,
            news: self.news,
            prediction: &self.prediction,
            now: self.clock.now.unwrap_or(0),
            drawn_time: self.clock.playout.drawn(),
            last_drawn_time: self.clock.last_drawn_time,
            share: self.clock.share,
            is_instant: self.config.instant,
            elapsed: self.clock.elapsed,
            played: self.clock.paced,
            rtt: self.connection.rtt.smoothed(),
            own_smoothing: self.config.smoothing,
            remote_smoothing: self.config.remote_smoothing,
        };
        (frame, &mut self.presentation, &mut self.features)
    }

    /// Has what is on the screen at one index carry on at another, as `entity`. Returns whether
    /// anything was.
    pub(crate) fn move_drawn(&mut self, moved: Move, entity: Entity) -> bool {
        let is_shown = self.presentation.move_entity(moved, entity);
        if is_shown {
            self.tell(|hooks, client| hooks.move_drawn(client, moved));
        }
        is_shown
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.connection.status(), Status::Disconnected(_))
    }

    pub(crate) fn require_idle(&self, call: &'static str) -> Result<(), Error> {
        if self.stage == Stage::Idle {
            Ok(())
        } else {
            Err(Error::inside_update(call))
        }
    }
}
