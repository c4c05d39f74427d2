//! Joining, leaving, and what is known of the link and the server's clock.

use crate::time::{MILLISECOND, Micros, Rtt, SECOND, SendTimes};
use crate::wire::{Control, GOODBYES, Hello, Tag, Terms, Welcome};
use crate::{Disconnect, Player, Random};

const HELLO_EVERY: Micros = 100 * MILLISECOND;
/// After a welcome, state is awaited for this long, a send interval and three round trips before starting over.
const FIRST_STATE_WITHIN: Micros = SECOND;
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

pub(super) struct Connection {
    pub status: Status,
    /// The server's answer, from when it comes until the connection ends.
    pub session: Option<Welcome>,
    pub nonce: u32,
    last_tag: Tag,
    repeat: u8,
    next_hello: Micros,
    goodbyes: u8,
    /// When the attempt began, or the server was last heard.
    pub last_heard: Option<Micros>,
    pub sent: SendTimes<256>,
    pub rtt: Rtt,
    /// The server's time less ours.
    pub clock_offset: Option<Micros>,
}

impl Connection {
    pub fn new() -> Self {
        Self {
            status: Status::Connecting,
            session: None,
            nonce: 0,
            last_tag: Tag::NONE,
            repeat: 0,
            next_hello: Micros::MIN,
            goodbyes: 0,
            last_heard: None,
            sent: SendTimes::new(),
            rtt: Rtt::new(),
            clock_offset: None,
        }
    }

    pub fn restart(&mut self) {
        *self = Self { nonce: self.nonce, last_tag: self.last_tag, ..Self::new() };
    }

    pub fn end(&mut self, reason: Disconnect, says_goodbye: bool) {
        if !matches!(self.status, Status::Disconnected(_)) {
            self.goodbyes = if self.session.take().is_some() && says_goodbye { GOODBYES } else { 0 };
            self.status = Status::Disconnected(reason);
        }
    }

    pub fn update(&mut self, now: Micros, timeout: Micros, send_interval: Micros) {
        let silence = now - self.last_heard.unwrap_or(now);
        let patience = FIRST_STATE_WITHIN + send_interval + 3 * self.rtt.smoothed().unwrap_or(0);
        if silence >= timeout {
            self.end(Disconnect::TimedOut, true);
        } else if self.status == Status::Connecting && self.session.is_some() && silence >= patience {
            self.restart();
        }
        if self.last_heard.is_none() {
            self.nonce = Random::new(self.nonce.into()).fork(now as u64).next_u64() as u32;
            self.last_heard = Some(now);
        }
    }

    pub fn is_asking(&self) -> bool {
        self.status == Status::Connecting && self.session.is_none() && self.last_heard.is_some()
    }

    pub fn welcome(&mut self, now: Micros, welcome: Welcome, sent: Micros) {
        (self.session, self.last_tag, self.last_heard) = (Some(welcome), welcome.tag, Some(now));
        self.sent = SendTimes::new();
        self.measure(now, now - sent, welcome.held, welcome.arrived + welcome.held);
    }

    /// Takes a round trip whose answer left the server at its time `answered`.
    pub fn measure(&mut self, now: Micros, round_trip: Micros, held: Micros, answered: Micros) {
        self.rtt.sample(now, round_trip, held);
        let offset = answered + (round_trip - held).max(0) / 2 - now;
        let near = self.clock_offset.filter(|old| (offset - old).abs() < CLOCK_JUMP);
        self.clock_offset = Some(near.map_or(offset, |old| old + (offset - old) / 8));
    }

    /// A hello or a goodbye, if one is due.
    pub fn control(&mut self, now: Micros, schema: u64, terms: Terms) -> Option<Control> {
        if self.goodbyes > 0 {
            self.goodbyes -= 1;
            return Some(Control::Goodbye { tag: self.last_tag, reason: Disconnect::Left });
        }
        (self.is_asking() && now >= self.next_hello).then(|| {
            (self.repeat, self.next_hello) = (self.repeat.wrapping_add(1), now + HELLO_EVERY);
            self.sent.sent(self.repeat.into(), now);
            Control::Hello(Hello {
                nonce: self.nonce,
                repeat: self.repeat,
                schema,
                old_tag: self.last_tag,
                terms,
            })
        })
    }
}
