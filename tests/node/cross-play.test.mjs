import assert from "node:assert/strict";
import { test } from "node:test";

import { run, startArena, startBrowser } from "./helpers.mjs";

test("the napi and the wasm build send identical packets", () => {
  const [native, wasm] = ["native", "wasm"].map((FORETICK_BACKEND) =>
    run(process.execPath, ["tests/scripted/match.mjs", FORETICK_BACKEND], {
      env: { ...process.env, FORETICK_BACKEND },
    }),
  );
  assert.ok(native.split("\n").length > 3000 && native === wasm);
});

test("the Rust terminal client plays on the Node server", async (t) => {
  const { udp } = await startArena(t, 0);
  const report = JSON.parse(
    run("cargo", [
      "run",
      "--quiet",
      "--locked",
      "--",
      "client",
      udp,
      "--link",
      "clean",
      "--seconds",
      "3",
      "--json",
    ]),
  );
  assert.ok(report.presses_sent > 0 && report.came_to_rest);
  assert.equal(report.rest_error, 0);
});

test("a key moves the own ship before any reply, and another page sees it move", async (t) => {
  const [{ url }, open] = await Promise.all([
    startArena(t, 0),
    startBrowser(t),
  ]);
  const [mover, watcher] = [await open(url), await open(url)];
  for (const page of [mover, watcher]) {
    await page.evaluate(
      async () => (globalThis.client = (await import("/page.js")).client),
    );
    await page.waitForFunction(
      () => globalThis.client.view("ship").length === 2,
    );
  }
  const { id, y } = await mover.evaluate(
    () =>
      globalThis.client
        .mine("ship")
        .map((ship) => ({ id: ship.id, y: ship.pos.y }))[0],
  );
  const hasMoved = ([ship, from]) =>
    globalThis.client.drawn("ship", ship).pos.y > from + 0.2;

  // While nothing leaves the page, no reply to the key can come.
  await mover.evaluate(() => {
    globalThis.send = globalThis.client.transport.send;
    globalThis.client.transport.send = () => {};
  });
  await mover.keyboard.down("KeyW");
  await mover.waitForFunction(hasMoved, [id, y]);
  assert.equal(
    await mover.evaluate(
      (ship) => globalThis.client.confirmed("ship", ship).pos.y,
      id,
    ),
    y,
  );
  assert.equal(await watcher.evaluate(hasMoved, [id, y]), false);

  await mover.evaluate(
    () => (globalThis.client.transport.send = globalThis.send),
  );
  await watcher.waitForFunction(hasMoved, [id, y + 2]);
});
