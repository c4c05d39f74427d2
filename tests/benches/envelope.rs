//! Sweeps the envelope on simulated time, and prints a row of CSV for each cell.
//! `cargo bench -p foretick-tests --bench envelope [-- AXIS]`

#[path = "../envelope/trial.rs"]
mod trial;

use foretick::sim::LinkProfile;
use foretick::{MILLISECOND as MS, SECOND};
use trial::Trial;

const TICK_RATES: [u32; 5] = [10, 30, 60, 128, 240];
const MOVERS: i32 = 100;
const BASE: LinkProfile = LinkProfile::new(100 * MS).jitter(10 * MS);
const KBITS: &[f32] = &[2048.0, 1024.0, 512.0, 256.0, 128.0, 64.0, 32.0, 19.2, 9.6];

fn narrow(kbit: f32) -> LinkProfile {
    BASE.bandwidth((kbit * 1e3) as u64)
}

/// A name, the values that it takes, and the link and the number of movers for each.
type Axis = (&'static str, &'static [f32], fn(f32) -> (LinkProfile, i32));

const AXES: [Axis; 9] = [
    (
        "round trip ms",
        &[0.0, 100.0, 250.0, 500.0, 750.0, 1000.0, 1500.0, 2000.0],
        |ms| (LinkProfile::new(ms as i64 * MS).jitter(10 * MS), MOVERS),
    ),
    (
        "loss %",
        &[0.0, 5.0, 10.0, 15.0, 20.0, 25.0, 30.0],
        |percent| (BASE.loss(percent / 100.0), MOVERS),
    ),
    ("kbit/s with a deep queue", KBITS, |kbit| {
        (narrow(kbit), MOVERS)
    }),
    ("kbit/s with a shallow queue", KBITS, |kbit| {
        (narrow(kbit).queue(600), MOVERS)
    }),
    ("kbit/s over TCP at 1% loss", KBITS, |kbit| {
        (narrow(kbit).loss(0.01).tcp(true), MOVERS)
    }),
    ("kbit/s at 1 s and 10% loss", KBITS, |kbit| {
        (
            LinkProfile::new(SECOND)
                .jitter(10 * MS)
                .loss(0.1)
                .bandwidth((kbit * 1e3) as u64),
            MOVERS,
        )
    }),
    (
        "largest packet",
        &[1200.0, 1100.0, 900.0, 700.0, 508.0],
        |bytes| (BASE.mtu(bytes as usize), 1000),
    ),
    (
        "movers on 1 Mbit/s",
        &[30.0, 100.0, 300.0, 1000.0, 3000.0],
        |movers| (narrow(1000.0), movers as i32),
    ),
    (
        "movers on a cellular link",
        &[30.0, 100.0, 300.0, 1000.0, 3000.0],
        |movers| (LinkProfile::CELLULAR, movers as i32),
    ),
];

fn main() {
    let wanted = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
        .unwrap_or_default();
    println!(
        "axis,value,hz,delay ms,hitches %,kbit/s,corrections/s,queue ms,queue up ms,packet ms,lost %,recovery s"
    );
    for (axis, values, cell) in AXES.into_iter().filter(|(axis, ..)| axis.contains(&wanted)) {
        for (tick_rate, &value) in TICK_RATES
            .into_iter()
            .flat_map(|rate| values.iter().map(move |value| (rate, value)))
        {
            let (link, movers) = cell(value);
            let mut trial = Trial::start(tick_rate, movers, link, 1);
            let it = trial.play(30 * SECOND);
            trial.cut(1500 * MS);
            let recovery = trial.recovery(&it).unwrap_or(f32::INFINITY);
            println!(
                "{axis},{value},{tick_rate},{:.0},{:.2},{:.1},{:.2},{:.0},{:.0},{:.0},{:.0},{recovery}",
                it.delay,
                it.hitches,
                it.kbit,
                it.corrections,
                it.queue,
                it.queue_up,
                it.packet,
                100.0 * it.lost
            );
        }
    }
}
