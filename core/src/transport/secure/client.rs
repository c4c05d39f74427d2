//! The client's side: it tries a token's servers in turn, and keeps one session.

use core::net::SocketAddr;

use super::constants::stall_since;
use super::key::Secrets;
use super::moving::is_probe;
use super::packet::{CHALLENGE_BYTES, Kind, Sealed, Sealer, check_payload};
use super::replay::Seen;
use super::token::{Public, Token};
use super::{DISCONNECTS, Dropped, REPEAT_EVERY, SecureDrops};
use crate::time::{Micros, bounded};
use crate::{Error, SessionEnd};

/// Where a [`SecureClient`] stands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SecureStatus {
    /// The handshake is under way, and payloads are dropped.
    Connecting,
    /// Payloads pass.
    Connected,
    /// It is over. To join again takes a new token.
    Ended(SessionEnd),
}

/// One session with a server. Each call hands the packets that it makes to `send`.
pub struct SecureClient {
    token: Public,
    /// Which of the token's servers is being tried.
    server: usize,
    status: SecureStatus,
    challenge: Option<[u8; CHALLENGE_BYTES]>,
    up: Sealer,
    seen: Seen,
    began: Micros,
    last_heard: Micros,
    next_send: Micros,
    last_update: Option<Micros>,
    /// What the server's last keep-alive held. It is sent back, which proves a new address.
    echo: [u8; 8],
    owes_echo: bool,
    drops: SecureDrops,
}

impl SecureClient {
    /// Begins to join at `now`.
    pub fn new(token: &Token, now: Micros, entropy: [u8; 32]) -> Self {
        let token = token.public();
        let now = bounded(now);
        let sequence = Secrets::new(entropy).first_sequence();
        Self {
            up: Sealer {
                key: token.terms.up,
                protocol_id: token.protocol_id,
                sequence,
            },
            token,
            server: 0,
            status: SecureStatus::Connecting,
            challenge: None,
            seen: Seen::default(),
            began: now,
            last_heard: now,
            next_send: now,
            last_update: None,
            echo: [0; 8],
            owes_echo: false,
            drops: SecureDrops::default(),
        }
    }

    /// Where it stands.
    pub fn status(&self) -> SecureStatus {
        self.status
    }

    /// The server that it is trying, or has joined.
    pub fn server(&self) -> SocketAddr {
        self.token.terms.servers[self.server]
    }

    /// What it has dropped.
    pub fn drops(&self) -> SecureDrops {
        self.drops
    }

