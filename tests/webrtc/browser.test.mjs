import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../../bindings-node/test/game.mjs";
import { openPage, startMatch, uses } from "./match.mjs";

test("a page moves to datagrams, falls back, comes back and resumes its seat, and nothing is lost", async (t) => {
  const match = await startMatch(t, { rtt: 100, jitter: 20, loss: 0.05 });
  const { server, udp, tcp, heard, left } = match;
  udp.isBlocked = true;
  const page = await openPage(t, match);
  await uses(page, false);
  const [ship] = server.world.all("ship");

  // Throughout, both sides send numbered messages, and the player fires.
  await page.evaluate(() => {
    let frame = 0;
    globalThis.sent = 0;
    globalThis.onFrame = () => {
      globalThis.input = { fire: ++frame % 10 === 0 };
      if (globalThis.input.fire)
        globalThis.client.send("note", { number: globalThis.sent++ });
    };
  });
  let told = 0;
  const timer = setInterval(
    () => server.world.send("all", "note", { number: told++ }),
    150,
  );
  t.after(() => clearInterval(timer));
  const playsOn = async (isInUse) => {
    await uses(page, isInUse);
    const count = heard.length;
    await until(() => heard.length > count + 8);
  };

  udp.isBlocked = false;
  await playsOn(true);
  // With the socket silent, only datagrams can carry play.
  tcp.paths[0].isDead = true;
  await playsOn(true);
  tcp.paths[0].isDead = false;
  udp.isBlocked = true;
  await playsOn(false);
  assert.equal(tcp.paths.length, 1);
  udp.move();
  await playsOn(true);
  tcp.cut();
  await until(() => tcp.paths.length === 2);
  await playsOn(true);
  await page.evaluate(() => (globalThis.datagrams.isEnabled = false));
  await playsOn(false);

  clearInterval(timer);
  const sent = await page.evaluate(async () => {
    globalThis.onFrame = () => {};
    await new Promise((done) =>
      requestAnimationFrame(() => requestAnimationFrame(done)),
    );
    return globalThis.sent;
  });
  await until(() => heard.length >= sent && ship.shots >= sent);
  await page.waitForFunction((count) => globalThis.told.length >= count, told);
  const upTo = (length) => Array.from({ length }, (_, number) => number);
  assert.deepEqual(
    [heard, ship.shots, await page.evaluate(() => globalThis.told)],
    [upTo(sent), sent, upTo(told)],
  );

  await page.reload();
  await uses(page, true);
  assert.deepEqual(
    [await page.evaluate(() => globalThis.client.mine("ship")[0].id), left],
    [ship.id, []],
  );
  server.kick(0);
  await page.waitForFunction(
    () => globalThis.client.disconnectReason === "kicked",
  );
});
