// The template, copied out of the repository and built as a user would.
import assert from "node:assert/strict";
import {
  cpSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { Board } from "../../firmware-demo/rig/board.mjs";
import { Cable, Uart } from "../../firmware-demo/rig/cable.mjs";
import { addressOf, built, sizeOf } from "../../firmware-demo/rig/image.mjs";
import { root, run } from "../node/helpers.mjs";
import { featuresIn } from "./linked.mjs";

const [PICO, RAM_END] = ["thumbv6m-none-eabi", 0x2004_2000];
const RAM_START = 0x2000_0000;
const manual = readFileSync(join(root, "docs/reference/firmware.md"), "utf8");
const cwd = mkdtempSync(join(tmpdir(), "pong-"));
after(() => rmSync(cwd, { recursive: true }));
cpSync(join(root, "firmware-demo/template"), cwd, { recursive: true });
writeFileSync(
  join(cwd, "Cargo.toml"),
  readFileSync(join(cwd, "Cargo.toml"), "utf8").replace(
    '"../../core"',
    JSON.stringify(join(root, "core")),
  ),
);

function build(target, side) {
  const features = side === "host" ? ["--features", "host"] : [];
  run(
    "cargo",
    [
      "build",
      "--quiet",
      "--locked",
      "--release",
      "--target",
      target,
      "--target-dir",
      built("template"),
      ...features,
    ],
    { cwd },
  );
  cpSync(built(`template/${target}/release/pong`), join(cwd, side));
  return join(cwd, side);
}

test("it builds for a Cortex-M4F and for RISC-V", (t) => {
  for (const [target, ceiling] of [
    ["thumbv7em-none-eabihf", 134],
    ["riscv32imc-unknown-none-elf", 191],
  ]) {
    const { flash } = sizeOf(build(target, "host"));
    t.diagnostic(`${target}: the host takes ${flash} bytes of flash`);
    assert.ok(flash > 50_000 && flash < ceiling * 1024);
  }
});

test("the guest links no feature", () => {
  assert.deepEqual(featuresIn(build(PICO, "guest")), []);
  assert.deepEqual(featuresIn(build(PICO, "host")), ["predicted_spawns"]);
});

test("two Picos play it at 9,600 bit/s with a tenth of the packets damaged", (t) => {
  const sides = ["host", "guest"].map((side) => {
    const elf = build(PICO, side);
    run(built("tools/bin/elf2uf2-rs"), [elf, `${elf}.uf2`]);
    const board = new Board({ uf2: `${elf}.uf2` });
    const it = {
      side,
      elf,
      board,
      terminal: new Uart(board, 1),
      text: "",
      lowest: RAM_END,
    };
    board.onInstruction = ({ SP }) => (it.lowest = Math.min(it.lowest, SP));
    return it;
  });
  const cable = new Cable(...sides.map(({ board }) => board));
  let count = 0;
  cable.disturb = (bytes) =>
    bytes.map((byte) => (++count % 223 === 0 ? byte ^ 1 : byte));
  const play = (time, ...keys) => {
    keys.forEach((key, side) => sides[side].terminal.give(Buffer.from(key)));
    cable.run(cable.now + time);
    return sides.map((it) =>
      (it.text += Buffer.from(it.terminal.take())).split("\x1b[H").at(-2),
    );
  };
  const paddles = (screen) =>
    [2, 30].map((column) =>
      screen.split("\r\n").findIndex((row) => row[column] === "#"),
    );

  assert.deepEqual(play(1000).map(paddles), [
    [4, 4],
    [4, 4],
  ]);
  assert.equal(cable.ends[0].uart.baud, 9600);
  // Both paddles leave the ball's way, and the guest serves.
  play(600, "s", "w");
  const [ofHost, ofGuest] = play(2200, "x", "x ");
  t.diagnostic(`the guest's screen:\n${ofGuest}`);
  assert.equal(ofHost, ofGuest);
  assert.deepEqual(
    [paddles(ofGuest), /\d:\d/.exec(ofGuest)[0]],
    [[7, 1], "0:1"],
  );

  const figures = sides.map(({ side, elf, lowest }) => [
    side,
    { ...sizeOf(elf), stack: RAM_END - lowest },
  ]);
  t.diagnostic(JSON.stringify(figures));
  for (const [side, measured] of figures) {
    const row = manual
      .split("\n")
      .find((it) => it.startsWith(`| The ${side} |`));
    const listed = row
      .match(/[\d,]+/g)
      .map((it) => Number(it.replaceAll(",", "")));
    Object.values(measured).forEach((bytes, at) =>
      assert.ok(
        Math.abs(bytes / listed[at] - 1) <= 0.03,
        `the ${side}: ${JSON.stringify(measured)}`,
      ),
    );
  }
});

test("the guest plays under Embassy, in 128 KiB of flash and 20 KiB of RAM", (t) => {
  const target = ["--target", PICO, "--target-dir", built("template")];
  run("cargo", ["build", "--quiet", "--locked", "--release", ...target], {
    cwd: join(root, "firmware-demo/embassy"),
  });
  const elf = built(`template/${PICO}/release/pong-embassy`);
  const [host, guest] = [build(PICO, "host"), elf].map((file) => {
    run(built("tools/bin/elf2uf2-rs"), [file, `${file}.uf2`]);
    return new Board({ uf2: `${file}.uf2` });
  });
  // Embassy frees the spinlocks by a reset that the emulator lacks.
  guest.mcu.sio.spinLock = 0;
  let lowest = RAM_END;
  guest.onInstruction = ({ SP }) => (lowest = Math.min(lowest, SP));
  const terminal = new Uart(host, 1);
  const cable = new Cable(host, guest);
  cable.run(1000);
  guest.hold("up");
  cable.run(2500);
  const screen = Buffer.from(terminal.take()).toString().split("\x1b[H").at(-2);
  assert.equal(
    screen.split("\r\n").findIndex((row) => row[30] === "#"),
    1,
  );

  const statics = addressOf("__sheap", elf) - RAM_START;
  const stack = RAM_START + 20 * 1024 - lowest;
  t.diagnostic(
    `${sizeOf(elf).flash} bytes of flash, ${statics} of statics and ${stack} of stack`,
  );
  assert.ok(statics + stack < 20 * 1024);
});
