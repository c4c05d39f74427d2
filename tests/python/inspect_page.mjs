// Drives the pages that test_inspect_page.py has written to the folder in the first argument.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { startBrowser } from "../node/helpers.mjs";

const address = (name) => pathToFileURL(`${process.argv[2]}/${name}.html`).href;
const shoot = (page, name) =>
  process.env.SCREENSHOTS &&
  page.screenshot({
    path: `${process.env.SCREENSHOTS}/${name}.png`,
    fullPage: true,
  });
const current = (page) =>
  page.locator("#corrections [aria-current] td").allTextContents();

test("a client's page", async (t) => {
  const open = await startBrowser(t);
  const page = await open(address("client"), { width: 1366, height: 768 });
  await page.click("#worst");
  assert.equal((await current(page))[4], "9");
  await page.click("#all");
  await page.getByRole("button", { name: "Size" }).press("Enter");
  const sizes = (
    await page.locator("#corrections td:nth-child(5)").allTextContents()
  ).map(Number);
  assert.ok(
    sizes.length > 10 &&
      sizes.every((size, at) => at === 0 || size <= sizes[at - 1]),
  );
  await page.locator("#moment").fill("5");
  assert.ok(Math.abs(parseFloat((await current(page))[0]) - 5) < 1);
  await page.locator("#corrections button").first().press("Enter");
  assert.equal((await current(page))[4], "9");
  await shoot(page, "inspect");

  await page.setViewportSize({ width: 390, height: 844 });
  assert.equal(
    await page.evaluate(() => document.documentElement.scrollWidth),
    390,
  );
  await shoot(page, "inspect-phone");
});

test("a match's page", async (t) => {
  const page = await (await startBrowser(t))("about:blank");
  await page.addInitScript(() => {
    globalThis.labels = [];
    CanvasRenderingContext2D.prototype.fillText = (text) =>
      globalThis.labels.push(text);
  });
  await page.goto(address("match"));
  const label = (name) =>
    page.evaluate(
      (it) => globalThis.labels.findLast((text) => text.startsWith(it)),
      name,
    );
  await page
    .locator("#problems button", { hasText: "player 1" })
    .first()
    .click();
  assert.equal(await page.inputValue("#player"), "1");
  await page.selectOption("#player", "0");
  await page.locator("#moment").fill("10");
  const { players } = JSON.parse(await page.textContent("#data"));
  const kilobits = (8 * players[0].bytes_down) / 20_000;
  assert.ok(
    Math.abs(
      parseFloat((await label("bandwidth")).split(": ")[1]) / kilobits - 1,
    ) < 0.3,
  );
  await page.locator("#moment").fill("25");
  assert.equal(await label("round trip"), "round trip: unknown");
});
