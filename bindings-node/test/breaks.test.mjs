// Sockets on their bad days: paths that die, peers that misbehave, and seats that are held meanwhile.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { test } from "node:test";

import * as ft from "foretick";
import WebSocket from "ws";

import { until } from "./game.mjs";
import { schema, serve, step, talkThrough, tcpRelay } from "./relays.mjs";

async function start(t, options, clientOptions) {
  const match = serve(t, options);
  const listener = await ft.listenWebSocket(match.server);
  t.after(() => listener.close());
  const [relay, client] = [
    await tcpRelay(t, listener.port),
    new ft.Client(schema, step, clientOptions),
  ];
  t.after(() => client.close());
  ft.connectWebSocket(client, `ws://127.0.0.1:${relay.port}`);
  await until(
    () => client.mine("ship").length === 1,
    () => client.update(),
  );
  return { ...match, listener, relay, client };
}

for (const how of ["cut", "silence"]) {
  test(`a held seat and its messages carry on after a ${how}, though that outlasts both timeouts`, async (t) => {
    const match = await start(
      t,
      { holdSeat: 60_000, timeout: 1500 },
      { timeout: 1500 },
    );
    await talkThrough(match, () => match.relay[how]());
    assert.equal(match.relay.paths.length, 2);
    match.client.close();
    await until(() => match.left.length > 0);
    assert.deepEqual(match.left, ["left"]);
  });
}

test("one who is kicked during a break hears so afterwards", async (t) => {
  const { server, client, relay } = await start(t, { holdSeat: 60_000 });
  relay.silence();
  server.kick(0);
  await until(
    () => client.status === "disconnected",
    () => client.update(),
  );
  assert.deepEqual(
    [client.disconnectReason, server.world.players()],
    ["kicked", []],
  );
});

test("with no seat held a dead path is replaced all the same, and the server sheds the old socket", async (t) => {
  const { client, relay, left } = await start(
    t,
    { timeout: 1000 },
    { timeout: 1000 },
  );
  relay.silence();
  await until(
    () =>
      relay.paths.length > 1 &&
      client.status === "connected" &&
      relay.paths[0].wasTold,
    () => client.update(),
  );
  assert.deepEqual(left, ["timedOut"]);
});

/** Joins as a freshly loaded page does, with the secret that it kept, and then drops the socket. */
async function loadPage(url, secret = "", hearsNext = true) {
  const [socket, client] = [new WebSocket(url), new ft.Client(schema, step)];
  await once(socket, "open");
  socket.send(`resume ${secret}`);
  const next = String((await once(socket, "message"))[0]).split(" ")[1];
  if (hearsNext) socket.send("kept");
  socket.on("message", (packet) => client.receive(packet));
  client.transport = { send: (packet) => socket.send(packet) };
  await until(
    () => client.mine("ship").length === 1,
    () => client.update(),
  );
  socket.terminate();
  return { secret: next, ship: client.mine("ship")[0].id };
}

class Account {
  #name;
  constructor(name) {
    this.#name = name;
  }
  get name() {
    return this.#name;
  }
}

test("a held seat goes back only to the same user", async (t) => {
  let visits = 0;
  const users = [
    (name) => name,
    (name) => ({ name, roles: ["player"] }),
    (name) => ({ id: name, visit: visits++ }),
    (name) => new Account(name),
  ];
  for (const userOf of users) {
    const { server } = serve(t, { holdSeat: 60_000 });
    const listener = await ft.listenWebSocket(server, {
      admit: ({ url }) => userOf(url.slice(1)),
    });
    t.after(() => listener.close());
    const load = (name, secret) =>
      loadPage(`ws://127.0.0.1:${listener.port}/${name}`, secret);
    const ada = await load("ada");
    assert.notEqual((await load("bob", ada.secret)).ship, ada.ship);
    // Nothing shows whether two such accounts are one.
    const canTell = !(userOf("ada") instanceof Account);
    assert.equal((await load("ada", ada.secret)).ship === ada.ship, canTell);
  }
});

