// Many peers and bad offers, with Node as the clients.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import * as ft from "foretick";
import { webRtcClient, webRtcServer } from "foretick/webrtc";
import { RTCPeerConnection } from "node-datachannel/polyfill";
import WebSocket from "ws";

import { until } from "../../bindings-node/test/game.mjs";
import { schema, serve, step } from "../../bindings-node/test/relays.mjs";
import { examples, root } from "../node/helpers.mjs";

globalThis.RTCPeerConnection = class extends RTCPeerConnection {
  constructor(options) {
    super({ ...options, bindAddress: "127.0.0.1" });
  }
};

async function listen(t, options) {
  const [{ server }, datagrams] = [
    serve(t, { players: 50 }),
    await webRtcServer(),
  ];
  const listener = await ft.listenWebSocket(server, { datagrams, ...options });
  t.after(() => listener.close());
  return {
    server,
    port: datagrams.port,
    url: `ws://127.0.0.1:${listener.port}`,
  };
}

test("50 peers share one port, and memory stays flat as they come and go", async (t) => {
  const { server, url } = await listen(t);
  const megabytes = [];
  for (let round = 0; round < 16; round++) {
    const players = Array.from({ length: 50 }, () => ({
      client: new ft.Client(schema, step),
      datagrams: webRtcClient(),
    }));
    for (const { client, datagrams } of players)
      ft.connectWebSocket(client, url, { datagrams });
    const frame = () => players.forEach(({ client }) => client.update());
    await until(
      () =>
        players.every(
          ({ client, datagrams }) =>
            datagrams.isInUse && client.view("ship").length === 50,
        ),
      frame,
    );
    players.forEach(({ client }) => client.close());
    await until(() => server.world.players().length === 0);
    players.length = 0;
    globalThis.gc();
    await new Promise(setImmediate);
    megabytes.push(Math.round(process.memoryUsage().rss / 2 ** 20));
  }
  t.diagnostic(`MB after each round, for both ends: ${megabytes}`);
  assert.ok(megabytes.at(-1) < megabytes[7] + 40);
});

test("only a sound offer is answered, and at most one a second", async (t) => {
  const { url, port } = await listen(t);
  const [socket, peer, answers] = [
    new WebSocket(url),
    new globalThis.RTCPeerConnection({ iceServers: [] }),
    [],
  ];
  const channel = peer.createDataChannel("");
  t.after(() => peer.close(channel.close()));
  const [{ sdp }] = await Promise.all([
    peer.createOffer(),
    once(socket, "open"),
  ]);
  let now = performance.now();
  t.mock.method(performance, "now", () => now);
  socket.on("message", (text) => answers.push(String(text)));
  const send = (...signals) => {
    signals.forEach((signal) => socket.send(`signal ${signal}`));
    socket.ping();
    return once(socket, "pong");
  };
  await send(
    "",
    "nonsense",
    `1 ${sdp}${"a=x\r\n".repeat(1000)}`,
    `2 ${sdp}m=video 9 UDP/TLS/RTP/SAVPF 96\r\n`,
    "3 m=application",
  );
  now += 1000;
  await send(`4 ${sdp}`, `5 ${sdp}`);
  await until(() => answers.length > 0);
  assert.deepEqual(
    answers.map((it) => it.split(" ")[1]),
    ["4"],
  );
  assert.ok(answers[0].includes(` 127.0.0.1 ${port} typ host`));
});

test("the manual's example plays", async (t) => {
  const file = join(root, "target/datagrams.mjs");
  writeFileSync(file, examples("docs/how-to/browsers.md")["datagrams.mjs"]);
  const [manual, client] = [
    await import(pathToFileURL(file)),
    new ft.Client(schema, step),
  ];
  const listener = await manual.listen(serve(t).server);
  t.after(() => listener.close(client.close()));
  manual.connect(client, `ws://127.0.0.1:${listener.port}`);
  await until(
    () => client.mine("ship").length === 1,
    () => client.update(),
  );
});

test("mistakes are named", async () => {
  await assert.rejects(
    webRtcServer({ addresses: ["example.com:7"] }),
    /numeric one with a port/,
  );
  await assert.rejects(webRtcServer({ prot: 7 }), /no option 'prot'/);
  assert.throws(() => webRtcClient({ stun: true }), /no option 'stun'/);
});
