// Starts a server with bots, the bridge and the emulated handheld, or two handhelds on a cable, and shows the screens.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { WebSocketServer } from "ws";

import { Board, KEYS } from "./board.mjs";
import { Cable } from "./cable.mjs";
import { built } from "./image.mjs";
import { Keyboard } from "./keyboard.mjs";
import { png } from "./lcd.mjs";
import { keepTime, plugIn, readLog } from "./live.mjs";

const USAGE =
  "usage: firmware-demo/run [--port 8080] [--bots 2] [--link lossy] [--solo | --cable] [--seconds N --screenshot FILE]";
/** Keys that are held for a third of a second each, in turn. */
const SCRIPT = [
  "left",
  "left a",
  "up",
  "up a",
  "right b",
  "right",
  "down a",
  "down x",
  "left",
];

function stop(problem) {
  console.error(`error: ${problem}\n${USAGE}`);
  process.exit(1);
}

function arena(...args) {
  const child = spawn(built("debug/arena"), args, {
    stdio: ["ignore", "pipe", "inherit"],
  });
  child.on("exit", () => stop(`the ${args[0]} stopped`));
  process.on("exit", () => child.kill());
  return createInterface(child.stdout);
}

async function connect(board, { bots, link }) {
  const [line] = await once(
    arena("server", "--bind", "127.0.0.1:0", "--bots", bots),
    "line",
  );
  const folder = mkdtempSync(join(tmpdir(), "handheld-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  await plugIn(board, join(folder, "port"));
  arena(
    "bridge",
    line.split(" ").at(-1),
    "--port",
    join(folder, "port"),
    "--link",
    link,
  ).on("line", console.log);
}

async function show(boards, cable, port) {
  const page = readFileSync(new URL("page.html", import.meta.url));
  const server = createServer((_, response) =>
    response.writeHead(200, { "content-type": "text/html" }).end(page),
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  const keyboards = boards.map((board) => new Keyboard(board));
  const sockets = new WebSocketServer({ server, maxPayload: 64 });
  const describe = (socket) =>
    socket.send(
      JSON.stringify({ boards: boards.length, isPlugged: cable?.isPlugged }),
    );
  sockets.on("connection", (socket) => {
    const held = new Map();
    describe(socket);
    socket.on("error", () => {});
    socket.on("message", (text) => {
      const [, side, key, isDown] = /^\[(\d),"(\w+)",(true)?/.exec(text) ?? [];
      if (key === "cable" && cable) {
        cable.isPlugged = Boolean(isDown);
        sockets.clients.forEach(describe);
      } else if (keyboards[side] && Object.hasOwn(KEYS, key)) {
        keyboards[side].set(key, Boolean(isDown));
        held.set(side + key, () => keyboards[side].set(key, false));
      }
    });
    socket.on("close", () => held.forEach((release) => release()));
  });
  setInterval(
    () =>
      sockets.clients.forEach(
        (socket) =>
          socket.bufferedAmount === 0 &&
          socket.send(Buffer.concat(boards.map(({ lcd }) => lcd.pixels()))),
      ),
    25,
  );
  console.log(`play at http://127.0.0.1:${server.address().port}/`);
}

/** `wait` lets that many milliseconds pass. */
async function playScript(boards, wait, seconds, file) {
  for (
    let [n, end] = [0, boards[0].now + 1000 * seconds];
    boards[0].now < end;
    n++
  ) {
    boards.forEach((board, side) => {
      const held = SCRIPT[(n + 4 * side) % SCRIPT.length].split(" ");
      for (const key of Object.keys(KEYS)) board.hold(key, held.includes(key));
    });
    await wait(Math.min(333, end - boards[0].now));
  }
  // Until a chip sleeps, a frame may be half drawn.
  for (const board of boards)
    for (let n = 0; n < 1000 && !board.mcu.core.waiting; n++)
      board.run(board.now + 0.1);
  writeFileSync(file, png(boards.map(({ lcd }) => lcd)));
  console.log(`wrote ${file}`);
  process.exit();
}

async function main() {
  const text = (fallback) => ({ type: "string", default: fallback });
  const options = {
    port: text("8080"),
    bots: text("2"),
    link: text("lossy"),
    solo: { type: "boolean" },
    cable: { type: "boolean" },
    seconds: text(),
    screenshot: text(),
  };
  const { values } = parseArgs({ options });
  const isScripted =
    values.seconds !== undefined || values.screenshot !== undefined;
  if (isScripted && !(values.seconds > 0 && values.screenshot))
    stop("--seconds takes a number above zero, and goes with --screenshot");
  for (const signal of ["SIGINT", "SIGTERM"])
    process.on(signal, () => process.exit());
  if (values.solo && values.cable)
    stop("--solo and --cable do not go together");

  const boards = (values.cable ? [1, 2] : [1]).map(
    (seed) => new Board({ seed }),
  );
  const cable = values.cable ? new Cable(...boards) : undefined;
  boards.forEach((board, side) =>
    readLog(board, (line) =>
      console.log(`handheld${cable ? ` ${side + 1}` : ""}: ${line}`),
    ),
  );
  // Starting up fills the whole screen, which the emulator cannot do in real time.
  (cable ?? boards[0]).run(800);
  if (isScripted && cable) {
    // Nothing outside the emulator takes part, so the chips run at their full speed, on their own time.
    return playScript(
      boards,
      (time) => sleep(1, cable.run(cable.now + time)),
      Number(values.seconds),
      values.screenshot,
    );
  }
  if (!values.solo && !cable) await connect(boards[0], values);
  const front = isScripted
    ? playScript(boards, sleep, Number(values.seconds), values.screenshot)
    : show(boards, cable, Number(values.port));
  await Promise.all([
    front,
    keepTime(cable ?? boards[0], new AbortController().signal),
  ]);
}

main().catch((error) => stop(error.message));
