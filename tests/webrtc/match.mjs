// A match with datagrams, behind relays that can break, and a page that plays it in Chromium.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";

import * as ft from "foretick";
import { webRtcServer } from "foretick/webrtc";

import {
  serve,
  step,
  tcpRelay,
  udpRelay,
} from "../../bindings-node/test/relays.mjs";
import { root, startBrowser } from "../node/helpers.mjs";

export const SPEED = 7;

/** Its one mover is at `SPEED` times the server's time, so that its place tells how old a picture is. */
export async function startMatch(t, link) {
  const match = serve(t, { holdSeat: 60_000 }, (world) => {
    step(world);
    for (const mover of world.all("mover"))
      mover.x = SPEED * world.tick * world.dt;
  });
  match.server.world.spawn("mover");
  const udp = await udpRelay(t, link);
  const datagrams = await webRtcServer({
    addresses: [`127.0.0.1:${udp.port}`],
  });
  udp.to = datagrams.port;
  const listener = await ft.listenWebSocket(match.server, { datagrams });
  t.after(() => listener.close());
  return { ...match, udp, tcp: await tcpRelay(t, listener.port) };
}

export async function openPage(t, { tcp }) {
  const imports = {
    foretick: "/browser-client.js",
    "foretick/webrtc": "/webrtc-client.js",
  };
  const rules = (
    await readFile(join(root, "bindings-node/test/relays.mjs"), "utf8")
  ).match(/^export const schema = .*?^}\n/ms)[0];
  const html = `<link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports })}</script><script type="module">
    import * as ft from 'foretick';
    import { webRtcClient } from 'foretick/webrtc';
    ${rules}
    const [client, datagrams] = [new ft.Client(schema, step), webRtcClient()];
    Object.assign(globalThis, { client, datagrams, told: [], onFrame() {} });
    ft.connectWebSocket(client, 'ws://127.0.0.1:${tcp.port}', { datagrams });
    requestAnimationFrame(function frame() {
      requestAnimationFrame(frame);
      client.update(globalThis.input ?? {});
      told.push(...client.events.filter((it) => it.type === 'message').map((it) => it.values.number));
      onFrame();
    });
  </script>`;
  const http = createServer(async ({ url }, response) => {
    const body =
      url === "/"
        ? html
        : await readFile(join(root, "bindings-node/dist", url));
    response
      .writeHead(200, {
        "content-type": url === "/" ? "text/html" : "text/javascript",
      })
      .end(body);
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  t.after(() => http.close().closeAllConnections());
  const page = await (
    await startBrowser(t)
  )(`http://127.0.0.1:${http.address().port}/`);
  page.setDefaultTimeout(60_000);
  return page;
}

export const uses = (page, isInUse) =>
  page.waitForFunction(
    (wanted) =>
      globalThis.client?.mine("ship").length === 1 &&
      globalThis.datagrams.isInUse === wanted,
    isInUse,
  );
