import copy
import gc
import math
import pickle

import foretick as ft
import numpy as np
import pytest
from game import move, schema, start

EVERYTHING = {
    "flag": (ft.boolean(), True),
    "count": (ft.integer(-5, 5), -4),
    "mood": (ft.choice(["calm", "cross"]), "cross"),
    "mass": (ft.real(range=(0, 9), precision=0.25), 2.25),
    "pos": (ft.vec3(), (1, -2, 3.5)),
    "turn": (ft.quat(), (0, 1, 0, 0)),
    "name": (ft.text(6), "naïve"),
    "blob": (ft.bytes(3), b"\0\xff"),
    "grid": (ft.array(ft.array(ft.vec2(), 2), 2), [[(1, 2), (3, 4)], [(5, 6), (7, 8)]]),
    "dash": (ft.root_motion(), ft.RootMotion(1, 2, 0, 1)),
    "friend": (ft.entity(), None),
}
everything = ft.Schema(
    tick_rate=30, entities={"thing": {name: it[0] for name, it in EVERYTHING.items()}}
)


def nothing(world):
    pass


def test_every_field_type_reaches_a_client():
    match, values = (
        ft.Match(ft.Server(everything, nothing)),
        {name: it[1] for name, it in EVERYTHING.items()},
    )
    client, thing = (
        match.join(ft.Client(everything, nothing)).client,
        match.server.world.spawn("thing", values),
    )
    thing.friend = thing
    match.run(1)
    assert vars(client.confirmed("thing", thing)) == values | {"friend": thing.id}
    assert "mood='cross'" in repr(client.view("thing")[0])


def test_parts_write_through_and_what_was_read_keeps_its_value():
    thing = ft.Server(everything, nothing).world.spawn("thing")
    before = thing.pos
    thing.pos.x += 1
    thing.pos += (0, 2, 0)
    thing.grid[1][0].y += 5
    thing.grid[0][-1] = (8, 9)
    thing.dash.start(0, heading=math.pi / 2)
    assert (before, thing.pos) == ((0, 0, 0), (1, 2, 0))
    assert thing.grid == [[(0, 0), (8, 9)], [(0, 5), (0, 0)]]
    assert tuple(thing.dash.advance([ft.Curve(1, [(4, 0)])], 0.5)) == pytest.approx(
        (0, 2, 0), abs=1e-6
    )
    assert thing.dash.ticks == 1
    for loose in (
        thing.pos.copy(),
        copy.deepcopy(thing.pos),
        pickle.loads(pickle.dumps(thing.pos)),
    ):
        loose.x = 7
    assert thing.pos.x == 1
    with pytest.raises(TypeError, match=r"thing\.grid has a fixed length"):
        thing.grid.append(1)


