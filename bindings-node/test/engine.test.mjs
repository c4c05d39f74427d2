import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

import { plain, start } from "./game.mjs";

test("the own ship answers at once, and ends where the server has it", () => {
  const { client, match, seat, ship } = start({
    link: { rtt: 200, loss: 0.05 },
  });
  const [drawn] = client.mine("ship");
  seat.input = { speed: 3, fire: true };
  match.run(70);
  assert.ok(
    drawn.pos.x > 0 &&
      ship.pos.x === 0 &&
      client.confirmed("ship", drawn).pos.x === 0,
  );
  seat.input = {};
  match.run(3000);
  assert.deepEqual(plain(drawn), plain(ship));
  assert.equal(ship.shots, 1);
  assert.ok(
    Math.abs(client.stats().rtt - 200) < 2 &&
      Math.abs(client.serverTime(match.now) - match.server.time(match.now)) < 2,
  );
});

test("every field type arrives, and parts of a field can be written", () => {
  const fields = {
    on: ft.boolean(),
    count: ft.integer(-5, 5),
    team: ft.choice(["red", "blue"]),
    size: ft.real({ precision: 0.5, blend: "hermite" }),
    place: ft.vec3(),
    yaw: ft.angle(),
    spin: ft.quat(),
    friend: ft.entity(),
    name: ft.text(7),
    blob: ft.bytes(5),
    path: ft.array(ft.vec2({ range: [-9, 9] }), 2),
    secret: ft.real({ audience: "server" }),
  };
  const schema = new ft.Schema({ tickRate: 30, entities: { thing: fields } });
  const match = new ft.Match(new ft.Server(schema, () => {}));
  const { client } = match.join(new ft.Client(schema, () => {}), "lossy");
  const thing = match.server.world.spawn("thing", {
    on: true,
    count: 9,
    team: "blue",
    size: 1.3,
    place: [1, 2, 3],
    name: "Zoë日",
    secret: 1,
  });
  Object.assign(thing, {
    friend: thing,
    blob: Uint8Array.of(0, 255, 7, 8, 200),
    spin: [0, 2, 0, 0],
  });
  thing.path[1].y += 20;
  thing.path[0] = { x: 1, y: 2 };
  match.run(2000);
  const { blob, ...rest } = client.view("thing")[0];
  assert.deepEqual([...blob], [0, 255, 7, 8, 200]);
  assert.deepEqual(plain(rest), {
    id: thing.id,
    on: true,
    count: 5,
    team: "blue",
    size: 1.5,
    place: { x: 1, y: 2, z: 3 },
    yaw: 0,
    spin: { x: 0, y: 1, z: 0, w: 0 },
    friend: thing.id,
    name: "Zoë日",
    path: [
      { x: 1, y: 2 },
      { x: 0, y: 9 },
    ],
    secret: 0,
  });
});

test("a predicted spawn is one object from its first frame to its last", () => {
  const extra = (world) => {
    for (const rock of world.each("rock"))
      if ((rock.pos.x += 1) > 20) world.despawn(rock);
    for (const [ship, input, player] of world.controlled("ship")) {
      if (input.fire)
        world.effect(
          world.spawnFor(player, "rock", { pos: ship.pos }),
          "bang",
          { loudness: 4 },
        );
    }
  };
  const { seat, events } = start({ link: { rtt: 150 }, extra });
  seat.input = { fire: true };
  const [spawned, effect, confirmed, despawned, ...more] = events(
    2000,
    "spawned",
    "effect",
    "effectCancelled",
    "confirmed",
    "despawned",
    "mispredicted",
  );
  assert.deepEqual(
    [effect.name, effect.values, effect.entity, more],
    ["bang", { loudness: 4 }, confirmed.predictedId, []],
  );
  assert.ok(
    spawned.entity === despawned.entity &&
      spawned.entity.id === confirmed.id &&
      despawned.cause === "died",
  );
});

