"""Python beside the other languages. `tests/run python` builds them first."""

import os
import subprocess
import sys
import time

import arena_rules
import foretick as ft
import pytest

SERVERS = {
    "rust": [
        "cargo",
        "run",
        "--quiet",
        "--locked",
        "--",
        "server",
        "--bind",
        "127.0.0.1:0",
        "--bots",
        "0",
    ],
    "node": [
        "node",
        "bindings-node/examples/web/start.mjs",
        "--port",
        "0",
        "--udp-port",
        "0",
        "--bots",
        "0",
    ],
}


@pytest.fixture(params=SERVERS)
def port(request, root):
    with subprocess.Popen(
        SERVERS[request.param], cwd=root, stdout=subprocess.PIPE, text=True
    ) as server:
        yield int(server.stdout.readline().rpartition(":")[2])
        server.kill()


def test_rust_node_and_python_send_identical_packets(run):
    rust = run("target/debug/examples/scripted-match")
    assert rust.count("\n") > 3000
    assert (
        run(sys.executable, "tests/scripted/match.py").splitlines() == rust.splitlines()
    )
    assert (
        run("node", "tests/scripted/match.mjs", "native").splitlines()
        == rust.splitlines()
    )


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
        play_until(
            lambda: (
                not client.confirmed("ship", ship).vel
                and not client.confirmed("ship", ship).wait
            )
        )
        play_until(lambda: ship.pos.distance(client.confirmed("ship", ship).pos) < 1e-3)


def test_the_pygame_example_joins_and_draws(port, run, tmp_path):
    arguments = [
        f"127.0.0.1:{port}",
        "--seconds",
        "2",
        "--screenshot",
        tmp_path / "arena.png",
    ]
    said = run(
        sys.executable,
        "bindings-python/examples/arena.py",
        *arguments,
        env=os.environ | {"SDL_VIDEODRIVER": "dummy"},
    )
    assert "connected, with 1 ships in view" in said
    assert (tmp_path / "arena.png").read_bytes().startswith(b"\x89PNG")


def test_a_recording_opens_in_the_other_languages(root, run, tmp_path):
    arguments = ["--seconds", "3", "--json", "--record", tmp_path / "rust.rec"]
    run("cargo", "run", "--quiet", "--locked", "--", *arguments)
    for path in tmp_path / "rust.rec", root / "tests/stored/0.1/arena-client.rec":
        playback = ft.Playback(arena_rules.schema, ft.Recording(path))
        playback.seek(2)
        assert len(playback.client.view("ship")) > 1
        assert "round trip" in run(sys.executable, "-m", "foretick", "inspect", path)

    with ft.Server(
        arena_rules.schema, lambda world: None, record=tmp_path / "python.rec"
    ) as server:
        server.world.spawn("ship", hp=1)
        ft.Match(server).run(2)
    script = """
        const [ft, fs] = [require('foretick'), require('node:fs')];
        const recording = new ft.Recording(fs.readFileSync(process.argv[1]));
        const playback = new ft.Playback(recording.schema, recording);
        playback.seek(1000);
        const record = (bytes) => fs.appendFileSync(process.argv[2], bytes);
        const server = new ft.Server(recording.schema, () => {}, { record });
        server.world.spawn('ship', { hp: playback.client.view('ship')[0].hp + 1 });
        new ft.Match(server).run(2000);
        server.close();
    """
    run("node", "-e", script, tmp_path / "python.rec", tmp_path / "node.rec")
    playback = ft.Playback(arena_rules.schema, ft.Recording(tmp_path / "node.rec"))
    playback.seek(1)
    assert playback.client.view("ship")[0].hp == 2
