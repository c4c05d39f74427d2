// foretick beside Colyseus and geckos, on simulated time: `npm run compare`.
// It prints the tables of docs/reference/performance.md, and with a file name as argument draws its chart.
import { writeFileSync } from "node:fs";

import * as ft from "../../bindings-node/dist/node.js";
import { chart } from "./chart.mjs";
import {
  clock,
  colyseus,
  foretick,
  geckos,
  RATE,
  stopwatch,
} from "./contestants.mjs";

const [TICK, TICKS, SETTLED, SEEDS] = [1000 / RATE, 1800, 150, [1, 2, 3, 4, 5]];
const LINKS = { clean: 60, lossy: 100, bursty: 150 };
/** Point 0 moves this far each tick, so where it is drawn tells which moment is shown. */
const PACE = 0.1;

/** A frame of places for each tick: points that run at `speed`, and turn at `grip` to a new heading every `hold` ticks or so. */
function paths(count, seed, { speed, grip, hold }) {
  let state = seed * 7919;
  const random = () =>
    (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const frames = Array.from({ length: TICKS }, (_, tick) =>
    new Float64Array(3 * count).fill(tick * PACE, 0, 1),
  );
  for (let at = 3; at < 3 * count; at += 3) {
    let [x, y, vx, vy, heading] = [
      100 * random() - 50,
      100 * random() - 50,
      0,
      0,
      7 * random(),
    ];
    for (const frame of frames) {
      if (random() * hold < 1)
        heading =
          Math.hypot(x, y) > 80 ? Math.atan2(-y, -x) : 2 * Math.PI * random();
      const [ax, ay] = [
        speed * Math.cos(heading) - vx,
        speed * Math.sin(heading) - vy,
      ];
      const share = Math.min(1, grip / RATE / Math.hypot(ax, ay));
      [vx, vy] = [vx + ax * share, vy + ay * share];
      [x, y] = [x + vx / RATE, y + vy / RATE];
      frame.set([x, y, Math.sin(x / 10)], at);
    }
  }
  return frames;
}

/** One direction. A stream delivers in order, and a lost packet a round trip late, which is the best that TCP does. */
function route(name, seed, isStream) {
  const [link, queue] = [new ft.Link(name, seed), []];
  const send = (bytes) => {
    let arrival = isStream() ? clock.now + 1.5 * LINKS[name] : undefined;
    link.send(new Uint8Array(1), clock.now);
    link.deliver((_, at) => (arrival = at), 1e12);
    if (arrival !== undefined)
      queue.push({
        bytes,
        arrival: isStream()
          ? Math.max(arrival, queue.at(-1)?.arrival ?? 0)
          : arrival,
      });
    queue.sort((a, b) => a.arrival - b.arrival);
  };
  return { send, queue };
}

function play(library, frames, link, seed, delay) {
  const [count, outbox] = [frames[0].length / 3, []];
  const [up, down] = [0, 100].map((offset) =>
    route(link, seed + offset, () => side.isStream),
  );
  const post = (way) => (bytes) => outbox.push([way, bytes]);
  const side = library({
    count,
    delay,
    rtt: LINKS[link],
    toClient: post(down),
    toServer: post(up),
  });
  const sums = {
    bytes: 0,
    server: 0,
    client: 0,
    delay: 0,
    frames: 0,
    moving: 0,
    hitches: 0,
  };
  const act = (now, whose, call) => {
    clock.now = now;
    const began = stopwatch();
    call();
    if (now >= SETTLED * TICK) sums[whose] += stopwatch() - began;
    for (const [way, bytes] of outbox.splice(0)) {
      if (way === down) sums.bytes += bytes.length;
      way.send(bytes);
    }
  };
  const truth = (tick, at) => {
    const whole = Math.min(Math.max(0, Math.floor(tick)), TICKS - 2);
    return (
      frames[whole][at] +
      (tick - whole) * (frames[whole + 1][at] - frames[whole][at])
    );
  };

  const [drawn, before] = [0, 0].map(() => new Float64Array(3 * count));
  for (let half = 0; half < 2 * TICKS; half++) {
    const now = (half * TICK) / 2 + (half > 0 ? 0.01 : 0);
    for (const [{ queue }, whose, take] of [
      [up, "server", side.atServer],
      [down, "client", side.atClient],
    ]) {
      while (queue[0]?.arrival <= now)
        act(queue[0].arrival, whose, () =>
          take(queue[0].bytes, queue.shift().arrival),
        );
    }
    if (half % 2 === 0) act(now, "server", () => side.serve(frames[half / 2]));
    before.set(drawn);
    act(now, "client", () => side.draw(drawn));
    if (half < 2 * SETTLED) continue;
    const shown = drawn[0] / PACE;
    [sums.delay, sums.frames] = [
      sums.delay + now - shown * TICK - LINKS[link] / 2,
      sums.frames + 1,
    ];
    for (let at = 3; at < Math.min(drawn.length, 48); at += 3) {
      const [dx, dy] = [at, at + 1].map(
        (axis) => truth(shown, axis) - truth(shown - 0.5, axis),
      );
      if (Math.hypot(dx, dy) < 1.5 / 60) continue;
      sums.moving += 1;
      if (
        Math.hypot(
          drawn[at] - before[at] - dx,
          drawn[at + 1] - before[at + 1] - dy,
        ) >
        Math.hypot(dx, dy) / 2 + 0.01
      )
        sums.hitches += 1;
    }
  }
  const perTick = (time) => (1000 * time) / (TICKS - SETTLED);
  return {
    delay: sums.delay / sums.frames,
    hitches: (100 * sums.hitches) / sums.moving,
    bytes: sums.bytes / TICKS,
    server: perTick(sums.server),
    client: perTick(sums.client),
  };
}

const mean = (runs, figure) =>
  runs.reduce((sum, run) => sum + run[figure], 0) / runs.length;
const median = (runs, figure) =>
  runs.map((run) => run[figure]).toSorted((a, b) => a - b)[runs.length >> 1];
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

const dodging = SEEDS.map((seed) =>
  paths(16, seed, { speed: 7, grip: 40, hold: 21 }),
);
const entrants = [
  ["foretick", foretick],
  ["Colyseus", colyseus],
  ["Colyseus at 35 ms", colyseus, 35],
  ["geckos", geckos],
  ["geckos at 35 ms", geckos, 35],
];
row("Delay / hitches", ...Object.keys(LINKS));
row("---", "---", "---", "---");
const feel = entrants.map(([name, library, delay]) => {
  const runs = Object.keys(LINKS).map((link) =>
    SEEDS.map((seed, n) => play(library, dodging[n], link, seed, delay)),
  );
  const figures = runs.map((some) => ({
    delay: mean(some, "delay"),
    hitches: mean(some, "hitches"),
  }));
  row(
    name,
    ...figures.map(
      (it) => `${it.delay.toFixed(0)} ms / ${it.hitches.toFixed(1)}%`,
    ),
  );
  return { name, figures };
});
if (process.argv[2])
  writeFileSync(process.argv[2], chart(Object.keys(LINKS), feel));

console.log();
row(
  "Movers",
  "Library",
  "Bytes a tick",
  "Server µs a tick",
  "Client µs a tick",
);
row("---", "---", "---", "---", "---");
for (const count of [16, 100, 1000]) {
  const frames = paths(count, 1, { speed: 5, grip: 10, hold: 75 });
  for (const [name, library] of entrants.filter(([, , delay]) => !delay)) {
    const runs = SEEDS.slice(count > 100 ? 2 : 0).map((seed) =>
      play(library, frames, "clean", seed),
    );
    row(
      count,
      name,
      ...["bytes", "server", "client"].map((figure) =>
        median(runs, figure).toFixed(0),
      ),
    );
  }
}
