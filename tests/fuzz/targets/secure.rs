//! Keys, tokens and a secure session. Tokens are also damaged under their seal, as a faulty backend might.

use std::net::SocketAddr;

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};
use foretick::secure::*;

use crate::Script;

const KEY: [u8; 32] = [7; 32];

fn damage_within_seal(token: &mut [u8], script: &mut Script) {
    let (head, rest) = token.split_at_mut(61);
    let (associated, nonce) = (
        [&head[..21], &head[29..37]].concat(),
        head[37..].try_into().unwrap(),
    );
    let ((text, mac), cipher) = (
        rest[..1024].split_at_mut(1008),
        XChaCha20Poly1305::new(&KEY.into()),
    );
    cipher
        .decrypt_inout_detached(nonce, &associated, text.into(), (&*mac).try_into().unwrap())
        .unwrap();
    let mut damaged = text.to_vec();
    script.damage(&mut damaged);
    damaged.resize(1008, 0);
    text.copy_from_slice(&damaged);
    mac.copy_from_slice(
        &cipher
            .encrypt_inout_detached(nonce, &associated, text.into())
            .unwrap(),
    );
}

pub fn secure(data: &[u8]) {
    if let Ok(key) = Key::parse(data) {
        assert_eq!(Key::parse(key.to_hex()).unwrap().as_bytes(), key.as_bytes());
    }
    let script = &mut Script(data);
    let [here, there]: [SocketAddr; 2] =
        ["192.0.2.1:1", "[2001:db8::1]:2"].map(|text| text.parse().unwrap());
    let token = Token::new(
        &Key::new(KEY),
        &TokenConfig::new(1, &[here, there]),
        0,
        [1; 32],
    )
    .unwrap();
    let mut bytes = token.as_bytes().to_vec();
    damage_within_seal(&mut bytes, script);
    script.damage(&mut bytes);
    let Ok(token) = Token::from_bytes(&bytes) else {
        return;
    };

    let mut server = SecureServer::new(
        &SecureConfig::new(Key::new(KEY), &[here]).sessions(1),
        [2; 32],
    )
    .unwrap();
    let (mut client, mut now, mut heard) = (SecureClient::new(&token, 0, [3; 32]), 0, Vec::new());
    for round in 0..12 {
        now += 100_000 + 50_000 * i64::from(script.byte());
        let (mut up, mut down) = (Vec::new(), Vec::new());
        client.update(now, |_, packet| up.push(packet.to_vec()));
        client
            .send(now, &[round], |_, packet| {
                up.extend([packet.to_vec(), packet.to_vec()])
            })
            .unwrap();
        for mut packet in up {
            script.damage(&mut packet);
            let len = packet.len();
            let reply = |_, reply: &[u8]| {
                assert!(reply.len() < len);
                down.push(reply.to_vec());
            };
            if let Some(Received::Payload(peer, payload)) =
                server.receive(now, 1, there, &mut packet, reply)
            {
                assert!(
                    payload == [round] && !heard.contains(&round),
                    "only what was sent, and only once"
                );
                heard.push(round);
                server
                    .send(now, peer, b"down", |_, packet| down.push(packet.to_vec()))
                    .unwrap();
            }
        }
        server.update(now, |_, packet| down.push(packet.to_vec()), drop);
        for mut packet in down {
            script.damage(&mut packet);
            assert!(
                client
                    .receive(now, here, &mut packet)
                    .is_none_or(|payload| payload == b"down")
            );
        }
    }
}
