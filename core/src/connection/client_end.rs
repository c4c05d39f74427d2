//! Joining, leaving, and what is known of the link and the server's clock.

use super::uplink::Uplink;
use super::{Dropped, check_fit};
use crate::checkpoint::kept;
use crate::log::log;
use crate::schema::Layout;
use crate::time::{MILLISECOND, Micros, Rtt, SECOND, SendInterval, duration_of};
use crate::wire::{
    Control, Ends, GOODBYES, Hello, LAST_MESSAGES_WITHIN, Limits, MessageLimit, PressTimeout,
    Reader, Tag, Welcome,
};
use crate::{Disconnect, Player, Random};

const HELLO_EVERY: Micros = 100 * MILLISECOND;
/// After a welcome, state is awaited for this long, a send interval and three round trips before
/// starting over.
const FIRST_STATE_WITHIN: Micros = SECOND;
/// A server that has just said why it ended a session answers the inputs still in flight with
/// `Forgotten`. That waits this long, in case it has overtaken the true reason.
const TRUE_REASON_WITHIN: Micros = 250 * MILLISECOND;
/// An estimate of the server's time that is this far out is replaced, not smoothed.
const CLOCK_JUMP: Micros = 500 * MILLISECOND;

/// Where a client stands with its server.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Status {
    /// It is joining, and has no state yet.
    Connecting,
    /// It is in the match as this player.
    Connected(Player),
    /// It is out of the match until [`reconnect`](crate::Client::reconnect).
    Disconnected(Disconnect),
}

#[derive(Clone, Copy)]
enum State {
    /// It has had no update, and so knows no time.
    Starting,
    /// It repeats its hello until the server answers.
    Asking {
        next_hello: Micros,
    },
    /// It sends inputs, and waits for the first snapshot.
    Welcomed(Welcome),
    Playing(Welcome),
    /// It has so many goodbyes still to send.
    Ended {
        reason: Disconnect,
        goodbyes: u8,
    },
}

/// A goodbye that may have overtaken something.
#[derive(Clone, Copy)]
struct Parting {
    reason: Disconnect,
    after: Option<Ends>,
    came: Micros,
}

pub(crate) struct ClientEnd {
    state: State,
    /// Names this attempt to join.
    nonce: u32,
    /// Counts its hellos.
    repeat: u8,
    /// The tag of the present or the last session.
    last_tag: Tag,
    /// When the attempt began, or the server was last heard.
    last_heard: Micros,
    /// For how long earlier tries at this join waited for a first snapshot.
    waited: Micros,
    parting: Option<Parting>,
    pub rtt: Rtt,
    /// The server's time less ours.
    pub clock_offset: Option<Micros>,
    /// The server's [`Era`](super::Era), as last heard.
    pub era: bool,
}

impl ClientEnd {
    pub fn new() -> Self {
        Self {
            state: State::Starting,
            nonce: 0,
            repeat: 0,
            last_tag: Tag::NONE,
            last_heard: 0,
            waited: 0,
            parting: None,
            rtt: Rtt::new(),
            clock_offset: None,
            era: false,
        }
    }

    pub fn status(&self) -> Status {
        match self.state {
            State::Starting | State::Asking { .. } | State::Welcomed(_) => Status::Connecting,
            State::Playing(session) => Status::Connected(session.player),
            State::Ended { reason, .. } => Status::Disconnected(reason),
        }
    }

    /// The server's answer, from when it comes until the connection ends.
    pub fn session(&self) -> Option<&Welcome> {
        if let State::Welcomed(session) | State::Playing(session) = &self.state {
            Some(session)
        } else {
            None
        }
    }

    pub fn has_tag(&self, tag: Tag) -> bool {
        self.session().is_some_and(|session| session.tag == tag)
    }

    pub fn restart(&mut self) {
        *self = Self {
            nonce: self.nonce,
            last_tag: self.last_tag,
            ..Self::new()
        };
    }

