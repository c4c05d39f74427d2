// Prints the docs' figures for datagrams in Chromium. Set CHROMIUM to a browser's path.
import { setTimeout as sleep } from "node:timers/promises";

import { openPage, SPEED, startMatch, uses } from "./match.mjs";

const [LINK, SECONDS] = [{ rtt: 100, jitter: 20, loss: 0.05 }, 60];
const endings = [];
const t = { after: (end) => endings.push(end) };
const match = await startMatch(t, LINK);
const page = await openPage(t, match);
await uses(page, true);
// The join was over a socket with no delay, which the client takes some seconds to forget.
await sleep(15_000);
await page.evaluate(() => {
  const { client, datagrams } = globalThis;
  const [frames, update] = [(globalThis.film = []), client.update.bind(client)];
  client.update = (input, now = performance.now()) => {
    update(input, now);
    frames.push({
      at: performance.timeOrigin + now,
      x: client.view("mover")[0].x,
      isInUse: datagrams.isInUse,
    });
  };
});
await sleep(1000 * SECONDS);
const frames = await page.evaluate(() => globalThis.film);
const delays = frames.map(
  ({ at, x }) =>
    match.server.time(at - performance.timeOrigin) -
    (1000 * x) / SPEED -
    LINK.rtt / 2,
);
const hitches = frames.slice(1).filter(({ at, x }, n) => {
  const due = (SPEED * (at - frames[n].at)) / 1000;
  return Math.abs(x - frames[n].x - due) > due / 2 + 0.01;
});
const percent = (some) =>
  `${((100 * some.length) / frames.length).toFixed(2)}%`;
console.log(
  `${frames.length} frames, ${percent(frames.filter((it) => it.isInUse))} on datagrams`,
);
console.log(
  `${(delays.reduce((sum, it) => sum + it) / delays.length).toFixed(1)} ms behind the link, hitches in ${percent(hitches)}`,
);
for (const end of endings.toReversed()) await end();
