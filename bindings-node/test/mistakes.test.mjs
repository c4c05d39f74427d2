import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

import * as ft from "foretick";

import { move, plain, schema, start } from "./game.mjs";

const throws = (cases) =>
  cases.forEach(([mistake, type, text]) =>
    assert.throws(mistake, (error) => {
      assert.ok(
        error instanceof type && error instanceof ft.ForetickError,
        `${mistake} threw ${error.stack}`,
      );
      assert.match(error.message, text);
      return true;
    }),
  );

test("a wrong name or value is a typed error that names it", () => {
  const {
    server: { world },
    client,
    ship,
    match,
  } = start();
  const [rock, gone] = [world.spawn("rock"), world.spawn("rock")];
  const { pos } = gone;
  match.run(500);
  const drawnGone = client.drawn("rock", gone);
  world.despawn(gone);
  world.spawn("rock");
  world.spawn("ball");
  match.run(500);
  throws([
    [
      () => (ship.sped = 1),
      ft.UnknownNameError,
      /ship has no field 'sped'; it has id, pos, shots/,
    ],
    [() => ship.pos.z, ft.UnknownNameError, /ship.pos has no field 'z'/],
    [
      () => world.spawn("rock", { hq: 1 }),
      ft.UnknownNameError,
      /rock has no field 'hq'/,
    ],
    [() => world.all("boat"), ft.UnknownNameError, /no kind 'boat'/],
    [
      () => client.update({ jump: true }),
      ft.UnknownNameError,
      /input has no field 'jump'/,
    ],
    [
      () => new ft.Client(schema, move, { histroy: 3 }),
      ft.UnknownNameError,
      /no option 'histroy'/,
    ],
    [
      () => (ship.pos.x = NaN),
      ft.InvalidValueError,
      /ship.pos must be a finite number, not NaN/,
    ],
    [() => (ship.pos = [1]), ft.InvalidValueError, /ship.pos must be { x, y }/],
    [
      () => (ship.shots = 0.5),
      ft.InvalidValueError,
      /ship.shots must be a whole number/,
    ],
    [
      () => world.write("ship", "seen", [NaN]),
      ft.InvalidValueError,
      /ship.seen/,
    ],
    [
      () => client.update({ speed: "3" }),
      ft.InvalidValueError,
      /input.speed must be a finite number, not '3'/,
    ],
    [() => client.update({}, NaN), ft.InvalidValueError, /the time/],
    [
      () => client.send("chat", { text: "x".repeat(17) }),
      ft.InvalidValueError,
      /chat.text must be at most 16 bytes/,
    ],
    [() => client.receive("text"), ft.InvalidValueError, /a packet must be/],
    [
      () => new ft.Server(schema, move, { packetLimit: 5 }),
      ft.InvalidValueError,
      /packetLimit must be from 32/,
    ],
    [
      () => new ft.Server(schema),
      ft.InvalidValueError,
      /the step must be a function/,
    ],
    [
      () => world.spawnFor(9, "rock"),
      ft.InvalidValueError,
      /player 9 is not known/,
    ],
    [() => gone.hp, ft.StaleEntityError, /\(rock\) no longer exists/],
    [() => (pos.x = 1), ft.StaleEntityError, /\(rock\) no longer exists/],
    [() => drawnGone.pos.x, ft.StaleEntityError, /no longer exists/],
    [() => world.despawn(gone), ft.StaleEntityError, /no longer exists/],
    [
      () => (client.view("ship")[0].pos.x = 1),
      ft.ReadOnlyError,
      /a drawn ship is read-only/,
    ],
    [
      () => (client.world.get("rock", rock).hp = 1),
      ft.ReadOnlyError,
      /does not predict it/,
    ],
    [
      () => (client.world.all("ship")[0].shots = 1),
      ft.NotAllowedError,
      /outside a step/,
    ],
    [() => world.spawn("ball"), ft.TableFullError, /another ball/],
    [
      () => Array.from({ length: 300 }, () => client.send("chat")),
      ft.QueueFullError,
      /chat was not sent/,
    ],
  ]);
  match.run(500);
  assert.deepEqual(plain(client.view("ship")), plain([ship]));
});

