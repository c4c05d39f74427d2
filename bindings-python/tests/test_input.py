import foretick as ft
import pytest

schema = ft.Schema(
    tick_rate=30,
    input={"look": ft.real(summed=True), "bow": ft.trigger(), "run": ft.real()},
    entities={
        "archer": {
            "x": ft.real(),
            "yaw": ft.real(),
            "edges": ft.array(ft.integer(0, 99), 2),
        }
    },
)


def step(world):
    for archer, command in world.controlled("archer"):
        archer.x += command.run * world.dt
        archer.yaw += command.look
        archer.edges[0] += command.bow.pressed
        archer.edges[1] += command.bow.released
        if world.is_server:
            assert (
                bool(command.bow)
                == command.bow.held
                == (archer.edges[0] > archer.edges[1])
            )


def start(**options):
    match = ft.Match(
        ft.Server(
            schema,
            step,
            on_join=lambda world, player: world.spawn_for(player, "archer"),
        )
    )
    seat = match.join(ft.Client(schema, step, **options), "lossy")
    seat.frame = 0.004
    match.run(2)
    return match, seat


def test_summed_fields_add_up_and_a_trigger_has_each_edge_once():
    match, seat = start()
    inputs = iter(
        [
            {"look": 0.01, "bow": frame == 10 or 100 < frame <= 200}
            for frame in range(400)
        ]
    )
    match.run(3, lambda it: setattr(it, "input", next(inputs, {})))
    (archer,) = match.server.world.all("archer")
    assert (archer.yaw, archer.edges) == (pytest.approx(4, abs=1e-3), [2, 2])
    with pytest.raises(ft.InvalidValueError, match="bow must be False or True"):
        seat.client.update(bow="down", now=9)


def test_under_instant_input_shows_in_its_own_frame():
    match, seat = start(instant=True)
    seat.input = {"run": 5}
    match.run(0.004)
    assert seat.client.mine("archer")[0].x > 0.01
