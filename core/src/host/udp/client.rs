use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};
use std::prelude::rust_2024::*;

use super::UdpError;
use super::endpoint::{Endpoint, MAX_BACKLOG, packet_buffer, resolve};
use crate::secure::{
    Key, SecureClient, SecureDrops, SecureStatus, Token, TokenConfig, entropy, unix_time,
};
use crate::sim::{Link, LinkProfile};
use crate::time::Micros;
use crate::{Client, Error, Game, SessionEnd, Status};

/// A client's socket. Dropping it ends its session.
pub struct ClientSocket {
    endpoint: Endpoint,
    buffer: Vec<u8>,
    server: SocketAddr,
    session: Option<Box<SecureClient>>,
    /// With the key at hand, a session that ends is followed by another.
    key: Option<Key>,
    /// In the tokens that it makes with that. A server that holds a seat knows the player by it.
    client_id: u64,
    up: Link,
    down: Link,
}

impl ClientSocket {
    /// Joins a server on loopback that has no key of its own.
    pub fn connect(address: impl ToSocketAddrs) -> Result<Self, UdpError> {
        let server = resolve(address)?;
        Error::require(
            server.ip().is_loopback(),
            "a server beyond loopback",
            "joined with a token, with its key, or as insecure",
        )?;
        Self::connect_with_key(server, Key::LOOPBACK)
    }

    /// Joins one of a token's servers. When that session ends, joining again takes a new token and
    /// socket.
    pub fn connect_secure(token: &Token) -> Result<Self, UdpError> {
        let mut socket = Self::open(&token.servers().collect::<Vec<_>>())?;
        socket.session = Some(Box::new(SecureClient::new(token, socket.now(), entropy()?)));
        Ok(socket)
    }

    /// Joins with tokens of its own making: for bots and tools, since players must not have the
    /// key.
    pub fn connect_with_key(address: impl ToSocketAddrs, key: Key) -> Result<Self, UdpError> {
        let mut socket = Self::open(&[resolve(address)?])?;
        socket.key = Some(key);
        socket.begin_session(&key)?;
        Ok(socket)
    }

    /// Joins a server that was bound as insecure.
    pub fn connect_insecure(address: impl ToSocketAddrs) -> Result<Self, UdpError> {
        Self::open(&[resolve(address)?])
    }

    fn open(servers: &[SocketAddr]) -> Result<Self, UdpError> {
        let endpoint = Endpoint::towards(servers)?;
        let link = Link::new(LinkProfile::PERFECT, 0)?;
        Ok(Self {
            endpoint,
            buffer: packet_buffer(),
            server: servers[0],
            session: None,
            key: None,
            client_id: bytemuck::pod_read_unaligned(&entropy()?[..8]),
            up: link.clone(),
            down: link,
        })
    }

    fn begin_session(&mut self, key: &Key) -> Result<(), UdpError> {
        let servers = [self.server];
        let token = Token::new(
            key,
            &TokenConfig::new(self.client_id, &servers),
            unix_time(),
            entropy()?,
        )?;
        self.session = Some(Box::new(SecureClient::new(&token, self.now(), entropy()?)));
        Ok(())
    }

    /// Puts a simulated bad link in front of the real one, to feel the game as a distant player
    /// would.
    pub fn behind(mut self, profile: LinkProfile, seed: u64) -> Result<Self, UdpError> {
        self.up = Link::new(profile.clone(), seed)?;
        self.down = Link::new(profile, !seed)?;
        Ok(self)
    }

    /// The time on the clock that all sockets share.
    pub fn now(&self) -> Micros {
        self.endpoint.now()
    }

    /// The socket itself, for an event loop to watch.
    pub fn socket(&self) -> &UdpSocket {
        &self.endpoint.socket
    }

    /// Packets that the secure layer dropped in this session.
    pub fn drops(&self) -> SecureDrops {
        self.session
            .as_ref()
            .map(|session| session.drops())
            .unwrap_or_default()
    }

    /// Takes the packets that wait, runs the client's frame, and sends what comes of it.
    pub fn update(&mut self, client: &mut Client, game: &mut impl Game) -> Result<(), UdpError> {
        self.wait(client, 0)?;
        let stepped = client.update(self.now(), game);
        self.flush(client)?;
        Ok(stepped?)
    }

