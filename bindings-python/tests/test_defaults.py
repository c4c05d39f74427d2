"""What a game gets when it sets nothing."""

import foretick as ft
import pytest
from foretick.__main__ import main
from game import move, schema, start

GAME = """import foretick as ft
from helpers_of_the_game import schema
def step(world): pass
def inputs(time, player): return {}
def on_join(world, player): world.spawn("ship", owner=player)
options = {"link": "own.csv"}
"""
HELPERS = 'import foretick as ft\nschema = ft.Schema(tick_rate=30, entities={"ship": {"pos": ft.vec2()}})\n'


def numbers(server):
    return server.world.random().fraction(), server.world.secret_random().fraction()


def alike(first, second):
    return [a == b for a, b in zip(numbers(first), numbers(second), strict=True)]


def test_each_match_has_its_own_seeds_and_a_simulated_one_takes_them_from_its_own():
    def real(**options):
        return ft.Server(schema, move, **options)

    first = real()
    assert alike(first, real()) == [False, False]
    assert alike(first, real(seed=first.world.seed)) == [True, False]
    assert alike(real(seed=0, secret_seed=1), real(seed=0, secret_seed=1)) == [
        True,
        True,
    ]
    assert alike(ft.Match(real(), 1).server, ft.Match(real(), 2).server) == [
        False,
        False,
    ]
    assert alike(ft.Match(real(), 3).server, ft.Match(real(), 3).server) == [True, True]


def test_only_the_server_has_secret_numbers():
    match, seat = start()
    secret = match.server.world.secret_random()
    assert {secret.below(3) for _ in range(100)} == {0, 1, 2}
    assert all(2 <= secret.between(2, 3) <= 3 for _ in range(100))
    with pytest.raises(ft.NotAllowedError, match="on a client"):
        seat.client.world.secret_random().fraction()


def test_rules_that_are_assigned_later_are_refused():
    match, seat = start()
    for side, name in (
        (match.server, "step"),
        (match.server, "on_join"),
        (seat.client, "step"),
    ):
        with pytest.raises(
            ft.NotAllowedError, match=f"{name} is fixed by the constructor"
        ):
            setattr(side, name, move)


@pytest.mark.parametrize("rate", [30, 60, 144])
def test_an_update_for_each_tick_runs_one_tick(rate):
    server, clock = (
        ft.Server(ft.Schema(tick_rate=rate), lambda world: None),
        ft.FixedStep(rate),
    )
    for frame in range(500):
        server.update(1000 + frame / rate)
        assert (server.world.tick, clock.advance(1 / rate)) == (frame + 1, 1)


def test_an_earlier_recording_is_kept(tmp_path):
    for seconds in 3, 2, 1:
        with ft.Server(schema, move, record=tmp_path / "match.rec") as server:
            ft.Match(server).run(seconds)
    found = {
        path.name: round(ft.Recording(path).duration) for path in tmp_path.iterdir()
    }
    assert found == {"match.1.rec": 3, "match.2.rec": 2, "match.rec": 1}


def test_the_lab_writes_over_none_of_its_inputs(tmp_path, monkeypatch, capsys):
    trace = "time_ms,rtt_ms\n0,40\n100,42\n"
    files = {
        "a_game.py": GAME,
        "helpers_of_the_game.py": HELPERS,
        "own.csv": trace,
        "link.csv": trace,
        "motion.csv": "time_ms,entity,x,y\n0,a,0,0\n3000,a,3,0\n",
    }
    monkeypatch.chdir(tmp_path)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "alias.html").symlink_to("link.csv")
    for arguments in (
        "a_game.py --html a_game.py",
        "a_game --plot ./helpers_of_the_game.py",
        "a_game.py --html own.csv",
        "--link link.csv --html alias.html",
        "--link clean --link link.csv --plot link.csv",
        "--motion motion.csv --html motion.csv",
        "--html out.png --plot out.png",
    ):
        assert main(["lab", "--seconds", "1", *arguments.split()]) == 1
        assert (
            "its own file" in (said := capsys.readouterr().err)
            or "name another file" in said
        )
    assert {name: (tmp_path / name).read_text() for name in files} == files
