//! The server's side: it admits those who hold a token, and keeps their sessions.

use core::net::SocketAddr;

use bytemuck::{Pod, Zeroable};

use super::address::Address;
use super::config::{MAX_ADDRESSES, SecureConfig};
use super::constants::stall_since;
use super::handshake::Handshakes;
use super::key::{Key, Secrets};
use super::moving::{Move, PROBE_BYTES};
use super::packet::{Kind, Sealed, Sealer, check_payload};
use super::replay::Seen;
use super::token::{Private, USER_DATA_BYTES};
use super::{DISCONNECTS, Dropped, REPEAT_EVERY, SecureDrops};
use crate::storage::{Buf, Storage, words_for};
use crate::time::{Micros, bounded};
use crate::{Error, Peer};

/// What a packet turned out to be.
#[derive(PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Received<'p> {
    /// It began this peer's session. No number is given twice.
    Connected(Peer),
    /// For [`Server::receive`](crate::Server::receive).
    Payload(Peer, &'p [u8]),
    /// It ended the peer's session.
    Left(Peer),
}

/// Who a peer is, as their token said.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Identity<'s> {
    /// The backend's number for them.
    pub client_id: u64,
    /// What the backend wrote, padded with zeros.
    pub user_data: &'s [u8; USER_DATA_BYTES],
    /// Where their packets come from.
    pub address: SocketAddr,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Session {
    /// A serial number above the slot's 16 bits, or zero while the slot is free.
    peer: u64,
    address: Address,
    client_id: u64,
    user_data: [u8; USER_DATA_BYTES],
    up: Key,
    down: Sealer,
    seen: Seen,
    timeout: Micros,
    last_heard: Micros,
    last_sent: Micros,
    /// Whether the client is known to have had a keep-alive, which completes its handshake.
    is_confirmed: u64,
    moving: Move,
}

/// The secure layer of one socket. Each call hands the packets that it makes to `send`.
pub struct SecureServer<'a> {
    key: Key,
    addresses: heapless::Vec<SocketAddr, MAX_ADDRESSES>,
    protocol_id: u64,
    handshakes: Handshakes<'a>,
    sessions: Buf<'a, Session>,
    /// The slots in use, sorted by address.
    by_address: Buf<'a, u16>,
    count: usize,
    serial: u64,
    /// Numbers the packets to those who have no session, apart from every session's.
    stranger_sequence: u64,
    secrets: Secrets,
    last_update: Option<Micros>,
    drops: SecureDrops,
}

impl<'a> SecureServer<'a> {
    /// A server whose storage is allocated now, once.
    #[cfg(feature = "alloc")]
    pub fn new(config: &SecureConfig, entropy: [u8; 32]) -> Result<Self, Error> {
        Self::build(config, entropy, Storage::Heap)
    }

    /// A server in the caller's block of [`words`](Self::words).
    pub fn new_in(
        config: &SecureConfig,
        entropy: [u8; 32],
        block: &'a mut [u64],
    ) -> Result<Self, Error> {
        Self::build(config, entropy, Storage::Block(block))
    }

    /// The length of the block that [`new_in`](Self::new_in) needs for so many sessions.
    pub const fn words(sessions: usize) -> usize {
        (Handshakes::size(sessions, Key::LOOPBACK)
            + words_for::<Session>(sessions)
            + words_for::<u16>(sessions)) as usize
    }

    fn build(
        config: &SecureConfig,
        entropy: [u8; 32],
        mut storage: Storage<'a>,
    ) -> Result<Self, Error> {
        let SecureConfig {
            key,
            addresses,
            sessions,
            protocol_id,
        } = *config;
        config.check()?;
        storage.check(Self::words(sessions) as u64)?;
        let mut secrets = Secrets::new(entropy);
        Ok(Self {
            key,
            addresses: addresses.iter().copied().collect(),
            protocol_id,
            handshakes: Handshakes::new(sessions, secrets.draw(), &mut storage),
            sessions: storage.take(sessions),
            by_address: storage.take(sessions),
            count: 0,
            serial: 0,
            stranger_sequence: 1 << 63 | secrets.first_sequence(),
            secrets,
            last_update: None,
            drops: SecureDrops::default(),
        })
    }