    /// Carries packets until `deadline`. Waiting here, and not in a sleep, gives exact arrival
    /// times.
    pub fn wait(&mut self, client: &mut Client, deadline: Micros) -> Result<(), UdpError> {
        self.carry(deadline, |arrival, packet| {
            Ok(client.receive(arrival, packet)?)
        })?;
        // The session's own timeout can tell why a handshake fails, and may have more servers to
        // try.
        if self
            .session
            .as_ref()
            .is_some_and(|session| session.status() != SecureStatus::Connected)
        {
            client.keep_waiting(self.now());
        }
        Ok(())
    }

    /// Sends what the client has waiting: after an update of your own, or after [`Client::close`].
    pub fn flush(&mut self, client: &mut Client) -> Result<(), UdpError> {
        let mut buffer = core::mem::take(&mut self.buffer);
        let mut send_all = || {
            while let Some(packet) = client.poll_packet(&mut buffer)? {
                // A client that has left the match needs no session for its goodbyes.
                if !matches!(
                    (client.status(), self.end()),
                    (Status::Disconnected(_), Some(_))
                ) {
                    self.send(packet)?;
                }
            }
            Ok(())
        };
        let sent = send_all();
        self.buffer = buffer;
        sent
    }

    /// Sends one packet, for a relay that has no [`Client`] of its own. It fails if no session can
    /// be had.
    pub fn send(&mut self, packet: &[u8]) -> Result<(), UdpError> {
        if let Some(cause) = self.end() {
            self.begin_session(&self.key.ok_or(Error::Session(cause))?)?;
            if !matches!(cause, SessionEnd::TimedOut | SessionEnd::Closed) {
                return Err(Error::Session(cause).into());
            }
        }
        self.up.send(self.now(), packet);
        self.send_due()
    }

    /// Carries packets until `deadline`, and hands each that arrives to `take`, with when it did.
    pub fn carry(
        &mut self,
        deadline: Micros,
        mut take: impl FnMut(Micros, &[u8]) -> Result<(), UdpError>,
    ) -> Result<(), UdpError> {
        let mut backlog = 0;
        loop {
            self.send_due()?;
            let wake = [self.up.next_arrival(), self.down.next_arrival()]
                .into_iter()
                .flatten()
                .fold(deadline, Micros::min);
            let received =
                self.endpoint
                    .receive(wake, &mut self.buffer)?
                    .map(|(now, from, packet)| {
                        let payload = match &mut self.session {
                            Some(session) => session.receive(now, from, packet),
                            None => (from == self.server).then_some(&*packet),
                        };
                        payload.map(|payload| self.down.send(now, payload))
                    });
            let now = self.now();
            while let Some((arrival, packet)) = self.down.receive(now) {
                take(arrival, packet)?;
            }
            backlog += usize::from(now >= deadline);
            if now >= deadline && (received.is_none() || backlog >= MAX_BACKLOG) {
                return Ok(());
            }
        }
    }

    /// Why the session is over, once all that it brought has crossed the simulated link.
    fn end(&self) -> Option<SessionEnd> {
        match self.session.as_ref()?.status() {
            SecureStatus::Ended(cause) if self.down.next_arrival().is_none() => Some(cause),
            _ => None,
        }
    }

    fn send_due(&mut self) -> Result<(), UdpError> {
        let now = self.now();
        let send = |to, packet: &[u8]| self.endpoint.send(to, packet);
        while let Some((_, packet)) = self.up.receive(now) {
            match &mut self.session {
                Some(session) => session.send(now, packet, send)?,
                None => send(self.server, packet),
            }
        }
        self.session
            .iter_mut()
            .for_each(|session| session.update(now, send));
        Ok(())
    }
}

impl Drop for ClientSocket {
    fn drop(&mut self) {
        self.session
            .iter_mut()
            .for_each(|session| session.close(|to, packet| self.endpoint.send(to, packet)));
    }
}

impl crate::Client<'_> {
    /// Puts off the timeout of a join, while the transport is itself still connecting.
    fn keep_waiting(&mut self, now: Micros) {
        let now = self.timeline.to_engine(now);
        self.observe(crate::client::observer::Happening::KeepWaiting(now));
        self.connection.keep_waiting(now);
    }
}
