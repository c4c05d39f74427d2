//! Real sockets on loopback: our own, and against the official implementation of netcode.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use foretick::secure::*;
use foretick::udp::{ClientSocket, ServerSocket, UdpError};

use crate::game::*;

const KEY: [u8; 32] = [7; 32];
const ANY_PORT: &str = "127.0.0.1:0";

/// Calls `round` with a simulated time until it is done. The limit only ends a test that would hang.
fn until(mut round: impl FnMut(Micros) -> bool) {
    let is_done = (0..5000).any(|number| {
        std::thread::sleep(Duration::from_millis(1));
        round(number * MS)
    });
    assert!(is_done, "gave up waiting");
}

fn waiting(socket: &UdpSocket) -> impl Iterator<Item = (SocketAddr, Vec<u8>)> {
    socket.set_nonblocking(true).unwrap();
    let mut buffer = [0; 2000];
    std::iter::from_fn(move || {
        socket
            .recv_from(&mut buffer)
            .ok()
            .map(|(len, from)| (from, buffer[..len].to_vec()))
    })
}

/// A token that we made, or one that they did.
fn token(is_ours: bool, server: SocketAddr) -> Token {
    if is_ours {
        let servers = [server, "[::1]:9".parse().unwrap()];
        Token::new(
            &Key::new(KEY),
            &TokenConfig::new(42, &servers).user_data(&[9; 256]),
            unix_time(),
            entropy().unwrap(),
        )
        .unwrap()
    } else {
        let servers = ["[::1]:9".parse().unwrap(), server];
        let bytes = netcode::generate_connect_token(
            &[server, server],
            &servers,
            30,
            10,
            42,
            DEFAULT_PROTOCOL_ID,
            &KEY,
            &[9; 256],
        );
        Token::from_bytes(&bytes.unwrap()).unwrap()
    }
}

fn payloads() -> Vec<Vec<u8>> {
    [1, 2, 100, 1199, 1200]
        .map(|len| (0..len).map(|at| (at * 7 + len) as u8).collect())
        .to_vec()
}

#[test]
fn interop_their_client_exchanges_payloads_with_our_server() {
    for is_our_token in [true, false] {
        let socket = UdpSocket::bind(ANY_PORT).unwrap();
        let (address, send) = (socket.local_addr().unwrap(), |to, packet: &[u8]| {
            drop(socket.send_to(packet, to))
        });
        let mut ours = SecureServer::new(
            &SecureConfig::new(Key::new(KEY), &[address]),
            entropy().unwrap(),
        )
        .unwrap();
        let mut theirs = netcode::Client::new(ANY_PORT.parse().unwrap(), 0.0).unwrap();
        theirs
            .connect(token(is_our_token, address).as_bytes())
            .unwrap();
        let (mut unsent, mut echoes, mut has_left) = (payloads(), Vec::new(), false);
        until(|now| {
            theirs.update(now as f64 / 1e6);
            if theirs.state() == netcode::ClientState::Connected {
                unsent
                    .drain(..)
                    .for_each(|payload| theirs.send_packet(&payload).unwrap());
                echoes.extend(
                    std::iter::from_fn(|| theirs.receive_packet()).map(|(payload, _)| payload),
                );
            }
            if echoes == payloads() {
                theirs.disconnect();
            }
            for (from, mut packet) in waiting(&socket) {
                match ours.receive(now, unix_time(), from, &mut packet, send) {
                    Some(Received::Payload(peer, payload)) => {
                        assert_eq!(
                            ours.identity(peer)
                                .map(|who| (who.client_id, *who.user_data)),
                            Some((42, [9; 256]))
                        );
                        ours.send(now, peer, payload, send).unwrap();
                    }
                    Some(Received::Left(_)) => has_left = true,
                    _ => {}
                }
            }
            ours.update(now, send, |_| panic!("timed out"));
            has_left
        });
        assert_eq!(
            (echoes, ours.drops().forged, ours.drops().malformed),
            (payloads(), 0, 0)
        );
    }
}

#[test]
fn interop_our_client_exchanges_payloads_with_their_server() {
    for is_our_token in [true, false] {
        let mut theirs =
            netcode::Server::new(ANY_PORT.parse().unwrap(), DEFAULT_PROTOCOL_ID, &KEY, 0.0)
                .unwrap();
        theirs.start(1).unwrap();
        let socket = UdpSocket::bind(ANY_PORT).unwrap();
        let send = |to, packet: &[u8]| drop(socket.send_to(packet, to));
        let mut ours = SecureClient::new(
            &token(is_our_token, theirs.address()),
            0,
            entropy().unwrap(),
        );
        let (mut unsent, mut echoes) = (payloads(), Vec::new());
        until(|now| {
            ours.update(now, send);
            if ours.status() == SecureStatus::Connected {
                unsent
                    .drain(..)
                    .for_each(|payload| ours.send(now, &payload, send).unwrap());
            }
            theirs.update(now as f64 / 1e6);
            while let Some((payload, _)) = theirs
                .client_connected(0)
                .then(|| theirs.receive_packet(0))
                .flatten()
            {
                assert_eq!(
                    (theirs.client_id(0), theirs.client_user_data(0)),
                    (42, Some(&[9; 256]))
                );
                theirs.send_packet(0, &payload).unwrap();
            }
            echoes.extend(waiting(&socket).filter_map(|(from, mut packet)| {
                ours.receive(now, from, &mut packet).map(<[u8]>::to_vec)
            }));
            if echoes == payloads() {
                theirs.disconnect_all_clients();
            }
            ours.status() == SecureStatus::Ended(SessionEnd::Closed)
        });
        assert_eq!(
            (echoes, ours.drops().forged, ours.drops().malformed),
            (payloads(), 0, 0)
        );
    }
}

