use foretick::parts::*;
use foretick::{Curve, MILLISECOND, Micros, Quat, RootMotion, SECOND, Vec2, Vec3};

#[test]
fn send_times_give_one_sample_across_the_wrap() {
    let mut times = SendTimes::<4>::new();
    let origin = 1 << 40;
    (0..6).for_each(|n| times.sent(65_533_u16.wrapping_add(n), origin + Micros::from(n)));
    assert_eq!(times.acknowledge(65_533, origin + 100), None, "overwritten");
    assert_eq!(times.acknowledge(65_535, origin + 100), Some(98));
    assert_eq!(times.acknowledge(1, origin + 100), Some(96));
    assert_eq!(
        (
            times.acknowledge(1, origin + 100),
            times.acknowledge(3, origin + 100)
        ),
        (None, None)
    );
}

#[test]
fn rtt_gives_the_worked_numbers() {
    let mut rtt = Rtt::new();
    assert_eq!(rtt.smoothed(), None);
    rtt.sample(0, 100_000, 0);
    assert_eq!((rtt.smoothed(), rtt.deviation()), (Some(100_000), 50_000));
    rtt.sample(0, 200_000, 0);
    assert_eq!((rtt.smoothed(), rtt.deviation()), (Some(112_500), 62_500));

    let mut rtt = Rtt::new().start_at_zero();
    for expected in [4_125.0, 7_734.375, 10_892.578, 13_656.006] {
        rtt.sample(0, 33_000, 0);
        assert!((rtt.smoothed().unwrap() as f64 - expected).abs() <= 1.0);
    }
    let mut rtt = Rtt::new().gain(0.5).unwrap();
    [100, 200]
        .into_iter()
        .for_each(|sample| rtt.sample(0, sample, 0));
    assert_eq!(rtt.smoothed(), Some(150));
    assert!(Rtt::new().gain(f32::NAN).is_err());
}

#[test]
fn the_minimum_round_trip_expires() {
    let mut rtt = Rtt::new();
    rtt.sample(0, 10_000, 0);
    let mut minima = Vec::new();
    for second in 1..=10 {
        rtt.sample(second * SECOND, 50_000, 0);
        minima.extend(rtt.minimum());
    }
    assert_eq!((minima[4], minima[9]), (10_000, 50_000));
}

#[test]
fn a_full_input_ring_overwrites_and_counts() {
    let mut ring = InputRing::<i64, 3>::new();
    (1..=5).for_each(|tick| ring.push(tick, tick * 10));
    assert!(ring.unacknowledged().eq([(3, &30), (4, &40), (5, &50)]));
    assert_eq!((ring.overwritten(), ring.get(2)), (2, None));
    ring.acknowledge(9);
    assert_eq!(ring.unacknowledged().count(), 0);
}

#[test]
fn the_reconciler_ignores_stale_states_and_takes_unknown_ones() {
    let (step, same) = (|x: &mut i32, dx: &i32| *x += dx, |a: &i32, b: &i32| a == b);
    let mut player = Reconciler::<i32, i32, 2>::new(0);
    (1..=4).for_each(|tick| player.predict(tick, 1, step));
    assert_eq!(player.reconcile(2, 20, same, step), Reconciled::Replayed(2));
    assert_eq!(player.reconcile(1, 0, same, step), Reconciled::Stale);
    assert_eq!(
        (player.reconcile(3, 21, same, step), *player.state()),
        (Reconciled::Agreed, 22)
    );
}

#[test]
fn offsets_add_up_and_decay_alike_at_any_frame_rate() {
    for (decay, expected) in [
        (Decay::Exponential(0.1), 0.3125),
        (Decay::Linear(0.4), 0.75),
        (Decay::Off, 0.0),
    ] {
        for frames in [1, 7, 144] {
            let mut offset = CorrectionOffset::<f32>::new(Smoothing::new(decay));
            for _ in 0..2 {
                offset.correct(1.0, 0.0);
                (0..frames).for_each(|_| offset.advance(0.2 / frames as f32));
            }
            assert!(
                (offset.offset() - expected).abs() < 1e-4,
                "{decay:?} in {frames}: {}",
                offset.offset()
            );
        }
    }
}

#[test]
fn a_long_offset_is_clamped_and_a_longer_one_snaps() {
    let mut offset = CorrectionOffset::<Vec2>::new(Smoothing::DEFAULT.limits(2.5, 6.0));
    offset.correct(Vec2::new(3.0, 4.0), Vec2::ZERO);
    assert_eq!(offset.offset(), Vec2::new(1.5, 2.0));
    offset.correct(Vec2::new(3.0, 4.0), Vec2::ZERO);
    assert_eq!(offset.offset(), Vec2::ZERO);
}

