//! A whole server over secure UDP on loopback: `cargo bench -p foretick-tests --bench udp`. It needs Linux, two cores,
//! and a thousand sockets (`ulimit -n`). With `-- node` it measures `udp.mjs` in place of the Rust server.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod runners;
#[allow(dead_code, reason = "the same")]
mod scene;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use foretick::secure::{Key, SecureConfig};
use foretick::udp::{ClientSocket, ServerSocket};
use foretick::*;
use scene::{Mover, Scene, TICK, idle};

const SCENE: Scene = Scene::new(1000, 10_000, 100);
const JOIN_TICKS: usize = 300;
const TICKS: usize = 300;

fn serve() -> ! {
    let config = SecureConfig::new(Key::LOOPBACK, &[]).sessions(2 * SCENE.clients);
    let (mut host, mut socket) = (
        SCENE.host(),
        ServerSocket::bind_secure("127.0.0.1:0", &config).unwrap(),
    );
    println!("{}", socket.local_addr().unwrap().port());
    loop {
        host.runners.advance();
        socket.tick(&mut host.server, &mut host.runners).unwrap();
    }
}

/// The time for which all threads of a process have run, in the kernel too.
fn cpu_time(process: u32) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).unwrap();
    let stats =
        threads.map(|it| std::fs::read_to_string(it.unwrap().path().join("schedstat")).unwrap());
    Duration::from_nanos(
        stats
            .map(|line| line.split(' ').next().unwrap().parse::<u64>().unwrap())
            .sum(),
    )
}

fn main() {
    let is_given = |word: &str| std::env::args().any(|argument| argument == word);
    let mut command = match () {
        () if is_given("serve") => serve(),
        () if is_given("node") => Command::new("node"),
        () => Command::new(std::env::current_exe().unwrap()),
    };
    let argument = if is_given("node") {
        concat!(env!("CARGO_MANIFEST_DIR"), "/benches/udp.mjs")
    } else {
        "serve"
    };
    let mut server = command
        .arg(argument)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let port: u16 = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap()
        .parse()
        .unwrap();

    let (mut clients, mut next, mut marks) = (Vec::new(), None, Vec::new());
    for tick in 0..=JOIN_TICKS + TICKS {
        for _ in clients.len()..SCENE.clients.min(clients.len() + 10) {
            clients.push((
                ClientSocket::connect(("127.0.0.1", port)).unwrap(),
                SCENE.client(),
            ));
        }
        for (socket, client) in &mut clients {
            socket.update(client, &mut idle).unwrap();
        }
        let now = clients[0].0.now();
        if tick == JOIN_TICKS || tick == JOIN_TICKS + TICKS {
            let sum = |of: fn(ClientStats) -> u64| {
                clients.iter().map(|it| of(it.1.stats())).sum::<u64>() as f64
            };
            let cpu = cpu_time(server.id()).as_secs_f64();
            marks.push([
                now as f64 / TICK as f64,
                1e3 * cpu,
                sum(|it| it.snapshots),
                sum(|it| it.sent.packets),
            ]);
        }
        let due = *next.insert(next.unwrap_or(now) + TICK);
        std::thread::sleep(Duration::from_micros((due - now).max(0) as u64));
    }
    server.kill().and_then(|()| server.wait()).unwrap();
    let [ticks, cpu, down, up] = std::array::from_fn(|at| marks[1][at] - marks[0][at]);
    let seen = clients
        .iter()
        .map(|it| it.1.view::<Mover>().count())
        .sum::<usize>()
        / SCENE.clients;
    println!(
        "{} clients who each see {seen}: {:.1} ms of CPU a tick",
        SCENE.clients,
        cpu / ticks
    );
    println!(
        "in each tick, {:.0} snapshots arrived and {:.0} packets of input left",
        down / ticks,
        up / ticks
    );
}
