// The three builds of the core, each in a process of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

const GAME = new URL("../../bindings-node/test/game.mjs", import.meta.url);

const run = (backend, code) =>
  execFileSync(process.execPath, ["--input-type=module", "-e", code], {
    cwd: new URL(".", GAME),
    env: { ...process.env, FORETICK_BACKEND: backend },
    encoding: "utf8",
  });

test("a browser's client draws the same bits as Node's", () => {
  const film = `
    import * as ft from 'foretick';
    const schema = new ft.Schema({ tickRate: 30, input: {}, entities: { top: { pos: ft.vec3({ position: true }), yaw: ft.angle(), spin: ft.quat() } } });
    const server = new ft.Server(schema, (world) => world.all('top').forEach((top) => {
      const turn = (world.tick % 50) / 50;
      Object.assign(top, { pos: [turn, 2 * turn, 3], yaw: 6 * turn, spin: [turn, 0, 0.5, 1 - turn] });
    }), { onJoin: (world, player) => [world.spawn('top'), world.spawnFor(player, 'top')] });
    const [client, match] = [new ft.Client(schema, () => {}), new ft.Match(server)];
    match.join(client, { rtt: 120, jitter: 30, loss: 0.2 });
    match.run(5000, () => console.log(JSON.stringify(client.view('top'))));`;
  const native = run("native", film);
  assert.ok(new Set(native.split("\n")).size > 200);
  for (const backend of ["wasm", "wasm-client"])
    assert.equal(run(backend, film), native, backend);
});

test("a panic in a browser's client is a ForetickError, and that client is never called again", () => {
  // No input makes the core panic, so its arguments are spoiled on their way in: a packet longer than the memory.
  const spoil = `
    const Real = WebAssembly.Instance;
    let isSpoiled = false;
    WebAssembly.Instance = function (module) {
      const { exports } = new Real(module);
      return { exports: { ...exports, call: (at, number, ...rest) => exports.call(at, number, ...(isSpoiled ? [1e9, 1e9, 1e9] : rest)) } };
    };
    const [ft, { start }] = [await import('foretick'), await import('${GAME}')];
    const { client } = start();
    for (isSpoiled of [true, false]) {
      try { client.receive(new Uint8Array(9)); } catch (error) { console.log(error instanceof ft.ForetickError, error.cause.message); }
    }`;
  assert.equal(run("wasm-client", spoil), "true unreachable\n".repeat(2));
});

test("the addon is not called once its memory has been taken away", () => {
  const steal = `
    const made = [];
    globalThis.Int32Array = new Proxy(Int32Array, { construct: (Real, args) => made[made.push(new Real(...args)) - 1] });
    const { server } = (await import('${GAME}')).start();
    for (const buffer of new Set(made.map((array) => array.buffer))) structuredClone(buffer, { transfer: [buffer] });
    try { server.update(); } catch (error) { console.log(error.message); }`;
  assert.match(run("native", steal), /its memory was detached/);
});
