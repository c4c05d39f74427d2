"""What any Python object is expected to do."""

import copy
import enum
import gc
import math
import pickle
import weakref

import foretick as ft
import numpy as np
import pytest
from foretick._tools.schema import typescript


class Gun(enum.Enum):
    BOW = "bow"
    AXE = "axe"


class Item(ft.Record):
    count: int = ft.integer(0, 9)


class Ship(ft.Kind):
    pos: ft.Vec2
    gun: Gun
    spare: Gun = ft.choice(Gun, default=Gun.AXE)
    bag: list[Item] = ft.list(Item, 2)


SCHEMA = ft.Schema(tick_rate=30, entities={"Ship": Ship, "rock": {"hp": ft.real()}})
COPIES = [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))]


def idle(world):
    pass


@pytest.mark.parametrize("copied", COPIES)
def test_a_copy_of_a_link_profile_has_the_same_faults(copied):
    def arrivals(profile):
        link = ft.Link(profile, seed=1)
        for number in range(500):
            link.send(bytes(number + 1), now=number / 100)
        arrived = []
        link.deliver(lambda packet, time: arrived.append((len(packet), time)), now=60)
        return arrived

    recorded = ft.LinkProfile(
        trace=ft.Trace([(0, 0.031), (0.7, None), (1.3, 0.207)]),
        capacity=ft.Capacity([0.003, 0.011, 0.029]),
        mtu=400,
    )
    narrow = ft.LinkProfile(rtt=0.07, loss=0.1, bandwidth=90_000, queue=900, tcp=True)
    named = map(ft.LinkProfile.named, ft.LinkProfile.names())
    for profile in [recorded, narrow, *named]:
        assert arrivals(copied(profile)) == arrivals(profile) != []


@pytest.mark.parametrize("copied", COPIES)
def test_a_copy_keeps_the_values_of_its_moment(copied):
    schema = copied(SCHEMA)
    world = ft.Server(schema, idle).world
    ship, rock = (
        world.spawn(Ship(pos=(1, 2), bag=[Item(count=3)])),
        world.spawn("rock", hp=4),
    )
    kept, bag, kept_rock = copied(ship), copied(ship.bag), copied(rock)
    ship.pos.x, ship.bag[0].count, ship.gun, rock.hp = 9, 9, Gun.AXE, 9
    assert (kept.id, kept.pos, kept.bag, bag, kept_rock.hp) == (
        ship.id,
        (1, 2),
        [Item(count=3)],
        kept.bag,
        4,
    )
    assert (kept.gun, kept.spare, ship.gun, schema.hash) == (
        Gun.BOW,
        Gun.AXE,
        Gun.AXE,
        SCHEMA.hash,
    )
    assert world.spawn(copied(kept)).pos == (1, 2)


def test_a_vector_works_with_approx_and_numpy():
    pos = ft.Vec2(0.1 + 0.2, 2)
    assert pos == pytest.approx((0.3, 2)) and pos == pytest.approx(ft.Vec2(0.3, 2))
    assert pos != pytest.approx((0.4, 2))
    np.testing.assert_allclose([pos, np.array([1, 1]) + pos], [[0.3, 2], [1.3, 3]])


def test_a_class_may_be_defined_again_under_a_live_server():
    def cell(most):
        class Hero(ft.Kind):
            hp: int = ft.integer(0, most)

        return Hero

    first, again = cell(9), cell(9)
    world = ft.Server(ft.Schema(tick_rate=30, entities=[first]), idle).world
    world.spawn(first(hp=1))
    world.spawn(again(hp=2))
    assert [(isinstance(it, again), it.hp) for it in world.all(again)] == [
        (True, 1),
        (True, 2),
    ]
    with pytest.raises(ft.SchemaError, match="Hero has changed"):
        world.all(cell(5))


def test_a_result_and_a_recording_show_themselves_and_a_teleport_is_no_error():
    schema = ft.Schema(tick_rate=30, entities={"<b>": {"x": ft.real()}})

    def run(width, **more):
        def step(world):
            for it in world.each("<b>"):
                it.x += 12 * world.dt
                if it.x > width:
                    it.x -= width
                    world.teleport(it)

        def on_join(world, player):
            world.spawn("<b>", owner=player)

        return ft.lab.run(
            schema,
            step,
            lambda *_: {},
            on_join=on_join,
            link="clean",
            seconds=8,
            **more,
        )

    parts = []
    plain, wrapped = run(1e4), run(20, record=parts.append)
    assert wrapped.summary.remote_error_p99 == pytest.approx(
        plain.summary.remote_error_p99, rel=0.1
    )
    for shown in wrapped._repr_html_(), ft.Recording(b"".join(parts))._repr_html_():
        assert shown.startswith(("<table>", "<iframe")) and "<b>" not in shown


