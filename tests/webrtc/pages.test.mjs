// The two examples' pages on their bad days. SCREENSHOTS names a folder for pictures of them on a phone.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { startBrowser, startExample } from "../node/helpers.mjs";

const GAMES = {
  web: {
    kind: "ship",
    options: ["--udp-port", "0"],
    buttons: ["fire", "beam", "dash"],
  },
  football: { kind: "player", options: [], buttons: ["jump", "kick"] },
};
const SMALL = { width: 500, height: 300 };

const says = (page, id, text) =>
  page.waitForFunction(
    ([name, wanted]) =>
      document.getElementById(name).textContent.includes(wanted),
    [id, text],
    { timeout: 60_000, polling: 100 },
  );
const expose = (page) =>
  page.evaluate(
    async () => void (globalThis.client = (await import("/page.js")).client),
  );

for (const [game, { kind, options, buttons }] of Object.entries(GAMES)) {
  test(`${game}: the page says that the server is gone, plays on when it is back, and switches transports`, async (t) => {
    const [{ url, server }, open] = await Promise.all([
      startExample(t, game, ...options, "--bots", "0"),
      startBrowser(t),
    ]);
    const page = await open(url, SMALL);
    await says(page, "transport", "WebRTC");
    await page.uncheck("#datagrams");
    await says(page, "transport", "WebSocket");
    await page.check("#datagrams");
    server.kill();
    await Promise.all([
      once(server, "exit"),
      says(page, "status", "The server is gone"),
    ]);
    await startExample(
      t,
      game,
      ...options,
      "--bots",
      "0",
      "--port",
      new URL(url).port,
    );
    await expose(page);
    await page.waitForFunction(
      () => globalThis.client.events.some(({ type }) => type === "connected"),
      null,
      { timeout: 60_000 },
    );
    await says(page, "status", "You are");
    await says(page, "transport", "WebRTC");
  });

  test(`${game}: the page says that the match is full, and gets in when a seat is free`, async (t) => {
    const [{ url }, open] = await Promise.all([
      startExample(t, game, ...options, "--bots", "7"),
      startBrowser(t),
    ]);
    const first = await open(url, SMALL);
    await says(first, "status", "You are");
    const second = await open(url, SMALL);
    await says(second, "status", "The match is full");
    await first.close();
    await says(second, "status", "You are");
  });

  test(`${game}: on a phone all fits, and touch steers and presses`, async (t) => {
    const [{ url }, open] = await Promise.all([
      startExample(t, game, ...options, "--bots", "0"),
      startBrowser(t),
    ]);
    const page = await open(
      url,
      { width: 390, height: 844 },
      { hasTouch: true, isMobile: true },
    );
    await says(page, "status", "You are");
    await expose(page);
    await page.waitForFunction(
      (name) => globalThis.client.mine(name).length > 0,
      kind,
    );
    for (const part of await page
      .locator("main > canvas, #touch [data-name], #status")
      .all()) {
      const { x, y, width, height } = await part.boundingBox();
      assert.ok(x >= 0 && x + width <= 390 && y + height <= 844);
    }
    assert.equal(
      await page.evaluate(() => document.documentElement.scrollWidth),
      390,
    );

    const touch = await page.context().newCDPSession(page);
    const tops = await Promise.all(
      (await page.locator("#touch div").all()).map((stick) =>
        stick.boundingBox(),
      ),
    );
    const place = await page.evaluate(
      (name) => ({ ...globalThis.client.mine(name)[0].pos }),
      kind,
    );
    await page.evaluate(() => {
      const update = globalThis.client.update.bind(globalThis.client);
      globalThis.client.update = (input) => update((globalThis.input = input));
    });
    await touch.send("Input.dispatchTouchEvent", {
      type: "touchStart",
      touchPoints: tops.map(({ x, y, width }, id) => ({
        x: x + width / 2,
        y: y + 10,
        id,
      })),
    });
    await page.waitForFunction(
      ([name, from]) => {
        const [{ pos }] = globalThis.client.mine(name);
        return name === "ship"
          ? pos.y > from.y + 0.5 &&
              Math.abs(globalThis.input.aim - Math.PI / 2) < 0.05
          : pos.z < from.z - 0.5;
      },
      [kind, place],
    );
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${game}.png` });
    await touch.send("Input.dispatchTouchEvent", {
      type: "touchEnd",
      touchPoints: [],
    });
    for (const name of buttons) {
      const { x, y } = await page.getByRole("button", { name }).boundingBox();
      await touch.send("Input.dispatchTouchEvent", {
        type: "touchStart",
        touchPoints: [{ x: x + 40, y: y + 20 }],
      });
      await page.waitForFunction((field) => globalThis.input[field], name);
      await touch.send("Input.dispatchTouchEvent", {
        type: "touchEnd",
        touchPoints: [],
      });
      await page.waitForFunction((field) => !globalThis.input[field], name);
    }
  });
}
