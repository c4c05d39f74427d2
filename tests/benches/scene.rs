//! A server with many movers and many clients, for the benchmarks.

use std::time::{Duration, Instant};

use foretick::*;

use crate::runners::Runners;

record! {
    struct Input { thrust: Vec2 = vec2() }
    pub struct Mover { pos: Vec3 = vec3().precision(0.01).position() }
    struct Rock { pos: Vec3 = vec3().precision(0.01).position() }
}

pub const TICK: Micros = SECOND / 30 + 1;
/// How far a player sees, where they do not see everything.
const RADIUS: f32 = 50.0;

#[derive(Clone, Copy)]
pub struct Scene {
    pub clients: usize,
    pub movers: usize,
    /// About how many each client sees.
    pub seen: usize,
    /// How many more entities there are, which never move and which nobody sees.
    pub resting: usize,
    /// Round trips are from 20 to 200 ms, with 2% loss. Otherwise each way takes one tick.
    pub has_varied_links: bool,
}

impl Game for Runners {
    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        let mut bodies = self.places();
        world.each(|_, _, mover: &mut Mover| {
            bodies
                .next()
                .map(|pos| mover.pos = pos)
                .ok_or(Error::Game("too few runners"))
        })
    }

    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        let focus = self.somewhere() * (1.0 - RADIUS / self.half_side).max(0.0);
        world.set_focus(player, Some(Vec3::new(focus.x, focus.y, 0.0)))
    }
}

pub type Packets = Vec<(Peer, Vec<u8>)>;
pub type MakeServer = fn(&Schema, ServerConfig) -> Result<Server<'static>, Error>;

/// A server and its game. The same packets in make the same match again.
pub struct Host {
    pub server: Server<'static>,
    pub runners: Runners,
    pub now: Micros,
    pub memory: usize,
}

impl Scene {
    pub const fn new(clients: usize, movers: usize, seen: usize) -> Self {
        Self {
            clients,
            movers,
            seen,
            resting: 0,
            has_varied_links: false,
        }
    }

    /// Far players take longer to join.
    pub fn warm_up_ticks(self) -> usize {
        if self.has_varied_links { 150 } else { 30 }
    }

    /// For a packet of that client's, the ticks that it takes down and up.
    fn delays(self, client: usize) -> [usize; 2] {
        if !self.has_varied_links {
            return [1, 1];
        }
        let round_trip = (20 + 180 * client / self.clients) as Micros * MILLISECOND;
        let ticks = (round_trip / TICK) as usize + 1;
        [ticks / 2, ticks.div_ceil(2)]
    }

    fn with_schema<T>(self, make: impl FnOnce(&Schema, usize) -> T) -> T {
        let kinds = [
            Mover::SHAPE.capacity(self.movers),
            Rock::SHAPE.capacity(self.resting),
        ];
        make(
            &Schema::new(30, Input::SHAPE).entities(&kinds[..1 + usize::from(self.resting > 0)]),
            self.movers.min(2 * self.seen),
        )
    }

    pub fn host(self) -> Host {
        self.host_by(Server::new)
    }

    pub fn host_by(self, make: MakeServer) -> Host {
        // Entities linger a little past the radius, and are seen there too.
        let half_side = 1.05 * RADIUS / 2.0
            * (std::f32::consts::PI * self.movers as f32 / self.seen as f32).sqrt();
        let radius = if self.seen < self.movers {
            RADIUS
        } else if self.resting > 0 {
            4.0 * half_side
        } else {
            f32::INFINITY
        };
        let (mut server, words) = self.with_schema(|schema, view| {
            let config = ServerConfig::new()
                .players(self.clients)
                .view(view)
                .radius(radius);
            (
                make(schema, config).unwrap(),
                Server::words(schema, &config),
            )
        });
        (0..self.movers).for_each(|_| _ = server.world_mut().spawn(&Mover::default()).unwrap());
        for rock in 0..self.resting {
            let pos = Vec3::new((rock % 256) as f32, (rock / 256) as f32, 0.0) * 40.0;
            let pos = pos + Vec3::new(1000.0, 0.0, 0.0);
            server.world_mut().spawn(&Rock { pos }).unwrap();
        }
        let runners = Runners::new(self.movers, half_side);
        Host {
            server,
            runners,
            now: 0,
            memory: 8 * words + self.clients * size_of::<Seat>(),
        }
    }