    pub fn end(&mut self, reason: Disconnect, says_goodbye: bool) {
        if !matches!(self.state, State::Ended { .. }) {
            log!(info, "disconnected: {}", reason);
            let goodbyes = if self.session().is_some() && says_goodbye {
                GOODBYES
            } else {
                0
            };
            self.state = State::Ended { reason, goodbyes };
        }
    }

    /// Begins an attempt to join, and gives up on a server that is silent.
    #[inline(never)]
    pub fn update(&mut self, now: Micros, timeout: Micros, tick_rate: u32) {
        match self.state {
            State::Starting => {}
            State::Playing(session)
                if self.silence(now) < Micros::from(session.hold_seconds) * SECOND => {}
            _ if self.silence(now) >= timeout => self.end(Disconnect::TimedOut, true),
            State::Welcomed(session) => {
                let send_interval = duration_of(session.send_interval.ticks(), tick_rate);
                if self.silence(now)
                    >= FIRST_STATE_WITHIN + send_interval + 3 * self.rtt.smoothed().unwrap_or(0)
                {
                    let waited = self.waited + self.silence(now);
                    if waited >= timeout {
                        return self.end(Disconnect::TimedOut, true);
                    }
                    self.restart();
                    self.waited = waited;
                }
            }
            _ => {}
        }
        if let State::Starting = self.state {
            self.nonce = Random::new(self.nonce.into()).fork(now as u64).next_u64() as u32;
            self.last_heard = now;
            self.state = State::Asking { next_hello: now };
        }
    }

    /// Acts on a goodbye that was waiting, if the client `has_all_before` it or has waited long
    /// enough.
    pub fn part(&mut self, now: Micros, has_all_before: impl Fn(Ends) -> bool) {
        let Some(Parting {
            reason,
            after,
            came,
        }) = self.parting
        else {
            return;
        };
        let is_over = match after {
            Some(ends) => {
                has_all_before(ends) || now - came.max(self.last_heard) >= LAST_MESSAGES_WITHIN
            }
            None => now - came >= TRUE_REASON_WITHIN,
        };
        if is_over {
            self.end(reason, false);
        }
    }

    /// Notes that the client stood still for so long, which is not the server's silence.
    pub fn excuse(&mut self, now: Micros, stall: Micros) {
        self.last_heard = now.min(self.last_heard + stall);
    }

    pub fn server_time(&self, now: Micros) -> Option<Micros> {
        self.clock_offset.map(|offset| now + offset)
    }

    pub fn silence(&self, now: Micros) -> Micros {
        now - self.last_heard
    }

    /// Puts off the timeout of a join.
    pub fn keep_waiting(&mut self, now: Micros) {
        if let State::Asking { .. } = self.state {
            self.last_heard = now;
        }
    }

    /// For a client that only shows what it is given: it seems to be in the match as that player.
    pub fn pose_as(&mut self, player: Player) {
        self.state = State::Playing(Welcome {
            nonce: 0,
            repeat: 0,
            tag: Tag::NONE,
            player,
            arrived: 0,
            held: 0,
            seed: 0,
            send_interval: SendInterval(1),
            packet_limit: 0,
            hold_seconds: 0,
            press_timeout: PressTimeout(0),
            message_limit: MessageLimit(0),
        });
    }

    /// Notes a sound packet of the session. A snapshot's first packet completes the join.
    pub fn heard(&mut self, now: Micros, is_first_packet: bool) {
        self.last_heard = now;
        if let (State::Welcomed(session), true) = (self.state, is_first_packet) {
            self.state = State::Playing(session);
        }
    }

