// Plays the 3D game in Chromium. SCREENSHOT names a file for a picture of it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { PNG } from "pngjs";

import { startBrowser, startExample } from "../node/helpers.mjs";

test("a player runs, rides the platform and switches the prediction of others, while bots score", async (t) => {
  const [{ url }, open] = await Promise.all([
    startExample(t, "football", "--bots", "1"),
    startBrowser(t),
  ]);
  const page = await open(url, { width: 1000, height: 560 });
  page.setDefaultTimeout(120_000);
  await page.evaluate(
    async () => (globalThis.client = (await import("/page.js")).client),
  );
  await page.waitForFunction(
    () => globalThis.client.view("player").length === 2,
  );
  const hasRoles = (roles) =>
    globalThis.client
      .view("player")
      .map((it) => globalThis.client.world.role(it))
      .sort()
      .join() === roles;
  await page.waitForFunction(hasRoles, "predicted,predicted");
  await page.uncheck("#others");
  await page.waitForFunction(hasRoles, "predicted,remote");
  await page.check("#others");
  await page.waitForFunction(hasRoles, "predicted,predicted");

  // It steers by the keys towards the platform, until it stands on that.
  await page.waitForFunction(() => {
    const { client } = globalThis;
    const [[me], [platform]] = [client.mine("player"), client.view("platform")];
    const isAboard =
      client.world.parent(me) === platform.id &&
      Math.hypot(platform.pos.x - me.pos.x, platform.pos.z - me.pos.z) < 1;
    const [x, z] = isAboard
      ? [0, 0]
      : [platform.pos.x - me.pos.x, platform.pos.z - me.pos.z];
    for (const [code, isDown] of [
      ["KeyD", x > 0.4],
      ["KeyA", x < -0.4],
      ["KeyS", z > 0.4],
      ["KeyW", z < -0.4],
    ]) {
      dispatchEvent(new KeyboardEvent(isDown ? "keydown" : "keyup", { code }));
    }
    return isAboard;
  });
  await page.waitForFunction(() =>
    /[1-9]/.test(document.getElementById("score").textContent),
  );
  const { data } = PNG.sync.read(
    await page.screenshot({
      path: process.env.SCREENSHOT,
      // A goal's banner may lie over the platform.
      style: "#notice { display: none }",
      clip: process.env.SCREENSHOT
        ? undefined
        : await page.locator("#pitch").boundingBox(),
    }),
  );
  const count = (isIt) =>
    new Uint32Array(data.buffer, data.byteOffset, data.length / 4).filter(
      (pixel) => isIt(pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255),
    ).length;
  assert.ok(
    count((r, g, b) => g > 150 && r < 0.6 * g && b < 0.8 * g) > 50,
    "the own player is drawn",
  );
  assert.ok(
    count((r, g, b) => b > 200 && r > g && g < 140) > 500,
    "so is the platform",
  );
});
