//! One game on one link, measured. The benchmark sweeps these, and the tests hold some to their targets.

use foretick::sim::{LinkProfile, Match};
use foretick::*;

record! {
    struct Command { speed: f32 = real() }
    struct Ship { x: f32 = real() }
    struct Mover {
        pos: Vec2 = vec2().watch_precision(0.01),
        number: i32 = integer(0, 65_535),
    }
}

const FRAME: f32 = 1.0 / 60.0;
/// Movers go round circles of this radius, at a radian a second.
const RADIUS: f32 = 5.0;

#[derive(Clone)]
pub struct Circles;

fn place(number: i32, seconds: f32) -> Vec2 {
    Vec2::new((number % 40) as f32, (number / 40) as f32)
        + Vec2::from_angle(seconds + number as f32) * RADIUS
}

impl Game for Circles {
    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        world.spawn_for(player, &Ship::default()).map(drop)
    }

    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        world.controlled(|world, _, ship: &mut Ship, command: &Command| {
            ship.x += command.speed * world.dt();
            Ok(())
        })?;
        world.each(|world, _, mover: &mut Mover| {
            mover.pos = place(mover.number, world.tick() as f32 * world.dt());
            Ok(())
        })
    }
}

/// What a stretch of play was like.
#[derive(Clone, Copy, Default, Debug)]
pub struct Figures {
    /// How far behind the present the movers were drawn, beyond the link's own delay, in milliseconds.
    pub delay: f32,
    /// The percentage of the movers' frames that moved less than half or more than twice as far as they should.
    pub hitches: f32,
    /// Kilobits a second to the client, with headers.
    pub kbit: f32,
    /// Mispredictions a second.
    pub corrections: f32,
    /// The time that 19 in 20 packets to the client waited no longer than, in milliseconds; and to the server.
    pub queue: f32,
    pub queue_up: f32,
    /// The time that the mean packet to the client takes on the wire, in milliseconds.
    pub packet: f32,
    /// The share of packets to the client that were lost.
    pub lost: f32,
    pub rtt: f32,
}

pub struct Trial {
    pub sim: Match<Circles>,
    link: LinkProfile,
}

impl Trial {
    /// A match with default settings, of so many movers and one player, who has had time to join and settle.
    pub fn start(tick_rate: u32, movers: i32, link: LinkProfile, seed: u64) -> Self {
        let mut trial = Self::begin(tick_rate, movers, link, seed);
        trial.play(15 * SECOND + 20 * trial.link.rtt);
        trial
    }

    /// The same at time zero.
    pub fn begin(tick_rate: u32, movers: i32, link: LinkProfile, seed: u64) -> Self {
        let kinds = [
            Ship::SHAPE.capacity(1),
            Mover::SHAPE.capacity(movers as usize),
        ];
        let schema = Schema::new(tick_rate, Command::SHAPE).entities(&kinds);
        let mut sim = Match::new(
            Server::new(&schema, ServerConfig::new().players(1)).unwrap(),
            Circles,
            seed,
        );
        for number in 0..movers {
            sim.server
                .world_mut()
                .spawn(&Mover {
                    pos: place(number, 0.0),
                    number,
                })
                .unwrap();
        }
        sim.join(
            Client::new(&schema, ClientConfig::new()).unwrap(),
            Circles,
            link.clone(),
        )
        .unwrap();
        Self { sim, link }
    }

    pub fn set_link(&mut self, link: LinkProfile) {
        self.sim.seat(0).set_link(link.clone()).unwrap();
        self.link = link;
    }

    /// Loses everything for so long.
    pub fn cut(&mut self, duration: Micros) {
        let link = self.link.clone();
        self.set_link(link.clone().loss(1.0));
        self.play(duration);
        self.set_link(link);
    }

    /// The seconds until one has a round trip and a rate within a fifth of `usual`, if that is under a minute.
    pub fn recovery(&mut self, usual: &Figures) -> Option<f32> {
        let is_usual = |now: Figures| {
            now.rtt <= 1.2 * usual.rtt + 10.0 && (now.kbit - usual.kbit).abs() <= 0.2 * usual.kbit
        };
        (1..=60)
            .find(|_| is_usual(self.play(SECOND)))
            .map(|seconds| seconds as f32)
    }

    /// Plays on, with the player turning about every second and a half.
    pub fn play(&mut self, duration: Micros) -> Figures {
        let carried = self.sim.seat(0).down.stats();
        let corrections = self.sim.client(0).stats().corrections;
        let (mut queues, mut last) = ([Vec::new(), Vec::new()], Vec::<Vec2>::new());
        let (mut moves, mut hitches, mut delay, mut rtt) = (0, 0, 0.0, 0.0);
        let look = |sim: &mut Match<Circles>, _| {
            let now = sim.now();
            let present = sim.server.time(now);
            let seat = sim.seat(0);
            seat.client
                .set_input(&Command {
                    speed: if now / 1_500_000 % 2 == 0 { 6.0 } else { -6.0 },
                })
                .unwrap();
            queues[0].push(seat.down.queue_delay());
            queues[1].push(seat.up.queue_delay());
            delay += (present - seat.client.drawn_time().unwrap_or(present)) as f32;
            rtt += seat.client.stats().rtt.unwrap_or(0) as f32;
            let drawn: Vec<_> = seat
                .client
                .view::<Mover>()
                .map(|(_, mover)| mover.pos)
                .collect();
            let steps = drawn
                .iter()
                .zip(&last)
                .map(|(now, before)| now.distance(*before) / (RADIUS * FRAME));
            hitches += steps.filter(|step| !(0.5..2.0).contains(step)).count();
            moves += last.len();
            last = drawn;
        };
        self.sim.run_with(duration, look).unwrap();

        let (seconds, frames) = (duration as f32 / 1e6, queues[0].len() as f32);
        let now = self.sim.seat(0).down.stats();
        let packets = (now.packets - carried.packets).max(1) as f32;
        let bits = 8.0 * ((now.bytes - carried.bytes) as f32 + 53.0 * packets);
        let [queue, queue_up] = queues.map(|mut all| {
            all.sort_unstable();
            all[all.len() * 19 / 20] as f32 / 1e3
        });
        Figures {
            delay: (delay / frames - self.link.rtt as f32 / 2.0) / 1e3,
            hitches: if moves == 0 {
                100.0
            } else {
                100.0 * hitches as f32 / moves as f32
            },
            kbit: bits / seconds / 1e3,
            corrections: (self.sim.client(0).stats().corrections - corrections) as f32 / seconds,
            queue,
            queue_up,
            packet: self
                .link
                .bandwidth
                .map_or(0.0, |rate| 1e3 * bits / packets / rate as f32),
            lost: (now.lost - carried.lost) as f32 / packets,
            rtt: rtt / frames / 1e3,
        }
    }
}