    /// Takes a packet that is about joining or leaving. For a welcome, returns it and when its
    /// hello left.
    #[inline(never)]
    pub fn take_control(
        &mut self,
        now: Micros,
        from: &mut Reader,
        layout: &Layout,
        packet_limit: usize,
        uplink: &Uplink,
    ) -> Result<Option<(Welcome, Micros)>, Dropped> {
        let is_asking = matches!(self.state, State::Asking { .. });
        match Control::read::<false>(from).ok_or(Dropped::Malformed)? {
            Control::Welcome(Welcome { nonce, .. }) | Control::Refusal { nonce, .. }
                if nonce != self.nonce =>
            {
                return Err(Dropped::Foreign);
            }
            Control::Welcome(_) | Control::Refusal { .. } if !is_asking => {
                return Err(Dropped::Stale);
            }
            Control::Welcome(welcome) if usize::from(welcome.packet_limit) > packet_limit => {
                return Err(Dropped::Malformed);
            }
            Control::Welcome(welcome) => {
                check_fit(&layout.compiled(), welcome.packet_limit.into())
                    .or(Err(Dropped::Malformed))?;
                let round_trip = uplink
                    .since_hello(now, welcome.repeat)
                    .ok_or(Dropped::Stale)?;
                log!(info, "welcomed as {}", welcome.player);
                self.state = State::Welcomed(welcome);
                self.last_tag = welcome.tag;
                self.last_heard = now;
                self.measure(
                    now,
                    round_trip,
                    welcome.held,
                    welcome.arrived + welcome.held,
                );
                return Ok(Some((welcome, now - round_trip)));
            }
            Control::Refusal { mut reason, .. } => {
                if let Disconnect::SchemaMismatch { client, .. } = &mut reason {
                    *client = layout.hash;
                }
                self.end(reason, false);
            }
            // A server that ends this peer's earlier session also withdraws its welcome, so ask
            // again.
            Control::Goodbye {
                tag,
                reason: Disconnect::Forgotten,
                ..
            } if self.has_tag(tag) && self.status() == Status::Connecting => {
                self.restart();
            }
            Control::Goodbye { tag, reason, after } if self.has_tag(tag) => {
                if after.is_none() && reason != Disconnect::Forgotten {
                    self.end(reason, false);
                } else if self
                    .parting
                    .is_none_or(|known| known.after.is_none() && after.is_some())
                {
                    self.parting = Some(Parting {
                        reason,
                        after,
                        came: now,
                    });
                }
            }
            _ => return Err(Dropped::Foreign),
        }
        Ok(None)
    }

    /// Takes a round trip whose answer left the server at its time `answered`.
    pub fn measure(&mut self, now: Micros, round_trip: Micros, held: Micros, answered: Micros) {
        self.rtt.sample(now, round_trip, held);
        let offset = answered + (round_trip - held).max(0) / 2 - now;
        let near = self
            .clock_offset
            .filter(|old| (offset - old).abs() < CLOCK_JUMP);
        self.clock_offset = Some(near.map_or(offset, |old| old + (offset - old) / 8));
    }

    /// A hello or a goodbye, if one is due. A goodbye may come `after` messages.
    #[inline(never)]
    pub fn next_control(
        &mut self,
        now: Micros,
        schema: u64,
        limits: Limits,
        after: Option<Ends>,
    ) -> Option<Control> {
        match &mut self.state {
            State::Ended {
                goodbyes: goodbyes @ 1..,
                ..
            } => {
                *goodbyes -= 1;
                Some(Control::Goodbye {
                    tag: self.last_tag,
                    reason: Disconnect::Left,
                    after,
                })
            }
            State::Asking { next_hello } if now >= *next_hello => {
                *next_hello = now + HELLO_EVERY;
                self.repeat = self.repeat.wrapping_add(1);
                let nonce = self.nonce;
                let repeat = self.repeat;
                Some(Control::Hello(Hello {
                    nonce,
                    repeat,
                    schema,
                    old_tag: self.last_tag,
                    limits,
                }))
            }
            _ => None,
        }
    }
}

kept! {
    struct Parting { reason, after, came in TIME }
    struct ClientEnd { state, nonce, repeat, last_tag, last_heard in TIME, waited in SPAN, parting, rtt,
        clock_offset in TIME, era
    }
}
kept!(enum Status { Connecting, Connected { 0: player }, Disconnected { 0: reason } });
kept!(enum State {
    Starting, Asking { next_hello: next }, Welcomed { 0: session }, Playing { 0: session },
    Ended { reason: reason, goodbyes: goodbyes },
});
