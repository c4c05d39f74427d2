import math

import foretick as ft
import pandas as pd
import pytest
from foretick.__main__ import main
from game import move, on_join, schema


def circle(time, client):
    return {"move": (math.cos(time + client), math.sin(time + client))}


def play(how=ft.lab.run, step=move, **options):
    return how(schema, step, circle, on_join=on_join, seconds=5, **options)


def test_the_figures_follow_from_the_link_and_the_speed():
    result = play(link=ft.LinkProfile(rtt=0.2))
    summary, frame = result.summary, pd.DataFrame(result.columns)
    assert summary.rtt_ms == pytest.approx(200, abs=1)
    assert 100 < summary.remote_delay_ms < 150
    assert summary.remote_delay_ms == pytest.approx(frame.delay_ms.median(), abs=3)
    assert summary.remote_error == pytest.approx(
        6 * summary.remote_delay_ms / 1000, rel=0.03
    )
    assert (summary.corrections, summary.hitch_percent, result.mispredictions) == (
        0,
        0,
        [],
    )
    assert summary.own_error_p99 < 0.01
    assert len(frame) == pytest.approx(300, abs=1) and not frame.isna().any().any()
    assert play().summary == play().summary != play(seed=2).summary


def test_the_script_drives_the_player_that_it_names_at_the_time_that_the_columns_show():
    def spawn(world, player):
        world.spawn("ship", owner=player, pos=(0, player))

    result = ft.lab.run(
        schema,
        move,
        lambda time, player: {"move": (player == 0 and time > 2, 0)},
        on_join=spawn,
        seconds=4,
    )
    frame = pd.DataFrame(result.columns)
    assert set(frame.own_drawn_y) == {0}
    assert frame.time_s[frame.own_drawn_x > 0].min() == pytest.approx(2.05, abs=0.05)


def test_what_only_the_server_does_is_explained():
    def step(world):
        move(world)
        for ship in world.each("ship"):
            ship.pos.y += world.is_server and world.tick % 60 == 0

    result = play(step=step, link="clean")
    assert result.summary.corrections == len(result.mispredictions) >= 2
    assert {(it.field, it.part, it.tick % 60) for it in result.mispredictions} == {
        ("pos", 1, 0)
    }
    assert (
        str(result.mispredictions[0]) in str(result)
        and result.summary.own_error_p99 > 0.5
    )


def test_a_sweep_shows_progress_and_ends_in_one_table(capsys, tmp_path):
    table = play(
        ft.lab.sweep, link=["clean", "lossy"], draw=ft.lab.DRAWS, send_interval=2
    )
    assert "0/8" in capsys.readouterr().err
    hitches = pd.DataFrame(table.columns).set_index(["link", "draw"]).hitch_percent
    assert hitches["lossy", "interpolate"] < 5 and hitches["lossy", "snap"] > 50
    assert len(str(table).splitlines()) == 9
    assert len(table.plot(tmp_path / "sweep.png").axes) == 4


@pytest.mark.parametrize("options", [{}, {"clients": 1}, {"watch": "ship.hp"}])
def test_every_panel_has_units_and_a_legend(options, tmp_path):
    for axes in play(**options).plot(tmp_path / "match.png").axes:
        assert axes.get_xlabel() and axes.get_ylabel() and axes.get_legend()


def test_the_command_plays_a_recording_however_it_was_saved(tmp_path, capsys):
    rows = [
        (ms, name, 5 + ms / 500, 4.5 * n)
        for ms in range(0, 5000, 100)
        for n, name in enumerate("ab")
    ]
    clean, messy = tmp_path / "clean.csv", tmp_path / "messy.csv"
    clean.write_text(
        "time_ms,entity,x,y,z\n"
        + "".join(f"{t},{name},{x},{y},0\n" for t, name, x, y in rows)
    )
    lines = [
        f"{y * 100};{name};{x};{t / 1000}".replace(".", ",") for t, name, x, y in rows
    ]
    messy.write_text(
        "A match\r\n\r\nY (cm);Player;X;Time (s)\r\n" + "\r\n".join(lines),
        "utf-16",
        newline="",
    )
    said = [
        (main(["lab", "--motion", str(it)]), capsys.readouterr().out)
        for it in (clean, messy)
    ]
    assert said[0] == said[1] and said[0][0] == 0 and "remote_delay_ms" in said[0][1]

    for row, cause in (
        ("0,a,1,", "a coordinate is missing"),
        ("0,a,2,2", "another position"),
        ("9,a,1,far", "not a number"),
    ):
        clean.write_text(f"time_ms,entity,x,y\n0,a,1,1\n{row}\n")
        assert main(["lab", "--motion", str(clean)]) == 1
        assert (
            "clean.csv: line 3: " in (error := capsys.readouterr().err)
            and cause in error
        )
