// The UF2 on real time, through the real bridge, on a real server.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { PNG } from "pngjs";

import { Board } from "../../firmware-demo/rig/board.mjs";
import { built } from "../../firmware-demo/rig/image.mjs";
import { keepTime, plugIn, readLog } from "../../firmware-demo/rig/live.mjs";
import { root, run, startArena, startBrowser } from "../node/helpers.mjs";
import { find, GREEN, RED } from "./helpers.mjs";

async function until(what, check) {
  for (
    const end = performance.now() + 60_000;
    !(await check());
    await sleep(50)
  )
    assert.ok(performance.now() < end, `gave up waiting until ${what}`);
}

function start(t, program, args, env) {
  const child = spawn(program, args, {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => child.kill());
  return createInterface(child.stdout);
}

function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "handheld-"));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The link is 150 ms with 5% loss. */
async function startHandheld(t, udp) {
  const [board, port, lines, done] = [
    new Board(),
    join(scratch(t), "port"),
    [],
    new AbortController(),
  ];
  board.run(800);
  const handheld = {
    board,
    plugIn: async () => (handheld.unplug = await plugIn(board, port)),
  };
  await handheld.plugIn();
  const [stopLog, running] = [
    readLog(board, (line) => lines.push(line)),
    keepTime(board, done.signal),
  ];
  t.after(() => [stopLog(), handheld.unplug(), done.abort(), running].at(-1));
  start(t, built("debug/arena"), [
    "bridge",
    udp,
    "--port",
    port,
    "--link",
    "bursty",
  ]);
  handheld.hasSaid = (words) =>
    lines.some((line) => line.includes(words)) && lines.splice(0);
  // The emulator may be slow, so a key stays put until the chip has been round its loop and slept.
  handheld.set = async (key, isDown) => {
    board.hold(key, isDown);
    for (
      const end = board.now + 30;
      board.now < end || !board.mcu.core.waiting;
    )
      await sleep(1);
    await sleep(30);
  };
  handheld.tap = (key) =>
    handheld.set(key, true).then(() => handheld.set(key, false));
  handheld.world = async () => {
    lines.length = 0;
    await handheld.tap("stick");
    await sleep(300);
    const read = (kind) =>
      lines
        .filter((line) => line.includes(` ${kind} id=`))
        .map((line) =>
          Object.fromEntries(
            [...line.matchAll(/(\w+)=(\S+)/g)].map(([, name, value]) => [
              name,
              Number(value),
            ]),
          ),
        );
    return { ships: read("ship"), balls: read("ball") };
  };
  await until("it is online", () => handheld.hasSaid("state Online"));
  await until("its ship is drawn", () => find(board, GREEN));
  return handheld;
}

const truthOf = async (url) => (await fetch(`${url}state`)).json();

/** Others' ships come in steps of a centimetre. */
const agree = (seen, truth) =>
  ["ships", "balls"].every(
    (kind) =>
      seen?.[kind]?.length === truth[kind].length &&
      truth[kind].every((real) => {
        const it = seen[kind].find(({ id }) => id === real.id);
        return (
          it &&
          it.hp === real.hp &&
          Math.abs(it.x - real.x) < 0.0051 &&
          Math.abs(it.y - real.y) < 0.0051
        );
      }),
  );

test("it answers before any reply, loses no press, agrees at rest, and rejoins after a cut", async (t) => {
  const { url, udp } = await startArena(t, 0);
  const handheld = await startHandheld(t, udp);
  const { board } = handheld;
  const isAtRest = async () => {
    const [truth, drawn] = [await truthOf(url), find(board, GREEN)];
    const [{ x, y }] = truth.ships;
    return (
      drawn &&
      Math.hypot(drawn.x - 120 - 7.5 * x, drawn.y - 120 + 7.5 * y) < 1.5 &&
      agree(await handheld.world(), truth)
    );
  };
  await until("it is at rest", isAtRest);

  // While nothing leaves the handheld, no reply to the joystick can come.
  const [home, { y }] = [(await truthOf(url)).ships, find(board, GREEN)];
  board.isHostReading = false;
  board.hold("up");
  await until("the ship moves", () => find(board, GREEN)?.y < y - 1);
  assert.deepEqual((await truthOf(url)).ships, home);
  board.isHostReading = true;
  await until(
    "the server follows",
    async () => (await truthOf(url)).ships[0].y > home[0].y + 2,
  );
  board.hold("up", false);

  for (const key of "aaabaaaxaaaaabaaaaaa") await handheld.tap(key);
  await until("both agree", isAtRest);
  await until(
    "the presses are in",
    async () => (await truthOf(url)).presses[0] >= 20,
  );
  assert.deepEqual((await truthOf(url)).presses, [20]);

  handheld.unplug();
  await until('it says "link lost"', () => handheld.hasSaid("state LinkLost"));
  await until(
    "it shows that",
    () => find(board, RED, [100, 120]) && !find(board, GREEN),
  );
  await until(
    "the server has given up",
    async () => (await truthOf(url)).ships.length === 0,
  );
  await handheld.plugIn();
  await until("it is back", () => handheld.hasSaid("state Online"));
  board.hold("right");
  await until("it plays", async () => (await truthOf(url)).ships[0]?.x > -11);
  board.hold("right", false);
  await until("both agree again", isAtRest);
});

