import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { Player } from "../../bindings-node/examples/cluster/player.ts";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** `t.after` stops whatever is started. */
async function start(t, program, args, ready) {
  const child = spawn(program, args.map(String));
  const [lines, errors] = [[], []];
  t.after(() => child.kill("SIGKILL"));
  createInterface(child.stderr).on("line", (line) => errors.push(line));
  await new Promise((resolve, reject) => {
    child
      .on("error", reject)
      .on("close", () =>
        reject(new Error(`${program} stopped: ${errors.join("\n")}`)),
      );
    createInterface(child.stdout).on(
      "line",
      (line) => lines.push(line) && ready.test(line) && resolve(),
    );
  });
  return { child, lines, errors };
}

/** The processes, with `redis` beside them. */
export async function startCluster(t, count) {
  const [redisPort, processes] = [await freePort(), []];
  const redis = await start(
    t,
    "redis-server",
    ["--port", redisPort, "--bind", "127.0.0.1", "--save", ""],
    /Ready to accept/,
  );
  while (processes.length < count) {
    const [port, metricsPort] = [await freePort(), await freePort()];
    const args = [
      "--port",
      port,
      "--metrics-port",
      metricsPort,
      "--redis",
      `redis://127.0.0.1:${redisPort}`,
    ];
    const program = fileURLToPath(new URL("process.mjs", import.meta.url));
    const started = await start(
      t,
      process.execPath,
      [program, ...args],
      /^listening/,
    );
    const metrics = async () => {
      const lines = (
        await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text()
      ).split("\n");
      return Object.fromEntries(
        lines
          .map((line) => line.split(" "))
          .map(([name, value]) => [name, Number(value)]),
      );
    };
    processes.push({
      ...started,
      metrics,
      url: `http://127.0.0.1:${port}`,
      holds: ({ match }) =>
        Boolean(match?.room.connection.url.includes(`:${port}/`)),
    });
  }
  return Object.assign(processes, { redis });
}

export async function addPlayers(t, processes, count) {
  const players = [];
  while (players.length < count) {
    const notices = [];
    const player = Object.assign(
      new Player(
        processes.map(({ url }) => url),
        (notice) => notices.push(notice),
      ),
      { notices },
    );
    t.after(() => player.quit());
    await player.findMatch();
    players.push(player);
  }
  await until("all have a ship", () => players.every(shipOf));
  return players;
}

export const shipOf = ({ match }) =>
  match?.client.status === "connected"
    ? match.client.mine("ship")[0]?.id
    : undefined;

export async function until(what, check) {
  for (
    const end = performance.now() + 30_000;
    !(await check());
    await sleep(50)
  )
    assert.ok(performance.now() < end, `gave up waiting until ${what}`);
}
