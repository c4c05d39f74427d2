// Saves, defaults, teams and the pace, as far as the binding has a part in them.
import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

const ship = {
  hp: ft.integer(0, 9, { default: 3 }),
  gun: ft.choice(["bow", "axe"], { default: "axe" }),
  size: ft.vec2({ default: [1, 2] }),
  bag: ft.list(ft.record({ worn: ft.boolean({ default: true }) }), 2),
  shots: ft.integer(0, 999),
};
const definition = {
  tickRate: 30,
  input: { fire: ft.button() },
  entities: { ship },
  singletons: { rules: { gravity: ft.real({ default: -9.5 }) } },
  messages: {
    note: { text: ft.text(600_000) },
    ping: ft.kind({}, { unreliable: true }),
  },
  effects: { flare: {} },
};
const schema = new ft.Schema(definition);
const step = (world) => {
  for (const [it, { fire }] of world.controlled("ship")) it.shots += fire;
};
const onJoin = (world, player) => world.spawnFor(player, "ship");
const plain = (it) => JSON.parse(JSON.stringify(it));

test("spawns and singletons have their defaults, also after a trip through a document", () => {
  for (const its of [schema, ft.Schema.fromJSON(JSON.stringify(schema))]) {
    const { world } = new ft.Server(its, step);
    const { hp, gun, size, bag } = plain(world.spawn("ship", { bag: [{}] }));
    assert.deepEqual(
      [hp, gun, size, bag],
      [3, "axe", { x: 1, y: 2 }, [{ worn: true }]],
    );
    assert.deepEqual(
      [world.singleton("rules").gravity, its.hash],
      [-9.5, schema.hash],
    );
  }
  const hashOf = (field) =>
    new ft.Schema({ tickRate: 30, entities: { ship: { field } } }).hash;
  assert.throws(
    () => hashOf(ft.integer(0, 9, { default: 10 })),
    /ship.field has a default that is outside/,
  );
  assert.throws(
    () => hashOf(ft.vec3({ default: [1, 2] })),
    /one for each axis/,
  );
});

test("a client goes on through a hand-over, with an edit and a big message that were on their way", () => {
  let server = new ft.Server(schema, step, { onJoin });
  const client = new ft.Client(schema, step);
  let [now, connection] = [0];
  const connect = () =>
    (connection = server.accept((packet) => client.receive(packet, now), {
      key: "ann",
    }));
  client.transport = { send: (packet) => connection.receive(packet, now) };
  const events = [];
  const play = (frames) => {
    while (frames-- > 0) {
      client.update({ fire: frames === 3 }, (now += 1000 / 60));
      events.push(...client.events);
      server.update(now);
    }
  };
  connect();
  play(60);
  const text = Array.from({ length: 90_000 }, (_, at) => at).join();
  server.world.send("all", "note", { text });
  play(5);
  server.world.all("ship")[0].hp = 8;
  const [old, save] = [server, server.handOver()];
  const recorded = [];
  server = ft.Server.restore(schema, step, save, {
    onJoin,
    record: (bytes) => recorded.push(bytes),
  });
  connect();
  play(900);
  assert.ok(
    old.closed && events.filter((it) => it.values?.text === text).length === 1,
  );
  assert.equal(events.filter(({ type }) => type === "connected").length, 1);
  assert.deepEqual(
    [client.mine("ship")[0].hp, client.mine("ship")[0].shots],
    [8, 3],
  );
  server.close();
  assert.equal(
    ft.rerun(schema, step, new ft.Recording(Buffer.concat(recorded))),
    undefined,
  );
});

test("a fork runs a tick at a time, and leaves its match alone", () => {
  const server = new ft.Server(schema, step, { onJoin, startTick: 50 });
  const bot = server.addBot();
  server.runTick();
  const fork = server.fork();
  assert.equal(fork.world.tick, 51);
  fork.runTick({ [bot]: { fire: true } });
  assert.deepEqual(
    [server, fork].map(({ world }) => [world.tick, world.all("ship")[0].shots]),
    [
      [51, 0],
      [52, 1],
    ],
  );
  assert.throws(
    () => ft.Server.restore(schema, step, server.save().subarray(0, 99)),
    /cut short/,
  );
  assert.throws(
    () => ft.Server.restore(schema, step, "match.save"),
    /a file's bytes/,
  );
});

test("a recording plays under a later schema", () => {
  const pieces = [];
  const server = new ft.Server(schema, step, {
    record: (bytes) => pieces.push(bytes),
  });
  server.world.spawn("ship", { hp: 7 });
  for (let tick = 0; tick < 30; tick++) server.runTick();
  server.close();
  const later = new ft.Schema({
    ...definition,
    entities: { ship: { mana: ft.real({ default: 2 }), hp: ft.real() } },
  });
  const playback = new ft.Playback(
    later,
    new ft.Recording(Buffer.concat(pieces)),
  );
  playback.seek(500);
  const [{ mana, hp }] = playback.client.view("ship");
  assert.deepEqual([mana, hp], [2, 7]);
});

test("an effect reaches one team, and a message with no fields arrives", () => {
  const server = new ft.Server(schema, step, { teams: 2, onJoin });
  const match = new ft.Match(server);
  const clients = [0, 1].map(
    () => match.join(new ft.Client(schema, step)).client,
  );
  match.run(1000);
  const { world } = server;
  world.setTeam(clients[1].player, 1);
  assert.deepEqual(
    clients.map(({ player }) => world.team(player)),
    [undefined, 1],
  );
  assert.throws(() => world.send({ team: undefined }, "ping"), /a team/);
  world.effect(world.all("ship")[0], "flare", {}, { team: 1 });
  world.send("all", "ping");
  const seen = [new Set(), new Set()];
  match.run(500, () =>
    clients.forEach((it, at) =>
      it.events.forEach(({ name }) => name && seen[at].add(name)),
    ),
  );
  assert.deepEqual(seen, [new Set(["ping"]), new Set(["ping", "flare"])]);
});