@pytest.mark.parametrize("field", EVERYTHING)
@pytest.mark.parametrize(
    "bad", [math.nan, 1e300j, object(), "x" * 9, (1, math.inf, 1), {1: 2}]
)
def test_a_bad_value_names_its_field_and_changes_nothing(field, bad):
    thing = ft.Server(everything, nothing).world.spawn("thing")
    before = repr(thing)
    with pytest.raises(ft.InvalidValueError, match=rf"thing\.{field} must be"):
        setattr(thing, field, bad)
    assert repr(thing) == before


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (
            lambda world, _: world.spawn("shp"),
            ft.UnknownNameError,
            "did you mean 'ship'",
        ),
        (
            lambda world, _: world.all("ship")[0].poss,
            ft.UnknownNameError,
            "ship has no field 'poss'",
        ),
        (
            lambda world, _: world.spawn("ship", owner=-1),
            ft.InvalidValueError,
            "a player must be",
        ),
        (
            lambda world, _: [world.spawn("rock") for _ in range(81)],
            ft.TableFullError,
            "rock",
        ),
        (
            lambda world, _: world.write("ship", "pos", [1, 2, 3]),
            ft.InvalidValueError,
            r"ship\.pos.*\(1, 2\)",
        ),
        (
            lambda world, _: world.write("ship", "hp", [math.nan]),
            ft.InvalidValueError,
            r"ship\.hp",
        ),
        (
            lambda _, client: client.update(mov=1, now=1),
            ft.UnknownNameError,
            "did you mean 'move'",
        ),
        (
            lambda _, client: client.update(now=math.nan),
            ft.InvalidValueError,
            "the time",
        ),
        (
            lambda _, client: client.set_draw("ship", "fast"),
            ft.InvalidValueError,
            "interpolate, snap",
        ),
        (
            lambda _, client: setattr(client.view("ship")[0].pos, "x", 1),
            ft.ReadOnlyError,
            "ship",
        ),
        (
            lambda _, client: setattr(client.world.all("ship")[0], "hp", 1),
            ft.NotAllowedError,
            "outside a step",
        ),
        (
            lambda *_: ft.Server(schema, move, player=1),
            ft.UnknownNameError,
            "did you mean 'players'",
        ),
        (
            lambda *_: ft.Server(schema, move, players=-1),
            ft.InvalidValueError,
            "players",
        ),
        (
            lambda world, _: world.spawn("rock", owner=world.all("ship")[0]),
            ft.InvalidValueError,
            "not Entity",
        ),
        (
            lambda world, _: world.all("ship")[0].owner,
            ft.UnknownNameError,
            r"world\.owner",
        ),
        (lambda _, client: client.update(), ft.NotAllowedError, "the seat's input"),
        (lambda *_: ft.Client(schema, None), ft.InvalidValueError, "step"),
        (lambda *_: ft.Schema(tick_rate=0), ft.SchemaError, "tick"),
        (
            lambda *_: ft.Schema(tick_rate=30, input={"a": ft.real}),
            ft.SchemaError,
            r"input\.a",
        ),
        (
            lambda *_: ft.Schema(tick_rate=30, input={"a": ft.real(precision=-1)}),
            ft.SchemaError,
            r"input\.a",
        ),
        (
            lambda *_: ft.Link("lousy"),
            ft.FileError,
            "neither a file nor one of perfect",
        ),
        (lambda *_: ft.LinkProfile(loss=5), ft.InvalidValueError, "loss"),
    ],
)
def test_a_mistake_is_named_and_the_match_goes_on(mistake, error, words):
    match, me = start()
    with pytest.raises(error, match=words):
        mistake(match.server.world, me.client)
    me.input = {"move": (1, 0)}
    match.run(0.5)
    assert match.server.world.all("ship")[0].pos.x > 1


def test_arrays_follow_the_order_of_entities_across_gaps():
    match, me = start()
    world = match.server.world
    rocks = [world.spawn("rock", pos=(n, -n), size=n % 9) for n in range(70)]
    for rock in rocks[33:36]:
        world.despawn(rock)
    with world.edit("rock", "pos") as pos:
        pos += (0.5, 0)
    with pytest.raises(ValueError, match="read-only"):
        pos += 1
    world.write("rock", "size", np.arange(67) % 5)
    match.run(1)
    assert rocks[40].pos == (40.5, -40) and rocks[40].size == 37 % 5
    for source, listed in (
        (world, world.all("rock")),
        (me.client, me.client.view("rock")),
    ):
        assert len(listed) == 67
        for field in "id", "pos", "size":
            assert np.array_equal(
                source.read("rock", field), [getattr(rock, field) for rock in listed]
            )
    assert world.read("score", "goals").shape == (1, 2)
    assert ft.Client(schema, move).read("rock", "pos").shape == (0, 2)


def test_an_entity_outlives_its_server():
    ship = ft.Server(schema, move).world.spawn("ship", hp=5)
    gc.collect()
    assert ship.hp == 5


def test_vector_arithmetic():
    assert (1, 1) - ft.Vec2(4, 5) * 2 / 2 + ft.Vec2() == ft.Vec2(-3, -4)
    assert np.float64(2) * ft.Vec2(3, 4).limited(2.5) == ft.Vec2(3, 4)
    turn = ft.Quat.from_axis_angle((0, 0, 2), math.pi / 4)
    assert tuple((turn * turn).rotate((1, 0, 0))) == pytest.approx((0, 1, 0))
    with pytest.raises(TypeError, match="needs 2 numbers"):
        ft.Vec2() + ft.Vec3()
