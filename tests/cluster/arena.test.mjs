// The arena's own server, on simulated time. It is here since this group's Node runs TypeScript.
import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

import { openMatch } from "../../bindings-node/examples/web/match.ts";
import {
  answerLevel,
  blocksOf,
  schema,
  step,
} from "../../bindings-node/examples/web/rules.ts";

test("the third goal begins the second level, and a restored server has the scores", () => {
  const server = openMatch();
  const match = new ft.Match(server);
  const { client } = match.join(new ft.Client(schema, step), "lossy");
  match.run(2000);
  const before = blocksOf(client.world);
  server.world.all("ship")[0].kills = 7;
  server.world.singleton("score").goals[0] = 3;
  match.run(3000, () => answerLevel(client));
  assert.notDeepEqual(blocksOf(client.world), before);
  assert.deepEqual(
    [client.mine("ship")[0].kills, client.view("ball").length],
    [7, 1],
  );
  const { world } = openMatch(server.save());
  assert.deepEqual(
    [[...world.singleton("score").goals], world.all("ship")[0].kills],
    [[3, 0], 7],
  );
});

test("a shot hurts a rival and no team-mate", () => {
  const server = openMatch();
  const [shooter] = [0, 1, 2].map(() => server.addBot());
  server.runTick();
  const [own, rival, mate] = server.world.all("ship");
  for (const [target, y] of [
    [rival, 8],
    [mate, -8],
  ]) {
    [own.pos, target.pos] = [
      { x: 10, y },
      { x: 13, y },
    ];
    server.runTick({ [shooter]: { fire: true } });
    for (let tick = 0; tick < 15; tick++) server.runTick({ [shooter]: {} });
  }
  assert.deepEqual([rival.hp, mate.hp], [2, 3]);
});
