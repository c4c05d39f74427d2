//! foretick, with its default settings. Its client also interpolates, which the others leave to the game.

use foretick::*;

use crate::Pair;

record! {
    struct Input { thrust: Vec2 = vec2() }
    struct Mover { pos: Vec3 = vec3().precision(0.01) }
}

pub struct Ours {
    server: Server<'static>,
    client: Client<'static>,
    now: Micros,
    up: Vec<Vec<u8>>,
    down: Vec<Vec<u8>>,
}

impl Ours {
    pub fn new(movers: usize) -> Self {
        let kinds = [Mover::SHAPE.capacity(movers)];
        let schema = Schema::new(30, Input::SHAPE).entities(&kinds);
        let mut server = Server::new(&schema, ServerConfig::new()).unwrap();
        (0..movers).for_each(|_| _ = server.world_mut().spawn(&Mover::default()).unwrap());
        Self {
            server,
            client: Client::new(&schema, ClientConfig::new()).unwrap(),
            now: 0,
            up: vec![],
            down: vec![],
        }
    }
}

impl Pair for Ours {
    fn serve(&mut self, places: &[Vec3]) {
        self.now += SECOND / 30 + 1;
        self.up
            .drain(..)
            .for_each(|packet| self.server.receive(self.now, Peer(0), &packet).unwrap());
        let mut places = places.iter();
        let mut step = |world: &mut World| {
            world.each(|_, _, mover: &mut Mover| {
                places
                    .next()
                    .map(|pos| mover.pos = *pos)
                    .ok_or(Error::Game("too few"))
            })
        };
        self.server.update(self.now, &mut step).unwrap();
        let mut buffer = [0; DEFAULT_PACKET_LIMIT];
        while let Some((_, packet)) = self.server.poll_packet(&mut buffer).unwrap() {
            self.down.push(packet.to_vec());
        }
    }

    fn take_bytes(&mut self) -> usize {
        self.down.iter().map(Vec::len).sum()
    }

    fn watch(&mut self, places: &mut Vec<Vec3>) {
        self.down
            .drain(..)
            .for_each(|packet| self.client.receive(self.now, &packet).unwrap());
        self.client
            .update(self.now, &mut |_: &mut World| Ok(()))
            .unwrap();
        let mut buffer = [0; DEFAULT_PACKET_LIMIT];
        while let Some(packet) = self.client.poll_packet(&mut buffer).unwrap() {
            self.up.push(packet.to_vec());
        }
        places.extend(self.client.view::<Mover>().map(|(_, mover)| mover.pos));
    }
}
