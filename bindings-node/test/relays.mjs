// Relays on loopback that can break, and a small match to play through them.
import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";

import * as ft from "foretick";

import { until } from "./game.mjs";

export const schema = new ft.Schema({
  tickRate: 30,
  input: { fire: ft.button() },
  entities: { ship: { shots: ft.integer(0, 9999) }, mover: { x: ft.real() } },
  messages: { note: { number: ft.integer(0, 9999) } },
});

export function step(world) {
  for (const [ship, { fire }] of world.controlled("ship"))
    ship.shots += Number(fire);
}

export function serve(t, options, serverStep = step) {
  const [heard, left] = [[], []];
  const server = new ft.Server(schema, serverStep, {
    onJoin: (world, player) => world.spawnFor(player, "ship"),
    onLeave: (_world, _player, reason) => left.push(reason),
    onMessage: (_world, _player, { values }) => heard.push(values.number),
    ...options,
  });
  t.after(() => server.close());
  return { server: server.start(assert.ifError), heard, left };
}

/** `cut` resets the paths that there are, and `silence` has them die without a word. */
export async function tcpRelay(t, to) {
  const paths = [];
  const relay = createServer((near) => {
    const path = {
      ends: [near, connect(to, "127.0.0.1")],
      isDead: false,
      wasTold: false,
    };
    paths.push(path);
    path.ends.forEach((end, nth) => {
      end
        .on("data", (data) => path.isDead || path.ends[1 - nth].write(data))
        .on("error", () => {});
      end.on("close", () => path.isDead || path.ends[1 - nth].destroy());
    });
    // A frame that closes a WebSocket begins so.
    path.ends[1].on("data", (data) => (path.wasTold ||= data.at(-4) === 0x88));
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  const cut = () =>
    paths.forEach(({ ends }) => ends.forEach((end) => end.destroy()));
  t.after(() => relay.close(cut()));
  return {
    port: relay.address().port,
    paths,
    cut,
    silence: () => paths.forEach((path) => (path.isDead = true)),
  };
}

/** Set `to` to the server's port. `move` mends a path that `isBlocked`, and gives each client a new address. */
export async function udpRelay(t, { rtt = 0, jitter = 0, loss = 0 } = {}) {
  const [front, backs] = [createSocket("udp4").bind(0, "127.0.0.1"), new Map()];
  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 0x7fff_ffff) / 0x7fff_ffff;
  await once(front, "listening");
  const open = new Set([front]);
  const pass = (socket, packet, port) => {
    if (relay.isBlocked || random() < loss) return;
    setTimeout(
      () => open.has(socket) && socket.send(packet, port, "127.0.0.1"),
      (rtt + jitter * (2 * random() - 1)) / 2,
    );
  };
  front.on("message", (packet, { port }) => {
    if (!backs.has(port)) {
      backs.set(
        port,
        createSocket("udp4", (answer) => pass(front, answer, port)).bind(
          0,
          "127.0.0.1",
        ),
      );
      open.add(backs.get(port));
    }
    pass(backs.get(port), packet, relay.to);
  });
  t.after(() => open.forEach((socket) => open.delete(socket.close())));
  const relay = {
    port: front.address().port,
    to: 0,
    isBlocked: false,
    move: () => (relay.isBlocked = Boolean(backs.clear())),
  };
  return relay;
}

/** Both sides send numbered messages from before a break until after it. */
export async function talkThrough({ server, client, heard, left }, breakIt) {
  const [{ id }] = client.mine("ship");
  const told = [];
  let sent = 0;
  await until(
    () => heard.length === 20 && told.length === 20,
    () => {
      if (sent === 5) breakIt();
      if (sent < 20) {
        client.send("note", { number: sent });
        server.world.send("all", "note", { number: sent++ });
      }
      client.update();
      told.push(
        ...client.events
          .filter((it) => it.type === "message")
          .map((it) => it.values.number),
      );
    },
  );
  const all = Array.from({ length: 20 }, (_, number) => number);
  assert.deepEqual(
    [heard, told, left, client.mine("ship")[0].id],
    [all, all, [], id],
  );
}
