import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export const run = (program, args, options) =>
  execFileSync(program, args, {
    cwd: root,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    ...options,
  });

/** Starts an example's Node server, on a free port unless `options` name one. */
export async function startExample(t, folder, ...options) {
  const args = [
    `bindings-node/examples/${folder}/start.mjs`,
    "--port",
    "0",
    ...options,
  ];
  const server = spawn(process.execPath, args, {
    cwd: root,
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => server.kill());
  const [line] = await once(createInterface(server.stdout), "line");
  return { url: /http:\S+/.exec(line)[0], udp: line.split(" ").at(-1), server };
}

export const startArena = (t, bots) =>
  startExample(t, "web", "--udp-port", "0", "--bots", String(bots));

/** Returns a function that opens a page, and fails the test on any error in it. `tests/run` sets CHROMIUM. */
export async function startBrowser(t) {
  const args = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
    "--allow-loopback-in-peer-connection",
  ];
  const [browser, errors] = [
    await chromium.launch({ executablePath: process.env.CHROMIUM, args }),
    [],
  ];
  t.after(async () => {
    await browser.close();
    if (errors.length > 0) throw errors[0];
  });
  return async (url, viewport = { width: 900, height: 600 }, more = {}) => {
    const page = await browser.newPage({ viewport, ...more });
    page.on("pageerror", (error) => errors.push(error));
    await page.goto(url);
    return page;
  };
}

/** A page's JavaScript blocks, by the file name in each one's first line. */
export function examples(page) {
  const blocks = [
    ...readFileSync(join(root, page), "utf8").matchAll(
      /```js\n(\/\/ (\S+\.mjs)\n.*?)```/gs,
    ),
  ];
  return Object.fromEntries(blocks.map(([, code, name]) => [name, code]));
}
