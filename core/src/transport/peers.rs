//! How a server's socket turns addresses into peers: by secure sessions, or by taking their word.
//! It does no I/O, so that it serves any language's sockets.
//!
//! A secure peer outlasts a session that falls silent, and the next session with its client id can
//! carry it on. So the engine alone decides for how long a seat is held.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::net::SocketAddr;

use super::secure::{Identity, MAX_PAYLOAD, Received, SecureConfig, SecureDrops, SecureServer};
use crate::time::Micros;
use crate::{Error, Peer};

/// The peers of one socket.
pub struct Peers(Table);

enum Table {
    Secure(Box<SecureServer<'static>>, ByPeer<Holder>),
    Insecure {
        peers: BTreeMap<SocketAddr, Peer>,
        addresses: ByPeer<SocketAddr>,
        last_peer: u64,
    },
}

/// A value for each peer. Peers are numbered as they come, so adding one keeps the order.
struct ByPeer<T>(Vec<(Peer, T)>);

impl<T> ByPeer<T> {
    const EMPTY: Self = Self(Vec::new());

    fn place(&self, peer: Peer) -> Option<usize> {
        self.0.binary_search_by_key(&peer, |entry| entry.0).ok()
    }

    fn get(&self, peer: Peer) -> Option<&T> {
        Some(&self.0[self.place(peer)?].1)
    }

    fn remove(&mut self, peer: Peer) -> Option<T> {
        Some(self.0.remove(self.place(peer)?).1)
    }
}

/// The holder of a token. Their peer has the number of their first session.
struct Holder {
    client_id: u64,
    /// The secure layer's number for their last session.
    session: Peer,
}

impl ByPeer<Holder> {
    fn session(&self, peer: Peer) -> Option<Peer> {
        self.get(peer).map(|holder| holder.session)
    }

    fn peer(&self, session: Peer) -> Option<Peer> {
        // Most are in their first session, and so are found without a look at the others.
        if self.place(session).is_some() {
            return Some(session);
        }
        let resumed = self.0.iter().find(|(_, it)| it.session == session);
        resumed.map(|&(peer, _)| peer)
    }

    /// Notes a new session, and returns the last peer that had its client id.
    fn connect(&mut self, client_id: u64, session: Peer) -> Option<Peer> {
        let former = self.0.iter().rfind(|(_, it)| it.client_id == client_id);
        let former = former.map(|&(peer, _)| peer);
        self.0.push((session, Holder { client_id, session }));
        former
    }
}

/// What a packet meant for its peer.
pub struct Arrival<'p> {
    /// Whom it came from.
    pub peer: Peer,
    /// Whether the peer was unknown until now.
    pub is_new: bool,
    /// A peer with the same client id as this new one, whose session has fallen silent. Either
    /// [`resume`](Peers::resume) it, or have it leave.
    pub former: Option<Peer>,
    /// What it holds for the engine.
    pub payload: Option<&'p [u8]>,
    /// Whether it said that the peer is gone for good.
    pub has_left: bool,
}

impl Peers {
    /// Takes holders of tokens.
    pub fn secure(config: &SecureConfig, entropy: [u8; 32]) -> Result<Self, Error> {
        let layer = Box::new(SecureServer::new(config, entropy)?);
        Ok(Self(Table::Secure(layer, ByPeer::EMPTY)))
    }

    /// Takes anybody.
    pub fn insecure() -> Self {
        Self(Table::Insecure {
            peers: BTreeMap::new(),
            addresses: ByPeer::EMPTY,
            last_peer: 0,
        })
    }

    /// Says why it cannot serve a server with those settings, if it cannot.
    pub fn check(&self, packet_limit: usize, players: usize) -> Result<(), Error> {
        let Table::Secure(layer, _) = &self.0 else {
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
            former: None,
            payload: None,
            has_left: false,
        };
        match &mut self.0 {
            Table::Secure(layer, holders) => {
                Some(match layer.receive(now, unix_time, from, packet, send)? {
                    Received::Connected(session) => Arrival {
                        is_new: true,
                        former: holders.connect(layer.identity(session)?.client_id, session),
                        ..news(session)
                    },
                    Received::Payload(session, payload) => Arrival {
                        payload: Some(payload),
                        ..news(holders.peer(session)?)
                    },
                    Received::Left(session) => {
                        let peer = holders.peer(session)?;
                        holders.remove(peer);
                        Arrival {
                            has_left: true,
                            ..news(peer)
                        }
                    }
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
                    addresses.0.push((Peer(*last_peer), from));
                }
                Some(Arrival {
                    is_new,
                    payload: Some(packet),
                    ..news(peers[&from])
                })
            }
        }
    }

    /// Has a `new` peer's session carry on its `former`, under that one's number.
    pub fn resume(&mut self, former: Peer, new: Peer) {
        if let Table::Secure(_, holders) = &mut self.0
            && let Some(holder) = holders.remove(new)
            && let Some(place) = holders.place(former)
        {
            holders.0[place].1 = holder;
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
            Table::Secure(layer, holders) => {
                if let Some(session) = holders.session(peer) {
                    layer.send(now, session, payload, send)?;
                }
            }
            Table::Insecure { addresses, .. } => addresses
                .get(peer)
                .into_iter()
                .for_each(|&to| send(to, payload)),
        }
        Ok(())
    }

    /// Whether a peer is kept while it has no seat. One with no session to vouch for it is not, or
    /// forged addresses would fill the table.
    pub fn keeps_strangers(&self) -> bool {
        matches!(self.0, Table::Secure(..))
    }

    /// Forgets a peer, and ends its session if it has one.
    pub fn remove(&mut self, peer: Peer, send: impl FnMut(SocketAddr, &[u8])) {
        match &mut self.0 {
            Table::Secure(layer, holders) => {
                if let Some(holder) = holders.remove(peer) {
                    layer.disconnect(holder.session, send);
                }
            }
            Table::Insecure {
                peers, addresses, ..
            } => _ = addresses.remove(peer).map(|address| peers.remove(&address)),
        }
    }

    /// As [`SecureServer::excuse`].
    pub fn excuse(&mut self, now: Micros, peer: Peer) {
        if let Table::Secure(layer, holders) = &mut self.0
            && let Some(session) = holders.session(peer)
        {
            layer.excuse(now, session);
        }
    }

    /// Keeps quiet sessions alive, and ends those that are silent. Their peers stay until they are
    /// [removed](Self::remove). Call it ten times a second or more.
    pub fn update(&mut self, now: Micros, send: impl FnMut(SocketAddr, &[u8])) {
        if let Table::Secure(layer, _) = &mut self.0 {
            layer.update(now, send, drop);
        }
    }

    /// Where a peer's packets come from, while it is known.
    pub fn address(&self, peer: Peer) -> Option<SocketAddr> {
        match &self.0 {
            Table::Secure(..) => self.identity(peer).map(|identity| identity.address),
            Table::Insecure { addresses, .. } => addresses.get(peer).copied(),
        }
    }

    /// What a peer's token said of them, while they have a session.
    pub fn identity(&self, peer: Peer) -> Option<Identity<'_>> {
        if let Table::Secure(layer, holders) = &self.0 {
            layer.identity(holders.session(peer)?)
        } else {
            None
        }
    }

    /// What the secure layer has dropped, if there is one.
    pub fn drops(&self) -> Option<SecureDrops> {
        if let Table::Secure(layer, _) = &self.0 {
            Some(layer.drops())
        } else {
            None
        }
    }
}