for (const transport of ["WebSocket", "Udp"]) {
  test(`big messages that were sent before close arrive over ${transport}, either way`, async (t) => {
    const scores = new ft.Schema({
      tickRate: 30,
      messages: { table: { rows: ft.bytes(200_000) } },
    });
    const rows = Uint8Array.from(
      { length: transport === "Udp" ? 30_000 : 200_000 },
      (_, n) => (n * n) % 251,
    );
    const heard = [];
    const server = new ft.Server(scores, () => {}, {
      onMessage: (_world, _player, { values }) => heard.push(values.rows),
    }).start();
    const listener = await ft[`listen${transport}`](server);
    const [leaver, stayer] = [0, 1].map(() => new ft.Client(scores, () => {}));
    t.after(() => [listener, server, stayer].forEach((it) => it.close()));
    for (const client of [leaver, stayer]) {
      await ft[`connect${transport}`](
        client,
        transport === "Udp"
          ? { port: listener.port }
          : `ws://127.0.0.1:${listener.port}`,
      );
      await until(
        () => client.status === "connected",
        () => client.update(),
      );
    }
    leaver.send("table", { rows });
    leaver.close();
    await until(
      () => heard.length === 1,
      () => stayer.update(),
    );
    server.world.send("all", "table", { rows });
    server.close();
    await until(
      () => stayer.status === "disconnected",
      () => {
        stayer.update();
        heard.push(
          ...stayer.events
            .filter((it) => it.type === "message")
            .map((it) => it.values.rows),
        );
      },
    );
    assert.deepEqual(
      [heard, stayer.disconnectReason],
      [[rows, rows], "serverClosed"],
    );
  });
}

test("an update on another clock than the transport is named", async (t) => {
  const listener = await ft.listenWebSocket(serve(t).server);
  const client = new ft.Client(schema, step);
  t.after(() => [client, listener].forEach((it) => it.close()));
  ft.connectWebSocket(client, `ws://127.0.0.1:${listener.port}`);
  await assert.rejects(
    until(
      () => client.status === "disconnected",
      () => client.update({}, Date.now()),
    ),
    /use clocks that are \d+ s apart/,
  );
});

test("a secret serves once, gives a new client the same entities, and ends with the seat", async (t) => {
  const { server, left } = serve(t, { holdSeat: 1500, timeout: 1000 });
  const listener = await ft.listenWebSocket(server);
  t.after(() => listener.close());
  const load = (...more) =>
    loadPage(`ws://127.0.0.1:${listener.port}`, ...more);
  const first = await load();
  await load(first.secret, false);
  const second = await load(first.secret);
  assert.deepEqual([second.ship, first.secret.length], [first.ship, 54]);
  assert.notEqual((await load(first.secret)).ship, first.ship);
  await until(() => left.length === 2);
  assert.deepEqual(left, ["timedOut", "timedOut"]);
  assert.notEqual((await load(second.secret)).ship, first.ship);
});

test("the game hears of a goodbye that came between frames, before the client joins again", async (t) => {
  const { client, left } = await start(t, { timeout: 500 });
  await until(() => left.length > 0 && client.status === "disconnected");
  const heard = [];
  await until(
    () => client.status === "connected",
    () => {
      client.update();
      heard.push(...client.events.filter((it) => it.type === "disconnected"));
    },
  );
  assert.deepEqual(
    heard.map((it) => it.reason),
    ["timedOut"],
  );
});

async function upgrade(http, path, headers = "") {
  const socket = connect(http.address().port, "127.0.0.1").on(
    "error",
    () => {},
  );
  socket.write(
    `GET ${path} HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n${headers}Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n`,
  );
  const [near] = await once(http, "connection");
  return {
    socket,
    near,
    status: () =>
      once(socket, "data").then(([data]) => String(data).split(" ")[1]),
  };
}

test("a wrong path or origin is refused, and no reset at any stage of an upgrade is an uncaught error", async (t) => {
  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  t.after(() => http.close());
  const options = {
    "/a": { origins: ["https://example.com"] },
    "/slow": { admit: () => new Promise(() => {}) },
    "/b": {},
  };
  for (const [path, more] of Object.entries(options))
    await ft.listenWebSocket(serve(t).server, { http, path, ...more });
  for (const [path, headers, status] of [
    ["/c", "", "404"],
    ["/a", "Origin: https://example.org\r\n", "403"],
    ["/a", "Origin: https://example.com\r\n", "101"],
    ["/b", "", "101"],
  ]) {
    const asked = await upgrade(http, path, headers);
    assert.equal(await asked.status(), status);
    asked.socket.resetAndDestroy();
  }
  await assert.rejects(
    ft.listenWebSocket(serve(t).server, { http, origins: ["example.com"] }),
    /origins must be/,
  );

  // The application's own listener has the other paths now, and is in no hurry.
  http.on("upgrade", () => {});
  for (const path of ["/c", "/slow"]) {
    const { socket, near } = await upgrade(http, path);
    await until(() => near.bytesRead > 0);
    assert.equal(near.bytesWritten, 0);
    socket.resetAndDestroy();
    await until(() => near.destroyed);
  }
});

