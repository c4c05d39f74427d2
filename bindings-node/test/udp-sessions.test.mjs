// What becomes of a seat when its secure UDP session falls silent, and when its client id comes back.
import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

import { until } from "./game.mjs";
import { schema, serve, step, talkThrough, udpRelay } from "./relays.mjs";

test("over UDP a held seat goes to a new session with the same client id", async (t) => {
  const [key, match, client] = [
    ft.generateKey(),
    serve(t, { holdSeat: 60_000, timeout: 1000 }),
    new ft.Client(schema, step, { timeout: 1000 }),
  ];
  t.after(() => client.close());
  const relay = await udpRelay(t);
  const servers = [`127.0.0.1:${relay.port}`];
  const listener = await ft.listenUdp(match.server, {
    key,
    addresses: servers,
  });
  t.after(() => listener.close());
  relay.to = listener.port;
  let tokens = 0;
  const token = () => {
    if (tokens++ > 0) relay.move();
    return ft.createToken({ key, servers, clientId: 7, timeoutSeconds: 1 });
  };
  await ft.connectUdp(client, { token });
  await until(
    () => client.mine("ship").length === 1,
    () => client.update(),
  );
  await talkThrough({ ...match, client }, () => (relay.isBlocked = true));
  assert.ok(tokens > 1);
});

/** Joins as client 7 through a relay. */
async function joinAsSeven(t, listener, key, relay, more) {
  const client = new ft.Client(schema, step);
  t.after(() => client.close());
  relay.to = listener.port;
  const servers = [`127.0.0.1:${relay.port}`];
  const terms = { key, servers, clientId: 7, ...more };
  await ft.connectUdp(client, { token: () => ft.createToken(terms) });
  await until(
    () => client.mine("ship").length === 1,
    () => client.update(),
  );
  return client;
}

test("over UDP a silent player times out, though their session ends first", async (t) => {
  const key = ft.generateKey();
  const { server, left } = serve(t, { timeout: 2000 });
  const relay = await udpRelay(t);
  const addresses = [`127.0.0.1:${relay.port}`];
  const listener = await ft.listenUdp(server, { key, addresses });
  t.after(() => listener.close());
  await joinAsSeven(t, listener, key, relay, { timeoutSeconds: 1 });
  relay.isBlocked = true;
  await until(() => left.length > 0);
  assert.deepEqual(left, ["timedOut"]);
});

/** Has client 7 fall silent until its session has ended. `join` then makes another with that id. */
async function loseSeven(t, settings, admit) {
  const key = ft.generateKey();
  const match = serve(t, { players: 1, timeout: 60_000, ...settings });
  const [lost, relay] = [await udpRelay(t), await udpRelay(t)];
  const addresses = [lost, relay].map(({ port }) => `127.0.0.1:${port}`);
  const listener = await ft.listenUdp(match.server, { key, addresses, admit });
  t.after(() => listener.close());
  const client = await joinAsSeven(t, listener, key, lost, {
    timeoutSeconds: 1,
    userData: Uint8Array.of(1),
  });
  lost.isBlocked = true;
  const join = (user) =>
    joinAsSeven(t, listener, key, relay, { userData: Uint8Array.of(user) });
  return { ...match, ship: client.mine("ship")[0].id, join };
}

test("over UDP a client id has one seat, and if none is held, its last token's user", async (t) => {
  for (const isKicked of [false, true]) {
    const { server, join } = await loseSeven(
      t,
      {},
      ({ userData }) => userData[0],
    );
    if (isKicked) {
      // The seat lingers for a message that nobody acknowledges.
      server.world.send("all", "note", { number: 1 });
      server.kick(0);
    }
    await join(2);
    const users = server.world
      .players()
      .map((it) => server.connection(it).user);
    assert.deepEqual(users, [2]);
  }
});

test("over UDP a seat is still held after admit has refused its client id once", async (t) => {
  let asked = 0;
  const { left, ship, join } = await loseSeven(
    t,
    { holdSeat: 60_000 },
    () => ++asked !== 2,
  );
  // A client that is turned away tries again with a new token.
  const client = await join(2);
  assert.deepEqual([asked, left], [3, []]);
  assert.equal(client.mine("ship")[0].id, ship);
});

test("over UDP a client that makes its own tokens keeps its client id", async (t) => {
  const { server } = serve(t);
  const ids = [];
  const admit = ({ clientId }) => ids.push(clientId);
  let listener = await ft.listenUdp(server, { admit });
  const client = new ft.Client(schema, step);
  t.after(() => listener.close());
  t.after(() => client.close());
  await ft.connectUdp(client, { port: listener.port });
  const play = () => client.update();
  await until(() => client.mine("ship").length === 1, play);
  await listener.close();
  listener = await ft.listenUdp(server, { admit, port: listener.port });
  await until(() => ids.length === 2, play);
  assert.equal(ids[1], ids[0]);
});

test("over UDP a player who loads a level may be silent past the token's timeout", async (t) => {
  const key = ft.generateKey();
  const { server, left } = serve(t, { levels: true });
  const listener = await ft.listenUdp(server, { key });
  const client = new ft.Client(schema, step);
  t.after(() => listener.close());
  t.after(() => client.close());
  const servers = [`127.0.0.1:${listener.port}`];
  const token = ft.createToken({ key, servers, timeoutSeconds: 1 });
  await ft.connectUdp(client, { token });
  const play = () => client.update();
  await until(() => client.mine("ship").length === 1, play);
  server.world.beginLevel("note", { number: 2 });
  const loaded = server.world.tick + 60;
  await until(() => server.world.tick > loaded);
  assert.deepEqual(left, []);
  client.send("note", { number: 2 });
  await until(() => server.world.isReady(client.player), play);
});