    /// Takes a packet that arrived at `now`, decrypts it in place, and returns its payload if it
    /// has one. A bad one changes nothing and is counted.
    pub fn receive<'p>(
        &mut self,
        now: Micros,
        from: SocketAddr,
        packet: &'p mut [u8],
    ) -> Option<&'p [u8]> {
        let is_from_server = (from.ip().to_canonical(), from.port())
            == (self.server().ip().to_canonical(), self.server().port());
        let taken = match (Sealed::read(packet), self.status) {
            (None, _) => Err(Dropped::Malformed),
            (Some(sealed), SecureStatus::Connecting) if is_from_server => {
                self.take_handshake(bounded(now), sealed).map(|()| None)
            }
            (Some(sealed), SecureStatus::Connected) if is_from_server => {
                self.take_traffic(bounded(now), sealed)
            }
            _ => Err(Dropped::Foreign),
        };
        taken.map_err(|cause| self.drops.count(cause)).ok()?
    }

    /// Sends a payload. Unless it is connected, that is lost like any packet.
    pub fn send(
        &mut self,
        now: Micros,
        payload: &[u8],
        send: impl FnOnce(SocketAddr, &[u8]),
    ) -> Result<(), Error> {
        check_payload(payload)?;
        if self.status == SecureStatus::Connected {
            self.next_send = bounded(now) + REPEAT_EVERY;
            self.seal(Kind::Payload, payload, send);
        }
        Ok(())
    }

    /// Goes on with the handshake, keeps a quiet session alive, and gives up on a silent server.
    /// Call it ten times a second or more.
    pub fn update(&mut self, now: Micros, send: impl FnOnce(SocketAddr, &[u8])) {
        let now = bounded(now);
        self.last_heard = now.min(self.last_heard + stall_since(&mut self.last_update, now));
        let is_silent = now - self.last_heard >= self.token.terms.timeout;
        match self.status {
            SecureStatus::Connecting if now - self.began >= self.token.valid_for => {
                self.status = SecureStatus::Ended(SessionEnd::TokenExpired);
            }
            SecureStatus::Connecting if is_silent => {
                self.try_next_server(now, SessionEnd::NoAnswer)
            }
            SecureStatus::Connected if is_silent => {
                self.status = SecureStatus::Ended(SessionEnd::TimedOut)
            }
            _ => {}
        }
        if !core::mem::take(&mut self.owes_echo) && now < self.next_send {
            return;
        }
        self.next_send = now + REPEAT_EVERY;
        match (self.status, self.challenge) {
            (SecureStatus::Connecting, None) => send(self.server(), &self.token.request),
            (SecureStatus::Connecting, Some(challenge)) => {
                self.seal(Kind::Response, &challenge, send)
            }
            (SecureStatus::Connected, _) => self.seal(Kind::KeepAlive, &{ self.echo }, send),
            (SecureStatus::Ended(_), _) => {}
        }
    }

    /// Ends the session, and tells the server.
    pub fn close(&mut self, mut send: impl FnMut(SocketAddr, &[u8])) {
        if !matches!(self.status, SecureStatus::Ended(_)) {
            // Once the challenge is answered, the server may have a session that this side has not
            // heard of.
            let copies = if self.challenge.is_some() {
                DISCONNECTS
            } else {
                0
            };
            (0..copies).for_each(|_| self.seal(Kind::Disconnect, &[], &mut send));
            self.status = SecureStatus::Ended(SessionEnd::Closed);
        }
    }

    fn take_handshake(&mut self, now: Micros, sealed: Sealed) -> Result<(), Dropped> {
        let kind = sealed.kind;
        let sequence = sealed.sequence;
        let open = || sealed.open(&self.token.terms.down, self.token.protocol_id);
        match (kind, self.challenge.is_some()) {
            (Kind::Denied, _) => open().map(|_| self.try_next_server(now, SessionEnd::Denied))?,
            (Kind::Challenge, false) => {
                (self.challenge, self.next_send) = ((&*open()?).try_into().ok(), now)
            }
            (Kind::KeepAlive, true) => {
                open()?;
                (self.status, self.seen) = (SecureStatus::Connected, Seen::starting_at(sequence));
            }
            _ => return Err(Dropped::Foreign),
        }
        self.last_heard = now;
        Ok(())
    }

    fn take_traffic<'p>(
        &mut self,
        now: Micros,
        sealed: Sealed<'p>,
    ) -> Result<Option<&'p [u8]>, Dropped> {
        let kind = sealed.kind;
        let body = sealed.open_in_session(
            &self.token.terms.down,
            self.token.protocol_id,
            &mut self.seen,
        )?;
        self.last_heard = now;
        if kind == Kind::KeepAlive {
            self.echo.copy_from_slice(body);
            self.owes_echo = is_probe(body);
        }
        if kind == Kind::Disconnect {
            self.status = SecureStatus::Ended(SessionEnd::Closed);
        }
        Ok((kind == Kind::Payload).then_some(body))
    }

    fn try_next_server(&mut self, now: Micros, cause: SessionEnd) {
        if self.server + 1 == self.token.terms.servers.len() {
            self.status = SecureStatus::Ended(cause);
        } else {
            (self.server, self.challenge, self.last_heard, self.next_send) =
                (self.server + 1, None, now, now);
        }
    }

    fn seal(&mut self, kind: Kind, body: &[u8], send: impl FnOnce(SocketAddr, &[u8])) {
        let server = self.server();
        self.up.send(kind, body, |packet| send(server, packet));
    }
}
