"""The guide's files, step by step, with scripted players in windows that nobody sees."""

import json
import os
import re
import socket
import subprocess
import sys
import time

PLAYER = """
import collections, json, runpy, sys, time, pygame
name, wanted = sys.argv[1], set(sys.argv[2:])
seen, places, give_up = set(), {}, time.monotonic() + 60

def flip():
    screen = pygame.display.get_surface()
    for colour in "green", "orange", "cyan":
        mask = pygame.mask.from_threshold(screen, colour, (1, 1, 1, 255)).connected_component()
        if mask.count():
            seen.add(colour)
            places[colour] = mask.centroid()
    seen.update(["moved"] if places.get("green", (0, 0))[1] > 280 else [])
    seen.update(["slow"] if " 2" in pygame.display.get_caption()[0] else [])
    frame = sys._getframe(1).f_locals["client"]
    seen.update(["hit"] if any(getattr(it, "hits", 0) > 1 for it in frame.view("Ship")) else [])
    if wanted <= seen or time.monotonic() > give_up:
        pygame.event.post(pygame.event.Event(pygame.QUIT))

pygame.display.flip = flip
pygame.key.get_pressed = lambda: collections.defaultdict(bool, {pygame.K_s: "moved" in wanted - seen})
pygame.mouse.get_pos = lambda: places.get("orange", (0, 0))
pygame.mouse.get_pressed = lambda: ["hit" in wanted and time.monotonic() % 0.4 < 0.2]
runpy.run_path(name)
print(json.dumps(sorted(wanted - seen)))
"""

STEPS = {
    "1": ["green", "moved"],
    "2": ["green", "orange"],
    "3": ["cyan", "hit"],
    "4": ["slow", "hit"],
    "5": ["moved", "hit"],
}


def test_each_step_shows_what_it_says(root, run, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = {
        "cwd": tmp_path,
        "env": os.environ
        | {"SDL_VIDEODRIVER": "dummy", "PYTHONDONTWRITEBYTECODE": "1"},
    }

    def missing(*arguments):
        return json.loads(
            run(sys.executable, "-c", PLAYER, *arguments, **options).splitlines()[-1]
        )

    sections = {
        it[0]: it
        for it in (root / "docs/tutorials/python.md").read_text().split("\n## ")
    }
    for number, wanted in STEPS.items():
        for code, name in re.findall(
            r"```python\n(# (\S+).*?)```", sections[number], re.DOTALL
        ):
            (tmp_path / name).write_text(code.replace("7777", str(port)))
        started = [
            subprocess.Popen(
                [sys.executable, "server.py"], stdout=subprocess.PIPE, **options
            )
        ]
        try:
            assert b"serving" in started[0].stdout.readline()
            if number != "1":
                started.append(subprocess.Popen([sys.executable, "play.py"], **options))
            assert missing("play.py", *wanted) == [], number
            if number == "5":
                # A server that is killed loses the last second of its recording.
                time.sleep(2)
        finally:
            for process in started:
                process.kill()
                process.communicate()
    assert missing("watch.py", "green", "orange") == []
    assert "2 players" in run(
        sys.executable, "-m", "foretick", "inspect", "duel.rec", **options
    )
    run("mypy", "--strict", "--cache-dir", root / ".mypy_cache", *tmp_path.glob("*.py"))
