// Starts a server with bots, the bridge and the emulated handheld, and shows its screen.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';

import { WebSocketServer } from 'ws';

import { Board, KEYS } from './board.mjs';
import { built } from './image.mjs';
import { keepTime, plugIn, readLog } from './live.mjs';

const USAGE = 'usage: firmware-demo/run [--port 8080] [--bots 2] [--link lossy] [--solo] [--seconds N --screenshot FILE]';
/** Keys that are held for a third of a second each, in turn. */
const SCRIPT = ['left', 'left a', 'up', 'up a', 'right b', 'right', 'down a', 'down x', 'left'];

function stop(problem) {
  console.error(`error: ${problem}\n${USAGE}`);
  process.exit(1);
}

function arena(...args) {
  const child = spawn(built('debug/arena'), args, { stdio: ['ignore', 'pipe', 'inherit'] });
  child.on('exit', () => stop(`the ${args[0]} stopped`));
  process.on('exit', () => child.kill());
  return createInterface(child.stdout);
}

async function connect(board, { bots, link }) {
  const [line] = await once(arena('server', '--bind', '127.0.0.1:0', '--bots', bots), 'line');
  const folder = mkdtempSync(join(tmpdir(), 'handheld-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  await plugIn(board, join(folder, 'port'));
  arena('bridge', line.split(' ').at(-1), '--port', join(folder, 'port'), '--link', link).on('line', console.log);
}

async function show(board, port) {
  const page = readFileSync(new URL('page.html', import.meta.url));
  const server = createServer((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(page));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const sockets = new WebSocketServer({ server, maxPayload: 64 }).on('connection', (socket) => {
    socket.on('error', () => {}).on('message', (text) => {
      const [, key, isDown] = /^\["(\w+)",(true)?/.exec(text) ?? [];
      if (Object.hasOwn(KEYS, key)) board.hold(key, Boolean(isDown));
    });
  });
  setInterval(() => sockets.clients.forEach((socket) => socket.bufferedAmount === 0 && socket.send(board.lcd.pixels())), 25);
  console.log(`play at http://127.0.0.1:${server.address().port}/`);
}

async function playScript(board, seconds, file) {
  for (let [n, end] = [0, board.now + 1000 * seconds]; board.now < end; n++) {
    const held = SCRIPT[n % SCRIPT.length].split(' ');
    for (const key of Object.keys(KEYS)) board.hold(key, held.includes(key));
    await sleep(Math.min(333, end - board.now));
  }
  // Until the chip sleeps, a frame may be half drawn.
  for (let n = 0; n < 1000 && !board.mcu.core.waiting; n++) board.run(board.now + 0.1);
  writeFileSync(file, board.lcd.png());
  console.log(`wrote ${file}`);
  process.exit();
}

async function main() {
  const text = (fallback) => ({ type: 'string', default: fallback });
  const options = { port: text('8080'), bots: text('2'), link: text('lossy'), solo: { type: 'boolean' }, seconds: text(), screenshot: text() };
  const { values } = parseArgs({ options });
  const isScripted = values.seconds !== undefined || values.screenshot !== undefined;
  if (isScripted && !(values.seconds > 0 && values.screenshot)) stop('--seconds takes a number above zero, and goes with --screenshot');
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());

  const board = new Board();
  // Starting up fills the whole screen, which the emulator cannot do in real time.
  board.run(800);
  readLog(board, (line) => console.log(`handheld: ${line}`));
  if (!values.solo) await connect(board, values);
  const front = isScripted ? playScript(board, Number(values.seconds), values.screenshot) : show(board, Number(values.port));
  await Promise.all([front, keepTime(board, new AbortController().signal)]);
}

main().catch((error) => stop(error.message));
