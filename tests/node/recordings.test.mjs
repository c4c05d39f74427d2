import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { buildSync } from "esbuild";
import * as ft from "foretick";

import { root, startArena, startBrowser } from "./helpers.mjs";

const outfile = join(root, "target/arena-rules.mjs");
buildSync({
  entryPoints: [join(root, "bindings-node/examples/web/rules.ts")],
  bundle: true,
  format: "esm",
  external: ["foretick"],
  tsconfigRaw: {},
  outfile,
});
const { schema, step } = await import(outfile);

test("the page's recording plays again in Node with the same frames, and a death starts the kill-cam", async (t) => {
  const [{ url }, open] = await Promise.all([
    startArena(t, 6),
    startBrowser(t),
  ]);
  const page = await open(url);
  await page.evaluate(async () => {
    const { client } = await import("/page.js");
    globalThis.frames_ = [];
    const update = client.update.bind(client);
    // It flies at the ball, where the bots are.
    client.update = (input) => {
      const [[ship], [ball]] = [client.mine("ship"), client.view("ball")];
      update({
        ...input,
        thrust:
          ship && ball
            ? [ball.pos.x - ship.pos.x, ball.pos.y - ship.pos.y]
            : [0, 0],
      });
      globalThis.frames_.push(JSON.stringify(client.view("ship")));
    };
  });
  await page.locator("#cam").waitFor({ timeout: 240_000 });
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.click("#save"),
  ]);
  const seen = (await page.evaluate(() => globalThis.frames_)).join("\n");

  const [replay, frames] = [
    new ft.Replay(
      schema,
      step,
      new ft.Recording(readFileSync(await download.path())),
    ),
    [],
  ];
  while (replay.nextFrame())
    frames.push(JSON.stringify(replay.client.view("ship")));
  assert.equal(replay.firstDifference, undefined);
  assert.ok(
    new Set(frames.slice(-20)).size > 10 &&
      seen.includes(frames.slice(-20).join("\n")),
  );
});

test("the samples that Rust recorded play here", () => {
  for (const name of ["arena-match.rec", "arena-client.rec"]) {
    const playback = new ft.Playback(
      schema,
      new ft.Recording(readFileSync(join(root, "tests/stored/0.1", name))),
    );
    playback.seek(5000);
    assert.equal(playback.client.view("ship").length, 4);
  }
});
