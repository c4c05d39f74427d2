// The two examples' pages on their bad days. SCREENSHOTS names a folder for pictures of them on a phone.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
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
      says(page, "notice", "The server is gone"),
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

    await page.setViewportSize({ width: 844, height: 390 });
    for (const part of await page
      .locator("main > canvas, #touch [data-name]")
      .all()) {
      const { x, y, width, height } = await part.boundingBox();
      assert.ok(x >= 0 && y >= 0 && x + width <= 844 && y + height <= 390);
    }
    if (process.env.SCREENSHOTS)
      await page.screenshot({
        path: `${process.env.SCREENSHOTS}/${game}-wide.png`,
      });
    await page.setViewportSize({ width: 390, height: 844 });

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

test("the arena: both buttons, a clicked setting, a hidden tab, a pause and a restart", async (t) => {
  const file = join(mkdtempSync(join(tmpdir(), "arena-")), "match.save");
  const options = ["--udp-port", "0", "--bots", "0", "--save", file];
  const [{ url, server }, open] = await Promise.all([
    startExample(t, "web", ...options),
    startBrowser(t),
  ]);
  const page = await open(url, { width: 1366, height: 768 });
  await says(page, "status", "Push the ball into the red goal");
  await expose(page);
  const presses = () => page.evaluate(() => globalThis.client.stats().presses);
  const whenPresses = (count) =>
    page.waitForFunction(
      (it) => globalThis.client.stats().presses === it,
      count,
    );

  await page.mouse.move(400, 300);
  await page.mouse.down({ button: "right" });
  await whenPresses(1);
  await page.mouse.down();
  await whenPresses(2);
  await page.mouse.up({ button: "right" });
  await page.mouse.up();

  await page.click("#ghost");
  await page.waitForFunction(() => document.activeElement === document.body);
  await page.keyboard.press("Space");
  await whenPresses(3);
  assert.deepEqual(
    [await page.isChecked("#ghost"), await presses()],
    [false, 3],
  );

  await page.keyboard.press("KeyP");
  await says(page, "notice", "Paused");
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/paused.png` });
  const mine = () =>
    page.evaluate(() => JSON.stringify(globalThis.client.mine("ship")));
  await page.waitForFunction(() => globalThis.client.mine("ship").length === 1);
  const [{ id }] = JSON.parse(await mine());
  server.kill();
  await Promise.all([
    once(server, "exit"),
    says(page, "notice", "The server is gone"),
  ]);
  await Promise.all([
    startExample(t, "web", ...options, "--port", new URL(url).port),
    page.waitForFunction(
      () => globalThis.client.events.some(({ type }) => type === "connected"),
      null,
      { timeout: 60_000 },
    ),
  ]);
  await says(page, "notice", "Paused");
  await page.waitForFunction(() => globalThis.client.view("ship").length === 1);
  assert.equal(JSON.parse(await mine())[0].id, id);
  await page.keyboard.press("KeyP");

  // A headless browser hides no tab, so this does to the page what hiding does.
  const tick = await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    globalThis.requestAnimationFrame = () => 0;
    return globalThis.client.world.tick;
  });
  await page.waitForFunction(
    (it) => globalThis.client.world.tick > it + 60,
    tick,
    { polling: 100 },
  );
});

test("football says that it needs WebGL", async (t) => {
  const [{ url }, open] = await Promise.all([
    startExample(t, "football", "--bots", "0"),
    startBrowser(t),
  ]);
  const page = await open("about:blank");
  page.removeAllListeners("pageerror");
  await page.addInitScript(
    () => (HTMLCanvasElement.prototype.getContext = () => null),
  );
  await page.goto(url);
  await says(page, "notice", "needs WebGL");
});
