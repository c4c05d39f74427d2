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
/// Packets take this many ticks each way.
const DELAY: usize = 1;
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
        let mut bodies = self.bodies.iter().map(|[pos, ..]| Vec3::new(pos.x, pos.y, 2.0 * (pos.x / 15.0).sin()));
        world.each(|_, _, mover: &mut Mover| bodies.next().map(|pos| mover.pos = pos).ok_or(Error::Game("too few runners")))
    }

    fn on_join(&mut self, world: &mut World, player: Player) -> Result<(), Error> {
        let focus = self.somewhere() * (1.0 - RADIUS / self.half_side).max(0.0);
        world.set_focus(player, Some(Vec3::new(focus.x, focus.y, 0.0)))
    }
}

type Packets = Vec<(Peer, Vec<u8>)>;

/// A match with real clients. Only the server's side of it is timed.
struct Bench {
    server: Server<'static>,
    runners: Runners,
    clients: Vec<Client<'static>>,
    up: [Packets; DELAY + 1],
    down: [Packets; DELAY + 1],
    now: Micros,
    memory: usize,
}

impl Bench {
    fn new(Scene { clients, movers, seen }: Scene) -> Self {
        let entities = [Mover::SHAPE.capacity(movers)];
        let schema = Schema::new(30, Input::SHAPE).entities(&entities);
        let (view, radius) = if seen < movers { (2 * seen, RADIUS) } else { (movers, f32::INFINITY) };
        let config = ServerConfig::new().players(clients).view(view).radius(radius);
        let half_side = RADIUS / 2.0 * (std::f32::consts::PI * movers as f32 / seen as f32).sqrt();
        let mut runners = Runners { bodies: Vec::new(), half_side, random: Random::new(1) };
        let mut server = Server::new(&schema, config).unwrap();
        for _ in 0..movers {
            let (pos, heading) = (runners.somewhere(), runners.somewhere().normalized() * 5.0);
            runners.bodies.push([pos, heading, heading]);
            server.world_mut().spawn(&Mover::default()).unwrap();
        }
        let memory = 8 * Server::words(&schema, &config) + clients * size_of::<Seat>();
        let clients = (0..clients).map(|_| Client::new(&schema, ClientConfig::new().view(view).history(16).prediction(8)).unwrap());
        let mut bench = Self { server, runners, clients: clients.collect(), up: Default::default(), down: Default::default(), now: 0, memory };
        (0..WARM_UP_TICKS).for_each(|_| _ = bench.tick(1, serve));
        bench
    }

    /// Plays one tick, and returns the time that `serve` took.
    fn tick(&mut self, threads: usize, serve: fn(&mut Self, usize)) -> Duration {
        self.now += TICK;
        self.runners.advance();
        self.up.rotate_left(1);
        self.down.rotate_left(1);
        let began = Instant::now();
        serve(self, threads);
        let took = began.elapsed();

        self.up[DELAY].clear();
        for (peer, packet) in self.down[0].drain(..) {
            self.clients[peer.0 as usize].receive(self.now, &packet).unwrap();
        }
        for (client, peer) in self.clients.iter_mut().zip(0..) {
            client.update(self.now, &mut idle).unwrap();
            self.up[DELAY].extend(client.poll_packet(&mut [0; 1200]).unwrap().map(|packet| (Peer(peer), packet.to_vec())));
        }
        took
    }

    fn pairs(&self) -> usize {
        self.server.world().players().map(|player| self.server.player_stats(player).unwrap().visible).sum()
    }
}

fn idle(_: &mut World) -> Result<(), Error> {
    Ok(())
}

/// All that a server does in a tick, the game's step and a copy of each packet included.
fn serve(bench: &mut Bench, threads: usize) {
    for (peer, packet) in &bench.up[DELAY] {
        bench.server.receive(bench.now, *peer, packet).unwrap();
    }
    bench.server.update(bench.now, &mut bench.runners).unwrap();
    let encode = |some: &mut [Outgoing]| {
        let (mut packets, mut buffer) = (Packets::new(), [0; 1200]);
        for one in some {
            while let Some(packet) = one.poll_packet(&mut buffer).unwrap() {
                packets.push((one.peer(), packet.to_vec()));
            }
        }
        packets
    };
    let mut outgoing: Vec<_> = bench.server.outgoing().unwrap().collect();
    let share = outgoing.len().div_ceil(threads);
    let (ours, theirs) = outgoing.split_at_mut(share);
    std::thread::scope(|scope| {
        let others: Vec<_> = theirs.chunks_mut(share.max(1)).map(|some| scope.spawn(|| encode(some))).collect();
        bench.down[DELAY] = encode(ours);
        bench.down[DELAY].extend(others.into_iter().flat_map(|thread| thread.join().unwrap()));
    });
}

