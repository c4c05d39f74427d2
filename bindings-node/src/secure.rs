//! A server's peers and a client's secure session, as parts.
//!
//! Arguments come as pieces of bytes in a row, whose lengths are the numbers. Addresses are text.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::net::SocketAddr;

use foretick::raw::Peers;
use foretick::secure::*;
use foretick::{Error, Peer, SessionEnd};

use crate::io::Numbers;
use crate::io::{Io, NONE, micros};
use crate::methods::{Method, lacking};

type Outcome = Result<f64, Error>;

pub struct Secure {
    side: Side,
    outbox: VecDeque<(SocketAddr, Vec<u8>)>,
}

enum Side {
    Server(Peers),
    Client(Box<SecureClient>),
}

struct Pieces<'p> {
    numbers: Numbers<'p>,
    bytes: &'p mut [u8],
}

impl<'p> Pieces<'p> {
    fn of(io: &'p mut Io) -> Self {
        Self {
            numbers: Numbers(io.numbers.iter()),
            bytes: io.bytes,
        }
    }

    fn next(&mut self) -> &'p mut [u8] {
        self.bytes
            .split_off_mut(..self.numbers.next() as usize)
            .unwrap_or_default()
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.next().try_into().ok()
    }

    fn entropy(&mut self) -> [u8; 32] {
        self.array().expect("the TypeScript gives 32 bytes")
    }

    fn key(&mut self) -> Result<Key, Error> {
        if self.numbers.next() == 0.0 {
            Ok(Key::LOOPBACK)
        } else {
            Key::parse(self.next())
        }
    }

    fn protocol_id(&mut self) -> u64 {
        self.array().map_or(DEFAULT_PROTOCOL_ID, u64::from_le_bytes)
    }

    fn address(&mut self) -> Result<SocketAddr, Error> {
        let address = str::from_utf8(self.next())
            .ok()
            .and_then(|text| text.parse().ok());
        address.ok_or(Error::Setting {
            name: "an address",
            expected: "a numeric one with a port, as 203.0.113.5:7777",
        })
    }

    fn addresses(&mut self) -> Result<Vec<SocketAddr>, Error> {
        (0..self.numbers.next() as usize)
            .map(|_| self.address())
            .collect()
    }
}

/// Gives a token.
pub fn make_token(io: &mut Io, [unix_time, valid, timeout]: [f64; 3]) -> Outcome {
    let p = &mut Pieces::of(io);
    let key = p.key()?;
    let servers = p.addresses()?;
    let client_id = u64::from_le_bytes(p.array().unwrap_or_default());
    let mut config = TokenConfig::new(client_id, &servers)
        .user_data(p.next())
        .protocol_id(p.protocol_id());
    for (setting, given) in [
        (&mut config.valid_seconds, valid),
        (&mut config.timeout_seconds, timeout),
    ] {
        *setting = if given.is_nan() {
            *setting
        } else {
            given as u32
        };
    }
    let token = Token::new(&key, &config, unix_time as u64, p.entropy())?;
    io.bytes[..Token::BYTES].copy_from_slice(token.as_bytes());
    Ok(Token::BYTES as f64)
}

/// Says why a socket may not be bound with those settings, if it may not.
pub fn check_binding(io: &mut Io, _: [f64; 3]) -> Outcome {
    let p = &mut Pieces::of(io);
    SecureConfig::new(p.key()?, &p.addresses()?)
        .check_binding(p.address()?.ip())
        .map(|()| 0.0)
}

impl Secure {
    pub fn peers(io: &mut Io) -> Result<Self, Error> {
        let p = &mut Pieces::of(io);
        let [is_secure, players, packet_limit] = [0; 3].map(|_| p.numbers.next() as usize);
        let key = p.key()?;
        let addresses = p.addresses()?;
        let config = SecureConfig::new(key, &addresses)
            .sessions(2 * players)
            .protocol_id(p.protocol_id());
        let peers = if is_secure != 0 {
            Peers::secure(&config, p.entropy())?
        } else {
            Peers::insecure()
        };
        peers.check(packet_limit, players)?;
        Ok(Self::of(Side::Server(peers)))
    }

