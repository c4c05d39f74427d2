//! A socket, and the clock that all sockets of a process share.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::prelude::rust_2024::*;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;
use std::vec;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use socket2::{Domain, SockRef, Socket, Type};

use crate::time::{Micros, SECOND};
use crate::wire::PACKET_LIMITS;

/// Once a deadline has passed, at most this many waiting packets are read, so a flood cannot stop
/// the ticks.
pub(super) const MAX_BACKLOG: usize = 4096;

/// Room for a crowd that joins at once, or for a closing peer's last messages. A system's default
/// holds about 256 packets.
const BUFFER: usize = 4 << 20;

/// One for all sockets, so that a client that is given a new socket sees no jump in time. The first
/// call in a process sets it, so that a binding can make it agree with its language's own.
pub fn clock(first_reading: Micros) -> Micros {
    static START: OnceLock<(Instant, Micros)> = OnceLock::new();
    let (start, reading) = START.get_or_init(|| (Instant::now(), first_reading));
    reading + start.elapsed().as_micros() as Micros
}

pub(super) struct Endpoint {
    pub socket: UdpSocket,
    failed_sends: AtomicU64,
}

impl Endpoint {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        if address.is_ipv6() {
            // Some systems have `[::]` take only IPv6 by default, and a few allow nothing else.
            socket.set_only_v6(false).ok();
        }
        // A system that refuses so much leaves it as it was.
        socket.set_recv_buffer_size(BUFFER).ok();
        socket.set_send_buffer_size(BUFFER).ok();
        socket.bind(&address.into())?;
        Ok(Self {
            socket: socket.into(),
            failed_sends: AtomicU64::new(0),
        })
    }

    pub fn receive_buffer(&self) -> io::Result<usize> {
        SockRef::from(&self.socket).recv_buffer_size()
    }

    /// A socket on a free port that can reach all of `servers`, as far as their families allow.
    pub fn towards(servers: &[SocketAddr]) -> io::Result<Self> {
        let first = servers
            .first()
            .map_or(Ipv4Addr::LOCALHOST.into(), SocketAddr::ip);
        let local = match first {
            _ if servers.iter().all(|server| server.ip() == first) && first.is_loopback() => first,
            _ if servers.iter().all(SocketAddr::is_ipv4) => Ipv4Addr::UNSPECIFIED.into(),
            _ => Ipv6Addr::UNSPECIFIED.into(),
        };
        Self::bind((local, 0).into())
    }

    pub fn now(&self) -> Micros {
        clock(0)
    }

    /// Waits for a packet until `deadline`, and gives its arrival, sender and bytes.
    pub fn receive<'b>(
        &self,
        deadline: Micros,
        buffer: &'b mut [u8],
    ) -> io::Result<Option<(Micros, SocketAddr, &'b mut [u8])>> {
        let wait = deadline.saturating_sub(self.now()).min(SECOND - 1);
        if wait > 0 {
            // A socket's own timeout is rounded up to the kernel's tick, which can be 8 ms.
            let timeout = Timespec {
                tv_sec: 0,
                tv_nsec: (1000 * wait) as _,
            };
            match poll(
                &mut [PollFd::new(&self.socket, PollFlags::IN)],
                Some(&timeout),
            ) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        // An event loop that shares the socket may have changed this.
        self.socket.set_nonblocking(true)?;
        // Peers can cause errors here, such as a closed port or on Windows an oversized datagram.
        // Each is a lost packet.
        Ok(self
            .socket
            .recv_from(buffer)
            .ok()
            .map(|(len, from)| (self.now(), from, &mut buffer[..len])))
    }

    /// A packet that the system will not send counts as lost, since one bad address must not stop a
    /// match.
    pub fn send(&self, to: SocketAddr, packet: &[u8]) {
        let is_sent = self.socket.send_to(packet, to).is_ok()
            || matches!(to.ip(), IpAddr::V4(ip) if self.socket.send_to(packet, (ip.to_ipv6_mapped(), to.port())).is_ok());
        if !is_sent {
            self.failed_sends.fetch_add(1, Ordering::Relaxed);
        }
    }

    pub fn failed_sends(&self) -> u64 {
        self.failed_sends.load(Ordering::Relaxed)
    }
}

/// One byte more than any limit, so that an oversized packet is seen as such and not cut to fit.
pub(super) fn packet_buffer() -> Vec<u8> {
    vec![0; PACKET_LIMITS.end() + 1]
}

/// A name's first address, IPv4 if it has one, so that both sides of `localhost` choose alike.
pub(super) fn resolve(name: impl ToSocketAddrs) -> io::Result<SocketAddr> {
    name.to_socket_addrs()?
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| io::Error::other("the name has no address"))
}
