//! For unit tests: a server and one client, whose packets cross at once unless a test loses them.

extern crate std;

pub(crate) use std::vec::Vec;

pub(crate) use crate::*;

record! {
    pub struct Command {
        pub push: f32 = real().range(-1.0, 1.0),
        pub fire: bool = button(),
    }
    pub struct Body {
        pub pos: Vec2 = vec2().range(-100.0, 100.0).position(),
    }
}

pub(crate) const ME: Player = Player(0);
pub(crate) const BARE: Schema = Schema::new(30, Command::SHAPE);
pub(crate) const TICK: Micros = SECOND / 30 + 1;

pub(crate) fn body(x: f32) -> Body {
    Body {
        pos: Vec2::new(x, 0.0),
    }
}

pub(crate) fn idle(_: &mut World) -> Result<(), Error> {
    Ok(())
}

pub(crate) fn server(schema: &Schema, config: ServerConfig) -> Server<'static> {
    let config = config.players(2).secret_seed(1).seed(1);
    let block = std::vec![0; Server::words(schema, &config)].leak();
    let seats = std::vec![Seat::default(), Seat::default()].leak();
    Server::new_in(schema, config, block, seats).unwrap()
}

pub(crate) fn client(schema: &Schema, config: ClientConfig) -> Client<'static> {
    Client::new_in(
        schema,
        config,
        std::vec![0; Client::words(schema, &config)].leak(),
    )
    .unwrap()
}

pub(crate) struct Pair {
    pub server: Server<'static>,
    pub client: Client<'static>,
    pub now: Micros,
    /// So many of the next packets are lost: from the client, and from the server.
    pub to_lose: [usize; 2],
    /// The bytes that the server has sent.
    pub bytes_down: usize,
}

impl Pair {
    /// With the default settings, once the client has joined.
    pub fn new(schema: &Schema) -> Self {
        Self::with(schema, ServerConfig::new(), ClientConfig::new())
    }

    pub fn with(schema: &Schema, on_server: ServerConfig, on_client: ClientConfig) -> Self {
        let mut pair = Self {
            server: server(schema, on_server),
            client: client(schema, on_client),
            now: 0,
            to_lose: [0; 2],
            bytes_down: 0,
        };
        pair.run(30, &mut idle);
        assert_eq!(pair.client.player(), Some(ME));
        pair
    }

    pub fn world(&mut self) -> &mut World<'static> {
        self.server.world_mut()
    }

    pub fn run(&mut self, ticks: usize, game: &mut impl Game) {
        self.watch(ticks, game, |_| {});
    }

    /// Shows `see` each of the client's events.
    pub fn watch(&mut self, ticks: usize, game: &mut impl Game, mut see: impl FnMut(Event)) {
        let mut buffer = [0; DEFAULT_PACKET_LIMIT];
        let arrives =
            |to_lose: &mut usize| core::mem::replace(to_lose, to_lose.saturating_sub(1)) == 0;
        for _ in 0..ticks {
            self.now += TICK;
            self.client.update(self.now, game).unwrap();
            self.client.events().for_each(&mut see);
            while let Some(packet) = self.client.poll_packet(&mut buffer).unwrap() {
                if arrives(&mut self.to_lose[0]) {
                    self.server.receive(self.now, Peer(1), packet).unwrap();
                }
            }
            self.server.update(self.now, game).unwrap();
            while let Some((_, packet)) = self.server.poll_packet(&mut buffer).unwrap() {
                self.bytes_down += packet.len();
                if arrives(&mut self.to_lose[1]) {
                    self.client.receive(self.now, packet).unwrap();
                }
            }
        }
    }

    /// What `pick` makes of the events of so many ticks in which the step does nothing.
    pub fn events<T>(&mut self, ticks: usize, mut pick: impl FnMut(Event) -> Option<T>) -> Vec<T> {
        let mut picked = Vec::new();
        self.watch(ticks, &mut idle, |event| picked.extend(pick(event)));
        picked
    }
}
