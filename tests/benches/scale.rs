//! What a server's tick and a client's frame cost at scale: `cargo bench -p foretick-tests`.
//!
//! With `-- instructions` it counts a tick's instructions under callgrind instead.

mod runners;
mod scene;

use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use foretick::parts::{TargetInterpolator, TargetMode};
use foretick::*;
use scene::{Host, Mover, Packets, Scene, TICK, idle};

const ALL_SEEN: Scene = Scene::new(100, 1000, 1000);
const CROWD: Scene = Scene::new(1000, 10_000, 100);
const FEW_MOVERS: Scene = Scene::new(10, 100, 100);
const SCENES: [Scene; 8] = [
    ALL_SEEN,
    Scene {
        has_varied_links: true,
        ..ALL_SEEN
    },
    CROWD,
    Scene::new(1, 1000, 1000),
    Scene::new(100, 100, 100),
    Scene::new(100, 10_000, 100),
    FEW_MOVERS,
    Scene {
        resting: 65_000,
        ..FEW_MOVERS
    },
];

/// What callgrind is told to count.
#[inline(never)]
fn counted_tick(host: &mut Host, packets: &Packets) {
    black_box(host.serve(packets, 1));
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

fn remark(scene: Scene) -> String {
    match scene {
        Scene { resting: 1.., .. } => format!("  and {} at rest", scene.resting),
        _ if scene.has_varied_links => "  on varied links".into(),
        _ => String::new(),
    }
}

fn server_times() {
    println!("clients  movers  each sees  ms a tick  on 2 threads  ns a pair  server MB");
    for scene in SCENES {
        let recording = scene.record(90);
        let [(host, one), (_, two)] = [1, 2].map(|threads| {
            let mut times = Vec::new();
            (
                scene.replay(&recording, |host, packets| {
                    times.push(host.tick(packets, threads).1)
                }),
                1e3 * median(times),
            )
        });
        let Scene {
            clients, movers, ..
        } = scene;
        let (seen, each, megabytes) = (
            host.pairs() / clients,
            1e6 * one / host.pairs() as f64,
            host.memory as f64 / 1e6,
        );
        println!(
            "{clients:7} {movers:7} {seen:10} {one:10.2} {two:13.2} {each:10.1} {megabytes:10.2}{}",
            remark(scene)
        );
    }
}

/// The two servers take turns, so that a busy machine slows both alike.
fn recording_times() {
    println!("\nclients  movers  µs a tick  recorded  more");
    let small = [(4, 16), (16, 100), (1, 1000)]
        .map(|(clients, movers)| Scene::new(clients, movers, movers));
    for scene in small.into_iter().chain(SCENES) {
        let mut hosts = [scene.host(), scene.host_by(Server::recorded)];
        let mut times = [Duration::ZERO; 2];
        for (tick, packets) in scene.record(300).iter().enumerate() {
            for (at, host) in hosts.iter_mut().enumerate() {
                let mut time = host.tick(packets, 1).1;
                if at == 1 {
                    time += timed(|| {
                        host.server
                            .write_recording(|bytes| Ok::<_, Error>(_ = black_box(bytes)))
                            .unwrap()
                    });
                }
                times[at] += time * u32::from(tick > scene.warm_up_ticks());
            }
        }
        let (
            [plain, recorded],
            Scene {
                clients, movers, ..
            },
        ) = (times.map(|sum| sum.as_secs_f64() * 1e6 / 300.0), scene);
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
        let scene = Scene::new(1, movers, movers);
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
                let lerp =
                    |(out, (from, to)): (&mut f32, (&f32, &f32))| *out = from + (to - from) * share;
                times[0].push(timed(|| {
                    black_box(&mut out)
                        .iter_mut()
                        .zip(from.iter().zip(&to))
                        .for_each(lerp)
                }));
                let now = host.now + number * TICK / 4;
                times[if number == 0 { 2 } else { 1 }]
                    .push(timed(|| client.update(now, &mut idle).unwrap()));
                up.extend(
                    client
                        .poll_packet(&mut [0; 1200])
                        .unwrap()
                        .map(|packet| (Peer(0), packet.to_vec())),
                );
            }
            times[3].push(timed(|| {
                TargetInterpolator::advance_all(&mut targets, 0.01, black_box(&mut drawn))
            }));
        }
        assert_eq!(client.view::<Mover>().count(), movers);
        let [lerp, plain, with_news, batch] = times.map(|times| 1e6 * median(times));
        println!(
            "{movers:6} {lerp:13.2} {plain:9.2} {with_news:19.2} {:12.1} {batch:16.2}",
            (3.0 * plain + with_news) / 4.0 / lerp
        );
    }
}

const RECORDING: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/counted.txt");

/// A line for each tick. A packet is its peer, its bytes and a semicolon.
fn print(recording: &[Packets]) -> String {
    let mut text = String::new();
    for packets in recording {
        for (peer, packet) in packets {
            text += &peer.0.to_string();
            text.extend(packet.iter().map(|byte| format!(" {byte}")));
            text += ";";
        }
        text += "\n";
    }
    text
}

fn parse(text: &str) -> Vec<Packets> {
    let packet = |text: &str| {
        let mut numbers = text.split(' ').map(|it| it.parse::<u64>().unwrap());
        let peer = Peer(numbers.next().unwrap());
        (peer, numbers.map(|byte| byte as u8).collect())
    };
    let tick = |line: &str| line.split_terminator(';').map(packet).collect();
    text.lines().map(tick).collect()
}

fn instructions() {
    const TICKS: usize = 10;
    if let Ok(scene) = std::env::var("COUNTED_SCENE") {
        let scene = SCENES[scene.parse::<usize>().unwrap()];
        let recording = parse(&std::fs::read_to_string(RECORDING).unwrap());
        let host = scene.replay(&recording, |host, packets| {
            host.now += TICK;
            host.runners.advance();
            counted_tick(host, packets);
        });
        return println!("{}", TICKS * host.pairs());
    }
    for (scene, sizes) in SCENES.iter().enumerate().take(4) {
        // The clients play out here, where that is fifty times as fast.
        std::fs::write(RECORDING, print(&sizes.record(TICKS))).unwrap();
        let folder = env!("CARGO_TARGET_TMPDIR");
        let file = &format!("--callgrind-out-file={folder}/callgrind.{scene}");
        let mut valgrind = Command::new("valgrind");
        valgrind
            .args(["--tool=callgrind", "--toggle-collect=*counted_tick*", file])
            .arg(std::env::current_exe().unwrap());
        let output = valgrind
            .arg("instructions")
            .env("COUNTED_SCENE", scene.to_string())
            .output()
            .expect("valgrind is installed");
        let [pairs, log] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let count: f64 = log
            .split("Collected :")
            .nth(1)
            .and_then(|rest| rest.split_whitespace().next())
            .expect(&log)
            .parse()
            .unwrap();
        let Scene {
            clients, movers, ..
        } = SCENES[scene];
        println!(
            "{clients} clients, {movers} movers: {:.0} instructions per entity per client{}",
            count / pairs.trim().parse::<f64>().unwrap(),
            remark(SCENES[scene])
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
