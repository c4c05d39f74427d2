//! What a server's tick and a client's frame cost at scale: `cargo bench -p foretick-tests`.
//!
//! With `-- instructions` it counts a tick's instructions under callgrind instead.

use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use foretick::parts::{TargetInterpolator, TargetMode};
use foretick::*;

record! {
    struct Input { thrust: Vec2 = vec2() }
    struct Mover { pos: Vec3 = vec3().precision(0.01).position() }
}

const TICK: Micros = SECOND / 30 + 1;
const WARM_UP_TICKS: usize = 30;
/// How far a player sees, where they do not see everything.
const RADIUS: f32 = 50.0;

#[derive(Clone, Copy)]
struct Scene {
    clients: usize,
    movers: usize,
    /// About how many each client sees.
    seen: usize,
}

const SCENES: [Scene; 5] = [
    Scene { clients: 100, movers: 1000, seen: 1000 },
    Scene { clients: 10, movers: 1000, seen: 1000 },
    Scene { clients: 100, movers: 100, seen: 100 },
    Scene { clients: 1000, movers: 10_000, seen: 100 },
    Scene { clients: 100, movers: 10_000, seen: 100 },
];

/// Runners at 5 m/s, who turn to a new heading every few seconds at 10 m/s².
struct Runners {
    bodies: Vec<[Vec2; 3]>,
    half_side: f32,
    random: Random,
}

impl Runners {
    fn somewhere(&mut self) -> Vec2 {
        Vec2::new(self.random.between(-1.0, 1.0), self.random.between(-1.0, 1.0)) * self.half_side
    }

    fn advance(&mut self) {
        for at in 0..self.bodies.len() {
            let goal = (self.random.below(75) == 0).then(|| self.somewhere());
            let [pos, vel, wanted] = &mut self.bodies[at];
            *wanted = goal.map_or(*wanted, |goal| (goal - *pos).normalized() * 5.0);
            *vel += (*wanted - *vel).limited(10.0 / 30.0);
            *pos += *vel / 30.0;
        }
    }
}

impl Game for Runners {
    fn step(&mut self, world: &mut World) -> Result<(), Error> {
        let mut bodies =
            self.bodies.iter().map(|[pos, ..]| Vec3::new(pos.x, pos.y, 2.0 * (pos.x / 15.0).sin()));
        world.each(|_, _, mover: &mut Mover| {
            bodies.next().map(|pos| mover.pos = pos).ok_or(Error::Game("too few runners"))
        })
    }

    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        let focus = self.somewhere() * (1.0 - RADIUS / self.half_side).max(0.0);
        world.set_focus(player, Some(Vec3::new(focus.x, focus.y, 0.0)))
    }
}

type Packets = Vec<(Peer, Vec<u8>)>;
type MakeServer = fn(&Schema, ServerConfig) -> Result<Server<'static>, Error>;

/// A server and its game. The same packets in make the same match again.
struct Host {
    server: Server<'static>,
    runners: Runners,
    now: Micros,
    memory: usize,
}

impl Scene {
    fn with_schema<T>(self, make: impl FnOnce(&Schema, usize) -> T) -> T {
        make(
            &Schema::new(30, Input::SHAPE).entities(&[Mover::SHAPE.capacity(self.movers)]),
            self.movers.min(2 * self.seen),
        )
    }

    fn host(self) -> Host {
        self.host_by(Server::new)
    }

    fn host_by(self, make: MakeServer) -> Host {
        // Entities linger a little past the radius, and are seen there too.
        let half_side =
            1.05 * RADIUS / 2.0 * (std::f32::consts::PI * self.movers as f32 / self.seen as f32).sqrt();
        let radius = if self.seen < self.movers { RADIUS } else { f32::INFINITY };
        let (mut server, words) = self.with_schema(|schema, view| {
            let config = ServerConfig::new().players(self.clients).view(view).radius(radius);
            (make(schema, config).unwrap(), Server::words(schema, &config))
        });
        let mut runners = Runners { bodies: Vec::new(), half_side, random: Random::new(1) };
        for _ in 0..self.movers {
            let (pos, heading) = (runners.somewhere(), runners.somewhere().normalized() * 5.0);
            runners.bodies.push([pos, heading, heading]);
            server.world_mut().spawn(&Mover::default()).unwrap();
        }
        Host { server, runners, now: 0, memory: 8 * words + self.clients * size_of::<Seat>() }
    }

