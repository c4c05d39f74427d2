"""Faults are planted in a match, and `foretick inspect` must name them from its recordings."""

import contextlib
import json
import math
import random

import foretick as ft
import pytest
from foretick.__main__ import main


def game(kind="ship", more=None, rocks=0):
    ship = {"pos": ft.vec2(precision=0.001), **(more or {})}
    rock = ft.kind({"pos": ft.vec2(precision=0.01)}, capacity=rocks + 1)
    entities = {kind: ship, "rock": rock}
    return ft.Schema(
        tick_rate=30,
        input={"move": ft.vec2()},
        entities=entities,
        messages={"chat": {"n": ft.real()}},
    )


@pytest.fixture
def play(tmp_path):
    """Plays 20 s, and returns the paths of the match's recording and of the first client's."""

    def play(
        extra=lambda world, ship: None,
        link="clean",
        during=None,
        kind="ship",
        more=None,
        rocks=0,
        seed=1,
        server=None,
        seconds=19,
    ):
        schema, paths, noise = (
            game(kind, more, rocks),
            (tmp_path / "m.rec", tmp_path / "c.rec"),
            random.Random(1),
        )

        def step(world):
            for ship, command in world.controlled(kind):
                ship.pos += command.move * 6 * world.dt
                extra(world, ship)
            for rock in world.each("rock"):
                rock.pos += ft.Vec2(noise.uniform(-1, 1), noise.uniform(-1, 1))
            if world.is_server and world.tick % 30 == 0:
                world.send("all", "chat", n=world.tick)

        def on_join(world, player):
            world.spawn(kind, owner=player, pos=(40 * player, 0))

        def on_frame(seat):
            seat.input = {"move": (math.cos(match.now), math.sin(match.now))}
            if during and seat is seats[0]:
                during(match.now, seat)

        match = ft.Match(
            ft.Server(schema, step, on_join=on_join, record=paths[0], **(server or {})),
            seed,
        )
        for _ in range(rocks):
            match.server.world.spawn("rock")
        seats = [match.join(ft.Client(schema, step, record=paths[1]), link)]
        match.run(1)
        seats.append(match.join(ft.Client(schema, step), "clean"))
        play.match = match
        match.run(seconds, on_frame)
        match.server.close()
        seats[0].client.close()
        play.sent = sum(seat.down.stats()["bytes"] for seat in seats)
        return paths

    return play


@pytest.fixture
def inspect(capsys):
    def inspect(path, *flags):
        assert main(["inspect", str(path), "--json", *map(str, flags)]) == 0
        return json.loads(capsys.readouterr().out)

    return inspect


def names(report):
    return [it["name"] for it in report["problems"]]


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("link", ["perfect", "clean", "lossy"])
def test_a_healthy_match_has_no_problem_and_its_bytes_add_up(play, inspect, link, seed):
    of_match, of_client = map(inspect, play(link=link, rocks=20, seed=seed))
    assert names(of_match) == names(of_client) == []
    for report in of_match, of_client:
        assert sum(it["bytes"] for it in report["bytes"]) == report["bytes_down"]
        rows = {(it["name"], it["field"]): it["bytes"] for it in report["bytes"]}
        assert (
            rows["rock", "pos"] > 5 * rows["ship", "pos"] > 0
            and rows["chat", None] > 0
            and rows[None, None] > 0
        )
    assert of_match["bytes_down"] == pytest.approx(play.sent, abs=200)


def test_a_random_number_in_the_step(play, inspect):
    def shake(world, ship):
        ship.pos.x += random.random() * 0.1

    report = inspect(play(shake)[1])
    assert (names(report), report["problems"][0]["field"]) == (
        ["not deterministic"],
        "ship.pos",
    )
    assert {it["cause"] for it in report["corrections"][5:]} == {"not deterministic"}


def test_a_server_only_field_that_moves_the_player(play, inspect):
    def blow(world, ship):
        if world.is_server and world.tick % 45 == 0:
            ship.wind = 2 - ship.wind
        ship.pos.x += ship.wind * world.dt

    report = inspect(play(blow, more={"wind": ft.real(audience="server")})[1])
    assert (
        names(report) == ["unexplained corrections"]
        and "ship.wind" in report["problems"][0]["advice"]
    )


def test_a_rule_that_only_the_server_has_is_unknown(play, inspect):
    def nudge(world, ship):
        ship.pos.y += world.is_server and world.tick % 20 == 0

    report = inspect(play(nudge)[1])
    assert names(report) == ["unexplained corrections"]
    assert {
        (it["field"], it["cause"], round(it["size"], 2)) for it in report["corrections"]
    } == {("pos", "unknown", 1)}


