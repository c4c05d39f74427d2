//! What people write by hand: each tick's whole state, coded by bitcode, on renet's unreliable channel.

use std::time::Duration;

use bitcode::{Buffer, Decode, Encode};
use foretick::Vec3;
use renet::{ConnectionConfig, DefaultChannel, RenetClient, RenetServer};

use crate::Pair;

const TICK: Duration = Duration::from_micros(33_334);

#[derive(Encode, Decode)]
struct Mover {
    id: u16,
    centimetres: [i16; 3],
}

pub struct Renet {
    server: RenetServer,
    client: RenetClient,
    buffers: [Buffer; 2],
    up: Vec<Vec<u8>>,
    down: Vec<Vec<u8>>,
}

impl Renet {
    pub fn new() -> Self {
        let (mut server, mut client) = (
            RenetServer::new(ConnectionConfig::default()),
            RenetClient::new(ConnectionConfig::default()),
        );
        server.add_connection(0);
        client.set_connected();
        Self {
            server,
            client,
            buffers: Default::default(),
            up: vec![],
            down: vec![],
        }
    }
}

impl Pair for Renet {
    fn serve(&mut self, places: &[Vec3]) {
        self.server.update(TICK);
        self.up
            .drain(..)
            .for_each(|packet| self.server.process_packet_from(&packet, 0).unwrap());
        let mover = |(pos, id): (&Vec3, u16)| Mover {
            id,
            centimetres: [pos.x, pos.y, pos.z].map(|it| (100.0 * it) as i16),
        };
        let state: Vec<_> = places.iter().zip(0..).map(mover).collect();
        self.server.broadcast_message(
            DefaultChannel::Unreliable,
            self.buffers[0].encode(&state).to_vec(),
        );
        self.down = self.server.get_packets_to_send(0).unwrap();
    }

    fn take_bytes(&mut self) -> usize {
        self.down.iter().map(Vec::len).sum()
    }

    fn watch(&mut self, places: &mut Vec<Vec3>) {
        self.client.update(TICK);
        self.down
            .drain(..)
            .for_each(|packet| self.client.process_packet(&packet));
        while let Some(message) = self.client.receive_message(DefaultChannel::Unreliable) {
            let state: Vec<Mover> = self.buffers[1].decode(&message).unwrap();
            places.extend(state.iter().map(
                |Mover {
                     centimetres: [x, y, z],
                     ..
                 }| { Vec3::new((*x).into(), (*y).into(), (*z).into()) * 0.01 },
            ));
        }
        self.up = self.client.get_packets_to_send();
    }
}