test("a schema that cannot work says why", () => {
  const serve = (fields) => () =>
    new ft.Server(
      new ft.Schema({ tickRate: 30, entities: { thing: fields } }),
      move,
    );
  throws([
    [
      serve({ x: ft.real({ range: [-1e6, 1e6], precision: 0.001 }) }),
      ft.SchemaError,
      /thing.x has a range that its precision cannot hold/,
    ],
    [
      serve({ maxHp: ft.real(), max_hp: ft.real() }),
      ft.SchemaError,
      /thing.max_hp is a repeated name/,
    ],
    [
      serve({ x: ft.array(ft.vec3(), 1100) }),
      ft.SchemaError,
      /packets of this size have room for/,
    ],
    [serve({ x: "float" }), ft.SchemaError, /thing.x must be a field/],
    [serve({ id: ft.real() }), ft.SchemaError, /thing.id is taken/],
    [
      serve({ x: ft.real({ precision: NaN }) }),
      ft.SchemaError,
      /thing.x's precision/,
    ],
    [
      () => ft.real({ precison: 1 }),
      ft.UnknownNameError,
      /no option 'precison'/,
    ],
  ]);
  const { match } = start();
  match.join(new ft.Client(new ft.Schema({ tickRate: 60 }), () => {}));
  throws([[() => match.run(1000), ft.RefusedError, /schema mismatch/]]);
});

test("what the step throws reaches the caller, and the match goes on without it", () => {
  const game = start();
  const { server, client, match, seat, ship } = game;
  const mistakes = [
    [() => assert.fail("out of cheese"), /out of cheese/],
    [(side) => side.update(), /update is not allowed inside a step/],
    [(side) => side.close(), /close is not allowed inside a step/],
  ];
  for (const side of [server, client]) {
    for (const [mistake, text] of mistakes) {
      game.extra = (world) => {
        if (world !== side.world) return;
        world.each("ship")[0].pos.y = 9;
        mistake(side);
      };
      assert.throws(() => match.run(100), text);
      assert.equal(side.world.all("ship")[0].pos.y, 0);
    }
  }
  [game.extra, seat.input] = [() => {}, { fire: true }];
  match.run(1000);
  assert.deepEqual(
    [ship.shots, plain(client.view("ship"))],
    [1, plain([ship])],
  );
  throws([
    [
      () => new ft.Server(schema, async () => {}).update(),
      ft.NotAllowedError,
      /cannot be async/,
    ],
  ]);
});

test("nothing works after close, but closing twice is fine", () => {
  const { server, client, ship } = start();
  for (const side of [client, server, client, server]) side.close();
  const calls = [
    () => server.update(),
    () => server.accept(() => {}),
    () => server.world.spawn("rock"),
    () => (ship.shots = 1),
    () => client.update(),
    () => client.view("ship"),
  ];
  throws(
    calls.map((call) => [
      call,
      ft.NotAllowedError,
      /is not allowed after close\(\)/,
    ]),
  );
});

test("noise and giant packets are only counted", () => {
  const { server, client } = start();
  for (const packet of [
    new Uint8Array(0),
    new Uint8Array(9),
    new Uint8Array(1 << 20),
    new ArrayBuffer(3),
  ]) {
    client.receive(packet);
    server.connection(0).receive(packet);
  }
  assert.deepEqual(
    [client.stats().malformedDrops, server.stats().malformedDrops],
    [4, 4],
  );
});

test("dropped objects free their memory", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const churn = async () => {
    for (let round = 0; round < 20; round++) {
      // About 25 MB a round, all of it written to.
      for (let n = 0; n < 5; n++) start();
      for (let n = 0; n < 2000; n++) new ft.SendTimes().sent(1);
      collect();
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
    return process.memoryUsage().rss;
  };
  const [before, after] = [await churn(), await churn()];
  assert.ok(after - before < 100e6, `grew by ${after - before} bytes`);
});

test("CommonJS and ES modules get the same classes", () => {
  assert.deepEqual(
    { ...createRequire(import.meta.url)("foretick") },
    { ...ft },
  );
});
