#![allow(dead_code)]
#[path = "../envelope/trial.rs"]
mod trial;
use foretick::sim::LinkProfile;
use foretick::*;
fn main() {
    let a: Vec<f32> = std::env::args().skip(1).map(|a| a.parse().unwrap()).collect();
    let link = LinkProfile::new(a[1] as i64 * 1000)
        .jitter(10_000)
        .bandwidth((a[2] * 1e3) as u64)
        .loss(a[3])
        .queue(a[4] as usize)
        .tcp(a[5] > 0.0);
    let mut t = trial::Trial::start(
        a[0] as u32,
        a[8] as i32,
        if a[6] == 2.0 { LinkProfile::new(100_000).jitter(10_000) } else { link.clone() },
        1,
    );
    if a[6] == 1.0 {
        t.cut(4_000_000)
    } else {
        t.set_link(link)
    }
    for _ in 0..70 {
        let f = t.play((a[7] * 1e3) as i64);
        print!(
            "{:.0}/{:.0}k q{:.0} | ",
            f.kbit,
            t.sim.server.player_stats(Player(0)).unwrap().bandwidth as f32 / 125.0,
            f.queue
        );
    }
    println!("\n");
}
