import traceback

import foretick as ft
import pytest
from game import events, move, on_join, schema, start


def test_the_own_ship_answers_at_once_and_everyone_ends_with_the_server():
    match, me, other = start(link="lossy", clients=2)
    (ship,) = me.client.mine("ship")
    me.input = {"move": (1, 0)}
    match.run(0.05)
    assert ship.pos.x > 0 == match.server.world.get("ship", ship).pos.x
    match.run(1)
    me.input = {}
    match.run(2)
    truth = match.server.world.get("ship", ship).pos
    assert truth.x == pytest.approx(6.3, abs=0.3)
    assert (
        ship.pos
        == other.client.drawn("ship", ship).pos
        == me.client.confirmed("ship", ship).pos
        == truth
    )
    assert me.client.stats().rtt == pytest.approx(0.1, abs=0.02)
    assert me.client.server_time(match.now) == pytest.approx(
        match.server.time(match.now), abs=0.02
    )
    assert match.server.player_stats(me.client.player).visible == 3


def test_a_predicted_spawn_stays_one_object_and_its_effect_comes_once():
    def step(world):
        for ship, command in world.controlled("ship"):
            if command.fire:
                world.effect(
                    ship,
                    "boom",
                    at=world.spawn("rock", owner=world.owner(ship), pos=(1, 2)).pos,
                )

    match, me = start(step, ft.LinkProfile(rtt=0.15))
    me.input = {"fire": True}
    # It is shown when the drawn moment reaches its tick.
    early = events(match, me, 0.075)
    (rock,) = me.client.view("rock")
    sprites, predicted_id = {rock: "sprite"}, rock.id
    assert match.server.world.all("rock") == []
    seen = early + events(match, me, 1)
    assert ft.Confirmed(match.server.world.all("rock")[0].id, predicted_id) in seen
    assert sprites[me.client.view("rock")[0]] == "sprite" and rock.id != predicted_id
    assert [it.values.at for it in seen if isinstance(it, ft.Effect)] == [(1, 2)]

    match.server.world.despawn(rock)
    assert events(match, me, 1, ft.Despawned) == [ft.Despawned("rock", rock, "died")]
    with pytest.raises(ft.StaleEntityError):
        rock.pos  # noqa: B018
    assert "gone" in repr(rock)


def test_messages_go_both_ways_in_order_and_leaving_is_told():
    left = []
    match, me = start(
        link="awful",
        on_message=lambda world, player, it: world.send(
            player, "chat", text=it.values.text.upper()
        ),
        on_leave=lambda _, player, reason: left.append((player, reason)),
    )
    match.run(3)
    for text in "é", "b", "c":
        me.client.send("chat", text=text)
    assert [it.values.text for it in events(match, me, 5, ft.Message)] == [
        "É",
        "B",
        "C",
    ]
    match.server.kick(0)
    assert events(match, me, 2, ft.Disconnected) == [ft.Disconnected("kicked")]
    assert left == [(0, "kicked")]


def test_a_misprediction_is_explained_and_a_watched_field_reports():
    match, me = start()
    match.server.world.all("ship")[0].hp = 7
    seen = events(match, me, 1)
    (wrong,) = [it for it in seen if isinstance(it, ft.Mispredicted)]
    assert (wrong.kind, wrong.field, wrong.predicted, wrong.actual) == (
        "ship",
        "hp",
        100,
        7,
    )
    assert "predicted 100, was 7" in str(wrong)
    assert ft.Changed("ship", me.client.mine("ship")[0], "hp") in seen


def test_the_server_rewinds_to_what_the_shooter_saw():
    judged = []

    def step(world):
        for rock in world.each("rock"):
            rock.pos.x += 10 * world.dt
        for ship, command in world.controlled("ship"):
            if command.fire and world.is_server:
                judged.append(world.rewind(world.owner(ship)).all("rock")[0].pos.x)

    match, me = start(step, link="lossy")
    match.server.world.spawn("rock")
    match.run(2)
    saw, me.input = me.client.view("rock")[0].pos.x, {"fire": True}
    match.run(1)
    assert judged == [pytest.approx(saw, abs=0.02)]


def test_relevance_and_radius_hide():
    match, me = start(
        radius=10,
        relevance=lambda world, player, it, kind: kind != "rock" or it.size != 3,
    )
    for x, size in (1, 1), (2, 3), (50, 2):
        match.server.world.spawn("rock", pos=(x, 0), size=size)
    match.run(1)
    assert [rock.size for rock in me.client.view("rock")] == [1]
    match.server.world.set_focus(0, (50, 0))
    match.run(1)
    assert [rock.size for rock in me.client.view("rock")] == [2]


