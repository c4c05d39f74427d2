//! `cargo test --release -p foretick-tests --test soak -- [HOURS] [TRACE...]`. With no argument it is brief.

mod features;
#[path = "../engine/game.rs"]
#[allow(dead_code, reason = "the engine's tests use the rest")]
mod game;
mod matches;

use std::alloc::System;

use foretick::sim::Trace;
use game::{MS, SECOND};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn heap_bytes() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

/// Every half minute an outage of up to 14 s, in which packets are lost, or else held until it ends.
fn stalling_trace() -> Trace {
    let sample = |time: i64| {
        let (outage, into) = (time / (30 * SECOND), time % (30 * SECOND) - 10 * SECOND);
        let left = (outage / 2 * 2 + 1).min(14) * SECOND - into;
        (
            time,
            if into < 0 || left < 0 {
                Some(60 * MS)
            } else {
                (outage % 2 == 0).then_some(60 * MS + 2 * left)
            },
        )
    };
    Trace::new((0..4800).map(|number| sample(number * 100 * MS))).unwrap()
}

fn main() {
    let mut arguments = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .peekable();
    let hours = arguments
        .next_if(|first| first.parse::<f64>().is_ok())
        .map_or(1.0 / 3.0, |it| it.parse().unwrap());
    assert!(matches::recoveries(&stalling_trace()) >= 15);
    for file in arguments.filter(|name| name.contains(['.', '/'])) {
        println!(
            "{file}: recovered from all {} stalls",
            matches::recoveries(&Trace::read(&file).unwrap())
        );
    }

    let (minutes, mut first, mut last) = ((hours * 60.0_f64).round().max(20.0) as u32, 0, 0);
    let sessions = matches::soak(minutes, |round| {
        *(if round == 0 { &mut first } else { &mut last }) = heap_bytes()
    });
    println!(
        "{minutes} minutes, {sessions} sessions, no divergence; heap {first} bytes after ten minutes, {last} at the end"
    );
    // The engine allocates nothing. The simulated links keep buffers for their worst moment so far.
    assert!(last < first + first / 20);

    let scrolls = features::soak(minutes);
    println!(
        "as long with many features on changing links: no divergence, and all {scrolls} big messages came back"
    );
    assert!(scrolls > minutes);
}