struct Table {
    server: Server<'static>,
    listener: ServerSocket,
    client: Client<'static>,
    socket: ClientSocket,
}

impl Table {
    fn new(
        listener: ServerSocket,
        connect: impl FnOnce(SocketAddr) -> Result<ClientSocket, UdpError>,
    ) -> Self {
        let (server, client) = (
            Server::new(&SCHEMA, ServerConfig::new()),
            Client::new(&SCHEMA, ClientConfig::new()),
        );
        let socket = connect(listener.local_addr().unwrap()).unwrap();
        Self {
            server: server.unwrap(),
            listener,
            client: client.unwrap(),
            socket,
        }
    }

    fn play_until(&mut self, is_done: impl Fn(&Self) -> bool) -> Result<(), UdpError> {
        for _ in 0..1000 {
            self.socket.update(&mut self.client, &mut rules(nothing))?;
            self.listener.tick(&mut self.server, &mut rules(nothing))?;
            if is_done(self) {
                return Ok(());
            }
        }
        panic!("gave up waiting");
    }

    fn has_ship(&self) -> bool {
        self.client.player().is_some() && self.client.mine::<Ship>().next().is_some()
    }

    fn kick_and_come_back(&mut self) -> Result<(), UdpError> {
        self.play_until(Self::has_ship).unwrap();
        let (player, peer) = (
            self.client.player().unwrap(),
            self.server.peer(Player(0)).unwrap(),
        );
        self.server.kick(player).unwrap();
        self.play_until(|it| it.listener.address(peer).is_none() && it.client.player().is_none())
            .unwrap();
        assert_eq!(
            self.client.status(),
            Status::Disconnected(Disconnect::Kicked)
        );
        self.client.reconnect().unwrap();
        self.play_until(Self::has_ship)
    }
}

#[test]
fn loopback_needs_no_set_up_and_insecure_must_be_asked_for() {
    Table::new(ServerSocket::bind(ANY_PORT).unwrap(), ClientSocket::connect)
        .kick_and_come_back()
        .unwrap();
    Table::new(
        ServerSocket::bind_insecure(ANY_PORT).unwrap(),
        ClientSocket::connect_insecure,
    )
    .kick_and_come_back()
    .unwrap();

    // Each is refused before any socket is opened.
    let refusals = [
        (
            ServerSocket::bind("0.0.0.0:0").err(),
            "given a key, or declared insecure",
        ),
        (
            ServerSocket::bind_secure("0.0.0.0:0", &SecureConfig::new(Key::new(KEY), &[])).err(),
            "public address",
        ),
        (
            ClientSocket::connect("192.0.2.1:7777").err(),
            "with a token",
        ),
    ];
    refusals
        .into_iter()
        .for_each(|(error, cause)| assert!(error.unwrap().to_string().contains(cause)));
}

#[test]
fn a_kick_lasts_until_a_new_token() {
    let listener =
        ServerSocket::bind_secure(ANY_PORT, &SecureConfig::new(Key::new(KEY), &[])).unwrap();
    let mut table = Table::new(listener, |address| {
        ClientSocket::connect_secure(&token(false, address))
    });
    table.play_until(Table::has_ship).unwrap();
    assert_eq!(
        table
            .listener
            .identity(table.server.peer(Player(0)).unwrap())
            .unwrap()
            .client_id,
        42
    );
    assert!(matches!(
        table.kick_and_come_back(),
        Err(UdpError::Engine(Error::Session(SessionEnd::Closed)))
    ));
}

/// Its session ends after a second of silence.
fn join_for_a_second(address: SocketAddr) -> Result<ClientSocket, UdpError> {
    let servers = [address];
    let mut terms = TokenConfig::new(42, &servers);
    terms.timeout_seconds = 1;
    let token = Token::new(&Key::new(KEY), &terms, unix_time(), entropy()?)?;
    ClientSocket::connect_secure(&token)
}

