//! How a server's socket turns addresses into peers: by secure sessions, or by taking their word.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::prelude::rust_2024::*;

use super::endpoint::Endpoint;
use crate::secure::{MAX_PAYLOAD, Received, SecureServer, unix_time};
use crate::time::Micros;
use crate::{Error, Peer, Server};

pub(super) enum Door {
    Secure {
        layer: Box<SecureServer<'static>>,
        /// Each session, and until when it may go without a seat.
        guests: HashMap<Peer, Micros>,
    },
    Open {
        peers: HashMap<SocketAddr, Peer>,
        addresses: HashMap<Peer, SocketAddr>,
        next_peer: u64,
    },
}

impl Door {
    /// Hands a packet to the server. If its peer had no seat, returns them: their answer should not wait.
    pub fn receive(
        &mut self,
        endpoint: &Endpoint,
        server: &mut Server,
        (now, from, packet): (Micros, SocketAddr, &mut [u8]),
    ) -> Result<Option<Peer>, Error> {
        let (peer, packet) = match self {
            Self::Secure { layer, guests } => {
                Error::require(
                    server.config().packet_limit <= MAX_PAYLOAD,
                    "packet_limit",
                    "at most 1,200 over secure UDP",
                )?;
                Error::require(
                    server.config().players <= layer.capacity(),
                    "sessions",
                    "at least as many as players",
                )?;
                match layer.receive(now, unix_time(), from, packet, |to, packet| endpoint.send(to, packet)) {
                    Some(Received::Payload(peer, payload)) => (peer, payload),
                    Some(Received::Connected(peer)) => {
                        guests.insert(peer, now.saturating_add(server.config().timeout));
                        return Ok(None);
                    }
                    Some(Received::Left(peer)) => {
                        server.peer_left(peer);
                        return Ok(None);
                    }
                    None => return Ok(None),
                }
            }
            Self::Open { peers, addresses, next_peer } => {
                let peer = *peers.entry(from).or_insert_with(|| {
                    *next_peer += 1;
                    addresses.insert(Peer(*next_peer), from);
                    Peer(*next_peer)
                });
                (peer, &*packet)
            }
        };
        let is_stranger = server.player(peer).is_none();
        server.receive(now, peer, packet)?;
        Ok(is_stranger.then_some(peer))
    }

    pub fn send(&mut self, endpoint: &Endpoint, peer: Peer, packet: &[u8]) -> Result<(), Error> {
        match self {
            Self::Secure { layer, .. } => {
                layer.send(endpoint.now(), peer, packet, |to, packet| endpoint.send(to, packet))?
            }
            Self::Open { addresses, .. } => {
                addresses.get(&peer).into_iter().for_each(|&to| endpoint.send(to, packet))
            }
        }
        Ok(())
    }

    /// After a stranger was answered: without a session to vouch for them, nothing is kept unless they got a seat.
    pub fn answered(&mut self, server: &Server, stranger: Peer) {
        if let Self::Open { peers, addresses, .. } = self
            && server.player(stranger).is_none()
        {
            addresses.remove(&stranger).map(|address| peers.remove(&address));
        }
    }

    /// Forgets peers that have no seat. A session ends with its seat, so a kick lasts until a new token.
    pub fn sweep(&mut self, endpoint: &Endpoint, server: &Server) {
        let (now, send) = (endpoint.now(), |to, packet: &[u8]| endpoint.send(to, packet));
        match self {
            Self::Secure { layer, guests } => {
                // The engine's own timeout tells the game of these.
                layer.update(now, send, drop);
                guests.retain(|&peer, until| {
                    if server.player(peer).is_some() {
                        *until = Micros::MIN;
                    } else if now >= *until {
                        layer.disconnect(peer, send);
                    }
                    layer.identity(peer).is_some()
                });
            }
            Self::Open { peers, addresses, .. } => {
                peers.retain(|_, peer| server.player(*peer).is_some());
                addresses.retain(|peer, _| server.player(*peer).is_some());
            }
        }
    }
}