test("messages go both ways, and singletons and watched fields follow", () => {
  const onMessage = (world, player, { values }) => {
    world.singleton("score").goals[1] += 1;
    world.all("rock")[0].hp = 7;
    world.send(player, "chat", { text: `${values.text}!` });
  };
  const { server, client, events } = start({
    link: "awful",
    server: { onMessage },
  });
  server.world.spawn("rock");
  events(2000);
  for (const text of ["a", "b"]) client.send("chat", { text });
  const seen = events(3000, "message", "changed");
  assert.deepEqual(
    seen.map(
      (event) => event.values?.text ?? `${event.field} ${event.entity.hp}`,
    ),
    ["a!", "b!", "hp 7"],
  );
  assert.deepEqual([...client.view("score")[0].goals], [0, 2]);
});

test("a misprediction explains itself between the two hooks", () => {
  const hooks = [];
  const note = (world) => hooks.push(world.all("ship")[0]?.pos.y);
  const { ship, events } = start({
    client: { beforeRollback: note, afterReset: note },
  });
  ship.pos.y = 0.5;
  const [{ tick, ...wrong }] = events(500, "mispredicted");
  assert.ok(tick > 0);
  assert.deepEqual(wrong, {
    type: "mispredicted",
    entity: ship.id,
    kind: "ship",
    field: "pos",
    part: 1,
    path: "pos.y",
    predicted: 0,
    actual: 0.5,
    serverHadInput: true,
  });
  assert.deepEqual(hooks.slice(-2), [0, 0.5]);
});

test("rewinding gives what the player drew", () => {
  const extra = (world) => {
    for (const rock of world.each("rock")) rock.pos.x += 0.25;
    for (const [ship, input, player] of world.controlled("ship"))
      if (input.fire) ship.seen = world.rewind(player).all("rock")[0].pos.x;
  };
  const { server, client, match, seat, ship } = start({
    link: { rtt: 200 },
    extra,
  });
  server.world.spawn("rock");
  match.run(1000);
  const drawn = client.view("rock")[0].pos.x;
  seat.input = { fire: true };
  match.run(1000);
  assert.ok(drawn > 5 && Math.abs(ship.seen - drawn) < 0.01);
});

test("root motion and random numbers are predicted exactly", () => {
  const curves = [{ duration: 0.3, points: [[3, 1], { x: 4, y: 0, z: 0 }] }];
  const extra = (world) => {
    for (const [ship, input] of world.controlled("ship")) {
      if (input.fire) ship.dash.start(0, 0, 2);
      ship.pos.x += ship.dash.advance(curves, world.dt).x;
      ship.seen =
        new Set(Array.from({ length: 10 }, world.random(ship).fraction)).size +
        world.random(ship).fraction();
    }
  };
  const { seat, ship, events } = start({ extra });
  seat.input = { fire: true };
  assert.deepEqual(events(1000, "mispredicted"), []);
  assert.ok(
    Math.abs(ship.pos.x - 8) < 0.001 &&
      ship.dash.curve === null &&
      ship.seen > 10,
  );
});

test("relevance hides by radius and by rule", () => {
  const relevance = (_world, _player, entity, kind) =>
    kind !== "rock" || entity.hp === 0;
  const { server, client, events } = start({
    server: { radius: 10, relevance },
  });
  const [near, , cloaked] = [5, 50, 6].map((x) =>
    server.world.spawn("rock", { pos: [x, 0] }),
  );
  events(500);
  cloaked.hp = 1;
  assert.deepEqual(
    events(500, "despawned").map((event) => [event.entity.id, event.cause]),
    [[cloaked.id, "leftView"]],
  );
  assert.deepEqual(
    client.view("rock").map((rock) => rock.id),
    [near.id],
  );
  server.world.setFocus(0, [50, 0]);
  events(500);
  assert.deepEqual(
    client.view("rock").map((rock) => rock.pos.x),
    [50],
  );
});

