//! The secure layer on simulated time, with somebody on the path who reads, alters and repeats packets.

use std::collections::HashSet;
use std::net::SocketAddr;

use foretick::secure::*;
use foretick::sim::Link;

use crate::game::*;

const KEY: Key = Key::new([7; 32]);
const NOON: u64 = 1_800_000_000;

fn at(port: u16) -> SocketAddr {
    ([192, 0, 2, 1], port).into()
}

fn token_with(change: impl FnOnce(TokenConfig) -> TokenConfig, seed: u8) -> Token {
    Token::new(
        &KEY,
        &change(TokenConfig::new(seed.into(), &[at(1)])),
        NOON,
        [seed; 32],
    )
    .unwrap()
}

fn token(seed: u8) -> Token {
    token_with(|config| config, seed)
}

/// A server at port 1, and every packet that has gone to or from it.
struct Rig {
    server: SecureServer<'static>,
    now: Micros,
    up: Vec<Vec<u8>>,
    down: Vec<Vec<u8>>,
    heard: Vec<Vec<u8>>,
    joined: Vec<Peer>,
    left: Vec<Peer>,
}

impl Rig {
    fn new(sessions: usize, seed: u8) -> Self {
        let block = vec![0; SecureServer::words(sessions)].leak();
        let server = SecureServer::new_in(
            &SecureConfig::new(KEY, &[at(1)]).sessions(sessions),
            [seed; 32],
            block,
        )
        .unwrap();
        Self {
            server,
            now: 0,
            up: vec![],
            down: vec![],
            heard: vec![],
            joined: vec![],
            left: vec![],
        }
    }

    /// Gives the server a packet, and returns its replies.
    fn give(&mut self, port: u16, packet: &[u8]) -> Vec<Vec<u8>> {
        let (mut replies, mut copy) = (Vec::new(), packet.to_vec());
        let unix_time = NOON + (self.now / SECOND) as u64;
        match self
            .server
            .receive(self.now, unix_time, at(port), &mut copy, |_, reply| {
                replies.push(reply.to_vec())
            }) {
            Some(Received::Connected(peer)) => self.joined.push(peer),
            Some(Received::Payload(_, payload)) => self.heard.push(payload.to_vec()),
            Some(Received::Left(peer)) => self.left.push(peer),
            _ => {}
        }
        assert!(
            replies.iter().map(Vec::len).sum::<usize>() <= packet.len(),
            "a reply must not be the larger"
        );
        self.up.push(packet.to_vec());
        self.down.extend(replies.clone());
        replies
    }

    fn run(&mut self, port: u16, client: &mut SecureClient, duration: Micros) {
        for _ in 0..duration / (50 * MS) {
            let mut down = Vec::new();
            client.update(self.now, |to, packet| {
                down = if to == at(1) {
                    self.give(port, packet)
                } else {
                    vec![]
                }
            });
            let mut send =
                |to, packet: &[u8]| down.extend((to == at(port)).then(|| packet.to_vec()));
            self.server
                .update(self.now, &mut send, |peer| self.left.push(peer));
            for packet in &mut down {
                client.receive(self.now, at(1), packet);
            }
            self.now += 50 * MS;
        }
    }

    fn join(&mut self, port: u16, token: &Token, duration: Micros) -> SecureClient {
        let mut client = SecureClient::new(token, self.now, [port as u8; 32]);
        self.run(port, &mut client, duration);
        client
    }
}

fn sealed(client: &mut SecureClient, payload: &[u8]) -> Vec<u8> {
    let mut packet = Vec::new();
    client
        .send(0, payload, |_, bytes| packet = bytes.to_vec())
        .unwrap();
    packet
}