@pytest.mark.parametrize("holds", [True, False])
def test_a_stall_of_the_wifi(play, inspect, holds):
    def stall(now, seat):
        for link in seat.up, seat.down:
            stalled = (
                ft.LinkProfile(rtt=2 * (10.83 - now))
                if holds and 10 < now < 10.8
                else ft.LinkProfile(loss=1)
            )
            link.set_profile(stalled if 10 < now < 10.8 else "clean")

    for report in map(inspect, play(during=stall)):
        assert names(report)[0] == "stall" and "narrow link" not in names(report)
        assert report["problems"][0]["time"] == pytest.approx(10, abs=0.4)
    assert {it["cause"] for it in report["corrections"]} == {"late input"}


def test_a_client_that_freezes_is_no_stall(play, inspect):
    def freeze(now, seat):
        seat.next_frame += 0.7 * (10 < now < 10.5)

    assert names(inspect(play(during=freeze)[1])) == ["freeze"]


@pytest.mark.parametrize("bandwidth", [20_000, 64_000])
def test_a_narrow_link(play, inspect, bandwidth):
    for report in map(
        inspect, play(link=ft.LinkProfile(rtt=0.06, bandwidth=bandwidth), rocks=200)
    ):
        assert names(report)[0] == "narrow link"


def test_one_wasteful_field(play, inspect):
    def glow(world, ship):
        ship.glow = [math.sin(world.tick * n) for n in range(1, 5)]

    for report in map(inspect, play(glow, more={"glow": ft.array(ft.real(), 4)})):
        assert (names(report), report["problems"][0]["field"]) == (
            ["wasteful field"],
            "ship.glow",
        )


def test_the_link_is_written_as_a_trace(play, inspect, tmp_path):
    for path in play(link=ft.LinkProfile(rtt=0.12, loss=0.1)):
        inspect(path, "--link", tmp_path / "link.csv")
        trace = ft.Trace.read(tmp_path / "link.csv")
        assert trace.quantile(0.5) == pytest.approx(0.12, abs=0.02)
        assert trace.loss == pytest.approx(0.1, abs=0.04)


def test_names_stay_text(play, tmp_path, capsys):
    def shake(world, ship):
        ship.pos.x += random.random()

    path, out = play(shake, kind="</script><b>\x1b[2J")[1], tmp_path / "out.html"
    assert main(["inspect", str(path), "--html", str(out)]) == 0
    said = capsys.readouterr().out
    assert "</script><b>\\x1b[2J.pos" in said and "\x1b" not in said
    assert "<b>" not in out.read_text("utf-8")


def test_mistakes_are_named_and_nothing_is_lost(play, tmp_path, capsys):
    path = play()[0]
    (tmp_path / "notes.txt").write_text("these are not a recording")
    for arguments, cause in [
        ([tmp_path / "notes.txt"], "not a"),
        ([tmp_path / "none.rec"], "none.rec"),
        ([path, "--html", path], "is one of this command's inputs"),
        ([path, "--player", 5], "no player 5"),
    ]:
        assert main(["inspect", *map(str, arguments)]) == 1
        assert cause in capsys.readouterr().err
    assert not ft.Recording(path).is_cut


