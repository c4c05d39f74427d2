"""Saves, defaults, teams, levels and the pace, as far as the binding has a part in them."""

from typing import Literal

import foretick as ft
import pytest


class Ship(ft.Kind):
    hp: int = ft.integer(0, 9, default=3, audience="team")
    gun: Literal["bow", "axe"] = ft.choice(["bow", "axe"], default="axe")
    size: ft.Vec2 = ft.vec2(default=(1, 2))
    is_new: bool = ft.boolean(default=True)


class Level(ft.Record):
    number: int = ft.integer(0, 9)


class Ping(ft.Record, unreliable=True):
    pass


class Flare(ft.Record):
    pass


SCHEMA = ft.Schema(
    tick_rate=30, entities=[Ship], messages=[Level, Ping], effects=[Flare]
)


def idle(world):
    pass


def join(world, player):
    world.set_team(player, player % 2)
    world.spawn_for(player, Ship)


def test_defaults_serve_spawns_and_copies_and_outlast_a_document():
    for schema in SCHEMA, ft.Schema.from_json(SCHEMA.to_json()):
        for ship in ft.Server(schema, idle).world.spawn("Ship"), Ship():
            assert (ship.hp, ship.gun, ship.size, ship.is_new) == (
                3,
                "axe",
                ft.Vec2(1, 2),
                True,
            )
    with pytest.raises(ft.SchemaError, match="one for each axis"):
        ft.Schema(tick_rate=30, entities={"ship": {"size": ft.vec3(default=(1, 2))}})


def test_a_hand_over_opens_under_a_later_schema():
    server = ft.Server(SCHEMA, idle, teams=2, on_join=join)
    server.add_bot()
    server.run_tick()
    server.set_time_scale(0.5)
    save = server.hand_over()
    later = ft.Schema(
        tick_rate=30, entities={"Ship": {"hp": ft.real(), "mana": ft.real(default=2)}}
    )
    assert "added Ship.mana" in later.changes_since(ft.Schema.from_save(save))
    restored = ft.Server.restore(later, idle, save, teams=2)
    (ship,) = restored.world.all("Ship")
    assert (ship.hp, ship.mana, restored.world.team(0), restored.time_scale) == (
        3,
        2,
        0,
        0.5,
    )
    assert server.closed
    with pytest.raises(ft.InvalidValueError, match="checksum"):
        ft.Server.restore(SCHEMA, idle, save[:-1] + bytes([save[-1] ^ 1]))


def test_a_key_finds_its_seat():
    client, now = ft.Client(SCHEMA, idle), [0.0]

    def play(server):
        connection = server.accept(
            lambda packet: client.receive(packet, now[0]), key="ann"
        )
        client.transport = lambda packet: connection.receive(packet, now[0])
        for _ in range(60):
            now[0] += 1 / 60
            client.update(now=now[0])
            server.update(now[0])

    server = ft.Server(SCHEMA, idle, teams=2, on_join=join)
    play(server)
    restored = ft.Server.restore(SCHEMA, idle, server.hand_over(), teams=2)
    play(restored)
    assert client.status == "connected"
    assert restored.connection(client.player) is not None


def test_teams_a_level_a_bot_s_message_and_a_pause():
    heard = []
    server = ft.Server(
        SCHEMA,
        idle,
        teams=2,
        levels=True,
        on_join=join,
        on_message=lambda _, *it: heard.append(it),
    )
    match, world = ft.Match(server), server.world
    client = match.join(ft.Client(SCHEMA, idle)).client
    match.run(1)
    bot, names = server.add_bot(), []
    match.run(0.5)
    assert [it.hp for it in client.view(Ship)] == [3, 0]
    for team in 0, 1:
        world.send(ft.Team(team), Ping)
        world.team_effect(team, world.all(Ship)[0], Flare)
    server.send_as_bot(bot, Ping)
    match.run(
        0.5,
        lambda *_: names.extend(it.name for it in client.events if hasattr(it, "name")),
    )
    assert (sorted(names), [player for player, _ in heard]) == (
        ["Flare", "Ping"],
        [bot],
    )

    world.begin_level(Level(number=2))
    server.set_time_scale(0)
    match.run(1)
    assert client.world.is_paused and not world.is_ready(client.player)
    client.send(Level(number=2))
    match.run(1)
    assert world.is_ready(client.player)
