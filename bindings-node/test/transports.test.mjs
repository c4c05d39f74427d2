// Real sockets on loopback.
import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import * as ft from "foretick";
import WebSocket from "ws";

import { move, onJoin, schema, until } from "./game.mjs";

function serve(t, options) {
  const server = new ft.Server(schema, move, { onJoin, ...options }).start(
    assert.ifError,
  );
  t.after(() => server.close());
  return server;
}

function play(t) {
  const client = new ft.Client(schema, move);
  t.after(() => client.close());
  return client;
}

async function listen(t, opening) {
  const listener = await opening;
  t.after(() => listener.close());
  return listener;
}

test("one server takes WebSocket on a shared HTTP server and UDP at once", async (t) => {
  const http = createServer((_, response) => response.end("page")).listen(
    0,
    "127.0.0.1",
  );
  await once(http, "listening");
  t.after(() => http.close().closeAllConnections());
  const [server, web, native] = [serve(t), play(t), play(t)];
  const { port } = await listen(
    t,
    ft.listenWebSocket(server, {
      http,
      path: "/match",
      admit: async ({ url }) => url.split("=")[1],
    }),
  );
  const udp = await listen(
    t,
    ft.listenUdp(server, { admit: ({ address }) => address }),
  );
  ft.connectWebSocket(web, `ws://127.0.0.1:${port}/match?name=ada`, {
    link: "lossy",
  });
  await ft.connectUdp(native, { port: udp.port });
  const seesBothMove = (client) =>
    client.view("ship").filter((ship) => ship.pos.x > 0.5).length === 2;
  await until(
    () => [web, native].every(seesBothMove),
    () => [web, native].forEach((client) => client.update({ speed: 3 })),
  );
  assert.deepEqual(
    [web, native].map((client) => server.connection(client.player).user),
    ["ada", "127.0.0.1"],
  );
  assert.equal(await (await fetch(`http://127.0.0.1:${port}/`)).text(), "page");

  for (const [path, status] of [
    ["/match", /403/],
    ["/other", /404/],
  ]) {
    assert.match(
      (await once(new WebSocket(`ws://127.0.0.1:${port}${path}`), "error"))[0]
        .message,
      status,
    );
  }
  native.close();
  await until(
    () => web.view("ship").length === 1,
    () => web.update(),
  );
});

test("an oversized frame ends that socket alone", async (t) => {
  const { port } = await listen(t, ft.listenWebSocket(serve(t)));
  const [socket, client] = [new WebSocket(`ws://127.0.0.1:${port}`), play(t)];
  await once(socket, "open");
  socket.send(new Uint8Array(20_000));
  await once(socket, "close");
  ft.connectWebSocket(client, `ws://127.0.0.1:${port}`);
  await until(
    () => client.status === "connected",
    () => client.update(),
  );
});

test("a slow reader's backlog is bounded", async (t) => {
  let send;
  const fake = {
    closed: false,
    accept: (given) => ((send = given), { receive() {}, close() {} }),
  };
  const { port } = await listen(t, ft.listenWebSocket(fake));
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  await once(socket, "open");
  let [received, hasEnded] = [0, false];
  socket.on("message", (data) =>
    data.length === 1 ? (hasEnded = true) : (received += data.length),
  );
  // Nothing is read while this loop runs, so all but the system's own buffers must be dropped.
  for (let n = 0; n < 100_000; n++) send(new Uint8Array(1000));
  await until(
    () => hasEnded,
    () => send(new Uint8Array(1)),
  );
  assert.ok(received > 0 && received < 30e6, `${received} of 100 MB`);
});

