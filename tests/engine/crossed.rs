//! Matches in which the features are crossed: near and far, clean and lossy, at several rates, early and late.

use crate::game::*;

pub type Join = fn(&mut World, Player) -> Result<(), Error>;

/// Rules that are plain functions.
#[derive(Clone, Copy)]
pub struct Plain {
    pub join: Join,
    pub step: Extra,
    pub message: fn(&mut World, Player, Payload) -> Result<(), Error>,
    pub relevance: fn(&World, Player, Entity) -> f32,
}

pub const fn plain(join: Join, step: Extra) -> Plain {
    Plain {
        join,
        step,
        message: |_, _, _| Ok(()),
        relevance: |_, _, _| 1.0,
    }
}

pub fn nobody(_: &mut World, _: Player) -> Result<(), Error> {
    Ok(())
}

/// Gives a player who joins a default `T`.
pub fn give<T: Record + Default>(world: &mut World, player: Player) -> Result<(), Error> {
    world.spawn_for(player, &T::default()).map(drop)
}

impl Game for Plain {
    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        (self.step)(world)
    }

    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        (self.join)(world, player)
    }

    fn on_message(
        &mut self,
        world: &mut World,
        player: Player,
        message: Payload,
    ) -> Result<(), Error> {
        (self.message)(world, player, message)
    }

    fn relevance(&mut self, world: &World, player: Player, entity: Entity) -> f32 {
        (self.relevance)(world, player, entity)
    }
}

#[derive(Clone, Debug)]
pub struct Crossing {
    pub seed: u64,
    pub link: LinkProfile,
    pub tick_rate: u32,
    pub fps: i64,
    pub server: ServerConfig,
    pub client: ClientConfig,
}

/// Links with no loss or jitter, from none at all to a far one.
pub const STEADY: [LinkProfile; 4] = [
    LinkProfile::new(0),
    LinkProfile::new(30 * MS),
    LinkProfile::new(120 * MS),
    LinkProfile::new(320 * MS),
];
pub const UNSTEADY: [LinkProfile; 3] = [
    LinkProfile::LOSSY,
    LinkProfile::BURSTY,
    LinkProfile::new(300 * MS).jitter(20 * MS).loss(0.05),
];

/// Each link at each send rate, with and without `instant`. The other rates and the first tick are drawn by lot.
pub fn crossings(links: &[LinkProfile]) -> impl Iterator<Item = Crossing> + use<> {
    let all = Vec::from(links).into_iter().flat_map(|link| {
        [(1, false), (3, false), (1, true), (3, true)].map(|rest| (link.clone(), rest))
    });
    all.zip(1..)
        .map(|((link, (send_interval, instant)), seed)| {
            let mut random = Random::new(seed);
            let mut pick = |count| random.below(count) as usize;
            // Keys hold 18 bits of their tick.
            let start_tick = [0, (1 << 18) - 300, 5 << 20][pick(3)];
            let it = Crossing {
                seed,
                link,
                tick_rate: [30, 30, 60, 128][pick(4)],
                fps: [45, 60, 144][pick(3)],
                server: ServerConfig::new()
                    .send_interval(send_interval)
                    .start_tick(start_tick),
                client: ClientConfig::new().instant(instant),
            };
            println!("seed {seed}: {}", it.label());
            it
        })
}

impl Crossing {
    pub fn label(&self) -> String {
        let Self {
            link,
            tick_rate,
            fps,
            server,
            client,
            ..
        } = self;
        let (rtt, loss, interval, instant) = (
            link.rtt / MS,
            link.loss,
            server.send_interval,
            client.instant,
        );
        format!(
            "{rtt} ms, {loss} lost, {tick_rate} Hz, every {interval}, {fps} fps, instant {instant}"
        )
    }

    pub fn add(&self, sim: &mut Match<Plain>, schema: fn(u32) -> Schema<'static>) -> usize {
        let client = Client::new(&schema(self.tick_rate), self.client).unwrap();
        let number = sim.join(client, sim.game, self.link.clone()).unwrap();
        sim.seat(number).frame = SECOND / self.fps;
        number
    }

    /// The match once its clients have joined, in order, and their clocks have settled.
    pub fn start(
        &self,
        schema: fn(u32) -> Schema<'static>,
        game: Plain,
        clients: usize,
    ) -> Match<Plain> {
        let mut sim = Match::new(
            Server::new(&schema(self.tick_rate), self.server).unwrap(),
            game,
            self.seed,
        );
        for _ in 0..clients {
            let number = self.add(&mut sim, schema);
            while sim.client(number).player().is_none() {
                sim.run(50 * MS).unwrap();
            }
        }
        sim.run(4 * SECOND).unwrap();
        sim
    }

    pub fn dt(&self) -> f32 {
        1.0 / self.tick_rate as f32
    }
}

pub fn only<T: Record>(client: &Client) -> T {
    client.view::<T>().next().expect("one is in view").1
}
