// Serves the page, and one match for browsers over WebSocket and for native clients over UDP.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname } from 'node:path';
import { parseArgs } from 'node:util';

import * as ft from 'foretick';

import { bot } from './bot.js';
import { MAX_PLAYERS, onJoin, schema, step, type Arena } from './rules.js';

const TYPES: Record<string, string> = { '.html': 'text/html; charset=utf-8', '.js': 'text/javascript', '.wasm': 'application/wasm' };
const USAGE = 'usage: npm run arena -- [--port 8080] [--host 127.0.0.1] [--udp-port 7777] [--bots 3]';

function addBot(server: ft.Server<Arena>): void {
  const client = new ft.Client(schema, step);
  const [connection, decide] = [server.accept((packet) => client.receive(packet)), bot(client)];
  client.transport = { send: (packet) => connection.receive(packet) };
  setInterval(() => client.update(decide(performance.now())), 1000 / 60);
}

/** The truth, for whoever wants to check a client against it. */
function state(server: ft.Server<Arena>): object {
  const { world } = server;
  return {
    ships: world.all('ship').map(({ id, pos, hp }) => ({ id, x: pos.x, y: pos.y, hp })),
    balls: world.all('ball').map(({ id, pos }) => ({ id, x: pos.x, y: pos.y })),
    presses: world.players().map((player) => server.playerStats(player)?.presses),
  };
}

async function main(): Promise<void> {
  const text = (fallback: string) => ({ type: 'string', default: fallback }) as const;
  const { values } = parseArgs({ options: { port: text('8080'), host: text('127.0.0.1'), 'udp-port': text('7777'), bots: text('3') } });
  const bots = Number(values.bots);
  if (!(Number.isInteger(bots) && bots >= 0 && bots <= MAX_PLAYERS)) throw new Error(`--bots must be from 0 to ${MAX_PLAYERS}`);

  const http = createServer(async (request, response) => {
    if (request.url === '/state') return void response.end(JSON.stringify(state(server)));
    const name = /^\/([\w-]+\.\w+)?(\?.*)?$/.exec(request.url ?? '');
    const file = name && (name[1] ?? 'index.html');
    const body = file && (await readFile(new URL(`public/${file}`, import.meta.url)).catch(() => undefined));
    if (body) response.writeHead(200, { 'content-type': TYPES[extname(file)] ?? 'text/plain' }).end(body);
    else response.writeHead(404).end();
  });
  const server = new ft.Server(schema, step, { players: MAX_PLAYERS, onJoin }).start();
  await ft.listenWebSocket(server, { http, path: '/match' });
  // Beyond loopback UDP needs a key, and a backend that hands out tokens.
  const udp = await ft.listenUdp(server, { port: Number(values['udp-port']) });
  await once(http.listen(Number(values.port), values.host), 'listening');
  for (let n = 0; n < bots; n++) addBot(server);
  console.log(`play at http://${values.host}:${(http.address() as AddressInfo).port}/ or with: cargo run --release -- client 127.0.0.1:${udp.port}`);
}

main().catch((error: Error) => {
  console.error(`error: ${error.message}\n${USAGE}`);
  process.exit(1);
});
