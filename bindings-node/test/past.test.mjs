import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

test("a rewound world has the singletons", () => {
  const schema = new ft.Schema({
    tickRate: 30,
    input: { aim: ft.angle({ latched: true }) },
    singletons: { score: { red: ft.integer(0, 9, { default: 3 }) } },
  });
  let seen;
  const server = new ft.Server(schema, (world) => {
    for (const player of world.players())
      seen = world.rewind(player).singleton("score").red;
  });
  const match = new ft.Match(server);
  match.join(new ft.Client(schema, () => {}));
  match.run(1000);
  assert.equal(seen, 3);
});