test("a client comes back from a dropped socket and from a hidden tab", async (t) => {
  const left = [];
  const [server, client] = [
    serve(t, {
      timeout: 1000,
      onLeave: (_world, _player, reason) => left.push(reason),
    }),
    play(t),
  ];
  const first = await ft.listenWebSocket(server);
  const { port } = first;
  ft.connectWebSocket(client, `ws://127.0.0.1:${port}`);
  const joins = () =>
    until(
      () => client.events.some((event) => event.type === "connected"),
      () => client.update(),
    );
  await joins();

  await first.close();
  await listen(t, ft.listenWebSocket(server, { port }));
  client.update();
  await joins();

  // No frames, until the server has timed the player out and hung up.
  const connection = server.connection(client.player);
  await until(() => left.length === 2 && connection.player === undefined);
  client.update();
  await joins();
  await until(
    () => client.mine("ship").length === 1,
    () => client.update(),
  );
  assert.deepEqual(left, ["left", "timedOut"]);
});

test("a crowd that leaves at once is heard", async (t) => {
  const server = serve(t, { players: 16, timeout: 600_000 });
  const udp = await listen(t, ft.listenUdp(server));
  const plain = createSocket("udp4").bind(0, "127.0.0.1");
  await once(plain, "listening");
  t.after(() => plain.close());
  assert.ok(udp.receiveBuffer > plain.getRecvBufferSize());
  const clients = Array.from({ length: 16 }, () => play(t));
  for (const client of clients) await ft.connectUdp(client, { port: udp.port });
  await until(
    () => server.world.players().length === 16,
    () => clients.forEach((client) => client.update()),
  );
  clients.forEach((client) => client.close());
  await until(() => server.world.players().length === 0);
});

test("the tick loop does not drift, however late its timers fire", (t) => {
  let [now, wake] = [0, undefined];
  t.mock.method(performance, "now", () => now);
  t.mock.method(
    globalThis,
    "setTimeout",
    (run, delay) => void (wake = { run, at: now + delay + 7 }),
  );
  const server = new ft.Server(schema, move).start();
  for (let ticks = 1; ticks <= 10_000; ticks++) {
    now = wake.at;
    wake.run();
    assert.equal(server.world.tick, ticks + 1);
  }
  assert.ok(now - 1e6 / 3 < 9);
});

const joins = (client) =>
  until(
    () => client.status === "connected",
    () => client.update(),
  );

test("a token admits its holder once, and tells the server who they are", async (t) => {
  const [key, server, client] = [ft.generateKey(), serve(t), play(t)];
  const udp = await listen(t, ft.listenUdp(server, { key, protocolId: 7 }));
  const options = {
    key,
    servers: [`127.0.0.1:${udp.port}`],
    protocolId: 7,
    timeoutSeconds: 1,
  };
  const token = ft.createToken({
    ...options,
    clientId: 2n ** 63n,
    userData: "ada",
  });
  await ft.connectUdp(client, { token });
  await joins(client);
  const { clientId, userData } = server.connection(client.player).user;
  assert.deepEqual(
    [clientId, Buffer.from(userData.subarray(0, 4)).toString()],
    [2n ** 63n, "ada\0"],
  );

  server.connection(client.player).close();
  const strangers = [
    token,
    ft.createToken({ ...options, key: ft.generateKey() }),
    ft.createToken({ ...options, protocolId: 8 }),
  ];
  await Promise.all(
    strangers.map((it) =>
      assert.rejects(ft.connectUdp(play(t), { token: it }), ft.ForetickError),
    ),
  );
  const { reusedTokens, forged, malformed } = udp.drops();
  assert.ok(reusedTokens && forged && malformed, JSON.stringify(udp.drops()));
});

test("beyond loopback, a key or insecure must be given", async (t) => {
  const [server, client] = [serve(t), play(t)];
  await assert.rejects(
    ft.listenUdp(server, { host: "0.0.0.0" }),
    /key.*insecure/,
  );
  await assert.rejects(
    ft.listenUdp(server, { key: "secret" }),
    /64 hexadecimal/,
  );
  await assert.rejects(
    ft.connectUdp(client, { token: new Uint8Array(10) }),
    /token/,
  );
  const { port } = await listen(t, ft.listenUdp(server, { insecure: true }));
  await ft.connectUdp(client, { port, insecure: true });
  await joins(client);
  assert.equal(server.connection(client.player).user.clientId, undefined);
});