test("a page of another site cannot use the player's credentials, unless it is listed", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  t.after(() => http.close());
  await ft.listenWebSocket(serve(t).server, { http, path: "/any" });
  await ft.listenWebSocket(serve(t).server, {
    http,
    path: "/listed",
    origins: ["https://portal.example"],
  });
  const cookie = "Cookie: session=ada";
  for (const [path, headers, status] of [
    ["/any", ["Origin: https://other.example", cookie], "403"],
    [
      "/any",
      ["Origin: https://x.other.example", "Authorization: Basic YQ=="],
      "403",
    ],
    ["/any", ["Origin: null", cookie], "403"],
    ["/any", ["Origin: https://other.example"], "101"],
    ["/any", ["Origin: http://x:5173", cookie], "101"],
    [
      "/any",
      [
        "Origin: https://game.example",
        "X-Forwarded-Host: game.example",
        cookie,
      ],
      "101",
    ],
    ["/any", [cookie], "101"],
    ["/listed", ["Origin: https://portal.example", cookie], "101"],
  ]) {
    const asked = await upgrade(
      http,
      path,
      headers.map((it) => `${it}\r\n`).join(""),
    );
    assert.equal(await asked.status(), status, `${headers}`);
    asked.socket.resetAndDestroy();
  }
  assert.equal(warn.mock.callCount(), 1);
  assert.match(
    warn.mock.calls[0].arguments[0],
    /other\.example.*list it in `origins`/,
  );
});

test("a socket that never joins is shed", async (t) => {
  const listener = await ft.listenWebSocket(serve(t, { timeout: 500 }).server);
  t.after(() => listener.close());
  assert.equal(
    (await once(new WebSocket(`ws://127.0.0.1:${listener.port}`), "close"))[0],
    1001,
  );
});

test("what could be read before close can be read after it", () => {
  const [server, client] = [
    new ft.Server(schema, step),
    new ft.Client(schema, step),
  ];
  const match = new ft.Match(server);
  match.join(client, "lossy");
  match.run(2000);
  const read = () =>
    [
      server.time(5000),
      server.nextTickAt,
      server.stats().staleDrops + 1,
      client.serverTime(5000),
      client.drawnTime,
      client.stats().snapshots,
    ].map(Math.round);
  const before = read();
  client.close();
  server.close();
  assert.deepEqual(
    [read(), client.status, client.disconnectReason],
    [before, "disconnected", "left"],
  );
  assert.ok(before.every((it) => it > 0));
});

test("a client's packets keep within the 4 KiB that Colyseus allows, whatever the packet limit", () => {
  const wordy = new ft.Schema({
    tickRate: 30,
    input: { run: ft.real() },
    messages: { page: { text: ft.text(1000) } },
  });
  const heard = [];
  const [server, client] = [
    new ft.Server(wordy, () => {}, {
      packetLimit: 16_384,
      onMessage: () => heard.push(1),
    }),
    new ft.Client(wordy, () => {}, { packetLimit: 16_384 }),
  ];
  let [now, largest] = [0, 0];
  const connection = server.accept((packet) => client.receive(packet, now));
  client.transport = {
    send: (packet) =>
      connection.receive(
        packet,
        now,
        (largest = Math.max(largest, packet.length)),
      ),
  };
  for (; now < 20_000; now += 20) {
    if (now === 1000)
      for (let n = 0; n < 50; n++)
        client.send("page", { text: "x".repeat(1000) });
    client.update({}, now);
    server.update(now);
  }
  assert.ok(
    heard.length === 50 && largest < 4000,
    `${heard.length}, ${largest}`,
  );
});