/// What callgrind is told to count.
#[inline(never)]
fn counted_tick(bench: &mut Bench, threads: usize) {
    serve(black_box(bench), threads);
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

fn server_times() {
    println!("clients  movers  each sees  ms a tick  on 2 threads  ns a pair  server MB");
    for scene in SCENES {
        let mut bench = Bench::new(scene);
        let [one, two] = [1, 2].map(|threads| median((0..90).map(|_| bench.tick(threads, serve)).collect()));
        let Scene { clients, movers, .. } = scene;
        let (seen, each, megabytes) = (bench.pairs() / clients, 1e9 * one / bench.pairs() as f64, bench.memory as f64 / 1e6);
        println!("{clients:7} {movers:7} {seen:10} {:10.2} {:13.2} {each:10.1} {megabytes:10.2}", 1e3 * one, 1e3 * two);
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
        let mut bench = Bench::new(Scene { clients: 1, movers, seen: movers });
        let [from, to, mut out] = [0.0, 1.0, 0.0].map(|value| vec![value; 3 * movers]);
        let (mut targets, mut drawn) = (vec![TargetInterpolator::new(Vec3::ZERO, TargetMode::Linear).window(1e6); movers], vec![Vec3::ZERO; movers]);
        let mut times = [const { Vec::new() }; 4];
        for _ in 0..300 {
            let snapshot = std::mem::take(&mut bench.down[1]);
            bench.tick(1, serve);
            let client = &mut bench.clients[0];
            snapshot.iter().for_each(|(_, packet)| client.receive(bench.now, packet).unwrap());
            for frame in 0..4 {
                let share: f32 = black_box(0.3);
                let lerp = |(out, (from, to)): (&mut f32, (&f32, &f32))| *out = from + (to - from) * share;
                times[0].push(timed(|| black_box(&mut out).iter_mut().zip(from.iter().zip(&to)).for_each(lerp)));
                times[if frame == 0 { 2 } else { 1 }].push(timed(|| client.update(bench.now + (frame + 1) * TICK / 5, &mut idle).unwrap()));
                bench.up[DELAY].extend(client.poll_packet(&mut [0; 1200]).unwrap().map(|packet| (Peer(0), packet.to_vec())));
            }
            times[3].push(timed(|| TargetInterpolator::advance_all(&mut targets, 0.01, black_box(&mut drawn))));
        }
        assert_eq!(bench.clients[0].view::<Mover>().count(), movers);
        let [lerp, plain, with_news, batch] = times.map(|times| 1e6 * median(times));
        println!("{movers:6} {lerp:13.2} {plain:9.2} {with_news:19.2} {:12.1} {batch:16.2}", (3.0 * plain + with_news) / 4.0 / lerp);
    }
}

fn instructions() {
    const TICKS: usize = 10;
    if let Ok(scene) = std::env::var("COUNTED_SCENE") {
        let mut bench = Bench::new(SCENES[scene.parse::<usize>().unwrap()]);
        (0..TICKS).for_each(|_| _ = bench.tick(1, counted_tick));
        return println!("{}", TICKS * bench.pairs());
    }
    for scene in [0, 3] {
        let file = concat!("--callgrind-out-file=", env!("CARGO_TARGET_TMPDIR"), "/callgrind.out");
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--tool=callgrind", "--toggle-collect=*counted_tick*", file]).arg(std::env::current_exe().unwrap());
        let output = valgrind.arg("instructions").env("COUNTED_SCENE", scene.to_string()).output().expect("valgrind is installed");
        let [pairs, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let count: f64 = log.split("Collected :").nth(1).and_then(|rest| rest.split_whitespace().next()).expect(&log).parse().unwrap();
        let Scene { clients, movers, .. } = SCENES[scene];
        println!("{clients} clients, {movers} movers: {:.0} instructions per entity per client", count / pairs.trim().parse::<f64>().unwrap());
    }
}

fn main() {
    if std::env::args().any(|argument| argument == "instructions") {
        return instructions();
    }
    server_times();
    frame_times();
}
