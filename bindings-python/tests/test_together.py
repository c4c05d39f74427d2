"""Other players' inputs, attachment, bots and spectators, through the binding."""

import math

import foretick as ft
import pytest

PLACE = {"pos": ft.vec2(position=True), "turn": ft.angle(rotation=True)}
schema = ft.Schema(
    tick_rate=30,
    input={"run": ft.real(), "secret": ft.integer(0, 9, audience="owner")},
    entities={
        "runner": ft.kind(
            PLACE, predict="with_inputs", predict_within=50, attachable=True
        ),
        "tower": ft.kind(PLACE, outlives_owner=True),
    },
)


def step(world):
    for runner, command in world.controlled("runner"):
        runner.pos.x += command.run * world.dt


def start(client_step=step, **options):
    server = ft.Server(
        schema,
        step,
        radius=100,
        on_join=lambda world, who: world.spawn_for(who, "runner"),
    )
    match = ft.Match(server)
    seat = match.join(ft.Client(schema, client_step, **options), "lossy")
    match.run(2)
    return match, server, seat.client


def test_a_bot_is_predicted_with_its_input_until_that_is_switched_off():
    seen = []

    def watch(world):
        step(world)
        others = [who for who in world.players() if who != 0]
        seen.extend(
            (world.input(who).run, world.input(who).secret, world.is_guess(who))
            for who in others
        )

    match, server, client = start(watch)
    bot = server.add_bot()
    server.set_bot_input(bot, run=2, secret=7)
    match.run(2)
    _, runner = server.world.all("runner")
    assert seen[-1] == (2, 0, True)

    def is_ahead():
        match.run(1.5)
        return client.drawn("runner", runner.id).pos.x > runner.pos.x - 0.05

    assert is_ahead()
    server.world.set_predicted(runner, False)
    assert not is_ahead()
    server.world.set_predicted(runner, None)
    assert is_ahead()
    server.world.set_predict_within(0, 0)
    assert not is_ahead()

    tower = server.world.spawn_for(bot, "tower")
    server.kick(bot)
    match.run(0.5)
    assert (len(server.world.all("runner")), server.world.owner(tower)) == (1, None)
    with pytest.raises(ft.ForetickError, match="not a bot"):
        server.set_bot_input(0, run=1)


def test_a_rider_turns_with_its_parent():
    match, server, client = start()
    world = server.world
    (runner,), tower = world.all("runner"), world.spawn("tower", pos=(-2, 0))
    world.attach(runner, tower)
    tower.turn = math.pi / 2
    match.run(2)
    assert (world.parent(runner), tuple(runner.pos)) == (tower.id, (2, 0))
    assert tuple(world.pose(runner).position) == pytest.approx((-2, 2, 0), abs=0.01)
    assert tuple(client.mine("runner")[0].pos) == pytest.approx((-2, 2), abs=0.01)
    with pytest.raises(ft.ForetickError, match="circle"):
        world.attach(runner, runner)
    world.detach(runner)
    assert (world.parent(runner), tuple(runner.pos)) == (
        None,
        pytest.approx((-2, 2), abs=0.01),
    )


def test_what_is_followed_or_revealed_is_seen_at_any_distance():
    match, server, client = start()
    east, west = (server.world.spawn("tower", pos=(x, 0)) for x in (500, -500))

    def towers():
        match.run(1)
        return sorted(tower.pos.x for tower in client.view("tower"))

    assert towers() == []
    server.world.follow(0, east)
    server.world.reveal(0, west)
    assert towers() == [-500, 500]
    server.world.reveal(0, west, False)
    assert towers() == [500]


def test_all_that_was_mispredicted_is_listed():
    match, server, client = start(input_delay=0.05)
    (runner,) = server.world.all("runner")
    runner.pos.y, runner.turn = 3, 1
    wrong = []
    match.run(1, lambda _: wrong.extend(client.mispredictions()))
    assert [(it.field, round(it.actual)) for it in wrong] == [("pos", 3), ("turn", 1)]