    fn client(self) -> Client<'static> {
        self.with_schema(|schema, view| {
            Client::new(schema, ClientConfig::new().view(view).history(16).prediction(8)).unwrap()
        })
    }

    /// Plays with real clients, a tick away each way, and returns what reached the server in each tick.
    fn record(self, ticks: usize) -> Vec<Packets> {
        let (mut host, mut clients): (_, Vec<_>) =
            (self.host(), (0..self.clients).map(|_| self.client()).collect());
        let (mut recording, mut down) = (vec![Packets::new()], Packets::new());
        for tick in 0..WARM_UP_TICKS + ticks {
            for (peer, packet) in std::mem::replace(&mut down, host.tick(&recording[tick], 1).0) {
                clients[peer.0 as usize].receive(host.now, &packet).unwrap();
            }
            recording.push(
                clients
                    .iter_mut()
                    .zip(0..)
                    .filter_map(|(client, peer)| frame(client, host.now, peer))
                    .collect(),
            );
        }
        recording
    }

    /// Plays a recording on a server alone, so that the clients do not share its caches.
    fn replay(self, recording: &[Packets], mut tick: impl FnMut(&mut Host, &Packets)) -> Host {
        let (mut host, (warm_up, counted)) = (self.host(), recording.split_at(WARM_UP_TICKS + 1));
        warm_up.iter().for_each(|packets| _ = host.tick(packets, 1));
        counted.iter().for_each(|packets| tick(&mut host, packets));
        assert_eq!(
            (host.server.stats().drops, host.server.world().players().count()),
            (Drops::default(), self.clients)
        );
        host
    }
}

fn frame(client: &mut Client, now: Micros, peer: u64) -> Option<(Peer, Vec<u8>)> {
    client.update(now, &mut idle).unwrap();
    client.poll_packet(&mut [0; 1200]).unwrap().map(|packet| (Peer(peer), packet.to_vec()))
}

fn idle(_: &mut World) -> Result<(), Error> {
    Ok(())
}

impl Host {
    /// Returns the packets to send, and how long the server took.
    fn tick(&mut self, packets: &Packets, threads: usize) -> (Packets, Duration) {
        self.now += TICK;
        self.runners.advance();
        let began = Instant::now();
        (self.serve(packets, threads), began.elapsed())
    }

    /// All that a server does in a tick, the game's step and a copy of each packet included.
    #[inline(never)]
    fn serve(&mut self, packets: &Packets, threads: usize) -> Packets {
        for (peer, packet) in packets {
            self.server.receive(self.now, *peer, packet).unwrap();
        }
        self.server.update(self.now, &mut self.runners).unwrap();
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
            let others: Vec<_> =
                theirs.chunks_mut(share.max(1)).map(|some| scope.spawn(|| encode(some))).collect();
            encode(ours)
                .into_iter()
                .chain(others.into_iter().flat_map(|thread| thread.join().unwrap()))
                .collect()
        })
    }

    /// How many entities all clients see between them.
    fn pairs(&self) -> usize {
        self.server.world().players().map(|player| self.server.player_stats(player).unwrap().visible).sum()
    }
}

