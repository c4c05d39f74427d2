// Runs the manual's examples of predicting others, attachment and physics.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import * as ft from "foretick";

import { examples, root } from "../node/helpers.mjs";

function load(name) {
  const folder = join(root, "target/manual");
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, name),
    {
      ...examples("docs/how-to/predict-others.md"),
      ...examples("docs/how-to/attach.md"),
      ...examples("docs/how-to/physics.md"),
    }[name],
  );
  return import(pathToFileURL(join(folder, name)));
}

const schemaOf = (entities) =>
  new ft.Schema({ tickRate: 30, input: { jump: ft.button() }, entities });

function start(schema, step, kind) {
  const server = new ft.Server(schema, step, {
    onJoin: (world, player) =>
      world.spawnFor(player, kind, { pos: { x: 0, y: 0.5, z: 0 } }),
  });
  const match = new ft.Match(server);
  const seat = match.join(new ft.Client(schema, step), "lossy");
  return { server, match, seat, client: seat.client };
}

test("another player is predicted", async () => {
  const { server, match, client } = start(
    schemaOf((await load("kinds.mjs")).entities),
    () => {},
    "player",
  );
  server.addBot();
  match.run(2000);
  assert.deepEqual(
    client.view("player").map((it) => client.world.role(it)),
    ["predicted", "predicted"],
  );
});

test("a hero rides", async () => {
  const { entities, ride } = await load("riding.mjs");
  const { server, match, client } = start(
    schemaOf(entities),
    (world) =>
      world
        .each("hero")
        .forEach((hero) => ride(world, hero, world.all("lift")[0])),
    "hero",
  );
  const lift = server.world.spawn("lift");
  match.run(2000);
  lift.pos.y = 5;
  match.run(2000);
  assert.equal(client.mine("hero")[0].pos.y.toFixed(2), "5.50");
});

test("a ball jumps", async () => {
  const { schema, step } = await load("physics.mjs");
  const { match, seat, client } = start(schema, step, "ball");
  match.run(2000);
  seat.input = { jump: true };
  match.run(500);
  assert.ok(client.mine("ball")[0].pos.y > 1.5);
});

test("a hero pushes through a door, and falls into the lava", async () => {
  const { schema, step } = await load("level.mjs");
  const { server, match, seat, client } = start(schema, step, "hero");
  const door = server.world.spawn("door", { pos: [3, 1.1, 0] });
  match.run(2000);
  seat.input = { run: 1 };
  match.run(3500);
  assert.deepEqual([client.mine("hero")[0].falls, door.pos.z > 0.3], [1, true]);
});
