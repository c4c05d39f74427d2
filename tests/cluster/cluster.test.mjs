// Real Redis and real Colyseus processes, on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { test } from "node:test";

import * as ft from "foretick";
import { hostMatch, joinMatch } from "foretick/colyseus";
import { webRtcClient, webRtcServer } from "foretick/webrtc";
import { RTCPeerConnection } from "node-datachannel/polyfill";

import { tokenBackend } from "../../bindings-node/examples/cluster/tokens.ts";
import {
  onJoin,
  schema,
  step,
} from "../../bindings-node/examples/web/rules.ts";
import { tcpRelay } from "../../bindings-node/test/relays.mjs";
import { addPlayers, shipOf, startCluster, until } from "./helpers.mjs";

const require = createRequire(
  new URL("../../bindings-node/examples/cluster/", import.meta.url),
);
const [{ Client: Colyseus }, { Room, Server }, { WebSocketTransport }] = [
  "sdk",
  "core",
  "ws-transport",
].map((name) => require(`@colyseus/${name}`));

// Colyseus logs every attempt to reconnect.
console.info = () => {};

/** The own ship is exact, and others come in steps of a centimetre. */
async function equalsServer(player) {
  const { room, client } = player.match;
  const truth = await room.request("ships");
  return (
    client.view("ship").length === truth.length &&
    truth.every(({ id, x, y, hp }) => {
      const [drawn, tolerance] = [
        client.drawn("ship", id),
        id === shipOf(player) ? 1e-4 : 0.0051,
      ];
      return (
        drawn?.hp === hp &&
        Math.abs(drawn.pos.x - x) < tolerance &&
        Math.abs(drawn.pos.y - y) < tolerance
      );
    })
  );
}

async function playAndRest(players) {
  const presses = ({ match }) => match.client.stats().presses;
  const before = players.map(presses);
  players.forEach((player) => (player.isResting = false));
  await until("all have played", () =>
    players.every((player, n) => presses(player) >= before[n] + 3),
  );
  players.forEach((player) => (player.isResting = true));
  await until("all equal their servers", async () =>
    (await Promise.all(players.map(equalsServer))).every(Boolean),
  );
}

test("20 matches on two processes, one of which is then killed", async (t) => {
  const processes = await startCluster(t, 2);
  const players = await addPlayers(t, processes, 80);
  const rooms = Map.groupBy(players, ({ match }) => match.room.roomId);
  assert.deepEqual(
    [...rooms.values()].map(({ length }) => length),
    Array(20).fill(4),
  );
  await playAndRest(players);
  const held = await Promise.all(
    processes.map(async ({ metrics }) => (await metrics()).foretick_matches),
  );
  assert.ok(
    held[0] > 0 && held[1] > 0 && held[0] + held[1] === 20,
    String(held),
  );

  const [doomed, survivor] = processes;
  const [cutOff, spared] = [
    players.filter(doomed.holds),
    players.filter(survivor.holds),
  ];
  const places = () =>
    spared.map((player) => [
      player.match.room.roomId,
      shipOf(player),
      player.notices,
    ]);
  const before = structuredClone(places());
  assert.deepEqual(
    [cutOff.length, spared.length],
    held.map((count) => 4 * count),
  );
  doomed.child.kill("SIGKILL");
  await until("all play again", () =>
    cutOff.every((player) => survivor.holds(player) && shipOf(player)),
  );
  for (const { notices, match } of cutOff)
    assert.ok(
      notices.includes("the match is over: connectionLost") &&
        !rooms.has(match.room.roomId),
    );
  await playAndRest(players);
  assert.deepEqual(places(), before);
  assert.equal((await survivor.metrics()).foretick_players, 80);
});