#[test]
fn a_held_seat_goes_to_a_new_session_with_the_same_client_id() {
    let listener =
        ServerSocket::bind_secure(ANY_PORT, &SecureConfig::new(Key::new(KEY), &[])).unwrap();
    let mut table = Table::new(listener, join_for_a_second);
    table.server = Server::new(
        &SCHEMA,
        ServerConfig::new().timeout(SECOND).hold_seat(60 * SECOND),
    )
    .unwrap();
    table.play_until(Table::has_ship).unwrap();
    let (ship, peer) = (
        table.client.mine::<Ship>().next().unwrap().0,
        table.server.peer(Player(0)).unwrap(),
    );

    while table.listener.address(peer).is_some() {
        table
            .listener
            .tick(&mut table.server, &mut rules(nothing))
            .unwrap();
    }
    let snapshots = table.client.stats().snapshots;
    table.socket = join_for_a_second(table.listener.local_addr().unwrap()).unwrap();
    table
        .play_until(|it| it.client.stats().snapshots > snapshots + 10)
        .unwrap();
    assert!(
        table.client.drawn::<Ship>(ship).is_some() && table.server.peer(Player(0)) == Some(peer)
    );
    assert!(table.server.world().players().eq([Player(0)]));
}

#[test]
fn a_client_id_has_one_seat_and_a_new_token_outlasts_the_old_ones_kick() {
    for is_kicked in [false, true] {
        let listener =
            ServerSocket::bind_secure(ANY_PORT, &SecureConfig::new(Key::new(KEY), &[])).unwrap();
        let mut table = Table::new(listener, join_for_a_second);
        let config = ServerConfig::new().players(1).timeout(60 * SECOND);
        table.server = Server::new(&SCHEMA, config).unwrap();
        table.play_until(Table::has_ship).unwrap();
        let peer = table.server.peer(Player(0)).unwrap();
        while table.listener.address(peer).is_some() {
            table
                .listener
                .tick(&mut table.server, &mut rules(nothing))
                .unwrap();
        }
        if is_kicked {
            // The seat lingers for a message that nobody acknowledges.
            let world = table.server.world_mut();
            world.send(To::All, &Chat::default()).unwrap();
            table.server.kick(Player(0)).unwrap();
        }
        table.client = Client::new(&SCHEMA, ClientConfig::new()).unwrap();
        table.socket = join_for_a_second(table.listener.local_addr().unwrap()).unwrap();
        table.play_until(Table::has_ship).unwrap();
        assert_eq!(table.server.world().players().count(), 1);
    }
}

#[test]
fn a_session_outlasts_its_timeout_while_its_player_loads_a_level() {
    let listener =
        ServerSocket::bind_secure(ANY_PORT, &SecureConfig::new(Key::new(KEY), &[])).unwrap();
    let mut table = Table::new(listener, join_for_a_second);
    table.server = Server::new(&SCHEMA, ServerConfig::new().levels(true)).unwrap();
    table.play_until(Table::has_ship).unwrap();
    let peer = table.server.peer(Player(0)).unwrap();
    let world = table.server.world_mut();
    world.begin_level(&Chat::default()).unwrap();
    let loaded = world.tick() + 60;
    while table.server.world().tick() < loaded {
        table
            .listener
            .tick(&mut table.server, &mut rules(nothing))
            .unwrap();
    }
    assert!(table.listener.address(peer).is_some());
}

#[test]
fn a_client_that_makes_its_own_tokens_keeps_its_client_id() {
    let mut table = Table::new(ServerSocket::bind(ANY_PORT).unwrap(), ClientSocket::connect);
    let client_id = |table: &mut Table| {
        table.play_until(Table::has_ship).unwrap();
        let player = table.client.player().unwrap();
        let peer = table.server.peer(player).unwrap();
        table.listener.identity(peer).unwrap().client_id
    };
    let first = client_id(&mut table);
    table.kick_and_come_back().unwrap();
    assert_eq!(client_id(&mut table), first);
}

#[test]
fn a_server_has_room_for_a_crowd_and_an_oversized_datagram_does_not_end_it() {
    let mut table = Table::new(ServerSocket::bind(ANY_PORT).unwrap(), ClientSocket::connect);
    assert!(table.listener.receive_buffer().unwrap() > 256 * 1024);
    UdpSocket::bind(ANY_PORT)
        .unwrap()
        .send_to(&[1; 60_000], table.listener.local_addr().unwrap())
        .unwrap();
    table.play_until(Table::has_ship).unwrap();
}

#[test]
fn a_client_without_the_key_gets_no_seat() {
    let listener =
        ServerSocket::bind_secure(ANY_PORT, &SecureConfig::new(Key::new(KEY), &[])).unwrap();
    let mut table = Table::new(listener, ClientSocket::connect);
    table
        .play_until(|it| it.listener.drops().forged > 1)
        .unwrap();
    table.socket = ClientSocket::connect_insecure(table.listener.local_addr().unwrap()).unwrap();
    table
        .play_until(|it| it.listener.drops().malformed > 1)
        .unwrap();
    assert_eq!(
        (table.server.peer(Player(0)), table.client.status()),
        (None, Status::Connecting)
    );
}

/// An asynchronous runtime moves them between its threads.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<ServerSocket>();
    is_shareable::<ClientSocket>();
    is_shareable::<UdpError>();
};
