//! Secure UDP for a client with no operating system and no heap, on any Ethernet or Wi-Fi [`Device`] of smoltcp's.

#![no_std]
#![forbid(unsafe_code)]

use core::net::{IpAddr, Ipv4Addr, SocketAddr};

use foretick::secure::{MAX_PAYLOAD, OVERHEAD, SecureClient, SecureStatus, Token};
use foretick::{Client, Error, Micros};
use smoltcp::iface::{Config, Interface, SocketHandle, SocketSet, SocketStorage};
use smoltcp::phy::Device;
use smoltcp::socket::udp::{PacketBuffer, PacketMetadata, Socket};
use smoltcp::time::Instant;
use smoltcp::wire::{EthernetAddress, IpAddress, IpCidr};

const DATAGRAM: usize = MAX_PAYLOAD + OVERHEAD;

/// Where the device is on its network.
pub struct Address {
    pub mac: [u8; 6],
    pub ip: Ipv4Addr,
    pub prefix: u8,
    pub gateway: Ipv4Addr,
}

pub struct Memory<'m> {
    sockets: [SocketStorage<'m>; 1],
    /// For each direction.
    packets: [[PacketMetadata; 4]; 2],
    bytes: [[u8; DATAGRAM]; 2],
}

impl Memory<'_> {
    pub const EMPTY: Self = Self {
        sockets: [SocketStorage::EMPTY],
        packets: [[PacketMetadata::EMPTY; 4]; 2],
        bytes: [[0; DATAGRAM]; 2],
    };
}

pub struct Connection<'m> {
    interface: Interface,
    sockets: SocketSet<'m>,
    socket: SocketHandle,
    session: SecureClient,
}

impl<'m> Connection<'m> {
    /// `entropy` keeps the nonces of two starts apart, so it must never repeat. Of a token's servers, only those
    /// with IPv4 addresses can answer.
    pub fn new(
        device: &mut impl Device,
        memory: &'m mut Memory<'m>,
        address: &Address,
        token: &Token,
        now: Micros,
        entropy: [u8; 32],
    ) -> Self {
        let config = Config::new(EthernetAddress(address.mac).into());
        let mut interface = Interface::new(config, device, Instant::from_micros(now));
        interface
            .update_ip_addrs(|all| all.extend([IpCidr::new(address.ip.into(), address.prefix)]));
        interface
            .routes_mut()
            .add_default_ipv4_route(address.gateway)
            .expect("the table of routes is empty");

        let Memory {
            sockets,
            packets: [packets_in, packets_out],
            bytes: [bytes_in, bytes_out],
        } = memory;
        let incoming = PacketBuffer::new(&mut packets_in[..], &mut bytes_in[..]);
        let mut socket = Socket::new(
            incoming,
            PacketBuffer::new(&mut packets_out[..], &mut bytes_out[..]),
        );
        // From a new port, the server does not take it for the last session.
        socket
            .bind(0xc000 | u16::from_le_bytes([entropy[0], entropy[1]]))
            .expect("that port is not zero");
        let mut sockets = SocketSet::new(&mut sockets[..]);
        let socket = sockets.add(socket);
        Self {
            interface,
            sockets,
            socket,
            session: SecureClient::new(token, now, entropy),
        }
    }

    /// Once it has ended, joining again takes a new token.
    pub fn status(&self) -> SecureStatus {
        self.session.status()
    }

    /// Gives the client the next packet that the device has, if any. Call it as often as you can.
    pub fn receive(
        &mut self,
        now: Micros,
        device: &mut impl Device,
        client: &mut Client,
    ) -> Result<(), Error> {
        self.interface
            .poll_ingress_single(Instant::from_micros(now), device, &mut self.sockets);
        let mut datagram = [0; DATAGRAM];
        let Ok((len, from)) = self
            .sockets
            .get_mut::<Socket>(self.socket)
            .recv_slice(&mut datagram)
        else {
            return Ok(());
        };
        let IpAddress::Ipv4(ip) = from.endpoint.addr;
        let payload =
            self.session
                .receive(now, (ip, from.endpoint.port).into(), &mut datagram[..len]);
        payload.map_or(Ok(()), |payload| client.receive(now, payload))
    }

    /// Sends all that the client has. Call it after each of its updates.
    pub fn send(
        &mut self,
        now: Micros,
        device: &mut impl Device,
        client: &mut Client,
    ) -> Result<(), Error> {
        let mut send = |to: SocketAddr, datagram: &[u8]| {
            if let IpAddr::V4(ip) = to.ip() {
                // One that finds no room, as while the gateway's address is asked for, is lost like any packet.
                _ = self
                    .sockets
                    .get_mut::<Socket>(self.socket)
                    .send_slice(datagram, (ip, to.port()));
            }
            self.interface
                .poll_egress(Instant::from_micros(now), device, &mut self.sockets);
        };
        self.session.update(now, &mut send);
        let mut buffer = [0; MAX_PAYLOAD];
        while let Some(packet) = client.poll_packet(&mut buffer)? {
            self.session.send(now, packet, &mut send)?;
        }
        Ok(())
    }
}
