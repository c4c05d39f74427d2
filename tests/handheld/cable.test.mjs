// Two handhelds on a cable, on emulated time.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Board } from "../../firmware-demo/rig/board.mjs";
import { Cable } from "../../firmware-demo/rig/cable.mjs";
import { Keyboard } from "../../firmware-demo/rig/keyboard.mjs";
import { decode, find, GREEN, RED } from "./helpers.mjs";

function join(...seeds) {
  const [cable, logs] = [
    new Cable(...seeds.map((seed) => new Board({ seed }))),
    [[], []],
  ];
  const rig = {
    cable,
    run(time) {
      for (
        const end = cable.now + time;
        cable.now < end;
        cable.boards.forEach((board, side) => logs[side].push(board.takeLog()))
      )
        cable.run(cable.now + 10);
    },
    /** As on a busy PC: each chip manages 30,000 instructions in 20 ms, and the rest of its time is skipped. */
    crawl(time) {
      for (const end = cable.now + time; cable.now < end;) {
        const target = cable.now + 20;
        cable.skip(target - 10);
        cable.run(target, 30_000);
        cable.skip(target);
        cable.boards.forEach((board, side) => logs[side].push(board.takeLog()));
      }
    },
    hold(side, key, time) {
      cable.boards[side].hold(key);
      rig.run(time);
      cable.boards[side].hold(key, false);
    },
    /** What one side has logged since the last call. */
    said: (side) => decode(Buffer.concat(logs[side].splice(0))),
    /** Each ship's id and place, once both sides have the same. */
    ships() {
      rig.run(1200);
      for (const side of [0, 1]) rig.hold(side, "stick", 60);
      const [ours, theirs] = [0, 1].map((side) => {
        const said = decode(Buffer.concat(logs[side])).split("counts").at(-1);
        return [...said.matchAll(/ship id=(\d+) x=(\S+) y=(\S+)/g)]
          .map((match) => match.slice(1).map(Number))
          .toSorted(([a], [b]) => a - b);
      });
      assert.deepEqual([ours.length, theirs.length], [2, 2]);
      ours
        .flat()
        .forEach((number, at) =>
          assert.ok(
            Math.abs(number - theirs.flat()[at]) < 0.006,
            `${ours} ${theirs}`,
          ),
        );
      return ours;
    },
    /** Both can move their own ship, and both see that. */
    assertPlaying(key) {
      const before = rig.ships();
      cable.boards[0].hold(key);
      rig.hold(1, key, 250);
      cable.boards[0].hold(key, false);
      const after = rig.ships();
      assert.ok(
        after.every(
          ([id, , y], at) =>
            id === before[at][0] && Math.abs(y - before[at][2]) > 0.5,
        ),
        `${before} ${after}`,
      );
      return after;
    },
  };
  return rig;
}

const roles = (said) =>
  said.map((it) => [...it.matchAll(/place Cable\((\w+)/g)].at(-1)?.[1]);

test("twins that start together agree on a host, play through noise, and resume after a pulled cable", () => {
  const rig = join(5, 5);
  // Their noise is the same too. Only their clocks differ, by a little.
  rig.run(10);
  rig.cable.put(1, new Board({ seed: 5 }));
  rig.run(1000);
  let count = 0;
  rig.cable.disturb = (bytes) =>
    bytes.map((byte) => (++count % 211 === 0 ? byte ^ 16 : byte));
  rig.run(2000);
  assert.deepEqual(roles([rig.said(0), rig.said(1)]).toSorted(), [
    "Guest",
    "Host",
  ]);
  assert.ok(Math.abs(rig.cable.ends[0].uart.baud - 115_200) < 200);
  const before = rig.assertPlaying("up");
  assert.match(rig.said(0), /damaged=[1-9]/);

  rig.cable.disturb = (bytes) => bytes;
  for (const outage of [1500, 12_000]) {
    rig.cable.isPlugged = false;
    rig.run(outage);
    for (const board of rig.cable.boards)
      assert.ok(
        find(board, RED, [100, 120]).count > 100 && !find(board, GREEN),
        "link lost",
      );
    rig.cable.isPlugged = true;
    rig.run(500);
    assert.deepEqual(rig.ships(), before);
  }
  rig.assertPlaying("down");
  assert.deepEqual(
    rig.cable.ends.map(({ uart }) => uart.overruns),
    [0, 0],
  );
  assert.doesNotMatch(rig.said(0) + rig.said(1), /ERROR|place/);
});

test("a restart of the guest keeps the match, and one of the host begins another", () => {
  const rig = join(1, 2);
  rig.run(1500);
  const host = roles([rig.said(0), rig.said(1)]).indexOf("Host");
  const before = rig.assertPlaying("up");
  rig.cable.put(1 - host, new Board({ seed: 3 }));
  rig.run(1000);
  assert.deepEqual(rig.ships(), before);

  // The new number is lower than the guest's for one of these, and higher for the other.
  for (const seed of [4, 7]) {
    rig.cable.put(
      roles([rig.said(0), rig.said(1)]).indexOf("Guest") === 0 ? 1 : 0,
      new Board({ seed }),
    );
    rig.run(1500);
    rig.assertPlaying("up");
  }
});

test("on a slow chip, a link that comes back stays", () => {
  const rig = join(1, 2);
  rig.run(1500);
  for (const outage of [6000, 6300]) {
    rig.cable.isPlugged = false;
    rig.crawl(outage);
    for (const side of [0, 1]) assert.match(rig.said(side), /state LinkLost/);
    rig.cable.isPlugged = true;
    rig.crawl(8000);
    for (const side of [0, 1])
      assert.deepEqual(rig.said(side).match(/state \w+/g), ["state Online"]);
  }
});

test("a stopped emulator trips no watchdog, and loses no tap", () => {
  const rig = join(1, 2);
  rig.run(1500);
  const keyboard = new Keyboard(rig.cable.boards[0]);
  for (let tap = 0; tap < 3; tap++) {
    keyboard.set("stick", true);
    keyboard.set("stick", false);
  }
  rig.cable.skip(rig.cable.now + 5000);
  rig.crawl(3000);
  assert.equal(rig.said(0).match(/counts presses/g).length, 3);
});
