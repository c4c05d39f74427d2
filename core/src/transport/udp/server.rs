use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::prelude::rust_2024::*;

use super::door::Door;
use super::endpoint::{Endpoint, packet_buffer, resolve};
use super::{MAX_BACKLOG, UdpError};
use crate::secure::{Identity, Key, SecureConfig, SecureDrops, SecureServer, entropy};
use crate::time::Micros;
use crate::{Error, Game, Peer, Server};

/// A server's socket.
pub struct ServerSocket {
    endpoint: Endpoint,
    buffer: Vec<u8>,
    door: Door,
}

impl ServerSocket {
    /// Listens on loopback, for clients on this machine, with no set-up. Port 0 takes any free port.
    pub fn bind(address: impl ToSocketAddrs) -> Result<Self, UdpError> {
        Self::bind_secure(address, &SecureConfig::new(Key::LOOPBACK, &[]).sessions(1024))
    }

    /// Listens for holders of tokens. A token may name the address that it binds, or one in `config`;
    /// to bind `0.0.0.0` or `::`, give there the one that players use. Allow two sessions for each player.
    pub fn bind_secure(address: impl ToSocketAddrs, config: &SecureConfig) -> Result<Self, UdpError> {
        let address = resolve(address)?;
        config.check_binding(address.ip())?;
        let endpoint = Endpoint::bind(address)?;
        let addresses = [config.addresses, &[own_address(&endpoint.socket)?]].concat();
        let layer = SecureServer::new(&SecureConfig { addresses: &addresses, ..*config }, entropy()?)?;
        let door = Door::Secure { layer: Box::new(layer), guests: HashMap::new() };
        Ok(Self { endpoint, buffer: packet_buffer(), door })
    }

    /// Listens for anybody. Whoever can see or forge packets can then read them, or pose as a player.
    pub fn bind_insecure(address: impl ToSocketAddrs) -> Result<Self, UdpError> {
        let door = Door::Open { peers: HashMap::new(), addresses: HashMap::new(), next_peer: 0 };
        Ok(Self { endpoint: Endpoint::bind(resolve(address)?)?, buffer: packet_buffer(), door })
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
        match &self.door {
            Door::Secure { .. } => self.identity(peer).map(|identity| identity.address),
            Door::Open { addresses, .. } => addresses.get(&peer).copied(),
        }
    }

    /// What a peer's token said of them.
    pub fn identity(&self, peer: Peer) -> Option<Identity<'_>> {
        self.layer()?.identity(peer)
    }

    /// Packets that the secure layer dropped.
    pub fn drops(&self) -> SecureDrops {
        self.layer().map(SecureServer::drops).unwrap_or_default()
    }

    /// Packets that the system would not send. They count as lost, since one bad address must not stop a match.
    pub fn failed_sends(&self) -> u64 {
        self.endpoint.failed_sends.get()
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
            if let Some(arrived) = self.endpoint.receive(deadline, &mut self.buffer)? {
                backlog += usize::from(arrived.0 >= deadline);
                if let Some(stranger) = self.door.receive(&self.endpoint, server, arrived)? {
                    self.send_waiting(server)?;
                    self.door.answered(server, stranger);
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
        self.door.sweep(&self.endpoint, server);
        Ok(sent?)
    }

    fn send_waiting(&mut self, server: &mut Server) -> Result<(), Error> {
        let mut first_error = Ok(());
        while let Some(polled) = server.poll_packet(&mut self.buffer).transpose() {
            match polled {
                Ok((peer, packet)) => self.door.send(&self.endpoint, peer, packet)?,
                Err(error @ Error::PredictedTooLarge { .. }) => first_error = first_error.and(Err(error)),
                Err(error) => return Err(error),
            }
        }
        first_error
    }

    fn layer(&self) -> Option<&SecureServer<'static>> {
        if let Door::Secure { layer, .. } = &self.door { Some(layer) } else { None }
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