test("roles, owners, ways of drawing and bulk copies", () => {
  const { server, client, match } = start();
  const [rock, ball, local] = [
    server.world.spawn("rock"),
    server.world.spawn("ball"),
    client.world.spawnLocal("rock", { pos: [7, 8] }),
  ];
  match.run(500);
  assert.deepEqual(
    [rock, ball, local].map((entity) => client.world.role(entity)),
    ["remote", "predicted", "local"],
  );
  client.setDraw("rock", { mode: "lead" });
  client.setEntityDraw(rock, "snap");
  server.world.write("rock", "pos", [3, 4]);
  const [out, seen] = [new Float32Array(4), new Set()];
  match.run(500, () => seen.add(`${client.read("rock", "pos", out)}: ${out}`));
  assert.deepEqual([...seen], ["2: 0,0,7,8", "2: 3,4,7,8"]);
  server.world.setOwner(rock, 0);
  match.run(500);
  assert.deepEqual(
    [
      client.owner(rock),
      client.world.role(rock),
      server.world.players(),
      server.playerStats(0).visible,
    ],
    [0, "predicted", [0], 4],
  );
});

test("bulk copies span more entities than one call carries", () => {
  const dot = ft.kind(
    { pos: ft.vec3(), n: ft.integer(0, 9999) },
    { capacity: 6000 },
  );
  const { world } = new ft.Server(
    new ft.Schema({ tickRate: 30, entities: { dot } }),
    () => {},
  );
  const dots = Array.from({ length: 6000 }, () => world.spawn("dot"));
  world.despawn(dots[0]);
  const [given, read] = [
    Float64Array.from({ length: 18_000 }, (_, n) => n),
    new Float32Array(3 * 5999),
  ];
  world.write("dot", "pos", given);
  world.write("dot", "n", given);
  assert.deepEqual(
    [world.read("dot", "pos", read), [...read], dots[5999].pos.z, dots[5999].n],
    [5999, [...given.subarray(0, -3)], 17_996, 5998],
  );
});

test("the checker names a step that gives two answers", () => {
  let calls = 0;
  const { server, ship } = start({
    server: { checkDeterminism: true },
    extra: (world) => world.each("ship").forEach((it) => (it.seen = calls++)),
  });
  const { type, entity, field, first, second } = server.world.takeFinding();
  assert.deepEqual(
    [type, entity, field, second - first],
    ["diverged", ship.id, "seen", 1],
  );
});

test("a kicked player is told, and the game hears why", () => {
  const left = [];
  const { server, client, events } = start({
    server: { onLeave: (_, player, reason) => left.push([player, reason]) },
  });
  server.kick(0);
  assert.deepEqual(events(500, "disconnected"), [
    { type: "disconnected", reason: "kicked" },
  ]);
  assert.deepEqual(
    [left, client.status, client.disconnectReason, client.player],
    [[[0, "kicked"]], "disconnected", "kicked", undefined],
  );
});

test("a narrow link holds the stream back, and the statistics say how", () => {
  const scatter = (world) =>
    world
      .each("rock")
      .forEach((rock) => (rock.pos.x = world.random(rock).between(-99, 99)));
  const { server, client, match, seat } = start({
    link: { rtt: 100, bandwidth: 32_000, queue: 8000, mtu: 600 },
    extra: scatter,
    client: { maxRoundTrip: 500 },
  });
  for (let n = 0; n < 200; n++) server.world.spawn("rock");
  match.run(20_000);
  const { bandwidth, packetSize, skippedSnapshots } = server.playerStats(0);
  assert.ok(
    bandwidth > 2500 &&
      bandwidth < 5000 &&
      packetSize <= 600 &&
      skippedSnapshots > 0 &&
      seat.down.queueDelay < 200,
  );
  assert.equal(client.view("rock").length, 200);
  assert.throws(() => new ft.Link({ bandwidth: 0 }), /bandwidth/);
});

