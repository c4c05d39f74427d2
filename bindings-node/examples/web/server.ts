// Serves the page, and one match for browsers and for native clients over UDP.
import {
  existsSync,
  openSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { format, parse } from "node:path";
import { parseArgs } from "node:util";

import * as ft from "foretick";

import { botCount, run, serve, text } from "../shared/serve.js";
import { bot } from "./bot.js";
import { openKeptMatch, openMatch } from "./match.js";
import { answerLevel, MAX_PLAYERS, schema, step, type Arena } from "./rules.js";

function addBot(server: ft.Server<Arena>, number: number): void {
  const client = new ft.Client(schema, step);
  const [connection, decide] = [
    server.accept((packet) => client.receive(packet), { key: `bot ${number}` }),
    bot(client),
  ];
  client.transport = { send: (packet) => connection.receive(packet) };
  setInterval(() => {
    client.update(decide(performance.now()));
    answerLevel(client);
  }, 1000 / 60);
}

function state(server: ft.Server<Arena>): object {
  const { world } = server;
  return {
    ships: world
      .all("ship")
      .map(({ id, pos, hp }) => ({ id, x: pos.x, y: pos.y, hp })),
    balls: world.all("ball").map(({ id, pos }) => ({ id, x: pos.x, y: pos.y })),
    goals: [...world.singleton("score").goals],
    presses: world
      .players()
      .map((player) => server.playerStats(player)?.presses),
  };
}

/** An earlier recording of that name is kept, as `match.1.rec` or the next such that is free. */
function openRecording(path: string): number {
  const { dir, name, ext } = parse(path);
  const numbered = (number: number): string =>
    format({ dir, name: `${name}.${number}`, ext });
  let number = 1;
  while (existsSync(numbered(number))) number++;
  if (statSync(path, { throwIfNoEntry: false })?.isFile())
    renameSync(path, numbered(number));
  return openSync(path, "w");
}

run(async () => {
  const { values } = parseArgs({
    options: {
      port: text("8080"),
      host: text("127.0.0.1"),
      "udp-port": text("7777"),
      bots: text("3"),
      record: { type: "string" },
      save: { type: "string" },
    },
  });
  const bots = botCount(values.bots, MAX_PLAYERS);
  const file =
    values.record === undefined ? undefined : openRecording(values.record);
  const record =
    file === undefined
      ? undefined
      : (bytes: Uint8Array) => writeFileSync(file, bytes);
  const server = (
    values.save === undefined
      ? openMatch(undefined, record)
      : openKeptMatch(values.save, record)
  ).start();
  // Beyond loopback UDP needs a key, and a backend that hands out tokens.
  const udp = await ft.listenUdp(server, { port: Number(values["udp-port"]) });
  const page = await serve(server, values, () => state(server));
  for (let n = 0; n < bots; n++) addBot(server, n);
  console.log(
    `play at ${page} or with: cargo run --release -- client 127.0.0.1:${udp.port}`,
  );
}, "npm run arena -- [--port 8080] [--host 127.0.0.1] [--udp-port 7777] [--bots 3] [--record FILE] [--save FILE]");
