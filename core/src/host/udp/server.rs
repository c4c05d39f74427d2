use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::prelude::rust_2024::*;

use super::UdpError;
use super::endpoint::{Endpoint, MAX_BACKLOG, packet_buffer, resolve};
use crate::secure::{Identity, Key, SecureConfig, SecureDrops, entropy, unix_time};
use crate::time::Micros;
use crate::transport::peers::{Arrival, Peers};
use crate::{Error, Game, Peer, Server};

/// A server's socket.
pub struct ServerSocket {
    endpoint: Endpoint,
    buffer: Vec<u8>,
    peers: Peers,
    /// Each peer, and until when it may go without a seat.
    deadlines: HashMap<Peer, Micros>,
}

impl ServerSocket {
    /// Listens on loopback, for clients on this machine, with no set-up. Port 0 takes any free
    /// port.
    pub fn bind(address: impl ToSocketAddrs) -> Result<Self, UdpError> {
        Self::bind_secure(
            address,
            &SecureConfig::new(Key::LOOPBACK, &[]).sessions(1024),
        )
    }

    /// Listens for holders of tokens. A token may name the address that it binds, or one in
    /// `config`; to bind `0.0.0.0` or `::`, give there the one that players use. Allow two sessions
    /// for each player.
    pub fn bind_secure(
        address: impl ToSocketAddrs,
        config: &SecureConfig,
    ) -> Result<Self, UdpError> {
        let address = resolve(address)?;
        config.check_binding(address.ip())?;
        let endpoint = Endpoint::bind(address)?;
        let addresses = [config.addresses, &[own_address(&endpoint.socket)?]].concat();
        Ok(Self::new(
            endpoint,
            Peers::secure(
                &SecureConfig {
                    addresses: &addresses,
                    ..*config
                },
                entropy()?,
            )?,
        ))
    }

    /// Listens for anybody. Whoever can see or forge packets can then read them, or pose as a
    /// player.
    pub fn bind_insecure(address: impl ToSocketAddrs) -> Result<Self, UdpError> {
        Ok(Self::new(
            Endpoint::bind(resolve(address)?)?,
            Peers::insecure(),
        ))
    }

    fn new(endpoint: Endpoint, peers: Peers) -> Self {
        Self {
            endpoint,
            buffer: packet_buffer(),
            peers,
            deadlines: HashMap::new(),
        }
    }