test("a simulated TCP link loses nothing", () => {
  const [link, heard] = [new ft.Link({ loss: 0.5, tcp: true }), []];
  for (let n = 0; n < 100; n++) link.send(Uint8Array.of(n), 20 * n);
  link.deliver(([n]) => heard.push(n), 1500);
  assert.ok(heard.length > 60 && heard.every((n, at) => n === at));
});

test("a kind of the greatest capacity has room for local entities too", () => {
  const dots = new ft.Schema({
    tickRate: 30,
    entities: { dot: ft.kind({ n: ft.integer(0, 9) }, { capacity: 65_535 }) },
  });
  const [client, match] = [
    new ft.Client(dots, () => {}),
    new ft.Match(new ft.Server(dots, () => {}, { players: 1 })),
  ];
  match.join(client);
  match.run(500);
  [1, 2, 3].forEach((n) => client.world.spawnLocal("dot", { n }));
  match.run(100);
  const read = new Int32Array(3);
  client.read("dot", "n", read);
  assert.deepEqual(
    [client.world.each("dot").map(({ n }) => n), [...read]],
    [
      [1, 2, 3],
      [1, 2, 3],
    ],
  );
});

test("a link follows a recorded capacity, beside a trace", () => {
  const trace = [
    [0, 2],
    [1000, 2],
  ];
  const [link, arrivals] = [new ft.Link({ capacity: [10, 10, 50], trace }), []];
  for (let n = 0; n < 4; n++) link.send(new Uint8Array(1447), 0);
  link.deliver((_, at) => arrivals.push(at), 1000);
  assert.deepEqual(arrivals, [11, 11, 51, 61]);
  assert.throws(() => new ft.Link({ capacity: [5, 4] }), /rising order/);
  assert.throws(() => new ft.Link({ fading: true }), /given a bandwidth/);
});

test("rewind finds by its handle what has despawned, and lists only the living", () => {
  const schema = new ft.Schema({
    tickRate: 30,
    input: { fire: ft.button(), aim: ft.angle({ latched: true }) },
    entities: { duck: { x: ft.real() } },
  });
  let duck, seen;
  const server = new ft.Server(schema, (world) => {
    for (const player of world.players())
      if (world.input(player).fire) {
        const past = world.rewind(player);
        seen = [past.get("duck", duck).x, past.all("duck").length];
      }
  });
  duck = server.world.spawn("duck", { x: 3 }).id;
  const match = new ft.Match(server);
  const seat = match.join(new ft.Client(schema, () => {}), "clean");
  match.run(2000);
  seat.input = { fire: true };
  server.world.despawn(duck);
  match.run(500);
  assert.deepEqual(seen, [3, 0]);
});

test("a field of any width is read in bulk, past the gaps that despawns leave", () => {
  const fields = {
    one: ft.real(),
    two: ft.vec2(),
    three: ft.vec3(),
    four: ft.array(ft.vec2(), 2),
    five: ft.array(ft.real(), 5),
    whole: ft.array(ft.integer(0, 99), 3),
  };
  const entities = { dot: ft.kind(fields, { capacity: 4 }) };
  const { world } = new ft.Server(
    new ft.Schema({ tickRate: 30, entities }),
    () => {},
  );
  const dots = [0, 10, 20, 30].map((n) =>
    world.spawn("dot", {
      one: n,
      two: { x: n, y: n + 1 },
      three: { x: n, y: n + 1, z: n + 2 },
      four: [
        { x: n, y: n + 1 },
        { x: n + 2, y: n + 3 },
      ],
      five: [n, n + 1, n + 2, n + 3, n + 4],
      whole: [n, n + 1, n + 2],
    }),
  );
  world.despawn(dots[1]);
  const widths = { one: 1, two: 2, three: 3, four: 4, five: 5, whole: 3 };
  for (const [field, length] of Object.entries(widths)) {
    const out = new Float64Array(3 * length);
    world.read("dot", field, out);
    const expected = [0, 20, 30].flatMap((n) =>
      Array.from({ length }, (_, at) => n + at),
    );
    assert.deepEqual([...out], expected, field);
  }
});
