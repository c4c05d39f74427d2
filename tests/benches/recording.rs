//! What recording costs: `cargo bench -p foretick-tests --bench recording`. It leaves its files in `target/tmp`.

use std::io::Write;
use std::time::{Duration, Instant};

use arena_rules::{self as arena, Arena, Bot};
use foretick::sim::{LinkProfile, Match};
use foretick::*;

const PLAYERS: u64 = 4;

/// Returns the match's recording and the first client's.
fn an_hour() -> Result<[Vec<u8>; 2], Error> {
    let mut sim = Match::new(
        Server::recorded(&arena::SCHEMA, ServerConfig::new())?,
        Arena,
        1,
    );
    sim.join(
        Client::recorded(&arena::SCHEMA, ClientConfig::new(), 0)?,
        Arena,
        LinkProfile::LOSSY,
    )?;
    for _ in 1..PLAYERS {
        sim.join(
            Client::new(&arena::SCHEMA, ClientConfig::new())?,
            Arena,
            LinkProfile::LOSSY,
        )?;
    }
    let mut bots: Vec<_> = (0..PLAYERS).map(Bot::new).collect();
    let [mut of_match, mut of_client] = [Vec::new(), Vec::new()];
    sim.run_with(3600 * SECOND, |sim, number| {
        let command = bots[number].command(sim.client(number), sim.now());
        sim.client_mut(number).set_input(&command).unwrap();
        sim.server
            .write_recording(|bytes| of_match.write_all(bytes))
            .unwrap();
        sim.client_mut(0)
            .write_recording(|bytes| of_client.write_all(bytes))
            .unwrap();
    })?;
    Ok([of_match, of_client])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("an hour of      MB  ms to open  slowest of 200 seeks, ms");
    for (name, file) in ["match", "client"].into_iter().zip(an_hour()?) {
        std::fs::write(format!("{}/{name}.rec", env!("CARGO_TARGET_TMPDIR")), &file)?;
        let (megabytes, began) = (file.len() as f64 / 1e6, Instant::now());
        let mut playback = Playback::new(&arena::SCHEMA, Recording::new(file)?)?;
        let (opening, mut random, mut slowest) = (began.elapsed(), Random::new(1), Duration::ZERO);
        for _ in 0..200 {
            let began = Instant::now();
            playback.seek(Micros::from(random.below(3_600_000)) * MILLISECOND)?;
            slowest = slowest.max(began.elapsed());
        }
        let [opening, slowest] = [opening, slowest].map(|time| 1e3 * time.as_secs_f64());
        println!("{name:10} {megabytes:7.1} {opening:11.1} {slowest:25.2}");
    }
    Ok(())
}
