import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

const schema = new ft.Schema({
  tickRate: 30,
  input: {
    look: ft.vec2({ summed: true }),
    wheel: ft.integer(-5, 5, { summed: true }),
    bow: ft.trigger(),
    run: ft.real(),
    target: ft.entity(),
  },
  entities: {
    archer: {
      x: ft.real(),
      yaw: ft.real(),
      wheel: ft.integer(-999, 999),
      drawn: ft.integer(0, 999),
    },
    arrow: { hit: ft.boolean() },
  },
});

function start(options) {
  const edges = [];
  const step = (world) => {
    for (const [
      archer,
      { look, wheel, bow, run, target },
      player,
    ] of world.controlled("archer")) {
      archer.x += run * world.dt;
      archer.yaw += look.x;
      archer.wheel += wheel;
      if (bow.held) archer.drawn += 1;
      if (bow.released) world.spawnFor(player, "arrow");
      if (world.contains(target)) world.get("arrow", target).hit = true;
      if (world.isServer && (bow.pressed || bow.released)) edges.push(bow);
    }
  };
  const server = new ft.Server(schema, step, {
    onJoin: (world, player) => world.spawnFor(player, "archer"),
  });
  const match = new ft.Match(server);
  const seat = Object.assign(
    match.join(new ft.Client(schema, step, options), "lossy"),
    { frame: 4 },
  );
  match.run(2000);
  return { server, match, seat, client: seat.client, edges };
}

test("summed fields add up, and a trigger has each edge once", () => {
  const { server, match, seat, edges } = start();
  let frame = 0;
  match.run(3000, () => {
    frame += 1;
    seat.input =
      frame > 400
        ? {}
        : {
            look: [0.01, 0],
            wheel: 1,
            bow: frame === 10 || (frame > 100 && frame <= 200),
          };
  });
  const [archer] = server.world.all("archer");
  assert.deepEqual([archer.yaw.toFixed(3), archer.wheel], ["4.000", 400]);
  assert.deepEqual(
    [
      edges.filter((it) => it.pressed).length,
      edges.filter((it) => it.released).length,
    ],
    [2, 2],
  );
  assert.ok(Math.abs(archer.drawn - 12) <= 2);
  assert.throws(
    () => seat.client.update({ bow: 1 }),
    /input.bow must be true or false/,
  );
});

test("under instant, input shows in its own frame, and a predicted id works in an input", () => {
  const { server, match, seat, client } = start({ instant: true });
  seat.input = { run: 5, bow: true };
  match.run(4);
  assert.ok(client.mine("archer")[0].x > 0.01);
  seat.input = {};
  let predicted;
  match.run(
    1000,
    () =>
      (seat.input = { target: (predicted ??= client.mine("arrow")[0]?.id) }),
  );
  assert.deepEqual(
    server.world.all("arrow").map(({ id, hit }) => [id === predicted, hit]),
    [[false, true]],
  );
  assert.equal(server.world.get("arrow", predicted).hit, true);
});