#[test]
fn a_token_admits_its_holder_and_tells_the_server_who_they_are() {
    let mut rig = Rig::new(2, 1);
    let token = token_with(|config| config.user_data(b"ada lovelace"), 9);
    let mut client = rig.join(
        5,
        &Token::from_bytes(token.as_bytes()).unwrap(),
        60 * SECOND,
    );
    assert_eq!(
        client.status(),
        SecureStatus::Connected,
        "keep-alives hold a quiet session"
    );
    let who = rig.server.identity(rig.joined[0]).unwrap();
    assert_eq!(
        (who.client_id, who.address, &who.user_data[..13]),
        (9, at(5), &b"ada lovelace\0"[..])
    );

    for len in [1, 100, MAX_PAYLOAD] {
        let packet = sealed(&mut client, &vec![b'x'; len]);
        rig.give(5, &packet);
        assert!(rig.heard.pop() == Some(vec![b'x'; len]) && packet.len() <= len + OVERHEAD);
    }
    let is_readable = |bytes: &[u8]| {
        bytes
            .windows(8)
            .any(|it| it == b"xxxxxxxx" || it == b"lovelace")
    };
    assert!(
        !rig.up
            .iter()
            .chain(&rig.down)
            .any(|packet| is_readable(packet))
            && !is_readable(token.as_bytes())
    );
    assert!(
        client.send(0, &[], |_, _| ()).is_err() && client.send(0, &[0; 1201], |_, _| ()).is_err()
    );

    client.close(|_, packet| drop(rig.give(5, packet)));
    assert_eq!(
        (&rig.left, rig.server.identity(rig.joined[0])),
        (&rig.joined, None)
    );
}

#[test]
fn a_key_and_a_token_that_an_earlier_release_stored_admit_their_holder() {
    let read = |name| std::fs::read(crate::stored::path(name)).unwrap();
    let key = Key::parse(read("test.key")).unwrap();
    let token = Token::from_bytes(&read("test.token")).unwrap();
    assert!(
        token
            .servers()
            .eq([at(1), "[2001:db8::1]:7777".parse().unwrap()])
    );

    let server = SecureServer::new(&SecureConfig::new(key, &[at(1)]), [1; 32]).unwrap();
    let mut rig = Rig {
        server,
        ..Rig::new(1, 1)
    };
    assert_eq!(
        rig.join(5, &token, SECOND).status(),
        SecureStatus::Connected
    );
    let who = rig.server.identity(rig.joined[0]).unwrap();
    assert_eq!(
        (who.client_id, &who.user_data[..4]),
        (0xfeed_0000_0042, &b"Ada\0"[..])
    );
}

#[test]
fn a_bad_token_gets_no_answer_and_is_counted_by_cause() {
    let other = |key, port, time| {
        Token::new(key, &TokenConfig::new(1, &[at(port)]), time, [1; 32]).unwrap()
    };
    type Count = fn(SecureDrops) -> u64;
    let cases: [(Token, Count); 4] = [
        (other(&Key::LOOPBACK, 1, NOON), |drops| drops.forged),
        (other(&KEY, 2, NOON), |drops| drops.misaddressed_tokens),
        (other(&KEY, 1, NOON - 30), |drops| drops.expired_tokens),
        (token_with(|config| config.protocol_id(5), 1), |drops| {
            drops.malformed
        }),
    ];
    for (token, count) in cases {
        let mut rig = Rig::new(1, 1);
        SecureClient::new(&token, 0, [1; 32])
            .update(0, |_, request| assert!(rig.give(5, request).is_empty()));
        assert_eq!(count(rig.server.drops()), 1);
        assert_eq!(
            rig.join(5, &token, 11 * SECOND).status(),
            SecureStatus::Ended(SessionEnd::NoAnswer)
        );
    }
    let brief = token_with(|config| config.valid_seconds(2).protocol_id(5), 1);
    assert_eq!(
        Rig::new(1, 1).join(5, &brief, 3 * SECOND).status(),
        SecureStatus::Ended(SessionEnd::TokenExpired)
    );
}

#[test]
fn no_session_is_taken_before_the_challenge_is_answered() {
    let mut rig = Rig::new(1, 1);
    for forger in 10..100 {
        SecureClient::new(&token(forger), 0, [1; 32]).update(0, |_, request| {
            assert_eq!(rig.give(forger.into(), request).len(), 1)
        });
    }
    assert_eq!(
        (rig.join(5, &token(1), SECOND).status(), rig.joined.len()),
        (SecureStatus::Connected, 1)
    );
    assert_eq!(
        rig.join(6, &token(2), SECOND).status(),
        SecureStatus::Ended(SessionEnd::Denied)
    );
}