def test_typescript_keeps_the_letters_of_a_type_s_name():
    document = {
        "tickRate": 30,
        "input": {"typeName": "Befehl f\u00fcr \u8239", "fields": []},
    }
    assert "export type BefehlF\u00fcr\u8239 =" in typescript.write(document)


def test_a_schema_and_its_classes_are_freed():
    def make():
        class Probe(ft.Kind):
            x: float

            def rate(self):
                return schema.tick_rate

        schema = ft.Schema(tick_rate=30, entities=[Probe])
        assert ft.Server(schema, lambda world: None).world.spawn(Probe).rate() == 30
        return weakref.ref(schema)

    kept = make()
    gc.collect()
    assert kept() is None


def test_vectors_and_rotations_do_their_arithmetic():
    quarter = ft.Quat.from_axis_angle((0, 0, 2), math.pi / 2)
    assert quarter.rotate((1, 0, 0)) == pytest.approx((0, 1, 0))
    assert quarter * quarter.inverse() == pytest.approx((0, 0, 0, 1))
    assert ft.Vec3(1, 0, 0).cross((0, 1, 0)) == (0, 0, 1)
    assert (10, 10) - ft.Vec2(3, 4).limited(2.5) * 2 == ft.Vec2(7, 6)
    assert ft.Vec2().normalized() == (0, 0)
    with pytest.raises(TypeError, match="use rotate"):
        quarter * ft.Vec3()
    with pytest.raises(TypeError, match="needs 2 numbers"):
        ft.Vec2() + ft.Vec3()


def test_vectors_mix_with_numpy():
    wind = ft.Vec2(1, 0)
    places = np.zeros((2, 2))
    for row in places:
        row += wind
    places += wind
    assert (wind - places).tolist() == [[-1, 0], [-1, 0]]
    assert (np.array([2.0, 4.0]) + wind).length() == 5
    assert isinstance(np.float32(2) * wind, ft.Vec2)
    assert (wind == np.array([1, 0])).all()
    assert abs(sum([wind, wind])) == 2


def test_a_record_has_its_own_vectors():
    class Puck(ft.Kind):
        pos: ft.Vec2

    schema = ft.Schema(tick_rate=30, entities=[Puck])
    server = ft.Server(schema, lambda world: None)
    puck = server.world.spawn(Puck, pos=(1, 1))
    Puck(pos=puck.pos).pos.x += 5
    assert puck.pos == (1, 1)
    assert Puck(pos=(3, 4)).pos * 2 == (6, 8)
    with pytest.raises(ft.InvalidValueError, match="2 finite numbers"):
        Puck(pos=3)
    with pytest.raises(ft.NotAllowedError, match="use fork"):
        copy.copy(server)


def test_a_sweep_of_what_everyone_predicts_plots_its_own_figures(tmp_path):
    class Ball(ft.Kind, predict="everyone"):
        pos: ft.Vec2

    def step(world):
        for ball in world.each(Ball):
            ball.pos.x += world.dt

    table = ft.lab.sweep(
        ft.Schema(tick_rate=30, entities=[Ball]),
        step,
        lambda time, player: {},
        setup=lambda world: world.spawn(Ball),
        seconds=2,
        input_delay=np.linspace(0, 0.1, 2),
        progress=False,
    )
    assert table.columns["input_delay"] == [0, 0.1]
    close_up, error, *_ = table.plot(tmp_path / "sweep.png").axes
    assert "predicted" in close_up.get_title()
    assert all(np.isfinite(bar.get_width()) for bar in error.patches)


def test_a_rewound_world_has_the_singletons():
    class Score(ft.Kind):
        red: int = ft.integer(0, 9, default=3)

    aim = {"aim": ft.angle(latched=True)}
    schema = ft.Schema(tick_rate=30, input=aim, singletons=[Score])
    seen = []

    def step(world):
        seen.extend(world.rewind(it).singleton(Score).red for it in world.players())

    match = ft.Match(ft.Server(schema, step))
    match.join(ft.Client(schema, lambda world: None))
    match.run(1)
    assert seen[-1] == 3
