//! `cargo run --release --manifest-path tests/benches/rivals/Cargo.toml`

mod naia;
mod naia_world;
mod ours;
mod renet;
#[path = "../runners.rs"]
#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod runners;

use std::time::{Duration, Instant};

use foretick::Vec3;
use runners::Runners;

const WARM_UP_TICKS: usize = 300;
const TICKS: usize = 900;

/// A server and one client, each way a tick apart. Positions travel to the centimetre.
trait Pair {
    /// Takes the client's packets, moves everything, and sends.
    fn serve(&mut self, places: &[Vec3]);
    /// The bytes that that sent.
    fn take_bytes(&mut self) -> usize;
    /// Takes the server's packets, answers them, and gives the positions in any order.
    fn watch(&mut self, places: &mut Vec<Vec3>);
}

fn timed(call: impl FnOnce()) -> Duration {
    let began = Instant::now();
    call();
    began.elapsed()
}

fn main() {
    println!("movers  library          bytes a tick  server µs  client µs");
    for movers in [16, 100, 1000] {
        let mut pairs: [(_, Box<dyn Pair>); 3] = [
            ("foretick", Box::new(ours::Ours::new(movers))),
            ("naia", Box::new(naia::Naia::new(movers))),
            ("renet + bitcode", Box::new(renet::Renet::new())),
        ];
        for (name, pair) in &mut pairs {
            let (mut runners, mut seen) = (Runners::new(movers, 50.0), Vec::new());
            let (mut bytes, mut times) = (0, [Vec::new(), Vec::new()]);
            for tick in 0..WARM_UP_TICKS + TICKS {
                runners.advance();
                let places: Vec<_> = runners.places().collect();
                let (serving, sent) = (timed(|| pair.serve(&places)), pair.take_bytes());
                seen.clear();
                let watching = timed(|| pair.watch(&mut seen));
                if tick >= WARM_UP_TICKS {
                    bytes += sent;
                    times[0].push(serving);
                    times[1].push(watching);
                }
            }
            let is_current = |place: Vec3| seen.iter().any(|it| it.distance(place) < 1.0);
            assert!(
                seen.len() == movers && runners.places().all(is_current),
                "{name} fell behind"
            );
            let [server, client] =
                times.map(|mut times| 1e6 * times.select_nth_unstable(TICKS / 2).1.as_secs_f64());
            println!(
                "{movers:6}  {name:16} {:12} {server:10.1} {client:10.1}",
                bytes / TICKS
            );
        }
    }
}