#[test]
fn a_token_serves_once_and_a_client_id_has_one_session() {
    let mut rig = Rig::new(4, 1);
    let mut first = rig.join(5, &token(1), SECOND);
    let twin = Token::new(&KEY, &TokenConfig::new(1, &[at(1)]), NOON, [2; 32]).unwrap();
    assert_eq!(
        rig.join(6, &twin, SECOND).status(),
        SecureStatus::Connecting
    );
    first.close(|_, packet| drop(rig.give(5, packet)));
    for port in [5, 7] {
        assert_eq!(
            rig.join(port, &token(1), SECOND).status(),
            SecureStatus::Connecting
        );
    }
    assert_eq!(rig.server.drops().reused_tokens, 30);
    assert_eq!(rig.join(6, &twin, SECOND).status(), SecureStatus::Connected);
}

#[test]
fn an_altered_or_repeated_packet_is_dropped_and_spoils_nothing() {
    let mut rig = Rig::new(1, 1);
    let mut client = rig.join(5, &token(1), SECOND);
    let (late, packet) = (sealed(&mut client, b"late"), sealed(&mut client, b"fire"));
    for bit in 0..packet.len() * 8 {
        let mut altered = packet.clone();
        altered[bit / 8] ^= 1 << (bit % 8);
        rig.give(5, &altered);
        rig.give(5, &packet[..bit / 8]);
    }
    let before = rig.server.drops();
    for packet in [&packet, &late, &packet, &late] {
        rig.give(5, packet);
    }
    assert_eq!(rig.heard, [b"fire", b"late"]);
    assert!(
        before.forged >= 160
            && rig.server.drops().replayed == before.replayed + 2
            && rig.left.is_empty()
    );
}

#[test]
fn a_recorded_session_cannot_be_played_again_even_after_a_restart() {
    let mut rig = Rig::new(1, 1);
    let mut client = rig.join(5, &token(1), SECOND);
    rig.give(5, &sealed(&mut client, b"buy"));
    client.close(|_, packet| drop(rig.give(5, packet)));
    let (recording, mut restarted) = (rig.up.clone(), Rig::new(1, 2));
    for rig in [&mut rig, &mut restarted] {
        (rig.joined, rig.heard) = (vec![], vec![]);
        recording
            .iter()
            .for_each(|packet| drop(rig.give(5, packet)));
        assert!(rig.joined.is_empty() && rig.heard.is_empty());
    }

    // Nor does it count within a new session that has the same keys.
    let mut again = SecureClient::new(&token(1), 0, [99; 32]);
    restarted.run(5, &mut again, SECOND);
    recording
        .iter()
        .for_each(|packet| drop(restarted.give(5, packet)));
    restarted.give(5, &sealed(&mut again, b"new"));
    assert_eq!(restarted.heard, [b"new"]);
}

#[test]
fn no_nonce_is_used_twice_when_both_sides_restart_with_one_token() {
    let (mut up, mut down) = (HashSet::new(), HashSet::new());
    for run in 0..50 {
        let mut rig = Rig::new(1, run);
        let mut client = rig.join(100 + u16::from(run), &token(1), SECOND);
        for _ in 0..300 {
            rig.give(100 + u16::from(run), &sealed(&mut client, b"up"));
            rig.server
                .send(0, rig.joined[0], b"down", |_, packet| {
                    rig.down.push(packet.to_vec())
                })
                .unwrap();
        }
        for (seen, packets) in [(&mut up, rig.up), (&mut down, rig.down)] {
            for packet in packets.iter().filter(|packet| packet[0] != 0) {
                assert!(seen.insert(packet[1..][..usize::from(packet[0] >> 4)].to_vec()));
            }
        }
    }
    assert!(up.len().min(down.len()) > 15_000);
}

#[test]
fn a_client_tries_the_next_server_and_both_sides_time_out() {
    let servers = ["[2001:db8::1]:9".parse().unwrap(), at(1)];
    let token = Token::new(
        &KEY,
        &TokenConfig::new(1, &servers).timeout_seconds(2),
        NOON,
        [1; 32],
    )
    .unwrap();
    assert!(token.servers().eq(servers));
    let mut rig = Rig::new(1, 1);
    let mut client = rig.join(5, &token, 3 * SECOND);
    assert_eq!(
        (client.status(), client.server()),
        (SecureStatus::Connected, at(1))
    );
    for _ in 0..21 {
        rig.now += 100 * MS;
        client.update(rig.now, |_, _| ());
        rig.server
            .update(rig.now, |_, _| (), |peer| rig.left.push(peer));
    }
    assert_eq!(
        (client.status(), rig.left),
        (SecureStatus::Ended(SessionEnd::TimedOut), rig.joined)
    );
}