test("the handheld, a browser, Python and Rust end with the same confirmed world", async (t) => {
  const [{ url, udp }, open] = await Promise.all([
    startArena(t, 0),
    startBrowser(t),
  ]);
  const page = await open(url, { width: 320, height: 240 });
  await page.evaluate(
    async () => (globalThis.client = (await import("/page.js")).client),
  );
  const [handheld, worlds] = [await startHandheld(t, udp), {}];
  start(t, "python", ["tests/handheld/python_player.py", udp.split(":")[1]], {
    PYTHONPATH: "bindings-python/examples",
  }).on("line", (line) => (worlds.python = JSON.parse(line)));
  start(t, built("debug/arena"), [
    "client",
    udp,
    "--link",
    "clean",
    "--seconds",
    "3",
    "--json",
    "--stay",
  ]).on("line", (line) => (worlds.rust = JSON.parse(line)));
  await page.keyboard.down("KeyW");
  handheld.board.hold("up");
  await until(
    "all four have moved",
    async () =>
      (await truthOf(url)).ships.filter(({ y }) => ![-6, -2].includes(y))
        .length === 4,
  );
  await page.keyboard.up("KeyW");
  handheld.board.hold("up", false);

  await until("all agree", async () => {
    const truth = await truthOf(url);
    worlds.handheld = await handheld.world();
    worlds.browser = await page.evaluate(() => {
      const read = (kind) =>
        globalThis.client
          .view(kind)
          .map(({ id }) => [id, globalThis.client.confirmed(kind, id)]);
      const rows = (kind) =>
        read(kind).map(([id, it]) => ({ id, ...it?.pos, hp: it?.hp }));
      return { ships: rows("ship"), balls: rows("ball") };
    });
    return (
      truth.ships.length === 4 &&
      ["handheld", "browser", "python", "rust"].every((name) =>
        agree(worlds[name], truth),
      )
    );
  });
});

test("the rig writes a screenshot, and its page has working keys", async (t) => {
  const file = join(scratch(t), "screen.png");
  assert.match(
    run("firmware-demo/run", [
      "--seconds",
      "6",
      "--bots",
      "0",
      "--screenshot",
      file,
    ]),
    /state Online/,
  );
  assert.ok(
    find(
      { lcd: { pixels: () => PNG.sync.read(readFileSync(file)).data } },
      GREEN,
    ),
  );

  const output = start(t, process.execPath, [
    "firmware-demo/rig/main.mjs",
    "--port",
    "0",
    "--bots",
    "0",
  ]);
  const address = new Promise((resolve) =>
    output.on(
      "line",
      (line) => line.startsWith("play at ") && resolve(line.split(" ").at(-1)),
    ),
  );
  const page = await (await startBrowser(t))(await address);
  // The page makes its canvas when the rig first speaks, and a locator waits for that.
  const screen = page.locator("canvas");
  const ship = async () => {
    const url = await screen.evaluate((canvas) => canvas.toDataURL());
    const pixels = Buffer.from(url.split(",")[1], "base64");
    return find({ lcd: { pixels: () => PNG.sync.read(pixels).data } }, GREEN);
  };
  await until("the ship is shown", ship);
  await page.keyboard.down("ArrowUp");
  await until("the ship is at the top", async () => (await ship())?.y < 60);
});

test("the rig shows two handhelds on a cable in one match", (t) => {
  const file = join(scratch(t), "screens.png");
  const said = run("firmware-demo/run", [
    "--cable",
    "--seconds",
    "2",
    "--screenshot",
    file,
  ]);
  assert.ok(
    [
      /Cable\(Host/,
      /Cable\(Guest/,
      /handheld 1: .*Online/,
      /handheld 2: .*Online/,
    ].every((words) => words.test(said)),
    said,
  );
  const { width, data } = PNG.sync.read(readFileSync(file));
  const sides = new Set();
  for (let at = 0; at < data.length; at += 4)
    if (GREEN.every((part, n) => data[at + n] === part))
      sides.add((at / 4) % width < width / 2);
  assert.equal(sides.size, 2);
});

test("the page of two boards fits a laptop, remembers the cable, and works by touch", async (t) => {
  const lines = [];
  start(t, process.execPath, [
    "firmware-demo/rig/main.mjs",
    "--port",
    "0",
    "--cable",
  ]).on("line", (line) => lines.push(line));
  const said = (words) => lines.find((line) => words.test(line));
  await until("it serves", () => said(/^play at /));
  const address = said(/^play at /)
    .split(" ")
    .at(-1);
  const open = await startBrowser(t);
  const overflow = (page) =>
    page.evaluate(() => {
      const { scrollWidth, scrollHeight } = document.documentElement;
      return [scrollWidth > innerWidth, scrollHeight > innerHeight];
    });

  const laptop = await open(address, { width: 1280, height: 620 });
  await laptop.getByRole("checkbox").uncheck();
  assert.deepEqual(await overflow(laptop), [false, false]);
  await until("the link is lost", () => said(/LinkLost/));
  await laptop.reload();
  await laptop.getByRole("checkbox").waitFor();
  assert.equal(await laptop.getByRole("checkbox").isChecked(), false);
  await laptop.keyboard.down("m");
  assert.match(
    await laptop.locator("section:nth-child(2) .down").textContent(),
    /^prediction/,
  );
  await laptop.close();

  const phone = await open(
    address,
    { width: 360, height: 740 },
    { hasTouch: true, isMobile: true },
  );
  await phone.getByRole("button", { name: "log" }).nth(1).tap();
  await until("the second board logs", () => said(/^handheld 2: .*counts/));
  assert.equal((await overflow(phone))[0], false);
});
