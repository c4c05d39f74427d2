//! Links that are narrower than the stream, or smaller than its packets.

use foretick::sim::Link;

use crate::game::*;
use crate::trial::{Figures, Trial};

const OPEN: LinkProfile = LinkProfile::new(100 * MS).jitter(10 * MS);

#[track_caller]
fn assert_fits(it: &Figures, kbit: f32) {
    let carried = it.kbit * (1.0 - it.lost);
    assert!(
        it.queue <= (3.0 * it.packet).max(100.0) && carried >= 0.7 * kbit,
        "{it:?} on {kbit} kbit/s"
    );
}

#[test]
fn a_narrow_link_is_filled_and_its_queue_stays_short() {
    for (tick_rate, kbit) in [
        (10, 64.0),
        (30, 19.2),
        (30, 128.0),
        (60, 32.0),
        (128, 256.0),
        (240, 64.0),
    ] {
        let narrow = OPEN.bandwidth((kbit * 1e3) as u64);
        for link in [narrow.clone(), narrow.clone().queue(1500), narrow.tcp(true)] {
            assert_fits(
                &Trial::start(tick_rate, 600, link, 1).play(20 * SECOND),
                kbit,
            );
        }
    }
}

#[test]
fn random_loss_is_not_congestion() {
    for (tick_rate, loss) in [(30, 0.05), (30, 0.3), (128, 0.15), (240, 0.3)] {
        let mut trial = Trial::start(tick_rate, 100, OPEN.loss(loss), 2);
        let skipped = |trial: &Trial| {
            trial
                .sim
                .server
                .player_stats(Player(0))
                .unwrap()
                .skipped_snapshots
        };
        let before = skipped(&trial);
        let it = trial.play(20 * SECOND);
        assert!(
            skipped(&trial) - before <= tick_rate.into() && it.hitches < 2.0 && it.delay < 100.0,
            "{it:?} at {tick_rate} Hz"
        );
    }
}

#[test]
fn both_sides_send_less_in_an_outage_and_recover_after_it() {
    for link in [
        OPEN,
        OPEN.bandwidth(128_000),
        OPEN.bandwidth(32_000),
        OPEN.bandwidth(128_000).tcp(true),
    ] {
        let mut trial = Trial::start(60, 100, link.clone(), 3);
        let packets_up = |trial: &mut Trial| trial.sim.seat(0).up.stats().packets;
        let before = packets_up(&mut trial);
        let usual = trial.play(4 * SECOND);
        let usual_packets = packets_up(&mut trial) - before;
        trial.set_link(link.clone().loss(1.0));
        // For so long it may be a radio's stall.
        trial.play(SECOND);
        let during = packets_up(&mut trial);
        let cut = trial.play(4 * SECOND);
        assert!(
            cut.kbit < usual.kbit / 2.0 && packets_up(&mut trial) - during < usual_packets / 2,
            "{cut:?}"
        );
        trial.set_link(link);
        assert!(
            trial.recovery(&usual).is_some_and(|seconds| seconds <= 5.0),
            "{usual:?}"
        );
    }
}

#[test]
fn the_rate_follows_a_link_that_narrows_and_widens() {
    let mut trial = Trial::start(30, 600, OPEN, 4);
    let usual = trial.play(5 * SECOND);
    for kbit in [128.0, 32.0] {
        trial.set_link(OPEN.bandwidth((kbit * 1e3) as u64));
        trial.play(15 * SECOND);
        assert_fits(&trial.play(10 * SECOND), kbit);
        let estimate = trial.sim.server.player_stats(Player(0)).unwrap().bandwidth as f32 / 125.0;
        assert!((0.7 * kbit..1.3 * kbit).contains(&estimate), "{estimate}");
    }
    trial.set_link(OPEN);
    assert!(trial.recovery(&usual).is_some_and(|seconds| seconds <= 5.0));
}

#[test]
fn a_longer_route_is_not_congestion() {
    let mut trial = Trial::start(30, 100, OPEN, 5);
    trial.set_link(LinkProfile::new(400 * MS).jitter(10 * MS));
    let before = trial.sim.server.player_stats(Player(0)).unwrap();
    trial.play(10 * SECOND);
    assert_eq!(
        trial
            .sim
            .server
            .player_stats(Player(0))
            .unwrap()
            .skipped_snapshots,
        before.skipped_snapshots
    );
}

#[test]
fn inputs_cross_the_narrowest_link() {
    let mut trial = Trial::start(60, 1, OPEN.bandwidth(9600), 6);
    trial.cut(SECOND);
    trial.play(5 * SECOND);
    let it = trial.play(30 * SECOND);
    assert!(it.queue_up < 400.0 && it.corrections < 0.3, "{it:?}");
}

#[test]
fn the_largest_packet_is_found_and_found_again_when_the_path_changes() {
    let mut trial = Trial::start(30, 1500, OPEN, 7);
    for mtu in [1200, 508, 900] {
        trial.set_link(OPEN.mtu(mtu));
        trial.play(45 * SECOND);
        let (it, stats) = (
            trial.play(5 * SECOND),
            trial.sim.server.player_stats(Player(0)).unwrap(),
        );
        assert!(
            (mtu - 64..=mtu).contains(&stats.packet_size) && it.hitches < 1.0,
            "{stats:?} {it:?}"
        );
    }
}

#[test]
fn a_small_path_does_not_hold_up_the_join() {
    let mut sim = setup(LinkProfile::CLEAN.mtu(508), drift).build();
    (0..300).for_each(|x| _ = sim.rock_at(x as f32, 0.0));
    sim.run(400 * MS).unwrap();
    assert!(sim.client(0).player().is_some());
    sim.run(SECOND).unwrap();
    assert_eq!(sim.client(0).view::<Rock>().count(), 300);
}

#[test]
fn a_simulated_link_queues_overflows_and_refuses_large_packets() {
    // With its headers, each packet takes a tenth of a second.
    let mut link = Link::new(LinkProfile::PERFECT.bandwidth(8000).queue(250).mtu(47), 1).unwrap();
    [48, 47, 47, 47, 47]
        .into_iter()
        .for_each(|len| link.send(0, &vec![0; len]));
    let arrivals: Vec<_> = std::iter::from_fn(|| link.receive(SECOND).map(|(at, _)| at)).collect();
    assert_eq!(
        (arrivals, link.stats().lost, link.queue_delay()),
        (vec![100 * MS, 200 * MS, 300 * MS], 2, 200 * MS)
    );
}

#[test]
fn over_simulated_tcp_everything_arrives_once_and_in_order() {
    let mut link = Link::new(LinkProfile::AWFUL.tcp(true), 1).unwrap();
    (0..200).for_each(|number| link.send(Micros::from(number) * 20 * MS, &[number]));
    link.set_profile(LinkProfile::CLEAN.tcp(true)).unwrap();
    link.send(10 * SECOND, &[200]);
    assert!(intercept(&mut link).concat().into_iter().eq(0..=200));
}