    pub fn client(io: &mut Io) -> Result<Self, Error> {
        let p = &mut Pieces::of(io);
        let client = SecureClient::new(
            &Token::from_bytes(p.next())?,
            micros(p.numbers.next()),
            p.entropy(),
        );
        Ok(Self::of(Side::Client(Box::new(client))))
    }

    fn of(side: Side) -> Self {
        Self {
            side,
            outbox: VecDeque::new(),
        }
    }

    /// `a` is the time, or for a call that needs none, the peer.
    pub fn invoke(&mut self, io: &mut Io, method: Method, a: f64) -> Outcome {
        let p = &mut Pieces::of(io);
        let now = micros(a);
        let send = |to, packet: &[u8]| self.outbox.push_back((to, packet.to_vec()));
        match (&mut self.side, method) {
            (_, Method::Outgoing) => {
                let Some((to, packet)) = self.outbox.pop_front() else {
                    return Ok(NONE);
                };
                return Ok(give_with_address(io, &packet, to));
            }
            (Side::Server(it), Method::Receive) => {
                let packet = p.next();
                let from = p.address()?;
                let unix_time = p.numbers.next() as u64;
                let Some(arrival) = it.receive(now, unix_time, from, packet, send) else {
                    return Ok(NONE);
                };
                // A new session has no payload, and gives what its token said in place of one.
                let who = it.identity(arrival.peer).filter(|_| arrival.is_new);
                let said =
                    who.map(|who| [&who.client_id.to_le_bytes()[..], who.user_data].concat());
                let bytes = arrival
                    .payload
                    .map(<[u8]>::to_vec)
                    .or(said)
                    .unwrap_or_default();
                let flags = [
                    arrival.is_new,
                    arrival.payload.is_some(),
                    arrival.has_left,
                    it.keeps_strangers(),
                ];
                let peer = arrival.peer.0 as f64;
                let former = arrival.former.map_or(NONE, |it| it.0 as f64);
                io.give(&flags.map(f64::from));
                io.numbers[flags.len()] = peer;
                io.numbers[flags.len() + 1] = former;
                return Ok(give(io, &bytes));
            }
            (Side::Server(it), Method::Send) => {
                it.send(now, Peer(p.numbers.next() as u64), p.next(), send)?
            }
            (Side::Server(it), Method::Update) => it.update(now, send),
            (Side::Server(it), Method::Excuse) => it.excuse(now, Peer(p.numbers.next() as u64)),
            (Side::Server(it), Method::Resume) => {
                it.resume(Peer(a as u64), Peer(p.numbers.next() as u64))
            }
            (Side::Server(it), Method::Close) => it.remove(Peer(a as u64), send),
            (Side::Server(it), Method::Stats) => {
                return Ok(it.drops().map_or(NONE, |drops| io.listed(&drops)));
            }
            (Side::Client(it), Method::Receive) => {
                let packet = p.next();
                let from = p.address()?;
                let payload = it.receive(now, from, packet).map(<[u8]>::to_vec);
                return Ok(payload.map_or(NONE, |payload| give(io, &payload)));
            }
            (Side::Client(it), Method::Send) => it.send(now, p.next(), send)?,
            (Side::Client(it), Method::Update) => it.update(now, send),
            (Side::Client(it), Method::Close) => it.close(send),
            (Side::Client(it), Method::Status) => {
                return match it.status() {
                    SecureStatus::Connecting => Ok(0.0),
                    SecureStatus::Ended(SessionEnd::TimedOut | SessionEnd::Closed) => Ok(2.0),
                    SecureStatus::Ended(cause) => Err(Error::Session(cause)),
                    _ => Ok(1.0),
                };
            }
            _ => lacking(),
        }
        Ok(0.0)
    }
}

fn give(io: &mut Io, bytes: &[u8]) -> f64 {
    io.bytes[..bytes.len()].copy_from_slice(bytes);
    bytes.len() as f64
}

/// Gives the packet and then the address's text. The numbers are where that ends, and the port.
fn give_with_address(io: &mut Io, packet: &[u8], to: SocketAddr) -> f64 {
    let end = give(io, &[packet, to.ip().to_string().as_bytes()].concat());
    io.give(&[end, to.port().into()]);
    packet.len() as f64
}
