"""Python beside the other languages. `tests/run python` builds them first."""

import os
import subprocess
import sys
import time

import arena_rules
import foretick as ft
import pytest

SERVERS = {
    "rust": ["cargo", "run", "--quiet", "--locked", "--", "server", "--bind", "127.0.0.1:0", "--bots", "0"],
    "node": ["node", "bindings-node/examples/web/start.mjs", "--port", "0", "--udp-port", "0", "--bots", "0"],
}


@pytest.fixture(params=SERVERS)
def port(request, root):
    with subprocess.Popen(SERVERS[request.param], cwd=root, stdout=subprocess.PIPE, text=True) as server:
        yield int(server.stdout.readline().rpartition(":")[2])
        server.kill()


def test_rust_node_and_python_send_identical_packets(run):
    rust = run("target/debug/examples/scripted-match")
    assert rust.count("\n") > 3000
    assert run(sys.executable, "tests/scripted/match.py").splitlines() == rust.splitlines()
    assert run("node", "tests/scripted/match.mjs", "native").splitlines() == rust.splitlines()


def test_a_python_client_plays_the_arena(port):
    give_up, seen = time.monotonic() + 60, []

    def play_until(is_done, **command):
        while not is_done():
            assert time.monotonic() < give_up
            client.wait(1 / 60)
            client.update(command)
            seen.extend(client.events)

    with ft.Client(arena_rules.schema, arena_rules.step) as client:
        ft.connect_udp(client, port=port, link="clean")
        play_until(lambda: client.mine("ship"))
        (ship,) = client.mine("ship")
        play_until(lambda: client.confirmed("ship", ship).pos.y > 0, thrust=(0, 1))
        play_until(lambda: any(isinstance(it, ft.Confirmed) for it in seen), fire=True)
        play_until(lambda: client.confirmed("ship", ship).pos.x > -9, dash=True)
        play_until(lambda: not client.confirmed("ship", ship).vel and not client.confirmed("ship", ship).wait)
        play_until(lambda: ship.pos.distance(client.confirmed("ship", ship).pos) < 1e-3)


def test_the_pygame_example_joins_and_draws(port, run, tmp_path):
    arguments = [f"127.0.0.1:{port}", "--seconds", "2", "--screenshot", tmp_path / "arena.png"]
    said = run(
        sys.executable,
        "bindings-python/examples/arena.py",
        *arguments,
        env=os.environ | {"SDL_VIDEODRIVER": "dummy"},
    )
    assert "connected, with 1 ships in view" in said
    assert (tmp_path / "arena.png").read_bytes().startswith(b"\x89PNG")
