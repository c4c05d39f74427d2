"""The inspector's page, in a real browser. SCREENSHOTS names a folder for pictures of it."""

import math

import foretick as ft
from foretick.__main__ import main


def test_the_page_sorts_follows_and_switches_players(run, tmp_path):
    schema = ft.Schema(
        tick_rate=5, input={"go": ft.vec2()}, entities={"ship": {"pos": ft.vec2()}}
    )

    def step(world):
        for ship, command in world.controlled("ship"):
            ship.pos += command.go * world.dt
            if world.is_server and world.tick % 5 == 0:
                ship.pos.y += 9 if world.tick == 60 else world.tick / 100

    def steer(seat):
        seat.input = {"go": (4 * math.cos(match.now), 4 * math.sin(match.now))}

    def on_join(world, player):
        world.spawn("ship", owner=player)

    with ft.Server(
        schema, step, on_join=on_join, record=tmp_path / "match.rec"
    ) as server:
        match = ft.Match(server)
        with ft.Client(schema, step, record=tmp_path / "client.rec") as client:
            match.join(client, "clean")
            match.run(2, steer)
            match.join(ft.Client(schema, step), ft.LinkProfile(rtt=0.4))
            match.run(18, steer)
        match.run(6, steer)
    for name in "match", "client":
        assert (
            main(
                [
                    "inspect",
                    str(tmp_path / f"{name}.rec"),
                    "--html",
                    str(tmp_path / f"{name}.html"),
                ]
            )
            == 0
        )
    run("node", "tests/python/inspect_page.mjs", str(tmp_path))
