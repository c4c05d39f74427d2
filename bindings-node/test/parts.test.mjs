import assert from "node:assert/strict";
import { test } from "node:test";

import * as ft from "foretick";

const near = (actual, expected) =>
  assert.ok(
    Math.abs(actual - expected) < 0.002,
    `${actual} is not ${expected}`,
  );

test("send times and the round trip", () => {
  const [times, rtt] = [new ft.SendTimes(), new ft.Rtt()];
  times.sent(65_537, 5);
  assert.deepEqual(
    [times.acknowledge(1, 105), times.acknowledge(1, 105), rtt.smoothed],
    [100, undefined, undefined],
  );
  rtt.sample(100, 0, 0);
  rtt.sample(230, 30, 0);
  assert.deepEqual(
    [rtt.smoothed, rtt.deviation, rtt.minimum],
    [112.5, 62.5, 100],
  );
  const fromZero = new ft.Rtt({ startAtZero: true });
  for (const expected of [4.125, 7.734375, 10.892578, 13.656006]) {
    fromZero.sample(33);
    near(fromZero.smoothed, expected);
  }
  assert.throws(() => new ft.Rtt({ gain: 2 }), ft.InvalidValueError);
});

test("the fixed step", () => {
  const clock = new ft.FixedStep(50, { maxTicks: 3 });
  assert.deepEqual(
    [
      clock.advance(45),
      clock.fraction,
      clock.untilNext,
      clock.advance(100),
      clock.dropped,
    ],
    [2, 0.25, 15, 3, 2],
  );
});

test("the input ring and the reconciler", () => {
  const [ring, player] = [
    new ft.InputRing(3),
    new ft.Reconciler(
      0,
      (x, dx) => x + dx,
      (a, b) => a === b,
    ),
  ];
  for (const tick of [1, 2, 3, 4]) {
    ring.push(tick, `input ${tick}`);
    player.predict(tick, 1);
  }
  ring.acknowledge(2);
  assert.deepEqual(
    [ring.unacknowledged(), ring.overwritten],
    [
      [
        [3, "input 3"],
        [4, "input 4"],
      ],
      1,
    ],
  );
  assert.deepEqual(
    [
      [1, 1],
      [2, 10],
      [1, 0],
      [3, 11],
    ].map(([tick, x]) => player.reconcile(tick, x)),
    ["agreed", "replayed", "stale", "agreed"],
  );
  assert.deepEqual([player.state, player.unacknowledged()], [12, [[4, 1]]]);
});

test("offsets and chasing", () => {
  const offset = new ft.CorrectionOffset("vec2", {
    decay: "linear",
    time: 500,
  });
  offset.correct({ x: 10, y: 0 }, { x: 12, y: 0 });
  offset.advance(250);
  assert.deepEqual(offset.apply({ x: 12, y: 1 }), { x: 11, y: 1 });
  assert.equal(ft.interpTo("real", 0, 8, 25, 10), 2);
  near(ft.chase("angle", 3.1, -3.1, 10, 10), 3.1079);
  near(
    ft.interpTo(
      "quat",
      { x: 0, y: 0, z: 0, w: 1 },
      { x: 0, y: 0, z: -1, w: -1 },
      50,
      10,
    ).z,
    Math.sin(Math.PI / 8),
  );
  assert.equal(ft.lead("real", 0, 1, 20, undefined, 16, 0), 2);
});

test("target interpolators, alone and in a batch larger than one call carries", () => {
  const one = new ft.TargetInterpolator("real", 0, {
    mode: "extrapolate",
    window: 500,
  });
  one.setTarget(4, 2);
  assert.deepEqual([one.advance(250), one.advance(750)], [2, 5]);
  const [batch, out] = [
    new ft.TargetBatch("vec2", 5000, { x: 0, y: 0 }),
    new Float32Array(10_000),
  ];
  batch.setTarget(4999, { x: 2, y: 4 });
  batch.advance(50, out);
  assert.deepEqual([...out.subarray(9997)], [0, 1, 2]);
});

test("the snapshot buffer and the playout clock", () => {
  const [buffer, playout] = [
    new ft.SnapshotBuffer("real", 100),
    new ft.Playout(50, { maxExtrapolation: 0 }),
  ];
  assert.equal(buffer.draw(0), undefined);
  buffer.push(100, 1, 140);
  buffer.push(0, 0, 145);
  assert.deepEqual([buffer.sample(25), buffer.sample(150)], [0.25, 1.5]);
  playout.observe(1000, 7030);
  assert.equal(playout.advance(7040), 960);
});

test("the simulated link follows a profile or a trace", () => {
  const [link, arrivals] = [
    new ft.Link({
      trace: [
        [0, 40],
        [100, null],
        [200, 80],
      ],
    }),
    [],
  ];
  for (const now of [0, 100, 200]) link.send(Uint8Array.of(now), now);
  link.setProfile("clean");
  link.send(Uint8Array.of(9), 300);
  link.deliver(([byte], arrival) => arrivals.push([byte, arrival]), 1000);
  assert.deepEqual(
    [arrivals, link.stats().lost],
    [
      [
        [0, 20],
        [200, 240],
        [9, 330],
      ],
      1,
    ],
  );
  assert.throws(
    () => link.setProfile({ loss: 5 }),
    /loss must be a share from 0 to 1/,
  );
});
