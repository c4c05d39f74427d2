//! Where one seat stands, between the peer that holds it and the game that knows its player.

use crate::time::{Micros, SECOND};
use crate::wire::{Control, Ends, GOODBYES, Hello, Limits, Tag};
use crate::{Disconnect, Peer};

/// A closing session ends if none of its last messages is acknowledged for this long.
const LINGER: Micros = 5 * SECOND;
/// No session outlasts a longer silence.
pub(crate) const LONGEST_HOLD: Micros = 600 * SECOND;

/// An answer to a hello. It becomes a session when an input with its tag comes back,
/// so an old hello that turns up late disturbs nothing.
#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub hello: Hello,
    pub tag: Tag,
    /// When the first of these hellos came, and the last.
    pub first_arrived: Micros,
    pub arrived: Micros,
    pub is_sent: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Session {
    pub tag: Tag,
    pub limits: Limits,
    pub last_heard: Micros,
    /// The client has said goodbye, and its messages up to here may be yet to come.
    pub parting: Option<Ends>,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Standing {
    #[default]
    Vacant,
    /// The game has yet to hear of this session.
    Joining(Session),
    Playing(Session),
    /// The game has yet to hear of this bot. Then it is as one who is away, but with input.
    Arriving,
    /// The player is out of the game, but messages are still on their way to them.
    Closing {
        session: Session,
        reason: Disconnect,
        /// How many were left when one was last acknowledged, and when that was.
        progress: Option<(usize, Micros)>,
    },
    /// A kept player's session has ended. They stay in the game, for the next one to take over.
    Away,
    /// The player was kicked. Their peer cannot keep the seat by asking again, so a transport sees
    /// it go.
    Barred,
}

#[derive(Default)]
pub(crate) struct ServerEnd {
    pub peer: Option<Peer>,
    pub state: Standing,
    /// It can stand beside any state, since a peer may ask to join afresh at any time.
    pub offer: Option<Offer>,
    /// The transport says when the player is gone, so the end of a session does not mean that.
    pub is_kept: bool,
    /// The server gives its input.
    pub is_bot: bool,
    /// A digest of what the game knows the player by, such as their account.
    pub key: Option<[u64; 2]>,
    /// The match was restored, and its player has yet to come back. Messages wait for them.
    pub is_expected: bool,
    /// What the game has yet to hear: why the player that it knows in this seat is gone.
    pub leaving: Option<Disconnect>,
    /// What the peer has yet to hear, and how many more times to send it.
    goodbye: Option<(Control, u8)>,
}

impl ServerEnd {
    pub fn session(&self) -> Option<&Session> {
        if let Standing::Joining(session)
        | Standing::Playing(session)
        | Standing::Closing { session, .. } = &self.state
        {
            Some(session)
        } else {
            None
        }
    }

    pub fn is_free(&self) -> bool {
        self.peer.is_none() && !self.is_bot && !self.is_expected
    }

    pub fn is_playing(&self) -> bool {
        matches!(self.state, Standing::Playing(_))
    }

    pub fn is_closing(&self) -> bool {
        matches!(self.state, Standing::Closing { .. })
    }

    pub fn closing_reason(&self) -> Option<Disconnect> {
        if let Standing::Closing { reason, .. } = self.state {
            Some(reason)
        } else {
            None
        }
    }

    /// Whether a message that the game sends now is for this session: until the game has heard that
    /// it ended.
    pub fn takes_messages(&self) -> bool {
        self.is_playing()
            || self.is_closing() && self.leaving.is_some()
            || self.is_expected && self.is_away()
    }

    pub fn is_away(&self) -> bool {
        matches!(self.state, Standing::Away)
    }

    pub fn heard(&mut self, now: Micros) {
        if let Standing::Joining(session) | Standing::Playing(session) = &mut self.state {
            session.last_heard = now;
        }
    }

    /// Takes the client's goodbye, which may have overtaken messages that it comes `after`.
    pub fn part(&mut self, now: Micros, after: Option<Ends>) {
        match &mut self.state {
            Standing::Playing(session) if after.is_some() => {
                session.parting = after;
                session.last_heard = now;
            }
            _ => self.lose(Disconnect::Left),
        }
    }

    /// Begins a session in place of any other. In a seat that `is_held`, the player stays the same.
    pub fn begin(&mut self, session: Session, is_held: bool) {
        self.end_session(Disconnect::Replaced, self.is_kept || is_held);
        self.state = if self.is_away() {
            Standing::Playing(session)
        } else {
            Standing::Joining(session)
        };
        self.goodbye = None;
    }

    /// Ends the session. A kept player stays in the game.
    pub fn lose(&mut self, reason: Disconnect) {
        self.end_session(reason, self.is_kept);
    }

    fn end_session(&mut self, reason: Disconnect, may_stay: bool) {
        let stays = may_stay && (self.is_playing() || self.is_away());
        self.end(reason);
        if stays {
            self.leaving = None;
            self.state = Standing::Away;
        }
    }

    /// The player leaves, but the session lasts until the messages to them have arrived.
    pub fn close(&mut self, reason: Disconnect) {
        match self.state {
            Standing::Playing(session) => {
                self.offer = None;
                self.leaving = Some(reason);
                self.state = Standing::Closing {
                    session,
                    reason,
                    progress: None,
                };
            }
            Standing::Closing { .. } => {}
            _ => self.end(reason),
        }
    }

    /// Ends a closing session that has no more messages `queued`, or gets none through.
    pub fn go_on_closing(&mut self, now: Micros, timeout: Micros, queued: usize) {
        let Standing::Closing { progress, .. } = &mut self.state else {
            return;
        };
        let (_, since) = *progress.insert(
            progress
                .filter(|&(left, _)| left <= queued)
                .unwrap_or((queued, now)),
        );
        if queued == 0 || now - since >= LINGER.min(timeout) {
            self.finish_closing(None);
        }
    }

    /// Says goodbye. The client first waits a little for any messages that it comes `after`.
    pub fn finish_closing(&mut self, after: Option<Ends>) {
        if let Standing::Closing { reason, .. } = self.state {
            self.end(reason);
            if let Some((Control::Goodbye { after: ends, .. }, _)) = &mut self.goodbye {
                *ends = after;
            }
        }
    }

    /// Ends the session at once, and the player leaves.
    pub fn end(&mut self, reason: Disconnect) {
        self.offer = None;
        if self.is_playing() || self.is_away() {
            self.leaving = Some(reason);
        }
        if let Some(&Session { tag, .. }) = self.session() {
            self.goodbye = (reason != Disconnect::Left).then_some((
                Control::Goodbye {
                    tag,
                    reason,
                    after: None,
                },
                GOODBYES,
            ));
        }
        let is_barred = reason == Disconnect::Kicked || matches!(self.state, Standing::Barred);
        self.state = if is_barred {
            Standing::Barred
        } else {
            Standing::Vacant
        };
    }

    /// For how long a silent player's session is held, under the setting `hold_seat`.
    pub fn hold(&self, hold_seat: Micros) -> Micros {
        if self.is_kept {
            LONGEST_HOLD
        } else {
            hold_seat
        }
    }

    /// Drops an offer or a session whose peer has been silent for the `timeout`. A player also has
    /// their [`hold`](Self::hold).
    pub fn expire(&mut self, now: Micros, timeout: Micros, hold_seat: Micros) {
        self.offer = self.offer.filter(|offer| now - offer.arrived < timeout);
        let timeout = timeout.max(self.hold(hold_seat));
        if !self.is_closing()
            && self
                .session()
                .is_some_and(|session| now - session.last_heard >= timeout)
        {
            self.lose(Disconnect::TimedOut);
        }
    }

    /// Notes that the server stood still for so long, which is not the peer's silence.
    pub fn excuse(&mut self, now: Micros, stall: Micros) {
        match &mut self.state {
            Standing::Joining(session) | Standing::Playing(session) => {
                session.last_heard = now.min(session.last_heard + stall)
            }
            Standing::Closing { progress, .. } => *progress = None,
            Standing::Vacant | Standing::Arriving | Standing::Away | Standing::Barred => {}
        }
    }

    pub fn next_goodbye(&mut self) -> Option<Control> {
        let (goodbye, copies) = self.goodbye?;
        self.goodbye = (copies > 1).then_some((goodbye, copies - 1));
        Some(goodbye)
    }

    /// Whether nobody has the seat or is offered it. The game and the last peer may have yet to be
    /// told.
    pub fn is_emptying(&self) -> bool {
        matches!(self.state, Standing::Vacant | Standing::Barred) && self.offer.is_none()
    }

    /// Whether nothing is left to do for its peer.
    pub fn is_unused(&self) -> bool {
        self.is_emptying() && self.leaving.is_none() && self.goodbye.is_none()
    }
}
