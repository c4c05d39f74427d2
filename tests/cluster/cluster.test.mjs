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
  SHIP_RADIUS,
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
  const own = truth.find(({ id }) => id === shipOf(player));
  // A neighbour that is known to a centimetre may seem to push when it does not.
  const isTouching = truth.some(
    (other) =>
      own &&
      other !== own &&
      Math.hypot(other.x - own.x, other.y - own.y) < 2 * SHIP_RADIUS + 0.01,
  );
  const ownTolerance = isTouching ? 0.05 : 1e-4;
  return (
    client.view("ship").length === truth.length &&
    truth.every(({ id, x, y, hp }) => {
      const [drawn, tolerance] = [
        client.drawn("ship", id),
        id === shipOf(player) ? ownTolerance : 0.0051,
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

/** Has the player send messages, which the server echoes. Returns what it has sent and heard. */
function chatter(player) {
  const log = { isOn: true, sent: 0, heard: [] };
  let frames = 0;
  player.onFrame = (client) => {
    for (const event of client.events) {
      // A real kill has a victim.
      if (event.type === "message" && event.values.victim === null)
        log.heard.push(event.tick);
    }
    if (log.isOn && ++frames % 6 === 0 && client.status === "connected") {
      client.send("kill", {});
      log.sent++;
    }
  };
  return log;
}

const goalsOf = ({ match }) => match.client.view("score")[0]?.goals[0];

test("20 matches outlive a drain, a freeze and a kill", async (t) => {
  const processes = await startCluster(t, 4);
  const players = await addPlayers(t, processes, 80);
  const rooms = () => [
    ...Map.groupBy(players, ({ match }) => match.room.roomId).values(),
  ];
  const parties = () =>
    rooms().map((party) => party.map((it) => players.indexOf(it)));
  const [partiesBefore, ships] = [parties(), players.map(shipOf)];
  assert.deepEqual(
    rooms().map(({ length }) => length),
    Array(20).fill(4),
  );
  // No goal is scored so often, so each match is known by its hundreds.
  rooms().forEach(([{ match }], number) =>
    match.room.send("score", 100 * (number + 1)),
  );
  const hundreds = () =>
    rooms().map((party) => party.map((it) => Math.floor(goalsOf(it) / 100)));
  const scores = rooms().map((_, number) => Array(4).fill(number + 1));
  await playAndRest(players);
  assert.deepEqual(hundreds(), scores);

  /** Returns once those who were there play elsewhere, in the matches that they had. */
  async function lose(process, signal) {
    const moved = players.filter(process.holds);
    assert.ok(moved.length > 0);
    const began = performance.now();
    process.child.kill(signal);
    const snapshots = new Map();
    await until("all play again", () => {
      for (const player of moved.filter(
        (it) => !process.holds(it) && !snapshots.has(it),
      ))
        snapshots.set(player, player.match.client.stats().snapshots);
      return moved.every(
        (it) =>
          shipOf(it) && it.match.client.stats().snapshots > snapshots.get(it),
      );
    });
    t.diagnostic(
      `${signal}: ${moved.length} played again after ${Math.round(performance.now() - began)} ms`,
    );
    await playAndRest(players);
    assert.deepEqual(
      [parties(), players.map(shipOf), hundreds()],
      [partiesBefore, ships, scores],
    );
  }

  const logs = players.map(chatter);
  const exit = once(processes[0].child, "exit");
  await until("all have spoken", () =>
    logs.every(({ heard }) => heard.length > 2),
  );
  await lose(processes[0], "SIGTERM");
  logs.forEach((log) => (log.isOn = false));
  await until("every message is echoed", () =>
    logs.every(({ sent, heard }) => heard.length >= sent),
  );
  await playAndRest(players);
  assert.deepEqual(
    logs.map(({ heard }) => heard.length),
    logs.map(({ sent }) => sent),
  );
  assert.deepEqual(await exit, [0, null]);

  const frozen = processes[1];
  frozen.child.kill("SIGWINCH");
  await until("its ticks show", () =>
    frozen.lines.at(-1).startsWith("tick of"),
  );
  await lose(frozen, "SIGSTOP");
  const ticks = frozen.lines.length;
  frozen.child.kill("SIGCONT");
  await until(
    "it has let its matches go",
    async () => (await frozen.metrics()).foretick_matches === 0,
  );
  // It may have been frozen within one tick.
  assert.ok(frozen.lines.length <= ticks + 1, frozen.lines.slice(ticks).join());

  await lose(processes[2], "SIGKILL");
  assert.ok(
    players.every(({ notices }) => !notices.some((it) => it.includes("over"))),
  );
});

test("a moved match admits only its own players", async (t) => {
  const processes = await startCluster(t, 2);
  const [player] = await addPlayers(t, processes, 1);
  const [draining, other] = processes[0].holds(player)
    ? processes
    : processes.toReversed();
  await playAndRest([player]);
  draining.child.kill("SIGTERM");
  await until("it has moved", () => other.holds(player));
  const [stranger, { roomId }] = [new Colyseus(other.url), player.match.room];
  const forged = {
    foretick: { match: roomId.slice(0, -2), epoch: 1, secret: "guess" },
  };
  for (const ask of [
    () => stranger.joinById(roomId),
    () => stranger.joinById(roomId, forged),
    () => stranger.create("arena", forged),
  ])
    await assert.rejects(ask, /no such match for this player/);
  const [newcomer] = await addPlayers(t, [other], 1);
  assert.notEqual(newcomer.match.room.roomId, roomId);
});

test("while Redis is away, play goes on and the operator hears of it", async (t) => {
  const processes = await startCluster(t, 1);
  const players = await addPlayers(t, processes, 2);
  processes.redis.child.kill("SIGSTOP");
  await until("it is logged", () =>
    processes[0].errors.some((line) => line.includes("Redis is away")),
  );
  // That is longer than the lease.
  const { world } = players[0].match.client;
  const { tick } = world;
  await until("five seconds are played", () => world.tick > tick + 150);
  await playAndRest(players);
  processes.redis.child.kill("SIGCONT");
  await playAndRest(players);
  assert.deepEqual(
    players.flatMap(({ notices }) => notices),
    [],
  );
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
