// What a game gets when it sets nothing.
import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

import { move, schema, start } from "./game.mjs";

const numbers = ({ world }) => [
  world.random().fraction(),
  world.secretRandom().fraction(),
];

function alike(...servers) {
  const [first, second] = servers.map(numbers);
  return first.map((number, at) => number === second[at]);
}

test("each match has its own seeds, and a simulated one takes them from its own", () => {
  const real = (options) => new ft.Server(schema, move, options);
  const simulated = (seed) => new ft.Match(real(), seed).server;
  const first = real();
  assert.deepEqual(alike(first, real()), [false, false]);
  assert.deepEqual(alike(first, real({ seed: first.world.seed })), [
    true,
    false,
  ]);
  assert.deepEqual(
    numbers(real({ seed: 0, secretSeed: 1 })),
    numbers(real({ seed: 0, secretSeed: 1 })),
  );
  assert.deepEqual(alike(simulated(1), simulated(2)), [false, false]);
  assert.deepEqual(numbers(simulated(3)), numbers(simulated(3)));
});

test("only the server has secret numbers, and a rerun draws them again", () => {
  const pieces = [];
  const extra = (world) =>
    world.isServer &&
    world.spawn("rock", { hp: world.secretRandom().below(100) });
  const { server, client } = start({
    extra,
    server: { record: (bytes) => pieces.push(bytes) },
  });
  assert.ok(new Set(server.world.all("rock").map(({ hp }) => hp)).size > 20);
  assert.throws(
    () => client.world.secretRandom().fraction(),
    /not allowed on a client/,
  );
  server.close();
  assert.equal(
    ft.rerun(schema, extra, new ft.Recording(Buffer.concat(pieces))),
    undefined,
  );
});

test("rules that are assigned later are refused", () => {
  const { server, client } = start();
  for (const [side, name] of [
    [server, "step"],
    [server, "onJoin"],
    [client, "step"],
    [client, "afterReset"],
  ]) {
    assert.throws(
      () => (side[name] = () => {}),
      new RegExp(`${name} is fixed by the constructor`),
    );
  }
});

test("a frame as long as a tick runs one tick", () => {
  const clock = new ft.FixedStep(30);
  assert.deepEqual(
    new Set(Array.from({ length: 1000 }, () => clock.advance(1000 / 30))),
    new Set([1]),
  );
});
