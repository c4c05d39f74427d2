import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { crc32 } from "node:zlib";

import { build } from "esbuild";
import * as ft from "foretick";

import { Board } from "../../firmware-demo/rig/board.mjs";
import { built, ELF } from "../../firmware-demo/rig/image.mjs";
import { SIDE } from "../../firmware-demo/rig/lcd.mjs";

const contents = "export * from './rules.ts'; export * from './bot.ts';";
const stdin = {
  contents,
  resolveDir: fileURLToPath(
    new URL("../../bindings-node/examples/web", import.meta.url),
  ),
};
// Test files run side by side, and one must not import the bundle while another writes it.
const bundle = built(`arena-rules-${process.pid}.mjs`);
await build({
  stdin,
  bundle: true,
  format: "esm",
  external: ["foretick"],
  outfile: bundle,
});
const { schema, step, onJoin, bot } = await import(pathToFileURL(bundle));
rmSync(bundle);

export const [GREEN, RED, YELLOW, WHITE] = [
  [0, 255, 0],
  [255, 0, 0],
  [255, 255, 0],
  [255, 255, 255],
];

/** The middle of the pixels of a colour between two rows, or none. */
export function find(board, colour, [top, bottom] = [45, 195]) {
  const [pixels, found] = [board.lcd.pixels(), []];
  for (let at = top * SIDE; at < bottom * SIDE; at++)
    if (colour.every((part, n) => pixels[4 * at + n] === part)) found.push(at);
  const middle = (values) => (Math.min(...values) + Math.max(...values)) / 2;
  return found.length > 0
    ? {
        x: middle(found.map((at) => at % SIDE)),
        y: middle(found.map((at) => Math.floor(at / SIDE))),
        count: found.length,
      }
    : undefined;
}

export const decode = (input) =>
  execFileSync(
    built("tools/bin/defmt-print"),
    ["--log-format", "{L} {s}", "-e", ELF],
    { input, encoding: "utf8" },
  );

/** The serial format again, from its description. */
export function frame(packet) {
  const [out, check] = [
    [0, 1],
    Buffer.from(Uint32Array.of(crc32(packet)).buffer),
  ];
  let count = 1;
  for (const byte of [...packet, ...check]) {
    if (byte !== 0) out[count] = out.push(byte) - count;
    if (byte === 0 || out[count] === 255) count = out.push(1) - 1;
  }
  return [...out, 0];
}

function unframe(bytes) {
  const out = [];
  for (let at = 0; at < bytes.length; at += bytes[at]) {
    out.push(...bytes.slice(at + 1, at + bytes[at]));
    if (bytes[at] < 255 && at + bytes[at] < bytes.length) out.push(0);
  }
  return Uint8Array.from(out.slice(0, -4));
}

/** The handheld alone, on emulated time, with all that it logs kept. */
export function powerOn(...held) {
  const [board, logged] = [new Board(), []];
  held.forEach((key) => board.hold(key));
  const rig = {
    board,
    /** Called every millisecond. */
    each() {},
    run(time) {
      for (
        const end = board.now + time;
        board.now < end;
        logged.push(board.takeLog())
      ) {
        board.run(board.now + 1);
        rig.each();
      }
    },
    tap(key, time = 40) {
      for (const isDown of [true, false]) {
        board.hold(key, isDown);
        rig.run(time);
      }
    },
    log: () => decode(Buffer.concat(logged)),
  };
  return rig;
}

/** The handheld on a server with bots, all on emulated time. `rig.isPlugged` stands for the cable. */
export function online(link, bots = 0, seed = 0) {
  // The bots draw on this, and a run on emulated time must repeat exactly.
  let state = 1 + 7919 * seed;
  Math.random = () =>
    (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const rig = Object.assign(powerOn(), {
    isPlugged: true,
    server: new ft.Server(schema, step, { players: 8, onJoin }),
  });
  const [{ board, server }, up, down] = [
    rig,
    new ft.Link(link, 1 + 2 * seed),
    new ft.Link(link, 2 + 2 * seed),
  ];
  const connection = server.accept((packet) => down.send(packet, board.now));
  const others = Array.from({ length: bots }, () => {
    const client = new ft.Client(schema, step);
    const theirs = server.accept((packet) => client.receive(packet, board.now));
    client.transport = { send: (packet) => theirs.receive(packet, board.now) };
    return { client, decide: bot(client) };
  });
  let [heard, turn] = [[], 0];
  board.onSerial = (bytes) =>
    bytes.forEach((byte) => {
      if (byte !== 0) return heard.push(byte);
      if (heard.length > 0 && rig.isPlugged) up.send(unframe(heard), board.now);
      heard = [];
    });
  rig.run(800);
  rig.each = () => {
    up.deliver((packet, at) => connection.receive(packet, at), board.now);
    server.update(board.now);
    down.deliver(
      (packet) => rig.isPlugged && board.write(frame(packet)),
      board.now,
    );
    if (turn % 200 === 0 && rig.isPlugged) board.write(frame(new Uint8Array()));
    if (turn++ % 16 === 0)
      others.forEach(({ client, decide }) =>
        client.update(decide(board.now), board.now),
      );
  };
  rig.presses = () => server.playerStats(connection.player).presses;
  rig.run(2500);
  return rig;
}