def test_the_lab_plays_a_users_module(tmp_path, capsys, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    module, out = tmp_path / "my_own_game.py", tmp_path / "out.html"
    module.write_text(
        "from game import schema, on_join, move as step\n"
        "def inputs(time, player): return {'move': (1, time % 2)}\n"
        "options = {'seconds': 4}\n"
    )
    assert main(["lab", str(module), "--link", "clean", "--html", str(out)]) == 0
    assert "No problems found" in capsys.readouterr().out
    assert all(it in out.read_text("utf-8") for it in ("over clean", "remote_delay_ms"))
    (tmp_path / "half_a_game.py").write_text("from game import schema\n")
    assert main(["lab", str(tmp_path / "half_a_game.py")]) == 1
    assert "lacks step(world); inputs" in capsys.readouterr().err


def dash(chance):
    def extra(world, ship):
        if world.tick % 75 == 0:
            ship.pos.x += 7 * chance(world, ship)

    return extra


def from_the_tenth_second(act):
    """Makes the option `during`, which acts once."""

    def options(play):
        done = []

        def during(now, seat):
            if now > 10 and not done:
                done.append(act(play.match, seat))

        return {"during": during}

    return options


def cut_off(match, seat):
    seat.up.set_profile(ft.LinkProfile(loss=1))
    seat.down.set_profile(ft.LinkProfile(loss=1))


def shove(match, seat):
    match.server.world.all("ship")[0].pos.y += 50


def teleport(match, seat):
    shove(match, seat)
    match.server.world.teleport(match.server.world.all("ship")[0])


def hide_tab(match, seat):
    seat.frame = 1.0


def gust(world, ship):
    ship.pos.x += world.is_server and world.tick % 30 == 0


#: Each game with all the problems that it has. Those with none are the healthy twins.
PLANTED = {
    "a random dash": (
        lambda _: {"extra": dash(lambda *_: random.random())},
        ["not deterministic"],
    ),
    "a seeded dash": (
        lambda _: {"extra": dash(lambda world, ship: world.random(ship).fraction())},
        [],
    ),
    "a gust": (lambda _: {"extra": gust}, ["unexplained corrections"]),
    "one shove": (from_the_tenth_second(shove), ["large correction"]),
    "one teleport": (from_the_tenth_second(teleport), []),
    "a kick": (
        from_the_tenth_second(
            lambda match, seat: match.server.kick(seat.client.player)
        ),
        ["disconnected"],
    ),
    "a timeout": (
        lambda play: {**from_the_tenth_second(cut_off)(play), "seconds": 25},
        ["disconnected"],
    ),
    "a stopped server": (
        lambda play: {**from_the_tenth_second(cut_off)(play), "seconds": 12},
        ["gone silent"],
    ),
    "a hidden tab": (from_the_tenth_second(hide_tab), ["freeze"]),
    "a slow send rate": (lambda _: {"server": {"send_interval": 6}}, []),
    "a pause": (
        from_the_tenth_second(lambda match, _: match.server.set_time_scale(0)),
        [],
    ),
}


@pytest.mark.parametrize("link", ["perfect", "clean", "lossy"])
@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_named_and_nothing_else(play, inspect, fault, link):
    options, wanted = PLANTED[fault]
    report = inspect(play(link=link, **options(play))[1])
    assert names(report) == wanted
    assert "another player" not in {it["cause"] for it in report["corrections"]}


def test_a_hidden_tab_is_no_narrow_link_to_the_server(play, inspect):
    assert names(inspect(play(**from_the_tenth_second(hide_tab)(play))[0])) == ["stall"]


@pytest.mark.parametrize("is_full", [True, False])
def test_a_client_that_never_joined(inspect, tmp_path, is_full):
    match = ft.Match(ft.Server(game(), lambda world: None, players=1))
    match.server.add_bot()
    with ft.Client(game(), lambda world: None, record=tmp_path / "c.rec") as client:
        match.join(client, ft.LinkProfile(loss=0 if is_full else 1))
        with contextlib.suppress(ft.RefusedError):
            match.run(3)
    (problem,) = inspect(tmp_path / "c.rec")["problems"]
    assert (problem["name"], "full" in problem["what"]) == ("never connected", is_full)


def test_a_wrong_guess_of_another_player_is_the_evidence_for_that_cause(
    inspect, tmp_path
):
    ship = ft.kind({"pos": ft.vec2()}, predict="with_inputs")
    schema = ft.Schema(tick_rate=30, input={"move": ft.vec2()}, entities={"ship": ship})

    def step(world):
        for ship, command in world.controlled("ship"):
            ship.pos += command.move * world.dt

    match = ft.Match(
        ft.Server(schema, step, on_join=lambda world, it: world.spawn("ship", owner=it))
    )
    with ft.Client(schema, step, record=tmp_path / "c.rec") as client:
        match.join(client, "clean")
        rival = match.join(ft.Client(schema, step), "clean")
        match.run(
            10, lambda _: setattr(rival, "input", {"move": (int(match.now * 7) % 2, 0)})
        )
    report = inspect(tmp_path / "c.rec")
    assert names(report) == ["contested"]
    assert {it["cause"] for it in report["corrections"][2:]} == {"another player"}


def test_figures_are_right_or_absent(play, inspect, tmp_path):
    def rename(world, ship):
        if world.is_server and world.tick % 30 == 0:
            ship.name = f"ship {world.tick}"

    of_match, of_client = play(rename, more={"name": ft.text(16)}, rocks=20)
    assert {(it["field"], it["size"]) for it in inspect(of_client)["corrections"]} == {
        ("name", None)
    }
    whole, half = of_match.read_bytes(), tmp_path / "half.rec"
    half.write_bytes(whole[: len(whole) // 5])
    report = inspect(half)
    assert (
        report["bytes_down"] == sum(it["bytes_down"] for it in report["players"]) > 2000
    )
    assert report["bytes_down"] == sum(it["bytes"] for it in report["bytes"])


def test_a_shared_ball_points_to_who_else_could_be_predicted(inspect, tmp_path):
    body = {"pos": ft.vec2()}
    entities = {"mallet": body, "puck": ft.kind(body, predict="everyone")}
    schema = ft.Schema(tick_rate=30, entities=entities)

    def step(world):
        for mallet in world.each("mallet"):
            mallet.pos.x = world.tick // 30
        for puck in world.each("puck"):
            puck.pos.x += 0.01 * sum(it.pos.x for it in world.all("mallet"))

    match = ft.Match(ft.Server(schema, step))
    for kind in entities:
        match.server.world.spawn(kind)
    with ft.Client(schema, step, record=tmp_path / "c.rec") as client:
        match.join(client, "clean")
        match.run(10)
    (problem,) = inspect(tmp_path / "c.rec")["problems"]
    assert "only its owner predicts mallet" in problem["advice"]
