"""Real sockets on loopback."""

import asyncio
import time

import foretick as ft
import pytest
from game import move, on_join, schema


@pytest.fixture
def server():
    with ft.Server(schema, move, on_join=on_join) as server:
        yield server


@pytest.fixture
def client():
    with ft.Client(schema, move) as client:
        yield client


def play_until(server, client, is_done):
    give_up = time.monotonic() + 30
    while not is_done():
        assert time.monotonic() < give_up
        server.wait()
        server.update()
        client.update(move=(1, 0))


@pytest.mark.parametrize("access", [{}, {"insecure": True}, {"key": ft.generate_key()}])
def test_a_polled_match(server, client, access):
    ft.connect_udp(client, port=ft.listen_udp(server, **access).port, **access)
    play_until(
        server, client, lambda: any(ship.pos.x > 1 for ship in server.world.all("ship"))
    )
    assert abs(server.next_tick_at - time.monotonic()) < 30, (
        "the sockets' clock is Python's"
    )
    client.close()
    while server.world.players():
        server.wait()
        server.update()


def test_a_token_serves_once_and_a_new_one_joins_the_same_client_again(server, client):
    key = ft.generate_key()
    listener = ft.listen_udp(server, key=key)
    terms = {
        "key": key,
        "servers": [f"127.0.0.1:{listener.port}"],
        "timeout_seconds": 1,
    }
    token = ft.create_token(**terms, client_id=2**63, user_data="ada")
    ft.connect_udp(client, token=token)
    play_until(server, client, lambda: client.status == "connected")
    who = listener.identity(client.player)
    assert (who.client_id, who.user_data.rstrip(b"\0")) == (2**63, b"ada")

    ft.connect_udp(client, token=token)
    client.reconnect()
    with pytest.raises(ft.RefusedError):
        play_until(server, client, lambda: client.status == "connected")
    assert listener.drops().reused_tokens > 0

    ft.connect_udp(client, token=ft.create_token(**terms))
    client.reconnect()
    play_until(server, client, lambda: client.mine("ship"))


def test_a_match_under_asyncio(server, client):
    async def play():
        serving = asyncio.create_task(server.run(on_error=pytest.fail))
        async for _ in client.frames():
            client.update(move=(1, 0))
            if any(ship.pos.x > 1 for ship in server.world.all("ship")):
                server.close()
            if client.status == "disconnected":
                client.close()
        await serving

    ft.connect_udp(client, port=ft.listen_udp(server).port, link="clean")
    asyncio.run(asyncio.wait_for(play(), 30))
    assert client.disconnect_reason == "server_closed"


def test_beyond_loopback_needs_a_key_or_insecure(server):
    with pytest.raises(ft.InvalidValueError, match=r"key.*insecure"):
        ft.listen_udp(server, host="0.0.0.0")
    with pytest.raises(ft.InvalidValueError, match="64 hexadecimal"):
        ft.listen_udp(server, key="secret")


def test_a_held_seat_goes_to_a_new_client_with_the_same_id(client):
    key = ft.generate_key()
    with (
        ft.Server(schema, move, on_join=on_join, hold_seat=60) as server,
        ft.Client(schema, move) as again,
    ):
        listener = ft.listen_udp(server, key=key)
        assert listener.receive_buffer > 256 * 1024
        terms = {"key": key, "servers": [f"127.0.0.1:{listener.port}"], "client_id": 7}
        ft.connect_udp(client, token=ft.create_token(**terms, timeout_seconds=1))
        play_until(server, client, lambda: client.mine("ship"))
        # The first client now stands still, and its session times out.
        ft.connect_udp(again, token=ft.create_token(**terms))
        play_until(server, again, lambda: again.mine("ship"))
        assert (again.mine("ship")[0].id, server.world.players()) == (
            client.mine("ship")[0].id,
            [0],
        )