/// What callgrind is told to count.
#[inline(never)]
fn counted_tick(host: &mut Host, packets: &Packets) {
    black_box(host.serve(packets, 1));
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

fn server_times() {
    println!("clients  movers  each sees  ms a tick  on 2 threads  ns a pair  server MB");
    for scene in SCENES {
        let recording = scene.record(90);
        let [(host, one), (_, two)] = [1, 2].map(|threads| {
            let mut times = Vec::new();
            (
                scene.replay(&recording, |host, packets| times.push(host.tick(packets, threads).1)),
                1e3 * median(times),
            )
        });
        let Scene { clients, movers, .. } = scene;
        let (seen, each, megabytes) =
            (host.pairs() / clients, 1e6 * one / host.pairs() as f64, host.memory as f64 / 1e6);
        println!("{clients:7} {movers:7} {seen:10} {one:10.2} {two:13.2} {each:10.1} {megabytes:10.2}");
    }
}

/// The two servers take turns, so that a busy machine slows both alike.
fn recording_times() {
    println!("\nclients  movers  µs a tick  recorded  more");
    let small =
        [(4, 16), (16, 100), (1, 1000)].map(|(clients, movers)| Scene { clients, movers, seen: movers });
    for scene in small.into_iter().chain(SCENES) {
        let mut hosts = [scene.host(), scene.host_by(Server::recorded)];
        let mut times = [Duration::ZERO; 2];
        for (tick, packets) in scene.record(300).iter().enumerate() {
            for (at, host) in hosts.iter_mut().enumerate() {
                let mut time = host.tick(packets, 1).1;
                if at == 1 {
                    time += timed(|| {
                        host.server.write_recording(|bytes| Ok::<_, Error>(_ = black_box(bytes))).unwrap()
                    });
                }
                times[at] += time * u32::from(tick > WARM_UP_TICKS);
            }
        }
        let ([plain, recorded], Scene { clients, movers, .. }) =
            (times.map(|sum| sum.as_secs_f64() * 1e6 / 300.0), scene);
        println!(
            "{clients:7} {movers:7} {plain:10.1} {recorded:9.1} {:4.0}%",
            100.0 * (recorded / plain - 1.0)
        );
    }
}

fn timed(call: impl FnOnce()) -> Duration {
    let began = Instant::now();
    call();
    began.elapsed()
}

/// Each frame is timed beside a bare lerp of as many floats. One frame in four has a new snapshot.
fn frame_times() {
    println!("\nmovers  bare lerp µs  frame µs  with a snapshot µs  mean / lerp  target batch µs");
    for movers in [1000, 10_000] {
        let scene = Scene { clients: 1, movers, seen: movers };
        let (mut host, mut client, mut up) = (scene.host(), scene.client(), Packets::new());
        let [from, to, mut out] = [0.0, 1.0, 0.0].map(|value| vec![value; 3 * movers]);
        let (mut targets, mut drawn) = (
            vec![TargetInterpolator::new(Vec3::ZERO, TargetMode::Linear).window(1e6); movers],
            vec![Vec3::ZERO; movers],
        );
        let mut times = [const { Vec::new() }; 4];
        for _ in 0..300 {
            for (_, packet) in host.tick(&std::mem::take(&mut up), 1).0 {
                client.receive(host.now, &packet).unwrap();
            }
            for number in 0..4 {
                let share: f32 = black_box(0.3);
                let lerp = |(out, (from, to)): (&mut f32, (&f32, &f32))| *out = from + (to - from) * share;
                times[0]
                    .push(timed(|| black_box(&mut out).iter_mut().zip(from.iter().zip(&to)).for_each(lerp)));
                let now = host.now + number * TICK / 4;
                times[if number == 0 { 2 } else { 1 }].push(timed(|| client.update(now, &mut idle).unwrap()));
                up.extend(
                    client.poll_packet(&mut [0; 1200]).unwrap().map(|packet| (Peer(0), packet.to_vec())),
                );
            }
            times[3]
                .push(timed(|| TargetInterpolator::advance_all(&mut targets, 0.01, black_box(&mut drawn))));
        }
        assert_eq!(client.view::<Mover>().count(), movers);
        let [lerp, plain, with_news, batch] = times.map(|times| 1e6 * median(times));
        println!(
            "{movers:6} {lerp:13.2} {plain:9.2} {with_news:19.2} {:12.1} {batch:16.2}",
            (3.0 * plain + with_news) / 4.0 / lerp
        );
    }
}

fn instructions() {
    const TICKS: usize = 10;
    if let Ok(scene) = std::env::var("COUNTED_SCENE") {
        let scene = SCENES[scene.parse::<usize>().unwrap()];
        let host = scene.replay(&scene.record(TICKS), |host, packets| {
            host.now += TICK;
            host.runners.advance();
            counted_tick(host, packets);
        });
        return println!("{}", TICKS * host.pairs());
    }
    for scene in [0, 3] {
        let file = concat!("--callgrind-out-file=", env!("CARGO_TARGET_TMPDIR"), "/callgrind.out");
        let mut valgrind = Command::new("valgrind");
        valgrind
            .args(["--tool=callgrind", "--toggle-collect=*counted_tick*", file])
            .arg(std::env::current_exe().unwrap());
        let output = valgrind
            .arg("instructions")
            .env("COUNTED_SCENE", scene.to_string())
            .output()
            .expect("valgrind is installed");
        let [pairs, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let count: f64 = log
            .split("Collected :")
            .nth(1)
            .and_then(|rest| rest.split_whitespace().next())
            .expect(&log)
            .parse()
            .unwrap();
        let Scene { clients, movers, .. } = SCENES[scene];
        println!(
            "{clients} clients, {movers} movers: {:.0} instructions per entity per client",
            count / pairs.trim().parse::<f64>().unwrap()
        );
    }
}

fn main() {
    if std::env::args().any(|argument| argument == "instructions") {
        return instructions();
    }
    server_times();
    recording_times();
    frame_times();
}
