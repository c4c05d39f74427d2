// What the client costs on the chip. It prints the figures of the docs.
import assert from "node:assert/strict";
import { test } from "node:test";

import {
  addressOf,
  built,
  ELF,
  sizeOf,
} from "../../firmware-demo/rig/image.mjs";
import { online, powerOn } from "./helpers.mjs";

const RAM = { start: 0x2000_0000, end: 0x2004_2000 };

/** Counts each frame's cycles in the engine and in the game's step, without interrupts. Finds the deepest stack,
 * and the longest time for which USB was not polled. */
function profile(board) {
  const [receive, update, poll, step, ports] = [
    "engine_receive",
    "engine_update",
    "engine_poll",
    "game_step",
    "serve_ports",
  ].map((name) => addressOf(name));
  const found = { frames: [], lowest: RAM.end, longestGap: 0 };
  let [frame, inEngine, inStep] = [{ engine: 0, step: 0, steps: 0 }];
  let [served, last, interrupted] = [undefined, board.mcu.core.cycles, 0];
  board.onInstruction = (core) => {
    const { PC, LR, SP } = core;
    found.lowest = Math.min(found.lowest, SP);
    if (PC === ports)
      [found.longestGap, served] = [
        Math.max(found.longestGap, board.now - (served ?? board.now)),
        board.now,
      ];
    interrupted += core.IPSR === 0 ? 0 : core.cycles - last;
    last = core.cycles;
    if (core.IPSR !== 0) return;
    const cycles = core.cycles - interrupted;
    if (PC === step) {
      inStep = { back: (LR & ~1) >>> 0, cycles };
    } else if (PC === inStep?.back) {
      [frame.step, frame.steps] = [
        frame.step + cycles - inStep.cycles,
        frame.steps + 1,
      ];
      [frame.engine, inStep] = [
        frame.engine - (cycles - inStep.cycles),
        undefined,
      ];
    } else if (PC === receive || PC === update || PC === poll) {
      inEngine = { back: (LR & ~1) >>> 0, cycles, isPoll: PC === poll };
      if (PC === update) frame.at = board.now;
    } else if (PC === inEngine?.back) {
      frame.engine += cycles - inEngine.cycles;
      // A frame is the packets before its update, the update, and the polls after it.
      if (inEngine.isPoll && frame.at === undefined && found.frames.length > 0)
        found.frames.at(-1).engine += frame.engine;
      if (inEngine.isPoll && frame.at !== undefined) found.frames.push(frame);
      if (inEngine.isPoll) frame = { engine: 0, step: 0, steps: 0 };
      inEngine = undefined;
    }
  };
  return found;
}

function fight(rig, seconds) {
  for (let n = 0; n < 4 * seconds; n++) {
    const way = ["left", "up", "right", "right", "down", "left"][(n >> 1) % 6];
    rig.board.hold(way);
    rig.tap("aaaabaax"[n % 8], 125);
    rig.board.hold(way, false);
  }
}

// FORETICK_SEEDS asks for more fights.
const FIGHTS = Number(process.env.FORETICK_SEEDS ?? 1);

test("a full arena, at a round trip that makes replays of ten ticks", (t) => {
  const fights = Array.from({ length: FIGHTS }, (_, seed) => {
    const rig = online({ rtt: 290, jitter: 20, loss: 0.05 }, 7, seed);
    const { frames } = profile(rig.board);
    fight(rig, 10);
    return { frames, ram: Number(/memory client=(\d+)/.exec(rig.log())[1]) };
  });
  const [frames, { ram }] = [fights.flatMap((it) => it.frames), fights[0]];
  // One step of a frame may be a new tick's.
  const replays = frames
    .filter(({ steps }) => steps === 10 || steps === 11)
    .map(({ engine }) => engine)
    .toSorted((a, b) => a - b);
  const [median, worst] = [replays[replays.length >> 1], replays.at(-1)];
  t.diagnostic(
    `engine cycles in ${replays.length} frames with a 10-tick replay: median ${median}, worst ${worst}`,
  );
  t.diagnostic(
    `the game's step: ${Math.round(frames.reduce((sum, it) => sum + it.step, 0) / frames.reduce((sum, it) => sum + it.steps, 0))} cycles`,
  );
  t.diagnostic(`frames a second: ${frames.length / 10 / FIGHTS}`);
  t.diagnostic(`the client's RAM: ${ram} bytes`);
  assert.ok(replays.length >= 10 && worst <= 850_000);
  assert.ok(fights.every((it) => it.frames.length >= 300));
  assert.ok(ram <= 48 * 1024);
});

test("the stack stays low and USB is polled, from power-on through the self-test and a match on the chip", (t) => {
  const rig = powerOn("y");
  const found = profile(rig.board);
  while (!rig.log().includes("self-test") && rig.board.now < 30_000)
    rig.run(500);
  rig.board.hold("y", false);
  rig.tap("a", 500);
  const before = found.frames.length;
  fight(rig, 4);
  const { flash, ram } = sizeOf(ELF);
  t.diagnostic(
    `stack: ${RAM.end - found.lowest} bytes; the whole firmware: ${flash} of flash, ${ram} of RAM; solo: ${(found.frames.length - before) / 4} frames a second`,
  );
  t.diagnostic(
    `USB is polled at least every ${found.longestGap.toFixed(2)} ms`,
  );
  assert.ok(
    RAM.end - found.lowest <= 26_600 && found.frames.length - before >= 120,
  );
  assert.ok(found.longestGap > 0 && found.longestGap < 2.5);
});

const example = (name) =>
  sizeOf(built(`handheld/thumbv6m-none-eabi/release/examples/${name}`));

test("what smoltcp and the secure layer add", (t) => {
  const added = example("ethernet").flash - example("offline").flash;
  t.diagnostic(`Ethernet adds ${added} bytes of flash`);
  assert.ok(added > 0 && added <= 36 * 1024);
});

test("the client engine's flash", (t) => {
  const [engine, bare] = ["footprint", "bare"].map(
    (name) => example(name).flash,
  );
  t.diagnostic(
    `flash: ${engine} bytes with the client, ${bare} without: ${engine - bare}`,
  );
  assert.ok(engine - bare <= 114 * 1024);
});