    /// Where it listens.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.endpoint.socket.local_addr()
    }

    /// Where a client on this machine reaches it.
    pub fn own_addr(&self) -> io::Result<SocketAddr> {
        own_address(&self.endpoint.socket)
    }

    /// The socket itself, for an event loop to watch.
    pub fn socket(&self) -> &UdpSocket {
        &self.endpoint.socket
    }

    /// The time on the clock that all sockets share.
    pub fn now(&self) -> Micros {
        self.endpoint.now()
    }

    /// The address of a peer that has a seat.
    pub fn address(&self, peer: Peer) -> Option<SocketAddr> {
        self.peers.address(peer)
    }

    /// What a peer's token said of them.
    pub fn identity(&self, peer: Peer) -> Option<Identity<'_>> {
        self.peers.identity(peer)
    }

    /// Packets that the secure layer dropped.
    pub fn drops(&self) -> SecureDrops {
        self.peers.drops().unwrap_or_default()
    }

    /// The bytes that the system grants for packets that wait to be read. It is asked for 4 MiB.
    pub fn receive_buffer(&self) -> io::Result<usize> {
        self.endpoint.receive_buffer()
    }

    /// Packets that the system would not send. They count as lost, since one bad address must not
    /// stop a match.
    pub fn failed_sends(&self) -> u64 {
        self.endpoint.failed_sends()
    }

    /// Takes packets until the next tick is due, runs it, and sends what comes of it.
    pub fn tick(&mut self, server: &mut Server, game: &mut impl Game) -> Result<(), UdpError> {
        self.wait(server, server.next_tick_at().unwrap_or(0))?;
        let stepped = server.update(self.now(), game);
        self.flush(server)?;
        Ok(stepped?)
    }

    /// Takes packets until `deadline`. With one that has passed, it takes those that wait.
    pub fn wait(&mut self, server: &mut Server, deadline: Micros) -> Result<(), UdpError> {
        let mut backlog = 0;
        while backlog < MAX_BACKLOG {
            if let Some((now, from, packet)) = self.endpoint.receive(deadline, &mut self.buffer)? {
                backlog += usize::from(now >= deadline);
                self.peers
                    .check(server.config().packet_limit, server.config().players)?;
                let send = |to, packet: &[u8]| self.endpoint.send(to, packet);
                let Some(Arrival {
                    peer,
                    is_new,
                    former,
                    payload,
                    has_left,
                }) = self.peers.receive(now, unix_time(), from, packet, send)
                else {
                    continue;
                };
                if is_new {
                    let peer = former.map_or(peer, |former| {
                        succeed(&mut self.peers, server, former, peer)
                    });
                    self.deadlines
                        .insert(peer, now.saturating_add(server.config().timeout));
                } else if has_left {
                    server.peer_left(peer);
                }
                if let Some(payload) = payload {
                    if let Some(identity) = self.peers.identity(peer) {
                        server.identify(peer, &identity.client_id.to_le_bytes());
                    }
                    let is_stranger = server.player(peer).is_none();
                    server.receive(now, peer, payload)?;
                    if is_stranger {
                        self.answer_stranger(server, peer)?;
                    }
                    if server.player(peer).is_some() {
                        self.deadlines.insert(peer, Micros::MIN);
                    }
                }
            } else if self.now() >= deadline {
                break;
            }
        }
        Ok(())
    }

    /// Sends what the server has waiting: after an update of your own, or after [`Server::close`].
    pub fn flush(&mut self, server: &mut Server) -> Result<(), UdpError> {
        let sent = self.send_waiting(server);
        self.sweep(server);
        Ok(sent?)
    }

    fn send_waiting(&mut self, server: &mut Server) -> Result<(), Error> {
        let mut first_error = Ok(());
        while let Some(polled) = server.poll_packet(&mut self.buffer).transpose() {
            match polled {
                Ok((peer, packet)) => {
                    self.peers
                        .send(self.endpoint.now(), peer, packet, |to, packet| {
                            self.endpoint.send(to, packet)
                        })?
                }
                Err(error @ Error::PredictedTooLarge { .. }) => {
                    first_error = first_error.and(Err(error))
                }
                Err(error) => return Err(error),
            }
        }
        first_error
    }

    /// Sends the answer at once, since the server can hold only a few for peers that have no seat.
    fn answer_stranger(&mut self, server: &mut Server, peer: Peer) -> Result<(), Error> {
        self.send_waiting(server)?;
        if !self.peers.keeps_strangers() && server.player(peer).is_none() {
            self.peers.remove(peer, |_, _| {});
            self.deadlines.remove(&peer);
        }
        Ok(())
    }

    /// Forgets peers that have no seat. A session ends with its seat, so a kick lasts until a new
    /// token.
    fn sweep(&mut self, server: &Server) {
        let now = self.now();
        let send = |to, packet: &[u8]| self.endpoint.send(to, packet);
        self.peers.update(now, send);
        self.deadlines.retain(|&peer, deadline| {
            let Some(player) = server.player(peer) else {
                let may_wait = now < *deadline;
                if !may_wait {
                    self.peers.remove(peer, send);
                }
                return may_wait;
            };
            if server.world().is_ready(player) == Ok(false) {
                self.peers.excuse(now, peer);
            }
            true
        });
    }
}

/// A client id has one seat: a held one goes to the `new` peer, and any other is given up. Returns
/// the number that the new peer goes by.
fn succeed(peers: &mut Peers, server: &mut Server, former: Peer, new: Peer) -> Peer {
    if server.config().hold_seat > 0 && server.player(former).is_some() {
        peers.resume(former, new);
        former
    } else {
        server.peer_left(former);
        new
    }
}

fn own_address(socket: &UdpSocket) -> io::Result<SocketAddr> {
    let mut address = socket.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    Ok(address)
}
