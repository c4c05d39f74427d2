//! The engine on UDP sockets and the system's clock. Packets are neither encrypted nor authenticated.
//!
//! ```no_run
//! # use foretick::{Client, Error, Game, Server, udp};
//! fn serve(mut server: Server, mut game: impl Game) -> Result<(), udp::UdpError> {
//!     let mut socket = udp::ServerSocket::bind("127.0.0.1:7777")?;
//!     loop {
//!         socket.tick(&mut server, &mut game)?;
//!     }
//! }
//!
//! fn play(mut client: Client, mut game: impl Game) -> Result<(), udp::UdpError> {
//!     let mut socket = udp::ClientSocket::connect("127.0.0.1:7777")?;
//!     loop {
//!         socket.wait(&mut client, socket.now() + 16_667)?;
//!         socket.update(&mut client, &mut game)?;
//!     }
//! }
//! ```

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::prelude::rust_2024::*;
use std::time::{Duration, Instant};
use std::{fmt, vec};

use crate::sim::{Link, LinkProfile};
use crate::time::Micros;
use crate::wire::PACKET_LIMITS;
use crate::{Client, Error, Game, Peer, Server};

/// Once a deadline has passed, at most this many waiting packets are read, so a flood cannot stop the ticks.
const MAX_BACKLOG: usize = 4096;

/// A failure of the socket, or of the engine or the game.
#[derive(Debug)]
#[non_exhaustive]
pub enum UdpError {
    /// From the operating system.
    Io(io::Error),
    /// From the engine or the game's step.
    Engine(Error),
}