test("a reconnected player has their ship back, after a dropped socket and after a reload", async (t) => {
  const [process] = await startCluster(t, 1);
  const [player, witness] = await addPlayers(t, [process], 2);
  const [ship, { room, client }] = [shipOf(player), player.match];
  const { snapshots } = client.stats();
  room.connection.close(4010);
  await until(
    "it is back",
    () =>
      player.notices.includes("reconnecting") &&
      client.stats().snapshots > snapshots + 30,
  );
  assert.equal(shipOf(player), ship);

  room.reconnection.enabled = false;
  player.match = undefined;
  await room.leave(false);
  player.play(
    await new Colyseus(process.url).reconnect(room.reconnectionToken),
  );
  await until("the new client is in", () => shipOf(player));
  assert.equal(shipOf(player), ship);
  await playAndRest([player, witness]);

  player.quit();
  await until(
    "its ship is gone",
    () => !witness.match.client.drawn("ship", ship),
  );
});

test("a room has datagrams, and a socket that dies without closing is replaced", async (t) => {
  globalThis.RTCPeerConnection = class extends RTCPeerConnection {
    constructor(options) {
      super({ ...options, bindAddress: "127.0.0.1" });
    }
  };
  const http = createServer();
  const colyseus = new Server({
    transport: new WebSocketTransport({ server: http }),
    greet: false,
    gracefullyShutdown: false,
  });
  const [server, datagrams] = [
    new ft.Server(schema, step, { onJoin }),
    await webRtcServer(),
  ];
  colyseus.define(
    "arena",
    class extends Room {
      onCreate() {
        hostMatch(this, server, { datagrams });
      }

      onDrop(member) {
        Promise.resolve(this.allowReconnection(member, 30)).catch(() => {});
      }
    },
  );
  await colyseus.listen(0, "127.0.0.1");
  t.after(() => colyseus.gracefullyShutdown(false));
  const relay = await tcpRelay(t, http.address().port);
  const [room, client, path] = [
    await new Colyseus(`http://127.0.0.1:${relay.port}`).joinOrCreate("arena"),
    new ft.Client(schema, step, { timeout: 2000 }),
    webRtcClient(),
  ];
  room.reconnection.minUptime = 0;
  joinMatch(room, client, { datagrams: path });
  const timer = setInterval(() => client.update({}), 30);
  t.after(() => clearInterval(timer, client.close()));
  await until(
    "it plays over datagrams",
    () => path.isInUse && shipOf({ match: { client } }),
  );
  const ship = shipOf({ match: { client } });

  path.isEnabled = false;
  relay.silence();
  await new Promise((resolve) => room.onReconnect(resolve));
  path.isEnabled = true;
  await until(
    "it is back",
    () => path.isInUse && shipOf({ match: { client } }) === ship,
  );
});

test("a process that is told to stop takes no new match, and exits once its own are over", async (t) => {
  const processes = await startCluster(t, 2);
  const [player] = await addPlayers(t, processes, 1);
  const [draining, other] = [
    processes.find(({ holds }) => holds(player)),
    processes.find(({ holds }) => !holds(player)),
  ];
  draining.child.kill("SIGTERM");
  await playAndRest([player]);
  assert.ok(
    draining.holds(player) &&
      (await addPlayers(t, [other], 9)).every(other.holds),
  );
  player.quit();
  assert.deepEqual(await once(draining.child, "exit"), [0, null]);
});

test("the backend's token joins a UDP server, and a stranger gets none", async (t) => {
  const [key, server, client] = [
    ft.generateKey(),
    new ft.Server(schema, step, { onJoin }).start(),
    new ft.Client(schema, step),
  ];
  const udp = await ft.listenUdp(server, { key });
  const backend = tokenBackend(
    key,
    async ({ headers }) => (headers.authorization ? 42n : undefined),
    () => [`127.0.0.1:${udp.port}`],
  );
  t.after(() => [client, server, udp, backend].forEach((it) => it.close()));
  await once(backend.listen(0, "127.0.0.1"), "listening");
  const ask = (headers) =>
    fetch(`http://127.0.0.1:${backend.address().port}/`, { headers });
  assert.equal((await ask({})).status, 401);
  await ft.connectUdp(client, {
    token: async () => (await ask({ authorization: "yes" })).arrayBuffer(),
  });
  await until(
    "it has joined",
    () => client.update() ?? client.status === "connected",
  );
  assert.equal(server.connection(client.player).user.clientId, 42n);
});