@pytest.mark.parametrize("failure", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("on_server", [True, False])
def test_an_exception_keeps_its_traceback_undoes_its_tick_and_leaves_the_match_usable(
    failure, on_server
):
    waiting = []

    def faulty_step(world):
        move(world)
        if waiting and world.is_server == on_server:
            world.all("ship")[0].hp = 1
            raise waiting.pop()

    match, me = start(faulty_step)
    waiting.append(failure())
    with pytest.raises(failure) as caught:
        match.run(1)
    assert traceback.extract_tb(caught.tb)[-1].name == "faulty_step"
    me.input = {"move": (0, 1)}
    match.run(1)
    for ship in match.server.world.all("ship")[0], me.client.mine("ship")[0]:
        assert ship.hp == 100 and ship.pos.y > 4


def test_calls_from_inside_a_step_or_after_closing_are_refused():
    server = ft.Server(schema, lambda _: server.update(1))
    with pytest.raises(ft.NotAllowedError, match="inside a step"):
        server.update(0)
    server.close()
    with pytest.raises(ft.NotAllowedError, match="after close"):
        server.update(1)


def test_another_schema_is_refused_by_name():
    match = ft.Match(ft.Server(schema, move, on_join=on_join))
    client = match.join(ft.Client(ft.Schema(tick_rate=30), lambda _: None)).client
    with pytest.raises(ft.RefusedError, match="schema"):
        match.run(1)
    assert client.disconnect_reason == "schema_mismatch"


def test_the_checker_finds_a_step_that_depends_on_more_than_the_world():
    calls = iter(range(1000))

    def step(world):
        for ship in world.each("ship"):
            ship.pos.y, ship.hp = world.random(ship).between(0, 9), next(calls) % 2

    finding = start(step, check_determinism=True)[0].server.world.take_finding()
    assert (finding.type, finding.field) == ("diverged", "hp")


def test_a_kept_seat_is_taken_over_by_the_next_client():
    match, me = start()
    connection = match.server.accept(
        lambda packet: client.receive(packet, match.now), keep_seat=True
    )
    ships = []
    for client in ft.Client(schema, move), ft.Client(schema, move):
        client.transport = lambda packet: connection.receive(packet, match.now)
        match.run(1, lambda _, client=client: client.update(now=match.now))
        ships += [ship.id for ship in client.mine("ship")]
        match.run(15)
    assert ships == [ships[0]] * 2 and len(me.client.view("ship")) == 2


def test_joins_and_leaves_are_logged_when_asked_for(caplog):
    start()
    assert not caplog.messages
    with caplog.at_level("INFO", "foretick"):
        match, _ = start()
        match.server.kick(0)
        match.run(0.5)
    assert "player 0 joined" in caplog.messages
    assert any(line.startswith("player 0 left: ") for line in caplog.messages)


def test_a_narrow_link_holds_the_stream_back():
    link = ft.LinkProfile(rtt=0.1, bandwidth=9600, queue=4000, mtu=600, tcp=True)
    assert (
        repr(link)
        == "LinkProfile(rtt=0.1, bandwidth=9600, queue=4000, mtu=600, tcp=True)"
    )
    match, seat = start(link=link, max_round_trip=1, input_timeout=0.2)
    match.run(20)
    stats = match.server.player_stats(0)
    assert 800 < stats.bandwidth < 1500
    assert stats.skipped_snapshots > 0
    assert seat.down.queue_delay < 0.3


def test_a_link_follows_a_recorded_capacity(tmp_path):
    path = tmp_path / "lte.down"
    path.write_text("10\n10\n50\n")
    capacity = ft.Capacity.read(path)
    assert (capacity.chances, capacity.bandwidth) == ([0.01, 0.01, 0.05], 720_000)
    link, arrivals = ft.Link(ft.LinkProfile(capacity=capacity)), []
    for _ in range(4):
        link.send(bytes(1447), 0)
    link.deliver(lambda _, at: arrivals.append(at), 1)
    assert arrivals == [0.01, 0.01, 0.05, 0.06]
    assert "fading=True" in repr(ft.LinkProfile.named("cellular"))
    path.write_text("10\nlate\n")
    with pytest.raises(ft.FileError, match="line 2"):
        ft.Capacity.read(path)