#[test]
fn rotations_are_corrected_and_chased_the_short_way() {
    let turn = |radians| Quat::from_axis_angle(Vec3::new(0.0, 1.0, 0.0), radians);
    let mut offset = CorrectionOffset::<Quat>::default();
    offset.correct(turn(0.2), -turn(0.4));
    offset.advance(0.1);
    assert!(offset.apply(turn(0.4)).dot(turn(0.3)).abs() > 0.999_999);
    assert!(
        interp_to(turn(0.0), -turn(1.0), 0.05, REMOTE_SPEED)
            .dot(turn(0.25))
            .abs()
            > 0.999_999
    );
    assert!((interp_to(Angle(3.1), Angle(-3.1), 0.025, OWN_SPEED).0 - 3.1208).abs() < 1e-3);
}

#[test]
fn chasing_ends_on_the_target() {
    assert_eq!(interp_to(0.0, 8.0, 1.0, 10.0), 8.0);
    assert_eq!(interp_to(0.0, 8.0, 0.01, -1.0), 8.0);
    assert_eq!(interp_to(7.99999, 8.0, 0.0, 10.0), 8.0);
    assert_eq!(interp_to(0.0, 8.0, -1.0, 10.0), 0.0);
    assert_eq!(lead(0.0, 1.0, 10.0, Some(200 * MILLISECOND), 0.1, 0.0), 3.0);
}

#[test]
fn the_target_interpolator_is_small_and_starts_from_what_is_drawn() {
    assert!(size_of::<TargetInterpolator<Vec2>>() <= 44);
    let mut movers = [
        TargetMode::Snap,
        TargetMode::Linear,
        TargetMode::Extrapolate,
    ]
    .map(|mode| TargetInterpolator::new(Vec3::ZERO, mode));
    movers
        .iter_mut()
        .for_each(|mover| mover.set_target(Vec3::new(4.0, 0.0, 0.0), Vec3::new(10.0, 0.0, 0.0)));
    let mut drawn = [Vec3::ZERO; 3];
    for (dt, expected) in [(0.05, [4.0, 2.0, 2.0]), (0.15, [4.0, 4.0, 5.0])] {
        TargetInterpolator::advance_all(&mut movers, dt, &mut drawn);
        assert!(
            drawn
                .iter()
                .zip(expected)
                .all(|(drawn, expected)| (drawn.x - expected).abs() < 1e-5),
            "{drawn:?}"
        );
    }
    movers[2].set_target(Vec3::ZERO, Vec3::ZERO);
    assert_eq!(movers[2].value(), drawn[2]);
    movers[2].set_enabled(false);
    assert_eq!(movers[2].value(), Vec3::ZERO);
}

#[test]
fn hermite_follows_a_curve_that_a_line_cuts() {
    let (mut straight, mut curved) = (
        SnapshotBuffer::<f32, 4>::new(100),
        SnapshotBuffer::<f32, 4>::new(100).hermite(),
    );
    for n in [3, 0, 4, 1, 2] {
        [&mut straight, &mut curved]
            .into_iter()
            .for_each(|buffer| buffer.push(0, n * 100, (n * n) as f32));
    }
    assert_eq!(
        (straight.sample(250), curved.sample(250), curved.sample(0)),
        (Some(6.5), Some(6.25), Some(1.0))
    );
}

#[test]
fn the_buffer_waits_longer_on_a_jittery_link() {
    let delay_with = |jitter: u32| {
        let (mut buffer, mut random) = (
            SnapshotBuffer::<f32, 32>::new(50_000),
            foretick::Random::new(1),
        );
        for stamp in (0..200).map(|n| n * 50_000) {
            buffer.push(
                stamp + 10_000 + Micros::from(random.below(jitter)),
                stamp,
                0.0,
            );
            buffer.draw(stamp + 50_000);
        }
        200 * 50_000 - buffer.drawn_time().unwrap()
    };
    assert_eq!(delay_with(0), 47_500);
    assert!((77_500..87_500).contains(&delay_with(40_000)));
}

#[test]
fn root_motion_covers_its_curve_turned_and_scaled() {
    const CURVES: [Curve; 1] = [Curve::new(
        0.21,
        &[Vec3::new(1.0, 1.0, 2.0), Vec3::new(3.0, 0.0, 0.0)],
    )];
    let (mut motion, mut moved) = (
        RootMotion::start(0, std::f32::consts::FRAC_PI_2, 2.0),
        Vec3::ZERO,
    );
    (0..10).for_each(|_| moved += motion.advance(&CURVES, 1.0 / 30.0));
    assert!(moved.distance(Vec3::new(0.0, 6.0, 0.0)) < 1e-5 && motion == RootMotion::default());
    assert_eq!(
        RootMotion::start(9, 0.0, 1.0).advance(&CURVES, 0.1),
        Vec3::ZERO
    );
}