impl fmt::Display for UdpError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::Engine(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for UdpError {}

impl From<io::Error> for UdpError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for UdpError {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

/// A socket with a clock that starts when it is opened.
struct Endpoint {
    socket: UdpSocket,
    opened: Instant,
    buffer: Vec<u8>,
}

impl Endpoint {
    fn new(socket: UdpSocket) -> Self {
        // One byte more than any limit, so that an oversized packet is seen as such and not cut to fit.
        Self { socket, opened: Instant::now(), buffer: vec![0; PACKET_LIMITS.end() + 1] }
    }

    fn now(&self) -> Micros {
        self.opened.elapsed().as_micros() as Micros
    }

    /// Waits for a packet until `deadline`, and gives its arrival, sender and bytes.
    fn receive(&mut self, deadline: Micros) -> io::Result<Option<(Micros, SocketAddr, &[u8])>> {
        let wait = deadline.saturating_sub(self.now());
        self.socket.set_nonblocking(wait <= 0)?;
        self.socket.set_read_timeout(Some(Duration::from_micros(wait.max(1) as u64)))?;
        match self.socket.recv_from(&mut self.buffer) {
            Ok((len, from)) => Ok(Some((self.now(), from, &self.buffer[..len]))),
            // A closed port at the other end is for the timeout to deal with.
            Err(error) if is_passing(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

fn is_passing(error: &io::Error) -> bool {
    use ErrorKind::{
        ConnectionRefused, ConnectionReset, HostUnreachable, Interrupted, NetworkDown, NetworkUnreachable,
        TimedOut, WouldBlock,
    };
    matches!(
        error.kind(),
        WouldBlock
            | TimedOut
            | Interrupted
            | ConnectionRefused
            | ConnectionReset
            | HostUnreachable
            | NetworkDown
            | NetworkUnreachable
    )
}

/// A server's socket.
pub struct ServerSocket {
    endpoint: Endpoint,
    peers: HashMap<SocketAddr, Peer>,
    addresses: HashMap<Peer, SocketAddr>,
    next_peer: u64,
    failed_sends: u64,
}

impl ServerSocket {
    /// Listens at `address`. Port 0 takes any free port.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let endpoint = Endpoint::new(UdpSocket::bind(address)?);
        Ok(Self { endpoint, peers: HashMap::new(), addresses: HashMap::new(), next_peer: 0, failed_sends: 0 })
    }

    /// Where it listens.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.endpoint.socket.local_addr()
    }

    /// The address of a peer that has a seat.
    pub fn address(&self, peer: Peer) -> Option<SocketAddr> {
        self.addresses.get(&peer).copied()
    }

    /// Packets that the system would not send. They count as lost, since one bad address must not stop a match.
    pub fn failed_sends(&self) -> u64 {
        self.failed_sends
    }

    /// Takes packets until the next tick is due, runs it, and sends what comes of it.
    pub fn tick(&mut self, server: &mut Server, game: &mut impl Game) -> Result<(), UdpError> {
        let (deadline, mut backlog) = (server.next_tick_at().unwrap_or(0), 0);
        while backlog < MAX_BACKLOG {
            if let Some((now, from, packet)) = self.endpoint.receive(deadline)? {
                let known = self.peers.get(&from).copied();
                let peer = known.unwrap_or(Peer(self.next_peer));
                server.receive(now, peer, packet)?;
                backlog += usize::from(now >= deadline);
                if known.is_none() {
                    self.next_peer += 1;
                    self.peers.insert(from, peer);
                    self.addresses.insert(peer, from);
                    self.flush(server)?;
                    if server.player(peer).is_none() {
                        self.peers.remove(&from);
                        self.addresses.remove(&peer);
                    }
                }
            } else if self.endpoint.now() >= deadline {
                break;
            }
        }
        let stepped = server.update(self.endpoint.now(), game);
        self.flush(server)?;
        self.peers.retain(|_, peer| server.player(*peer).is_some());
        self.addresses.retain(|peer, _| server.player(*peer).is_some());
        Ok(stepped?)
    }

    /// Sends what the server has waiting, as after [`Server::close`].
    pub fn flush(&mut self, server: &mut Server) -> Result<(), UdpError> {
        let mut first_error = Ok(());
        while let Some(polled) = server.poll_packet(&mut self.endpoint.buffer).transpose() {
            match polled {
                Ok((peer, packet)) => {
                    let sent = self
                        .addresses
                        .get(&peer)
                        .map(|address| self.endpoint.socket.send_to(packet, address));
                    self.failed_sends += u64::from(!matches!(sent, Some(Ok(_))));
                }
                Err(error @ Error::PredictedTooLarge { .. }) => first_error = first_error.and(Err(error)),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(first_error?)
    }
}

/// A client's socket.
pub struct ClientSocket {
    endpoint: Endpoint,
    up: Link,
    down: Link,
}

impl ClientSocket {
    /// Opens a socket towards the server at `address`.
    pub fn connect(address: impl ToSocketAddrs) -> Result<Self, UdpError> {
        let server = address
            .to_socket_addrs()?
            .next()
            .ok_or_else(|| io::Error::other("the server's name has no address"))?;
        let local = match server {
            _ if server.ip().is_loopback() => server.ip(),
            SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((local, 0))?;
        socket.connect(server)?;
        let link = Link::new(LinkProfile::PERFECT, 0)?;
        Ok(Self { endpoint: Endpoint::new(socket), up: link.clone(), down: link })
    }

    /// Puts a simulated bad link in front of the real one, to feel the game as a distant player would.
    pub fn behind(self, profile: LinkProfile, seed: u64) -> Result<Self, UdpError> {
        Ok(Self { up: Link::new(profile.clone(), seed)?, down: Link::new(profile, !seed)?, ..self })
    }

    /// The time on this socket's clock.
    pub fn now(&self) -> Micros {
        self.endpoint.now()
    }

    /// Carries packets until `deadline`. Waiting here, and not in a sleep, gives exact arrival times.
    pub fn wait(&mut self, client: &mut Client, deadline: Micros) -> Result<(), UdpError> {
        let mut backlog = 0;
        loop {
            self.send_due()?;
            let wake = self.up.next_arrival().map_or(deadline, |due| due.min(deadline));
            let received = self.endpoint.receive(wake)?.map(|(now, _, packet)| self.down.send(now, packet));
            let now = self.now();
            while let Some((arrival, packet)) = self.down.receive(now) {
                client.receive(arrival, packet)?;
            }
            backlog += usize::from(now >= deadline);
            if now >= deadline && (received.is_none() || backlog >= MAX_BACKLOG) {
                return Ok(());
            }
        }
    }

    /// Takes the packets that wait, runs the client's frame, and sends what comes of it.
    pub fn update(&mut self, client: &mut Client, game: &mut impl Game) -> Result<(), UdpError> {
        self.wait(client, 0)?;
        let stepped = client.update(self.now(), game);
        self.flush(client)?;
        Ok(stepped?)
    }

    /// Sends what the client has waiting, as after [`Client::close`].
    pub fn flush(&mut self, client: &mut Client) -> Result<(), UdpError> {
        let now = self.now();
        while let Some(packet) = client.poll_packet(&mut self.endpoint.buffer)? {
            self.up.send(now, packet);
        }
        self.send_due()
    }

    fn send_due(&mut self) -> Result<(), UdpError> {
        let now = self.now();
        while let Some((_, packet)) = self.up.receive(now) {
            self.endpoint
                .socket
                .send(packet)
                .map(drop)
                .or_else(|error| if is_passing(&error) { Ok(()) } else { Err(error) })?;
        }
        Ok(())
    }
}