    pub fn client(self) -> Client<'static> {
        self.with_schema(|schema, view| {
            Client::new(
                schema,
                ClientConfig::new().view(view).history(16).prediction(8),
            )
            .unwrap()
        })
    }

    /// Plays with real clients, and returns what reached the server in each tick.
    pub fn record(self, ticks: usize) -> Vec<Packets> {
        let (mut host, mut clients): (_, Vec<_>) = (
            self.host(),
            (0..self.clients).map(|_| self.client()).collect(),
        );
        let ticks = self.warm_up_ticks() + ticks;
        let mut random = Random::new(1);
        let mut arrives = || !self.has_varied_links || random.below(50) != 0;
        let mut up = vec![Packets::new(); ticks + 8];
        let mut down = up.clone();
        for tick in 0..ticks {
            for (peer, packet) in host.tick(&up[tick], 1).0.into_iter().filter(|_| arrives()) {
                down[tick + self.delays(peer.0 as usize)[0]].push((peer, packet));
            }
            for (peer, packet) in &down[tick] {
                clients[peer.0 as usize].receive(host.now, packet).unwrap();
            }
            for (number, client) in clients.iter_mut().enumerate() {
                let packet = frame(client, host.now, number as u64);
                up[tick + self.delays(number)[1]].extend(packet.filter(|_| arrives()));
            }
        }
        up.truncate(ticks + 1);
        up
    }

    /// Plays a recording on a server alone, so that the clients do not share its caches.
    pub fn replay(self, recording: &[Packets], mut tick: impl FnMut(&mut Host, &Packets)) -> Host {
        let (mut host, (warm_up, counted)) =
            (self.host(), recording.split_at(self.warm_up_ticks() + 1));
        warm_up.iter().for_each(|packets| _ = host.tick(packets, 1));
        counted.iter().for_each(|packets| tick(&mut host, packets));
        assert_eq!(
            (
                host.server.stats().drops,
                host.server.world().players().count()
            ),
            (Drops::default(), self.clients)
        );
        host
    }
}

fn frame(client: &mut Client, now: Micros, peer: u64) -> Option<(Peer, Vec<u8>)> {
    client.update(now, &mut idle).unwrap();
    client
        .poll_packet(&mut [0; 1200])
        .unwrap()
        .map(|packet| (Peer(peer), packet.to_vec()))
}

pub fn idle(_: &mut World) -> Result<(), Error> {
    Ok(())
}

impl Host {
    /// Returns the packets to send, and how long the server took.
    pub fn tick(&mut self, packets: &Packets, threads: usize) -> (Packets, Duration) {
        self.now += TICK;
        self.runners.advance();
        let began = Instant::now();
        (self.serve(packets, threads), began.elapsed())
    }

    /// All that a server does in a tick, the game's step and a copy of each packet included.
    #[inline(never)]
    pub fn serve(&mut self, packets: &Packets, threads: usize) -> Packets {
        for (peer, packet) in packets {
            self.server.receive(self.now, *peer, packet).unwrap();
        }
        self.server.update(self.now, &mut self.runners).unwrap();
        if threads == 1 {
            let mut packets = Packets::new();
            let mut buffer = [0; 1200];
            while let Some((peer, packet)) = self.server.poll_packet(&mut buffer).unwrap() {
                packets.push((peer, packet.to_vec()));
            }
            return packets;
        }
        let encode = |some: &mut [Outgoing]| {
            let (mut packets, mut buffer) = (Packets::new(), [0; 1200]);
            for one in some {
                while let Some(packet) = one.poll_packet(&mut buffer).unwrap() {
                    packets.push((one.peer(), packet.to_vec()));
                }
            }
            packets
        };
        let mut outgoing: Vec<_> = self.server.outgoing().unwrap().collect();
        let share = outgoing.len().div_ceil(threads);
        let (ours, theirs) = outgoing.split_at_mut(share);
        std::thread::scope(|scope| {
            let others: Vec<_> = theirs
                .chunks_mut(share.max(1))
                .map(|some| scope.spawn(|| encode(some)))
                .collect();
            encode(ours)
                .into_iter()
                .chain(others.into_iter().flat_map(|thread| thread.join().unwrap()))
                .collect()
        })
    }

    /// How many entities all clients see between them.
    pub fn pairs(&self) -> usize {
        self.server
            .world()
            .players()
            .map(|player| self.server.player_stats(player).unwrap().visible)
            .sum()
    }
}