#[test]
fn over_an_awful_link_each_payload_comes_at_most_once() {
    for seed in 0..20 {
        let (mut rig, mut client) = (Rig::new(1, 1), SecureClient::new(&token(1), 0, [seed; 32]));
        let [mut up, mut down] =
            [0, 100].map(|salt| Link::new(LinkProfile::AWFUL, u64::from(seed) + salt).unwrap());
        for (now, number) in (0..10 * SECOND).step_by(20_000).zip(0_u32..) {
            rig.now = now;
            client.update(now, |_, packet| up.send(now, packet));
            client
                .send(now, &number.to_le_bytes(), |_, packet| up.send(now, packet))
                .unwrap();
            while let Some((_, packet)) = up.receive(now) {
                rig.give(5, packet)
                    .iter()
                    .for_each(|reply| down.send(now, reply));
            }
            rig.server.update(
                now,
                |_, packet| down.send(now, packet),
                |_| panic!("timed out"),
            );
            while let Some((_, packet)) = down.receive(now) {
                client.receive(now, at(1), &mut packet.to_vec());
            }
        }
        assert!(rig.heard.len() > 250 && rig.server.drops().replayed > 10);
        assert_eq!(
            rig.heard.iter().collect::<HashSet<_>>().len(),
            rig.heard.len()
        );
    }
}

#[test]
fn keys_read_back_however_they_were_saved_and_mistakes_are_named() {
    let key = Key::new(std::array::from_fn(|at| at as u8 * 7 + 9));
    let hex = key.to_hex().to_string();
    let wide: Vec<_> = format!("\u{feff}{hex}\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for text in [
        hex.as_bytes(),
        format!("\u{feff} {}\n", hex.to_uppercase()).as_bytes(),
        &wide,
    ] {
        assert_eq!(Key::parse(text).unwrap().as_bytes(), key.as_bytes());
    }
    for text in [&hex[1..], &format!("{hex}0"), &format!("g{}", &hex[1..])] {
        assert_eq!(
            Key::parse(text).unwrap_err().to_string(),
            "a key must be 64 hexadecimal digits"
        );
    }
    assert_eq!(format!("{key:?} {:?}", token(1)), "Key(..) Token(..)");
    assert_eq!(
        Token::from_bytes(&[0; 9]).unwrap_err().to_string(),
        "a connect token must be 2,048 bytes long"
    );
    assert_eq!(
        Token::from_bytes(&[0; 2048]).unwrap_err().to_string(),
        "a connect token must be of netcode 1.02"
    );
    assert!(SecureServer::new(&SecureConfig::new(Key::LOOPBACK, &[at(1)]), [1; 32]).is_err());
}

#[test]
fn a_stall_of_ones_own_is_not_the_peers_silence() {
    let mut rig = Rig::new(2, 1);
    let mut client = rig.join(5, &token(1), SECOND);
    rig.now += 600 * SECOND;
    rig.server
        .update(rig.now, |_, _| (), |_| panic!("it timed out"));
    rig.run(5, &mut client, SECOND);
    assert_eq!(
        (client.status(), rig.left.len()),
        (SecureStatus::Connected, 0)
    );
}

#[test]
fn a_session_follows_its_client_to_an_address_that_answers() {
    let mut rig = Rig::new(3, 1);
    let _other = rig.join(4, &token(2), SECOND);
    let mut client = rig.join(5, &token(1), SECOND);
    let address = |rig: &Rig| rig.server.identity(rig.joined[1]).unwrap().address;

    // Someone on the path sends a copy from elsewhere, and cannot answer.
    let packet = sealed(&mut client, b"a copy of this comes first");
    let probes = rig.give(66, &packet);
    assert_eq!(
        (probes.len(), rig.heard.len(), address(&rig)),
        (1, 1, at(5))
    );
    assert!(rig.give(66, &packet).is_empty() && rig.give(66, &probes[0]).is_empty());
    rig.run(5, &mut client, SECOND);
    assert_eq!(address(&rig), at(5));

    for port in [3, 7, 5] {
        let packet = sealed(&mut client, b"from a new address");
        for mut probe in rig.give(port, &packet) {
            client.receive(rig.now, at(1), &mut probe);
        }
        rig.run(port, &mut client, 200 * MS);
        assert_eq!(address(&rig), at(port));
    }
    assert_eq!((rig.heard.len(), rig.joined.len()), (4, 2));
}
