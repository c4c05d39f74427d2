// The UF2 on emulated time.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { built } from "../../firmware-demo/rig/image.mjs";
import { Lcd } from "../../firmware-demo/rig/lcd.mjs";
import {
  find,
  frame,
  GREEN,
  online,
  powerOn,
  RED,
  YELLOW,
} from "./helpers.mjs";

test("the screen decoder honours MADCTL and inversion", () => {
  const corner = (madctl, inversion) => {
    const lcd = Object.assign(new Lcd(), { isLit: true });
    for (const [command, ...data] of [
      [0x11],
      [0x29],
      [inversion],
      [0x36, madctl],
      [0x2a, 0, 100, 0, 100],
      [0x2b, 0, 90, 0, 90],
      [0x2c, 0xf8, 0],
    ]) {
      lcd.command(command);
      data.forEach((byte) => lcd.data(byte));
    }
    return [RED, [0, 0, 255], [0, 255, 255]]
      .map((colour) => find({ lcd }, colour, [0, 240]))
      .map((at) => at && [at.x, at.y]);
  };
  assert.deepEqual(corner(0x70, 0x21), [[100, 90], undefined, undefined]);
  assert.deepEqual(corner(0x00, 0x21), [[90, 139], undefined, undefined]);
  assert.deepEqual(corner(0xa8, 0x21), [undefined, [219, 149], undefined]);
  assert.deepEqual(corner(0x70, 0x20), [undefined, undefined, [100, 90]]);
});

test("the chip, which draws with micromath, simulates the same bits as wasm and the PC, which do not", async () => {
  const rig = powerOn("y");
  while (!rig.log().includes("self-test") && rig.board.now < 30_000)
    rig.run(500);
  const { instance } = await WebAssembly.instantiate(
    readFileSync(built("wasm32-unknown-unknown/debug/self_test_wasm.wasm")),
  );
  const pc = execFileSync(built("debug/arena"), ["self-test"], {
    encoding: "utf8",
  }).trim();
  assert.match(rig.log(), new RegExp(`self-test hash=${pc}`));
  assert.equal(instance.exports.self_test() >>> 0, Number.parseInt(pc, 16));
});

test('with no link it plays a bot on its own server, and a bridge that has no server shows "connecting"', () => {
  const rig = powerOn();
  rig.run(1500);
  const look = () =>
    [GREEN, [0, 178, 255]].map((colour) => find(rig.board, colour, [50, 190]));
  const before = rig.board.lcd.pixels();
  const [own] = look();
  rig.run(700);
  assert.notDeepEqual(rig.board.lcd.pixels(), before, "the bot moves");
  rig.tap("up", 300);
  assert.ok(look()[0].y < own.y - 8);

  rig.board.write(frame(new Uint8Array()));
  rig.run(300);
  assert.ok(
    find(rig.board, YELLOW, [100, 120]).count > 100 && !find(rig.board, GREEN),
  );
  rig.run(16_000);
  assert.match(rig.log(), /state Connecting\n(.*\n)*.*state Solo/);
  assert.ok(find(rig.board, GREEN));
  assert.doesNotMatch(rig.log(), /ERROR/);
});

test("the ship answers within a round trip, but only with prediction on", () => {
  const rig = online({ rtt: 150 });
  const answer = () => {
    const [{ y }, start] = [find(rig.board, GREEN), rig.board.now];
    rig.board.hold("up");
    while (!(find(rig.board, GREEN).y < y) && rig.board.now < start + 1000)
      rig.run(5);
    const waited = rig.board.now - start;
    rig.board.hold("up", false);
    rig.run(1500);
    return waited;
  };
  assert.ok(answer() < 150);
  rig.tap("y", 300);
  const without = answer();
  assert.ok(without > 150 && without < 500 && find(rig.board, RED, [220, 240]));
});

test("a key that is held while the work-around for USB borrows its pin is one press", () => {
  const rig = powerOn();
  rig.run(1500);
  rig.board.hold("a");
  rig.run(100);
  let wasBorrowed = false;
  rig.board.mcu.usbCtrl.resetDevice();
  rig.each = () =>
    (wasBorrowed ||= rig.board.mcu.gpio[15].functionSelect === 8);
  rig.run(200);
  rig.tap("stick");
  assert.ok(wasBorrowed);
  assert.match(rig.log(), /presses=1 /);
});

test("a bouncing button is one press", () => {
  const rig = online("perfect");
  for (const isDown of [true, false, true, false]) {
    for (let bounce = 0; bounce < 7; bounce++) {
      rig.board.hold("a", isDown === (bounce % 2 === 0));
      rig.run(1);
    }
    rig.run(100);
  }
  assert.equal(rig.presses(), 2);
});

test("noise, half a frame, a host that does not read and a pulled cable are all got over", () => {
  const rig = online("clean");
  const moves = (key) => {
    const { y } = find(rig.board, GREEN);
    rig.tap(key, 300);
    return Math.abs(find(rig.board, GREEN).y - y) > 8;
  };
  rig.board.write(Array.from({ length: 3000 }, (_, n) => (n * n * 31) % 251));
  rig.board.write(frame(Uint8Array.of(1, 2, 3, 4, 5, 6)).slice(0, 5));
  rig.board.isHostReading = false;
  rig.run(2500);
  rig.tap("a");
  rig.board.isHostReading = true;
  rig.run(1000);
  assert.ok(moves("up"));
  rig.tap("stick");
  assert.match(rig.log(), /damaged=[1-9]\d* unsent=[1-9]/);
  assert.equal(rig.presses(), 1);

  for (const outage of [2000, 12_000]) {
    rig.isPlugged = false;
    rig.run(outage);
    assert.ok(
      find(rig.board, RED, [100, 120]).count > 100 && !find(rig.board, GREEN),
      "link lost",
    );
    rig.isPlugged = true;
    rig.run(2000);
    assert.ok(moves("up"), `after ${outage} ms`);
  }
});
