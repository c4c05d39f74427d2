import math

import foretick as ft
import pytest
from pytest import approx


def test_round_trips_and_ticks():
    sent, rtt, steps = ft.SendTimes(), ft.Rtt(), ft.FixedStep(50)
    sent.sent(65_537, now=1)
    assert (sent.acknowledge(1, now=1.1), sent.acknowledge(1, now=1.2)) == (0.1, None)
    for sample in 0.1, 0.2:
        rtt.sample(sample, now=0)
    assert (rtt.smoothed, rtt.minimum) == (0.1125, 0.1)
    assert (steps.advance(0.05), steps.fraction, steps.until_next) == (2, 0.5, 0.01)


def test_a_reconciler_replays_only_after_a_mismatch():
    player = ft.Reconciler(0, lambda x, dx: x + dx, math.isclose, capacity=4)
    for tick in 1, 2, 3:
        player.predict(tick, 1)
    assert [player.reconcile(*it) for it in [(1, 1), (1, 9), (2, 5)]] == [
        "agreed",
        "stale",
        "replayed",
    ]
    assert (player.state, player.unacknowledged()) == (6, [(3, 1)])


def test_a_full_ring_overwrites_its_oldest():
    ring = ft.InputRing(2)
    for tick, name in enumerate("abc"):
        ring.push(tick, name)
    assert (ring.unacknowledged(), ring.overwritten) == ([(1, "b"), (2, "c")], 1)


def test_blending_follows_the_sort_of_its_value():
    assert ft.interp_to((0, 0), (10, 20), 0.05, 10) == ft.Vec2(5, 10)
    assert abs(ft.interp_to(ft.Angle(3), -3, 0.05, 10)) == approx(math.pi, abs=1e-5)
    assert ft.chase(0, 1, 0.1, 10) == approx(1 - math.exp(-1))
    assert ft.lead(0, 1, 10, None, 100, 10) == approx(1.5)
    with pytest.raises(ft.InvalidValueError, match="a Vec2"):
        ft.chase((0, 0), 1, 0.1, 10)


def test_an_offset_hides_a_jump_and_decays():
    offset = ft.CorrectionOffset(ft.Smoothing("linear", 0.2))
    offset.correct(0, 4)
    assert offset.apply(4) == 0
    offset.advance(0.1)
    assert offset.apply(4) == approx(2)


def test_targets_glide_alone_and_in_a_batch():
    one, many = ft.TargetInterpolator(ft.Vec2()), ft.TargetBatch(2, ft.Vec2())
    one.set_target((2, 4))
    many.set_target(1, (2, 4))
    assert one.advance(0.05) == (1, 2)
    assert many.advance(0.05).tolist() == [[0, 0], [1, 2]]


def test_a_buffer_and_a_playout_draw_a_little_behind_the_stream():
    buffer, playout = ft.SnapshotBuffer(0.05), ft.Playout(0.05)
    for stamp in (tick * 0.05 for tick in range(100)):
        buffer.push(stamp, 2 * stamp, arrival=stamp + 7)
        playout.observe(stamp, arrival=stamp + 7)
        drawn, moment = buffer.draw(stamp + 7), playout.advance(stamp + 7)
    assert drawn == approx(2 * buffer.drawn_time) and moment == buffer.drawn_time
    assert 4.8 < moment <= 4.95
