// Where JavaScript meets the core: its memory, its faults, its arithmetic and its log.
import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

import { start } from "./game.mjs";

test("a bulk read never hands the core's memory to the caller's array", () => {
  const {
    server: { world },
  } = start();
  world.spawn("rock", { pos: [1, 2] });
  const out = new Float32Array(2);
  out.set = () => assert.fail("the array was given a view of the memory");
  world.read("rock", "pos", out);
  assert.deepEqual([...out], [1, 2]);
});

test("root motion does not use the platform's trigonometry", (t) => {
  const { ship } = start();
  const spies = ["sin", "cos", "atan2"].map((name) =>
    t.mock.method(Math, name),
  );
  ship.dash.start(0, 1, 1);
  const { x, y } = ship.dash.advance([{ duration: 1, points: [[1, 0]] }], 1);
  assert.deepEqual(
    spies.map((spy) => spy.mock.callCount()),
    [0, 0, 0],
  );
  assert.deepEqual([x, y], [Math.cos(1), Math.sin(1)].map(Math.fround));
});

test("a logger hears of joins and leaves, until it is taken away", () => {
  const lines = [];
  ft.setLogger({ info: (line) => lines.push(line) });
  const { server, match } = start();
  server.kick(0);
  match.run(500);
  ft.setLogger();
  assert.ok(
    lines.includes("player 0 joined") &&
      lines.includes("player 0 left: the server removed the player"),
    lines.join("\n"),
  );
  const count = lines.length;
  start();
  assert.equal(lines.length, count);
});
