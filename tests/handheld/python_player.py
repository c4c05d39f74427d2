"""Joins the arena, moves a little, and then prints the confirmed world every half second."""

import itertools
import json
import sys

import arena_rules
import foretick as ft

client = ft.Client(arena_rules.schema, arena_rules.step)
ft.connect_udp(client, port=int(sys.argv[1]), link="clean")
for frame in itertools.count():
    client.wait(1 / 30)
    client.update(thrust=(0, client.stats().snapshots < 20))
    if frame % 15 == 0:
        world = {"ships": [], "balls": []}
        for kind, more in ("ship", ["hp"]), ("ball", []):
            for entity in client.view(kind):
                if it := client.confirmed(kind, entity):
                    world[f"{kind}s"].append(
                        {"id": entity.id, "x": it.pos.x, "y": it.pos.y}
                        | {name: it[name] for name in more}
                    )
        print(json.dumps(world), flush=True)
