//! How a server's socket turns addresses into peers: by secure sessions, or by taking their word.
//! It does no I/O, so that it serves any language's sockets.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::net::SocketAddr;

use super::secure::{Identity, MAX_PAYLOAD, Received, SecureConfig, SecureDrops, SecureServer};
use crate::time::Micros;
use crate::{Error, Peer};

/// The peers of one socket.
pub struct Peers(Table);

enum Table {
    Secure(Box<SecureServer<'static>>),
    Insecure {
        peers: BTreeMap<SocketAddr, Peer>,
        addresses: BTreeMap<Peer, SocketAddr>,
        last_peer: u64,
    },
}

/// What a packet meant for its peer.
pub struct Arrival<'p> {
    /// Whom it came from.
    pub peer: Peer,
    /// Whether the peer was unknown until now.
    pub is_new: bool,
    /// What it holds for the engine.
    pub payload: Option<&'p [u8]>,
    /// Whether it ended the peer's session.
    pub has_left: bool,
}

impl Peers {
    /// Takes holders of tokens.
    pub fn secure(config: &SecureConfig, entropy: [u8; 32]) -> Result<Self, Error> {
        Ok(Self(Table::Secure(Box::new(SecureServer::new(
            config, entropy,
        )?))))
    }

    /// Takes anybody.
    pub fn insecure() -> Self {
        Self(Table::Insecure {
            peers: BTreeMap::new(),
            addresses: BTreeMap::new(),
            last_peer: 0,
        })
    }

    /// Says why it cannot serve a server with those settings, if it cannot.
    pub fn check(&self, packet_limit: usize, players: usize) -> Result<(), Error> {
        let Table::Secure(layer) = &self.0 else {
            return Ok(());
        };
        Error::require(
            packet_limit <= MAX_PAYLOAD,
            "packet_limit",
            "at most 1,200 over secure UDP",
        )?;
        Error::require(
            players <= layer.capacity(),
            "sessions",
            "at least as many as players",
        )
    }

    /// Takes a packet that arrived at `now`, or at `unix_time` in seconds.
    pub fn receive<'p>(
        &mut self,
        now: Micros,
        unix_time: u64,
        from: SocketAddr,
        packet: &'p mut [u8],
        send: impl FnMut(SocketAddr, &[u8]),
    ) -> Option<Arrival<'p>> {
        let news = |peer| Arrival {
            peer,
            is_new: false,
            payload: None,
            has_left: false,
        };
        match &mut self.0 {
            Table::Secure(layer) => {
                Some(match layer.receive(now, unix_time, from, packet, send)? {
                    Received::Connected(peer) => Arrival {
                        is_new: true,
                        ..news(peer)
                    },
                    Received::Payload(peer, payload) => Arrival {
                        payload: Some(payload),
                        ..news(peer)
                    },
                    Received::Left(peer) => Arrival {
                        has_left: true,
                        ..news(peer)
                    },
                })
            }
            Table::Insecure {
                peers,
                addresses,
                last_peer,
            } => {
                let is_new = !peers.contains_key(&from);
                if is_new {
                    *last_peer += 1;
                    peers.insert(from, Peer(*last_peer));
                    addresses.insert(Peer(*last_peer), from);
                }
                Some(Arrival {
                    is_new,
                    payload: Some(packet),
                    ..news(peers[&from])
                })
            }
        }
    }

    /// Sends a payload. To a peer that is gone it is lost, like any packet.
    pub fn send(
        &mut self,
        now: Micros,
        peer: Peer,
        payload: &[u8],
        mut send: impl FnMut(SocketAddr, &[u8]),
    ) -> Result<(), Error> {
        match &mut self.0 {
            Table::Secure(layer) => layer.send(now, peer, payload, send)?,
            Table::Insecure { addresses, .. } => addresses
                .get(&peer)
                .into_iter()
                .for_each(|&to| send(to, payload)),
        }
        Ok(())
    }

    /// Whether a peer is kept while it has no seat. One with no session to vouch for it is not, or
    /// forged addresses would fill the table.
    pub fn keeps_strangers(&self) -> bool {
        matches!(self.0, Table::Secure(_))
    }

    /// Forgets a peer, and ends its session if it has one.
    pub fn remove(&mut self, peer: Peer, send: impl FnMut(SocketAddr, &[u8])) {
        match &mut self.0 {
            Table::Secure(layer) => layer.disconnect(peer, send),
            Table::Insecure {
                peers, addresses, ..
            } => {
                _ = addresses
                    .remove(&peer)
                    .map(|address| peers.remove(&address))
            }
        }
    }

    /// As [`SecureServer::excuse`].
    pub fn excuse(&mut self, now: Micros, peer: Peer) {
        if let Table::Secure(layer) = &mut self.0 {
            layer.excuse(now, peer);
        }
    }

    /// Keeps quiet sessions alive, and ends those whose peer is silent. Call it ten times a second
    /// or more.
    pub fn update(
        &mut self,
        now: Micros,
        send: impl FnMut(SocketAddr, &[u8]),
        timed_out: impl FnMut(Peer),
    ) {
        if let Table::Secure(layer) = &mut self.0 {
            layer.update(now, send, timed_out);
        }
    }

    /// Where a peer's packets come from, while it is known.
    pub fn address(&self, peer: Peer) -> Option<SocketAddr> {
        match &self.0 {
            Table::Secure(layer) => layer.identity(peer).map(|identity| identity.address),
            Table::Insecure { addresses, .. } => addresses.get(&peer).copied(),
        }
    }

    /// What a peer's token said of them.
    pub fn identity(&self, peer: Peer) -> Option<Identity<'_>> {
        if let Table::Secure(layer) = &self.0 {
            layer.identity(peer)
        } else {
            None
        }
    }

    /// What the secure layer has dropped, if there is one.
    pub fn drops(&self) -> Option<SecureDrops> {
        if let Table::Secure(layer) = &self.0 {
            Some(layer.drops())
        } else {
            None
        }
    }
}
