//! The client talks Ethernet to a second smoltcp, which carries its datagrams to a real server on loopback.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use arena_rules::{Arena, Command, SCHEMA, SMALL_CLIENT, Ship};
use arena_udp::{Address, Connection, Memory};
use foretick::secure::{Key, SecureConfig, SecureStatus, Token, TokenConfig, entropy, unix_time};
use foretick::udp::ServerSocket;
use foretick::{Client, MILLISECOND, Server, ServerConfig, Vec2};
use smoltcp::iface::{Config, Interface, SocketSet, SocketStorage};
use smoltcp::phy::{Device, DeviceCapabilities, RxToken, TxToken};
use smoltcp::socket::udp::{PacketBuffer, PacketMetadata, Socket};
use smoltcp::time::Instant;
use smoltcp::wire::{EthernetAddress, IpCidr};

/// These exist only on the simulated wire.
const GATEWAY: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
const PUBLIC: Ipv4Addr = Ipv4Addr::new(203, 0, 113, 5);

type Wire = RefCell<VecDeque<Vec<u8>>>;

/// One end of a cable: the wire in, and the wire out.
struct Plug<'w>(&'w Wire, &'w Wire);
struct Frame(Vec<u8>);

impl<'w> Device for Plug<'w> {
    type RxToken<'t>
        = Frame
    where
        Self: 't;
    type TxToken<'t>
        = Self
    where
        Self: 't;

    fn receive(&mut self, _: Instant) -> Option<(Frame, Self)> {
        Some((
            Frame(self.0.borrow_mut().pop_front()?),
            Self(self.0, self.1),
        ))
    }

    fn transmit(&mut self, _: Instant) -> Option<Self> {
        Some(Self(self.0, self.1))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.max_transmission_unit = 1514;
        capabilities
    }
}

impl RxToken for Frame {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(&self.0)
    }
}

impl TxToken for Plug<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, write: F) -> R {
        let mut frame = vec![0; len];
        let result = write(&mut frame);
        self.1.borrow_mut().push_back(frame);
        result
    }
}

#[test]
fn a_client_on_smoltcp_plays_on_a_real_server() {
    let (key, public) = (Key::new([7; 32]), [SocketAddr::from((PUBLIC, 7777))]);
    let mut socket =
        ServerSocket::bind_secure("127.0.0.1:0", &SecureConfig::new(key, &public)).unwrap();
    let mut server = Server::new(&SCHEMA, ServerConfig::new()).unwrap();
    let token = Token::new(
        &key,
        &TokenConfig::new(1, &public),
        unix_time(),
        entropy().unwrap(),
    )
    .unwrap();

    let (up, down) = (Wire::default(), Wire::default());
    let (mut device, mut far_end) = (Plug(&down, &up), Plug(&up, &down));
    let mut gateway = Interface::new(
        Config::new(EthernetAddress([2, 0, 0, 0, 0, 1]).into()),
        &mut far_end,
        Instant::ZERO,
    );
    gateway.update_ip_addrs(|all| {
        all.extend([
            IpCidr::new(GATEWAY.into(), 24),
            IpCidr::new(PUBLIC.into(), 32),
        ])
    });
    let buffer = || {
        PacketBuffer::new(
            &mut vec![PacketMetadata::EMPTY; 16].leak()[..],
            &mut vec![0; 16_000].leak()[..],
        )
    };
    let mut storage = [SocketStorage::EMPTY];
    let mut sockets = SocketSet::new(&mut storage[..]);
    let inside = sockets.add(Socket::new(buffer(), buffer()));
    sockets
        .get_mut::<Socket>(inside)
        .bind((PUBLIC, 7777))
        .unwrap();
    let outside = UdpSocket::bind("127.0.0.1:0").unwrap();
    outside.connect(socket.local_addr().unwrap()).unwrap();
    outside.set_nonblocking(true).unwrap();

    let (mut block, mut memory) = ([0; Client::words(&SCHEMA, &SMALL_CLIENT)], Memory::EMPTY);
    let mut client = Client::new_in(&SCHEMA, SMALL_CLIENT, &mut block).unwrap();
    let address = Address {
        mac: [2, 0, 0, 0, 0, 2],
        ip: Ipv4Addr::new(192, 0, 2, 2),
        prefix: 24,
        gateway: GATEWAY,
    };
    let mut connection = Connection::new(
        &mut device,
        &mut memory,
        &address,
        &token,
        socket.now(),
        entropy().unwrap(),
    );

    let (mut handheld, mut has_moved, mut is_at_rest) = (None, false, false);
    // The limit only ends a test that would hang.
    for _ in 0..12_000 {
        let now = socket.now();
        (0..4).for_each(|_| connection.receive(now, &mut device, &mut client).unwrap());
        client
            .set_input(&Command {
                thrust: Vec2::new(0.0, f32::from(!has_moved)),
                ..Command::default()
            })
            .unwrap();
        client.update(now, &mut Arena).unwrap();
        connection.send(now, &mut device, &mut client).unwrap();

        gateway.poll(Instant::from_micros(now), &mut far_end, &mut sockets);
        let (inside, mut datagram) = (sockets.get_mut::<Socket>(inside), [0; 1500]);
        while let Ok((datagram, from)) = inside.recv() {
            handheld = Some(from);
            outside.send(datagram).unwrap();
        }
        while let Ok(len) = outside.recv(&mut datagram) {
            inside
                .send_slice(&datagram[..len], handheld.unwrap())
                .unwrap();
        }
        socket.wait(&mut server, now + 5 * MILLISECOND).unwrap();
        server.update(socket.now(), &mut Arena).unwrap();
        socket.flush(&mut server).unwrap();

        let Some((id, ship)) = server.world().all::<Ship>().unwrap().next() else {
            continue;
        };
        has_moved |= ship.pos.y > 0.0;
        is_at_rest = has_moved && ship.vel == Vec2::ZERO && client.confirmed(id) == Some(ship);
        if is_at_rest {
            break;
        }
    }
    assert!(
        is_at_rest && connection.status() == SecureStatus::Connected,
        "{has_moved} {:?}",
        connection.status()
    );
}
