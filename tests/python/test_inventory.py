"""A Rust server with a JavaScript and a Python player, all from one document, in step on simulated time."""

import hashlib
import json
import random
import statistics
import subprocess

import foretick as ft
import pytest

FRAME = 1 / 60
MAP = random.Random(1).randbytes(200_000)
NODE, PYTHON = 0, 1


def step(world):
    for hero, command in world.controlled("hero"):
        if command.loot:
            hero.bag.insert(0, {"sort": "shield", "charge": 2.5})
            hero.stash.append(2**32 - 1)
        if command.polish:
            hero.bag[3].count += 1


def ask(process, line):
    print(line, file=process.stdin, flush=True)
    return process.stdout.readline()


class Game:
    def __init__(self, root, link, server, node):
        self.server, self.node, self.now = server, node, 0.0
        self.up, self.down = (
            [ft.Link(link, seed) for seed in seeds] for seeds in ((1, 2), (3, 4))
        )
        self.client = ft.Client(
            ft.Schema.from_json((root / "tests/inventory/schema.json").read_bytes()),
            step,
        )
        self.client.transport = lambda packet: self.up[PYTHON].send(packet, self.now)
        #: What each player has heard and when, and the size of each packet to the Python player.
        self.heard, self.sizes = ({}, {}), []

    def arrived(self, link):
        packets = []
        link.deliver(lambda packet, _: packets.append(packet), self.now)
        return packets

    def frame(self, node_input=None, python_input=None, **more):
        self.now += FRAME
        came = [
            f"{peer}:{it.hex()}"
            for peer in (NODE, PYTHON)
            for it in self.arrived(self.up[peer])
        ]
        for word in ask(
            self.server, " ".join([str(round(self.now * 1e6)), *came])
        ).split():
            peer, packet = int(word[0]), bytes.fromhex(word[2:])
            self.down[peer].send(packet, self.now)
            self.sizes += [len(packet)] * (peer == PYTHON)

        packets = [it.hex() for it in self.arrived(self.down[NODE])]
        said = json.loads(
            ask(
                self.node,
                json.dumps(
                    {
                        "now": self.now * 1e3,
                        "packets": packets,
                        "input": node_input or {},
                        **more,
                    }
                ),
            )
        )
        for packet in said["sent"]:
            self.up[NODE].send(bytes.fromhex(packet), self.now)
        self.heard[NODE].update(dict.fromkeys(said["heard"], self.now))

        self.down[PYTHON].deliver(self.client.receive, self.now)
        self.client.update(python_input or {}, now=self.now)
        for it in (
            event for event in self.client.events if isinstance(event, ft.Message)
        ):
            what = (
                it.values.line
                if it.name == "chat"
                else hashlib.sha256(it.values.tiles).hexdigest()
            )
            self.heard[PYTHON][what] = self.now
        return said

    def run(self, seconds, inputs=lambda frame: ()):
        """Returns the usual size of a packet."""
        self.sizes.clear()
        for frame in range(round(seconds / FRAME)):
            self.frame(*inputs(frame))
        return statistics.median(self.sizes)


@pytest.fixture
def play(root):
    options = {
        "cwd": root,
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "text": True,
    }
    with (
        subprocess.Popen(
            ["target/debug/examples/inventory-server"], **options
        ) as server,
        subprocess.Popen(["node", "tests/inventory/client.mjs"], **options) as node,
    ):
        yield lambda link: Game(root, link, server, node)


def test_both_players_loot_over_a_bursty_link_for_a_few_bytes(play):
    game = play("bursty")
    game.run(6)
    idle = game.run(4)
    assert idle < 20, (
        "two heroes, each larger than a packet, cost next to nothing at rest"
    )
    assert 0 < game.run(4, lambda frame: [{"polish": frame % 4 == 0}]) - idle < 8
    game.run(
        4,
        lambda frame: [
            {"loot": frame % 24 == 0},
            {"loot": frame % 48 == 0, "polish": frame == 1},
        ],
    )
    game.run(4)

    def plain(hero):
        fields = {
            "id": hero.id,
            "account": str(hero.account),
            "friend": hero.friend,
            "stash": list(hero.stash),
        }
        return fields | {
            "bag": [{name: item[name] for name in dir(item)} for item in hero.bag]
        }

    theirs, ours = (
        game.frame(looks=True)["heroes"],
        [plain(hero) for hero in game.client.view("hero")],
    )
    assert sorted(theirs, key=lambda it: it["id"]) == sorted(
        ours, key=lambda it: it["id"]
    )
    (own,) = game.client.mine("hero")
    (other,) = (hero for hero in game.client.view("hero") if hero is not own)
    assert (own.account, own.stash, len(other.bag)) == (
        2**64 - 1 - game.client.player,
        [2**32 - 1] * 5,
        160,
    )
    assert other.bag[0] == {"sort": "shield", "count": 1, "label": "", "charge": 2.5}
    assert other.bag[13] == {
        "sort": "healing potion",
        "count": 64,
        "label": "très rare",
        "charge": None,
    }


@pytest.mark.parametrize(("link", "most_seconds"), [("clean", 3), ("bursty", 15)])
@pytest.mark.parametrize("sender", [NODE, PYTHON])
def test_a_map_goes_up_and_comes_down_to_both_behind_a_later_line(
    play, link, most_seconds, sender
):
    game = play(link)
    game.run(5)
    began = game.now
    if sender == NODE:
        game.frame(upload=MAP.hex())
    else:
        game.client.send("map", tiles=MAP)
    shown = set()
    while min(map(len, game.heard)) < 2:
        assert game.now < began + 2 * most_seconds
        game.frame()
        shown.add(game.client.progress())
    for heard in game.heard:
        line, whole = heard["a map is coming"], heard[hashlib.sha256(MAP).hexdigest()]
        assert line - began < most_seconds and 0.3 < whole - line < most_seconds - 0.2
    assert len(shown) > 10 and {it.name for it in shown if it} == {"map"}