    /// Takes a packet that arrived at `now`, or at `unix_time` in seconds, and decrypts it in
    /// place. A bad one changes nothing and is counted. No reply is larger than the packet.
    pub fn receive<'p>(
        &mut self,
        now: Micros,
        unix_time: u64,
        from: SocketAddr,
        packet: &'p mut [u8],
        mut send: impl FnMut(SocketAddr, &[u8]),
    ) -> Option<Received<'p>> {
        let now = bounded(now);
        let address = Address::from(from);
        let taken = match (self.find(address), packet.first()) {
            (Ok(_), Some(0)) => Err(Dropped::Foreign),
            (Err(_), Some(0)) => self
                .take_request(now, unix_time, from, packet, &mut send)
                .map(|()| None),
            (found, _) => Sealed::read(packet)
                .ok_or(Dropped::Malformed)
                .and_then(|sealed| match found {
                    Ok(place) => self.take_traffic(now, self.by_address[place].into(), sealed),
                    Err(_) if sealed.kind == Kind::Response => {
                        self.take_response(now, from, sealed, &mut send).map(Some)
                    }
                    Err(_) => self.take_from_elsewhere(now, address, sealed, &mut send),
                }),
        };
        taken.map_err(|cause| self.drops.count(cause)).ok()?
    }

    /// Sends a payload to a peer. If their session has ended, it is lost like any packet.
    pub fn send(
        &mut self,
        now: Micros,
        peer: Peer,
        payload: &[u8],
        mut send: impl FnMut(SocketAddr, &[u8]),
    ) -> Result<(), Error> {
        check_payload(payload)?;
        if let Some(slot) = self.slot(peer) {
            if self.sessions[slot].is_confirmed == 0 {
                self.keep_alive(bounded(now), slot, &mut send);
            }
            self.sessions[slot].send(bounded(now), Kind::Payload, payload, &mut send);
        }
        Ok(())
    }

    /// Keeps quiet sessions alive, and ends those whose peer is silent. Call it ten times a second
    /// or more.
    pub fn update(
        &mut self,
        now: Micros,
        mut send: impl FnMut(SocketAddr, &[u8]),
        mut timed_out: impl FnMut(Peer),
    ) {
        let now = bounded(now);
        let stall = stall_since(&mut self.last_update, now);
        for place in (0..self.count).rev() {
            let slot: usize = self.by_address[place].into();
            self.sessions[slot].last_heard = now.min(self.sessions[slot].last_heard + stall);
            let Session {
                timeout,
                last_heard,
                last_sent,
                ..
            } = self.sessions[slot];
            if now - last_heard >= timeout {
                timed_out(self.free(slot));
            } else if now - last_sent >= REPEAT_EVERY {
                self.keep_alive(now, slot, &mut send);
            }
        }
    }

    /// Takes a peer's silence up to `now` for no fault, as while they load a level.
    pub fn excuse(&mut self, now: Micros, peer: Peer) {
        if let Some(slot) = self.slot(peer) {
            self.sessions[slot].last_heard = bounded(now);
        }
    }

    /// Ends a peer's session, and tells them.
    pub fn disconnect(&mut self, peer: Peer, mut send: impl FnMut(SocketAddr, &[u8])) {
        if let Some(slot) = self.slot(peer) {
            (0..DISCONNECTS)
                .for_each(|_| self.sessions[slot].send(0, Kind::Disconnect, &[], &mut send));
            self.free(slot);
        }
    }

    /// Who a peer is, while their session lasts.
    pub fn identity(&self, peer: Peer) -> Option<Identity<'_>> {
        let Session {
            client_id,
            user_data,
            address,
            ..
        } = &self.sessions[self.slot(peer)?];
        Some(Identity {
            client_id: *client_id,
            user_data,
            address: (*address).into(),
        })
    }

    /// How many sessions there is room for.
    pub fn capacity(&self) -> usize {
        self.sessions.len()
    }

    /// What it has dropped.
    pub fn drops(&self) -> SecureDrops {
        self.drops
    }

    fn take_request(
        &mut self,
        now: Micros,
        unix_time: u64,
        from: SocketAddr,
        packet: &mut [u8],
        send: Send,
    ) -> Result<(), Dropped> {
        let token = Private::read(packet, &self.key, self.protocol_id, unix_time)?;
        let is_ours = |it: &SocketAddr| {
            self.addresses
                .iter()
                .any(|own| (own.ip(), own.port()) == (it.ip(), it.port()))
        };
        if !token.terms.servers.iter().any(is_ours) {
            return Err(Dropped::MisaddressedToken);
        }
        self.require_absent(token.client_id)?;
        let challenge = self.handshakes.challenge(now, from.into(), &token)?;
        self.free_slot(from, token.terms.down, send)?;
        self.tell_stranger(from, token.terms.down, Kind::Challenge, &challenge, send);
        Ok(())
    }

    fn take_response(
        &mut self,
        now: Micros,
        from: SocketAddr,
        sealed: Sealed,
        send: Send,
    ) -> Result<Received<'static>, Dropped> {
        let applicant = self
            .handshakes
            .awaited(now, from.into())
            .ok_or(Dropped::Foreign)?;
        let sequence = sealed.sequence;
        let answer = sealed.open(&applicant.up, self.protocol_id)?;
        let user_data = self
            .handshakes
            .verify(&applicant, answer)
            .ok_or(Dropped::Forged)?;
        self.require_absent(applicant.client_id)?;
        let slot = self.free_slot(from, applicant.down, send)?;

        self.handshakes.spend(&applicant);
        self.serial += 1;
        self.sessions[slot] = Session {
            peer: self.serial << 16 | slot as u64,
            address: from.into(),
            client_id: applicant.client_id,
            user_data,
            up: applicant.up,
            down: Sealer {
                key: applicant.down,
                protocol_id: self.protocol_id,
                sequence: self.secrets.first_sequence(),
            },
            seen: Seen::starting_at(sequence),
            timeout: applicant.timeout,
            last_heard: now,
            last_sent: now,
            is_confirmed: 0,
            moving: Move::zeroed(),
        };
        self.list(slot);
        self.keep_alive(now, slot, send);
        Ok(Received::Connected(Peer(self.sessions[slot].peer)))
    }

    fn take_traffic<'p>(
        &mut self,
        now: Micros,
        slot: usize,
        sealed: Sealed<'p>,
    ) -> Result<Option<Received<'p>>, Dropped> {
        let kind = sealed.kind;
        let body = self.sessions[slot].open(now, sealed)?;
        Ok(self.received(slot, kind, body))
    }

    /// Takes a packet from an address that has no session. Its sender may have moved there.
    fn take_from_elsewhere<'p>(
        &mut self,
        now: Micros,
        from: Address,
        sealed: Sealed<'p>,
        send: Send,
    ) -> Result<Option<Received<'p>>, Dropped> {
        // A packet does not name its session, but each counts from a random number. Only the nearest
        // is tried, so that a forgery costs one decryption.
        let slots = self.by_address[..self.count]
            .iter()
            .map(|&slot| usize::from(slot));
        let (_, slot) = slots
            .filter_map(|slot| Some((self.sessions[slot].seen.lead_of(sealed.sequence)?, slot)))
            .min()
            .ok_or(Dropped::Foreign)?;
        let session = &mut self.sessions[slot];
        let kind = sealed.kind;
        let is_long_enough = sealed.len() >= PROBE_BYTES;
        let body = session.open(now, sealed).or(Err(Dropped::Foreign))?;
        if kind == Kind::KeepAlive && session.moving.is_answered_by(from, body) {
            session.moving = Move::zeroed();
            self.unlist(slot);
            self.sessions[slot].address = from;
            self.list(slot);
        } else if is_long_enough {
            let send = |packet: &[u8]| send(from.into(), packet);
            if let Some(probe) = session.moving.probe(now, from, &mut self.secrets) {
                session.down.send(Kind::KeepAlive, &probe, send);
            }
        }
        Ok(self.received(slot, kind, body))
    }

    fn received<'p>(&mut self, slot: usize, kind: Kind, body: &'p [u8]) -> Option<Received<'p>> {
        match kind {
            Kind::Payload => Some(Received::Payload(Peer(self.sessions[slot].peer), body)),
            Kind::Disconnect => Some(Received::Left(self.free(slot))),
            _ => None,
        }
    }

    fn require_absent(&self, client_id: u64) -> Result<(), Dropped> {
        let is_here = self
            .sessions
            .iter()
            .any(|it| it.peer != 0 && it.client_id == client_id);
        if is_here {
            Err(Dropped::ReusedToken)
        } else {
            Ok(())
        }
    }

    /// A slot for a stranger. If there is none, they are told.
    fn free_slot(&mut self, stranger: SocketAddr, key: Key, send: Send) -> Result<usize, Dropped> {
        self.sessions
            .iter()
            .position(|it| it.peer == 0)
            .ok_or_else(|| {
                self.tell_stranger(stranger, key, Kind::Denied, &[], send);
                Dropped::Denied
            })
    }

    fn tell_stranger(&mut self, to: SocketAddr, key: Key, kind: Kind, body: &[u8], send: Send) {
        let mut sealer = Sealer {
            key,
            protocol_id: self.protocol_id,
            sequence: self.stranger_sequence,
        };
        sealer.send(kind, body, |packet| send(to, packet));
        self.stranger_sequence = sealer.sequence;
    }

    fn keep_alive(&mut self, now: Micros, slot: usize, send: Send) {
        let body = [slot, self.sessions.len()].map(|number| (number as u32).to_le_bytes());
        self.sessions[slot].send(now, Kind::KeepAlive, body.as_flattened(), send);
    }

    fn list(&mut self, slot: usize) {
        if let Err(place) = self.find(self.sessions[slot].address) {
            self.by_address.copy_within(place..self.count, place + 1);
            self.by_address[place] = slot as u16;
            self.count += 1;
        }
    }

    fn unlist(&mut self, slot: usize) {
        if let Ok(place) = self.find(self.sessions[slot].address) {
            self.by_address.copy_within(place + 1..self.count, place);
            self.count -= 1;
        }
    }

    fn free(&mut self, slot: usize) -> Peer {
        self.unlist(slot);
        Peer(core::mem::replace(&mut self.sessions[slot], Session::zeroed()).peer)
    }

    fn find(&self, address: Address) -> Result<usize, usize> {
        self.by_address[..self.count]
            .binary_search_by_key(&address, |&slot| self.sessions[usize::from(slot)].address)
    }

    fn slot(&self, peer: Peer) -> Option<usize> {
        let slot = usize::from(peer.0 as u16);
        self.sessions
            .get(slot)
            .filter(|session| session.peer == peer.0 && peer.0 != 0)
            .map(|_| slot)
    }
}

type Send<'s> = &'s mut dyn FnMut(SocketAddr, &[u8]);

impl Session {
    fn open<'p>(&mut self, now: Micros, sealed: Sealed<'p>) -> Result<&'p [u8], Dropped> {
        let body = sealed.open_in_session(&self.up, self.down.protocol_id, &mut self.seen)?;
        self.last_heard = now;
        self.is_confirmed = 1;
        Ok(body)
    }

    fn send(&mut self, now: Micros, kind: Kind, body: &[u8], send: Send) {
        self.last_sent = now;
        self.down
            .send(kind, body, |packet| send(self.address.into(), packet));
    }
}
