import math
import random

import foretick as ft
import pytest
from game import move, on_join, schema


def rules(world):
    move(world)
    for ship, command in world.controlled("ship"):
        if command.fire:
            world.effect(ship, "boom", at=ship.pos)


def picture(client):
    return [(it.id, *it.pos, it.hp) for it in client.view("ship")], [
        type(it) for it in client.events
    ]


def play(seconds, of_match=None, of_client=None, keep_last=None):
    """Returns the match, the first client, and what it drew."""
    match = ft.Match(ft.Server(schema, rules, on_join=on_join, record=of_match))
    client = ft.Client(schema, rules, record=of_client, keep_last=keep_last)
    match.join(client, "bursty")
    match.join(ft.Client(schema, rules), "perfect")
    frames = []

    def on_frame(seat):
        seat.input = {
            "move": (math.cos(match.now), seat.client is client),
            "fire": match.now % 1 < 0.1,
        }
        if seat.client is client:
            frames.append(picture(client))

    match.run(seconds, on_frame)
    return match, client, frames


@pytest.fixture
def played(tmp_path):
    match, client, frames = play(
        8, tmp_path / "match.rec", str(tmp_path / "client.rec")
    )
    match.server.close()
    client.close()
    return (
        ft.Recording(tmp_path / "match.rec"),
        ft.Recording(tmp_path / "client.rec"),
        frames,
    )


def replayed(recording, step=rules):
    replay, frames = ft.Replay(schema, step, recording), []
    while replay.next_frame():
        frames.append(picture(replay.client))
    assert replay.frames == len(frames)
    return frames, replay.first_difference


def test_a_match_plays_back_from_any_side_without_its_rules(played):
    recording = played[0]
    assert (recording.is_of_client, recording.is_cut, recording.schema.hash) == (
        False,
        False,
        schema.hash,
    )
    playback, booms = ft.Playback(recording.schema, recording), 0
    while playback.time < playback.duration:
        playback.advance(0.05)
        booms += sum(isinstance(it, ft.Effect) for it in playback.client.events)
    assert playback.duration == pytest.approx(8, abs=0.1) and booms >= 12
    playback.seek(3)
    playback.set_player(1)
    [ship] = playback.client.mine("ship")
    assert ship.pos.y == pytest.approx(17, abs=1.5)
    assert playback.input(1).move.x == pytest.approx(math.cos(3), abs=0.1)
    assert playback.input(7) is None


def test_a_match_steps_again_and_a_changed_rule_is_named(played):
    def changed(world):
        rules(world)
        for ship in world.each("ship"):
            ship.hp -= world.tick == 100

    assert ft.rerun(schema, rules, played[0]) is None
    finding = ft.rerun(schema, changed, played[0])
    assert (finding.tick, finding.path) == (100, "hp") and "100, then 99" in str(
        finding
    )


def test_a_client_replays_to_the_same_frames(played):
    def shaky(world):
        rules(world)
        for ship in world.each("ship"):
            ship.pos.x += random.random()

    assert replayed(played[1]) == (played[2], None)
    assert replayed(played[1], shaky)[1] < 60


def test_the_last_seconds_replay_and_make_a_kill_cam():
    match, client, frames = play(12, keep_last=4)
    last, difference = replayed(ft.Recording(client.recording()))
    assert (
        240 <= len(last) <= 305 and frames[-len(last) :] == last and difference is None
    )
    cam = ft.Playback.kill_cam(client, 2)
    match.run(1)
    cam.advance(0)
    assert cam.duration - cam.time == pytest.approx(2, abs=0.05)
    assert cam.client.mine("ship")[0].pos.y < client.mine("ship")[0].pos.y - 15


def test_a_full_disk_ends_the_recording_and_not_the_match():
    def full(data):
        raise OSError("no space left")

    match = ft.Match(ft.Server(schema, rules, on_join=on_join, record=full))
    client = match.join(ft.Client(schema, rules)).client
    with pytest.raises(OSError, match="no space left"):
        match.run(3)
    match.run(5)
    assert client.status == "connected"


def test_mistakes_are_named(played, tmp_path):
    whole = (tmp_path / "match.rec").read_bytes()
    assert ft.Recording(whole[:-5]).is_cut
    for file, cause in [
        (b"", "empty"),
        (b"time_ms,rtt_ms\n", "not a"),
        (whole[:8] + b"\3" + whole[9:], "version 3"),
        (whole[:99] + b"?" + whole[100:], "damaged"),
    ]:
        with pytest.raises(ft.RecordingError, match=cause):
            ft.Recording(file)
    with pytest.raises(ft.RecordingError, match="schema"):
        ft.Playback(ft.Schema(tick_rate=30), played[0])
    with pytest.raises(ft.RecordingError, match="client"):
        ft.Replay(schema, rules, played[0])
    with pytest.raises(ft.NotAllowedError, match="keep_last"):
        ft.Client(schema, rules).recording()
