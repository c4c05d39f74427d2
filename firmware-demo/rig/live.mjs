// The emulated handheld among real programs: on real time, behind a serial port, with its logs decoded.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import {
  setImmediate as nextTurn,
  setTimeout as sleep,
} from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { built, ELF } from "./image.mjs";

/** If the emulator falls this many milliseconds behind, the chip's clock jumps: it loses frames, and not time. */
const MOST_BEHIND = 10;

/** Runs the board with its clock tied to the wall's, until `signal` aborts. */
export async function keepTime(board, signal) {
  const start = performance.now() - board.now;
  while (!signal.aborted) {
    const target = performance.now() - start;
    board.skip(target - MOST_BEHIND);
    board.run(target, 30_000);
    await (board.now < target ? nextTurn() : sleep(1));
  }
}

/** Gives the board a serial port at `path`. Returns a function that pulls the cable. */
export async function plugIn(board, path) {
  const relay = spawn(
    "python3",
    [fileURLToPath(new URL("serial_port.py", import.meta.url)), path],
    { stdio: "pipe" },
  );
  const [said] = await once(createInterface(relay.stderr), "line");
  if (said !== "ready") throw new Error(`no serial port: ${said}`);
  relay.stdout.on("data", (bytes) => board.write(bytes));
  relay.stdin.on("error", () => {});
  board.onSerial = (bytes) => relay.stdin.write(bytes);
  return () => {
    board.onSerial = () => {};
    relay.stdin.end();
  };
}

/** Hands each line of the board's log to `onLine`. Returns a function that ends that. */
export function readLog(board, onLine) {
  const decoder = spawn(
    built("tools/bin/defmt-print"),
    ["--log-format", "{L} {s}", "-e", ELF],
    { stdio: ["pipe", "pipe", "inherit"] },
  );
  createInterface(decoder.stdout).on("line", onLine);
  const timer = setInterval(() => decoder.stdin.write(board.takeLog()), 20);
  return () => {
    clearInterval(timer);
    decoder.stdin.end();
  };
}
