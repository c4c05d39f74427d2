// The guide's files, step by step, in Chromium.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import * as ft from "foretick";

import { root, startBrowser } from "./helpers.mjs";

const sections = Object.fromEntries(
  readFileSync(join(root, "docs/tutorials/javascript.md"), "utf8")
    .split("\n## ")
    .map((it) => [it[0], it]),
);

/** Waits until the canvas has that colour at that point. */
const shows = (page, colour, x, y) =>
  page.waitForFunction(
    (wanted) =>
      String(
        document
          .querySelector("canvas")
          .getContext("2d")
          .getImageData(wanted.x, wanted.y, 1, 1)
          .data.slice(0, 3),
      ) === wanted.colour,
    { colour, x, y },
  );
const [LIME, ORANGE, CYAN] = ["0,255,0", "255,165,0", "0,255,255"];

test("each step shows what it says", { timeout: 240_000 }, async (t) => {
  const [cwd, open] = [
    mkdtempSync(join(tmpdir(), "duel-")),
    await startBrowser(t),
  ];
  t.after(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, "node_modules"));
  writeFileSync(join(cwd, "package.json"), "{}");
  for (const file of ["package.json", "bindings-node/dist"])
    cpSync(join(root, file), join(cwd, "node_modules/foretick", file), {
      recursive: true,
    });
  for (const name of ["detect-libc", "vite", "ws"])
    symlinkSync(
      join(root, "node_modules", name),
      join(cwd, "node_modules", name),
    );

  async function step(number, play) {
    for (const [, code, name] of sections[number].matchAll(
      /```(?:js|html)\n((?:\/\/|<!--) (\S+).*?)```/gs,
    ))
      writeFileSync(join(cwd, name), code);
    const server = spawn(process.execPath, ["server.mjs"], {
      cwd,
      env: { ...process.env, NO_COLOR: "1" },
      stdio: ["ignore", "pipe", "inherit"],
    });
    t.after(() => server.kill("SIGKILL"));
    let url;
    for await (const line of createInterface(server.stdout))
      if ((url = /http:\S+/.exec(line)?.[0])) break;
    const first = await open(url);
    await shows(first, LIME, 125, 250);
    const second = await open(url);
    await shows(first, ORANGE, 375, 250);
    await play(first, second);
    await Promise.all([first.close(), second.close()]);
    server.kill("SIGKILL");
    await once(server, "exit");
  }

  await step(1, async (first, second) => {
    await first.keyboard.down("KeyS");
    await shows(second, ORANGE, 125, 495);
  });
  await step(3, async (first, second) => {
    await Promise.all([
      shows(second, CYAN, 250, 250),
      first.locator("canvas").click({ position: { x: 375, y: 250 } }),
    ]);
  });
  await step(4, (first) =>
    first.evaluate(
      () =>
        new Promise((resolve) => {
          CanvasRenderingContext2D.prototype.fillText = (text) =>
            /round trip [23]\d\d ms/.test(text) && resolve();
        }),
    ),
  );
  await step(5, async (first) => {
    await first.locator("canvas").click({ position: { x: 375, y: 250 } });
    await first.keyboard.down("KeyS");
    await shows(first, LIME, 125, 495);
    await first.keyboard.press("KeyR");
    await first.waitForFunction(() => document.title === "replay");
    await first.waitForFunction(() => document.title === "live");
    const [download] = await Promise.all([
      first.waitForEvent("download"),
      first.keyboard.press("KeyF"),
    ]);
    const recording = new ft.Recording(readFileSync(await download.path()));
    const playback = new ft.Playback(recording.schema, recording);
    playback.seek(playback.duration);
    assert.equal(playback.client.mine("ship")[0].hits, 1);
  });
});
