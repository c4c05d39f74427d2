//! Socket addresses, in storage and in tokens.

use core::net::{IpAddr, Ipv6Addr, SocketAddr, SocketAddrV6};

use bytemuck::{Pod, Zeroable};

use super::bytes::{put, take};

/// The most servers in a token.
pub(super) const MAX_SERVERS: usize = 32;
const V4: u8 = 1;
const V6: u8 = 2;

/// A socket address that can live in plain storage.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Address {
    ip: [u8; 16],
    scope: u32,
    port: u16,
    family: u16,
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        let (ip, scope, family) = match address {
            SocketAddr::V4(it) => (it.ip().to_ipv6_mapped(), 0, V4),
            SocketAddr::V6(it) => (*it.ip(), it.scope_id(), V6),
        };
        Self {
            ip: ip.octets(),
            scope,
            port: address.port(),
            family: family.into(),
        }
    }
}

impl From<Address> for SocketAddr {
    fn from(address: Address) -> Self {
        let ip = Ipv6Addr::from(address.ip);
        if address.family == V4.into() {
            Self::new(ip.to_canonical(), address.port)
        } else {
            SocketAddrV6::new(ip, address.port, 0, address.scope).into()
        }
    }
}

pub(super) fn put_servers(out: &mut &mut [u8], servers: &[SocketAddr]) {
    put(out, &[&(servers.len() as u32).to_le_bytes()]);
    for server in servers {
        match server.ip() {
            IpAddr::V4(ip) => put(out, &[&[V4], &ip.octets()]),
            IpAddr::V6(ip) => put(
                out,
                &[&[V6], ip.segments().map(u16::to_le_bytes).as_flattened()],
            ),
        }
        put(out, &[&server.port().to_le_bytes()]);
    }
}

pub(super) fn take_servers(from: &mut &[u8]) -> Option<heapless::Vec<SocketAddr, MAX_SERVERS>> {
    let mut servers = heapless::Vec::new();
    for _ in 0..u32::from_le_bytes(*take(from)?) {
        let ip = match take(from)? {
            [V4] => IpAddr::from(*take::<4>(from)?),
            [V6] => IpAddr::from(
                bytemuck::cast::<_, [[u8; 2]; 8]>(*take::<16>(from)?).map(u16::from_le_bytes),
            ),
            _ => return None,
        };
        servers
            .push(SocketAddr::new(ip, u16::from_le_bytes(*take(from)?)))
            .ok()?;
    }
    (!servers.is_empty()).then_some(servers)
}
